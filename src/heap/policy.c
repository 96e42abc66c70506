#include "heap/policy.h"

#include "base/options.h"
#include "base/statistics.h"
#include "heap/old.h"
#include "heap/young.h"
#include "threads/suspend.h"

#include <stdlib.h>

enum {
    MEGABYTE = 1 << 20,
    // Eden doubles while minor collections take more than their share of the time, and halves when they take far less.
    SMALLEST_EDEN = 2 * MEGABYTE + SMALL_PAGE_PREFIX,
    USUAL_LARGEST_EDEN = 12 * MEGABYTE,
    LARGEST_EDEN = 64 * MEGABYTE,
    // When nearly everything survives, a large eden saves no copying, and a small one copies from the cache.
    EDEN_FOR_SURVIVORS = 4 * MEGABYTE,
    GROWING_TIME_SHARE = 50,
    SHRINKING_TIME_SHARE = 400,
    SMALLEST_OLD_GROWTH = 12 * MEGABYTE,
    // Under stress the budget is this part of all that was allocated so far, so that any program ends in seconds.
    STRESS_DIVISOR = 1024,
    SMALLEST_STRESS_EDEN = 2048,
    STRESS_MINORS_PER_FULL = 7,
    SURVIVOR_SHARE = 8, // Of eden.
    LONGEST_AGING_PAUSE = 16,
    // What a settled resident costs each minor collection, as bytes of growth.
    RESIDENT_DEBT = 64,
    SMALLEST_CGROUP_LIMIT = 20 * MEGABYTE,
    SMALLEST_PRESSURE_BUDGET = 16 * MEGABYTE,
};

Policy policy = {.eden_budget = SMALLEST_EDEN, .old_budget = SMALLEST_OLD_GROWTH, .truce = TRUCE_NOT_STARTED};

static uint64_t last_scavenge_end, smoothed_pause, smoothed_interval;
static unsigned aging_pause, aging_pause_left;
static size_t resident_debt;
static size_t surviving_streak; // The bytes allocated since a fair part of eden last died.
static size_t last_promoted_bytes;
static uint64_t allocated_at_last_full, minors_since_full;

// The environment gives hexadecimal numbers, and runtimeconfig.json numbers as C writes them.
static uint64_t read_setting(const char *variable, const char *property) {
    const char *text = runtime_variable(variable);
    if (text != NULL)
        return strtoull(text, NULL, 16);
    text = heap_hooks.find_setting == NULL ? NULL : heap_hooks.find_setting(property);
    return text == NULL ? 0 : strtoull(text, NULL, 0);
}

static size_t work_out_limit(size_t bytes, unsigned percentage) {
    if (bytes == 0 && percentage == 0) {
        bytes = read_setting("GCHeapHardLimit", "System.GC.HeapHardLimit");
        percentage = read_setting("GCHeapHardLimitPercent", "System.GC.HeapHardLimitPercent");
    }
    if (bytes == 0) {
        size_t cgroup = cgroup_memory_limit(), physical = physical_memory();
        if (percentage > 0 && percentage < 100)
            bytes = MINIMUM(cgroup, physical) / 100 * percentage;
        else
            bytes = cgroup == SIZE_MAX ? physical : MAXIMUM(cgroup / 4 * 3, SMALLEST_CGROUP_LIMIT);
    }
    // A collection cannot fail half way, so the range always has room for what it copies.
    return MINIMUM(bytes, space.old_size / 2);
}

size_t policy_limit(void) {
    if (policy.limit == 0)
        policy.limit = work_out_limit(0, 0);
    return policy.limit;
}

bool heap_refresh_limit(size_t bytes, unsigned percentage) {
    size_t limit = work_out_limit(bytes, percentage);
    heap_lock();
    bool fits = old.used + young.eden.used <= limit;
    if (fits)
        policy.limit = limit;
    heap_unlock();
    return fits;
}

