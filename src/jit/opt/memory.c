// An object is *private* from its allocation until its reference is used for anything but reaching its own fields. No
// other address points into it, so neither calls nor other stores change it, and what has not been stored is zero.
#include "jit/opt/memory.h"

#include "heap/object.h"

enum {
    MAXIMUM_CELLS = 48,
    MAXIMUM_PRIVATE_OBJECTS = 12,
    MAXIMUM_MERGED_EDGES = 8,
    ZERO_GRANULE = 4,
    SMALL_INDEX_OFFSET = 1 << 20
};

// A value, or a phi that is only built if a load asks for it.
typedef struct Content {
    Node *value;
    Block *join;
    struct Content **inputs;
    bool needs_narrowing; // It was stored into a small scalar.
} Content;

typedef struct {
    Location location;
    Content *content;
} Cell;

typedef struct {
    Node *object;
    uint64_t written; // A bit for each of its first granules.
} PrivateObject;

typedef struct {
    Cell **cells;
    PrivateObject *objects;
    uint32_t cell_count, object_count;
} State;

struct Memory {
    Graph *graph;
    Arena *arena;
    State state;
    State *at_end; // By block id.
    Cell *cells[MAXIMUM_CELLS];
    PrivateObject objects[MAXIMUM_PRIVATE_OBJECTS];
};

bool is_plain_access(const Node *node) {
    if (node->opcode == OP_LOAD_LOCAL || node->opcode == OP_STORE_LOCAL)
        return !node->memory.local->stays_in_memory && (node->flags & NODE_VOLATILE) == 0;
    return (node->opcode == OP_LOAD || node->opcode == OP_STORE) && (node->flags & NODE_VOLATILE) == 0;
}

static bool is_store(const Node *node) {
    return node->opcode == OP_STORE || node->opcode == OP_STORE_LOCAL;
}

static void take_index(Location *location, Node *address) {
    location->index = element_index(address);
    location->scale = address->memory.scale;
    // Valid 32-bit indices are not negative, so two that differ by a small constant do so without wrapping.
    int64_t constant;
    if (node_has_constant(location->index, OP_ADD, &constant) && constant > -SMALL_INDEX_OFFSET &&
        constant < SMALL_INDEX_OFFSET) {
        location->offset += constant * location->scale;
        location->index = node_operand(location->index, 0);
    }
}

Location location_of(Node *access) {
    Location location = {
        .offset = access->memory.offset, .scalar = access->memory.scalar, .alias = access->memory.alias};
    if (access->opcode == OP_LOAD_LOCAL || access->opcode == OP_STORE_LOCAL) {
        location.local = access->memory.local;
        return location;
    }
    Node *base = node_operand(access, 0);
    while (base->opcode == OP_OFFSET_ADDRESS || (base->opcode == OP_ELEMENT_ADDRESS && location.index == NULL)) {
        if (base->opcode == OP_ELEMENT_ADDRESS)
            take_index(&location, base);
        location.offset += base->memory.offset;
        location.alias = location.alias == ALIAS_UNKNOWN ? base->memory.alias : location.alias;
        base = node_operand(base, 0);
    }
    if (base->opcode == OP_LOCAL_ADDRESS) {
        location.local = base->memory.local;
        location.offset += base->memory.offset;
    } else if (node_is_constant(base)) {
        location.offset = (int64_t)((uint64_t)location.offset + (uint64_t)base->integer);
    } else {
        location.base = base;
    }
    return location;
}

static bool share_base(const Location *one, const Location *other) {
    return one->base == other->base && one->local == other->local && one->index == other->index &&
           one->scale == other->scale;
}

bool locations_are_same(const Location *one, const Location *other) {
    return one->offset == other->offset && share_base(one, other) &&
           scalar_size(one->scalar) == scalar_size(other->scalar);
}

static bool ranges_overlap(const Location *one, const Location *other) {
    uint64_t distance = (uint64_t)other->offset - (uint64_t)one->offset;
    return distance < scalar_size(one->scalar) || 0 - distance < scalar_size(other->scalar);
}

