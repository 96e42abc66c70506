// monitor.h: the header's sync word, which holds an object's lock and identity hash.
//
// The word is one of, with SYNC_FINALIZER_SUPPRESSED beside any of them:
//   0                               unlocked and not hashed
//   depth << 21 | owner             a thin lock: the owner's managed id, and the count of entries after the first
//   SYNC_HASHED | hash              unlocked and hashed
//   SYNC_INFLATED | index           a sync block holds the lock and any hash
//
// Any thread may change the word at any time, always by compare-exchange. Compiled code may enter by exchanging 0 for
// gs:[managed_id] and exit by exchanging that for 0; when an exchange fails it calls the ordinary method. A hash never
// changes, so a word that has SYNC_HASHED gives it as `word & SYNC_PAYLOAD_MASK`.
#pragma once

#include "heap/object.h"

#define SYNC_HASHED 0x80000000U
enum {
    SYNC_INFLATED = 1 << 30,
    SYNC_FINALIZER_SUPPRESSED = 1 << 29,
    SYNC_PAYLOAD_MASK = (1 << 29) - 1,
    SYNC_DEPTH_UNIT = 1 << 21,
};

typedef enum { MONITOR_DONE, MONITOR_TIMED_OUT, MONITOR_INTERRUPTED, MONITOR_NOT_OWNER } MonitorResult;

// All of these need managed mode and an object that is not null. Timeouts are in milliseconds, and -1 is for ever.

// Positive, and the same for the object's whole life.
int32_t object_hash(Object *object);

// Never waits.
bool monitor_try_enter(Object *object);
MonitorResult monitor_enter(Object *object, int32_t timeout);
// False if this thread does not hold the lock.
bool monitor_exit(Object *object);
bool monitor_is_entered(Object *object);
// Holds the lock again on return, however the wait ended.
MonitorResult monitor_wait(Object *object, int32_t timeout);
// False if this thread does not hold the lock.
bool monitor_pulse(Object *object, bool wakes_all);
uint64_t monitor_contention_count(void);

typedef struct {
    int32_t owner;  // A managed id, or 0.
    uint32_t depth; // How often the owner has entered.
    uint32_t awaiting_lock, awaiting_pulse;
    bool is_hashed, has_sync_block;
} MonitorSummary;

// For reports, while the other threads are stopped.
MonitorSummary monitor_summary(const Object *object);
