// The file is a header, a manifest of what the contents depend on, the saved data and the saved code; the last two
// start on page boundaries. It is written under another name and renamed, so a reader sees a whole file or none.
#include "host/cache_file.h"

#include "arch/x64/cpu.h"
#include "base/lock.h"
#include "base/options.h"
#include "base/region_layout.h"
#include "image/image.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/platform/x86.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static const char magic[8] = "brisk\x1a\r\n";

typedef struct {
    char magic[sizeof magic];
    uint64_t checksum; // Of the rest of the file.
    uint64_t key;      // Of what the whole file is for; see cache_file_key.
    RegionLayout layout;
    size_t manifest_size;
} Header;

typedef enum { DEPENDS_ON_FILE, DEPENDS_ON_SEARCH } DependencyKind;

// An entry of the manifest. The text is a file's path, or an assembly's name and then the path found, empty for none.
typedef struct {
    uint32_t size; // With the text, and padded to 8 bytes.
    DependencyKind kind;
    FileIdentity identity;
    char text[];
} Dependency;

static struct {
    Lock lock;
    Arena arena;
    LIST_OF(const Dependency *) searches;
} cache;

static uint64_t hash_text(uint64_t seed, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static bool holds_brisk(const struct dl_phdr_info *program) {
    for (const ElfW(Phdr) *segment = program->dlpi_phdr; segment < program->dlpi_phdr + program->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && (uintptr_t)magic - program->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    return false;
}

// The notes of the executable or library that brisk is part of hold its build ID.
static int hash_program_notes(struct dl_phdr_info *program, UNUSED size_t size, void *context) {
    uint64_t *key = context;
    if (!holds_brisk(program))
        return 0;
    for (const ElfW(Phdr) *segment = program->dlpi_phdr; segment < program->dlpi_phdr + program->dlpi_phnum; segment++)
        if (segment->p_type == PT_NOTE)
            *key = XXH3_64bits_withSeed((const void *)(program->dlpi_addr + segment->p_vaddr), segment->p_filesz, *key);
    return 1;
}

uint64_t cache_file_key(const Application *application, CacheScope scope) {
    uint64_t key = 0;
    dl_iterate_phdr(hash_program_notes, &key);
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
    return align_up(sizeof *header + header->manifest_size, REGION_PAGE_SIZE);
}

static size_t code_offset(const Header *header) {
    return data_offset(header) + align_up(header->layout.used[REGION_SAVED_DATA], REGION_PAGE_SIZE);
}

static size_t file_size(const Header *header) {
    return code_offset(header) + header->layout.used[REGION_SAVED_CODE];
}

static uint64_t compute_checksum(const Header *header, size_t size) {
    return XXH3_64bits(&header->key, size - offsetof(Header, key));
}

static const Dependency *new_dependency(DependencyKind kind, FileIdentity identity, const char *first,
                                        const char *second) {
    size_t size = align_up(sizeof(Dependency) + strlen(first) + strlen(second) + 2, 8);
    Dependency *dependency = arena_allocate(&cache.arena, size);
    *dependency = (Dependency){(uint32_t)size, kind, identity};
    stpcpy(stpcpy(dependency->text, first) + 1, second);
    return dependency;
}

static const char *path_found(const Dependency *search) {
    return search->text + strlen(search->text) + 1;
}

void cache_file_note_search(const char *name, const char *path) {
    lock_acquire(&cache.lock);
    uint32_t index = 0;
    while (index < cache.searches.count && !text_equals(cache.searches.items[index]->text, name))
        index++;
    if (index == cache.searches.count)
        LIST_PUSH(&cache.arena, cache.searches, new_dependency(DEPENDS_ON_SEARCH, (FileIdentity){0}, name, path ?: ""));
    bool has_changed = !text_equals(path_found(cache.searches.items[index]), path ?: "");
    lock_release(&cache.lock);
    if (has_changed)
        region_forbid_saving();
}

static bool still_holds(const Dependency *dependency, const Application *application) {
    if (dependency->kind == DEPENDS_ON_SEARCH) {
        cache_file_note_search(dependency->text, path_found(dependency));
        return text_equals(path_found(dependency),
                           application_find_assembly(application, &cache.arena, dependency->text) ?: "");
    }
    struct stat status;
    if (stat(dependency->text, &status) != 0)
        return false;
    FileIdentity identity = file_identity(&status);
    return memcmp(&identity, &dependency->identity, sizeof identity) == 0;
}

static bool is_usable(const Header *header, size_t size, uint64_t key, const Application *application) {
    TRY(header->key == key && file_size(header) == size && header->checksum == compute_checksum(header, size));
    const char *manifest = (const char *)(header + 1);
    for (size_t offset = 0; offset < header->manifest_size; offset += ((const Dependency *)(manifest + offset))->size)
        TRY(still_holds((const Dependency *)(manifest + offset), application));
    return true;
}

// The file becomes executable code, so it must be one that nobody else could have written.
static bool restore(int file, const struct stat *status, uint64_t key, const Application *application) {
    size_t size = (size_t)status->st_size;
    TRY(status->st_uid == geteuid() && (status->st_mode & (S_IWGRP | S_IWOTH)) == 0 && size >= sizeof(Header));
    Header *header = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    TRY(header != MAP_FAILED);
    bool restored = is_usable(header, size, key, application) &&
                    region_restore(&header->layout, file, (off_t)data_offset(header), (off_t)code_offset(header));
    munmap(header, size);
    return restored;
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

static bool append_to_manifest(int file, Header *header, const void *bytes, size_t size) {
    header->manifest_size += size;
    return write_at(file, bytes, size, sizeof *header + header->manifest_size - size);
}

static bool write_manifest(int file, Header *header) {
    static const char padding[8];
    for (const Image *image = image_list(); image != NULL; image = image->next) {
        size_t length = strlen(image->path);
        size_t padded = align_up(length + 1, 8);
        Dependency dependency = {(uint32_t)(sizeof dependency + padded), DEPENDS_ON_FILE, image->identity};
        TRY(append_to_manifest(file, header, &dependency, sizeof dependency) &&
            append_to_manifest(file, header, image->path, length) &&
            append_to_manifest(file, header, padding, padded - length));
    }
    for (uint32_t index = 0; index < cache.searches.count; index++)
        TRY(append_to_manifest(file, header, cache.searches.items[index], cache.searches.items[index]->size));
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
    const Header *written = mmap(NULL, file_size(&header), PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
    TRY(written != MAP_FAILED);
    header.checksum = compute_checksum(written, file_size(&header));
    munmap((void *)written, file_size(&header));
    return write_at(file, &header, sizeof header, 0);
}

int cache_file_write(const char *path, uint64_t key) {
    char temporary_path[PATH_MAX];
    if (snprintf(temporary_path, sizeof temporary_path, "%s.XXXXXX", path) >= (int)sizeof temporary_path)
        return ENAMETOOLONG;
    int file = mkostemp(temporary_path, O_CLOEXEC);
    if (file < 0)
        return errno;
    int cause = write_contents(file, key) && rename(temporary_path, path) == 0 ? 0 : errno;
    if (cause != 0)
        unlink(temporary_path);
    close(file);
    return cause;
}
