// allocate.c: allocation for C code, and the slow paths of compiled code's: a new block, the old space, a collection.
#include "heap/density.h"
#include "heap/finalizer.h"
#include "heap/no_gc_region.h"
#include "heap/old.h"
#include "heap/policy.h"
#include "heap/young.h"
#include "threads/suspend.h"

// A thread's blocks start small, so that many idle threads do not fill eden, and grow to what stays in the first-level
// cache between zeroing and use.
enum { SMALLEST_BLOCK = 2 << 10, LARGEST_BLOCK = 32 << 10 };

// The first 16 bytes of a new object.
typedef struct {
    const Type *type;
    size_t length;
} Shape;

static inline Object *initialize_object(char *memory, Shape shape) {
    *(uint64_t *)memory = (uintptr_t)shape.type;
    *(uint64_t *)(memory + LENGTH_OFFSET) = shape.length;
    return (Object *)memory;
}

// False if the heap is past its limit even after all that a collection can do. Eden is empty either way, so the
// allocations that report the failure succeed.
static bool collect_for_allocation(CollectionKind kind, size_t size) {
    collect_locked(kind, false);
    if (policy_exceeds_limit(size))
        collect_locked(COLLECT_AND_COMPACT, false);
    return !policy_exceeds_limit(size);
}

static void count_allocation(Thread *thread, ptrdiff_t bytes) {
    thread->allocated_bytes += bytes;
    policy.allocated += bytes;
}

static Object *allocate_old(Shape shape, size_t size, bool needs_zeros, bool is_pinned) {
    Object *object = NULL;
    heap_lock();
    CollectionKind due = policy_collection_due(size);
    if (due == COLLECT_EDEN || collect_for_allocation(due, size)) {
        char *memory = old_allocate_directly(size, needs_zeros, is_pinned);
        if (memory != NULL) {
            density_watch(memory, size);
            object = initialize_object(memory, shape);
            count_allocation(current_thread, size);
        }
    }
    heap_unlock_after_collection();
    return object;
}

// Eden's budget keeps small objects within the heap's limit. A large one checks for itself, since collections for
// other reasons may keep eden from ever filling.
static bool eden_lacks_room(size_t size) {
    return policy_eden_is_full(MAXIMUM(size, LARGEST_BLOCK)) ||
           (size > HEAP_INLINE_ALLOCATION_LIMIT && policy_exceeds_limit(size));
}

// Returns with the heap lock held and room in eden's budget, or fails without it.
static bool lock_eden(size_t size) {
    heap_lock();
    while (eden_lacks_room(size)) {
        bool has_room = collect_for_allocation(COLLECT_EDEN, size);
        heap_unlock_after_collection();
        if (!has_room)
            return false;
        heap_lock();
    }
    return true;
}

// A small object starts a new block for the thread; a larger one gets a chunk to itself.
static Object *allocate_in_new_chunk(Shape shape, size_t size, bool needs_zeros) {
    Thread *thread = current_thread;
    if (!lock_eden(size))
        return NULL;
    bool starts_block = size <= HEAP_INLINE_ALLOCATION_LIMIT;
    size_t preferred = MINIMUM(MAXIMUM(thread->allocated_bytes / 8, SMALLEST_BLOCK), LARGEST_BLOCK);
    preferred = MINIMUM(preferred, policy_eden_budget() - young.eden.used) / 8 * 8;
    char *untouched = young.eden.untouched;
    Chunk chunk = area_take(&young.eden, size, starts_block ? preferred : size);
    if (chunk.start == NULL) {
        heap_unlock();
        return NULL;
    }
    count_allocation(thread, chunk.end - chunk.start);
    if (starts_block) {
        count_allocation(thread, thread->allocation_next - thread->allocation_end);
        thread->allocation_next = chunk.start + size;
        thread->allocation_end = chunk.end;
    }
    bool rings_alarm = no_gc_check_alarm();
    thread_defer_stop(thread);
    heap_unlock();
    if (chunk.start < untouched && (needs_zeros || starts_block))
        memset(chunk.start, 0, MINIMUM(chunk.end, untouched) - chunk.start);
    Object *object = initialize_object(chunk.start, shape);
    thread_allow_stop(thread);
    if (rings_alarm)
        heap_hooks.finalizers_ready();
    return object;
}

static Object *allocate_outside_block(Shape shape, size_t size, bool needs_zeros) {
    bool is_for_eden = size <= HEAP_INLINE_ALLOCATION_LIMIT;
    if (!is_for_eden) {
        heap_lock();
        is_for_eden = policy_keeps_large_young(shape.type, size);
        heap_unlock();
    }
    return is_for_eden ? allocate_in_new_chunk(shape, size, needs_zeros)
                       : allocate_old(shape, size, needs_zeros, false);
}

__attribute__((noinline)) static Object *allocate_slowly(Shape shape, size_t size) {
    thread_allow_stop(current_thread);
    return allocate_outside_block(shape, size, true);
}

static inline Object *allocate(Shape shape, size_t size) {
    Thread *thread = current_thread;
    thread_defer_stop(thread);
    char *memory = thread->allocation_next;
    if (UNLIKELY(size > (size_t)(thread->allocation_end - memory)))
        return allocate_slowly(shape, size);
    thread->allocation_next = memory + size;
    Object *object = initialize_object(memory, shape);
    thread_allow_stop(thread);
    return object;
}

Object *heap_new_object(Type *type) {
    Object *object = allocate((Shape){type, 0}, type->allocation_size);
    if (UNLIKELY((type->flags & TYPE_FLAG_HAS_FINALIZER) != 0) && object != NULL && !finalizer_register(object))
        return NULL;
    return object;
}

Array *heap_new_array(Type *type, size_t length) {
    if (UNLIKELY(length > UINT32_MAX))
        return NULL;
    return (Array *)allocate((Shape){type, length}, array_allocation_size(type, length));
}

Array *heap_new_array_with_flags(Type *type, size_t length, unsigned flags) {
    size_t size = array_allocation_size(type, length);
    bool is_pinned = (flags & HEAP_ARRAY_PINNED) != 0;
    bool needs_zeros = (flags & HEAP_ARRAY_UNINITIALIZED) == 0 || type->reference_count != 0;
    if (length > UINT32_MAX || (size <= HEAP_INLINE_ALLOCATION_LIMIT && !is_pinned))
        return heap_new_array(type, length);
    Shape shape = {type, length};
    return (Array *)(is_pinned ? allocate_old(shape, size, needs_zeros, true)
                               : allocate_outside_block(shape, size, needs_zeros));
}

void heap_peek(Object *const *slot, Type **type, uint32_t *length) {
    heap_lock();
    const Object *object = LOAD_ACQUIRE(*slot);
    *type = object == NULL ? NULL : object_type(object);
    *length = object != NULL && has_elements(*type) ? element_count(object) : 0;
    heap_unlock();
}
