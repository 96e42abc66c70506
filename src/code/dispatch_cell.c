#include "code/dispatch_cell.h"

#include "base/lock.h"
#include "base/region.h"
#include "base/statistics.h"
#include "base/zone.h"
#include "code/method_code.h"

enum {
    // A site that has been bound this often goes general at its next miss.
    MAXIMUM_BINDINGS = 3,
    FIRST_TABLE_SIZE = 32,
    LARGEST_TABLE_SIZE = 1 << (29 - DISPATCH_HASH_SHIFT),
    // Tables are kept sparse, since a second probe usually costs a mispredicted branch.
    SLOTS_PER_CLASS = 4,
    OVERFLOW_SLOTS = 8,
    SLOT_SIZE = 8,
    UNLOADED_CLASS = 1,
};

typedef struct {
    DispatchEntry unbound;
    Method *declared;
    DispatchTable **table; // Per-run.
} Selector;

static Lock dispatch_lock;

static uint32_t low_address(const void *pointer) {
    return (uint32_t)(uintptr_t)pointer;
}

static Selector *selector_of(Method *declared) {
    static Table *selectors;
    lock_acquire(&dispatch_lock);
    if (selectors == NULL)
        selectors = region_root("dispatch selectors", sizeof(Table));
    Table *table = table_beside(declared, ZONE_SELECTORS, selectors);
    Selector *selector = (Selector *)table_find(table, low_address(declared));
    if (selector == NULL) {
        selector = NEW_BESIDE(declared, Selector);
        *selector = (Selector){{.selector = low_address(selector)}, declared, STATE_BESIDE(declared, DispatchTable *)};
        table_add_record(table, low_address(declared), selector);
    }
    lock_release(&dispatch_lock);
    return selector;
}

static Selector *cell_selector(const DispatchCell *cell) {
    return (Selector *)(uintptr_t)LOAD_ACQUIRE(cell->entry)->selector;
}

DispatchCell *dispatch_cell_create(const void *owner, Method *declared) {
    DispatchCell *cell = STATE_BESIDE(owner, DispatchCell);
    per_run_set_initial((uintptr_t *)&cell->entry, (uintptr_t)&selector_of(declared)->unbound);
    return cell;
}

Method *dispatch_cell_declared(const DispatchCell *cell) {
    return cell_selector(cell)->declared;
}

static void set_target(uint32_t *word, Method *target) {
    if (type_has(target->owner, TRAIT_VALUE_TYPE))
        STORE_RELEASE(*word, (uint32_t)method_unboxing_entry_point(target));
    else
        method_add_follower(target, word);
}

static void bind_to_class(DispatchCell *cell, const Type *receiver, Method *target) {
    DispatchEntry *entry = region_beside(joint_owner(cell, TRANSIENT_OWNER), sizeof *entry, sizeof *entry);
    entry->receiver = low_address(receiver);
    entry->selector = cell->entry->selector;
    set_target((uint32_t *)&entry->target, target);
    STORE_RELEASE(cell->entry, entry);
    if (cell->misses++ == 0)
        statistic_add(STATISTIC_DISPATCH_ONE_CLASS, 1);
}

static uint32_t table_size(const DispatchTable *table) {
    return table->byte_mask / SLOT_SIZE + 1;
}

static DispatchTable *table_create(const Selector *selector, uint32_t size) {
    DispatchTable *table = region_beside(joint_owner(selector, TRANSIENT_OWNER),
                                         sizeof *table + (size + OVERFLOW_SLOTS + 1) * SLOT_SIZE, SLOT_SIZE);
    table->byte_mask = (size - 1) * SLOT_SIZE;
    return table;
}

static uint64_t serial_at(uintptr_t address) {
    const Zone *zone = zone_of((const void *)address);
    return zone != NULL ? zone->serial : 0;
}

// The table may have gone first, with a zone of its own.
static void withdraw_class(uintptr_t word, uintptr_t table_serial) {
    if (serial_at(word) == table_serial)
        STORE_RELEASE(*(uint32_t *)word, UNLOADED_CLASS);
}

// A slot that may be withdrawn follows no method, or it could not be used again.
static void fill_slot(DispatchTable *table, uint32_t index, uint32_t receiver, Method *target) {
    Zone *zone = zone_of((const Type *)(uintptr_t)receiver);
    uint32_t *word = &table->slots[index].receiver;
    if (zone_covers(zone_of(table), zone)) {
        set_target(&table->slots[index].target, target);
    } else {
        bool unboxes = type_has(target->owner, TRAIT_VALUE_TYPE);
        table->slots[index].target =
            (uint32_t)(unboxes ? method_unboxing_entry_point(target) : method_entry_point(target));
        zone_on_release(zone, withdraw_class, (uintptr_t)word, serial_at((uintptr_t)word));
    }
    STORE_RELEASE(*word, receiver);
}

// False if the table has no room.
static bool table_insert(DispatchTable *table, uint32_t receiver, Method *target) {
    uint32_t index = ((receiver * DISPATCH_HASH_FACTOR) >> DISPATCH_HASH_SHIFT & table->byte_mask) / SLOT_SIZE;
    for (; table->slots[index].receiver > UNLOADED_CLASS; index++) {
        if (table->slots[index].receiver == receiver)
            return true;
    }
    uint32_t size = table_size(table);
    if (table->slots[index].receiver == 0) {
        if (index == size + OVERFLOW_SLOTS || (table->count * SLOTS_PER_CLASS >= size && size < LARGEST_TABLE_SIZE))
            return false;
        table->count++;
    }
    fill_slot(table, index, receiver, target);
    return true;
}

// A larger table starts empty, and later misses fill it again.
static void add_to_general(DispatchCell *cell, const Type *receiver, Method *target) {
    Selector *selector = cell_selector(cell);
    DispatchTable **table = selector->table;
    if (*table == NULL)
        *table = table_create(selector, FIRST_TABLE_SIZE);
    while (!table_insert(*table, low_address(receiver), target) && table_size(*table) < LARGEST_TABLE_SIZE)
        *table = table_create(selector, table_size(*table) * 2);
    if (cell->table == 0)
        statistic_add(STATISTIC_DISPATCH_GENERAL, 1);
    STORE_RELEASE(cell->table, low_address(*table));
    STORE_RELEASE(cell->entry, &selector->unbound);
}

void dispatch_cell_record_miss(DispatchCell *cell, const Type *receiver, Method *target) {
    lock_acquire(&dispatch_lock);
    if (cell->misses < MAXIMUM_BINDINGS && cell->table == 0 && zone_covers(zone_of(cell), zone_of(receiver)))
        bind_to_class(cell, receiver, target);
    else
        add_to_general(cell, receiver, target);
    lock_release(&dispatch_lock);
}
