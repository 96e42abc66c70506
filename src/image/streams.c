#include "image/streams.h"

#include "image/metadata.h"

enum {
    METADATA_SIGNATURE = 0x424A5342,
    ROOT_VERSION_LENGTH = 12,
    ROOT_VERSION = 16,
    LARGEST_ROW = 0xFFFFFF,
};

#define AS_CODED_INDEX(name, bits, ...) {bits, sizeof((uint8_t[]){__VA_ARGS__}), {__VA_ARGS__}},
const CodedIndex coded_indices[] = {CODED_INDICES(AS_CODED_INDEX)};
#undef AS_CODED_INDEX

static bool is_wide_index(const Image *image, uint8_t content, uint8_t heap_sizes) {
    if (content < TABLE_COUNT)
        return image->tables[content].row_count > UINT16_MAX;
    if (content == CELL_STRING)
        return (heap_sizes & HEAP_WIDE_STRINGS) != 0;
    if (content == CELL_GUID)
        return (heap_sizes & HEAP_WIDE_GUIDS) != 0;
    if (content == CELL_BLOB)
        return (heap_sizes & HEAP_WIDE_BLOBS) != 0;
    const CodedIndex *coded = &coded_indices[content - CODED_TYPE_DEF_OR_REF];
    for (uint32_t tag = 0; tag < coded->table_count; tag++)
        if (metadata_row_count(image, coded->tables[tag]) >> (16 - coded->tag_bits) != 0)
            return true;
    return false;
}

void streams_lay_out_columns(Image *image, uint8_t heap_sizes, bool is_wide) {
#define AS_LAYOUT(table_name, column, cell) {.table = TABLE_##table_name, .content = (cell)},
    static const ColumnLayout schema[COLUMN_COUNT] = {METADATA_COLUMNS(AS_LAYOUT)};
#undef AS_LAYOUT
    for (uint32_t index = 0; index < COLUMN_COUNT; index++) {
        ColumnLayout column = schema[index];
        bool takes_four = column.content == CELL_U32 ||
                          (column.content != CELL_U16 && (is_wide || is_wide_index(image, column.content, heap_sizes)));
        column.width = takes_four ? 4 : 2;
        column.offset = (uint8_t)image->tables[column.table].row_size;
        image->tables[column.table].row_size += column.width;
        image->columns[index] = column;
    }
}

static const char *read_tables(Image *image, Blob stream) {
    if (stream.size < TABLES_HEADER_SIZE)
        return "its metadata has no tables";
    uint8_t heap_sizes = stream.bytes[6];
    uint64_t present = load_u64(stream.bytes + 8), offset = TABLES_HEADER_SIZE;
    image->table_version = (uint32_t)stream.bytes[4] << 16 | stream.bytes[5];
    image->sorted_tables = load_u64(stream.bytes + 16);
    if (present >> TABLE_COUNT != 0)
        return "its metadata has tables of an unknown kind";
    for (uint32_t table = 0; table < TABLE_COUNT; table++) {
        if ((present >> table & 1) == 0)
            continue;
        if (offset + 4 > stream.size || load_u32(stream.bytes + offset) > LARGEST_ROW)
            return "its metadata has damaged row counts";
        image->tables[table].row_count = load_u32(stream.bytes + offset);
        offset += 4;
    }
    if ((heap_sizes & HEAP_EXTRA_WORD) != 0)
        offset += 4;

    streams_lay_out_columns(image, heap_sizes, false);
    for (uint32_t table = 0; table < TABLE_COUNT; table++) {
        image->tables[table].rows = stream.bytes + offset;
        offset += (uint64_t)image->tables[table].row_count * image->tables[table].row_size;
        if (offset > stream.size)
            return "its metadata tables are cut short";
    }
    static const uint8_t indirections[] = {TABLE_FIELD_POINTER, TABLE_METHOD_POINTER, TABLE_PARAM_POINTER,
                                           TABLE_EVENT_POINTER, TABLE_PROPERTY_POINTER};
    for (size_t index = 0; index < COUNT_OF(indirections); index++)
        if (image->tables[indirections[index]].row_count != 0)
            return "its metadata is in the edit-and-continue form, which brisk does not read";
    return NULL;
}

// Where the first stream header starts, or 0 if the root is damaged.
static uint64_t first_stream_header(Blob all) {
    if (all.size < ROOT_VERSION || load_u32(all.bytes) != METADATA_SIGNATURE)
        return 0;
    uint64_t version_length = load_u32(all.bytes + ROOT_VERSION_LENGTH), offset = ROOT_VERSION + version_length + 4;
    return offset <= all.size && memchr(all.bytes + ROOT_VERSION, 0, version_length) != NULL ? offset : 0;
}

// Returns false if the root is damaged, or if a stream header or a stream lies outside the metadata.
static bool find_streams(Blob all, const char *const *names, Blob *const *results) {
    uint64_t offset = first_stream_header(all);
    TRY(offset != 0);
    for (uint32_t count = load_u16(all.bytes + offset - 2); count > 0; count--) {
        TRY(offset + 8 < all.size);
        uint32_t start = load_u32(all.bytes + offset), size = load_u32(all.bytes + offset + 4);
        const char *name = (const char *)all.bytes + offset + 8;
        size_t room = all.size - offset - 8, length = strnlen(name, room);
        TRY(length < room && (uint64_t)start + size <= all.size);
        offset += 8 + align_up(length + 1, 4);
        for (size_t index = 0; names[index] != NULL; index++)
            if (text_equals(name, names[index]))
                *results[index] = (Blob){all.bytes + start, size};
    }
    return true;
}

Blob streams_find(Blob metadata, const char *name) {
    Blob stream = {0};
    return find_streams(metadata, (const char *[]){name, NULL}, (Blob *[]){&stream}) ? stream : (Blob){0};
}

const char *streams_read(Image *image) {
    Blob all = image->metadata, tables = {0};
    if (all.size < ROOT_VERSION || load_u32(all.bytes) != METADATA_SIGNATURE)
        return "it has no metadata";
    if (!find_streams(
            all, (const char *[]){"#~", "#-", "#Strings", "#US", "#GUID", "#Blob", NULL},
            (Blob *[]){&tables, &tables, &image->strings, &image->user_strings, &image->guids, &image->blobs}))
        return "its metadata header is damaged";
    image->metadata_version = (const char *)all.bytes + ROOT_VERSION;

    // With a zero at each end, every offset gives a terminated string, and offset 0 the empty one.
    Blob strings = image->strings;
    if (strings.size == 0 || strings.bytes[0] != 0 || strings.bytes[strings.size - 1] != 0)
        return "its string heap is damaged";
    const char *fault = read_tables(image, tables);
    uint32_t mvid = fault == NULL ? metadata_cell(image, COLUMN_MODULE_MVID, 1) - 1 : UINT32_MAX;
    if (mvid < image->guids.size / GUID_SIZE)
        memcpy(image->mvid, image->guids.bytes + (size_t)mvid * GUID_SIZE, GUID_SIZE);
    return fault;
}
