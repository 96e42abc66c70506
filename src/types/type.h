// type.h: every type at run time, from classes to pointers and generic variables. A Type is the method table: an
// object's header holds its address, and CoreLib's IL reads its first 64 bytes.
//
// Invariants:
//   - Types are unique, so equal types have equal addresses; they are freed only with a zone (base/zone.h).
//   - A type starts *named*: the fields under "Identity" hold. type_load makes the rest hold. Everything else
//     (interfaces, slot numbers, statics, members) is worked out on first request.
//   - Every function here may be called from any thread, and none holds a lock while it binds an assembly.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/scalar.h"

// What .NET allows an array: dimensions, bytes in an element, and elements in a dimension.
enum { MAXIMUM_RANK = 32, LARGEST_ELEMENT = 0xFFFF, LONGEST_ARRAY = 0x7FFFFFC7 };
// Sizes and offsets in the objects of heap/object.h.
enum {
    SMALLEST_OBJECT = 16,
    OBJECT_FIELDS_OFFSET = 8,
    LENGTH_OFFSET = 8,
    STRING_UNITS_OFFSET = 12,
    VECTOR_DATA_OFFSET = 16
};

typedef struct Assembly Assembly;
typedef struct Field Field;
typedef struct Method Method;
typedef struct Object Object;
typedef struct Signature Signature;
typedef struct Type Type;
typedef struct TypeDefinition TypeDefinition; // What the instantiations of one TypeDef row share.
typedef struct TypeDetails TypeDetails;       // The loader's lazily filled links.

typedef struct {
    Type **types;
    uint32_t count;
} TypeList;

// The values are ECMA-335's element types (II.23.1.16). An instantiation is KIND_CLASS or KIND_STRUCT, as are
// interfaces and enums respectively; String, Object and TypedReference are ordinary classes and structs.
typedef enum __attribute__((packed)) {
    KIND_VOID = 0x01,
    KIND_BOOL,
    KIND_CHAR,
    KIND_I1,
    KIND_U1,
    KIND_I2,
    KIND_U2,
    KIND_I4,
    KIND_U4,
    KIND_I8,
    KIND_U8,
    KIND_R4,
    KIND_R8,
    KIND_POINTER = 0x0F,
    KIND_BYREF,
    KIND_STRUCT,
    KIND_CLASS,
    KIND_TYPE_VARIABLE,
    KIND_ARRAY,
    KIND_NINT = 0x18,
    KIND_NUINT,
    KIND_FUNCTION_POINTER = 0x1B,
    KIND_VECTOR = 0x1D, // A single-dimensional, zero-based array.
    KIND_METHOD_VARIABLE,
} TypeKind;

// Type.flags, as CoreLib reads them.
enum {
    TYPE_FLAG_INSTANTIATION = 0x10,
    TYPE_FLAG_GENERIC_DEFINITION = 0x30,
    TYPE_FLAG_HAS_DEFAULT_CONSTRUCTOR = 0x200,
    TYPE_FLAG_BYREF_LIKE = 0x1000,
    TYPE_FLAG_HAS_FINALIZER = 0x00100000,
    TYPE_FLAG_CONTAINS_REFERENCES = 0x01000000,
    TYPE_FLAG_CONTAINS_VARIABLES = 0x20000000,
};
// When set (strings and arrays), the low 16 bits are the element size instead of flags.
#define TYPE_FLAG_HAS_ELEMENT_SIZE 0x80000000U

