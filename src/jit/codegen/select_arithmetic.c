// select_arithmetic.c: integer and floating arithmetic, and conversions.
#include "arch/x64/cpu.h"
#include "jit/codegen/selector.h"
#include "jit/ir/vectors.h"

Mnemonic in_place_mnemonic(Opcode opcode) {
    static const Mnemonic mnemonics[OPCODE_COUNT] = {
        [OP_ADD] = X64_ADD, [OP_SUBTRACT] = X64_SUB, [OP_AND] = X64_AND, [OP_OR] = X64_OR, [OP_XOR] = X64_XOR};
    return mnemonics[opcode];
}

static Instruction *add_operation(Selector *selector, Form form, Mnemonic mnemonic, Scalar size) {
    Instruction *instruction = add_instruction(selector, form, mnemonic, size);
    set_result(instruction, result_value(selector));
    return instruction;
}

static Instruction *add_computation(Selector *selector, Mnemonic mnemonic, Scalar size, Node *source) {
    Instruction *instruction = add_operation(selector, FORM_COMPUTE, mnemonic, size);
    set_source(selector, instruction, source, ROLE_USE);
    return instruction;
}

static Instruction *add_in_place(Selector *selector, Form form, Mnemonic mnemonic, Node *left) {
    Instruction *instruction = add_operation(selector, form, mnemonic, selector->node->type);
    set_operand(instruction, LEFT, value_of(selector, left), ROLE_ANYWHERE);
    return instruction;
}

static bool is_better_as_source(const Selector *selector, const Node *left, const Node *right) {
    return !node_is_constant(right) && (node_is_constant(left) || (source_would_be_memory(selector, left) &&
                                                                   !source_would_be_memory(selector, right)));
}

// An instruction that overwrites its left operand, or with VEX, one that need not.
static Instruction *add_binary(Selector *selector, Mnemonic mnemonic, Node *left, Node *right) {
    bool commutes = mnemonic_has(mnemonic, COMMUTES);
    if (commutes && is_better_as_source(selector, left, right))
        return add_binary(selector, mnemonic, right, left);
    if (mnemonic_has(mnemonic, IS_VEX_ONLY) || (mnemonic_has(mnemonic, IS_VECTOR) && cpu_has(CPU_AVX2))) {
        Instruction *instruction = add_operation(selector, FORM_THREE, mnemonic, selector->node->type);
        set_operand(instruction, LEFT, value_of(selector, left), ROLE_USE);
        set_source(selector, instruction, right, ROLE_USE);
        return instruction;
    }
    Instruction *instruction = add_in_place(selector, FORM_BINARY, mnemonic, left);
    if (is_immediate(right))
        set_immediate(instruction, right->integer);
    else
        set_source(selector, instruction, right,
                   commutes && !source_would_be_memory(selector, right) ? ROLE_USE : ROLE_APART);
    return instruction;
}

// Multiplications and divisions that work in RDX and RAX.
static void add_accumulation(Selector *selector, Mnemonic mnemonic, Node *left, Node *right, Register result) {
    if ((mnemonic == X64_MUL || mnemonic == X64_IMUL_WIDE) && node_is_constant(right) && !node_is_constant(left)) {
        add_accumulation(selector, mnemonic, right, left, result);
        return;
    }
    Instruction *instruction = add_instruction(selector, FORM_ACCUMULATE, mnemonic, selector->node->type);
    instruction->clobbers = REGISTER_BIT(RAX) | REGISTER_BIT(RDX);
    set_operand(instruction, RESULT, result_value(selector), ROLE_DEFINE);
    instruction->operands[RESULT].hint = result;
    set_hinted_operand(instruction, LEFT, value_of(selector, left), ROLE_ANYWHERE, RAX);
    set_operand(instruction, RIGHT, value_of(selector, right), ROLE_ANYWHERE);
}

