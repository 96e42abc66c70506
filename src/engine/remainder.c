#include "engine/remainder.h"

#include <math.h>

// Below this, every whole number is a double.
#define LARGEST_QUOTIENT 0x1p53

// Rounding makes the whole quotient right or one too large. Either way, what is left is smaller than the divisor and a
// multiple of its last place, so the fused operation gives it exactly.
__attribute__((target("fma"))) double double_remainder(double dividend, double divisor) {
    double size = fabs(dividend), step = fabs(divisor), quotient = size / step;
    // Also for a zero divisor, an infinity and a NaN.
    if (!(quotient < LARGEST_QUOTIENT && step < INFINITY))
        return fmod(dividend, divisor);
    double left = fma(-(double)(long)quotient, step, size);
    return copysign(left < 0 ? left + step : left, dividend);
}

float float_remainder(float dividend, float divisor) {
    return (float)double_remainder(dividend, divisor);
}
