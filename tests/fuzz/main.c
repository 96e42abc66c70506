// main.c: `fuzz APP.dll FILE FIRST COUNT` tries COUNT seeds from FIRST on, each damaging FILE: the assembly itself, or
// its .json, .pdb or .cache file. A seed that crashes or hangs is named on standard error, and its input kept as
// FILE.SEED. With `--write` after these, it tries nothing, but keeps each input and lists them for reflect.cs.
// Otherwise it ends by printing how many bodies of each kind it has compiled.
#include "base/file.h"
#include "base/options.h"
#include "base/statistics.h"
#include "exercise.h"
#include "host/host.h"
#include "types/loader.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// Nothing that is loaded is freed, so each child tries only so many seeds.
enum { SEEDS_PER_CHILD = 5000, PROCESSOR_SECONDS_PER_SEED = 20 };

typedef enum { FORMAT_ASSEMBLY, FORMAT_JSON, FORMAT_PDB, FORMAT_CACHE } Format;

typedef struct {
    const char *assembly_path, *path;
    Format format;
    Blob original;
    Assembly *assembly; // Undamaged.
    Uses uses;
} Subject;

// What the children share with their parent.
typedef struct {
    uint64_t seed;
    uint64_t statistics[STATISTIC_COUNT];
} Progress;

// Writing over the old bytes spares the file system most of the work.
static void write_file(const char *path, Blob contents) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    CHECK(file >= 0 && write(file, contents.bytes, contents.size) == contents.size &&
          ftruncate(file, contents.size) == 0 && close(file) == 0);
}

static Mutant mutate(Arena *arena, const Subject *subject, uint64_t seed) {
    if (subject->format == FORMAT_ASSEMBLY)
        return mutate_assembly(arena, &subject->uses, seed % 2 == 0 ? DAMAGE_BODY : DAMAGE_METADATA, seed);
    return (subject->format == FORMAT_JSON ? mutate_json : mutate_bytes)(arena, subject->original, seed);
}

static bool is_unchanged(const Subject *subject, const Mutant *mutant) {
    return mutant->size == subject->original.size && memcmp(mutant->bytes, subject->original.bytes, mutant->size) == 0;
}

static void exercise(const Subject *subject, Mutant *mutant) {
    if (subject->format == FORMAT_ASSEMBLY) {
        exercise_assembly(mutant);
        return;
    }
    write_file(subject->path, (Blob){mutant->bytes, mutant->size});
    if (subject->format == FORMAT_JSON)
        exercise_configuration(subject->assembly_path);
    else if (subject->format == FORMAT_PDB)
        exercise_symbols(subject->assembly);
    else
        CHECK(!exercise_cache(subject->assembly_path, subject->path));
}

static NO_RETURN void try_seeds(const Subject *subject, Progress *progress, uint64_t end) {
    CHECK(freopen("/dev/null", "w", stdout) != NULL);
    memcpy(statistics, progress->statistics, sizeof statistics);
    for (; progress->seed < end; progress->seed++) {
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = PROCESSOR_SECONDS_PER_SEED}, NULL);
        Arena arena = {0};
        Mutant mutant = mutate(&arena, subject, progress->seed);
        if (!is_unchanged(subject, &mutant))
            exercise(subject, &mutant);
        arena_release(&arena);
    }
    memcpy(progress->statistics, statistics, sizeof statistics);
    _exit(0);
}

static const char *keep_input(Arena *arena, const Subject *subject, uint64_t seed, const Mutant *mutant) {
    const char *path = arena_format(arena, "%s.%lu", subject->path, seed);
    write_file(path, (Blob){mutant->bytes, mutant->size});
    return path;
}

static void write_inputs(const Subject *subject, uint64_t seed, uint64_t end) {
    for (; seed < end; seed++) {
        Arena arena = {0};
        Mutant mutant =
            mutate_assembly(&arena, &subject->uses, seed % 4 == 0 ? DAMAGE_ATTRIBUTES : DAMAGE_METADATA, seed);
        printf("%s\t%s", keep_input(&arena, subject, seed, &mutant),
               mutant.kind == DAMAGE_ATTRIBUTES ? "attributes" : "metadata");
        for (uint32_t index = 0; index < mutant.affected.count; index++)
            printf("\t%u", mutant.affected.tokens[index]);
        putchar('\n');
        arena_release(&arena);
    }
}

static void report_failure(const Subject *subject, uint64_t seed, int status) {
    Arena arena = {0};
    Mutant mutant = mutate(&arena, subject, seed);
    keep_input(&arena, subject, seed, &mutant);
    fprintf(stderr, "FAILED: seed %lu of %s, token 0x%08x: %s\n", seed, subject->path, mutant.affected.tokens[0],
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
    arena_release(&arena);
}

static Format format_of(const char *path) {
    const char *extension = strrchr(path, '.') ?: "";
    return text_equals(extension, ".json")    ? FORMAT_JSON
           : text_equals(extension, ".pdb")   ? FORMAT_PDB
           : text_equals(extension, ".cache") ? FORMAT_CACHE
                                              : FORMAT_ASSEMBLY;
}

static void open_subject(Subject *subject) {
    static Arena arena;
    size_t size;
    const char *bytes = file_read(&arena, subject->path, LARGEST_READ_FILE, &size);
    if (bytes == NULL)
        fatal("cannot read %s", subject->path);
    subject->original = (Blob){(const uint8_t *)bytes, (uint32_t)size};
    subject->format = format_of(subject->path);
    if (subject->format == FORMAT_JSON || subject->format == FORMAT_CACHE)
        return;
    Error error;
    options.verify = true;
    if (!host_start(subject->assembly_path, CACHE_OFF, &subject->assembly, &error))
        fatal("%s", error.message);
    subject->uses = uses_find(subject->assembly->image);
    // No managed code may run: it could be the damaged code.
    loader_hooks.resolve_assembly = NULL;
    loader_hooks.assembly_loaded = NULL;
}

static void print_compiled(const uint64_t *counts) {
    printf("baseline %lu\noptimized %lu\nhurried %lu\ncontinuation %lu\nresumption %lu\n",
           counts[STATISTIC_BASELINE_METHODS], counts[STATISTIC_OPTIMIZED_METHODS], counts[STATISTIC_HURRIED_METHODS],
           counts[STATISTIC_OPTIMIZED_LOOPS], counts[STATISTIC_RESUMPTIONS]);
}

static bool all_seeds_pass(const Subject *subject, uint64_t first, uint64_t end) {
    Progress *progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(progress != MAP_FAILED);
    bool all_pass = true;
    for (progress->seed = first; progress->seed < end;) {
        pid_t child = fork();
        if (child == 0)
            try_seeds(subject, progress, MINIMUM(end, progress->seed + SEEDS_PER_CHILD));
        int status;
        CHECK(child > 0 && waitpid(child, &status, 0) == child);
        if (status != 0)
            report_failure(subject, progress->seed++, status);
        all_pass &= status == 0;
    }
    if (subject->format != FORMAT_ASSEMBLY)
        write_file(subject->path, subject->original);
    // Refusing damaged files would mean nothing if the sound one were refused too.
    CHECK(subject->format != FORMAT_CACHE || exercise_cache(subject->assembly_path, subject->path));
    print_compiled(progress->statistics);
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
