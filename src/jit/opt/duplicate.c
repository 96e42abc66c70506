#include "jit/opt/duplicate.h"

#include "jit/opt/passes.h"

static Node *demoted_use(Graph *graph, NodeTable *homes, Node *value, Node *position) {
    if (node_is_free(value)) {
        Node *copy = node_clone(graph, value);
        node_insert_before(position, copy);
        return copy;
    }
    Local *home = node_table_get(homes, value);
    if (home == NULL) {
        home = local_create(graph, NULL, scalar_size(value->type), scalar_size(value->type));
        node_table_set(homes, value, home);
        Builder builder = builder_at_end(graph, value->block);
        build_store_local(&builder, home, 0, value->type, value);
    }
    Builder builder = builder_before(graph, position);
    return build_load_local(&builder, home, 0, value->type);
}

void demote_leaving_values(Graph *graph, bool groups_are_loops) {
    Arena scratch = {0};
    NodeTable homes = node_table_create(graph, &scratch);
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            for (uint32_t index = 0; index < node->input_count; index++) {
                Node *value = node_input(node, index);
                uint32_t group = value->block->mark;
                Node *position = node->opcode == OP_PHI ? block_predecessor(block, index)->last : node;
                if (group == 0 || group == position->block->mark)
                    continue;
                if (groups_are_loops && position->block->mark != 0)
                    position = position->block->loop->preheader->last;
                node->inputs[index] = demoted_use(graph, &homes, value, position);
            }
        }
    }
    arena_release(&scratch);
}

void restore_values(Graph *graph) {
    graph_order_blocks(graph);
    promote_locals(graph);
    infer_phi_facts(graph);
}

bool block_can_be_duplicated(const Block *block) {
    return block->predecessors.count > 0 && block->last->opcode != OP_ENTER_TRY && !block_is_handler(block);
}

static Node *copy_of(const NodeTable *copies, Node *value, uint32_t group) {
    value = node_resolve(value);
    return value->block->mark == group ? node_table_get(copies, value) : value;
}

// Adds to `copy` an edge like one of the original's, which leaves the group.
static void copy_edge(Graph *graph, Block *original, uint32_t edge, Block *copy, const NodeTable *copies) {
    Block *target = block_successor(original, edge);
    uint32_t position = edge_predecessor_index(original, edge);
    edge_add(graph, copy, target);
    FOR_EACH_PHI (target, phi)
        node_add_input(graph, phi, copy_of(copies, phi->inputs[position], original->mark));
}

static void shift_frequency(Block *block, float moved, int only_successor) {
    float remaining = MAXIMUM(block->frequency - moved, block->frequency * COLD_FREQUENCY);
    if (only_successor != ALL_SUCCESSORS && block->last->opcode == OP_BRANCH && remaining > 0) {
        float first = edge_frequency(block, 0) - (only_successor == 0 ? moved : 0);
        float probability = block->last->probability;
        if (probability > 0 && probability < 1)
            block->last->probability = MINIMUM(MAXIMUM(first / remaining, 0.01F), 0.99F);
    }
    block->frequency = remaining;
}

static Node *clone_phi_for_edge(Graph *graph, const Node *phi, uint32_t position) {
    Node narrowed = *phi;
    narrowed.inputs += position;
    narrowed.input_count = 1;
    return node_clone(graph, &narrowed);
}

Block *duplicate_on_edge(Graph *graph, Block *from, uint32_t edge, int only_successor, NodeTable *copies) {
    Block *block = block_successor(from, edge);
    Block *copy = block_create(graph, block->region, edge_frequency(from, edge));
    uint32_t position = edge_predecessor_index(from, edge);
    for (Node *node = block->first; node != NULL; node = node->next) {
        // A phi stays one, since the copy gains a predecessor if `from` is copied in turn.
        Node *clone = node->opcode == OP_PHI ? clone_phi_for_edge(graph, node, position) : node_clone(graph, node);
        for (uint32_t index = 0; node->opcode != OP_PHI && index < clone->input_count; index++)
            clone->inputs[index] = copy_of(copies, clone->inputs[index], block->mark);
        node_append(copy, clone);
        node_table_set(copies, node, clone);
    }
    for (uint32_t index = 0; index < block->successors.count; index++) {
        if (only_successor == ALL_SUCCESSORS || (uint32_t)only_successor == index)
            copy_edge(graph, block, index, copy, copies);
    }
    if (only_successor != ALL_SUCCESSORS)
        block_keep_successor(copy, 0);
    shift_frequency(block, copy->frequency, only_successor);
    edge_redirect(graph, from, edge, copy);
    return copy;
}

static Block *copy_of_block(const NodeTable *copies, const Block *block) {
    return ((Node *)node_table_get(copies, block->last))->block;
}

static void connect_copied_block(Graph *graph, const Loop *loop, Block *block, Block *preheader,
                                 const NodeTable *copies) {
    Block *copy = copy_of_block(copies, block);
    for (Node *node = copy->first; node != NULL; node = node->next) {
        for (uint32_t index = 0; index < node->input_count; index++)
            node->inputs[index] = copy_of(copies, node->inputs[index], block->mark);
    }
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        Block *predecessor = block_predecessor(block, index);
        LIST_PUSH(graph->arena, copy->predecessors,
                  predecessor->mark == block->mark ? copy_of_block(copies, predecessor) : preheader);
    }
    for (uint32_t edge = 0; edge < block->successors.count; edge++) {
        Block *successor = block_successor(block, edge);
        if (successor->mark == loop->header->mark)
            LIST_PUSH(graph->arena, copy->successors, copy_of_block(copies, successor));
        else
            copy_edge(graph, block, edge, copy, copies);
    }
}

static Block *copy_loop(Graph *graph, const Loop *loop, float share, unsigned flags, NodeTable *copies) {
    Block *preheader = block_create(graph, loop->header->region, loop->preheader->frequency * share);
    node_append(preheader, node_clone(graph, loop->preheader->last));
    preheader->loop = loop->parent;
    for (uint32_t index = 0; index < loop->blocks.count; index++) {
        const Block *block = loop->blocks.items[index];
        Block *copy = block_create(graph, block->region, block->frequency * share);
        for (Node *node = block->first; node != NULL; node = node->next) {
            Node *clone = node_clone(graph, node);
            clone->flags |= clone->type == SCALAR_NONE ? flags : 0;
            node_append(copy, clone);
            node_table_set(copies, node, clone);
        }
    }
    for (uint32_t index = 0; index < loop->blocks.count; index++)
        connect_copied_block(graph, loop, loop->blocks.items[index], preheader, copies);
    LIST_PUSH(graph->arena, preheader->successors, copy_of_block(copies, loop->header));
    return preheader;
}

Block *duplicate_loop(Graph *graph, const Loop *loop, float share, NodeTable *copies) {
    return copy_loop(graph, loop, share, NODE_IN_FALLBACK, copies);
}

void peel_iteration(Graph *graph, Loop *loop, float share, NodeTable *copies) {
    Block *entry = copy_loop(graph, loop, share, 0, copies), *header = copy_of_block(copies, loop->header);
    Block *latch = copy_of_block(copies, loop->latch),
          *after = edge_split(graph, latch, block_successor_index(latch, header));
    uint32_t back_edge = edge_predecessor_index(after, 0);
    FOR_EACH_PHI (loop->header, phi)
        node_add_input(graph, phi, ((Node *)node_table_get(copies, phi))->inputs[back_edge]);
    edge_redirect(graph, after, 0, loop->header);
    edge_redirect(graph, loop->preheader, 0, entry);
    loop->preheader = after;
}
