// Moves invariant code out of loops, and versions innermost loops. hoist_plan.h says what may move.
#include "jit/opt/duplicate.h"
#include "jit/opt/hoist_plan.h"
#include "jit/opt/passes.h"

enum { MAXIMUM_VERSIONED_COST = 300, VERSIONING_BUDGET = 1500 };

#define FALLBACK_SHARE 0.0005F
#define MINIMUM_VERSIONED_TRIPS 2.5F

typedef struct {
    Graph *graph;
    const HoistPlan *plan;
    Loop *loop;
    Block *fallback;      // The preheader of the plain copy.
    Node *last_iteration; // As an I64, once a test has needed it.
} Hoister;

static Builder builder_before_loop(const Hoister *hoister) {
    return builder_at_end(hoister->graph, hoister->loop->preheader);
}

static void move_out(Hoister *hoister, Node *node) {
    for (uint32_t index = 0; index < node->input_count; index++) {
        if (loop_contains(hoister->loop, node_input(node, index)->block))
            move_out(hoister, node->inputs[index]);
    }
    node_move_before(hoister->loop->preheader->last, node);
}

static void add_test(Hoister *hoister, Node *condition) {
    if (condition->opcode == OP_AND) {
        add_test(hoister, node_input(condition, 0));
        add_test(hoister, node_input(condition, 1));
        return;
    }
    Block *tested = hoister->loop->preheader;
    hoister->loop->preheader = edge_split(hoister->graph, tested, 0);
    hoister->loop->preheader->loop = tested->loop;
    block_add_side_exit(hoister->graph, tested, condition, hoister->fallback, 1 - FALLBACK_SHARE);
}

static Node *last_iteration(Hoister *hoister) {
    if (hoister->last_iteration == NULL) {
        Builder builder = builder_before_loop(hoister);
        CountedExit exit;
        CHECK(find_counted_exit(&hoister->plan->induction, hoister->loop->latch, &exit));
        Node *is_valid;
        hoister->last_iteration = build_pass_count(&hoister->plan->induction, &builder, &exit, &is_valid);
        add_test(hoister, is_valid);
    }
    return hoister->last_iteration;
}

// In 64 bits the last value is exact, and if both ends fit and pass, so does everything between them.
static void test_last_value(Hoister *hoister, Requirement requirement, Node *first, Node *bound) {
    Node *count = last_iteration(hoister);
    Builder builder = builder_before_loop(hoister);
    if (first->type != SCALAR_I32) {
        Node *distance = build_binary(&builder, OP_MULTIPLY, count,
                                      build_stride(&hoister->plan->induction, &builder, requirement.left));
        add_test(hoister,
                 build_compare(&builder, CONDITION_BELOW, build_binary(&builder, OP_ADD, first, distance), bound));
        return;
    }
    bool is_unsigned = condition_is_unsigned(requirement.condition);
    Opcode extend = is_unsigned ? OP_ZERO_EXTEND : OP_SIGN_EXTEND;
    Node *stride = build_unary(&builder, OP_SIGN_EXTEND, SCALAR_I64,
                               build_stride(&hoister->plan->induction, &builder, requirement.left));
    Node *last = build_binary(&builder, OP_ADD, build_unary(&builder, extend, SCALAR_I64, first),
                              build_binary(&builder, OP_MULTIPLY, count, stride));
    Node *passes =
        build_compare(&builder, requirement.condition, last, build_unary(&builder, extend, SCALAR_I64, bound));
    if (requirement.condition != CONDITION_BELOW && requirement.condition != CONDITION_BELOW_OR_EQUAL) {
        Node *cut = build_unary(&builder, extend, SCALAR_I64, build_unary(&builder, OP_TRUNCATE, SCALAR_I32, last));
        passes = build_binary(&builder, OP_AND, passes, build_compare(&builder, CONDITION_EQUAL, last, cut));
    }
    add_test(hoister, passes);
}

// What a dividend must stay below, for it to be non-negative and its quotient below the length.
static Node *build_dividend_bound(Builder *builder, Node *length, int64_t divisor) {
    Node *fits = build_compare(builder, CONDITION_BELOW_OR_EQUAL, length,
                               build_integer(builder, SCALAR_I32, INT32_MAX / divisor));
    return BUILD(builder, OP_SELECT, SCALAR_I32, fits, build_with_constant(builder, OP_MULTIPLY, length, divisor),
                 build_int32(builder, INT32_MAX));
}

