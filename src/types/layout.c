// layout.c: places instance fields where the stock runtime does, since CoreLib and unsafe code depend on it.
//
//   - Explicit layout puts each field where metadata says.
//   - Sequential layout keeps the declared order, as C does, but only for a type that holds no references.
//   - Automatic layout fills the gap after the parent with small fields, then places references, the other scalars by
//     descending size, and last the structs in declared order.
//
// Only the types of struct fields are resolved: a reference takes 8 bytes whatever its class is.
#include "types/internal.h"

#include <stdlib.h>

// A type lists each of its references and byrefs, in memory that is never freed.
enum { MOST_REFERENCES = 1 << 20 };
enum { WORD = 8, LARGEST_INSTANCE = 0x7FFFFF0, LARGEST_PACKING = 128, UNPLACED = UINT32_MAX };

typedef struct {
    Type *structure; // The type of a field that is a struct; otherwise NULL.
    uint32_t position, size, offset;
    uint8_t alignment;
    TypeKind kind; // An enum has that of its underlying type.
} Shape;

typedef struct {
    Type *type;
    const Type *parent;
    Shape *shapes;
    uint32_t count;
    uint32_t start;                        // Where the parent's fields end.
    uint64_t end;                          // Where the fields placed so far end.
    uint32_t alignment;                    // The largest so far.
    uint32_t packing, size;                // From the ClassLayout row, or zero.
    uint64_t reference_count, byref_count; // Overlapping ones count for each field.
} Placement;

static bool shape_is_reference(const Shape *shape) {
    return kind_scalar(shape->kind) == SCALAR_REF;
}

// The words of a field that hold one kind of pointer.
typedef OffsetList PointerFinder(const Shape *shape);

static OffsetList first_word_if(bool is_pointer) {
    static const uint32_t zero;
    return (OffsetList){&zero, is_pointer};
}

static OffsetList shape_references(const Shape *shape) {
    const Type *structure = shape->structure;
    return structure != NULL ? (OffsetList){structure->reference_offsets, structure->reference_count}
                             : first_word_if(shape_is_reference(shape));
}

static OffsetList shape_byrefs(const Shape *shape) {
    return shape->structure != NULL && type_has(shape->structure, TRAIT_HAS_BYREFS)
               ? *shape->structure->details->byrefs
               : first_word_if(shape->kind == KIND_BYREF);
}

// The kind of field that a signature shows without resolving anything; KIND_STRUCT if it takes more.
static TypeKind evident_kind(const Reader *reader) {
    uint8_t element = reader_peek(reader);
    if (element == ELEMENT_INSTANTIATION && reader_remaining(reader) >= 2)
        element = reader->next[1];
    switch (element) {
    case ELEMENT_STRING:
    case ELEMENT_OBJECT:
    case ELEMENT_CLASS:
    case ELEMENT_ARRAY:
    case ELEMENT_VECTOR:
        return KIND_CLASS;
    case ELEMENT_POINTER:
    case ELEMENT_BYREF:
    case ELEMENT_FUNCTION_POINTER:
    case ELEMENT_NINT:
    case ELEMENT_NUINT:
        return element;
    default:
        return element > ELEMENT_VOID && element <= ELEMENT_R8 ? element : KIND_STRUCT;
    }
}

static bool read_shape(Type *owner, uint32_t row, Shape *shape, Error *error) {
    Reader reader = reader_of(metadata_blob(owner->assembly->image, COLUMN_FIELD_SIGNATURE, row));
    uint8_t convention;
    TRY(reader_read_byte(&reader, &convention, error) && signature_skip_modifiers(&reader, error));
    shape->kind = evident_kind(&reader);
    if (shape->kind == KIND_STRUCT) {
        Scope scope = type_scope(owner);
        Type *type;
        TRY(scope_read_type(&scope, &reader, &type, error));
        if (type->kind == KIND_VOID)
            return REFUSE_DEFINITION(owner->definition, FORMAT_IS_INVALID, error);
        if (type->kind == KIND_STRUCT)
            TRY(type_load(type, error));
        shape->kind = type_underlying_kind(type);
        if (shape->kind == KIND_STRUCT) {
            shape->structure = type;
            shape->size = type->size;
            shape->alignment = type->alignment;
            return verify_field_type(owner, type, error);
        }
    }
    shape->size = shape->alignment = (uint8_t)scalar_size(kind_scalar(shape->kind));
    return true;
}

