// liveness.c: the allocator's loops, which values are live where, and how far off their next use is.
#include "jit/codegen/allocator.h"

// In visits to a block's live values, or to a block by a loop around it.
enum { WORK_LIMIT = 20 * 1000 * 1000, LOOP_MEMBERSHIP_COST = 100 };
// After this many rounds, distances are left as they are and only the sets settle.
enum { DISTANCE_ROUNDS = 3 };

// Loops.

static ScanLoop *outermost(ScanLoop *loop) {
    while (loop->parent != NULL)
        loop = loop->parent;
    return loop;
}

// Inner loops have been found. Staying behind the header bounds a loop that has a second entrance.
static void find_loop(Allocator *allocator, Block *header, BlockList *pending) {
    for (uint32_t index = 0; index < header->predecessors.count; index++)
        if (header->predecessors.items[index]->order >= header->order)
            LIST_PUSH(allocator->arena, *pending, header->predecessors.items[index]);
    if (pending->count == 0)
        return;
    ScanLoop *loop = scan_block(allocator, header)->loop = ARENA_NEW(allocator->arena, ScanLoop);
    loop->header = header;
    while (pending->count != 0) {
        Block *block = pending->items[--pending->count];
        ScanBlock *scan = scan_block(allocator, block);
        if (block->order < header->order || (scan->loop != NULL && outermost(scan->loop) == loop))
            continue;
        if (scan->loop == NULL) {
            scan->loop = loop;
        } else {
            block = outermost(scan->loop)->header;
            outermost(scan->loop)->parent = loop;
        }
        for (uint32_t index = 0; index < block->predecessors.count; index++)
            LIST_PUSH(allocator->arena, *pending, block->predecessors.items[index]);
    }
}

static size_t find_loops(Allocator *allocator) {
    Graph *graph = allocator->machine->graph;
    BlockList pending = {0};
    for (uint32_t index = graph->blocks.count; index-- > 0;)
        find_loop(allocator, graph->blocks.items[index], &pending);
    size_t work = 0;
    FOR_EACH_BLOCK (graph, block) {
        ScanLoop *loop = scan_block(allocator, block)->loop;
        if (loop != NULL && loop->header == block)
            loop->depth = loop->parent == NULL ? 1 : loop->parent->depth + 1;
        for (; loop != NULL && work <= WORK_LIMIT; loop = loop->parent, work += LOOP_MEMBERSHIP_COST)
            LIST_PUSH(allocator->arena, loop->blocks, block);
    }
    return work;
}

// Live values.

static Distance edge_distance(const Allocator *allocator, const Block *from, uint32_t index) {
    const Block *to = from->successors.items[index];
    if (from->last->opcode == OP_ENTER_TRY)
        return index == 0 ? 0 : COLD_DISTANCE;
    const ScanLoop *loop = scan_block(allocator, from)->loop;
    Distance distance = loop != NULL && !loop_contains(loop, scan_block(allocator, to)->loop) ? LOOP_EXIT_DISTANCE : 0;
    if (from->successors.count == 1 || from->frequency <= 0)
        return distance;
    // A use that happens one time in n is about as urgent as one n times as far off.
    float odds = from->frequency / MAXIMUM(edge_frequency(from, index), 1e-9F) - 1;
    return distance + (Distance)MINIMUM(MAXIMUM(odds, 0.0F) * 12, (float)COLD_DISTANCE);
}

static void add_live(Allocator *allocator, LiveList *list, Value *value, Distance distance) {
    Lifetime *lifetime = lifetime_of(allocator, value);
    distance = MINIMUM(distance, NEVER / 4);
    if (lifetime->mark == allocator->latest_mark) {
        list->items[lifetime->index].distance = MINIMUM(list->items[lifetime->index].distance, distance);
        return;
    }
    lifetime->mark = allocator->latest_mark;
    lifetime->index = list->count;
    LIST_PUSH(allocator->arena, *list, (LiveValue){value, distance});
}

