// slices.h: cuts the Locals whose address does not escape into the pieces that promotion turns into values.
#pragma once

#include "jit/opt/rewrite.h"

// A byte range of a Local. Every access that touches it lies within it.
typedef struct Slice {
    struct Slice *next; // In the same Local.
    Local *local;
    int32_t start, end;
    Scalar scalar;  // SCALAR_NONE if it must stay in memory.
    uint32_t index; // In Slices.promoted.
} Slice;

typedef struct {
    LIST_OF(Slice *) promoted;
    Slice **by_local; // The first slice of each Local, by id; NULL if it has none.
    bool changed;     // A block copy or fill was split.
} Slices;

// Also splits the block copies and fills of those Locals into loads and stores, and has states load their slices.
Slices cut_locals_into_slices(Graph *graph, Arena *scratch);

// The promoted slice that a node loads or stores, or NULL.
static inline Slice *slice_of_access(const Slices *slices, const Node *node) {
    if (node->opcode != OP_LOAD_LOCAL && node->opcode != OP_STORE_LOCAL)
        return NULL;
    for (Slice *slice = slices->by_local[node->memory.local->id]; slice != NULL; slice = slice->next) {
        if (slice->start <= node->memory.offset && node->memory.offset < slice->end)
            return slice->scalar != SCALAR_NONE ? slice : NULL;
    }
    return NULL;
}

// What a load gives, and what the slice holds after a store, when the slice holds `whole`. Both build before the
// access.
Node *slice_extract(Graph *graph, const Slice *slice, Node *load, Node *whole);
Node *slice_insert(Graph *graph, const Slice *slice, Node *store, Node *whole);

static inline bool slice_is_covered_by(const Slice *slice, const Node *access) {
    return (int32_t)scalar_size(access->memory.scalar) == slice->end - slice->start;
}
