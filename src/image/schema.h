// schema.h: the metadata tables and their columns (ECMA-335 II.22), and the tokens that name their rows.
#pragma once

#include "base/base.h"

// In the order of their numbers, which are also the top bytes of tokens.
// clang-format off
typedef enum {
    TABLE_MODULE, TABLE_TYPE_REF, TABLE_TYPE_DEF, TABLE_FIELD_POINTER, TABLE_FIELD, TABLE_METHOD_POINTER,
    TABLE_METHOD_DEF, TABLE_PARAM_POINTER, TABLE_PARAM, TABLE_INTERFACE_IMPL, TABLE_MEMBER_REF, TABLE_CONSTANT,
    TABLE_CUSTOM_ATTRIBUTE, TABLE_FIELD_MARSHAL, TABLE_DECL_SECURITY, TABLE_CLASS_LAYOUT, TABLE_FIELD_LAYOUT,
    TABLE_STAND_ALONE_SIG, TABLE_EVENT_MAP, TABLE_EVENT_POINTER, TABLE_EVENT, TABLE_PROPERTY_MAP,
    TABLE_PROPERTY_POINTER, TABLE_PROPERTY, TABLE_METHOD_SEMANTICS, TABLE_METHOD_IMPL, TABLE_MODULE_REF,
    TABLE_TYPE_SPEC, TABLE_IMPL_MAP, TABLE_FIELD_RVA, TABLE_ENC_LOG, TABLE_ENC_MAP, TABLE_ASSEMBLY,
    TABLE_ASSEMBLY_PROCESSOR, TABLE_ASSEMBLY_OS, TABLE_ASSEMBLY_REF, TABLE_ASSEMBLY_REF_PROCESSOR,
    TABLE_ASSEMBLY_REF_OS, TABLE_FILE, TABLE_EXPORTED_TYPE, TABLE_MANIFEST_RESOURCE, TABLE_NESTED_CLASS,
    TABLE_GENERIC_PARAM, TABLE_METHOD_SPEC, TABLE_GENERIC_PARAM_CONSTRAINT,
    TABLE_COUNT,
    TABLE_USER_STRING = 0x70, // The top byte of the operand of `ldstr`.
    TABLE_NONE = 0xFF,
} MetadataTable;
// clang-format on

// Columns: name, bits of the tag, the tables in the order of their tags (II.24.2.6).
#define CODED_INDICES(X)                                                                                         \
    X(TYPE_DEF_OR_REF, 2, TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC)                                       \
    X(HAS_CONSTANT, 2, TABLE_FIELD, TABLE_PARAM, TABLE_PROPERTY)                                                 \
    X(HAS_CUSTOM_ATTRIBUTE, 5, TABLE_METHOD_DEF, TABLE_FIELD, TABLE_TYPE_REF, TABLE_TYPE_DEF, TABLE_PARAM,       \
      TABLE_INTERFACE_IMPL, TABLE_MEMBER_REF, TABLE_MODULE, TABLE_DECL_SECURITY, TABLE_PROPERTY, TABLE_EVENT,    \
      TABLE_STAND_ALONE_SIG, TABLE_MODULE_REF, TABLE_TYPE_SPEC, TABLE_ASSEMBLY, TABLE_ASSEMBLY_REF, TABLE_FILE,  \
      TABLE_EXPORTED_TYPE, TABLE_MANIFEST_RESOURCE, TABLE_GENERIC_PARAM, TABLE_GENERIC_PARAM_CONSTRAINT,         \
      TABLE_METHOD_SPEC)                                                                                         \
    X(HAS_FIELD_MARSHAL, 1, TABLE_FIELD, TABLE_PARAM)                                                            \
    X(HAS_DECL_SECURITY, 2, TABLE_TYPE_DEF, TABLE_METHOD_DEF, TABLE_ASSEMBLY)                                    \
    X(MEMBER_REF_PARENT, 3, TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_MODULE_REF, TABLE_METHOD_DEF, TABLE_TYPE_SPEC) \
    X(HAS_SEMANTICS, 1, TABLE_EVENT, TABLE_PROPERTY)                                                             \
    X(METHOD_DEF_OR_REF, 1, TABLE_METHOD_DEF, TABLE_MEMBER_REF)                                                  \
    X(MEMBER_FORWARDED, 1, TABLE_FIELD, TABLE_METHOD_DEF)                                                        \
    X(IMPLEMENTATION, 2, TABLE_FILE, TABLE_ASSEMBLY_REF, TABLE_EXPORTED_TYPE)                                    \
    X(CUSTOM_ATTRIBUTE_TYPE, 3, TABLE_NONE, TABLE_NONE, TABLE_METHOD_DEF, TABLE_MEMBER_REF)                      \
    X(RESOLUTION_SCOPE, 2, TABLE_MODULE, TABLE_MODULE_REF, TABLE_ASSEMBLY_REF, TABLE_TYPE_REF)                   \
    X(TYPE_OR_METHOD_DEF, 1, TABLE_TYPE_DEF, TABLE_METHOD_DEF)

