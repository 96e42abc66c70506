// sampler.h: finds where a program spends its time, by interrupting the threads that are running managed code.
#pragma once

#include "code/code_info.h"

typedef struct {
    CodeAddress address;
    uint32_t count;
} Sample;

typedef struct {
    LIST_OF(Sample) places; // In compiled code, by ascending address.
    uint32_t in_code, in_runtime;
} Samples;

// It takes SIGPROF.
MUST_USE bool sampler_start(Error *error);
Samples sampler_stop(Arena *arena);

uint32_t samples_between(const Samples *samples, CodeAddress start, CodeAddress end);
