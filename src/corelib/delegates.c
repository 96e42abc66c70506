#include "corelib/delegates.h"

#include <strings.h>

#include "code/method_code.h"
#include "corelib/corelib.h"
#include "corelib/reflection/reflection.h"
#include "engine/engine.h"
#include "heap/heap.h"
#include "types/generic.h"
#include "types/wrappers.h"

// CoreLib's DelegateBindingFlags.
enum {
    BIND_ONLY_STATIC = 0x01,
    BIND_ONLY_INSTANCE = 0x02,
    BIND_ONLY_OPEN = 0x04,
    BIND_ONLY_CLOSED = 0x08,
    BIND_NEVER_OVER_NULL = 0x10,
    BIND_IGNORING_CASE = 0x20,
    BIND_RELAXED = 0x40,
};

typedef enum { FIT_NONE, FIT_OPEN, FIT_CLOSED } Fit;

static bool bind_open(Object *delegate, Method *method, Error *error) {
    Method *thunk;
    TRY(method_is_static(method) ? method_static_delegate_thunk(method, &thunk, error)
                                 : method_open_delegate_thunk(method, &thunk, error));
    heap_store(&DELEGATE_TARGET(delegate), delegate);
    DELEGATE_CODE(delegate) = method_entry_point(thunk);
    DELEGATE_AUXILIARY(delegate) = method_entry_point(method);
    return true;
}

static void bind_closed(Object *delegate, Object *target, Method *method) {
    bool unboxes = target != NULL && !method_is_static(method) && type_has(method->owner, TRAIT_VALUE_TYPE);
    heap_store(&DELEGATE_TARGET(delegate), target);
    DELEGATE_CODE(delegate) = unboxes ? method_unboxing_entry_point(method) : method_entry_point(method);
}

static bool construct(Object *delegate, Object *target, CodeAddress code, Error *error) {
    if (code == 0)
        return error_set(error, ERROR_ARGUMENT_NULL, "method");
    bool unboxes;
    Method *method = method_from_entry_point(code, &unboxes);
    if (method == NULL)
        return error_set(error, ERROR_ARGUMENT, "The function pointer is not that of a managed method.");
    Method *invoke;
    Signature *wanted, *offered;
    TRY(delegate_invoke_method(object_type(delegate), &invoke, &wanted, error));
    TRY(method_signature(method, &offered, error));
    if (offered->parameters.count + offered->has_this == wanted->parameters.count)
        return bind_open(delegate, method, error);
    if (target == NULL && offered->has_this)
        return error_set(error, ERROR_ARGUMENT, "Delegate to an instance method cannot have null 'this'.");
    bind_closed(delegate, target, method);
    return true;
}

static void construct_delegate(Object *delegate, Object *target, CodeAddress code) {
    Error error;
    corelib_check(construct(delegate, target, code, &error), &error);
}

// Whether a variable of type `source` can be passed as one of type `target` with no conversion.
static bool is_assignable(Type *source, Type *target, uint32_t flags) {
    Error error;
    if (source == target)
        return true;
    if (!type_load(source, &error) || !type_load(target, &error))
        return false;
    if (type_is_reference(source) && type_is_reference(target))
        return (flags & BIND_RELAXED) != 0 && type_is_instance_of(source, target);
    return type_underlying(source) == type_underlying(target);
}

static bool accepts_bound_argument(Method *method, const Signature *offered, Object *first, uint32_t flags) {
    if ((flags & BIND_ONLY_OPEN) != 0 || (first == NULL && (flags & BIND_NEVER_OVER_NULL) != 0))
        return false;
    Type *parameter = offered->has_this ? method->owner : offered->parameters.types[0];
    if (!offered->has_this && !type_is_reference(parameter))
        return false;
    return first == NULL || object_type(first) == parameter ||
           ((flags & BIND_RELAXED) != 0 && type_is_instance_of(object_type(first), parameter));
}

