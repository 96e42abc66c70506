// handle_groups.h: how the handles are stored, for the files that make them and trace them.
//
// Handles lie in one table, in groups. A group serves one pool of kinds, so a pass of the collector skips the kinds
// that it has no use for. A flag for each group says whether it may refer to a young object, so a minor collection
// skips the rest. As with cards, the flag is set after the store, while the object is still pinned.
#pragma once

#include "heap/handle_table.h"

enum { GROUP_SIZE = 64 };

// A handle changes its kind only within its pool.
typedef enum __attribute__((packed)) {
    POOL_STRONG,
    POOL_WEAK,
    POOL_DEPENDENT,
    POOL_FINALIZABLE,
    POOL_COUNT
} HandlePool;

enum { ALL_POOLS = (1 << POOL_COUNT) - 1 };

typedef struct HandleGroup {
    uint64_t used;                 // A bit for each handle.
    struct HandleGroup *next_open; // Every group that has room is in a list.
    HandlePool pool;
} HandleGroup;

typedef struct {
    Handle *handles;
    HandleGroup *groups;
    uint8_t *has_young; // By group.
    size_t group_count;
} HandleTable;

extern HandleTable handle_table;

// After a full collection: lets any pool have the empty groups, and gives back those at the table's end.
void handles_regroup(void);

// For the finalizable handle of a dead object, in a collection. Queues the object or frees the handle, and says whether
// it queued it.
bool finalizer_queue(Handle *handle);
