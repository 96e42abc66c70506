// emit_module.c: makes dynamic assemblies, and the rows by which they refer to what other assemblies define.
#include "corelib/reflection/emit.h"

#include "base/region.h"
#include "base/table.h"

#include <sys/random.h>
#include <xxhash.h>

enum { ACCESS_COLLECTIBLE = 8, USUAL_ASSEMBLY_SIZE = 32 << 10, HASH_SHA1 = 0x8004, NO_COLUMN = COLUMN_COUNT };

// The `state->reflection` of a dynamic assembly.
typedef struct {
    Table references; // From the hash of a row's contents to its token.
    Table assemblies; // From an Assembly to its AssemblyRef token.

} DynamicState;

// Where a table of references keeps each of a Reference's parts.
typedef struct {
    MetadataTable table;
    uint32_t parent, name_space, name, signature; // Columns.
} ReferenceShape;

typedef struct {
    uint32_t parent;
    const char *name_space, *name;
    Blob signature;
} Reference;

static const ReferenceShape type_shape = {TABLE_TYPE_REF, COLUMN_TYPE_REF_SCOPE, COLUMN_TYPE_REF_NAMESPACE,
                                          COLUMN_TYPE_REF_NAME, NO_COLUMN};
static const ReferenceShape member_shape = {TABLE_MEMBER_REF, COLUMN_MEMBER_REF_CLASS, NO_COLUMN,
                                            COLUMN_MEMBER_REF_NAME, COLUMN_MEMBER_REF_SIGNATURE};
static const ReferenceShape method_spec_shape = {TABLE_METHOD_SPEC, COLUMN_METHOD_SPEC_METHOD, NO_COLUMN, NO_COLUMN,
                                                 COLUMN_METHOD_SPEC_INSTANTIATION};
static const ReferenceShape type_spec_shape = {TABLE_TYPE_SPEC, NO_COLUMN, NO_COLUMN, NO_COLUMN,
                                               COLUMN_TYPE_SPEC_SIGNATURE};
static const ReferenceShape signature_shape = {TABLE_STAND_ALONE_SIG, NO_COLUMN, NO_COLUMN, NO_COLUMN,
                                               COLUMN_STAND_ALONE_SIG_SIGNATURE};
static const ReferenceShape module_shape = {TABLE_MODULE_REF, NO_COLUMN, NO_COLUMN, COLUMN_MODULE_REF_NAME, NO_COLUMN};

Lock emit_lock;

// `columns` are the major version and those after it, which the Assembly and AssemblyRef tables have in one order.
static void write_assembly_name(Image *image, MetadataColumn columns, uint32_t row, const AssemblyName *name) {
    for (uint32_t part = 0; part < COUNT_OF(name->version); part++)
        metadata_set_cell(image, columns++, row, name->version[part]);
    uint32_t key_flag = name->public_key.size != 0 ? ASSEMBLY_FLAG_PUBLIC_KEY : 0;
    metadata_set_cell(image, columns++, row, (name->flags & ~ASSEMBLY_FLAG_PUBLIC_KEY) | key_flag);
    metadata_set_blob(image, columns++, row, name->public_key);
    metadata_set_string(image, columns++, row, name->name);
    metadata_set_string(image, columns, row, name->culture);
}

static Image *create_image(const void *owner, const AssemblyName *name, uint32_t hash_algorithm) {
    uint8_t mvid[16];
    CHECK(getrandom(mvid, sizeof mvid, 0) == sizeof mvid);
    Image *image = image_create_dynamic(owner, mvid);
    metadata_set_string(image, COLUMN_MODULE_NAME, metadata_add_row(image, TABLE_MODULE),
                        "RefEmit_InMemoryManifestModule");
    metadata_set_string(image, COLUMN_TYPE_DEF_NAME, metadata_add_row(image, TABLE_TYPE_DEF), "<Module>");
    write_assembly_name(image, COLUMN_ASSEMBLY_MAJOR, metadata_add_row(image, TABLE_ASSEMBLY), name);
    metadata_set_cell(image, COLUMN_ASSEMBLY_HASH_ALGORITHM, 1, hash_algorithm != 0 ? hash_algorithm : HASH_SHA1);
    return image;
}

static void create_assembly(Object **managed_context, const AssemblyNameParts *parts, uint32_t hash_algorithm,
                            uint32_t access, Object **result) {
    TRY_OR_RAISE((parts->name != NULL && parts->name[0] != 0) ||
                 error_set(error, ERROR_ARGUMENT, "AssemblyName.Name cannot be null or an empty string."));
    LoadContext *context = load_context_default();
    TRY_OR_RAISE(*managed_context == NULL || load_context_from_object(*managed_context, &context, error));
    Zone *zone = zone_of(context);
    if ((access & ACCESS_COLLECTIBLE) != 0) {
        zone = unloading_create_zone(ZONE_WITH_ROOTS);
        heap_add_zone_pressure(zone, USUAL_ASSEMBLY_SIZE);
    }
    Arena arena = {0};
    AssemblyName name = assembly_name_from_parts(&arena, parts);
    Assembly *assembly = assembly_create_dynamic(context, create_image(zone, &name, hash_algorithm));
    arena_release(&arena);
    assembly->state->reflection = STATE_BESIDE(assembly, DynamicState);
    TRY_OR_RAISE(assembly_object(assembly, result, error));
}

