// object.h: the layout of managed objects.
#pragma once

#include "types/type.h"

struct Object {
    uint32_t type; // The address of its Type.
    uint32_t sync; // A thin lock, an identity hash or a sync-block index; zero at first.
};

typedef struct {
    Object header;
    int32_t length;
    uint16_t units[]; // With a zero after the last.
} String;

// In an array that is not a vector, `data` starts with the lengths and then the lower bounds, as int32_t.
typedef struct {
    Object header;
    uint32_t length; // Of all dimensions together.
    uint32_t padding;
    char data[];
} Array;

static inline Type *object_type(const Object *object) {
    return (Type *)(uintptr_t)object->type;
}

// The first field; in a box, the value.
static inline void *object_fields(Object *object) {
    return object + 1;
}

static inline void *array_data(Array *array) {
    return (char *)array + object_type(&array->header)->allocation_size;
}

// An lvalue for the field at a byte offset from the object. Store references with heap_store.
#define OBJECT_FIELD(type, object, offset) (*(type *)((char *)(object) + (offset)))

// The bytes that an array or string occupies. The extra byte keeps a pointer just past the end inside the object; a
// string's terminator does that already.
static inline size_t array_unaligned_size(const Type *type, size_t length) {
    size_t tail = type->kind == KIND_CLASS ? 2 : 1;
    return type->allocation_size + length * (type->flags & 0xFFFF) + tail;
}

static inline size_t array_allocation_size(const Type *type, size_t length) {
    return align_up(array_unaligned_size(type, length), 8);
}
