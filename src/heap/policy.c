#include "heap/policy.h"

#include "base/options.h"
#include "base/statistics.h"
#include "base/zone.h"
#include "heap/background.h"
#include "heap/no_gc_region.h"
#include "heap/old.h"
#include "heap/prefault.h"
#include "heap/settings.h"
#include "heap/young.h"
#include "threads/suspend.h"

enum {
    // Eden doubles while minor collections take more than their share of the time, and halves when they take far less.
    SMALLEST_EDEN = 2 * MEGABYTE + SMALL_PAGE_PREFIX,
    USUAL_LARGEST_EDEN = 12 * MEGABYTE,
    LARGEST_EDEN = 32 * MEGABYTE,
    MOST_COUNTED_PROCESSORS = 16,
    // But every minor collection scans all the stacks and roots, so eden may be a multiple of them.
    EDEN_PER_ROOT_BYTE = 2,
    LARGEST_EDEN_FOR_ROOTS = 1024 * MEGABYTE,
    // When nearly everything survives, a large eden saves no copying, and a small one copies from the cache.
    EDEN_FOR_SURVIVORS = 4 * MEGABYTE,
    GROWING_TIME_SHARE = 50,
    SHRINKING_TIME_SHARE = 400,
    SMALLEST_OLD_GROWTH = 12 * MEGABYTE,
    // Under stress the budget is this part of all that was allocated so far, so that any program ends in seconds.
    STRESS_DIVISOR = 1024,
    SMALLEST_STRESS_EDEN = 2048,
    STRESS_MINORS_PER_FULL = 7,
    SURVIVOR_SHARE = 8,         // Of eden.
    SURVIVOR_MARGIN = 32 << 10, // For residents, which take an area past its budget.
    LONGEST_AGING_PAUSE = 16,
    // What a settled resident costs each minor collection, as bytes of growth.
    RESIDENT_DEBT = 64,
    // Only a blocking collection moves live residents out. It is needed when they cost this much, or a share of the
    // heap.
    TOLERATED_RESIDENT_COST = 2 * MEGABYTE,
    TOLERATED_RESIDENT_SHARE = 256,
    // A smaller old space is marked in a pause of a few milliseconds.
    SMALLEST_BACKGROUND_HEAP = 24 * MEGABYTE,
    // As the background marking nears its end, a short eden leaves the last pause little to catch up with.
    EDEN_BEFORE_LAST_PAUSE = MEGABYTE,
    // Large arrays are mostly buffers that die at once. Those with references are scanned whole while they are pinned.
    LARGEST_YOUNG_BUFFER = 2 * MEGABYTE,
    LARGEST_YOUNG_TABLE = MEGABYTE / 2,
    // Of the young space, in residents, beyond which it takes no large objects.
    CROWDED_SHARE = 64,
    PRETENURED_PER_SURVIVOR = 4,
    SMALLEST_PREFAULT = MEGABYTE,
    SMALLEST_PRESSURE_BUDGET = 16 * MEGABYTE,
};

Policy policy = {.eden_budget = SMALLEST_EDEN, .old_budget = SMALLEST_OLD_GROWTH, .old_growth = SMALLEST_OLD_GROWTH};

static uint64_t last_scavenge_end, smoothed_pause, smoothed_interval;
static unsigned aging_pause, aging_pause_left;
static size_t resident_debt;
static size_t surviving_streak; // The bytes allocated since a fair part of eden last died.
static size_t last_promoted_bytes, root_bytes;
static uint64_t allocated_at_last_full, minors_since_full, full_count;
static bool needs_blocking_collection;
static size_t young_large_bytes; // Allocated since the last collection.
static size_t bytes_to_pretenure;
static size_t
    buffer_bytes; // In arrays without references that were too large for eden, since the last full collection.
static size_t used_after_marking;

static size_t tenured_bytes(void) {
    return old.used + policy.resident_bytes;
}

size_t policy_eden_budget(void) {
    if (no_gc_holds())
        return policy.eden_budget;
    if (options.stress_gc)
        return MINIMUM(MAXIMUM(policy.allocated / STRESS_DIVISOR, SMALLEST_STRESS_EDEN), SMALLEST_EDEN);
    if (background_is_idle())
        return EDEN_BEFORE_LAST_PAUSE;
    // What a pause has to mark goes with what eden promotes.
    size_t budget = policy.eden_budget >> MINIMUM(background_helping_pauses(), 3);
    // Objects that start old may have taken the room that eden was sized for, and eden's last object overshoots.
    size_t taken = tenured_bytes() + young.survivors->used + LARGEST_YOUNG_BUFFER;
    if (settings.limit != 0)
        budget = MINIMUM(budget, settings.limit - MINIMUM(taken, settings.limit));
    return MAXIMUM(budget, EDEN_BEFORE_LAST_PAUSE);
}

