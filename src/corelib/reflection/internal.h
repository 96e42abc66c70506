// internal.h: what the files of reflection share.
#pragma once

#include "corelib/corelib.h"
#include "corelib/reflection/reflection.h"
#include "corelib/reflection/unloading.h"
#include "engine/engine.h"
#include "heap/immortal.h"
#include "heap/values.h"
#include "types/generic.h"
#include "types/known.h"
#include "types/thunks.h"

// Keyed by a Method.
enum { STUB_INVOKER = STUB_REFLECTION, STUB_CONSTRUCTING_INVOKER, STUB_DYNAMIC_METHOD, STUB_WRITTEN_BODY };

// CoreLib's NativeAssemblyNameParts.
typedef struct {
    const uint16_t *name;
    uint16_t version[4];
    const uint16_t *culture;
    const uint8_t *public_key;
    int32_t public_key_size;
    uint32_t flags;
} AssemblyNameParts;

AssemblyName assembly_name_from_parts(Arena *arena, const AssemblyNameParts *parts);
// A new System.Reflection.AssemblyName.
MUST_USE bool assembly_name_object(const AssemblyName *name, Object **result, Error *error);
// The context of an AssemblyLoadContext, unless it has been unloaded.

MUST_USE bool load_context_from_object(Object *object, LoadContext **result, Error *error);
// Raises AppDomain's AssemblyResolve, TypeResolve or ResourceResolve, if it has a handler. The result may be NULL.
MUST_USE bool raise_resolve_event(const char *event, Assembly *requester, const char *name, Assembly **result,
                                  Error *error);

// Loads the type, and gives its RuntimeType.
MUST_USE bool type_expose(Type *type, Object **result, Error *error);
// The same for a type that a name or token gave, which may break the rules of the type system.
MUST_USE bool type_expose_verified(Type *type, Object **result, Error *error);
// A new Type[] or RuntimeType[].
MUST_USE bool types_expose(TypeList types, bool as_runtime_types, Array **result, Error *error);
MUST_USE bool bytes_expose(Blob bytes, Array **result, Error *error);
TypeList types_from_handles(Arena *arena, const uintptr_t *handles, int32_t count);

static inline Blob array_bytes(Array *bytes) {
    return bytes == NULL ? (Blob){0} : (Blob){(const uint8_t *)bytes->data, bytes->length};
}

// For an array, pointer or byref, the assembly of its innermost element.
Assembly *type_home(const Type *type);

// What keeps a method or field alive, for the objects that hold its handle; NULL if it is permanent.
static inline Object *member_keeper(const void *member) {
    return zone_of(member) != NULL ? zone_of(member)->keeper : NULL;
}

// Whether a TypeDef is public, and so are the types that enclose it.
bool type_token_is_exported(const Image *image, uint32_t token);
// Cuts a full name before its last part, in place, and returns the namespace.
const char *split_type_name(char *full_name, const char **name);
// Compares two UTF-8 names of the same size.
int32_t names_equal_ignoring_case(const char *left, const char *right, uint32_t size);

// Calls a method with the address of each argument, and boxes its result. With `constructs`, it makes the target.
MUST_USE bool reflection_invoke(Method *method, Object *target, void **arguments, bool constructs, Object **result,
                                Error *error);

// Fails with a new exception, made by this constructor from up to three arguments.
MUST_USE bool error_throw(Error *error, Method *constructor, const uintptr_t *arguments, uint32_t count);
// The exception that an error stands for, which is then no longer pending.
Object *error_catch(const Error *error);
