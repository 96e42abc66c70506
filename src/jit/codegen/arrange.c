// arrange.c: the final order of the blocks, once it is known which of them are empty and which edges have moves.
//
// A taken jump ends a fetch and uses up branch history, so the optimizer's order is refined to take few: two adjacent
// runs of blocks swap places wherever that saves some. Rotating a loop is one such swap.
#include "jit/codegen/machine.h"
#include "jit/opt/passes.h"

enum { LONGEST_FORWARDING = 16, LONGEST_SWAPPED_RUN = 48, MOST_SWAP_ROUNDS = 4 };
// In runs per entry into the method.
#define LEAST_STRAIGHTENED_FREQUENCY 0.25F
#define LEAST_ALIGNED_FREQUENCY 4.0F
#define LEAST_ALIGNED_TRIPS 5.0F
// Of the frequency of the edge that a swap is for.
#define LEAST_SAVED_SHARE 0.1F

// The runs [start, middle) and [middle, end) of the layout.
typedef struct {
    uint32_t start, middle, end;
    float saving;
} Swap;

static bool only_jumps(const MachineBlock *block) {
    return block->first->form == FORM_JUMP && moves_on_edge(block, 0) == NULL;
}

// A chain that is too long, or a cycle, ends at a block that is then emitted after all.
static void drop_empty_blocks(Machine *machine) {
    BlockList kept = {.items = ARENA_ZEROED(machine->arena, Block *, machine->layout.count)};
    for (uint32_t position = 0; position < machine->layout.count; position++) {
        MachineBlock *block = block_at(machine, position), *destination = block;
        for (int step = 0; step < LONGEST_FORWARDING && only_jumps(destination); step++)
            destination = machine_block(machine, destination->block->successors.items[0]);
        block->destination = only_jumps(destination) ? block : destination;
        block->position = kept.count;
        if (block->destination == block)
            kept.items[kept.count++] = block->block;
    }
    machine->layout = kept;
}

float branch_cost(const Machine *machine, const MachineBlock *block, uint32_t taken, const MachineBlock *next) {
    float first = machine->graph->tier == TIER_BASELINE ? 0.5F : block->block->last->probability;
    float probability = taken == 0 ? first : 1 - first;
    bool is_direct = moves_on_edge(block, taken) == NULL, other_falls = edge_target(machine, block, 1 - taken) == next;
    // The constants stand for code size, and settle ties.
    return (is_direct ? probability : 2 * probability + 0.01F) + (other_falls ? 0 : 1.01F - probability);
}

// How often the end of one block jumps, if the other follows it. A jump to a switch mostly becomes a copy of that.
static float jumps_between(const Machine *machine, uint32_t position, uint32_t next_position) {
    const MachineBlock *block = block_at(machine, position), *next = block_at(machine, next_position);
    const Block *own = block->block;
    if (own->last->opcode == OP_BRANCH && own->successors.count == 2)
        return own->frequency * MINIMUM(branch_cost(machine, block, 0, next), branch_cost(machine, block, 1, next));
    if (own->successors.count == 0 || own->last->opcode == OP_SWITCH)
        return 0;
    const MachineBlock *target = edge_target(machine, block, 0);
    return target == next || target->block->last->opcode == OP_SWITCH ? 0 : own->frequency;
}

static void consider_swap(const Machine *machine, Swap swap, Swap *best) {
    uint32_t before = swap.start - 1, first_last = swap.middle - 1, second_last = swap.end - 1;
    swap.saving = jumps_between(machine, before, swap.start) - jumps_between(machine, before, swap.middle) +
                  jumps_between(machine, first_last, swap.middle) - jumps_between(machine, first_last, swap.end) +
                  jumps_between(machine, second_last, swap.end) - jumps_between(machine, second_last, swap.start);
    if (swap.saving > best->saving)
        *best = swap;
}

