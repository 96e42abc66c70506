#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct ArenaChunk {
    ArenaChunk *previous;
};

// Under malloc's threshold for mapping, so a released chunk is reused without page faults.
// AddressSanitizer sees the edges of an allocation only if that is a chunk of its own.
#ifdef __SANITIZE_ADDRESS__
enum { CHUNK_SIZE = 0 };
#else
enum { CHUNK_SIZE = 32 * 1024 };
#endif

void *arena_allocate_in_new_chunk(Arena *arena, size_t size) {
    bool is_oversized = size > CHUNK_SIZE / 4;
    size_t capacity = is_oversized ? size : CHUNK_SIZE;
    ArenaChunk *chunk = malloc(sizeof *chunk + capacity);
    if (chunk == NULL)
        fatal("out of memory: the system refused %zu bytes", capacity);
    chunk->previous = arena->chunks;
    arena->chunks = chunk;

    char *memory = (char *)(chunk + 1);
    if (!is_oversized) {
        arena->next = memory + size;
        arena->end = memory + capacity;
    }
    return memset(memory, 0, size);
}

void arena_release(Arena *arena) {
    for (ArenaChunk *chunk = arena->chunks, *previous; chunk != NULL; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *arena = (Arena){0};
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_allocate(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

char *arena_text(Arena *arena, const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(arena_allocate(arena, size), text, size);
}

void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t item_size) {
    uint32_t old_capacity = *capacity;
    *capacity = old_capacity == 0 ? 4 : old_capacity * 2;
    void *grown = arena_allocate(arena, *capacity * item_size);
    if (old_capacity != 0)
        memcpy(grown, items, old_capacity * item_size);
    return grown;
}
