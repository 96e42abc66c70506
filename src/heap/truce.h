// truce.h: CoreLib's "no-GC region", during which nothing is collected until a given count of bytes has been allocated.
// Everything here needs managed mode.
#pragma once

#include "base/base.h"

// The values of these three are CoreLib's.
typedef enum { TRUCE_STARTED, TRUCE_LACKS_MEMORY, TRUCE_TOO_LARGE, TRUCE_ALREADY_STARTED } TruceStart;
typedef enum { TRUCE_HELD, TRUCE_NOT_STARTED, TRUCE_BROKEN_BY_REQUEST, TRUCE_BROKEN_BY_ALLOCATION } TruceEnd;
typedef enum { ALARM_SET, ALARM_LACKS_TRUCE, ALARM_TOO_LATE, ALARM_ALREADY_SET } AlarmResult;

// CoreLib's record of a callback, which frees it.
typedef struct TruceAlarm {
    struct TruceAlarm *next;
    void (*callback)(struct TruceAlarm *alarm);
    bool is_due;
    bool is_abandoned; // The truce ended first.
} TruceAlarm;

TruceStart truce_start(size_t bytes);
TruceEnd truce_end(void);
bool truce_holds(void);

// The alarm falls due when the truce has seen that many bytes allocated, or ends. The finalizer thread is woken then.
AlarmResult truce_set_alarm(TruceAlarm *alarm, size_t bytes);
// NULL if none is due.
TruceAlarm *truce_take_due_alarm(void);

// The rest is for the heap, under its lock.

// Returns whether an alarm has just fallen due.
bool truce_check_alarm(void);
void truce_note_collection(bool was_requested);
