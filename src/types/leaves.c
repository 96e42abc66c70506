// leaves.c: flattens a small struct into the scalars that the compiler may keep in registers.
#include "types/internal.h"

enum { WORD = 8, LARGEST_LEAF_BYTES = TYPE_MAXIMUM_LEAVES * WORD };

typedef struct {
    Leaf leaves[TYPE_MAXIMUM_LEAVES];
    uint32_t count;
} LeafList;

// These functions return false when the list overflows. It is kept sorted.
static bool add_leaf(LeafList *list, Leaf leaf) {
    TRY(list->count < TYPE_MAXIMUM_LEAVES);
    uint32_t index = list->count++;
    for (; index > 0 && list->leaves[index - 1].offset > leaf.offset; index--)
        list->leaves[index] = list->leaves[index - 1];
    list->leaves[index] = leaf;
    return true;
}

static bool is_reference_at(const Type *type, uint32_t offset) {
    for (uint32_t index = 0; index < type->reference_count; index++)
        if (type->reference_offsets[index] == offset)
            return true;
    return false;
}

// Covers a range with the widest aligned integers that fit.
static bool add_raw_leaves(LeafList *list, const Type *type, uint32_t offset, uint32_t end) {
    static const Scalar by_size[] = {[1] = SCALAR_U8, [2] = SCALAR_U16, [4] = SCALAR_I32, [8] = SCALAR_I64};
    while (offset < end) {
        uint32_t size = WORD;
        while (offset % size != 0 || offset + size > end)
            size /= 2;
        TRY(add_leaf(list,
                     (Leaf){.offset = offset, .scalar = is_reference_at(type, offset) ? SCALAR_REF : by_size[size]}));
        offset += size;
    }
    return true;
}

Type *struct_field_storage(Type *owner, uint32_t position, uint32_t *offset) {
    Field *field;
    Error error;
    bool is_named = type_instance_field_at(owner, position, &field, &error);
    if (is_named && field == NULL)
        return NULL;
    *offset = owner->details->field_offsets[position];
    if (is_named)
        return field->type;
    return is_reference_at(owner, *offset) ? known_type(KNOWN_OBJECT) : primitive_type(KIND_NINT);
}

static bool add_field(LeafList *list, Type *type, uint32_t offset) {
    if (type->kind != KIND_STRUCT || type_has(type, TRAIT_ENUM)) {
        Scalar scalar = type->kind == KIND_STRUCT ? type->scalar : kind_scalar(type->kind);
        return add_leaf(list, (Leaf){.offset = offset, .scalar = scalar, .type = type});
    }
    const Leaf *inner;
    uint32_t count = type_leaves(type, &inner);
    for (uint32_t index = 0; index < count; index++)
        TRY(add_leaf(list, (Leaf){offset + inner[index].offset, inner[index].scalar, inner[index].type}));
    return count != 0;
}

static bool add_fields(LeafList *list, Type *type) {
    const TypeDefinition *definition = type->definition;
    uint32_t repeats = MAXIMUM(definition->inline_length, 1), stride = type->size / repeats;
    for (uint32_t position = 0; position < definition->fields.count; position++) {
        uint32_t offset;
        Type *stored = struct_field_storage(type, position, &offset);
        for (uint32_t repeat = 0; stored != NULL && repeat < repeats; repeat++)
            TRY(add_field(list, stored, offset + repeat * stride));
    }
    return true;
}

static bool has_overlap(const LeafList *list) {
    for (uint32_t index = 1; index < list->count; index++)
        if (list->leaves[index - 1].offset + scalar_size(list->leaves[index - 1].scalar) > list->leaves[index].offset)
            return true;
    return false;
}

// Bytes between the fields may hold data where the author chose the size or the offsets.
static bool fill_gaps(LeafList *list, const Type *type) {
    LeafList fields = *list;
    uint32_t offset = 0;
    for (uint32_t index = 0; index < fields.count; index++) {
        TRY(add_raw_leaves(list, type, offset, fields.leaves[index].offset));
        offset = fields.leaves[index].offset + scalar_size(fields.leaves[index].scalar);
    }
    return add_raw_leaves(list, type, offset, type->size);
}

static bool add_vectors(LeafList *list, uint32_t size, uint32_t vector_bytes) {
    for (uint32_t offset = 0; offset < size; offset += vector_bytes)
        TRY(add_leaf(list, (Leaf){.offset = offset, .scalar = vector_bytes == 16 ? SCALAR_V128 : SCALAR_V256}));
    return true;
}

static bool find_leaves(LeafList *list, Type *type) {
    if (type->definition->vector_bytes != 0)
        return add_vectors(list, type->size, type->definition->vector_bytes);
    TRY(type->size <= LARGEST_LEAF_BYTES);
    const Image *image = type->assembly->image;
    uint32_t layout_row = metadata_find_row(image, COLUMN_CLASS_LAYOUT_PARENT, type->token);
    bool is_explicit = (type_attributes(type) & TYPE_EXPLICIT_LAYOUT) != 0;
    bool keeps_gaps = is_explicit || metadata_cell(image, COLUMN_CLASS_LAYOUT_CLASS_SIZE, layout_row) != 0;
    bool fits = add_fields(list, type);
    if (fits && !has_overlap(list))
        return (!keeps_gaps && list->count != 0) || fill_gaps(list, type);
    list->count = 0;
    return is_explicit && add_raw_leaves(list, type, 0, type->size);
}

uint32_t type_leaves(Type *type, const Leaf **leaves) {
    TypeDetails *details = type->details;
    if (LOAD_ACQUIRE(details->leaves) == NULL) {
        LeafList list = {0};
        if (!find_leaves(&list, type))
            list.count = 0;
        details->leaf_count = (uint8_t)list.count; // Racing threads agree on it.
        PUBLISH(details->leaves, copy_beside(type, list.leaves, MAXIMUM(list.count, 1) * sizeof(Leaf)));
    }
    *leaves = details->leaves;
    return details->leaf_count;
}
