// A sync block is a lock that barging threads may take ahead of those that wait, which keeps throughput up. At most one
// waiter is awake and on its way at a time. A pulse moves a thread from the line for pulses to the line for the lock
// without waking it.
//
// Every function here keeps the object alive for as long as it uses the sync block: the collector takes back the blocks
// of objects that no stack refers to.
#include "heap/monitor.h"

#include "heap/handle_table.h"
#include "heap/policy.h"
#include "threads/control.h"
#include "threads/suspend.h"

enum {
    OWNER_MASK = SYNC_DEPTH_UNIT - 1,
    DEPTH_MASK = SYNC_PAYLOAD_MASK - OWNER_MASK,
    QUEUE_LOCK_COUNT = 64,
    SPIN_ROUNDS = 8, // Each twice as long as the one before.
};
_Static_assert((int)OWNER_MASK == (int)THREAD_LARGEST_ID, "a thin lock holds any managed id");

typedef enum { AWAITS_PULSE, AWAITS_LOCK, IS_WOKEN } WaiterState;

typedef struct {
    QueueLink link;
    ThreadControl *thread;
    WaiterState state;
} Waiter;

typedef struct {
    int32_t owner; // A managed id, or 0.
    uint32_t depth;
    int32_t hash;
    // The rest changes under the block's queue lock.
    bool needs_wake; // A thread awaits the lock, and none is on its way.
    bool has_woken;
    bool is_shared; // A thread has waited here, so from now on owners fence as they leave.
    Queue awaiting_lock, awaiting_pulse;
    union {
        Handle *handle;
        uint32_t next_free;
    };
} SyncBlock;

static SyncBlock *sync_blocks;
static size_t sync_block_capacity = 1 << 26;
static uint32_t sync_block_count = 1, first_free_index;
static pthread_mutex_t queue_locks[QUEUE_LOCK_COUNT];
static uint64_t contention_count;

