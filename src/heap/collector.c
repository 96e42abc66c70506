// One collection from start to end, and the figures that it leaves. A full collection is a minor one, which empties
// eden, followed by marking; or a minor one in which the background marking ends.
#include "heap/collector.h"

#include "base/options.h"
#include "base/statistics.h"
#include "heap/background.h"
#include "heap/collectible.h"
#include "heap/finalizer.h"
#include "heap/handle_table.h"
#include "heap/no_gc_region.h"
#include "heap/old.h"
#include "heap/policy.h"
#include "heap/settings.h"
#include "heap/young.h"
#include "threads/suspend.h"

enum {
    SPARSE_BLOCK = BLOCK_SIZE / 2,
    LOOSE_BLOCK = BLOCK_SIZE / 8 * 7,
    SMALLEST_EVACUATION_BUDGET = 1 << 20,
    TOLERATED_WASTE = 16 << 20,
};

// It changes only while all other threads are stopped.
static struct {
    uint64_t counts[HEAP_OLDEST_GENERATION + 1];
    uint64_t total_pause;
    CollectionRecord last[LAST_KIND_COUNT];
} history;

static bool has_new_finalizers;
static size_t waste_after_compaction;
static uint64_t allocated_at_last_verification;

static size_t unused_bytes(const Thread *thread) {
    char *next = LOAD_ACQUIRE(thread->allocation_next), *end = LOAD_ACQUIRE(thread->allocation_end);
    return next < end ? end - next : 0;
}

static void take_allocation_block(Thread *thread) {
    thread->allocated_bytes -= unused_bytes(thread);
    policy.allocated -= unused_bytes(thread);
    thread->allocation_next = thread->allocation_end = NULL;
}

static void take_allocation_blocks(void) {
    policy.allocating_threads = 0;
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next) {
        policy.allocating_threads += thread->allocation_end != NULL;
        take_allocation_block(thread);
    }
}

void heap_forget_thread(void) {
    heap_lock();
    take_allocation_block(current_thread);
    handles_forget_thread();
    heap_unlock();
}

// Memory in blocks that hold objects: holes that allocation can have, and scraps that it cannot.
static bool has_too_much_waste(CollectionKind kind, size_t waste) {
    if (kind >= COLLECT_AND_COMPACT || policy_exceeds_limit(0))
        return waste > old.object_bytes / 16 + BLOCK_SIZE;
    size_t scraps = old.used - old.object_bytes;
    // What the last compaction left is pinned, and trying again would not move it.
    return (waste > 2 * old.object_bytes + TOLERATED_WASTE || scraps > old.object_bytes / 2 + TOLERATED_WASTE) &&
           waste > 2 * waste_after_compaction;
}

// Which blocks are sparse is known only from an earlier marking. So when most of the heap has just died, or the program
// asks for it, a second marking follows the first at once. Returns whether it did.
static bool compact_if_worthwhile(CollectionKind kind) {
    size_t waste = old_occupied_bytes() - old.object_bytes;
    waste_after_compaction = MINIMUM(waste_after_compaction, waste);
    if (!has_too_much_waste(kind, waste))
        return false;
    mark_and_sweep(MAXIMUM(waste, SMALLEST_EVACUATION_BUDGET), LOOSE_BLOCK);
    waste_after_compaction = old_occupied_bytes() - old.object_bytes;
    return true;
}

// Returns whether a full collection has ended.
static bool collect_old(CollectionKind kind) {
    if (kind < COLLECT_ALL) {
        if (background_is_marking())
            return background_advance();
        if (kind == COLLECT_IN_BACKGROUND)
            background_begin(policy_runway());
        return false;
    }
    if (background_is_marking())
        background_abandon();
    if (options.stress_gc)
        mark_and_sweep(SIZE_MAX, SIZE_MAX);
    else
        mark_and_sweep(MAXIMUM(old.used / 16, SMALLEST_EVACUATION_BUDGET), SPARSE_BLOCK);
    return true;
}

