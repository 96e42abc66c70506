// Every open handle holds a shared lock on the mutex's file, so whoever gets an exclusive one is alone with it. A lock
// on the folder keeps opening and closing apart.
#include "threads/named_mutex.h"

#include "base/statistics.h"
#include "threads/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { LONGEST_NAME = 255, INTERRUPT_POLL_NANOSECONDS = 50000000 };

typedef struct {
    Waitable waitable; // Its count is how often threads of this process hold the mutex through this handle.
    pthread_mutex_t *shared;
    int file;
    char file_name[64];
} NamedMutex;

// Returns the folder's descriptor, whose closing unlocks it, or -1.
static int lock_folder(void) {
    char path[64];
    (void)snprintf(path, sizeof path, "/tmp/.brisk-mutexes-%u", geteuid());
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return -1;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return -1;
    struct stat status;
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() && (status.st_mode & 077) == 0 &&
        TEMP_FAILURE_RETRY(flock(folder, LOCK_EX)) == 0)
        return folder;
    close(folder);
    errno = EACCES;
    return -1;
}

static void initialize_shared(pthread_mutex_t *shared) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    CHECK(pthread_mutex_init(shared, &attributes) == 0);
    pthread_mutexattr_destroy(&attributes);
}

static NamedMutexStatus map_file(NamedMutex *mutex, int folder, bool may_create, bool is_owned) {
    bool is_new = flock(mutex->file, LOCK_EX | LOCK_NB) == 0;
    if (is_new && !may_create) {
        unlinkat(folder, mutex->file_name, 0);
        return NAMED_MUTEX_NOT_FOUND;
    }
    if (flock(mutex->file, LOCK_SH) != 0 || (is_new && ftruncate(mutex->file, sizeof(pthread_mutex_t)) != 0))
        return NAMED_MUTEX_FAILED;
    mutex->shared = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED, mutex->file, 0);
    if (mutex->shared == MAP_FAILED)
        return NAMED_MUTEX_FAILED;
    if (!is_new)
        return NAMED_MUTEX_OPENED;
    initialize_shared(mutex->shared);
    mutex->waitable.count = is_owned && pthread_mutex_lock(mutex->shared) == 0;
    return NAMED_MUTEX_CREATED;
}

static NamedMutexStatus open_file(NamedMutex *mutex, bool may_create, bool is_owned) {
    int folder = lock_folder();
    if (folder < 0)
        return NAMED_MUTEX_FAILED;
    mutex->file = openat(folder, mutex->file_name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    NamedMutexStatus status = mutex->file < 0 ? NAMED_MUTEX_FAILED : map_file(mutex, folder, may_create, is_owned);
    int saved_errno = errno;
    if (status > NAMED_MUTEX_OPENED && mutex->file >= 0)
        close(mutex->file);
    close(folder);
    errno = saved_errno;
    return status;
}

static bool skip_prefix(const char **name, const char *prefix) {
    bool has_prefix = strncmp(*name, prefix, strlen(prefix)) == 0;
    *name += has_prefix ? strlen(prefix) : 0;
    return has_prefix;
}

NamedMutexStatus named_mutex_open(const char *name, bool may_create, bool is_owned, Waitable **result) {
    bool is_global = skip_prefix(&name, "Global\\");
    if (!is_global)
        skip_prefix(&name, "Local\\");
    if (strlen(name) > LONGEST_NAME)
        return NAMED_MUTEX_LONG_NAME;
    if (*name == '\0' || strpbrk(name, "\\/") != NULL)
        return NAMED_MUTEX_BAD_NAME;

    NamedMutex *mutex = calloc(1, sizeof *mutex);
    if (mutex == NULL)
        return NAMED_MUTEX_FAILED;
    mutex->waitable.kind = WAITABLE_NAMED_MUTEX;
    XXH128_hash_t hash = XXH3_128bits(name, strlen(name));
    (void)snprintf(mutex->file_name, sizeof mutex->file_name, "%d-%016lx%016lx", is_global ? -1 : getsid(0),
                   hash.high64, hash.low64);
    NamedMutexStatus status = open_file(mutex, may_create, is_owned);
    if (status > NAMED_MUTEX_OPENED)
        free(mutex);
    else
        *result = &mutex->waitable;
    return status;
}

void named_mutex_close(Waitable *waitable) {
    NamedMutex *mutex = (NamedMutex *)waitable;
    int folder = lock_folder();
    if (folder >= 0 && flock(mutex->file, LOCK_EX | LOCK_NB) == 0)
        unlinkat(folder, mutex->file_name, 0);
    // A mapping would keep the file's lock. And the kernel's list of the owner's mutexes runs through this one.
    flock(mutex->file, LOCK_UN);
    if (LOAD_ACQUIRE(waitable->count) <= 0)
        munmap(mutex->shared, sizeof(pthread_mutex_t));
    close(mutex->file);
    if (folder >= 0)
        close(folder);
    free(mutex);
}

static int lock_until(pthread_mutex_t *shared, uint64_t deadline) {
    struct timespec until = {deadline / NANOSECONDS_PER_SECOND, deadline % NANOSECONDS_PER_SECOND};
    NativeScope scope;
    thread_enter_native(&scope);
    int status = pthread_mutex_clocklock(shared, CLOCK_MONOTONIC, &until);
    thread_leave_native();
    return status;
}

int named_mutex_wait(Waitable *waitable, int32_t timeout) {
    pthread_mutex_t *shared = ((NamedMutex *)waitable)->shared;
    for (uint64_t deadline = deadline_after(timeout); !thread_take_interrupt();) {
        uint64_t next_poll = clock_now() + INTERRUPT_POLL_NANOSECONDS;
        int status = lock_until(shared, MINIMUM(deadline, next_poll));
        if (status == ETIMEDOUT && deadline <= next_poll)
            return WAIT_TIMED_OUT;
        if (status == ETIMEDOUT)
            continue;
        CHECK(status == 0 || (status == EOWNERDEAD && pthread_mutex_consistent(shared) == 0));
        __atomic_fetch_add(&waitable->count, 1, __ATOMIC_SEQ_CST);
        return status == 0 ? 0 : WAIT_ABANDONED;
    }
    return WAIT_INTERRUPTED;
}

bool named_mutex_release(Waitable *waitable) {
    if (pthread_mutex_unlock(((NamedMutex *)waitable)->shared) != 0)
        return false;
    __atomic_fetch_sub(&waitable->count, 1, __ATOMIC_SEQ_CST);
    return true;
}
