#include "inspect/metadata_text.h"

static const char *const simple_types[] = {
    [ELEMENT_VOID] = "void",
    "bool",
    "char",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float32",
    "float64",
    "string",
    [ELEMENT_TYPED_REFERENCE] = "typedref",
    [ELEMENT_NINT] = "native int",
    [ELEMENT_NUINT] = "native uint",
    [ELEMENT_OBJECT] = "object",
};

static const char *const conventions[CONVENTION_MASK + 1] = {
    [CONVENTION_C] = "unmanaged cdecl ",
    [CONVENTION_STDCALL] = "unmanaged stdcall ",
    [CONVENTION_THISCALL] = "unmanaged thiscall ",
    [CONVENTION_FASTCALL] = "unmanaged fastcall ",
    [CONVENTION_VARARG] = "vararg ",
    [CONVENTION_UNMANAGED] = "unmanaged ",
};

// A method or field as its row names it. A signature alone has no owner and no name.
typedef struct {
    uint32_t owner;
    const char *name;
    Blob signature;
    Blob instantiation;
    uint32_t definition; // The MethodDef token whose parameter names to show, or 0.
} Member;

static bool put(MetadataPrinter *printer, const char *text) {
    fputs(text, printer->output);
    return true;
}

static bool descend(MetadataPrinter *printer) {
    if (printer->depth == 0)
        printer->specification_count = 0;
    return ++printer->depth <= SIGNATURE_MAXIMUM_DEPTH ||
           error_set(printer->error, ERROR_BAD_IMAGE, "Types are nested more than %d deep.", SIGNATURE_MAXIMUM_DEPTH);
}

static bool print_type_arguments(MetadataPrinter *printer, Reader *reader) {
    uint32_t count;
    TRY(reader_read_count(reader, &count, printer->error));
    for (uint32_t index = 0; index < count; index++)
        TRY(put(printer, index == 0 ? "<" : ", ") && print_signature_type(printer, reader));
    return put(printer, ">");
}

static void print_generic_parameters(MetadataPrinter *printer, uint32_t owner) {
    RowList rows = metadata_find(printer->image, COLUMN_GENERIC_PARAM_OWNER, owner);
    for (uint32_t index = 0; index < rows.count; index++)
        fprintf(printer->output, "%s%s%s", index == 0 ? "<" : ", ",
                metadata_string(printer->image, COLUMN_GENERIC_PARAM_NAME, row_list_at(rows, index)),
                index + 1 == rows.count ? ">" : "");
}

static void print_parameter_name(MetadataPrinter *printer, uint32_t method, uint32_t position) {
    RowList rows = metadata_members(printer->image, COLUMN_METHOD_DEF_PARAM_LIST, token_row(method));
    for (uint32_t index = 0; index < rows.count && index <= position + 1; index++)
        if (metadata_cell(printer->image, COLUMN_PARAM_SEQUENCE, row_list_at(rows, index)) == position + 1)
            fprintf(printer->output, " %s",
                    metadata_string(printer->image, COLUMN_PARAM_NAME, row_list_at(rows, index)));
}

static bool print_member_name(MetadataPrinter *printer, const Member *member) {
    if (member->name == NULL)
        return true;
    put(printer, " ");
    if (member->owner != 0)
        TRY(print_token(printer, member->owner) && put(printer, "::"));
    return put(printer, member->name);
}

static bool print_method(MetadataPrinter *printer, Reader *reader, const Member *member) {
    SignatureHeader header;
    TRY(signature_read_header(reader, &header, printer->error));
    put(printer, (header.convention & CONVENTION_HAS_THIS) != 0 ? "instance " : "");
    put(printer, conventions[header.convention & CONVENTION_MASK] ?: "");
    TRY(print_signature_type(printer, reader) && print_member_name(printer, member));
    if (member->instantiation.size != 0) {
        Reader arguments = reader_of(member->instantiation);
        arguments.next++;
        TRY(print_type_arguments(printer, &arguments));
    } else if (member->definition != 0) {
        print_generic_parameters(printer, member->definition);
    }
    put(printer, "(");
    for (uint32_t index = 0; index < header.parameter_count; index++) {
        TRY(put(printer, index == 0 ? "" : ", ") && print_signature_type(printer, reader));
        if (member->definition != 0)
            print_parameter_name(printer, member->definition, index);
    }
    return put(printer, ")");
}

