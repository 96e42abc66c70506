// select.c: the walk over the graph, its values, and the instructions that serve the runtime.
#include "jit/codegen/selector.h"
#include "jit/ir/state.h"
#include "threads/thread.h"

Value *value_create(Selector *selector, Scalar type) {
    Machine *machine = selector->machine;
    Value *value = ARENA_NEW(machine->arena, Value);
    value->id = machine->values.count;
    value->type = type;
    value->hint = value->current = NO_REGISTER;
    machine->uses_wide_vectors |= type == SCALAR_V256;
    LIST_PUSH(machine->arena, machine->values, value);
    return value;
}

Value *constant_value(Selector *selector, Scalar type, int64_t bits) {
    Value *value = value_create(selector, type);
    value->home = HOME_CONSTANT;
    value->bits = scalar_size(type) == 4 ? (uint32_t)bits : bits;
    return value;
}

static Value *own_value(Selector *selector, Node *node) {
    Value *value = selector->values[node->id];
    if (value == NULL) {
        value = node_is_constant(node) ? constant_value(selector, node->type, node->integer)
                                       : value_create(selector, node->type);
        if (node->opcode == OP_VECTOR_CONSTANT) {
            value->home = HOME_CONSTANT;
            value->has_distant_bits = true;
            value->bits = (intptr_t)node->vector_constant.bytes;
        } else if (node->opcode == OP_LOCAL_ADDRESS) {
            value->home = HOME_LOCAL_ADDRESS;
            value->slot = frame_local_position(&selector->machine->frame, node->memory.local) + node->memory.offset;
        }
        selector->values[node->id] = value;
    }
    value->crosses_blocks |= node->block != selector->block;
    return value;
}

Value *zero_extended_value_of(Selector *selector, Node *node) {
    node = node_origin(node);
    if (node->type != SCALAR_I32)
        return value_of(selector, node);
    Value *value = own_value(selector, node);
    value->needs_zero_upper_half = true;
    return value;
}

Value *value_of(Selector *selector, Node *node) {
    node = node_origin(node);
    if (node->opcode == OP_TRUNCATE)
        return value_of(selector, operand_node(node, 0));
    if (node->opcode == OP_ZERO_EXTEND ||
        (node->opcode == OP_SIGN_EXTEND && operand_node(node, 0)->opcode == OP_LENGTH))
        return zero_extended_value_of(selector, operand_node(node, 0));
    return own_value(selector, node);
}

Value *result_value(Selector *selector) {
    return own_value(selector, selector->node);
}

bool can_absorb(const Selector *selector, const Node *node, Opcode opcode) {
    return node->opcode == opcode && node->block == selector->block &&
           (selector->uses == NULL || selector->uses[node->id].count == 1);
}

Instruction *add_list_instruction(Selector *selector, Form form, uint32_t operand_count) {
    Instruction *instruction = instruction_create(selector->machine, form, operand_count);
    instruction->node = selector->node;
    selector->link = instruction_insert(selector->link, instruction);
    return instruction;
}

Instruction *add_instruction(Selector *selector, Form form, Mnemonic mnemonic, Scalar size) {
    Instruction *instruction = add_list_instruction(selector, form, USUAL_OPERAND_COUNT);
    instruction->mnemonic = mnemonic;
    instruction->size = size;
    return instruction;
}

static Address absolute_address(const void *address) {
    return (Address){.displacement = (int32_t)(uintptr_t)address};
}

static void add_counter_change(Selector *selector, Mnemonic mnemonic, const void *counter) {
    set_address(add_instruction(selector, FORM_MODIFY, mnemonic, SCALAR_I32), absolute_address(counter), ROLE_USE);
}

static void add_zero_test(Selector *selector, Scalar size, Address address) {
    Instruction *test = add_instruction(selector, FORM_EXAMINE, X64_CMP, size);
    set_address(test, address, ROLE_USE);
    set_immediate(test, 0);
}

