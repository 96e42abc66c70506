#include "engine/crowding.h"

#include "base/statistics.h"

enum {
    // Several of the kernel's time slices.
    WINDOW_NANOSECONDS = 40 * 1000 * 1000,
    // One more busy thread than there are cores leaves the compiler two thirds of its time on two cores.
    LEAST_FREE_PERCENT = 80,
};

static bool is_crowded;

WorkTimes crowding_begin_work(void) {
    return (WorkTimes){clock_now(), clock_of_thread()};
}

void crowding_end_work(WorkTimes start) {
    static WorkTimes window;
    WorkTimes end = crowding_begin_work();
    window.wall += end.wall - start.wall;
    window.processor += end.processor - start.processor;
    if (window.wall < WINDOW_NANOSECONDS)
        return;
    STORE_RELEASE(is_crowded, window.processor * 100 < window.wall * LEAST_FREE_PERCENT);
    window = (WorkTimes){0};
}

bool cores_are_crowded(void) {
    return LOAD_ACQUIRE(is_crowded);
}
