#include "host/config/json_file.h"

#include "base/file.h"

#include <errno.h>

enum { LARGEST_FILE = 256 * MEGABYTE };

// The stock host accepts comments. cJSON_Minify would remove them, but it misses the end of a string such as "C:\\",
// and then removes the spaces from later ones.
static void blank_comments(char *text) {
    for (bool is_in_string = false; *(text += strcspn(text, "\"\\/")) != '\0'; text++) {
        if (*text == '"') {
            is_in_string = !is_in_string;
        } else if (is_in_string) {
            text += text[0] == '\\' && text[1] != '\0';
        } else if (text[0] == '/' && text[1] == '/') {
            memset(text, ' ', strcspn(text, "\n"));
        } else if (text[0] == '/' && text[1] == '*') {
            const char *end = strstr(text + 2, "*/");
            if (end == NULL)
                return;
            memset(text, ' ', (size_t)(end + 2 - text));
        }
    }
}

static bool parse(char *text, const char *path, cJSON **result, Error *error) {
    const char *stop = text;
    *result = cJSON_Parse(text);
    if (*result == NULL) {
        blank_comments(text);
        *result = cJSON_ParseWithOpts(text, &stop, false);
    }
    if (cJSON_IsObject(*result))
        return true;
    cJSON_Delete(*result);
    *result = NULL;
    const char *from = stop - MINIMUM(stop - text, 24);
    const char *line_end = memrchr(from, '\n', (size_t)(stop - from));
    from = line_end != NULL ? line_end + 1 : from;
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