static void select_multiply(Selector *selector, Node *left, Node *right, bool is_checked) {
    Scalar type = selector->node->type;
    if (is_immediate(left) && !is_immediate(right)) {
        select_multiply(selector, right, left, is_checked);
    } else if (!is_immediate(right)) {
        add_binary(selector, X64_IMUL, left, right);
    } else if (!is_checked && is_scaled_sum_factor(right)) {
        Value *value = value_of(selector, left);
        Address sum = {.base = value, .index = value, .shift = __builtin_ctzll(right->integer - 1)};
        set_address(add_operation(selector, FORM_COMPUTE, X64_LEA, type), sum, ROLE_USE);
    } else {
        set_immediate(add_computation(selector, X64_IMUL_IMMEDIATE, type, left), right->integer);
    }
}

static void select_and(Selector *selector, Node *left, Node *right) {
    if (node_is_constant(right) && (right->integer == UINT8_MAX || right->integer == UINT16_MAX))
        add_computation(selector, right->integer == UINT8_MAX ? X64_MOVZX_BYTE : X64_MOVZX_WORD, SCALAR_I32, left);
    else if (node_is_constant(right) && right->integer == UINT32_MAX)
        add_computation(selector, X64_MOV, SCALAR_I32, left);
    else if (cpu_has(CPU_BMI) && can_absorb(selector, left, OP_NOT) && !node_is_constant(right))
        add_binary(selector, X64_ANDN, operand_node(left, 0), right);
    else if (cpu_has(CPU_BMI) && can_absorb(selector, right, OP_NOT))
        add_binary(selector, X64_ANDN, operand_node(right, 0), left);
    else
        add_binary(selector, X64_AND, left, right);
}

static void select_shift(Selector *selector, Mnemonic classic, Mnemonic flagless, Node *value, Node *count) {
    Scalar type = selector->node->type;
    int64_t mask = scalar_size(type) * 8 - 1;
    if (count->opcode == OP_AND && is_immediate(operand_node(count, 1)) &&
        (operand_node(count, 1)->integer & mask) == mask)
        count = operand_node(count, 0);

    if (is_immediate(count) && (count->integer & mask) == 0) {
        add_computation(selector, X64_MOV, type, value);
    } else if (is_immediate(count) && classic == X64_ROL && cpu_has(CPU_BMI)) {
        set_immediate(add_computation(selector, X64_RORX, type, value), -count->integer & mask);
    } else if (is_immediate(count)) {
        set_immediate(add_in_place(selector, FORM_BINARY, classic, value), count->integer & mask);
    } else if (flagless != X64_NONE && cpu_has(CPU_BMI)) {
        add_binary(selector, flagless, count, value);
    } else {
        Instruction *shift = add_in_place(selector, FORM_SHIFT_BY_CL, classic, value);
        shift->clobbers = REGISTER_BIT(RCX);
        set_hinted_operand(shift, RIGHT, value_of(selector, count), ROLE_ANYWHERE, RCX);
    }
}

// BSR and BSF give the position of a bit, and nothing for zero.
static void select_bit_search(Selector *selector, Node *input, bool is_leading) {
    int64_t width = scalar_size(input->type) * 8;
    Value *position = value_create(selector, SCALAR_I32);
    Value *chosen = is_leading ? value_create(selector, SCALAR_I32) : result_value(selector);
    Instruction *search = add_instruction(selector, FORM_COMPUTE, is_leading ? X64_BSR : X64_BSF, input->type);
    set_operand(search, RIGHT, value_of(selector, input), ROLE_ANYWHERE);
    set_result(search, position);

    Instruction *choose = add_instruction(selector, FORM_CHOOSE, X64_NONE, SCALAR_I32);
    choose->condition = IF_EQUAL;
    set_operand(choose, LEFT, position, ROLE_ANYWHERE);
    set_operand(choose, RIGHT, constant_value(selector, SCALAR_I32, is_leading ? 2 * width - 1 : width), ROLE_ANYWHERE);
    set_result(choose, chosen);
    if (is_leading) {
        Instruction *flip = add_operation(selector, FORM_BINARY, X64_XOR, SCALAR_I32);
        set_operand(flip, LEFT, chosen, ROLE_ANYWHERE);
        set_immediate(flip, width - 1);
    }
}

