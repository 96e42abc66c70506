// metadata.h: reads an image's tables and heaps. No reader fails or strays outside the file: a row or an index that is
// out of range reads as zero, an empty string or an empty blob.
#pragma once

#include "image/flags.h"
#include "image/image.h"

static inline uint32_t metadata_row_count(const Image *image, MetadataTable table) {
    return table < TABLE_COUNT ? image->tables[table].row_count : 0;
}

static inline bool metadata_has_token(const Image *image, uint32_t token) {
    return token_row(token) - 1 < metadata_row_count(image, token_table(token));
}

// A cell as it is stored.
static inline uint32_t metadata_cell(const Image *image, MetadataColumn column, uint32_t row) {
    ColumnLayout layout = image->columns[column];
    const TableLayout *table = &image->tables[layout.table];
    if (UNLIKELY(row - 1 >= table->row_count))
        return 0;
    const uint8_t *cell = table->rows + (size_t)(row - 1) * table->row_size + layout.offset;
    return layout.width == 2 ? load_u16(cell) : load_u32(cell);
}

static inline const char *metadata_string(const Image *image, MetadataColumn column, uint32_t row) {
    uint32_t offset = metadata_cell(image, column, row);
    return (const char *)image->strings.bytes + (offset < image->strings.size ? offset : 0);
}

Blob metadata_blob(const Image *image, MetadataColumn column, uint32_t row);
// The token in a column that holds a row number or a coded index. It may be nil or out of range.
uint32_t metadata_token(const Image *image, MetadataColumn column, uint32_t row);
// The cell that holds a token in such a column. False if the column cannot refer to its table.
bool metadata_encode_token(const Image *image, MetadataColumn column, uint32_t token, uint32_t *cell);
// The UTF-16 bytes of the string that `ldstr` names.
MUST_USE bool metadata_user_string(const Image *image, uint32_t token, Blob *result, Error *error);

// Rows of one table: read them with row_list_at, since those of an emitted or unsorted table are not consecutive.
typedef struct {
    const uint32_t *scattered;
    uint32_t first, count;
} RowList;

static inline uint32_t row_list_at(RowList list, uint32_t index) {
    return UNLIKELY(list.scattered != NULL) ? list.scattered[index] : list.first + index;
}

// The index of a row in the list, or at least the list's count if it is not there.
uint32_t row_list_position(RowList list, uint32_t row);

// The members that a row owns through a column whose name ends in _LIST: a type's fields, a method's parameters.
RowList metadata_members(const Image *image, MetadataColumn list_column, uint32_t owner_row);
// The reverse: the row whose list holds the member, or 0.
uint32_t metadata_member_owner(const Image *image, MetadataColumn list_column, uint32_t member_row);

// The rows whose column refers to `token`, in table order: metadata_find(image, COLUMN_INTERFACE_IMPL_CLASS, type).
// Any column that holds a row number or a coded index will do; one that its table is not sorted by is indexed first.
RowList metadata_find(const Image *image, MetadataColumn column, uint32_t token);
// The first such row, or 0.
uint32_t metadata_find_row(const Image *image, MetadataColumn column, uint32_t token);

// The TypeDef token of the type that a TypeDef is nested in, or 0.
uint32_t metadata_enclosing_type(const Image *image, uint32_t type_token);
// The names in a TypeDef, TypeRef or ExportedType row. False for any other token.
bool metadata_type_name(const Image *image, uint32_t token, const char **name_space, const char **name);

// The token of the class of a CustomAttribute row.
uint32_t metadata_attribute_type(const Image *image, uint32_t row);
// Its blob after the prolog: the constructor's arguments, then the named ones.
Blob metadata_attribute_arguments(const Image *image, uint32_t row);
// The first CustomAttribute row on `token` whose class has this name, or 0.
uint32_t metadata_find_attribute(const Image *image, uint32_t token, const char *name_space, const char *name);
