#include "inspect/layout_report.h"

#include "heap/object.h"
#include "inspect/member_text.h"
#include "inspect/type_query.h"
#include "types/known.h"

#include <stdio.h>
#include <stdlib.h>

enum { INDENT = 2, DEEPEST_STRUCT_SHOWN = 3 };

typedef LIST_OF(Field *) Fields;

typedef struct {
    Arena arena;
    Type *type;
    uint32_t padding;
    Error *error;
} Listing;

static const char *name_of(Listing *listing, const Type *type) {
    return type_display_name(&listing->arena, type);
}

static void print_row(uint32_t offset, uint32_t size, int depth, const char *text) {
    printf("  %6u %6u  %*s%s\n", offset, size, depth * INDENT, "", text);
}

static void print_padding(Listing *listing, uint32_t start, uint32_t end, int depth) {
    if (start >= end)
        return;
    print_row(start, end - start, depth, "(padding)");
    listing->padding += end - start;
}

// A field of a reference type does not need that type loaded.
static bool measure(const Field *field, uint32_t *size, Error *error) {
    bool is_value = type_has(field->type, TRAIT_VALUE_TYPE);
    TRY(!is_value || type_load(field->type, error));
    *size = is_value ? field->type->size : sizeof(void *);
    return true;
}

static int compare_offsets(const void *left_pointer, const void *right_pointer) {
    const Field *left = *(Field *const *)left_pointer, *right = *(Field *const *)right_pointer;
    return left->offset != right->offset ? (left->offset < right->offset ? -1 : 1)
           : left->token < right->token  ? -1
                                         : 1;
}

static bool collect_instance_fields(Listing *listing, Type *type, Fields *fields) {
    for (Type *owner = type; owner != NULL; owner = owner->parent) {
        for (uint32_t index = 0; index < type_field_count(owner); index++) {
            Field *field;
            TRY(type_instance_field_at(owner, index, &field, listing->error));
            if (field != NULL)
                LIST_PUSH(&listing->arena, *fields, field);
        }
    }
    if (fields->count != 0)
        qsort(fields->items, fields->count, sizeof(Field *), compare_offsets);
    return true;
}

static const char *declaration_of(Listing *listing, const Field *field) {
    bool is_byref = field->type->kind == KIND_BYREF;
    return arena_format(&listing->arena, "%s%s %s", is_byref ? "ref " : "",
                        name_of(listing, is_byref ? field->type->element : field->type), field->name);
}

// Field offsets count from `base`; the rows cover the bytes from `start` to `end`.
static bool print_fields(Listing *listing, Type *type, uint32_t base, uint32_t start, uint32_t end, int depth) {
    Fields fields = {0};
    TRY(collect_instance_fields(listing, type, &fields));
    for (uint32_t index = 0; index < fields.count; index++) {
        Field *field = fields.items[index];
        uint32_t offset = base + field->offset, size, repeats = type_inline_array_length(type);
        TRY(measure(field, &size, listing->error));
        if (text_equals(field->name, "FixedElementField"))
            repeats = type->size / size;
        const char *note = offset < start ? "  (overlaps)"
                           : repeats != 0 ? arena_format(&listing->arena, "  (%u times)", repeats)
                           : field->owner != type
                               ? arena_format(&listing->arena, "  (from %s)", name_of(listing, field->owner))
                               : "";
        print_padding(listing, start, offset, depth);
        print_row(offset, size * MAXIMUM(repeats, 1U), depth,
                  arena_format(&listing->arena, "%s%s", declaration_of(listing, field), note));
        if (field->type->kind == KIND_STRUCT && !type_has(field->type, TRAIT_ENUM) && repeats == 0 &&
            depth < DEEPEST_STRUCT_SHOWN)
            TRY(print_fields(listing, field->type, offset, offset, offset + size, depth + 1));
        start = MAXIMUM(start, offset + size * MAXIMUM(repeats, 1U));
    }
    print_padding(listing, start, end, depth);
    return true;
}

