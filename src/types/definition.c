// definition.c: turns TypeDef and TypeRef tokens into definitions.
//
// A definition knows only its own row and its base definitions. Its methods and attributes are first read when a Type
// is made from it, so the many interfaces that are merely searched cost little.
#include "types/internal.h"

#include "arch/x64/cpu.h"

#define COMPILER_SERVICES "System.Runtime.CompilerServices"

typedef struct {
    char name[24];
    uint8_t name_space;
    Role role;
    TypeKind kind;
    uint8_t alignment, vector_bytes;
} SpecialType;

enum { IN_SYSTEM, IN_COLLECTIONS, IN_INTRINSICS, IN_NUMERICS, IN_CONSTRAINED_EXECUTION };
static const char special_namespaces[][36] = {"System", "System.Collections.Generic", "System.Runtime.Intrinsics",
                                              "System.Numerics", "System.Runtime.ConstrainedExecution"};

#define AS_SPECIAL(primitive, text, keyword, scalar) {text, .kind = KIND_##primitive},
static const SpecialType special_types[] = {
    {"Object", .role = ROLE_OBJECT},
    {"ValueType", .role = ROLE_VALUE_TYPE},
    {"Enum", .role = ROLE_ENUM},
    {"String", .role = ROLE_STRING},
    {"MulticastDelegate", .role = ROLE_MULTICAST_DELEGATE},
    {"Nullable`1", .role = ROLE_NULLABLE},
    {"Int128", .alignment = 16},
    {"UInt128", .alignment = 16},
    {"Vector64`1", IN_INTRINSICS, .alignment = 8},
    {"Vector128`1", IN_INTRINSICS, .alignment = 16, .vector_bytes = 16},
    {"Vector256`1", IN_INTRINSICS, .alignment = 32, .vector_bytes = 32},
    {"Vector512`1", IN_INTRINSICS, .alignment = 64},
    {"Vector`1", IN_NUMERICS, .vector_bytes = 32},
    {"Vector4", IN_NUMERICS, .vector_bytes = 16},
    {"Quaternion", IN_NUMERICS, .vector_bytes = 16},
    {"Plane", IN_NUMERICS, .vector_bytes = 16},
    {"Matrix4x4", IN_NUMERICS, .vector_bytes = 16},
    {"IEnumerable`1", IN_COLLECTIONS, .role = ROLE_ARRAY_INTERFACE},
    {"ICollection`1", IN_COLLECTIONS, .role = ROLE_ARRAY_INTERFACE},
    {"IList`1", IN_COLLECTIONS, .role = ROLE_ARRAY_INTERFACE},
    {"IReadOnlyCollection`1", IN_COLLECTIONS, .role = ROLE_ARRAY_INTERFACE},
    {"IReadOnlyList`1", IN_COLLECTIONS, .role = ROLE_ARRAY_INTERFACE},
    {"CriticalFinalizerObject", IN_CONSTRAINED_EXECUTION, .role = ROLE_CRITICAL_FINALIZER},
    PRIMITIVE_TYPES(AS_SPECIAL)};
#undef AS_SPECIAL

static void recognize_special_type(TypeDefinition *definition) {
    const char *name_space = "", *name = "";
    metadata_type_name(definition_image(definition), definition->token, &name_space, &name);
    for (const SpecialType *special = special_types; special < special_types + COUNT_OF(special_types); special++) {
        if (special->name[0] == name[0] && text_equals(special->name, name) &&
            text_equals(special_namespaces[special->name_space], name_space)) {
            definition->role = special->role;
            definition->kind = special->kind;
            definition->forced_alignment = special->alignment;
            definition->vector_bytes = MINIMUM(special->vector_bytes, cpu_has(CPU_AVX2) ? 32 : 16);
            return;
        }
    }
}

