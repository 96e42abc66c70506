// emit_type.c: defines the types of a dynamic module, and their members.
#include "corelib/reflection/emit.h"

// A fat method header and a fat section of clauses (II.25.4).
typedef struct {
    uint16_t flags, maximum_stack;
    uint32_t il_size, locals_token;
} FatHeader;
enum { FAT_HEADER = 0x3003, HEADER_HAS_SECTIONS = 0x8, HEADER_ZEROES_LOCALS = 0x10, FAT_CLAUSE_SECTION = 0x41 };
enum { FAT_CLAUSE_WORDS = 6 };

// CoreLib's ExceptionHandler.
typedef struct {
    uint32_t catch_token, try_start, try_end, filter_start, handler_start, handler_end, kind;
} EmittedHandler;

void emit_set_flags(Image *image, MetadataColumn column, uint32_t token, uint32_t flags) {
    metadata_set_cell(image, column, token_row(token), metadata_cell(image, column, token_row(token)) | flags);
}

static uint32_t add_row_for(Image *image, MetadataColumn column, uint32_t token) {
    uint32_t row = metadata_add_row(image, image->columns[column].table);
    metadata_set_token(image, column, row, token);
    return row;
}

uint32_t emit_row_for(Image *image, MetadataColumn column, uint32_t token) {
    uint32_t row = metadata_find_row(image, column, token);
    return row != 0 ? row : add_row_for(image, column, token);
}

// CoreLib names `<Module>`, the first row, by the nil token.
static uint32_t type_row(uint32_t token) {
    return MAXIMUM(token_row(token), 1);
}

// Adds a row with its flags and name, and returns its token.
static uint32_t add_named(Emitter *emitter, MetadataColumn flags_column, uint32_t flags, MetadataColumn name_column,
                          const uint16_t *name) {
    MetadataTable table = emitter->image->columns[name_column].table;
    uint32_t row = metadata_add_row(emitter->image, table);
    metadata_set_cell(emitter->image, flags_column, row, flags);
    if (name != NULL)
        metadata_set_string(emitter->image, name_column, row, utf16_text_to_utf8(&emitter->arena, name));
    return token_make(table, row);
}

static void add_interface_row(Image *image, uint32_t type, uint32_t interface) {
    RowList rows = metadata_find(image, COLUMN_INTERFACE_IMPL_CLASS, type);
    for (uint32_t index = 0; index < rows.count; index++)
        if (metadata_token(image, COLUMN_INTERFACE_IMPL_INTERFACE, row_list_at(rows, index)) == interface)
            return;
    metadata_set_token(image, COLUMN_INTERFACE_IMPL_INTERFACE, add_row_for(image, COLUMN_INTERFACE_IMPL_CLASS, type),
                       interface);
}

static void add_interface(QCallModule module, uint32_t type, uint32_t interface) {
    OPEN_EMITTER(module);
    add_interface_row(emitter->image, type, interface);
}

// `interfaces` ends with a nil token.
static uint32_t define_type(QCallModule module, const uint16_t *full_name, uint32_t parent, uint32_t attributes,
                            uint32_t enclosing, const uint32_t *interfaces) {
    OPEN_EMITTER(module);
    Image *image = emitter->image;
    uint32_t token = add_named(emitter, COLUMN_TYPE_DEF_FLAGS, attributes, COLUMN_TYPE_DEF_NAME, NULL);
    const char *name, *name_space = split_type_name(utf16_text_to_utf8(&emitter->arena, full_name), &name);
    metadata_set_string(image, COLUMN_TYPE_DEF_NAMESPACE, token_row(token), name_space);
    metadata_set_string(image, COLUMN_TYPE_DEF_NAME, token_row(token), name);
    metadata_set_token(image, COLUMN_TYPE_DEF_EXTENDS, token_row(token), parent);
    if (token_row(enclosing) != 0)
        metadata_set_token(image, COLUMN_NESTED_CLASS_ENCLOSING, add_row_for(image, COLUMN_NESTED_CLASS_NESTED, token),
                           enclosing);
    for (; interfaces != NULL && token_row(*interfaces) != 0; interfaces++)
        add_interface_row(image, token, *interfaces);
    return token;
}

static void set_parent(QCallModule module, uint32_t type, uint32_t parent) {
    OPEN_EMITTER(module);
    metadata_set_token(emitter->image, COLUMN_TYPE_DEF_EXTENDS, token_row(type), parent);
}

