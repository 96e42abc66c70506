// loader.c: the loader's state, and the CoreLib types that the runtime names.
#include "types/internal.h"

// Room for what a small program loads, so that its tables never grow.
enum { EXPECTED_TYPES = 700, EXPECTED_MEMBERS = 1500, EXPECTED_SIGNATURES = 700, EXPECTED_CORELIB_TOKENS = 1500 };

LoaderHooks loader_hooks;
__thread bool loader_binding_is_forbidden;
__thread uint32_t loader_depth;
Loader *loader;
Lock loader_lock;

bool loader_initialize(const char *corelib_path, Error *error) {
    loader = region_root("loader", sizeof(Loader));
    if (loader->corelib != NULL)
        return true;
    loader->default_context.managed_handle = PER_RUN_NEW(uintptr_t);
    table_reserve(&loader->types, EXPECTED_TYPES);
    table_reserve(&loader->members, EXPECTED_MEMBERS);
    table_reserve(&loader->signatures, EXPECTED_SIGNATURES);

    Assembly *corelib;
    TRY(assembly_load_path(corelib_path, &corelib, error));
    table_reserve(&corelib->details->tokens, EXPECTED_CORELIB_TOKENS);
    return true;
}

void *token_remember(Assembly *assembly, uint32_t token, void *value) {
    lock_acquire(&loader_lock);
    void *earlier = token_cached(assembly, token);
    if (earlier == NULL)
        table_add(&assembly->details->tokens, token, (uintptr_t)value);
    lock_release(&loader_lock);
    return earlier != NULL ? earlier : value;
}

NO_RETURN static void lack(const char *type_name, const char *member_name) {
    fatal("%s has no %s%s%s: brisk needs the class library of .NET 10.0", loader->corelib->image->path, type_name,
          *member_name != '\0' ? "." : "", member_name);
}

Type *corelib_type(const char *full_name) {
    Type *type;
    Error error;
    if (!assembly_find_type_by_full_name(loader->corelib, full_name, &type, &error) ||
        (type != NULL && !type_load(type, &error)))
        fatal("%s", error.message);
    if (type == NULL)
        lack(full_name, "");
    return type;
}

Type *known_type(KnownType which) {
#define AS_NAME(name, full_name) full_name,
    static const char names[][32] = {KNOWN_TYPES(AS_NAME)};
#undef AS_NAME
    Type *type = LOAD_ACQUIRE(loader->known[which]);
    return LIKELY(type != NULL) ? type : PUBLISH(loader->known[which], corelib_type(names[which]));
}

Type *primitive_type(TypeKind kind) {
#define AS_NAME(kind, name, keyword, scalar) [KIND_##kind] = "System." name,
    static const char names[][16] = {PRIMITIVE_TYPES(AS_NAME)};
#undef AS_NAME
    Type *type = LOAD_ACQUIRE(loader->primitives[kind]);
    return LIKELY(type != NULL) ? type : PUBLISH(loader->primitives[kind], corelib_type(names[kind]));
}

Method *corelib_method(const char *type_name, const char *name, int parameter_count) {
    Method *method = type_find_method(corelib_type(type_name), name, parameter_count);
    if (method == NULL)
        lack(type_name, name);
    return method;
}

Field *corelib_field(const char *type_name, const char *name) {
    Field *field = type_find_field(corelib_type(type_name), name);
    if (field == NULL)
        lack(type_name, name);
    return field;
}

Object **corelib_static(const char *type_name, const char *name) {
    StaticLocation location;
    Error error;
    if (!field_static_location(corelib_field(type_name, name), &location, &error))
        fatal("%s", error.message);
    return location.address;
}
