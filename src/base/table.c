#include "base/table.h"

#include "base/region.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SMALLEST_CAPACITY = 16 };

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
    TableStorage *storage = region_allocate(REGION_SAVED_DATA, sizeof *storage + capacity * sizeof(uint64_t), 8);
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
