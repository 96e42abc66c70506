// Tells a handler what it can find in a variable that changes inside its region. An iterator's handlers dispose of the
// enumerator that it reads from, which would otherwise be an unknown object to them, and could never be removed.
//
// A variable that only holds null or one new object becomes a flag. One whose objects share a class keeps that class.
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

enum { MAXIMUM_ACCESSES = 200, PHI_DEPTH = 3 };

typedef struct {
    Arena *arena;
    NodeList stores, reloads;
    NodeList phis; // That the stored values come through.
    Node *object;  // The first that is stored.
    bool has_others;
    Type *exact_class; // Of all of them, or NULL.
} Variable;

static bool is_same_variable(const Node *one, const Node *other) {
    return one->memory.local == other->memory.local && one->memory.offset == other->memory.offset;
}

static void note_object(Variable *variable, Node *value) {
    Type *exact_class = (value->flags & NODE_EXACT_CLASS) != 0 ? value->known_class : NULL;
    if (variable->object == NULL) {
        variable->object = node_origin(value);
        variable->exact_class = exact_class;
    }
    variable->has_others |= variable->object != node_origin(value);
    variable->exact_class = variable->exact_class == exact_class ? exact_class : NULL;
}

static void note_value(Variable *variable, Node *value, const Node *outer_phi, int depth) {
    Node *origin = node_origin(value);
    if (node_is_integer(origin, 0) || origin == outer_phi ||
        (origin->opcode == OP_LOAD_LOCAL && is_same_variable(origin, variable->reloads.items[0])))
        return;
    if (origin->opcode != OP_PHI || depth == 0 || origin->input_count > 4) {
        note_object(variable, value);
        return;
    }
    for (uint32_t index = 0; index < origin->input_count; index++)
        note_value(variable, node_input(origin, index), origin, depth - 1);
    LIST_PUSH(variable->arena, variable->phis, origin);
}

static bool all_come_after(const Block *home, const NodeList *nodes) {
    for (uint32_t index = 0; index < nodes->count; index++)
        TRY(home != nodes->items[index]->block && block_dominates(home, nodes->items[index]->block));
    return true;
}

// If the allocation comes before every store, reload and phi, no instance from an earlier run of it can still be in the
// variable.
static bool holds_one_object(const Variable *variable) {
    TRY(!variable->has_others && node_is_allocation(variable->object));
    const Block *home = variable->object->block;
    for (uint32_t index = 0; index < variable->stores.count; index++)
        TRY(block_dominates(home, variable->stores.items[index]->block));
    return all_come_after(home, &variable->reloads) && all_come_after(home, &variable->phis);
}

static void replace_with_flag(Graph *graph, const Variable *variable) {
    Local *flag = local_create(graph, NULL, sizeof(int32_t), sizeof(int32_t));
    for (uint32_t index = 0; index < variable->stores.count; index++) {
        Node *store = variable->stores.items[index];
        Builder builder = builder_before(graph, store);
        build_store_local(
            &builder, flag, 0, SCALAR_I32,
            build_compare(&builder, CONDITION_NOT_EQUAL, node_input(store, 0), build_object(&builder, NULL)));
        node_remove(store);
    }
    for (uint32_t index = 0; index < variable->reloads.count; index++) {
        Node *reload = variable->reloads.items[index];
        Builder builder = builder_before(graph, reload);
        Node *is_set = build_load_local(&builder, flag, 0, SCALAR_I32);
        node_replace(reload,
                     BUILD(&builder, OP_SELECT, SCALAR_REF, is_set, variable->object, build_object(&builder, NULL)));
    }
}

// Promotion makes reloads afresh, so the class goes on an assumption.
static bool show_class(Graph *graph, Node *reload, Type *exact_class) {
    const Node *next = reload->next;
    while (next->opcode == OP_LOAD_LOCAL || (next->opcode == OP_ASSUME && node_resolve(next->inputs[0]) != reload))
        next = next->next;
    TRY(next->opcode != OP_ASSUME || (next->flags & NODE_EXACT_CLASS) == 0);
    Builder builder = builder_before(graph, reload);
    explain(graph, reload, REASON_HANDLER_KNOWS_OBJECT, "%s", "");
    Node *copy = node_clone(graph, reload);
    node_insert_before(reload, copy);
    node_replace(reload, build_assumption(&builder, copy, NODE_EXACT_CLASS, exact_class));
    return true;
}

static bool study_variable(Graph *graph, Arena *scratch, const NodeList *accesses, const Node *first_reload) {
    Variable variable = {.arena = scratch};
    for (uint32_t index = 0; index < accesses->count; index++) {
        Node *access = accesses->items[index];
        if (!is_same_variable(access, first_reload))
            continue;
        if (access->opcode == OP_STORE_LOCAL)
            LIST_PUSH(scratch, variable.stores, access);
        else
            LIST_PUSH(scratch, variable.reloads, access);
    }
    TRY(variable.reloads.count > 0 && variable.reloads.items[0] == first_reload);
    for (uint32_t index = 0; index < variable.stores.count; index++)
        note_value(&variable, node_input(variable.stores.items[index], 0), NULL, PHI_DEPTH);
    TRY(variable.object != NULL);
    if (holds_one_object(&variable)) {
        explain(graph, first_reload, REASON_HANDLER_KNOWS_OBJECT, "%s", "");
        replace_with_flag(graph, &variable);
        return true;
    }
    bool changed = false;
    for (uint32_t index = 0; variable.exact_class != NULL && index < variable.reloads.count; index++)
        changed |= show_class(graph, variable.reloads.items[index], variable.exact_class);
    return changed;
}

bool narrow_handler_values(Graph *graph) {
    TRY(graph->regions.count > 0 && graph->has_loops);
    Arena scratch = {0};
    NodeList accesses = {0};
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            if ((node->flags & NODE_FOR_HANDLER) != 0 && node->memory.scalar == SCALAR_REF &&
                node->memory.local->is_object)
                LIST_PUSH(&scratch, accesses, node);
        }
    }
    bool changed = false;
    for (uint32_t index = 0; accesses.count <= MAXIMUM_ACCESSES && index < accesses.count; index++) {
        if (accesses.items[index]->opcode != OP_LOAD_LOCAL)
            continue;
        graph_compute_dominators(graph);
        changed |= study_variable(graph, &scratch, &accesses, accesses.items[index]);
    }
    arena_release(&scratch);
    return changed;
}
