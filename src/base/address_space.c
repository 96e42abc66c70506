#include "base/address_space.h"

#include "base/file.h"

#include <stdlib.h>
#include <sys/mman.h>

#define AMPLE_SIZE ((size_t)1 << 41)

static size_t size_at_start;

static bool can_map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory != MAP_FAILED && munmap(memory, size) == 0;
}

// Asking for the rest of a limit, to see what is left, could make another thread's request fail.
static size_t mapped_size(void) {
    char text[32];
    file_read_start("/proc/self/statm", text, sizeof text);
    return strtoull(text, NULL, 10) * SYSTEM_PAGE_SIZE;
}

static size_t find_limit(void) {
    if (can_map(AMPLE_SIZE))
        return SIZE_MAX;
    size_at_start = mapped_size();
    size_t found = 0;
    for (size_t step = AMPLE_SIZE / 2; step >= HUGE_PAGE_SIZE; step /= 2)
        found += can_map(found + step) ? step : 0;
    return MAXIMUM(found, HUGE_PAGE_SIZE);
}

static size_t limit(void) {
    static size_t known;
    if (LOAD_ACQUIRE(known) == 0)
        STORE_RELEASE(known, find_limit());
    return known;
}

size_t address_space_share(size_t wanted, size_t divisor) {
    size_t share = MAXIMUM(limit() / divisor / HUGE_PAGE_SIZE, 1) * HUGE_PAGE_SIZE;
    return MINIMUM(wanted, share);
}

bool address_space_is_limited(void) {
    return limit() != SIZE_MAX;
}

bool address_space_leaves(size_t size, size_t divisor) {
    return !address_space_is_limited() || mapped_size() + size + limit() / divisor <= size_at_start + limit();
}

void *address_space_take(uintptr_t hint, size_t size) {
    void *memory = mmap((void *)hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    // Where huge pages are the default, each table and each thread would take one at its first touch.
    madvise(memory, size, MADV_NOHUGEPAGE);
    // Writing gigabytes of zeros to a core file would make an abort take minutes.
    if (size >= (size_t)1 << 30)
        madvise(memory, size, MADV_DONTDUMP);
    return memory;
}

void release_pages(void *start, size_t size) {
    uintptr_t first = align_up((uintptr_t)start, SYSTEM_PAGE_SIZE);
    uintptr_t end = ((uintptr_t)start + size) / SYSTEM_PAGE_SIZE * SYSTEM_PAGE_SIZE;
    // The kernel refuses locked pages.
    if (first < end && madvise((void *)first, end - first, MADV_DONTNEED) != 0)
        memset((void *)first, 0, end - first);
}
