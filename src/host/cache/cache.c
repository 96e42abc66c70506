// A child process does the saving. Its copy of memory is the state at one instant, however busy the other threads are,
// and that state is consistent if no lock was held. Being a copy of one thread among many, it must not call malloc.
#include "host/cache/cache.h"

#include "base/lock.h"
#include "base/options.h"
#include "base/region_layout.h"
#include "base/table.h"
#include "code/module_initializer.h"
#include "heap/heap.h"
#include "host/cache/cache_file.h"
#include "host/cache/cache_folder.h"
#include "host/cache/method_list.h"
#include "host/cache/saved_scan.h"
#include "jit/jit.h"
#include "threads/thread.h"
#include "types/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SNAPSHOT_ATTEMPTS = 20,
    // A file that the user has asked for is worth some seconds, in case a thread with a lock is waiting for a core.
    NAMED_SNAPSHOT_ATTEMPTS = 300,
    MICROSECONDS_BETWEEN_ATTEMPTS = 200,
    // Checking a larger one would cost a small program more than it saves.
    LARGEST_FRAMEWORKS_FILE = 16 << 20,
    // The rest of the ranges is left to the run.
    LARGEST_APPLICATION_FILE = 160 << 20,
    BYTES_PER_TOLERATED_BODY = 256 << 10,
    // A program that has run this many bodies gets a thread that saves, in case it never exits.
    BODIES_BEFORE_TIMER = 500,
    FIRST_TIMER_SECONDS = 5,
    LONGEST_TIMER_SECONDS = 3600,
    BACKGROUND_NICENESS = 10,
};
// The child's exit codes; any other is an errno.
enum { CHILD_DONE = 0, CHILD_FOUND_LOCKS_HELD = 254, CHILD_FOUND_STRAY_POINTER = 255 };

typedef struct {
    const char *path;
    uint64_t key;
} CacheFile;

// Saved with the file.
typedef struct {
    uint32_t snapshot_count;
    uint32_t failure_count; // How many methods of the last list the extending process could not compile.
} History;

typedef struct {
    uint32_t bodies;  // Of any tier.
    uint32_t methods; // Those of them that are baseline code and that a method list can name.
} Additions;

static CacheMode mode;
static const Application *application;
static CacheFile own_file;
static const char *cache_folder;
static bool has_own_file, has_saved;
static History *history;
static size_t borrowed_size; // Of the frameworks' file, if a program started from it.
static uint32_t bodies_seen;

static Lock lock; // Guards the arena, the list and `added`.
static Arena arena;
static LIST_OF(Method *) listed; // Those with new baseline code, and those that ran from the frameworks' file.
static Additions added, already_saved;

static size_t saved_size(void) {
    RegionLayout layout = region_layout();
    return layout.used[REGION_SAVED_DATA] + layout.used[REGION_SAVED_CODE];
}

static bool is_extending(void) {
    return mode == CACHE_EXTENDING_FRAMEWORKS || mode == CACHE_EXTENDING_APPLICATION;
}

static bool has_room(void) {
    return saved_size() < (mode == CACHE_EXTENDING_FRAMEWORKS ? LARGEST_FRAMEWORKS_FILE : LARGEST_APPLICATION_FILE);
}

static CacheFile file_in_folder(const char *folder, CacheScope scope) {
    uint64_t key = cache_file_key(application, scope);
    const char *name = scope == CACHE_APPLICATION ? basename(application->path) : application->frameworks.items[0].name;
    return (CacheFile){arena_format(&arena, "%s/%.64s-%016" PRIx64 ".cache", folder, name, key), key};
}

static bool load_from_folder(CacheFile file) {
    struct stat status;
    TRY(cache_file_load(file.path, file.key, application, &status) == CACHE_LOADED);
    cache_folder_note_use(file.path, &status);
    return true;
}

// Returns whether a file was loaded.
static bool start_from_folder(void) {
    const char *folder = cache_folder = cache_folder_find(&arena);
    if (folder == NULL) {
        mode = CACHE_OFF;
        return false;
    }
    if (is_extending())
        cache_folder_lock(folder);
    CacheScope scope = mode == CACHE_EXTENDING_FRAMEWORKS ? CACHE_FRAMEWORKS : CACHE_APPLICATION;
    own_file = file_in_folder(folder, scope);
    has_own_file = load_from_folder(own_file);
    if (has_own_file || mode != CACHE_AUTOMATIC || !load_from_folder(file_in_folder(folder, CACHE_FRAMEWORKS)))
        return has_own_file;
    borrowed_size = saved_size();
    return true;
}

static bool start_from_named_file(const char *path, Error *error) {
    // The program may change its working folder before the file is saved.
    char *folder = path[0] == '/' ? NULL : get_current_dir_name();
    own_file = (CacheFile){folder != NULL ? arena_format(&arena, "%s/%s", folder, path) : path,
                           cache_file_key(application, CACHE_APPLICATION)};
    free(folder);
    struct stat status;
    CacheLoad outcome = cache_file_load(path, own_file.key, application, &status);
    has_own_file = outcome == CACHE_LOADED;
    return outcome != CACHE_OF_ANOTHER_KIND ||
           error_set(error, ERROR_ARGUMENT,
                     "%s is not a cache file that you can read; remove it, or give --cache another name", path);
}

