#include "host/drop_in.h"

#include "base/options.h"
#include "host/bundle.h"
#include "host/embed/embed.h"
#include "host/host.h"
#include "host/option_words.h"

#include <stdio.h>
#include <stdlib.h>

#define RESULT_FAILURE ((int)0x80004005)

typedef struct {
    int argument_count;
    const char **arguments, *path;
} Program;

static bool is_bundle, is_started, has_ended;
static int exit_code;

static int report(const char *message) {
    (void)fprintf(stderr, "brisk: %s\n", message);
    return RESULT_FAILURE;
}

static int report_and_clear(BriskError **failure) {
    int result = report((*failure)->message);
    brisk_error_clear(failure);
    return result;
}

static int initialize(int property_count, const char **names, const char **values) {
    for (int index = 0; index < property_count; index++) {
        host_set_property(names[index], values[index]);
        if (text_equals(names[index], "HOST_RUNTIME_CONTRACT"))
            is_bundle = bundle_open(values[index]);
    }
    options.command_path = getenv(DROP_IN_COMMAND_VARIABLE);
    Error error;
    return option_words_read_environment(&error) ? 0 : report(error.message);
}

// `path` is NULL for a host that runs no Main. The stock host makes these calls one at a time.
static bool start_once(const char *path, Error *error) {
    if (!is_started && host_start_resolved(path, path != NULL ? api_choose_cache_mode() : CACHE_OFF, error)) {
        api_set_started();
        is_started = true;
    }
    return is_started;
}

static int shut_down(void) {
    if (is_started && !has_ended)
        exit_code = brisk_shutdown();
    has_ended = true;
    return exit_code;
}

static bool load_program(const char *path, BriskError **failure) {
    API_ENTER(failure, false);
    return API_DID(is_bundle ? bundle_load_program(path, &reflection_entry_assembly, &call.error)
                             : assembly_load_path(path, &reflection_entry_assembly, &call.error));
}

// The runtime shuts down here, since the thread cannot enter it again once it has left this stack.
static int run_program(void *argument) {
    const Program *program = argument;
    Error error;
    if (!start_once(is_bundle ? "/proc/self/exe" : program->path, &error))
        return report(error.message);
    BriskError *failure = NULL;
    if (!load_program(program->path, &failure) ||
        !brisk_run_main(program->argument_count, (char *const *)program->arguments, &failure))
        return report_and_clear(&failure);
    shut_down();
    return 0;
}

static int execute_assembly(int argument_count, const char **arguments, const char *path, unsigned *result) {
    Program program = {argument_count, arguments, path};

    int outcome = current_thread == NULL ? thread_run_on_large_stack(run_program, &program) : run_program(&program);
    *result = (unsigned)exit_code;
    return outcome;
}

static int create_delegate(const char *assembly_name, const char *type_name, const char *method_name, void **function) {
    Error error;
    if (!start_once(NULL, &error))
        return report(error.message);
    BriskError *failure = NULL;
    Arena arena = {0};
    const char *simple_name = arena_format(&arena, "%.*s", (int)strcspn(assembly_name, ","), assembly_name);
    BriskType *type = brisk_find_type(brisk_load_name(NULL, simple_name, &failure), type_name, &failure);
    *function = (void *)brisk_function_pointer(brisk_find_method(type, method_name, &failure), &failure);
    arena_release(&arena);
    return failure == NULL ? 0 : report_and_clear(&failure);
}

const DropIn brisk_drop_in = {initialize, execute_assembly, create_delegate, shut_down};