static uint32_t identity_traits(const TypeDefinition *definition) {
    uint32_t traits = 0, attributes = definition->attributes;
    Role base_role = definition->parent != NULL ? definition->parent->role : ROLE_NONE;
    traits |= (attributes & TYPE_INTERFACE) != 0 ? TRAIT_INTERFACE : 0;
    traits |= (attributes & TYPE_ABSTRACT) != 0 ? TRAIT_ABSTRACT : 0;
    traits |= (attributes & TYPE_SEALED) != 0 ? TRAIT_SEALED : 0;
    traits |= (attributes & TYPE_BEFORE_FIELD_INIT) != 0 ? TRAIT_BEFORE_FIELD_INIT : 0;
    traits |= definition->assembly == loader->corelib ? TRAIT_CORELIB : 0;
    traits |= definition->role == ROLE_NULLABLE ? TRAIT_NULLABLE : 0;
    traits |= base_role == ROLE_MULTICAST_DELEGATE ? TRAIT_DELEGATE : 0;
    traits |= base_role == ROLE_ENUM ? TRAIT_ENUM | TRAIT_VALUE_TYPE : 0;
    traits |= base_role == ROLE_VALUE_TYPE && definition->role != ROLE_ENUM ? TRAIT_VALUE_TYPE : 0;
    if (definition->role == ROLE_CRITICAL_FINALIZER)
        traits |= TRAIT_CRITICAL_FINALIZER;
    if (definition->parent != NULL)
        traits |= definition->parent->traits & TRAIT_CRITICAL_FINALIZER;
    return traits;
}

static bool read_parent(TypeDefinition *definition, Error *error) {
    uint32_t token =
        metadata_token(definition_image(definition), COLUMN_TYPE_DEF_EXTENDS, token_row(definition->token));
    if ((definition->attributes & TYPE_INTERFACE) != 0)
        return true;
    if (token_row(token) == 0)
        return definition->role == ROLE_OBJECT || token_row(definition->token) == 1 ||
               REFUSE_DEFINITION(definition, " because the parent does not exist.", error);
    definition->parent_token = token;
    TRY(definition_of_token(definition->assembly, token, &definition->parent, error));
    if ((definition->parent->traits & TRAIT_INTERFACE) != 0)
        return REFUSE_DEFINITION(definition, " because the parent type is an interface.", error);
    if ((definition->parent->traits & (TRAIT_SEALED | TRAIT_VALUE_TYPE)) != 0)
        return REFUSE_DEFINITION(definition, " because the parent type is sealed.", error);
    definition->depth = definition->parent->depth + 1;
    return definition->depth < LOADER_MAXIMUM_DEPTH ||
           REFUSE_DEFINITION(definition, " because it has too many base classes.", error);
}

static bool require_complete(Assembly *assembly, uint32_t token, Error *error) {
    if (definition_is_complete(assembly, token))
        return true;
    if (loader_binding_is_forbidden)
        return error_set_kind(error, ERROR_WOULD_BIND);
    TRY(loader_hooks.request_type == NULL || loader_hooks.request_type(assembly, token, error));
    return definition_is_complete(assembly, token) || refuse_type_token(assembly, token, ".", error);
}

static bool has_too_many_variables(const Image *image, uint32_t token) {
    return metadata_find(image, COLUMN_GENERIC_PARAM_OWNER, token).count > UINT16_MAX;
}

static bool check_variable_counts(const TypeDefinition *definition, Error *error) {
    const Image *image = definition_image(definition);
    if (LIKELY(metadata_row_count(image, TABLE_GENERIC_PARAM) <= UINT16_MAX))
        return true;
    bool is_excessive = has_too_many_variables(image, definition->token);
    for (uint32_t index = 0; index < definition->methods.count; index++)
        is_excessive |=
            has_too_many_variables(image, token_make(TABLE_METHOD_DEF, row_list_at(definition->methods, index)));
    return !is_excessive ||
           REFUSE_DEFINITION(definition, " because it or a method has more than 65535 generic parameters.", error);
}

static bool create_definition(Assembly *assembly, uint32_t token, TypeDefinition **result, Error *error) {
    TRY(require_complete(assembly, token, error));
    const Image *image = assembly->image;
    uint32_t row = token_row(token);
    TypeDefinition definition = {.assembly = assembly,
                                 .token = token,
                                 .attributes = metadata_cell(image, COLUMN_TYPE_DEF_FLAGS, row),
                                 .methods = metadata_members(image, COLUMN_TYPE_DEF_METHOD_LIST, row),
                                 .fields = metadata_members(image, COLUMN_TYPE_DEF_FIELD_LIST, row)};
    if (assembly == loader->corelib)
        recognize_special_type(&definition);
    TRY(read_parent(&definition, error) && check_variable_counts(&definition, error));
    definition.traits = identity_traits(&definition);
    if (definition.kind == 0)
        definition.kind = (definition.traits & TRAIT_VALUE_TYPE) != 0 ? KIND_STRUCT : KIND_CLASS;
    *result = copy_beside(assembly, &definition, sizeof definition);
    return true;
}

