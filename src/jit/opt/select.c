// Replaces a branch with selects, which cannot be mispredicted, if its sides only compute a few cheap values, or make
// the same accesses with different values, as the step of a merge does.
#include "arch/x64/cpu.h"
#include "jit/opt/loops.h"
#include "jit/opt/passes.h"

enum {
    MAXIMUM_SIDE_COST = 4,
    MAXIMUM_TWIN_COST = 10,
    MAXIMUM_SELECTS = 3,
    SELECTS_PER_BLEND = 2,
    MAXIMUM_TWIN_SELECTS = 4,
    MAXIMUM_MAP_BLOCKS = 8,
    MAXIMUM_SEARCHED_BLOCKS = 24,
    MAXIMUM_SEARCHED_NODES = 24,
    SEARCH_DEPTH = 4
};

// A branch that goes its rarer way less often than this costs less than waiting for both sides.
#define PREDICTABLE_SHARE 0.08F
#define PREDICTABLE_TWIN_SHARE 0.25F

typedef struct {
    Block *head, *join;
    Block *sides[2];       // NULL where the edge goes straight to the join.
    uint32_t positions[2]; // Among the join's predecessors.
} Diamond;

// A field can be read on both sides once the branch, or the one before it, has read another of the same object.
static bool is_safe_field(Node *load) {
    TRY(load->opcode == OP_LOAD && (load->flags & NODE_VOLATILE) == 0 && load->memory.alias == ALIAS_FIELD &&
        load->memory.field != NULL && !type_has(load->memory.field->owner, TRAIT_VALUE_TYPE) &&
        node_input(load, 0)->type == SCALAR_REF);
    const Block *block = load->block;
    for (int step = 0, searched = 0; step < 2 && block->predecessors.count == 1; step++) {
        block = block_predecessor(block, 0);
        for (Node *node = block->last; node != NULL && searched++ < MAXIMUM_SEARCHED_NODES; node = node->previous) {
            if (node->opcode == OP_LOAD && node_input(node, 0) == load->inputs[0] &&
                node->memory.alias == ALIAS_FIELD && node->memory.field != NULL &&
                node->memory.field->owner == load->memory.field->owner)
                return true;
        }
    }
    return false;
}

static bool is_cheap_anywhere(Node *node) {
    return node_is_cheap_anywhere(node) || is_safe_field(node);
}

// The first node from here on that must not run when the other side is taken; at the latest, the jump.
static Node *next_bound_node(Node *node) {
    while (is_cheap_anywhere(node))
        node = node->next;
    return node;
}

static bool is_cheap_side(const Block *side) {
    return side == NULL || (block_cost(side) <= MAXIMUM_SIDE_COST && next_bound_node(side->first) == side->last);
}

static bool find_diamond(Block *head, Diamond *diamond) {
    *diamond = (Diamond){.head = head};
    Block *ends[2];
    for (uint32_t edge = 0; edge < 2; edge++) {
        Block *side = block_successor(head, edge);
        bool is_side = side->predecessors.count == 1 && side->last->opcode == OP_JUMP && side->region == head->region;
        diamond->sides[edge] = is_side ? side : NULL;
        ends[edge] = is_side ? block_successor(side, 0) : side;
    }
    diamond->join = ends[0];
    TRY(ends[0] == ends[1] && (diamond->sides[0] != NULL || diamond->sides[1] != NULL));
    for (uint32_t edge = 0; edge < 2; edge++) {
        Block *side = diamond->sides[edge];
        diamond->positions[edge] = side != NULL ? edge_predecessor_index(side, 0) : edge_predecessor_index(head, edge);
    }
    return true;
}

// Sides that only compute.

static bool is_step_or_negation(Node *changed, const Node *original) {
    int64_t step;
    return ((node_has_constant(changed, OP_ADD, &step) && step == 1) || changed->opcode == OP_NEGATE) &&
           node_input(changed, 0) == original;
}

