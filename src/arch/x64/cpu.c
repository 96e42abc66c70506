#include "arch/x64/cpu.h"

#include <sys/platform/x86.h>

uint32_t cpu_features;

// glibc has asked the processor already, and under a hypervisor each CPUID of our own would cost tens of microseconds.
__attribute__((constructor)) static void detect_features(void) {
    if (CPU_FEATURE_ACTIVE(AVX2))
        cpu_features |= CPU_AVX2 | (CPU_FEATURE_ACTIVE(FMA) ? CPU_FMA : 0);
    if (CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(LZCNT))
        cpu_features |= CPU_BMI;
    if (CPU_FEATURE_ACTIVE(AES) && CPU_FEATURE_ACTIVE(PCLMULQDQ))
        cpu_features |= CPU_AES;
}
