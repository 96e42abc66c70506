#include "jit/explain.h"

void (*jit_explanation_hook)(const Explanation *explanation);

const char *reason_text(Reason reason) {
#define X(name, text) text,
    static const char *const texts[REASON_COUNT + 1] = {
#include "jit/reasons.def"
    };
#undef X
    return texts[reason];
}