// A minimum, a maximum, a magnitude or a count takes as few instructions as the branch did, and lets a loop be
// vectorized.
static bool is_always_worthwhile(Node *condition, Node *one, Node *other) {
    Condition ignored;
    if (is_choice_of_magnitude(condition, one, other, &ignored))
        return true;
    if (!scalar_is_integer(one->type) || one->type == SCALAR_REF || condition->opcode != OP_COMPARE)
        return false;
    Node *left = node_input(condition, 0), *right = node_input(condition, 1);
    if ((one == left && other == right) || (one == right && other == left))
        return true;
    return (node_is_constant(one) && node_is_constant(other)) || is_step_or_negation(one, other) ||
           is_step_or_negation(other, one);
}

static bool depends_on_block(Node *value, const Block *block, int depth) {
    if (value->opcode == OP_PHI)
        return value->block == block;
    for (uint32_t index = 0; depth > 0 && index < value->input_count; index++) {
        if (depends_on_block(node_input(value, index), block, depth - 1))
            return true;
    }
    return false;
}

// In a small loop that carries none of the selected values on, no iteration waits for a select, and the loop may
// become a single block that can be vectorized.
static bool is_in_map(const Diamond *diamond) {
    const Loop *loop = diamond->head->loop;
    TRY(loop != NULL && loop->latch != NULL && loop->blocks.count <= MAXIMUM_MAP_BLOCKS &&
        diamond->join->loop == loop && diamond->join != loop->header);
    uint32_t back_edge = edge_predecessor_index(loop->latch, block_successor_index(loop->latch, loop->header));
    FOR_EACH_PHI (loop->header, phi)
        TRY(!depends_on_block(node_input(phi, back_edge), diamond->join, SEARCH_DEPTH));
    for (uint32_t index = 0; index < loop->blocks.count; index++) {
        for (Node *node = loop->blocks.items[index]->first; node != NULL; node = node->next) {
            bool steers = node->opcode == OP_BRANCH || node->opcode == OP_ELEMENT_ADDRESS;
            TRY(node->opcode != OP_CALL && !(steers && depends_on_block(node, diamond->join, SEARCH_DEPTH)));
        }
    }
    return true;
}

// A flag that is tested in every iteration is easy to predict from the branch that set it, and hard without.
static bool changes_tested_flag(const Diamond *diamond, Node *flag, const Node *other) {
    if (!node_is_constant(other) || flag->opcode != OP_PHI || !block_is_loop_header(flag->block) ||
        diamond->head->predecessors.count != 1)
        return false;
    Node *test = block_predecessor(diamond->head, 0)->last;
    return test->opcode == OP_BRANCH && (node_input(test, 0) == flag || (test->inputs[0]->opcode == OP_COMPARE &&
                                                                         node_input(test->inputs[0], 0) == flag));
}

// If a later branch asks, just as unpredictably, which value was chosen, a select only makes that misprediction later.
static bool decides_mixed_branch(const Diamond *diamond, const Node *phi) {
    const Loop *loop = diamond->head->loop;
    for (uint32_t index = 0; loop != NULL && index < MINIMUM(loop->blocks.count, MAXIMUM_SEARCHED_BLOCKS); index++) {
        Block *block = loop->blocks.items[index];
        if (block == diamond->head || !branch_is_mixed(block->last, PREDICTABLE_TWIN_SHARE) ||
            block->frequency < diamond->head->frequency / 2)
            continue;
        Node *test = node_input(block->last, 0);
        Diamond other;
        if (test->opcode == OP_COMPARE && node_is_constant(node_input(test, 1)) &&
            flows_through_phis(node_input(test, 0), phi, SEARCH_DEPTH) && !find_diamond(block, &other))
            return true;
    }
    return false;
}

