#include "exercise.h"

#include "host/cache/cache_file.h"
#include "host/config/properties.h"
#include "inspect/explain/source_map.h"
#include "inspect/il_listing.h"
#include "interop/conversion.h"
#include "interop/delegate_stubs.h"
#include "jit/jit.h"
#include "tiers.h"
#include "types/generic.h"
#include "types/known.h"

// One input in so many has every type and method exercised, or listed.
enum { WHOLE_ONE_IN = 500, LISTED_ONE_IN = 16, MOST_ARGUMENTS = 8 };

static Error ignored;

static TypeList draw_arguments(Mutant *mutant, uint32_t count) {
    static Type *arguments[MOST_ARGUMENTS];
    Type *choices[] = {primitive_type(KIND_I4), known_type(KNOWN_STRING), corelib_type("System.Guid")};
    for (uint32_t index = 0; index < MOST_ARGUMENTS; index++)
        arguments[index] = choices[draw_below(&mutant->random, COUNT_OF(choices))];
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

static bool exercise_stub(Type *delegate, bool (*make)(Type *, Method **, Error *)) {
    Method *stub;
    const CodeInfo *code;
    return make(delegate, &stub, &ignored) && jit_compile(stub, TIER_BASELINE, &code, &ignored);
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
    if (type_has(type, TRAIT_DELEGATE) && type->arguments.count == 0) {
        exercise_stub(type, delegate_native_stub);
        exercise_stub(type, delegate_callback_stub);
    }
    const NativeLayout *layout;
    return exercise_dispatch(type, type) && type_has_declared_layout(type) && native_layout(type, 0, &layout, &ignored);
}

static void exercise_sources(SourceMap *map, const Method *method) {
    SourcePosition extent = source_map_extent(map, method);
    source_line_text(extent.file, extent.last_line);
    if (method->body != NULL)
        source_map_find(map, method, method->body->il_size / 2);
}

static bool exercise_method(Mutant *mutant, Assembly *assembly, uint32_t token, SourceMap *map) {
    Method *method;
    TRY(scope_resolve_method(&(Scope){.assembly = assembly}, token, &method, &ignored));
    Type *owner = method->owner;
    TRY(close_type(mutant, &owner) && type_method(owner, method->token, &method, &ignored));
    if (method->generic_parameter_count != 0)
        TRY(method_instantiate(method, draw_arguments(mutant, method->generic_parameter_count), &method, &ignored));
    compile_in_all_tiers(mutant, method);
    if (mutant->kind == DAMAGE_METADATA)
        exercise_sources(map, method);
    if (draw_below(&mutant->random, LISTED_ONE_IN) == 0 && !il_listing_print(assembly->image, method->name, &ignored))
        CHECK(ignored.message[0] != '\0');
    return true;
}

static void exercise_whole(Mutant *mutant, Assembly *assembly, SourceMap *map) {
    for (uint32_t row = 1; row <= metadata_row_count(assembly->image, TABLE_TYPE_DEF); row++)
        exercise_type(mutant, assembly, token_make(TABLE_TYPE_DEF, row));
    for (uint32_t row = 1; row <= metadata_row_count(assembly->image, TABLE_METHOD_DEF); row++)
        exercise_method(mutant, assembly, token_make(TABLE_METHOD_DEF, row), map);
}

void exercise_assembly(Mutant *mutant) {
    Image *image;
    Assembly *assembly;
    Method *entry_point;
    if (!image_from_bytes(NULL, mutant->bytes, mutant->size, &image, &ignored) ||
        !assembly_load_image(load_context_create(NULL, 0), image, &assembly, &ignored))
        return;
    SourceMap map = {0};
    for (uint32_t index = 0; index < mutant->affected.count; index++) {
        uint32_t token = mutant->affected.tokens[index];
        if (token_table(token) == TABLE_TYPE_DEF)
            exercise_type(mutant, assembly, token);
        else
            exercise_method(mutant, assembly, token, &map);
    }
    if (mutant->kind == DAMAGE_METADATA && assembly_entry_point(assembly, &entry_point, &ignored) &&
        draw_below(&mutant->random, WHOLE_ONE_IN) == 0)
        exercise_whole(mutant, assembly, &map);
    arena_release(&map.arena);
}

void exercise_symbols(Assembly *assembly) {
    SourceMap map = {0};
    for (uint32_t row = 1; row <= metadata_row_count(assembly->image, TABLE_METHOD_DEF); row++) {
        Method *method;
        MethodBody *body;
        if (scope_resolve_method(&(Scope){.assembly = assembly}, token_make(TABLE_METHOD_DEF, row), &method,
                                 &ignored) &&
            method_body(method, &body, &ignored))
            exercise_sources(&map, method);
    }
    arena_release(&map.arena);
}

bool exercise_cache(const char *assembly_path, const char *path) {
    static Application application;
    if (application.path == NULL)
        CHECK(application_open(&application, assembly_path, &ignored));
    struct stat status;
    return cache_file_load(path, cache_file_key(&application, CACHE_APPLICATION), &application, &status) ==
           CACHE_LOADED;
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
