// Names the target of a delegate that C# keeps in a hidden field: `field ?? (field = new Func(target))`. That says more
// than the profile of the method that calls it, which has seen the lambdas of all its callers.
#include "jit/opt/calls.h"

enum { PHI_DEPTH = 4, MAXIMUM_PHI_INPUTS = 3 };

typedef struct {
    Node *allocation;
    const Field *field;
    const Node *open_phis[PHI_DEPTH];
} Cache;

static bool comes_from_cache(Cache *cache, Node *value, int depth) {
    if (value->opcode == OP_NEW_OBJECT && (cache->allocation == NULL || cache->allocation == value)) {
        cache->allocation = value;
        return true;
    }
    if (value->opcode == OP_LOAD && value->memory.field != NULL && value->memory.field->name[0] == '<') {
        TRY(cache->field == NULL || cache->field == value->memory.field);
        cache->field = value->memory.field;
        return true;
    }
    for (int outer = 0; outer < depth; outer++) {
        if (cache->open_phis[outer] == value)
            return true;
    }
    // A closure's field starts as null.
    if (node_is_integer(value, 0))
        return true;
    TRY(value->opcode == OP_PHI && depth < PHI_DEPTH && value->input_count <= MAXIMUM_PHI_INPUTS);
    cache->open_phis[depth] = value;
    for (uint32_t index = 0; index < value->input_count; index++)
        TRY(comes_from_cache(cache, node_operand(value, index), depth + 1));
    return true;
}

uint32_t cached_lambda_target(Node *call) {
    Node *selector = node_origin(call_selector(call));
    Cache cache = {0};
    if (call->call->kind != CALL_INDIRECT || selector->opcode != OP_LOAD ||
        !comes_from_cache(&cache, node_operand(selector, 0), 0) || cache.allocation == NULL)
        return 0;
    uint32_t target = 0;
    bool is_cached = false;
    for (Node *node = cache.allocation; node != NULL; node = node->next) {
        if (node->opcode != OP_STORE)
            continue;
        Node *value = node_operand(node, 1);
        if (node_operand(node, 0) == cache.allocation && node->memory.offset == selector->memory.offset &&
            node_is_constant(value) && value->integer == (int32_t)value->integer)
            target = (uint32_t)value->integer;
        is_cached |= value == cache.allocation && node->memory.field != NULL && node->memory.field->name[0] == '<' &&
                     (cache.field == NULL || cache.field == node->memory.field);
    }
    return is_cached ? target : 0;
}
