// Handles lie in one table, in groups. A flag for each group says whether it may refer to a young object, so a minor
// collection skips the rest. As with cards, the flag is set after the store, while the object is still pinned.
#include "heap/finalizer.h"
#include "heap/handle_table.h"
#include "heap/monitor.h"

enum { GROUP_SIZE = 64, PREFETCH_DISTANCE = 16 };
// The low bits of a WeakReference's one field; the rest is its handle.
enum { WEAK_TRACKS_RESURRECTION = 1, WEAK_IS_COM_AWARE = 2 };

typedef struct {
    Handle *first, *last;
} ReadyQueue;

static Handle *handles;
static uint8_t *has_young; // By group.
static size_t handle_count, handle_capacity = 1 << 27;
static Handle *free_handles;
static ReadyQueue ready_queues[2]; // Ordinary, then critical.
static size_t ready_count;

void handles_initialize(void) {
    // The byte more for each handle is ample for the flags, and for reading ahead.
    handles = space_reserve_table(&handle_capacity, sizeof(Handle) + 1, HANDLES_DIVISOR, "the handles");
    has_young = (uint8_t *)(handles + handle_capacity);
}

static void note_store(const Handle *handle, const Object *object) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (is_young(object))
        has_young[(handle - handles) / GROUP_SIZE] = 1;
    keep_alive(object);
}

Handle *handle_new_locked(GcHandleKind kind, Object *target) {
    Handle *handle = free_handles;
    if (handle != NULL)
        free_handles = handle->next;
    else if (handle_count < handle_capacity)
        handle = &handles[handle_count++];
    else
        fatal("the program holds more than %zu GC handles and finalizable objects", handle_capacity);
    *handle = (Handle){.target = target, .kind = kind};
    note_store(handle, target);
    return handle;
}

void handle_free_locked(Handle *handle) {
    if (handle->kind == HANDLE_FREE)
        return;
    *handle = (Handle){.next = free_handles, .kind = HANDLE_FREE};
    free_handles = handle;
}

Handle *handle_new(GcHandleKind kind, Object *target) {
    heap_lock();
    Handle *handle = handle_new_locked(kind, target);
    heap_unlock();
    return handle;
}

Handle *handle_new_dependent(Object *target, Object *dependent) {
    Handle *handle = handle_new(HANDLE_DEPENDENT, target);
    handle_set_dependent(handle, dependent);
    keep_alive(target);
    return handle;
}

void handle_free(Handle *handle) {
    heap_lock();
    handle_free_locked(handle);
    heap_unlock();
}

void handle_set(Handle *handle, Object *target) {
    STORE_RELEASE(handle->target, target);
    note_store(handle, target);
}

void handle_set_dependent(Handle *handle, Object *dependent) {
    STORE_RELEASE(handle->dependent, dependent);
    note_store(handle, dependent);
}