static bool follow_reference(Assembly *assembly, uint32_t token, TypeDefinition **result, Error *error) {
    const char *name_space = "", *name = "";
    metadata_type_name(assembly->image, token, &name_space, &name);
    uint32_t scope = metadata_token(assembly->image, COLUMN_TYPE_REF_SCOPE, token_row(token));
    Assembly *searched = assembly;
    if (token_table(scope) == TABLE_TYPE_REF) {
        TypeDefinition *enclosing;
        TRY(definition_of_token(assembly, scope, &enclosing, error));
        TRY(lookup_nested_type(enclosing, name_space, name, result, error));
        searched = enclosing->assembly;
    } else {
        if (token_table(scope) == TABLE_ASSEMBLY_REF)
            TRY(assembly_bind_reference(assembly, scope, &searched, error));
        TRY(lookup_type(searched, name_space, name, result, error));
    }
    if (*result == NULL)
        refuse_missing_type(assembly, token, searched, error);
    return *result != NULL;
}

// The TypeDef or TypeRef that a TypeSpec instantiates, or merely names.
static bool specified_token(const Image *image, uint32_t *token, Error *error) {
    Reader reader = reader_of(metadata_blob(image, COLUMN_TYPE_SPEC_SIGNATURE, token_row(*token)));
    uint8_t element;
    TRY(signature_skip_modifiers(&reader, error) && reader_read_byte(&reader, &element, error));
    if (element == ELEMENT_INSTANTIATION)
        TRY(reader_read_byte(&reader, &element, error));
    if (element != ELEMENT_CLASS && element != ELEMENT_VALUE_TYPE)
        return error_set(error, ERROR_TYPE_LOAD, "The signature is incorrect.");
    return reader_read_token(&reader, token, error);
}

bool definition_of_token(Assembly *assembly, uint32_t token, TypeDefinition **result, Error *error) {
    if (token_table(token) == TABLE_TYPE_SPEC)
        TRY(specified_token(assembly->image, &token, error));
    if (token_table(token) != TABLE_TYPE_DEF && token_table(token) != TABLE_TYPE_REF)
        return REFUSE_TOKEN(token, error);
    *result = token_cached(assembly, token);
    if (LIKELY(*result != NULL))
        return true;

    if (!metadata_has_token(assembly->image, token))
        return REFUSE_TOKEN(token, error);
    if (loader_depth >= 2 * LOADER_MAXIMUM_DEPTH) {
        refuse_type_token(assembly, token, ".", error);
        return false;
    }
    TypeDefinition *definition = NULL;
    loader_depth++;
    bool is_found = token_table(token) == TABLE_TYPE_DEF ? create_definition(assembly, token, &definition, error)
                                                         : follow_reference(assembly, token, &definition, error);
    loader_depth--;
    TRY(is_found);
    *result = token_remember(assembly, token, definition);
    return true;
}

static void note_constructor(TypeDefinition *definition, uint32_t row, uint32_t attributes) {
    const Image *image = definition_image(definition);
    if ((attributes & METHOD_STATIC) != 0) {
        if (text_equals(metadata_string(image, COLUMN_METHOD_DEF_NAME, row), ".cctor"))
            definition->class_constructor_row = row;
        return;
    }
    if (definition->default_constructor_row != 0)
        return;
    Blob signature = metadata_blob(image, COLUMN_METHOD_DEF_SIGNATURE, row);
    if (signature.size >= 2 && signature.bytes[0] == CONVENTION_HAS_THIS && signature.bytes[1] == 0)
        definition->default_constructor_row = row;
}

