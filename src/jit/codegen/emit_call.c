// emit_call.c: calls of every kind.
#include "code/dispatch_cell.h"
#include "heap/object.h"
#include "jit/codegen/emitter.h"
#include "threads/thread.h"

void clean_vector_state(Emitter *emitter, const Instruction *instruction) {
    if (!emitter->machine->uses_wide_vectors)
        return;
    for (uint32_t index = 0; index < instruction->operand_count; index++) {
        const Operand *operand = &instruction->operands[index];
        if (operand->value != NULL && operand->value->type == SCALAR_V256 && !operand_is(operand, ROLE_DEFINE))
            return;
    }
    encode_zero_upper_halves(bytes(emitter));
}

void call_helper(Emitter *emitter, Helper helper) {
    record_site(emitter);
    encode_unary(bytes(emitter), X64_CALL, SCALAR_I32, at_address(helper_slot(helper)));
}

static void load_receiver_class(Emitter *emitter, const Call *call) {
    encode(bytes(emitter), X64_MOV, SCALAR_I32, RAX,
           call->has_class_input ? in_register(R10) : at_offset(RDI, offsetof(Object, type)));
}

// A miss reads its target from the helper's slot as if that were an entry, so the site has one call and no branch.
static Place look_up_dispatch_target(Emitter *emitter, const Call *call) {
    CodeBuffer *buffer = bytes(emitter);
    DispatchCell *cell = dispatch_cell_create(emitter->machine->graph->owner, call->method);
    if (emitter->machine->graph->is_explained) {
        explain(emitter->machine->graph, emitter->instruction->node, REASON_DISPATCHED_BY_CACHE, "%s", "");
        graph_last_decision(emitter->machine->graph)->cell = cell;
    }
    load_receiver_class(emitter, call);
    encode(buffer, X64_MOV, SCALAR_I32, R11, at_address(&cell->entry));
    encode_constant(buffer, R10,
                    (intptr_t)helper_slot(HELPER_DISPATCH_MISS) - (intptr_t)offsetof(DispatchEntry, target));
    encode(buffer, X64_CMP, SCALAR_I32, RAX, at_offset(R11, offsetof(DispatchEntry, receiver)));
    encode_conditional_move(buffer, IF_EQUAL, SCALAR_I32, R10, in_register(R11));
    encode_constant(buffer, R11, (intptr_t)cell);
    return at_offset(R10, offsetof(DispatchEntry, target));
}

// The arguments are in place. The result survives the epilogue.
static Place look_up_target(Emitter *emitter, const Call *call) {
    switch (call->kind) {
    case CALL_DIRECT:
        return at_address(method_code(call->method)->cell);
    case CALL_HELPER:
        return at_address(helper_slot(call->helper));
    case CALL_VIRTUAL:
        explain(emitter->machine->graph, emitter->instruction->node, REASON_DISPATCHED_BY_SLOT, "slot %u", call->slot);
        load_receiver_class(emitter, call);
        return at_offset(RAX, (int32_t)(offsetof(Type, vtable) + call->slot * sizeof(CodeAddress)));
    case CALL_DISPATCH:
        return look_up_dispatch_target(emitter, call);
    default:
        return in_register(R10);
    }
}

static void emit_wait_for_collection(Emitter *emitter, const SlowPath *path) {
    call_helper(emitter, HELPER_WAIT_FOR_COLLECTION);
    jump_to(emitter, &path->resume);
}

