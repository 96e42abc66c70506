// wrap.h: names for the two ends of a call that fuzz.mk has the linker divert.
#pragma once

#define WRAPS(name) __asm__("__wrap_" #name)
#define REAL(name) __asm__("__real_" #name)
