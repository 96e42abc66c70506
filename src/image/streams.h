// streams.h: locates the heaps and tables inside an image's metadata (ECMA-335 II.24.2). Private to this folder.
#pragma once

#include "image/image.h"

enum {
    CODED_MAXIMUM_TABLES = 22,
    TABLES_HEADER_SIZE = 24,
    HEAP_WIDE_STRINGS = 0x01,
    HEAP_WIDE_GUIDS = 0x02,
    HEAP_WIDE_BLOBS = 0x04,
    HEAP_EXTRA_WORD = 0x40,
    GUID_SIZE = 16,
};

typedef struct {
    uint8_t tag_bits, table_count;
    uint8_t tables[CODED_MAXIMUM_TABLES];
} CodedIndex;

// Indexed by a content less CODED_TYPE_DEF_OR_REF.
extern const CodedIndex coded_indices[];

// The stream of this name; empty if there is none or the metadata is damaged.
Blob streams_find(Blob metadata, const char *name);
// Fills in the heaps, tables and columns from `image->metadata`. Returns what is wrong with them, or NULL.
const char *streams_read(Image *image);
// Sets each column's offset and width, and each table's row size. With `is_wide`, every index takes four bytes.
void streams_lay_out_columns(Image *image, uint8_t heap_sizes, bool is_wide);
