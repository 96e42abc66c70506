// Replaces direct calls with the bodies of their methods, hottest first, until the method has grown enough.
//
// The IL's size only rules out hopeless cases. A candidate is imported with its real arguments, which folds whatever
// they decide, and is judged by what is left; if it is refused, what the import added is dropped.
#include "base/options.h"
#include "jit/import/import.h"
#include "jit/opt/calls.h"
#include "jit/opt/passes.h"
#include "types/body.h"

// Sizes are in node_cost units, about one machine instruction each.
enum {
    TINY_IL_SIZE = 16,
    IL_BYTES_PER_UNIT = 5, // Generous, since generic code is mostly arms that fold away.
    LARGEST_REQUESTED_IL = 8000,
    LARGEST_REQUESTED = 700,
    LARGEST_HURRIED = 14,
    LARGEST_STRESSED_IL = 1000,
    FREE_BUDGET = 600,      // Beyond this, only calls that matter beside all else that the method does.
    ORDINARY_BUDGET = 1500, // Beyond this, only calls that are hot or know their arguments.
    FULL_BUDGET = 3000,     // Beyond this, only tiny methods and those that ask for it.
    HARD_BUDGET = 6000,
    SIZE_PER_SHARE = 7000, // Units, for a call that would run once for each unit that the method executes.
    SMALL_SIZE = 12,
    LONG_RUN = 400, // Units executed per call, beyond which a call's own cost is lost in the noise.
    MANY_CALLS = 20,
    MAXIMUM_DEPTH = 30,
    MAXIMUM_NESTED_COPIES = 2, // Of one stub, or of a small method that calls itself.
    LARGEST_RECURSIVE_IL = 64,
    MAXIMUM_FRAMES = 4000,
};

typedef struct {
    Graph *graph;
    NodeList pending;
    bool changed;
} Inliner;

typedef struct {
    uint32_t size; // Cold code counts less: it fills no cache and takes no registers.
    uint32_t full_size;
    float work;          // Executed per entry of the root.
    float dynamic_calls; // Likewise.
} Measure;

// Whether an argument is something that the callee's body would see through: a new object, a local's address, a known
// function, or an object whose class is known better than its parameter says.
static bool has_revealing_argument(Node *call) {
    for (uint32_t index = 0; index < call->input_count; index++) {
        Node *argument = node_input(call, index), *root = address_root(argument);
        if (root->opcode == OP_NEW_OBJECT || root->opcode == OP_LOCAL_ADDRESS)
            return true;
        if (root->opcode == OP_NEW_ARRAY && node_is_constant(node_input(root, 0)))
            return true;
        bool is_exact = (argument->flags & NODE_EXACT_CLASS) != 0;
        if (is_exact && (root->opcode == OP_PHI || (index > 0 && !type_has(argument->known_class, TRAIT_SEALED))) &&
            root->opcode != OP_CONSTANT)
            return argument->known_class->kind == KIND_CLASS &&
                   (argument->known_class->flags & TYPE_FLAG_HAS_ELEMENT_SIZE) == 0;
    }
    return false;
}

// A call on a new enumerator may be all that keeps it, and its fields, in memory throughout a loop. So one that is rare
// counts as if it ran now and then.
static float weight_of(const Graph *graph, Node *call) {
    const Node *receiver = call->input_count == 1 ? node_operand(call, 0) : NULL;
    bool may_hold_back = receiver != NULL && receiver->opcode == OP_NEW_OBJECT && graph->has_loops &&
                         call->call->result_count == 0 && receiver->block->frequency >= 0.5F;
    return MAXIMUM(call->block->frequency, may_hold_back ? 0.01F : 0);
}

static uint32_t size_limit(const Graph *graph, float frequency, bool is_revealing) {
    if (graph->is_hurried)
        return frequency >= 0.1F ? LARGEST_HURRIED : 0;
    uint32_t limit = frequency >= 4       ? 220
                     : frequency >= 0.6F  ? 110
                     : frequency >= 0.1F  ? 55
                     : frequency >= 0.01F ? 20
                                          : 0;
    // In a loop every call is frequent. What inlining it saves must also matter beside all else that the method does.
    float by_share = (float)SIZE_PER_SHARE * frequency / (graph->work + 1);
    if (by_share < (float)limit && graph->size > FREE_BUDGET)
        limit = MAXIMUM((uint32_t)by_share, MINIMUM(limit, frequency >= 0.6F ? 2 * SMALL_SIZE : SMALL_SIZE));
    if (!graph->has_profile)
        limit /= 3;
    return is_revealing ? limit * 2 : limit;
}

static bool is_requested(const Method *method) {
    return (method->implementation_attributes & METHOD_IMPL_AGGRESSIVE_INLINING) != 0;
}