static void add_help_if(Selector *selector, Form form, ConditionCode code, Helper helper, const void *argument) {
    Instruction *help = add_list_instruction(selector, form, 0);
    help->condition = code;
    help->helper = helper;
    set_immediate(help, (intptr_t)argument);
}

// For the forms that take their one input, if any, in a register, and find the rest in the node.
static Instruction *add_simple(Selector *selector, Form form, Value *input, unsigned result_role) {
    Instruction *instruction = add_instruction(selector, form, X64_NONE, SCALAR_I64);
    set_operand(instruction, LEFT, input, ROLE_USE);
    if (selector->node->type != SCALAR_NONE)
        set_operand(instruction, RESULT, result_value(selector), ROLE_DEFINE | result_role);
    return instruction;
}

static void select_new_array(Selector *selector, Node *length) {
    if (is_immediate(length))
        set_immediate(add_simple(selector, FORM_ALLOCATE, NULL, 0), length->integer);
    else
        add_simple(selector, FORM_ALLOCATE, zero_extended_value_of(selector, length), ROLE_APART);
}

static void select_type_test(Selector *selector, Node *node, Helper helper) {
    Value *arguments[] = {value_of(selector, operand_node(node, 0)),
                          node->input_count == 2 ? value_of(selector, operand_node(node, 1))
                                                 : constant_value(selector, SCALAR_I64, (intptr_t)node->class_type)};
    add_helper_call(selector, helper, node->type == SCALAR_NONE ? NULL : result_value(selector), arguments, 2);
}

static void select_check_division(Selector *selector, Node *node) {
    Node *dividend = operand_node(node, 0), *divisor = operand_node(node, 1);
    if (node_is_constant(divisor) && divisor->integer != 0 && (node->is_unsigned || divisor->integer != -1))
        return;
    if (node->is_unsigned) {
        Instruction *test = add_instruction(selector, FORM_EXAMINE, X64_CMP, divisor->type);
        set_operand(test, RIGHT, value_of(selector, divisor), ROLE_ANYWHERE);
        set_immediate(test, 0);
        add_throw_if(selector, IF_EQUAL, ERROR_DIVIDE_BY_ZERO);
        return;
    }
    Instruction *check = add_instruction(selector, FORM_CHECK_DIVISION, X64_NONE, divisor->type);
    set_operand(check, LEFT, value_of(selector, divisor), ROLE_USE);
    set_operand(check, RIGHT, value_of(selector, dividend), ROLE_ANYWHERE);
}

static void select_exit(Selector *selector, Node *node) {
    Instruction *exit = add_list_instruction(selector, FORM_EXIT, node->input_count);
    for (uint32_t index = 0; index < node->input_count; index++)
        if (shadow_at(operand_node(node, index)) == NULL)
            set_operand(exit, index, value_of(selector, node->inputs[index]), ROLE_ANYWHERE);
}

static void select_sample(Selector *selector, uint32_t work) {
    Instruction *change = add_instruction(selector, FORM_MODIFY, X64_SUB, SCALAR_I64);
    set_address(change, (Address){.kind = ADDRESS_THREAD, .displacement = offsetof(Thread, sample_countdown)},
                ROLE_USE);
    set_immediate(change, work);
    add_help_if(selector, FORM_HELP_IF, IF_SIGN, HELPER_SAMPLE_METHOD, selector->machine->graph->method);
}

