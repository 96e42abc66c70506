// crowding.h: whether the compiler thread has a core to itself, or takes its time from threads that have work to do.
#pragma once

#include "base/base.h"

typedef struct {
    uint64_t wall, processor;
} WorkTimes;

// The compiler thread brackets each stretch of work with these.
WorkTimes crowding_begin_work(void);
void crowding_end_work(WorkTimes start);

// Whether it has lately had to wait for a core. Any thread may ask.
bool cores_are_crowded(void);