// Whether `one` lies in a Local or a new object that `other` cannot point into.
static bool is_out_of_reach(const Location *one, const Location *other) {
    const Node *root = other->base != NULL ? address_root(other->base) : NULL;
    if (one->local != NULL) {
        if (root == NULL)
            return other->local != one->local;
        return node_is_allocation(root) || root->opcode == OP_PARAMETER ||
               (other->alias != ALIAS_UNKNOWN && !one->local->is_object);
    }
    if (one->base == NULL || !node_is_allocation(one->base) || one->base == root)
        return false;
    if (root == NULL)
        return other->index == NULL;
    return node_is_allocation(root) || root->opcode == OP_PARAMETER ||
           (root->block != NULL && root->block != one->base->block && block_dominates(root->block, one->base->block) &&
            root->type == SCALAR_REF);
}

bool locations_are_in_different_objects(const Location *one, const Location *other) {
    return is_out_of_reach(one, other) || is_out_of_reach(other, one);
}

bool store_may_change(const Location *written, const Location *read) {
    if (share_base(written, read))
        return ranges_overlap(written, read);
    if (written->alias != ALIAS_UNKNOWN && read->alias != ALIAS_UNKNOWN && written->local == NULL &&
        read->local == NULL) {
        if (written->alias != read->alias)
            return false;
        if (written->alias == ALIAS_FIELD && written->index == NULL && read->index == NULL &&
            !ranges_overlap(written, read))
            return false;
    }
    if (read->scalar == SCALAR_REF && (scalar_size(written->scalar) < 8 || scalar_is_float(written->scalar)))
        return false;
    return !locations_are_in_different_objects(written, read);
}

Memory *memory_create(Graph *graph, Arena *arena) {
    Memory *memory = ARENA_NEW(arena, Memory);
    memory->graph = graph;
    memory->arena = arena;
    memory->state = (State){.cells = memory->cells, .objects = memory->objects};
    memory->at_end = ARENA_ZEROED(arena, State, graph->block_count);
    return memory;
}

static PrivateObject *find_private(const State *state, Node *address) {
    if (state->object_count == 0 || address == NULL)
        return NULL;
    Node *root = address_root(address);
    for (uint32_t index = 0; index < state->object_count; index++) {
        if (state->objects[index].object == root)
            return &state->objects[index];
    }
    return NULL;
}

static Cell *find_cell(const State *state, const Location *location) {
    for (uint32_t index = state->cell_count; index-- > 0;) {
        if (locations_are_same(&state->cells[index]->location, location))
            return state->cells[index];
    }
    return NULL;
}

static uint64_t granules_of(const Location *location) {
    int64_t last = location->offset + scalar_size(location->scalar) - 1;
    if (location->index != NULL || location->base == NULL || !node_is_allocation(location->base) ||
        location->offset < 0 || last >= 64 * ZERO_GRANULE)
        return UINT64_MAX;
    return UINT64_MAX << location->offset / ZERO_GRANULE & UINT64_MAX >> (63 - last / ZERO_GRANULE);
}

static bool is_still_zero(const State *state, const Location *location) {
    const PrivateObject *object = find_private(state, location->base);
    return object != NULL && (object->written & granules_of(location)) == 0;
}

static void add_cell(Memory *memory, const Location *location, Content content) {
    State *state = &memory->state;
    if (state->cell_count == MAXIMUM_CELLS)
        memmove((void *)state->cells, (const void *)(state->cells + 1), --state->cell_count * sizeof(Cell *));
    Cell *cell = ARENA_NEW(memory->arena, Cell);
    *cell = (Cell){*location, ARENA_NEW(memory->arena, Content)};
    *cell->content = content;
    state->cells[state->cell_count++] = cell;
}

