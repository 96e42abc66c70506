#include "threads/system.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool futex_wait(uint32_t *word, uint32_t expected, uint64_t deadline) {
    struct timespec until = {deadline / NANOSECONDS_PER_SECOND, deadline % NANOSECONDS_PER_SECOND};
    long result = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == NO_DEADLINE ? NULL : &until,
                          NULL, FUTEX_BITSET_MATCH_ANY);
    return result == 0 || errno != ETIMEDOUT;
}

void futex_wake_all(uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

// Since Linux 6.17 a process has its own table of sleepers, sized by its processors, and a wake searches one slot's
// whole chain. An earlier kernel refuses, and has one large table.
void futex_expect_sleepers(size_t count) {
    enum { FUTEX_HASH = 78, SET_SLOTS = 1, GET_SLOTS = 2 };
    int slots = prctl(FUTEX_HASH, GET_SLOTS, 0UL, 0UL, 0UL);
    if (slots > 0 && (size_t)slots < count)
        prctl(FUTEX_HASH, SET_SLOTS, count, 0UL, 0UL);
}

static NO_RETURN void refuse_reservation(size_t size, const char *purpose) {
    fatal("cannot reserve %zu MB of address space for %s: %s; check `ulimit -v`", size >> 20, purpose, strerror(errno));
}

void *reserve_memory(size_t size, const char *purpose) {
    void *memory = address_space_take(0, size);
    if (memory == NULL)
        refuse_reservation(size, purpose);
    return memory;
}

// The kernel takes a hint if the range is free. Reserving more and trimming it could pass a limit on address space.
uintptr_t reserve_around_boundary(size_t before, size_t after, size_t alignment, const char *purpose) {
    size_t size = before + after;
    char *memory = reserve_memory(size, purpose);
    for (uintptr_t boundary = ((uintptr_t)memory + before) / alignment * alignment; boundary > before + alignment;
         boundary -= alignment) {
        munmap(memory, size);
        memory = address_space_take(boundary - before, size);
        if (memory == NULL)
            break;
        if ((uintptr_t)memory == boundary - before)
            return boundary;
    }
    refuse_reservation(size, purpose);
}
