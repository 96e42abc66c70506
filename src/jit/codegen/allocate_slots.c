// allocate_slots.c: gives spilled values their frame slots. Values that are never live at once share one, and the
// members of a web try the same one, so that a phi in memory needs no copying.
#include "jit/codegen/allocator.h"

// A new value tries only this many of the latest slots.
enum { SEARCH_LIMIT = 32 };
// Each takes a bit for every position in the method. Any further slot serves one value, and once there are this many,
// only a brief value looks for room among them.
enum { MAXIMUM_SHARED_SLOTS = 1024, BRIEF_RANGE = 1024 };

// An instruction has two positions: it reads at the first and writes at the second. A block starts with two more.
typedef struct Range {
    struct Range *next;
    uint32_t start, end; // Both included.
} Range;

typedef struct {
    int32_t slot;
    uint32_t size;
    uint64_t *taken; // A bit per position.
} SharedSlot;

typedef struct {
    Allocator *allocator;
    Range **ranges; // By value id.
    uint32_t position_count;
    LIST_OF(SharedSlot) slots;
} SlotPlan;

// Extends the value's latest range if that reaches `since`, and otherwise starts one.
static void note_live(SlotPlan *plan, const Value *value, uint32_t since, uint32_t position) {
    if (!lifetime_of(plan->allocator, value)->needs_slot)
        return;
    Range *latest = plan->ranges[value->id];
    if (latest != NULL && latest->end + 1 >= since) {
        latest->end = MAXIMUM(latest->end, position);
        return;
    }
    Range *range = plan->ranges[value->id] = ARENA_NEW(plan->allocator->arena, Range);
    *range = (Range){latest, position, position};
}

// Within a block, a value is live from its definition or the start, to its last use or the end.
static void find_ranges(SlotPlan *plan, Block *block) {
    Allocator *allocator = plan->allocator;
    MachineBlock *selected = machine_block(allocator->machine, block);
    const LiveList *live_in = &scan_block(allocator, block)->live_in;
    uint32_t start = plan->position_count, position = start;
    for (uint32_t index = 0; index < live_in->count; index++)
        note_live(plan, live_in->items[index].value, start, position);
    for (uint32_t index = 0; index < selected->phis.count; index++)
        note_live(plan, selected->phis.items[index].value, start, position);
    FOR_EACH_INSTRUCTION (selected, instruction) {
        position += 2;
        FOR_EACH_OPERAND (instruction, operand)
            note_live(plan, operand->value, start, position + operand_is(operand, ROLE_DEFINE));
    }
    gather_live_out(allocator, block);
    for (uint32_t index = 0; index < allocator->live_out.count; index++)
        note_live(plan, allocator->live_out.items[index].value, start, position + 1);
    plan->position_count = position + 2;
}

// The bits of a word that the range covers.
static uint64_t covered_bits(const Range *range, uint32_t word) {
    uint64_t bits = word == range->start / 64 ? UINT64_MAX << range->start % 64 : UINT64_MAX;
    return word == range->end / 64 ? bits & UINT64_MAX >> (63 - range->end % 64) : bits;
}

static bool try_slot(SlotPlan *plan, const SharedSlot *slot, Value *value) {
    if (slot->size != stack_slot_size(value->type))
        return false;
    for (const Range *range = plan->ranges[value->id]; range != NULL; range = range->next)
        for (uint32_t word = range->start / 64; word <= range->end / 64; word++)
            if ((slot->taken[word] & covered_bits(range, word)) != 0)
                return false;
    for (const Range *range = plan->ranges[value->id]; range != NULL; range = range->next)
        for (uint32_t word = range->start / 64; word <= range->end / 64; word++)
            slot->taken[word] |= covered_bits(range, word);
    value->slot = slot->slot;
    return true;
}

static void open_slot(SlotPlan *plan, Value *value) {
    Allocator *allocator = plan->allocator;
    value->slot = frame_add_spill_slot(&allocator->machine->frame, value->type);
    if (plan->slots.count == MAXIMUM_SHARED_SLOTS)
        return;
    SharedSlot slot = {value->slot, stack_slot_size(value->type),
                       ARENA_ZEROED(allocator->arena, uint64_t, plan->position_count / 64 + 1)};
    LIST_PUSH(allocator->arena, plan->slots, slot);
    try_slot(plan, &slot, value);
}

// The root's mark and index remember the web's slot.
static void assign_web_slot(SlotPlan *plan, Value *value, uint32_t has_slot) {
    Lifetime *web = web_of(lifetime_of(plan->allocator, value));
    if (web->mark == has_slot && web->index < plan->slots.count) {
        try_slot(plan, &plan->slots.items[web->index], value);
        return;
    }
    web->mark = has_slot;
    web->index = plan->slots.count;
    open_slot(plan, value);
}

static void assign_any_slot(SlotPlan *plan, Value *value) {
    const Range *range = plan->ranges[value->id];
    bool is_brief = range == NULL || (range->next == NULL && range->end - range->start <= BRIEF_RANGE);
    uint32_t limit = is_brief || plan->slots.count < MAXIMUM_SHARED_SLOTS ? SEARCH_LIMIT : 0;
    for (uint32_t index = plan->slots.count; index-- > 0 && plan->slots.count - index <= limit;)
        if (try_slot(plan, &plan->slots.items[index], value))
            return;
    open_slot(plan, value);
}

void assign_slots(Allocator *allocator) {
    Machine *machine = allocator->machine;
    LIST_OF(Value *) spilled = {0};
    for (uint32_t index = 0; index < machine->values.count; index++) {
        const Lifetime *lifetime = &allocator->lifetimes[index];
        Value *value = machine->values.items[index];
        // A handler can start, and a filter can run, at any point of a region, which liveness does not show.
        if (lifetime->needs_slot && (lifetime->is_parked || block_is_in_filter(lifetime->block)))
            value->slot = frame_add_spill_slot(&machine->frame, value->type);
        else if (lifetime->needs_slot)
            LIST_PUSH(allocator->arena, spilled, value);
    }
    if (spilled.count == 0)
        return;
    SlotPlan plan = {.allocator = allocator, .ranges = ARENA_ZEROED(allocator->arena, Range *, machine->values.count)};
    FOR_EACH_BLOCK (machine->graph, block)
        find_ranges(&plan, block);
    uint32_t has_slot = ++allocator->latest_mark;
    for (uint32_t index = 0; index < spilled.count; index++)
        if (lifetime_of(allocator, spilled.items[index])->is_in_web)
            assign_web_slot(&plan, spilled.items[index], has_slot);
    for (uint32_t index = 0; index < spilled.count; index++)
        if (spilled.items[index]->slot == 0)
            assign_any_slot(&plan, spilled.items[index]);
}