static void select_checked(Selector *selector, Node *node, Node *left, Node *right) {
    ConditionCode overflow = IF_OVERFLOW;
    if (node->opcode != OP_MULTIPLY_CHECKED) {
        add_binary(selector, node->opcode == OP_ADD_CHECKED ? X64_ADD : X64_SUB, left, right)->flags_are_needed = true;
        overflow = node->is_unsigned ? IF_BELOW : IF_OVERFLOW;
    } else if (node->is_unsigned) {
        add_accumulation(selector, X64_MUL, left, right, RAX);
    } else {
        select_multiply(selector, left, right, true);
    }
    add_throw_if(selector, overflow, ERROR_OVERFLOW);
}

static void select_integer_arithmetic(Selector *selector, Node *node, Node *left, Node *right) {
    Address sum;
    switch (node->opcode) {
    case OP_ADD:
        if (selector->uses != NULL && match_scaled_sum(selector, node, &sum))
            set_address(add_operation(selector, FORM_COMPUTE, X64_LEA, node->type), sum, ROLE_USE);
        else
            add_binary(selector, X64_ADD, left, right);
        break;
    case OP_MULTIPLY:
        select_multiply(selector, left, right, false);
        break;
    case OP_DIVIDE:
    case OP_REMAINDER:
        add_accumulation(selector, X64_IDIV, left, right, node->opcode == OP_DIVIDE ? RAX : RDX);
        break;
    case OP_DIVIDE_UNSIGNED:
    case OP_REMAINDER_UNSIGNED:
        add_accumulation(selector, X64_DIV, left, right, node->opcode == OP_DIVIDE_UNSIGNED ? RAX : RDX);
        break;
    case OP_MULTIPLY_HIGH:
    case OP_MULTIPLY_HIGH_UNSIGNED:
        add_accumulation(selector, node->opcode == OP_MULTIPLY_HIGH ? X64_IMUL_WIDE : X64_MUL, left, right, RDX);
        break;
    case OP_NEGATE:
    case OP_NOT:
        add_in_place(selector, FORM_UNARY, node->opcode == OP_NOT ? X64_NOT : X64_NEG, left);
        break;
    case OP_AND:
        select_and(selector, left, right);
        break;
    case OP_SHIFT_LEFT:
        select_shift(selector, X64_SHL, X64_SHLX, left, right);
        break;
    case OP_SHIFT_RIGHT:
        select_shift(selector, X64_SAR, X64_SARX, left, right);
        break;
    case OP_SHIFT_RIGHT_UNSIGNED:
        select_shift(selector, X64_SHR, X64_SHRX, left, right);
        break;
    case OP_ROTATE_LEFT:
        select_shift(selector, X64_ROL, X64_NONE, left, right);
        break;
    case OP_POPULATION_COUNT:
        add_computation(selector, X64_POPCNT, left->type, left);
        break;
    case OP_LEADING_ZEROS:
    case OP_TRAILING_ZEROS:
        if (cpu_has(CPU_BMI))
            add_computation(selector, node->opcode == OP_LEADING_ZEROS ? X64_LZCNT : X64_TZCNT, left->type, left);
        else
            select_bit_search(selector, left, node->opcode == OP_LEADING_ZEROS);
        break;
    case OP_BYTE_SWAP:
        add_in_place(selector, FORM_BYTE_SWAP, X64_NONE, left);
        break;
    case OP_ADD_CHECKED:
    case OP_SUBTRACT_CHECKED:
    case OP_MULTIPLY_CHECKED:
        select_checked(selector, node, left, right);
        break;
    default:
        add_binary(selector, in_place_mnemonic(node->opcode), left, right);
    }
}

static void select_sign_operation(Selector *selector, Node *node, Node *input) {
    uint64_t signs = node->type == SCALAR_F32 ? 0x8000000080000000 : 0x8000000000000000;
    bool negates = node->opcode == OP_NEGATE, has_vex = cpu_has(CPU_AVX2);
    Instruction *instruction =
        add_operation(selector, has_vex ? FORM_THREE : FORM_BINARY, negates ? X64_XORPS : X64_ANDPS, SCALAR_V128);
    set_operand(instruction, LEFT, value_of(selector, input), ROLE_USE);
    set_operand(instruction, RIGHT, constant_value(selector, SCALAR_V128, (int64_t)(negates ? signs : ~signs)),
                ROLE_ANYWHERE);
}