static bool refuse(Reason reason, Reason *result) {
    *result = reason;
    return false;
}

static bool can_inline(Method *method, MethodBody **body, Reason *reason) {
    Error ignored;
    if ((method->implementation_attributes & (METHOD_IMPL_NO_INLINING | METHOD_IMPL_NO_OPTIMIZATION)) != 0 ||
        (method->attributes & METHOD_REQUIRES_SECURITY_OBJECT) != 0)
        return refuse(REASON_NOT_INLINED_FORBIDDEN, reason);
    if (!method_body(method, body, &ignored))
        return refuse(REASON_NOT_INLINED_IMPORT, reason);
    if (*body == NULL || (method->attributes & METHOD_PINVOKE) != 0)
        return refuse(REASON_NOT_INLINED_NATIVE, reason);
    for (uint32_t index = 0; index < (*body)->clause_count; index++) {
        if ((*body)->clauses[index].kind == CLAUSE_FILTER)
            return refuse(REASON_NOT_INLINED_FILTER, reason);
    }
    return true;
}

// One of the runtime's small stubs may lie at several levels without any recursion in the program.
static bool fits_inline_stack(const Graph *graph, Node *call, const Method *method, Reason *reason) {
    uint32_t depth = 0, copies = 0;
    // A handler resets the stack pointer to its frame's, and a filter runs far above that.
    if (method->body->clause_count != 0 && block_is_in_filter(call->block))
        return refuse(REASON_NOT_INLINED_FILTER, reason);
    for (uint16_t frame = call->inline_frame; frame != NO_INDEX; frame = graph->inline_frames.items[frame].caller) {
        copies += graph->inline_frames.items[frame].method == method;
        depth++;
    }
    if (depth > MAXIMUM_DEPTH || graph->inline_frames.count >= MAXIMUM_FRAMES)
        return refuse(REASON_NOT_INLINED_DEEP, reason);
    bool is_wrapper =
        copies <= MAXIMUM_NESTED_COPIES && method->body->il_size <= TINY_IL_SIZE * 2 && method->token == 0;
    bool is_small_recursion =
        copies <= MAXIMUM_NESTED_COPIES && method->body->il_size <= LARGEST_RECURSIVE_IL && graph->has_profile;
    return copies == 0 || is_wrapper || is_small_recursion || refuse(REASON_NOT_INLINED_RECURSIVE, reason);
}

static bool is_worth_importing(const Graph *graph, const Method *method, float frequency, bool is_revealing,
                               Reason *reason) {
    uint32_t il_size = method->body->il_size, limit = size_limit(graph, frequency, is_revealing);
    if (graph->is_hurried && frequency < COLD_FREQUENCY)
        return refuse(REASON_NOT_INLINED_COLD, reason);
    if (il_size <= TINY_IL_SIZE || (is_revealing && il_size <= 2 * TINY_IL_SIZE))
        return true;
    if (options.stress_inline && il_size <= LARGEST_STRESSED_IL)
        return true;
    if (graph->is_hurried && il_size > (is_requested(method) ? 2 : 1) * limit * IL_BYTES_PER_UNIT)
        return refuse(REASON_NOT_INLINED_LARGE, reason);
    if (is_requested(method) && (frequency > 0 || is_revealing))
        return il_size <= LARGEST_REQUESTED_IL || refuse(REASON_NOT_INLINED_LARGE, reason);
    if (limit == 0)
        return refuse(REASON_NOT_INLINED_COLD, reason);
    return il_size <= limit * IL_BYTES_PER_UNIT || refuse(REASON_NOT_INLINED_LARGE, reason);
}

bool might_inline(Graph *graph, Node *call, Method *method, float frequency) {
    MethodBody *body;
    Reason ignored;
    TRY(pass_is_enabled("inline") && can_inline(method, &body, &ignored) &&
        fits_inline_stack(graph, call, method, &ignored));
    return is_requested(method) || body->il_size <= MAXIMUM(size_limit(graph, frequency, false) * 3, TINY_IL_SIZE);
}

// Loads and stores of locals are about to be promoted away, and most null checks are free.
static Measure measure(const Graph *graph, uint32_t first_block, float entry_frequency) {
    Measure result = {0};
    for (uint32_t index = first_block; index < graph->blocks.count; index++) {
        const Block *block = graph->blocks.items[index];
        uint32_t cost = 0;
        for (const Node *node = block->first; node != NULL; node = node->next) {
            bool is_free = node->opcode == OP_LOAD_LOCAL || node->opcode == OP_STORE_LOCAL ||
                           node->opcode == OP_CHECK_NULL || node->opcode == OP_COMPARE;
            cost += is_free ? 0 : node_cost(node);
            result.dynamic_calls += call_is_dynamic(node) ? block->frequency : 0;
        }
        result.size += block->frequency > entry_frequency * COLD_FREQUENCY || entry_frequency == 0 ? cost : cost / 4;
        result.full_size += cost;
        result.work += (float)cost * block->frequency;
    }
    return result;
}