static bool print_member(MetadataPrinter *printer, const Member *member) {
    Reader reader = reader_of(member->signature);
    if (reader_peek(&reader) != CONVENTION_FIELD)
        return print_method(printer, &reader, member);
    reader.next++;
    return print_signature_type(printer, &reader) && print_member_name(printer, member);
}

static bool print_array(MetadataPrinter *printer, Reader *reader) {
    uint32_t rank;
    TRY(print_signature_type(printer, reader) && signature_read_array_shape(reader, &rank, printer->error));
    put(printer, rank == 1 ? "[..." : "[");
    for (uint32_t index = 1; index < rank; index++)
        put(printer, ",");
    return put(printer, "]");
}

static bool print_element(MetadataPrinter *printer, Reader *reader, uint8_t element) {
    uint32_t number;
    switch (element) {
    case ELEMENT_POINTER:
        return print_signature_type(printer, reader) && put(printer, "*");
    case ELEMENT_BYREF:
        return print_signature_type(printer, reader) && put(printer, "&");
    case ELEMENT_VECTOR:
        return print_signature_type(printer, reader) && put(printer, "[]");
    case ELEMENT_PINNED:
        return print_signature_type(printer, reader) && put(printer, " pinned");
    case ELEMENT_SENTINEL:
        return put(printer, "..., ") && print_signature_type(printer, reader);
    case ELEMENT_ARRAY:
        return print_array(printer, reader);
    case ELEMENT_INSTANTIATION:
        return print_signature_type(printer, reader) && print_type_arguments(printer, reader);
    case ELEMENT_FUNCTION_POINTER:
        return put(printer, "method ") && print_method(printer, reader, &(Member){.name = "*"});
    case ELEMENT_VALUE_TYPE:
    case ELEMENT_CLASS:
        return put(printer, element == ELEMENT_CLASS ? "class " : "valuetype ") &&
               reader_read_token(reader, &number, printer->error) && print_token(printer, number);
    case ELEMENT_TYPE_VARIABLE:
    case ELEMENT_METHOD_VARIABLE:
        TRY(reader_read_compressed(reader, &number, printer->error));
        fprintf(printer->output, "%s%u", element == ELEMENT_TYPE_VARIABLE ? "!" : "!!", number);
        return true;
    case ELEMENT_REQUIRED_MODIFIER:
    case ELEMENT_OPTIONAL_MODIFIER:
        return reader_read_token(reader, &number, printer->error) && print_signature_type(printer, reader) &&
               put(printer, element == ELEMENT_REQUIRED_MODIFIER ? " modreq(" : " modopt(") &&
               print_token(printer, number) && put(printer, ")");
    default:
        if (element >= COUNT_OF(simple_types) || simple_types[element] == NULL)
            return error_set(printer->error, ERROR_BAD_IMAGE, "A signature has the element type 0x%02x.", element);
        return put(printer, simple_types[element]);
    }
}

bool print_signature_type(MetadataPrinter *printer, Reader *reader) {
    uint8_t element;
    TRY(descend(printer) && reader_read_byte(reader, &element, printer->error) &&
        print_element(printer, reader, element));
    printer->depth--;
    return true;
}

static bool print_type_name(MetadataPrinter *printer, uint32_t token) {
    const Image *image = printer->image;
    uint32_t scope = token_table(token) == TABLE_TYPE_DEF
                         ? metadata_enclosing_type(image, token)
                         : metadata_token(image, COLUMN_TYPE_REF_SCOPE, token_row(token));
    if (token_table(scope) == TABLE_ASSEMBLY_REF)
        fprintf(printer->output, "[%s]", metadata_string(image, COLUMN_ASSEMBLY_REF_NAME, token_row(scope)));
    else if (token_table(scope) == token_table(token))
        TRY(print_token(printer, scope) && put(printer, "/"));
    const char *name_space, *name;
    if (metadata_type_name(image, token, &name_space, &name))
        fprintf(printer->output, "%s%s%s", name_space, name_space[0] != '\0' ? "." : "", name);
    return true;
}

