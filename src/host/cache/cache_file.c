// The file is a header, a manifest of the searches that found its assemblies, the saved data and the saved code; the
// last two start on page boundaries. It is written under another name and renamed, so a reader sees a whole file or
// none.
#include "host/cache/cache_file.h"

#include "arch/x64/cpu.h"
#include "base/lock.h"
#include "base/options.h"
#include "base/region_layout.h"
#include "image/image.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "host/cache/cache_folder.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/platform/x86.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { CHECKSUM_WINDOW = 2 << 20 };

static const char magic[8] = "brisk\x1a\r\n";

typedef struct {
    char magic[sizeof magic];
    uint64_t checksum; // Of the rest of the file.
    uint64_t key;      // Of what the whole file is for; see cache_file_key.
    RegionLayout layout;
    size_t manifest_size;
} Header;

// An entry of the manifest: an assembly's name, then the path that the search for it found.
typedef struct {
    uint32_t size; // With the text, and padded to 8 bytes.
    char text[];
} Search;

static struct {
    Lock lock;
    Arena arena;
    LIST_OF(const Search *) searches;
} cache;

static uint64_t hash_text(uint64_t seed, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

// A hash of the objects that both the command and the library are linked from. The Makefile defines it.
extern const char runtime_identity[];

uint64_t cache_file_key(const Application *application, CacheScope scope) {
    uint64_t key = hash_text(0, runtime_identity);
    for (unsigned leaf = CPUID_INDEX_1; leaf <= CPUID_INDEX_7_ECX_1; leaf++) {
        const struct cpuid_feature *features = __x86_get_cpuid_feature_leaf(leaf);
        key = XXH3_64bits_withSeed(features->active_array, sizeof features->active_array, key);
    }
    const int settings[] = {options.jit,          options.stress_gc,         options.stress_tier,
                            options.stress_deopt, options.stress_registers,  options.stress_inline,
                            options.is_bisecting, (int)options.bisect_limit, (int)cpu_features};
    key = XXH3_64bits_withSeed(settings, sizeof settings, key);
    key = hash_text(key, options.passes_off ?: "");
    for (uint32_t index = 0; index < application->frameworks.count; index++)
        key = hash_text(key, application->frameworks.items[index].folder);
    return scope == CACHE_APPLICATION ? hash_text(key, application->path) : key;
}

static size_t data_offset(const Header *header) {
    return align_up(sizeof *header + header->manifest_size, SYSTEM_PAGE_SIZE);
}

static size_t code_offset(const Header *header) {
    return data_offset(header) + align_up(header->layout.used[REGION_SAVED_DATA], SYSTEM_PAGE_SIZE);
}

static size_t file_size(const Header *header) {
    return code_offset(header) + header->layout.used[REGION_SAVED_CODE];
}

// A window at a time, so that the file does not count towards the peak of resident memory.
static bool compute_checksum(int file, size_t size, uint64_t *result) {
    *result = 0;
    for (size_t start = 0; start < size; start += CHECKSUM_WINDOW) {
        size_t length = MINIMUM(size - start, (size_t)CHECKSUM_WINDOW),
               skipped = start == 0 ? offsetof(Header, key) : 0;
        char *window = mmap(NULL, length, PROT_READ, MAP_SHARED | MAP_POPULATE, file, (off_t)start);
        TRY(window != MAP_FAILED);
        *result = XXH3_64bits_withSeed(window + skipped, length - skipped, *result);
        munmap(window, length);
    }
    return true;
}

static const char *path_found(const Search *search) {
    return search->text + strlen(search->text) + 1;
}

void cache_file_note_search(const char *name, const char *path) {
    lock_acquire(&cache.lock);
    uint32_t index = 0;
    while (index < cache.searches.count && !text_equals(cache.searches.items[index]->text, name))
        index++;
    if (index == cache.searches.count) {
        size_t size = align_up(sizeof(Search) + strlen(name) + strlen(path) + 2, 8);
        Search *search = arena_allocate(&cache.arena, size);
        search->size = (uint32_t)size;
        stpcpy(stpcpy(search->text, name) + 1, path);
        LIST_PUSH(&cache.arena, cache.searches, search);
    }
    if (!text_equals(path_found(cache.searches.items[index]), path))
        region_forbid_saving();
    lock_release(&cache.lock);
}

static bool searches_still_hold(int file, const Header *header, const Application *application) {
    char *manifest = arena_allocate(&cache.arena, header->manifest_size);
    TRY(pread(file, manifest, header->manifest_size, sizeof *header) == (ssize_t)header->manifest_size);
    for (size_t offset = 0; offset < header->manifest_size;) {
        const Search *search = (const Search *)(manifest + offset);
        TRY(text_equals(path_found(search), application_find_assembly(application, &cache.arena, search->text) ?: ""));
        LIST_PUSH(&cache.arena, cache.searches, search);
        offset += search->size;
    }
    return true;
}

static bool restore(int file, const struct stat *status, uint64_t key, const Application *application) {
    Header header;
    uint64_t checksum;
    size_t size = (size_t)status->st_size;
    TRY(cache_is_only_ours(status) && pread(file, &header, sizeof header, 0) == sizeof header);
    TRY(header.key == key && file_size(&header) == size && compute_checksum(file, size, &checksum) &&
        header.checksum == checksum);
    TRY(searches_still_hold(file, &header, application) &&
        region_restore(&header.layout, file, (off_t)data_offset(&header), (off_t)code_offset(&header)));
    if (image_map_all_again())
        return true;
    region_release();
    return false;
}

// A slip on the command line must not cost the user a file.
static bool may_be_replaced(int file, const struct stat *status) {
    char start[sizeof magic];
    ssize_t length = S_ISREG(status->st_mode) ? pread(file, start, sizeof start, 0) : -1;
    return length >= 0 && memcmp(start, magic, (size_t)length) == 0;
}

CacheLoad cache_file_load(const char *path, uint64_t key, const Application *application, struct stat *status) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno == ENOENT ? CACHE_UNUSABLE : CACHE_OF_ANOTHER_KIND;
    CacheLoad outcome = fstat(file, status) != 0 || !may_be_replaced(file, status) ? CACHE_OF_ANOTHER_KIND
                        : restore(file, status, key, application)                  ? CACHE_LOADED
                                                                                   : CACHE_UNUSABLE;
    close(file);
    if (outcome != CACHE_LOADED)
        cache.searches.count = 0;
    return outcome;
}

