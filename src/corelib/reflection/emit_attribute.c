// emit_attribute.c: attaches custom attributes in a dynamic module. A pseudo-attribute (ECMA-335 II.21.2.1) leaves no
// row of its own: it sets flags or fills another table, as a compiler would.
#include "corelib/reflection/emit.h"

#define INTEROP "System.Runtime.InteropServices."
#define COMPILER "System.Runtime.CompilerServices."

enum { MAXIMUM_NAMED_ARGUMENTS = 16 };
// CoreLib's LayoutKind and CharSet.
enum { LAYOUT_SEQUENTIAL = 0, LAYOUT_EXPLICIT = 2, CHARACTERS_NONE = 1, CHARACTERS_ANSI };

typedef struct {
    const char *name, *text;
    uint32_t number;
} Argument;

// A pseudo-attribute has at most one fixed argument.
typedef struct {
    Emitter *emitter;
    uint32_t owner;
    Argument fixed, named[MAXIMUM_NAMED_ARGUMENTS];
    uint32_t named_count;
} Pseudo;

static const char *read_text(Emitter *emitter, Reader *reader) {
    Blob text;
    Error error;
    if (!reader_read_text(reader, &text, &error) || text.bytes == NULL)
        return "";
    return arena_format(&emitter->arena, "%.*s", (int)text.size, text.bytes);
}

// A blob that ends early reads as zeros.
static uint32_t read_number(Reader *reader, size_t size) {
    uint32_t number = 0;
    size = MINIMUM(size, reader_remaining(reader));
    memcpy(&number, reader->next, size);
    reader->next += size;
    return number;
}

static void read_value(Emitter *emitter, Reader *reader, uint32_t element, Argument *argument) {
    if (element == KIND_BOOL || element == KIND_I2)
        argument->number = read_number(reader, element == KIND_BOOL ? 1 : 2);
    else if (element == KIND_I4 || element == SERIALIZED_ENUM)
        argument->number = read_number(reader, sizeof(uint32_t));
    else
        argument->text = read_text(emitter, reader);
}

// The constructor's one parameter is a string, a short, or else four bytes long.
static void read_arguments(Pseudo *pseudo, Blob constructor, Blob value) {
    Reader reader = reader_of(value);
    read_number(&reader, sizeof(uint16_t));
    if (constructor.size > 3) {
        uint32_t element = constructor.bytes[3];
        read_value(pseudo->emitter, &reader, element == ELEMENT_VALUE_TYPE ? KIND_I4 : element, &pseudo->fixed);
    }
    uint32_t count = read_number(&reader, sizeof(uint16_t));
    pseudo->named_count = MINIMUM(count, MAXIMUM_NAMED_ARGUMENTS);
    for (uint32_t index = 0; index < pseudo->named_count; index++) {
        uint32_t element = read_number(&reader, 2) >> 8;
        if (element == SERIALIZED_ENUM)
            read_text(pseudo->emitter, &reader);
        pseudo->named[index].name = read_text(pseudo->emitter, &reader);
        read_value(pseudo->emitter, &reader, element, &pseudo->named[index]);
    }
}

static Argument named_argument(const Pseudo *pseudo, const char *name) {
    for (uint32_t index = 0; index < pseudo->named_count; index++)
        if (text_equals(pseudo->named[index].name, name))
            return pseudo->named[index];
    return (Argument){0};
}

static uint32_t named_number(const Pseudo *pseudo, const char *name, uint32_t otherwise) {
    Argument argument = named_argument(pseudo, name);
    return argument.name != NULL ? argument.number : otherwise;
}

static const char *named_text(const Pseudo *pseudo, const char *name, const char *otherwise) {
    const char *text = named_argument(pseudo, name).text;
    return text != NULL && *text != '\0' ? text : otherwise;
}

static void apply_field_offset(const Pseudo *pseudo) {
    Image *image = pseudo->emitter->image;
    metadata_set_cell(image, COLUMN_FIELD_LAYOUT_OFFSET, emit_row_for(image, COLUMN_FIELD_LAYOUT_FIELD, pseudo->owner),
                      pseudo->fixed.number);
}

static void apply_method_implementation(const Pseudo *pseudo) {
    emit_set_flags(pseudo->emitter->image, COLUMN_METHOD_DEF_IMPL_FLAGS, pseudo->owner,
                   pseudo->fixed.number | named_number(pseudo, "MethodCodeType", 0));
}