// Residents and the last object take eden a little past its budget, which is not worth another huge page.
bool policy_eden_is_full(size_t added_bytes) {
    const Area *eden = &young.eden;
    size_t budget = policy_eden_budget();
    if (eden->used >= budget)
        return true;
    bool begins_page = (uintptr_t)eden->next + added_bytes > align_up((uintptr_t)eden->untouched, HUGE_PAGE_SIZE);
    return begins_page && budget - eden->used < MINIMUM(budget, HUGE_PAGE_SIZE) / 2 && !no_gc_holds();
}

bool policy_exceeds_limit(size_t added_bytes) {
    // Reading the limit takes several system calls, which a small program can do without.
    size_t size = tenured_bytes() + young.survivors->used + (added_bytes != 0 ? young.eden.used : 0) + added_bytes;
    return size > MEGABYTE && size + SMALLEST_EDEN > settings_limit();
}

// A background marking begins early enough to end at the budget, if the program goes on as during the last one.
static size_t head_start(void) {
    return MINIMUM(MAXIMUM(background_growth(), policy.old_growth / 4), policy.old_growth / 2);
}

size_t policy_runway(void) {
    return head_start() + policy.old_growth / 4;
}

static bool may_mark_in_background(size_t added_bytes) {
    if (options.stress_gc)
        return full_count % 2 == 0;
    if (old.object_bytes < SMALLEST_BACKGROUND_HEAP || needs_blocking_collection || added_bytes > policy_runway())
        return false;
    settings_read();
    return settings.marks_in_background && !policy_exceeds_limit(policy_runway());
}

CollectionKind policy_collection_due(size_t added_bytes) {
    if (no_gc_holds())
        return tenured_bytes() + added_bytes > policy.old_budget ? COLLECT_ALL : COLLECT_EDEN;
    size_t pressure_budget = MAXIMUM(MAXIMUM(policy.pressure / 2, old.used), SMALLEST_PRESSURE_BUDGET);
    // Only a blocking marking finds dead zones.
    if (policy_exceeds_limit(added_bytes) || policy.added_pressure > (zones_exist() ? 1 : 2) * pressure_budget)
        return COLLECT_ALL;
    if (background_is_marking() && added_bytes <= policy_runway())
        return background_is_idle() || background_is_behind() ? COLLECT_IN_BACKGROUND : COLLECT_EDEN;

    bool is_background = may_mark_in_background(added_bytes);
    // A full collection starts by promoting about as much as the last minor one did.
    size_t expected = tenured_bytes() + MINIMUM(last_promoted_bytes, SMALLEST_OLD_GROWTH / 2) + resident_debt +
                      added_bytes + (is_background ? head_start() : 0);
    bool is_due = expected > policy.old_budget || policy.added_pressure > pressure_budget ||
                  (options.stress_gc && minors_since_full >= STRESS_MINORS_PER_FULL &&
                   policy.allocated - allocated_at_last_full >= old.used / 8);
    return !is_due ? COLLECT_EDEN : is_background ? COLLECT_IN_BACKGROUND : COLLECT_ALL;
}

bool policy_keeps_large_young(const Type *type, size_t size) {
    buffer_bytes += type->reference_count == 0 && size > LARGEST_YOUNG_BUFFER ? size : 0;
    if (size > (type->reference_count == 0 ? LARGEST_YOUNG_BUFFER : LARGEST_YOUNG_TABLE) ||
        (size >= LARGE_OBJECT_SIZE && policy.resident_bytes > space.young_capacity / CROWDED_SHARE))
        return false;
    if (bytes_to_pretenure != 0) {
        bytes_to_pretenure -= MINIMUM(size, bytes_to_pretenure);
        return false;
    }
    young_large_bytes += size;
    return true;
}

size_t policy_survivor_budget(bool is_requested) {
    if (aging_pause_left != 0 && !is_requested && !options.stress_gc)
        return 0;
    // A little more room is not worth a huge page in each of the two areas.
    size_t budget = policy.eden_budget / SURVIVOR_SHARE;
    size_t whole_pages = budget / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE + SMALL_PAGE_PREFIX - SURVIVOR_MARGIN;
    return whole_pages >= budget / 4 * 3 ? MINIMUM(budget, whole_pages) : budget;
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
    // A pause idles every processor that was allocating.
    size_t busy = MINIMUM(MINIMUM(policy.allocating_threads, settings.processors), MOST_COUNTED_PROCESSORS);
    largest = MAXIMUM(largest, USUAL_LARGEST_EDEN * (busy + 1) / 2);
    largest = MAXIMUM(largest, MINIMUM(root_bytes * EDEN_PER_ROOT_BYTE, LARGEST_EDEN_FOR_ROOTS));
    largest = MINIMUM(largest, space.young_capacity / 4);
    size_t limit = settings_limit(), room = limit > old.used ? limit - old.used : 0;
    return MAXIMUM(MINIMUM(largest, MINIMUM(limit / 8, room / 2)), SMALLEST_EDEN);
}

// The clock also counts page faults and the time that other processes took, so the work done puts a bound on it.
static uint64_t estimate_pause(const ScavengeResult *result, uint64_t duration) {
    enum { PER_THREAD = 30000, PER_BYTE = 1, PER_CARD = 100 }; // Nanoseconds.
    uint64_t work = (result->aged_bytes + result->promoted_bytes) * PER_BYTE + result->card_count * PER_CARD +
                    root_bytes * PER_BYTE + old.block_count;
    for (const Thread *thread = attached_threads; thread != NULL; thread = thread->next)
        work += PER_THREAD;
    return MINIMUM(duration, work);
}

