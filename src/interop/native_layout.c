// native_layout.c: where a struct's fields lie once they are converted, and how C passes the whole.
#include "base/region.h"
#include "heap/object.h"
#include "interop/conversion_code.h"
#include "types/known.h"

enum { MAXIMUM_DEPTH = 128, MAXIMUM_SIZE = 0x7FFFFFF0, DEFAULT_PACKING = 64, EIGHTBYTE = 8, LARGEST_IN_REGISTERS = 16 };

typedef struct {
    Arena arena;
    Type *type;
    uint32_t depth, packing;
    uint64_t start, end; // Of the fields that the type itself declares.
    uint32_t alignment;
    bool is_blittable;
    LIST_OF(NativeField) fields;
} Plan;

bool type_has_declared_layout(const Type *type) {
    return !type_is_array(type) && !type_is_description(type) && (type_attributes(type) & TYPE_LAYOUT_MASK) != 0;
}

static bool blame_field(Plan *plan, const Field *field, Error *error) {
    if (error->kind != ERROR_MARSHAL_DIRECTIVE)
        return false;
    const char *reason = arena_text(&plan->arena, error->message);
    return error_set(error, ERROR_TYPE_LOAD, "Cannot marshal field '%s' of type '%s': %s", field->name,
                     type_full_name(&plan->arena, plan->type), reason);
}

static bool add_field(Plan *plan, Field *field, Error *error) {
    Type *type = plan->type;
    const Image *image = type->assembly->image;
    Declaration declaration = {
        .use = USE_FIELD,
        .assembly = type->assembly,
        .directive = conversion_directive(type->assembly, field->token),
        .is_wide = (type_attributes(type) & TYPE_STRING_FORMAT_MASK) == TYPE_UNICODE_STRINGS,
        .depth = plan->depth,
    };
    const Conversion *conversion;
    if (!conversion_choose(field->type, &declaration, &conversion, error))
        return blame_field(plan, field, error);

    uint32_t alignment = MINIMUM(conversion->alignment, plan->packing);
    uint64_t offset = align_up(plan->end, alignment);
    if ((type_attributes(type) & TYPE_LAYOUT_MASK) == TYPE_EXPLICIT_LAYOUT)
        offset = plan->start + metadata_cell(image, COLUMN_FIELD_LAYOUT_OFFSET,
                                             metadata_find_row(image, COLUMN_FIELD_LAYOUT_FIELD, field->token));
    uint32_t managed_offset = field->offset - (type_is_reference(type) ? OBJECT_FIELDS_OFFSET : 0);
    plan->alignment = MAXIMUM(plan->alignment, alignment);
    plan->is_blittable &= conversion->kind == CONVERT_NOTHING && offset == managed_offset;

    uint32_t repeats = MAXIMUM(type_inline_array_length(type), 1);
    plan->end = MAXIMUM(plan->end, offset + (uint64_t)repeats * conversion->size);
    if (plan->end > MAXIMUM_SIZE)
        return error_set(error, ERROR_TYPE_LOAD, "The type '%s' is too large to marshal.", type->name);
    LIST_PUSH(&plan->arena, plan->fields,
              (NativeField){field, managed_offset, (uint32_t)offset, conversion, plan->is_blittable ? 1 : repeats});
    return true;
}

static bool inherit(Plan *plan, Error *error) {
    Type *parent = plan->type->parent;
    if (!type_is_reference(plan->type) || parent == NULL || !type_has_declared_layout(parent))
        return true;
    const NativeLayout *inherited;
    TRY(native_layout(parent, plan->depth + 1, &inherited, error));
    for (uint32_t index = 0; index < inherited->field_count; index++)
        LIST_PUSH(&plan->arena, plan->fields, inherited->fields[index]);
    plan->start = plan->end = inherited->field_count == 0 ? 0 : inherited->size;
    plan->alignment = MINIMUM(inherited->alignment, plan->packing);
    plan->is_blittable = inherited->marshaler == NULL;
    return true;
}

static bool lay_out(Plan *plan, NativeLayout *layout, Error *error) {
    Type *type = plan->type;
    const Image *image = type->assembly->image;
    uint32_t row = metadata_find_row(image, COLUMN_CLASS_LAYOUT_PARENT, type->token);
    uint32_t packing = metadata_cell(image, COLUMN_CLASS_LAYOUT_PACKING_SIZE, row);
    uint32_t declared_size = metadata_cell(image, COLUMN_CLASS_LAYOUT_CLASS_SIZE, row);
    plan->packing = packing == 0 ? DEFAULT_PACKING : packing;
    TRY(inherit(plan, error));
    for (uint32_t index = 0; index < type_field_count(type); index++) {
        Field *field;
        TRY(type_instance_field_at(type, index, &field, error));
        if (field != NULL)
            TRY(add_field(plan, field, error));
    }

    uint64_t size =
        declared_size != 0 ? MAXIMUM(plan->start + declared_size, plan->end) : align_up(plan->end, plan->alignment);
    bool is_plain_struct = plan->is_blittable && !type_is_reference(type);
    layout->size = is_plain_struct ? type->size : (uint32_t)MAXIMUM(size, 1);
    layout->alignment = is_plain_struct ? type->alignment : plan->alignment;
    layout->field_count = plan->fields.count;
    if (layout->field_count != 0)
        layout->fields = copy_beside(type, plan->fields.items, plan->fields.count * sizeof(NativeField));
    for (uint32_t index = 0; index < layout->field_count; index++)
        layout->needs_release |= conversion_needs_release(layout->fields[index].conversion);
    // Copying a class's bytes must not read past its object.
    if (!plan->is_blittable || (type_is_reference(type) && layout->size > type->allocation_size - OBJECT_FIELDS_OFFSET))
        layout->marshaler = struct_marshaler_create(layout);
    return true;
}