size_t policy_eden_budget(void) {
    if (options.stress_gc && policy.truce != TRUCE_HELD)
        return MINIMUM(MAXIMUM(policy.allocated / STRESS_DIVISOR, SMALLEST_STRESS_EDEN), SMALLEST_EDEN);
    return policy.eden_budget;
}

bool policy_exceeds_limit(size_t added_bytes) {
    // Reading the limit takes several system calls, which a small program can do without.
    size_t size = old.used + young.survivors->used + added_bytes;
    return size > MEGABYTE && size + SMALLEST_EDEN > policy_limit();
}

bool policy_wants_full_collection(size_t added_bytes) {
    if (policy.truce == TRUCE_HELD)
        return old.used + added_bytes > policy.old_budget;
    if (options.stress_gc && minors_since_full >= STRESS_MINORS_PER_FULL &&
        policy.allocated - allocated_at_last_full >= old.used / 8)
        return true;
    size_t pressure_budget = MAXIMUM(MAXIMUM(policy.pressure / 2, old.used), SMALLEST_PRESSURE_BUDGET);
    // A full collection starts by promoting about as much as the last minor one did.
    size_t expected = old.used + MINIMUM(last_promoted_bytes, SMALLEST_OLD_GROWTH / 2) + resident_debt + added_bytes;
    return expected > policy.old_budget || policy.added_pressure > pressure_budget || policy_exceeds_limit(added_bytes);
}

size_t policy_survivor_budget(bool is_requested) {
    return aging_pause_left == 0 || is_requested || options.stress_gc ? policy.eden_budget / SURVIVOR_SHARE : 0;
}

// Copying an object twice pays only if many die in between. While they do not, aging is tried less and less often.
static void adapt_aging(const ScavengeResult *result) {
    if (aging_pause_left > 0) {
        aging_pause_left--;
    } else if (policy.aged_bytes > policy_eden_budget() / 64) {
        bool was_wasted = result->twice_copied_bytes > policy.aged_bytes / 4 * 3;
        aging_pause = was_wasted ? MINIMUM(2 * aging_pause + 2, LONGEST_AGING_PAUSE) : 0;
        aging_pause_left = aging_pause;
    }
}

static size_t largest_eden(void) {
    size_t largest = MINIMUM(MAXIMUM(old.used / 8, USUAL_LARGEST_EDEN), LARGEST_EDEN);
    size_t limit = policy_limit(), room = limit > old.used ? limit - old.used : 0;
    return MAXIMUM(MINIMUM(largest, MINIMUM(limit / 8, room / 2)), SMALLEST_EDEN);
}

// The clock also counts page faults and the time that other processes took, so the work done puts a bound on it.
static uint64_t estimate_pause(const ScavengeResult *result, uint64_t duration) {
    enum { PER_THREAD = 30000, PER_BYTE = 1, PER_CARD = 100, PER_ROOT = 5 }; // Nanoseconds.
    uint64_t work = (result->aged_bytes + result->promoted_bytes) * PER_BYTE + result->card_count * PER_CARD +
                    result->root_count * PER_ROOT + old.block_count;
    for (const Thread *thread = attached_threads; thread != NULL; thread = thread->next)
        work += PER_THREAD + (thread->stack_high - thread->scanned_stack_pointer) * PER_BYTE;
    return MINIMUM(duration, work);
}

