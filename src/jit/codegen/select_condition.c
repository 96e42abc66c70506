// select_condition.c: comparisons, and the instructions that read their flags.
#include "arch/x64/cpu.h"
#include "jit/codegen/selector.h"

static const ConditionCode integer_codes[] = {
    [CONDITION_EQUAL] = IF_EQUAL,     [CONDITION_NOT_EQUAL] = IF_NOT_EQUAL,
    [CONDITION_LESS] = IF_LESS,       [CONDITION_LESS_OR_EQUAL] = IF_LESS_OR_EQUAL,
    [CONDITION_GREATER] = IF_GREATER, [CONDITION_GREATER_OR_EQUAL] = IF_GREATER_OR_EQUAL,
    [CONDITION_BELOW] = IF_BELOW,     [CONDITION_BELOW_OR_EQUAL] = IF_BELOW_OR_EQUAL,
    [CONDITION_ABOVE] = IF_ABOVE,     [CONDITION_ABOVE_OR_EQUAL] = IF_ABOVE_OR_EQUAL,
};

// A comparison that is made again for each of its users must not take their loads with it.
typedef enum { KEEP_LOADS, ABSORB_LOADS } LoadPolicy;

static void set_compared(Selector *selector, Instruction *instruction, Node *node, LoadPolicy policy) {
    if (policy == ABSORB_LOADS)
        set_source(selector, instruction, node, ROLE_USE);
    else
        set_operand(instruction, RIGHT, value_of(selector, node), ROLE_ANYWHERE);
}

// An unordered comparison sets the carry and zero flags, as "below" and "equal" do.
static ConditionCode compare_floats(Selector *selector, Condition condition, Node *left, Node *right,
                                    LoadPolicy policy) {
    ConditionCode code;
    switch (condition) {
    case CONDITION_EQUAL:
        code = left == right ? IF_NO_PARITY : IF_FLOATS_EQUAL;
        break;
    case CONDITION_NOT_EQUAL:
        code = left == right ? IF_PARITY : IF_FLOATS_DIFFER;
        break;
    case CONDITION_GREATER:
        code = IF_ABOVE;
        break;
    case CONDITION_GREATER_OR_EQUAL:
        code = IF_ABOVE_OR_EQUAL;
        break;
    case CONDITION_BELOW:
    case CONDITION_BELOW_OR_EQUAL:
        code = integer_codes[condition];
        break;
    default:
        return compare_floats(selector, condition_swapped(condition), right, left, policy);
    }
    Instruction *compare = add_instruction(selector, FORM_COMPARE, X64_UCOMIS, left->type);
    set_operand(compare, LEFT, value_of(selector, left), ROLE_USE);
    set_compared(selector, compare, right, policy);
    return code;
}

static bool is_single_bit(const Selector *selector, Node *node) {
    return can_absorb(selector, node, OP_SHIFT_LEFT) && is_integer(operand_node(node, 0), 1);
}

static ConditionCode test_one_bit(Selector *selector, Node *bits, Node *position) {
    Instruction *test = add_instruction(selector, FORM_EXAMINE, X64_BT, bits->type);
    set_operand(test, RIGHT, value_of(selector, bits), ROLE_USE);
    set_operand(test, LEFT, value_of(selector, position), ROLE_USE);
    return IF_BELOW;
}

// Returns the condition under which the two have a bit in common.
static ConditionCode test_bits(Selector *selector, Node *left, Node *right, LoadPolicy policy) {
    if (is_single_bit(selector, right))
        return test_one_bit(selector, left, operand_node(right, 1));
    if (is_single_bit(selector, left))
        return test_one_bit(selector, right, operand_node(left, 1));
    if (is_integer(right, 1) &&
        (can_absorb(selector, left, OP_SHIFT_RIGHT_UNSIGNED) || can_absorb(selector, left, OP_SHIFT_RIGHT)))
        return test_one_bit(selector, operand_node(left, 0), operand_node(left, 1));

    bool is_low_byte = is_immediate(right) && (uint64_t)right->integer <= UINT8_MAX;
    bool reads_byte = is_low_byte && policy == ABSORB_LOADS && absorbable_load(selector, left) != SCALAR_NONE;
    Address address = reads_byte ? loaded_address(selector, left) : (Address){0};
    Instruction *test = add_instruction(selector, FORM_EXAMINE, X64_TEST, is_low_byte ? SCALAR_U8 : left->type);
    if (reads_byte)
        set_address(test, address, ROLE_USE);
    else
        set_compared(selector, test, left, policy);
    if (is_immediate(right))
        set_immediate(test, right->integer);
    else
        set_operand(test, LEFT, value_of(selector, right), ROLE_USE);
    return IF_NOT_EQUAL;
}