static void set_layout(QCallModule module, uint32_t type, uint32_t packing, uint32_t size) {
    OPEN_EMITTER(module);
    uint32_t row = emit_row_for(emitter->image, COLUMN_CLASS_LAYOUT_PARENT, type);
    metadata_set_cell(emitter->image, COLUMN_CLASS_LAYOUT_PACKING_SIZE, row, packing);
    metadata_set_cell(emitter->image, COLUMN_CLASS_LAYOUT_CLASS_SIZE, row, size);
}

// `constraints` ends with a nil token.
static uint32_t define_variable(QCallModule module, const uint16_t *name, uint32_t owner, uint32_t attributes,
                                uint32_t position, const uint32_t *constraints) {
    OPEN_EMITTER(module);
    Image *image = emitter->image;
    uint32_t token = add_named(emitter, COLUMN_GENERIC_PARAM_FLAGS, attributes, COLUMN_GENERIC_PARAM_NAME, name);
    metadata_set_cell(image, COLUMN_GENERIC_PARAM_NUMBER, token_row(token), position);
    metadata_set_token(image, COLUMN_GENERIC_PARAM_OWNER, token_row(token), owner);
    for (; constraints != NULL && token_row(*constraints) != 0; constraints++)
        metadata_set_token(image, COLUMN_GENERIC_PARAM_CONSTRAINT_CONSTRAINT,
                           add_row_for(image, COLUMN_GENERIC_PARAM_CONSTRAINT_OWNER, token), *constraints);
    return token;
}

static uint32_t define_field(QCallModule module, uint32_t type, const uint16_t *name, const uint8_t *signature,
                             uint32_t size, uint32_t attributes) {
    OPEN_EMITTER(module);
    Image *image = emitter->image;
    uint32_t token = add_named(emitter, COLUMN_FIELD_FLAGS, attributes, COLUMN_FIELD_NAME, name);
    if (text_equals(metadata_string(image, COLUMN_FIELD_NAME, token_row(token)), "value__"))
        emit_set_flags(image, COLUMN_FIELD_FLAGS, token, FIELD_SPECIAL_NAME | FIELD_RUNTIME_SPECIAL_NAME);
    metadata_set_blob(image, COLUMN_FIELD_SIGNATURE, token_row(token), (Blob){signature, size});
    metadata_add_member(image, COLUMN_TYPE_DEF_FIELD_LIST, type_row(type), token_row(token));
    return token;
}

static void set_field_offset(QCallModule module, uint32_t field, uint32_t offset) {
    OPEN_EMITTER(module);
    metadata_set_cell(emitter->image, COLUMN_FIELD_LAYOUT_OFFSET,
                      emit_row_for(emitter->image, COLUMN_FIELD_LAYOUT_FIELD, field), offset);
}

static void set_field_data(QCallModule module, uint32_t field, const uint8_t *bytes, uint32_t size) {
    OPEN_EMITTER(module);
    Image *image = emitter->image;
    metadata_set_cell(image, COLUMN_FIELD_RVA_RVA, emit_row_for(image, COLUMN_FIELD_RVA_FIELD, field),
                      image_add_data(image, (Blob){bytes, size}));
    emit_set_flags(image, COLUMN_FIELD_FLAGS, field, FIELD_HAS_RVA);
}

static Blob constant_bytes(uint32_t element, const void *value) {
    if (element == ELEMENT_CLASS)
        return (Blob){(const uint8_t *)"\0\0\0", sizeof(uint32_t)};
    return (Blob){value, element == ELEMENT_STRING ? 2 * utf16_length(value) : primitive_type(element)->size};
}

static void set_constant(QCallModule module, uint32_t owner, uint32_t element, const void *value) {
    Blob bytes = constant_bytes(element, value);
    OPEN_EMITTER(module);
    Image *image = emitter->image;
    uint32_t row = emit_row_for(image, COLUMN_CONSTANT_PARENT, owner);
    metadata_set_cell(image, COLUMN_CONSTANT_TYPE, row, element);
    metadata_set_blob(image, COLUMN_CONSTANT_VALUE, row, bytes);
    if (token_table(owner) == TABLE_FIELD)
        emit_set_flags(image, COLUMN_FIELD_FLAGS, owner, FIELD_HAS_DEFAULT);
    else if (token_table(owner) == TABLE_PARAM)
        emit_set_flags(image, COLUMN_PARAM_FLAGS, owner, PARAMETER_HAS_DEFAULT);
    else
        emit_set_flags(image, COLUMN_PROPERTY_FLAGS, owner, PROPERTY_HAS_DEFAULT);
}

