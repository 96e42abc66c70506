#include "jit/opt/rewrite.h"

bool node_is_never_null(Node *value) {
    for (;; value = node_input(value, 0)) {
        if ((value->flags & NODE_NOT_NULL) != 0)
            return true;
        switch (value->opcode) {
        case OP_CONSTANT:
            return value->integer != 0;
        case OP_LOCAL_ADDRESS:
        case OP_NEW_OBJECT:
        case OP_NEW_ARRAY:
        case OP_LOAD_CLASS:
        case OP_CURRENT_THREAD:
            return true;
        case OP_OFFSET_ADDRESS:
        case OP_ELEMENT_ADDRESS:
            // An address with an alias class points into an object that has been checked.
            if (value->memory.alias != ALIAS_UNKNOWN)
                return true;
            break;
        case OP_ASSUME:
            break;
        default:
            return false;
        }
    }
}

uint32_t node_cost(const Node *node) {
    switch (node->opcode) {
    case OP_CONSTANT:
    case OP_VECTOR_CONSTANT:
    case OP_LOCAL_ADDRESS:
    case OP_PARAMETER:
    case OP_PHI:
    case OP_ASSUME:
    case OP_TRUNCATE:
    case OP_OFFSET_ADDRESS:
    case OP_ELEMENT_ADDRESS:
    case OP_CALL_RESULT:
    case OP_STATE:
    case OP_JUMP:
        return 0;
    case OP_CALL:
        return 3 + node->input_count;
    case OP_NEW_OBJECT:
    case OP_NEW_ARRAY:
    case OP_COPY_BLOCK:
    case OP_ZERO_BLOCK:
        return 6;
    default:
        return 1;
    }
}

uint32_t block_cost(const Block *block) {
    uint32_t cost = 0;
    for (const Node *node = block->first; node != NULL; node = node->next)
        cost += node_cost(node);
    return cost;
}

const char *node_source_words(const Node *node) {
    static const char *const words[OPCODE_COUNT] = {
        [OP_ADD] = "+",
        [OP_SUBTRACT] = "-",
        [OP_MULTIPLY] = "*",
        [OP_DIVIDE] = "/",
        [OP_DIVIDE_UNSIGNED] = "/",
        [OP_REMAINDER] = "%",
        [OP_REMAINDER_UNSIGNED] = "%",
        [OP_NEGATE] = "-",
        [OP_AND] = "&",
        [OP_OR] = "|",
        [OP_XOR] = "^",
        [OP_NOT] = "~",
        [OP_SHIFT_LEFT] = "<<",
        [OP_SHIFT_RIGHT] = ">>",
        [OP_SHIFT_RIGHT_UNSIGNED] = ">>>",
        [OP_COMPARE] = "a comparison",
        [OP_SELECT] = "?:",
        [OP_LENGTH] = "Length",
        [OP_LOAD_CLASS] = "an object's class",
        [OP_CHECK_NULL] = "a null check",
        [OP_CHECK_BOUNDS] = "a range check",
        [OP_CHECK_DIVISION] = "a check of a divisor",
        [OP_CHECK_CAST] = "a cast",
        [OP_BRANCH] = "a branch",
        [OP_INITIALIZE_CLASS] = "a static constructor's check",
        [OP_NEW_OBJECT] = "new",
        [OP_NEW_ARRAY] = "new",
        [OP_LOAD] = "a read",
        [OP_STORE] = "a write",
        [OP_LOAD_LOCAL] = "a read of a local",
        [OP_STORE_LOCAL] = "a write to a local",
    };
    if (node->opcode == OP_LOAD && node->memory.field != NULL)
        return node->memory.field->name;
    if (node->opcode >= OP_NARROW && node->opcode <= OP_BIT_CAST)
        return "a conversion";
    return words[node->opcode] != NULL ? words[node->opcode] : opcode_info[node->opcode].text;
}

Node *block_first_ordinary(const Block *block) {
    Node *node = block->first;
    while (node->opcode == OP_PHI || node->opcode == OP_PARAMETER || node->opcode == OP_CAUGHT_EXCEPTION ||
           node->opcode == OP_UNWIND_TOKEN)
        node = node->next;
    return node;
}

uint32_t block_successor_index(const Block *block, const Block *successor) {
    uint32_t index = 0;
    while (block_successor(block, index) != successor)
        index++;
    return index;
}

