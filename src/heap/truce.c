#include "heap/truce.h"

#include "heap/policy.h"

static TruceEnd state = TRUCE_NOT_STARTED;
static uint64_t allocated_at_start;
static size_t granted_bytes, alarm_bytes;
static TruceAlarm *waiting_alarm, *due_alarms;

bool truce_holds(void) {
    return LOAD_ACQUIRE(state) == TRUCE_HELD;
}

TruceStart truce_start(size_t bytes) {
    if (bytes > space.young_capacity / 4)
        return TRUCE_TOO_LARGE;
    heap_lock();
    TruceStart result = TRUCE_ALREADY_STARTED;
    if (state == TRUCE_NOT_STARTED) {
        collect_locked(policy_exceeds_limit(bytes) ? COLLECT_AND_COMPACT : COLLECT_YOUNG, true);
        result = policy_exceeds_limit(bytes) ? TRUCE_LACKS_MEMORY : TRUCE_STARTED;
    }
    if (result == TRUCE_STARTED) {
        policy_grant(bytes);
        granted_bytes = bytes;
        allocated_at_start = policy.allocated;
        STORE_RELEASE(state, TRUCE_HELD);
    }
    heap_unlock_after_collection();
    return result;
}

static void change_state(TruceEnd next) {
    if (state == TRUCE_HELD)
        policy_end_grant();
    STORE_RELEASE(state, next);
}

TruceEnd truce_end(void) {
    heap_lock();
    TruceEnd result = state;
    change_state(TRUCE_NOT_STARTED);
    heap_unlock_after_collection();
    return result;
}

void truce_note_collection(bool was_requested) {
    if (state == TRUCE_HELD)
        change_state(was_requested ? TRUCE_BROKEN_BY_REQUEST : TRUCE_BROKEN_BY_ALLOCATION);
}

AlarmResult truce_set_alarm(TruceAlarm *alarm, size_t bytes) {
    heap_lock();
    AlarmResult result = ALARM_SET;
    if (state != TRUCE_HELD)
        result = ALARM_LACKS_TRUCE;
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

bool truce_check_alarm(void) {
    TruceAlarm *alarm = waiting_alarm;
    if (alarm == NULL)
        return false;
    bool is_reached = policy.allocated - allocated_at_start >= alarm_bytes;
    if (state == TRUCE_HELD && !is_reached)
        return false;
    *alarm = (TruceAlarm){due_alarms, alarm->callback, .is_due = true, .is_abandoned = !is_reached};
    due_alarms = alarm;
    waiting_alarm = NULL;
    return true;
}

TruceAlarm *truce_take_due_alarm(void) {
    heap_lock();
    TruceAlarm *alarm = due_alarms;
    if (alarm != NULL)
        due_alarms = alarm->next;
    heap_unlock();
    return alarm;
}
