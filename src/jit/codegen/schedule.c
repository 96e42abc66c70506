// schedule.c: moves the step of a loop's counter to the end of the trip, after the last use of the counter's old value,
// so that the two can share a register.
#include "jit/codegen/machine.h"

typedef struct {
    uint32_t position, last_use;
} NodeSpan;

// An instruction that absorbs one of these reads its inputs, later than the node itself would.
static bool is_often_absorbed(const Node *node) {
    return node->opcode == OP_ELEMENT_ADDRESS || node->opcode == OP_OFFSET_ADDRESS || node->opcode == OP_COMPARE ||
           node->opcode == OP_ZERO_EXTEND || node->opcode == OP_TRUNCATE;
}

static NodeSpan *measure_spans(Graph *graph) {
    NodeSpan *spans = ARENA_ZEROED(graph->arena, NodeSpan, graph->node_count);
    uint32_t position = UINT32_MAX;
    for (uint32_t index = graph->blocks.count; index-- > 0;) {
        for (Node *node = graph->blocks.items[index]->last; node != NULL; node = node->previous) {
            NodeSpan *span = &spans[node->id];
            span->position = position--;
            uint32_t use = is_often_absorbed(node) ? MAXIMUM(span->position, span->last_use) : span->position;
            for (uint32_t input = 0; input < node->input_count; input++) {
                NodeSpan *used = &spans[node_input(node, input)->id];
                used->last_use = MAXIMUM(used->last_use, use);
            }
        }
    }
    return spans;
}

static bool is_step_of(Node *node, const Node *phi) {
    if (node->opcode != OP_ADD && node->opcode != OP_SUBTRACT && node->opcode != OP_OFFSET_ADDRESS &&
        node->opcode != OP_VECTOR)
        return false;
    for (uint32_t index = 1; index < node->input_count; index++)
        if (node->inputs[index]->block->order >= phi->block->order)
            return false;
    return node->inputs[0] == phi;
}

// Earlier users keep the original, and if there are none, selection drops it.
static void repeat_step_at_end(Graph *graph, Node *phi, uint32_t input_index) {
    Node *step = phi->inputs[input_index], *terminator = phi->block->predecessors.items[input_index]->last;
    Node *copy = phi->inputs[input_index] = node_clone(graph, step);
    node_insert_before(terminator, copy);
    Node *test = terminator->opcode == OP_BRANCH ? terminator->inputs[0] : NULL;
    if (test == NULL || test->opcode != OP_COMPARE || (test->inputs[0] != step && test->inputs[1] != step))
        return;
    test = terminator->inputs[0] = node_clone(graph, test);
    test->inputs[test->inputs[0] == step ? 0 : 1] = copy;
    node_insert_before(terminator, test);
}

void schedule_loop_steps(Graph *graph) {
    NodeSpan *spans = NULL;
    uint32_t measured_count = graph->node_count;
    FOR_EACH_BLOCK (graph, block) {
        for (uint32_t index = 0; block->first->opcode == OP_PHI && index < block->predecessors.count; index++) {
            if (block->predecessors.items[index]->order < block->order)
                continue;
            spans = spans != NULL ? spans : measure_spans(graph);
            FOR_EACH_PHI (block, phi) {
                Node *step = phi->inputs[index];
                if (step->id < measured_count && is_step_of(step, phi) &&
                    spans[phi->id].last_use > spans[step->id].position)
                    repeat_step_at_end(graph, phi, index);
            }
        }
    }
}
