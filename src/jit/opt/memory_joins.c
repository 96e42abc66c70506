// Carries what is known of memory across joins and round loops.
//
// A field whose value differs between the ways into a block becomes a phi. A rare way that does not know the value, as
// after a call, loads it at its end, and so does a back edge, where the walk later finds the value in turn. So a loop
// keeps the fields that it uses in registers. Every store stays, so handlers, exits and callees see nothing of this.
#include "jit/opt/memory_state.h"

#include <math.h>

enum { MAXIMUM_MERGED_EDGES = 8, MAXIMUM_EARLY_LOADS = 8 };

// Shares of a join's runs: the most that may load a value again, and the least that must use it.
#define RELOADING_SHARE 0.1F
#define USING_SHARE 0.2F
#define LEAST_TRIPS 3.0F

// Building values.

static Node *copy_address(Builder *builder, Node *address) {
    address = node_origin(address);
    if (address->opcode != OP_OFFSET_ADDRESS && !node_is_free(address))
        return address;
    Node *copy = node_clone(builder->graph, address);
    if (address->opcode == OP_OFFSET_ADDRESS)
        copy->inputs[0] = copy_address(builder, copy->inputs[0]);
    node_insert_before(builder->before, copy);
    return copy;
}

static Node *build_value_at_end(Memory *memory, Block *block, const Cell *wanted, Node *load) {
    Builder builder = builder_at_end(memory->graph, block);
    if (block->order < wanted->content->join->order) {
        const State *state = &memory->at_end[block->id];
        const Cell *cell = find_cell(state, &wanted->location);
        if (cell != NULL && cell->location.scalar == wanted->location.scalar)
            return build_content(memory, cell, load, block->last);
        if (is_still_zero(state, &wanted->location))
            return build_constant(&builder, scalar_widened(wanted->location.scalar), 0);
    }
    ASSERT(wanted->content->is_costly && load->memory.scalar == wanted->location.scalar);
    Node *copy = node_clone(memory->graph, load);
    if (copy->opcode == OP_LOAD)
        copy->inputs[0] = copy_address(&builder, copy->inputs[0]);
    node_insert_before(block->last, copy);
    return copy;
}

Node *build_content(Memory *memory, const Cell *cell, Node *load, Node *position) {
    Content *content = cell->content;
    if (content->value == NULL) {
        content->value = block_add_phi(memory->graph, content->join, scalar_widened(cell->location.scalar));
        for (uint32_t index = 0; index < content->value->input_count; index++)
            content->value->inputs[index] =
                build_value_at_end(memory, block_predecessor(content->join, index), cell, load);
    }
    Builder builder = builder_before(memory->graph, position);
    Node *value = node_resolve(content->value);
    return content->needs_narrowing ? build_narrow(&builder, cell->location.scalar, value) : value;
}

static bool can_load_again(const Memory *memory, const Location *location, const Block *join) {
    return location->index == NULL && !memory->graph->is_hurried &&
           join->predecessors.count <= MAXIMUM_MERGED_EDGES * 4;
}

// Whatever is known of a private object may show which other one it holds, so every load of it counts.
static void make_costly(const Memory *memory, const Location *location, Content *content, float least_frequency) {
    content->is_costly = true;
    if (find_private(&memory->state, location->base) == NULL)
        content->least_frequency = MAXIMUM(content->least_frequency, least_frequency);
}

static void inherit_cost(Content *content, const Content *input) {
    if (input->value != NULL)
        return;
    content->is_costly |= input->is_costly;
    content->least_frequency = MAXIMUM(content->least_frequency, input->least_frequency);
}

// Joins.

// NULL for a back edge.
static const State *state_before(const Memory *memory, const Block *block, uint32_t index) {
    const Block *predecessor = block_predecessor(block, index);
    return predecessor->order < block->order ? &memory->at_end[predecessor->id] : NULL;
}

static void merge_object(Memory *memory, const Block *block, PrivateObject object) {
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        const State *state = state_before(memory, block, index);
        const PrivateObject *other = state != NULL ? find_private(state, object.object) : &object;
        if (other == NULL || (other->holder != NULL && object.holder != NULL && other->holder != object.holder))
            return;
        object.written |= other->written;
        object.held_at |= other->held_at;
        object.holder = object.holder != NULL ? object.holder : other->holder;
    }
    memory->state.objects[memory->state.object_count++] = object;
}

