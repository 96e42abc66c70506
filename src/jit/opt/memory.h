// memory.h: which accesses can overlap, and what memory is known to hold at a point in a walk over the graph.
#pragma once

#include "jit/opt/loops.h"

// The bytes at base + index * scale + offset, or in a Local. With neither base nor Local, the offset is an address.
typedef struct {
    Node *base, *index;
    Local *local;
    int64_t offset;
    uint16_t scale;
    Scalar scalar;
    Alias alias;
} Location;

// Whether the node is a load or store, of memory or a Local, that is neither volatile nor bound to stay.
bool is_plain_access(const Node *node);
Location location_of(Node *access);
bool locations_are_same(const Location *one, const Location *other);
bool locations_are_in_different_objects(const Location *one, const Location *other);
// Both must be meant for one moment, or else the base and index of `read` must not have changed in between.
bool store_may_change(const Location *written, const Location *read);

typedef struct Memory Memory;

// Follows a walk in reverse postorder, over a graph whose loops have been found.
Memory *memory_create(Graph *graph, Arena *arena);
void memory_enter_block(Memory *memory, Block *block);
void memory_leave_block(Memory *memory, Block *block);
// The value that a plain load would give, built before the load; or NULL.
Node *memory_forward(Memory *memory, Node *load);
// Whether a plain store writes zero over the zero of a new object.
bool memory_store_is_needless(const Memory *memory, Node *store);
void memory_note_effects(Memory *memory, Node *node);
