// division.h: the multiplier and shift that stand for a constant divisor.
#pragma once

#include "base/base.h"

typedef struct {
    unsigned __int128 multiplier;
    int shift;
} Reciprocal;

// The smallest shift, from `least` up, at which rounding 2^shift / divisor up is exact for dividends below 2^bits.
Reciprocal find_reciprocal(uint64_t divisor, int bits, int least);