static bool read_shapes(Placement *placement, Error *error) {
    Type *type = placement->type;
    RowList fields = type->definition->fields;
    for (uint32_t position = 0; position < fields.count; position++) {
        uint32_t row = row_list_at(fields, position);
        if ((metadata_cell(type->assembly->image, COLUMN_FIELD_FLAGS, row) & FIELD_STATIC) != 0)
            continue;
        Shape *shape = &placement->shapes[placement->count++];
        *shape = (Shape){.position = position, .offset = UNPLACED};
        TRY(read_shape(type, row, shape, error));
        placement->reference_count += shape_references(shape).count;
        placement->byref_count += shape_byrefs(shape).count;
        bool is_byref_like = shape->structure != NULL && type_has(shape->structure, TRAIT_BYREF_LIKE);
        if ((shape->kind == KIND_BYREF || is_byref_like) && !type_has(type, TRAIT_BYREF_LIKE))
            return error_set(error, ERROR_TYPE_LOAD,
                             "A ByRef or ByRef-like type cannot be used as the type for an instance field in a "
                             "non-ByRef-like type.");
    }
    return true;
}

static void place_next(Placement *placement, Shape *shape, uint32_t alignment) {
    uint64_t offset = align_up(placement->end, alignment);
    shape->offset = (uint32_t)MINIMUM(offset, LARGEST_INSTANCE);
    placement->end = offset + shape->size;
    placement->alignment = MAXIMUM(placement->alignment, alignment);
}

static Shape *find_unplaced_scalar(const Placement *placement, uint32_t smallest, uint32_t largest) {
    for (Shape *shape = placement->shapes; shape < placement->shapes + placement->count; shape++)
        if (shape->offset == UNPLACED && shape->structure == NULL && shape->size >= smallest && shape->size <= largest)
            return shape;
    return NULL;
}

// Puts small fields in the space that aligning a larger one after the parent's fields would waste.
static void fill_gap_after_parent(Placement *placement) {
    for (uint32_t size = 1; size < WORD; size *= 2) {
        if (placement->end % (2 * size) == 0)
            continue;
        if (find_unplaced_scalar(placement, 2 * size, WORD) == NULL)
            return;
        Shape *filler;
        while ((filler = find_unplaced_scalar(placement, size, size)) == NULL && size > 1)
            size /= 2;
        if (filler == NULL)
            return;
        place_next(placement, filler, size);
    }
}

static void place_automatically(Placement *placement) {
    Shape *first = placement->shapes, *last = first + placement->count;
    fill_gap_after_parent(placement);
    for (Shape *shape = first; shape < last; shape++)
        if (shape_is_reference(shape))
            place_next(placement, shape, WORD);
    for (uint32_t size = WORD; size != 0; size /= 2)
        for (Shape *shape = first; shape < last; shape++)
            if (shape->offset == UNPLACED && shape->structure == NULL && shape->size == size)
                place_next(placement, shape, size);
    uint32_t alignment = 1;
    for (Shape *shape = first; shape < last; shape++) {
        bool is_by_word = shape->structure == NULL || shape->structure->reference_count != 0;
        alignment = MAXIMUM(alignment, is_by_word ? WORD : shape->alignment);
        if (shape->structure != NULL)
            place_next(placement, shape, is_by_word ? WORD : shape->alignment);
    }
    if (!type_has(placement->type, TRAIT_VALUE_TYPE))
        return;

    // A struct of up to a word is rounded to a power of two.
    if (placement->end <= WORD)
        for (alignment = 1; alignment < placement->end;)
            alignment *= 2;
    else if (placement->reference_count != 0)
        alignment = WORD;
    placement->alignment = alignment;
    placement->end = align_up(MAXIMUM(placement->end, 1), alignment);
}

static uint32_t packed(const Placement *placement, uint32_t alignment) {
    return placement->packing != 0 ? MINIMUM(alignment, placement->packing) : alignment;
}

