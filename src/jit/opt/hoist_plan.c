#include "jit/opt/hoist_plan.h"

#include "jit/opt/location.h"

enum { MAXIMUM_STORES = 48, MAXIMUM_ATTEMPTS = 4, MAXIMUM_SEARCHED_NODES = 64, NO_WAY = 2 };

#define LIKELY_WAY_PROBABILITY 0.9F

// How sure it is that the first iteration reaches a node.
typedef enum {
    REACHED_FIRST,        // It does, with nothing before that could be observed.
    REACHED_SURELY,       // It does.
    REACHED_AFTER_CHECKS, // Unless a check on a changing value fails, which no invariant object's safety rests on.
    REACHED_MAYBE,
} Reach;

typedef struct {
    uint32_t way;       // The successor that is assumed to be taken, or NO_WAY.
    bool is_active;     // Reachable under the assumptions.
    bool is_on_spine;   // Every such path to the latch passes it.
    bool is_predicated; // Whether it runs depends on the iteration number or on an invariant.
} BlockPlan;

typedef struct {
    Facts *facts;
    NodeTable *hoisted;
    const Loop *loop;
    bool may_version;
    BlockPlan *blocks; // By block `mark`.
    Location stores[MAXIMUM_STORES];
    uint32_t store_count;
    bool writes_anything;
    NodeList not_null; // Tested by the plan.
    bool has_exit, has_failed_assumption;
    Reach reach;
    HoistPlan plan;
} Planner;

static BlockPlan *plan_of(const Planner *planner, const Block *block) {
    return &planner->blocks[block->mark];
}

static uint32_t likely_way(const Planner *planner, Block *block) {
    if (!planner->may_version || block->last->opcode != OP_BRANCH || block == planner->loop->latch)
        return NO_WAY;
    for (uint32_t way = 0; way < 2; way++) {
        float probability = way == 0 ? block->last->probability : 1 - block->last->probability;
        bool other_throws = block_successor(block, 1 - way)->last->opcode == OP_UNREACHABLE;
        if (loop_contains(planner->loop, block_successor(block, way)) &&
            (probability >= LIKELY_WAY_PROBABILITY || other_throws))
            return way;
    }
    return NO_WAY;
}

static void find_active_blocks(Planner *planner) {
    const Loop *loop = planner->loop;
    for (uint32_t index = 0; index < loop->blocks.count; index++)
        planner->blocks[index] = (BlockPlan){.way = planner->blocks[index].way, .is_active = index == 0};
    uint32_t furthest = 0;
    for (uint32_t index = 0; index < loop->blocks.count; index++) {
        const Block *block = loop->blocks.items[index];
        BlockPlan *plan = &planner->blocks[index];
        plan->is_on_spine = furthest <= index && block->loop == loop;
        for (uint32_t edge = 0; plan->is_active && edge < block->successors.count; edge++) {
            const Block *successor = block_successor(block, edge);
            if ((plan->way == NO_WAY || plan->way == edge) && loop_contains(loop, successor)) {
                plan_of(planner, successor)->is_active = true;
                furthest = MAXIMUM(furthest, successor->mark);
            }
        }
    }
}

static void find_writes(Planner *planner) {
    planner->store_count = 0;
    planner->writes_anything = false;
    for (uint32_t index = 0; index < planner->loop->blocks.count && !planner->writes_anything; index++) {
        Node *node = planner->loop->blocks.items[index]->first;
        for (; planner->blocks[index].is_active && node != NULL; node = node->next) {
            if ((node_effects(node) & EFFECT_WRITES) == 0)
                continue;
            if ((node->opcode == OP_STORE_LOCAL || is_plain_access(node)) && planner->store_count < MAXIMUM_STORES)
                planner->stores[planner->store_count++] = location_of(node);
            else
                planner->writes_anything = true;
        }
    }
}