// Verifying a large heap after each of very many small collections would take hours.
static void verify_if_wanted(bool is_full) {
    if (!IS_CHECKED_BUILD && !options.verify)
        return;
    if (is_full || policy.allocated - allocated_at_last_verification >= old.used / 16) {
        heap_verify();
        allocated_at_last_verification = policy.allocated;
    }
}

static void note_sizes(CollectionRecord *record, bool is_after) {
    size_t sizes[] = {[PART_EDEN] = young.eden.used,
                      [PART_SURVIVORS] = policy.aged_bytes + policy.resident_bytes,
                      [PART_OLD] = old.used - old.large_bytes,
                      [PART_LARGE] = old.large_bytes};
    for (int part = 0; part < PART_COUNT; part++)
        *(is_after ? &record->sizes[part].after : &record->sizes[part].before) = sizes[part];
}

static void finish_record(CollectionRecord *record, uint64_t start_time) {
    note_sizes(record, true);
    record->fragmented_bytes = old.used - old.object_bytes;
    for (uint32_t index = 0; index < young.resident_count; index++)
        record->pinned_count += young.residents[index].is_pinned;
    record->pending_finalizer_count = finalizer_pending_count();
    record->pause = clock_now() - start_time;

    bool is_full = record->generation == HEAP_OLDEST_GENERATION;
    for (int generation = 0; generation <= record->generation; generation++)
        history.counts[generation]++;
    record->index = history.counts[0];
    history.total_pause += record->pause;
    record->paused_per_ten_thousand = history.total_pause * 1e4 / (start_time + record->pause - space.start_time);
    history.last[record->was_in_background ? LAST_IN_BACKGROUND : is_full ? LAST_BLOCKING : LAST_MINOR] = *record;
    history.last[LAST_OF_ANY_KIND] = *record;
    statistic_add(is_full ? STATISTIC_FULL_COLLECTIONS : STATISTIC_MINOR_COLLECTIONS, 1);
    statistic_add(STATISTIC_COLLECTION_TIME, record->pause);
}

// The calling thread's scanned_stack_pointer is set.
static void run_collection(CollectionKind kind, bool is_requested) {
    if (kind == COLLECT_EDEN && !is_requested)
        kind = policy_collection_due(0);
    settings_read(); // It may use malloc, which is safe only now.
    if (kind == COLLECT_IN_BACKGROUND)
        background_prepare();
    else if (kind >= COLLECT_ALL)
        mark_prepare_helpers();
    CollectionRecord record = {0};
    uint64_t start_time = clock_now();

    threads_stop();
    take_allocation_blocks();
    note_sizes(&record, false);
    size_t survivor_budget = policy_survivor_budget(is_requested);
    ScavengeResult result = scavenge((ScavengeRequest){survivor_budget, .keeps_weakly_reachable = kind >= COLLECT_ALL});
    policy_after_scavenge(&result, clock_now() - start_time, is_requested);
    bool is_full = collect_old(kind);
    record.generation = is_full ? HEAP_OLDEST_GENERATION : kind != COLLECT_EDEN;
    record.was_in_background = is_full && kind < COLLECT_ALL;
    record.has_compacted = !is_full || compact_if_worthwhile(kind);
    if (is_full)
        policy_after_marking(kind == COLLECT_AND_RELEASE, record.was_in_background);
    young_end_collection();
    verify_if_wanted(is_full);
    record.promoted_bytes = result.aged_bytes + (is_full ? old.object_bytes : result.promoted_bytes);
    finish_record(&record, start_time);
    has_new_finalizers = finalizer_pending_count() != 0 || heap_has_dead_zones();
    threads_resume();
    policy_after_pause();
}

static void collect_from(uintptr_t request, uintptr_t stack_pointer) {
    current_thread->scanned_stack_pointer = stack_pointer;
    run_collection(request / 2, request % 2);
}

void collect_locked(CollectionKind kind, bool is_requested) {
    call_with_registers_pushed(kind * 2 + is_requested, collect_from);
}

void heap_unlock_after_collection(void) {
    bool has_finalizers = no_gc_check_alarm() || has_new_finalizers;
    has_new_finalizers = false;
    heap_unlock();
    if (has_finalizers && heap_hooks.finalizers_ready != NULL)
        heap_hooks.finalizers_ready();
}