static void merge_objects(Memory *memory, const Block *block, const State *likeliest) {
    State *state = &memory->state;
    for (uint32_t index = 0; index < likeliest->object_count; index++)
        merge_object(memory, block, likeliest->objects[index]);
    for (uint32_t index = 0; index < state->object_count;) {
        PrivateObject *object = &state->objects[index++];
        if (object->holder != NULL && find_private(state, object->holder) == NULL) {
            end_privacy(state, object);
            index = 0;
        }
    }
}

static void merge_cell(Memory *memory, Block *block, Cell *cell) {
    Location location = cell->location;
    Content content = {.join = block};
    bool differ = false, is_missing = false;
    float reloads = 0;
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        const State *state = state_before(memory, block, index);
        const Cell *other = state != NULL ? find_cell(state, &location) : cell;
        differ |= other != cell;
        if (other != NULL && other->location.scalar == location.scalar) {
            inherit_cost(&content, other->content);
            location.exact_class = other->location.exact_class == location.exact_class ? location.exact_class : NULL;
        } else if (!is_still_zero(state, &location)) {
            is_missing = true;
            reloads += block_predecessor(block, index)->frequency;
            if (reloads > block->frequency * RELOADING_SHARE)
                return;
        }
    }
    if (!differ) {
        memory->state.cells[memory->state.cell_count++] = cell;
        return;
    }
    if (is_missing) {
        // An access before the ways parted shows that a managed address is good on all of them.
        const Cell *earlier = find_cell(&memory->at_end[block->dominator->id], &location);
        if (earlier == NULL || !location_is_managed(&location) || block->frequency <= COLD_FREQUENCY ||
            !can_load_again(memory, &location, block))
            return;
        location.exact_class = earlier->location.exact_class;
        make_costly(memory, &location, &content, block->frequency * USING_SHARE);
    }
    if (block_is_loop_header(block))
        make_costly(memory, &location, &content, block->frequency * USING_SHARE);
    if (content.is_costly ? can_load_again(memory, &location, block)
                          : block->predecessors.count <= MAXIMUM_MERGED_EDGES)
        add_cell(memory, &location, content);
}

// Loops.

static bool has_handler(const Loop *loop) {
    for (uint32_t index = 0; loop->has_regions && index < loop->blocks.count; index++) {
        if (block_is_handler(loop->blocks.items[index]))
            return true;
    }
    return false;
}

// The second pass meets the loads that come before the store of what they may read.
static void note_escapes_in_loop(State *state, const Loop *loop) {
    for (int pass = 0; pass < 2 && state->object_count > 0; pass++) {
        FOR_EACH_NODE_IN_LOOP (loop, node)
            note_escapes(state, node);
    }
}

static bool can_load_before(const Memory *memory, const Loop *loop, Node *load, const Location *location) {
    if (location->base == NULL)
        return location->alias == ALIAS_STATIC && location->local == NULL;
    TRY(!loop_contains(loop, location->base->block) && location->base == node_operand(load, 0));

    Place before = {loop->header->dominator, UINT32_MAX, 0};
    return location->alias == ALIAS_FIELD && location->base->type == SCALAR_REF &&
           object_has_part_at(memory->facts, before, load) &&
           facts_prove_not_null(memory->facts, before, location->base);
}

static float entry_frequency(const Block *header) {
    float frequency = 0;
    for (uint32_t index = 0; index < header->predecessors.count; index++) {
        const Block *from = block_predecessor(header, index);
        frequency += from->order < header->order ? from->frequency : 0;
    }
    return frequency;
}

// Adds cells for the fields that the loop reads, and nothing before it has.
static void add_early_loads(Memory *memory, const Loop *loop) {
    Block *header = loop->header;
    bool runs_long = header->frequency > MAXIMUM(entry_frequency(header) * LEAST_TRIPS, COLD_FREQUENCY);
    uint32_t count = 0;
    FOR_EACH_NODE_IN_LOOP (loop, node) {
        if (node->opcode != OP_LOAD || (node->flags & (NODE_VOLATILE | NODE_IMMUTABLE)) != 0 ||
            count == MAXIMUM_EARLY_LOADS)
            continue;
        Location location = location_of(node);
        bool is_private = find_private(&memory->state, location.base) != NULL;
        if (!(is_private || (runs_long && node->block->frequency >= header->frequency * USING_SHARE)) ||
            !can_load_again(memory, &location, header) || find_cell(&memory->state, &location) != NULL ||
            !can_load_before(memory, loop, node, &location))
            continue;
        // The class may be known only under a guard in the loop.
        if (location.base != NULL) {
            ClassFact fact = facts_class(memory->facts, (Place){header->dominator, UINT32_MAX, 0}, location.base);
            location.exact_class = fact.is_exact ? fact.type : NULL;
        }
        Content content = {.join = header};
        make_costly(memory, &location, &content, header->frequency * USING_SHARE);
        add_cell(memory, &location, content);
        count += !is_private;
    }
}