static bool write_at(int file, const void *bytes, size_t size, size_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        TRY(written > 0);
        done += (size_t)written;
    }
    return true;
}

static bool write_manifest(int file, Header *header) {
    for (uint32_t index = 0; index < cache.searches.count; index++) {
        const Search *search = cache.searches.items[index];
        TRY(write_at(file, search, search->size, sizeof *header + header->manifest_size));
        header->manifest_size += search->size;
    }
    return true;
}

static bool write_range(int file, const RegionLayout *layout, RegionRange range, size_t offset) {
    return write_at(file, (const void *)layout->start[range], layout->used[range], offset);
}

static bool write_contents(int file, uint64_t key) {
    Header header = {.key = key, .layout = region_layout()};
    memcpy(header.magic, magic, sizeof magic);
    TRY(write_manifest(file, &header) && write_at(file, &header, sizeof header, 0) &&
        write_range(file, &header.layout, REGION_SAVED_DATA, data_offset(&header)) &&
        write_range(file, &header.layout, REGION_SAVED_CODE, code_offset(&header)) &&
        ftruncate(file, (off_t)file_size(&header)) == 0);
    return compute_checksum(file, file_size(&header), &header.checksum) && write_at(file, &header, sizeof header, 0);
}

// Savers share one draft and take turns at it, so those that are killed leave no more than that one behind. Returns -1
// on failure.
static int open_draft(const char *path) {
    for (;;) {
        struct stat opened, named;
        int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (file < 0)
            return -1;
        bool is_locked = flock(file, LOCK_EX) == 0 && fstat(file, &opened) == 0;
        bool was_renamed = is_locked && (stat(path, &named) != 0 || named.st_ino != opened.st_ino);
        if (is_locked && !was_renamed && cache_is_only_ours(&opened) && opened.st_nlink == 1)
            return file;
        close(file);
        if (!was_renamed) {
            errno = is_locked ? EPERM : ENOLCK;
            return -1;
        }
    }
}

int cache_file_write(const char *path, uint64_t key) {
    char draft_path[PATH_MAX];
    if (snprintf(draft_path, sizeof draft_path, "%s.brisk-draft", path) >= (int)sizeof draft_path)
        return ENAMETOOLONG;
    int file = open_draft(draft_path);
    if (file < 0)
        return errno;
    int cause = ftruncate(file, 0) == 0 && write_contents(file, key) && rename(draft_path, path) == 0 ? 0 : errno;
    if (cause != 0)
        unlink(draft_path);
    close(file);
    return cause;
}
