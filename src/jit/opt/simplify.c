// The simplifier's walk, and its rules for phis, addresses, checks and terminators.
#include "jit/opt/simplify.h"

#include "heap/object.h"
#include "jit/ir/vectors.h"
#include "jit/opt/passes.h"

static Node *simplify_phi(Builder *builder, Node *phi) {
    Node *only = NULL;
    bool needs_origin = false, needs_copy = false;
    for (uint32_t index = 0; index < phi->input_count; index++) {
        Node *input = node_input(phi, index), *origin = node_origin(input);
        if (origin == phi || input == only)
            continue;
        if (only == NULL)
            only = input;
        else if (origin == node_origin(only))
            needs_origin = true;
        else if (node_is_free(origin) && origin->opcode == only->opcode && origin->payload[0] == only->payload[0] &&
                 origin->payload[1] == only->payload[1])
            needs_copy = true;
        else
            return NULL;
    }
    if (!needs_copy && !needs_origin)
        return only;
    builder->before = block_first_ordinary(phi->block);
    if (!needs_copy)
        return build_assumption(builder, node_origin(only), phi->flags, phi->known_class);
    Node *copy = node_clone(builder->graph, only);
    node_insert_before(builder->before, copy);
    return copy;
}

static Node *simplify_assume(Node *node) {
    Node *value = node_input(node, 0);
    if (node_is_free(value) || value->opcode == OP_NEW_OBJECT || value->opcode == OP_NEW_ARRAY)
        return value;
    bool adds_flags = (node->flags & ~value->flags) != 0;
    bool is_exact = (value->flags & NODE_EXACT_CLASS) != 0;
    if (is_exact && (node->flags & NODE_EXACT_CLASS) == 0) {
        node->flags |= NODE_EXACT_CLASS;
        node->known_class = value->known_class;
        return node;
    }
    return adds_flags || (node->known_class != NULL && node->known_class != value->known_class) ? NULL : value;
}

// Moves the constant part of a node's first input, an address, into the node's own offset.
static bool absorb_offset(Node *node) {
    Node *address = node_input(node, 0);
    int64_t offset;
    Alias alias = ALIAS_UNKNOWN;
    Field *field = NULL;
    if (address->opcode == OP_OFFSET_ADDRESS) {
        offset = address->memory.offset;
        if (node->memory.alias == ALIAS_UNKNOWN) {
            alias = address->memory.alias;
            field = address->memory.field;
        }
    } else if (!node_has_constant(address, OP_ADD, &offset) || !fits_int32(offset) ||
               node_is_constant(node_input(address, 0))) {
        return false;
    } else if (address->inputs[0]->opcode == OP_OFFSET_ADDRESS || address->inputs[0]->opcode == OP_ELEMENT_ADDRESS) {
        // Arithmetic may leave the field, so the access must not inherit its class.
        if (address->inputs[0]->memory.alias != ALIAS_UNKNOWN)
            return false;
    }
    offset += node->memory.offset;
    if (!fits_int32(offset))
        return false;
    node->inputs[0] = node_input(address, 0);
    node->memory.offset = (int32_t)offset;
    node->memory.alias = alias;
    node->memory.field = field;
    return true;
}

// The lengths and bounds of a rectangular array never change, however the class library reaches them.
static bool mark_array_bounds(Node *load) {
    Node *object = node_input(load, 0);
    const Type *type = object->known_class;
    if (type == NULL || type->kind != KIND_ARRAY || type->rank < 2 ||
        (load->flags & (NODE_IMMUTABLE | NODE_VOLATILE)) != 0 || load->memory.offset < LENGTH_OFFSET ||
        load->memory.offset + scalar_size(load->memory.scalar) > type->allocation_size)
        return false;
    load->flags |= NODE_IMMUTABLE;
    load->memory.alias = ALIAS_UNKNOWN;
    return true;
}

static Node *simplify_access(Builder *builder, Node *node) {
    Node *address = node_input(node, 0);
    int64_t offset = (int64_t)address->memory.offset + node->memory.offset;
    if (address->opcode == OP_LOCAL_ADDRESS && fits_int32(offset)) {
        Local *local = address->memory.local;
        if (node->opcode == OP_OFFSET_ADDRESS)
            return build_local_address(builder, local, (int32_t)offset);
        // Another thread may see a local whose address has escaped. An access that strays keeps the local in memory.
        if (((node->flags & NODE_VOLATILE) != 0 && !local->is_object) || offset < 0 ||
            offset + scalar_size(node->memory.scalar) > local->size)
            return NULL;
        if (node->opcode == OP_STORE)
            return build_store_local(builder, local, (int32_t)offset, node->memory.scalar, node_input(node, 1));
        Node *load = build_load_local(builder, local, (int32_t)offset, node->memory.scalar);
        load->known_class = node->known_class;
        return load;
    }
    if (node->opcode == OP_OFFSET_ADDRESS && node->memory.offset == 0 && node->memory.alias == ALIAS_UNKNOWN)
        return address;
    return absorb_offset(node) || (node->opcode == OP_LOAD && mark_array_bounds(node)) ? node : NULL;
}

