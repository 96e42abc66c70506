// immortal.h: the objects that stand for literals and types. They never move, so compiled code may hold their
// addresses. Any thread may call these, attached or not.
#pragma once

#include "heap/object.h"
#include "types/body.h"

// Interns the literal and fills its slot. If String.Intern had an equal string first, the result is that one, pinned
// for good in the heap: so a literal's address may need 64 bits.
String *literal_string(const Literal *literal);
// String.Intern and String.IsInterned, in managed mode: the interned equal of `string`. If there is none: with `add`,
// `string` itself, which becomes interned, and otherwise NULL.
String *string_intern_object(String *string, bool add);
// The RuntimeType of a loaded type.
Object *type_object(Type *type);

// Of RuntimeType.m_handle. It is set before the first such object is made.
extern uint32_t type_object_handle_offset;

static inline Type *type_from_object(Object *runtime_type) {
    return type_from_handle(OBJECT_FIELD(uintptr_t, runtime_type, type_object_handle_offset));
}
