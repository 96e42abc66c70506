#include "heap/immortal.h"

#include "base/lock.h"
#include "base/memory.h"
#include "base/region.h"
#include "base/table.h"
#include "base/zone.h"
#include "heap/handle.h"
#include "heap/heap.h"
#include "threads/thread.h"
#include "types/known.h"

#include <xxhash.h>

enum { FIRST_CAPACITY = 256 };

// A literal is immortal; a string that the program interned stays in the heap, behind a handle. So does one that
// only the literals of zones have asked for, which is forgotten with the last of them.
typedef struct {
    uint32_t hash, length;
    String *immortal;
    Handle *handle;
    size_t zone_literal_count; // Zero if the entry is for good.
} InternEntry;

// Optimized code holds the addresses of literals and RuntimeTypes, and is saved. So each has a place in the per-run
// range, where every run that needs the object makes it.
typedef struct {
    Table of_literals; // By the hash of the text: LiteralPlace.
    Table of_types;
} Places;

typedef struct {
    const void *units;
    uint32_t length, place;
} LiteralPlace;

static Lock intern_lock;     // Guards the places too.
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

static Places *places(void) {
    static Places *root;
    if (root == NULL)
        root = region_root("places of immortal objects", sizeof(Places));
    return root;
}

static String *literal_place(const Literal *literal, uint32_t hash, size_t size) {
    TableCursor cursor = table_search(&places()->of_literals, hash);
    LiteralPlace *known;
    while ((known = (LiteralPlace *)table_next(&cursor)) != NULL) {
        if (known->length == literal->length &&
            (known->length == 0 || memcmp(known->units, literal->units, (size_t)known->length * 2) == 0))
            return (String *)(uintptr_t)known->place;
    }
    String *place = region_state_beside(zone_of(literal) != NULL ? TRANSIENT_OWNER : literal, size, 8);
    if (is_transient(place))
        return place;
    known = SAVED_NEW(LiteralPlace);
    *known = (LiteralPlace){literal->units, literal->length, (uint32_t)(uintptr_t)place};
    table_add(&places()->of_literals, hash, (uintptr_t)known);
    return place;
}

static Object *type_place(const Type *type, size_t size) {
    if (is_transient(type))
        return type->state->runtime_type != NULL ? type->state->runtime_type : region_state_beside(type, size, 8);
    uintptr_t place = table_find(&places()->of_types, (uint32_t)(uintptr_t)type);
    if (place == 0) {
        place = (uintptr_t)region_state_beside(type, size, 8);
        table_add(&places()->of_types, (uint32_t)(uintptr_t)type, place);
    }
    return (Object *)place;
}

static bool is_taken(const InternEntry *entry) {
    return entry->immortal != NULL || entry->handle != NULL;
}

static void grow_table(void) {
    size_t new_capacity = MAXIMUM(capacity * 2, FIRST_CAPACITY);
    InternEntry *grown = memory_allocate(new_capacity * sizeof *grown);
    for (size_t index = 0; index < capacity; index++) {
        if (!is_taken(&entries[index]))
            continue;
        size_t place = entries[index].hash;
        while (is_taken(&grown[place & (new_capacity - 1)]))
            place++;
        grown[place & (new_capacity - 1)] = entries[index];
    }
    memory_free(entries);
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

static String *intern_literal(const Literal *literal) {
    Type *type = string_type();
    lock_acquire(&intern_lock);
    InternEntry *entry = find_entry(literal->units, literal->length, true);
    if (!is_taken(entry)) {
        entry->immortal = literal_place(literal, entry->hash, array_allocation_size(type, literal->length));
        entry->immortal->header.type = (uintptr_t)type;
        entry->immortal->length = literal->length;
        if (literal->length != 0)
            memcpy(entry->immortal->units, literal->units, (size_t)literal->length * 2);
        entry_count++;
    }
    entry->zone_literal_count = 0;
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
    if (add)
        entry->zone_literal_count = 0;
    String *interned = entry_string(entry, false);
    lock_release(&intern_lock);
    return interned;
}

// Closes the gap, so that every later entry of the run is still found.
static void remove_entry(InternEntry *entry) {
    size_t mask = capacity - 1, gap = (size_t)(entry - entries);
    for (size_t place = (gap + 1) & mask; is_taken(&entries[place]); place = (place + 1) & mask) {
        if (((place - entries[place].hash) & mask) >= ((place - gap) & mask)) {
            entries[gap] = entries[place];
            gap = place;
        }
    }
    entries[gap] = (InternEntry){0};
    entry_count--;
}

static void release_zone_literal(uintptr_t address, UNUSED uintptr_t unused) {
    const String *string = (const String *)address;
    lock_acquire(&intern_lock);
    InternEntry *entry = find_entry(string->units, (size_t)string->length, false);
    if (entry->zone_literal_count != 0 && --entry->zone_literal_count == 0) {
        handle_free(entry->handle);
        remove_entry(entry);
    }
    lock_release(&intern_lock);
}

// The string lies in the heap, so that holding it does not keep the zone alive.
static String *intern_zone_literal(const Literal *literal) {
    String *string = (String *)heap_new_array_with_flags(string_type(), literal->length, HEAP_ARRAY_PINNED);
    if (string == NULL)
        return intern_literal(literal);
    memcpy(string->units, literal->units, literal->length * sizeof(uint16_t));
    lock_acquire(&intern_lock);
    InternEntry *entry = find_entry(string->units, literal->length, false);
    if (!is_taken(entry) || entry->zone_literal_count != 0) {
        entry_count += !is_taken(entry);
        if (entry->zone_literal_count++ == 0)
            entry->handle = handle_new(HANDLE_PINNED, &string->header);
        zone_on_release(zone_of(literal), release_zone_literal, (uintptr_t)entry->handle->target, 0);
    }
    string = entry_string(entry, true);
    lock_release(&intern_lock);
    return string;
}

String *literal_string(const Literal *literal) {
    String *string = (String *)LOAD_ACQUIRE(*literal->slot);
    if (string == NULL) {
        string =
            zone_of(literal) != NULL && current_thread != NULL ? intern_zone_literal(literal) : intern_literal(literal);
        STORE_RELEASE(*literal->slot, &string->header);
    }
    return string;
}

uint32_t type_object_handle_offset;

Object *type_object(Type *type) {
    Object *existing = LOAD_ACQUIRE(type->state->runtime_type);
    if (existing != NULL)
        return existing;
    Type *runtime_type = known_type(KNOWN_RUNTIME_TYPE);
    uint32_t offset = CORELIB_OFFSET("System.RuntimeType", "m_handle");
    lock_acquire(&intern_lock);
    type_object_handle_offset = offset;
    Object *object = type_place(type, runtime_type->allocation_size);
    object->type = (uintptr_t)runtime_type;
    OBJECT_FIELD(uintptr_t, object, offset) = type_handle(type);
    STORE_RELEASE(type->state->runtime_type, object);
    lock_release(&intern_lock);
    return object;
}
