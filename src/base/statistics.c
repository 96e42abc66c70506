#include "base/statistics.h"

#include <time.h>

uint64_t statistics[STATISTIC_COUNT];

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_of_thread(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}
