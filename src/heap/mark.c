// A blocking full collection's marking, on several threads when the heap is large. Each marker moves the bottom of its
// stack to a shared pool whenever another marker is idle.
//
// Pinned objects are marked before all others, and a marked object never moves. Any other small object in a block that
// is being evacuated is copied by whichever marker first swaps a forwarding address into its header.
#include "heap/handle_table.h"
#include "heap/marker.h"
#include "heap/trace.h"
#include "heap/young.h"
#include "heap/zones.h"

enum {
    MOST_MARKERS = 8,
    BYTES_PER_MARKER = 4 << 20, // A smaller heap is marked before a helper would have woken.
    POOL_CAPACITY = 4096,
    LARGEST_GIFT = 256,
    SPINS_BEFORE_SLEEPING = 1000,
};

static struct {
    _Alignas(SHARING_DISTANCE) uint32_t idle_count; // Read by every marker, all the time.
    uint32_t task_count;
    _Alignas(SHARING_DISTANCE) pthread_mutex_t lock;
    uint32_t busy_count, sleeper_count;
    uint32_t news;  // Changes when there are new tasks, or can be no more.
    uint32_t round; // Changes when helpers are wanted.
    Task tasks[POOL_CAPACITY];
} pool;

static Marker markers[MOST_MARKERS];
static uint32_t marker_count = 1;
static bool is_parallel, is_evacuating;

static void pool_lock(void) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEPING; spin++) {
        if (pthread_mutex_trylock(&pool.lock) == 0)
            return;
        spin_pause();
    }
    pthread_mutex_lock(&pool.lock);
}

static void pool_unlock(void) {
    pthread_mutex_unlock(&pool.lock);
}

static void announce_news(void) {
    __atomic_fetch_add(&pool.news, 1, __ATOMIC_SEQ_CST);
    if (__atomic_exchange_n(&pool.sleeper_count, 0, __ATOMIC_SEQ_CST) != 0)
        futex_wake_all(&pool.news);
}

// On a busy machine, the marker that has the work may need this processor.
static void wait_for_news(uint32_t seen) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEPING; spin++) {
        if (LOAD_ACQUIRE(pool.news) != seen)
            return;
        spin_pause();
    }
    __atomic_fetch_add(&pool.sleeper_count, 1, __ATOMIC_SEQ_CST);
    futex_wait(&pool.news, seen, NO_DEADLINE);
}

static inline void mark_object(Marker *marker, Object *object) {
    marker_mark(marker, object, is_parallel);
}