static Fit find_fit(const Signature *wanted, Method *method, const Signature *offered, Object *first, uint32_t flags) {
    if ((flags & (offered->has_this ? BIND_ONLY_STATIC : BIND_ONLY_INSTANCE)) != 0 ||
        offered->is_vararg != wanted->is_vararg)
        return FIT_NONE;
    uint32_t offered_count = offered->parameters.count + offered->has_this, wanted_count = wanted->parameters.count;
    Fit fit = FIT_NONE;
    if (offered_count == wanted_count && first == NULL && (flags & BIND_ONLY_CLOSED) == 0)
        fit = FIT_OPEN;
    else if (offered_count == wanted_count + 1 && accepts_bound_argument(method, offered, first, flags))
        fit = FIT_CLOSED;
    else
        return FIT_NONE;

    Type *receiver = type_has(method->owner, TRAIT_VALUE_TYPE) ? type_byref_to(method->owner) : method->owner;
    for (uint32_t index = 0; index < wanted_count; index++) {
        uint32_t position = index + (fit == FIT_CLOSED);
        Type *parameter =
            offered->has_this && position == 0 ? receiver : offered->parameters.types[position - offered->has_this];
        if (!is_assignable(wanted->parameters.types[index], parameter, flags))
            return FIT_NONE;
    }
    return is_assignable(offered->result, wanted->result, flags) ? fit : FIT_NONE;
}

static bool try_to_bind(Object *delegate, Object *first, Method *method, uint32_t flags, bool *is_bound, Error *error) {
    Method *invoke;
    Signature *wanted, *offered;
    TRY(delegate_invoke_method(object_type(delegate), &invoke, &wanted, error));
    TRY(method_signature(method, &offered, error));
    Fit fit = find_fit(wanted, method, offered, first, flags);
    *is_bound = fit != FIT_NONE;
    if (fit == FIT_OPEN)
        return bind_open(delegate, method, error);
    if (fit == FIT_CLOSED) {
        if (first != NULL && offered->has_this && (method->attributes & METHOD_VIRTUAL) != 0 &&
            object_type(first) != method->owner)
            TRY(method_resolve_virtual(object_type(first), method, &method, error));
        bind_closed(delegate, first, method);
    }
    return true;
}

static int32_t bind_to_method(Object **delegate, Object **first, Method *method, QCallTypeHandle owner UNUSED,
                              uint32_t flags) {
    if (method_is_open(method)) {
        engine_raise_new(
            ERROR_ARGUMENT,
            "Cannot bind to the target method because its signature is not compatible with that of the delegate type.");
        return false;
    }
    Error error;
    bool is_bound = false;
    corelib_check(try_to_bind(*delegate, *first, method, flags, &is_bound, &error), &error);
    return is_bound;
}

static int32_t bind_to_name(Object **delegate, Object **first, QCallTypeHandle owner, const char *name,
                            uint32_t flags) {
    int (*compare)(const char *, const char *) = (flags & BIND_IGNORING_CASE) != 0 ? strcasecmp : strcmp;
    Error error;
    bool is_bound = false;
    for (Type *type = type_from_handle(owner.handle); type != NULL; type = type->parent) {
        for (uint32_t index = type_method_count(type); index-- > 0;) {
            Method *method = type_method_at(type, index);
            if (method->generic_parameter_count != 0 || compare(method->name, name) != 0)
                continue;
            if (!corelib_check(try_to_bind(*delegate, *first, method, flags, &is_bound, &error), &error) || is_bound)
                return is_bound;
        }
    }
    return false;
}

static Method *get_invoke_method(Type *type) {
    Method *invoke;
    Signature *signature;
    Error error;
    return corelib_check(delegate_invoke_method(type, &invoke, &signature, &error), &error) ? invoke : NULL;
}

static CodeAddress get_multicast_invoke(Type *type) {
    Method *thunk;
    Error error;
    return corelib_check(delegate_multicast_thunk(type, &thunk, &error), &error) ? method_entry_point(thunk) : 0;
}

static Method *target_method(Object *delegate) {
    if (DELEGATE_COUNT(delegate) != 0)
        return get_invoke_method(object_type(delegate));
    bool unboxes;
    CodeAddress auxiliary = DELEGATE_AUXILIARY(delegate);
    return method_from_entry_point(auxiliary != 0 ? auxiliary : DELEGATE_CODE(delegate), &unboxes);
}

static void find_method_handle(Object **delegate, Object **result) {
    Error error;
    corelib_check(method_object(target_method(*delegate), result, &error), &error);
}

static int32_t have_equal_methods(Object **left, Object **right) {
    return target_method(*left) == target_method(*right);
}

NATIVE_ENTRIES(delegates, {"construct_delegate", construct_delegate}, {"Delegate_BindToMethodInfo", bind_to_method},
               {"Delegate_BindToMethodName", bind_to_name}, {"Delegate_FindMethodHandle", find_method_handle},
               {"Delegate_InternalEqualMethodHandles", have_equal_methods},
               {"Delegate.GetInvokeMethod", get_invoke_method}, {"Delegate.GetMulticastInvoke", get_multicast_invoke});
