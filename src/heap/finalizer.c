// A finalizable object has a handle, which joins a queue once the object has died.
#include "heap/finalizer.h"

#include "heap/handle_groups.h"
#include "heap/monitor.h"

// The low bits of a WeakReference's one field; the rest is its handle.
enum { WEAK_TRACKS_RESURRECTION = 1, WEAK_IS_COM_AWARE = 2 };

typedef struct {
    Handle *first, *last;
} ReadyQueue;

static ReadyQueue ready_queues[2]; // Ordinary, then critical.
static size_t ready_count;

// CoreLib leaves it to the collector to free the handles of these two classes.
static bool is_weak_reference(const Type *type) {
    return type->name[0] == 'W' && type_has(type, TRAIT_CORELIB) &&
           (text_equals(type->name, "WeakReference`1") || text_equals(type->name, "WeakReference"));
}

bool finalizer_register(Object *object) {
    TRY(handle_make_room(HANDLE_FINALIZABLE));
    handle_new(is_weak_reference(object_type(object)) ? HANDLE_WEAK_REFERENCE : HANDLE_FINALIZABLE, object);
    return true;
}

void finalizer_suppress(Object *object) {
    __atomic_fetch_or(&object->sync, SYNC_FINALIZER_SUPPRESSED, __ATOMIC_SEQ_CST);
}

// Suppression cancels one registration, and is used up by that.
static bool take_suppression(Object *object) {
    return (LOAD_ACQUIRE(object->sync) & SYNC_FINALIZER_SUPPRESSED) != 0 &&
           (__atomic_fetch_and(&object->sync, ~SYNC_FINALIZER_SUPPRESSED, __ATOMIC_SEQ_CST) &
            SYNC_FINALIZER_SUPPRESSED) != 0;
}

bool finalizer_register_again(Object *object) {
    return take_suppression(object) || finalizer_register(object);
}

Object *finalizer_take_next(void) {
    Object *object = NULL;
    heap_lock();
    while (object == NULL && ready_count != 0) {
        ReadyQueue *queue = &ready_queues[ready_queues[0].first == NULL];
        Handle *handle = queue->first;
        queue->first = handle->next;
        STORE_RELEASE(ready_count, ready_count - 1);
        object = take_suppression(handle->target) ? NULL : handle->target;
        handle_free_locked(handle);
    }
    heap_unlock();
    return object;
}

size_t finalizer_pending_count(void) {
    return LOAD_ACQUIRE(ready_count);
}

static void finalize_weak_reference(Object *reference) {
    uintptr_t *field = object_fields(reference);
    uintptr_t handle = *field & ~(uintptr_t)WEAK_TRACKS_RESURRECTION;
    if (handle != 0 && (handle & WEAK_IS_COM_AWARE) == 0)
        handle_free_locked((Handle *)handle);
    *field &= WEAK_TRACKS_RESURRECTION;
}

bool finalizer_queue(Handle *handle) {
    Object *object = handle->target;
    bool is_suppressed = take_suppression(object);
    if (is_suppressed || handle->kind == HANDLE_WEAK_REFERENCE) {
        if (!is_suppressed)
            finalize_weak_reference(object);
        handle_free_locked(handle);
        return false;
    }
    ReadyQueue *queue = &ready_queues[type_has(header_type(*header_word(object)), TRAIT_CRITICAL_FINALIZER)];
    handle->kind = HANDLE_READY;
    *(queue->first == NULL ? &queue->first : &queue->last->next) = handle;
    queue->last = handle;
    ready_count++;
    return true;
}
