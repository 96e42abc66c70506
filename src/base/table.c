#include "base/table.h"

#include "base/arena.h"
#include "base/lock.h"
#include "base/region.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SMALLEST_CAPACITY = 16 };

// The saved tables that hold transient records.
static Lock mixed_lock;
static Arena mixed_arena;
static LIST_OF(Table *) mixed_tables;

static bool is_saved(const Table *table) {
    return region_contains(REGION_SAVED_DATA, (uintptr_t)table);
}

uint32_t hash_text(const char *text) {
    return (uint32_t)XXH3_64bits(text, strlen(text));
}

static void place(TableStorage *storage, uint64_t entry) {
    uint32_t index = hash_combine(0, entry >> 32);
    while (storage->entries[index & storage->mask] != 0)
        index++;
    STORE_RELEASE(storage->entries[index & storage->mask], entry);
    storage->count++;
}

static bool has_room(size_t capacity, size_t count) {
    return count * 4 <= capacity * 3;
}

void table_reserve(Table *table, uint32_t count) {
    const TableStorage *old = table->storage;
    size_t old_capacity = old == NULL ? 0 : (size_t)old->mask + 1;
    size_t needed = (size_t)count + (old == NULL ? 0 : old->count);
    if (old != NULL && has_room(old_capacity, needed))
        return;

    size_t capacity = SMALLEST_CAPACITY;
    while (!has_room(capacity, needed))
        capacity *= 2;
    TableStorage *storage = region_beside(is_saved(table) ? NULL : joint_owner(table, TRANSIENT_OWNER),
                                          sizeof *storage + capacity * sizeof(uint64_t), 8);
    storage->mask = (uint32_t)capacity - 1;
    for (size_t index = 0; index < old_capacity; index++)
        if (old->entries[index] != 0)
            place(storage, old->entries[index]);
    STORE_RELEASE(table->storage, storage);
}

void table_add(Table *table, uint32_t key, uintptr_t value) {
    ASSERT(value != 0 && value <= UINT32_MAX);
    table_reserve(table, 1);
    place(table->storage, (uint64_t)key << 32 | value);
}

static void note_mixed(Table *table) {
    lock_acquire(&mixed_lock);
    uint32_t index = 0;
    while (index < mixed_tables.count && mixed_tables.items[index] != table)
        index++;
    if (index == mixed_tables.count)
        LIST_PUSH(&mixed_arena, mixed_tables, table);
    lock_release(&mixed_lock);
}

void table_add_record(Table *table, uint32_t key, const void *record) {
    table_add(table, key, (uintptr_t)record);
    if (UNLIKELY(is_transient(record)) && is_saved(table))
        note_mixed(table);
}

// Places every entry anew. No search passes a free place, so after one each entry can only move back.
static void drop_transient_records(TableStorage *storage) {
    uint32_t start = 0;
    while (storage->entries[start] != 0)
        start++;
    storage->count = 0;
    for (uint32_t step = 1; step <= storage->mask; step++) {
        uint64_t *place_held = &storage->entries[(start + step) & storage->mask], entry = *place_held;
        *place_held = 0;
        if (entry != 0 && !is_transient((const void *)(uintptr_t)(uint32_t)entry))
            place(storage, entry);
    }
}

void tables_drop_transient_records(void) {
    for (uint32_t index = 0; index < mixed_tables.count; index++)
        drop_transient_records(mixed_tables.items[index]->storage);
}