bool cache_start(CacheMode chosen_mode, const Application *running, Error *error) {
    mode = chosen_mode;
    application = running;
    if (mode == CACHE_NAMED_FILE)
        TRY(start_from_named_file(options.cache_path, error));
    bool is_loaded = mode == CACHE_NAMED_FILE ? has_own_file : mode != CACHE_OFF && start_from_folder();
    if (!is_loaded)
        region_initialize();
    history = region_root("cache history", sizeof *history);
    return true;
}

// A failure leaves no trace in saved data, and its name may be a user's text.
void cache_note_search(const char *name, const char *path) {
    if (mode != CACHE_OFF && path != NULL)
        cache_file_note_search(name, path);
}

static bool is_verifying(void) {
    return options.verify || IS_CHECKED_BUILD;
}

static int write_snapshot(void) {
    method_code_detach_vtables();
    loader_drop_transient_assemblies();
    tables_drop_transient_records();
    history->snapshot_count += !is_extending();
    if (is_verifying() && !saved_scan_is_clean())
        return CHILD_FOUND_STRAY_POINTER;
    return cache_file_write(own_file.path, own_file.key);
}

// Unlike fork, a bare clone runs no handlers and raises no SIGCHLD, which the class library would act on.
static pid_t copy_process(void) {
    return (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
}

// The terminal's signals are not for this process, and the next program should not wait for it.
static void move_to_background(void) {
    setsid();
    sigset_t no_signals;
    sigemptyset(&no_signals);
    sigprocmask(SIG_SETMASK, &no_signals, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    setpriority(PRIO_PROCESS, 0, BACKGROUND_NICENESS);
}

// Starts a process that compiles the listed methods again. The list becomes its standard input, because the standard
// descriptors are closed.
static void start_extending(CacheScope scope) {
    if (copy_process() != 0)
        return;
    int list = memfd_create("brisk-methods", 0);
    if (list != STDIN_FILENO || open("/dev/null", O_WRONLY) != STDOUT_FILENO || dup(STDOUT_FILENO) != STDERR_FILENO)
        _exit(EXIT_FAILURE);
    for (uint32_t index = 0; index < listed.count; index++)
        method_list_write(list, listed.items[index], application, scope);
    execl(options.command_path, "brisk", "cache",
          scope == CACHE_FRAMEWORKS ? "extend-frameworks" : "extend-application", application->path, NULL);
    _exit(EXIT_FAILURE);
}

// Otherwise a process that has not run the program makes its file, from a list of methods. That is needed once the
// program has answered a reference itself, and it keeps what other programs put in the frameworks' file out of this
// one.
static bool takes_snapshot(void) {
    return region_may_be_saved() && saved_size() >= 2 * borrowed_size;
}

static int work_in_child(void) {
    if (locks_held != 0)
        return CHILD_FOUND_LOCKS_HELD;
    if (mode == CACHE_NAMED_FILE)
        return takes_snapshot() ? write_snapshot() : CHILD_DONE;
    move_to_background();
    int outcome = CHILD_DONE;
    if (takes_snapshot())
        outcome = write_snapshot();
    else
        start_extending(CACHE_APPLICATION);
    start_extending(CACHE_FRAMEWORKS);
    return outcome;
}

static int save_in_child(bool waits) {
    heap_set_inherited(is_verifying());
    pid_t child = copy_process();
    if (child == 0)
        _exit(work_in_child());
    int cause = errno, status = 0;
    heap_set_inherited(true);
    if (child < 0 || (waits && TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) < 0))
        return child < 0 ? cause : errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

typedef struct {
    bool waits;
    int outcome;
} Attempt;

// A child with the program's open files would keep its pipes, ports and file locks past their closing, if only until it
// first ran. So it comes from a thread that has none.
static void *save_without_open_files(void *argument) {
    Attempt *attempt = argument;
    if (close_range(0, ~0U, CLOSE_RANGE_UNSHARE) != 0)
        return NULL;
    cache_folder_begin_save(cache_folder);
    attempt->outcome = save_in_child(attempt->waits);
    return NULL;
}

static int attempt_to_save(bool waits) {
    if (LOAD_ACQUIRE(locks_held) != 0)
        return CHILD_FOUND_LOCKS_HELD;
    if (mode == CACHE_NAMED_FILE)
        return save_in_child(waits);
    Attempt attempt = {waits, CHILD_DONE};
    pthread_t thread;
    pthread_attr_t attributes;
    sigset_t signals;
    sigfillset(&signals);
    pthread_attr_init(&attributes);
    if (pthread_attr_setsigmask_np(&attributes, &signals) == 0 &&
        pthread_create(&thread, &attributes, save_without_open_files, &attempt) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return attempt.outcome;
}

// A save takes time by the size of the file, so the folder's files wait until the additions would repay it. The bar
// rises with each save, or a program that optimizes a few methods anew in every run would grow its file for ever.
static bool is_worth_saving(Additions fresh) {
    if (mode == CACHE_OFF || !has_room())
        return false;
    bool is_first_save = !LOAD_ACQUIRE(has_saved);
    if (is_first_save && !has_own_file)
        return true;
    if (mode == CACHE_NAMED_FILE)
        return fresh.bodies != 0;
    size_t tolerated = saved_size() / BYTES_PER_TOLERATED_BODY + history->snapshot_count;
    if (!takes_snapshot())
        return fresh.methods > tolerated + history->failure_count;
    return fresh.bodies > tolerated || (is_first_save && history->snapshot_count == 0);
}

static int save_additions(bool waits) {
    Additions now = {LOAD_ACQUIRE(added.bodies), LOAD_ACQUIRE(added.methods)};
    if (!is_worth_saving((Additions){now.bodies - already_saved.bodies, now.methods - already_saved.methods}) ||
        (mode == CACHE_AUTOMATIC && access(cache_folder, W_OK) != 0))
        return CHILD_DONE;
    int outcome = attempt_to_save(waits);
    int attempts = mode == CACHE_NAMED_FILE ? NAMED_SNAPSHOT_ATTEMPTS : SNAPSHOT_ATTEMPTS;
    for (int attempt = 1; outcome == CHILD_FOUND_LOCKS_HELD && attempt < attempts; attempt++) {
        usleep(MICROSECONDS_BETWEEN_ATTEMPTS * attempt);
        outcome = attempt_to_save(waits);
    }
    if (outcome != CHILD_FOUND_LOCKS_HELD) {
        already_saved = now;
        STORE_RELEASE(has_saved, true);
    }
    return outcome;
}

bool cache_save(Error *error) {
    int outcome = save_additions(mode == CACHE_NAMED_FILE);
    if (outcome == CHILD_FOUND_STRAY_POINTER)
        fatal("the saved data points at memory that a later run would not have; see base/region.h");
    return outcome == CHILD_DONE || mode != CACHE_NAMED_FILE ||
           error_set(error, ERROR_FILE_LOAD, "%s was not saved: %s", own_file.path,
                     outcome == CHILD_FOUND_LOCKS_HELD ? "other threads were still loading code" : strerror(outcome));
}

// With every signal blocked, it neither takes one meant for the program nor is woken early.
static void *save_from_time_to_time(UNUSED void *argument) {
    thread_become_helper("brisk saver");
    for (unsigned seconds = FIRST_TIMER_SECONDS;; seconds = MINIMUM(4 * seconds, (unsigned)LONGEST_TIMER_SECONDS)) {
        sleep(seconds);
        save_additions(true);
    }
    return NULL;
}

static void count_body(void) {
    // If the system refuses the thread, the save at exit remains.
    UNUSED bool is_started = __atomic_add_fetch(&bodies_seen, 1, __ATOMIC_RELAXED) == BODIES_BEFORE_TIMER &&
                             mode == CACHE_AUTOMATIC && thread_spawn(save_from_time_to_time, NULL, 0);
}

void cache_note_compiled(const CodeInfo *code) {
    if (mode == CACHE_OFF || is_transient(code))
        return;
    lock_acquire(&lock);
    added.bodies++;
    if (code->tier == TIER_BASELINE && code->method->token != 0) {
        added.methods++;
        LIST_PUSH(&arena, listed, code->method);
    }
    lock_release(&lock);
    count_body();
}

void cache_note_entered(Method *method) {
    if (borrowed_size != 0 && !is_transient(method)) {
        lock_acquire(&lock);
        LIST_PUSH(&arena, listed, method);
        lock_release(&lock);
    }
    count_body();
}

// Sets `is_new` if the method had no code before.
static bool compile_next_method(Reader *reader, bool *is_new) {
    Method *method;
    const CodeInfo *code;
    Error error;
    TRY(method_list_read(reader, &method, &error));
    if (method_code(method)->baseline != NULL)
        return true;
    TRY(module_find_initialized_type(method->owner->assembly, &method->code->module_type, &error) &&
        jit_compile(method, TIER_BASELINE, &code, &error));
    *is_new = true;
    return true;
}

// Returns whether the file should be written.
static bool compile_listed_methods(int list) {
    off_t size = lseek(list, 0, SEEK_END);
    const uint8_t *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, list, 0) : MAP_FAILED;
    TRY(bytes != MAP_FAILED);
    bool has_changed = false;
    uint32_t failures = 0;
    for (Reader reader = {bytes, bytes + size}; reader_remaining(&reader) != 0 && has_room();)
        failures += !compile_next_method(&reader, &has_changed);
    has_changed |= mode == CACHE_EXTENDING_APPLICATION && failures > history->failure_count;
    history->failure_count = failures;
    return has_changed;
}

void cache_extend(void) {
    if (is_extending() && compile_listed_methods(STDIN_FILENO) && region_may_be_saved())
        write_snapshot();
    cache_folder_trim();
}
