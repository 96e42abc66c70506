// dispatch_cell.h: remembers, for one interface or generic virtual call site, which class it last saw and which code
// that class calls. The site compares the receiver's class with `entry->receiver`, and calls `entry->target` if they
// are equal and HELPER_DISPATCH_MISS if not. A cell goes from unresolved, to one class, to general: then the miss
// helper finds the target in a hash table that all general sites of the declared method share.
//
// Invariants:
//   - A cell always points at an entry, below 2 GB, whose class never changes, so a reader never sees a class paired
//     with another class's code. An unresolved or general cell points at an entry that matches no class.
//   - A table's slot changes only when its class has been unloaded, and outgrown tables stay valid.
//   - An entry names only a class that the site's zone keeps alive; any other makes the cell general.
#pragma once

#include "code/code_info.h"

typedef struct DispatchEntry {
    uint32_t receiver;
    uint32_t selector; // The address of what all sites of the declared method share.
    CodeAddress target;
} DispatchEntry;

// Probing starts ((class * DISPATCH_HASH_FACTOR) >> DISPATCH_HASH_SHIFT) & byte_mask bytes into `slots`, and goes up
// without wrapping; the last slot is always empty.
typedef struct {
    uint32_t byte_mask;
    uint32_t count;
    struct {
        uint32_t receiver, target;
    } slots[];
} DispatchTable;

#define DISPATCH_HASH_FACTOR 0x61C88647
#define DISPATCH_HASH_SHIFT 13

typedef struct {
    DispatchEntry *entry;
    uint32_t table; // The address of a DispatchTable once the cell is general; zero until then.
    uint32_t misses;
} DispatchCell;

// A per-run cell for a site in code that lies beside `owner`.
DispatchCell *dispatch_cell_create(const void *owner, Method *declared);
Method *dispatch_cell_declared(const DispatchCell *cell);

// Records that a receiver of this class missed the cell and reaches `target`, which has code.
void dispatch_cell_record_miss(DispatchCell *cell, const Type *receiver, Method *target);
