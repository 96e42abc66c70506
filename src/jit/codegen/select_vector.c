// select_vector.c: the `vector` node, which is one x86 instruction with its inputs in the order of the VEX form.
//
// Its size is V128 or V256 for the instruction's length; F32 or F64 for a scalar one; and an integer's for MOVD,
// PEXTRD, PINSRD and the instructions on general registers. A test gives I32 1 for the outcome that its immediate
// names. The blends take (if clear, if set, mask), and a fused multiplication takes its destination first. A broadcast
// takes a vector, a float, or an integer. The vector instructions that are marked IS_VEX_ONLY, and V256, need CPU_AVX2.
//
// A `vector_access` takes an address, then: for a gather the kept lanes, the mask and the indices, with the scale's
// logarithm as its immediate; for a masked move the mask and any value; for another store the value.
#include "arch/x64/cpu.h"
#include "jit/codegen/selector.h"
#include "jit/ir/vectors.h"

static bool is_broadcast(Mnemonic mnemonic) {
    return mnemonic >= X64_PBROADCASTB && mnemonic <= X64_PBROADCASTQ;
}

static Instruction *add_vector_instruction(Selector *selector, Form form, const Node *node) {
    Instruction *instruction = add_list_instruction(selector, form, THIRD + (node->input_count == 3));
    instruction->mnemonic = node->vector.mnemonic;
    instruction->size = node->vector.size;
    if (node->vector.has_immediate)
        set_immediate(instruction, node->vector.immediate);
    set_result(instruction, result_value(selector));
    return instruction;
}

// Only a VEX instruction can read a whole vector from an unaligned address.
static void set_vector_source(Selector *selector, Instruction *instruction, Node *source, unsigned role) {
    bool reads_scalar = is_broadcast(instruction->mnemonic) || instruction->size < SCALAR_V128;
    if (mnemonic_has(instruction->mnemonic, NEEDS_REGISTER) || (scalar_is_float(source->type) && !reads_scalar))
        set_operand(instruction, RIGHT, value_of(selector, source), role);
    else if (cpu_has(CPU_AVX2) && absorbable_load(selector, source) >= SCALAR_V128)
        absorb_load(selector, instruction, source, role);
    else
        set_source(selector, instruction, source, role);
}

static void select_broadcast_of_integer(Selector *selector, Node *node, Node *input) {
    uint32_t lane_size = 1U << (node->vector.mnemonic - X64_PBROADCASTB);
    Scalar loaded = absorbable_load(selector, input);
    if (loaded != SCALAR_NONE && scalar_size(loaded) >= lane_size) {
        absorb_load(selector, add_vector_instruction(selector, FORM_COMPUTE, node), input, ROLE_USE);
        return;
    }
    Value *lane = value_create(selector, SCALAR_V128);
    Instruction *move = add_instruction(selector, FORM_COMPUTE, X64_MOVD, input->type);
    set_operand(move, RIGHT, value_of(selector, input), ROLE_ANYWHERE);
    set_result(move, lane);
    set_operand(add_vector_instruction(selector, FORM_COMPUTE, node), RIGHT, lane, ROLE_ANYWHERE);
}

static void select_with_one_input(Selector *selector, Node *node, Node *input) {
    Mnemonic mnemonic = node->vector.mnemonic;
    bool extracts =
        mnemonic_has(mnemonic, EXTRACTS) || (mnemonic == X64_MOVD && !scalar_uses_vector_register(node->type));
    if (mnemonic == X64_NONE)
        set_operand(add_vector_instruction(selector, FORM_COPY, node), LEFT, value_of(selector, input), ROLE_ANYWHERE);
    else if (extracts || mnemonic_has(mnemonic, SHIFTS_LANES))
        set_operand(add_vector_instruction(selector, extracts ? FORM_EXTRACT : FORM_LANE_SHIFT, node), LEFT,
                    value_of(selector, input), ROLE_USE);
    else if (is_broadcast(mnemonic) && !scalar_uses_vector_register(input->type))
        select_broadcast_of_integer(selector, node, input);
    else
        set_vector_source(selector, add_vector_instruction(selector, FORM_COMPUTE, node), input, ROLE_USE);
}

