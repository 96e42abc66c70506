// internal.h: what the files of the type loader share. Nothing outside this folder includes it.
//
// Invariants:
//   - Work is done with no lock held, so two threads may repeat it. `loader_lock` covers only publication, where the
//     first result wins. It is never held across a call that can fail or bind.
//   - Work that is the same for every instantiation is done once, on the TypeDefinition, and on blobs, not Types: it
//     binds no assembly that the answer does not depend on.
#pragma once

#include "base/lock.h"
#include "base/zone.h"
#include "types/generic.h"
#include "types/known.h"
#include "types/loader.h"

// Columns: kind, name in CoreLib, C# keyword, scalar.
#define PRIMITIVE_TYPES(X)         \
    X(VOID, "Void", "void", NONE)  \
    X(BOOL, "Boolean", "bool", U8) \
    X(CHAR, "Char", "char", U16)   \
    X(I1, "SByte", "sbyte", I8)    \
    X(U1, "Byte", "byte", U8)      \
    X(I2, "Int16", "short", I16)   \
    X(U2, "UInt16", "ushort", U16) \
    X(I4, "Int32", "int", I32)     \
    X(U4, "UInt32", "uint", I32)   \
    X(I8, "Int64", "long", I64)    \
    X(U8, "UInt64", "ulong", I64)  \
    X(R4, "Single", "float", F32)  \
    X(R8, "Double", "double", F64) \
    X(NINT, "IntPtr", "nint", I64) \
    X(NUINT, "UIntPtr", "nuint", I64)

// The categories in Type.flags.
enum {
    CATEGORY_STRUCT = 0x40000,
    CATEGORY_NULLABLE = 0x50000,
    CATEGORY_ENUM = 0x60000,
    CATEGORY_PRIMITIVE = 0x70000,
    CATEGORY_ARRAY = 0x80000,
    CATEGORY_VECTOR = 0xA0000,
    CATEGORY_INTERFACE = 0xC0000,
};

// What a CoreLib type means to the loader, known by its name.
typedef enum __attribute__((packed)) {
    ROLE_NONE,
    ROLE_OBJECT,
    ROLE_VALUE_TYPE,
    ROLE_ENUM,
    ROLE_STRING,
    ROLE_MULTICAST_DELEGATE,
    ROLE_NULLABLE,
    ROLE_CRITICAL_FINALIZER,
    ROLE_ARRAY_INTERFACE, // One that vectors implement through SZArrayHelper.
} Role;

typedef struct SlotLayout SlotLayout;
typedef struct InterfaceMap InterfaceMap;

struct TypeDefinition {
    Assembly *assembly;
    TypeDefinition *parent;
    uint32_t token, parent_token, attributes;
    uint32_t traits;
    uint16_t depth;
    TypeKind kind;
    Role role;
    uint8_t forced_alignment; // Of Int128 and the vectors; otherwise 0.
    uint8_t vector_bytes;     // Of a type that is held in vector registers: their size, which is also its least.
    uint8_t search_count;     // Of searches by name, until the indices are built.
    RowList methods, fields;

    // These hold once `type` is set.
    Type *type;
    bool declares_finalize; // Or may: only its slots can tell.
    bool is_verified;
    uint32_t virtual_limit; // At least the count of slots.
    uint32_t class_constructor_row, default_constructor_row;
    uint32_t inline_length;

    SlotLayout *slots;
    InterfaceMap *interfaces;
    Table method_index, field_index, method_impl_index; // From the hash of a name to rows.
};

// Ascending, and each offset once.
typedef struct {
    const uint32_t *offsets;
    uint32_t count;
} OffsetList;

