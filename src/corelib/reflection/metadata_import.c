// metadata_import.c: CoreLib's reader of metadata tables. Its scope is an Image, and a negative result means bad
// metadata.
#include "corelib/reflection/internal.h"

enum { SUCCEEDED = 0, FAILED = -1 };

// CoreLib's ConstArray.
typedef struct {
    uint32_t size;
    const uint8_t *bytes;
} ConstArray;

static int32_t check_token(const Image *image, uint32_t token, MetadataTable table) {
    return token_table(token) == table && metadata_has_token(image, token) ? SUCCEEDED : FAILED;
}

static int32_t read_blob(const Image *image, MetadataColumn column, uint32_t token, ConstArray *result) {
    Blob blob = metadata_blob(image, column, token_row(token));
    *result = (ConstArray){blob.size, blob.bytes};
    return check_token(image, token, image->columns[column].table);
}

static int32_t read_cell(const Image *image, MetadataColumn column, uint32_t token, uint32_t *result) {
    *result = metadata_cell(image, column, token_row(token));
    return check_token(image, token, image->columns[column].table);
}

static const Image *get_scope(Object *module) {
    return assembly_from_module_object(module)->image;
}

static bool is_valid_token(const Image *image, uint32_t token) {
    if (token_table(token) == TABLE_USER_STRING)
        return token_row(token) != 0 && token_row(token) < image->user_strings.size;
    return metadata_has_token(image, token);
}

static RowList mapped_members(const Image *image, MetadataColumn parent_column, MetadataColumn list_column,
                              uint32_t type) {
    uint32_t map = metadata_find_row(image, parent_column, type);
    return map == 0 ? (RowList){0} : metadata_members(image, list_column, map);
}

// For nested types and accessors, these are the rows that link them to the parent.
static RowList find_children(const Image *image, MetadataTable table, uint32_t parent) {
    switch (table) {
    case TABLE_TYPE_DEF:
        return metadata_find(image, COLUMN_NESTED_CLASS_ENCLOSING, parent);
    case TABLE_METHOD_DEF:
        return metadata_find(image, COLUMN_METHOD_SEMANTICS_ASSOCIATION, parent);
    case TABLE_CUSTOM_ATTRIBUTE:
        return metadata_find(image, COLUMN_CUSTOM_ATTRIBUTE_PARENT, parent);
    case TABLE_FIELD:
        return metadata_members(image, COLUMN_TYPE_DEF_FIELD_LIST, token_row(parent));
    case TABLE_PARAM:
        return metadata_members(image, COLUMN_METHOD_DEF_PARAM_LIST, token_row(parent));
    case TABLE_PROPERTY:
        return mapped_members(image, COLUMN_PROPERTY_MAP_PARENT, COLUMN_PROPERTY_MAP_PROPERTY_LIST, parent);
    case TABLE_EVENT:
        return mapped_members(image, COLUMN_EVENT_MAP_PARENT, COLUMN_EVENT_MAP_EVENT_LIST, parent);
    default:
        return (RowList){.first = 1, .count = metadata_row_count(image, table)};
    }
}

// An accessor takes two words: its token and its semantics.
static void enumerate(const Image *image, uint32_t kind, uint32_t parent, uint32_t *length, uint32_t *words,
                      Array **overflow) {
    MetadataTable table = token_table(kind);
    RowList rows = find_children(image, table, parent);
    uint32_t needed = table == TABLE_METHOD_DEF ? rows.count * 2 : rows.count;
    if (needed > *length) {
        Array *array;
        TRY_OR_RAISE(vector_new(primitive_type(KIND_I4), needed, &array, error));
        heap_store((Object **)overflow, &array->header);
        words = (uint32_t *)array->data;
    }
    *length = needed;
    for (uint32_t index = 0; index < rows.count; index++) {
        uint32_t row = row_list_at(rows, index);
        if (table == TABLE_TYPE_DEF) {
            *words++ = metadata_token(image, COLUMN_NESTED_CLASS_NESTED, row);
        } else if (table == TABLE_METHOD_DEF) {
            *words++ = metadata_token(image, COLUMN_METHOD_SEMANTICS_METHOD, row);
            *words++ = metadata_cell(image, COLUMN_METHOD_SEMANTICS_SEMANTICS, row);
        } else {
            *words++ = token_make(table, row);
        }
    }
}

static int32_t get_name(const Image *image, uint32_t token, const char **name) {
    static const MetadataColumn columns[] = {COLUMN_METHOD_DEF_NAME, COLUMN_FIELD_NAME, COLUMN_PARAM_NAME,
                                             COLUMN_PROPERTY_NAME,   COLUMN_EVENT_NAME, COLUMN_TYPE_DEF_NAME,
                                             COLUMN_MODULE_NAME};
    for (size_t index = 0; index < COUNT_OF(columns); index++) {
        if (check_token(image, token, image->columns[columns[index]].table) == SUCCEEDED) {
            *name = metadata_string(image, columns[index], token_row(token));
            return SUCCEEDED;
        }
    }
    return FAILED;
}

