// values.c: the evaluation stack, and moving values of any type between it and memory.
#include "jit/import/importer.h"

Node *invalid(Importer *importer, const char *problem) {
    if (importer->problem == NULL)
        importer->problem = problem;
    return node_create(importer->graph, OP_PARAMETER, SCALAR_I64, 0);
}

void push(Importer *importer, Value value) {
    if (importer->depth == importer->stack_capacity)
        importer->stack = arena_grow(importer->arena, importer->stack, &importer->stack_capacity, sizeof(Value));
    importer->stack[importer->depth++] = value;
}

void push_node(Importer *importer, Node *node) {
    push(importer, scalar_value(node));
}

Value *stack_at(Importer *importer, uint32_t distance) {
    if (distance < importer->depth)
        return &importer->stack[importer->depth - 1 - distance];
    Value *placeholder = ARENA_NEW(importer->arena, Value);
    *placeholder = scalar_value(invalid(importer, "it takes more from the stack than is there"));
    return placeholder;
}

Value pop(Importer *importer) {
    Value value = *stack_at(importer, 0);
    importer->depth -= importer->depth != 0;
    return value;
}

Node *pop_node(Importer *importer) {
    Value value = pop(importer);
    // A struct that wraps one scalar passes for it, as handles do in some compilers' IL.
    bool is_scalar = value.leaf_count == 1 && value.nodes[0]->type < SCALAR_V128;
    return is_scalar ? value.nodes[0] : invalid(importer, "it uses a struct as a number or a reference");
}

Node *pop_as(Importer *importer, Scalar scalar) {
    return coerce(importer, pop_node(importer), scalar);
}

Node *coerce(Importer *importer, Node *node, Scalar scalar) {
    Builder *builder = &importer->builder;
    Scalar from = node->type, to = scalar_widened(scalar);
    bool is_from_word = from == SCALAR_I64 || from == SCALAR_REF, is_to_word = to == SCALAR_I64 || to == SCALAR_REF;
    if (from == to || (is_from_word && is_to_word))
        return node;
    if (from == SCALAR_I32 && is_to_word)
        return build_unary(builder, OP_SIGN_EXTEND, SCALAR_I64, node);
    if (is_from_word && to == SCALAR_I32)
        return build_unary(builder, OP_TRUNCATE, SCALAR_I32, node);
    if (scalar_is_float(from) && scalar_is_float(to))
        return build_unary(builder, OP_FLOAT_TO_FLOAT, to, node);
    return invalid(importer, "it mixes integers and floating-point numbers");
}

bool prepare_type(Importer *importer, Type *type) {
    if (type_has(type, TRAIT_OPEN))
        return error_set(importer->error, ERROR_TYPE_LOAD, "%s uses the open generic type %s.",
                         method_display_name(importer->arena, importer->method),
                         type_display_name(importer->arena, type));
    return !type_has(type, TRAIT_VALUE_TYPE) || type_load(type, importer->error);
}

Scalar scalar_of(const Type *type) {
    if (type_has(type, TRAIT_VALUE_TYPE))
        return type->scalar;
    return type_is_reference(type) ? SCALAR_REF : SCALAR_I64;
}

uint32_t register_leaves(Type *type, const Leaf **leaves) {
    uint32_t count = type_leaves(type, leaves);
    return count <= MAXIMUM_REGISTER_LEAVES ? count : 0;
}

Node *with_declared_type(Importer *importer, Node *node, Type *type) {
    if (!importer->is_optimizing || type == NULL || !type_is_reference(type) || !type_has(type, TRAIT_LOADED) ||
        node->known_class != NULL)
        return node;
    node->known_class = type;
    if (type_is_exact(type))
        node->flags |= NODE_EXACT_CLASS;
    return node;
}

Place local_place(Local *local) {
    return (Place){.local = local};
}

Place address_place(Node *address) {
    return (Place){.address = address};
}

Node *place_address(Importer *importer, Place place) {
    if (place.local != NULL)
        return build_local_address(&importer->builder, place.local, place.access.offset);
    return build_offset_address(&importer->builder, place.address, place.access);
}

static MemoryAccess access_within(Place place, uint32_t offset, Scalar scalar) {
    place.access.offset += (int32_t)offset;
    place.access.scalar = scalar;
    return place.access;
}

// Only a load of memory can be volatile by itself: not that of a block, nor that of a local, whose address another
// thread may have. Stores need nothing, since no pass moves or drops one that another thread could see.
void order_if_volatile(Importer *importer, uint16_t flags) {
    if ((flags & NODE_VOLATILE) != 0)
        BUILD_LEAF(&importer->builder, OP_FENCE, SCALAR_NONE);
}

Node *load_scalar(Importer *importer, Place place, uint32_t offset, Scalar scalar) {
    if (place.local != NULL)
        return build_load_local(&importer->builder, place.local, place.access.offset + (int32_t)offset, scalar);
    Node *load = build_load(&importer->builder, place.address, access_within(place, offset, scalar));
    if (load->opcode == OP_LOAD)
        load->flags |= place.flags & (NODE_VOLATILE | NODE_IMMUTABLE);
    else
        order_if_volatile(importer, place.flags);
    return load;
}

void store_scalar(Importer *importer, Place place, uint32_t offset, Scalar scalar, Node *value) {
    value = coerce(importer, value, scalar);
    if (place.local != NULL) {
        build_store_local(&importer->builder, place.local, place.access.offset + (int32_t)offset, scalar, value);
        return;
    }
    Node *store = build_store(&importer->builder, place.address, access_within(place, offset, scalar), value);
    if (store->opcode == OP_STORE)
        store->flags |= place.flags & (NODE_VOLATILE | NODE_NO_BARRIER);
}

