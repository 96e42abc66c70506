#include "exercise.h"

#include "code/method_code.h"
#include "host/config/properties.h"
#include "inspect/il_listing.h"
#include "interop/conversion.h"
#include "jit/jit.h"
#include "types/generic.h"
#include "types/known.h"

// Optimizing costs far more than the rest, so damage to the tables has it done for a sample of methods.
enum { OPTIMIZED_SAMPLE = 2, LARGEST_SAMPLED_BODY = 200, MOST_ARGUMENTS = 8 };

static Error ignored;

static TypeList draw_arguments(Mutant *mutant, uint32_t count) {
    static Type *arguments[MOST_ARGUMENTS];
    Type *choices[] = {primitive_type(KIND_I4), known_type(KNOWN_STRING), corelib_type("System.Guid")};
    for (uint32_t index = 0; index < MOST_ARGUMENTS; index++)
        arguments[index] = choices[mutant_draw(mutant, COUNT_OF(choices))];
    return (TypeList){arguments, MINIMUM(count, MOST_ARGUMENTS)};
}

static bool close_type(Mutant *mutant, Type **type) {
    return (*type)->arguments.count == 0 ||
           type_instantiate(*type, draw_arguments(mutant, (*type)->arguments.count), type, &ignored);
}

static bool exercise_field(Type *type, uint32_t index) {
    Field *field;
    StaticLocation location;
    TRY(type_field_at(type, index, &field, &ignored));
    return (field->attributes & FIELD_STATIC) == 0 || field_static_location(field, &location, &ignored);
}

static bool exercise_dispatch(Type *type, Type *declarer) {
    Method *target;
    for (uint32_t index = 0; index < type_method_count(declarer); index++)
        TRY(method_resolve_virtual(type, type_method_at(declarer, index), &target, &ignored));
    return true;
}

static bool exercise_type(Mutant *mutant, Assembly *assembly, uint32_t token) {
    Type *type;
    TRY(scope_resolve_type(&(Scope){.assembly = assembly}, token, &type, &ignored));
    Arena arena = {0};
    type_full_name(&arena, type);
    type_display_name(&arena, type);
    arena_release(&arena);
    TypeList interfaces;
    TRY(close_type(mutant, &type) && type_load(type, &ignored) && type_verify(type, &ignored) &&
        type_interfaces(type, &interfaces, &ignored));
    for (uint32_t index = 0; index < type_field_count(type); index++)
        exercise_field(type, index);
    for (uint32_t index = 0; index < interfaces.count; index++)
        if (type_is_instance_of(type, interfaces.types[index]))
            exercise_dispatch(type, interfaces.types[index]);
    const NativeLayout *layout;
    return exercise_dispatch(type, type) && type_has_declared_layout(type) && native_layout(type, 0, &layout, &ignored);
}

static bool exercise_method(Mutant *mutant, Assembly *assembly, uint32_t row, uint32_t largest_optimized) {
    Method *method;
    TRY(scope_resolve_method(&(Scope){.assembly = assembly}, token_make(TABLE_METHOD_DEF, row), &method, &ignored));
    Type *owner = method->owner;
    TRY(close_type(mutant, &owner) && type_method(owner, method->token, &method, &ignored));
    if (method->generic_parameter_count != 0)
        TRY(method_instantiate(method, draw_arguments(mutant, method->generic_parameter_count), &method, &ignored));
    const CodeInfo *code;
    bool is_compiled = method_code(method)->baseline != NULL || jit_compile(method, TIER_BASELINE, &code, &ignored);
    if (method->body != NULL && method->body->il_size <= largest_optimized)
        TRY(jit_compile(method, TIER_OPTIMIZED, &code, &ignored));
    return is_compiled;
}

void exercise_assembly(Mutant *mutant) {
    Image *image;
    Assembly *assembly;
    if (!image_from_bytes(NULL, mutant->bytes, mutant->size, &image, &ignored) ||
        !assembly_load_image(load_context_create(NULL, 0), image, &assembly, &ignored))
        return;
    if (mutant->method_row != 0) {
        exercise_method(mutant, assembly, mutant->method_row, UINT32_MAX);
        return;
    }
    for (uint32_t row = 1; row <= metadata_row_count(image, TABLE_TYPE_DEF); row++)
        exercise_type(mutant, assembly, token_make(TABLE_TYPE_DEF, row));
    uint32_t method_count = metadata_row_count(image, TABLE_METHOD_DEF);
    for (uint32_t row = 1; row <= method_count; row++)
        exercise_method(mutant, assembly, row,
                        mutant_draw(mutant, method_count) < OPTIMIZED_SAMPLE ? LARGEST_SAMPLED_BODY : 0);
    Method *entry_point;
    if (assembly_entry_point(assembly, &entry_point, &ignored) && mutant_draw(mutant, 4) == 0 &&
        !il_listing_print(image, NULL, &ignored))
        CHECK(ignored.message[0] != '\0');
}

void exercise_configuration(const char *assembly_path) {
    Application application = {0};
    if (application_open(&application, assembly_path, &ignored)) {
        application_find_assembly(&application, &application.arena, "Greeter");
        for (uint32_t index = 0; index < properties_count(&application); index++)
            properties_value(&application, &application.arena, index);
    } else {
        CHECK(ignored.message[0] != '\0');
    }
    arena_release(&application.arena);
}