static bool is_in_array(const Planner *planner, const Location *location) {
    TRY(location->alias == ALIAS_ELEMENT && location->base != NULL && location->base->type == SCALAR_REF);
    const Loop *home = location->base->block->loop;
    return is_invariant(&planner->plan.induction, location->base) &&
           (home == NULL || home == planner->loop || !home->is_innermost);
}

// Elements of two arrays are apart if the arrays are, so this may add tests of that.
static bool is_unchanged(Planner *planner, Node *load) {
    if ((node_effects(load) & EFFECT_READS) == 0)
        return true;
    if (planner->writes_anything || !is_plain_access(load))
        return false;
    Location location = location_of(load);
    uint32_t step_count = planner->plan.steps.count;
    for (uint32_t index = 0; index < planner->store_count; index++) {
        const Location *store = &planner->stores[index];
        if (!store_may_change(store, &location))
            continue;
        if (!planner->may_version || !is_in_array(planner, store) || !is_in_array(planner, &location) ||
            store->base == location.base) {
            planner->plan.steps.count = step_count;
            return false;
        }
        HoistStep step = {.kind = HOIST_TEST_APART, .node = location.base, .other = store->base};
        LIST_PUSH(planner->facts->arena, planner->plan.steps, step);
    }
    planner->plan.tests_saved += planner->plan.steps.count > step_count ? 1 : 0;
    return true;
}

static bool is_not_null_before_loop(const Planner *planner, Node *object) {
    for (uint32_t index = 0; index < planner->not_null.count; index++) {
        if (planner->not_null.items[index] == object)
            return true;
    }
    return facts_prove_not_null(planner->facts, place_on_edge(planner->loop->preheader, planner->loop->header), object);
}

// After inversion, the loop's test has a copy before the loop, with the same loads. Native memory is only sure to be
// there still if nothing that could free it has run since.
static bool was_read_before_loop(const Planner *planner, Node *load) {
    Location location = load->opcode == OP_LOAD ? location_of(load) : (Location){0};
    bool may_be_freed = load->opcode == OP_LOAD && !location_is_managed(&location);
    int searched = 0;
    for (const Block *block = planner->loop->preheader; block != NULL; block = block->dominator) {
        for (Node *node = block->last; node != NULL; node = node->previous) {
            if (searched++ == MAXIMUM_SEARCHED_NODES)
                return false;
            if (node->opcode == load->opcode && node->payload[0] == load->payload[0] &&
                node_input(node, 0) == node_input(load, 0))
                return true;
            TRY(!may_be_freed || (node_effects(node) & EFFECT_WRITES) == 0 || is_plain_access(node));
        }
        TRY(!may_be_freed || (block->predecessors.count == 1 && !block_is_handler(block)));
    }
    return false;
}

static bool is_safe_early(const Planner *planner, Node *node, Reach reach) {
    if (reach <= REACHED_SURELY || node->opcode == OP_LOAD_LOCAL)
        return true;
    if (node->opcode != OP_LOAD && node->opcode != OP_LENGTH && node->opcode != OP_LOAD_CLASS)
        return node->input_count == 2 && node_is_constant(node_input(node, 1)) && node->inputs[1]->integer > 0;
    Node *object = node_input(node, 0);
    if (was_read_before_loop(planner, node))
        return true;
    if (node->opcode == OP_LOAD && node->memory.alias == ALIAS_STATIC)
        return node_is_constant(object);
    if (object->type != SCALAR_REF ||
        (node->opcode == OP_LOAD && node->memory.alias != ALIAS_FIELD && (node->flags & NODE_IMMUTABLE) == 0))
        return false;
    Place entry = place_on_edge(planner->loop->preheader, planner->loop->header);
    return reach == REACHED_AFTER_CHECKS ||
           (object_has_part_at(planner->facts, entry, node) && is_not_null_before_loop(planner, object));
}