static void select_with_two_inputs(Selector *selector, Node *node, Node *left, Node *right) {
    // A scalar instruction keeps the other lanes of its left input.
    bool commutes = mnemonic_has(node->vector.mnemonic, COMMUTES) && node->vector.size >= SCALAR_V128;
    if (commutes && absorbable_load(selector, right) == SCALAR_NONE &&
        (absorbable_load(selector, left) != SCALAR_NONE || node_is_constant(left) ||
         left->opcode == OP_VECTOR_CONSTANT)) {
        Node *swapped = left;
        left = right;
        right = swapped;
    }
    bool has_vex = mnemonic_has(node->vector.mnemonic, IS_VEX_ONLY | (cpu_has(CPU_AVX2) ? IS_VECTOR : 0));
    Instruction *instruction = add_vector_instruction(selector, has_vex ? FORM_THREE : FORM_BINARY, node);
    set_operand(instruction, LEFT, value_of(selector, left), ROLE_USE);
    set_vector_source(selector, instruction, right, has_vex ? ROLE_USE : ROLE_APART);
}

static void select_with_three_inputs(Selector *selector, Node *node) {
    bool is_fused = mnemonic_has(node->vector.mnemonic, ACCUMULATES);
    unsigned role = is_fused ? ROLE_APART : ROLE_USE;
    Instruction *instruction = add_vector_instruction(selector, is_fused ? FORM_FUSED : FORM_BLEND, node);
    set_operand(instruction, LEFT, value_of(selector, operand_node(node, 0)), ROLE_USE);
    set_operand(instruction, THIRD, value_of(selector, operand_node(node, is_fused ? 1 : 2)), role);
    set_vector_source(selector, instruction, operand_node(node, is_fused ? 2 : 1), role);
}

bool is_vector_test(const Node *node) {
    return node->opcode == OP_VECTOR && (node->vector.mnemonic == X64_PTEST || node->vector.mnemonic == X64_TESTPS ||
                                         node->vector.mnemonic == X64_TESTPD);
}

ConditionCode select_vector_test(Selector *selector, Node *node) {
    Instruction *test = add_instruction(selector, FORM_COMPARE, node->vector.mnemonic, node->vector.size);
    set_operand(test, LEFT, value_of(selector, operand_node(node, 0)), ROLE_USE);
    set_operand(test, RIGHT, value_of(selector, operand_node(node, 1)), ROLE_ANYWHERE);
    static const ConditionCode codes[] = {
        [TEST_NONE_SHARED] = IF_EQUAL, [TEST_ALL_SHARED] = IF_BELOW, [TEST_SOME_SHARED] = IF_ABOVE};
    return codes[node->vector.immediate];
}

void select_vector(Selector *selector, Node *node) {
    if (is_vector_test(node))
        add_set(selector, select_vector_test(selector, node));
    else if (node->input_count == 1)
        select_with_one_input(selector, node, operand_node(node, 0));
    else if (node->input_count == 2)
        select_with_two_inputs(selector, node, operand_node(node, 0), operand_node(node, 1));
    else
        select_with_three_inputs(selector, node);
}

void select_vector_access(Selector *selector, Node *node) {
    static const uint32_t positions[] = {BASE, LEFT, RIGHT, INDEX};
    Instruction *access = add_instruction(selector, FORM_VECTOR_ACCESS, node->vector.mnemonic, node->vector.size);
    access->immediate = node->vector.immediate;
    access->clobbers = node->vector.mnemonic == X64_MASKMOVDQU ? REGISTER_BIT(RDI) : 0;
    for (uint32_t index = 0; index < node->input_count; index++)
        set_operand(access, positions[index], value_of(selector, operand_node(node, index)),
                    positions[index] == INDEX ? ROLE_APART : ROLE_USE);
    if (node->type != SCALAR_NONE)
        set_result(access, result_value(selector));
}

void select_wide_division(Selector *selector, Node *node) {
    Instruction *division = add_list_instruction(selector, FORM_DIVIDE_WIDE, THIRD + 1);
    division->size = node->type;
    division->clobbers = REGISTER_BIT(RAX) | REGISTER_BIT(RDX);
    set_operand(division, LEFT, value_of(selector, operand_node(node, 0)), ROLE_ANYWHERE);
    set_operand(division, THIRD, value_of(selector, operand_node(node, 1)), ROLE_APART);
    set_operand(division, RIGHT, value_of(selector, operand_node(node, 2)), ROLE_APART);
    set_hinted_operand(division, RESULT, result_value(selector), ROLE_DEFINE, RAX);
}
