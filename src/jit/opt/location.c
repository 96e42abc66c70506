#include "jit/opt/location.h"

enum { SMALL_INDEX_OFFSET = 1 << 20 };

bool is_plain_access(const Node *node) {
    if (node->opcode == OP_LOAD_LOCAL || node->opcode == OP_STORE_LOCAL)
        return !node->memory.local->stays_in_memory && (node->flags & NODE_VOLATILE) == 0;
    return (node->opcode == OP_LOAD || node->opcode == OP_STORE) && (node->flags & NODE_VOLATILE) == 0;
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
    Node *base = node_operand(access, 0), *named = node_input(access, 0);
    while (base->opcode == OP_OFFSET_ADDRESS || (base->opcode == OP_ELEMENT_ADDRESS && location.index == NULL)) {
        if (base->opcode == OP_ELEMENT_ADDRESS)
            take_index(&location, base);
        location.offset += base->memory.offset;
        location.alias = location.alias == ALIAS_UNKNOWN ? base->memory.alias : location.alias;
        named = node_input(base, 0);
        base = node_origin(named);
    }
    if (base->opcode == OP_LOCAL_ADDRESS) {
        location.local = base->memory.local;
        location.offset += base->memory.offset;
    } else if (node_is_constant(base)) {
        location.offset = (int64_t)((uint64_t)location.offset + (uint64_t)base->integer);
    } else {
        location.base = base;
        location.exact_class = (named->flags & NODE_EXACT_CLASS) != 0 ? named->known_class : NULL;
    }
    return location;
}

bool location_is_managed(const Location *location) {
    return location->local != NULL || location->alias != ALIAS_UNKNOWN ||
           (location->base != NULL && node_is_allocation(address_root(location->base)));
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
    if (one->exact_class != NULL && other->exact_class != NULL && one->exact_class != other->exact_class &&
        one->base != other->base)
        return true;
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

static bool class_has_part(Type *type, const Node *node) {
    if (node->opcode == OP_LOAD_CLASS)
        return true;
    if (type == NULL || type_has(type, TRAIT_INTERFACE))
        return false;
    if (node->opcode == OP_LENGTH)
        return (type->flags & TYPE_FLAG_HAS_ELEMENT_SIZE) != 0;
    if (node->memory.offset < 0 || node->memory.offset + scalar_size(node->memory.scalar) > type->allocation_size)
        return false;
    return node->memory.scalar != SCALAR_REF ||
           (node->memory.field != NULL && type_is_instance_of(type, node->memory.field->owner));
}

bool object_has_part_at(const Facts *facts, Place at, Node *access) {
    return class_has_part(facts_class(facts, at, node_operand(access, 0)).type, access);
}
