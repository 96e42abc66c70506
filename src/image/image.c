// image.c: maps a file and finds its metadata through the PE and CLI headers (ECMA-335 II.25).
#include "image/image.h"

#include "base/lock.h"
#include "base/region.h"
#include "base/zone.h"
#include "image/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    LARGEST_IMAGE = 1 << 30,
    // The coarsest file systems count time in steps of two seconds.
    SECONDS_UNTIL_SETTLED = 3,

    DOS_HEADER_SIZE = 64,
    DOS_PE_OFFSET = 60,
    PE_SIGNATURE = 0x4550,
    PE_HEADER_SIZE = 24,
    PE_MACHINE = 4,
    PE_SECTION_COUNT = 6,
    PE_OPTIONAL_SIZE = 20,
    OPTIONAL_MAGIC_32 = 0x10B,
    OPTIONAL_MAGIC_64 = 0x20B,
    OPTIONAL_DIRECTORIES_32 = 96,
    OPTIONAL_DIRECTORIES_64 = 112,
    DIRECTORY_SIZE = 8,
    DEBUG_DIRECTORY = 6 * DIRECTORY_SIZE,
    CLI_DIRECTORY = 14 * DIRECTORY_SIZE,

    SECTION_SIZE = 40,
    SECTION_ADDRESS = 12,
    SECTION_RAW_SIZE = 16,
    SECTION_RAW_OFFSET = 20,
    SECTION_FLAGS = 36,

    CLI_HEADER_SIZE = 72,
    CLI_METADATA = 8,
    CLI_FLAGS = 16,
    CLI_ENTRY_POINT = 20,
    CLI_RESOURCES = 24,
    CLI_NATIVE_HEADER = 64,
};
#define SECTION_WRITABLE 0x80000000U

static Lock list_lock;

static Image **list_head(void) {
    return region_root("images", sizeof(Image *));
}

static const uint8_t *section_at(const Image *image, uint32_t index) {
    return image->sections + (size_t)index * SECTION_SIZE;
}

Blob image_at(const Image *image, uint32_t rva) {
    for (uint32_t index = 0; index < image->section_count; index++) {
        const uint8_t *section = section_at(image, index);
        uint32_t offset = rva - load_u32(section + SECTION_ADDRESS), size = load_u32(section + SECTION_RAW_SIZE);
        if (offset < size)
            return (Blob){image->base + load_u32(section + SECTION_RAW_OFFSET) + offset, size - offset};
    }
    // A dynamic image's addresses are real ones, and each block's size comes just before it.
    if (image->is_dynamic && rva != 0)
        return (Blob){(const uint8_t *)(uintptr_t)rva, load_u32((const uint8_t *)(uintptr_t)rva - sizeof(uint32_t))};
    return (Blob){0};
}

bool image_resource(const Image *image, uint32_t offset, Blob *result, Error *error) {
    Blob all = image->resources;
    if ((uint64_t)offset + 4 > all.size || load_u32(all.bytes + offset) > all.size - offset - 4)
        return error_set(error, ERROR_BAD_IMAGE, "A resource of '%s' lies outside the file.", image->path);
    *result = (Blob){all.bytes + offset + 4, load_u32(all.bytes + offset)};
    return true;
}

// What an address and a size point at; empty unless all of it lies in one section.
static Blob read_directory(const Image *image, const uint8_t *directory) {
    Blob rest = image_at(image, load_u32(directory));
    uint32_t size = load_u32(directory + 4);
    return size <= rest.size ? (Blob){rest.bytes, size} : (Blob){0};
}

