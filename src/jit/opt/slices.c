#include "jit/opt/slices.h"

#include "jit/ir/vectors.h"

enum { MAXIMUM_SLICES_PER_LOCAL = 96, MAXIMUM_RAW_COPY = 32 };

typedef struct {
    Graph *graph;
    Arena *scratch;
    Slices slices;
    bool *escapes; // By local id.
    NodeList accesses, copies, fills, states;
    bool has_vectors;
} Cutter;

static bool is_block_operation(const Node *node) {
    return node->opcode == OP_COPY_BLOCK || node->opcode == OP_ZERO_BLOCK;
}

static void note_range(Cutter *cutter, const Node *access, uint32_t size) {
    const Local *local = access->memory.local;
    if (access->memory.offset < 0 || (uint64_t)access->memory.offset + size > local->size)
        cutter->escapes[local->id] = true;
}

static void note_access(Cutter *cutter, Node *access) {
    note_range(cutter, access, scalar_size(access->memory.scalar));
    LIST_PUSH(cutter->scratch, cutter->accesses, access);
}

static void find_escapes(Cutter *cutter) {
    Graph *graph = cutter->graph;
    for (uint32_t index = 0; index < graph->locals.count; index++)
        cutter->escapes[index] = graph->locals.items[index]->stays_in_memory;
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            if (node->opcode == OP_LOAD_LOCAL || node->opcode == OP_STORE_LOCAL)
                note_access(cutter, node);
            else if (node->opcode == OP_COPY_BLOCK)
                LIST_PUSH(cutter->scratch, cutter->copies, node);
            else if (node->opcode == OP_ZERO_BLOCK)
                LIST_PUSH(cutter->scratch, cutter->fills, node);
            else if (node_has_state(node))
                LIST_PUSH(cutter->scratch, cutter->states, node);
            for (uint32_t index = 0; index < node->input_count && !node_has_state(node); index++) {
                Node *input = node_input(node, index);
                if (input->opcode != OP_LOCAL_ADDRESS)
                    continue;
                if (is_block_operation(node))
                    note_range(cutter, input, node->block_shape.size);
                else
                    cutter->escapes[input->memory.local->id] = true;
            }
        }
    }
}

static bool is_private_address(const Cutter *cutter, const Node *address) {
    return address->opcode == OP_LOCAL_ADDRESS && !cutter->escapes[address->memory.local->id];
}

static Scalar integer_of_size(int32_t size) {
    switch (size) {
    case 1:
        return SCALAR_U8;
    case 2:
        return SCALAR_U16;
    case 4:
        return SCALAR_I32;
    case 8:
        return SCALAR_I64;
    default:
        return SCALAR_NONE;
    }
}

// Makes `slice` cover an overlapping access too.
static void merge_into(Slice *slice, int32_t start, int32_t end, Scalar scalar) {
    bool same_range = slice->start == start && slice->end == end;
    bool has_reference = scalar == SCALAR_REF || slice->scalar == SCALAR_REF;
    if (same_range && scalar == slice->scalar)
        return;
    bool holds_lane = slice->scalar >= SCALAR_V128 && slice->start <= start && end <= slice->end;
    bool is_lane = scalar >= SCALAR_V128 && start <= slice->start && slice->end <= end;
    slice->start = MINIMUM(slice->start, start);
    slice->end = MAXIMUM(slice->end, end);
    if (scalar == SCALAR_NONE || slice->scalar == SCALAR_NONE || (has_reference && !same_range))
        slice->scalar = SCALAR_NONE;
    else if (holds_lane || is_lane)
        slice->scalar = MAXIMUM(slice->scalar, scalar);
    else
        slice->scalar = has_reference ? SCALAR_REF : integer_of_size(slice->end - slice->start);
}

