#include "heap/density.h"

#include "base/statistics.h"
#include "heap/space.h"

#include <sys/mman.h>

enum {
    SMALLEST_WATCHED = 64 * MEGABYTE,
    MOST_WATCHED = 32,
    // Each wait is a quarter longer than the last, so an array has about half a minute to prove dense.
    FIRST_WAIT_NANOSECONDS = 1000000,
    MOST_LOOKS = 40,
    PAGES_PER_HUGE_PAGE = HUGE_PAGE_SIZE / SYSTEM_PAGE_SIZE,
    DENSE_SHARE = 8,
    ADVICE_COLLAPSE = 25, // MADV_COLLAPSE, which Linux has from 6.1 on. A refusal changes only the speed.
};

// The thread frees one by clearing its size. Its array may have died by then, which does no harm.
typedef struct {
    char *start;
    size_t size;
    uint32_t looks;
} Watch;

static Watch watches[MOST_WATCHED];
static uint32_t request_count;

static uint32_t count_touched_pages(char *huge_page) {
    unsigned char states[PAGES_PER_HUGE_PAGE];
    uint32_t count = 0;
    if (mincore(huge_page, HUGE_PAGE_SIZE, states) == 0) {
        for (uint32_t page = 0; page < PAGES_PER_HUGE_PAGE; page++)
            count += states[page] & 1;
    }
    return count;
}

// What has not been touched at all costs nothing either way.
static bool is_dense(const Watch *watch) {
    size_t touched = 0, spanned = 0;
    for (size_t offset = 0; offset < watch->size; offset += HUGE_PAGE_SIZE) {
        uint32_t count = count_touched_pages(watch->start + offset);
        touched += count;
        spanned += count != 0 ? PAGES_PER_HUGE_PAGE : 0;
    }
    return touched != 0 && touched * DENSE_SHARE >= spanned;
}

static void give_huge_pages(const Watch *watch) {
    madvise(watch->start, watch->size, MADV_HUGEPAGE);
    for (size_t offset = 0; offset < watch->size; offset += HUGE_PAGE_SIZE) {
        if (count_touched_pages(watch->start + offset) != 0)
            madvise(watch->start + offset, HUGE_PAGE_SIZE, ADVICE_COLLAPSE);
    }
}

// Returns whether any is left undecided.
static bool look_at_all(void) {
    bool has_more = false;
    for (Watch *watch = watches; watch < watches + MOST_WATCHED; watch++) {
        if (LOAD_ACQUIRE(watch->size) == 0)
            continue;
        bool has_proved_dense = is_dense(watch);
        if (has_proved_dense)
            give_huge_pages(watch);
        if (has_proved_dense || ++watch->looks == MOST_LOOKS)
            STORE_RELEASE(watch->size, 0);
        else
            has_more = true;
    }
    return has_more;
}

static void *watch_arrays(UNUSED void *argument) {
    thread_become_helper("brisk density");
    for (uint64_t wait = FIRST_WAIT_NANOSECONDS;;) {
        uint32_t request = LOAD_ACQUIRE(request_count);
        futex_wait(&request_count, request, look_at_all() ? clock_now() + wait : NO_DEADLINE);
        wait = LOAD_ACQUIRE(request_count) != request ? FIRST_WAIT_NANOSECONDS : wait + wait / 4;
    }
    return NULL;
}

void density_watch(char *start, size_t size) {
    static bool is_started;
    if (size < SMALLEST_WATCHED)
        return;
    char *first = (char *)align_up((uintptr_t)start, HUGE_PAGE_SIZE);
    size = (size - (size_t)(first - start)) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
    // Pages that earlier objects have left tell nothing about this one.
    for (; size != 0 && count_touched_pages(first) != 0; size -= HUGE_PAGE_SIZE)
        first += HUGE_PAGE_SIZE;
    madvise(first, size, MADV_NOHUGEPAGE);
    Watch *watch = watches;
    while (watch < watches + MOST_WATCHED && LOAD_ACQUIRE(watch->size) != 0)
        watch++;
    if (watch == watches + MOST_WATCHED)
        return;
    watch->start = first;
    watch->looks = 0;
    STORE_RELEASE(watch->size, size);
    __atomic_fetch_add(&request_count, 1, __ATOMIC_SEQ_CST);
    if (is_started)
        futex_wake_all(&request_count);
    else
        is_started = thread_spawn(watch_arrays, NULL, 1);
}
