// named_mutex.h: mutexes that one user's processes share by name. Each is a robust mutex in a mapped file, so the
// kernel tells the next owner when one has died. It exists for as long as some process has it open.
#pragma once

#include "threads/wait.h"

typedef enum {
    NAMED_MUTEX_CREATED,
    NAMED_MUTEX_OPENED,
    NAMED_MUTEX_NOT_FOUND,
    NAMED_MUTEX_BAD_NAME,
    NAMED_MUTEX_LONG_NAME,
    NAMED_MUTEX_FAILED, // See errno.
} NamedMutexStatus;

// A name may start with "Global\", or with "Local\", which is the default and means this login session. `is_owned`
// applies only to a mutex that this call creates.
NamedMutexStatus named_mutex_open(const char *name, bool may_create, bool is_owned, Waitable **result);
void named_mutex_close(Waitable *waitable);
// In managed mode, with the results of wait_for_objects.
int named_mutex_wait(Waitable *waitable, int32_t timeout);
// False if the calling thread is not the owner.
MUST_USE bool named_mutex_release(Waitable *waitable);