// Sets the reason either way.
static bool pays(const Inliner *inliner, Node *call, Measure inlinee, bool is_revealing, Reason *reason) {
    float frequency = weight_of(inliner->graph, call);
    if (options.stress_inline && inliner->graph->size + inlinee.full_size <= ORDINARY_BUDGET) {
        *reason = REASON_INLINED_BY_CHANCE;
        return (call->id + inliner->graph->size) * 0x9E3779B1U >> 30 != 0 ||
               refuse(REASON_NOT_INLINED_BY_CHANCE, reason);
    }
    *reason = REASON_INLINED_TINY;
    if (inlinee.size <= node_cost(call) + (is_revealing ? 8 : 2) && inlinee.full_size <= 4 * node_cost(call) + 8)
        return true;
    if (inliner->graph->size + inlinee.full_size > HARD_BUDGET)
        return refuse(REASON_NOT_INLINED_BUDGET, reason);
    *reason = REASON_INLINED_REQUESTED;
    if (is_requested(call->call->method) && inlinee.size <= (frequency > 0 ? LARGEST_REQUESTED : 40))
        return true;
    uint32_t limit = size_limit(inliner->graph, frequency, is_revealing);
    if (inlinee.size > limit)
        return refuse(limit == 0 ? REASON_NOT_INLINED_COLD : REASON_NOT_INLINED_LARGE, reason);
    // However long it runs, a body gains from knowing the objects that it calls.
    if (inlinee.work > LONG_RUN * frequency * (is_revealing ? 4.0F : 1.0F) &&
        !(is_revealing && inlinee.dynamic_calls >= frequency * MANY_CALLS))
        return refuse(REASON_NOT_INLINED_LONG, reason);
    if (inliner->graph->size > (is_revealing || frequency >= 4 ? FULL_BUDGET : ORDINARY_BUDGET))
        return refuse(REASON_NOT_INLINED_BUDGET, reason);
    *reason =
        inlinee.size > size_limit(inliner->graph, frequency, false) ? REASON_INLINED_ARGUMENTS : REASON_INLINED_WARM;
    return true;
}

// The callee's declared result type still holds for whatever its body returns.
static Node *with_facts_of(Builder *builder, Node *value, const Node *result) {
    bool says_more = result->known_class != NULL && value->known_class == NULL && !node_is_free(value);
    if (!says_more || value->type != SCALAR_REF)
        return value;
    return build_assumption(builder, value, result->flags | (value->flags & NODE_NOT_NULL), result->known_class);
}

static void connect(Graph *graph, Node *call, const Inlinee *inlinee) {
    Node *after = call->next;
    while (after->opcode == OP_CALL_RESULT)
        after = after->next;
    Block *head = call->block, *tail = block_split_before(graph, after);
    Builder builder = builder_before(graph, call);
    builder.before = NULL;
    for (uint32_t index = 0; index < inlinee->exits.count; index++) {
        builder.block = inlinee->exits.items[index].block;
        build_jump(&builder, tail);
    }
    Builder results = builder_before(graph, after);
    while (call->next != NULL) {
        Node *result = call->next, *value;
        if (inlinee->exits.count == 1) {
            value = inlinee->exits.items[0].results[result->index];
        } else {
            value = block_add_phi(graph, tail, result->type);
            value->known_class = result->known_class;
            value->flags = result->flags;
            for (uint32_t index = 0; index < inlinee->exits.count; index++)
                value->inputs[index] = inlinee->exits.items[index].results[result->index];
        }
        node_replace(result, with_facts_of(&results, value, result));
    }
    if (call_state(call) != NULL)
        node_remove(call_state(call));
    node_remove(call);
    builder.block = head;
    build_jump(&builder, inlinee->entry);
}

static void collect_calls(Inliner *inliner, uint32_t first_block, uint32_t end_block) {
    for (uint32_t index = first_block; index < end_block; index++) {
        for (Node *node = inliner->graph->blocks.items[index]->first; node != NULL; node = node->next) {
            if (call_is_dynamic(node) ||
                (node->opcode == OP_CALL && node->call->kind == CALL_DIRECT && !node->call->is_settled))
                LIST_PUSH(inliner->graph->arena, inliner->pending, node);
        }
    }
}

