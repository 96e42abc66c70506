#include "jit/ir/builder.h"

#include "heap/object.h"

Node *build_node(Builder *builder, Opcode opcode, Scalar type, Node *const *inputs, uint32_t input_count) {
    Node *node = node_create(builder->graph, opcode, type, input_count);
    for (uint32_t index = 0; index < input_count; index++)
        node->inputs[index] = inputs[index];
    node->il_offset = builder->il_offset;
    node->inline_frame = builder->inline_frame;
    if (builder->before != NULL)
        node_insert_before(builder->before, node);
    else
        node_append(builder->block, node);
    return node;
}

Node *build_constant(Builder *builder, Scalar type, int64_t bits) {
    Node *node = BUILD_LEAF(builder, OP_CONSTANT, type);
    node->integer = type == SCALAR_I32 ? (int32_t)bits : bits;
    if (bits != 0)
        node->flags = NODE_NOT_NULL;
    return node;
}

Node *build_int32(Builder *builder, int32_t value) {
    return build_constant(builder, SCALAR_I32, value);
}

Node *build_pointer(Builder *builder, const void *address) {
    return build_constant(builder, SCALAR_I64, (intptr_t)address);
}

Node *build_real(Builder *builder, Scalar type, double value) {
    return build_constant(builder, type, real_bits(type, value));
}

Node *build_object(Builder *builder, Object *object) {
    Node *node = build_constant(builder, SCALAR_REF, (intptr_t)object);
    if (object != NULL) {
        node->known_class = object_type(object);
        node->flags |= NODE_EXACT_CLASS;
    }
    return node;
}

Node *build_folded(Node *node) {
    int64_t bits;
    if (node_is_constant(node->inputs[0]) && node_fold(node, &bits)) {
        node->opcode = OP_CONSTANT;
        node->input_count = 0;
        node->payload[1] = 0;
        node->integer = bits;
    }
    return node;
}

Node *build_unary(Builder *builder, Opcode opcode, Scalar type, Node *value) {
    return build_folded(BUILD(builder, opcode, type, value));
}

Node *build_binary(Builder *builder, Opcode opcode, Node *left, Node *right) {
    return build_folded(BUILD(builder, opcode, left->type == SCALAR_REF ? SCALAR_I64 : left->type, left, right));
}

Node *build_compare(Builder *builder, Condition condition, Node *left, Node *right) {
    Node *node = BUILD(builder, OP_COMPARE, SCALAR_I32, left, right);
    node->condition = condition;
    return build_folded(node);
}

Node *build_narrow(Builder *builder, Scalar scalar, Node *value) {
    if (scalar >= SCALAR_I32 || node_fits(value, scalar))
        return value;
    Node *node = BUILD(builder, OP_NARROW, SCALAR_I32, value);
    node->narrow_to = scalar;
    return build_folded(node);
}

// Moves a constant offset from the address into the access, and takes over what the address knows about aliasing.
static Node *absorb_address(Node *address, MemoryAccess *access) {
    while (address->opcode == OP_OFFSET_ADDRESS && fits_int32((int64_t)access->offset + address->memory.offset)) {
        access->offset += address->memory.offset;
        if (access->alias == ALIAS_UNKNOWN)
            access->alias = address->memory.alias;
        if (access->field == NULL)
            access->field = address->memory.field;
        address = node_input(address, 0);
    }
    if (address->opcode == OP_ELEMENT_ADDRESS && access->alias == ALIAS_UNKNOWN)
        access->alias = address->memory.alias;
    return address;
}

// An access that strays outside its local keeps its address, so that the local stays in memory.
static bool is_within_local(const Node *address, MemoryAccess access) {
    if (address->opcode != OP_LOCAL_ADDRESS)
        return false;
    int64_t offset = (int64_t)address->memory.offset + access.offset;
    return offset >= 0 && offset + scalar_size(access.scalar) <= address->memory.local->size;
}

