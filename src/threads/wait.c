#include "threads/wait.h"

#include "threads/control.h"

enum { NOT_SATISFIED = -1, WAKE_BATCH = 16 };

typedef struct {
    ThreadControl *thread;
    Waitable *const *objects;
    struct WaitLink *links;
    uint32_t count;
    bool needs_all;
    int result; // Once it is set, the wait is in no queue and its frame may be gone.
} Wait;

typedef struct WaitLink {
    QueueLink link;
    Wait *wait;
} WaitLink;

// The threads to wake once the lock is given up, so that they do not run straight into it.
typedef struct {
    ThreadControl *threads[WAKE_BATCH];
    uint32_t count;
} Wakes;

static pthread_mutex_t wait_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

static bool is_available(const Waitable *object, const ThreadControl *thread) {
    return object->kind == WAITABLE_MUTEX ? object->owner == NULL || object->owner == thread : object->count > 0;
}

// Returns whether the object was an abandoned mutex.
static bool take(Waitable *object, ThreadControl *thread) {
    if (object->kind != WAITABLE_MUTEX) {
        object->count -= object->kind != WAITABLE_MANUAL_EVENT;
        return false;
    }
    if (object->count++ == 0) {
        object->owner = thread;
        queue_append(&thread->owned_mutexes, &object->owned);
    }
    bool was_abandoned = object->is_abandoned;
    object->is_abandoned = false;
    return was_abandoned;
}

static int try_satisfy(const Wait *wait) {
    for (uint32_t index = 0; index < wait->count; index++) {
        bool available = is_available(wait->objects[index], wait->thread);
        if (available && !wait->needs_all)
            return index + (take(wait->objects[index], wait->thread) ? WAIT_ABANDONED : 0);
        if (!available && wait->needs_all)
            return NOT_SATISFIED;
    }
    if (!wait->needs_all)
        return NOT_SATISFIED;
    bool any_abandoned = false;
    for (uint32_t index = 0; index < wait->count; index++)
        any_abandoned |= take(wait->objects[index], wait->thread);
    return any_abandoned ? WAIT_ABANDONED : 0;
}

static void finish_wait(Wait *wait, int result) {
    for (uint32_t index = 0; index < wait->count; index++)
        queue_remove(&wait->objects[index]->waiters, &wait->links[index].link);
    STORE_RELEASE(wait->result, result);
}

static void wake_threads(Wakes *wakes) {
    for (uint32_t index = 0; index < wakes->count; index++)
        thread_wake(wakes->threads[index]);
    wakes->count = 0;
}

static void satisfy_waiters(Waitable *object, Wakes *wakes) {
    for (QueueLink *link = object->waiters.first; link != NULL && is_available(object, NULL);) {
        Wait *wait = ((WaitLink *)link)->wait;
        int result = try_satisfy(wait);
        if (result == NOT_SATISFIED) {
            link = queue_next(&object->waiters, link);
            continue;
        }
        if (wakes->count == WAKE_BATCH)
            wake_threads(wakes);
        wakes->threads[wakes->count++] = wait->thread;
        finish_wait(wait, result);
        link = object->waiters.first;
    }
}

static void satisfy_waiters_and_unlock(Waitable *object) {
    Wakes wakes = {.count = 0};
    satisfy_waiters(object, &wakes);
    pthread_mutex_unlock(&wait_lock);
    wake_threads(&wakes);
}

static int sleep_until_satisfied(Wait *wait, int32_t timeout, bool is_interruptible) {
    uint64_t deadline = deadline_after(timeout);
    ParkResult parked = PARK_WOKEN;
    while (parked == PARK_WOKEN) {
        if (LOAD_ACQUIRE(wait->result) != NOT_SATISFIED)
            return wait->result;
        parked = thread_park(deadline, is_interruptible);
    }
    pthread_mutex_lock(&wait_lock);
    if (wait->result == NOT_SATISFIED)
        finish_wait(wait, parked == PARK_TIMED_OUT ? WAIT_TIMED_OUT : WAIT_INTERRUPTED);
    else if (parked == PARK_INTERRUPTED)
        thread_interrupt(wait->thread); // The object came first, so the next wait gets the interrupt.
    pthread_mutex_unlock(&wait_lock);
    return wait->result;
}

int wait_for_objects(Waitable *const *objects, uint32_t count, int32_t timeout, unsigned flags) {
    CHECK(count <= WAIT_MAXIMUM_OBJECTS);
    bool is_interruptible = (flags & WAIT_UNINTERRUPTIBLE) == 0;
    if (is_interruptible && thread_take_interrupt())
        return WAIT_INTERRUPTED;
    // Spare links would show the collector stale words for as long as the wait lasts.
    WaitLink links[MAXIMUM(count, 1U)];
    Wait wait = {current_thread->control, objects, links, count, (flags & WAIT_FOR_ALL) != 0, NOT_SATISFIED};

    pthread_mutex_lock(&wait_lock);
    int result = try_satisfy(&wait);
    if (result == NOT_SATISFIED && timeout == 0)
        result = WAIT_TIMED_OUT;
    for (uint32_t index = 0; result == NOT_SATISFIED && index < count; index++) {
        links[index].wait = &wait;
        queue_append(&objects[index]->waiters, &links[index].link);
        if ((flags & WAIT_AT_FRONT) != 0)
            objects[index]->waiters.first = &links[index].link;
    }
    pthread_mutex_unlock(&wait_lock);
    return result != NOT_SATISFIED ? result : sleep_until_satisfied(&wait, timeout, is_interruptible);
}

void event_set(Waitable *event) {
    pthread_mutex_lock(&wait_lock);
    event->count = 1;
    satisfy_waiters_and_unlock(event);
}

void event_reset(Waitable *event) {
    pthread_mutex_lock(&wait_lock);
    event->count = 0;
    pthread_mutex_unlock(&wait_lock);
}

bool semaphore_release(Waitable *semaphore, int32_t count, int32_t *previous) {
    pthread_mutex_lock(&wait_lock);
    *previous = semaphore->count;
    bool fits = count <= semaphore->maximum - semaphore->count;
    if (fits)
        semaphore->count += count;
    satisfy_waiters_and_unlock(semaphore);
    return fits;
}

static void clear_owner(Waitable *mutex, bool is_abandoned) {
    ASSERT(mutex->owner != NULL);
    queue_remove(&mutex->owner->owned_mutexes, &mutex->owned);
    mutex->owner = NULL;
    mutex->count = 0;
    mutex->is_abandoned = is_abandoned;
}

bool mutex_release(Waitable *mutex) {
    pthread_mutex_lock(&wait_lock);
    bool is_owner = mutex->owner == current_thread->control;
    if (is_owner && --mutex->count == 0)
        clear_owner(mutex, false);
    satisfy_waiters_and_unlock(mutex);
    return is_owner;
}

void mutex_disown(Waitable *mutex) {
    pthread_mutex_lock(&wait_lock);
    if (mutex->owner != NULL)
        clear_owner(mutex, true);
    pthread_mutex_unlock(&wait_lock);
}

void abandon_owned_mutexes(ThreadControl *control) {
    Wakes wakes = {.count = 0};
    pthread_mutex_lock(&wait_lock);
    for (Waitable *mutex; (mutex = (Waitable *)control->owned_mutexes.first) != NULL;) {
        clear_owner(mutex, true);
        satisfy_waiters(mutex, &wakes);
    }
    pthread_mutex_unlock(&wait_lock);
    wake_threads(&wakes);
}