static int32_t get_namespace(const Image *image, uint32_t token, const char **name_space) {
    *name_space = metadata_string(image, COLUMN_TYPE_DEF_NAMESPACE, token_row(token));
    return SUCCEEDED;
}

static uint32_t find_parent(const Image *image, MetadataTable table, uint32_t row) {
    switch (table) {
    case TABLE_TYPE_DEF:
        return token_make(TABLE_TYPE_DEF, token_row(metadata_enclosing_type(image, token_make(table, row))));
    case TABLE_METHOD_DEF:
        return token_make(TABLE_TYPE_DEF, metadata_member_owner(image, COLUMN_TYPE_DEF_METHOD_LIST, row));
    case TABLE_FIELD:
        return token_make(TABLE_TYPE_DEF, metadata_member_owner(image, COLUMN_TYPE_DEF_FIELD_LIST, row));
    case TABLE_PARAM:
        return token_make(TABLE_METHOD_DEF, metadata_member_owner(image, COLUMN_METHOD_DEF_PARAM_LIST, row));
    case TABLE_PROPERTY:
        return metadata_token(image, COLUMN_PROPERTY_MAP_PARENT,
                              metadata_member_owner(image, COLUMN_PROPERTY_MAP_PROPERTY_LIST, row));
    case TABLE_EVENT:
        return metadata_token(image, COLUMN_EVENT_MAP_PARENT,
                              metadata_member_owner(image, COLUMN_EVENT_MAP_EVENT_LIST, row));
    case TABLE_MEMBER_REF:
        return metadata_token(image, COLUMN_MEMBER_REF_CLASS, row);
    case TABLE_METHOD_SPEC:
        return metadata_token(image, COLUMN_METHOD_SPEC_METHOD, row);
    case TABLE_GENERIC_PARAM:
        return metadata_token(image, COLUMN_GENERIC_PARAM_OWNER, row);
    case TABLE_CUSTOM_ATTRIBUTE:
        return metadata_token(image, COLUMN_CUSTOM_ATTRIBUTE_PARENT, row);
    default:
        return 0;
    }
}

static int32_t get_parent(const Image *image, uint32_t token, uint32_t *parent) {
    *parent = find_parent(image, token_table(token), token_row(token));
    return SUCCEEDED;
}

static int32_t get_class_layout(const Image *image, uint32_t type, uint32_t *packing, uint32_t *size) {
    uint32_t row = metadata_find_row(image, COLUMN_CLASS_LAYOUT_PARENT, type);
    *packing = metadata_cell(image, COLUMN_CLASS_LAYOUT_PACKING_SIZE, row);
    *size = metadata_cell(image, COLUMN_CLASS_LAYOUT_CLASS_SIZE, row);
    return SUCCEEDED;
}

static int32_t get_field_offset(const Image *image, UNUSED uint32_t type, uint32_t field, uint32_t *offset,
                                bool *is_found) {
    uint32_t row = metadata_find_row(image, COLUMN_FIELD_LAYOUT_FIELD, field);
    *offset = metadata_cell(image, COLUMN_FIELD_LAYOUT_OFFSET, row);
    *is_found = row != 0;
    return SUCCEEDED;
}

static int32_t get_custom_attribute(const Image *image, uint32_t token, uint32_t *constructor, ConstArray *value) {
    *constructor = metadata_token(image, COLUMN_CUSTOM_ATTRIBUTE_CONSTRUCTOR, token_row(token));
    return read_blob(image, COLUMN_CUSTOM_ATTRIBUTE_VALUE, token, value);
}

static int32_t get_default_value(const Image *image, uint32_t token, uint64_t *value, const uint8_t **units,
                                 uint32_t *length, uint32_t *element) {
    uint32_t row = metadata_find_row(image, COLUMN_CONSTANT_PARENT, token);
    Blob blob = metadata_blob(image, COLUMN_CONSTANT_VALUE, row);
    *element = row == 0 ? ELEMENT_VOID : metadata_cell(image, COLUMN_CONSTANT_TYPE, row) & 0xFF;
    *value = 0;
    *units = *element == ELEMENT_STRING ? blob.bytes : NULL;
    *length = *element == ELEMENT_STRING ? blob.size / 2 : blob.size;
    if (*element != ELEMENT_STRING && blob.size != 0)
        memcpy(value, blob.bytes, MINIMUM(blob.size, sizeof *value));
    return SUCCEEDED;
}

static int32_t get_event(const Image *image, uint32_t token, const char **name, uint32_t *attributes) {
    *name = metadata_string(image, COLUMN_EVENT_NAME, token_row(token));
    return read_cell(image, COLUMN_EVENT_FLAGS, token, attributes);
}