static void add_access(Cutter *cutter, Local *local, int32_t start, uint32_t size, Scalar scalar) {
    if (cutter->escapes[local->id])
        return;
    cutter->has_vectors |= scalar >= SCALAR_V128;
    Slice merged = {.local = local, .start = start, .end = start + (int32_t)size, .scalar = scalar};
    Slice **link = &cutter->slices.by_local[local->id];
    Slice *reused = NULL;
    uint32_t count = 0;
    for (Slice *slice; (slice = *link) != NULL; count++) {
        if (slice->start == merged.start && slice->end == merged.end && slice->scalar == merged.scalar)
            return;
        if (slice->start < merged.end && merged.start < slice->end) {
            merge_into(&merged, slice->start, slice->end, slice->scalar);
            reused = slice;
            *link = slice->next;
        } else {
            link = &slice->next;
        }
    }
    *link = reused != NULL ? reused : ARENA_NEW(cutter->scratch, Slice);
    **link = merged;
    cutter->escapes[local->id] = count >= MAXIMUM_SLICES_PER_LOCAL;
}

// Covers a few bytes that hold no references with integers.
static uint32_t raw_leaves(uint32_t size, Leaf *leaves) {
    uint32_t count = 0;
    for (uint32_t offset = 0, width = 8; size <= MAXIMUM_RAW_COPY && offset < size; offset += width) {
        while (width > size - offset)
            width /= 2;
        leaves[count++] = (Leaf){.offset = offset, .scalar = integer_of_size((int32_t)width)};
    }
    return count;
}

static bool split_copy(Cutter *cutter, Node *copy) {
    Leaf raw[TYPE_MAXIMUM_LEAVES];
    const Leaf *leaves = raw;
    Type *type = copy->block_shape.type;
    if (type != NULL && (type->scalar != SCALAR_NONE || type->size != copy->block_shape.size))
        return false;
    uint32_t count = type != NULL ? type_leaves(type, &leaves) : raw_leaves(copy->block_shape.size, raw);
    if (count == 0)
        return false;
    Builder builder = builder_before(cutter->graph, copy);
    for (uint32_t index = 0; index < count; index++) {
        MemoryAccess access = {.offset = (int32_t)leaves[index].offset, .scalar = leaves[index].scalar};
        Node *value = build_load(&builder, node_input(copy, 1), access);
        Node *store = build_store(&builder, node_input(copy, 0), access, value);
        store->flags |= copy->flags & NODE_NO_BARRIER;
        if (value->opcode == OP_LOAD_LOCAL)
            LIST_PUSH(cutter->scratch, cutter->accesses, value);
        if (store->opcode == OP_STORE_LOCAL)
            LIST_PUSH(cutter->scratch, cutter->accesses, store);
    }
    node_remove(copy);
    return true;
}

static void split_copies(Cutter *cutter) {
    for (uint32_t index = 0; index < cutter->copies.count; index++) {
        Node *copy = cutter->copies.items[index];
        if (!is_private_address(cutter, copy->inputs[0]) && !is_private_address(cutter, copy->inputs[1]))
            continue;
        if (split_copy(cutter, copy)) {
            cutter->slices.changed = true;
            continue;
        }
        for (uint32_t side = 0; side < 2; side++) {
            Node *address = copy->inputs[side];
            if (address->opcode == OP_LOCAL_ADDRESS)
                add_access(cutter, address->memory.local, address->memory.offset, copy->block_shape.size, SCALAR_NONE);
        }
    }
}

// A slice that a fill covers only in part stays in memory.
static void pin_partly_filled_slices(Cutter *cutter, Node *fill) {
    Node *address = fill->inputs[0];
    int32_t start = address->memory.offset, end = start + (int32_t)fill->block_shape.size;
    for (Slice *slice = cutter->slices.by_local[address->memory.local->id]; slice != NULL; slice = slice->next) {
        if (slice->start < end && start < slice->end && (slice->start < start || slice->end > end))
            slice->scalar = SCALAR_NONE;
    }
}

