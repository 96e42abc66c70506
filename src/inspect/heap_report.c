#include "inspect/heap_report.h"

#include "base/memory.h"
#include "base/table.h"
#include "heap/census.h"
#include "heap/monitor.h"
#include "threads/system.h"

#include <stdio.h>
#include <stdlib.h>

// No process has room for as many types as the table has slots.
// The ranges that hold types take a share of a limited address space, so the table needs only a share too.
enum { LARGEST_TABLE_SIZE = 32 * MEGABYTE, SLOTS_DIVISOR = 512, TYPES_SHOWN = 30, MONITORS_SHOWN = 30 };

typedef struct {
    const Type *type;
    size_t count, bytes;
} Tally;

typedef struct {
    const Type *type;
    MonitorSummary summary;
} Monitor;

static struct {
    uint32_t *slots; // Each is a position in `tallies`, plus one.
    Tally *tallies;
    size_t slot_count;
    uint32_t type_count;
    size_t hashed_count, block_count, monitor_count;
    Monitor monitors[MONITORS_SHOWN];
} census;

static Tally *tally_of(const Type *type) {
    for (uint32_t hash = hash_combine(0, (uintptr_t)type);; hash++) {
        uint32_t *slot = &census.slots[hash % census.slot_count];
        if (*slot == 0) {
            census.tallies[census.type_count].type = type;
            *slot = ++census.type_count;
        }
        if (census.tallies[*slot - 1].type == type)
            return &census.tallies[*slot - 1];
    }
}

static void count_object(Object *object, size_t size) {
    Tally *tally = tally_of(object_type(object));
    tally->count++;
    tally->bytes += size;
    MonitorSummary summary = monitor_summary(object);
    census.hashed_count += summary.is_hashed;
    census.block_count += summary.has_sync_block;
    if ((summary.owner != 0 || summary.has_sync_block) && census.monitor_count++ < MONITORS_SHOWN)
        census.monitors[census.monitor_count - 1] = (Monitor){object_type(object), summary};
}

static int compare_bytes(const void *left, const void *right) {
    size_t first = ((const Tally *)left)->bytes, second = ((const Tally *)right)->bytes;
    return (first < second) - (first > second);
}

static void print_types(Arena *arena) {
    qsort(census.tallies, census.type_count, sizeof(Tally), compare_bytes);
    Tally all = {0}, rest = {0};
    fprintf(stderr, "brisk heap report:\n  %12s %10s  live type\n", "bytes", "objects");
    for (uint32_t index = 0; index < census.type_count; index++) {
        const Tally *tally = &census.tallies[index];
        all = (Tally){NULL, all.count + tally->count, all.bytes + tally->bytes};
        if (index < TYPES_SHOWN)
            fprintf(stderr, "  %12zu %10zu  %s\n", tally->bytes, tally->count, type_display_name(arena, tally->type));
        else
            rest = (Tally){NULL, rest.count + tally->count, rest.bytes + tally->bytes};
    }
    if (rest.count != 0)
        fprintf(stderr, "  %12zu %10zu  (%u other types)\n", rest.bytes, rest.count, census.type_count - TYPES_SHOWN);
    fprintf(stderr, "  %12zu %10zu  (in all)\n", all.bytes, all.count);
}

static void print_monitor(Arena *arena, const Monitor *monitor) {
    const MonitorSummary *summary = &monitor->summary;
    fprintf(stderr, "    %s of a %s: ", summary->has_sync_block ? "sync block" : "thin lock",
            type_display_name(arena, monitor->type));
    if (summary->owner == 0)
        fprintf(stderr, "not held");
    else
        fprintf(stderr, "held by thread %d, depth %u", summary->owner, summary->depth);
    if (summary->awaiting_lock != 0)
        fprintf(stderr, ", %u waiting to enter", summary->awaiting_lock);
    if (summary->awaiting_pulse != 0)
        fprintf(stderr, ", %u in Monitor.Wait", summary->awaiting_pulse);
    fputc('\n', stderr);
}

void heap_report_print(void) {
    census.slot_count = address_space_share(LARGEST_TABLE_SIZE, SLOTS_DIVISOR) / sizeof *census.slots;
    census.slots = memory_allocate(census.slot_count * sizeof *census.slots);
    census.tallies = memory_allocate(census.slot_count * sizeof *census.tallies);
    heap_census(count_object);
    Arena arena = {0};
    print_types(&arena);
    fprintf(stderr, "  identity hashes: %zu; sync blocks: %zu\n", census.hashed_count, census.block_count);
    for (size_t index = 0; index < MINIMUM(census.monitor_count, (size_t)MONITORS_SHOWN); index++)
        print_monitor(&arena, &census.monitors[index]);
    if (census.monitor_count > MONITORS_SHOWN)
        fprintf(stderr, "    (%zu more)\n", census.monitor_count - MONITORS_SHOWN);
    arena_release(&arena);
}
