#include "base/file.h"

#include <stdio.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 1 << 30 };

char *file_read(Arena *arena, const char *path, size_t *size) {
    struct stat status;
    bool is_plain = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE;
    FILE *file = is_plain ? fopen(path, "re") : NULL;
    if (file == NULL)
        return NULL;
    char *bytes = arena_allocate(arena, (size_t)status.st_size + 1);
    *size = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    return bytes;
}
