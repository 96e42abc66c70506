// collector.h: asking for collections, and the heap's figures. Everything here needs managed mode.
#pragma once

#include "heap/object.h"

// Eden is generation 0, what has survived once is generation 1, and the rest is generation 2.
enum { HEAP_OLDEST_GENERATION = 2 };

typedef enum {
    COLLECT_EDEN,
    COLLECT_YOUNG,         // The same work, counted as a collection of generation 1.
    COLLECT_IN_BACKGROUND, // The same, and begins a full collection that later minor ones advance and end.
    COLLECT_ALL,
    COLLECT_AND_COMPACT,
    COLLECT_AND_RELEASE, // Also gives back every free page.
} CollectionKind;

void heap_collect(CollectionKind kind);
// Memory outside the heap that objects hold, which brings full collections forward. Negative when it is freed.
void heap_add_pressure(int64_t bytes);

// In the order of CoreLib's generations. Arrays that were allocated as pinned count as old, so its fifth is missing.
enum { PART_EDEN, PART_SURVIVORS, PART_OLD, PART_LARGE, PART_COUNT };

typedef struct {
    size_t before, after;
} SizeChange;

typedef struct {
    uint64_t index; // From 1.
    int generation;
    bool has_compacted, was_in_background;
    uint64_t pause;                   // Nanoseconds.
    uint32_t paused_per_ten_thousand; // Of the time since the heap was set up.
    SizeChange sizes[PART_COUNT];
    size_t fragmented_bytes, promoted_bytes;
    size_t pinned_count, pending_finalizer_count;
} CollectionRecord;

// CoreLib's GCKind.
typedef enum { LAST_OF_ANY_KIND, LAST_MINOR, LAST_BLOCKING, LAST_IN_BACKGROUND, LAST_KIND_COUNT } LastKind;

// These three take no lock. A record is zero until there has been such a collection.
CollectionRecord heap_last_collection(LastKind kind);
uint64_t heap_collection_count(int generation); // Of at least that generation.
uint64_t heap_total_pause(void);
int heap_generation(const Object *object);
// The bytes in objects, those that have died since their generation was collected included.
size_t heap_object_bytes(void);
size_t heap_committed_bytes(void);
// The bytes that a generation may grow by between two of its collections.
size_t heap_budget(int generation);
uint64_t heap_total_allocated(void);
// Takes no lock, and never goes down. It may count the unused parts of allocation blocks.
uint64_t heap_roughly_allocated(void);
uint64_t heap_allocated_by_thread(void);

// What the heap may grow to: the configured limit, three quarters of the cgroup's, or physical memory.
size_t heap_limit(void);
// Works the limit out again, from bytes or else a percentage if one is not zero. False if the heap is larger already.
MUST_USE bool heap_refresh_limit(size_t bytes, unsigned percentage);

// Whether full collections that nobody asks for may mark in the background. The setting gives the first answer.
bool heap_marks_in_background(void);
void heap_set_marks_in_background(bool marks_in_background);

// For a thread that detaches: counts the rest of its allocation block as not allocated.
void heap_forget_thread(void);