static int32_t get_property(const Image *image, uint32_t token, const char **name, uint32_t *attributes,
                            ConstArray *signature) {
    *name = metadata_string(image, COLUMN_PROPERTY_NAME, token_row(token));
    *attributes = metadata_cell(image, COLUMN_PROPERTY_FLAGS, token_row(token));
    return read_blob(image, COLUMN_PROPERTY_SIGNATURE, token, signature);
}

static int32_t get_field_attributes(const Image *image, uint32_t token, uint32_t *attributes) {
    return read_cell(image, COLUMN_FIELD_FLAGS, token, attributes);
}

static int32_t get_variable_attributes(const Image *image, uint32_t token, uint32_t *attributes) {
    return read_cell(image, COLUMN_GENERIC_PARAM_FLAGS, token, attributes);
}

static int32_t get_parameter(const Image *image, uint32_t token, uint32_t *sequence, uint32_t *attributes) {
    *sequence = metadata_cell(image, COLUMN_PARAM_SEQUENCE, token_row(token));
    return read_cell(image, COLUMN_PARAM_FLAGS, token, attributes);
}

static int32_t get_signature(const Image *image, uint32_t token, ConstArray *signature) {
    switch (token_table(token)) {
    case TABLE_METHOD_DEF:
        return read_blob(image, COLUMN_METHOD_DEF_SIGNATURE, token, signature);
    case TABLE_FIELD:
        return read_blob(image, COLUMN_FIELD_SIGNATURE, token, signature);
    case TABLE_MEMBER_REF:
        return read_blob(image, COLUMN_MEMBER_REF_SIGNATURE, token, signature);
    case TABLE_TYPE_SPEC:
        return read_blob(image, COLUMN_TYPE_SPEC_SIGNATURE, token, signature);
    default:
        return read_blob(image, COLUMN_STAND_ALONE_SIG_SIGNATURE, token, signature);
    }
}

static int32_t get_field_marshal(const Image *image, uint32_t token, ConstArray *result) {
    uint32_t row = metadata_find_row(image, COLUMN_FIELD_MARSHAL_PARENT, token);
    Blob blob = metadata_blob(image, COLUMN_FIELD_MARSHAL_NATIVE_TYPE, row);
    *result = (ConstArray){blob.size, blob.bytes};
    return SUCCEEDED;
}

static int32_t get_import(const Image *image, uint32_t token, uint32_t *flags, const char **name,
                          const char **library) {
    uint32_t row = metadata_find_row(image, COLUMN_IMPL_MAP_MEMBER, token);
    *flags = metadata_cell(image, COLUMN_IMPL_MAP_FLAGS, row);
    *name = metadata_string(image, COLUMN_IMPL_MAP_IMPORT_NAME, row);
    *library = metadata_string(image, COLUMN_MODULE_REF_NAME, metadata_cell(image, COLUMN_IMPL_MAP_IMPORT_SCOPE, row));
    return row == 0 ? FAILED : SUCCEEDED;
}

static int32_t get_mvid(const Image *image, uint8_t *mvid) {
    memcpy(mvid, image->mvid, sizeof image->mvid);
    return SUCCEEDED;
}

static int32_t get_user_string(const Image *image, uint32_t token, const uint8_t **units, uint32_t *length) {
    Blob blob;
    Error error;
    if (!metadata_user_string(image, token, &blob, &error))
        return FAILED;
    *units = blob.bytes;
    *length = blob.size / 2;
    return SUCCEEDED;
}

NATIVE_ENTRIES(metadata_import, {"MetadataImport.GetClassLayout", get_class_layout},
               {"MetadataImport.GetCustomAttributeProps", get_custom_attribute},
               {"MetadataImport.GetDefaultValue", get_default_value}, {"MetadataImport.GetEventProps", get_event},
               {"MetadataImport.GetFieldDefProps", get_field_attributes},
               {"MetadataImport.GetFieldMarshal", get_field_marshal},
               {"MetadataImport.GetFieldOffset", get_field_offset},
               {"MetadataImport.GetGenericParamProps", get_variable_attributes},
               {"MetadataImport.GetMemberRefProps", get_signature}, {"MetadataImport.GetMetadataImport", get_scope},
               {"MetadataImport.GetName", get_name}, {"MetadataImport.GetNamespace", get_namespace},
               {"MetadataImport.GetPInvokeMap", get_import}, {"MetadataImport.GetParamDefProps", get_parameter},
               {"MetadataImport.GetParentToken", get_parent}, {"MetadataImport.GetPropertyProps", get_property},
               {"MetadataImport.GetScopeProps", get_mvid}, {"MetadataImport.GetSigOfFieldDef", get_signature},
               {"MetadataImport.GetSigOfMethodDef", get_signature},
               {"MetadataImport.GetSignatureFromToken", get_signature},
               {"MetadataImport.GetUserString", get_user_string}, {"MetadataImport.IsValidToken", is_valid_token},
               {"MetadataImport_Enum", enumerate});