struct TypeDetails {
    const uint32_t *field_offsets; // By position among the declared fields, up to the last instance field.
    const TypeList *interfaces;
    union {
        const TypeList *constraints; // Of a variable.
        const OffsetList *byrefs;    // Of a struct with TRAIT_HAS_BYREFS.
    };
    const Leaf *leaves;
    uint32_t *fields, *methods; // By position, the addresses of those made so far; `methods` only of an instantiation.
    uint32_t field_bytes;       // Inherited ones included; not padded in a class.
    uint32_t flat_field_count;  // With each struct standing for its own fields, however deep.
    uint16_t nesting;           // How deep other types lie inside this one's name.
    uint8_t leaf_count;
    uint8_t field_alignment;      // The largest among the fields of a sequential or explicit class.
    bool ends_in_buffer;          // A pointer one past the last field is to be expected.
    bool has_checked_constraints; // And found them met.
    bool has_distinct_interfaces; // Found so by type_verify.
};

struct AssemblyDetails {
    // From a token to: a TypeDefinition (TypeDef, TypeRef), MemberRow (MemberRef), Assembly (AssemblyRef), Literal, or
    // the TypeList of a generic method's variables (MethodDef).
    Table tokens;
    Table type_names;      // From the hash of a name to TypeDef and ExportedType tokens.
    Table completed_types; // Of a dynamic assembly: the TypeDef tokens that may be used.
    uint32_t indexed_type_count, indexed_nested_count;
};

typedef struct ReferenceChunk ReferenceChunk;

// The loader's saved state.
typedef struct {
    Assembly *corelib, *last_assembly;
    LoadContext default_context;
    Type *known[KNOWN_COUNT];
    Type *primitives[KIND_NUINT + 1];
    Table types;      // Instantiations, arrays, pointers, byrefs and function pointers.
    Table members;    // The methods that their owners do not list, by owner, token and arguments.
    Table signatures; // Interned ones.
    Table dispatches; // The answers of method_resolve_virtual.
    ReferenceChunk *static_references, *thread_static_references;
    uint32_t thread_statics_size;
    uint32_t zero_offset; // The list of references in an array element that is one.
} Loader;

extern Loader *loader;
extern Lock loader_lock;

// Stores `value` unless another thread was first, and yields what the place then holds.
#define PUBLISH(place, value)                                                                               \
    ({                                                                                                      \
        __typeof__(place) earlier_ = NULL, later_ = (value);                                                \
        __atomic_compare_exchange_n(&(place), &earlier_, later_, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) \
            ? later_                                                                                        \
            : earlier_;                                                                                     \
    })

// Base classes and the structs inside structs may nest this deep. The limit is also what ends a cycle.
enum { LOADER_MAXIMUM_DEPTH = 1000 };
extern __thread uint32_t loader_depth;

enum { MOST_SLOTS = UINT16_MAX - 1 };

static inline void *token_cached(const Assembly *assembly, uint32_t token) {
    return (void *)table_find(&assembly->details->tokens, token);
}

// Returns the value that the token has from now on.
void *token_remember(Assembly *assembly, uint32_t token, void *value);

// Room for a list whose length comes from metadata: on the stack when short, else in the arena.
#define SCRATCH_ARRAY(type, name, count, arena) \
    __typeof__(type) name##_on_stack[16], *name = (count) <= 16 ? name##_on_stack : ARENA_ZEROED(arena, type, count)

static inline bool type_lists_equal(TypeList left, TypeList right) {
    TRY(left.count == right.count);
    for (uint32_t index = 0; index < left.count; index++)
        TRY(left.types[index] == right.types[index]);
    return true;
}

static inline uint32_t type_list_nesting(TypeList list) {
    uint32_t deepest = 0;
    for (uint32_t index = 0; index < list.count; index++)
        deepest = MAXIMUM(deepest, list.types[index]->details->nesting);
    return deepest;
}

// Ends the generic code that calls itself with ever larger arguments.
MUST_USE bool check_argument_nesting(const char *generic_name, TypeList arguments, Error *error);