// Whether comparing the narrow memory gives the same answer as comparing the widened value.
static bool can_compare_narrow(Scalar scalar, const Node *load, Condition condition, int64_t constant) {
    if (load->opcode == OP_LOAD_CLASS)
        return condition_is_equality(condition) && constant >= 0;
    bool is_signed = condition >= CONDITION_LESS && condition <= CONDITION_GREATER_OR_EQUAL;
    switch (scalar) {
    case SCALAR_I8:
        return constant == (int8_t)constant;
    case SCALAR_U8:
        return constant == (uint8_t)constant && !is_signed;
    case SCALAR_I16:
        return constant == (int8_t)constant;
    case SCALAR_U16:
        // A 16-bit immediate stalls some decoders.
        return constant >= 0 && constant <= INT8_MAX && !is_signed;
    default:
        return scalar != SCALAR_NONE;
    }
}

static ConditionCode compare_with_constant(Selector *selector, Condition condition, Node *left, int64_t constant,
                                           LoadPolicy policy) {
    if (constant == 0 && condition_is_equality(condition) && is_vector_test(left) && left->block == selector->block) {
        ConditionCode code = select_vector_test(selector, left);
        return condition == CONDITION_EQUAL ? condition_code_negated(code) : code;
    }
    bool is_nested = left->opcode == OP_COMPARE && policy == ABSORB_LOADS;
    if (constant == 0 && condition_is_equality(condition) && (is_nested || can_absorb(selector, left, OP_AND))) {
        ConditionCode code = is_nested ? select_condition(selector, left)
                                       : test_bits(selector, operand_node(left, 0), operand_node(left, 1), policy);
        return condition == CONDITION_EQUAL ? condition_code_negated(code) : code;
    }
    Scalar scalar = policy == ABSORB_LOADS ? absorbable_load(selector, left) : SCALAR_NONE;
    Instruction *compare;
    if (scalar != SCALAR_NONE && can_compare_narrow(scalar, left, condition, constant)) {
        Address address = loaded_address(selector, left);
        compare = add_instruction(selector, FORM_EXAMINE, X64_CMP, scalar);
        set_address(compare, address, ROLE_USE);
    } else {
        compare = add_instruction(selector, FORM_EXAMINE, X64_CMP, left->type);
        set_operand(compare, RIGHT, value_of(selector, left), ROLE_ANYWHERE);
    }
    set_immediate(compare, constant);
    return integer_codes[condition];
}

static ConditionCode compare(Selector *selector, Condition condition, Node *left, Node *right, LoadPolicy policy) {
    if (scalar_is_float(left->type))
        return compare_floats(selector, condition, left, right, policy);
    if (is_immediate(right))
        return compare_with_constant(selector, condition, left, right->integer, policy);
    if (is_immediate(left) || (source_would_be_memory(selector, left) && !source_would_be_memory(selector, right)))
        return compare(selector, condition_swapped(condition), right, left, policy);
    Instruction *instruction = add_instruction(selector, FORM_COMPARE, X64_CMP, left->type);
    set_operand(instruction, LEFT, value_of(selector, left), ROLE_USE);
    set_compared(selector, instruction, right, policy);
    return integer_codes[condition];
}

ConditionCode select_comparison(Selector *selector, Condition condition, Node *left, Node *right) {
    return compare(selector, condition, left, right, ABSORB_LOADS);
}

static ConditionCode make_comparison(Selector *selector, Node *node) {
    bool is_only_one = selector->uses == NULL || selector->uses[node->id].count == 1;
    return compare(selector, node->condition, operand_node(node, 0), operand_node(node, 1),
                   is_only_one ? ABSORB_LOADS : KEEP_LOADS);
}

ConditionCode select_condition(Selector *selector, Node *condition) {
    if (condition->opcode == OP_COMPARE &&
        (condition->block == selector->block || condition->block->frequency * 2 >= selector->block->frequency))
        return make_comparison(selector, condition);
    return compare_with_constant(selector, CONDITION_NOT_EQUAL, condition, 0,
                                 condition->opcode == OP_COMPARE ? KEEP_LOADS : ABSORB_LOADS);
}

void add_set(Selector *selector, ConditionCode code) {
    Instruction *set = add_instruction(selector, FORM_SET, X64_NONE, SCALAR_I32);
    set->condition = code;
    set_result(set, result_value(selector));
}

void select_compare(Selector *selector, Node *node) {
    add_set(selector, make_comparison(selector, node));
}

