// no_gc_region.h: GC.TryStartNoGCRegion, during which nothing is collected until a given count of bytes has been
// allocated. Everything here needs managed mode.
#pragma once

#include "base/base.h"

// The values of these three are CoreLib's.
typedef enum { NO_GC_STARTED, NO_GC_LACKS_MEMORY, NO_GC_TOO_LARGE, NO_GC_ALREADY_STARTED } NoGcStart;
typedef enum { NO_GC_HELD, NO_GC_NOT_STARTED, NO_GC_BROKEN_BY_REQUEST, NO_GC_BROKEN_BY_ALLOCATION } NoGcEnd;
typedef enum { ALARM_SET, ALARM_LACKS_REGION, ALARM_TOO_LATE, ALARM_ALREADY_SET } AlarmResult;

// CoreLib's record of a callback, which frees it.
typedef struct NoGcAlarm {
    struct NoGcAlarm *next;
    void (*callback)(struct NoGcAlarm *alarm);
    bool is_due;
    bool is_abandoned; // The no-GC region ended first.
} NoGcAlarm;

NoGcStart no_gc_start(size_t bytes);
NoGcEnd no_gc_end(void);
bool no_gc_holds(void);

// The alarm falls due when the no-GC region has seen that many bytes allocated, or ends. The finalizer thread is woken
// then.
AlarmResult no_gc_set_alarm(NoGcAlarm *alarm, size_t bytes);
// NULL if none is due.
NoGcAlarm *no_gc_take_due_alarm(void);

// The rest is for the heap, under its lock.

// Returns whether an alarm has just fallen due.
bool no_gc_check_alarm(void);
void no_gc_note_collection(bool was_requested);
