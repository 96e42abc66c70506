#include "jit/explain.h"

void (*jit_explanation_hook)(const Explanation *explanation);

const char *reason_text(Reason reason) {
#define X(name, weight, text) text,
    static const char *const texts[REASON_COUNT + 1] = {
#include "jit/reasons.def"
    };
#undef X
    return texts[reason];
}

Weight reason_weight(Reason reason) {
#define X(name, weight, text) WEIGHT_##weight,
    static const Weight weights[REASON_COUNT] = {
#include "jit/reasons.def"
    };
#undef X
    return weights[reason];
}
