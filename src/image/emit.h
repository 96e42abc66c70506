// emit.h: builds the metadata of a dynamic image, for Reflection.Emit.
//
// Invariants:
//   - Everything lies beside the image, grows by copying and is freed only with the image, so readers need no lock.
//     The caller keeps writers apart.
//   - A cell that metadata_find searches by is set before the next row of its table is added, and never changes.
#pragma once

#include "image/metadata.h"

// An image with no rows.
Image *image_create_dynamic(const void *owner, const uint8_t mvid[16]);
// Copies the bytes, or with NULL makes zeros, and returns their address for image_at. They never move.
uint32_t image_add_data(Image *image, Blob data);

// Returns the new row, whose cells are zero.
uint32_t metadata_add_row(Image *image, MetadataTable table);
void metadata_set_cell(Image *image, MetadataColumn column, uint32_t row, uint32_t value);
// A token of a table that the column cannot refer to is stored as nil.
void metadata_set_token(Image *image, MetadataColumn column, uint32_t row, uint32_t token);
void metadata_set_string(Image *image, MetadataColumn column, uint32_t row, const char *text);
void metadata_set_blob(Image *image, MetadataColumn column, uint32_t row, Blob blob);
// Takes the place of setting a list column. An owner's members are added in the order of their rows.
void metadata_add_member(Image *image, MetadataColumn list_column, uint32_t owner_row, uint32_t member_row);
// Returns the token for `ldstr`, or 0 if the heap has outgrown what a token can address.
uint32_t metadata_add_user_string(Image *image, const uint16_t *units, uint32_t length);