static void count_root_bytes(const ScavengeResult *result) {
    root_bytes = result->root_count * sizeof(Object *);
    for (const Thread *thread = attached_threads; thread != NULL; thread = thread->next)
        root_bytes += thread->stack_high - thread->scanned_stack_pointer;
}

static void adapt_eden(const ScavengeResult *result, uint64_t duration, uint64_t interval) {
    count_root_bytes(result);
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

// While large objects mostly survive, those that follow are spared the copy.
static void adapt_pretenuring(const ScavengeResult *result) {
    if (result->large_bytes > young_large_bytes / 2 && result->large_bytes > MEGABYTE)
        bytes_to_pretenure = result->large_bytes * PRETENURED_PER_SURVIVOR;
    young_large_bytes = 0;
}

static size_t resident_cost(const Resident *resident) {
    bool has_references = header_type(*header_word(resident->object))->reference_count != 0;
    return RESIDENT_DEBT + resident->size / (has_references ? 4 : 64);
}

static void count_residents(void) {
    policy.resident_bytes = 0;
    for (const Resident *resident = young.residents; resident < young.residents + young.resident_count; resident++) {
        policy.resident_bytes += resident->size;
        resident_debt += resident->is_pinned ? 0 : resident_cost(resident);
    }
}

static bool has_costly_residents(void) {
    size_t cost = 0;
    for (const Resident *resident = young.residents; resident < young.residents + young.resident_count; resident++)
        cost += resident->is_settled && !resident->is_pinned ? resident_cost(resident) : 0;
    return cost > TOLERATED_RESIDENT_COST + old.used / TOLERATED_RESIDENT_SHARE;
}

void policy_after_scavenge(const ScavengeResult *result, uint64_t duration, bool was_requested) {
    uint64_t now = clock_now();
    no_gc_note_collection(was_requested);
    if (!was_requested && last_scavenge_end != 0 && result->eden_bytes > policy.eden_budget / 2) {
        adapt_aging(result);
        adapt_eden(result, duration, now - last_scavenge_end);
    }
    // Twice the budget, so that one which wavers does not give pages back and fault them in again.
    trim_young(2 * policy.eden_budget);
    policy.aged_bytes = result->aged_bytes;
    last_promoted_bytes = result->promoted_bytes;
    adapt_pretenuring(result);
    count_residents();
    minors_since_full++;
    last_scavenge_end = now;
}

// Huge buffers take no time to allocate, so a program that keeps dropping them would do nothing but mark its other
// data.
static size_t room_for_buffers(void) {
    bool were_most_of_growth = buffer_bytes > policy.old_growth / 2;
    bool have_died = old.used < used_after_marking + buffer_bytes / 2;
    size_t marked = old.object_bytes - old.large_bytes;
    return were_most_of_growth && have_died ? MINIMUM(2 * buffer_bytes, marked + marked / 2) : 0;
}

void policy_after_marking(bool releases_all, bool was_in_background) {
    // About as much died unnoticed during a background marking as was promoted meanwhile.
    size_t live = old.used - (was_in_background ? MINIMUM(background_growth(), old.used / 2) : 0);
    size_t growth = policy.old_growth = MAXIMUM(live / 2 + root_bytes + room_for_buffers(), SMALLEST_OLD_GROWTH);
    used_after_marking = old.used;
    buffer_bytes = 0;
    policy.old_budget = tenured_bytes() + growth;
    needs_blocking_collection = has_costly_residents();
    resident_debt = minors_since_full = 0;
    if (!was_in_background || !zones_exist())
        policy.added_pressure = 0;
    allocated_at_last_full = policy.allocated;
    full_count++;
    size_t limit = old.used > MEGABYTE ? settings_limit() : SIZE_MAX, room = limit > old.used ? limit - old.used : 0;
    // Large objects need runs of blocks, and would take the last ones from the system again and again.
    old_trim(releases_all ? 0 : MINIMUM(2 * growth + growth / 2, room));
    if (releases_all) {
        policy.eden_budget = SMALLEST_EDEN;
        trim_young(0);
    }
    last_scavenge_end = clock_now();
}

void policy_after_pause(void) {
    if (last_promoted_bytes < SMALLEST_PREFAULT || policy_exceeds_limit(2 * last_promoted_bytes))
        return;
    Bump fresh = old_fresh_memory_needed(last_promoted_bytes);
    if (fresh.next != fresh.end)
        prefault(fresh.next, fresh.end - fresh.next);
}

void policy_grant(size_t bytes) {
    // The margin is for the unused ends of allocation blocks.
    policy.eden_budget = bytes + bytes / 2 + MEGABYTE / 4;
    policy.old_budget = MAXIMUM(policy.old_budget, tenured_bytes() + policy.eden_budget);
}

void policy_end_grant(void) {
    policy.eden_budget = SMALLEST_EDEN;
}
