// old.h: the old space, a mark-region heap after Immix (Blackburn and McKinley, 2008). It is cut into blocks, and
// blocks into lines. A full collection marks the lines under live objects; allocation then bumps through the holes
// between them, and through runs of free blocks for what fits no hole, however large.
//
// Invariants:
//   - A free block has no marked line, no bit in either bitmap and no `cover`.
//   - An object that reaches into a block from an earlier one is that block's `cover`. The lines of a block that it
//     covers wholly are never marked.
#pragma once

#include "heap/space.h"

enum { BLOCK_SIZE = 32 << 10, LINE_SIZE = 128, LINES_PER_BLOCK = BLOCK_SIZE / LINE_SIZE };
// A larger object never moves once it is old.
enum { LARGEST_EVACUATED_SIZE = 8 << 10 };

enum { BLOCK_FREE, BLOCK_HAS_HOLES, BLOCK_FULL, BLOCK_EVACUATING };

typedef struct {
    Object *cover;
    uint32_t marked_bytes;
    uint32_t filled;  // An estimate: the live bytes at the last full collection, plus those handed out since.
    bool has_garbage; // Its free memory may not be zero, and takes up pages.
    bool has_pinned;  // It holds an array that was allocated as pinned.
} Block;

typedef struct {
    char *next, *end;
} Bump;

typedef struct {
    Block *blocks;
    uint8_t *states;
    // `lines` has those that the last full collection marked. `marked_lines` is empty outside a full collection, at
    // whose end the two change places.
    uint8_t *lines, *marked_lines;
    _Alignas(SHARING_DISTANCE) Bump hole;
    size_t block_count;  // All later blocks are free and zero.
    size_t used;         // The bytes that allocation cannot have.
    size_t object_bytes; // Of the objects that the last full collection kept or that came later.
    size_t large_bytes;  // The part of that in objects of LARGE_OBJECT_SIZE or more.
} Old;

extern Old old;

void old_initialize(void);

static inline size_t block_index(const void *address) {
    return ((uintptr_t)address - space.old_start) / BLOCK_SIZE;
}

// Memory that is not zeroed, for an object that does not fit the current hole. NULL only if the range is used up.
char *old_allocate_slowly(size_t size);

static inline void old_note_start(const void *object) {
    *bitmap_word(space.starts, object) |= bitmap_bit(object);
}

// For a thread's own allocation. The caller stores the header before it gives up the heap lock.
char *old_allocate_directly(size_t size, bool needs_zeros, bool is_pinned);

// The object that contains an address, or NULL. It may be dead, but its references are sound.
Object *old_find_object(const void *address);

// The same among the marked objects, which needs no lock.
Object *old_find_marked_object(const void *address);

// Chooses the blocks to evacuate, up to a budget of bytes to copy, among those filled below a size. Returns whether
// there are any.
bool old_begin_marking(size_t budget, size_t filled_below);
// A free block for copies. Callers exclude each other.
Bump old_take_block(void);
void old_forget_marks(void);
// Frees what was not marked.
void old_sweep(void);
// Gives back the pages of free blocks, beyond enough for `kept` bytes.
void old_trim(size_t kept);
// The fresh memory that promoting this many bytes would reach, once the holes and the free blocks with pages are used.
Bump old_fresh_memory_needed(size_t bytes);
// The bytes of the blocks that take up pages, and of those that hold objects.
size_t old_committed_bytes(void);
size_t old_occupied_bytes(void);

static inline void mark_lines(const char *start, const char *end) {
    uint8_t *first = &old.marked_lines[((uintptr_t)start - space.old_start) / LINE_SIZE];
    uint8_t *last = &old.marked_lines[((uintptr_t)end - 1 - space.old_start) / LINE_SIZE];
    *first = *last = 1;
    if (last - first > 1)
        memset(first, 1, last - first);
}

static inline void old_mark_lines(const Object *object, size_t size) {
    const char *start = (const char *)object, *end = start + size;
    if (LIKELY(size < BLOCK_SIZE)) {
        mark_lines(start, end);
        return;
    }
    mark_lines(start, (const char *)align_up((uintptr_t)start + 1, BLOCK_SIZE));
    if ((uintptr_t)end % BLOCK_SIZE != 0)
        mark_lines(end - (uintptr_t)end % BLOCK_SIZE, end);
}
