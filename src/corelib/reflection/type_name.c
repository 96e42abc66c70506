// type_name.c: writes the names of types in the syntax that Type.GetType reads, and has CoreLib read them.
#include "corelib/reflection/internal.h"

#include "base/utf.h"

#include <locale.h>
#include <wctype.h>

// CoreLib's TypeNameFormatFlags.
enum { FORMAT_NAMESPACE = 1, FORMAT_FULL_ARGUMENTS = 2, FORMAT_ASSEMBLY = 4 };

// Nested instantiations can have names of exponential length.
enum { LONGEST_NAME = 16 << 20 };

typedef struct {
    Arena arena;
    LIST_OF(char) text;
} NameWriter;

static void write_type(NameWriter *writer, const Type *type, uint32_t format);

static void write_text(NameWriter *writer, const char *text) {
    for (; *text != '\0'; text++)
        LIST_PUSH(&writer->arena, writer->text, *text);
}

static void write_escaped(NameWriter *writer, const char *text) {
    for (; *text != '\0'; text++) {
        if (strchr(",[]&*+\\", *text) != NULL)
            write_text(writer, "\\");
        LIST_PUSH(&writer->arena, writer->text, *text);
    }
}

static void write_qualified(NameWriter *writer, const Image *image, uint32_t token, uint32_t depth) {
    uint32_t enclosing = metadata_enclosing_type(image, token);
    if (enclosing != 0 && depth < SIGNATURE_MAXIMUM_DEPTH) {
        write_qualified(writer, image, enclosing, depth + 1);
        write_text(writer, "+");
    }
    const char *name_space = metadata_string(image, COLUMN_TYPE_DEF_NAMESPACE, token_row(token));
    write_escaped(writer, name_space);
    write_text(writer, *name_space == '\0' ? "" : ".");
    write_escaped(writer, metadata_string(image, COLUMN_TYPE_DEF_NAME, token_row(token)));
}

static void write_arguments(NameWriter *writer, TypeList arguments, uint32_t format) {
    for (uint32_t index = 0; index < arguments.count; index++) {
        write_text(writer, index == 0 ? "[" : ",");
        if ((format & FORMAT_FULL_ARGUMENTS) != 0 && !type_is_variable(arguments.types[index])) {
            write_text(writer, "[");
            write_type(writer, arguments.types[index], format | FORMAT_NAMESPACE | FORMAT_ASSEMBLY);
            write_text(writer, "]");
        } else {
            write_type(writer, arguments.types[index], format & FORMAT_NAMESPACE);
        }
    }
    write_text(writer, arguments.count == 0 ? "" : "]");
}

static void write_suffix(NameWriter *writer, const Type *type) {
    if (type->kind != KIND_ARRAY) {
        write_text(writer, type->kind == KIND_VECTOR ? "[]" : type->kind == KIND_POINTER ? "*" : "&");
        return;
    }
    write_text(writer, type->rank == 1 ? "[*" : "[");
    for (uint32_t dimension = 1; dimension < type->rank; dimension++)
        write_text(writer, ",");
    write_text(writer, "]");
}

static void write_function_pointer(NameWriter *writer, const Signature *signature, uint32_t format) {
    write_type(writer, signature->result, format);
    write_text(writer, "(");
    for (uint32_t index = 0; index < signature->parameters.count; index++) {
        write_text(writer, index == 0 ? "" : ", ");
        write_type(writer, signature->parameters.types[index], format);
    }
    write_text(writer, ")");
}

static void write_type(NameWriter *writer, const Type *type, uint32_t format) {
    bool is_qualified = (format & FORMAT_NAMESPACE) != 0;
    if (writer->text.count > LONGEST_NAME)
        return;
    if (type->element != NULL) {
        write_type(writer, type->element, format & ~FORMAT_ASSEMBLY);
        write_suffix(writer, type);
    } else if (type->kind == KIND_FUNCTION_POINTER) {
        if (is_qualified)
            write_function_pointer(writer, type->signature, format);
        return;
    } else if (type_is_variable(type) || !is_qualified) {
        write_escaped(writer, type->name);
    } else {
        write_qualified(writer, type->assembly->image, type->token, 0);
        if (type->generic_definition != type || (format & FORMAT_FULL_ARGUMENTS) == 0)
            write_arguments(writer, type->arguments, format);
    }
    if ((format & FORMAT_ASSEMBLY) != 0) {
        write_text(writer, ", ");
        write_text(writer, assembly_name_text(&writer->arena, &type_home(type)->name));
    }
}