static inline uint32_t type_list_hash(uint32_t hash, TypeList list) {
    for (uint32_t index = 0; index < list.count; index++)
        hash = hash_combine(hash, (uintptr_t)list.types[index]);
    return hash;
}

// The owner of what is built from a record and some types.
static inline const void *type_list_owner(const void *owner, TypeList list) {
    for (uint32_t index = 0; index < list.count; index++)
        owner = joint_owner(list.types[index], owner);
    return owner;
}

// The owner keeps the types alive from then on.
static inline TypeList type_list_save(const void *owner, TypeList list) {
    for (uint32_t index = 0; UNLIKELY(zones_exist()) && index < list.count; index++)
        record_needs(owner, list.types[index]);
    return (TypeList){list.count == 0 ? NULL : copy_beside(owner, list.types, list.count * sizeof(Type *)), list.count};
}

// definition.c

// The definition behind a TypeDef or TypeRef token, or behind a TypeSpec that is an instantiation.
MUST_USE bool definition_of_token(Assembly *assembly, uint32_t token, TypeDefinition **result, Error *error);
// The type that the TypeDef row stands for by itself: for a generic one, the generic definition.
Type *definition_type(TypeDefinition *definition);

// False for a type that Reflection.Emit is still building.
static inline bool definition_is_complete(const Assembly *assembly, uint32_t token) {
    return !assembly->image->is_dynamic || token_row(token) == 1 ||
           table_find(&assembly->details->completed_types, token) != 0;
}

static inline const Image *definition_image(const TypeDefinition *definition) {
    return definition->assembly->image;
}

static inline uint32_t definition_method_attributes(const TypeDefinition *definition, uint32_t row) {
    return metadata_cell(definition_image(definition), COLUMN_METHOD_DEF_FLAGS, row);
}

// The ancestor of a loaded type, or the type itself, that has this definition. NULL if there is none.
static inline Type *type_ancestor_of_definition(Type *type, const TypeDefinition *definition) {
    while (type != NULL && type->definition != definition)
        type = type->parent;
    return type;
}

// lookup.c. The result is NULL if there is no such type.
MUST_USE bool lookup_type(Assembly *assembly, const char *name_space, const char *name, TypeDefinition **result,
                          Error *error);
MUST_USE bool lookup_nested_type(const TypeDefinition *enclosing, const char *name_space, const char *name,
                                 TypeDefinition **result, Error *error);

// type.c

// The variables that a TypeDef or MethodDef row declares, made anew.
TypeList variables_create(Assembly *assembly, uint32_t owner_token);
// A new type with the identity that all of a definition's types share.
Type *type_create_for_definition(TypeDefinition *definition, TypeList arguments, bool is_open);

static inline bool type_can_be_argument(const Type *type) {
    return type->kind != KIND_VOID && (!type_is_description(type) || type_is_variable(type));
}

// scope.c

// The type of an element that stands alone.
Type *element_type(uint8_t element);
// Replaces a generic method with its instantiation over the arguments in a MethodSpec's blob.
MUST_USE bool scope_instantiate_method(const Scope *scope, Blob instantiation, Method **method, Error *error);

// layout.c

typedef struct {
    const uint32_t *field_offsets;
    OffsetList references, byrefs;
    uint32_t field_bytes;
    uint32_t traits; // TRAIT_HAS_BYREFS and TRAIT_TIGHTLY_PACKED.
    uint8_t alignment;
    TypeKind first_field_kind;
    uint32_t flat_field_count;
    bool ends_in_buffer;
} Layout;

// Places the instance fields of a class or struct after those of its loaded parent, which may be NULL.
MUST_USE bool layout_compute(Type *type, const Type *parent, Layout *result, Error *error);

// How a primitive, a pointer or a reference is held.
Scalar kind_scalar(TypeKind kind);

// match.c: finds members by comparing signature blobs.

