// Moves the entry of a fault region below a first test that the way in decides, so that jump threading can reach the
// test. An iterator method starts so: it enters its region, then switches on its state.
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

enum { MAXIMUM_WAYS = 6, MAXIMUM_TEST_COST = 3 };

static bool tests_constant_phi(const Block *head, Block *test) {
    Node *tested = node_input(test->last, 0);
    if (tested->opcode == OP_COMPARE && node_is_constant(node_input(tested, 1)))
        tested = node_input(tested, 0);
    TRY(tested->opcode == OP_PHI && tested->block == head);
    uint32_t constants = 0;
    for (uint32_t index = 0; index < tested->input_count; index++)
        constants += node_is_constant(node_input(tested, index));
    return constants == tested->input_count;
}

static bool can_enter_late(Block *head) {
    TRY(head->last->opcode == OP_ENTER_TRY && head->last->region->kind == REGION_FAULT &&
        head->frequency > COLD_FREQUENCY);
    Block *test = block_successor(head, 0);
    TRY(test->predecessors.count == 1 && test->region == head->last->region &&
        (test->last->opcode == OP_BRANCH || test->last->opcode == OP_SWITCH) &&
        test->successors.count <= MAXIMUM_WAYS && block_cost(test) <= MAXIMUM_TEST_COST);
    for (const Node *node = test->first; node != test->last; node = node->next)
        TRY(node_is_pure(node));
    return tests_constant_phi(head, test);
}

static void enter_late(Graph *graph, Block *head) {
    Node *entry = head->last;
    Region *region = entry->region;
    Block *test = block_successor(head, 0);
    explain(graph, entry, REASON_REGION_ENTERED_LATE, "%s", "");
    test->region = head->region;
    for (uint32_t edge = 0; edge < test->successors.count; edge++) {
        if (!region_encloses(region, block_successor(test, edge)->region))
            continue;
        Block *way = edge_split(graph, test, edge);
        way->region = head->region;
        node_remove(way->last);
        node_append(way, node_clone(graph, entry));
        edge_add(graph, way, region->handler);
    }
    block_keep_successor(head, 0);
}

bool enter_regions_late(Graph *graph) {
    bool changed = false;
    for (uint32_t index = 0, count = graph->regions.count > 0 ? graph->blocks.count : 0; index < count; index++) {
        if (can_enter_late(graph->blocks.items[index])) {
            enter_late(graph, graph->blocks.items[index]);
            changed = true;
        }
    }
    if (changed)
        clean_control_flow(graph);
    return changed;
}