static void call_c_function(Emitter *emitter, const Instruction *instruction) {
    CodeBuffer *buffer = bytes(emitter);
    bool changes_mode = instruction->call->kind == CALL_NATIVE;
    // A variadic function wants AL to bound the count of vector registers that it was given.
    int vector_count = 0;
    for (uint32_t index = 0; index < instruction->operand_count; index++) {
        const Operand *operand = &instruction->operands[index];
        vector_count += operand->value != NULL && !operand_is(operand, ROLE_DEFINE) &&
                        registers_contain(VECTOR_REGISTERS, operand->hint);
    }
    encode_constant(buffer, RAX, vector_count);
    if (changes_mode) {
        encode_to(buffer, X64_MOV, SCALAR_I64, at_thread(offsetof(Thread, native_frame_pointer)), RBP);
        encode_to(buffer, X64_MOV, SCALAR_I64, at_thread(offsetof(Thread, native_stack_pointer)), RSP);
    }
    encode_unary(buffer, X64_CALL, SCALAR_I32, in_register(R10));
    if (changes_mode) {
        encode_immediate(buffer, X64_MOV, SCALAR_I64, at_thread(offsetof(Thread, native_stack_pointer)), 0);
        encode_immediate(buffer, X64_CMP, SCALAR_I32, at_thread(offsetof(Thread, stop_requested)), 0);
        detour_if(emitter, IF_NOT_EQUAL, emit_wait_for_collection);
    }
}

static bool calls_itself(const Graph *graph, const Call *call) {
    return call->kind == CALL_DIRECT && call->method == graph->method && graph->tier == TIER_OPTIMIZED &&
           graph->loop == NULL && !graph->is_native_entry;
}

void emit_call(Emitter *emitter, const Instruction *instruction) {
    const Call *call = instruction->call;
    pass_operands(emitter, instruction);
    clean_vector_state(emitter, instruction);
    record_site(emitter);
    if (call->kind == CALL_NATIVE || call->kind == CALL_RUNTIME)
        call_c_function(emitter, instruction);
    else if (calls_itself(emitter->machine->graph, call))
        assembler_call_label(&emitter->assembler, &emitter->start);
    else
        encode_unary(bytes(emitter), X64_CALL, SCALAR_I32, look_up_target(emitter, call));
    receive_operands(emitter, instruction);
}

static void copy_stack_arguments(Emitter *emitter, int32_t size, int32_t frame_offset) {
    for (int32_t offset = 0; offset < size; offset += 8) {
        encode(bytes(emitter), X64_MOVS, SCALAR_F64, VECTOR_SCRATCH, at_offset(RSP, offset));
        encode_to(bytes(emitter), X64_MOVS, SCALAR_F64, at_offset(RBP, frame_offset + offset), VECTOR_SCRATCH);
    }
}

// Unless a trampoline called this method, and so left it room, the frame becomes one.
static void leave_through_trampoline(Emitter *emitter, int32_t argument_size) {
    int32_t area_size = (int32_t)emitter->machine->frame.tail_area_size;
    TailTrampoline trampoline = tail_trampoline(area_size);
    Label *has_room = new_label(emitter);
    encode_immediate(bytes(emitter), X64_CMP, SCALAR_I64, at_offset(RBP, RETURN_ADDRESS_OFFSET),
                     (int32_t)trampoline.return_address);
    jump_if(emitter, IF_EQUAL, has_room);
    copy_stack_arguments(emitter, argument_size, -area_size);
    restore_saved_registers(emitter);
    encode(bytes(emitter), X64_LEA, SCALAR_I64, RSP, at_offset(RBP, -area_size));
    assembler_jump_away(&emitter->assembler, trampoline.entry);
    bind_label(emitter, has_room);
}

void emit_tail_call(Emitter *emitter, const Instruction *instruction) {
    int32_t argument_size = instruction->immediate;
    pass_operands(emitter, instruction);
    clean_vector_state(emitter, instruction);
    record_site(emitter);
    Place target = look_up_target(emitter, instruction->call);
    if ((uint32_t)argument_size > emitter->machine->frame.incoming_size) {
        encode(bytes(emitter), X64_MOV, SCALAR_I64, R10, target);
        target = in_register(R10);
        leave_through_trampoline(emitter, argument_size);
    }
    copy_stack_arguments(emitter, argument_size, FIRST_ARGUMENT_OFFSET);
    emit_epilogue(emitter);
    encode_unary(bytes(emitter), X64_JMP, SCALAR_I32, target);
}