bool native_layout(Type *type, uint32_t depth, const NativeLayout **result, Error *error) {
    *result = stub_find(type, STUB_NATIVE_LAYOUT);
    if (*result != NULL)
        return true;
    if (depth > MAXIMUM_DEPTH)
        return error_set(error, ERROR_TYPE_LOAD, "The native layout of '%s' contains itself, or is nested too deeply.",
                         type->name);
    TRY(type_load(type, error));
    Plan plan = {.type = type, .depth = depth, .alignment = 1, .is_blittable = true};
    NativeLayout layout = {0};
    bool succeeded = lay_out(&plan, &layout, error);
    arena_release(&plan.arena);
    if (succeeded)
        *result = stub_remember(type, STUB_NATIVE_LAYOUT, copy_beside(type, &layout, sizeof layout));
    return succeeded;
}

// What the System V ABI makes of a small struct: for each eightbyte, whether anything in it is not floating-point.
typedef struct {
    bool is_integer[LARGEST_IN_REGISTERS / EIGHTBYTE];
    bool is_unaligned;
} Classes;

static void classify(const Conversion *conversion, uint32_t offset, Classes *classes) {
    const NativeLayout *layout = conversion->layout;
    if (conversion->kind == CONVERT_INLINE_ARRAY) {
        for (uint32_t index = 0; index < conversion->count; index++)
            classify(conversion->element, offset + index * conversion->element->size, classes);
    } else if (layout != NULL && layout->marshaler != NULL) {
        for (const NativeField *field = layout->fields; field != layout->fields + layout->field_count; field++)
            for (uint32_t index = 0; index < field->count; index++)
                classify(field->conversion, offset + field->native_offset + index * field->conversion->size, classes);
    } else if (layout != NULL) {
        // A fixed buffer or an inline array lists only its first element.
        uint32_t step = layout->field_count == 1 ? layout->fields[0].conversion->size : layout->size;
        for (uint32_t start = 0; start + step <= layout->size; start += step)
            for (uint32_t index = 0;
                 index < layout->field_count && start + layout->fields[index].native_offset < layout->size; index++)
                classify(layout->fields[index].conversion, offset + start + layout->fields[index].native_offset,
                         classes);
    } else {
        classes->is_unaligned |= offset % conversion->alignment != 0;
        if (conversion->kind != CONVERT_DATE && !scalar_is_float(conversion->type->scalar)) {
            classes->is_integer[offset / EIGHTBYTE] = true;
            classes->is_integer[(offset + conversion->size - 1) / EIGHTBYTE] = true;
        }
    }
}

static bool pair_of(Type *first, Type *second, Type **result, Error *error) {
    return type_instantiate(corelib_type("System.Collections.Generic.KeyValuePair`2"), TYPE_LIST(first, second), result,
                            error) &&
           type_load(*result, error);
}

// A struct of this many integers, as a balanced tree of pairs.
static bool block_of(uint32_t count, Type **result, Error *error) {
    *result = primitive_type(KIND_I8);
    if (count == 1)
        return true;
    Type *half;
    TRY(block_of(count / 2, &half, error));
    TRY(pair_of(half, half, result, error));
    return count % 2 == 0 || pair_of(*result, primitive_type(KIND_I8), result, error);
}

static bool struct_carrier(const Conversion *conversion, Type **result, Error *error) {
    if (conversion->size > LARGEST_IN_REGISTERS)
        return block_of((conversion->size + EIGHTBYTE - 1) / EIGHTBYTE, result, error);
    Classes classes = {0};
    classify(conversion, 0, &classes);
    if (classes.is_unaligned)
        return error_set(error, ERROR_MARSHAL_DIRECTIVE,
                         "brisk cannot pass a small, non-blittable struct with unaligned fields by value.");
    *result = primitive_type(classes.is_integer[0] ? KIND_I8 : KIND_R8);
    return conversion->size <= EIGHTBYTE ||
           pair_of(*result, primitive_type(classes.is_integer[1] ? KIND_I8 : KIND_R8), result, error);
}

bool conversion_carrier(const Conversion *conversion, Type **result, Error *error) {
    switch (conversion->kind) {
    case CONVERT_NOTHING:
        *result = conversion->type;
        return true;
    case CONVERT_STRUCT:
        return struct_carrier(conversion, result, error);
    case CONVERT_DATE:
        *result = primitive_type(KIND_R8);
        return true;
    default:
        *result = primitive_type(conversion->size == 1 ? KIND_U1 : conversion->size == 4 ? KIND_I4 : KIND_NINT);
        return true;
    }
}
