// Guarded devirtualization: tests a call for the classes or targets that its profile names, most likely first, and
// calls those directly so that they can be inlined. What fails every test takes the ordinary call, or, if the profile
// has never seen that happen, leaves for baseline code.
#include "base/options.h"
#include "jit/opt/guard_plan.h"
#include "jit/opt/passes.h"

enum { DEPENDENCE_DEPTH = 4 };

// A call that is being replaced.
typedef struct {
    Builder builder;
    Node *call, *state; // Both are out of the graph. The state may be NULL.
    Node *tested;       // The receiver's class, or the target's address.
    Block *join;
    Node *results[MAXIMUM_REGISTER_LEAVES]; // Phis in the join, or NULL.
} Site;

// A copy of the call and its results in the builder's block, which then jumps to the join.
static Node *copy_call(Site *site) {
    Builder *builder = &site->builder;
    Node *call = site->call, *results[MAXIMUM_REGISTER_LEAVES];
    if (site->state != NULL)
        node_append(builder->block, node_clone(builder->graph, site->state));
    Node *copy = build_call(builder, call->call, call->inputs, call->input_count, results);
    build_jump(builder, site->join);
    for (uint32_t index = 0; index < call->call->result_count; index++) {
        Node *phi = site->results[index];
        if (phi == NULL)
            continue;
        results[index]->known_class = phi->known_class;
        results[index]->flags = phi->flags;
        node_add_input(builder->graph, phi, results[index]);
    }
    return copy;
}

// Leaves the call's block without the call and without a terminator, and returns the block that goes on after it.
static Block *cut_out_call(Graph *graph, Node *call, Node **phis) {
    Node *after = call->next;
    while (after->opcode == OP_CALL_RESULT)
        after = after->next;
    Block *join = block_split_before(graph, after);
    while (call->next != NULL) {
        Node *result = call->next, *phi = phis[result->index] = block_add_phi(graph, join, result->type);
        phi->known_class = result->known_class;
        phi->flags = result->flags;
        node_replace(result, phi);
    }
    node_remove(call);
    return join;
}

static Type *first_class(const Guard *guard) {
    return (Type *)(uintptr_t)guard->values[0];
}

static void explain_guard(Graph *graph, Node *call, const Guard *guard) {
    if (!graph->is_explained)
        return;
    const char *method = method_display_name(graph->arena, guard->target.method);
    double percent = (double)guard->share * 100;
    if (call->call->kind == CALL_INDIRECT)
        explain(graph, call, REASON_GUARDED_TARGET, "%s (%.0f%%)", method, percent);
    else if (guard->value_count == 1)
        explain(graph, call, REASON_GUARDED_CLASS, "%s for %s (%.0f%%)",
                type_display_name(graph->arena, first_class(guard)), method, percent);
    else
        explain(graph, call, guard->tests_method ? REASON_GUARDED_METHOD : REASON_GUARDED_CLASSES,
                "%u classes for %s (%.0f%%)", guard->value_count, method, percent);
}

// A filled vtable slot follows its method's cell.
static Node *build_method_test(Site *site, Method *method) {
    Builder *builder = &site->builder;
    MemoryAccess word = {.scalar = SCALAR_I32, .alias = ALIAS_STATIC}, slot = word;
    slot.offset = (int32_t)(offsetof(Type, vtable) + site->call->call->slot * sizeof(CodeAddress));
    Node *entry = build_load(builder, site->tested, slot);
    Node *current = build_load(builder, build_pointer(builder, method_code(method)->cell), word);
    return build_compare(builder, CONDITION_EQUAL, entry, current);
}

// Several classes are tested with one branch, since which of them comes may be unpredictable.
static Node *build_test(Site *site, const Guard *guard) {
    Builder *builder = &site->builder;
    Node *test = guard->tests_method ? build_method_test(site, guard->target.method) : NULL;
    for (uint32_t index = 0; index < guard->value_count && !guard->tests_method; index++) {
        Node *matches = build_compare(builder, CONDITION_EQUAL, site->tested,
                                      build_constant(builder, SCALAR_I64, guard->values[index]));
        test = test != NULL ? build_binary(builder, OP_OR, test, matches) : matches;
    }
    return test;
}