static bool computing_both_pays(Graph *graph, const Diamond *diamond) {
    Node *branch = diamond->head->last;
    uint32_t selects = 0;
    bool is_worthwhile = true;
    FOR_EACH_PHI (diamond->join, phi) {
        Node *one = node_input(phi, diamond->positions[0]), *other = node_input(phi, diamond->positions[1]);
        if (one == other)
            continue;
        TRY(phi->type < SCALAR_V128 && !changes_tested_flag(diamond, one, other) &&
            !changes_tested_flag(diamond, other, one) && !decides_mixed_branch(diamond, phi));
        selects += scalar_is_float(phi->type) ? SELECTS_PER_BLEND : 1;
        is_worthwhile &= is_always_worthwhile(node_input(branch, 0), one, other);
    }
    TRY(selects <= MAXIMUM_SELECTS);
    bool pays = is_worthwhile || branch_is_mixed(branch, PREDICTABLE_SHARE) ||
                ((branch->flags & NODE_PREDICTABLE) == 0 && is_in_map(diamond));
    explain(graph, branch, pays ? REASON_SELECT_MADE : REASON_SELECT_PREDICTABLE, "%s", "");
    return pays;
}

// Twin sides: the nodes that are bound to one side pair up with those of the other.

static bool are_twins(const Node *one, const Node *other) {
    bool is_simple = one->opcode == OP_CHECK_NULL || one->opcode == OP_CHECK_BOUNDS || one->opcode == OP_LENGTH ||
                     one->opcode == OP_ELEMENT_ADDRESS || one->opcode == OP_LOAD || one->opcode == OP_STORE;
    return is_simple && one->opcode == other->opcode && one->type == other->type && one->flags == other->flags &&
           one->known_class == other->known_class && one->inline_frame == other->inline_frame &&
           memcmp(one->payload, other->payload, sizeof one->payload) == 0;
}

// An estimate: 0 for values that will turn out equal.
static uint32_t selects_between(Node *one, Node *other, const Diamond *diamond) {
    if (one == other || (one->block == diamond->sides[0] && are_twins(one, other)))
        return 0;
    if (scalar_is_float(one->type) && one->type == other->type && cpu_has(CPU_AVX2))
        return SELECTS_PER_BLEND;
    if (!scalar_is_integer(one->type) || scalar_size(one->type) != scalar_size(other->type))
        return MAXIMUM_TWIN_SELECTS + 1;
    bool is_same = one->block == diamond->sides[0] && one->opcode == OP_ADD && other->opcode == OP_ADD &&
                   node_input(one, 0) == node_input(other, 0) && node_input(one, 1) == node_input(other, 1);
    return is_same ? 0 : 1;
}

static bool merging_pays(Graph *graph, const Diamond *diamond) {
    Block *const *sides = diamond->sides;
    TRY(sides[0] != NULL && sides[1] != NULL && graph->has_profile && diamond->head->loop != NULL);
    TRY(branch_is_mixed(diamond->head->last, PREDICTABLE_TWIN_SHARE) &&
        MAXIMUM(block_cost(sides[0]), block_cost(sides[1])) <= MAXIMUM_TWIN_COST);
    uint32_t selects = 0;
    Node *one = next_bound_node(sides[0]->first), *other = next_bound_node(sides[1]->first);
    for (; one != sides[0]->last || other != sides[1]->last;
         one = next_bound_node(one->next), other = next_bound_node(other->next)) {
        TRY(are_twins(one, other));
        for (uint32_t index = 0; index < one->input_count; index++)
            selects += selects_between(node_input(one, index), node_input(other, index), diamond);
    }
    FOR_EACH_PHI (diamond->join, phi)
        selects +=
            selects_between(node_input(phi, diamond->positions[0]), node_input(phi, diamond->positions[1]), diamond);
    TRY(selects <= MAXIMUM_TWIN_SELECTS);
    explain(graph, diamond->head->last, REASON_SIDES_MERGED, "%s", "");
    return true;
}

// Converting.

static Node *build_choice(Builder *builder, Scalar type, Node *one, Node *other) {
    return one == other ? one : BUILD(builder, OP_SELECT, type, node_input(builder->before, 0), one, other);
}