static void split_fill(Cutter *cutter, Node *fill) {
    Node *address = fill->inputs[0];
    int32_t start = address->memory.offset, end = start + (int32_t)fill->block_shape.size;
    Builder builder = builder_before(cutter->graph, fill);
    bool is_needed = false;
    for (Slice *slice = cutter->slices.by_local[address->memory.local->id]; slice != NULL; slice = slice->next) {
        if (slice->start >= end || start >= slice->end)
            continue;
        if (slice->scalar == SCALAR_NONE)
            is_needed = true;
        else
            build_store_local(&builder, slice->local, slice->start, slice->scalar,
                              build_constant(&builder, scalar_widened(slice->scalar), 0));
    }
    if (!is_needed) {
        node_remove(fill);
        cutter->slices.changed = true;
    }
}

static void visit_private_fills(Cutter *cutter, void (*visit)(Cutter *, Node *)) {
    for (uint32_t index = 0; index < cutter->fills.count; index++) {
        if (is_private_address(cutter, cutter->fills.items[index]->inputs[0]))
            visit(cutter, cutter->fills.items[index]);
    }
}

// Any other access within a vector must be one of its lanes.
static void pin_vectors_with_stray_accesses(Cutter *cutter) {
    FOR_EACH_BLOCK (cutter->graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            Slice *slice = slice_of_access(&cutter->slices, node);
            if (slice != NULL && slice->scalar >= SCALAR_V128 &&
                (node->memory.offset - slice->start) % scalar_size(node->memory.scalar) != 0)
                slice->scalar = SCALAR_NONE;
        }
    }
}

// The Local to be promoted that an input of a state points into, or NULL.
static Local *mentioned_local(const Cutter *cutter, Node *state, uint32_t index) {
    const Node *input = node_input(state, index);
    return shadow_at(input) == NULL && is_private_address(cutter, input) ? input->memory.local : NULL;
}

// Baseline code needs a Local whole: all in its own memory, or all in a shadow.
static void keep_partly_promoted_locals(Cutter *cutter, Node *state) {
    for (uint32_t index = 0; index < state->input_count; index++) {
        const Local *local = mentioned_local(cutter, state, index);
        for (Slice *slice = local != NULL ? cutter->slices.by_local[local->id] : NULL; slice != NULL;
             slice = slice->next)
            cutter->escapes[local->id] |= slice->scalar == SCALAR_NONE;
    }
}

typedef struct {
    Local *local;
    const Node *filled_for;
} Shadow;

static void move_state_to_shadows(Cutter *cutter, Node *state, Shadow *shadows) {
    Graph *graph = cutter->graph;
    Builder builder = builder_before(graph, state);
    StateInputs fields = {0};
    for (uint32_t index = 0; index < state->input_count; index++) {
        const Local *local = mentioned_local(cutter, state, index);
        if (local == NULL)
            continue;
        Shadow *shadow = &shadows[local->id];
        if (shadow->local == NULL) {
            shadow->local = local_create(graph, NULL, local->size, local->alignment);
            shadow->local->is_shadow = true;
            shadow->local->is_object = local->is_object;
        }
        state->inputs[index] = build_local_address(&builder, shadow->local, state->inputs[index]->memory.offset);
        if (state->state.roles[index].role == STATE_PLACE || shadow->filled_for == state)
            continue;
        shadow->filled_for = state;
        for (Slice *slice = cutter->slices.by_local[local->id]; slice != NULL; slice = slice->next)
            state_inputs_add(graph, &fields, build_load_local(&builder, slice->local, slice->start, slice->scalar),
                             (StateInput){STATE_FIELD, slice->scalar, slice->start, shadow->local});
    }
    if (fields.values.count > 0)
        state_extend(graph, state, &fields);
}