// What a column holds. A MetadataTable is also a content: a row number in that table.
#define AS_ENUM(name, ...) CODED_##name,
typedef enum {
    CELL_U16 = TABLE_COUNT,
    CELL_U32,
    CELL_STRING,
    CELL_GUID,
    CELL_BLOB,
    CODED_INDICES(AS_ENUM) CELL_CONTENT_COUNT
} CellContent;
#undef AS_ENUM

// Columns: table, column, content. Each becomes a MetadataColumn such as COLUMN_TYPE_DEF_NAME.
#define METADATA_COLUMNS(X)                                       \
    X(MODULE, GENERATION, CELL_U16)                               \
    X(MODULE, NAME, CELL_STRING)                                  \
    X(MODULE, MVID, CELL_GUID)                                    \
    X(MODULE, ENC_ID, CELL_GUID)                                  \
    X(MODULE, ENC_BASE_ID, CELL_GUID)                             \
    X(TYPE_REF, SCOPE, CODED_RESOLUTION_SCOPE)                    \
    X(TYPE_REF, NAME, CELL_STRING)                                \
    X(TYPE_REF, NAMESPACE, CELL_STRING)                           \
    X(TYPE_DEF, FLAGS, CELL_U32)                                  \
    X(TYPE_DEF, NAME, CELL_STRING)                                \
    X(TYPE_DEF, NAMESPACE, CELL_STRING)                           \
    X(TYPE_DEF, EXTENDS, CODED_TYPE_DEF_OR_REF)                   \
    X(TYPE_DEF, FIELD_LIST, TABLE_FIELD)                          \
    X(TYPE_DEF, METHOD_LIST, TABLE_METHOD_DEF)                    \
    X(FIELD_POINTER, FIELD, TABLE_FIELD)                          \
    X(FIELD, FLAGS, CELL_U16)                                     \
    X(FIELD, NAME, CELL_STRING)                                   \
    X(FIELD, SIGNATURE, CELL_BLOB)                                \
    X(METHOD_POINTER, METHOD, TABLE_METHOD_DEF)                   \
    X(METHOD_DEF, RVA, CELL_U32)                                  \
    X(METHOD_DEF, IMPL_FLAGS, CELL_U16)                           \
    X(METHOD_DEF, FLAGS, CELL_U16)                                \
    X(METHOD_DEF, NAME, CELL_STRING)                              \
    X(METHOD_DEF, SIGNATURE, CELL_BLOB)                           \
    X(METHOD_DEF, PARAM_LIST, TABLE_PARAM)                        \
    X(PARAM_POINTER, PARAM, TABLE_PARAM)                          \
    X(PARAM, FLAGS, CELL_U16)                                     \
    X(PARAM, SEQUENCE, CELL_U16)                                  \
    X(PARAM, NAME, CELL_STRING)                                   \
    X(INTERFACE_IMPL, CLASS, TABLE_TYPE_DEF)                      \
    X(INTERFACE_IMPL, INTERFACE, CODED_TYPE_DEF_OR_REF)           \
    X(MEMBER_REF, CLASS, CODED_MEMBER_REF_PARENT)                 \
    X(MEMBER_REF, NAME, CELL_STRING)                              \
    X(MEMBER_REF, SIGNATURE, CELL_BLOB)                           \
    X(CONSTANT, TYPE, CELL_U16)                                   \
    X(CONSTANT, PARENT, CODED_HAS_CONSTANT)                       \
    X(CONSTANT, VALUE, CELL_BLOB)                                 \
    X(CUSTOM_ATTRIBUTE, PARENT, CODED_HAS_CUSTOM_ATTRIBUTE)       \
    X(CUSTOM_ATTRIBUTE, CONSTRUCTOR, CODED_CUSTOM_ATTRIBUTE_TYPE) \
    X(CUSTOM_ATTRIBUTE, VALUE, CELL_BLOB)                         \
    X(FIELD_MARSHAL, PARENT, CODED_HAS_FIELD_MARSHAL)             \
    X(FIELD_MARSHAL, NATIVE_TYPE, CELL_BLOB)                      \
    X(DECL_SECURITY, ACTION, CELL_U16)                            \
    X(DECL_SECURITY, PARENT, CODED_HAS_DECL_SECURITY)             \
    X(DECL_SECURITY, PERMISSION_SET, CELL_BLOB)                   \
    X(CLASS_LAYOUT, PACKING_SIZE, CELL_U16)                       \
    X(CLASS_LAYOUT, CLASS_SIZE, CELL_U32)                         \
    X(CLASS_LAYOUT, PARENT, TABLE_TYPE_DEF)                       \
    X(FIELD_LAYOUT, OFFSET, CELL_U32)                             \
    X(FIELD_LAYOUT, FIELD, TABLE_FIELD)                           \
    X(STAND_ALONE_SIG, SIGNATURE, CELL_BLOB)                      \
    X(EVENT_MAP, PARENT, TABLE_TYPE_DEF)                          \
    X(EVENT_MAP, EVENT_LIST, TABLE_EVENT)                         \
    X(EVENT_POINTER, EVENT, TABLE_EVENT)                          \
    X(EVENT, FLAGS, CELL_U16)                                     \
    X(EVENT, NAME, CELL_STRING)                                   \
    X(EVENT, TYPE, CODED_TYPE_DEF_OR_REF)                         \
    X(PROPERTY_MAP, PARENT, TABLE_TYPE_DEF)                       \
    X(PROPERTY_MAP, PROPERTY_LIST, TABLE_PROPERTY)                \
    X(PROPERTY_POINTER, PROPERTY, TABLE_PROPERTY)                 \
    X(PROPERTY, FLAGS, CELL_U16)                                  \
    X(PROPERTY, NAME, CELL_STRING)                                \
    X(PROPERTY, SIGNATURE, CELL_BLOB)                             \
    X(METHOD_SEMANTICS, SEMANTICS, CELL_U16)                      \
    X(METHOD_SEMANTICS, METHOD, TABLE_METHOD_DEF)                 \
    X(METHOD_SEMANTICS, ASSOCIATION, CODED_HAS_SEMANTICS)         \
    X(METHOD_IMPL, CLASS, TABLE_TYPE_DEF)                         \
    X(METHOD_IMPL, BODY, CODED_METHOD_DEF_OR_REF)                 \
    X(METHOD_IMPL, DECLARATION, CODED_METHOD_DEF_OR_REF)          \
    X(MODULE_REF, NAME, CELL_STRING)                              \
    X(TYPE_SPEC, SIGNATURE, CELL_BLOB)                            \
    X(IMPL_MAP, FLAGS, CELL_U16)                                  \
    X(IMPL_MAP, MEMBER, CODED_MEMBER_FORWARDED)                   \
    X(IMPL_MAP, IMPORT_NAME, CELL_STRING)                         \
    X(IMPL_MAP, IMPORT_SCOPE, TABLE_MODULE_REF)                   \
    X(FIELD_RVA, RVA, CELL_U32)                                   \
    X(FIELD_RVA, FIELD, TABLE_FIELD)                              \
    X(ENC_LOG, TOKEN, CELL_U32)                                   \
    X(ENC_LOG, OPERATION, CELL_U32)                               \
    X(ENC_MAP, TOKEN, CELL_U32)                                   \
    X(ASSEMBLY, HASH_ALGORITHM, CELL_U32)                         \
    X(ASSEMBLY, MAJOR, CELL_U16)                                  \
    X(ASSEMBLY, MINOR, CELL_U16)                                  \
    X(ASSEMBLY, BUILD, CELL_U16)                                  \
    X(ASSEMBLY, REVISION, CELL_U16)                               \
    X(ASSEMBLY, FLAGS, CELL_U32)                                  \
    X(ASSEMBLY, PUBLIC_KEY, CELL_BLOB)                            \
    X(ASSEMBLY, NAME, CELL_STRING)                                \
    X(ASSEMBLY, CULTURE, CELL_STRING)                             \
    X(ASSEMBLY_PROCESSOR, PROCESSOR, CELL_U32)                    \
    X(ASSEMBLY_OS, PLATFORM, CELL_U32)                            \
    X(ASSEMBLY_OS, MAJOR, CELL_U32)                               \
    X(ASSEMBLY_OS, MINOR, CELL_U32)                               \
    X(ASSEMBLY_REF, MAJOR, CELL_U16)                              \
    X(ASSEMBLY_REF, MINOR, CELL_U16)                              \
    X(ASSEMBLY_REF, BUILD, CELL_U16)                              \
    X(ASSEMBLY_REF, REVISION, CELL_U16)                           \
    X(ASSEMBLY_REF, FLAGS, CELL_U32)                              \
    X(ASSEMBLY_REF, PUBLIC_KEY, CELL_BLOB)                        \
    X(ASSEMBLY_REF, NAME, CELL_STRING)                            \
    X(ASSEMBLY_REF, CULTURE, CELL_STRING)                         \
    X(ASSEMBLY_REF, HASH, CELL_BLOB)                              \
    X(ASSEMBLY_REF_PROCESSOR, PROCESSOR, CELL_U32)                \
    X(ASSEMBLY_REF_PROCESSOR, ASSEMBLY_REF, TABLE_ASSEMBLY_REF)   \
    X(ASSEMBLY_REF_OS, PLATFORM, CELL_U32)                        \
    X(ASSEMBLY_REF_OS, MAJOR, CELL_U32)                           \
    X(ASSEMBLY_REF_OS, MINOR, CELL_U32)                           \
    X(ASSEMBLY_REF_OS, ASSEMBLY_REF, TABLE_ASSEMBLY_REF)          \
    X(FILE, FLAGS, CELL_U32)                                      \
    X(FILE, NAME, CELL_STRING)                                    \
    X(FILE, HASH, CELL_BLOB)                                      \
    X(EXPORTED_TYPE, FLAGS, CELL_U32)                             \
    X(EXPORTED_TYPE, TYPE_DEF_HINT, CELL_U32)                     \
    X(EXPORTED_TYPE, NAME, CELL_STRING)                           \
    X(EXPORTED_TYPE, NAMESPACE, CELL_STRING)                      \
    X(EXPORTED_TYPE, IMPLEMENTATION, CODED_IMPLEMENTATION)        \
    X(MANIFEST_RESOURCE, OFFSET, CELL_U32)                        \
    X(MANIFEST_RESOURCE, FLAGS, CELL_U32)                         \
    X(MANIFEST_RESOURCE, NAME, CELL_STRING)                       \
    X(MANIFEST_RESOURCE, IMPLEMENTATION, CODED_IMPLEMENTATION)    \
    X(NESTED_CLASS, NESTED, TABLE_TYPE_DEF)                       \
    X(NESTED_CLASS, ENCLOSING, TABLE_TYPE_DEF)                    \
    X(GENERIC_PARAM, NUMBER, CELL_U16)                            \
    X(GENERIC_PARAM, FLAGS, CELL_U16)                             \
    X(GENERIC_PARAM, OWNER, CODED_TYPE_OR_METHOD_DEF)             \
    X(GENERIC_PARAM, NAME, CELL_STRING)                           \
    X(METHOD_SPEC, METHOD, CODED_METHOD_DEF_OR_REF)               \
    X(METHOD_SPEC, INSTANTIATION, CELL_BLOB)                      \
    X(GENERIC_PARAM_CONSTRAINT, OWNER, TABLE_GENERIC_PARAM)       \
    X(GENERIC_PARAM_CONSTRAINT, CONSTRAINT, CODED_TYPE_DEF_OR_REF)

#define AS_ENUM(table, column, content) COLUMN_##table##_##column,
typedef enum { METADATA_COLUMNS(AS_ENUM) COLUMN_COUNT } MetadataColumn;
#undef AS_ENUM

static inline uint32_t token_make(MetadataTable table, uint32_t row) {
    return (uint32_t)table << 24 | row;
}

static inline MetadataTable token_table(uint32_t token) {
    return (MetadataTable)(token >> 24);
}

// Rows count from 1; a token whose row is 0 is nil.
static inline uint32_t token_row(uint32_t token) {
    return token & 0xFFFFFF;
}