static void apply_struct_layout(const Pseudo *pseudo) {
    Image *image = pseudo->emitter->image;
    uint32_t kind = pseudo->fixed.number, characters = named_number(pseudo, "CharSet", 0);
    uint32_t flags = metadata_cell(image, COLUMN_TYPE_DEF_FLAGS, token_row(pseudo->owner)) & ~TYPE_LAYOUT_MASK;
    flags |= kind == LAYOUT_SEQUENTIAL ? TYPE_SEQUENTIAL_LAYOUT : kind == LAYOUT_EXPLICIT ? TYPE_EXPLICIT_LAYOUT : 0;
    flags |= (MAXIMUM(characters, CHARACTERS_ANSI) - CHARACTERS_ANSI) * TYPE_UNICODE_STRINGS;
    metadata_set_cell(image, COLUMN_TYPE_DEF_FLAGS, token_row(pseudo->owner), flags);
    uint32_t row = emit_row_for(image, COLUMN_CLASS_LAYOUT_PARENT, pseudo->owner);
    metadata_set_cell(image, COLUMN_CLASS_LAYOUT_PACKING_SIZE, row, named_number(pseudo, "Pack", 0));
    metadata_set_cell(image, COLUMN_CLASS_LAYOUT_CLASS_SIZE, row, named_number(pseudo, "Size", 0));
}

// A setting that is left out has neither of its two flags.
static uint32_t named_switch(const Pseudo *pseudo, const char *name, uint32_t on, uint32_t off) {
    Argument argument = named_argument(pseudo, name);
    return argument.name == NULL ? 0 : argument.number != 0 ? on : off;
}

static uint32_t import_flags(const Pseudo *pseudo) {
    uint32_t characters = named_number(pseudo, "CharSet", CHARACTERS_NONE);
    return (MAXIMUM(characters, CHARACTERS_NONE) - CHARACTERS_NONE) * IMPORT_ANSI |
           named_number(pseudo, "CallingConvention", 1) * IMPORT_PLATFORM_CONVENTION |
           named_switch(pseudo, "ExactSpelling", IMPORT_EXACT_SPELLING, 0) |
           named_switch(pseudo, "SetLastError", IMPORT_SETS_LAST_ERROR, 0) |
           named_switch(pseudo, "BestFitMapping", IMPORT_BEST_FIT, IMPORT_NO_BEST_FIT) |
           named_switch(pseudo, "ThrowOnUnmappableChar", IMPORT_THROWS_ON_UNMAPPABLE, IMPORT_ACCEPTS_UNMAPPABLE);
}

static void apply_import(const Pseudo *pseudo) {
    Image *image = pseudo->emitter->image;
    const char *own_name = metadata_string(image, COLUMN_METHOD_DEF_NAME, token_row(pseudo->owner));
    emit_import(pseudo->emitter, pseudo->owner, pseudo->fixed.text == NULL ? "" : pseudo->fixed.text,
                named_text(pseudo, "EntryPoint", own_name), import_flags(pseudo));
    if (named_number(pseudo, "PreserveSig", true))
        emit_set_flags(image, COLUMN_METHOD_DEF_IMPL_FLAGS, pseudo->owner, METHOD_IMPL_PRESERVE_SIGNATURE);
}

static uint8_t *write_text(uint8_t *next, const char *text) {
    return mempcpy(write_compressed(next, strlen(text)), text, strlen(text));
}

// Writes a marshalling descriptor (II.23.4).
static void apply_marshal_as(const Pseudo *pseudo) {
    enum { MOST_NUMBER_BYTES = 32 };
    const char *marshaler = named_text(pseudo, "MarshalType", named_text(pseudo, "MarshalTypeRef", ""));
    const char *cookie = named_text(pseudo, "MarshalCookie", "");
    uint8_t *bytes = arena_allocate(&pseudo->emitter->arena, MOST_NUMBER_BYTES + strlen(marshaler) + strlen(cookie));
    uint32_t native = pseudo->fixed.number, element = named_number(pseudo, "ArraySubType", NATIVE_DEFAULT);
    uint8_t *next = write_compressed(bytes, native);
    if (native == NATIVE_INLINE_STRING || native == NATIVE_INLINE_ARRAY) {
        next = write_compressed(next, named_number(pseudo, "SizeConst", 0));
        next = element == NATIVE_DEFAULT ? next : write_compressed(next, element);
    } else if (native == NATIVE_ARRAY) {
        next = write_compressed(write_compressed(next, element), named_number(pseudo, "SizeParamIndex", 0));
        next = write_compressed(next, named_number(pseudo, "SizeConst", 0));
        next = write_compressed(next, named_argument(pseudo, "SizeParamIndex").name != NULL);
    } else if (native == NATIVE_CUSTOM) {
        next = write_text(write_text(write_text(write_text(next, ""), ""), marshaler), cookie);
    }
    Image *image = pseudo->emitter->image;
    metadata_set_blob(image, COLUMN_FIELD_MARSHAL_NATIVE_TYPE,
                      emit_row_for(image, COLUMN_FIELD_MARSHAL_PARENT, pseudo->owner),
                      (Blob){bytes, (uint32_t)(next - bytes)});
}