static void select_runtime_operation(Selector *selector, Node *node) {
    Method *method = selector->machine->graph->method;
    switch (node->opcode) {
    case OP_STACK_ALLOCATE:
    case OP_PROFILE_CLASS:
    case OP_PROFILE_VALUE:
        add_simple(selector, node->opcode == OP_STACK_ALLOCATE ? FORM_STACK_ALLOCATE : FORM_PROFILE,
                   value_of(selector, operand_node(node, 0)), 0);
        break;
    case OP_FENCE:
        if (node->is_full)
            add_list_instruction(selector, FORM_FENCE, 0);
        break;
    case OP_KEEP_ALIVE:
        set_operand(add_instruction(selector, FORM_KEEP_ALIVE, X64_NONE, SCALAR_NONE), LEFT,
                    value_of(selector, operand_node(node, 0)), ROLE_ANYWHERE);
        break;
    case OP_NEW_OBJECT:
        add_simple(selector, FORM_ALLOCATE, NULL, 0);
        break;
    case OP_NEW_ARRAY:
        select_new_array(selector, operand_node(node, 0));
        break;
    case OP_LOAD_LAZY:
        add_simple(selector, FORM_LOAD_LAZY, NULL, 0);
        break;
    case OP_IS_INSTANCE:
        select_type_test(selector, node, HELPER_IS_INSTANCE);
        break;
    case OP_CHECK_CAST:
        select_type_test(selector, node, HELPER_CHECK_CAST);
        break;
    case OP_CHECK_UNBOX:
        select_type_test(selector, node, HELPER_CHECK_UNBOX);
        break;
    case OP_CHECK_ARRAY_STORE:
        select_type_test(selector, node, HELPER_CHECK_ARRAY_STORE);
        break;
    case OP_CHECK_PENDING:
        add_zero_test(selector, SCALAR_I64,
                      (Address){.kind = ADDRESS_THREAD, .displacement = offsetof(Thread, pending_exception)});
        add_throw_if(selector, IF_NOT_EQUAL, ERROR_PENDING);
        break;
    case OP_INITIALIZE_CLASS:
        add_zero_test(selector, SCALAR_U8, absolute_address(&node->class_type->state->is_initialized));
        add_help_if(selector, FORM_HELP_IF, IF_EQUAL, HELPER_INITIALIZE_CLASS, node->class_type);
        break;
    case OP_RESUME_POINT:
    case OP_RESUME_BASELINE:
        add_list_instruction(selector, node->opcode == OP_RESUME_POINT ? FORM_RESUME_POINT : FORM_RESUME_BASELINE, 0);
        break;
    case OP_EXIT:
        select_exit(selector, node);
        break;
    case OP_COUNT:
        add_counter_change(selector, X64_INC, node->counter);
        break;
    case OP_COUNT_CALL:
        add_counter_change(selector, X64_DEC, method_code(method)->countdown);
        add_help_if(selector, FORM_HELP_IF, IF_SIGN, HELPER_HOT_METHOD, method);
        break;
    case OP_SAMPLE:
        select_sample(selector, node->index);
        break;
    case OP_COUNT_LOOP:
        add_counter_change(selector, X64_DEC, node->loop->countdown);
        add_help_if(selector, FORM_ENTER_CONTINUATION_IF, IF_SIGN, HELPER_HOT_LOOP, node->loop);
        break;
    default:
        fatal("the code generator has no instructions for %s", opcode_info[node->opcode].text);
    }
}