static bool place_explicitly(Placement *placement, Error *error) {
    const TypeDefinition *definition = placement->type->definition;
    const Image *image = definition_image(definition);
    for (Shape *shape = placement->shapes; shape < placement->shapes + placement->count; shape++) {
        uint32_t field = token_make(TABLE_FIELD, row_list_at(definition->fields, shape->position));
        uint32_t row = metadata_find_row(image, COLUMN_FIELD_LAYOUT_FIELD, field);
        uint32_t offset = metadata_cell(image, COLUMN_FIELD_LAYOUT_OFFSET, row);
        if (row == 0 || offset > LARGEST_INSTANCE)
            return REFUSE_DEFINITION(definition, FORMAT_IS_INVALID, error);
        shape->offset = placement->start + offset;
        placement->end = MAXIMUM(placement->end, (uint64_t)shape->offset + shape->size);
        placement->alignment = MAXIMUM(placement->alignment, packed(placement, shape->alignment));
    }
    return true;
}

static bool place_fields(Placement *placement, Layout *layout, Error *error) {
    const TypeDefinition *definition = placement->type->definition;
    const Type *parent = placement->parent;
    bool is_explicit = (definition->attributes & TYPE_EXPLICIT_LAYOUT) != 0;
    bool has_layout_parent = parent != NULL && parent->definition->role != ROLE_OBJECT;
    if ((definition->attributes & (TYPE_SEQUENTIAL_LAYOUT | TYPE_EXPLICIT_LAYOUT)) == 0 ||
        (!is_explicit && placement->reference_count != 0)) {
        place_automatically(placement);
        return true;
    }

    const Image *image = definition_image(definition);
    uint32_t row = metadata_find_row(image, COLUMN_CLASS_LAYOUT_PARENT, definition->token);
    placement->packing = metadata_cell(image, COLUMN_CLASS_LAYOUT_PACKING_SIZE, row);
    placement->size =
        MAXIMUM(metadata_cell(image, COLUMN_CLASS_LAYOUT_CLASS_SIZE, row), placement->type->definition->vector_bytes);
    if ((placement->packing & (placement->packing - 1)) != 0 || placement->packing > LARGEST_PACKING ||
        (has_layout_parent && (type_attributes(parent) & (TYPE_SEQUENTIAL_LAYOUT | TYPE_EXPLICIT_LAYOUT)) == 0))
        return REFUSE_DEFINITION(definition, FORMAT_IS_INVALID, error);
    if (is_explicit && placement->type->arguments.count != 0)
        return REFUSE_DEFINITION(definition, " because generic types cannot have explicit layout.", error);
    if (has_layout_parent)
        placement->alignment = packed(placement, parent->details->field_alignment);

    if (is_explicit)
        TRY(place_explicitly(placement, error));
    for (Shape *shape = placement->shapes; !is_explicit && shape < placement->shapes + placement->count; shape++)
        place_next(placement, shape, packed(placement, shape->alignment));

    // A declared size beyond the fields is how compilers make a fixed buffer.
    uint64_t declared_end = (uint64_t)placement->start + placement->size;
    layout->ends_in_buffer = declared_end > placement->end && placement->count != 0;
    placement->end =
        placement->size != 0 ? MAXIMUM(placement->end, declared_end) : align_up(placement->end, placement->alignment);
    if (placement->reference_count != 0 || placement->byref_count != 0) {
        placement->alignment = MAXIMUM(placement->alignment, WORD);
        placement->end = align_up(placement->end, WORD);
    }
    if (placement->end == 0 && type_has(placement->type, TRAIT_VALUE_TYPE))
        placement->end = 1;
    return true;
}

static int compare_offsets(const void *left, const void *right) {
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    return (first > second) - (first < second);
}

// Adds the pointers of the type's own fields to the inherited ones. `total` counts both, in one of the repeats.
static OffsetList list_pointers(const Placement *placement, PointerFinder *find, OffsetList inherited, uint64_t total) {
    uint32_t count = inherited.count, repeats = MAXIMUM(placement->type->definition->inline_length, 1);
    uint32_t *offsets = ZEROED_BESIDE(placement->type, uint32_t, total * repeats);
    if (count != 0)
        memcpy(offsets, inherited.offsets, count * sizeof *offsets);
    bool ascends = true;
    for (uint32_t repeat = 0; repeat < repeats; repeat++) {
        for (const Shape *shape = placement->shapes; shape < placement->shapes + placement->count; shape++) {
            OffsetList inner = find(shape);
            for (uint32_t index = 0; index < inner.count; index++, count++) {
                offsets[count] = repeat * (uint32_t)placement->end + shape->offset + inner.offsets[index];
                ascends &= count == 0 || offsets[count - 1] < offsets[count];
            }
        }
    }
    if (ascends)
        return (OffsetList){offsets, count};
    qsort(offsets, count, sizeof *offsets, compare_offsets);
    uint32_t distinct_count = 1;
    for (uint32_t index = 1; index < count; index++)
        if (offsets[index] != offsets[index - 1])
            offsets[distinct_count++] = offsets[index];
    return (OffsetList){offsets, distinct_count};
}

