// select_call.c: the calling convention: calls, returns, and the values that code is entered with.
#include "jit/codegen/selector.h"

enum { SMALLEST_TAIL_AREA = 256, SAVED_REGISTERS_ROOM = 48 };

// Gives each argument its place. The stack bytes that they take are kept as the instruction's immediate.
static void set_argument(Instruction *call, RegisterCursor *cursor, uint32_t index, Value *value) {
    bool is_in_memory = call->call->is_in_memory != NULL && call->call->is_in_memory[index];
    Register reg = is_in_memory ? NO_REGISTER : next_argument_register(cursor, value->type);
    set_hinted_operand(call, index, value, ROLE_ANYWHERE, reg);
    if (reg == NO_REGISTER)
        call->immediate += (int32_t)stack_slot_size(value->type);
}

static void set_received(Instruction *instruction, uint32_t index, Value *value, Register reg) {
    set_operand(instruction, index, value, ROLE_DEFINE | ROLE_ANYWHERE);
    instruction->operands[index].hint = reg;
}

static Instruction *add_call(Selector *selector, Form form, const Call *call, uint32_t operand_count) {
    Instruction *instruction = add_list_instruction(selector, form, operand_count);
    instruction->call = call;
    instruction->clobbers = CALLER_SAVED_REGISTERS;
    if (call->kind == CALL_NATIVE) {
        instruction->clobbers = ALL_REGISTERS;
        selector->machine->frame.used_registers |= CALLEE_SAVED_REGISTERS;
    }
    return instruction;
}

void add_helper_call(Selector *selector, Helper helper, Value *result, Value *const *arguments, uint32_t count) {
    Call *call = ARENA_NEW(selector->machine->arena, Call);
    call->kind = CALL_HELPER;
    call->helper = helper;
    Instruction *instruction = add_call(selector, FORM_CALL, call, count + 1);
    RegisterCursor cursor = {0};
    for (uint32_t index = 0; index < count; index++)
        set_argument(instruction, &cursor, index, arguments[index]);
    set_received(instruction, count, result, RAX);
}

static void set_results(Selector *selector, Instruction *instruction, Node *node) {
    Register registers[MAXIMUM_REGISTER_LEAVES];
    RegisterCursor cursor = {0};
    for (uint32_t index = 0; index < node->call->result_count; index++)
        registers[index] = next_result_register(&cursor, node->call->results[index]);
    for (Node *result = node->next; result->opcode == OP_CALL_RESULT; result = result->next) {
        CHECK(result->index < node->call->result_count);
        set_received(instruction, node->input_count + result->index, selector->values[result->id],
                     registers[result->index]);
    }
}

static void reserve_tail_area(Frame *frame, uint32_t argument_size) {
    if (argument_size <= frame->incoming_size)
        return;
    frame->tail_area_size = MAXIMUM(frame->tail_area_size, SMALLEST_TAIL_AREA);
    while (frame->tail_area_size < argument_size + SAVED_REGISTERS_ROOM)
        frame->tail_area_size *= 2;
}

// Stacks are scanned conservatively, so in the frames under GC.Collect, a slot that has not been written yet would keep
// alive whatever a method that has returned left there.
static bool asks_for_collection(const Method *method) {
    return method != NULL && method_is_static(method) && type_has(method->owner, TRAIT_CORELIB) &&
           method->owner->name[0] == 'G' && text_equals(method->owner->name, "GC") &&
           (strstr(method->name, "Collect") != NULL || strstr(method->name, "GetTotalMemory") != NULL);
}

// For the same reason, a long call would keep what the call before it built until it came to the same slots, and so
// double the heap. Baseline code does not know how long it runs, and starts clean if it has a loop.
static bool runs_long(const Graph *graph) {
    enum { LONG_RUN_BLOCKS = 500 };
    if (graph->tier == TIER_BASELINE)
        return graph->has_loops;
    float blocks = 0;
    FOR_EACH_BLOCK (graph, block)
        blocks += block->frequency;
    return graph->loop != NULL || blocks > LONG_RUN_BLOCKS * graph->entry->frequency;
}