static uint32_t define_method(QCallModule module, uint32_t type, const uint16_t *name, const uint8_t *signature,
                              uint32_t size, uint32_t attributes) {
    OPEN_EMITTER(module);
    Image *image = emitter->image;
    attributes &= ~METHOD_RUNTIME_SPECIAL_NAME; // The name decides.
    uint32_t token = add_named(emitter, COLUMN_METHOD_DEF_FLAGS, attributes, COLUMN_METHOD_DEF_NAME, name);
    const char *text = metadata_string(image, COLUMN_METHOD_DEF_NAME, token_row(token));
    if (text_equals(text, ".ctor") || text_equals(text, ".cctor"))
        emit_set_flags(image, COLUMN_METHOD_DEF_FLAGS, token, METHOD_SPECIAL_NAME | METHOD_RUNTIME_SPECIAL_NAME);
    metadata_set_blob(image, COLUMN_METHOD_DEF_SIGNATURE, token_row(token), (Blob){signature, size});
    metadata_add_member(image, COLUMN_TYPE_DEF_METHOD_LIST, type_row(type), token_row(token));
    return token;
}

static uint32_t define_parameter(QCallModule module, uint32_t method, uint32_t sequence, uint32_t attributes,
                                 const uint16_t *name) {
    OPEN_EMITTER(module);
    uint32_t token = add_named(emitter, COLUMN_PARAM_FLAGS, attributes, COLUMN_PARAM_NAME, name);
    metadata_set_cell(emitter->image, COLUMN_PARAM_SEQUENCE, token_row(token), sequence);
    metadata_add_member(emitter->image, COLUMN_METHOD_DEF_PARAM_LIST, token_row(method), token_row(token));
    return token;
}

static void set_implementation_flags(QCallModule module, uint32_t method, uint32_t flags) {
    OPEN_EMITTER(module);
    metadata_set_cell(emitter->image, COLUMN_METHOD_DEF_IMPL_FLAGS, token_row(method), flags);
}

static void define_override(QCallModule module, uint32_t type, uint32_t body, uint32_t declaration) {
    OPEN_EMITTER(module);
    uint32_t row = add_row_for(emitter->image, COLUMN_METHOD_IMPL_CLASS, type);
    metadata_set_token(emitter->image, COLUMN_METHOD_IMPL_BODY, row, body);
    metadata_set_token(emitter->image, COLUMN_METHOD_IMPL_DECLARATION, row, declaration);
}

void emit_import(Emitter *emitter, uint32_t method, const char *library, const char *name, uint32_t flags) {
    Image *image = emitter->image;
    uint32_t row = emit_row_for(image, COLUMN_IMPL_MAP_MEMBER, method);
    metadata_set_cell(image, COLUMN_IMPL_MAP_FLAGS, row, flags);
    metadata_set_string(image, COLUMN_IMPL_MAP_IMPORT_NAME, row, name);
    metadata_set_token(image, COLUMN_IMPL_MAP_IMPORT_SCOPE, row, emit_module_reference(emitter, library));
    emit_set_flags(image, COLUMN_METHOD_DEF_FLAGS, method, METHOD_PINVOKE);
}

static void set_import(QCallModule module, const uint16_t *library, const uint16_t *name, uint32_t method,
                       uint32_t flags) {
    OPEN_EMITTER(module);
    emit_import(emitter, method, utf16_text_to_utf8(&emitter->arena, library),
                utf16_text_to_utf8(&emitter->arena, name), flags);
}

static void write_clauses(uint32_t *words, const EmittedHandler *handlers, uint32_t count) {
    *words++ = FAT_CLAUSE_SECTION | (1 + FAT_CLAUSE_WORDS * count) * (uint32_t)sizeof *words << 8;
    for (const EmittedHandler *handler = handlers; handler < handlers + count; handler++) {
        *words++ = handler->kind;
        *words++ = handler->try_start;
        *words++ = handler->try_end - handler->try_start;
        *words++ = handler->handler_start;
        *words++ = handler->handler_end - handler->handler_start;
        *words++ = handler->kind == CLAUSE_FILTER ? handler->filter_start : handler->catch_token;
    }
}

