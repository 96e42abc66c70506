// idle_workers.c: a pool thread wipes its dead stack before it waits for work, so that the last work item's
// objects and code can go while it is idle.
#include "corelib/corelib.h"
#include "host/wrapper.h"
#include "threads/thread.h"

static bool wrap_wait(Method *method, MethodBody **result, Error *error) {
    return wrapper_with_prelude("Host.WipeDeadStack", method, result, error);
}

REPLACE_METHOD("LowLevelLifoSemaphore", "Wait", 2, wrap_wait);
NATIVE_ENTRIES(idle_workers, {"Host.WipeDeadStack", thread_wipe_dead_stack});