void select_call(Selector *selector, Node *node) {
    const Call *call = node->call;
    bool is_tail = node->opcode == OP_TAIL_CALL;
    bool has_target =
        call->kind == CALL_INDIRECT || call->kind == CALL_RUNTIME || call->kind == CALL_NATIVE || call->has_class_input;
    uint32_t argument_count = node->input_count - has_target;
    Instruction *instruction = add_call(selector, is_tail ? FORM_TAIL_CALL : FORM_CALL, call,
                                        node->input_count + (is_tail ? 0 : call->result_count));
    RegisterCursor cursor = {0};
    for (uint32_t index = 0; index < argument_count; index++)
        set_argument(instruction, &cursor, index, value_of(selector, node->inputs[index]));
    if (has_target)
        set_hinted_operand(instruction, argument_count, value_of(selector, node->inputs[argument_count]), ROLE_ANYWHERE,
                           R10);

    Frame *frame = &selector->machine->frame;
    frame->outgoing_size = MAXIMUM(frame->outgoing_size, (uint32_t)instruction->immediate);
    // A recursion keeps many frames for long.
    frame->starts_clean |= asks_for_collection(call->method) || call->method == selector->machine->graph->method;
    if (is_tail)
        reserve_tail_area(frame, instruction->immediate);
    else
        set_results(selector, instruction, node);
}

void select_return(Selector *selector, Node *node, Form form) {
    Instruction *instruction = add_list_instruction(selector, form, node->input_count);
    RegisterCursor cursor = {0};
    for (uint32_t index = 0; index < node->input_count; index++) {
        Value *value = value_of(selector, node->inputs[index]);
        set_hinted_operand(instruction, index, value, ROLE_ANYWHERE, next_result_register(&cursor, value->type));
    }
}

static Register next_parameter_register(const Graph *graph, RegisterCursor *cursor, uint32_t index) {
    if (graph->parameter_is_in_memory != NULL && graph->parameter_is_in_memory[index])
        return NO_REGISTER;
    return next_argument_register(cursor, graph->parameters.items[index]);
}

uint32_t incoming_argument_size(const Graph *graph) {
    RegisterCursor cursor = {0};
    uint32_t size = 0;
    for (uint32_t index = 0; index < graph->parameters.count; index++)
        if (next_parameter_register(graph, &cursor, index) == NO_REGISTER)
            size += stack_slot_size(graph->parameters.items[index]);
    return size;
}

static void select_parameters(Selector *selector) {
    Graph *graph = selector->machine->graph;
    uint32_t count = graph->parameters.count;
    selector->machine->frame.starts_clean |= asks_for_collection(graph->method) || runs_long(graph);
    Value **values = ARENA_ZEROED(graph->arena, Value *, count);
    FOR_EACH_NODE (selector->block, node)
        if (node->opcode == OP_PARAMETER && selector->values[node->id] != NULL)
            values[node->index] = selector->values[node->id];

    Instruction *receive = add_list_instruction(selector, FORM_RECEIVE, count);
    RegisterCursor cursor = {0};
    Address next_slot = {.kind = ADDRESS_ARGUMENT};
    for (uint32_t index = 0; index < count; index++) {
        Register reg = next_parameter_register(graph, &cursor, index);
        if (reg != NO_REGISTER) {
            set_received(receive, index, values[index], reg);
            continue;
        }
        if (values[index] != NULL) {
            Scalar type = values[index]->type;
            Instruction *load = add_instruction(selector, FORM_COMPUTE, load_mnemonic(type), type);
            set_address(load, next_slot, ROLE_USE);
            set_result(load, values[index]);
        }
        next_slot.displacement += (int32_t)stack_slot_size(graph->parameters.items[index]);
    }
}

void select_received_values(Selector *selector) {
    if (selector->block == selector->machine->graph->entry) {
        select_parameters(selector);
        return;
    }
    Instruction *receive = add_list_instruction(selector, FORM_RECEIVE, 2);
    FOR_EACH_NODE (selector->block, node) {
        if (node->opcode == OP_CAUGHT_EXCEPTION)
            set_received(receive, 0, selector->values[node->id], RAX);
        if (node->opcode == OP_UNWIND_TOKEN)
            set_received(receive, 1, selector->values[node->id], RDX);
    }
}