static void print_header(void) {
    print_row(offsetof(Object, type), sizeof(uint32_t), 0, "(header) the address of the method table");
    print_row(offsetof(Object, sync), sizeof(uint32_t), 0, "(header) a thin lock, a hash or a sync block's index");
}

static void print_sequence(Listing *listing) {
    const Type *type = listing->type;
    uint32_t element_size = type->flags & 0xFFFF, start = type->allocation_size;
    print_header();
    print_row(LENGTH_OFFSET, sizeof(uint32_t), 0, "int length");
    print_padding(listing, LENGTH_OFFSET + sizeof(uint32_t), MINIMUM(start, (uint32_t)VECTOR_DATA_OFFSET), 0);
    if (start > VECTOR_DATA_OFFSET)
        print_row(VECTOR_DATA_OFFSET, start - VECTOR_DATA_OFFSET, 0, "int lengths and lower bounds, by dimension");
    print_row(start, element_size, 0,
              arena_format(&listing->arena, "%s, for each element",
                           type->element != NULL ? name_of(listing, type->element) : "char"));
    printf("  Size: %zu bytes when empty, %zu with 100 elements\n", array_allocation_size(type, 0),
           array_allocation_size(type, 100));
}

static bool print_instance(Listing *listing) {
    Type *type = listing->type;
    bool is_value = type_has(type, TRAIT_VALUE_TYPE);
    printf("\n%s\n  offset   size\n", is_value ? "Value" : "Instance");
    if ((type->flags & TYPE_FLAG_HAS_ELEMENT_SIZE) != 0) {
        print_sequence(listing);
        return true;
    }
    if (!is_value)
        print_header();
    uint32_t size = is_value ? type->size : type->allocation_size;
    TRY(print_fields(listing, type, 0, is_value ? 0 : OBJECT_FIELDS_OFFSET, size, 0));
    printf("  Size: %u bytes, of which %u are padding; %u reference%s", size, listing->padding, type->reference_count,
           type->reference_count == 1 ? "" : "s");
    if (is_value)
        printf("; aligned to %u", type->alignment);
    if (is_value && !type_has(type, TRAIT_BYREF_LIKE | TRAIT_NULLABLE))
        printf("; %u bytes when boxed", type->allocation_size);
    printf("%s\n", (type->flags & TYPE_FLAG_HAS_FINALIZER) != 0 ? "; it has a finalizer" : "");
    return true;
}

static bool print_statics(Listing *listing) {
    const char *heading = "\nStatics\n    size\n";
    for (uint32_t index = 0; index < type_field_count(listing->type); index++) {
        Field *field;
        StaticLocation location;
        uint32_t size;
        TRY(type_field_at(listing->type, index, &field, listing->error));
        if ((field->attributes & (FIELD_STATIC | FIELD_LITERAL)) != FIELD_STATIC)
            continue;
        TRY(measure(field, &size, listing->error) && field_static_location(field, &location, listing->error));
        printf("%s  %6u  %s%s%s\n", heading, size, (field->attributes & FIELD_READ_ONLY) != 0 ? "readonly " : "",
               declaration_of(listing, field), location.address == NULL ? "  (one for each thread)" : "");
        heading = "";
    }
    return true;
}

static bool print_slot(Listing *listing, uint32_t slot, uint32_t inherited_count) {
    Method *method, *earlier = NULL;
    TRY(type_slot_method(listing->type, slot, &method, listing->error));
    TRY(slot >= inherited_count || type_slot_method(listing->type->parent, slot, &earlier, listing->error));
    const char *origin = earlier == NULL ? "new" : earlier == method ? "inherited" : "overridden";
    printf("  %4u  %-10s  %s.%s", slot, origin, name_of(listing, method->owner),
           method_spelling(&listing->arena, method));
    if (earlier != NULL && earlier != method)
        printf("  (replaces that of %s)", name_of(listing, earlier->owner));
    printf("%s\n", (method->attributes & METHOD_ABSTRACT) != 0 ? "  (abstract)" : "");
    return true;
}