static bool row_holds(const Image *image, const ReferenceShape *shape, uint32_t row, const Reference *reference) {
    if (shape->signature != NO_COLUMN) {
        Blob signature = metadata_blob(image, shape->signature, row);
        if (signature.size != reference->signature.size ||
            memcmp(signature.bytes, reference->signature.bytes, signature.size) != 0)
            return false;
    }
    return (shape->parent == NO_COLUMN || metadata_token(image, shape->parent, row) == reference->parent) &&
           (shape->name == NO_COLUMN || text_equals(metadata_string(image, shape->name, row), reference->name)) &&
           (shape->name_space == NO_COLUMN ||
            text_equals(metadata_string(image, shape->name_space, row), reference->name_space));
}

static uint32_t emit_reference(Emitter *emitter, const ReferenceShape *shape, Reference reference) {
    Image *image = emitter->image;
    Table *references = &((DynamicState *)emitter->assembly->state->reflection)->references;
    uint32_t hash = hash_combine(reference.name == NULL ? 0 : hash_text(reference.name), reference.parent);
    hash = (uint32_t)XXH3_64bits_withSeed(reference.signature.bytes, reference.signature.size, hash);
    TableCursor cursor = table_search(references, hash);
    for (uint32_t token; (token = (uint32_t)table_next(&cursor)) != 0;)
        if (token_table(token) == shape->table && row_holds(image, shape, token_row(token), &reference))
            return token;

    uint32_t row = metadata_add_row(image, shape->table);
    if (shape->parent != NO_COLUMN)
        metadata_set_token(image, shape->parent, row, reference.parent);
    if (shape->name_space != NO_COLUMN)
        metadata_set_string(image, shape->name_space, row, reference.name_space);
    if (shape->name != NO_COLUMN)
        metadata_set_string(image, shape->name, row, reference.name);
    if (shape->signature != NO_COLUMN)
        metadata_set_blob(image, shape->signature, row, reference.signature);
    table_add(references, hash, token_make(shape->table, row));
    return token_make(shape->table, row);
}

uint32_t emit_signature(Emitter *emitter, Blob signature) {
    return emit_reference(emitter, &signature_shape, (Reference){.signature = signature});
}

uint32_t emit_module_reference(Emitter *emitter, const char *name) {
    return emit_reference(emitter, &module_shape, (Reference){.name = name});
}

static uint32_t emit_assembly_reference(Emitter *emitter, Assembly *target) {
    Table *assemblies = &((DynamicState *)emitter->assembly->state->reflection)->assemblies;
    uint32_t token = (uint32_t)table_find(assemblies, (uint32_t)(uintptr_t)target);
    if (token != 0)
        return token;
    token = token_make(TABLE_ASSEMBLY_REF, metadata_add_row(emitter->image, TABLE_ASSEMBLY_REF));
    write_assembly_name(emitter->image, COLUMN_ASSEMBLY_REF_MAJOR, token_row(token), &target->name);
    assembly_set_reference(emitter->assembly, token, target);
    table_add(assemblies, (uint32_t)(uintptr_t)target, token);
    return token;
}

static uint32_t refer_to_type(Emitter *emitter, Assembly *home, uint32_t definition, uint32_t depth) {
    if (home == emitter->assembly)
        return definition;
    uint32_t enclosing = depth < SIGNATURE_MAXIMUM_DEPTH ? metadata_enclosing_type(home->image, definition) : 0;
    Reference reference = {.parent = enclosing != 0 ? refer_to_type(emitter, home, enclosing, depth + 1)
                                                    : emit_assembly_reference(emitter, home),
                           .name_space = metadata_string(home->image, COLUMN_TYPE_DEF_NAMESPACE, token_row(definition)),
                           .name = metadata_string(home->image, COLUMN_TYPE_DEF_NAME, token_row(definition))};
    return emit_reference(emitter, &type_shape, reference);
}

uint32_t emit_type_reference(Emitter *emitter, Assembly *home, uint32_t definition) {
    return refer_to_type(emitter, home, definition, 0);
}

static char *unescape(char *text) {
    char *end = text;
    for (const char *next = text; *next != '\0'; next++) {
        next += next[0] == '\\' && next[1] != '\0';
        *end++ = *next;
    }
    *end = '\0';
    return text;
}

