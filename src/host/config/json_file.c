#include "host/config/json_file.h"

#include "base/file.h"

#include <errno.h>

enum { LARGEST_FILE = 256 * MEGABYTE };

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

static bool refuse_unreadable(const char *path, Error *error) {
    if (errno == EFBIG || errno == EISDIR || errno == EINVAL)
        return error_set(error, ERROR_FILE_LOAD, "%s is not a file of at most %d MB; rebuild the application", path,
                         LARGEST_FILE / MEGABYTE);
    return error_set(error, ERROR_FILE_LOAD, "cannot open %s: %s", path, strerror(errno));
}

bool json_file_read(const char *path, cJSON **result, Error *error) {
    *result = NULL;
    Arena arena = {0};
    size_t size;
    char *text = file_read(&arena, path, LARGEST_FILE, &size);
    bool succeeded =
        text != NULL ? parse(text, path, result, error) : errno == ENOENT || refuse_unreadable(path, error);
    arena_release(&arena);
    return succeeded;
}