static void list_references_and_byrefs(const Placement *placement, Layout *layout) {
    const Type *parent = placement->parent;
    if (parent != NULL && parent->reference_count != 0)
        layout->references = (OffsetList){parent->reference_offsets, parent->reference_count};
    if (placement->reference_count != layout->references.count)
        layout->references = list_pointers(placement, shape_references, layout->references, placement->reference_count);
    if (placement->byref_count != 0)
        layout->byrefs = list_pointers(placement, shape_byrefs, (OffsetList){0}, placement->byref_count);
}

static uint32_t count_before(OffsetList list, uint32_t offset) {
    uint32_t low = 0, high = list.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (list.offsets[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool refuse_overlap(const Placement *placement, uint32_t offset, Error *error) {
    Arena arena = {0};
    const char *reason = arena_format(&arena,
                                      " because it contains an object field at offset %u that is incorrectly aligned "
                                      "or overlapped by a non-object field.",
                                      offset);
    refuse_type_token(placement->type->assembly, placement->type->token, reason, error);
    arena_release(&arena);
    return false;
}

// The collector must find that kind of pointer in each listed word, so no field may hold anything else there.
static bool check_overlaps(const Placement *placement, PointerFinder *find, OffsetList all, Error *error) {
    for (const Shape *shape = placement->shapes; shape < placement->shapes + placement->count; shape++) {
        uint32_t own_count = find(shape).count;
        if (own_count != 0 && shape->offset % WORD != 0)
            return refuse_overlap(placement, shape->offset, error);
        uint32_t first = count_before(all, shape->offset - shape->offset % WORD);
        if (count_before(all, shape->offset + shape->size) - first != own_count)
            return refuse_overlap(placement, MAXIMUM(all.offsets[first], shape->offset), error);
    }
    return true;
}

static int compare_shapes(const void *left, const void *right) {
    return compare_offsets(&((const Shape *)left)->offset, &((const Shape *)right)->offset);
}

// Leaves the shapes of an explicit layout sorted by offset.
static bool is_tightly_packed(Placement *placement, uint32_t size) {
    uint64_t covered = 0;
    for (const Shape *shape = placement->shapes; shape < placement->shapes + placement->count; shape++) {
        TRY(shape->structure == NULL || type_has(shape->structure, TRAIT_TIGHTLY_PACKED));
        covered += shape->size;
    }
    TRY(covered == size || (placement->count == 0 && size == 1));
    if ((type_attributes(placement->type) & TYPE_EXPLICIT_LAYOUT) == 0)
        return true;
    qsort(placement->shapes, placement->count, sizeof(Shape), compare_shapes);
    for (const Shape *shape = placement->shapes + 1; shape < placement->shapes + placement->count; shape++)
        TRY(shape[-1].offset + shape[-1].size <= shape->offset);
    return true;
}

static bool check_special_forms(const Placement *placement, Error *error) {
    const TypeDefinition *definition = placement->type->definition;
    if ((definition->traits & TRAIT_INTERFACE) != 0 && placement->count != 0)
        return error_set(error, ERROR_TYPE_LOAD, "Instance field in an interface.");
    if ((definition->traits & TRAIT_ENUM) != 0) {
        TypeKind kind = placement->count == 1 ? placement->shapes[0].kind : KIND_STRUCT;
        if (kind > KIND_R8 && kind != KIND_NINT && kind != KIND_NUINT)
            return REFUSE_DEFINITION(definition, FORMAT_IS_INVALID, error);
    }
    const Image *image = definition_image(definition);
    const char *fault = NULL;
    if (definition->inline_length > INT32_MAX)
        fault = "InlineArrayAttribute requires that the length argument is greater than 0. Type: '%s'. Assembly: '%s'.";
    else if (definition->inline_length != 0 && placement->count != 1)
        fault = "InlineArrayAttribute requires that the target type has a single instance field. Type: '%s'. "
                "Assembly: '%s'.";
    else if (definition->inline_length != 0 && (definition->attributes & TYPE_EXPLICIT_LAYOUT) != 0)
        fault = "InlineArrayAttribute cannot be applied to a type with explicit layout. Type: '%s'. Assembly: '%s'.";
    else if (definition->inline_length != 0 &&
             metadata_cell(image, COLUMN_CLASS_LAYOUT_CLASS_SIZE,
                           metadata_find_row(image, COLUMN_CLASS_LAYOUT_PARENT, definition->token)) != 0)
        fault = "InlineArrayAttribute cannot be applied to a type with explicit size. Type: '%s'. Assembly: '%s'.";
    return fault == NULL || refuse_type_as(placement->type, fault, error);
}

static void record_offsets(const Placement *placement, Layout *layout) {
    if (placement->count == 0) {
        layout->ends_in_buffer |= placement->parent != NULL && placement->parent->details->ends_in_buffer;
        return;
    }
    uint32_t *offsets = ZEROED_BESIDE(placement->type, uint32_t, placement->shapes[placement->count - 1].position + 1);
    for (const Shape *shape = placement->shapes; shape < placement->shapes + placement->count; shape++) {
        offsets[shape->position] = shape->offset;
        if (shape->structure != NULL && shape->offset + shape->size == placement->end)
            layout->ends_in_buffer |= shape->structure->details->ends_in_buffer;
    }
    layout->field_offsets = offsets;
    layout->first_field_kind = placement->shapes[0].kind;
}

// Unions of unions can have exponentially many fields in a few bytes, and marshalling visits each.
static bool count_flat_fields(const Placement *placement, Layout *layout, Error *error) {
    enum { MOST_OVERLAPPING_FIELDS = 1000000 };
    uint64_t count = 0;
    for (const Shape *shape = placement->shapes; shape < placement->shapes + placement->count; shape++)
        count += shape->structure != NULL ? MAXIMUM(shape->structure->details->flat_field_count, 1) : 1;
    layout->flat_field_count = (uint32_t)count;
    return count <= placement->end + MOST_OVERLAPPING_FIELDS ||
           REFUSE_DEFINITION(placement->type->definition, " because more than a million of its fields overlap.", error);
}

static bool compute(Placement *placement, Layout *layout, Error *error) {
    const TypeDefinition *definition = placement->type->definition;
    TRY(read_shapes(placement, error) && check_special_forms(placement, error) &&
        place_fields(placement, layout, error));
    uint32_t repeats = MAXIMUM(definition->inline_length, 1);
    if (placement->end > LARGEST_INSTANCE || placement->end * repeats > LARGEST_INSTANCE ||
        (placement->reference_count + placement->byref_count) * repeats > MOST_REFERENCES)
        return refuse_type_as(placement->type, "Size of field of type '%s' from assembly '%s' is too large.", error);

    TRY(count_flat_fields(placement, layout, error));
    uint32_t stride = (uint32_t)placement->end;
    record_offsets(placement, layout);
    list_references_and_byrefs(placement, layout);
    if ((definition->attributes & TYPE_EXPLICIT_LAYOUT) != 0)
        TRY(check_overlaps(placement, shape_references, layout->references, error) &&
            check_overlaps(placement, shape_byrefs, layout->byrefs, error));
    layout->field_bytes = stride * repeats;
    layout->alignment = (uint8_t)MAXIMUM(placement->alignment, definition->forced_alignment);
    layout->ends_in_buffer |= definition->inline_length != 0;
    layout->traits = placement->byref_count != 0 ? TRAIT_HAS_BYREFS : 0;
    if (type_has(placement->type, TRAIT_VALUE_TYPE) && is_tightly_packed(placement, stride))
        layout->traits |= TRAIT_TIGHTLY_PACKED;
    return true;
}

bool layout_compute(Type *type, const Type *parent, Layout *result, Error *error) {
    Arena arena = {0};
    SCRATCH_ARRAY(Shape, shapes, type->definition->fields.count, &arena);
    Placement placement = {.type = type, .parent = parent, .shapes = shapes, .alignment = 1};
    if (parent != NULL) {
        placement.end = placement.start = parent->details->field_bytes;
        placement.reference_count = parent->reference_count;
    }
    *result = (Layout){0};
    bool is_computed = compute(&placement, result, error);
    arena_release(&arena);
    return is_computed;
}
