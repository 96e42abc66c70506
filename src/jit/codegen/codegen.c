#include "jit/codegen/codegen.h"

#include "jit/codegen/machine.h"
#include "jit/opt/passes.h"

// Keeps the optimizer's layout for emission, and gives the graph an order in which definitions precede uses.
static void order_blocks(Machine *machine) {
    Graph *graph = machine->graph;
    uint32_t count = graph->blocks.count;
    Block **layout = ARENA_ZEROED(graph->arena, Block *, count);
    memcpy(layout, graph->blocks.items, count * sizeof *layout);
    graph_order_blocks(graph);

    machine->layout = (BlockList){.items = layout, .capacity = count};
    for (uint32_t index = 0; index < count; index++) {
        Block *block = layout[index];
        if (block->order < graph->blocks.count && graph->blocks.items[block->order] == block)
            layout[machine->layout.count++] = block;
    }
}

const CodeInfo *codegen_emit(Graph *graph) {
    Machine machine = {.graph = graph, .arena = graph->arena, .layout = graph->blocks};
    bool is_optimized = graph->tier == TIER_OPTIMIZED;
    if (is_optimized) {
        order_blocks(&machine);
        schedule_loop_steps(graph);
    }
    select_instructions(&machine);
    if (is_optimized)
        reuse_flags(&machine);
    if (!is_optimized || !pass_is_enabled("allocate") || !allocate_registers(&machine))
        allocate_registers_quickly(&machine);
    arrange_blocks(&machine);
    return emit_method(&machine);
}
