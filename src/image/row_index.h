// row_index.h: groups the rows of tables that binary search cannot serve. Private to this folder.
#pragma once

#include "image/metadata.h"

// The rows whose cell in the column is `cell`. It first indexes the rows that it has not yet seen.
RowList row_index_find(const Image *image, MetadataColumn column, uint32_t cell);

// An emitted image's members come in any order, so their owners are recorded here instead of in the list columns.
void row_index_add_member(const Image *image, MetadataColumn list_column, uint32_t owner_row, uint32_t member_row);
RowList row_index_members(const Image *image, MetadataColumn list_column, uint32_t owner_row);
uint32_t row_index_owner(const Image *image, MetadataColumn list_column, uint32_t member_row);
