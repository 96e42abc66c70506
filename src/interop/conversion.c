#include "interop/conversion.h"

#include "base/region.h"
#include "types/known.h"

enum { MAXIMUM_INLINE_SIZE = 0x7FFFFFF0 };

typedef struct {
    Conversion conversion;
    const Declaration *declaration;
    uint8_t native_type;
    Reader details; // The rest of the directive.
    Error *error;
} Choice;

static bool refuse(Choice *choice, const char *reason) {
    return error_set(choice->error, ERROR_MARSHAL_DIRECTIVE, "%s", reason);
}

static bool refuse_pairing(Choice *choice) {
    Arena arena = {0};
    const char *native = choice->native_type == NATIVE_DEFAULT
                             ? "without MarshalAs"
                             : arena_format(&arena, "as UnmanagedType %d", choice->native_type);
    error_format(choice->error, ERROR_MARSHAL_DIRECTIVE,
                 "Invalid managed/unmanaged type combination (%s cannot be marshaled %s here).",
                 type_full_name(&arena, choice->conversion.type), native);
    arena_release(&arena);
    return false;
}

static bool choose_sized(Choice *choice, ConversionKind kind, uint32_t size, uint32_t alignment) {
    choice->conversion.kind = kind;
    choice->conversion.size = size;
    choice->conversion.alignment = alignment;
    return true;
}

static bool choose_word(Choice *choice, ConversionKind kind) {
    return choose_sized(choice, kind, sizeof(void *), sizeof(void *));
}

static bool choose_word_by_default(Choice *choice, ConversionKind kind, bool is_only_parameter) {
    if (choice->native_type != NATIVE_DEFAULT || (is_only_parameter && choice->declaration->use != USE_PARAMETER))
        return refuse_pairing(choice);
    return choose_word(choice, kind);
}

static bool choose_inline(Choice *choice, ConversionKind kind, uint32_t element_size, uint32_t alignment) {
    uint64_t size = (uint64_t)choice->conversion.count * element_size;
    if (choice->declaration->use != USE_FIELD || size == 0 || size > MAXIMUM_INLINE_SIZE)
        return refuse_pairing(choice);
    return choose_sized(choice, kind, (uint32_t)size, alignment);
}

// Trailing numbers of a directive may be left out.
static bool read_optional(Choice *choice, uint32_t *value) {
    return reader_remaining(&choice->details) == 0 || reader_read_compressed(&choice->details, value, choice->error);
}

static bool is_corelib_type(const Type *type, const char *name) {
    return type_has(type, TRAIT_CORELIB) && text_equals(type->name, name);
}

static bool derives_from(const Type *type, const char *name) {
    while (type != NULL && !is_corelib_type(type, name))
        type = type->parent;
    return type != NULL;
}

static bool is_native_type_of(uint8_t native_type, TypeKind kind) {
    switch (kind) {
    case KIND_I1:
    case KIND_U1:
        return native_type == NATIVE_I1 || native_type == NATIVE_U1;
    case KIND_I2:
    case KIND_U2:
        return native_type == NATIVE_I2 || native_type == NATIVE_U2;
    case KIND_I4:
    case KIND_U4:
        return native_type == NATIVE_I4 || native_type == NATIVE_U4 || native_type == NATIVE_ERROR;
    case KIND_I8:
    case KIND_U8:
        return native_type == NATIVE_I8 || native_type == NATIVE_U8;
    case KIND_R4:
        return native_type == NATIVE_R4;
    case KIND_R8:
        return native_type == NATIVE_R8;
    case KIND_FUNCTION_POINTER:
        return native_type == NATIVE_FUNCTION;
    default:
        return native_type == NATIVE_NINT || native_type == NATIVE_NUINT;
    }
}

static bool choose_primitive(Choice *choice, Type *type) {
    uint8_t native_type = choice->native_type;
    bool is_default = native_type == NATIVE_DEFAULT, is_byte = is_native_type_of(native_type, KIND_U1);
    if (type->kind == KIND_BOOL) {
        uint32_t size = is_byte ? 1 : 4;
        return is_byte || is_default || native_type == NATIVE_BOOL ? choose_sized(choice, CONVERT_BOOL, size, size)
                                                                   : refuse_pairing(choice);
    }
    if (type->kind == KIND_CHAR && (is_byte || (is_default && !choice->declaration->is_wide)))
        return choose_sized(choice, CONVERT_NARROW_CHAR, 1, 1);
    // Stock ignores a mismatched directive on the elements of an array of numbers.
    if (!is_default && choice->declaration->use != USE_ELEMENT &&
        !is_native_type_of(native_type, type->kind == KIND_CHAR ? KIND_U2 : type->kind))
        return refuse_pairing(choice);
    return choose_sized(choice, CONVERT_NOTHING, type->size, type->size);
}

