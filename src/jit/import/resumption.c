// resumption.c: baseline code that takes a method over in the middle, from the values of an exit (code/exit.h).
#include "jit/import/importer.h"

typedef struct {
    Importer *importer;
    Node *buffer;
    uint32_t offset;
} ValueReader;

static Node *read_scalar(ValueReader *reader, Scalar scalar) {
    Place buffer = address_place(reader->buffer);
    Node *value = load_scalar(reader->importer, buffer, reader->offset, scalar);
    // The buffer stays on the stack, where it must not keep an object that the method drops.
    if (scalar == SCALAR_REF)
        store_scalar(reader->importer, buffer, reader->offset, SCALAR_I64,
                     build_pointer(&reader->importer->builder, NULL));
    reader->offset += exit_slot_size(scalar_size(scalar));
    return value;
}

static Value read_value(ValueReader *reader, Type *type) {
    Scalar scalars[MAXIMUM_REGISTER_LEAVES];
    Node *nodes[MAXIMUM_REGISTER_LEAVES], **next = nodes;
    for (uint32_t index = 0, count = scalars_of_type(type, scalars); index < count; index++)
        nodes[index] = read_scalar(reader, scalars[index]);
    return value_from_scalars(type, &next);
}

static bool read_variables(ValueReader *reader, const ResumeSite *site) {
    Importer *importer = reader->importer;
    for (uint32_t index = 0; index < site->variable_count; index++) {
        Variable *variable = &importer->variables[site->variables[index]];
        if (variable_travels_by_address(variable))
            variable_receive_address(importer, variable, read_scalar(reader, SCALAR_I64));
        else
            TRY(variable_receive(importer, variable, read_value(reader, variable->type)));
    }
    return true;
}

static void read_stack(ValueReader *reader, const ResumeSite *site) {
    for (uint32_t index = 0; index < site->stack_depth; index++) {
        const StackShape *shape = &site->stack[index];
        bool is_one_scalar = shape->type == NULL || shape->is_in_memory;
        push(reader->importer,
             is_one_scalar ? scalar_value(read_scalar(reader, shape->scalar)) : read_value(reader, shape->type));
    }
}

static void load_stack_from_memory(Importer *importer, const ResumeSite *site, uint32_t depth) {
    for (uint32_t index = 0; index < depth; index++) {
        Value *entry = &importer->stack[index];
        if (site->stack[index].is_in_memory)
            *entry = borrow_value(importer, address_place(entry->nodes[0]), site->stack[index].type);
    }
}

static void call_next_resumption(ValueReader *reader, const ResumeSite *site) {
    Importer *importer = reader->importer;
    Call call = {.kind = CALL_INDIRECT};
    call.result_count = site->result != NULL ? scalars_of_type(site->result, call.results) : 0;
    Node *part =
        build_offset_address(&importer->builder, reader->buffer, (MemoryAccess){.offset = (int32_t)reader->offset});
    Node *inputs[] = {part, read_scalar(reader, SCALAR_I64)}, *results[MAXIMUM_REGISTER_LEAVES], **next = results;
    build_call(&importer->builder, &call, inputs, COUNT_OF(inputs), results);
    load_stack_from_memory(importer, site, site->stack_depth);
    if (site->result != NULL)
        push(importer, value_from_scalars(site->result, &next));
}

// The call is imported as usual, so the profile learns what the guards did not expect.
static bool make_guarded_call(ValueReader *reader, const ResumeSite *site) {
    Importer *importer = reader->importer;
    uint32_t token = (uint32_t)importer->instruction.operand;
    Method *method = NULL;
    Signature *signature;
    if (importer->instruction.opcode == IL_CALLI) {
        TRY(resolve_signature(importer->method, token, &signature, importer->error));
    } else {
        TRY(resolve_method(importer->method, token, &method, importer->error));
        TRY(method_signature(method, &signature, importer->error));
    }
    // The call brings a buffer of its own for a large result.
    bool has_buffer = returns_through_buffer(signature);
    importer->depth -= has_buffer;
    load_stack_from_memory(importer, site, importer->depth);
    for (uint32_t index = 0; index < signature->parameters.count + signature->has_this; index++)
        push(importer, read_value(reader, argument_type(NULL, signature, index)));
    if (method != NULL && !method_invokes_delegate(method))
        return import_call_to(importer, method, true);
    reader->offset += has_buffer * sizeof(uintptr_t);
    return emit_indirect_call(importer, signature, read_scalar(reader, SCALAR_I64));
}

static uint32_t il_block_around(const Importer *importer, uint32_t il_offset) {
    uint32_t index = 0;
    while (importer->il_blocks[index].end <= il_offset)
        index++;
    return index;
}

// Gives the offset of the first instruction that is left to do.
static bool finish_instruction(ValueReader *reader, const ResumeSite *site, uint32_t *next_offset) {
    Importer *importer = reader->importer;
    const MethodBody *body = importer->body;
    read_stack(reader, site);
    *next_offset = site->il_offset;
    if (site->kind == RESUME_AT_INSTRUCTION) {
        load_stack_from_memory(importer, site, site->stack_depth);
        profile_count_resumed_block(importer);
        return true;
    }
    TRY(il_decode(body->il, body->il_size, site->il_offset, &importer->instruction, importer->error));
    *next_offset = importer->instruction.next;
    if (site->kind == RESUME_WITH_CALL)
        return make_guarded_call(reader, site);
    call_next_resumption(reader, site);
    return true;
}

bool import_resumed_body(Importer *importer, const ResumeSite *site) {
    ValueReader reader = {importer, emit_parameter(importer, SCALAR_I64), sizeof(CodeAddress)};
    importer->builder.il_offset = site->il_offset;
    TRY(read_variables(&reader, site));
    profile_begin_resumption(importer);
    flow_enter_block_midway(importer, il_block_around(importer, site->il_offset));
    uint32_t next_offset;
    TRY(finish_instruction(&reader, site, &next_offset));
    TRY(import_instructions(importer, next_offset));
    return import_pending_blocks(importer);
}
