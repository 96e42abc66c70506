// draw.h: seeded random numbers.
#pragma once

#include <stdint.h>

// A number below the limit, by SplitMix64.
static inline uint32_t draw_below(uint64_t *random, uint32_t limit) {
    uint64_t bits = *random += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return limit == 0 ? 0 : (uint32_t)((bits ^ bits >> 31) % limit);
}
