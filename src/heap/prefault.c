#include "heap/prefault.h"

#include "heap/space.h"

#include <sys/mman.h>

static uint32_t request_count;
static char *wanted_start, *wanted_end;

// From the far end, so that it does not work on the same page as a collection that has caught up with it.
static void *touch_pages(UNUSED void *argument) {
    thread_become_helper("brisk pages");
    for (;;) {
        uint32_t request = LOAD_ACQUIRE(request_count);
        char *start = LOAD_ACQUIRE(wanted_start), *end = LOAD_ACQUIRE(wanted_end);
        // A kernel before 5.14 refuses, which changes only the speed.
        for (; end > start && LOAD_ACQUIRE(request_count) == request; end -= HUGE_PAGE_SIZE)
            madvise(end - HUGE_PAGE_SIZE, HUGE_PAGE_SIZE, MADV_POPULATE_WRITE);
        futex_wait(&request_count, request, NO_DEADLINE);
    }
    return NULL;
}

void prefault(char *start, size_t size) {
    static bool is_started;
    if (processor_count() == 1)
        return;
    STORE_RELEASE(wanted_start, (char *)align_up((uintptr_t)start, HUGE_PAGE_SIZE));
    STORE_RELEASE(wanted_end, (char *)align_up((uintptr_t)start + size, HUGE_PAGE_SIZE));
    __atomic_fetch_add(&request_count, 1, __ATOMIC_SEQ_CST);
    if (is_started)
        futex_wake_all(&request_count);
    else
        is_started = thread_spawn(touch_pages, NULL, 1);
}
