#include "image/metadata.h"

#include "image/row_index.h"
#include "image/signature.h"
#include "image/streams.h"

// Returns false if the entry does not lie inside the heap.
static bool read_heap_entry(Blob heap, uint32_t offset, Blob *result) {
    TRY(offset < heap.size);
    Reader reader = {heap.bytes + offset, heap.bytes + heap.size};
    uint32_t size;
    TRY(reader_try_compressed(&reader, &size) && size <= reader_remaining(&reader));
    *result = (Blob){reader.next, size};
    return true;
}

Blob metadata_blob(const Image *image, MetadataColumn column, uint32_t row) {
    Blob blob = {image->strings.bytes, 0};
    read_heap_entry(image->blobs, metadata_cell(image, column, row), &blob);
    return blob;
}

bool metadata_user_string(const Image *image, uint32_t token, Blob *result, Error *error) {
    if (token_table(token) != TABLE_USER_STRING || !read_heap_entry(image->user_strings, token_row(token), result))
        return error_set(error, ERROR_BAD_IMAGE, "Bad string token 0x%08x.", token);
    result->size &= ~1U; // An odd last byte says whether the text is plain ASCII.
    return true;
}

uint32_t metadata_token(const Image *image, MetadataColumn column, uint32_t row) {
    uint32_t cell = metadata_cell(image, column, row);
    uint8_t table = image->columns[column].content;
    if (table >= TABLE_COUNT) {
        ASSERT(table >= CODED_TYPE_DEF_OR_REF);
        const CodedIndex *coded = &coded_indices[table - CODED_TYPE_DEF_OR_REF];
        uint32_t tag = cell & ((1U << coded->tag_bits) - 1);
        table = tag < coded->table_count ? coded->tables[tag] : TABLE_NONE;
        cell >>= coded->tag_bits;
    }
    return token_make(table, MINIMUM(cell, token_row(UINT32_MAX)));
}

bool metadata_encode_token(const Image *image, MetadataColumn column, uint32_t token, uint32_t *cell) {
    uint8_t content = image->columns[column].content;
    *cell = token_row(token);
    if (content < TABLE_COUNT)
        return token_table(token) == content;
    ASSERT(content >= CODED_TYPE_DEF_OR_REF);
    const CodedIndex *coded = &coded_indices[content - CODED_TYPE_DEF_OR_REF];
    for (uint32_t tag = 0; tag < coded->table_count; tag++) {
        if (coded->tables[tag] == token_table(token)) {
            *cell = *cell << coded->tag_bits | tag;
            return true;
        }
    }
    return false;
}

