// graph.c: blocks, locals and regions, and the record of decisions.
#include "jit/ir/graph.h"

#include <stdarg.h>
#include <stdio.h>

Graph *graph_create(Arena *arena, Method *method, Tier tier) {
    Graph *graph = ARENA_NEW(arena, Graph);
    graph->arena = arena;
    graph->method = method;
    graph->owner = method;
    graph->tier = tier;
    LIST_PUSH(arena, graph->inline_frames, (InlineFrame){.method = method, .caller = NO_INDEX});
    graph->entry = block_create(graph, NULL, 1);
    return graph;
}

Block *block_create(Graph *graph, Region *region, float frequency) {
    Block *block = ARENA_NEW(graph->arena, Block);
    block->id = graph->block_count++;
    block->graph = graph;
    block->region = region;
    graph->analyzed = ANALYZED_NOTHING;
    block->frequency = frequency;
    LIST_PUSH(graph->arena, graph->blocks, block);
    return block;
}

Local *local_create(Graph *graph, Type *type, uint32_t size, uint32_t alignment) {
    Local *local = ARENA_NEW(graph->arena, Local);
    *local = (Local){.id = graph->locals.count, .size = size, .alignment = alignment, .type = type};
    LIST_PUSH(graph->arena, graph->locals, local);
    return local;
}

bool block_is_handler(const Block *block) {
    if (block->predecessors.count == 0)
        return false;
    const Block *predecessor = block->predecessors.items[0];
    return predecessor->last != NULL && predecessor->last->opcode == OP_ENTER_TRY &&
           predecessor->successors.items[1] == block;
}

bool region_encloses(const Region *outer, const Region *inner) {
    while (inner != outer && inner != NULL)
        inner = inner->parent;
    return inner == outer;
}

void graph_record_decision(Graph *graph, const Node *node, Reason reason, const char *subject, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, subject);
    vsnprintf(text, sizeof text, subject, arguments);
    va_end(arguments);
    Decision decision = {reason, node->inline_frame, node->il_offset,
                         .subject = arena_format(graph->arena, "%s", text)};
    decision.is_cold = node->block != NULL && node->block->frequency == 0;
    LIST_PUSH(graph->arena, graph->decisions, decision);
}

bool block_is_in_filter(const Block *block) {
    for (const Region *region = block->region; region != NULL; region = region->parent)
        if (region->kind == REGION_INSIDE_FILTER)
            return true;
    return false;
}