static bool has_invariant_inputs(const Planner *planner, Node *node) {
    for (uint32_t index = 0; index < node->input_count; index++) {
        if (!is_invariant(&planner->plan.induction, node_input(node, index)))
            return false;
    }
    return true;
}

static void add_step(Planner *planner, HoistKind kind, Node *node) {
    HoistStep step = {kind, node, NULL, plan_of(planner, node->block)->way};
    LIST_PUSH(planner->facts->arena, planner->plan.steps, step);
    if (kind != HOIST_MOVE)
        planner->plan.tests_saved += node->block->frequency / planner->loop->header->frequency;
    if (node->opcode == OP_CHECK_NULL)
        LIST_PUSH(planner->facts->arena, planner->not_null, node_input(node, 0));
}

// These fold into the instruction that uses them, so they move only if it does.
static bool is_part_of_its_user(const Node *node) {
    return node->opcode == OP_COMPARE || node->opcode == OP_OFFSET_ADDRESS || node->opcode == OP_ELEMENT_ADDRESS;
}

static void plan_value(Planner *planner, Node *node, Reach reach) {
    if (node->opcode == OP_PHI || node->opcode == OP_CALL || node->opcode == OP_CALL_RESULT ||
        node->opcode == OP_ASSUME || is_invariant(&planner->plan.induction, node) ||
        (node_effects(node) & EFFECT_FRESH) != 0 || !has_invariant_inputs(planner, node))
        return;
    bool is_address = node->opcode == OP_ELEMENT_ADDRESS;
    if (!node_is_pure(node) && !is_address && !(is_safe_early(planner, node, reach) && is_unchanged(planner, node)))
        return;
    node_table_set(planner->hoisted, node, node);
    if (!is_part_of_its_user(node))
        add_step(planner, HOIST_MOVE, node);
}

static Requirement requirement_of_index(const Induction *induction, Node *index, Node *length) {
    int64_t amount = 0;
    bool is_shift = index->opcode == OP_SHIFT_RIGHT || index->opcode == OP_SHIFT_RIGHT_UNSIGNED;
    bool shrinks = is_shift || index->opcode == OP_DIVIDE || index->opcode == OP_DIVIDE_UNSIGNED;
    if (!shrinks || index->type != SCALAR_I32 || is_invariant(induction, index) || !is_invariant(induction, length) ||
        !node_has_constant(index, index->opcode, &amount) || amount <= 0)
        return (Requirement){CONDITION_BELOW, index, length, 0};
    return (Requirement){CONDITION_BELOW, node_input(index, 0), length,
                         is_shift ? INT64_C(1) << (amount & 31) : amount};
}

Requirement requirement_of(const Induction *induction, const HoistStep *step) {
    Node *node = step->node, *first = node_input(node, 0);
    Requirement requirement = {CONDITION_NOT_EQUAL, first, NULL, 0};
    if (node->opcode == OP_CHECK_BOUNDS) {
        requirement = requirement_of_index(induction, first, node_input(node, 1));
    } else if (node->opcode == OP_CHECK_DIVISION) {
        requirement =
            (Requirement){node->is_unsigned ? CONDITION_NOT_EQUAL : CONDITION_GREATER, node_input(node, 1), NULL, 0};
    } else if (node->opcode == OP_CHECK_NULL) {
        // An element lies at or after its base.
        if (first->opcode == OP_ELEMENT_ADDRESS && node_input(first, 1)->type == SCALAR_I32 &&
            first->memory.offset >= 0)
            requirement.left = node_input(first, 0);
        // A pointer that takes small steps would fault long before it became null.
        int64_t stride;
        if (first->opcode == OP_PHI && first->block == induction->loop->header &&
            has_constant_stride(induction, first, &stride) && stride == (int16_t)stride)
            requirement.left = loop_entry_value(induction->loop, first);
    } else {
        if (first->opcode == OP_COMPARE)
            requirement = (Requirement){first->condition, node_input(first, 0), node_input(first, 1), 0};
        if (node->opcode == OP_THROW_IF || step->way == 1)
            requirement.condition = condition_negated(requirement.condition, requirement.left->type);
    }
    if (requirement.right != NULL && !is_invariant(induction, requirement.right))
        return (Requirement){condition_swapped(requirement.condition), requirement.right, requirement.left, 0};
    return requirement;
}