static void call_directly(Site *site, const Guard *guard) {
    Node *receiver = NULL, *selector = call_selector(site->call);
    Type *owner = guard->target.method->owner, *known = selector->known_class;
    if (site->call->call->kind != CALL_INDIRECT && guard->value_count == 1)
        receiver = build_assumption(&site->builder, selector, NODE_NOT_NULL | NODE_EXACT_CLASS, first_class(guard));
    else if (site->call->call->kind != CALL_INDIRECT && guard->target.method->token != 0 &&
             (known == NULL || type_is_instance_of(owner, known)) && type_is_instance_of(first_class(guard), owner))
        receiver = build_assumption(&site->builder, selector, NODE_NOT_NULL, owner);
    Node *direct = copy_call(site);
    if (receiver != NULL)
        direct->inputs[0] = receiver;
    call_make_direct(site->builder.graph, direct, guard->target);
    direct->call->is_settled = !pass_is_enabled("guarded-inline");
}

static void leave_for_baseline(Site *site) {
    build_exit_with_call(&site->builder, site->state, site->call);
}

static void fail_at_random(Site *site) {
    Builder *builder = &site->builder;
    Block *passes = block_create(builder->graph, site->join->region, site->join->frequency);
    Block *fails = block_create(builder->graph, site->join->region, 0);
    build_branch(builder, build_exit_countdown(builder), fails, passes, 0);
    builder->block = fails;
    leave_for_baseline(site);
    builder->block = passes;
}

static Site open_site(Graph *graph, Node *call) {
    Site site = {
        .builder = builder_before(graph, call), .call = call, .state = call_state(call), .tested = call_selector(call)};
    if (call->call->kind != CALL_INDIRECT)
        site.tested = BUILD(&site.builder, OP_LOAD_CLASS, SCALAR_I64, site.tested);
    if (site.state != NULL)
        node_remove(site.state);
    site.join = cut_out_call(graph, call, site.results);
    site.builder.before = NULL;
    return site;
}

static void apply_plan(Graph *graph, Node *call, const GuardPlan *plan) {
    Site site = open_site(graph, call);
    Builder *builder = &site.builder;
    if (options.stress_deopt && site.state != NULL)
        fail_at_random(&site);
    float remaining = 1;
    for (uint32_t index = 0; index < plan->count; index++) {
        const Guard *guard = &plan->guards[index];
        float share = guard->share,
              rest = index + 1 == plan->count ? plan->unguarded : MAXIMUM(remaining - share, 0.001F);
        Block *hit = block_create(graph, site.join->region, site.join->frequency * share);
        Block *miss = block_create(graph, site.join->region, site.join->frequency * rest);
        build_branch(builder, build_test(&site, guard), hit, miss, share / (share + rest));
        builder->block->last->flags |= plan->is_predictable ? NODE_PREDICTABLE : 0;
        explain_guard(graph, call, guard);
        builder->block = hit;
        call_directly(&site, guard);
        builder->block = miss;
        remaining = rest;
    }
    if (plan->is_complete && site.state != NULL) {

        leave_for_baseline(&site);
    } else {
        site.state = NULL;
        copy_call(&site)->call->is_guard_fallback = true;
    }
}

// Whether the value comes from a call that is about to be guarded, which may then reveal it.
static bool comes_from_candidate(const NodeTable *plans, Node *value, int depth) {
    value = node_origin(value);
    if (value->opcode == OP_CALL_RESULT)
        return node_table_get(plans, node_input(value, 0)) != NULL;
    for (uint32_t index = 0; value->opcode == OP_PHI && depth > 0 && index < MINIMUM(value->input_count, 4); index++) {
        if (comes_from_candidate(plans, node_input(value, index), depth - 1))
            return true;
    }
    return false;
}

bool guard_calls(Graph *graph) {
    enum { LARGEST_GROWING_GRAPH = 2500 };
    if (graph->blocks.count > LARGEST_GROWING_GRAPH)
        return false;
    Arena scratch = {0};
    NodeTable plans = node_table_create(graph, &scratch);
    NodeList ready = {0};
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            GuardPlan plan;
            Reason ignored;
            if (!call_is_dynamic(node) || !plan_guards(graph, node, &plan, &ignored))
                continue;
            // Only earlier calls have plans yet, so calls that feed each other round a loop do not all wait.
            if (!comes_from_candidate(&plans, call_selector(node), DEPENDENCE_DEPTH))
                LIST_PUSH(&scratch, ready, node);
            node_table_set(&plans, node, memcpy(ARENA_NEW(&scratch, GuardPlan), &plan, sizeof plan));
        }
    }
    // Last first, so that no node moves to a new block twice.
    for (uint32_t index = ready.count; index-- > 0;)
        apply_plan(graph, ready.items[index], node_table_get(&plans, ready.items[index]));
    arena_release(&scratch);
    return ready.count > 0;
}
