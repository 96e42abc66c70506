// dispatch_cell.h: remembers, for one interface or generic virtual call site, which class it last saw and which code
// that class calls. The site compares the receiver's class with `entry->receiver`, and calls `entry->target` if they
// are equal and HELPER_DISPATCH_MISS if not.
//
// Invariants:
//   - A cell always points at an entry, below 2 GB, whose class never changes, so a reader never sees a class paired
//   with
//     another class's code. An unresolved or general cell points at an entry that matches no class.
#pragma once

#include "code/code_info.h"

typedef struct DispatchEntry {
    uint32_t receiver;
    CodeAddress target;
} DispatchEntry;

typedef struct {
    DispatchEntry *entry;
    Method *declared;
    uint32_t misses;
} DispatchCell;

// A per-run cell for a site in code of this tier.
DispatchCell *dispatch_cell_create(Tier tier, Method *declared);