// Generic arguments as they are written in a blob, whose own variables `outer` explains.
typedef struct Substitution Substitution;
struct Substitution {
    Assembly *assembly;
    Reader arguments;
    uint32_t count;
    const Substitution *outer;
};

// A place in a blob. With no substitution, type variables stand for themselves.
typedef struct {
    Assembly *assembly;
    Reader reader;
    const Substitution *substitution;
} Pattern;

typedef struct {
    TypeDefinition *definition; // NULL if nothing was found.
    uint32_t token;             // A MethodDef or a Field.
    bool is_on_own_variables;   // Of a MemberRef: it names the definition with !0, !1 and so on as its arguments.
} MemberRow;

typedef struct {
    const char *name;
    Pattern signature;
    uint16_t attribute_mask, attributes;
    bool searches_self, searches_ancestors;
} MethodQuery;

// The arguments of a TypeSpec that is an instantiation; none for any other token.
MUST_USE bool substitution_read(Assembly *assembly, uint32_t token, const Substitution *outer, Substitution *result,
                                Error *error);
MUST_USE bool substitutions_match(const Substitution *left, const Substitution *right, bool *result, Error *error);
// Compares two whole method or field signatures.
MUST_USE bool signatures_match(Pattern left, Pattern right, bool *result, Error *error);
// The query's signature is in terms of the definition's variables. The most derived match wins.
MUST_USE bool match_method(TypeDefinition *definition, const MethodQuery *query, MemberRow *result, Error *error);
// The member of `owner`, or the inherited method, that a MemberRef's name and signature select.
MUST_USE bool member_row_in(TypeDefinition *owner, Assembly *assembly, uint32_t reference, MemberRow *result,
                            Error *error);
// The row behind a MethodDef, Field or MemberRef token whose class is not an array.
MUST_USE bool member_row_of_token(Assembly *assembly, uint32_t token, MemberRow *result, Error *error);

// Goes through the methods or fields of one name that a definition declares, in order.
typedef struct {
    TypeDefinition *definition;
    const char *name;
    RowList rows;
    MetadataColumn name_column;
    TableCursor cursor;
    uint32_t position;
} MemberSearch;

MemberSearch method_search(TypeDefinition *definition, const char *name);
// The next row, or 0. A mask selects the methods whose attributes, under it, are the given ones.
uint32_t member_search_next(MemberSearch *search, uint16_t attribute_mask, uint16_t attributes);

// Goes through a definition's MethodImpl rows: those whose declaration has this name, and perhaps others.
MemberSearch method_impl_search(TypeDefinition *definition, const char *name);

// The next row that may have the name, or 0.
static inline uint32_t member_search_candidate(MemberSearch *search) {
    return search->cursor.storage != NULL          ? (uint32_t)table_next(&search->cursor)
           : search->position < search->rows.count ? row_list_at(search->rows, search->position++)
                                                   : 0;
}

static inline Pattern method_pattern(Assembly *assembly, uint32_t row, const Substitution *substitution) {
    return (Pattern){assembly, reader_of(metadata_blob(assembly->image, COLUMN_METHOD_DEF_SIGNATURE, row)),
                     substitution};
}

// member.c

// The method of a row that is known to be the owner's.
Method *type_method_of_row(Type *owner, uint32_t row);

// slots.c

MUST_USE bool definition_method_slot(TypeDefinition *definition, uint32_t row, uint32_t *slot, Error *error);
MUST_USE bool definition_overrides_finalize(TypeDefinition *definition, bool *result, Error *error);

// The first abstract method in a loaded type's slots, or NULL.
MUST_USE bool type_find_abstract_method(Type *type, Method **result, Error *error);

// interfaces.c

typedef struct InterfaceEntry InterfaceEntry;
struct InterfaceEntry {
    TypeDefinition *interface;
    const InterfaceEntry *via; // The interface whose row names this one; NULL if the type's own row does.
    const InterfaceEntry *next;
    Substitution arguments; // In terms of the type's variables.
    uint32_t token;
};