static void lock_and_collect_from(uintptr_t kind, uintptr_t stack_pointer) {
    heap_lock();
    collect_from(kind * 2 + true, stack_pointer);
    heap_unlock_after_collection();
}

// No frame of the collector's is scanned: its unused slots would hold whatever deeper calls once left there.
void heap_collect(CollectionKind kind) {
    call_with_registers_pushed(kind, lock_and_collect_from);
}

void heap_add_pressure(int64_t bytes) {
    heap_lock();
    if (bytes < 0) {
        policy.pressure -= MINIMUM((size_t)-bytes, policy.pressure);
        policy.added_pressure -= MINIMUM((size_t)-bytes, policy.added_pressure);
    } else {
        policy.pressure += bytes;
        policy.added_pressure += bytes;
        CollectionKind due = policy_collection_due(0);
        if (due != COLLECT_EDEN)
            collect_locked(due, false);
    }
    heap_unlock_after_collection();
}

CollectionRecord heap_last_collection(LastKind kind) {
    thread_defer_stop(current_thread);
    CollectionRecord copy = history.last[kind];
    thread_allow_stop(current_thread);
    return copy;
}

uint64_t heap_total_pause(void) {
    return LOAD_ACQUIRE(history.total_pause);
}

uint64_t heap_collection_count(int generation) {
    return LOAD_ACQUIRE(history.counts[generation]);
}

int heap_generation(const Object *object) {
    // As on stock, for an object outside the heap.
    if (!is_young(object))
        return is_old(object) ? HEAP_OLDEST_GENERATION : INT32_MAX;
    if (object_size(object) >= LARGE_OBJECT_SIZE)
        return HEAP_OLDEST_GENERATION;
    heap_lock();
    const Resident *resident = young_find_resident(object);
    int generation = resident != NULL ? 1 + resident->is_settled : (const char *)object >= young.eden.end;
    heap_unlock();
    return generation;
}

static size_t all_unused_bytes(void) {
    size_t bytes = 0;
    threads_lock();
    for (const Thread *thread = attached_threads; thread != NULL; thread = thread->next)
        bytes += unused_bytes(thread);
    threads_unlock();
    return bytes;
}

size_t heap_object_bytes(void) {
    heap_lock();
    size_t bytes = old.object_bytes + policy.aged_bytes + policy.resident_bytes + young.eden.used - all_unused_bytes();
    heap_unlock();
    return bytes;
}

size_t heap_committed_bytes(void) {
    heap_lock();
    size_t bytes = old_committed_bytes();
    const Area *areas[] = {&young.eden, young.survivors, young.spare};
    for (size_t index = 0; index < COUNT_OF(areas); index++)
        bytes += areas[index]->untouched - areas[index]->start;
    heap_unlock();
    return bytes;
}

size_t heap_budget(int generation) {
    heap_lock();
    size_t budgets[] = {policy_eden_budget(), policy_survivor_budget(true), policy.old_growth};
    heap_unlock();
    return budgets[MINIMUM(generation, HEAP_OLDEST_GENERATION)];
}

uint64_t heap_total_allocated(void) {
    heap_lock();
    uint64_t bytes = policy.allocated - all_unused_bytes();
    heap_unlock();
    return bytes;
}

uint64_t heap_roughly_allocated(void) {
    static uint64_t highest;
    uint64_t bytes = LOAD_ACQUIRE(policy.allocated) - unused_bytes(current_thread), former = LOAD_ACQUIRE(highest);
    while (former < bytes &&
           !__atomic_compare_exchange_n(&highest, &former, bytes, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return MAXIMUM(former, bytes);
}

uint64_t heap_allocated_by_thread(void) {
    Thread *thread = current_thread;
    thread_defer_stop(thread);
    uint64_t bytes = thread->allocated_bytes - unused_bytes(thread);
    thread_allow_stop(thread);
    return bytes;
}

size_t heap_limit(void) {
    heap_lock();
    size_t limit = settings_limit();
    heap_unlock();
    return limit;
}