static void adapt_eden(const ScavengeResult *result, uint64_t duration, uint64_t interval) {
    smoothed_pause = smoothed_pause / 2 + estimate_pause(result, duration);
    smoothed_interval = smoothed_interval / 2 + interval;
    size_t survived = result->aged_bytes + result->promoted_bytes - result->twice_copied_bytes;
    surviving_streak = survived > policy.eden_budget / 4 * 3 ? surviving_streak + policy.eden_budget : 0;

    size_t pages = (policy.eden_budget - SMALL_PAGE_PREFIX) / HUGE_PAGE_SIZE;
    if (surviving_streak > largest_eden() + largest_eden() / 2)
        pages = EDEN_FOR_SURVIVORS / HUGE_PAGE_SIZE;
    else if (smoothed_pause > smoothed_interval / GROWING_TIME_SHARE)
        pages *= 2;
    else if (smoothed_pause < smoothed_interval / SHRINKING_TIME_SHARE)
        pages -= pages / 2;
    policy.eden_budget = MINIMUM(pages, largest_eden() / HUGE_PAGE_SIZE) * HUGE_PAGE_SIZE + SMALL_PAGE_PREFIX;
}

static void trim_young(size_t eden_bytes) {
    area_trim(&young.eden, eden_bytes);
    area_trim(young.survivors, eden_bytes / SURVIVOR_SHARE);
    area_trim(young.spare, eden_bytes / SURVIVOR_SHARE);
}

void policy_after_scavenge(const ScavengeResult *result, uint64_t duration, bool was_requested) {
    uint64_t now = clock_now();
    if (policy.truce == TRUCE_HELD) {
        policy.truce = was_requested ? TRUCE_BROKEN_BY_REQUEST : TRUCE_BROKEN_BY_ALLOCATION;
        policy.eden_budget = SMALLEST_EDEN;
    } else if (!was_requested && last_scavenge_end != 0) {
        adapt_aging(result);
        adapt_eden(result, duration, now - last_scavenge_end);
    }
    // Twice the budget, so that one which wavers does not give pages back and fault them in again.
    trim_young(2 * policy.eden_budget);
    policy.aged_bytes = result->aged_bytes;
    last_promoted_bytes = result->promoted_bytes;
    resident_debt += young.resident_count * RESIDENT_DEBT;
    minors_since_full++;
    last_scavenge_end = now;
}

void policy_after_marking(bool releases_all) {
    size_t growth = MAXIMUM(old.used / 2, SMALLEST_OLD_GROWTH);
    policy.old_budget = old.used + growth;
    policy.added_pressure = resident_debt = minors_since_full = 0;
    allocated_at_last_full = policy.allocated;
    size_t limit = old.used > MEGABYTE ? policy_limit() : SIZE_MAX, room = limit > old.used ? limit - old.used : 0;
    old_trim(releases_all ? 0 : MINIMUM(growth + growth / 4, room));
    if (releases_all) {
        policy.eden_budget = SMALLEST_EDEN;
        trim_young(0);
    }
    last_scavenge_end = clock_now();
}

TruceStart heap_start_truce(size_t bytes) {
    if (bytes > YOUNG_SIZE / 4)
        return TRUCE_TOO_LARGE;
    heap_lock();
    TruceStart result = TRUCE_ALREADY_STARTED;
    if (policy.truce == TRUCE_NOT_STARTED) {
        collect_locked(policy_exceeds_limit(bytes) ? COLLECT_AND_COMPACT : COLLECT_YOUNG, true);
        result = policy_exceeds_limit(bytes) ? TRUCE_LACKS_MEMORY : TRUCE_STARTED;
    }
    if (result == TRUCE_STARTED) {
        // The margin is for the unused ends of allocation blocks.
        policy.eden_budget = bytes + bytes / 2 + MEGABYTE / 4;
        policy.old_budget = old.used + bytes + bytes / 2 + MEGABYTE / 4;
        policy.truce = TRUCE_HELD;
    }
    heap_unlock_after_collection();
    return result;
}

TruceEnd heap_end_truce(void) {
    heap_lock();
    TruceEnd result = policy.truce;
    policy.truce = TRUCE_NOT_STARTED;
    if (result == TRUCE_HELD)
        policy.eden_budget = SMALLEST_EDEN;
    heap_unlock();
    return result;
}

bool heap_is_in_truce(void) {
    return LOAD_ACQUIRE(policy.truce) == TRUCE_HELD;
}
