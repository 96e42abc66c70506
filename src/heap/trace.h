// trace.h: the two ways of finding what is alive, and the roots that both start from. All threads are stopped.
#pragma once

#include "heap/space.h"

// What the handle table needs from either way. A slot may be visited more than once.
typedef struct {
    SlotVisitor *visit;
    void (*finish)(void); // Traces everything that the slots visited so far reach.
    // Whether the object in a slot has been reached. Updates the slot if it has moved.
    bool (*survives)(Object **slot);
    bool only_young;
} Tracer;

// Visits each word that may point into the heap, in the stacks and registers of all threads and in pinned handles.
void visit_pins(void (*visit)(uintptr_t address), bool only_young);
// Visits the words of the stacks and registers that lie in a range.
void visit_stack_words(void (*visit)(uintptr_t address), uintptr_t start, size_t size);
// Visits the statics and the threads' own references: without the statics of zones, and with them.
void visit_permanent_roots(SlotVisitor *visit, void *context);
void visit_roots(SlotVisitor *visit, void *context);

typedef struct {
    size_t survivor_budget;      // The bytes to copy from eden to the survivor area; the rest is promoted.
    bool keeps_weakly_reachable; // Leaves weak handles and finalization to the marking that follows.
} ScavengeRequest;

typedef struct {
    size_t eden_bytes;
    size_t aged_bytes;         // Copied to the survivor area.
    size_t promoted_bytes;     // Copied to the old space,
    size_t twice_copied_bytes; // the part of that which came from the survivor area,
    size_t large_bytes;        // and about the part in objects too large for inline allocation.
    size_t card_count, root_count;
} ScavengeResult;

// The minor collection: copies the live young objects that are not pinned. Leaves the residents' headers flagged.
ScavengeResult scavenge(ScavengeRequest request);

// Starts the threads that help to mark, if the heap is large enough to need them. Comes before the threads stop.
void mark_prepare_helpers(void);
// After a scavenge, marks the whole heap, evacuating the blocks that old_begin_marking chooses, and sweeps it.
void mark_and_sweep(size_t evacuation_budget, size_t filled_below);

void heap_verify_initialize(void);
// Checks every reference in the heap and the roots, and the cards. A fault is fatal.
void heap_verify(void);
