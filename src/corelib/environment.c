#include "corelib/environment.h"

#include <cpuid.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/utf.h"
#include "corelib/corelib.h"
#include "heap/values.h"
#include "threads/thread.h"

// CoreLib reads these Windows error codes from errno.
enum { WINDOWS_NO_MEMORY = 8, WINDOWS_NO_SUCH_VARIABLE = 203 };

int environment_exit_code;

// The program's variables, as "NAME=value". As on stock, changing them leaves the C library's alone, since setenv is
// not safe beside other threads.
typedef struct {
    char *text;
    bool is_owned;
} Variable;

static struct {
    Lock lock;
    Arena arena;
    LIST_OF(Variable) list;
    bool is_copied;
} variables;

static void lock_variables(void) {
    lock_acquire(&variables.lock);
    for (char **entry = environ; !variables.is_copied && *entry != NULL; entry++)
        LIST_PUSH(&variables.arena, variables.list, (Variable){.text = *entry});
    variables.is_copied = true;
}

static Variable *find_variable(const char *name) {
    size_t length = strlen(name);
    for (uint32_t index = 0; length != 0 && index < variables.list.count; index++) {
        const char *text = variables.list.items[index].text;
        if (text[0] == name[0] && strncmp(text, name, length) == 0 && text[length] == '=')
            return &variables.list.items[index];
    }
    return NULL;
}

// Returns the value's length, or the room that it needs if the buffer is too small.
static uint32_t get_variable(const uint16_t *name_units, uint16_t *buffer, uint32_t capacity) {
    Arena arena = {0};
    const char *name = utf16_text_to_utf8(&arena, name_units);
    size_t length = 0;
    lock_variables();
    const Variable *variable = strchr(name, '=') == NULL ? find_variable(name) : NULL;
    if (variable != NULL) {
        const char *value = variable->text + strlen(name) + 1;
        const uint16_t *units = utf16_from_utf8(&arena, value, strlen(value), &length);
        if (length < capacity)
            memcpy(buffer, units, (length + 1) * sizeof *units);
        else
            length++;
    }
    lock_release(&variables.lock);
    arena_release(&arena);
    errno = variable == NULL ? WINDOWS_NO_SUCH_VARIABLE : 0;
    return (uint32_t)length;
}

// Takes over `text`; a null one removes the variable.
static void store_variable(const char *name, char *text) {
    lock_variables();
    Variable *variable = find_variable(name);
    if (variable != NULL && variable->is_owned)
        free(variable->text);
    if (variable != NULL)
        *variable = text != NULL ? (Variable){text, true} : variables.list.items[--variables.list.count];
    else if (text != NULL)
        LIST_PUSH(&variables.arena, variables.list, (Variable){text, true});
    lock_release(&variables.lock);
}

static int32_t set_variable(const uint16_t *name_units, const uint16_t *value) {
    Arena arena = {0};
    const char *name = utf16_text_to_utf8(&arena, name_units);
    char *text = NULL;
    bool succeeded = value == NULL || asprintf(&text, "%s=%s", name, utf16_text_to_utf8(&arena, value)) >= 0;
    if (succeeded)
        store_variable(name, text);
    arena_release(&arena);
    errno = succeeded ? 0 : WINDOWS_NO_MEMORY;
    return succeeded;
}

// Every variable with its terminator, then one more terminator.
static uint16_t *get_all_variables(void) {
    lock_variables();
    size_t capacity = 1;
    for (uint32_t index = 0; index < variables.list.count; index++)
        capacity += strlen(variables.list.items[index].text) + 1;
    uint16_t *block = calloc(capacity, sizeof *block), *next = block;
    Arena arena = {0};
    for (uint32_t index = 0; block != NULL && index < variables.list.count; index++) {
        const char *text = variables.list.items[index].text;
        size_t length;
        const uint16_t *units = utf16_from_utf8(&arena, text, strlen(text), &length);
        memcpy(next, units, length * sizeof *units);
        next += length + (length != 0);
    }
    lock_release(&variables.lock);
    arena_release(&arena);
    return block;
}

static int32_t free_all_variables(uint16_t *block) {
    free(block);
    return true;
}

static int32_t get_exit_code(void) {
    return environment_exit_code;
}

static void set_exit_code(int32_t code) {
    environment_exit_code = code;
}

static void read_cpuid(uint32_t *registers, uint32_t function, uint32_t subfunction) {
    __cpuid_count(function, subfunction, registers[0], registers[1], registers[2], registers[3]);
}

NATIVE_ENTRIES(environment, {"GetEnvironmentVariableW", get_variable}, {"SetEnvironmentVariableW", set_variable},
               {"GetEnvironmentStringsW", get_all_variables}, {"FreeEnvironmentStringsW", free_all_variables},
               {"Environment_GetProcessorCount", processor_count}, {"Environment.get_ExitCode", get_exit_code},
               {"Environment.set_ExitCode", set_exit_code}, {"X86BaseCpuId", read_cpuid});
