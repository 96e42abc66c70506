// node.c: making, placing and replacing nodes.
#include "jit/ir/graph.h"

#define AS_INFO(name, text, inputs, effects) [OP_##name] = {text, inputs, effects},
const OpcodeInfo opcode_info[OPCODE_COUNT] = {IR_OPCODES(AS_INFO)};
#undef AS_INFO

static unsigned call_effects(const Call *call) {
    if (call->is_pure)
        return EFFECT_GUARDED;
    if (call->kind != CALL_HELPER)
        return EFFECT_ANYTHING;
    unsigned helper = helper_effects(call->helper);
    unsigned effects = EFFECT_GUARDED;
    if ((helper & HELPER_THROWS) != 0)
        effects |= EFFECT_THROWS | EFFECT_READS;
    if ((helper & HELPER_WRITES) != 0)
        effects |= EFFECT_ANYTHING;
    return effects;
}

unsigned node_refined_effects(const Node *node) {
    switch (node->opcode) {
    case OP_CALL:
        return call_effects(node->call);
    case OP_LOAD:
        if ((node->flags & NODE_IMMUTABLE) != 0)
            return EFFECT_GUARDED;
        // An acquiring load orders later loads as a write to all of memory would.
        return (node->flags & NODE_VOLATILE) != 0 ? EFFECT_READS | EFFECT_WRITES : EFFECT_READS | EFFECT_GUARDED;
    case OP_STORE:
        return (node->flags & NODE_VOLATILE) != 0 ? EFFECT_READS | EFFECT_WRITES : EFFECT_WRITES;
    case OP_LOAD_LAZY:
        return node->lazy.helper == HELPER_LOAD_NATIVE_FUNCTION ? EFFECT_THROWS : EFFECT_NONE;
    default:
        return opcode_info[node->opcode].effects;
    }
}

Node *node_create(Graph *graph, Opcode opcode, Scalar type, uint32_t input_count) {
    Node *node = ARENA_NEW(graph->arena, Node);
    node->opcode = opcode;
    node->type = type;
    node->id = graph->node_count++;
    node->input_count = input_count;
    // A constant size is cleared inline.
    if (input_count != 0)
        node->inputs =
            input_count <= 2 ? ARENA_ZEROED(graph->arena, Node *, 2) : ARENA_ZEROED(graph->arena, Node *, input_count);
    else
        node->inputs = (Node **)(node + 1);
    return node;
}

Node *node_clone(Graph *graph, const Node *node) {
    Node *copy = node_create(graph, node->opcode, node->type, node->input_count);
    copy->flags = node->flags;
    copy->il_offset = node->il_offset;
    copy->inline_frame = node->inline_frame;
    copy->known_class = node->known_class;
    memcpy(copy->payload, node->payload, sizeof copy->payload);
    for (uint32_t index = 0; index < node->input_count; index++)
        copy->inputs[index] = node_resolve(node->inputs[index]);
    if (node->opcode == OP_CALL || node->opcode == OP_TAIL_CALL) {
        copy->call = ARENA_NEW(graph->arena, Call);
        *copy->call = *node->call;
    }
    return copy;
}

void node_append(Block *block, Node *node) {
    node->block = block;
    node->previous = block->last;
    node->next = NULL;
    *(block->last != NULL ? &block->last->next : &block->first) = node;
    block->last = node;
}

void node_insert_before(Node *position, Node *node) {
    node->block = position->block;
    node->previous = position->previous;
    node->next = position;
    *(position->previous != NULL ? &position->previous->next : &position->block->first) = node;
    position->previous = node;
}

void node_remove(Node *node) {
    Block *block = node->block;
    *(node->previous != NULL ? &node->previous->next : &block->first) = node->next;
    *(node->next != NULL ? &node->next->previous : &block->last) = node->previous;
    node->block = NULL;
}

void node_replace(Node *node, Node *replacement) {
    replacement = node_resolve(replacement);
    ASSERT(node != replacement);
    if (node->block != NULL)
        node_remove(node);
    node->replacement = replacement;
}

void node_add_input(Graph *graph, Node *node, Node *input) {
    if (node->input_count >= node->input_capacity) {
        node->input_capacity = 2 * node->input_count + 2;
        node->inputs = memcpy(ARENA_ZEROED(graph->arena, Node *, node->input_capacity), node->inputs,
                              node->input_count * sizeof(Node *));
    }
    node->inputs[node->input_count++] = input;
}

void graph_apply_replacements(Graph *graph) {
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            for (uint32_t index = 0; index < node->input_count; index++)
                node_input(node, index);
        }
    }
}

Condition condition_negated(Condition condition, Scalar operand_type) {
    static const Condition opposites[] = {
        [CONDITION_EQUAL] = CONDITION_NOT_EQUAL,       [CONDITION_NOT_EQUAL] = CONDITION_EQUAL,
        [CONDITION_LESS] = CONDITION_GREATER_OR_EQUAL, [CONDITION_GREATER_OR_EQUAL] = CONDITION_LESS,
        [CONDITION_GREATER] = CONDITION_LESS_OR_EQUAL, [CONDITION_LESS_OR_EQUAL] = CONDITION_GREATER,
        [CONDITION_BELOW] = CONDITION_ABOVE_OR_EQUAL,  [CONDITION_ABOVE_OR_EQUAL] = CONDITION_BELOW,
        [CONDITION_ABOVE] = CONDITION_BELOW_OR_EQUAL,  [CONDITION_BELOW_OR_EQUAL] = CONDITION_ABOVE,
    };
    Condition opposite = opposites[condition];
    if (!scalar_is_float(operand_type) || opposite < CONDITION_LESS)
        return opposite;
    // The opposite of an ordered comparison is an unordered one, and the reverse.
    int group_distance = CONDITION_BELOW - CONDITION_LESS;
    return (Condition)(opposite < CONDITION_BELOW ? opposite + group_distance : opposite - group_distance);
}

Condition condition_swapped(Condition condition) {
    static const Condition mirrors[] = {
        [CONDITION_EQUAL] = CONDITION_EQUAL,
        [CONDITION_NOT_EQUAL] = CONDITION_NOT_EQUAL,
        [CONDITION_LESS] = CONDITION_GREATER,
        [CONDITION_GREATER] = CONDITION_LESS,
        [CONDITION_LESS_OR_EQUAL] = CONDITION_GREATER_OR_EQUAL,
        [CONDITION_GREATER_OR_EQUAL] = CONDITION_LESS_OR_EQUAL,
        [CONDITION_BELOW] = CONDITION_ABOVE,
        [CONDITION_ABOVE] = CONDITION_BELOW,
        [CONDITION_BELOW_OR_EQUAL] = CONDITION_ABOVE_OR_EQUAL,
        [CONDITION_ABOVE_OR_EQUAL] = CONDITION_BELOW_OR_EQUAL,
    };
    return mirrors[condition];
}
