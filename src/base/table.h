// table.h: a hash table that maps 32-bit keys to non-zero 32-bit values: numbers, or addresses below 2 GB. Its entries
// are saved if the Table itself is in saved data. A key may be a hash and may repeat; the caller then tells the values
// apart.
//
// Invariants:
//   - Readers take no lock. Writers exclude each other by a lock of the caller's.
//   - Nothing is removed, and outgrown storage stays readable.
#pragma once

#include "base/base.h"

typedef struct {
    uint32_t mask;
    uint32_t count;
    uint64_t entries[]; // The key above the value; zero is free.
} TableStorage;

// All zero is empty.
typedef struct {
    TableStorage *storage;
} Table;

typedef struct {
    const TableStorage *storage;
    uint32_t key, index;
} TableCursor;

static inline uint32_t hash_combine(uint32_t hash, uintptr_t word) {
    return (uint32_t)((((uint64_t)hash << 32 ^ word) * 0x9E3779B97F4A7C15U) >> 32) + hash;
}

uint32_t hash_text(const char *text);

static inline TableCursor table_search(const Table *table, uint32_t key) {
    return (TableCursor){LOAD_ACQUIRE(table->storage), key, hash_combine(0, key)};
}

// The next value under the cursor's key, or 0.
static inline uintptr_t table_next(TableCursor *cursor) {
    if (cursor->storage == NULL)
        return 0;
    for (;;) {
        uint64_t entry = LOAD_ACQUIRE(cursor->storage->entries[cursor->index++ & cursor->storage->mask]);
        if (entry == 0 || entry >> 32 == cursor->key)
            return (uint32_t)entry;
    }
}

// The value of a key that does not repeat, or 0.
static inline uintptr_t table_find(const Table *table, uint32_t key) {
    TableCursor cursor = table_search(table, key);
    return table_next(&cursor);
}

// Makes room for `count` more entries. Until that room is used up, values of one key are found in the order of adding.
void table_reserve(Table *table, uint32_t count);
void table_add(Table *table, uint32_t key, uintptr_t value);
// The same, for a table whose values are all addresses. One that is transient stays out of the cache file.
void table_add_record(Table *table, uint32_t key, const void *record);
// Takes those out, in a copy of the process that is about to be saved.
void tables_drop_transient_records(void);