static bool swap_word(Object *object, uint32_t *expected, uint32_t word) {
    return __atomic_compare_exchange_n(&object->sync, expected, word, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static bool is_inflated(uint32_t word) {
    return (word & SYNC_INFLATED) != 0;
}

static SyncBlock *block_of(uint32_t word) {
    return &sync_blocks[word & SYNC_PAYLOAD_MASK];
}

static int32_t thin_owner(uint32_t word) {
    return (word & (SYNC_HASHED | SYNC_INFLATED)) == 0 ? word & OWNER_MASK : 0;
}

void sync_blocks_initialize(void) {
    sync_blocks = space_reserve_table(&sync_block_capacity, sizeof(SyncBlock), TABLE_DIVISOR, "the monitors");
}

static uint32_t take_free_index(void) {
    uint32_t index = first_free_index;
    if (index != 0)
        first_free_index = sync_blocks[index].next_free;
    else if ((index = sync_block_count++) == sync_block_capacity)
        fatal("the program holds more than %zu monitors at once", sync_block_capacity);
    return index;
}

static SyncBlock *inflate(Object *object) {
    uint32_t word = LOAD_ACQUIRE(object->sync);
    if (is_inflated(word))
        return block_of(word);
    heap_lock();
    // A full collection takes back the blocks that no thread is using.
    if (first_free_index == 0 && sync_block_count == sync_block_capacity)
        collect_locked(COLLECT_ALL, false);
    word = LOAD_ACQUIRE(object->sync);
    if (!is_inflated(word)) {
        uint32_t index = take_free_index();
        Handle *handle = handle_new_locked(HANDLE_MONITOR, object);
        handle->sync_index = index;
        do {
            sync_blocks[index] = (SyncBlock){.owner = thin_owner(word),
                                             .depth = thin_owner(word) == 0 ? 0 : (word & DEPTH_MASK) / SYNC_DEPTH_UNIT,
                                             .hash = (word & SYNC_HASHED) == 0 ? 0 : word & SYNC_PAYLOAD_MASK,
                                             .handle = handle};
        } while (!swap_word(object, &word, (word & SYNC_FINALIZER_SUPPRESSED) | SYNC_INFLATED | index));
        word = index;
    }
    heap_unlock_after_collection();
    return block_of(word);
}

void sync_block_free(uint32_t index) {
    handle_free_locked(sync_blocks[index].handle);
    sync_blocks[index].next_free = first_free_index;
    first_free_index = index;
}

void sync_block_deflate_if_idle(uint32_t index) {
    const SyncBlock *block = &sync_blocks[index];
    if (block->owner != 0)
        return;
    Object *object = block->handle->target;
    object->sync = (object->sync & SYNC_FINALIZER_SUPPRESSED) | (block->hash == 0 ? 0 : SYNC_HASHED | block->hash);
    sync_block_free(index);
}

// A linear congruential generator for each thread, with a different odd increment, and its best bits.
static int32_t new_hash(void) {
    Thread *thread = current_thread;
    uint32_t state = thread->hash_state =
        thread->hash_state * 747796405U + (uint32_t)thread->managed_id * 0x9E3779BAU + 1;
    uint32_t hash = (state ^ state >> 15) * 0x2C1B3C6DU >> 3;
    return hash == 0 ? 1 : (int32_t)hash;
}

// Zero if the object has no hash yet.
static inline int32_t object_hash_if_any(Object *object) {
    uint32_t word = LOAD_ACQUIRE(object->sync);
    if ((word & SYNC_HASHED) != 0)
        return word & SYNC_PAYLOAD_MASK;
    int32_t hash = is_inflated(word) ? LOAD_ACQUIRE(block_of(word)->hash) : 0;
    keep_alive(object);
    return hash;
}

int32_t object_hash(Object *object) {
    int32_t hash = object_hash_if_any(object);
    if (hash != 0)
        return hash;
    hash = new_hash();
    uint32_t word = LOAD_ACQUIRE(object->sync);
    while ((word & ~SYNC_FINALIZER_SUPPRESSED) == 0)
        if (swap_word(object, &word, word | SYNC_HASHED | hash))
            return hash;
    int32_t none = 0;
    if ((word & SYNC_HASHED) == 0)
        __atomic_compare_exchange_n(&inflate(object)->hash, &none, hash, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return object_hash_if_any(object);
}

static bool try_own(SyncBlock *block, int32_t id) {
    int32_t owner = __atomic_load_n(&block->owner, __ATOMIC_SEQ_CST);
    if (owner == id) {
        block->depth++;
        return true;
    }
    return owner == 0 &&
           __atomic_compare_exchange_n(&block->owner, &owner, id, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

bool monitor_try_enter(Object *object) {
    int32_t id = current_thread->managed_id;
    uint32_t word = LOAD_ACQUIRE(object->sync);
    while ((word & (SYNC_HASHED | SYNC_INFLATED)) == 0 && (word & DEPTH_MASK) != DEPTH_MASK) {
        int32_t owner = word & OWNER_MASK;
        if (owner != 0 && owner != id)
            return false;
        if (swap_word(object, &word, owner == 0 ? word | id : word + SYNC_DEPTH_UNIT))
            return true;
    }
    bool is_entered = try_own(is_inflated(word) ? block_of(word) : inflate(object), id);
    keep_alive(object);
    return is_entered;
}

static pthread_mutex_t *queue_lock(const SyncBlock *block) {
    return &queue_locks[(block - sync_blocks) % QUEUE_LOCK_COUNT];
}

static void lock_queues(SyncBlock *block) {
    pthread_mutex_lock(queue_lock(block));
}

// An owner gives the lock up and then reads needs_wake; this writes needs_wake and then reads the owner. So one of the
// two wakes the next thread.
static void unlock_queues(SyncBlock *block) {
    bool needs_wake = block->awaiting_lock.first != NULL && !block->has_woken;
    __atomic_store_n(&block->needs_wake, needs_wake, __ATOMIC_SEQ_CST);
    ThreadControl *woken = NULL;
    if (needs_wake && __atomic_load_n(&block->owner, __ATOMIC_SEQ_CST) == 0) {
        Waiter *waiter = (Waiter *)block->awaiting_lock.first;
        queue_remove(&block->awaiting_lock, &waiter->link);
        woken = waiter->thread;
        STORE_RELEASE(waiter->state, IS_WOKEN);
        block->has_woken = true;
        STORE_RELEASE(block->needs_wake, false);
    }
    pthread_mutex_unlock(queue_lock(block));
    if (woken != NULL)
        thread_wake(woken);
}

static inline void disown(SyncBlock *block) {
    STORE_RELEASE(block->owner, 0);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (LIKELY(!LOAD_ACQUIRE(block->is_shared)))
        return;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (LOAD_ACQUIRE(block->needs_wake)) {
        lock_queues(block);
        unlock_queues(block);
    }
}

static bool spin_to_enter(Object *object) {
    int rounds = processor_count() > 1 ? SPIN_ROUNDS : 0;
    for (int round = 0; round < rounds; round++) {
        if (monitor_try_enter(object))
            return true;
        for (int spin = 0; spin < 2 << round; spin++)
            spin_pause();
    }
    return monitor_try_enter(object);
}

static void join_queue(SyncBlock *block, Waiter *waiter, WaiterState state) {
    *waiter = (Waiter){.thread = current_thread->control, .state = state};
    lock_queues(block);
    if (!block->is_shared) {
        STORE_RELEASE(block->is_shared, true);
        // For an owner that is leaving without a fence. One who waits for a pulse is the owner.
        if (state == AWAITS_LOCK)
            fence_all_threads();
    }
    queue_append(state == AWAITS_PULSE ? &block->awaiting_pulse : &block->awaiting_lock, &waiter->link);
    unlock_queues(block);
}

// Returns the state that the waiter had.
static WaiterState leave_queue(SyncBlock *block, Waiter *waiter) {
    lock_queues(block);
    WaiterState state = waiter->state;
    if (state == IS_WOKEN)
        block->has_woken = false;
    else
        queue_remove(state == AWAITS_PULSE ? &block->awaiting_pulse : &block->awaiting_lock, &waiter->link);
    unlock_queues(block);
    return state;
}

static MonitorResult sleep_until_woken(const Waiter *waiter, uint64_t deadline, bool is_interruptible) {
    while (LOAD_ACQUIRE(waiter->state) != IS_WOKEN) {
        ParkResult parked = thread_park(deadline, is_interruptible);
        if (parked != PARK_WOKEN)
            return parked == PARK_TIMED_OUT ? MONITOR_TIMED_OUT : MONITOR_INTERRUPTED;
    }
    return MONITOR_DONE;
}

static MonitorResult sleep_to_enter(Object *object, uint64_t deadline, bool is_interruptible) {
    SyncBlock *block = inflate(object);
    MonitorResult result;
    bool is_entered;
    do {
        Waiter waiter;
        join_queue(block, &waiter, AWAITS_LOCK);
        result = sleep_until_woken(&waiter, deadline, is_interruptible);
        is_entered = result == MONITOR_DONE && spin_to_enter(object);
        leave_queue(block, &waiter);
    } while (result == MONITOR_DONE && !is_entered);
    keep_alive(object);
    return result;
}

MonitorResult monitor_enter(Object *object, int32_t timeout) {
    if (monitor_try_enter(object) || (timeout != 0 && spin_to_enter(object)))
        return MONITOR_DONE;
    if (timeout == 0)
        return MONITOR_TIMED_OUT;
    __atomic_fetch_add(&contention_count, 1, __ATOMIC_RELAXED);
    return sleep_to_enter(object, deadline_after(timeout), true);
}

bool monitor_exit(Object *object) {
    int32_t id = current_thread->managed_id;
    uint32_t word = LOAD_ACQUIRE(object->sync);
    while (!is_inflated(word)) {
        if (thin_owner(word) != id)
            return false;
        if (swap_word(object, &word, word - ((word & DEPTH_MASK) != 0 ? SYNC_DEPTH_UNIT : id)))
            return true;
    }
    SyncBlock *block = block_of(word);
    bool is_owner = LOAD_ACQUIRE(block->owner) == id;
    if (is_owner && block->depth != 0)
        block->depth--;
    else if (is_owner)
        disown(block);
    keep_alive(object);
    return is_owner;
}

bool monitor_is_entered(Object *object) {
    uint32_t word = LOAD_ACQUIRE(object->sync);
    int32_t owner = is_inflated(word) ? LOAD_ACQUIRE(block_of(word)->owner) : thin_owner(word);
    keep_alive(object);
    return owner == current_thread->managed_id;
}

MonitorResult monitor_wait(Object *object, int32_t timeout) {
    if (!monitor_is_entered(object))
        return MONITOR_NOT_OWNER;
    SyncBlock *block = inflate(object);
    uint32_t depth = block->depth;
    Waiter waiter;
    join_queue(block, &waiter, AWAITS_PULSE);
    block->depth = 0;
    disown(block);

    MonitorResult result = sleep_until_woken(&waiter, deadline_after(timeout), true);
    bool is_entered = monitor_try_enter(object);
    if (leave_queue(block, &waiter) != AWAITS_PULSE) {
        // The pulse came first, so the next wait gets any interrupt.
        if (result == MONITOR_INTERRUPTED)
            thread_interrupt(current_thread->control);
        result = MONITOR_DONE;
    }
    if (!is_entered && !spin_to_enter(object))
        sleep_to_enter(object, NO_DEADLINE, false);
    block->depth = depth;
    keep_alive(object);
    return result;
}

bool monitor_pulse(Object *object, bool wakes_all) {
    if (!monitor_is_entered(object))
        return false;
    uint32_t word = LOAD_ACQUIRE(object->sync);
    // Only an owner joins the line for pulses, so an empty one stays empty.
    if (!is_inflated(word) || LOAD_ACQUIRE(block_of(word)->awaiting_pulse.first) == NULL)
        return true;
    SyncBlock *block = block_of(word);
    lock_queues(block);
    for (Waiter *waiter; (waiter = (Waiter *)block->awaiting_pulse.first) != NULL;) {
        queue_remove(&block->awaiting_pulse, &waiter->link);
        queue_append(&block->awaiting_lock, &waiter->link);
        STORE_RELEASE(waiter->state, AWAITS_LOCK);
        if (!wakes_all)
            break;
    }
    unlock_queues(block);
    return true;
}

uint64_t monitor_contention_count(void) {
    return LOAD_ACQUIRE(contention_count);
}

// A thread may have been stopped with the ring half linked.
static uint32_t count_waiters(const Queue *queue) {
    uint32_t count = 0;
    for (const QueueLink *link = queue->first; link != NULL && count < THREAD_LARGEST_ID;
         link = queue_next(queue, link))
        count++;
    return count;
}

MonitorSummary monitor_summary(const Object *object) {
    uint32_t word = object->sync;
    if (!is_inflated(word))
        return (MonitorSummary){thin_owner(word), (word & DEPTH_MASK) / SYNC_DEPTH_UNIT + 1,
                                .is_hashed = (word & SYNC_HASHED) != 0};
    const SyncBlock *block = block_of(word);
    return (MonitorSummary){block->owner,
                            block->depth + 1,
                            count_waiters(&block->awaiting_lock),
                            count_waiters(&block->awaiting_pulse),
                            block->hash != 0,
                            true};
}
