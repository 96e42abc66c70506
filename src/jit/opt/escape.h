// escape.h: what escape analysis knows about the objects that a method allocates.
//
// An *object* is an allocation, or a phi of nothing but objects and nulls. Objects that phis connect form a *web*,
// which is removed whole or not at all.
#pragma once

#include "jit/opt/rewrite.h"

// A node's use of an object, directly or through an address inside it.
typedef struct {
    Node *user;
    uint32_t input;
    int32_t offset; // Of that address from the object, if `is_offset_known`.
    bool is_offset_known;
} ObjectUse;

// A phi uses its input at the end of the predecessor.
static inline Block *block_of_use(const ObjectUse *use) {
    return use->user->opcode == OP_PHI ? block_predecessor(use->user->block, use->input) : use->user->block;
}

typedef struct Web Web;

typedef struct TrackedObject {
    Node *node;
    struct TrackedObject *representative; // Towards the one whose `web` counts.
    Web *web;
    LIST_OF(ObjectUse) uses;
    Local *local; // Where it goes.
} TrackedObject;

typedef struct {
    int32_t offset;
    Scalar scalar;
} Slot;

// A use that needs a real object.
typedef struct {
    TrackedObject *object;
    ObjectUse use;
} Escape;

struct Web {
    LIST_OF(TrackedObject *) objects;
    LIST_OF(Slot) slots; // Every field that is stored.
    LIST_OF(Escape) escapes;
    uint32_t size; // Of its largest object.
    bool has_phis;
    bool has_unknown_accesses; // Through an index or a block copy, so `slots` is not the whole story.
    bool is_locked;            // Its sync word counts how often.
    bool is_in_exit;           // Baseline code may get to see it.
    bool is_changed_later;     // Stored into outside the block of the allocation.
    bool is_kept;
    Reason reason; // Why it is kept.
    const Node *escaping_user;
};

typedef struct {
    Graph *graph;
    Arena *arena;
    NodeTable objects; // The TrackedObject of each object, and of each address inside one.
    LIST_OF(Web *) webs;
} EscapeAnalysis;

// Finds the webs, and marks those that must stay. The others have escapes only where an allocation can be delayed to.
EscapeAnalysis analyze_escapes(Graph *graph, Arena *scratch);

static inline TrackedObject *tracked_object(const EscapeAnalysis *analysis, Node *value) {
    return node_table_get(&analysis->objects, node_resolve(value));
}

// The bytes of the allocation, or 0 if they are too many or not known.
uint32_t removable_size(Node *allocation);