static void finish(NameWriter *writer, String **result) {
    Error error;
    bool is_made =
        writer->text.count <= LONGEST_NAME
            ? string_from_utf8_bytes(writer->text.count == 0 ? "" : writer->text.items, writer->text.count, result,
                                     &error)
            : error_set(&error, ERROR_OUT_OF_MEMORY, "The name of a type is longer than %d MB.", LONGEST_NAME >> 20);
    arena_release(&writer->arena);
    if (!is_made)
        engine_raise(&error);
}

static void construct_name(QCallTypeHandle type, uint32_t format, String **result) {
    NameWriter writer = {0};
    write_type(&writer, type_from_handle(type.handle), format);
    finish(&writer, result);
}

// A handler of TypeResolve may create an emitted type that is needed before its time.
bool reflection_request_type(Assembly *assembly, uint32_t token, Error *error) {
    NameWriter writer = {0};
    write_qualified(&writer, assembly->image, token, 0);
    LIST_PUSH(&writer.arena, writer.text, '\0');
    bool succeeded = raise_resolve_event("TypeResolve", assembly, writer.text.items, &assembly, error);
    arena_release(&writer.arena);
    return succeeded;
}

static void construct_instantiation(Method *method, uint32_t format, String **result) {
    NameWriter writer = {0};
    write_arguments(&writer, method_scope(method).method_arguments, format);
    finish(&writer, result);
}

const char *split_type_name(char *full_name, const char **name) {
    char *dot = strrchr(full_name, '.');
    if (dot != NULL && dot != full_name && dot[-1] == '.')
        dot--;
    if (dot == NULL || dot == full_name) {
        *name = full_name;
        return "";
    }
    *dot = '\0';
    *name = dot + 1;
    return full_name;
}

int32_t names_equal_ignoring_case(const char *left, const char *right, uint32_t size) {
    if (strncasecmp(left, right, size) == 0)
        return true;
    uint8_t all_bits = 0;
    for (uint32_t index = 0; index < size; index++)
        all_bits |= (uint8_t)left[index];
    locale_t unicode = all_bits < 0x80 ? (locale_t)0 : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (unicode == (locale_t)0)
        return false;

    Arena arena = {0};
    size_t left_length, right_length;
    const uint16_t *left_units = utf16_from_utf8(&arena, left, size, &left_length);
    const uint16_t *right_units = utf16_from_utf8(&arena, right, size, &right_length);
    bool are_equal = left_length == right_length;
    for (size_t index = 0; are_equal && index < left_length; index++)
        are_equal = towupper_l(left_units[index], unicode) == towupper_l(right_units[index], unicode);
    arena_release(&arena);
    freelocale(unicode);
    return are_equal;
}

static Method *type_name_parser(void) {
    Type *boolean = primitive_type(KIND_BOOL);
    return corelib_overload(corelib_type("System.Reflection.TypeNameResolver"), "GetTypeHelper",
                            TYPE_LIST(type_pointer_to(primitive_type(KIND_CHAR)),
                                      corelib_type("System.Reflection.RuntimeAssembly"), boolean, boolean,
                                      primitive_type(KIND_NINT)));
}

bool reflection_find_type(Blob name, Assembly *requester, Method *accessor, Type **result, Error *error) {
    String *text;
    Object *assembly;
    uintptr_t type;
    TRY(string_from_utf8_bytes((const char *)name.bytes, name.size, &text, error));
    TRY(assembly_object(requester, &assembly, error));
    TRY(engine_call(type_name_parser(),
                    ARGUMENTS((uintptr_t)text->units, (uintptr_t)assembly, true, false, (uintptr_t)accessor), &type,
                    error));
    *result = type_from_object((Object *)type);
    return true;
}

static uintptr_t resolve_accessor_variable(Method *accessor, int32_t is_of_method, uint32_t index) {
    Scope scope = method_scope(accessor);
    TypeList arguments = is_of_method ? scope.method_arguments : scope.type_arguments;
    return index < arguments.count ? type_handle(arguments.types[index]) : 0;
}

NATIVE_ENTRIES(type_name, {"MdUtf8String_EqualsCaseInsensitive", names_equal_ignoring_case},
               {"RuntimeMethodHandle_ConstructInstantiation", construct_instantiation},
               {"RuntimeTypeHandle_ConstructName", construct_name},
               {"UnsafeAccessors_ResolveGenericParamToTypeHandle", resolve_accessor_variable});
