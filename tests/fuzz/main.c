// main.c: `fuzz APP.dll FILE FIRST COUNT` tries COUNT seeds from FIRST on, each damaging FILE: the assembly itself, or
// a JSON file beside it. A seed that crashes or hangs is named on standard error, and its input kept as FILE.SEED.
// With `--write` after these, it tries nothing, and keeps each input that is not just damaged inside one method.
#include "base/options.h"
#include "exercise.h"
#include "host/host.h"
#include "types/loader.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// Nothing that is loaded is freed, so each child tries only so many seeds.
enum { SEEDS_PER_CHILD = 1000, PROCESSOR_SECONDS_PER_SEED = 20, LARGEST_JSON = 1 << 16 };

typedef struct {
    const char *assembly_path, *path;
    const Image *image; // NULL when the file is JSON.
    Blob json;
} Subject;

static void write_file(const char *path, Blob contents) {
    FILE *file = fopen(path, "we");
    CHECK(file != NULL && fwrite(contents.bytes, 1, contents.size, file) == contents.size && fclose(file) == 0);
}

static Mutant mutate(Arena *arena, const Subject *subject, uint64_t seed) {
    return subject->image != NULL ? mutate_assembly(arena, subject->image, seed)
                                  : mutate_json(arena, subject->json, seed);
}

static NO_RETURN void try_seeds(const Subject *subject, uint64_t *seed, uint64_t end) {
    for (; *seed < end; ++*seed) {
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = PROCESSOR_SECONDS_PER_SEED}, NULL);
        Arena arena = {0};
        Mutant mutant = mutate(&arena, subject, *seed);
        if (subject->image != NULL) {
            exercise_assembly(&mutant);
        } else {
            write_file(subject->path, (Blob){mutant.bytes, mutant.size});
            exercise_configuration(subject->assembly_path);
        }
        arena_release(&arena);
    }
    _exit(0);
}

static void keep_input(Arena *arena, const Subject *subject, uint64_t seed, Mutant mutant) {
    write_file(arena_format(arena, "%s.%lu", subject->path, seed), (Blob){mutant.bytes, mutant.size});
}

static void write_inputs(const Subject *subject, uint64_t seed, uint64_t end) {
    for (; seed < end; seed++) {
        Arena arena = {0};
        Mutant mutant = mutate(&arena, subject, seed);
        if (mutant.method_row == 0)
            keep_input(&arena, subject, seed, mutant);
        arena_release(&arena);
    }
}

static void report_failure(const Subject *subject, uint64_t seed, int status) {
    Arena arena = {0};
    Mutant mutant = mutate(&arena, subject, seed);
    keep_input(&arena, subject, seed, mutant);
    fprintf(stderr, "FAILED: seed %lu of %s, method row %u: %s\n", seed, subject->path, mutant.method_row,
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
    arena_release(&arena);
}

static void open_subject(Subject *subject) {
    static uint8_t json[LARGEST_JSON];
    if (!text_equals(subject->path, subject->assembly_path)) {
        FILE *file = fopen(subject->path, "re");
        CHECK(file != NULL);
        subject->json = (Blob){json, (uint32_t)fread(json, 1, sizeof json, file)};
        fclose(file);
        return;
    }
    Assembly *assembly;
    Error error;
    options.verify = true;
    if (!host_start(subject->path, CACHE_OFF, &assembly, &error))
        fatal("%s", error.message);
    subject->image = assembly->image;
    // No managed code may run: it could be the damaged code.
    loader_hooks.resolve_assembly = NULL;
    loader_hooks.assembly_loaded = NULL;
}

static bool all_seeds_pass(const Subject *subject, uint64_t first, uint64_t end) {
    uint64_t *seed = mmap(NULL, sizeof *seed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(seed != MAP_FAILED && freopen("/dev/null", "w", stdout) != NULL);
    bool all_pass = true;
    for (*seed = first; *seed < end;) {
        pid_t child = fork();
        if (child == 0)
            try_seeds(subject, seed, MINIMUM(end, *seed + SEEDS_PER_CHILD));
        int status;
        CHECK(child > 0 && waitpid(child, &status, 0) == child);
        if (status != 0)
            report_failure(subject, (*seed)++, status);
        all_pass &= status == 0;
    }
    if (subject->image == NULL)
        write_file(subject->path, subject->json);
    return all_pass;
}

int main(int count, char **arguments) {
    bool only_writes = count == 6 && text_equals(arguments[5], "--write");
    if (count != 5 && !only_writes) {
        fputs("usage: fuzz APP.dll FILE FIRST COUNT [--write]\n", stderr);
        return 2;
    }
    Subject subject = {.assembly_path = arguments[1], .path = arguments[2]};
    open_subject(&subject);
    uint64_t first = strtoull(arguments[3], NULL, 10), end = first + strtoull(arguments[4], NULL, 10);
    if (!only_writes)
        return !all_seeds_pass(&subject, first, end);
    write_inputs(&subject, first, end);
    return 0;
}
