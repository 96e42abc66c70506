#include "jit/opt/exposure.h"

#include "jit/import/import.h"
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"
#include "types/body.h"

// Callees are looked into this deep, and up to this much IL for one variable. Beyond that, an address counts as kept.
enum { MAXIMUM_CALL_DEPTH = 3, IL_BUDGET = 1500 };
// The whole method is imported for each of its loops.
enum { LARGEST_SEARCHED_IL = 20000 };

typedef struct {
    Arena *arena;
    int32_t budget;
} Search;

static Graph *promoted_graph(Arena *arena, Method *method) {
    Graph *graph = graph_create(arena, method, TIER_OPTIMIZED);
    Error ignored;
    if (!import_method(graph, &ignored))
        return NULL;
    graph_order_blocks(graph);
    promote_locals(graph);
    return graph;
}

static bool is_kept(Search *search, Graph *graph, const Local *local, uint32_t parameter, int depth);

static bool callee_keeps(Search *search, const Call *call, uint32_t parameter, int depth) {
    MethodBody *body;
    Error ignored;
    if (call->kind != CALL_DIRECT || depth == 0 || !method_body(call->method, &body, &ignored) || body == NULL)
        return true;
    search->budget -= (int32_t)body->il_size;
    Graph *graph = search->budget >= 0 ? promoted_graph(search->arena, call->method) : NULL;
    return graph == NULL || is_kept(search, graph, NULL, parameter, depth - 1);
}

static bool use_keeps(Search *search, Node *user, uint32_t input, int depth) {
    switch (user->opcode) {
    case OP_LOAD:
    case OP_COPY_BLOCK:
    case OP_ZERO_BLOCK:
    case OP_CHECK_NULL:
    case OP_OFFSET_ADDRESS:
        return false;
    case OP_STORE:
        return input != 0;
    case OP_CALL:
        return callee_keeps(search, user->call, input, depth);
    default:
        return true;
    }
}

// Whether the graph keeps the address of the local, or if that is NULL the address in the parameter.
static bool is_kept(Search *search, Graph *graph, const Local *local, uint32_t parameter, int depth) {
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            for (uint32_t index = 0; index < node->input_count; index++) {
                const Node *root = address_root(node_input(node, index));
                bool is_address = local != NULL ? root->opcode == OP_LOCAL_ADDRESS && root->memory.local == local
                                                : root->opcode == OP_PARAMETER && root->index == parameter;
                if (is_address && use_keeps(search, node, index, depth))
                    return true;
            }
        }
    }
    return false;
}

// The method's own locals are not promoted, so an address that goes into a byref variable counts as kept.
const bool *find_exposed_variables(Arena *arena, Method *method) {
    if (method->body->il_size > LARGEST_SEARCHED_IL)
        return NULL;
    uint32_t count = method->signature->has_this + method->signature->parameters.count + method->body->locals.count + 1;
    bool *is_exposed = ARENA_ZEROED(arena, bool, count);
    Arena scratch = {0};
    Error ignored;
    Graph *graph = graph_create(&scratch, method, TIER_OPTIMIZED);
    if (!import_method(graph, &ignored)) {
        arena_release(&scratch);
        return NULL;
    }
    for (uint32_t index = 0; index < graph->locals.count; index++) {
        const Local *local = graph->locals.items[index];
        Search search = {&scratch, IL_BUDGET};
        if (local->addressed_variable != 0)
            is_exposed[local->addressed_variable - 1] = is_kept(&search, graph, local, 0, MAXIMUM_CALL_DEPTH);
    }
    arena_release(&scratch);
    return is_exposed;
}
