// Replaces a switch whose cases only choose values. Constants come from a table; a few cheap computations are all made,
// and one is selected. Either way nothing is left to mispredict.

#include "base/region.h"
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

enum {
    MAXIMUM_CASES = 256,
    MAXIMUM_TABLES = 3,
    MAXIMUM_COMPUTED_CASES = 5,
    MAXIMUM_COMPUTED_COST = 26,
    SELECT_COST = 2
};

#define PREDICTABLE_SHARE 0.75F

typedef struct {
    Graph *graph;
    Block *head, *join;
    uint32_t count; // Of the edges that are replaced: all, or all but the default.
} Choice;

static bool only_computes(const Block *side, const Block *head) {
    TRY(side->last->opcode == OP_JUMP && side->region == head->region);
    for (uint32_t index = 0; index < side->predecessors.count; index++)
        TRY(block_predecessor(side, index) == head);
    for (Node *node = side->first; node != side->last; node = node->next)
        TRY(node_is_cheap_anywhere(node));
    return true;
}

static Block *end_of_case(const Block *head, uint32_t edge) {
    Block *side = block_successor(head, edge);
    return only_computes(side, head) ? block_successor(side, 0) : side;
}

static Node *value_of_case(const Choice *choice, Node *phi, uint32_t edge) {
    Block *side = block_successor(choice->head, edge);
    return node_input(phi, side == choice->join ? edge_predecessor_index(choice->head, edge)
                                                : edge_predecessor_index(side, 0));
}

static bool varies(const Choice *choice, Node *phi) {
    for (uint32_t edge = 1; edge < choice->count; edge++) {
        if (value_of_case(choice, phi, edge) != value_of_case(choice, phi, 0))
            return true;
    }
    return false;
}

static bool fits_table(const Choice *choice, Node *phi) {
    for (uint32_t edge = 0; edge < choice->count; edge++)
        TRY(node_is_constant(value_of_case(choice, phi, edge)));
    return phi->type != SCALAR_REF;
}

static bool pays(const Choice *choice) {
    uint32_t cost = 0, tables = 0;
    float likeliest = 0;
    for (uint32_t edge = 0; edge < choice->count; edge++) {
        Block *side = block_successor(choice->head, edge);
        cost += side != choice->join ? block_cost(side) : 0;
        likeliest = MAXIMUM(likeliest, side != choice->join ? side->frequency : edge_frequency(choice->head, edge));
    }
    FOR_EACH_PHI (choice->join, phi) {
        TRY(phi->type < SCALAR_V128);
        if (varies(choice, phi) && fits_table(choice, phi))
            tables++;
        else if (varies(choice, phi))
            cost += (choice->count - 1) * SELECT_COST;
    }
    TRY(tables <= MAXIMUM_TABLES);
    return cost == 0 || (choice->graph->has_profile && choice->count <= MAXIMUM_COMPUTED_CASES &&
                         cost <= MAXIMUM_COMPUTED_COST && likeliest <= choice->head->frequency * PREDICTABLE_SHARE);
}

static Node *build_lookup(Builder *builder, const Choice *choice, Node *phi, Node *index) {
    uint32_t size = scalar_size(phi->type);
    char *table = region_beside(graph_current_owner(choice->graph), (size_t)choice->count * size, size);
    for (uint32_t edge = 0; edge < choice->count; edge++)
        memcpy(table + (size_t)edge * size, &value_of_case(choice, phi, edge)->integer, size);
    Node *address = BUILD(builder, OP_ELEMENT_ADDRESS, SCALAR_I64, build_pointer(builder, table), index);
    address->memory.scale = (uint16_t)size;
    Node *value = build_load(builder, address, (MemoryAccess){.scalar = phi->type});
    value->flags |= NODE_IMMUTABLE;
    return value;
}

static Node *build_chosen(Builder *builder, const Choice *choice, Node *phi, Node *index) {
    if (varies(choice, phi) && fits_table(choice, phi))
        return build_lookup(builder, choice, phi, index);
    Node *last = value_of_case(choice, phi, choice->count - 1), *chosen = last;
    for (uint32_t edge = 0; edge + 1 < choice->count; edge++) {
        Node *value = value_of_case(choice, phi, edge);
        if (value != last)
            chosen = BUILD(builder, OP_SELECT, phi->type,
                           build_compare(builder, CONDITION_EQUAL, index, build_int32(builder, (int32_t)edge)), value,
                           chosen);
    }
    return chosen;
}

static void replace_cases(const Choice *choice) {
    Graph *graph = choice->graph;
    Block *head = choice->head;
    Node *terminator = head->last, *index = node_input(terminator, 0);
    uint32_t default_edge = head->successors.count - 1;
    bool keeps_default = choice->count == default_edge;
    float missed = keeps_default ? MINIMUM(edge_frequency(head, default_edge) / head->frequency, 1) : 0;
    explain(graph, terminator, REASON_SWITCH_SELECTED, "%s", "");

    Builder builder = builder_before(graph, terminator);
    Node *limit = build_int32(&builder, (int32_t)default_edge),
         *is_case = build_compare(&builder, CONDITION_BELOW, index, limit);
    if (!keeps_default)
        index = BUILD(&builder, OP_SELECT, SCALAR_I32, is_case, index, limit);
    builder.before = NULL;
    builder.block = block_create(graph, head->region, head->frequency * (1 - missed));
    for (uint32_t edge = 0; edge < choice->count; edge++) {
        Block *side = block_successor(head, edge);
        while (side != choice->join && side->first != side->last) {
            Node *node = side->first;
            node_remove(node);
            node_append(builder.block, node);
        }
    }
    FOR_EACH_PHI (choice->join, phi)
        node_add_input(graph, phi, build_chosen(&builder, choice, phi, index));
    build_jump(&builder, choice->join);

    for (uint32_t edge = choice->count; --edge > 0;)
        edge_remove(head, edge);
    edge_redirect(graph, head, 0, builder.block);
    if (!keeps_default) {
        block_keep_successor(head, 0);
        return;
    }
    terminator->opcode = OP_BRANCH;
    terminator->inputs[0] = is_case;
    terminator->probability = 1 - missed;
}

static bool try_switch(Graph *graph, Block *head) {
    TRY(head->last->opcode == OP_SWITCH && head->frequency > COLD_FREQUENCY && head->successors.count > 2 &&
        head->successors.count <= MAXIMUM_CASES);
    Choice choice = {graph, head, end_of_case(head, 0), 0};
    while (choice.count < head->successors.count && end_of_case(head, choice.count) == choice.join)
        choice.count++;
    TRY(choice.count + 1 >= head->successors.count && choice.join != head);

    TRY(pays(&choice));
    replace_cases(&choice);
    return true;
}

bool select_cases(Graph *graph) {
    bool changed = false;
    for (uint32_t index = 0, count = graph->blocks.count; index < count; index++)
        changed |= try_switch(graph, graph->blocks.items[index]);
    if (changed)
        graph_order_blocks(graph);
    return changed;
}
