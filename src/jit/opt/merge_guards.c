// Where a chain of guards picks unpredictably between a few tiny bodies without effects, runs all the bodies and
// selects the result, leaving one branch that asks whether any guard holds.
//
// A body may read memory. Unless a load is known to be safe for every class in the chain, its address is selected too:
// when its guard does not hold, it reads a part of the runtime's own memory, and nothing uses what it finds.
#include "heap/object.h"
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"
#include "types/known.h"

enum { MAXIMUM_ARMS = 5, MAXIMUM_ARM_COST = 8, MAXIMUM_TOTAL_COST = 26 };

// A misprediction costs about as much as this many instructions that do not depend on each other.
#define MISPREDICTION_COST 90.0F

typedef struct {
    Block *test; // Ends in the guard.
    Block *body; // NULL if the guard leads straight to the join.
    uint32_t hit_edge;
    float frequency;
    Node *expected;
} Arm;

typedef struct {
    Graph *graph;
    Node *tested;
    Block *join;
    Arm arms[MAXIMUM_ARMS];
    uint32_t count, cost;
} Chain;

static bool only_reads(const Node *node) {
    if (node->opcode == OP_LOAD)
        return (node->flags & NODE_VOLATILE) == 0 && node->memory.offset >= 0 &&
               node->memory.offset + scalar_size(node->memory.scalar) <= sizeof(Type);
    return node->opcode == OP_LENGTH || node->opcode == OP_CHECK_NULL;
}

static bool is_tiny_body(const Block *body, const Block *test) {
    TRY(body->predecessors.count == 1 && body->last->opcode == OP_JUMP && body->region == test->region &&
        block_cost(body) <= MAXIMUM_ARM_COST);
    for (const Node *node = body->first; node != body->last; node = node->next) {
        bool is_slow = node->opcode == OP_SQUARE_ROOT || node->opcode == OP_IS_INSTANCE || node->opcode == OP_LOAD_LAZY;
        TRY(only_reads(node) || (node_is_pure(node) && !is_slow));
    }
    return true;
}

static Block *miss_of(const Arm *arm) {
    return block_successor(arm->test, 1 - arm->hit_edge);
}

static uint32_t position_in_join(const Arm *arm) {
    return arm->body != NULL ? edge_predecessor_index(arm->body, 0) : edge_predecessor_index(arm->test, arm->hit_edge);
}

static bool add_arm(Chain *chain, Block *test) {
    Node *branch = test->last;
    TRY(chain->count < MAXIMUM_ARMS && branch->opcode == OP_BRANCH && (branch->flags & NODE_PREDICTABLE) == 0);
    Node *compare = node_input(branch, 0);
    TRY(compare->opcode == OP_COMPARE && compare->condition <= CONDITION_NOT_EQUAL &&
        node_is_constant(node_input(compare, 1)));
    Node *tested = node_input(compare, 0);
    Arm arm = {.test = test, .hit_edge = compare->condition == CONDITION_NOT_EQUAL, .expected = compare->inputs[1]};
    Block *hit = block_successor(test, arm.hit_edge);
    arm.body = is_tiny_body(hit, test) ? hit : NULL;
    arm.frequency = edge_frequency(test, arm.hit_edge);
    Block *join = arm.body != NULL ? block_successor(hit, 0) : hit;
    TRY(scalar_is_integer(tested->type) && miss_of(&arm) != join && join->order > test->order);
    TRY(chain->count == 0 || (tested == chain->tested && join == chain->join));
    for (uint32_t index = 0; index < chain->count; index++)
        TRY(chain->arms[index].expected->integer != arm.expected->integer);
    chain->tested = tested;
    chain->join = join;
    chain->cost += arm.body != NULL ? block_cost(hit) : 0;
    chain->arms[chain->count++] = arm;
    return true;
}

static bool only_tests(const Block *block, const Block *previous) {
    return block->predecessors.count == 1 && block->region == previous->region && block->last->opcode == OP_BRANCH &&
           block->first == node_input(block->last, 0) && block->first->next == block->last;
}

static bool differs_between_arms(const Chain *chain, Node *phi) {
    for (uint32_t index = 1; index < chain->count; index++) {
        if (node_input(phi, position_in_join(&chain->arms[index])) !=
            node_input(phi, position_in_join(&chain->arms[0])))
            return true;
    }
    return false;
}

static float total_frequency(const Chain *chain) {
    float total = 0;
    for (uint32_t index = 0; index < chain->count; index++)
        total += chain->arms[index].frequency;
    return total;
}

static bool pays(const Chain *chain) {
    uint32_t cost = chain->cost;
    float likeliest = 0;
    FOR_EACH_PHI (chain->join, phi) {
        TRY(phi->type < SCALAR_V128);
        cost += differs_between_arms(chain, phi) ? (chain->count - 1) * (scalar_is_float(phi->type) ? 3 : 1) : 0;
    }
    for (uint32_t index = 0; index < chain->count; index++)
        likeliest = MAXIMUM(likeliest, chain->arms[index].frequency);
    float mispredicted = 1 - likeliest / total_frequency(chain);
    return cost <= MAXIMUM_TOTAL_COST && mispredicted * MISPREDICTION_COST > (float)(cost + 2 * chain->count);
}

