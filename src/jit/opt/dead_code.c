// Removes the nodes that nothing with an effect depends on, cycles of phis included. It numbers the
// rest afresh, which keeps the tables of later passes small.
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

bool remove_dead_code(Graph *graph) {
    Arena scratch = {0};
    bool *is_live = ARENA_ZEROED(&scratch, bool, graph->node_count);
    NodeList pending = {0};
    FOR_EACH_BLOCK (graph, block) {
        for (Node *root = block->first; root != NULL; root = root->next) {
            if (is_live[root->id] || node_is_removable(root))
                continue;
            is_live[root->id] = true;
            for (Node *node = root; node != NULL; node = pending.count > 0 ? pending.items[--pending.count] : NULL) {
                for (uint32_t index = 0; index < node->input_count; index++) {
                    Node *input = node_input(node, index);
                    if (!is_live[input->id])
                        LIST_PUSH(&scratch, pending, input);
                    is_live[input->id] = true;
                }
            }
        }
    }
    bool changed = false;
    graph->node_count = 0;
    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_NODE (block, node) {
            if (is_live[node->id]) {
                node->id = graph->node_count++;
            } else {
                node_remove(node);
                changed = true;
            }
        }
    }
    arena_release(&scratch);
    return changed;
}

bool remove_assumptions(Graph *graph) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_NODE (block, node) {
            if (node->opcode == OP_ASSUME) {
                node_replace(node, node_input(node, 0));
                changed = true;
            }
        }
    }
    return changed;
}