Value borrow_value(Importer *importer, Place place, Type *type) {
    if (!type_is_struct(type))
        return scalar_value(with_declared_type(importer, load_scalar(importer, place, 0, scalar_of(type)), type));
    const Leaf *leaves;
    Value value = {.type = type, .leaf_count = register_leaves(type, &leaves)};
    if (value.leaf_count == 0)
        value.nodes[0] = place_address(importer, place);
    for (uint32_t index = 0; index < value.leaf_count; index++) {
        Node *load = load_scalar(importer, place, leaves[index].offset, leaves[index].scalar);
        value.nodes[index] = with_declared_type(importer, load, leaves[index].type);
    }
    return value;
}

// Whether the next instruction is done with the top of the stack before any other code can run.
static bool is_consumed_at_once(const Importer *importer) {
    IlInstruction next = peek(importer, importer->instruction.next);
    uint32_t index;
    if (importer->instruction.next == 0)
        return false;
    switch (next.opcode) {
    case IL_LDFLD:
    case IL_STFLD:
    case IL_STOBJ:
    case IL_STELEM:
    case IL_RET:
    case IL_POP:
    case IL_BOX:
        return true;
    default:
        return variable_access(importer, &next, &index) == VARIABLE_STORE;
    }
}

Value load_value(Importer *importer, Place place, Type *type) {
    Value value = borrow_value(importer, place, type);
    if (value.leaf_count != 0 || (is_consumed_at_once(importer) && (place.flags & NODE_VOLATILE) == 0))
        return value;
    Place copy = spill_value(importer, value);
    order_if_volatile(importer, place.flags);
    return borrow_value(importer, copy, type);
}

// A struct stands in for another of its size, and a scalar for a struct that wraps one, as IL that puns them expects.
static Value reinterpret(Importer *importer, Value value, Type *type) {
    const Leaf *leaves;
    if (value.type == NULL && register_leaves(type, &leaves) == 1)
        return (Value){type, 1, {coerce(importer, value.nodes[0], leaves[0].scalar)}};
    if (value.type != NULL && value.type->size == type->size)
        return borrow_value(importer, spill_value(importer, value), type);
    invalid(importer, "it uses a value where a struct of another type is needed");
    return borrow_value(importer, local_place(temporary_for(importer, type)), type);
}

Value coerce_value(Importer *importer, Value value, Type *type) {
    if (type_is_struct(type))
        return value.type == type ? value : reinterpret(importer, value, type);
    if (value.leaf_count != 1)
        return scalar_value(invalid(importer, "it uses a struct as a number or a reference"));
    return scalar_value(coerce(importer, value.nodes[0], scalar_of(type)));
}

static void emit_block_operation(Importer *importer, Place place, Type *type, Node *source) {
    Node *inputs[] = {place_address(importer, place), source};
    Node *node = build_node(&importer->builder, source != NULL ? OP_COPY_BLOCK : OP_ZERO_BLOCK, SCALAR_NONE, inputs,
                            source != NULL ? 2 : 1);
    node->block_shape.type = type;
    node->block_shape.size = type->size;
    if (inputs[0]->opcode == OP_LOCAL_ADDRESS || place.access.alias == ALIAS_STATIC ||
        (place.flags & NODE_NO_BARRIER) != 0)
        node->flags |= NODE_NO_BARRIER;
}

void store_value(Importer *importer, Place place, Type *type, Value value) {
    value = coerce_value(importer, value, type);
    if (!type_is_struct(type)) {
        store_scalar(importer, place, 0, scalar_of(type), value.nodes[0]);
        return;
    }
    const Leaf *leaves;
    if (register_leaves(type, &leaves) == 0)
        emit_block_operation(importer, place, type, value.nodes[0]);
    for (uint32_t index = 0; index < value.leaf_count; index++)
        store_scalar(importer, place, leaves[index].offset, leaves[index].scalar, value.nodes[index]);
}

void zero_value(Importer *importer, Place place, Type *type) {
    const Leaf whole = {.scalar = scalar_of(type)}, *leaves = &whole;
    uint32_t count = type_is_struct(type) ? register_leaves(type, &leaves) : 1;
    if (count == 0)
        emit_block_operation(importer, place, type, NULL);
    for (uint32_t index = 0; index < count; index++) {
        Node *zero = build_constant(&importer->builder, scalar_widened(leaves[index].scalar), 0);
        store_scalar(importer, place, leaves[index].offset, leaves[index].scalar, zero);
    }
}

Local *scalar_local(Importer *importer) {
    return local_create(importer->graph, NULL, 8, 8);
}

// Baseline code reuses temporaries to keep its frames small. The optimizer does better with a new one each time.
Local *temporary_for(Importer *importer, Type *type) {
    for (uint32_t index = 0; index < importer->temporaries.count; index++) {
        Temporary *temporary = &importer->temporaries.items[index];
        if (temporary->local->type == type && temporary->epoch != importer->epoch) {
            temporary->epoch = importer->epoch;
            return temporary->local;
        }
    }
    enum { MAXIMUM_REUSED = 64 };
    bool is_struct = type_is_struct(type);
    Local *local = local_create(importer->graph, type, is_struct ? type->size : 8, is_struct ? type->alignment : 8);
    if (!importer->is_optimizing && importer->temporaries.count < MAXIMUM_REUSED)
        LIST_PUSH(importer->arena, importer->temporaries, (Temporary){local, importer->epoch});
    return local;
}

Place spill_value(Importer *importer, Value value) {
    Place place = local_place(value.type != NULL ? temporary_for(importer, value.type) : scalar_local(importer));
    if (value.type != NULL)
        store_value(importer, place, value.type, value);
    else
        store_scalar(importer, place, 0, value.nodes[0]->type, value.nodes[0]);
    return place;
}
