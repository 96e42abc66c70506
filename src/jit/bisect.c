#include "jit/bisect.h"

#include "base/options.h"

#include <stdio.h>

static uint32_t steps_taken;
static _Thread_local const Method *current_method;

// The last step is announced before it is taken, as it may be the one that crashes.
static bool take_step(const char *action, const char *pass) {
    if (!options.is_bisecting)
        return true;
    uint32_t step = __atomic_add_fetch(&steps_taken, 1, __ATOMIC_RELAXED);
    if (step == options.bisect_limit) {
        Arena arena = {0};
        (void)fprintf(stderr, "brisk: step %u is %s%s on %s\n", step, action, pass,
                      current_method != NULL ? method_display_name(&arena, (Method *)current_method) : "a stub");
        arena_release(&arena);
    }
    return step <= options.bisect_limit;
}

bool bisect_allows_method(const Method *method) {
    // The collector scans thread-local variables with the stack, so this would keep a collectible method alive.
    if (options.is_bisecting)
        current_method = method;
    return take_step("the optimizing tier", "");
}

bool bisect_allows_pass(const char *name) {
    return take_step("the pass ", name);
}
