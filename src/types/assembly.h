// assembly.h: loaded assemblies, the contexts that bind their names, and the types in them.
//
// An assembly has exactly one module, so an Assembly also serves as the native handle of its RuntimeModule.
#pragma once

#include "image/metadata.h"
#include "image/signature.h"
#include "types/body.h"

enum { VERSION_UNSPECIFIED = 0xFFFF };

typedef struct {
    const char *name;
    const char *culture; // Empty when neutral.
    uint16_t version[4];
    uint32_t flags;
    Blob public_key;
} AssemblyName;

typedef struct LoadContext LoadContext;
typedef struct AssemblyDetails AssemblyDetails; // The loader's indices and caches.

// An assembly's per-run state. The collector does not visit it: the objects must never move or die.
typedef struct {
    Object *runtime_assembly, *runtime_module;
    void *reflection;  // Free for the class library's native half.
    bool is_announced; // loader_hooks.assembly_loaded has been called in this run.
} AssemblyState;

struct Assembly {
    Image *image;
    AssemblyName name;
    LoadContext *context;
    AssemblyState *state;
    AssemblyDetails *details;
    Assembly *next; // In the order of loading, among the collectible assemblies or among the others.
};

typedef struct Binding Binding;
struct LoadContext {
    uintptr_t *managed_handle; // Per-run: the GC handle of the AssemblyLoadContext, or zero.

    Binding *bindings;
};

Assembly *assembly_corelib(void);
// The assembly after this one, which may be NULL: first those that stay, then the collectible ones that are alive.
Assembly *assembly_next(const Assembly *previous);

LoadContext *load_context_default(void);
// The context is collectible if the owner has a zone.
LoadContext *load_context_create(const void *owner, uintptr_t managed_handle);

// Loads a file into the default context. If an assembly of its name is loaded from the same build, that is the result.
MUST_USE bool assembly_load_path(const char *path, Assembly **result, Error *error);
// The same for any context and image, at the program's request. The image is transient.
MUST_USE bool assembly_load_image(LoadContext *context, Image *image, Assembly **result, Error *error);

// Finds the assembly of a name as `Assembly.Load` does. `requester` may be NULL. It may run managed code.
MUST_USE bool assembly_bind(LoadContext *context, const AssemblyName *name, Assembly *requester, Assembly **result,
                            Error *error);
// Binds an AssemblyRef token, once.
MUST_USE bool assembly_bind_reference(Assembly *assembly, uint32_t token, Assembly **result, Error *error);
AssemblyName assembly_reference_name(const Assembly *assembly, uint32_t token);

// An assembly for a dynamic image whose Assembly and `<Module>` rows are filled. It is listed, but no name binds to it.
Assembly *assembly_create_dynamic(LoadContext *context, Image *image);
// Says that an emitted TypeDef row and its members are final. Until then the type is not found by name, and its token
// fails with ERROR_TYPE_LOAD. `<Module>` is always there; this adds its global members.
void assembly_complete_type(Assembly *assembly, uint32_t token);
// Makes an AssemblyRef that Reflection.Emit wrote mean an assembly that is loaded already.
void assembly_set_reference(Assembly *assembly, uint32_t token, Assembly *target);

// "System.Runtime, Version=10.0.0.0, Culture=neutral, PublicKeyToken=b03f5f7f11d50a3a".
const char *assembly_name_text(Arena *arena, const AssemblyName *name);

// The result is NULL if the assembly has none.
MUST_USE bool assembly_entry_point(Assembly *assembly, Method **result, Error *error);
// `<Module>`, loaded: the owner of global members, whose class constructor is the module initializer.
MUST_USE bool assembly_module_type(Assembly *assembly, Type **result, Error *error);

// A top-level type, following forwarders, and a nested one. The result is named, or NULL if there is no such type.
MUST_USE bool assembly_find_type(Assembly *assembly, const char *name_space, const char *name, Type **result,
                                 Error *error);
MUST_USE bool type_find_nested(Type *enclosing, const char *name, Type **result, Error *error);
// The same from "Namespace.Outer+Inner".
MUST_USE bool assembly_find_type_by_full_name(Assembly *assembly, const char *full_name, Type **result, Error *error);
// The type that this one is nested in (a generic one as its definition), or NULL.
MUST_USE bool type_enclosing(Type *type, Type **result, Error *error);

// What gives meaning to the tokens and generic variables of a signature. A variable beyond its list is an error.
typedef struct {
    Assembly *assembly;
    TypeList type_arguments, method_arguments;
} Scope;

static inline Scope type_scope(const Type *type) {
    return (Scope){.assembly = type->assembly, .type_arguments = type->arguments};
}

// For a generic method that is not instantiated, the method arguments are its own variables.
Scope method_scope(Method *method);

// As resolve_type and the rest. A TypeDef, MethodDef or Field token gives the generic definition or its member.
MUST_USE bool scope_resolve_type(const Scope *scope, uint32_t token, Type **result, Error *error);
MUST_USE bool scope_resolve_method(const Scope *scope, uint32_t token, Method **result, Error *error);
MUST_USE bool scope_resolve_any(const Scope *scope, uint32_t token, TokenTarget *result, Error *error);

// Reads one type, dropping its modifiers.
MUST_USE bool scope_read_type(const Scope *scope, Reader *reader, Type **result, Error *error);
// Reads a method or property signature. Signatures read this way are unique, so equal ones have equal addresses.
MUST_USE bool scope_read_signature(const Scope *scope, Reader *reader, Signature **result, Error *error);
// Reads a local variable signature into the body's `locals` and `is_pinned`, which are put beside `owner`.
MUST_USE bool scope_read_locals(const Scope *scope, Blob signature, const void *owner, MethodBody *body, Error *error);

// Replaces the variables in a type with the scope's arguments, by position; those beyond their list stay.
MUST_USE bool type_substitute(Type *type, const Scope *scope, Type **result, Error *error);