// A small store cuts its value anyway.
static bool strip_narrowing(Node *store, uint32_t index) {
    Node *value = node_input(store, index);
    if (value->opcode != OP_NARROW || scalar_size(value->narrow_to) < scalar_size(store->memory.scalar))
        return false;
    store->inputs[index] = node_input(value, 0);
    return true;
}

static Node *simplify_element_address(Builder *builder, Node *node) {
    Node *base = node_input(node, 0), *index = node_input(node, 1);
    if (node_is_constant(index) && fits_int32(index->integer) &&
        fits_int32(index->integer * node->memory.scale + node->memory.offset)) {
        MemoryAccess access = {.offset = (int32_t)(index->integer * node->memory.scale + node->memory.offset),
                               .alias = node->memory.alias};
        return build_offset_address(builder, base, access);
    }
    if (index->opcode == OP_ZERO_EXTEND && node_is_non_negative(node_input(index, 0))) {
        node->inputs[1] = index->inputs[0];
        return node;
    }
    return node->memory.alias == ALIAS_UNKNOWN && base->opcode == OP_OFFSET_ADDRESS &&
                   base->memory.alias == ALIAS_ELEMENT && absorb_offset(node)
               ? node
               : NULL;
}

static Node *simplify_length(Builder *builder, Node *node) {
    Node *object = node_operand(node, 0);
    if (object->opcode == OP_NEW_ARRAY)
        return node_input(object, 0);
    if (object->opcode == OP_LOCAL_ADDRESS)
        return build_load_local(builder, object->memory.local, object->memory.offset + LENGTH_OFFSET, SCALAR_I32);
    if (!node_is_constant(object) || object->integer == 0 || object->known_class == NULL ||
        (object->known_class->flags & TYPE_FLAG_HAS_ELEMENT_SIZE) == 0)
        return NULL;
    return build_int32(builder, ((const String *)object->integer)->length);
}

static Node *removed(Node *node) {
    node_remove(node);
    return node;
}

static Node *simplify_check_null(Node *node) {
    Node *value = node_input(node, 0);
    if (node_is_never_null(value))
        return removed(node);
    // A null base plus a field's offset faults just as null does.
    if (value->opcode != OP_OFFSET_ADDRESS || (uint32_t)value->memory.offset > 2048)
        return NULL;
    node->inputs[0] = node_input(value, 0);
    return node;
}

static Node *simplify_check_bounds(Graph *graph, Node *node) {
    Node *index = node_input(node, 0), *length = node_input(node, 1);
    if (node_is_constant(length) && length->integer > 0 && ~node_zero_bits(index) < (uint64_t)length->integer) {
        explain(graph, node, REASON_RANGE_CHECK_CONSTANT, "%s", "");
        return removed(node);
    }
    // A length is never negative, so a 64-bit check of two extended values decides as the 32-bit one does.
    if ((index->opcode == OP_SIGN_EXTEND || index->opcode == OP_ZERO_EXTEND) && length->opcode == OP_ZERO_EXTEND &&
        (index->opcode == OP_ZERO_EXTEND || node_is_non_negative(node_input(length, 0)))) {
        node->inputs[0] = node_input(index, 0);
        node->inputs[1] = node_input(length, 0);
        return node;
    }
    return NULL;
}

static Node *simplify_check_division(Node *node) {
    Node *divisor = node_input(node, 1);
    bool is_safe = node_is_constant(divisor) && divisor->integer != 0 && (node->is_unsigned || divisor->integer != -1);
    return is_safe ? removed(node) : NULL;
}

static Node *simplify_copy(Node *node) {
    Node *destination = node_input(node, 0), *source = node_input(node, 1);
    bool is_same_local = destination->opcode == OP_LOCAL_ADDRESS && source->opcode == OP_LOCAL_ADDRESS &&
                         destination->memory.local == source->memory.local &&
                         destination->memory.offset == source->memory.offset;
    return destination == source || is_same_local ? removed(node) : NULL;
}

static Node *keep_successor(Node *terminator, uint32_t index) {
    Block *block = terminator->block, *kept = block_successor(block, index);
    // A profile shared between callers may have seen this way rarely or never.
    if (kept->predecessors.count == 1)
        kept->frequency = block->frequency;
    block_keep_successor(block, index);
    return terminator;
}

static Node *simplify_branch(Node *node) {
    Block *block = node->block;
    Node *condition = node_input(node, 0);
    if (node_is_constant(condition))
        return keep_successor(node, condition->integer != 0 ? 0 : 1);
    if (block_successor(block, 0) == block_successor(block, 1))
        return keep_successor(node, 0);
    if (condition->opcode != OP_COMPARE || condition->condition != CONDITION_EQUAL ||
        node_input(condition, 0)->opcode != OP_IS_INSTANCE || !node_is_integer(node_input(condition, 1), 0))
        return NULL;
    Block *first = block_successor(block, 0);
    block->successors.items[0] = block_successor(block, 1);
    block->successors.items[1] = first;
    block->graph->analyzed = ANALYZED_NOTHING;
    node->inputs[0] = condition->inputs[0];
    node->probability = 1 - node->probability;
    return node;
}

