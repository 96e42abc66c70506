#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("brisk: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void error_format(Error *error, ErrorKind kind, const char *format, ...) {
    // The arguments may include the error's own earlier message.
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error->kind = kind;
    memcpy(error->message, message, sizeof message);
}

const char *error_exception_name(ErrorKind kind) {
#define AS_NAME(name, exception) [ERROR_##name] = (exception),
    static const char *const names[] = {ERROR_KINDS(AS_NAME)};
#undef AS_NAME
    CHECK((size_t)kind < COUNT_OF(names));
    return names[kind];
}