// Forgets what a store to the location may change; with NULL, everything outside private objects.
static void forget(State *state, const Location *written) {
    PrivateObject *target = written != NULL ? find_private(state, written->base) : NULL;
    if (target != NULL)
        target->written |= granules_of(written);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < state->cell_count; index++) {
        const Location *location = &state->cells[index]->location;
        if (find_private(state, location->base) != target || (written != NULL && !store_may_change(written, location)))
            state->cells[kept++] = state->cells[index];
    }
    state->cell_count = kept;
}

static bool only_inspects(const Node *node, uint32_t index) {
    switch (node->opcode) {
    case OP_LOAD:
    case OP_STORE:
        return index == 0 && is_plain_access(node);
    case OP_OFFSET_ADDRESS:
    case OP_ELEMENT_ADDRESS:
        return index == 0;
    case OP_STATE:
    case OP_EXIT:
    case OP_ASSUME:
    case OP_COMPARE:
    case OP_LENGTH:
    case OP_LOAD_CLASS:
    case OP_IS_INSTANCE:
    case OP_CHECK_NULL:
    case OP_CHECK_CAST:
    case OP_CHECK_UNBOX:
    case OP_CHECK_ARRAY_STORE:
        return true;
    default:
        return false;
    }
}

static void note_escapes(State *state, Node *node) {
    for (uint32_t index = 0; state->object_count > 0 && index < node->input_count; index++) {
        PrivateObject *object = only_inspects(node, index) ? NULL : find_private(state, node->inputs[index]);
        if (object != NULL)
            *object = state->objects[--state->object_count];
    }
}

static void note_writes(State *state, Node *node) {
    if (is_store(node) && (node->flags & NODE_VOLATILE) == 0) {
        Location location = location_of(node);
        forget(state, &location);
    } else if ((node_effects(node) & EFFECT_WRITES) != 0 || (node->flags & NODE_VOLATILE) != 0) {
        forget(state, NULL);
    }
}

void memory_note_effects(Memory *memory, Node *node) {
    State *state = &memory->state;
    note_escapes(state, node);
    note_writes(state, node);
    if (is_plain_access(node)) {
        Location location = location_of(node);
        Content content = {.value = node};
        if (is_store(node))
            content = (Content){.value = node_input(node, node->input_count - 1), .needs_narrowing = true};
        if ((node->flags & NODE_IMMUTABLE) == 0)
            add_cell(memory, &location, content);
    } else if (node_is_allocation(node) && state->object_count < MAXIMUM_PRIVATE_OBJECTS) {
        uint32_t header = node->opcode == OP_NEW_ARRAY ? VECTOR_DATA_OFFSET : OBJECT_FIELDS_OFFSET;
        state->objects[state->object_count++] = (PrivateObject){node, (1U << header / ZERO_GRANULE) - 1};
    }
}

static Node *realize(Graph *graph, Content *content, Scalar scalar, Node *position) {
    if (content->value == NULL) {
        content->value = block_add_phi(graph, content->join, scalar_widened(scalar));
        for (uint32_t index = 0; index < content->value->input_count; index++)
            content->value->inputs[index] =
                realize(graph, content->inputs[index], scalar, block_predecessor(content->join, index)->last);
    }
    Builder builder = builder_before(graph, position);
    Node *value = node_resolve(content->value);
    return content->needs_narrowing ? build_narrow(&builder, scalar, value) : value;
}

Node *memory_forward(Memory *memory, Node *load) {
    Location location = location_of(load);
    Builder builder = builder_before(memory->graph, load);
    Cell *cell = find_cell(&memory->state, &location);
    if (cell == NULL)
        return is_still_zero(&memory->state, &location) && location.scalar < SCALAR_V128
                   ? build_constant(&builder, load->type, 0)
                   : NULL;
    Node *value = realize(memory->graph, cell->content, cell->location.scalar, load);
    if (scalar_is_float(cell->location.scalar) != scalar_is_float(location.scalar))
        return build_unary(&builder, OP_BIT_CAST, load->type, value);
    return cell->location.scalar == location.scalar ? value : build_narrow(&builder, location.scalar, value);
}

