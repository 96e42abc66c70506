// embed.h: what the files behind include/brisk.h share.
//
// Invariants:
//   - Outside these functions, a host's thread is in native mode or not attached, and so never delays a collection.
//   - A BriskObject is the address of a slot that holds a reference: a strong Handle, or a slot in the frame of an
//     internal call. BriskAssembly, BriskType, BriskMethod and BriskField are the runtime's own records.
#pragma once

#include "brisk.h"
#include "corelib/reflection/internal.h"
#include "engine/entry_frame.h"
#include "host/cache/cache.h"
#include "inspect/member_text.h"

// One call of the API, in managed mode.
typedef struct {
    EntryFrame entry;
    bool is_entered;
    Object *thrown; // By the internal call that this call is inside of.
    BriskError **report;
    Arena arena;
    Error error;
} ApiCall;

// These take the frame of the API function, where stack walks leave the runtime's chain of frames.
MUST_USE bool api_enter(ApiCall *call, void *frame, BriskError **report);
void api_leave(ApiCall *call);
// Hands `call->error` to the host.
void api_report(ApiCall *call);

// Starts an API function: declares `call`, which ends with the function. Returns `failure` if the call cannot begin.
#define API_ENTER(report, failure)                               \
    __attribute__((cleanup(api_leave))) ApiCall call;            \
    if (!api_enter(&call, __builtin_frame_address(0), (report))) \
    return failure

// Yields whether the work succeeded, having reported `call.error` if not.
#define API_DID(work) ((work) || (api_report(&call), false))

// Fails by name if an argument is NULL.
#define API_NEEDS(argument) \
    ((argument) != NULL || error_set(&call.error, ERROR_ARGUMENT_NULL, "%s was given no %s", __func__, #argument))

CacheMode api_choose_cache_mode(void);
// Opens the API, and puts the thread that started the runtime in native mode.
void api_set_started(void);
// Does nothing if `report` is NULL. A pending exception needs managed mode, and is taken.
void api_report_error(BriskError **report, const Error *error);

static inline Object *api_object(const BriskObject *handle) {
    return handle == NULL ? NULL : *(Object *const *)handle;
}

BriskObject *api_handle(void *object);

// Converts into a zeroed variable of the type, which lies on the stack so that its references are seen.
MUST_USE bool value_from_host(Arena *arena, BriskValue value, Type *type, void *variable, Error *error);
MUST_USE bool value_to_host(Type *type, const void *variable, BriskValue *result, Error *error);
// The object behind a handle, which must be an instance of the type that owns the member.
MUST_USE bool api_target(Arena *arena, BriskObject *handle, Type *owner, const char *member, Object **result,
                         Error *error);
// Whether a loaded type's bytes mean the same to C.
static inline bool type_is_unmanaged(const Type *type) {
    return !type_is_reference(type) && type->kind != KIND_BYREF && type->reference_count == 0 &&
           !type_has(type, TRAIT_HAS_BYREFS);
}

// Loads the types in the signature. Fails for a class constructor, and for a static method without a body.
MUST_USE bool api_check_callable(Arena *arena, Method *method, Signature **signature, Error *error);

// These put the host's functions and folders behind the hooks that the start has set.
void internal_calls_set_hooks(void);
void host_assemblies_set_hooks(void);
