// math.c: Math and MathF, which are the C library's functions.
#include <math.h>

#include "corelib/corelib.h"

#define BOTH_PRECISIONS(method, function) \
    {"Math." #method, function}, {        \
        "MathF." #method, function##f     \
    }

NATIVE_ENTRIES(math, BOTH_PRECISIONS(Acos, acos), BOTH_PRECISIONS(Acosh, acosh), BOTH_PRECISIONS(Asin, asin),
               BOTH_PRECISIONS(Asinh, asinh), BOTH_PRECISIONS(Atan, atan), BOTH_PRECISIONS(Atan2, atan2),
               BOTH_PRECISIONS(Atanh, atanh), BOTH_PRECISIONS(Cbrt, cbrt), BOTH_PRECISIONS(Ceiling, ceil),
               BOTH_PRECISIONS(Cos, cos), BOTH_PRECISIONS(Cosh, cosh), BOTH_PRECISIONS(Exp, exp),
               BOTH_PRECISIONS(Floor, floor), BOTH_PRECISIONS(FusedMultiplyAdd, fma), BOTH_PRECISIONS(Log, log),
               BOTH_PRECISIONS(Log10, log10), BOTH_PRECISIONS(Log2, log2), BOTH_PRECISIONS(ModF, modf),
               BOTH_PRECISIONS(Pow, pow), BOTH_PRECISIONS(Sin, sin), BOTH_PRECISIONS(SinCos, sincos),
               BOTH_PRECISIONS(Sinh, sinh), BOTH_PRECISIONS(Sqrt, sqrt), BOTH_PRECISIONS(Tan, tan),
               BOTH_PRECISIONS(Tanh, tanh));