// They are listed before anything moves, since which fields are safe depends on what stands above the branch.
static NodeList list_bound_nodes(Graph *graph, const Block *side) {
    NodeList nodes = {0};
    if (side == NULL)
        return nodes;
    for (Node *node = next_bound_node(side->first); node != side->last; node = next_bound_node(node->next))
        LIST_PUSH(graph->arena, nodes, node);
    return nodes;
}

// Moves what comes before one of the side's bound nodes, or after the last.
static void move_cheap_nodes(Block *side, const NodeList *bound, uint32_t index, Node *position) {
    while (side != NULL && side->first != (index < bound->count ? bound->items[index] : side->last))
        node_move_before(position, side->first);
}

static void convert(Graph *graph, const Diamond *diamond) {
    Node *branch = diamond->head->last;
    Builder builder = builder_before(graph, branch);
    NodeList ones = list_bound_nodes(graph, diamond->sides[0]), others = list_bound_nodes(graph, diamond->sides[1]);
    CHECK(ones.count == others.count);
    for (uint32_t pair = 0;; pair++) {
        move_cheap_nodes(diamond->sides[1], &others, pair, branch);
        move_cheap_nodes(diamond->sides[0], &ones, pair, branch);
        if (pair == ones.count)
            break;
        Node *one = ones.items[pair], *other = others.items[pair];
        for (uint32_t index = 0; index < one->input_count; index++)
            one->inputs[index] =
                build_choice(&builder, node_input(one, index)->type, one->inputs[index], node_input(other, index));
        node_move_before(branch, one);
        node_replace(other, one);
    }
    FOR_EACH_PHI (diamond->join, phi) {
        Node *chosen = build_choice(&builder, phi->type, node_input(phi, diamond->positions[0]),
                                    node_input(phi, diamond->positions[1]));
        phi->inputs[diamond->positions[0]] = phi->inputs[diamond->positions[1]] = chosen;
    }
    block_keep_successor(diamond->head, 0);
    if (diamond->sides[0] != NULL)
        diamond->sides[0]->frequency = diamond->head->frequency;
}

static bool only_returns_a_value(const Block *side) {
    return side->predecessors.count == 1 && side->last->opcode == OP_RETURN && side->last->input_count == 1 &&
           is_cheap_side(side);
}

// `return c ? a : b` is compiled to two returns, which become a diamond by sharing one.
static void share_return(Graph *graph, Block *head) {
    Block *one = block_successor(head, 0), *other = block_successor(head, 1);
    if (!only_returns_a_value(one) || !only_returns_a_value(other) || one->region != other->region)
        return;
    Node *kept = one->last, *dropped = other->last;
    Builder builder = builder_before(graph, kept);
    Block *join = block_split_before(graph, kept);
    node_remove(dropped);
    builder.before = NULL;
    for (uint32_t edge = 0; edge < 2; edge++) {
        builder.block = block_successor(head, edge);
        build_jump(&builder, join);
    }
    Node *phi = block_add_phi(graph, join, node_input(kept, 0)->type);
    phi->inputs[0] = kept->inputs[0];
    phi->inputs[1] = node_input(dropped, 0);
    kept->inputs[0] = phi;
}

bool convert_to_selects(Graph *graph) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        if (graph->has_profile && branch_is_mixed(block->last, PREDICTABLE_SHARE))
            share_return(graph, block);
    }
    find_loops(graph);
    FOR_EACH_BLOCK (graph, block) {
        Diamond diamond;
        if (block->last->opcode != OP_BRANCH || block->frequency == 0 || !find_diamond(block, &diamond))
            continue;
        bool is_cheap = is_cheap_side(diamond.sides[0]) && is_cheap_side(diamond.sides[1]);
        if (is_cheap ? computing_both_pays(graph, &diamond) : merging_pays(graph, &diamond)) {
            convert(graph, &diamond);
            changed = true;
        }
    }
    if (changed)
        graph_order_blocks(graph);
    return changed;
}