bool memory_store_is_needless(const Memory *memory, Node *store) {
    Node *value = node_input(store, store->input_count - 1);
    if (store->opcode != OP_STORE || !node_is_constant(value) || value->integer != 0)
        return false;
    Location location = location_of(store);
    return is_still_zero(&memory->state, &location);
}

static const State *state_before(const Memory *memory, const Block *block, uint32_t index) {
    static const State nothing;
    const Block *predecessor = block_predecessor(block, index);
    return predecessor->order < block->order     ? &memory->at_end[predecessor->id]
           : block_dominates(block, predecessor) ? NULL
                                                 : &nothing;
}

static void merge_object(Memory *memory, const Block *block, PrivateObject object) {
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        const State *state = state_before(memory, block, index);
        const PrivateObject *other = state != NULL ? find_private(state, object.object) : &object;
        if (other == NULL)
            return;
        object.written |= other->written;
    }
    memory->state.objects[memory->state.object_count++] = object;
}

static void merge_cell(Memory *memory, Block *block, Cell *cell) {
    Content *contents[MAXIMUM_MERGED_EDGES];
    uint32_t count = block->predecessors.count;
    bool differ = false;
    for (uint32_t index = 0; index < count; index++) {
        const State *state = state_before(memory, block, index);
        const Cell *other = state != NULL ? find_cell(state, &cell->location) : cell;
        if (other == NULL || other->location.scalar != cell->location.scalar)
            return;
        differ |= other != cell;
        if (index < MAXIMUM_MERGED_EDGES)
            contents[index] = other->content;
    }
    if (!differ) {
        memory->state.cells[memory->state.cell_count++] = cell;
    } else if (count <= MAXIMUM_MERGED_EDGES && !block_is_loop_header(block)) {
        Content **inputs = ARENA_ZEROED(memory->arena, Content *, count);
        memcpy((void *)inputs, (const void *)contents, count * sizeof(Content *));
        add_cell(memory, &cell->location, (Content){.join = block, .inputs = inputs});
    }
}

static void apply_to_loop(State *state, const Loop *loop, void (*note)(State *, Node *)) {
    for (uint32_t index = 0; index < loop->blocks.count && state->cell_count + state->object_count > 0; index++) {
        const Block *block = loop->blocks.items[index];
        if (block_is_handler(block))
            state->cell_count = state->object_count = 0;
        for (Node *node = block->first; node != NULL; node = node->next)
            note(state, node);
    }
}

void memory_enter_block(Memory *memory, Block *block) {
    State *state = &memory->state;
    state->cell_count = state->object_count = 0;
    const State *first = NULL;
    for (uint32_t index = 0; first == NULL && index < block->predecessors.count; index++)
        first = state_before(memory, block, index);
    if (first == NULL || block_is_handler(block))
        return;
    if (block->predecessors.count == 1) {
        for (; state->cell_count < first->cell_count; state->cell_count++)
            state->cells[state->cell_count] = first->cells[state->cell_count];
    }
    for (uint32_t index = 0; index < first->object_count; index++)
        merge_object(memory, block, first->objects[index]);
    for (uint32_t index = 0; block->predecessors.count > 1 && index < first->cell_count; index++)
        merge_cell(memory, block, first->cells[index]);
    if (block_is_loop_header(block)) {
        if (state->object_count > 0)
            apply_to_loop(state, block->loop, note_escapes);
        apply_to_loop(state, block->loop, note_writes);
    }
}

void memory_leave_block(Memory *memory, Block *block) {
    State *saved = &memory->at_end[block->id];
    *saved = memory->state;
    saved->cells = ARENA_ZEROED(memory->arena, Cell *, saved->cell_count);
    saved->objects = ARENA_ZEROED(memory->arena, PrivateObject, saved->object_count);
    memcpy((void *)saved->cells, (const void *)memory->cells, saved->cell_count * sizeof(Cell *));
    memcpy(saved->objects, memory->objects, saved->object_count * sizeof(PrivateObject));
}