static bool print_method_table(Listing *listing) {
    uint32_t count, inherited_count = 0;
    TRY(type_slot_count(listing->type, &count, listing->error));
    TRY(listing->type->parent == NULL || type_slot_count(listing->type->parent, &inherited_count, listing->error));
    printf("\nMethod table\n  slot  origin      owner and method\n");
    for (uint32_t slot = 0; slot < count; slot++)
        TRY(print_slot(listing, slot, inherited_count));
    return true;
}

static const char *implementation_of(Listing *listing, Method *declared) {
    Method *method;
    uint32_t slot;
    Error ignored;
    if (!method_resolve_virtual(listing->type, declared, &method, &ignored))
        return "nothing";
    const char *name = arena_format(&listing->arena, "%s.%s", name_of(listing, method->owner), method->name);
    if (type_has(method->owner, TRAIT_INTERFACE))
        return arena_format(&listing->arena, "%s, by default", name);
    bool has_slot = !method_is_static(method) && method_slot(method, &slot, &ignored);
    return has_slot ? arena_format(&listing->arena, "slot %u, %s", slot, name) : name;
}

static bool print_interface(Listing *listing, Type *interface) {
    TRY(type_load(interface, listing->error));
    printf("  %s\n", name_of(listing, interface));
    for (uint32_t index = 0; index < type_method_count(interface); index++) {
        Method *declared = type_method_at(interface, index);
        // One with a dot in its name overrides another interface's method, and is listed there.
        if ((declared->attributes & METHOD_VIRTUAL) == 0 || strchr(declared->name, '.') != NULL)
            continue;
        printf("    %s%s", method_is_static(declared) ? "static " : "", method_spelling(&listing->arena, declared));
        if (!type_has(listing->type, TRAIT_INTERFACE))
            printf(" -> %s", implementation_of(listing, declared));
        printf("\n");
    }
    return true;
}

static bool print_interfaces(Listing *listing) {
    TypeList interfaces;
    TRY(type_interfaces(listing->type, &interfaces, listing->error));
    bool is_interface = type_has(listing->type, TRAIT_INTERFACE);
    if (interfaces.count != 0 || is_interface)
        printf("\nInterfaces\n");
    TRY(!is_interface || print_interface(listing, listing->type));
    for (uint32_t index = 0; index < interfaces.count; index++)
        TRY(print_interface(listing, interfaces.types[index]));
    return true;
}

static const char *kind_of(const Type *type) {
    return type_is_array(type)                ? "array"
           : type_has(type, TRAIT_INTERFACE)  ? "interface"
           : type_has(type, TRAIT_ENUM)       ? "enum"
           : type_has(type, TRAIT_BYREF_LIKE) ? "ref struct"
           : type_has(type, TRAIT_VALUE_TYPE) ? "struct"
                                              : "class";
}

static bool print_type(Listing *listing) {
    Type *type = listing->type;
    if (type_is_description(type) || type->kind == KIND_VOID)
        return error_set(listing->error, ERROR_ARGUMENT, "%s has no layout; name a class, a struct or an array",
                         name_of(listing, type));
    printf("%s %s", kind_of(type), name_of(listing, type));
    for (const Type *parent = type->parent; parent != NULL && !type_has(type, TRAIT_VALUE_TYPE);
         parent = parent->parent)
        printf(" : %s", name_of(listing, parent));
    printf("\n  %s, in %s\n", type_full_name(&listing->arena, type), type->assembly->name.name);
    bool is_interface = type_has(type, TRAIT_INTERFACE);
    return (is_interface || print_instance(listing)) && print_statics(listing) &&
           (is_interface || print_method_table(listing)) && print_interfaces(listing);
}

bool layout_report_print(Assembly *assembly, const char *name, Error *error) {
    Listing listing = {.error = error};
    bool succeeded = type_query_find(assembly, name, &listing.type, error) && print_type(&listing);
    arena_release(&listing.arena);
    return succeeded;
}