static uint32_t get_type_reference(QCallModule module, const uint16_t *full_name, QCallModule home,
                                   uint32_t enclosing) {
    TRY_OR_RAISE(zone_of(module.assembly) != NULL || zone_of(home.assembly) == NULL ||
                     error_set(error, ERROR_NOT_SUPPORTED,
                               "A non-collectible assembly may not reference a collectible assembly."),
                 0);
    OPEN_EMITTER(module);
    Reference reference = {.parent =
                               token_row(enclosing) != 0 ? enclosing : emit_assembly_reference(emitter, home.assembly)};
    reference.name_space = split_type_name(unescape(utf16_text_to_utf8(&emitter->arena, full_name)), &reference.name);
    return emit_reference(emitter, &type_shape, reference);
}

// Refers to a MethodDef or Field of any module.
static uint32_t get_member_reference(QCallModule module, QCallModule home, uint32_t owner, uint32_t definition) {
    const Image *image = home.assembly->image;
    bool is_field = token_table(definition) == TABLE_FIELD;
    Blob signature =
        metadata_blob(image, is_field ? COLUMN_FIELD_SIGNATURE : COLUMN_METHOD_DEF_SIGNATURE, token_row(definition));
    Arena arena = {0};
    Error error;
    uint32_t token = 0;
    if (corelib_check(home.assembly == module.assembly ||
                          emit_translate_signature(&arena, home.assembly, module, &signature, &error),
                      &error)) {
        OPEN_EMITTER(module);
        const char *name =
            metadata_string(image, is_field ? COLUMN_FIELD_NAME : COLUMN_METHOD_DEF_NAME, token_row(definition));
        token =
            emit_reference(emitter, &member_shape, (Reference){.parent = owner, .name = name, .signature = signature});
    }
    arena_release(&arena);
    return token;
}

static uint32_t get_method_reference(QCallModule module, uint32_t owner, Method *method) {
    return get_member_reference(module, (QCallModule){.assembly = type_home(method->owner)}, owner, method->token);
}

static uint32_t get_field_reference(QCallModule module, uint32_t owner, QCallTypeHandle type, uint32_t field) {
    return get_member_reference(module, (QCallModule){.assembly = type_home(type_from_handle(type.handle))}, owner,
                                field);
}

static uint32_t get_signed_reference(QCallModule module, uint32_t owner, const uint16_t *name, const uint8_t *signature,
                                     uint32_t size) {
    OPEN_EMITTER(module);
    return emit_reference(emitter, &member_shape,
                          (Reference){.parent = owner,
                                      .name = utf16_text_to_utf8(&emitter->arena, name),
                                      .signature = {signature, size}});
}

static uint32_t get_type_spec(QCallModule module, const uint8_t *signature, uint32_t size) {
    OPEN_EMITTER(module);
    return emit_reference(emitter, &type_spec_shape, (Reference){.signature = {signature, size}});
}

static uint32_t get_method_spec(QCallModule module, uint32_t method, const uint8_t *signature, uint32_t size) {
    OPEN_EMITTER(module);
    return emit_reference(emitter, &method_spec_shape, (Reference){.parent = method, .signature = {signature, size}});
}

static uint32_t get_signature_token(QCallModule module, const uint8_t *signature, uint32_t size) {
    OPEN_EMITTER(module);
    return emit_signature(emitter, (Blob){signature, size});
}

static uint32_t add_user_string(QCallModule module, const uint16_t *units, uint32_t length) {
    OPEN_EMITTER(module);
    return metadata_add_user_string(emitter->image, units, length);
}

static uint32_t get_string_token(QCallModule module, const uint16_t *units, uint32_t length) {
    uint32_t token = add_user_string(module, units, length);
    if (token == 0)
        engine_raise_new(ERROR_BAD_IMAGE, "The string literals of a dynamic module exceed 16 MB.");
    return token;
}

NATIVE_ENTRIES(emit_module, {"AppDomain_CreateDynamicAssembly", create_assembly},
               {"ModuleBuilder_GetArrayMethodToken", get_signed_reference},
               {"ModuleBuilder_GetMemberRef", get_member_reference},
               {"ModuleBuilder_GetMemberRefFromSignature", get_signed_reference},
               {"ModuleBuilder_GetMemberRefOfFieldInfo", get_field_reference},
               {"ModuleBuilder_GetMemberRefOfMethodInfo", get_method_reference},
               {"ModuleBuilder_GetStringConstant", get_string_token},
               {"ModuleBuilder_GetTokenFromTypeSpec", get_type_spec}, {"ModuleBuilder_GetTypeRef", get_type_reference},
               {"TypeBuilder_DefineMethodSpec", get_method_spec}, {"TypeBuilder_GetTokenFromSig", get_signature_token});