// MINSD and MAXSD give their second operand unless the first is strictly less, or greater.
static bool select_float_extreme(Selector *selector, Node *condition, Node *if_true, Node *if_false) {
    if (condition->opcode != OP_COMPARE)
        return false;
    Node *left = operand_node(condition, 0), *right = operand_node(condition, 1);
    Condition test = left == if_true ? condition->condition : condition_swapped(condition->condition);
    if (!(left == if_true && right == if_false) && !(left == if_false && right == if_true))
        return false;
    bool is_opposite = test == CONDITION_ABOVE_OR_EQUAL || test == CONDITION_BELOW_OR_EQUAL;
    if (!is_opposite && test != CONDITION_LESS && test != CONDITION_GREATER)
        return false;
    bool is_minimum = test == CONDITION_LESS || test == CONDITION_BELOW_OR_EQUAL, has_vex = cpu_has(CPU_AVX2);
    Instruction *extreme =
        add_instruction(selector, has_vex ? FORM_THREE : FORM_BINARY, is_minimum ? X64_MINS : X64_MAXS, left->type);
    set_operand(extreme, LEFT, value_of(selector, is_opposite ? if_false : if_true), ROLE_USE);
    set_operand(extreme, RIGHT, value_of(selector, is_opposite ? if_true : if_false),
                ROLE_ANYWHERE | (has_vex ? 0 : ROLE_APART));
    set_result(extreme, result_value(selector));
    return true;
}

void select_choice(Selector *selector, Node *node) {
    Node *condition = operand_node(node, 0), *if_true = operand_node(node, 1), *if_false = operand_node(node, 2);
    if (scalar_is_float(node->type) && select_float_extreme(selector, condition, if_true, if_false))
        return;
    ConditionCode code = select_condition(selector, condition);
    if (is_integer(if_true, 1) && is_integer(if_false, 0)) {
        add_set(selector, code);
        return;
    }
    // A constant is best made in the result's own register.
    bool swaps = node_is_constant(if_true) && !node_is_constant(if_false);
    Instruction *choose = add_instruction(selector, FORM_CHOOSE, X64_NONE, node->type);
    choose->condition = swaps ? condition_code_negated(code) : code;
    set_operand(choose, LEFT, value_of(selector, swaps ? if_true : if_false), ROLE_ANYWHERE);
    set_operand(choose, RIGHT, value_of(selector, swaps ? if_false : if_true), ROLE_ANYWHERE);
    set_result(choose, result_value(selector));
}

void add_throw_if(Selector *selector, ConditionCode code, ErrorKind kind) {
    Instruction *instruction = add_list_instruction(selector, FORM_THROW_IF, 0);
    instruction->condition = code;
    set_immediate(instruction, kind);
}

// Reusing flags.

static bool is_comparison(const Instruction *instruction) {
    return (instruction->form == FORM_COMPARE || instruction->form == FORM_EXAMINE) && !instruction->source_is_memory;
}

static bool is_same_comparison(const Instruction *first, const Instruction *second) {
    return is_comparison(first) && first->form == second->form && first->mnemonic == second->mnemonic &&
           first->size == second->size && first->immediate == second->immediate &&
           first->operands[LEFT].value == second->operands[LEFT].value &&
           first->operands[RIGHT].value == second->operands[RIGHT].value;
}

// Arithmetic sets the zero and sign flags from its result, as comparing that with zero would.
static bool take_flags_of_result(Instruction *producer, const Instruction *comparison) {
    Instruction *reader = comparison->next;
    bool sets_from_result = producer->form == FORM_BINARY && mnemonic_has(producer->mnemonic, HAS_SHORT_IMMEDIATE);
    if (!sets_from_result || comparison->mnemonic != X64_CMP || !comparison->has_immediate ||
        comparison->immediate != 0 || comparison->operands[RIGHT].value != producer->operands[RESULT].value ||
        scalar_size(comparison->size) != scalar_size(producer->size) || !form_has(reader->form, FORM_READS_FLAGS))
        return false;
    if (reader->condition == IF_LESS || reader->condition == IF_GREATER_OR_EQUAL)
        reader->condition = reader->condition == IF_LESS ? IF_SIGN : IF_NO_SIGN;
    else if (reader->condition != IF_EQUAL && reader->condition != IF_NOT_EQUAL)
        return false;
    producer->flags_are_needed = true;
    return true;
}

void reuse_flags(Machine *machine) {
    FOR_EACH_BLOCK (machine->graph, block) {
        Instruction *producer = NULL;
        for (Instruction **link = &machine_block(machine, block)->first, *next; (next = *link) != NULL;) {
            if (producer != NULL && is_comparison(next) &&
                (is_same_comparison(producer, next) || take_flags_of_result(producer, next))) {
                FOR_EACH_OPERAND (next, operand)
                    operand->value->use_count--;
                *link = next->next;
                continue;
            }
            if (instruction_changes_flags(next))
                producer = next;
            link = &next->next;
        }
    }
}