// Each applies to the table of its column, in which it sets `flags`.
static const struct {
    const char *name;
    MetadataColumn column;
    uint32_t flags;
    void (*apply)(const Pseudo *pseudo);
} pseudo_attributes[] = {
    {"System.SerializableAttribute", COLUMN_TYPE_DEF_FLAGS, TYPE_SERIALIZABLE, NULL},
    {"System.NonSerializedAttribute", COLUMN_FIELD_FLAGS, FIELD_NOT_SERIALIZED, NULL},
    {INTEROP "ComImportAttribute", COLUMN_TYPE_DEF_FLAGS, TYPE_IMPORTED, NULL},
    {INTEROP "InAttribute", COLUMN_PARAM_FLAGS, PARAMETER_IN, NULL},
    {INTEROP "OutAttribute", COLUMN_PARAM_FLAGS, PARAMETER_OUT, NULL},
    {INTEROP "OptionalAttribute", COLUMN_PARAM_FLAGS, PARAMETER_OPTIONAL, NULL},
    {INTEROP "PreserveSigAttribute", COLUMN_METHOD_DEF_IMPL_FLAGS, METHOD_IMPL_PRESERVE_SIGNATURE, NULL},
    {INTEROP "DllImportAttribute", COLUMN_METHOD_DEF_FLAGS, 0, apply_import},
    {INTEROP "FieldOffsetAttribute", COLUMN_FIELD_FLAGS, 0, apply_field_offset},
    {INTEROP "MarshalAsAttribute", COLUMN_FIELD_FLAGS, FIELD_HAS_MARSHAL, apply_marshal_as},
    {INTEROP "MarshalAsAttribute", COLUMN_PARAM_FLAGS, PARAMETER_HAS_MARSHAL, apply_marshal_as},
    {INTEROP "StructLayoutAttribute", COLUMN_TYPE_DEF_FLAGS, 0, apply_struct_layout},
    {COMPILER "MethodImplAttribute", COLUMN_METHOD_DEF_IMPL_FLAGS, 0, apply_method_implementation},
    {COMPILER "SpecialNameAttribute", COLUMN_TYPE_DEF_FLAGS, TYPE_SPECIAL_NAME, NULL},
    {COMPILER "SpecialNameAttribute", COLUMN_METHOD_DEF_FLAGS, METHOD_SPECIAL_NAME, NULL},
    {COMPILER "SpecialNameAttribute", COLUMN_FIELD_FLAGS, FIELD_SPECIAL_NAME, NULL},
    {COMPILER "SpecialNameAttribute", COLUMN_PROPERTY_FLAGS, PROPERTY_SPECIAL_NAME, NULL},
    {COMPILER "SpecialNameAttribute", COLUMN_EVENT_FLAGS, EVENT_SPECIAL_NAME, NULL},
};

static bool apply_if_pseudo(Emitter *emitter, uint32_t owner, uint32_t constructor, Blob value) {
    Image *image = emitter->image;
    const char *name_space, *name;
    if (token_table(constructor) != TABLE_MEMBER_REF ||
        !metadata_type_name(image, metadata_token(image, COLUMN_MEMBER_REF_CLASS, token_row(constructor)), &name_space,
                            &name))
        return false;
    const char *full_name = arena_format(&emitter->arena, "%s.%s", name_space, name);
    for (size_t index = 0; index < COUNT_OF(pseudo_attributes); index++) {
        MetadataColumn column = pseudo_attributes[index].column;
        if (image->columns[column].table != token_table(owner) ||
            !text_equals(pseudo_attributes[index].name, full_name))
            continue;
        emit_set_flags(image, column, owner, pseudo_attributes[index].flags);
        if (pseudo_attributes[index].apply != NULL) {
            Pseudo pseudo = {.emitter = emitter, .owner = owner};
            read_arguments(&pseudo, metadata_blob(image, COLUMN_MEMBER_REF_SIGNATURE, token_row(constructor)), value);
            pseudo_attributes[index].apply(&pseudo);
        }
        return true;
    }
    return false;
}

static void define_attribute(QCallModule module, uint32_t owner, uint32_t constructor, const uint8_t *value,
                             uint32_t size) {
    OPEN_EMITTER(module);
    Image *image = emitter->image;
    Blob blob = {size == 0 ? (const uint8_t *)"" : value, size};
    if (apply_if_pseudo(emitter, owner, constructor, blob))
        return;
    uint32_t row = metadata_add_row(image, TABLE_CUSTOM_ATTRIBUTE);
    metadata_set_token(image, COLUMN_CUSTOM_ATTRIBUTE_CONSTRUCTOR, row, constructor);
    metadata_set_blob(image, COLUMN_CUSTOM_ATTRIBUTE_VALUE, row, blob);
    metadata_set_token(image, COLUMN_CUSTOM_ATTRIBUTE_PARENT, row, owner);
}

NATIVE_ENTRIES(emit_attribute, {"TypeBuilder_DefineCustomAttribute", define_attribute});