static void select_node(Selector *selector, Node *node) {
    switch (node->opcode) {
    case OP_CONSTANT:
    case OP_VECTOR_CONSTANT:
    case OP_LOCAL_ADDRESS:
    case OP_PARAMETER:
    case OP_PHI:
    case OP_ASSUME:
    case OP_CALL_RESULT:
    case OP_CAUGHT_EXCEPTION:
    case OP_UNWIND_TOKEN:
        break;
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_DIVIDE_UNSIGNED:
    case OP_REMAINDER:
    case OP_REMAINDER_UNSIGNED:
    case OP_MULTIPLY_HIGH:
    case OP_MULTIPLY_HIGH_UNSIGNED:
    case OP_NEGATE:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_NOT:
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_SHIFT_RIGHT_UNSIGNED:
    case OP_ROTATE_LEFT:
    case OP_POPULATION_COUNT:
    case OP_LEADING_ZEROS:
    case OP_TRAILING_ZEROS:
    case OP_BYTE_SWAP:
    case OP_SQUARE_ROOT:
    case OP_ABSOLUTE:
    case OP_ROUND:
    case OP_ADD_CHECKED:
    case OP_SUBTRACT_CHECKED:
    case OP_MULTIPLY_CHECKED:
        select_arithmetic(selector, node);
        break;
    case OP_NARROW:
    case OP_SIGN_EXTEND:
    case OP_TRUNCATE:
    case OP_INTEGER_TO_FLOAT:
    case OP_FLOAT_TO_INTEGER:
    case OP_FLOAT_TO_INTEGER_NATIVE:
    case OP_FLOAT_TO_FLOAT:
    case OP_BIT_CAST:
        select_conversion(selector, node);
        break;
    case OP_COMPARE:
        select_compare(selector, node);
        break;
    case OP_VECTOR:
        select_vector(selector, node);
        break;
    case OP_VECTOR_ACCESS:
        select_vector_access(selector, node);
        break;
    case OP_DIVIDE_WIDE:
        select_wide_division(selector, node);
        break;
    case OP_SELECT:
        select_choice(selector, node);
        break;
    case OP_LOAD_LOCAL:
    case OP_LOAD:
    case OP_LOAD_CLASS:
    case OP_LENGTH:
    case OP_CURRENT_THREAD:
        select_load(selector, node);
        break;
    case OP_STORE_LOCAL:
    case OP_STORE:
        select_store(selector, node);
        break;
    case OP_OFFSET_ADDRESS:
    case OP_ELEMENT_ADDRESS:
        select_address(selector, node);
        break;
    case OP_COPY_BLOCK:
    case OP_ZERO_BLOCK:
        select_block_operation(selector, node);
        break;
    case OP_EXCHANGE:
    case OP_EXCHANGE_ADD:
    case OP_COMPARE_EXCHANGE:
        select_atomic(selector, node);
        break;
    case OP_CHECK_NULL:
        select_check_null(selector, node);
        break;
    case OP_CHECK_BOUNDS:
        add_throw_if(
            selector,
            select_comparison(selector, CONDITION_ABOVE_OR_EQUAL, operand_node(node, 0), operand_node(node, 1)),
            ERROR_INDEX_OUT_OF_RANGE);
        break;
    case OP_CHECK_DIVISION:
        select_check_division(selector, node);
        break;
    case OP_THROW_IF:
        add_throw_if(selector, select_condition(selector, operand_node(node, 0)), node->error_kind);
        break;
    case OP_CALL:
    case OP_TAIL_CALL:
        select_call(selector, node);
        break;
    case OP_ENTER_TRY:
    case OP_JUMP:
        add_list_instruction(selector, FORM_JUMP, 0);
        break;
    case OP_BRANCH: {
        ConditionCode code = select_condition(selector, operand_node(node, 0));
        add_list_instruction(selector, FORM_BRANCH, 0)->condition = code;
        break;
    }
    case OP_SWITCH:
        add_simple(selector, FORM_SWITCH, zero_extended_value_of(selector, operand_node(node, 0)), 0);
        break;
    case OP_RETURN:
    case OP_END_FILTER:
        select_return(selector, node, node->opcode == OP_RETURN ? FORM_RETURN : FORM_END_FILTER);
        break;
    case OP_UNREACHABLE:
        add_list_instruction(selector, FORM_TRAP, 0);
        break;
    default:
        select_runtime_operation(selector, node);
    }
}

static bool is_needed(const Selector *selector, const Node *node) {
    if (selector->values[node->id] != NULL)
        return true;
    if (node->opcode != OP_CALL)
        return !node_is_removable(node);
    for (const Node *result = node->next; result->opcode == OP_CALL_RESULT; result = result->next)
        if (selector->values[result->id] != NULL)
            return true;
    return !node_is_removable(node);
}

