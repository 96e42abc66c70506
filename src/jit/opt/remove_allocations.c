// Moves each object of a web that does not escape into a Local of its own, which promotion then takes apart. A phi's
// Local is filled by copying on its incoming edges, and a zero header there stands for null. Where an object escapes
// only on rarer paths, each of those allocates it and copies the fields in.
#include "heap/object.h"
#include "jit/opt/calls.h"
#include "jit/opt/escape.h"
#include "jit/opt/passes.h"

static Node *build_header(Builder *builder, const TrackedObject *object) {
    return build_load_local(builder, object->local, 0, SCALAR_I32);
}

// Rebuilds the addresses that lead from an object to one of its uses, on another base.
static Node *rebase(Builder *builder, Node *address, const TrackedObject *object, Node *base) {
    if (address == object->node)
        return base;
    Node *inner = rebase(builder, node_input(address, 0), object, base);
    if (address->opcode == OP_ASSUME)
        return inner;
    Node *copy = node_clone(builder->graph, address);
    copy->inputs[0] = inner;
    node_insert_before(builder->before, copy);
    return copy;
}

static Node *build_real_object(Graph *graph, const TrackedObject *object, Block *block) {
    Builder builder = builder_before(graph, block_first_ordinary(block));
    Node *real;
    if (object->node->opcode == OP_NEW_ARRAY)
        real = BUILD(&builder, OP_NEW_ARRAY, SCALAR_REF,
                     build_int32(&builder, (int32_t)node_input(object->node, 0)->integer));
    else
        real = BUILD_LEAF(&builder, OP_NEW_OBJECT, SCALAR_REF);
    real->class_type = real->known_class = object->node->known_class;
    real->flags = NODE_NOT_NULL | NODE_EXACT_CLASS;
    size_t size = removable_size(real);
    for (uint32_t index = 0; index < object->web->slots.count; index++) {
        Slot slot = object->web->slots.items[index];
        MemoryAccess access = {.offset = slot.offset, .scalar = slot.scalar};
        if ((size_t)slot.offset + scalar_size(slot.scalar) <= size)
            build_store(&builder, real, access, build_load_local(&builder, object->local, slot.offset, slot.scalar));
    }
    return real;
}

static void allocate_at_escape(Graph *graph, const Escape *escape) {
    TrackedObject *object = escape->object;
    Block *start = block_of_use(&escape->use);
    Node *real = build_real_object(graph, object, start);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < object->uses.count; index++) {
        ObjectUse use = object->uses.items[index];
        if (!block_dominates(start, block_of_use(&use))) {
            object->uses.items[kept++] = use;
            continue;
        }
        Builder builder = builder_before(graph, use.user->opcode == OP_PHI ? block_of_use(&use)->last : use.user);
        use.user->inputs[use.input] = rebase(&builder, node_input(use.user, use.input), object, real);
    }
    object->uses.count = kept;
}

static void initialize_local(Graph *graph, const TrackedObject *object) {
    Node *allocation = object->node;
    Builder builder = builder_before(graph, allocation);
    BUILD(&builder, OP_ZERO_BLOCK, SCALAR_NONE, build_local_address(&builder, object->local, 0))->block_shape.size =
        object->local->size;
    build_store_local(&builder, object->local, 0, SCALAR_I32,
                      build_int32(&builder, (int32_t)(uintptr_t)allocation->class_type));
    if (allocation->opcode == OP_NEW_ARRAY)
        build_store_local(&builder, object->local, LENGTH_OFFSET, SCALAR_I32, node_input(allocation, 0));
}

// The header, an array's length, then the fields.
static Slot copied_slot(const Web *web, uint32_t index) {
    return index < 2 ? (Slot){index == 0 ? 0 : LENGTH_OFFSET, SCALAR_I32} : web->slots.items[index - 2];
}

static bool has_arrays(const Web *web) {
    for (uint32_t index = 0; index < web->objects.count; index++) {
        if (web->objects.items[index]->node->opcode == OP_NEW_ARRAY)
            return true;
    }
    return false;
}

// The slots become phis themselves, so the copies into all of a block's Locals happen at once.
static void fill_phi_local(const EscapeAnalysis *analysis, const TrackedObject *object) {
    Graph *graph = analysis->graph;
    Node *phi = object->node;
    Builder builder = builder_before(graph, block_first_ordinary(phi->block));
    BUILD(&builder, OP_ZERO_BLOCK, SCALAR_NONE, build_local_address(&builder, object->local, 0))->block_shape.size =
        object->local->size;
    for (uint32_t index = 0; index < object->web->slots.count + 2; index++) {
        if (index == 1 && !has_arrays(object->web))
            continue;
        Slot slot = copied_slot(object->web, index);
        Node *merged = block_add_phi(graph, phi->block, scalar_widened(slot.scalar));
        for (uint32_t position = 0; position < phi->input_count; position++) {
            Builder edge = builder_at_end(graph, block_predecessor(phi->block, position));
            const TrackedObject *source = tracked_object(analysis, node_operand(phi, position));
            merged->inputs[position] = source != NULL ? build_load_local(&edge, source->local, slot.offset, slot.scalar)
                                                      : build_constant(&edge, merged->type, 0);
        }
        build_store_local(&builder, object->local, slot.offset, slot.scalar, merged);
    }
}