// The limit of the loop is read last, yet the tests need it first.
static bool has_counted_exit(Planner *planner) {
    const Loop *loop = planner->loop;
    for (Node *node = loop->latch->first; !planner->has_exit && node != NULL; node = node->next) {
        if (node_is_removable(node))
            plan_value(planner, node, REACHED_MAYBE);
    }
    if (!planner->has_exit)
        planner->has_exit = find_counted_exit(&planner->plan.induction, loop->latch, &(CountedExit){0});
    return planner->has_exit;
}

// A 64-bit index cannot wrap round to another that is in range, if its steps are small.
static bool moves_evenly(const Induction *induction, const Node *node, Requirement requirement) {
    int64_t stride;
    if (requirement.left->type == SCALAR_I32)
        return is_affine(induction, requirement.left);
    return node->opcode == OP_CHECK_BOUNDS && requirement.condition == CONDITION_BELOW &&
           requirement.right->opcode == OP_ZERO_EXTEND && has_constant_stride(induction, requirement.left, &stride) &&
           stride == (int16_t)stride;
}

static bool plan_test(Planner *planner, Node *node) {
    const Induction *induction = &planner->plan.induction;
    const BlockPlan *block = plan_of(planner, node->block);
    if (!planner->may_version || (block->is_predicated && !block->is_on_spine))
        return false;
    Requirement requirement = requirement_of(induction, &(HoistStep){.node = node, .way = block->way});
    if (requirement.right != NULL && !is_invariant(induction, requirement.right))
        return false;
    if (is_invariant(induction, requirement.left)) {
        add_step(planner, HOIST_TEST, node);
        return true;
    }
    // A branch that is ever taken would send every run of the loop to the plain copy.
    if (node->opcode == OP_BRANCH && block_successor(node->block, 1 - block->way)->last->opcode != OP_UNREACHABLE)
        return false;
    if (requirement.condition <= CONDITION_NOT_EQUAL || !moves_evenly(induction, node, requirement) ||
        !has_counted_exit(planner))
        return false;
    add_step(planner, HOIST_TEST_AT_ENDS, node);
    return true;
}

// Returns how much less sure the rest of the iteration is of being reached.
static Reach plan_effect(Planner *planner, Node *node, Reach reach) {
    unsigned effects = node_effects(node);
    if ((effects & EFFECT_THROWS) == 0)
        return node->opcode == OP_CALL || node->opcode == OP_CAUGHT_EXCEPTION ? REACHED_MAYBE : REACHED_SURELY;
    bool is_check = effects == EFFECT_THROWS || node->opcode == OP_INITIALIZE_CLASS;
    bool is_fixed = has_invariant_inputs(planner, node);
    if (is_check && is_fixed && reach == REACHED_FIRST) {
        node_table_set(planner->hoisted, node, node);
        add_step(planner, HOIST_MOVE, node);
        return REACHED_FIRST;
    }
    bool can_test = node->opcode == OP_CHECK_NULL || node->opcode == OP_CHECK_BOUNDS ||
                    node->opcode == OP_CHECK_DIVISION || node->opcode == OP_THROW_IF;
    if (can_test && plan_test(planner, node))
        return REACHED_FIRST;
    return is_check && !is_fixed && node->opcode != OP_THROW_IF ? REACHED_AFTER_CHECKS : REACHED_MAYBE;
}

static bool depends_only_on_iteration(const Induction *induction, Node *condition) {
    if (condition->opcode != OP_COMPARE)
        return is_affine(induction, condition);
    return is_affine(induction, node_input(condition, 0)) && is_affine(induction, node_input(condition, 1));
}

