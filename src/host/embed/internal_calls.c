// internal_calls.c: the host's C functions as the bodies of `extern` methods. Such a method gets a body that lends its
// references as handles and calls a hidden twin, which is the plain call of C, in native mode.
#include "host/embed/c_signature.h"

#include "base/lock.h"
#include "engine/stack_walk.h"
#include "types/wrappers.h"

#include <search.h>

typedef struct {
    const char *name; // Without spaces, and with dots for `+` and `::`.
    BriskFunction function;
} Registration;

static Lock lock;
static Arena registrations;
static void *by_name; // A tree of search.h.
static __typeof__(loader_hooks.synthesize_body) synthesize_otherwise;
static __typeof__(engine_hooks.find_native_function) find_otherwise;

static int compare_names(const void *left, const void *right) {
    return strcmp(((const Registration *)left)->name, ((const Registration *)right)->name);
}

static const char *normalized(Arena *arena, const char *name) {
    char *text = arena_allocate(arena, strlen(name) + 1), *end = text;
    for (; *name != '\0'; name++)
        if (*name != ' ' && !(name[0] == ':' && name[1] == ':'))
            *end++ = *name == '+' || *name == ':' ? '.' : *name;
    return text;
}

static bool add_registration(const char *name, BriskFunction function, Error *error) {
    if (name == NULL || function == NULL)
        return error_set(error, ERROR_ARGUMENT_NULL, "brisk_register_function needs a name and a function");
    lock_acquire(&lock);
    Registration *added = ARENA_NEW(&registrations, Registration);
    *added = (Registration){normalized(&registrations, name), function};
    Registration **found = tsearch(added, &by_name, compare_names);
    bool agrees = found != NULL && (*found)->function == function;
    lock_release(&lock);
    if (found == NULL)
        return error_set_kind(error, ERROR_OUT_OF_MEMORY);
    return agrees || error_set(error, ERROR_ARGUMENT, "%s has another function already", name);
}

bool brisk_register_function(const char *name, BriskFunction function, BriskError **error) {
    TRY(error == NULL || *error == NULL);
    Error failure;
    if (add_registration(name, function, &failure))
        return true;
    api_report_error(error, &failure);
    return false;
}

static BriskFunction find_registered(Arena *arena, const char *name) {
    Registration wanted = {.name = normalized(arena, name)};
    lock_acquire(&lock);
    Registration **found = tfind(&wanted, &by_name, compare_names);
    BriskFunction function = found == NULL ? NULL : (*found)->function;
    lock_release(&lock);
    return function;
}

static bool is_for_host(const Method *method) {
    return (method->implementation_attributes & METHOD_IMPL_INTERNAL_CALL) != 0 && method->token != 0 &&
           !type_has(method->owner, TRAIT_CORELIB);
}

static bool find_function(Method *twin, void **function, Error *error) {
    if (!is_for_host(twin))
        return find_otherwise(twin, function, error);
    Method *declared;
    TRY(type_method(twin->owner, twin->token, &declared, error));
    Arena arena = {0};
    const char *name = arena_format(&arena, "%s.%s", type_full_name(&arena, twin->owner), twin->name);
    const char *overload = arena_format(&arena, "%s%s", name, method_parameters_text(&arena, declared));
    *function = find_registered(&arena, overload) ?: find_registered(&arena, name);
    if (*function == NULL)
        error_format(error, ERROR_MISSING_METHOD, "The host has registered no C function for %s.", overload);
    arena_release(&arena);
    return *function != NULL;
}

// The collector scans frames conservatively, so a local both keeps its object and holds it still.
static void emit_lent_argument(IlBuilder *builder, Type *type, uint32_t index) {
    il_load_argument(builder, index);
    if (type->kind != KIND_BYREF && !type_is_reference(type))
        return;
    uint32_t kept = il_new_pinned_local(builder, type), address = il_new_local(builder, primitive_type(KIND_NINT));
    IlLabel done = il_new_label(builder);
    il_store_local(builder, kept);
    il_load_local(builder, kept);
    il_branch(builder, IL_BRFALSE, done);
    (type->kind == KIND_BYREF ? il_load_local : il_load_local_address)(builder, kept);
    il_emit(builder, IL_CONV_U);
    il_store_local(builder, address);
    il_place_label(builder, done);
    il_load_local(builder, address);
}

static Object *take_handle(BriskObject *handle) {
    Object *object = api_object(handle);
    brisk_release(handle);
    return object;
}

NATIVE_ENTRIES(internal_calls, {"Embed.TakeHandle", take_handle});

static MethodBody *build_body(IlBuilder *builder, Method *method, const Signature *native) {
    Method *twin = method_create_twin(method, signature_intern(native));
    twin->attributes |= METHOD_STATIC;
    TypeList arguments = c_signature_arguments(&builder->arena, method, method->signature);
    for (uint32_t index = 0; index < arguments.count; index++)
        emit_lent_argument(builder, arguments.types[index], index);
    il_emit_method(builder, IL_CALL, twin);
    if (type_is_reference(method->signature->result)) {
        static Method *entry;
        emit_entry_call(builder, &entry, "Embed.TakeHandle", known_type(KNOWN_OBJECT), primitive_type(KIND_NINT));
        il_emit_type(builder, IL_CASTCLASS, method->signature->result);
    }
    il_emit(builder, IL_RET);
    return il_finish(builder);
}

static bool synthesize_body(Method *method, MethodBody **result, Error *error) {
    if (!is_for_host(method) || method->is_hidden)
        return synthesize_otherwise(method, result, error);
    IlBuilder builder = {0};
    Signature native;
    bool succeeded = c_signature_make(&builder.arena, method, false, &native, error);
    if (succeeded)
        *result = build_body(&builder, method, &native);
    il_discard(&builder);
    return succeeded;
}

void internal_calls_set_hooks(void) {
    synthesize_otherwise = loader_hooks.synthesize_body;
    find_otherwise = engine_hooks.find_native_function;
    loader_hooks.synthesize_body = synthesize_body;
    engine_hooks.find_native_function = find_function;
}

static bool note_innermost(const ManagedFrame *frame, void *method) {
    *(Method **)method = frame->method;
    return false;
}

static bool check_may_throw(Object *exception, Error *error) {
    Method *caller = NULL;
    stack_walk(note_innermost, &caller);
    if (caller == NULL || !is_for_host(caller))
        return error_set(error, ERROR_INVALID_OPERATION, "only a registered function can call brisk_throw");
    return type_is_instance_of(object_type(exception), known_type(KNOWN_EXCEPTION)) ||
           error_set(error, ERROR_ARGUMENT, "brisk_throw was given an object that is not an exception");
}

bool brisk_throw(BriskObject *exception, BriskError **error) {
    API_ENTER(error, false);
    TRY(API_DID(API_NEEDS(exception) && check_may_throw(api_object(exception), &call.error)));
    call.thrown = api_object(exception);
    return true;
}
