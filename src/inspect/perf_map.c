#include "inspect/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static int file;

// perf fixes the path. The folder is shared, so the file must be a new one of our own.
bool perf_map_open(Error *error) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    return file >= 0 || error_set(error, ERROR_FILE_LOAD, "cannot create %s: %s", path, strerror(errno));
}

void perf_map_add(const CodeInfo *code) {
    const char *tier = code->tier == TIER_BASELINE ? "baseline"
                       : code->is_continuation     ? "loop"
                       : code->is_hurried          ? "hurried"
                                                   : "optimized";
    Arena arena = {0};
    dprintf(file, "%" PRIxPTR " %x %s [%s]\n", code->start, code->size, method_display_name(&arena, code->method),
            tier);
    arena_release(&arena);
}
