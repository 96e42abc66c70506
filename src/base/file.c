#include "base/file.h"
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

static char *read_open_file(Arena *arena, int file, size_t limit, size_t *size) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode) || (size_t)status.st_size > limit) {
        errno = S_ISREG(status.st_mode) ? EFBIG : S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return NULL;
    }
    char *bytes = arena_allocate(arena, (size_t)status.st_size + 1);
    for (*size = 0; *size < (size_t)status.st_size;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(file, bytes + *size, (size_t)status.st_size - *size));
        if (count <= 0)
            return count == 0 ? bytes : NULL;
        *size += (size_t)count;
    }
    return bytes;
}

char *file_read(Arena *arena, const char *path, size_t limit, size_t *size) {
    // Opening a pipe would otherwise wait for its writer.
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    char *bytes = read_open_file(arena, file, limit, size);
    int cause = errno;
    close(file);
    errno = cause;
    return bytes;
}

void file_read_start(const char *path, char *text, size_t capacity) {
    ssize_t length = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        length = read(file, text, capacity - 1);
        close(file);
    }
    text[MAXIMUM(length, 0)] = '\0';
}

static int remove_one(const char *path, UNUSED const struct stat *status, UNUSED int kind, UNUSED struct FTW *place) {
    return remove(path) != 0 && errno != ENOENT;
}

bool file_remove_tree(const char *path) {
    return nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}

char *path_folder(Arena *arena, const char *path) {
    return arena_format(arena, "%.*s", (int)(basename(path) - path), path);
}
