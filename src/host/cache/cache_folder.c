#include "host/cache/cache_folder.h"

#include "base/file.h"
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_LIMIT_MEGABYTES = 512, SECONDS_BETWEEN_NOTES = 60 };

enum { SAVE_POLL_MICROSECONDS = 5000, SAVE_POLL_COUNT = 6000 };

typedef struct {
    const char *path;
    time_t last_use;
    size_t size;
} Entry;

typedef LIST_OF(Entry) EntryList;

static size_t size_limit = (size_t)DEFAULT_LIMIT_MEGABYTES * MEGABYTE;

static const char *folder_path(Arena *arena) {
    // The XDG specification says to ignore a relative path.
    const char *base = getenv("XDG_CACHE_HOME");
    if (base != NULL && base[0] == '/')
        return arena_format(arena, "%s/brisk", base);
    const char *home = getenv("HOME");
    return home != NULL && home[0] == '/' ? arena_format(arena, "%s/.cache/brisk", home) : NULL;
}

static const char *parent_of(Arena *arena, const char *path) {
    return dirname(arena_text(arena, path));
}

// Under sudo, HOME may be a user's, who could not use or remove a folder that root had made there.
static void make_folder(Arena *arena, const char *path) {
    struct stat parent;
    if (stat(parent_of(arena, path), &parent) == 0 && (geteuid() != 0 || parent.st_uid == 0))
        mkdir(path, S_IRWXU);
}

bool cache_is_only_ours(const struct stat *status) {
    return status->st_uid == geteuid() && (status->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

const char *cache_folder_find(Arena *arena) {
    const char *path = folder_path(arena);
    if (path == NULL)
        return NULL;
    struct stat status;
    if (stat(path, &status) != 0) {
        make_folder(arena, parent_of(arena, path));
        make_folder(arena, path);
        if (stat(path, &status) != 0)
            return NULL;
    }
    return S_ISDIR(status.st_mode) && cache_is_only_ours(&status) ? path : NULL;
}

void cache_folder_lock(const char *path) {
    flock(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), LOCK_EX);
}

// Linux keeps these locks apart from those of flock.
void cache_folder_begin_save(const char *path) {
    int opened = open(path, O_RDONLY | O_DIRECTORY);
    fcntl(fcntl(opened, F_DUPFD, STDERR_FILENO + 1), F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    close(opened);
}

// A folder cannot be opened for writing, which waiting for the lock would need.
static void wait_for_saves(const char *path) {
    int folder = open(path ?: "", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int poll = 0; poll < SAVE_POLL_COUNT; poll++) {
        struct flock query = {.l_type = F_WRLCK};
        if (fcntl(folder, F_OFD_GETLK, &query) != 0 || query.l_type == F_UNLCK)
            break;
        usleep(SAVE_POLL_MICROSECONDS);
    }
    close(folder);
}

void cache_folder_note_use(const char *path, const struct stat *status) {
    if (time(NULL) - status->st_mtime > SECONDS_BETWEEN_NOTES)
        utimensat(AT_FDCWD, path, NULL, 0);
}

static int compare_recent_first(const void *left_pointer, const void *right_pointer) {
    const Entry *left = left_pointer, *right = right_pointer;
    return left->last_use != right->last_use ? (left->last_use > right->last_use ? -1 : 1)
                                             : strcmp(left->path, right->path);
}

// The most recently used come first.
static EntryList read_entries(Arena *arena, const char *folder) {
    EntryList entries = {0};
    FTS *walk = folder != NULL
                    ? fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL)
                    : NULL;
    if (walk == NULL)
        return entries;
    for (const FTSENT *item; (item = fts_read(walk)) != NULL;) {
        if (item->fts_info != FTS_F && item->fts_info != FTS_D)
            continue;
        if (item->fts_level == 1)
            LIST_PUSH(arena, entries, (Entry){arena_text(arena, item->fts_path), item->fts_statp->st_mtime, 0});
        if (entries.count != 0)
            entries.items[entries.count - 1].size += (size_t)item->fts_statp->st_size;
    }
    fts_close(walk);
    if (entries.count != 0)
        qsort(entries.items, entries.count, sizeof(Entry), compare_recent_first);
    return entries;
}

bool cache_folder_read_limit(Error *error) {
    const char *setting = getenv("BRISK_CACHE_MEGABYTES") ?: "";
    if (*setting == '\0')
        return true;
    char *end;
    long megabytes = strtol(setting, &end, 10);
    if (*end != '\0' || megabytes <= 0)
        return error_set(error, ERROR_ARGUMENT,
                         "BRISK_CACHE_MEGABYTES is `%s`; give a count above zero, such as %d, or use --no-cache",
                         setting, DEFAULT_LIMIT_MEGABYTES);
    size_limit = MINIMUM((size_t)megabytes, SIZE_MAX / MEGABYTE) * MEGABYTE;
    return true;
}

void cache_folder_trim(void) {
    Arena arena = {0};
    EntryList entries = read_entries(&arena, cache_folder_find(&arena));
    size_t total = 0;
    for (uint32_t index = 0; index < entries.count; index++) {
        total += entries.items[index].size;
        if (total > size_limit)
            file_remove_tree(entries.items[index].path);
    }
    arena_release(&arena);
}

void cache_folder_list(void) {
    Arena arena = {0};
    const char *folder = cache_folder_find(&arena);
    wait_for_saves(folder);
    EntryList entries = read_entries(&arena, folder);
    size_t total = 0;
    for (uint32_t index = 0; index < entries.count; index++) {
        const Entry *entry = &entries.items[index];
        char date[32];
        strftime(date, sizeof date, "%F %R", localtime(&entry->last_use));
        printf("%8.1f MB  %s  %s\n", (double)entry->size / MEGABYTE, date, basename((char *)entry->path));
        total += entry->size;
    }
    if (folder != NULL)
        printf("%8.1f MB  of at most %zu MB, in %s\n", (double)total / MEGABYTE, size_limit / MEGABYTE, folder);
    else
        printf("Nothing is cached: %s is not a folder that only you can write to.\n",
               folder_path(&arena) ?: "~/.cache/brisk");
    arena_release(&arena);
}

bool cache_folder_clear(Error *error) {
    Arena arena = {0};
    const char *folder = cache_folder_find(&arena);
    wait_for_saves(folder);
    EntryList entries = read_entries(&arena, folder);
    bool succeeded = true;
    for (uint32_t index = 0; index < entries.count; index++)
        if (!file_remove_tree(entries.items[index].path))
            succeeded =
                error_set(error, ERROR_FILE_LOAD, "cannot remove %s: %s", entries.items[index].path, strerror(errno));
    arena_release(&arena);
    return succeeded;
}