Slices cut_locals_into_slices(Graph *graph, Arena *scratch) {
    Cutter cutter = {.graph = graph, .scratch = scratch, .escapes = ARENA_ZEROED(scratch, bool, graph->locals.count)};
    cutter.slices.by_local = ARENA_ZEROED(scratch, Slice *, graph->locals.count);
    find_escapes(&cutter);
    split_copies(&cutter);
    for (uint32_t index = 0; index < cutter.accesses.count; index++) {
        const MemoryAccess *access = &cutter.accesses.items[index]->memory;
        add_access(&cutter, access->local, access->offset, scalar_size(access->scalar), access->scalar);
    }
    if (cutter.has_vectors)
        pin_vectors_with_stray_accesses(&cutter);
    visit_private_fills(&cutter, pin_partly_filled_slices);
    for (uint32_t index = 0; index < cutter.states.count; index++)
        keep_partly_promoted_locals(&cutter, cutter.states.items[index]);
    visit_private_fills(&cutter, split_fill);
    uint32_t local_count = graph->locals.count;
    Shadow *shadows = cutter.states.count > 0 ? ARENA_ZEROED(scratch, Shadow, local_count) : NULL;
    for (uint32_t index = 0; index < cutter.states.count; index++)
        move_state_to_shadows(&cutter, cutter.states.items[index], shadows);
    for (uint32_t index = 0; index < local_count; index++) {
        if (cutter.escapes[index])
            cutter.slices.by_local[index] = NULL;
        for (Slice *slice = cutter.slices.by_local[index]; slice != NULL; slice = slice->next) {
            slice->index = cutter.slices.promoted.count;
            if (slice->scalar != SCALAR_NONE)
                LIST_PUSH(scratch, cutter.slices.promoted, slice);
        }
    }
    return cutter.slices;
}

// Gives the bits of `value` the shape of a scalar of the same size.
static Node *reinterpret(Builder *builder, Node *value, Scalar scalar) {
    if (scalar_is_float(value->type) != scalar_is_float(scalar))
        return build_unary(builder, OP_BIT_CAST, scalar, value);
    return build_narrow(builder, scalar, value);
}

static uint32_t lane_index(const Slice *slice, const Node *access) {
    return (uint32_t)(access->memory.offset - slice->start) / scalar_size(access->memory.scalar);
}

Node *slice_extract(Graph *graph, const Slice *slice, Node *load, Node *whole) {
    Scalar scalar = load->memory.scalar;
    if (scalar == slice->scalar)
        return whole;
    Builder builder = builder_before(graph, load);
    if (slice->scalar >= SCALAR_V128)
        return build_lane(&builder, whole, scalar, lane_index(slice, load));
    if (load->memory.offset != slice->start)
        whole = build_with_constant(&builder, OP_SHIFT_RIGHT_UNSIGNED, whole, (load->memory.offset - slice->start) * 8);
    if (scalar_size(slice->scalar) == 8 && scalar_size(scalar) < 8)
        whole = build_unary(&builder, OP_TRUNCATE, SCALAR_I32, whole);
    return reinterpret(&builder, whole, scalar);
}

Node *slice_insert(Graph *graph, const Slice *slice, Node *store, Node *whole) {
    Builder builder = builder_before(graph, store);
    Node *value = node_input(store, 0);
    if (slice_is_covered_by(slice, store))
        return reinterpret(&builder, value, slice->scalar);
    if (slice->scalar >= SCALAR_V128)
        return build_with_lane(&builder, whole, store->memory.scalar, lane_index(slice, store), value);
    int32_t size = (int32_t)scalar_size(store->memory.scalar), shift = (store->memory.offset - slice->start) * 8;
    value = reinterpret(&builder, value, integer_of_size(size));
    if (slice->scalar == SCALAR_I64)
        value = build_unary(&builder, OP_ZERO_EXTEND, SCALAR_I64, value);
    ASSERT(size < 8);
    uint64_t mask = ((UINT64_C(1) << size * 8) - 1) << shift;
    return build_binary(&builder, OP_OR, build_with_constant(&builder, OP_AND, whole, (int64_t)~mask),
                        build_with_constant(&builder, OP_SHIFT_LEFT, value, shift));
}
