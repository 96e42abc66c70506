// handle_table.h: the handles as the collector sees them, and finalization, which is built on them. Private to the
// heap.
#pragma once

#include "heap/handle.h"
#include "heap/trace.h"

void handles_initialize(void);
void sync_blocks_initialize(void);

// As handle_new and handle_free, for a caller that holds the heap lock.
Handle *handle_new_locked(GcHandleKind kind, Object *target);
void handle_free_locked(Handle *handle);
// For a thread that detaches, under the same lock.
void handles_forget_thread(void);

// The rest is for a collection.
void handles_visit_pins(void (*visit)(uintptr_t address), bool only_young);
// Comes after the other roots have been visited, and finishes the trace: keeps what strong and dependent handles keep,
// queues the objects to finalize, and clears the weak handles to dead objects.
void handles_trace(const Tracer *tracer);
// The same, as if every handle were strong.
void handles_trace_as_strong(const Tracer *tracer);
// Visits what strong handles keep, and what dependent ones are known to keep so far. Traces nothing.
void handles_visit_strong(const Tracer *tracer);
// Comes when exactly the pinned objects are marked, or the old ones among them.
void handles_deflate_idle_monitors(bool only_old);

// For those two, from the monitors. Freeing a sync block frees its handle.
void sync_block_free(uint32_t index);
void sync_block_deflate_if_idle(uint32_t index);