// Type.traits.
enum {
    // Identity:
    TRAIT_VALUE_TYPE = 1 << 0, // Primitives, enums and structs; not pointers.
    TRAIT_INTERFACE = 1 << 1,
    TRAIT_ENUM = 1 << 2,
    TRAIT_DELEGATE = 1 << 3, // Derives from MulticastDelegate.
    TRAIT_NULLABLE = 1 << 4,
    TRAIT_SEALED = 1 << 5,
    TRAIT_ABSTRACT = 1 << 6,
    TRAIT_OPEN = 1 << 7,    // A generic definition or variable, or built from one.
    TRAIT_VARIANT = 1 << 8, // An interface or delegate with an `in` or `out` parameter.
    TRAIT_CORELIB = 1 << 9, // Defined in CoreLib.
    TRAIT_BEFORE_FIELD_INIT = 1 << 10,
    // Once loaded:
    TRAIT_LOADED = 1 << 16,
    TRAIT_BYREF_LIKE = 1 << 17,
    TRAIT_HAS_CLASS_CONSTRUCTOR = 1 << 18,
    TRAIT_HAS_BYREFS = 1 << 19, // A struct with a ref field, at any depth.
    TRAIT_CRITICAL_FINALIZER = 1 << 20,
    TRAIT_TIGHTLY_PACKED = 1 << 21,   // No padding and no overlap, at any depth.
    TRAIT_FIXED_INTERFACES = 1 << 22, // type_may_claim has found that it is no IDynamicInterfaceCastable.
};

// A type's per-run state. CoreLib reads `flags` and `runtime_type`.
typedef struct {
    uint32_t flags;
    uint8_t is_initialized; // The class constructor has finished. Compiled code tests this byte.
    uint8_t padding[3];
    // A handle to a TypeDesc is the address of `description`, plus 2: CoreLib finds the RuntimeType 8 bytes in.
    Type *description;
    Object *runtime_type; // Never moves and never dies.
    void *initialization; // The engine's record of a running or failed class constructor.
} TypeState;

// One scalar inside a value type.
typedef struct {
    uint32_t offset;
    Scalar scalar;
    Type *type; // The field's declared type, or NULL for raw bytes.
} Leaf;

enum { TYPE_MAXIMUM_LEAVES = 16, TYPE_DISPLAY_SIZE = 8 };

struct Type {
    // Offsets 0 to 63 are fixed by CoreLib.
    uint32_t flags;
    uint32_t base_size; // As stock counts it: 16 plus the field bytes.
    uint32_t traits;
    TypeKind kind; // Identity.
    uint8_t rank;  // Identity: of an array.
    uint16_t unused_interface_count;
    Type *parent;
    uint32_t allocation_size; // Of an instance or box, header included; of a string or array, the offset of its data.
    uint32_t size;            // Of a variable of this type: 8 for references and pointers.
    TypeState *state;         // Identity.
    Type *element;            // Identity: of an array, pointer or byref.
    uintptr_t element_handle; // Of an array.
    uint32_t nullable_value_offset, nullable_value_size;

    // Where the references are: byte offsets from the start of the fields (the object's address plus 8, or the start of
    // an unboxed value), inherited fields included, ascending. For an array: the same within one element.
    const uint32_t *reference_offsets;
    uint32_t reference_count;
    uint16_t depth;    // The count of base classes: 0 for Object.
    uint8_t alignment; // Of a variable of this type.
    Scalar scalar;     // How a variable is held: an enum's is its underlying type's; SCALAR_NONE for structs and void.
    // display[d] is the address of the ancestor (or this type) of depth d, or zero.
    uint32_t display[TYPE_DISPLAY_SIZE];

    // Identity.
    Assembly *assembly;
    const char *name_space, *name; // As in metadata: "System", "Nullable`1". Empty for arrays, pointers and byrefs.
    uint32_t token;                // A TypeDef, or a variable's GenericParam row.
    uint32_t variable_index;
    TypeList arguments;       // Of an instantiation. A generic definition has its own variables.
    Type *generic_definition; // Of an instantiation; a definition points at itself; otherwise NULL.
    Signature *signature;     // Of a function pointer.
    TypeDefinition *definition;
    TypeDetails *details;

    uint32_t vtable_capacity; // At least the count of virtual slots; zero for interfaces and open types.
    TypeKind underlying_kind; // Of a loaded enum; otherwise zero.
    // Each slot starts as loader_hooks.unresolved_slot(index); the engine fills and repoints it.
    CodeAddress vtable[];
};

MUST_USE bool type_load_slowly(Type *type, Error *error);

static inline bool type_has(const Type *type, uint32_t trait) {
    return (LOAD_ACQUIRE(type->traits) & trait) != 0;
}

