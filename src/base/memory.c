#include "base/memory.h"

#include "base/address_space.h"
#include "base/lock.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LARGEST_RESERVE = 128 * MEGABYTE, RESERVE_DIVISOR = 32 };
// glibc maps this much for each thread that calls malloc, up to eight times the count of processors.
enum { MALLOC_ARENA_SIZE = 64 * MEGABYTE, MALLOC_ARENAS_DIVISOR = 64 };

static Lock reserve_lock;
static char *reserve;
static size_t page_count;
static uint16_t run_lengths[LARGEST_RESERVE / SYSTEM_PAGE_SIZE]; // In pages, at the first page of each run in use.

static void limit_malloc_arenas(void) {
    size_t count = 1 + address_space_share(SIZE_MAX, MALLOC_ARENAS_DIVISOR) / MALLOC_ARENA_SIZE;
    if (getenv("MALLOC_ARENA_MAX") == NULL)
        mallopt(M_ARENA_MAX, (int)count);
}

void memory_initialize(void) {
    if (reserve != NULL)
        return;
    if (address_space_is_limited())
        limit_malloc_arenas();
    size_t size = address_space_share(LARGEST_RESERVE, RESERVE_DIVISOR);
    reserve = address_space_take(0, size);
    page_count = reserve == NULL ? 0 : size / SYSTEM_PAGE_SIZE;
}

void *memory_from_reserve(size_t size) {
    size_t count = size / SYSTEM_PAGE_SIZE + 1, first = 0;
    lock_acquire(&reserve_lock);
    for (size_t page = 0; page < first + count;) {
        if (page == page_count)
            fatal("out of memory: the system refused %zu bytes; check `ulimit -v`", size);
        if (run_lengths[page] != 0)
            first = page += run_lengths[page];
        else
            page++;
    }
    run_lengths[first] = (uint16_t)count;
    lock_release(&reserve_lock);
    return reserve + first * SYSTEM_PAGE_SIZE;
}

void *memory_allocate(size_t size) {
    return calloc(1, size) ?: memory_from_reserve(size);
}

static bool return_to_reserve(void *memory) {
    size_t page = ((uintptr_t)memory - (uintptr_t)reserve) / SYSTEM_PAGE_SIZE;
    if (page >= page_count)
        return false;
    lock_acquire(&reserve_lock);
    release_pages(memory, (size_t)run_lengths[page] * SYSTEM_PAGE_SIZE);
    run_lengths[page] = 0;
    lock_release(&reserve_lock);
    return true;
}

void memory_free(void *memory) {
    if (!return_to_reserve(memory))
        free(memory);
}

void memory_unmap(void *memory, size_t size) {
    if (!return_to_reserve(memory))
        munmap(memory, size);
}