// Returns where the object is from now on.
static Object *evacuate(Marker *marker, Object *object) {
    uint64_t header = LOAD_ACQUIRE(*header_word(object));
    if ((header & HEADER_FORWARDED) != 0)
        return header_copy(header);
    size_t size = size_with_type(object, header_type(header));
    if (size > LARGEST_EVACUATED_SIZE || is_marked(object))
        return object;
    if (size > (size_t)(marker->copies.end - marker->copies.next)) {
        pool_lock();
        marker->copies = old_take_block();
        pool_unlock();
        if (marker->copies.next == NULL)
            fatal("the heap's address range is used up");
    }
    Object *copy = (Object *)marker->copies.next;
    copy_object((char *)copy, (char *)object, size);
    if (!__atomic_compare_exchange_n(header_word(object), &header, (uintptr_t)copy + HEADER_FORWARDED, false,
                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return header_copy(header);
    marker->copies.next += size;
    return copy;
}

static inline void mark_slot(Object **slot, void *context) {
    Object *object = *slot;
    if (!is_in_heap(object)) {
        if (UNLIKELY(zones_exist()) && object != NULL)
            zones_note_reference(object);
        return;
    }
    if (UNLIKELY(is_young(object))) {
        if ((object->type & HEADER_SETTLED) == 0 && is_old(slot))
            *card_of(slot) = 1;
    } else if (is_evacuating && old.states[block_index(object)] == BLOCK_EVACUATING) {
        *slot = object = evacuate(context, object);
    }
    mark_object(context, object);
}

static void give_tasks(Marker *marker) {
    // The idle marker may be a late one from an earlier collection.
    if (!is_parallel)
        return;
    uint32_t count = MINIMUM((marker->top - marker->bottom) / 2, LARGEST_GIFT);
    pool_lock();
    count = MINIMUM(count, POOL_CAPACITY - pool.task_count);
    memcpy(pool.tasks + pool.task_count, marker->bottom, count * sizeof(Task));
    STORE_RELEASE(pool.task_count, pool.task_count + count);
    pool_unlock();
    marker->bottom += count;
    announce_news();
}

static inline void share_if_wanted(Marker *marker) {
    if (UNLIKELY(LOAD_ACQUIRE(pool.idle_count) > LOAD_ACQUIRE(pool.task_count)) && marker->top - marker->bottom > 1)
        give_tasks(marker);
}

static void run_own_tasks(Marker *marker) {
    marker_run(marker, SIZE_MAX, mark_slot, zones_exist() ? zones_note_object : NULL, share_if_wanted);
    marker->top = marker->bottom = marker->memory;
}

static bool take_tasks(Marker *marker) {
    pool_lock();
    uint32_t count = (pool.task_count + pool.idle_count - 1) / pool.idle_count;
    STORE_RELEASE(pool.task_count, pool.task_count - count);
    memcpy(marker->top, pool.tasks + pool.task_count, count * sizeof(Task));
    marker->top += count;
    if (count != 0) {
        pool.busy_count++;
        STORE_RELEASE(pool.idle_count, pool.idle_count - 1);
    }
    pool_unlock();
    return count != 0;
}

static void change_counts(int idle_change, int busy_change) {
    pool_lock();
    STORE_RELEASE(pool.idle_count, pool.idle_count + idle_change);
    STORE_RELEASE(pool.busy_count, pool.busy_count + busy_change);
    bool is_over = busy_change < 0 && pool.busy_count == 0;
    pool_unlock();
    if (is_over)
        announce_news();
}

static bool is_all_done(void) {
    pool_lock();
    bool is_done = pool.busy_count == 0 && pool.task_count == 0;
    pool_unlock();
    return is_done;
}

// Runs the pool's tasks until there can be no more. A helper that wakes late finds none, so nobody waits for it.
static void run_shared_tasks(Marker *marker) {
    change_counts(1, 0);
    for (uint32_t seen; seen = LOAD_ACQUIRE(pool.news), !is_all_done();) {
        if (take_tasks(marker)) {
            run_own_tasks(marker);
            change_counts(1, -1);
        } else {
            wait_for_news(seen);
        }
    }
    change_counts(-1, 0);
}

static void *help_to_mark(void *marker) {
    thread_become_helper("brisk marker");
    for (;;) {
        uint32_t round = LOAD_ACQUIRE(pool.round);
        run_shared_tasks(marker);
        futex_wait(&pool.round, round, NO_DEADLINE);
    }
    return NULL;
}

static uint32_t useful_marker_count(void) {
    size_t useful = MINIMUM(old.object_bytes / BYTES_PER_MARKER, MOST_MARKERS);
    return useful <= 1 ? 1 : MINIMUM(useful, processor_count());
}

// Any marker may come to hold all the tasks, and a limited address space has no room for more such stacks.
void mark_prepare_helpers(void) {
    for (; marker_count < useful_marker_count() && !address_space_is_limited(); marker_count++) {
        Marker *helper = &markers[marker_count];
        marker_reset(helper, helper->memory ?: address_space_take(0, space_marker_stack_size()));
        if (helper->memory == NULL || !thread_spawn(help_to_mark, helper, 1))
            return;
    }
}

static void finish_marking(void) {
    Marker *marker = &markers[0];
    if (!is_parallel || marker->top == marker->bottom) {
        run_own_tasks(marker);
        return;
    }
    change_counts(0, 1);
    __atomic_fetch_add(&pool.round, 1, __ATOMIC_SEQ_CST);
    futex_wake_all(&pool.round);
    run_own_tasks(marker);
    change_counts(0, -1);
    run_shared_tasks(marker);
}

static void mark_root(Object **slot, UNUSED void *context) {
    mark_slot(slot, &markers[0]);
}

static void finish_with_zones(void) {
    do
        finish_marking();
    while (zones_trace_marked(mark_root, NULL));
}

static void mark_pinned(uintptr_t address) {
    Object *object = is_old((void *)address) ? old_find_object((void *)address) : NULL;
    if (object != NULL)
        mark_object(&markers[0], object);
}

static bool survives(Object **slot) {
    if (!is_in_heap(*slot))
        return zones_object_survives(*slot);
    if ((*header_word(*slot) & HEADER_FORWARDED) != 0)
        *slot = header_copy(*header_word(*slot));
    return is_marked(*slot);
}

static void mark_pinned_residents(void) {
    for (Resident *resident = young.residents; resident < young.residents + young.resident_count; resident++) {
        if (resident->is_pinned)
            mark_object(&markers[0], resident->object);
        else
            young_unsettle(resident);
    }
}

static void sweep_young_object(Object *object) {
    if (is_marked(object))
        *bitmap_word(space.marks, object) &= ~bitmap_bit(object);
    else {
        young_clear_references(object);
        zones_disown_object(object);
    }
}

void mark_and_sweep(size_t evacuation_budget, size_t filled_below) {
    marker_reset(&markers[0], space.task_stack);
    is_parallel = marker_count > 1 && useful_marker_count() > 1;
    is_evacuating = old_begin_marking(evacuation_budget, filled_below);
    mark_pinned_residents();
    visit_pins(mark_pinned, false);
    handles_deflate_idle_monitors(false);
    zones_begin_marking();
    visit_permanent_roots(mark_root, NULL);
    handles_trace(&(Tracer){mark_root, finish_with_zones, survives, .only_young = false});
    zones_end_marking();

    area_visit_objects(young.survivors, sweep_young_object);
    for (uint32_t index = 0; index < young.resident_count; index++)
        sweep_young_object(young.residents[index].object);
    old.object_bytes = old.large_bytes = 0;
    for (uint32_t index = 0; index < marker_count; index++)
        marker_hand_in(&markers[index]);
    old_sweep();
}
