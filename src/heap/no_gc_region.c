#include "heap/no_gc_region.h"

#include "heap/policy.h"

static NoGcEnd state = NO_GC_NOT_STARTED;
static uint64_t allocated_at_start;
static size_t granted_bytes, alarm_bytes;
static NoGcAlarm *waiting_alarm, *due_alarms;

bool no_gc_holds(void) {
    return LOAD_ACQUIRE(state) == NO_GC_HELD;
}

NoGcStart no_gc_start(size_t bytes) {
    if (bytes > space.young_capacity / 4)
        return NO_GC_TOO_LARGE;
    heap_lock();
    NoGcStart result = NO_GC_ALREADY_STARTED;
    if (state == NO_GC_NOT_STARTED) {
        collect_locked(policy_exceeds_limit(bytes) ? COLLECT_AND_COMPACT : COLLECT_YOUNG, true);
        result = policy_exceeds_limit(bytes) ? NO_GC_LACKS_MEMORY : NO_GC_STARTED;
    }
    if (result == NO_GC_STARTED) {
        policy_grant(bytes);
        granted_bytes = bytes;
        allocated_at_start = policy.allocated;
        STORE_RELEASE(state, NO_GC_HELD);
    }
    heap_unlock_after_collection();
    return result;
}

static void change_state(NoGcEnd next) {
    if (state == NO_GC_HELD)
        policy_end_grant();
    STORE_RELEASE(state, next);
}

NoGcEnd no_gc_end(void) {
    heap_lock();
    NoGcEnd result = state;
    change_state(NO_GC_NOT_STARTED);
    heap_unlock_after_collection();
    return result;
}

void no_gc_note_collection(bool was_requested) {
    if (state == NO_GC_HELD)
        change_state(was_requested ? NO_GC_BROKEN_BY_REQUEST : NO_GC_BROKEN_BY_ALLOCATION);
}

AlarmResult no_gc_set_alarm(NoGcAlarm *alarm, size_t bytes) {
    heap_lock();
    AlarmResult result = ALARM_SET;
    if (state != NO_GC_HELD)
        result = ALARM_LACKS_REGION;
    else if (waiting_alarm != NULL)
        result = ALARM_ALREADY_SET;
    else if (bytes >= granted_bytes || bytes <= policy.allocated - allocated_at_start)
        result = ALARM_TOO_LATE;
    if (result == ALARM_SET) {
        waiting_alarm = alarm;
        alarm_bytes = bytes;
    }
    heap_unlock();
    return result;
}

bool no_gc_check_alarm(void) {
    NoGcAlarm *alarm = waiting_alarm;
    if (alarm == NULL)
        return false;
    bool is_reached = policy.allocated - allocated_at_start >= alarm_bytes;
    if (state == NO_GC_HELD && !is_reached)
        return false;
    *alarm = (NoGcAlarm){due_alarms, alarm->callback, .is_due = true, .is_abandoned = !is_reached};
    due_alarms = alarm;
    waiting_alarm = NULL;
    return true;
}

NoGcAlarm *no_gc_take_due_alarm(void) {
    heap_lock();
    NoGcAlarm *alarm = due_alarms;
    if (alarm != NULL)
        due_alarms = alarm->next;
    heap_unlock();
    return alarm;
}
