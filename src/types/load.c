// load.c: takes a type from named to loaded.
#include "base/statistics.h"
#include "types/internal.h"

enum {
    BOUNDS_PER_DIMENSION = 8,
    // CoreLib's arithmetic on base_size assumes the stock runtime's header.
    STOCK_HEADER_SIZE = 16,
    STOCK_SMALLEST_OBJECT = 24,
    STOCK_STRING_SIZE = 22,
};

Scalar kind_scalar(TypeKind kind) {
#define AS_CASE(primitive, name, keyword, scalar) \
    case KIND_##primitive:                        \
        return SCALAR_##scalar;
    switch (kind) {
        PRIMITIVE_TYPES(AS_CASE)
    case KIND_STRUCT:
        return SCALAR_NONE;
    case KIND_CLASS:
    case KIND_ARRAY:
    case KIND_VECTOR:
        return SCALAR_REF;
    default:
        return SCALAR_I64;
    }
#undef AS_CASE
}

// Takes the lock, unless another thread has loaded the type meanwhile.
static bool begin_publishing(Type *type, Type *parent) {
    lock_acquire(&loader_lock);
    if (type_has(type, TRAIT_LOADED)) {
        lock_release(&loader_lock);
        return false;
    }
    type->parent = parent;
    type->size = type->alignment = sizeof(void *);
    type->scalar = kind_scalar(type->kind);
    if (parent != NULL) {
        type->depth = parent->depth + 1;
        memcpy(type->display, parent->display, sizeof type->display);
    }
    if (type->depth < TYPE_DISPLAY_SIZE)
        type->display[type->depth] = (uint32_t)(uintptr_t)type;
    for (uint32_t slot = 0; slot < type->vtable_capacity; slot++)
        type->vtable[slot] = loader_hooks.unresolved_slot(slot);
    return true;
}

static void finish_publishing(Type *type, uint32_t traits) {
    if (type->reference_count != 0)
        type->flags |= TYPE_FLAG_CONTAINS_REFERENCES;
    STORE_RELEASE(type->traits, type->traits | traits | TRAIT_LOADED);
    lock_release(&loader_lock);
    statistic_add(STATISTIC_TYPES, 1);
}

static const char *array_fault(const Type *array) {
    const Type *element = array->element;
    if (element->kind == KIND_BYREF)
        return "Could not create array type '%s' from assembly '%s' because the element type is ByRef.";
    if (type_has(element, TRAIT_BYREF_LIKE))
        return "Could not create array type '%s' from assembly '%s' because the element type is ByRef-like.";
    if (element->kind == KIND_VOID)
        return "Could not create array type '%s' from assembly '%s' because the element type is System.Void.";
    if (array->rank > MAXIMUM_RANK)
        return "'%s' from assembly '%s' has too many dimensions.";
    return NULL;
}

static bool load_array(Type *array, Error *error) {
    Type *element = array->element;
    TRY(type_load(element, error));
    const char *fault = array_fault(array);
    if (fault != NULL)
        return refuse_type_as(element->kind == KIND_BYREF ? element : array, fault, error);
    if (element->size > LARGEST_ELEMENT)
        return refuse_type_as(
            element, "Array of type '%s' from assembly '%s' cannot be created because base value type is too large.",
            error);
    if (!begin_publishing(array, known_type(KNOWN_ARRAY)))
        return true;

    uint32_t bounds_size = array->kind == KIND_VECTOR ? 0 : BOUNDS_PER_DIMENSION * array->rank;
    array->flags |= element->size;
    array->base_size = STOCK_SMALLEST_OBJECT + bounds_size;
    array->allocation_size = VECTOR_DATA_OFFSET + bounds_size;
    if (type_is_reference(element)) {
        array->reference_offsets = &loader->zero_offset;
        array->reference_count = 1;
    } else {
        array->reference_offsets = element->reference_offsets;
        array->reference_count = element->reference_count;
    }
    finish_publishing(array, 0);
    return true;
}

