// c_signature.h: how a method looks to C, for function pointers and internal calls. include/brisk.h gives the rules.
#pragma once

#include "host/embed/embed.h"

// The managed types of a method's arguments, `this` first, which for a struct is a byref.
TypeList c_signature_arguments(Arena *arena, Method *method, const Signature *signature);
// A static signature with native integers for references and byrefs. `this` is a handle if `boxes_this` is set.
MUST_USE bool c_signature_make(Arena *arena, Method *method, bool boxes_this, Signature *result, Error *error);

// Replaces the handle on top of the stack by its object, which must be of this type.
void emit_object_of_handle(IlBuilder *builder, Type *type);
// Calls a NATIVE_ENTRIES function of one argument. `made` keeps the method, so that unloading leaves none behind.
void emit_entry_call(IlBuilder *builder, Method **made, const char *name, Type *result, Type *parameter);