static bool choose_text(Choice *choice, bool is_builder) {
    Conversion *conversion = &choice->conversion;
    uint8_t native_type = choice->native_type;
    conversion->is_wide = choice->declaration->is_wide;
    if (is_builder && choice->declaration->use != USE_PARAMETER)
        return refuse(choice, "Struct or class fields cannot be of type StringBuilder.");
    switch (native_type) {
    case NATIVE_DEFAULT:
        break;
    case NATIVE_ANSI_STRING:
    case NATIVE_UTF8_STRING:
    case NATIVE_WIDE_STRING:
    case NATIVE_PLATFORM_STRING:
        conversion->is_wide = native_type == NATIVE_WIDE_STRING || native_type == NATIVE_PLATFORM_STRING;
        break;
    case NATIVE_BSTR:
    case NATIVE_ANSI_BSTR:
    case NATIVE_PLATFORM_BSTR:
        conversion->is_wide = native_type != NATIVE_ANSI_BSTR;
        return is_builder ? refuse_pairing(choice) : choose_word(choice, CONVERT_COUNTED_STRING);
    case NATIVE_INLINE_STRING:
        TRY(read_optional(choice, &conversion->count));
        return choose_inline(choice, CONVERT_INLINE_STRING, 1 + conversion->is_wide, 1 + conversion->is_wide);
    default:
        return refuse_pairing(choice);
    }
    return choose_word(choice, is_builder ? CONVERT_STRING_BUILDER : CONVERT_STRING);
}

static bool choose_element(Choice *choice, uint32_t native_type) {
    uint8_t directive = (uint8_t)native_type;
    Declaration declaration = *choice->declaration;
    declaration.use = USE_ELEMENT;
    declaration.directive = (Blob){&directive, 1};
    Type *element = choice->conversion.type->element;
    if (type_is_reference(element) && element != known_type(KNOWN_STRING))
        return refuse(choice, type_is_array(element) ? "There is no marshaling support for nested arrays."
                                                     : "Signature is not Interop compatible.");
    if (choice->conversion.type->kind != KIND_VECTOR && choice->declaration->use != USE_PARAMETER)
        return refuse(choice, ONLY_TO_NATIVE);
    return conversion_choose(element, &declaration, &choice->conversion.element, choice->error);
}

static bool choose_array(Choice *choice) {
    Conversion *conversion = &choice->conversion;
    uint32_t element_type = NATIVE_DEFAULT;
    if (choice->native_type == NATIVE_INLINE_ARRAY) {
        TRY(read_optional(choice, &conversion->count) && read_optional(choice, &element_type) &&
            choose_element(choice, element_type));
        return choose_inline(choice, CONVERT_INLINE_ARRAY, conversion->element->size, conversion->element->alignment);
    }
    if (choice->declaration->use != USE_PARAMETER ||
        (choice->native_type != NATIVE_DEFAULT && choice->native_type != NATIVE_ARRAY))
        return refuse_pairing(choice);
    uint32_t parameter = UINT32_MAX, has_parameter = 1;
    TRY(read_optional(choice, &element_type) && read_optional(choice, &parameter) &&
        read_optional(choice, &conversion->count) && read_optional(choice, &has_parameter));
    conversion->count_parameter = (has_parameter & 1) != 0 ? (int32_t)parameter : NO_COUNT_PARAMETER;
    if (parameter == UINT32_MAX)
        conversion->count = 1;
    return choose_element(choice, element_type) && choose_word(choice, CONVERT_ARRAY);
}

static bool choose_custom(Choice *choice) {
    if (choice->declaration->use != USE_PARAMETER || !type_is_reference(choice->conversion.type))
        return refuse(choice, "Custom marshalers are only allowed on classes, strings, arrays, and boxed value types.");
    CustomMarshaler custom = {.assembly = choice->declaration->assembly,
                              .instance = STATE_BESIDE(choice->declaration->assembly, void *)};
    Blob unused;
    Blob *parts[] = {&unused, &unused, &custom.type_name, &custom.cookie};
    for (size_t index = 0; index < COUNT_OF(parts); index++)
        TRY(reader_read_text(&choice->details, parts[index], choice->error));
    choice->conversion.custom = copy_beside(custom.assembly, &custom, sizeof custom);
    return choose_word(choice, CONVERT_CUSTOM);
}

