// waits.c: events, semaphores and mutexes in the shape of Win32, which is how CoreLib asks for them. A handle is the
// address of a Waitable, and errors travel as Win32 codes in errno.
#include "corelib/corelib.h"
#include "engine/engine.h"
#include "heap/values.h"
#include "threads/named_mutex.h"
#include "types/known.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WIN32_FILE_NOT_FOUND = 2,
    WIN32_NOT_ENOUGH_MEMORY = 8,
    WIN32_OPEN_FAILED = 110,
    WIN32_INVALID_NAME = 123,
    WIN32_ALREADY_EXISTS = 183,
    WIN32_NAME_TOO_LONG = 206,
    WIN32_NOT_OWNER = 288,
    WIN32_TOO_MANY_POSTS = 298,
};
enum { EVENT_IS_MANUAL = 1, EVENT_IS_SET = 2 };

static int32_t succeed_or(bool has_succeeded, int win32_error) {
    errno = has_succeeded ? 0 : win32_error;
    return has_succeeded;
}

static Waitable *new_waitable(Waitable initial) {
    Waitable *waitable = malloc(sizeof *waitable);
    if (succeed_or(waitable != NULL, WIN32_NOT_ENOUGH_MEMORY))
        *waitable = initial;
    return waitable;
}

// CoreLib itself refuses names for events and semaphores.
static Waitable *create_event(UNUSED void *security, UNUSED const uint16_t *name, uint32_t flags) {
    WaitableKind kind = (flags & EVENT_IS_MANUAL) != 0 ? WAITABLE_MANUAL_EVENT : WAITABLE_AUTOMATIC_EVENT;
    return new_waitable((Waitable){.kind = kind, .count = (flags & EVENT_IS_SET) != 0});
}

static Waitable *create_semaphore(UNUSED void *security, int32_t count, int32_t maximum) {
    return new_waitable((Waitable){.kind = WAITABLE_SEMAPHORE, .count = count, .maximum = maximum});
}

static Waitable *open_named_mutex(const uint16_t *name, bool may_create, bool is_owned, char *details,
                                  uint32_t capacity) {
    static const int win32_errors[] = {
        [NAMED_MUTEX_OPENED] = WIN32_ALREADY_EXISTS, [NAMED_MUTEX_NOT_FOUND] = WIN32_FILE_NOT_FOUND,
        [NAMED_MUTEX_BAD_NAME] = WIN32_INVALID_NAME, [NAMED_MUTEX_LONG_NAME] = WIN32_NAME_TOO_LONG,
        [NAMED_MUTEX_FAILED] = WIN32_OPEN_FAILED,
    };
    Arena arena = {0};
    Waitable *mutex = NULL;
    NamedMutexStatus status = named_mutex_open(utf16_text_to_utf8(&arena, name), may_create, is_owned, &mutex);
    (void)snprintf(details, capacity, "%s", status == NAMED_MUTEX_FAILED ? strerror(errno) : "");
    arena_release(&arena);
    errno = win32_errors[status];
    return mutex;
}

static Waitable *create_mutex(int32_t is_owned, const uint16_t *name, UNUSED int32_t is_for_this_user, char *details,
                              uint32_t capacity) {
    if (name != NULL && name[0] != 0)
        return open_named_mutex(name, true, is_owned, details, capacity);
    Waitable *mutex = new_waitable((Waitable){.kind = WAITABLE_MUTEX});
    if (mutex != NULL && is_owned)
        wait_for_objects(&mutex, 1, 0, WAIT_UNINTERRUPTIBLE);
    return mutex;
}

static Waitable *open_mutex(const uint16_t *name, UNUSED int32_t is_for_this_user, char *details, uint32_t capacity) {
    return open_named_mutex(name, false, false, details, capacity);
}

static int32_t close_handle(Waitable *waitable) {
    if (waitable->kind == WAITABLE_NAMED_MUTEX) {
        named_mutex_close(waitable);
        return true;
    }
    if (waitable->kind == WAITABLE_MUTEX)
        mutex_disown(waitable);
    free(waitable);
    return true;
}

static int32_t set_event(Waitable *event) {
    event_set(event);
    return true;
}

static int32_t reset_event(Waitable *event) {
    event_reset(event);
    return true;
}

