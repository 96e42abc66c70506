#include "threads/control.h"

#include "base/memory.h"
#include "base/statistics.h"

enum { SIGNAL_WOKEN = 1, SIGNAL_INTERRUPTED = 2, SIGNAL_ASLEEP = 4 };
enum { FINALIZER_ID = 2, FIRST_CROWD = 256, CROWD_GROWTH = 16 };

static pthread_mutex_t control_lock;
static ThreadControl *free_controls;
static int32_t last_id;
static uint32_t foreground_count;

static ThreadControl *reset_control(ThreadControl *control, int32_t id) {
    if (control == NULL)
        control = memory_allocate(sizeof *control);
    if (id > THREAD_LARGEST_ID)
        fatal("cannot keep track of %d threads", id);
    *control = (ThreadControl){
        .managed_id = id, .references = 1, .state = THREAD_UNSTARTED, .ended = {.kind = WAITABLE_MANUAL_EVENT}};
    return control;
}

static void *make_room_for_crowd(void *count) {
    futex_expect_sleepers((uintptr_t)count);
    return NULL;
}

// The control lock is held.
static void note_new_id(void) {
    static size_t crowd = FIRST_CROWD;
    if ((size_t)last_id >= crowd && thread_spawn(make_room_for_crowd, (void *)(crowd * CROWD_GROWTH), 1))
        crowd *= CROWD_GROWTH;
}

ThreadControl *thread_control_new(void) {
    pthread_mutex_lock(&control_lock);
    ThreadControl *control = free_controls;
    if (control != NULL)
        free_controls = control->next_free;
    else
        last_id += last_id + 1 == FINALIZER_ID ? 2 : 1;
    note_new_id();
    int32_t id = control != NULL ? control->managed_id : last_id;
    pthread_mutex_unlock(&control_lock);
    return reset_control(control, id);
}

ThreadControl *thread_control_for_finalizer(void) {
    return reset_control(NULL, FINALIZER_ID);
}

void thread_control_retain(ThreadControl *control) {
    __atomic_fetch_add(&control->references, 1, __ATOMIC_RELAXED);
}

void thread_control_release(ThreadControl *control) {
    if (__atomic_sub_fetch(&control->references, 1, __ATOMIC_ACQ_REL) != 0)
        return;
    pthread_mutex_lock(&control_lock);
    control->next_free = free_controls;
    free_controls = control;
    pthread_mutex_unlock(&control_lock);
}

static bool is_running_in_foreground(uint32_t state) {
    return (state & (THREAD_BACKGROUND | THREAD_UNSTARTED | THREAD_STOPPED)) == 0;
}

uint32_t thread_change_state(ThreadControl *control, uint32_t set, uint32_t clear) {
    pthread_mutex_lock(&control_lock);
    // The thread itself changes THREAD_WAITING without the lock.
    uint32_t before = __atomic_fetch_or(&control->state, set, __ATOMIC_SEQ_CST);
    uint32_t after = __atomic_and_fetch(&control->state, ~clear, __ATOMIC_SEQ_CST);
    int change = is_running_in_foreground(after) - is_running_in_foreground(before);
    if (change != 0 && __atomic_add_fetch(&foreground_count, change, __ATOMIC_SEQ_CST) == 0)
        futex_wake_all(&foreground_count);
    pthread_mutex_unlock(&control_lock);
    return before;
}

void thread_wait_for_foreground(void) {
    thread_change_state(current_thread->control, THREAD_BACKGROUND, 0);
    NativeScope scope;
    thread_enter_native(&scope);
    for (uint32_t count; (count = LOAD_ACQUIRE(foreground_count)) != 0;)
        futex_wait(&foreground_count, count, NO_DEADLINE);
    thread_leave_native();
}

uint64_t deadline_after(int32_t timeout) {
    return timeout < 0 ? NO_DEADLINE : clock_now() + (uint64_t)timeout * 1000000;
}

static bool take_signal(ThreadControl *control, uint32_t signal) {
    return (LOAD_ACQUIRE(control->signals) & signal) != 0 &&
           (__atomic_fetch_and(&control->signals, ~signal, __ATOMIC_SEQ_CST) & signal) != 0;
}

static ParkResult sleep_until_signalled(ThreadControl *control, uint64_t deadline, bool is_interruptible) {
    for (;;) {
        uint32_t signals = __atomic_or_fetch(&control->signals, SIGNAL_ASLEEP, __ATOMIC_SEQ_CST);
        if (take_signal(control, SIGNAL_WOKEN))
            return PARK_WOKEN;
        if (is_interruptible && take_signal(control, SIGNAL_INTERRUPTED))
            return PARK_INTERRUPTED;
        // The kernel would add its timer slack even to a deadline that has passed.
        if ((deadline != NO_DEADLINE && clock_now() >= deadline) || !futex_wait(&control->signals, signals, deadline))
            return PARK_TIMED_OUT;
    }
}

ParkResult thread_park(uint64_t deadline, bool is_interruptible) {
    ThreadControl *control = current_thread->control;
    NativeScope scope;
    thread_enter_native(&scope);
    __atomic_fetch_or(&control->state, THREAD_WAITING, __ATOMIC_SEQ_CST);
    ParkResult result = sleep_until_signalled(control, deadline, is_interruptible);
    __atomic_fetch_and(&control->signals, ~SIGNAL_ASLEEP, __ATOMIC_SEQ_CST);
    __atomic_fetch_and(&control->state, ~THREAD_WAITING, __ATOMIC_SEQ_CST);
    thread_leave_native();
    return result;
}

static void send_signal(ThreadControl *control, uint32_t signal) {
    if ((__atomic_fetch_or(&control->signals, signal, __ATOMIC_SEQ_CST) & SIGNAL_ASLEEP) != 0)
        futex_wake_all(&control->signals);
}

void thread_wake(ThreadControl *control) {
    send_signal(control, SIGNAL_WOKEN);
}

void thread_interrupt(ThreadControl *control) {
    send_signal(control, SIGNAL_INTERRUPTED);
}

bool thread_take_interrupt(void) {
    return take_signal(current_thread->control, SIGNAL_INTERRUPTED);
}