Object *handle_compare_exchange(Handle *handle, Object *target, Object *expected) {
    __atomic_compare_exchange_n(&handle->target, &expected, target, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    note_store(handle, target);
    return expected;
}

Object *handle_pin(Handle *handle) {
    heap_lock();
    handle->kind = HANDLE_PINNED;
    Object *target = handle->target;
    heap_unlock();
    return target;
}

// CoreLib leaves it to the collector to free the handles of these two classes.
static bool is_weak_reference(const Type *type) {
    return type->name[0] == 'W' && type_has(type, TRAIT_CORELIB) &&
           (text_equals(type->name, "WeakReference`1") || text_equals(type->name, "WeakReference"));
}

void finalizer_register(Object *object) {
    handle_new(is_weak_reference(object_type(object)) ? HANDLE_WEAK_REFERENCE : HANDLE_FINALIZABLE, object);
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

void finalizer_register_again(Object *object) {
    if (!take_suppression(object))
        finalizer_register(object);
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

// The first handle at or after an index that a pass has to look at, or NULL.
static inline Handle *seek_handle(size_t index, bool only_young) {
    if (only_young && index % GROUP_SIZE == 0 && index < handle_count) {
        size_t group = index / GROUP_SIZE, group_count = align_up(handle_count, GROUP_SIZE) / GROUP_SIZE;
        const uint8_t *flag = memchr(has_young + group, 1, group_count - group);
        index = flag == NULL ? handle_count : (size_t)(flag - has_young) * GROUP_SIZE;
    }
    return index < handle_count ? &handles[index] : NULL;
}

#define FOR_EACH_HANDLE(handle, only_young)                           \
    for (Handle *handle = seek_handle(0, only_young); handle != NULL; \
         handle = seek_handle(handle - handles + 1, only_young))

void handles_visit_pins(void (*visit)(uintptr_t address), bool only_young) {
    FOR_EACH_HANDLE (handle, only_young) {
        if (handle->kind == HANDLE_PINNED && (only_young ? is_young(handle->target) : is_in_heap(handle->target)))
            visit((uintptr_t)handle->target);
    }
}

static bool is_strong(const Handle *handle) {
    return handle->kind == HANDLE_STRONG || handle->kind == HANDLE_PINNED || handle->kind == HANDLE_READY;
}

void handles_visit_strong(const Tracer *tracer) {
    FOR_EACH_HANDLE (handle, tracer->only_young) {
        if (is_strong(handle))
            tracer->visit(&handle->target, NULL);
        else if (handle->kind == HANDLE_DEPENDENT && handle->target != NULL && tracer->survives(&handle->target))
            tracer->visit(&handle->dependent, NULL);
    }
}

// Returns the set of kinds that there are, so that passes with nothing to do are left out.
static unsigned trace_strong(const Tracer *tracer) {
    unsigned kinds = 0;
    FOR_EACH_HANDLE (handle, tracer->only_young) {
        kinds |= 1U << handle->kind;
        if (is_strong(handle))
            tracer->visit(&handle->target, NULL);
    }
    tracer->finish();
    return kinds;
}

// A dependent may be, or reach, the target of another handle. Chains mostly run in the order of their making, which one
// pass follows to the end if it visits each dependent at once.
static void trace_dependents(const Tracer *tracer) {
    for (bool found_more = true; found_more;) {
        found_more = false;
        FOR_EACH_HANDLE (handle, tracer->only_young) {
            if (handle->kind != HANDLE_DEPENDENT || handle->target == NULL || !tracer->survives(&handle->target) ||
                tracer->survives(&handle->dependent))
                continue;
            tracer->visit(&handle->dependent, NULL);
            if (tracer->only_young)
                tracer->finish();
            found_more = true;
        }
        tracer->finish();
    }
}

static void finalize_weak_reference(Object *reference) {
    uintptr_t *field = object_fields(reference);
    uintptr_t handle = *field & ~(uintptr_t)WEAK_TRACKS_RESURRECTION;
    if (handle != 0 && (handle & WEAK_IS_COM_AWARE) == 0)
        handle_free_locked((Handle *)handle);
    *field &= WEAK_TRACKS_RESURRECTION;
}

// Returns whether the object was queued.
static bool queue_for_finalization(Handle *handle) {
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

// Traces nothing, so that an object is finalized even if only another dead one refers to it.
static bool sweep_before_resurrection(const Tracer *tracer) {
    bool has_queued = false;
    FOR_EACH_HANDLE (handle, tracer->only_young) {
        __builtin_prefetch(handle[PREFETCH_DISTANCE].target);
        bool is_finalizable = handle->kind == HANDLE_FINALIZABLE || handle->kind == HANDLE_WEAK_REFERENCE;
        if ((!is_finalizable && handle->kind != HANDLE_WEAK) || tracer->survives(&handle->target))
            continue;
        if (is_finalizable)
            has_queued |= queue_for_finalization(handle);
        else
            handle->target = NULL;
    }
    return has_queued;
}

static void sweep_after_resurrection(Handle *handle, const Tracer *tracer) {
    if (handle->kind == HANDLE_WEAK_THROUGH_RESURRECTION && !tracer->survives(&handle->target))
        handle->target = NULL;
    else if (handle->kind == HANDLE_DEPENDENT && (handle->target == NULL || !tracer->survives(&handle->target)))
        handle->target = handle->dependent = NULL;
    else if (handle->kind == HANDLE_MONITOR && !tracer->survives(&handle->target))
        sync_block_free(handle->sync_index);
}

void handles_trace(const Tracer *tracer) {
    bool has_dependents = (trace_strong(tracer) & 1U << HANDLE_DEPENDENT) != 0;
    if (has_dependents)
        trace_dependents(tracer);
    if (sweep_before_resurrection(tracer)) {
        trace_strong(tracer);
        if (has_dependents)
            trace_dependents(tracer);
    }
    FOR_EACH_HANDLE (handle, tracer->only_young) {
        sweep_after_resurrection(handle, tracer);
        uint8_t *flag = &has_young[(handle - handles) / GROUP_SIZE];
        bool refers_to_young =
            is_young(handle->target) || (handle->kind == HANDLE_DEPENDENT && is_young(handle->dependent));
        *flag = refers_to_young || ((handle - handles) % GROUP_SIZE != 0 && *flag);
    }
}

void handles_trace_as_strong(const Tracer *tracer) {
    FOR_EACH_HANDLE (handle, tracer->only_young) {
        tracer->visit(&handle->target, NULL);
        if (handle->kind == HANDLE_DEPENDENT)
            tracer->visit(&handle->dependent, NULL);
    }
    tracer->finish();
}

// A thread that is using a sync block has its object on the stack. Nothing tells that of an immortal object.
void handles_deflate_idle_monitors(bool only_old) {
    FOR_EACH_HANDLE (handle, false) {
        if (handle->kind == HANDLE_MONITOR && (only_old ? is_old(handle->target) : is_in_heap(handle->target)) &&
            !is_marked(handle->target))
            sync_block_deflate_if_idle(handle->sync_index);
    }
}
