// thunks.h: small hidden methods that pass their arguments on, and the table that keeps one stub for each purpose.
// Any thread may call these; none runs managed code.
#pragma once

#include "types/il_builder.h"

// What a remembered stub is for. Comments give its key.
typedef enum {
    STUB_STATIC_DELEGATE,              // The target.
    STUB_OPEN_DELEGATE,                // The target.
    STUB_INVOKE_METHOD,                // The delegate type.
    STUB_MULTICAST,                    // The delegate type.
    STUB_NATIVE_DELEGATE,              // The delegate type.
    STUB_CALLBACK,                     // The delegate type.
    STUB_NATIVE_LAYOUT,                // The type.
    STUB_UNMANAGED_CALL,               // The signature.
    STUB_INTERNAL_CALL,                // The signature.
    STUB_ARRAY_FACTORY,                // The constructor.
    STUB_ARRAY_ADDRESS,                // The array type.
    STUB_FUNCTION_POINTER,             // The method that a host calls.
    STUB_ACTIVATION,                   // The type.
    STUB_IMPORT,                       // The signature. This and the next seven, by the options of the call.
    STUB_REFLECTION = STUB_IMPORT + 8, // This and the values above it are for reflection's stubs.
} StubKind;

// The stub, or any other saved record, remembered for a key; or NULL. It takes no lock.
void *stub_find(const void *key, uint32_t kind);
// Returns the stub that is now remembered, which is another's if that thread was first.
void *stub_remember(const void *key, uint32_t kind, void *stub);

// What a delegate to a static method calls: an instance method that ignores `this` and calls the target with the rest.
MUST_USE bool method_static_delegate_thunk(Method *target, Method **thunk, Error *error);
// The same for an open delegate to an instance method, whose first parameter is the target's `this`. A virtual target
// is called virtually.
MUST_USE bool method_open_delegate_thunk(Method *target, Method **thunk, Error *error);

// What an unmanaged `calli` in `caller` must call instead, so that its arguments are marshalled: a static method that
// takes them and then the function pointer. NULL if they surely go as they are. The interop layer makes its body.
Method *method_unmanaged_call_thunk(const Method *caller, Signature *signature);
// Whether a signature has only numbers and pointers, which are the same to C.
bool signature_is_plain(const Signature *signature);
bool assembly_disables_marshalling(const Assembly *assembly);

// A static InternalCall whose C function is the entry of this name in a NATIVE_ENTRIES table: how a stub calls C.
Method *method_create_internal_call(const char *entry_name, Signature *signature);
// The same, but made once. No two entries that are asked for this way may share a signature.
Method *method_shared_internal_call(const char *entry_name, Signature *signature);