static void select_block(Selector *selector, Block *block) {
    MachineBlock *selected = machine_block(selector->machine, block);
    selected->block = selector->block = block;
    selected->is_handler = block_is_handler(block);
    for (Node *node = block->last; node != NULL; node = node->previous) {
        if (!is_needed(selector, node))
            continue;
        selector->node = node;
        selector->link = &selected->first;
        select_node(selector, node);
    }
    if (block == selector->machine->graph->entry || selected->is_handler || selected->is_filter) {
        selector->node = block->first;
        selector->link = &selected->first;
        select_received_values(selector);
    }
}

// A phi's input may come from a block that the walk reaches before the phi, so these are asked for in advance.
static void select_phis(Selector *selector, Block *block) {
    Machine *machine = selector->machine;
    FOR_EACH_PHI (block, node) {
        Phi phi = {.value = own_value(selector, node),
                   .inputs = ARENA_ZEROED(machine->arena, Value *, node->input_count)};
        for (uint32_t index = 0; index < node->input_count; index++) {
            phi.inputs[index] = zero_extended_value_of(selector, node->inputs[index]);
            phi.inputs[index]->use_count++;
        }
        LIST_PUSH(machine->arena, machine_block(machine, block)->phis, phi);
    }
}

static void count_inputs(Selector *selector, Node *node) {
    for (uint32_t index = 0; index < node->input_count; index++) {
        NodeUses *uses = &selector->uses[operand_node(node, index)->id];
        uses->count++;
        uses->feeds_phi |= node->opcode == OP_PHI;
    }
}

// In the order of selection, so that the uses of a node that will be dropped do not count.
static void count_uses(Selector *selector) {
    Graph *graph = selector->machine->graph;
    selector->uses = ARENA_ZEROED(graph->arena, NodeUses, graph->node_count);
    FOR_EACH_BLOCK (graph, block)
        FOR_EACH_PHI (block, phi)
            count_inputs(selector, phi);
    for (uint32_t index = graph->blocks.count; index-- > 0;)
        for (Node *node = graph->blocks.items[index]->last; node != NULL && node->opcode != OP_PHI;
             node = node->previous)
            if (selector->uses[node->id].count != 0 || !node_is_removable(node))
                count_inputs(selector, node);
}

// Other locals get their room when an instruction names them.
static void place_required_locals(Machine *machine) {
    Graph *graph = machine->graph;
    Frame *frame = &machine->frame;
    frame->local_positions = ARENA_ZEROED(graph->arena, int32_t, graph->locals.count);
    if (graph->tier == TIER_BASELINE) {
        for (uint32_t index = 0; index < graph->locals.count; index++)
            if (graph->locals.items[index]->is_zeroed)
                frame_local_position(frame, graph->locals.items[index]);
        frame->zeroed_size = frame->locals_size = align_up(frame->locals_size, 8);
        for (uint32_t index = 0; graph->loop_host != NULL && index < graph->locals.count; index++)
            frame_local_position(frame, graph->locals.items[index]);
    }
    if (graph->has_stack_allocation)
        frame->stack_pointer_slot = frame_add_local(frame, sizeof(void *), sizeof(void *));
}

void select_instructions(Machine *machine) {
    Graph *graph = machine->graph;
    Selector selector = {.machine = machine, .values = ARENA_ZEROED(graph->arena, Value *, graph->node_count)};
    machine->blocks = ARENA_ZEROED(graph->arena, MachineBlock, graph->block_count);
    machine->values.capacity = graph->node_count;
    machine->values.items = ARENA_ZEROED(graph->arena, Value *, graph->node_count);
    machine->frame.incoming_size = incoming_argument_size(graph);
    place_required_locals(machine);
    for (uint32_t index = 0; index < graph->regions.count; index++)
        if (graph->regions.items[index]->filter != NULL)
            machine_block(machine, graph->regions.items[index]->filter)->is_filter = true;

    if (graph->tier == TIER_OPTIMIZED) {
        count_uses(&selector);
        FOR_EACH_BLOCK (graph, block)
            select_phis(&selector, block);
    }
    for (uint32_t index = graph->blocks.count; index-- > 0;)
        select_block(&selector, graph->blocks.items[index]);
}