static void select_float_arithmetic(Selector *selector, Node *node, Node *left, Node *right) {
    static const Mnemonic binary[OPCODE_COUNT] = {
        [OP_ADD] = X64_ADDS, [OP_SUBTRACT] = X64_SUBS, [OP_MULTIPLY] = X64_MULS, [OP_DIVIDE] = X64_DIVS};
    switch (node->opcode) {
    case OP_NEGATE:
    case OP_ABSOLUTE:
        select_sign_operation(selector, node, left);
        break;
    case OP_SQUARE_ROOT:
        add_computation(selector, X64_SQRTS, node->type, left);
        break;
    case OP_ROUND:
        set_immediate(add_computation(selector, node->type == SCALAR_F32 ? X64_ROUNDSS : X64_ROUNDSD, node->type, left),
                      node->index | ROUND_WITHOUT_EXCEPTION);
        break;
    default:
        CHECK(binary[node->opcode] != X64_NONE && scalar_is_float(node->type));
        add_binary(selector, binary[node->opcode], left, right);
    }
}

void select_arithmetic(Selector *selector, Node *node) {
    Node *left = operand_node(node, 0), *right = operand_node(node, node->input_count - 1);
    if (scalar_uses_vector_register(node->type))
        select_float_arithmetic(selector, node, left, right);
    else
        select_integer_arithmetic(selector, node, left, right);
}

static void select_integer_to_float(Selector *selector, Node *node, Node *input) {
    Mnemonic mnemonic = node->type == SCALAR_F32 ? X64_CVTSI2SS : X64_CVTSI2SD;
    if (!node->is_unsigned)
        add_computation(selector, mnemonic, input->type, input);
    else if (input->type == SCALAR_I32)
        set_operand(add_operation(selector, FORM_COMPUTE, mnemonic, SCALAR_I64), RIGHT,
                    zero_extended_value_of(selector, input), ROLE_ANYWHERE);
    else
        set_operand(add_operation(selector, FORM_UNSIGNED_TO_FLOAT, mnemonic, node->type), LEFT,
                    value_of(selector, input), ROLE_USE);
}

void select_conversion(Selector *selector, Node *node) {
    Node *input = operand_node(node, 0);
    Mnemonic truncation = input->type == SCALAR_F32 ? X64_CVTTSS2SI : X64_CVTTSD2SI;
    switch (node->opcode) {
    case OP_NARROW:
        add_computation(selector, load_mnemonic(node->narrow_to), SCALAR_I32, input);
        break;
    case OP_SIGN_EXTEND:
        add_computation(selector, X64_MOVSXD, SCALAR_I64, input);
        break;
    case OP_TRUNCATE:
        // Other users of the node take the input itself, so a load there cannot be absorbed.
        set_operand(add_operation(selector, FORM_COMPUTE, X64_MOV, SCALAR_I32), RIGHT, value_of(selector, input),
                    ROLE_ANYWHERE);
        break;
    case OP_INTEGER_TO_FLOAT:
        select_integer_to_float(selector, node, input);
        break;
    case OP_FLOAT_TO_INTEGER:
        set_operand(add_operation(selector, FORM_SATURATE, truncation, node->type), LEFT, value_of(selector, input),
                    ROLE_USE);
        break;
    case OP_FLOAT_TO_INTEGER_NATIVE:
        add_computation(selector, truncation, node->type, input);
        break;
    case OP_FLOAT_TO_FLOAT:
        if (input->type == node->type)
            set_operand(add_operation(selector, FORM_MOVE, X64_NONE, node->type), RIGHT, value_of(selector, input),
                        ROLE_ANYWHERE);
        else
            add_computation(selector, node->type == SCALAR_F64 ? X64_CVTSS2SD : X64_CVTSD2SS, node->type, input);
        break;
    default:
        if (source_would_be_memory(selector, input))
            add_computation(selector, load_mnemonic(node->type), node->type, input);
        else if (scalar_is_float(node->type))
            add_computation(selector, X64_MOVD, input->type, input);
        else
            set_operand(add_operation(selector, FORM_EXTRACT, X64_MOVD, node->type), LEFT, value_of(selector, input),
                        ROLE_USE);
    }
}
