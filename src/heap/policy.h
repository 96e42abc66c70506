// policy.h: when to collect, and how large the heap's parts may grow. Private to the heap, and under its lock.
#pragma once

#include "heap/collector.h"
#include "heap/trace.h"

typedef struct {
    size_t eden_budget;
    size_t old_budget;  // A full collection is due when the old space and the residents use more.
    size_t old_growth;  // The part of that which the last one left free.
    uint64_t allocated; // By all threads, the unused parts of their blocks included.
    size_t pressure, added_pressure;
    size_t aged_bytes; // In the survivor area.
    size_t resident_bytes;
    uint32_t allocating_threads; // Between the last two collections.
} Policy;

extern Policy policy;

size_t policy_eden_budget(void);
// Whether a collection must come before eden gives out a chunk of up to that size.
bool policy_eden_is_full(size_t added_bytes);
// What the old space, grown by that much, calls for: COLLECT_ALL, COLLECT_IN_BACKGROUND, or COLLECT_EDEN for nothing.
CollectionKind policy_collection_due(size_t added_bytes);
// How far the old space may grow during a background marking that begins now.
size_t policy_runway(void);
// Whether an object too large for inline allocation should start in eden. Counts it either way.
bool policy_keeps_large_young(const Type *type, size_t size);
// Whether the heap, grown by that much, would pass the limit.
bool policy_exceeds_limit(size_t added_bytes);
// A program that asks for a collection sees objects go up by one generation.
size_t policy_survivor_budget(bool is_requested);
// `duration` is that of the minor collection that has just ended.
void policy_after_scavenge(const ScavengeResult *result, uint64_t duration, bool was_requested);
void policy_after_marking(bool releases_all, bool was_in_background);

// For a no-GC region: makes room for that many bytes in eden and in the old space, and takes it back.
void policy_grant(size_t bytes);
void policy_end_grant(void);
// Comes when the threads have resumed.
void policy_after_pause(void);

// Collects, for a caller that holds the heap lock and gives it up through heap_unlock_after_collection. An
// unrequested COLLECT_EDEN becomes whatever is due.
void collect_locked(CollectionKind kind, bool is_requested);
// Also wakes the finalizer thread, if there is new work for it.
void heap_unlock_after_collection(void);