static Node *simplify_switch(Node *node) {
    Node *index = node_input(node, 0);
    uint32_t last = node->block->successors.count - 1;
    if (last == 0 || node_is_constant(index))
        return keep_successor(node, last == 0 ? 0 : MINIMUM((uint32_t)index->integer, last));
    return NULL;
}

static bool has_only_constant_inputs(Node *node) {
    for (uint32_t index = 0; index < node->input_count; index++) {
        if (!node_is_constant(node_input(node, index)))
            return false;
    }
    return node->input_count > 0;
}

static Node *apply_rule(Builder *builder, Node *node) {
    switch (node->opcode) {
    case OP_PHI:
        return simplify_phi(builder, node);
    case OP_ASSUME:
        return simplify_assume(node);
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_DIVIDE_UNSIGNED:
    case OP_REMAINDER:
    case OP_REMAINDER_UNSIGNED:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_SHIFT_RIGHT_UNSIGNED:
    case OP_ROTATE_LEFT:
    case OP_ADD_CHECKED:
    case OP_SUBTRACT_CHECKED:
    case OP_MULTIPLY_CHECKED:
        return simplify_arithmetic(builder, node);
    case OP_NEGATE:
    case OP_NOT:
    case OP_BYTE_SWAP:
    case OP_BIT_CAST:
    case OP_NARROW:
    case OP_SIGN_EXTEND:
    case OP_TRUNCATE:
    case OP_INTEGER_TO_FLOAT:
    case OP_FLOAT_TO_FLOAT:
        return simplify_conversion(builder, node);
    case OP_COMPARE:
        return simplify_compare(builder, node);
    case OP_VECTOR:
        return fold_vector(builder, node);
    case OP_SELECT:
        return simplify_select(builder, node);
    case OP_STORE:
        return strip_narrowing(node, 1) ? node : simplify_access(builder, node);
    case OP_LOAD:
    case OP_OFFSET_ADDRESS:
        return simplify_access(builder, node);
    case OP_ELEMENT_ADDRESS:
        return simplify_element_address(builder, node);
    case OP_CALL:
        return simplify_block_call(builder, node);
    case OP_COPY_BLOCK:
        return simplify_copy(node);
    case OP_LENGTH:
        return simplify_length(builder, node);
    case OP_KEEP_ALIVE:
        return node_is_constant(node_input(node, 0)) ? removed(node) : NULL;
    case OP_CHECK_NULL:
        return simplify_check_null(node);
    case OP_CHECK_BOUNDS:
        return simplify_check_bounds(builder->graph, node);
    case OP_CHECK_DIVISION:
        return simplify_check_division(node);
    case OP_THROW_IF:
        return node_is_integer(node_input(node, 0), 0) ? removed(node) : NULL;
    case OP_BRANCH:
        return simplify_branch(node);
    case OP_SWITCH:
        return simplify_switch(node);
    default:
        return NULL;
    }
}

bool simplify_node(Graph *graph, Node *node) {
    if (node_is_free(node))
        return false;
    Builder builder = builder_before(graph, node);
    Node *result;
    int64_t bits;
    if (node->type != SCALAR_NONE && node->opcode != OP_PHI && has_only_constant_inputs(node) && node_fold(node, &bits))
        result = build_constant(&builder, node->type, bits);
    else
        result = apply_rule(&builder, node);
    if (result == NULL)
        result = simplify_class_operation(graph, node);
    if (result != NULL && result != node)
        node_replace(node, result);
    return result != NULL;
}

bool detach_if_unreachable(Graph *graph, Block *block) {
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        if (block_predecessor(block, index)->order < block->order)
            return false;
    }
    if (block == graph->entry || block->first->opcode == OP_CAUGHT_EXCEPTION)
        return false;
    // With back edges left it may still be reachable, but folding its phis could make a node its own input.
    if (block->predecessors.count == 0 && block->last->opcode != OP_ENTER_TRY) {
        while (block->successors.count > 0)
            edge_remove(block, block->successors.count - 1);
    }
    return true;
}

bool simplify(Graph *graph) {
    bool changed = false;
    graph_order_blocks(graph);
    FOR_EACH_BLOCK (graph, block) {
        if (detach_if_unreachable(graph, block))
            continue;
        // After a change the walk resumes at the first node that the rule built.
        for (Node *done = NULL, *node; (node = done != NULL ? done->next : block->first) != NULL;) {
            if (simplify_node(graph, node))
                changed = true;
            else
                done = node;
        }
    }
    if (changed)
        graph_order_blocks(graph);
    return changed;
}
