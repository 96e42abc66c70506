// remainder.h: what fmod and fmodf give, several times sooner, on a processor that has CPU_FMA.
#pragma once

double double_remainder(double dividend, double divisor);
float float_remainder(float dividend, float divisor);