// Among the swaps that make the block at `to` follow the one at `from`. The entry stays first.
static void find_best_swap(const Machine *machine, uint32_t from, uint32_t to, Swap *best) {
    if (to > from + 1 && to - from <= LONGEST_SWAPPED_RUN) {
        for (uint32_t end = to + 1; end <= MINIMUM(to + LONGEST_SWAPPED_RUN, machine->layout.count); end++)
            consider_swap(machine, (Swap){from + 1, to, end, 0}, best);
    } else if (to != 0 && to < from && from - to <= LONGEST_SWAPPED_RUN) {
        for (uint32_t middle = to + 1; middle <= from; middle++)
            consider_swap(machine, (Swap){to, middle, from + 1, 0}, best);
    }
}

static void apply_swap(Machine *machine, Swap swap) {
    Block **blocks = machine->layout.items, *first_run[LONGEST_SWAPPED_RUN];
    uint32_t first_count = swap.middle - swap.start, second_count = swap.end - swap.middle;
    memcpy((void *)first_run, (const void *)(blocks + swap.start), first_count * sizeof *blocks);
    memmove((void *)(blocks + swap.start), (const void *)(blocks + swap.middle), second_count * sizeof *blocks);
    memcpy((void *)(blocks + swap.start + second_count), (const void *)first_run, first_count * sizeof *blocks);
    for (uint32_t position = swap.start; position < swap.end; position++)
        block_at(machine, position)->position = position;
}

static bool straighten_edges_of(Machine *machine, const MachineBlock *block) {
    for (uint32_t edge = 0; block->block->successors.count <= 2 && edge < block->block->successors.count; edge++) {
        float frequency = edge_frequency(block->block, edge);
        Swap best = {.saving = frequency * LEAST_SAVED_SHARE};
        if (frequency >= LEAST_STRAIGHTENED_FREQUENCY)
            find_best_swap(machine, block->position, edge_target(machine, block, edge)->position, &best);
        if (best.end != 0) {
            apply_swap(machine, best);
            return true;
        }
    }
    return false;
}

static void straighten_edges(Machine *machine) {
    bool has_changed = true;
    for (int round = 0; round < MOST_SWAP_ROUNDS && has_changed; round++) {
        has_changed = false;
        for (uint32_t position = 0; position < machine->layout.count; position++)
            has_changed |= straighten_edges_of(machine, block_at(machine, position));
    }
}

// The padding runs whenever the block before falls into the head.
static bool is_often_entered(const Machine *machine, const MachineBlock *head) {
    const MachineBlock *before = block_at(machine, head->position - 1);
    float entries = 0;
    for (uint32_t edge = 0; before != NULL && edge < before->block->successors.count; edge++)
        entries += edge_target(machine, before, edge) == head ? edge_frequency(before->block, edge) : 0;
    return entries * LEAST_ALIGNED_TRIPS > head->block->frequency;
}

// Marks the heads of hot loops that hold no other, and no call.
static void find_aligned_loops(Machine *machine) {
    MachineBlock *latest_head = NULL;
    uint32_t calls_seen = 0;
    for (uint32_t position = 0; position < machine->layout.count; position++) {
        MachineBlock *block = block_at(machine, position);
        block->calls_before = calls_seen;
        FOR_EACH_INSTRUCTION (block, instruction)
            calls_seen += instruction->form == FORM_CALL;
        for (uint32_t index = 0; index < block->block->successors.count; index++) {
            MachineBlock *head = edge_target(machine, block, index);
            float frequency = edge_frequency(block->block, index);
            if (head->position > position || calls_seen > head->calls_before || frequency < LEAST_ALIGNED_FREQUENCY ||
                frequency * 4 < head->block->frequency || is_often_entered(machine, head) ||
                (latest_head != NULL && latest_head != head && latest_head->loop_end->position >= head->position))
                continue;
            head->loop_end = block;
            latest_head = head;
        }
    }
}

void arrange_blocks(Machine *machine) {
    drop_empty_blocks(machine);
    if (machine->graph->tier != TIER_OPTIMIZED)
        return;
    if (pass_is_enabled("layout"))
        straighten_edges(machine);
    find_aligned_loops(machine);
}