static void plan_terminator(Planner *planner, Block *block) {
    BlockPlan *plan = plan_of(planner, block);
    if (plan->way != NO_WAY && !plan_test(planner, block->last)) {
        plan->way = NO_WAY;
        planner->has_failed_assumption = true;
    }
    bool predicates = plan->is_predicated && !plan->is_on_spine;
    if (plan->way == NO_WAY && block->last->input_count > 0)
        predicates |= depends_only_on_iteration(&planner->plan.induction, node_input(block->last, 0));
    for (uint32_t edge = 0; edge < block->successors.count; edge++) {
        const Block *successor = block_successor(block, edge);
        if (plan->way != NO_WAY && plan->way != edge)
            continue;
        if (successor->loop != planner->loop)
            planner->reach = REACHED_MAYBE;
        else
            plan_of(planner, successor)->is_predicated |= predicates;
    }
}

static void plan_block(Planner *planner, Block *block) {
    const Loop *loop = planner->loop;
    bool is_on_spine = plan_of(planner, block)->is_on_spine;
    bool is_worthwhile =
        is_on_spine || block->frequency > MAXIMUM(loop->preheader->frequency, loop->header->frequency * 0.02F);
    if (block->region != loop->header->region)
        planner->reach = REACHED_MAYBE;
    for (Node *node = block->first; node != block->last; node = node->next) {
        Reach reach = is_on_spine ? planner->reach : REACHED_MAYBE;
        if (!node_is_removable(node))
            reach = is_worthwhile ? plan_effect(planner, node, reach) : REACHED_MAYBE;
        else if (is_worthwhile)
            plan_value(planner, node, reach);
        if (!node_is_removable(node))
            planner->reach = MAXIMUM(planner->reach, reach);
    }
    plan_terminator(planner, block);
}

static void forget_marks(Planner *planner) {
    for (uint32_t index = 0; index < planner->loop->blocks.count; index++) {
        for (Node *node = planner->loop->blocks.items[index]->first; node != NULL; node = node->next) {
            if (node_table_get(planner->hoisted, node) != NULL)
                node_table_set(planner->hoisted, node, NULL);
        }
    }
}

static void attempt_plan(Planner *planner) {
    planner->plan = (HoistPlan){.induction = {planner->loop, planner->hoisted}};
    planner->not_null.count = 0;
    planner->has_exit = planner->has_failed_assumption = false;
    planner->reach = REACHED_FIRST;
    forget_marks(planner);
    find_active_blocks(planner);
    find_writes(planner);
    for (uint32_t index = 0; index < planner->loop->blocks.count; index++) {
        if (planner->blocks[index].is_active)
            plan_block(planner, planner->loop->blocks.items[index]);
    }
}

// It first assumes that every likely branch can be tested before the loop, since the unlikely side may hold the very
// call that would make its condition vary. It tries again without the assumptions that fail.
HoistPlan plan_hoisting(Facts *facts, NodeTable *hoisted, const Loop *loop, bool may_version) {
    Planner planner = {.facts = facts, .hoisted = hoisted, .loop = loop, .may_version = may_version};
    planner.blocks = ARENA_ZEROED(facts->arena, BlockPlan, loop->blocks.count);
    for (uint32_t index = 0; index < loop->blocks.count; index++) {
        loop->blocks.items[index]->mark = index;
        planner.blocks[index].way = likely_way(&planner, loop->blocks.items[index]);
    }
    attempt_plan(&planner);
    for (int attempt = 1; planner.has_failed_assumption; attempt++) {
        for (uint32_t index = 0; attempt == MAXIMUM_ATTEMPTS && index < loop->blocks.count; index++)
            planner.blocks[index].way = NO_WAY;
        attempt_plan(&planner);
    }
    return planner.plan;
}