void gather_live_out(Allocator *allocator, const Block *block) {
    allocator->live_out.count = 0;
    allocator->latest_mark++;
    for (uint32_t index = 0; index < block->successors.count; index++) {
        const Block *successor = block->successors.items[index];
        const LiveList *live_in = &scan_block(allocator, successor)->live_in;
        const MachineBlock *selected = machine_block(allocator->machine, successor);
        Distance distance = edge_distance(allocator, block, index);
        for (uint32_t live = 0; live < live_in->count; live++)
            add_live(allocator, &allocator->live_out, live_in->items[live].value,
                     live_in->items[live].distance + distance);
        uint32_t input = selected->phis.count == 0 ? 0 : edge_predecessor_index(block, index);
        for (uint32_t phi = 0; phi < selected->phis.count; phi++) {
            const Phi *merge = &selected->phis.items[phi];
            if (merge->inputs[input]->home == HOME_SLOT)
                add_live(allocator, &allocator->live_out, merge->inputs[input], distance + merge->distance);
        }
    }
}

// What a block uses of the values defined before it and of its phis, and its length.
typedef struct {
    LiveList uses;
    Distance length;
} BlockSummary;

static void summarize_block(Allocator *allocator, Block *block, BlockSummary *summary) {
    MachineBlock *selected = machine_block(allocator->machine, block);
    uint32_t defined_here = ++allocator->latest_mark;
    allocator->latest_mark++;
    for (uint32_t index = 0; index < selected->phis.count; index++)
        lifetime_of(allocator, selected->phis.items[index].value)->block = block;
    FOR_EACH_INSTRUCTION (selected, instruction) {
        FOR_EACH_OPERAND (instruction, operand) {
            Lifetime *lifetime = lifetime_of(allocator, operand->value);
            if (operand_is(operand, ROLE_DEFINE)) {
                lifetime->block = block;
                lifetime->mark = defined_here;
            } else if (operand->value->home == HOME_SLOT && lifetime->mark != defined_here) {
                add_live(allocator, &summary->uses, operand->value, summary->length);
            }
        }
        summary->length += instruction_length(instruction);
    }
}

// Returns whether the set grew, or a distance shrank while that still matters.
static bool update_live_in(Allocator *allocator, Block *block, const BlockSummary *summary, bool follows_distances) {
    LiveList *live = &allocator->live_out, *live_in = &scan_block(allocator, block)->live_in;
    gather_live_out(allocator, block);
    for (uint32_t index = 0; index < live->count; index++)
        live->items[index].distance += summary->length;
    for (uint32_t index = 0; index < summary->uses.count; index++)
        add_live(allocator, live, summary->uses.items[index].value, summary->uses.items[index].distance);

    MachineBlock *selected = machine_block(allocator->machine, block);
    for (uint32_t index = 0; index < selected->phis.count; index++) {
        Phi *phi = &selected->phis.items[index];
        const Lifetime *lifetime = lifetime_of(allocator, phi->value);
        phi->distance =
            lifetime->mark == allocator->latest_mark ? live->items[lifetime->index].distance : COLD_DISTANCE;
    }
    if (live_in->capacity < live->count) {
        LiveValue *items = ARENA_ZEROED(allocator->arena, LiveValue, live->count);
        *live_in = (LiveList){items, live_in->count, live->count};
    }
    uint32_t count = 0;
    bool changed = false;
    for (uint32_t index = 0; index < live->count; index++) {
        if (lifetime_of(allocator, live->items[index].value)->block == block)
            continue;
        changed |= follows_distances && live_in->items[count].distance != live->items[index].distance;
        live_in->items[count++] = live->items[index];
    }
    changed |= count != live_in->count;
    live_in->count = count;
    return changed;
}

bool find_live_values(Allocator *allocator) {
    size_t work = find_loops(allocator);
    Graph *graph = allocator->machine->graph;
    bool has_loops = work != 0;
    BlockSummary *summaries = ARENA_ZEROED(allocator->arena, BlockSummary, graph->blocks.count);
    FOR_EACH_BLOCK (graph, block) {
        summarize_block(allocator, block, &summaries[block->order]);
        MachineBlock *selected = machine_block(allocator->machine, block);
        for (uint32_t index = 0; index < selected->phis.count; index++)
            selected->phis.items[index].distance = COLD_DISTANCE;
        work += (size_t)selected->phis.count * block->predecessors.count;
    }
    bool changed = true;
    for (int round = 0; changed; round++) {
        changed = false;
        for (uint32_t index = graph->blocks.count; index-- > 0;) {
            Block *block = graph->blocks.items[index];
            changed |= update_live_in(allocator, block, &summaries[index], round < DISTANCE_ROUNDS) && has_loops;
            work += allocator->live_out.count + block->successors.count;
            if (work > WORK_LIMIT)
                return false;
        }
    }
    return true;
}