static void survey_methods(TypeDefinition *definition) {
    const Image *image = definition_image(definition);
    definition->virtual_limit = definition->parent != NULL ? definition->parent->virtual_limit : 0;
    for (uint32_t index = 0; index < definition->methods.count; index++) {
        uint32_t row = row_list_at(definition->methods, index);
        uint32_t attributes = metadata_cell(image, COLUMN_METHOD_DEF_FLAGS, row);
        if ((attributes & METHOD_RUNTIME_SPECIAL_NAME) != 0)
            note_constructor(definition, row, attributes);
        if ((attributes & METHOD_VIRTUAL) == 0)
            continue;
        definition->virtual_limit++;
        // The framework's compiler always overrides Finalize by name; other IL may use a MethodImpl row.
        if (definition->kind == KIND_CLASS && (attributes & ACCESS_MASK) != ACCESS_PUBLIC &&
            (attributes & METHOD_NEW_SLOT) == 0)
            definition->declares_finalize |=
                text_equals(metadata_string(image, COLUMN_METHOD_DEF_NAME, row), "Finalize");
        definition->declares_finalize |= definition->kind == KIND_CLASS && !image->is_precompiled;
    }
}

static void survey_struct_attributes(TypeDefinition *definition) {
    const Image *image = definition_image(definition);
    RowList attributes = metadata_find(image, COLUMN_CUSTOM_ATTRIBUTE_PARENT, definition->token);
    for (uint32_t index = 0; index < attributes.count; index++) {
        uint32_t row = row_list_at(attributes, index);
        const char *name_space, *name;
        if (!metadata_type_name(image, metadata_attribute_type(image, row), &name_space, &name) ||
            !text_equals(name_space, COMPILER_SERVICES))
            continue;
        if (text_equals(name, "IsByRefLikeAttribute"))
            definition->traits |= TRAIT_BYREF_LIKE;
        if (text_equals(name, "InlineArrayAttribute")) {
            // A length that is not positive is refused when the type is laid out.
            Blob value = metadata_attribute_arguments(image, row);
            uint32_t length = value.size >= sizeof(uint32_t) ? load_u32(value.bytes) : 0;
            definition->inline_length = length == 0 ? UINT32_MAX : length;
        }
    }
}

// The caller holds the lock.
static Type *create_definition_type(TypeDefinition *definition) {
    survey_methods(definition);
    if (definition->kind == KIND_STRUCT && (definition->traits & TRAIT_ENUM) == 0)
        survey_struct_attributes(definition);
    if (definition->class_constructor_row != 0)
        definition->traits |= TRAIT_HAS_CLASS_CONSTRUCTOR;

    TypeList variables = variables_create(definition->assembly, definition->token);
    for (uint32_t index = 0; index < variables.count; index++)
        if ((variable_attributes(variables.types[index]) & (VARIABLE_COVARIANT | VARIABLE_CONTRAVARIANT)) != 0)
            definition->traits |= TRAIT_VARIANT;
    Type *type = type_create_for_definition(definition, variables, variables.count != 0);
    if (variables.count != 0) {
        type->generic_definition = type;
        type->flags |= TYPE_FLAG_GENERIC_DEFINITION;
    }
    return type;
}

Type *definition_type(TypeDefinition *definition) {
    Type *type = LOAD_ACQUIRE(definition->type);
    if (LIKELY(type != NULL))
        return type;
    if (definition->parent != NULL)
        definition_type(definition->parent);
    lock_acquire(&loader_lock);
    if (definition->type == NULL)
        STORE_RELEASE(definition->type, create_definition_type(definition));
    lock_release(&loader_lock);
    return definition->type;
}

void assembly_complete_type(Assembly *assembly, uint32_t token) {
    lock_acquire(&loader_lock);
    table_add(&assembly->details->completed_types, token, 1);
    TypeDefinition *module = token_row(token) == 1 ? token_cached(assembly, token) : NULL;
    if (module != NULL) {
        module->methods = metadata_members(assembly->image, COLUMN_TYPE_DEF_METHOD_LIST, 1);
        RowList fields = metadata_members(assembly->image, COLUMN_TYPE_DEF_FIELD_LIST, 1);
        const uint32_t *made = module->type != NULL ? module->type->details->fields : NULL;
        if (made != NULL)
            STORE_RELEASE(module->type->details->fields, memcpy(ZEROED_BESIDE(module, uint32_t, fields.count), made,
                                                                module->fields.count * sizeof *made));
        module->fields = fields;
    }
    lock_release(&loader_lock);
}
