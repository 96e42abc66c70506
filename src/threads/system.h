// system.h: what threads and the heap ask of the kernel: futexes and address space.
#pragma once

#include "base/address_space.h"

// Deadlines are on the clock of clock_now.
#define NO_DEADLINE UINT64_MAX

// Sleeps while the word holds `expected`, and may wake early. False once the deadline has passed.
bool futex_wait(uint32_t *word, uint32_t expected, uint64_t deadline);
void futex_wake_all(uint32_t *word);
// Tells the kernel how many threads may sleep at once, a power of two. It takes some milliseconds.
void futex_expect_sleepers(size_t count);

// As address_space_take, but failure is fatal, so it is only for start-up.
void *reserve_memory(size_t size, const char *purpose);
// The same, for the memory from `before` bytes below an address that is a multiple of `alignment`, which it returns.
uintptr_t reserve_around_boundary(size_t before, size_t after, size_t alignment, const char *purpose);