static void test_before_loop(Hoister *hoister, const HoistStep *step) {
    const Induction *induction = &hoister->plan->induction;
    Requirement requirement = requirement_of(induction, step);
    Node *node = step->node;
    Builder builder = builder_before_loop(hoister);
    Node *first = build_first_value(induction, &builder, requirement.left);
    Node *bound = requirement.right != NULL ? build_first_value(induction, &builder, requirement.right)
                                            : build_constant(&builder, first->type, 0);
    if (requirement.divisor != 0)
        bound = build_dividend_bound(&builder, bound, requirement.divisor);
    add_test(hoister, build_compare(&builder, requirement.condition, first, bound));
    if (step->kind == HOIST_TEST_AT_ENDS)
        test_last_value(hoister, requirement, first, bound);

    if (step->kind == HOIST_TEST_AT_ENDS || node->opcode == OP_CHECK_BOUNDS)
        explain(hoister->graph, node, REASON_RANGE_CHECK_HOISTED, "%s", "");
    else
        explain(hoister->graph, node, REASON_GUARD_HOISTED, "%s", node_source_words(node));
    if (node->opcode == OP_BRANCH) {
        builder = builder_before(hoister->graph, node);
        node->inputs[0] = build_int32(&builder, step->way == 0);
    } else {
        node_remove(node);
    }
}

static void carry_out(Graph *graph, Loop *loop, const HoistPlan *plan, Block *fallback) {
    Hoister hoister = {graph, plan, loop, fallback, NULL};
    for (uint32_t index = 0; index < plan->steps.count; index++) {
        const HoistStep *step = &plan->steps.items[index];
        if (step->kind == HOIST_MOVE) {
            explain(graph, step->node, REASON_INVARIANT_HOISTED, "%s", node_source_words(step->node));
            move_out(&hoister, step->node);
        } else if (step->kind == HOIST_TEST_APART) {
            Builder builder = builder_before_loop(&hoister);
            add_test(&hoister, build_compare(&builder, CONDITION_NOT_EQUAL, step->node, step->other));
        } else {
            test_before_loop(&hoister, step);
        }
    }
}

bool hoist_invariants(Graph *graph) {
    LoopForest forest = find_canonical_loops(graph);
    Arena scratch = {0};
    Facts facts = facts_collect(graph, &scratch);
    NodeTable hoisted = node_table_create(graph, &scratch);
    bool changed = false;
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        Loop *loop = forest.loops.items[index];
        if (loop->header->frequency == 0 || loop_expected_trips(loop) < 1.2F || loop->is_irreducible)
            continue;
        HoistPlan plan = plan_hoisting(&facts, &hoisted, loop, false);
        carry_out(graph, loop, &plan, NULL);
        changed |= plan.steps.count > 0;
    }
    arena_release(&scratch);
    return changed;
}

static bool may_version(const Loop *loop, uint32_t cost) {
    return loop->is_innermost && !loop->has_regions && !loop->is_irreducible && cost <= MAXIMUM_VERSIONED_COST &&
           loop->header->frequency >= 0.5F && loop_expected_trips(loop) >= MINIMUM_VERSIONED_TRIPS;
}

// Chooses the loops, leaving a plan with steps for each. A large body must lose more tests to be worth its copy.
static bool choose_loops(Graph *graph, const LoopForest *forest, Facts *facts, NodeTable *hoisted, HoistPlan *plans) {
    uint32_t spent = 0;
    for (uint32_t index = 0; index < forest->loops.count; index++) {
        const Loop *loop = forest->loops.items[index];
        uint32_t cost = loop->is_innermost ? loop_cost(loop) : 0;
        if (!may_version(loop, cost) || spent + cost > VERSIONING_BUDGET)
            continue;
        HoistPlan plan = plan_hoisting(facts, hoisted, loop, true);
        if (plan.tests_saved * 60 >= (float)cost && plan.tests_saved > 0) {
            plans[index] = plan;
            spent += cost + 1;
        }
    }
    FOR_EACH_BLOCK (graph, block)
        block->mark = block->loop != NULL && plans[block->loop->index].steps.count > 0 ? block->loop->index + 1 : 0;
    return spent > 0;
}

bool version_loops(Graph *graph) {
    LoopForest forest = find_canonical_loops(graph);
    Arena scratch = {0};
    Facts facts = facts_collect(graph, &scratch);
    NodeTable hoisted = node_table_create(graph, &scratch), copies = node_table_create(graph, &scratch);
    HoistPlan *plans = ARENA_ZEROED(&scratch, HoistPlan, forest.loops.count);
    bool changed = choose_loops(graph, &forest, &facts, &hoisted, plans);
    if (changed) {
        demote_leaving_values(graph, true);
        for (uint32_t index = 0; index < forest.loops.count; index++) {
            Loop *loop = forest.loops.items[index];
            if (plans[index].steps.count == 0)
                continue;
            explain(graph, loop->latch->last, REASON_LOOP_VERSIONED, "%s", "");
            carry_out(graph, loop, &plans[index], duplicate_loop(graph, loop, FALLBACK_SHARE, &copies));
        }
        restore_values(graph);
    }
    arena_release(&scratch);
    return changed;
}
