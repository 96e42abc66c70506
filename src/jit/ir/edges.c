// edges.c: adds, finds, moves and removes edges, keeping the inputs of phis in step.
#include "jit/ir/graph.h"

// Edges into a block that has more are found through their hints, and give up their order to be removed quickly.
enum { MANY_PREDECESSORS = 32 };

static void leave_hint(const Block *to, uint32_t position) {
    Block *from = to->predecessors.items[position];
    from->position_hints[from->successors.items[0] != to] = position;
}

static void add_predecessor(Graph *graph, Block *to, Block *from) {
    LIST_PUSH(graph->arena, to->predecessors, from);
    leave_hint(to, to->predecessors.count - 1);
    graph->analyzed = ANALYZED_NOTHING;
}

void edge_add(Graph *graph, Block *from, Block *to) {
    LIST_PUSH(graph->arena, from->successors, to);
    add_predecessor(graph, to, from);
}

static bool has_hints(const Block *from) {
    return from->successors.count == 1 ||
           (from->successors.count == 2 && from->successors.items[0] != from->successors.items[1]);
}

static uint32_t hinted_position(const Block *from, uint32_t successor_index) {
    const Block *to = from->successors.items[successor_index];
    const uint32_t *hint = &from->position_hints[successor_index];
    if (*hint >= to->predecessors.count || to->predecessors.items[*hint] != from) {
        for (uint32_t position = 0; position < to->predecessors.count; position++)
            leave_hint(to, position);
    }
    return *hint;
}

// Parallel edges pair up in order. They carry the same phi inputs, so any pairing would do.
uint32_t edge_predecessor_index(const Block *from, uint32_t successor_index) {
    const Block *to = from->successors.items[successor_index];
    if (to->predecessors.count == 1)
        return 0;
    if (to->predecessors.count > MANY_PREDECESSORS && has_hints(from))
        return hinted_position(from, successor_index);
    uint32_t earlier = 0;
    for (uint32_t index = 0; index < successor_index; index++)
        earlier += from->successors.items[index] == to;
    for (uint32_t index = 0; index < to->predecessors.count; index++) {
        if (to->predecessors.items[index] == from && earlier-- == 0)
            return index;
    }
    UNREACHABLE();
}

static void remove_from_list(BlockList *list, uint32_t index) {
    list->count--;
    memmove(&list->items[index], &list->items[index + 1], (list->count - index) * sizeof(Block *));
}

static void remove_predecessor(Block *block, uint32_t index) {
    block->graph->analyzed = ANALYZED_NOTHING;
    if (block->predecessors.count > MANY_PREDECESSORS) {
        block->predecessors.items[index] = block->predecessors.items[--block->predecessors.count];
        leave_hint(block, index);
        FOR_EACH_PHI (block, phi)
            phi->inputs[index] = phi->inputs[--phi->input_count];
        return;
    }
    remove_from_list(&block->predecessors, index);
    FOR_EACH_PHI (block, phi) {
        phi->input_count--;
        memmove(&phi->inputs[index], &phi->inputs[index + 1], (phi->input_count - index) * sizeof(Node *));
    }
}

void edge_remove(Block *from, uint32_t successor_index) {
    remove_predecessor(from->successors.items[successor_index], edge_predecessor_index(from, successor_index));
    remove_from_list(&from->successors, successor_index);
    if (successor_index == 0)
        from->position_hints[0] = from->position_hints[1];
}

void edge_redirect(Graph *graph, Block *from, uint32_t successor_index, Block *to) {
    remove_predecessor(from->successors.items[successor_index], edge_predecessor_index(from, successor_index));
    from->successors.items[successor_index] = to;
    add_predecessor(graph, to, from);
}

float edge_frequency(const Block *from, uint32_t successor_index) {
    const Node *terminator = from->last;
    if (terminator->opcode == OP_BRANCH)
        return from->frequency * (successor_index == 0 ? terminator->probability : 1 - terminator->probability);
    if (terminator->opcode == OP_ENTER_TRY && successor_index == 0)
        return from->frequency;
    if (from->successors.count == 1)
        return from->frequency;
    const Block *to = from->successors.items[successor_index];
    return MINIMUM(from->frequency, to->frequency / (float)to->predecessors.count);
}

Block *edge_split(Graph *graph, Block *from, uint32_t successor_index) {
    Block *to = from->successors.items[successor_index];
    bool enters_region = from->last->opcode == OP_ENTER_TRY;
    Block *middle =
        block_create(graph, enters_region ? from->last->region : from->region, edge_frequency(from, successor_index));
    middle->position_hints[0] = edge_predecessor_index(from, successor_index);
    to->predecessors.items[middle->position_hints[0]] = middle;
    from->successors.items[successor_index] = middle;
    LIST_PUSH(graph->arena, middle->predecessors, from);
    LIST_PUSH(graph->arena, middle->successors, to);

    Node *jump = node_create(graph, OP_JUMP, SCALAR_NONE, 0);
    jump->il_offset = from->last->il_offset;
    jump->inline_frame = from->last->inline_frame;
    node_append(middle, jump);
    return middle;
}

void block_move_edges(Block *from, Block *to) {
    for (uint32_t index = 0; index < from->successors.count; index++) {
        BlockList *predecessors = &from->successors.items[index]->predecessors;
        uint32_t position = has_hints(from) ? edge_predecessor_index(from, index) : 0;
        while (predecessors->items[position] != from)
            position++;
        predecessors->items[position] = to;
        to->position_hints[index != 0] = position;
    }
    to->successors = from->successors;
    from->successors = (BlockList){0};
    to->graph->analyzed = ANALYZED_NOTHING;
}

Block *block_split_before(Graph *graph, Node *node) {
    Block *head = node->block;
    Block *tail = block_create(graph, head->region, head->frequency);
    tail->first = node;
    tail->last = head->last;
    head->last = node->previous;
    *(node->previous != NULL ? &node->previous->next : &head->first) = NULL;
    node->previous = NULL;
    for (; node != NULL; node = node->next)
        node->block = tail;
    block_move_edges(head, tail);
    return tail;
}

void block_keep_successor(Block *block, uint32_t successor_index) {
    for (uint32_t index = block->successors.count; index-- > 0;) {
        if (index != successor_index)
            edge_remove(block, index);
    }
    block->last->opcode = OP_JUMP;
    block->last->input_count = 0;
    block->graph->analyzed = ANALYZED_NOTHING;
}