static Node *build_is_null(Builder *builder, const TrackedObject *object, Condition condition) {
    if (node_is_never_null(object->node))
        return build_int32(builder, condition == CONDITION_NOT_EQUAL);
    return build_compare(builder, condition, build_header(builder, object), build_int32(builder, 0));
}

// No other thread can see the object, so its lock is only a count.
static void count_lock(Builder *builder, const TrackedObject *object, Node *call) {
    Node *count = build_load_local(builder, object->local, offsetof(Object, sync), SCALAR_I32);
    int change = call_lock_change(call);
    if (change < 0)
        BUILD(builder, OP_THROW_IF, SCALAR_NONE,
              build_compare(builder, CONDITION_EQUAL, count, build_int32(builder, 0)))
            ->error_kind = ERROR_SYNCHRONIZATION_LOCK;
    else
        explain(builder->graph, call, REASON_LOCK_REMOVED, "%s", "");
    build_store_local(builder, object->local, offsetof(Object, sync), SCALAR_I32,
                      build_with_constant(builder, OP_ADD, count, change));
    node_remove(call);
}

static void rewrite_use(Graph *graph, const TrackedObject *object, const ObjectUse *use) {
    Node *user = use->user;
    if (user->block == NULL || user->opcode == OP_PHI)
        return;
    Builder builder = builder_before(graph, user);
    if (user->opcode == OP_KEEP_ALIVE || (user->opcode == OP_STORE && use->input == 1)) {
        node_remove(user);
    } else if (user->opcode == OP_CALL) {
        count_lock(&builder, object, user);
    } else if (user->opcode == OP_CHECK_NULL) {
        BUILD(&builder, OP_THROW_IF, SCALAR_NONE, build_is_null(&builder, object, CONDITION_EQUAL))->error_kind =
            ERROR_NULL_REFERENCE;
        node_remove(user);
    } else if (user->opcode == OP_COMPARE) {
        node_replace(user, build_is_null(&builder, object, user->condition));
    } else if (user->opcode == OP_LOAD_CLASS) {
        node_replace(user, build_unary(&builder, OP_ZERO_EXTEND, SCALAR_I64, build_header(&builder, object)));
    } else {
        Node *base = build_local_address(&builder, object->local, 0);
        user->inputs[use->input] = rebase(&builder, node_input(user, use->input), object, base);
        user->flags |=
            use->input == 0 && (user->opcode == OP_STORE || user->opcode == OP_COPY_BLOCK) ? NODE_NO_BARRIER : 0;
        if (node_has_state(user) && user->inputs[use->input] != base) {
            StateInputs mention = {0};
            state_inputs_add(graph, &mention, base, (StateInput){.role = STATE_OBJECT});
            state_extend(graph, user, &mention);
        }
    }
}

static void explain_removal(Graph *graph, const TrackedObject *object) {
    Type *type = object->node->class_type;
    Reason reason = object->web->escapes.count > 0     ? REASON_ALLOCATION_DELAYED
                    : type_has(type, TRAIT_VALUE_TYPE) ? REASON_BOX_REMOVED
                                                       : REASON_ALLOCATION_REMOVED;
    explain(graph, object->node, reason, "%s", type_display_name(graph->arena, type));
}

static void remove_web(const EscapeAnalysis *analysis, const Web *web) {
    Graph *graph = analysis->graph;
    for (uint32_t index = 0; index < web->objects.count; index++) {
        TrackedObject *object = web->objects.items[index];
        object->local =
            local_create(graph, node_is_allocation(object->node) ? object->node->class_type : NULL, web->size, 8);
        object->local->is_object = true;
    }
    for (uint32_t index = 0; index < web->escapes.count; index++)
        allocate_at_escape(graph, &web->escapes.items[index]);
    for (uint32_t index = 0; index < web->objects.count; index++) {
        const TrackedObject *object = web->objects.items[index];
        if (object->node->opcode == OP_PHI) {
            fill_phi_local(analysis, object);
        } else {
            explain_removal(graph, object);
            initialize_local(graph, object);
        }
        for (uint32_t position = 0; position < object->uses.count; position++)
            rewrite_use(graph, object, &object->uses.items[position]);
    }
}

// What is left of an object's old addresses has no uses.
static void drop_web(Graph *graph, const Web *web) {
    for (uint32_t index = 0; index < web->objects.count; index++) {
        Node *node = web->objects.items[index]->node;
        Builder builder = builder_before(graph, node->opcode == OP_PHI ? block_first_ordinary(node->block) : node);
        node_replace(node, build_object(&builder, NULL));
    }
}

static bool has_allocation(const Web *web) {
    return web->size > OBJECT_FIELDS_OFFSET;
}

bool remove_allocations(Graph *graph) {
    Arena scratch = {0};
    EscapeAnalysis analysis = analyze_escapes(graph, &scratch);
    bool changed = false;
    for (uint32_t index = 0; index < analysis.webs.count; index++) {
        const Web *web = analysis.webs.items[index];
        if (!web->is_kept && has_allocation(web)) {
            remove_web(&analysis, web);
            drop_web(graph, web);
            changed = true;
        }
    }
    arena_release(&scratch);
    return changed;
}