static Node *build_guard(Builder *builder, const Chain *chain, const Arm *arm) {
    return build_compare(builder, CONDITION_EQUAL, chain->tested,
                         build_constant(builder, arm->expected->type, arm->expected->integer));
}

static bool is_inside_every_receiver(const Chain *chain, Node *load) {
    TRY(load->opcode == OP_LOAD && chain->tested->opcode == OP_LOAD_CLASS &&
        node_input(load, 0) == node_input(chain->tested, 0));
    for (uint32_t index = 0; index < chain->count; index++) {
        const Type *type = (const Type *)chain->arms[index].expected->integer;
        TRY(load->memory.offset + scalar_size(load->memory.scalar) <= align_up(type->allocation_size, sizeof(void *)));
    }
    return true;
}

// What was known of a value under its guard does not hold outside it.
static void move_body(Builder *builder, const Chain *chain, const Arm *arm) {
    while (arm->body != NULL && arm->body->first != arm->body->last) {
        Node *node = arm->body->first;
        if (only_reads(node) && !is_inside_every_receiver(chain, node))
            node->inputs[0] = BUILD(builder, OP_SELECT, SCALAR_I64, build_guard(builder, chain, arm),
                                    node_input(node, 0), build_pointer(builder, known_type(KNOWN_OBJECT)));
        if (only_reads(node)) {
            node->flags = 0;
            node->known_class = NULL;
        }
        // To select.c, a load that names a field shows the class of its object.
        if (node->opcode == OP_LOAD)
            node->memory.field = NULL;
        node_remove(node);
        node_append(builder->block, node);
    }
}

// Gives the tested value if any guard holds, and else the last arm's constant, which it then is not.
static Node *build_matched_value(Builder *builder, const Chain *chain) {
    const Node *last = chain->arms[chain->count - 1].expected;
    Node *matched = build_constant(builder, last->type, last->integer);
    for (uint32_t index = chain->count - 1; index-- > 0;)
        matched = BUILD(builder, OP_SELECT, chain->tested->type, build_guard(builder, chain, &chain->arms[index]),
                        chain->tested, matched);
    return matched;
}

static Block *build_merged_body(const Chain *chain) {
    Graph *graph = chain->graph;
    const Arm *first = &chain->arms[0], *last = &chain->arms[chain->count - 1];
    Builder builder = builder_at_end(graph, first->test);
    builder.before = NULL;
    builder.block = block_create(graph, first->test->region, total_frequency(chain));
    for (const Arm *arm = first; arm <= last; arm++)
        move_body(&builder, chain, arm);
    FOR_EACH_PHI (chain->join, phi) {
        Node *value = node_input(phi, position_in_join(last));
        for (const Arm *arm = last; arm-- != first;) {
            Node *own = node_input(phi, position_in_join(arm));
            value = own == value ? value
                                 : BUILD(&builder, OP_SELECT, phi->type, build_guard(&builder, chain, arm), own, value);
        }
        node_add_input(graph, phi, value);
    }
    build_jump(&builder, chain->join);
    return builder.block;
}

// The last test becomes the only one.
static void merge(const Chain *chain) {
    Graph *graph = chain->graph;
    const Arm *last = &chain->arms[chain->count - 1];
    Node *branch = last->test->last;
    explain(graph, chain->arms[0].test->last, REASON_GUARDS_MERGED, "%u bodies", chain->count);
    Block *merged = build_merged_body(chain);
    Builder builder = builder_before(graph, branch);
    Condition condition = last->hit_edge == 0 ? CONDITION_EQUAL : CONDITION_NOT_EQUAL;
    branch->inputs[0] = build_compare(&builder, condition, build_matched_value(&builder, chain), chain->tested);
    float share = MINIMUM(merged->frequency / chain->arms[0].test->frequency, 1);
    branch->probability = last->hit_edge == 0 ? share : 1 - share;
    branch->flags |= NODE_PREDICTABLE;

    edge_redirect(graph, last->test, last->hit_edge, merged);
    for (const Arm *arm = chain->arms; arm != last; arm++) {
        miss_of(arm)->frequency = arm->test->frequency;
        block_keep_successor(arm->test, 1 - arm->hit_edge);
    }
}

bool merge_guards(Graph *graph) {
    bool changed = false;
    graph_order_blocks(graph);
    for (uint32_t order = 0, count = graph->blocks.count; order < count; order++) {
        Chain chain = {.graph = graph};
        Block *test = graph->blocks.items[order];
        while (test->frequency > COLD_FREQUENCY && add_arm(&chain, test) &&
               only_tests(miss_of(&chain.arms[chain.count - 1]), test))
            test = miss_of(&chain.arms[chain.count - 1]);
        if (chain.count >= 2 && pays(&chain)) {
            merge(&chain);
            changed = true;
        }
    }
    if (changed)
        graph_order_blocks(graph);
    return changed;
}
