// base.h: the macros and integer types that every file uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MUST_USE __attribute__((warn_unused_result))
#define NO_RETURN __attribute__((noreturn))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MINIMUM(left, right) ((left) < (right) ? (left) : (right))
#define MAXIMUM(left, right) ((left) > (right) ? (left) : (right))

// Lazily filled fields are published with release order and read with acquire order, so readers need no lock.
#define LOAD_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)

// Prints "brisk: " and the message on standard error, then aborts.
NO_RETURN PRINTF_LIKE(1) void fatal(const char *format, ...);

// Broken invariants. CHECK is always on; ASSERT, for hot paths, only in checked builds.
#define CHECK(condition) \
    (LIKELY(condition) ? (void)0 : fatal("%s:%d: %s does not hold", __FILE__, __LINE__, #condition))
#define UNREACHABLE() fatal("%s:%d: reached a case that cannot happen", __FILE__, __LINE__)
#ifdef BRISK_CHECKED
#define IS_CHECKED_BUILD true
#else
#define IS_CHECKED_BUILD false
#endif
#define ASSERT(condition) (IS_CHECKED_BUILD ? CHECK(condition) : (void)0)

enum { MEGABYTE = 1 << 20, SYSTEM_PAGE_SIZE = 4096, HUGE_PAGE_SIZE = 2 * MEGABYTE };
enum { NANOSECONDS_PER_SECOND = 1000000000 };

// The address of machine code.
typedef uintptr_t CodeAddress;

// `alignment` is a power of two.
static inline size_t align_up(size_t value, size_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline bool fits_int32(int64_t value) {
    return value == (int32_t)value;
}

static inline bool text_equals(const char *left, const char *right) {
    return left[0] == right[0] && strcmp(left, right) == 0;
}