Node *build_load(Builder *builder, Node *address, MemoryAccess access) {
    address = absorb_address(address, &access);
    if (is_within_local(address, access))
        return build_load_local(builder, address->memory.local, address->memory.offset + access.offset, access.scalar);
    Node *node = BUILD(builder, OP_LOAD, scalar_widened(access.scalar), address);
    node->memory = access;
    return node;
}

Node *build_store(Builder *builder, Node *address, MemoryAccess access, Node *value) {
    address = absorb_address(address, &access);
    if (is_within_local(address, access))
        return build_store_local(builder, address->memory.local, address->memory.offset + access.offset, access.scalar,
                                 value);
    Node *node = BUILD(builder, OP_STORE, SCALAR_NONE, address, value);
    node->memory = access;
    if (access.scalar == SCALAR_REF && (access.alias == ALIAS_STATIC || node_is_constant(value)))
        node->flags |= NODE_NO_BARRIER;
    return node;
}

Node *build_offset_address(Builder *builder, Node *base, MemoryAccess access) {
    base = absorb_address(base, &access);
    if (base->opcode == OP_LOCAL_ADDRESS)
        return build_local_address(builder, base->memory.local, base->memory.offset + access.offset);
    if (access.offset == 0 && access.alias == ALIAS_UNKNOWN && base->type == SCALAR_I64)
        return base;
    Node *node = BUILD(builder, OP_OFFSET_ADDRESS, SCALAR_I64, base);
    node->memory = access;
    node->flags = base->flags & NODE_NOT_NULL;
    return node;
}

Node *build_load_local(Builder *builder, Local *local, int32_t offset, Scalar scalar) {
    Node *node = BUILD_LEAF(builder, OP_LOAD_LOCAL, scalar_widened(scalar));
    node->memory = (MemoryAccess){.offset = offset, .scalar = scalar, .local = local};
    return node;
}

Node *build_store_local(Builder *builder, Local *local, int32_t offset, Scalar scalar, Node *value) {
    Node *node = BUILD(builder, OP_STORE_LOCAL, SCALAR_NONE, value);
    node->memory = (MemoryAccess){.offset = offset, .scalar = scalar, .local = local};
    return node;
}

Node *build_local_address(Builder *builder, Local *local, int32_t offset) {
    Node *node = BUILD_LEAF(builder, OP_LOCAL_ADDRESS, SCALAR_I64);
    node->memory = (MemoryAccess){.offset = offset, .local = local};
    node->flags = NODE_NOT_NULL;
    return node;
}

void build_check_null(Builder *builder, Node *value) {
    if ((value->flags & NODE_NOT_NULL) == 0)
        BUILD(builder, OP_CHECK_NULL, SCALAR_NONE, value);
}

Node *build_call(Builder *builder, const Call *call, Node *const *inputs, uint32_t input_count, Node **results) {
    Node *node = build_node(builder, OP_CALL, SCALAR_NONE, inputs, input_count);
    node->call = ARENA_NEW(builder->graph->arena, Call);
    *node->call = *call;
    for (uint32_t index = 0; results != NULL && index < call->result_count; index++) {
        results[index] = BUILD(builder, OP_CALL_RESULT, call->results[index], node);
        results[index]->index = index;
    }
    return node;
}

Node *build_helper_call(Builder *builder, Helper helper, Scalar result, Node *const *inputs, uint32_t input_count) {
    Call call = {.kind = CALL_HELPER, .helper = helper, .result_count = result != SCALAR_NONE, .results = {result}};
    Node *value = NULL;
    Node *node = build_call(builder, &call, inputs, input_count, &value);
    return value != NULL ? value : node;
}

void build_jump(Builder *builder, Block *target) {
    BUILD_LEAF(builder, OP_JUMP, SCALAR_NONE);
    edge_add(builder->graph, builder->block, target);
}

void build_branch(Builder *builder, Node *condition, Block *if_true, Block *if_false, float probability) {
    BUILD(builder, OP_BRANCH, SCALAR_NONE, condition)->probability = probability;
    edge_add(builder->graph, builder->block, if_true);
    edge_add(builder->graph, builder->block, if_false);
}
