#include "image/emit.h"

#include "base/region.h"
#include "image/row_index.h"
#include "image/signature.h"
#include "image/streams.h"

enum { SMALLEST_CAPACITY = 64, DATA_HEADER_SIZE = 8, TABLE_VERSION = 0x20000 };

// The room behind a table or heap follows from its size, so it need not be recorded.
static size_t capacity_for(size_t size) {
    size_t capacity = size == 0 ? 0 : SMALLEST_CAPACITY;
    while (capacity < size)
        capacity *= 2;
    return capacity;
}

// Returns the zeroed space after the first `size` bytes.
static uint8_t *extend(const uint8_t **bytes, size_t size, size_t extra) {
    if (size + extra > capacity_for(size)) {
        uint8_t *larger = region_beside(bytes, capacity_for(size + extra), 8);
        if (size != 0)
            memcpy(larger, *bytes, size);
        STORE_RELEASE(*bytes, larger);
    }
    return (uint8_t *)*bytes + size;
}

// Appends a prefix, the content and `padding` zeros, and returns their offset.
static uint32_t append(Blob *heap, Blob prefix, Blob content, uint32_t padding) {
    uint32_t offset = heap->size, size = prefix.size + content.size + padding;
    uint8_t *space = extend(&heap->bytes, offset, size);
    if (prefix.size != 0)
        memcpy(space, prefix.bytes, prefix.size);
    if (content.size != 0)
        memcpy(space + prefix.size, content.bytes, content.size);
    STORE_RELEASE(heap->size, offset + size);
    return offset;
}

static uint32_t append_counted(Blob *heap, Blob content, uint32_t padding) {
    uint8_t length[LONGEST_COMPRESSED];
    uint32_t length_size = (uint32_t)(write_compressed(length, content.size + padding) - length);
    return append(heap, (Blob){length, length_size}, content, padding);
}

Image *image_create_dynamic(const void *owner, const uint8_t mvid[16]) {
    Image *image = NEW_BESIDE(joint_owner(owner, TRANSIENT_OWNER), Image);
    image->is_dynamic = true;
    image->metadata_version = "v4.0.30319";
    image->table_version = TABLE_VERSION;
    memcpy(image->mvid, mvid, sizeof image->mvid);
    streams_lay_out_columns(image, 0, true);
    append(&image->strings, (Blob){0}, (Blob){0}, 1);
    append(&image->blobs, (Blob){0}, (Blob){0}, 1);
    append(&image->user_strings, (Blob){0}, (Blob){0}, 1);
    image->path = (const char *)image->strings.bytes;
    return image;
}

uint32_t image_add_data(Image *image, Blob data) {
    uint8_t *bytes = (uint8_t *)region_beside(image, (size_t)DATA_HEADER_SIZE + data.size, 8) + DATA_HEADER_SIZE;
    memcpy(bytes - sizeof data.size, &data.size, sizeof data.size);
    if (data.bytes != NULL)
        memcpy(bytes, data.bytes, data.size);
    return (uint32_t)(uintptr_t)bytes;
}

uint32_t metadata_add_row(Image *image, MetadataTable table) {
    TableLayout *layout = &image->tables[table];
    extend(&layout->rows, (size_t)layout->row_count * layout->row_size, layout->row_size);
    STORE_RELEASE(layout->row_count, layout->row_count + 1);
    return layout->row_count;
}

void metadata_set_cell(Image *image, MetadataColumn column, uint32_t row, uint32_t value) {
    ColumnLayout layout = image->columns[column];
    const TableLayout *table = &image->tables[layout.table];
    CHECK(image->is_dynamic && row - 1 < table->row_count);
    memcpy((uint8_t *)table->rows + (size_t)(row - 1) * table->row_size + layout.offset, &value, layout.width);
}

void metadata_set_token(Image *image, MetadataColumn column, uint32_t row, uint32_t token) {
    uint32_t cell;
    metadata_set_cell(image, column, row, metadata_encode_token(image, column, token, &cell) ? cell : 0);
}

void metadata_set_string(Image *image, MetadataColumn column, uint32_t row, const char *text) {
    Blob content = {(const uint8_t *)text, (uint32_t)strlen(text)};
    metadata_set_cell(image, column, row, content.size == 0 ? 0 : append(&image->strings, (Blob){0}, content, 1));
}

void metadata_set_blob(Image *image, MetadataColumn column, uint32_t row, Blob blob) {
    metadata_set_cell(image, column, row, blob.size == 0 ? 0 : append_counted(&image->blobs, blob, 0));
}

void metadata_add_member(Image *image, MetadataColumn list_column, uint32_t owner_row, uint32_t member_row) {
    row_index_add_member(image, list_column, owner_row, member_row);
}

uint32_t metadata_add_user_string(Image *image, const uint16_t *units, uint32_t length) {
    if (token_row(image->user_strings.size) != image->user_strings.size)
        return 0;
    return token_make(TABLE_USER_STRING,
                      append_counted(&image->user_strings, (Blob){(const uint8_t *)units, 2 * length}, 1));
}
