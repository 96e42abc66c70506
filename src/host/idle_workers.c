// idle_workers.c: a pool thread wipes its dead stack before it waits for work.
//
// Stacks are scanned conservatively, and the frames of a wait have slots that they never write. Those would go on
// showing the collector the last work item's objects and code, for as long as the thread is idle.
#include "corelib/corelib.h"
#include "host/wrapper.h"

enum { DEEPEST_WAIT = 8192 };

static void wipe_dead_stack(void) {
    char below[DEEPEST_WAIT];
    explicit_bzero(below, sizeof below);
}

static bool wrap_wait(Method *method, MethodBody **result, Error *error) {
    return wrapper_with_prelude("Host.WipeDeadStack", method, result, error);
}

REPLACE_METHOD("LowLevelLifoSemaphore", "Wait", 2, wrap_wait);
NATIVE_ENTRIES(idle_workers, {"Host.WipeDeadStack", wipe_dead_stack});