static void set_sizes(Type *type, const Layout *layout) {
    uint32_t bytes = layout->field_bytes;
    if (type->definition->role == ROLE_STRING) {
        type->base_size = STOCK_STRING_SIZE;
        type->allocation_size = STRING_UNITS_OFFSET;
        return;
    }
    type->base_size = (uint32_t)MAXIMUM(align_up(STOCK_HEADER_SIZE + bytes, 8), STOCK_SMALLEST_OBJECT);
    type->allocation_size =
        (uint32_t)MAXIMUM(align_up(OBJECT_FIELDS_OFFSET + bytes + layout->ends_in_buffer, 8), SMALLEST_OBJECT);
    if (!type_has(type, TRAIT_VALUE_TYPE))
        return;
    type->size = bytes;
    type->alignment = layout->alignment;
    if (type_has(type, TRAIT_ENUM)) {
        type->underlying_kind = layout->first_field_kind;
        type->scalar = kind_scalar(layout->first_field_kind);
    }
    if (type_has(type, TRAIT_NULLABLE)) {
        type->nullable_value_offset = layout->field_offsets[1];
        type->nullable_value_size = type->arguments.types[0]->size;
    }
}

// CoreLib gives the members of `<Module>` no declaring type, which it counts on for any that is not static.
static bool check_global_methods(Type *type, Error *error) {
    RowList methods = token_row(type->token) == 1 ? type->definition->methods : (RowList){0};
    for (uint32_t index = 0; index < methods.count; index++) {
        uint32_t attributes =
            metadata_cell(type->assembly->image, COLUMN_METHOD_DEF_FLAGS, row_list_at(methods, index));
        if ((attributes & METHOD_STATIC) == 0)
            return refuse_type_as(type, "The type '%s' from assembly '%s' has a global method that is not static.",
                                  error);
    }
    return true;
}

static bool load_class(Type *type, Error *error) {
    TypeDefinition *definition = type->definition;
    TRY(check_global_methods(type, error));
    Type *parent = NULL;
    if (definition->parent != NULL) {
        Scope scope = type_scope(type);
        TRY(scope_resolve_type(&scope, definition->parent_token, &parent, error) && type_load(parent, error));
    }
    if (type_has(type, TRAIT_NULLABLE))
        TRY(type_load(type->arguments.types[0], error));
    Layout layout;
    TRY(layout_compute(type, type_has(type, TRAIT_VALUE_TYPE) ? NULL : parent, &layout, error));
    bool has_finalizer = parent != NULL && (parent->flags & TYPE_FLAG_HAS_FINALIZER) != 0;
    if (!has_finalizer && parent != NULL && definition->declares_finalize)
        TRY(definition_overrides_finalize(definition, &has_finalizer, error));
    const OffsetList *byrefs = layout.byrefs.count != 0 ? copy_beside(type, &layout.byrefs, sizeof *byrefs) : NULL;
    if (!begin_publishing(type, parent))
        return true;

    type->flags |= has_finalizer ? TYPE_FLAG_HAS_FINALIZER : 0;
    type->reference_offsets = layout.references.offsets;
    type->reference_count = layout.references.count;
    type->details->byrefs = byrefs;
    type->details->field_offsets = layout.field_offsets;
    type->details->field_bytes = layout.field_bytes;
    type->details->field_alignment = layout.alignment;
    type->details->flat_field_count = layout.flat_field_count;
    type->details->ends_in_buffer = layout.ends_in_buffer;
    set_sizes(type, &layout);
    finish_publishing(type, layout.traits);
    return true;
}

bool type_load_slowly(Type *type, Error *error) {
    if (type_has(type, TRAIT_LOADED))
        return true;
    if (loader_depth >= LOADER_MAXIMUM_DEPTH) {
        while (type->element != NULL)
            type = type->element;
        return refuse_type_token(type->assembly, type->token, ".", error);
    }
    loader_depth++;
    bool is_loaded = type_is_array(type) ? load_array(type, error) : load_class(type, error);
    loader_depth--;
    return is_loaded;
}
