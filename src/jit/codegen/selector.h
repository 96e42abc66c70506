// selector.h: what the files of instruction selection share.
//
// Selection walks the graph backward. A node gets instructions only if it has effects or a later instruction has asked
// for its value, so an instruction absorbs a load, an address or a comparison just by not asking for it.
#pragma once

#include "jit/codegen/machine.h"

typedef struct {
    uint32_t count;
    bool feeds_phi;
} NodeUses;

typedef struct {
    Machine *machine;
    Value **values; // By node id: the values asked for so far.
    NodeUses *uses; // By node id; NULL for baseline code, which does not count them.
    Block *block;
    Node *node;         // The one being selected.
    Instruction **link; // Where its next instruction goes.
} Selector;

typedef struct {
    AddressKind kind;
    uint8_t shift;
    int32_t displacement;
    Value *base, *index;
    const Node *pointer; // If it is known to lie this far from that node's value.
    int32_t pointer_offset;
} Address;

// Values (select.c).

Value *value_create(Selector *selector, Scalar type);
Value *constant_value(Selector *selector, Scalar type, int64_t bits);
// Asks for the node's value. For an I32, the upper half may hold anything.
Value *value_of(Selector *selector, Node *node);
Value *zero_extended_value_of(Selector *selector, Node *node);
// The value that the node being selected defines.
Value *result_value(Selector *selector);
// Whether the node has no other use, and moving its work here costs nothing.
bool can_absorb(const Selector *selector, const Node *node, Opcode opcode);

static inline Node *operand_node(Node *node, uint32_t index) {
    return node_origin(node->inputs[index]);
}

static inline bool is_immediate(const Node *node) {
    return node_is_constant(node) && !scalar_uses_vector_register(node->type) && fits_int32(node->integer);
}

static inline bool is_integer(const Node *node, int64_t value) {
    return is_immediate(node) && node->integer == value;
}

// LEA multiplies by these.
static inline bool is_scaled_sum_factor(const Node *node) {
    return is_integer(node, 3) || is_integer(node, 5) || is_integer(node, 9);
}

// Instructions (select.c).

Instruction *add_list_instruction(Selector *selector, Form form, uint32_t operand_count);
Instruction *add_instruction(Selector *selector, Form form, Mnemonic mnemonic, Scalar size);

static inline void set_operand(Instruction *instruction, uint32_t index, Value *value, unsigned role) {
    instruction->operands[index] = (Operand){value, role, NO_REGISTER, NO_REGISTER};
    if (value != NULL && (role & ROLE_DEFINE) == 0)
        value->use_count++;
}

static inline void set_hinted_operand(Instruction *instruction, uint32_t index, Value *value, unsigned role,
                                      Register hint) {
    set_operand(instruction, index, value, role);
    instruction->operands[index].hint = hint;
    if (hint != NO_REGISTER)
        value->hint = hint;
}

static inline void set_result(Instruction *instruction, Value *value) {
    set_operand(instruction, RESULT, value, ROLE_DEFINE);
}

static inline void set_immediate(Instruction *instruction, int64_t immediate) {
    instruction->has_immediate = true;
    instruction->immediate = (int32_t)immediate;
}

// Addresses and memory (select_memory.c).

// Of an element_address, or of an addition that LEA can do with its operands' own work. False if LEA gains nothing.
bool match_scaled_sum(Selector *selector, Node *node, Address *address);
// `role` is ROLE_USE or ROLE_APART.
void set_address(Instruction *instruction, Address address, unsigned role);
// What the node loads, if it is a load that the instruction being selected may do itself; otherwise SCALAR_NONE.
Scalar absorbable_load(const Selector *selector, const Node *node);
Address loaded_address(Selector *selector, Node *load);
// Makes the node the instruction's source: its memory if it can be absorbed, or else its value, anywhere.
void set_source(Selector *selector, Instruction *instruction, Node *node, unsigned role);
void absorb_load(Selector *selector, Instruction *instruction, Node *node, unsigned role);
bool source_would_be_memory(const Selector *selector, const Node *node);
Mnemonic load_mnemonic(Scalar scalar);
void select_load(Selector *selector, Node *node);
void select_store(Selector *selector, Node *node);
void select_address(Selector *selector, Node *node);
void select_block_operation(Selector *selector, Node *node);
void select_atomic(Selector *selector, Node *node);
void select_check_null(Selector *selector, Node *node);

// Arithmetic (select_arithmetic.c).

// X64_NONE unless the opcode is one instruction with a form that writes memory.
Mnemonic in_place_mnemonic(Opcode opcode);
void select_arithmetic(Selector *selector, Node *node);
void select_conversion(Selector *selector, Node *node);

// Conditions (select_condition.c).

// Sets the flags, and returns the condition under which the I32 is not zero.
ConditionCode select_condition(Selector *selector, Node *condition);
ConditionCode select_comparison(Selector *selector, Condition condition, Node *left, Node *right);
// Gives the node being selected the value 1 if the condition holds, and otherwise 0.
void add_set(Selector *selector, ConditionCode code);
void select_compare(Selector *selector, Node *node);
void select_choice(Selector *selector, Node *node);
void add_throw_if(Selector *selector, ConditionCode code, ErrorKind kind);

// Vectors (select_vector.c).

void select_vector(Selector *selector, Node *node);
void select_vector_access(Selector *selector, Node *node);
void select_wide_division(Selector *selector, Node *node);
bool is_vector_test(const Node *node);
// Sets the flags, and returns the condition under which the node gives 1.
ConditionCode select_vector_test(Selector *selector, Node *node);

// Calls (select_call.c).

void select_call(Selector *selector, Node *node);
// `result` may be NULL.
void add_helper_call(Selector *selector, Helper helper, Value *result, Value *const *arguments, uint32_t count);
void select_return(Selector *selector, Node *node, Form form);
// Defines the parameters, or what a handler or filter receives, at the start of the block.
void select_received_values(Selector *selector);
uint32_t incoming_argument_size(const Graph *graph);
