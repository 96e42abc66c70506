// member.h: methods and fields. Like types they are unique, saved, made on first request and safe on any thread.
#pragma once

#include "image/flags.h"
#include "types/type.h"

typedef struct MethodBody MethodBody;
typedef struct MethodCode MethodCode; // The code layer's record.

// Its types are named, not loaded; custom modifiers are dropped.
struct Signature {
    Type *result;        // Of kind KIND_VOID when there is none.
    TypeList parameters; // Without `this`.
    bool has_this;
    bool is_unmanaged;          // Of `calli` and function pointers: the platform's C convention.
    bool suppresses_transition; // CallConvSuppressGCTransition.
    bool is_vararg;
    bool has_explicit_this; // Of `calli`: the first parameter is `this`, and `has_this` is false.
};

// An exact method: a MethodDef row on one owner, with its own type arguments if it is generic.
struct Method {
    Type *owner;
    const char *name;
    uint32_t token; // Zero for the methods of arrays and for stubs.
    uint16_t attributes, implementation_attributes;
    uint16_t generic_parameter_count;
    uint16_t intrinsic;           // The compiler's cache of which intrinsic this is; zero until it has looked.
    bool is_hidden;               // A stub, which stack traces leave out.
    uint8_t array_method;         // Of an array's method: its position, an ArrayMethod.
    bool has_checked_constraints; // And found them met.
    TypeList arguments;           // Empty unless this is an instantiation of a generic method.
    Method *uninstantiated;       // For such an instantiation, the generic method on the same owner.
    Signature *signature;         // Lazy: use method_signature.
    MethodBody *body;             // Lazy: use method_body.
    MethodCode *code;
};

// A field on one exact, loaded owner. `type` is named.
struct Field {
    Type *owner;
    Type *type;
    const char *name;
    uint32_t token;
    uint16_t attributes;
    // Of an instance field: from the object's address in a class, from the start of the value in a struct.
    uint32_t offset;
    uint32_t static_place; // Lazy: use field_static_location.
};

// Where a static field lives.
typedef struct {
    void *address;          // In the per-run range, or in the image for an RVA field; NULL for a thread static.
    uint32_t thread_offset; // Of a thread static: from the start of each thread's block of statics.
} StaticLocation;

// Gives the field its place on first use. Runs no class constructor.
MUST_USE bool field_static_location(Field *field, StaticLocation *result, Error *error);

// For the collector: visits every reference slot among the statics, or among one thread's. They take no lock, and
// tolerate a thread that was stopped while it laid statics out.
typedef void SlotVisitor(Object **slot, void *context);
void statics_visit_references(SlotVisitor *visit, void *context);
void thread_statics_visit_references(char *block, SlotVisitor *visit, void *context);
// The same for one of a zone's two lists; `block` is NULL for the one that is not per thread.
struct ReferenceChunk;
void statics_visit_listed(const struct ReferenceChunk *list, char *block, SlotVisitor *visit, void *context);
// Lists a slot in a zone among the statics of that zone.
void statics_add_reference(Object **slot);
enum { THREAD_STATICS_CAPACITY = 4 << 20 };

// The members that a type itself declares, by MethodDef or Field token.
MUST_USE bool type_method(Type *owner, uint32_t token, Method **result, Error *error);
MUST_USE bool type_field(Type *owner, uint32_t token, Field **result, Error *error);

// The first declared member of that name, or NULL. A negative count matches any count of parameters.
Method *type_find_method(Type *owner, const char *name, int parameter_count);
Field *type_find_field(Type *owner, const char *name);
// NULL if there is none.
Method *type_class_constructor(Type *type);
Method *type_default_constructor(Type *type);

MUST_USE bool method_instantiate(Method *generic, TypeList arguments, Method **result, Error *error);
MUST_USE bool method_signature(Method *method, Signature **result, Error *error);

// The one saved signature equal to the pattern, which is copied.
Signature *signature_intern(const Signature *pattern);

// A hidden method with no token, static unless the signature has `this`. The caller sets `body`. If that body's tokens
// are the assembly's, they are read with the owner's arguments and the stub's `arguments`, which the caller may set.
// The name is copied; the signature must be interned.
Method *method_create_stub(Type *owner, const char *name, Signature *signature);
// The same, for a stub whose body names a record that may be transient when the owner and the signature are not.
Method *method_create_stub_beside(const void *subject, Type *owner, const char *name, Signature *signature);

// The methods that every array type has. Their names are "Get", "Set", "Address" and ".ctor".
typedef enum {
    ARRAY_METHOD_GET,
    ARRAY_METHOD_SET,
    ARRAY_METHOD_ADDRESS,
    // Takes one length per dimension. Those after it take, for a vector, one more length for each level of a jagged
    // array, and for any other array, a lower bound and a length per dimension.
    ARRAY_METHOD_CONSTRUCTOR,
} ArrayMethod;

// The methods and fields that a type itself declares, in metadata order; for an array, in the order of ArrayMethod.
uint32_t type_method_count(Type *type);
Method *type_method_at(Type *type, uint32_t index);
// The index of a method among its owner's.
uint32_t method_position(const Method *method);
uint32_t type_field_count(Type *type);
MUST_USE bool type_field_at(Type *type, uint32_t index, Field **result, Error *error);
// NULL for a static, whose type is left alone, since its assembly may be missing.
MUST_USE bool type_instance_field_at(Type *type, uint32_t index, Field **result, Error *error);
// What a loaded struct stores for its field at a position, and where; NULL for a static. A class or a pointer whose
// type cannot be named, perhaps for a missing assembly, is Object or IntPtr.
Type *struct_field_storage(Type *owner, uint32_t position, uint32_t *offset);

// Whether the method carries the custom attribute, which is matched by name alone.
bool method_has_attribute(const Method *method, const char *name_space, const char *name);
// Whether it, or its owner, lacks a type argument or has a generic variable for one. Such a method cannot run.
bool method_is_open(const Method *method);

static inline bool method_is_static(const Method *method) {
    return (method->attributes & METHOD_STATIC) != 0;
}

// The vtable slot of a virtual method of a class or struct. An override has the slot of the method that it overrides.
MUST_USE bool method_slot(Method *method, uint32_t *slot, Error *error);
MUST_USE bool type_slot_count(Type *type, uint32_t *result, Error *error);
// The method that fills a vtable slot of a type.
MUST_USE bool type_slot_method(Type *type, uint32_t slot, Method **result, Error *error);

// The method that a virtual call of `declared` reaches on an object of class `receiver`: class, interface (variant,
// default, of arrays), generic virtual, and static virtual methods, where `receiver` is the constraining type. If the
// result is an instance method of a value type, it expects `this` unboxed.
MUST_USE bool method_resolve_virtual(Type *receiver, Method *declared, Method **result, Error *error);

// "List<int>.Add", or "Enumerable.Select<int, string>".
const char *method_display_name(Arena *arena, const Method *method);