bool flows_through_phis(Node *value, const Node *source, int depth) {
    for (uint32_t index = 0;
         value != source && value->opcode == OP_PHI && depth > 0 && index < MINIMUM(value->input_count, 4); index++) {
        if (flows_through_phis(node_input(value, index), source, depth - 1))
            return true;
    }
    return value == source;
}

bool select_is_extremum(Node *select, Condition *keeps_first) {
    Node *compare = node_input(select, 0), *first = node_input(select, 1), *second = node_input(select, 2);
    TRY(scalar_is_integer(select->type) && compare->opcode == OP_COMPARE && compare->condition > CONDITION_NOT_EQUAL);
    bool is_straight = node_input(compare, 0) == first && node_input(compare, 1) == second;
    Condition condition = is_straight ? compare->condition : condition_swapped(compare->condition);
    // Which of two equal integers is kept makes no difference, so the strict condition stands for both.
    *keeps_first = condition - (condition - CONDITION_LESS) % 2;
    return is_straight || (node_input(compare, 0) == second && node_input(compare, 1) == first);
}

bool is_choice_of_magnitude(Node *condition, Node *if_true, Node *if_false, Condition *takes_magnitude) {
    bool is_first = if_true->opcode == OP_ABSOLUTE;
    Node *magnitude = is_first ? if_true : if_false, *other = is_first ? if_false : if_true;
    TRY(magnitude->opcode == OP_ABSOLUTE && scalar_is_float(magnitude->type) && condition->opcode == OP_COMPARE);
    Node *left = node_input(condition, 0), *right = node_input(condition, 1);
    TRY((left == magnitude && right == other) || (left == other && right == magnitude));
    Condition straight = left == magnitude ? condition->condition : condition_swapped(condition->condition);
    *takes_magnitude = is_first ? straight : condition_negated(straight, magnitude->type);
    return *takes_magnitude == CONDITION_LESS || *takes_magnitude == CONDITION_GREATER;
}

bool node_is_cheap_anywhere(Node *node) {
    int64_t divisor;
    if (node->opcode >= OP_DIVIDE && node->opcode <= OP_REMAINDER_UNSIGNED)
        return node_has_constant(node, node->opcode, &divisor) && divisor > 0 && (divisor & (divisor - 1)) == 0;
    return node_is_pure(node) && node->opcode != OP_SQUARE_ROOT && node->opcode != OP_IS_INSTANCE &&
           node->opcode != OP_LOAD_LAZY;
}

Node *block_add_phi(Graph *graph, Block *block, Scalar type) {
    Node *phi = node_create(graph, OP_PHI, type, block->predecessors.count);
    phi->il_offset = block->first->il_offset;
    phi->inline_frame = block->first->inline_frame;
    node_insert_before(block->first, phi);
    return phi;
}

void block_add_side_exit(Graph *graph, Block *block, Node *condition, Block *otherwise, float probability) {
    Node *jump = block->last;
    Builder builder = builder_before(graph, jump);
    BUILD(&builder, OP_BRANCH, SCALAR_NONE, condition)->probability = probability;
    node_remove(jump);
    edge_add(graph, block, otherwise);
}

void node_move_before(Node *position, Node *node) {
    node_remove(node);
    node_insert_before(position, node);
}

uint32_t *count_uses(Graph *graph, Arena *arena) {
    uint32_t *uses = ARENA_ZEROED(arena, uint32_t, graph->node_count);
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            for (uint32_t index = 0; index < node->input_count; index++)
                uses[node_input(node, index)->id]++;
        }
    }
    return uses;
}

NodeTable node_table_create(const Graph *graph, Arena *arena) {
    uint32_t capacity = graph->node_count + 64;
    return (NodeTable){.arena = arena, .items = ARENA_ZEROED(arena, void *, capacity), .capacity = capacity};
}

void node_table_set(NodeTable *table, const Node *node, void *value) {
    if (node->id >= table->capacity) {
        uint32_t capacity = node->id + node->id / 2;
        void **items = ARENA_ZEROED(table->arena, void *, capacity);
        memcpy((void *)items, (const void *)table->items, table->capacity * sizeof(void *));
        table->items = items;
        table->capacity = capacity;
    }
    table->items[node->id] = value;
}