static int32_t release_semaphore(Waitable *semaphore, int32_t count, int32_t *previous) {
    int32_t ignored;
    return succeed_or(semaphore_release(semaphore, count, previous != NULL ? previous : &ignored),
                      WIN32_TOO_MANY_POSTS);
}

static int32_t release_mutex(Waitable *mutex) {
    return succeed_or(mutex->kind == WAITABLE_MUTEX ? mutex_release(mutex) : named_mutex_release(mutex),
                      WIN32_NOT_OWNER);
}

static int32_t wait_and_report(Waitable *const *objects, uint32_t count, int32_t timeout, unsigned flags) {
    int result = objects[0]->kind == WAITABLE_NAMED_MUTEX ? named_mutex_wait(objects[0], timeout)
                                                          : wait_for_objects(objects, count, timeout, flags);
    if (result == WAIT_INTERRUPTED)
        raise_error(ERROR_THREAD_INTERRUPTED, NULL);
    return result;
}

static int32_t wait_one(Waitable *object, int32_t timeout, int32_t is_trivial) {
    return wait_and_report(&object, 1, timeout, is_trivial ? WAIT_UNINTERRUPTIBLE : 0);
}

static int32_t wait_one_at_front(Waitable *object, int32_t timeout) {
    return wait_for_objects(&object, 1, timeout, WAIT_UNINTERRUPTIBLE | WAIT_AT_FRONT);
}

static int32_t wait_multiple(Waitable *const *objects, int32_t count, int32_t needs_all, int32_t timeout) {
    for (int32_t index = 0; count > 1 && index < count; index++) {
        if (objects[index]->kind == WAITABLE_NAMED_MUTEX) {
            engine_raise_new(ERROR_PLATFORM_NOT_SUPPORTED,
                             "Wait operations on multiple wait handles including a named synchronization primitive "
                             "are not supported on this platform.");
            return 0;
        }
        for (int32_t earlier = 0; needs_all && earlier < index; earlier++)
            TRY_OR_RAISE(objects[earlier] != objects[index] || error_set_kind(error, ERROR_DUPLICATE_WAIT_OBJECT), 0);
    }
    return wait_and_report(objects, count, timeout, needs_all ? WAIT_FOR_ALL : 0);
}

static int32_t signal_and_wait(Waitable *signalled, Waitable *awaited, int32_t timeout) {
    if (signalled->kind == WAITABLE_SEMAPHORE) {
        if (!release_semaphore(signalled, 1, NULL))
            return WIN32_TOO_MANY_POSTS;
    } else if (signalled->kind < WAITABLE_SEMAPHORE) {
        event_set(signalled);
    } else if (!release_mutex(signalled)) {
        engine_raise_new(ERROR_APPLICATION, "Attempt to release mutex not owned by caller.\n (0x80070120)");
        return 0;
    }
    return wait_one(awaited, timeout, false);
}

// Only for the codes above that CoreLib has no text of its own for; it words any other as an unknown error.
static int32_t format_message(UNUSED int32_t flags, UNUSED void *source, uint32_t code, UNUSED int32_t language,
                              uint16_t *units, int32_t capacity) {
    const char *text = code == WIN32_NOT_ENOUGH_MEMORY ? "Not enough storage is available to process this command."
                       : code == WIN32_OPEN_FAILED     ? "The system cannot open the device or file specified."
                       : code == WIN32_INVALID_NAME
                           ? "The filename, directory name, or volume label syntax is incorrect."
                           : "";
    int32_t length = 0;
    for (; text[length] != '\0' && length < capacity; length++)
        units[length] = (uint8_t)text[length];
    errno = 0;
    return length;
}

NATIVE_ENTRIES(waits, {"FormatMessageW", format_message}, {"CreateEventExW", create_event},
               {"CreateSemaphoreExW", create_semaphore}, {"PAL_CreateMutexW", create_mutex},
               {"PAL_OpenMutexW", open_mutex}, {"CloseHandle", close_handle}, {"SetEvent", set_event},
               {"ResetEvent", reset_event}, {"ReleaseSemaphore", release_semaphore}, {"ReleaseMutex", release_mutex},
               {"WaitHandle_WaitOneCore", wait_one}, {"WaitHandle_WaitOnePrioritized", wait_one_at_front},
               {"WaitHandle_WaitMultipleIgnoringSyncContext", wait_multiple},
               {"WaitHandle_SignalAndWait", signal_and_wait});
