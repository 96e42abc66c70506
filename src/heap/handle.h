// handle.h: references that live outside the heap and the stacks. A handle is the address of a slot that the collector
// keeps up to date; read it, in managed mode, as `handle->target`.
#pragma once

#include "heap/object.h"

typedef enum __attribute__((packed)) {
    // These four are CoreLib's GCHandleType.
    HANDLE_WEAK,
    HANDLE_WEAK_THROUGH_RESURRECTION,
    HANDLE_STRONG,
    HANDLE_PINNED,
    HANDLE_DEPENDENT, // Weak through resurrection; keeps `dependent` alive for as long as the target lives.
    // The heap's own:
    HANDLE_FINALIZABLE,
    HANDLE_WEAK_REFERENCE, // To a WeakReference object, which the collector itself finalizes.
    HANDLE_READY,          // To an object in the queue for the finalizer thread.
    HANDLE_MONITOR,        // From a sync block to its object.
    HANDLE_FREE,
} GcHandleKind;

typedef struct Handle {
    Object *target;
    union {
        Object *dependent;
        struct Handle *next; // Of a ready handle.
        uint32_t sync_index;
    };
    GcHandleKind kind;
} Handle;

// All of these need managed mode. A full table is fatal, so the program's own handles stop short of that: it gets one
// only if this returns true, which may take a collection.
MUST_USE bool handle_make_room(GcHandleKind kind);
Handle *handle_new(GcHandleKind kind, Object *target);
Handle *handle_new_dependent(Object *target, Object *dependent);
void handle_set(Handle *handle, Object *target);
void handle_set_dependent(Handle *handle, Object *dependent);
// As handle_free, but the calling thread may keep the slot for its next handle.
void handle_recycle(Handle *handle);
// Returns the former target.
Object *handle_compare_exchange(Handle *handle, Object *target, Object *expected);

// Any thread may call these, attached or not.
void handle_free(Handle *handle);
// Turns a strong handle into a pinned one, and returns its target.
Object *handle_pin(Handle *handle);
