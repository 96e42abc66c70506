#include "base/arena.h"

#include "base/memory.h"
#include "base/options.h"
#include "base/statistics.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

struct ArenaChunk {
    ArenaChunk *previous;
    size_t total;       // Of this chunk and those before it.
    size_t mapped_size; // Zero if it came from malloc.
};

// Many arenas hold one short text, so the first chunk is of a size that malloc keeps for each thread. A small chunk is
// under malloc's threshold for mapping, so once released it is reused without page faults. An arena that has grown
// large takes huge pages instead, which go straight back to the kernel.
// AddressSanitizer sees the edges of an allocation only if that is a chunk of its own, from malloc.
#ifdef __SANITIZE_ADDRESS__
enum { FIRST_CHUNK_SIZE = 0, SMALL_CHUNK_SIZE = 0, LARGE_CHUNK_SIZE = 0 };
#else
enum { FIRST_CHUNK_SIZE = 1 << 10, SMALL_CHUNK_SIZE = 32 << 10, LARGE_CHUNK_SIZE = 8 << 20 };
#endif

static ArenaChunk *map_chunk(size_t size) {
    ArenaChunk *chunk = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED)
        return NULL;
    madvise(chunk, size, MADV_HUGEPAGE);
    return chunk;
}

static size_t usual_chunk_size(size_t total, size_t size) {
    if (total == 0 && size <= FIRST_CHUNK_SIZE / 4)
        return FIRST_CHUNK_SIZE;
    return total + size > LARGE_CHUNK_SIZE ? LARGE_CHUNK_SIZE : SMALL_CHUNK_SIZE;
}

void *arena_allocate_in_new_chunk(Arena *arena, size_t size) {
    size_t total = arena->chunks != NULL ? arena->chunks->total : 0;
    size_t usual_size = usual_chunk_size(total, size);
    bool is_oversized = size >= usual_size / 4, is_mapped = usual_size > SMALL_CHUNK_SIZE;
    size_t chunk_size = is_oversized ? sizeof(ArenaChunk) + size : usual_size;
    ArenaChunk *chunk = is_mapped ? map_chunk(chunk_size) : malloc(chunk_size);
    if (chunk == NULL)
        chunk = memory_from_reserve(chunk_size);
    *chunk = (ArenaChunk){arena->chunks, total + chunk_size, is_mapped ? chunk_size : 0};
    arena->chunks = chunk;

    char *memory = (char *)(chunk + 1);
    if (!is_oversized) {
        arena->next = memory + size;
        arena->end = (char *)chunk + chunk_size;
    }
    return is_mapped ? memory : memset(memory, 0, size);
}

__thread size_t arena_bytes_released;

void arena_release(Arena *arena) {
    if (options.stats && arena->chunks != NULL) {
        size_t used = arena->chunks->total - (size_t)(arena->end - arena->next);
        statistic_add(STATISTIC_SCRATCH_BYTES, used);
        arena_bytes_released += used;
    }
    for (ArenaChunk *chunk = arena->chunks, *previous; chunk != NULL; chunk = previous) {
        previous = chunk->previous;
        if (chunk->mapped_size != 0)
            memory_unmap(chunk, chunk->mapped_size);
        else
            memory_free(chunk);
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

char *arena_join(Arena *arena, const char *separator, TextList parts) {
    size_t size = 1;
    for (uint32_t index = 0; index < parts.count; index++)
        size += strlen(separator) + strlen(parts.items[index]);
    char *text = arena_allocate(arena, size), *end = text;
    for (uint32_t index = 0; index < parts.count; index++)
        end = stpcpy(index == 0 ? end : stpcpy(end, separator), parts.items[index]);
    return text;
}

void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t item_size) {
    uint32_t old_capacity = *capacity;
    *capacity = old_capacity == 0 ? 4 : old_capacity * 2;
    void *grown = arena_allocate(arena, *capacity * item_size);
    if (old_capacity != 0)
        memcpy(grown, items, old_capacity * item_size);
    return grown;
}
