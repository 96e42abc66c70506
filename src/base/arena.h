// arena.h: scratch memory that is released all at once. An arena belongs to one thread; `Arena arena = {0}` is empty.
#pragma once

#include "base/base.h"

typedef struct ArenaChunk ArenaChunk;
typedef struct {
    char *next, *end;
    ArenaChunk *chunks;
} Arena;

void *arena_allocate_in_new_chunk(Arena *arena, size_t size);

// Returns zeroed memory, aligned to 8 bytes. Never fails.
static inline void *arena_allocate(Arena *arena, size_t size) {
    size = align_up(size, 8);
    if (UNLIKELY(size >= (size_t)(arena->end - arena->next)))
        return arena_allocate_in_new_chunk(arena, size);
    void *memory = arena->next;
    arena->next += size;
    // The compiler would clear a longer constant size with REP STOS, which is slow to start.
    enum { PIECE = 64 };
    if (!__builtin_constant_p(size) || size > 4 * PIECE)
        return memset(memory, 0, size);
#pragma GCC unroll 4
    for (size_t offset = 0; offset < size; offset += PIECE)
        memset((char *)memory + offset, 0, MINIMUM(size - offset, (size_t)PIECE));
    return memory;
}

// Frees everything, and leaves the arena empty and usable.
void arena_release(Arena *arena);

PRINTF_LIKE(2) char *arena_format(Arena *arena, const char *format, ...);
// A copy of the text.
char *arena_text(Arena *arena, const char *text);

#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, sizeof(type)))
#define ARENA_ZEROED(arena, type, count) ((type *)arena_allocate(arena, sizeof(type) * (size_t)(count)))

// A growable array in an arena; all zero is empty.
#define LIST_OF(type)             \
    struct {                      \
        __typeof__(type) *items;  \
        uint32_t count, capacity; \
    }

typedef LIST_OF(const char *) TextList;
char *arena_join(Arena *arena, const char *separator, TextList parts);

// Returns a copy of `items` with twice the capacity.
void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t item_size);

#define LIST_PUSH(arena, list, ...)                                                                              \
    do {                                                                                                         \
        if ((list).count == (list).capacity)                                                                     \
            (list).items = arena_grow(arena, (list).items, &(list).capacity, sizeof(__typeof__(*(list).items))); \
        (list).items[(list).count] = (__VA_ARGS__);                                                              \
        (list).count++;                                                                                          \
    } while (0)
