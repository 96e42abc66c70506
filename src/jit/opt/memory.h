// memory.h: what memory is known to hold at a point in a walk over the graph.
#pragma once

#include "jit/opt/location.h"

typedef struct Memory Memory;

// Follows a walk in reverse postorder, over a graph whose loops have been found. The walk keeps the facts current.
Memory *memory_create(Graph *graph, Arena *arena, const Facts *facts);
void memory_enter_block(Memory *memory, Block *block);
void memory_leave_block(Memory *memory, Block *block);
// The value that a plain load would give, or NULL. Building it may add phis, and loads on the paths that lack it.
Node *memory_forward(Memory *memory, Node *load);
// Whether a plain store writes what a new object holds already.
bool memory_store_is_needless(const Memory *memory, Node *store);
void memory_note_effects(Memory *memory, Node *node);
