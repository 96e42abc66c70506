// rewrite.h: small questions and edits that many passes share.
#pragma once

#include "jit/ir/state.h"

// Below this many runs per entry, or this share of a neighbour's runs, code is not worth growing.
#define COLD_FREQUENCY 0.001F

// A flag of nodes without a value: they are in the plain copy of a loop, which runs when the fast one may not.
enum { NODE_IN_FALLBACK = 1 << 15 };
// A flag of the accesses that promotion leaves to a slice: the loads at handlers, and the stores that only those read.
enum { NODE_FOR_HANDLER = 1 << 14 };

static inline bool scalar_is_integer(Scalar scalar) {
    return scalar != SCALAR_NONE && scalar <= SCALAR_REF;
}

static inline int scalar_bits(Scalar scalar) {
    return (int)scalar_size(scalar) * 8;
}

// An input, looking through assume nodes.
static inline Node *node_operand(Node *node, uint32_t index) {
    return node_origin(node_input(node, index));
}

static inline bool node_is_integer(const Node *node, int64_t value) {
    return node->opcode == OP_CONSTANT && node->integer == value && scalar_is_integer(node->type);
}

// Whether the node is this integer operation with a constant second input, which goes to `constant`.
static inline bool node_has_constant(Node *node, Opcode opcode, int64_t *constant) {
    if (node->opcode != opcode || !scalar_is_integer(node->type) || !node_is_constant(node_input(node, 1)))
        return false;
    *constant = node->inputs[1]->integer;
    return true;
}

// Codegen makes these afresh at each use, so they cost nothing where they stand.
static inline bool node_is_free(const Node *node) {
    return node->opcode == OP_CONSTANT || node->opcode == OP_LOCAL_ADDRESS;
}

// Whether the node may run anywhere that its inputs are available.
static inline bool node_is_pure(const Node *node) {
    return (node_effects(node) & ~(unsigned)EFFECT_COMMUTES) == 0;
}

static inline bool condition_is_unsigned(Condition condition) {
    return condition >= CONDITION_BELOW;
}

static inline bool condition_is_strict(Condition condition) {
    return condition == CONDITION_LESS || condition == CONDITION_GREATER || condition == CONDITION_BELOW ||
           condition == CONDITION_ABOVE;
}

// Whether a terminator is a branch that may be hard to predict, going its rarer way at least this often.
static inline bool branch_is_mixed(const Node *branch, float share) {
    return branch->opcode == OP_BRANCH && MINIMUM(branch->probability, 1 - branch->probability) >= share &&
           (branch->flags & NODE_PREDICTABLE) == 0;
}

static inline Block *block_successor(const Block *block, uint32_t index) {
    return block->successors.items[index];
}

static inline Block *block_predecessor(const Block *block, uint32_t index) {
    return block->predecessors.items[index];
}

static inline Builder builder_at_end(Graph *graph, Block *block) {
    return builder_before(graph, block->last);
}

// A constant of the type, cut to its width. A reference or pointer gives I64.
static inline Node *build_integer(Builder *builder, Scalar type, int64_t value) {
    return type == SCALAR_I32 ? build_int32(builder, (int32_t)value) : build_constant(builder, SCALAR_I64, value);
}

static inline Node *build_with_constant(Builder *builder, Opcode opcode, Node *left, int64_t right) {
    bool is_count = opcode == OP_SHIFT_LEFT || opcode == OP_SHIFT_RIGHT || opcode == OP_SHIFT_RIGHT_UNSIGNED ||
                    opcode == OP_ROTATE_LEFT;
    return build_binary(builder, opcode, left, build_integer(builder, is_count ? SCALAR_I32 : left->type, right));
}

static inline Node *build_assumption(Builder *builder, Node *value, unsigned flags, Type *known_class) {
    Node *assumption = BUILD(builder, OP_ASSUME, value->type, value);
    assumption->flags = flags & (NODE_NOT_NULL | NODE_EXACT_CLASS);
    assumption->known_class = known_class;
    return assumption;
}

static inline bool node_is_allocation(const Node *node) {
    return node->opcode == OP_NEW_OBJECT || node->opcode == OP_NEW_ARRAY;
}

// The index of an element_address. Within an array no valid index wraps in 32 bits, so an extension changes nothing.
static inline Node *element_index(Node *address) {
    Node *index = node_operand(address, 1);
    bool is_extended = index->opcode == OP_ZERO_EXTEND || index->opcode == OP_SIGN_EXTEND;
    return is_extended && address->memory.alias == ALIAS_ELEMENT ? node_operand(index, 0) : index;
}

// The value that an address is derived from.
static inline Node *address_root(Node *address) {
    for (address = node_origin(address); address->opcode == OP_OFFSET_ADDRESS || address->opcode == OP_ELEMENT_ADDRESS;)
        address = node_operand(address, 0);
    return address;
}

// Whether the value is never zero wherever it is available.
bool node_is_never_null(Node *value);
// Whether `value` is `source`, or gets it through at most `depth` phis.
bool flows_through_phis(Node *value, const Node *source, int depth);
// Whether a select gives the smaller or the larger of two integers: the first if it compares so with the second.
bool select_is_extremum(Node *select, Condition *keeps_first);
// Whether choosing between two floats takes a magnitude just if it is less, or greater, than the other. Magnitudes have
// one zero, so among many of them the order makes no difference.
bool is_choice_of_magnitude(Node *condition, Node *if_true, Node *if_false, Condition *takes_magnitude);
// Whether the node may run on a path that did not ask for it, and takes little time.
bool node_is_cheap_anywhere(Node *node);
// A rough count of the machine instructions that the node, or the block, stands for.
uint32_t node_cost(const Node *node);
uint32_t block_cost(const Block *block);

// What a C# programmer would call the operation, for explanations.
const char *node_source_words(const Node *node);

// The first node that need not be at the head of the block: not a phi, a parameter or what a handler receives.
Node *block_first_ordinary(const Block *block);
// The first position of `successor` among the block's successors.
uint32_t block_successor_index(const Block *block, const Block *successor);
// Adds a phi whose inputs the caller fills in.
Node *block_add_phi(Graph *graph, Block *block, Scalar type);
// Replaces a block's final jump with a branch that goes the same way if `condition` holds, and else to `otherwise`.
void block_add_side_exit(Graph *graph, Block *block, Node *condition, Block *otherwise, float probability);
void node_move_before(Node *position, Node *node);

// How many inputs name each node, by id.
uint32_t *count_uses(Graph *graph, Arena *arena);

// Pointers by node id, with room for nodes made later.
typedef struct {
    Arena *arena;
    void **items;
    uint32_t capacity;
} NodeTable;

NodeTable node_table_create(const Graph *graph, Arena *arena);
void node_table_set(NodeTable *table, const Node *node, void *value);

static inline void *node_table_get(const NodeTable *table, const Node *node) {
    return node->id < table->capacity ? table->items[node->id] : NULL;
}
