// statistics.h: the counters that --stats prints.
#pragma once

#include "base/base.h"

// Columns: name, label, whether it counts nanoseconds.
#define STATISTICS(X)                                             \
    X(ASSEMBLIES, "assemblies loaded", false)                     \
    X(TYPES, "types loaded", false)                               \
    X(IL_BYTES, "IL bytes compiled", false)                       \
    X(BASELINE_METHODS, "baseline methods", false)                \
    X(BASELINE_BYTES, "baseline code bytes", false)               \
    X(BASELINE_TIME, "baseline compile time", true)               \
    X(OPTIMIZED_METHODS, "optimized methods", false)              \
    X(HURRIED_METHODS, "methods optimized in a hurry", false)     \
    X(OPTIMIZED_LOOPS, "optimized loop continuations", false)     \
    X(OPTIMIZED_REUSED, "optimized bodies from the cache", false) \
    X(OPTIMIZED_BYTES, "optimized code bytes", false)             \
    X(OPTIMIZED_TIME, "optimized compile time", true)             \
    X(SCRATCH_BYTES, "scratch bytes used", false)                 \
    X(OWN_SCRATCH_BYTES, "of those, for the program", false)      \
    X(EXITS, "deoptimizations", false)                            \
    X(RESUMPTIONS, "baseline resumptions compiled", false)        \
    X(OPTIMIZED_DROPPED, "optimized bodies dropped", false)       \
    X(DISPATCH_ONE_CLASS, "call sites bound to one class", false) \
    X(DISPATCH_GENERAL, "call sites gone general", false)         \
    X(EXCEPTIONS, "exceptions thrown", false)                     \
    X(MINOR_COLLECTIONS, "minor collections", false)              \
    X(FULL_COLLECTIONS, "full collections", false)                \
    X(COLLECTION_TIME, "collection time", true)

#define AS_ENUM(name, label, is_time) STATISTIC_##name,
typedef enum { STATISTICS(AS_ENUM) STATISTIC_COUNT } Statistic;
#undef AS_ENUM

extern uint64_t statistics[STATISTIC_COUNT];
// This thread's part of STATISTIC_SCRATCH_BYTES.
extern __thread size_t arena_bytes_released;

static inline void statistic_add(Statistic statistic, uint64_t amount) {
    __atomic_fetch_add(&statistics[statistic], amount, __ATOMIC_RELAXED);
}

// Nanoseconds on the monotonic clock.
uint64_t clock_now(void);
// Nanoseconds that this thread has run. It takes a system call.
uint64_t clock_of_thread(void);
