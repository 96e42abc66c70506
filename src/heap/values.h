// values.h: strings, boxes and arrays for C code. All of it needs an attached thread in managed mode, and may collect.
// Failures are ERROR_OUT_OF_MEMORY, or a type that does not load.
#pragma once

#include "heap/heap.h"

MUST_USE bool string_from_utf16(const uint16_t *units, size_t length, String **result, Error *error);
MUST_USE bool string_from_utf8_bytes(const char *text, size_t byte_count, String **result, Error *error);
// A null pointer gives a null string, and the reverse.
MUST_USE bool string_from_utf8(const char *text, String **result, Error *error);
char *string_to_utf8(Arena *arena, const String *string);

// Of UTF-16 text that ends with a zero, which is how QCalls pass strings. A null pointer converts to one.
size_t utf16_length(const uint16_t *units);
char *utf16_text_to_utf8(Arena *arena, const uint16_t *units);

// A zeroed instance or box. No constructor runs, of the object or of its class.
MUST_USE bool object_new(Type *type, Object **result, Error *error);

// Copies a variable of a loaded type to anywhere, with the write barrier.
void value_copy(Type *type, void *destination, const void *source);
// As `box`: a reference is itself, and a Nullable<T> becomes null or a box of T.
MUST_USE bool value_box(Type *type, const void *value, Object **result, Error *error);
// As `unbox.any` with a loaded type, for an object that is known to fit. Null gives the default value.
void value_unbox(Type *type, Object *object, void *destination);

MUST_USE bool vector_new(Type *element, size_t length, Array **result, Error *error);
// An array of any rank. `lower_bounds` may be NULL. Bad bounds fail with stock's exceptions.
MUST_USE bool array_new(Type *type, const int32_t *lengths, const int32_t *lower_bounds, Array **result, Error *error);
// Stores into a vector of references, with the barrier and with no checks.
static inline void vector_store(Array *vector, size_t index, void *object) {
    heap_store((Object **)vector->data + index, object);
}
