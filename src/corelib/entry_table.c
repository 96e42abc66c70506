// entry_table.c: finds the C function behind a method, and chooses how a method without usable IL gets its body.
#include "corelib/corelib.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <xxhash.h>

#include "corelib/accessors.h"
#include "corelib/native_libraries.h"
#include "corelib/reflection/reflection.h"
#include "engine/engine.h"
#include "interop/import.h"
#include "types/array_stubs.h"
#include "types/wrappers.h"

extern const NativeEntry *const __start_native_entries[], *const __stop_native_entries[];
extern const ReplacedMethod *const __start_replaced_methods[] __attribute__((weak));
extern const ReplacedMethod *const __stop_replaced_methods[] __attribute__((weak));

enum { INDEX_SIZE = 1024, MAXIMUM_NAME_SIZE = 256 };

static const NativeEntry *entry_index[INDEX_SIZE];

// The slot that holds the name, or the free one where it belongs.
static const NativeEntry **probe(const char *name) {
    for (uint64_t hash = XXH3_64bits(name, strlen(name));; hash++) {
        const NativeEntry **slot = &entry_index[hash % INDEX_SIZE];
        if (*slot == NULL || text_equals((*slot)->name, name))
            return slot;
    }
}

static void build_index(void) {
    uint32_t count = 0;
    for (const NativeEntry *const *table = __start_native_entries; table < __stop_native_entries; table++) {
        for (const NativeEntry *entry = *table; entry->name != NULL; entry++) {
            const NativeEntry **slot = probe(entry->name);
            if (IS_CHECKED_BUILD && *slot != NULL)
                fatal("the entry point %s is defined twice", entry->name);
            *slot = entry;
            count++;
            CHECK(count < INDEX_SIZE * 3 / 4);
        }
    }
}

static void *find_entry(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_index);
    const NativeEntry *entry = *probe(name);
    return entry == NULL ? NULL : entry->function;
}

static bool require_entry(const char *name, void **function, Error *error) {
    *function = find_entry(name);
    return *function != NULL ||
           error_set(error, ERROR_PLATFORM_NOT_SUPPORTED, "brisk does not support the runtime entry point %s.", name);
}

static bool find_internal_call(Method *method, void **function, Error *error) {
    if (method->token == 0)
        return require_entry(method->name, function, error);
    if (!type_has(method->owner, TRAIT_CORELIB))
        return error_set(error, ERROR_VERIFICATION, "ECall methods must be packaged into a system module.");
    Signature *signature;
    TRY(method_signature(method, &signature, error));
    char name[MAXIMUM_NAME_SIZE];
    snprintf(name, sizeof name, "%s.%s/%u", method->owner->name, method->name, signature->parameters.count);
    *function = find_entry(name);
    if (*function != NULL)
        return true;
    char *suffix = strrchr(name, '/');
    if (suffix != NULL)
        *suffix = '\0';
    return require_entry(name, function, error);
}

static bool find_function(Method *method, void **function, Error *error) {
    if ((method->attributes & METHOD_PINVOKE) == 0)
        return find_internal_call(method, function, error);
    Import import;
    TRY(import_read(method, &import, error));
    // The host's own library is part of brisk too.
    if ((type_has(method->owner, TRAIT_CORELIB) && text_equals(import.library, "QCall")) ||
        text_equals(import.library, "libhostpolicy"))
        return require_entry(import.symbol, function, error);
    return native_libraries_bind(method, &import, function, error);
}

bool corelib_find_function(Method *method, void **function, Error *error) {
    // The function about to be called may be the one that reads errno.
    int saved_errno = errno;
    bool succeeded = find_function(method, function, error);
    errno = saved_errno;
    return succeeded;
}

static const ReplacedMethod *find_replacement(Method *method) {
    for (const ReplacedMethod *const *listed = __start_replaced_methods; listed < __stop_replaced_methods; listed++) {
        const ReplacedMethod *replaced = *listed;
        Signature *signature;
        Error error;
        if (text_equals(replaced->type_name, method->owner->name) && text_equals(replaced->method_name, method->name) &&
            (replaced->parameter_count < 0 || (method_signature(method, &signature, &error) &&
                                               signature->parameters.count == (uint32_t)replaced->parameter_count)))
            return replaced;
    }
    return NULL;
}

bool corelib_synthesize_body(Method *method, MethodBody **result, Error *error) {
    *result = NULL;
    const ReplacedMethod *replaced = type_has(method->owner, TRAIT_CORELIB) ? find_replacement(method) : NULL;
    if (replaced != NULL)
        return replaced->build(method, result, error);
    if (method_is_dynamic(method))
        return dynamic_method_body(method, result, error);
    if (type_is_array(method->owner))
        return array_method_body(method, result, error);
    bool is_by_runtime = (method->implementation_attributes & METHOD_IMPL_RUNTIME) == METHOD_IMPL_RUNTIME;
    if (is_by_runtime && type_has(method->owner, TRAIT_DELEGATE))
        return delegate_method_body(method, result, error);
    if (is_by_runtime && method->token == 0)
        return import_indirect_body(method, result, error);
    if ((method->attributes & METHOD_PINVOKE) != 0)
        return import_body(method, result, error);
    if ((method->implementation_attributes & METHOD_IMPL_INTERNAL_CALL) != 0)
        return true;
    if ((method->attributes & METHOD_ABSTRACT) != 0)
        return error_set(error, ERROR_BAD_IMAGE, "Bad IL format.");

    MethodBody *body;
    TRY(method_read_body(method, &body, error));
    if (body == NULL)
        return accessor_body(method, result, error);
    if ((method->implementation_attributes & METHOD_IMPL_SYNCHRONIZED) != 0)
        return synchronized_method_body(method, body, result, error);
    *result = body;
    return true;
}