// The interfaces that a definition's own rows name, with all that those require, in the order of ECMA-335 II.12.2.
MUST_USE bool definition_interfaces(TypeDefinition *definition, const InterfaceEntry **first, Error *error);
// The entry's interface on one of the definition's types.
MUST_USE bool interface_entry_type(Type *type, const InterfaceEntry *entry, Type **result, Error *error);

typedef LIST_OF(Type *) TypeBuffer;
// Appends each interface of a loaded type, inherited ones first, that has this definition; with NULL, every one.
MUST_USE bool interfaces_collect(Type *type, const TypeDefinition *wanted, Arena *arena, TypeBuffer *result,
                                 Error *error);

// cast.c

void cast_cache_clear(void);

// As type_check_instance, but a value type is no instance of its Nullable.
MUST_USE bool type_converts_to(Type *source, Type *target, bool *result, Error *error);
// Whether two instantiations of one definition differ only as its variance allows.
MUST_USE bool type_varies_to(Type *source, Type *target, bool *result, Error *error);

// Whether a variable's constraints make every argument for it a reference type.
MUST_USE bool variable_is_reference(Type *variable, bool *result, Error *error);

// access.c

MUST_USE bool definition_sees_type(TypeDefinition *viewer, const Type *type, bool *result, Error *error);
// Whether the viewer may use those of the owner's members that have this access.
MUST_USE bool definition_may_use(TypeDefinition *viewer, const TypeDefinition *owner, MemberAccess access, bool *result,
                                 Error *error);

// verify_form.c

MUST_USE bool verify_form(Type *type, Error *error);
// For an instance field that is a struct.
MUST_USE bool verify_field_type(Type *owner, const Type *structure, Error *error);

// verify_members.c

MUST_USE bool verify_members(Type *type, Error *error);
// Whether the row only stands for slots that a COM interface leaves out. The stock loader passes over it.
bool definition_method_is_gap(const TypeDefinition *definition, uint32_t row);

// verify_overrides.c

MUST_USE bool verify_overrides(Type *type, Error *error);
// For a method that overrides by name.
MUST_USE bool verify_override_access(TypeDefinition *definition, uint32_t row, MemberRow overridden, Error *error);
// An override may not ask more of its generic arguments than the method that it overrides.
MUST_USE bool verify_override_constraints(Method *method, Method *overridden, Error *error);

// verify_generics.c

MUST_USE bool verify_generic_definition(Type *generic, Error *error);

// names.c

// These fill the error and return false. The reason follows "Could not load type 'T' from assembly 'A'".
bool refuse_type_token(const Assembly *assembly, uint32_t token, const char *reason, Error *error);
bool refuse_missing_type(const Assembly *referrer, uint32_t token, const Assembly *searched, Error *error);
bool refuse_missing_member(const Assembly *assembly, uint32_t member_reference, const TypeDefinition *owner,
                           Error *error);
// The format takes the type's name, then its assembly's.
bool refuse_type_as(const Type *type, const char *format, Error *error);
// The reason follows "Method 'M' on type 'T' from assembly 'A' ". A format takes those three names.
bool refuse_method(const Method *method, const char *reason, Error *error);
bool refuse_method_as(const Method *method, const char *format, Error *error);
bool refuse_access(Method *caller, TokenTarget target, Error *error);
bool refuse_missing_implementation(const Type *type, const Method *method, Error *error);
bool refuse_token(uint32_t token, Error *error);

#define REFUSE_DEFINITION(definition, reason, error) \
    (refuse_type_token((definition)->assembly, (definition)->token, reason, error), false)
#define REFUSE_TOKEN(token, error) (refuse_token(token, error), false)
#define REFUSE_SIGNATURE(error) error_set(error, ERROR_BAD_IMAGE, "The signature is incorrect.")
#define FORMAT_IS_INVALID " because the format is invalid."
