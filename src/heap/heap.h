// heap.h: allocation, and stores of references, for C code and as a contract with the compiler.
//
// Inline allocation, for an object with no finalizer and at most HEAP_INLINE_ALLOCATION_LIMIT bytes:
//       object = gs:[allocation_next]; end = object + size; if (end > gs:[allocation_end]) call the helper;
//       store the header and any length; gs:[allocation_next] = end
// The last store commits. A thread stopped before it restarts at the first instruction, so the sequence leaves its
// inputs intact and is listed in the code's side table. The memory is already zero.
//
// The write barrier follows the store, and keeps the value in its register until it is done, which pins it:
//       if (value - gs:[young_start] < gs:[young_size] && address - gs:[old_start] < gs:[old_size])
//           ((uint8_t *)gs:[cards])[(address - gs:[old_start]) >> HEAP_CARD_SHIFT] = 1;
// During background marking young_size covers the old space too; see background.h.
// Any collection may promote any object that no stack points at. An object that a register or stack has pointed at ever
// since its inline allocation is still young, so stores into it need no barrier. Statics are roots and need none
// either.
#pragma once

#include "heap/object.h"

enum { HEAP_CARD_SHIFT = 9, HEAP_INLINE_ALLOCATION_LIMIT = 8192 };

// As on stock, where a program can tell: an object of this size always counts as of the oldest generation.
enum { LARGE_OBJECT_SIZE = 85000 };

typedef struct {
    // The value of a runtimeconfig property such as "System.GC.HeapHardLimit", or NULL. The host sets it; may be NULL.
    const char *(*find_setting)(const char *name);
    // Called after a collection that left objects to finalize, with no lock held. May be NULL.
    void (*finalizers_ready)(void);
} HeapHooks;

extern HeapHooks heap_hooks;

// Reserves the address space, and touches none of it. Comes before the first thread attaches.
void heap_initialize(void);
// Whether a forked child gets a copy of the heap, as it does at first. Making one takes time by the heap's size.
void heap_set_inherited(bool is_inherited);

// For loaded types, in managed mode. Each returns NULL when memory has run out, and may collect.
Object *heap_new_object(Type *type);              // Registers a finalizer if the type has one.
Array *heap_new_array(Type *type, size_t length); // The caller fills in the bounds of an array that is not a vector.
String *heap_new_string(size_t length);

enum { LONGEST_STRING = 0x3FFFFFDF };

enum { HEAP_ARRAY_UNINITIALIZED = 0x10, HEAP_ARRAY_PINNED = 0x40 }; // As CoreLib's GC_ALLOC_FLAGS.
Array *heap_new_array_with_flags(Type *type, size_t length, unsigned flags);

// Stores with the barrier. The destination may be anywhere, in the heap or not.
void heap_store(Object **slot, Object *value);
// The barrier alone, after an atomic operation has stored `value`.
void heap_barrier(Object **slot, Object *value);
// As memmove, for memory that may hold references: whole pointers, with the barrier.
void heap_move_with_references(void *destination, const void *source, size_t size);
// As memset to zero, by whole pointers.
void heap_clear_words(void *destination, size_t count);
// Stores the value in each slot, with the barrier.
void heap_fill_references(Object **slots, size_t count, Object *value);

// The class (NULL for null) and the length (0 unless it has one) of the object in a root slot. Any thread may call it,
// attached or not. It waits for any collection.
void heap_peek(Object *const *slot, Type **type, uint32_t *length);