// These readers return what is wrong with the file, or NULL.
static const char *read_cli_header(Image *image, const uint8_t *directories) {
    Blob header = read_directory(image, directories + CLI_DIRECTORY);
    if (header.size < CLI_HEADER_SIZE)
        return "it is a native program or library, not a .NET assembly";
    image->cli_flags = load_u32(header.bytes + CLI_FLAGS);
    image->entry_point_token = load_u32(header.bytes + CLI_ENTRY_POINT);
    image->is_precompiled = load_u32(header.bytes + CLI_NATIVE_HEADER) != 0;
    image->debug_directory = read_directory(image, directories + DEBUG_DIRECTORY);
    image->resources = read_directory(image, header.bytes + CLI_RESOURCES);
    image->metadata = read_directory(image, header.bytes + CLI_METADATA);
    return streams_read(image);
}

static const char *read_headers(Image *image) {
    const uint8_t *base = image->base;
    uint64_t size = image->identity.size;
    if (size < DOS_HEADER_SIZE || base[0] != 'M' || base[1] != 'Z')
        return "it is not a .NET assembly";
    uint64_t start = load_u32(base + DOS_PE_OFFSET);
    if (start + PE_HEADER_SIZE > size || load_u32(base + start) != PE_SIGNATURE)
        return "it has no PE header";

    const uint8_t *optional = base + start + PE_HEADER_SIZE;
    uint32_t optional_size = load_u16(base + start + PE_OPTIONAL_SIZE);
    image->machine = load_u16(base + start + PE_MACHINE);
    image->section_count = load_u16(base + start + PE_SECTION_COUNT);
    if (start + PE_HEADER_SIZE + optional_size + (uint64_t)image->section_count * SECTION_SIZE > size)
        return "it is cut short";
    image->sections = optional + optional_size;
    for (uint32_t index = 0; index < image->section_count; index++) {
        const uint8_t *section = section_at(image, index);
        if ((uint64_t)load_u32(section + SECTION_RAW_OFFSET) + load_u32(section + SECTION_RAW_SIZE) > size)
            return "it is cut short";
    }

    uint16_t magic = optional_size >= 2 ? load_u16(optional) : 0;
    image->is_64_bit = magic == OPTIONAL_MAGIC_64;
    uint32_t directories = image->is_64_bit ? OPTIONAL_DIRECTORIES_64 : OPTIONAL_DIRECTORIES_32;
    if ((!image->is_64_bit && magic != OPTIONAL_MAGIC_32) ||
        optional_size < directories + CLI_DIRECTORY + DIRECTORY_SIZE)
        return "its PE header is damaged";
    return read_cli_header(image, optional + directories);
}

// Static fields may live in a writable section. Those of a precompiled image hold only the stock runtime's tables.
static bool open_writable_sections(const Image *image) {
    for (uint32_t index = 0; index < image->section_count && !image->is_precompiled; index++) {
        const uint8_t *section = section_at(image, index);
        if ((load_u32(section + SECTION_FLAGS) & SECTION_WRITABLE) == 0)
            continue;
        size_t start = load_u32(section + SECTION_RAW_OFFSET), end = start + load_u32(section + SECTION_RAW_SIZE);
        start -= start % SYSTEM_PAGE_SIZE;
        TRY(mprotect((void *)(image->base + start), end - start, PROT_READ | PROT_WRITE) == 0);
    }
    return true;
}

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static FileIdentity file_identity(const struct stat *status) {
    return (FileIdentity){(uint64_t)status->st_size, status->st_ino, nanoseconds(status->st_mtim),
                          nanoseconds(status->st_ctim)};
}

static uint64_t hash_content(const Image *image) {
    return XXH3_64bits(image->base, image->identity.size);
}

