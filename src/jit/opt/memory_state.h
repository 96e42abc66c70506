// memory_state.h: what memory.c, which follows one block, shares with memory_joins.c, which goes between blocks.
//
// An object is *private* from its allocation until its reference is used for anything but reaching its own fields, or
// being stored in one other private object. No other address points into it, so neither calls nor other stores change
// it, and what has not been stored is zero. It stops being private with its holder, and when a load may have read it
// out of there unrecognized.
#pragma once

#include "jit/opt/loops.h"
#include "jit/opt/memory.h"

enum { MAXIMUM_CELLS = 48, MAXIMUM_PRIVATE_OBJECTS = 12 };

// A value, or a phi that is only built if a load asks for it.
typedef struct {
    Node *value;
    Block *join;
    bool needs_narrowing; // It was stored into a small scalar.
    // The phi needs new loads, or a register all round a loop. Only a load that runs this often repays that.
    bool is_costly;
    float least_frequency;
} Content;

typedef struct {
    Location location;
    Content *content;
} Cell;

typedef struct {
    Node *object;
    uint64_t written; // A bit for each of its first granules.
    Node *holder;     // Or NULL.
    uint64_t held_at; // Granules of the holder.
} PrivateObject;

typedef struct {
    Cell **cells;
    PrivateObject *objects;
    uint32_t cell_count, object_count;
} State;

struct Memory {
    Graph *graph;
    Arena *arena;
    const Facts *facts;
    State state;
    State *at_end; // By block id.
    Cell *cells[MAXIMUM_CELLS];
    PrivateObject objects[MAXIMUM_PRIVATE_OBJECTS];
};

static inline bool is_plain_store(const Node *node) {
    return (node->opcode == OP_STORE || node->opcode == OP_STORE_LOCAL) && (node->flags & NODE_VOLATILE) == 0;
}

static inline bool may_write(const Node *node) {
    return (node_effects(node) & EFFECT_WRITES) != 0 || (node->flags & NODE_VOLATILE) != 0;
}

PrivateObject *find_private(const State *state, Node *address);
// Also ends the privacy of what the object holds.
void end_privacy(State *state, PrivateObject *object);
void note_escapes(State *state, Node *node);
void note_written(State *state, const Location *written);
bool is_still_zero(const State *state, const Location *location);

Cell *find_cell(const State *state, const Location *location);
void add_cell(Memory *memory, const Location *location, Content content);
// Whether a store to `written` may change the cell. NULL stands for a call.
bool write_reaches(const State *state, const Location *written, const Cell *cell);

// The value of a cell for a load of it, built before `position`.
Node *build_content(Memory *memory, const Cell *cell, Node *load, Node *position);
