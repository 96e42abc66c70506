// image.h: a managed PE file, mapped as it lies on disk.
//
// Invariants:
//   - The bytes of a saved Image lie in REGION_IMAGES, so pointers into it hold in a cached run too.
//   - Opening checks that every table and heap lies inside the file. Their contents are checked as they are read.
#pragma once

#include "base/error.h"
#include "image/schema.h"

typedef struct {
    const uint8_t *bytes;
    uint32_t size;
} Blob;

static inline bool blob_equals_text(Blob blob, const char *text) {
    return blob.size == strlen(text) && memcmp(blob.bytes, text, blob.size) == 0;
}

typedef struct {
    const uint8_t *rows;
    uint32_t row_count;
    uint32_t row_size;
} TableLayout;

typedef struct {
    uint8_t table, content; // A MetadataTable and a CellContent.
    uint8_t offset, width;
} ColumnLayout;

// What tells that a file is still the one that was opened.
typedef struct {
    uint64_t size, inode, modified_nanoseconds, changed_nanoseconds;
} FileIdentity;

typedef struct Image Image;
typedef struct RowIndex RowIndex;
struct Image {
    const char *path; // As given to image_open; empty for an image made in memory.
    FileIdentity identity;
    uint64_t content_hash; // Of a file so new that a change might not show in its identity; otherwise 0.
    uint8_t mvid[16];
    const uint8_t *base;
    Image *next;

    const uint8_t *sections;
    uint32_t section_count;
    uint16_t machine;
    bool is_64_bit;      // PE32+.
    bool is_precompiled; // ReadyToRun, as most of the framework is.
    bool is_dynamic;     // Made by Reflection.Emit: it has no file bytes, and its tables grow.
    uint32_t cli_flags;
    uint32_t entry_point_token;
    Blob debug_directory, resources, metadata;
    Blob symbols;                 // A portable PDB that came with the bytes of an image made in memory.
    const char *metadata_version; // "v4.0.30319".
    uint32_t table_version;       // The major number in the high half, the minor in the low.

    Blob strings, user_strings, guids, blobs;
    uint64_t sorted_tables;
    RowIndex *row_index; // Finds rows in the tables that are not sorted.
    TableLayout tables[TABLE_COUNT];
    ColumnLayout columns[COLUMN_COUNT];
};

// Fails with ERROR_FILE_NOT_FOUND, ERROR_FILE_LOAD or ERROR_BAD_IMAGE; the message names the path.
MUST_USE bool image_open(const char *path, Image **result, Error *error);
// The same for a file that the program asks for by path. The image is transient.
MUST_USE bool image_open_transient(const void *owner, const char *path, Image **result, Error *error);
// Copies the bytes. The image is transient.
MUST_USE bool image_from_bytes(const void *owner, const void *bytes, size_t size, Image **result, Error *error);
// Unmaps a transient image that nothing has come to use. One in a zone goes with that.
void image_discard(const void *owner, const Image *image);

// In a run that starts from a cache file: maps every file from image_open at its old address. False if one has changed.
MUST_USE bool image_map_all_again(void);

// The bytes from a relative virtual address to the end of its section; empty if no section holds it.
Blob image_at(const Image *image, uint32_t rva);
// The embedded resource at a ManifestResource row's offset.
MUST_USE bool image_resource(const Image *image, uint32_t offset, Blob *result, Error *error);

// Little-endian loads at any alignment.
static inline uint16_t load_u16(const uint8_t *bytes) {
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint32_t load_u32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t load_u64(const uint8_t *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}