// Loads the base classes, the instance layout and the value types inside it; for an array, also its element type.
MUST_USE static inline bool type_load(Type *type, Error *error) {
    return type_has(type, TRAIT_LOADED) || type_load_slowly(type, error);
}

static inline bool type_is_array(const Type *type) {
    return type->kind == KIND_VECTOR || type->kind == KIND_ARRAY;
}

static inline bool type_is_reference(const Type *type) {
    return type->kind == KIND_CLASS || type_is_array(type);
}

// Pointers, byrefs, function pointers and generic variables, which CoreLib calls TypeDescs.
static inline bool type_is_description(const Type *type) {
    return !type_is_reference(type) && !type_has(type, TRAIT_VALUE_TYPE);
}

// The TypeHandle that managed code sees, and back.
static inline uintptr_t type_handle(const Type *type) {
    return type_is_description(type) ? (uintptr_t)&type->state->description + 2 : (uintptr_t)type;
}

static inline Type *type_from_handle(uintptr_t handle) {
    return (handle & 2) != 0 ? *(Type **)(handle - 2) : (Type *)handle;
}

// Constructed types, named. Constraints are not checked here.
MUST_USE bool type_instantiate(Type *definition, TypeList arguments, Type **result, Error *error);
Type *type_vector_of(Type *element);
Type *type_array_of(Type *element, uint32_t rank);
Type *type_pointer_to(Type *element);
Type *type_byref_to(Type *element);
Type *type_function_pointer(const Signature *signature);

// The TypeAttributes of a class or struct (ECMA-335 II.23.1.15).
uint32_t type_attributes(const Type *type);
// The count of repeats of an inline array's one field; 0 for any other loaded type.
uint32_t type_inline_array_length(const Type *type);

// All interfaces of the type, inherited ones included, named. Not those that arrays get through SZArrayHelper.
MUST_USE bool type_interfaces(Type *type, TypeList *result, Error *error);

// Fails as the stock loader does on a type that breaks a constraint or leaves a method unimplemented. Resolving a token
// in IL does this; reflection does it where it hands a type out.
MUST_USE bool type_verify(Type *type, Error *error);

// Of a loaded enum, its underlying primitive; of any other type, itself.
Type *type_underlying(Type *type);

static inline TypeKind type_underlying_kind(const Type *type) {
    return type->underlying_kind != 0 ? type->underlying_kind : type->kind;
}

// The scalars of a loaded struct, by ascending offset, or a count of zero if they exceed TYPE_MAXIMUM_LEAVES. Copying
// the leaves copies the value. Bytes under overlapping fields, a fixed buffer, or an explicit size or layout are
// covered by raw integer leaves (references stay SCALAR_REF); an empty struct has one U8 leaf.
uint32_t type_leaves(Type *type, const Leaf **leaves);

// Whether an object of class `source` is an instance of `target`, with variance and array rules, as `isinst` decides
// (a box of T is an instance of Nullable<T>). Cached and lock-free when repeated. A type that cannot load is no match.
bool type_is_instance_of(Type *source, Type *target);
// The same, telling a failure to load from a mismatch. A compiler that folds the answer must use this one.
MUST_USE bool type_check_instance(Type *source, Type *target, bool *result, Error *error);

bool type_is_dynamically_castable(Type *type);

// Whether an object of class `source`, being an IDynamicInterfaceCastable, may say that it is a `target` where the
// functions above say no.
static inline bool type_may_claim(Type *source, const Type *target) {
    return type_has(target, TRAIT_INTERFACE) && UNLIKELY(!type_has(source, TRAIT_FIXED_INTERFACES)) &&
           type_is_dynamically_castable(source);
}

// Whether every object in a variable of this loaded type has exactly this class: sealed, and not subject to variance
// or to the equivalences of arrays.
bool type_is_exact(Type *type);

// The name as Type.ToString gives it: "System.Collections.Generic.List`1[System.Int32]".
const char *type_full_name(Arena *arena, const Type *type);
// The name for people: "List<int>".
const char *type_display_name(Arena *arena, const Type *type);