static bool map_file(const Image *image, int file) {
    return mmap((void *)image->base, image->identity.size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED;
}

static bool refuse(const char *path, ErrorKind kind, const char *reason, Error *error) {
    return error_set(error, kind, "Could not load file or assembly '%s': %s.", path, reason);
}

static bool reserve_pages(const void *owner, Image *image, Error *error) {
    if (image->identity.size == 0)
        return refuse(image->path, ERROR_BAD_IMAGE, "it is empty", error);
    if (image->identity.size > LARGEST_IMAGE)
        return refuse(image->path, ERROR_BAD_IMAGE, "it is larger than 1 GB", error);
    size_t size = align_up(image->identity.size, SYSTEM_PAGE_SIZE);
    image->base = is_transient(owner) || !region_holds_images()
                      ? mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : region_allocate(REGION_IMAGES, size, SYSTEM_PAGE_SIZE);
    if (image->base == MAP_FAILED)
        return error_set_kind(error, ERROR_OUT_OF_MEMORY);
    if (zone_of(owner) != NULL)
        zone_adopt_mapping(zone_of(owner), image->base, size);
    return true;
}

void image_discard(const void *owner, const Image *image) {
    if (zone_of(owner) == NULL && is_transient(owner))
        munmap((void *)image->base, image->identity.size);
}

static bool map_new_file(const void *owner, Image *image, int file, Error *error) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return refuse(image->path, ERROR_FILE_LOAD, "it is not a regular file", error);
    image->identity = file_identity(&status);
    TRY(reserve_pages(owner, image, error));
    if (!map_file(image, file))
        return refuse(image->path, ERROR_FILE_LOAD, strerror(errno), error);
    if (!is_transient(owner) && time(NULL) - status.st_ctime < SECONDS_UNTIL_SETTLED)
        image->content_hash = hash_content(image);
    return true;
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
static int open_file(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool open_beside(const void *owner, const char *path, Image **result, Error *error) {
    int file = open_file(path);
    if (file < 0)
        return refuse(path, errno == ENOENT || errno == ENOTDIR ? ERROR_FILE_NOT_FOUND : ERROR_FILE_LOAD,
                      strerror(errno), error);
    Image image = {.path = path};
    bool is_mapped = map_new_file(owner, &image, file, error);
    close(file);
    TRY(is_mapped);
    const char *fault = read_headers(&image);
    if (fault != NULL) {
        image_discard(owner, &image);
        return refuse(path, ERROR_BAD_IMAGE, fault, error);
    }
    if (!open_writable_sections(&image))
        return refuse(path, ERROR_FILE_LOAD, strerror(errno), error);

    image.path = text_beside(owner, path);
    *result = copy_beside(owner, &image, sizeof image);
    return true;
}

bool image_open(const char *path, Image **result, Error *error) {
    TRY(open_beside(NULL, path, result, error));
    Image **head = list_head();
    lock_acquire(&list_lock);
    (*result)->next = *head;
    STORE_RELEASE(*head, *result);
    lock_release(&list_lock);
    return true;
}

bool image_open_transient(const void *owner, const char *path, Image **result, Error *error) {
    return open_beside(joint_owner(owner, TRANSIENT_OWNER), path, result, error);
}

bool image_from_bytes(const void *owner, const void *bytes, size_t size, Image **result, Error *error) {
    owner = joint_owner(owner, TRANSIENT_OWNER);
    Image image = {.path = "", .identity.size = size};
    TRY(reserve_pages(owner, &image, error));
    if (mprotect((void *)image.base, size, PROT_READ | PROT_WRITE) != 0)
        return error_set_kind(error, ERROR_OUT_OF_MEMORY);
    memcpy((void *)image.base, bytes, size);
    if (read_headers(&image) != NULL) {
        image_discard(owner, &image);
        return error_set(error, ERROR_BAD_IMAGE, "Bad IL format.");
    }
    *result = copy_beside(owner, &image, sizeof image);
    return true;
}

static bool map_again(const Image *image, int file) {
    struct stat status;
    TRY(fstat(file, &status) == 0);
    FileIdentity identity = file_identity(&status);
    TRY(memcmp(&identity, &image->identity, sizeof identity) == 0 && map_file(image, file));
    return (image->content_hash == 0 || image->content_hash == hash_content(image)) && open_writable_sections(image);
}

bool image_map_all_again(void) {
    for (const Image *image = *list_head(); image != NULL; image = image->next) {
        int file = open_file(image->path);
        TRY(file >= 0);
        bool is_mapped = map_again(image, file);
        close(file);
        TRY(is_mapped);
    }
    return true;
}
