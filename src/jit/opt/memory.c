// Follows what one block does to memory.
#include "heap/object.h"
#include "jit/opt/memory_state.h"

enum { ZERO_GRANULE = 4 };

Memory *memory_create(Graph *graph, Arena *arena, const Facts *facts) {
    Memory *memory = ARENA_NEW(arena, Memory);
    memory->graph = graph;
    memory->arena = arena;
    memory->facts = facts;
    memory->state = (State){.cells = memory->cells, .objects = memory->objects};
    memory->at_end = ARENA_ZEROED(arena, State, graph->block_count);
    return memory;
}

PrivateObject *find_private(const State *state, Node *address) {
    if (state->object_count == 0 || address == NULL)
        return NULL;
    Node *root = address_root(address);
    for (uint32_t index = 0; index < state->object_count; index++) {
        if (state->objects[index].object == root)
            return &state->objects[index];
    }
    return NULL;
}

Cell *find_cell(const State *state, const Location *location) {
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

bool is_still_zero(const State *state, const Location *location) {
    const PrivateObject *object = find_private(state, location->base);
    return object != NULL && location->scalar < SCALAR_V128 && (object->written & granules_of(location)) == 0;
}

void add_cell(Memory *memory, const Location *location, Content content) {
    State *state = &memory->state;
    if (state->cell_count == MAXIMUM_CELLS)
        memmove((void *)state->cells, (const void *)(state->cells + 1), --state->cell_count * sizeof(Cell *));
    Cell *cell = ARENA_NEW(memory->arena, Cell);
    *cell = (Cell){*location, ARENA_NEW(memory->arena, Content)};
    *cell->content = content;
    state->cells[state->cell_count++] = cell;
}

void note_written(State *state, const Location *written) {
    PrivateObject *target = find_private(state, written->base);
    if (target != NULL)
        target->written |= granules_of(written);
}

bool write_reaches(const State *state, const Location *written, const Cell *cell) {
    return find_private(state, cell->location.base) == find_private(state, written != NULL ? written->base : NULL) &&
           (written == NULL || store_may_change(written, &cell->location));
}

static void forget(State *state, const Location *written) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < state->cell_count; index++) {
        if (!write_reaches(state, written, state->cells[index]))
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
    case OP_STORE_LOCAL:
        return (node->flags & NODE_FOR_HANDLER) != 0;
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

static void release_held(State *state, const Node *holder, uint64_t granules) {
    for (uint32_t index = 0; index < state->object_count;) {
        PrivateObject *object = &state->objects[index++];
        if (object->holder == holder && (object->held_at & granules) != 0) {
            end_privacy(state, object);
            index = 0;
        }
    }
}

void end_privacy(State *state, PrivateObject *object) {
    const Node *node = object->object;
    *object = state->objects[--state->object_count];
    release_held(state, node, UINT64_MAX);
}

static bool stays_private_when_stored(const State *state, PrivateObject *object, Node *store) {
    TRY(store->opcode == OP_STORE && is_plain_access(store) && node_operand(store, 1) == object->object);
    Location location = location_of(store);
    const PrivateObject *holder = find_private(state, location.base);
    TRY(holder != NULL && (object->holder == NULL || object->holder == holder->object));
    object->holder = holder->object;
    object->held_at |= granules_of(&location);
    return true;
}

void note_escapes(State *state, Node *node) {
    for (uint32_t index = 0; state->object_count > 0 && index < node->input_count; index++) {
        PrivateObject *object = only_inspects(node, index) ? NULL : find_private(state, node->inputs[index]);
        if (object != NULL && !(index == 1 && stays_private_when_stored(state, object, node)))
            end_privacy(state, object);
    }
    const PrivateObject *read = node->opcode == OP_LOAD ? find_private(state, node->inputs[0]) : NULL;
    if (read != NULL) {
        Location location = location_of(node);
        release_held(state, read->object, granules_of(&location));
    }
}

void memory_note_effects(Memory *memory, Node *node) {
    State *state = &memory->state;
    note_escapes(state, node);
    bool is_store = is_plain_store(node);
    if (is_store || is_plain_access(node)) {
        Location location = location_of(node);
        Content content = {.value = node};
        if (is_store) {
            note_written(state, &location);
            forget(state, &location);
            content = (Content){.value = node_input(node, node->input_count - 1), .needs_narrowing = true};
        }
        if (is_plain_access(node) && (node->flags & NODE_IMMUTABLE) == 0)
            add_cell(memory, &location, content);
    } else if (may_write(node)) {
        forget(state, NULL);
    } else if (node_is_allocation(node) && state->object_count < MAXIMUM_PRIVATE_OBJECTS) {
        uint32_t header = node->opcode == OP_NEW_ARRAY ? VECTOR_DATA_OFFSET : OBJECT_FIELDS_OFFSET;
        state->objects[state->object_count++] =
            (PrivateObject){.object = node, .written = (1U << header / ZERO_GRANULE) - 1};
    }
}

static bool repays(const Cell *cell, const Node *load) {
    const Content *content = cell->content;
    return content->value != NULL || !content->is_costly ||
           (load->memory.scalar == cell->location.scalar && load->block->frequency >= content->least_frequency);
}

Node *memory_forward(Memory *memory, Node *load) {
    Location location = location_of(load);
    Builder builder = builder_before(memory->graph, load);
    Cell *cell = find_cell(&memory->state, &location);
    if (cell == NULL)
        return is_still_zero(&memory->state, &location) ? build_constant(&builder, load->type, 0) : NULL;
    if (!repays(cell, load))
        return NULL;
    if (cell->content->join != NULL || cell->location.scalar != location.scalar)
        note_escapes(&memory->state, load);
    Node *value = build_content(memory, cell, load, load);
    if (scalar_is_float(cell->location.scalar) != scalar_is_float(location.scalar))
        return build_unary(&builder, OP_BIT_CAST, load->type, value);
    return cell->location.scalar == location.scalar ? value : build_narrow(&builder, location.scalar, value);
}

bool memory_store_is_needless(const Memory *memory, Node *store) {
    TRY(store->opcode == OP_STORE && find_private(&memory->state, store->inputs[0]) != NULL);
    Node *value = node_operand(store, 1);
    Location location = location_of(store);
    const Cell *cell = find_cell(&memory->state, &location);
    if (cell != NULL && cell->content->value != NULL)
        return node_origin(cell->content->value) == value;
    return node_is_constant(value) && value->integer == 0 && is_still_zero(&memory->state, &location);
}
