#include "heap/immortal.h"

#include "base/lock.h"
#include "base/region.h"
#include "heap/handle.h"
#include "heap/heap.h"
#include "types/known.h"

#include <stdlib.h>
#include <xxhash.h>

enum { LONGEST_STRING = 0x3FFFFFDF, FIRST_CAPACITY = 256 };

// A literal is immortal; a string that the program interned stays in the heap, behind a handle.
typedef struct {
    uint32_t hash, length;
    String *immortal;
    Handle *handle;
} InternEntry;

static Lock intern_lock;
static InternEntry *entries; // Open addressing, at most half full.
static size_t entry_count, capacity;

static Type *string_type(void) {
    static Type *type;
    if (UNLIKELY(LOAD_ACQUIRE(type) == NULL))
        STORE_RELEASE(type, known_type(KNOWN_STRING));
    return type;
}

String *heap_new_string(size_t length) {
    return length > LONGEST_STRING ? NULL : (String *)heap_new_array(string_type(), length);
}

Object *heap_new_immortal(Type *type, size_t size) {
    Object *object = region_allocate(REGION_TRANSIENT_DATA, size, 8);
    object->type = (uintptr_t)type;
    return object;
}

static bool is_taken(const InternEntry *entry) {
    return entry->immortal != NULL || entry->handle != NULL;
}

static void grow_table(void) {
    size_t new_capacity = MAXIMUM(capacity * 2, FIRST_CAPACITY);
    InternEntry *grown = calloc(new_capacity, sizeof *grown);
    if (grown == NULL)
        fatal("out of memory for %zu interned strings", entry_count);
    for (size_t index = 0; index < capacity; index++) {
        if (!is_taken(&entries[index]))
            continue;
        size_t place = entries[index].hash;
        while (is_taken(&grown[place & (new_capacity - 1)]))
            place++;
        grown[place & (new_capacity - 1)] = entries[index];
    }
    free(entries);
    entries = grown;
    capacity = new_capacity;
}

// A caller that may not be attached cannot hold a string that moves, so it pins those that it looks at.
static String *entry_string(const InternEntry *entry, bool pins) {
    if (entry->handle == NULL)
        return entry->immortal;
    return (String *)(pins ? handle_pin(entry->handle) : entry->handle->target);
}

// The entry with these units, or else a free one that has their hash and length.
static InternEntry *find_entry(const void *units, size_t length, bool pins) {
    if (entry_count * 2 >= capacity)
        grow_table();
    uint32_t hash = XXH3_64bits(units, length * 2);
    for (size_t place = hash;; place++) {
        InternEntry *entry = &entries[place & (capacity - 1)];
        if (!is_taken(entry)) {
            *entry = (InternEntry){.hash = hash, .length = length};
            return entry;
        }
        if (entry->hash == hash && entry->length == length &&
            (length == 0 || memcmp(entry_string(entry, pins)->units, units, length * 2) == 0))
            return entry;
    }
}

String *string_intern(const uint16_t *units, size_t length, bool add) {
    Type *type = string_type();
    lock_acquire(&intern_lock);
    InternEntry *entry = find_entry(units, length, true);
    if (add && !is_taken(entry)) {
        entry->immortal = (String *)heap_new_immortal(type, array_allocation_size(type, length));
        entry->immortal->length = length;
        if (length != 0)
            memcpy(entry->immortal->units, units, length * 2);
        entry_count++;
    }
    String *string = entry_string(entry, true);
    lock_release(&intern_lock);
    return string;
}

String *string_intern_object(String *string, bool add) {
    lock_acquire(&intern_lock);
    InternEntry *entry = find_entry(string->units, string->length, false);
    if (add && !is_taken(entry)) {
        entry->handle = handle_new(HANDLE_STRONG, &string->header);
        entry_count++;
    }
    String *interned = entry_string(entry, false);
    lock_release(&intern_lock);
    return interned;
}

String *literal_string(const Literal *literal) {
    String *string = (String *)LOAD_ACQUIRE(*literal->slot);
    if (string == NULL) {
        string = string_intern(literal->units, literal->length, true);
        STORE_RELEASE(*literal->slot, &string->header);
    }
    return string;
}

static uintptr_t *handle_field(Object *runtime_type) {
    return &OBJECT_FIELD(uintptr_t, runtime_type, CORELIB_OFFSET("System.RuntimeType", "m_handle"));
}

Object *type_object(Type *type) {
    Object *existing = LOAD_ACQUIRE(type->state->runtime_type);
    if (existing != NULL)
        return existing;
    Type *runtime_type = known_type(KNOWN_RUNTIME_TYPE);
    Object *object = heap_new_immortal(runtime_type, runtime_type->allocation_size);
    *handle_field(object) = type_handle(type);
    bool is_first = __atomic_compare_exchange_n(&type->state->runtime_type, &existing, object, false, __ATOMIC_SEQ_CST,
                                                __ATOMIC_SEQ_CST);
    return is_first ? object : existing;
}

Type *type_from_object(Object *runtime_type) {
    return type_from_handle(*handle_field(runtime_type));
}
