// call_plan.h: the conversions of one signature, and the stubs that apply them around a call in either direction.
#pragma once

#include "interop/conversion_code.h"

typedef struct {
    bool is_wide;
    bool sets_last_error;
    bool returns_status; // PreserveSig is off: C returns an HRESULT, and the result through a last pointer.
    bool is_unconverted; // The assembly has DisableRuntimeMarshallingAttribute.
} CallOptions;

// A parameter or the result.
typedef struct {
    const Conversion *conversion; // Of the value itself, also when it is passed by reference. NULL for void.
    Type *carrier;                // Likewise.
    bool is_by_reference, is_in, is_out;
} Passing;

typedef struct {
    CallOptions options;
    Signature *managed;
    Signature *native; // Static and managed in form, but with only the types that C has.
    Passing result, *parameters;
} CallPlan;

// `declared` is the method whose parameters' attributes apply. The plan's lists go in the arena.
MUST_USE bool call_plan_make(Arena *arena, Method *declared, Signature *signature, CallOptions options, CallPlan *plan,
                             Error *error);
// Whether C can be called with the managed arguments as they are.
bool call_plan_is_direct(const CallPlan *plan);
// The plan's native signature, for `calli` and for methods that C calls.
Signature *call_plan_unmanaged_signature(const CallPlan *plan);

// Each emits a whole body. The first calls `import`, or else the function in the delegate `this`, or else the one in
// the last argument. The second is a method that C calls: it invokes the delegate whose callback this thread entered
// last.
MUST_USE bool emit_call_to_native(IlBuilder *builder, const CallPlan *plan, Method *import, Error *error);
MUST_USE bool emit_call_from_native(IlBuilder *builder, const CallPlan *plan, Method *invoke, Error *error);

// For both: sets the site's count from SizeConst and from the parameter that SizeParamIndex names, which is found in
// the managed or the native places of `sites`.
void emit_declared_count(IlBuilder *builder, const CallPlan *plan, const Site *site, const Site *sites, bool is_native);
