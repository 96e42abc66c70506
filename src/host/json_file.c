#include "host/json_file.h"

#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 256 << 20 };

static bool read_text(int file, const char *path, Arena *arena, char **text, Error *error) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)
        return error_set(error, ERROR_FILE_LOAD, "%s is not a file of at most %d MB; rebuild the application", path,
                         LARGEST_FILE >> 20);
    *text = arena_allocate(arena, (size_t)status.st_size + 1);
    if (read(file, *text, (size_t)status.st_size) < 0)
        return error_set(error, ERROR_FILE_LOAD, "cannot read %s: %s", path, strerror(errno));
    return true;
}

static bool parse(char *text, const char *path, cJSON **result, Error *error) {
    const char *stop = text;
    *result = cJSON_Parse(text);
    if (*result == NULL) {
        cJSON_Minify(text); // It removes comments.
        *result = cJSON_ParseWithOpts(text, &stop, false);
    }
    if (cJSON_IsObject(*result))
        return true;
    cJSON_Delete(*result);
    *result = NULL;
    const char *from = stop - MINIMUM(stop - text, 24);
    return error_set(error, ERROR_FILE_LOAD, "%s is not a valid JSON object, near `%.*s`; correct it or rebuild", path,
                     (int)MINIMUM(strcspn(from, "\r\n"), 48), from);
}

bool json_file_read(const char *path, cJSON **result, Error *error) {
    *result = NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno == ENOENT || error_set(error, ERROR_FILE_LOAD, "cannot open %s: %s", path, strerror(errno));
    Arena arena = {0};
    char *text = NULL;
    bool succeeded = read_text(file, path, &arena, &text, error) && parse(text, path, result, error);
    close(file);
    arena_release(&arena);
    return succeeded;
}
