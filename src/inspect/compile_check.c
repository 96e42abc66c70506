// The compiler aborts on a broken invariant, so the work is done in a child process, and a new child carries on after
// the method that ended the last one.
#include "inspect/compile_check.h"

#include "base/options.h"
#include "inspect/pattern.h"
#include "jit/jit.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_PER_METHOD = 60 };

// Shared between the parent and its child.
typedef struct {
    uint32_t row;
    uint32_t compiled, failed;
    Tier tier;
} Progress;

static void report_failure(const Image *image, Progress *progress, const char *cause) {
    uint32_t type_row = metadata_member_owner(image, COLUMN_TYPE_DEF_METHOD_LIST, progress->row);
    printf("%s.%s (0x%08x, %s): %s\n", metadata_string(image, COLUMN_TYPE_DEF_NAME, type_row),
           metadata_string(image, COLUMN_METHOD_DEF_NAME, progress->row), token_make(TABLE_METHOD_DEF, progress->row),
           progress->tier == TIER_BASELINE ? "baseline" : "optimized", cause);
    fflush(stdout);
    progress->failed++;
}

static bool compile_row(Assembly *assembly, Progress *progress, Error *error) {
    Method *method;
    progress->tier = TIER_BASELINE;
    TRY(scope_resolve_method(&(Scope){.assembly = assembly}, token_make(TABLE_METHOD_DEF, progress->row), &method,
                             error));
    if (method->generic_parameter_count != 0 || type_has(method->owner, TRAIT_OPEN))
        return true;
    const CodeInfo *code;
    if (options.jit != JIT_OPTIMIZED && method_code(method)->baseline == NULL)
        TRY(jit_compile(method, TIER_BASELINE, &code, error));
    progress->tier = TIER_OPTIMIZED;
    if (options.jit != JIT_BASELINE)
        TRY(jit_compile(method, TIER_OPTIMIZED, &code, error));
    progress->compiled++;
    return true;
}

static NO_RETURN void compile_remaining_rows(Assembly *assembly, const char *pattern, Progress *progress) {
    const Image *image = assembly->image;
    for (; progress->row <= metadata_row_count(image, TABLE_METHOD_DEF); progress->row++) {
        if (metadata_cell(image, COLUMN_METHOD_DEF_RVA, progress->row) == 0 ||
            !pattern_matches_row(pattern, image, progress->row))
            continue;
        alarm(SECONDS_PER_METHOD);
        Error error;
        if (!compile_row(assembly, progress, &error))
            report_failure(image, progress, error.message);
    }
    _exit(0);
}

bool compile_check_run(Assembly *assembly, const char *pattern, Error *error) {
    Progress *progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(progress != MAP_FAILED);
    (void)signal(SIGCHLD, SIG_DFL); // Ignoring it would lose each child's status.
    for (progress->row = 1; progress->row <= metadata_row_count(assembly->image, TABLE_METHOD_DEF); progress->row++) {
        pid_t child = fork();
        if (child == 0)
            compile_remaining_rows(assembly, pattern, progress);
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0)
            return error_set(error, ERROR_INVALID_OPERATION, "cannot run a child process: %s", strerror(errno));
        if (status != 0)
            report_failure(assembly->image, progress, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "Exited");
    }
    if (progress->compiled + progress->failed == 0 && pattern != NULL)
        return pattern_report_no_match(pattern, assembly->image, error);
    printf("%u methods compiled, %u failed\n", progress->compiled, progress->failed);
    return progress->failed == 0 ||
           error_set(error, ERROR_INVALID_PROGRAM, "some methods of %s did not compile", assembly->image->path);
}