// Anything but printable ASCII is escaped, so the text cannot reach the terminal as commands.
static bool print_string(MetadataPrinter *printer, uint32_t token) {
    static const char escaped[] = "\"\\\n\r\t", escapes[] = "\"\\nrt";
    Blob units;
    TRY(metadata_user_string(printer->image, token, &units, printer->error));
    put(printer, "\"");
    for (uint32_t offset = 0; offset + 1 < units.size; offset += 2) {
        uint16_t unit = load_u16(units.bytes + offset);
        const char *special = unit <= '~' ? memchr(escaped, unit, sizeof escaped - 1) : NULL;
        if (special != NULL)
            fprintf(printer->output, "\\%c", escapes[special - escaped]);
        else
            fprintf(printer->output, unit >= ' ' && unit <= '~' ? "%c" : "\\u%04X", unit);
    }
    return put(printer, "\"");
}

static Member describe_member(const Image *image, uint32_t token) {
    uint32_t row = token_row(token);
    switch (token_table(token)) {
    case TABLE_METHOD_DEF:
        return (Member){.owner =
                            token_make(TABLE_TYPE_DEF, metadata_member_owner(image, COLUMN_TYPE_DEF_METHOD_LIST, row)),
                        .name = metadata_string(image, COLUMN_METHOD_DEF_NAME, row),
                        .signature = metadata_blob(image, COLUMN_METHOD_DEF_SIGNATURE, row),
                        .definition = token};
    case TABLE_FIELD:
        return (Member){.owner =
                            token_make(TABLE_TYPE_DEF, metadata_member_owner(image, COLUMN_TYPE_DEF_FIELD_LIST, row)),
                        .name = metadata_string(image, COLUMN_FIELD_NAME, row),
                        .signature = metadata_blob(image, COLUMN_FIELD_SIGNATURE, row)};
    case TABLE_MEMBER_REF:
        return (Member){.owner = metadata_token(image, COLUMN_MEMBER_REF_CLASS, row),
                        .name = metadata_string(image, COLUMN_MEMBER_REF_NAME, row),
                        .signature = metadata_blob(image, COLUMN_MEMBER_REF_SIGNATURE, row)};
    case TABLE_METHOD_SPEC: {
        Member member = describe_member(image, metadata_token(image, COLUMN_METHOD_SPEC_METHOD, row));
        member.instantiation = metadata_blob(image, COLUMN_METHOD_SPEC_INSTANTIATION, row);
        return member;
    }
    case TABLE_STAND_ALONE_SIG:
        return (Member){.signature = metadata_blob(image, COLUMN_STAND_ALONE_SIG_SIGNATURE, row)};
    default:
        return (Member){.name = ""};
    }
}

// TypeSpecs that mention one another can stand for a text of exponential length.
static bool print_specification(MetadataPrinter *printer, uint32_t token) {
    enum { MOST_SPECIFICATIONS = 1000 };
    if (++printer->specification_count > MOST_SPECIFICATIONS)
        return error_set(printer->error, ERROR_BAD_IMAGE, "A signature refers to other signatures more than %d times.",
                         MOST_SPECIFICATIONS);
    Reader reader = reader_of(metadata_blob(printer->image, COLUMN_TYPE_SPEC_SIGNATURE, token_row(token)));
    return print_signature_type(printer, &reader);
}

static bool print_row(MetadataPrinter *printer, uint32_t token) {
    switch (token_table(token)) {
    case TABLE_TYPE_DEF:
    case TABLE_TYPE_REF:
        return print_type_name(printer, token);
    case TABLE_TYPE_SPEC:
        return print_specification(printer, token);
    case TABLE_MODULE_REF:
        fprintf(printer->output, "[.module %s]",
                metadata_string(printer->image, COLUMN_MODULE_REF_NAME, token_row(token)));
        return true;
    default: {
        Member member = describe_member(printer->image, token);
        return print_member(printer, &member);
    }
    }
}

bool print_token(MetadataPrinter *printer, uint32_t token) {
    if (token_table(token) == TABLE_USER_STRING)
        return print_string(printer, token);
    if (!metadata_has_token(printer->image, token))
        return error_set(printer->error, ERROR_BAD_IMAGE, "The token 0x%08x names no row.", token);
    TRY(descend(printer) && print_row(printer, token));
    printer->depth--;
    return true;
}