// Tokens never move, so the places that hold them need no fixing.
static void set_body(QCallModule module, uint32_t method, int32_t zeroes_locals, const uint8_t *il, uint32_t il_size,
                     const uint8_t *locals, uint32_t locals_size, uint32_t maximum_stack,
                     const EmittedHandler *handlers, uint32_t handler_count, UNUSED const uint32_t *token_places,
                     UNUSED uint32_t place_count) {
    if (il_size == 0)
        return;
    OPEN_EMITTER(module);
    size_t section_offset = align_up(sizeof(FatHeader) + il_size, sizeof(uint32_t));
    size_t size = section_offset + (1 + (size_t)FAT_CLAUSE_WORDS * handler_count) * sizeof(uint32_t);
    uint8_t *bytes = arena_allocate(&emitter->arena, size);
    bool has_locals = locals_size > 1 && locals[1] != 0;
    *(FatHeader *)bytes =
        (FatHeader){.flags = FAT_HEADER | (handler_count != 0 ? HEADER_HAS_SECTIONS : 0) |
                             (zeroes_locals ? HEADER_ZEROES_LOCALS : 0),
                    .maximum_stack = MINIMUM(maximum_stack, UINT16_MAX),
                    .il_size = il_size,
                    .locals_token = has_locals ? emit_signature(emitter, (Blob){locals, locals_size}) : 0};
    memcpy(bytes + sizeof(FatHeader), il, il_size);
    write_clauses((uint32_t *)(bytes + section_offset), handlers, handler_count);
    metadata_set_cell(emitter->image, COLUMN_METHOD_DEF_RVA, token_row(method),
                      image_add_data(emitter->image, (Blob){bytes, (uint32_t)size}));
}

static uint32_t define_property(QCallModule module, uint32_t type, const uint16_t *name, uint32_t attributes,
                                const uint8_t *signature, uint32_t size) {
    OPEN_EMITTER(module);
    Image *image = emitter->image;
    uint32_t token = add_named(emitter, COLUMN_PROPERTY_FLAGS, attributes, COLUMN_PROPERTY_NAME, name);
    metadata_set_blob(image, COLUMN_PROPERTY_SIGNATURE, token_row(token), (Blob){signature, size});
    metadata_add_member(image, COLUMN_PROPERTY_MAP_PROPERTY_LIST, emit_row_for(image, COLUMN_PROPERTY_MAP_PARENT, type),
                        token_row(token));
    return token;
}

static uint32_t define_event(QCallModule module, uint32_t type, const uint16_t *name, uint32_t attributes,
                             uint32_t handler_type) {
    OPEN_EMITTER(module);
    Image *image = emitter->image;
    uint32_t token = add_named(emitter, COLUMN_EVENT_FLAGS, attributes, COLUMN_EVENT_NAME, name);
    metadata_set_token(image, COLUMN_EVENT_TYPE, token_row(token), handler_type);
    metadata_add_member(image, COLUMN_EVENT_MAP_EVENT_LIST, emit_row_for(image, COLUMN_EVENT_MAP_PARENT, type),
                        token_row(token));
    return token;
}

static void define_accessor(QCallModule module, uint32_t owner, uint32_t semantics, uint32_t method) {
    OPEN_EMITTER(module);
    uint32_t row = add_row_for(emitter->image, COLUMN_METHOD_SEMANTICS_ASSOCIATION, owner);
    metadata_set_cell(emitter->image, COLUMN_METHOD_SEMANTICS_SEMANTICS, row, semantics);
    metadata_set_token(emitter->image, COLUMN_METHOD_SEMANTICS_METHOD, row, method);
}

static void create_type(QCallModule module, uint32_t token, Object **result) {
    Type *type;
    token = token_make(TABLE_TYPE_DEF, type_row(token));
    assembly_complete_type(module.assembly, token);
    TRY_OR_RAISE(scope_resolve_type(&(Scope){.assembly = module.assembly}, token, &type, error) &&
                 type_expose_verified(type, result, error));
}

NATIVE_ENTRIES(emit_type, {"ModuleBuilder_SetFieldRVAContent", set_field_data},
               {"TypeBuilder_AddInterfaceImpl", add_interface}, {"TypeBuilder_DefineEvent", define_event},
               {"TypeBuilder_DefineField", define_field}, {"TypeBuilder_DefineGenericParam", define_variable},
               {"TypeBuilder_DefineMethod", define_method}, {"TypeBuilder_DefineMethodImpl", define_override},
               {"TypeBuilder_DefineMethodSemantics", define_accessor}, {"TypeBuilder_DefineProperty", define_property},
               {"TypeBuilder_DefineType", define_type}, {"TypeBuilder_SetClassLayout", set_layout},
               {"TypeBuilder_SetConstantValue", set_constant}, {"TypeBuilder_SetFieldLayoutOffset", set_field_offset},
               {"TypeBuilder_SetMethodIL", set_body}, {"TypeBuilder_SetMethodImpl", set_implementation_flags},
               {"TypeBuilder_SetPInvokeData", set_import}, {"TypeBuilder_SetParamInfo", define_parameter},
               {"TypeBuilder_SetParentType", set_parent}, {"TypeBuilder_TermCreateClass", create_type});
