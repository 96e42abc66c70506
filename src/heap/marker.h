// marker.h: what blocking and background marking share: a stack of marked objects that are still to be scanned, and
// the loop that scans them. Private to the heap.
#pragma once

#include "heap/old.h"

enum {
    PREFETCH_DEPTH = 16,
    // An array with more elements is scanned in pieces, which markers can share. A task holds the piece's number above
    // the object's offset in the heap.
    PIECE_LENGTH = 2048,
    PIECE_SHIFT = 42,
};

typedef uint64_t Task;
typedef void ObjectNoter(const Object *object, const Type *type);

typedef struct {
    _Alignas(SHARING_DISTANCE) Task *top;
    Task *bottom, *memory;
    Bump copies;
    size_t object_bytes, large_bytes;
    // The bytes found in one block since the last object in another.
    size_t block;
    uint32_t block_bytes;
} Marker;

static inline void marker_reset(Marker *marker, Task *stack) {
    *marker = (Marker){.top = stack, .bottom = stack, .memory = stack};
}

static inline bool marker_has_tasks(const Marker *marker) {
    return marker->top != marker->bottom;
}

static inline void marker_mark(Marker *marker, Object *object, bool has_rivals) {
    uint64_t *word = bitmap_word(space.marks, object), bit = bitmap_bit(object);
    if ((*word & bit) != 0)
        return;
    if (!has_rivals)
        *word |= bit;
    else if ((__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit) != 0)
        return;
    *marker->top++ = (uintptr_t)object - space.start;
}

static inline void marker_flush_block_bytes(Marker *marker) {
    if (marker->block_bytes != 0)
        __atomic_fetch_add(&old.blocks[marker->block].marked_bytes, marker->block_bytes, __ATOMIC_RELAXED);
    marker->block_bytes = 0;
}

static inline void marker_count_object(Marker *marker, const Object *object, size_t size) {
    old_mark_lines(object, size);
    marker->object_bytes += size;
    if (UNLIKELY(size >= LARGE_OBJECT_SIZE))
        marker->large_bytes += size;
    if (block_index(object) != marker->block) {
        marker_flush_block_bytes(marker);
        marker->block = block_index(object);
    }
    marker->block_bytes += MINIMUM(size, BLOCK_SIZE - (uintptr_t)object % BLOCK_SIZE);
}

static inline Object *task_object(Task task) {
    return (Object *)(space.start + task % ((Task)1 << PIECE_SHIFT));
}

ALWAYS_INLINE void marker_run_task(Marker *marker, Task task, SlotVisitor *visit, ObjectNoter *note_object) {
    Object *object = task_object(task);
    const Type *type = header_type(*header_word(object));
    size_t first = (task >> PIECE_SHIFT) * PIECE_LENGTH;
    if (UNLIKELY(note_object != NULL))
        note_object(object, type);
    if (first == 0 && !is_young(object))
        marker_count_object(marker, object, size_with_type(object, type));
    if (!has_elements(type)) {
        visit_slots_at(object_fields(object), type, visit, marker);
    } else if (type->reference_count != 0) {
        size_t end = MINIMUM(element_count(object), first + PIECE_LENGTH);
        if (end < element_count(object))
            *marker->top++ = task + ((Task)1 << PIECE_SHIFT);
        visit_element_slots(object, type, first, end, visit, marker);
    }
}

// Runs up to `count` tasks, and calls `after_task` after each. They pass through a short queue, so that each object is
// in the cache by the time it is scanned.
ALWAYS_INLINE void marker_run(Marker *marker, size_t count, SlotVisitor *visit, ObjectNoter *note_object,
                              void (*after_task)(Marker *)) {
    Task queue[PREFETCH_DEPTH];
    for (size_t entered = 0, left = 0;;) {
        while (entered - left < PREFETCH_DEPTH && marker_has_tasks(marker) && entered != count) {
            Task task = queue[entered++ % PREFETCH_DEPTH] = *--marker->top;
            __builtin_prefetch(task_object(task));
            __builtin_prefetch((char *)task_object(task) + 32);
        }
        if (entered == left)
            break;
        marker_run_task(marker, queue[left++ % PREFETCH_DEPTH], visit, note_object);
        if (after_task != NULL)
            after_task(marker);
    }
    marker_flush_block_bytes(marker);
}

// Adds what a marker has found to the old space's figures, and makes it ready for the next marking.
static inline void marker_hand_in(Marker *marker) {
    old.object_bytes += marker->object_bytes;
    old.large_bytes += marker->large_bytes;
    marker_reset(marker, marker->memory);
}
