// Marks the stores of references that need no write barrier, by the rules in heap.h. It runs late, since it relies on a
// new object's reference staying in the frame from the allocation to the store.
#include "heap/heap.h"
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

static bool is_young(Node *object) {
    if (object->opcode == OP_NEW_OBJECT)
        return object->class_type->allocation_size <= HEAP_INLINE_ALLOCATION_LIMIT;
    return object->opcode == OP_NEW_ARRAY && node_is_constant(node_input(object, 0)) &&
           array_allocation_size(object->class_type, (uint32_t)object->inputs[0]->integer) <=
               HEAP_INLINE_ALLOCATION_LIMIT;
}

static bool needs_barrier(const Node *node) {
    if (node->opcode == OP_COPY_BLOCK)
        return node->block_shape.type != NULL && node->block_shape.type->reference_count > 0;
    return node->opcode == OP_STORE && node->memory.scalar == SCALAR_REF;
}

bool remove_barriers(Graph *graph) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            if (!needs_barrier(node) || (node->flags & NODE_NO_BARRIER) != 0)
                continue;
            Node *target = address_root(node_input(node, 0));
            bool is_store = node->opcode == OP_STORE;
            if (is_young(target))
                explain(graph, node, REASON_BARRIER_YOUNG, "%s", "");
            else if (target->opcode != OP_LOCAL_ADDRESS && !(is_store && node_is_constant(node_input(node, 1))) &&
                     !(is_store && node_is_constant(target) && node->memory.alias == ALIAS_STATIC))
                continue;
            node->flags |= NODE_NO_BARRIER;
            changed = true;
        }
    }
    return changed;
}
