// policy.h: when to collect, and how large the heap's parts may grow. Private to the heap, and under its lock.
#pragma once

#include "heap/collector.h"
#include "heap/trace.h"

typedef struct {
    size_t eden_budget;
    size_t old_budget;  // A full collection is due when the old space uses more.
    size_t limit;       // Zero until something needs it.
    uint64_t allocated; // By all threads, the unused parts of their blocks included.
    size_t pressure, added_pressure;
    size_t aged_bytes; // In the survivor area.
    TruceEnd truce;
} Policy;

extern Policy policy;

size_t policy_limit(void);
size_t policy_eden_budget(void);
// Whether the old space, grown by that much, would be due for a collection.
bool policy_wants_full_collection(size_t added_bytes);
// Whether the heap, grown by that much, would pass the limit.
bool policy_exceeds_limit(size_t added_bytes);
// A program that asks for a collection sees objects go up by one generation.
size_t policy_survivor_budget(bool is_requested);
// `duration` is that of the minor collection that has just ended.
void policy_after_scavenge(const ScavengeResult *result, uint64_t duration, bool was_requested);
void policy_after_marking(bool releases_all);

// Collects, for a caller that holds the heap lock and gives it up through heap_unlock_after_collection. A minor
// collection becomes a full one if that is due.
void collect_locked(CollectionKind kind, bool is_requested);
void heap_unlock_after_collection(void);