uint32_t row_list_position(RowList list, uint32_t row) {
    if (list.scattered == NULL)
        return row - list.first;
    uint32_t low = 0, high = list.count; // Scattered rows still ascend.
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (list.scattered[middle] == row)
            return middle;
        if (list.scattered[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return list.count;
}

// The count of leading rows whose cell is less than `limit`, in a column that ascends.
static uint32_t count_rows_below(const Image *image, MetadataColumn column, uint32_t limit) {
    ColumnLayout layout = image->columns[column];
    const TableLayout *table = &image->tables[layout.table];
    uint32_t low = 0, high = table->row_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        const uint8_t *cell = table->rows + (size_t)middle * table->row_size + layout.offset;
        bool is_below = (layout.width == 2 ? load_u16(cell) : load_u32(cell)) < limit;
        low = is_below ? middle + 1 : low;
        high = is_below ? high : middle;
    }
    return low;
}

RowList metadata_members(const Image *image, MetadataColumn list_column, uint32_t owner_row) {
    if (UNLIKELY(image->is_dynamic))
        return row_index_members(image, list_column, owner_row);
    ColumnLayout layout = image->columns[list_column];
    uint32_t first = metadata_cell(image, list_column, owner_row), end = image->tables[layout.content].row_count + 1;
    if (owner_row < image->tables[layout.table].row_count)
        end = MINIMUM(end, metadata_cell(image, list_column, owner_row + 1));
    return first != 0 && first < end ? (RowList){.first = first, .count = end - first} : (RowList){0};
}

uint32_t metadata_member_owner(const Image *image, MetadataColumn list_column, uint32_t member_row) {
    if (UNLIKELY(image->is_dynamic))
        return row_index_owner(image, list_column, member_row);
    uint32_t owner = count_rows_below(image, list_column, member_row + 1);
    RowList members = metadata_members(image, list_column, owner);
    return member_row - members.first < members.count ? owner : 0;
}

static bool is_sorted_by(const Image *image, MetadataColumn column) {
    switch (column) {
    case COLUMN_INTERFACE_IMPL_CLASS:
    case COLUMN_CONSTANT_PARENT:
    case COLUMN_CUSTOM_ATTRIBUTE_PARENT:
    case COLUMN_FIELD_MARSHAL_PARENT:
    case COLUMN_DECL_SECURITY_PARENT:
    case COLUMN_CLASS_LAYOUT_PARENT:
    case COLUMN_FIELD_LAYOUT_FIELD:
    case COLUMN_METHOD_SEMANTICS_ASSOCIATION:
    case COLUMN_METHOD_IMPL_CLASS:
    case COLUMN_IMPL_MAP_MEMBER:
    case COLUMN_FIELD_RVA_FIELD:
    case COLUMN_NESTED_CLASS_NESTED:
    case COLUMN_GENERIC_PARAM_OWNER:
    case COLUMN_GENERIC_PARAM_CONSTRAINT_OWNER:
        return (image->sorted_tables >> image->columns[column].table & 1) != 0;
    default:
        return false;
    }
}

RowList metadata_find(const Image *image, MetadataColumn column, uint32_t token) {
    uint32_t cell;
    if (image->tables[image->columns[column].table].row_count == 0 || token_row(token) == 0 ||
        !metadata_encode_token(image, column, token, &cell))
        return (RowList){0};
    if (!is_sorted_by(image, column))
        return row_index_find(image, column, cell);
    RowList list = {.first = count_rows_below(image, column, cell) + 1};
    enum { LONGEST_COUNTED = 256 }; // Callers ask again and again, so counting more would take quadratic time.
    while (metadata_cell(image, column, list.first + list.count) == cell)
        if (UNLIKELY(++list.count > LONGEST_COUNTED))
            return row_index_find(image, column, cell);
    return list;
}

uint32_t metadata_find_row(const Image *image, MetadataColumn column, uint32_t token) {
    RowList list = metadata_find(image, column, token);
    return list.count == 0 ? 0 : row_list_at(list, 0);
}

uint32_t metadata_enclosing_type(const Image *image, uint32_t type_token) {
    uint32_t row = metadata_find_row(image, COLUMN_NESTED_CLASS_NESTED, type_token);
    return row == 0 ? 0 : metadata_token(image, COLUMN_NESTED_CLASS_ENCLOSING, row);
}

bool metadata_type_name(const Image *image, uint32_t token, const char **name_space, const char **name) {
    MetadataColumn name_column;
    switch (token_table(token)) {
    case TABLE_TYPE_DEF:
        name_column = COLUMN_TYPE_DEF_NAME;
        break;
    case TABLE_TYPE_REF:
        name_column = COLUMN_TYPE_REF_NAME;
        break;
    case TABLE_EXPORTED_TYPE:
        name_column = COLUMN_EXPORTED_TYPE_NAME;
        break;
    default:
        return false;
    }
    *name = metadata_string(image, name_column, token_row(token));
    *name_space = metadata_string(image, name_column + 1, token_row(token)); // The next column in all three tables.
    return true;
}

uint32_t metadata_attribute_type(const Image *image, uint32_t row) {
    uint32_t constructor = metadata_token(image, COLUMN_CUSTOM_ATTRIBUTE_CONSTRUCTOR, row);
    if (token_table(constructor) == TABLE_MEMBER_REF)
        return metadata_token(image, COLUMN_MEMBER_REF_CLASS, token_row(constructor));
    return token_make(TABLE_TYPE_DEF,
                      metadata_member_owner(image, COLUMN_TYPE_DEF_METHOD_LIST, token_row(constructor)));
}

Blob metadata_attribute_arguments(const Image *image, uint32_t row) {
    Blob value = metadata_blob(image, COLUMN_CUSTOM_ATTRIBUTE_VALUE, row);
    uint32_t prolog_size = MINIMUM(value.size, (uint32_t)sizeof(uint16_t));
    return (Blob){value.bytes + prolog_size, value.size - prolog_size};
}

uint32_t metadata_find_attribute(const Image *image, uint32_t token, const char *name_space, const char *name) {
    RowList attributes = metadata_find(image, COLUMN_CUSTOM_ATTRIBUTE_PARENT, token);
    for (uint32_t index = 0; index < attributes.count; index++) {
        uint32_t row = row_list_at(attributes, index);
        const char *found_space, *found_name;
        if (metadata_type_name(image, metadata_attribute_type(image, row), &found_space, &found_name) &&
            text_equals(found_name, name) && text_equals(found_space, name_space))
            return row;
    }
    return 0;
}