static bool choose_struct(Choice *choice, Type *type) {
    if (is_corelib_type(type, "HandleRef"))
        return choose_word_by_default(choice, CONVERT_HANDLE_REFERENCE, true);
    if (is_corelib_type(type, "ArrayWithOffset"))
        return choose_word_by_default(choice, CONVERT_ARRAY_WITH_OFFSET, true);
    if (choice->native_type == NATIVE_CURRENCY && is_corelib_type(type, "Decimal"))
        return choose_word(choice, CONVERT_CURRENCY);
    if (choice->native_type == NATIVE_STRUCT_POINTER && choice->declaration->use == USE_PARAMETER &&
        (is_corelib_type(type, "Guid") || is_corelib_type(type, "Decimal")))
        return choose_word(choice, CONVERT_STRUCT_POINTER);
    if (choice->native_type != NATIVE_DEFAULT && choice->native_type != NATIVE_STRUCT &&
        choice->declaration->use != USE_ELEMENT)
        return refuse_pairing(choice);
    if (is_corelib_type(type, "DateTime"))
        return choose_word(choice, CONVERT_DATE);
    if (!type_has_declared_layout(type))
        return refuse(choice, "Structures marked with [StructLayout(LayoutKind.Auto)] cannot be marshaled.");
    const NativeLayout *layout;
    TRY(native_layout(type, choice->declaration->depth + 1, &layout, choice->error));
    if (layout->marshaler != NULL && type->arguments.count != 0 && choice->declaration->use != USE_FIELD)
        return refuse(choice, "Non-blittable generic types cannot be marshaled.");
    choice->conversion.layout = layout;
    return choose_sized(choice, layout->marshaler == NULL ? CONVERT_NOTHING : CONVERT_STRUCT, layout->size,
                        layout->alignment);
}

static bool choose_class(Choice *choice, Type *type) {
    if (type == known_type(KNOWN_STRING) || is_corelib_type(type, "StringBuilder"))
        return choose_text(choice, type != known_type(KNOWN_STRING));
    if (type->arguments.count != 0)
        return refuse(choice, "Non-blittable generic types cannot be marshaled.");
    if (derives_from(type, "Delegate"))
        return choice->native_type == NATIVE_FUNCTION ? choose_word(choice, CONVERT_DELEGATE)
                                                      : choose_word_by_default(choice, CONVERT_DELEGATE, false);
    if (derives_from(type, "SafeHandle"))
        return choose_word_by_default(choice, CONVERT_SAFE_HANDLE, false);
    if (derives_from(type, "CriticalHandle"))
        return choose_word_by_default(choice, CONVERT_CRITICAL_HANDLE, false);
    if (type == known_type(KNOWN_OBJECT) && choice->native_type == NATIVE_ANY &&
        choice->declaration->use == USE_PARAMETER) {
        choice->conversion.is_wide = choice->declaration->is_wide;
        return choose_word(choice, CONVERT_ANY);
    }
    if (!type_has_declared_layout(type))
        return refuse(choice,
                      "brisk does not support COM interfaces or VARIANTs, and this class has no declared layout.");
    bool is_field = choice->declaration->use == USE_FIELD;
    if (choice->native_type != NATIVE_DEFAULT &&
        choice->native_type != (is_field ? NATIVE_STRUCT : NATIVE_STRUCT_POINTER))
        return refuse_pairing(choice);
    const NativeLayout *layout;
    TRY(native_layout(type, choice->declaration->depth + 1, &layout, choice->error));
    choice->conversion.layout = layout;
    return is_field ? choose_sized(choice, CONVERT_INLINE_CLASS, layout->size, layout->alignment)
                    : choose_word(choice, CONVERT_CLASS);
}

static bool choose(Choice *choice) {
    Type *type = type_underlying(choice->conversion.type);
    if (choice->native_type == NATIVE_CUSTOM)
        return choose_custom(choice);
    if (type->kind == KIND_BYREF || type->kind == KIND_VOID || type_has(type, TRAIT_OPEN))
        return refuse(choice, "Signature is not Interop compatible.");
    if (type_is_array(type))
        return choose_array(choice);
    if (type->kind == KIND_CLASS)
        return choose_class(choice, type);
    return type->kind == KIND_STRUCT ? choose_struct(choice, type) : choose_primitive(choice, type);
}

bool conversion_choose(Type *type, const Declaration *declaration, const Conversion **result, Error *error) {
    TRY(type_load(type, error));
    Choice choice = {
        .conversion = {.type = type, .count_parameter = NO_COUNT_PARAMETER},
        .declaration = declaration,
        .native_type = NATIVE_DEFAULT,
        .details = reader_of(declaration->directive),
        .error = error,
    };
    if (declaration->directive.size != 0)
        choice.native_type = *choice.details.next++;
    TRY(choose(&choice));
    *result = copy_beside(joint_owner(type, declaration->assembly), &choice.conversion, sizeof choice.conversion);
    return true;
}

Blob conversion_directive(const Assembly *assembly, uint32_t token) {
    return metadata_blob(assembly->image, COLUMN_FIELD_MARSHAL_NATIVE_TYPE,
                         metadata_find_row(assembly->image, COLUMN_FIELD_MARSHAL_PARENT, token));
}

bool conversion_needs_release(const Conversion *conversion) {
    switch (conversion->kind) {
    case CONVERT_STRUCT:
    case CONVERT_INLINE_CLASS:
        return conversion->layout->needs_release;
    case CONVERT_INLINE_ARRAY:
        return conversion_needs_release(conversion->element);
    default:
        return (conversion->kind >= CONVERT_STRING && conversion->kind <= CONVERT_STRUCT_POINTER) ||
               conversion->kind == CONVERT_CUSTOM;
    }
}