typedef struct {
    bool is_changed;
    float reloads; // The runs of writes that leave its value unknown.
} Wear;

// Returns whether any cell may still last round the loop.
static bool note_wear(State *state, Wear *wear, Node *write, float most_reloads) {
    Location location, *written = NULL;
    if (is_plain_store(write)) {
        location = location_of(write);
        written = &location;
        note_written(state, written);
    }
    bool any_lasts = false;
    for (uint32_t index = 0; index < state->cell_count; index++) {
        const Location *cell = &state->cells[index]->location;
        if (wear[index].reloads <= most_reloads && write_reaches(state, written, state->cells[index])) {
            wear[index].is_changed = true;
            if (written == NULL && !location_is_managed(cell))
                wear[index].reloads = INFINITY;
            else if (written == NULL || !locations_are_same(written, cell) || written->scalar != cell->scalar)
                wear[index].reloads += write->block->frequency;
        }
        any_lasts |= wear[index].reloads <= most_reloads;
    }
    return any_lasts;
}

static void enter_loop(Memory *memory, const Loop *loop) {
    State *state = &memory->state;
    Block *header = loop->header;
    note_escapes_in_loop(state, loop);
    if (!memory->graph->is_hurried)
        add_early_loads(memory, loop);
    Wear wear[MAXIMUM_CELLS] = {0};
    float most_reloads = header->frequency * RELOADING_SHARE;
    bool any_lasts = state->cell_count > 0;
    FOR_EACH_NODE_IN_LOOP (loop, node) {
        if ((any_lasts || state->object_count > 0) && may_write(node))
            any_lasts = note_wear(state, wear, node, most_reloads);
    }
    uint32_t count = state->cell_count;
    state->cell_count = 0;
    for (uint32_t index = 0; index < count; index++) {
        Cell *cell = state->cells[index];
        if (!wear[index].is_changed) {
            state->cells[state->cell_count++] = cell;
        } else if (wear[index].reloads < most_reloads && can_load_again(memory, &cell->location, header)) {
            Content content = {.join = header};
            inherit_cost(&content, cell->content);
            make_costly(memory, &cell->location, &content, header->frequency * USING_SHARE);
            add_cell(memory, &cell->location, content);
        }
    }
}

// NULL if nothing can be known: at a root, a handler, or a cycle with two entries.
static const State *likeliest_state_before(const Memory *memory, const Block *block) {
    const Block *likeliest = NULL;
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        const Block *from = block_predecessor(block, index);
        if (from->order >= block->order && !(block_is_loop_header(block) && loop_contains(block->loop, from)))
            return NULL;
        if (from->order < block->order && (likeliest == NULL || from->frequency > likeliest->frequency))
            likeliest = from;
    }
    if (likeliest == NULL || block_is_handler(block) || (block_is_loop_header(block) && has_handler(block->loop)))
        return NULL;
    return &memory->at_end[likeliest->id];
}

void memory_enter_block(Memory *memory, Block *block) {
    State *state = &memory->state;
    state->cell_count = state->object_count = 0;
    const State *likeliest = likeliest_state_before(memory, block);
    if (likeliest == NULL)
        return;
    merge_objects(memory, block, likeliest);
    for (uint32_t index = 0; index < likeliest->cell_count; index++) {
        if (block->predecessors.count == 1)
            state->cells[state->cell_count++] = likeliest->cells[index];
        else
            merge_cell(memory, block, likeliest->cells[index]);
    }
    if (block_is_loop_header(block))
        enter_loop(memory, block->loop);
}

void memory_leave_block(Memory *memory, Block *block) {
    State *saved = &memory->at_end[block->id];
    *saved = memory->state;
    saved->cells = ARENA_ZEROED(memory->arena, Cell *, saved->cell_count);
    saved->objects = ARENA_ZEROED(memory->arena, PrivateObject, saved->object_count);
    memcpy((void *)saved->cells, (const void *)memory->cells, saved->cell_count * sizeof(Cell *));
    memcpy(saved->objects, memory->objects, saved->object_count * sizeof(PrivateObject));
}
