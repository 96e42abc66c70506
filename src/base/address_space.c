#include "base/address_space.h"

#include <sys/mman.h>

#define AMPLE_SIZE ((size_t)1 << 41)

static bool can_map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory != MAP_FAILED && munmap(memory, size) == 0;
}

static size_t find_limit(void) {
    if (can_map(AMPLE_SIZE))
        return SIZE_MAX;
    size_t limit = 0;
    for (size_t step = AMPLE_SIZE / 2; step >= HUGE_PAGE_SIZE; step /= 2)
        limit += can_map(limit + step) ? step : 0;
    return MAXIMUM(limit, HUGE_PAGE_SIZE);
}

size_t address_space_share(size_t wanted, size_t divisor) {
    static size_t limit;
    if (LOAD_ACQUIRE(limit) == 0)
        STORE_RELEASE(limit, find_limit());
    size_t share = MAXIMUM(limit / divisor / HUGE_PAGE_SIZE, 1) * HUGE_PAGE_SIZE;
    return MINIMUM(wanted, share);
}