static bool try_to_inline(Inliner *inliner, Node *call, bool is_revealing, bool must_expand, Reason *reason) {
    Graph *graph = inliner->graph;
    const Graph before = *graph;
    Inlinee inlinee = {.must_expand = must_expand};
    Error ignored;
    *reason = REASON_INLINED_ARGUMENTS;
    bool is_imported = import_inlinee(graph, call, &inlinee, &ignored) || refuse(REASON_NOT_INLINED_IMPORT, reason);
    Measure size = is_imported ? measure(graph, before.blocks.count, call->block->frequency) : (Measure){0};
    if (is_imported && inlinee.exits.count == 0)
        is_imported = refuse(REASON_NOT_INLINED_THROWS, reason);
    if (!is_imported || !(must_expand || pays(inliner, call, size, is_revealing, reason))) {
        graph->blocks.count = before.blocks.count;
        graph->locals.count = before.locals.count;
        graph->regions.count = before.regions.count;
        graph->inline_frames.count = before.inline_frames.count;
        graph->node_count = before.node_count;
        graph->block_count = before.block_count;
        graph->analyzed = before.analyzed;
        return false;
    }
    explain(graph, call, *reason, "%s", method_display_name(graph->arena, call->call->method));
    collect_calls(inliner, before.blocks.count, graph->blocks.count);
    connect(graph, call, &inlinee);
    graph->size += size.full_size;
    graph->work += size.work;
    return true;
}

// A method that has hardly run is cold, whatever the guesses or the few counts on the way to it add up to.
static float frequency_of(const Graph *graph, Node *call) {
    bool trusts_counts = graph->has_profile && !options.stress_tier && !options.stress_deopt;
    Method *method = call->call->method;
    return trusts_counts && !is_requested(method) && method_has_seldom_run(method) ? 0 : call->block->frequency;
}

// An intrinsic that has declined may accept once more of its arguments are constants.
static bool try_to_expand(Inliner *inliner, Node *node) {
    TRY(method_is_intrinsic(node->call->method));
    uint8_t constants = 0;
    for (uint32_t index = 0; index < node->input_count; index++)
        constants += node_is_constant(address_root(node_input(node, index)));
    TRY(constants > node->call->seen_constants);
    node->call->seen_constants = constants;
    MethodBody *body;
    Reason reason;
    Error ignored;
    TRY(method_body(node->call->method, &body, &ignored) && body != NULL);
    TRY(fits_inline_stack(inliner->graph, node, node->call->method, &reason) &&
        try_to_inline(inliner, node, false, true, &reason));
    return inliner->changed = true;
}

// A refusal stands until the call has become clearly hotter, or has learned about its arguments.
static void consider(Inliner *inliner, Node *node) {
    Graph *graph = inliner->graph;
    Call *call = node->call;
    MethodBody *body;
    bool is_revealing = has_revealing_argument(node);
    float frequency = is_revealing ? weight_of(graph, node) : frequency_of(graph, node);
    uint32_t limit = size_limit(graph, frequency, is_revealing) + is_revealing;
    if (try_to_expand(inliner, node) || (call->has_refusal && limit <= call->refused_limit))
        return;
    call->has_refusal = true;
    call->refused_limit = limit;
    if (!can_inline(call->method, &body, &call->refusal) ||
        !fits_inline_stack(graph, node, call->method, &call->refusal))
        call->is_settled = !method_is_intrinsic(call->method);
    else if (is_worth_importing(graph, call->method, frequency, is_revealing, &call->refusal))
        inliner->changed |= try_to_inline(inliner, node, is_revealing, false, &call->refusal);
}

static Node *take_hottest(NodeList *pending) {
    // Looking at only the latest keeps a method with very many calls linear.
    enum { MAXIMUM_COMPARED = 256 };
    uint32_t best = pending->count - 1;
    for (uint32_t index = best; index-- > 0 && pending->count - index < MAXIMUM_COMPARED;) {
        if (pending->items[index]->block->frequency >= pending->items[best]->block->frequency)
            best = index;
    }
    Node *call = pending->items[best];
    memmove((void *)&pending->items[best], (const void *)&pending->items[best + 1],
            (--pending->count - best) * sizeof(Node *));
    return call;
}

bool inline_calls(Graph *graph, bool leaves_locks) {
    Measure whole = measure(graph, 0, 0);
    Inliner inliner = {.graph = graph};
    graph->size = whole.full_size;
    graph->work = whole.work;
    bool inlines = pass_is_enabled("inline");
    collect_calls(&inliner, 0, graph->blocks.count);
    while (inliner.pending.count > 0) {
        Node *call = take_hottest(&inliner.pending);
        if (call_is_dynamic(call))
            inliner.changed |= devirtualize(graph, call);
        if (leaves_locks && call_lock_change(call) != 0)
            graph->has_waiting_locks = true;
        else if (inlines && call->call->kind == CALL_DIRECT)
            consider(&inliner, call);
    }
    if (inliner.changed)
        graph_order_blocks(graph);
    return inliner.changed;
}
