// cpu.h: the optional instruction sets that compiled code may use. SSE4.2 and POPCNT are taken for granted.
#pragma once

#include "base/base.h"

enum {
    CPU_AVX2 = 1 << 0, // With AVX: every vector instruction then takes its VEX form.
    CPU_BMI = 1 << 1,  // BMI1, BMI2 and LZCNT.
    CPU_FMA = 1 << 2,
    CPU_AES = 1 << 3, // With PCLMULQDQ.
};

// A cache file holds code for one value of this. Tests clear bits to reach the plainer encodings.
extern uint32_t cpu_features;

static inline bool cpu_has(uint32_t feature) {
    return (cpu_features & feature) != 0;
}
