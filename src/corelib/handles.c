// handles.c: GCHandle and DependentHandle. CoreLib takes the ways with a transition when the quick ones decline, and
// only those can throw.
#include "corelib/corelib.h"
#include "heap/handle.h"
#include "heap/heap.h"

static Handle *allocate_handle(Object *target, int32_t kind) {
    return handle_make_room(kind) ? handle_new(kind, target) : NULL;
}

static Handle *allocate_dependent(Object *target, Object *dependent) {
    return handle_make_room(HANDLE_DEPENDENT) ? handle_new_dependent(target, dependent) : NULL;
}

static Handle *raise_if_refused(Handle *handle) {
    if (handle == NULL)
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
    return handle;
}

static Handle *allocate_handle_slowly(Object **target, int32_t kind) {
    return raise_if_refused(allocate_handle(*target, kind));
}

static Handle *allocate_dependent_slowly(Object **target, Object **dependent) {
    return raise_if_refused(allocate_dependent(*target, *dependent));
}

static bool free_handle(Handle *handle) {
    handle_recycle(handle);
    return true;
}

static Object *get_target_and_dependent(Handle *handle, Object **dependent) {
    Object *target = LOAD_ACQUIRE(handle->target);
    heap_store(dependent, target == NULL ? NULL : LOAD_ACQUIRE(handle->dependent));
    return target;
}

static Object *get_dependent(Handle *handle) {
    Object *dependent;
    get_target_and_dependent(handle, &dependent);
    return dependent;
}

static void clear_target(Handle *handle) {
    handle_set(handle, NULL);
}

// References in `localloc` memory are on the stack, which is scanned whole.
static void ignore_frame_registration(void) {}

NATIVE_ENTRIES(handles, {"GCHandle._InternalAlloc", allocate_handle},
               {"GCHandle_InternalAllocWithGCTransition", allocate_handle_slowly},
               {"GCHandle._InternalFree", free_handle}, {"GCHandle_InternalFreeWithGCTransition", handle_free},
               {"GCHandle.InternalSet", handle_set}, {"GCHandle.InternalCompareExchange", handle_compare_exchange},
               {"DependentHandle.InternalAlloc", allocate_dependent},
               {"DependentHandle_InternalAllocWithGCTransition", allocate_dependent_slowly},
               {"DependentHandle.InternalFree", free_handle},
               {"DependentHandle_InternalFreeWithGCTransition", handle_free},
               {"DependentHandle.InternalGetDependent", get_dependent},
               {"DependentHandle.InternalGetTargetAndDependent", get_target_and_dependent},
               {"DependentHandle.InternalSetDependent", handle_set_dependent},
               {"DependentHandle.InternalSetTargetToNull", clear_target},
               {"GCFrameRegistration.RegisterForGCReporting", ignore_frame_registration},
               {"GCFrameRegistration.UnregisterForGCReporting", ignore_frame_registration});
