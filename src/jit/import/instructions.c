// instructions.c: sends each IL instruction to the code that gives it meaning.
#include "jit/import/importer.h"

#include "base/region.h"
#include "types/access.h"

// Resolved and loaded.
static bool operand_type(Importer *importer, Type **type) {
    TRY(resolve_type(importer->method, (uint32_t)importer->instruction.operand, type, importer->error));
    TRY(prepare_type(importer, *type));
    if ((*type)->kind == KIND_VOID && importer->instruction.opcode != IL_SIZEOF)
        return error_set(importer->error, ERROR_INVALID_PROGRAM, "An instruction works on the type void.");
    return type_load(*type, importer->error);
}

void emit_throw_if(Importer *importer, Node *condition, ErrorKind kind) {
    if (!node_is_constant(condition) || condition->integer != 0)
        BUILD(&importer->builder, OP_THROW_IF, SCALAR_NONE, condition)->error_kind = kind;
}

void emit_throw_error(Importer *importer, ErrorKind kind, const char *message) {
    Builder *builder = &importer->builder;
    Node *text = build_pointer(builder, message != NULL ? text_beside(importer->graph->method, message) : NULL);
    BUILD_HELPER(builder, HELPER_THROW_ERROR, SCALAR_NONE, build_int32(builder, kind), text);
    flow_unreachable(importer);
}

bool defer_failure(Importer *importer) {
    const Error *error = importer->error;
    TRY(error->kind == ERROR_AMBIGUOUS_IMPLEMENTATION || error->kind == ERROR_ENTRY_POINT_NOT_FOUND ||
        error->kind == ERROR_TYPE_ACCESS || error->kind == ERROR_METHOD_ACCESS || error->kind == ERROR_FIELD_ACCESS);
    emit_throw_error(importer, error->kind, error->message);
    return true;
}

// The type that an opcode names in its suffix. KIND_CLASS stands for any reference.
static const TypeKind suffix_kinds[IL_CONV_U + 1] = {
    [IL_LDIND_I1] = KIND_I1,         [IL_LDIND_U1] = KIND_U1,       [IL_LDIND_I2] = KIND_I2,
    [IL_LDIND_U2] = KIND_U2,         [IL_LDIND_I4] = KIND_I4,       [IL_LDIND_U4] = KIND_U4,
    [IL_LDIND_I8] = KIND_I8,         [IL_LDIND_I] = KIND_NINT,      [IL_LDIND_R4] = KIND_R4,
    [IL_LDIND_R8] = KIND_R8,         [IL_LDIND_REF] = KIND_CLASS,   [IL_STIND_I1] = KIND_I1,
    [IL_STIND_I2] = KIND_I2,         [IL_STIND_I4] = KIND_I4,       [IL_STIND_I8] = KIND_I8,
    [IL_STIND_I] = KIND_NINT,        [IL_STIND_R4] = KIND_R4,       [IL_STIND_R8] = KIND_R8,
    [IL_STIND_REF] = KIND_CLASS,     [IL_LDELEM_I1] = KIND_I1,      [IL_LDELEM_U1] = KIND_U1,
    [IL_LDELEM_I2] = KIND_I2,        [IL_LDELEM_U2] = KIND_U2,      [IL_LDELEM_I4] = KIND_I4,
    [IL_LDELEM_U4] = KIND_U4,        [IL_LDELEM_I8] = KIND_I8,      [IL_LDELEM_I] = KIND_NINT,
    [IL_LDELEM_R4] = KIND_R4,        [IL_LDELEM_R8] = KIND_R8,      [IL_LDELEM_REF] = KIND_CLASS,
    [IL_STELEM_I1] = KIND_I1,        [IL_STELEM_I2] = KIND_I2,      [IL_STELEM_I4] = KIND_I4,
    [IL_STELEM_I8] = KIND_I8,        [IL_STELEM_I] = KIND_NINT,     [IL_STELEM_R4] = KIND_R4,
    [IL_STELEM_R8] = KIND_R8,        [IL_STELEM_REF] = KIND_CLASS,  [IL_CONV_I1] = KIND_I1,
    [IL_CONV_U1] = KIND_U1,          [IL_CONV_I2] = KIND_I2,        [IL_CONV_U2] = KIND_U2,
    [IL_CONV_I4] = KIND_I4,          [IL_CONV_U4] = KIND_U4,        [IL_CONV_I8] = KIND_I8,
    [IL_CONV_U8] = KIND_U8,          [IL_CONV_I] = KIND_NINT,       [IL_CONV_U] = KIND_NUINT,
    [IL_CONV_R4] = KIND_R4,          [IL_CONV_R8] = KIND_R8,        [IL_CONV_OVF_I1] = KIND_I1,
    [IL_CONV_OVF_U1] = KIND_U1,      [IL_CONV_OVF_I2] = KIND_I2,    [IL_CONV_OVF_U2] = KIND_U2,
    [IL_CONV_OVF_I4] = KIND_I4,      [IL_CONV_OVF_U4] = KIND_U4,    [IL_CONV_OVF_I8] = KIND_I8,
    [IL_CONV_OVF_U8] = KIND_U8,      [IL_CONV_OVF_I] = KIND_NINT,   [IL_CONV_OVF_U] = KIND_NUINT,
    [IL_CONV_OVF_I1_UN] = KIND_I1,   [IL_CONV_OVF_U1_UN] = KIND_U1, [IL_CONV_OVF_I2_UN] = KIND_I2,
    [IL_CONV_OVF_U2_UN] = KIND_U2,   [IL_CONV_OVF_I4_UN] = KIND_I4, [IL_CONV_OVF_U4_UN] = KIND_U4,
    [IL_CONV_OVF_I8_UN] = KIND_I8,   [IL_CONV_OVF_U8_UN] = KIND_U8, [IL_CONV_OVF_I_UN] = KIND_NINT,
    [IL_CONV_OVF_U_UN] = KIND_NUINT,
};

static Type *suffix_type(IlOpcode opcode) {
    return suffix_kinds[opcode] == KIND_CLASS ? known_type(KNOWN_OBJECT) : primitive_type(suffix_kinds[opcode]);
}

static void import_branch(Importer *importer) {
    static const Condition conditions[] = {
        CONDITION_EQUAL,     CONDITION_GREATER_OR_EQUAL, CONDITION_GREATER, CONDITION_LESS_OR_EQUAL,  CONDITION_LESS,
        CONDITION_NOT_EQUAL, CONDITION_ABOVE_OR_EQUAL,   CONDITION_ABOVE,   CONDITION_BELOW_OR_EQUAL, CONDITION_BELOW,
    };
    IlOpcode opcode = importer->instruction.opcode;
    uint32_t target = (uint32_t)importer->instruction.operand;
    if (opcode < IL_BR)
        opcode += IL_BR - IL_BR_S;
    if (opcode == IL_BR)
        flow_jump(importer, target);
    else if (opcode <= IL_BRTRUE)
        flow_branch(importer, import_truth(importer, opcode == IL_BRTRUE ? CONDITION_NOT_EQUAL : CONDITION_EQUAL),
                    target);
    else
        flow_branch(importer, import_comparison(importer, conditions[opcode - IL_BEQ]), target);
}

// A native int beyond 32 bits takes the default.
static void import_switch(Importer *importer) {
    Builder *builder = &importer->builder;
    Node *index = pop_node(importer), *low = coerce(importer, index, SCALAR_I32);
    if (index->type == SCALAR_I64) {
        Node *fits = build_compare(builder, CONDITION_BELOW, index, build_constant(builder, SCALAR_I64, INT32_MAX));
        low = BUILD(builder, OP_SELECT, SCALAR_I32, fits, low, build_int32(builder, -1));
    }
    flow_switch(importer, low);
}

// Stock lets the other instructions name any type.
static bool needs_visible_type(IlOpcode opcode) {
    return opcode == IL_NEWARR || opcode == IL_CASTCLASS || opcode == IL_ISINST || opcode == IL_BOX ||
           opcode == IL_UNBOX || opcode == IL_MKREFANY;
}

// The instructions whose operand is a type.
static bool import_typed_instruction(Importer *importer) {
    Type *type;
    IlOpcode opcode = importer->instruction.opcode;
    TRY(operand_type(importer, &type));
    if (needs_visible_type(opcode) && access_is_checked(importer->method) &&
        !access_check_type(importer->method, type, importer->error))
        return defer_failure(importer);
    switch (opcode) {
    case IL_MKREFANY:
    case IL_REFANYVAL:
        return import_typed_reference(importer, type);
    case IL_CPOBJ:
        push(importer, borrow_value(importer, pointer_place(importer, pop_node(importer)), type));
        import_store_indirect(importer, type);
        return true;
    case IL_LDOBJ:
        import_load_indirect(importer, type);
        return true;
    case IL_STOBJ:
        import_store_indirect(importer, type);
        return true;
    case IL_INITOBJ:
        zero_value(importer, pointer_place(importer, pop_node(importer)), type);
        return true;
    case IL_CASTCLASS:
        import_cast(importer, type);
        return true;
    case IL_ISINST:
        import_is_instance(importer, type);
        return true;
    case IL_LDELEM:
        import_load_element(importer, type);
        return true;
    case IL_STELEM:
        import_store_element(importer, type);
        return true;
    case IL_SIZEOF:
        push_node(importer, build_int32(&importer->builder, (int32_t)type->size));
        return true;
    case IL_CONSTRAINED:
        importer->prefixes.constrained = type;
        return true;
    case IL_BOX:
        return import_box(importer, type);
    case IL_NEWARR:
        return import_new_array(importer, type);
    case IL_LDELEMA:
        return import_element_address(importer, type);
    default:
        return import_unbox(importer, type, opcode == IL_UNBOX);
    }
}

// The instructions that resolve no token, and so cannot fail.
static void import_plain_instruction(Importer *importer) {
    Builder *builder = &importer->builder;
    const IlInstruction *instruction = &importer->instruction;
    IlOpcode opcode = instruction->opcode;
    switch (opcode) {
    case IL_LDNULL:
        return push_node(importer, build_object(builder, NULL));
    case IL_LDC_I4_M1 ... IL_LDC_I4_8:
        return push_node(importer, build_int32(builder, (int32_t)opcode - IL_LDC_I4_0));
    case IL_LDC_I4_S:
    case IL_LDC_I4:
        return push_node(importer, build_int32(builder, (int32_t)instruction->operand));
    case IL_LDC_I8:
        return push_node(importer, build_constant(builder, SCALAR_I64, instruction->operand));
    case IL_LDC_R4:
        return push_node(importer, build_constant(builder, SCALAR_F32, (uint32_t)instruction->operand));
    case IL_LDC_R8:
        return push_node(importer, build_constant(builder, SCALAR_F64, instruction->operand));
    case IL_DUP:
        return push(importer, *stack_at(importer, 0));
    case IL_POP:
        return (void)pop(importer);
    case IL_BR_S ... IL_BLT_UN:
        return import_branch(importer);
    case IL_SWITCH:
        return import_switch(importer);
    case IL_LEAVE:
    case IL_LEAVE_S:
        return import_leave(importer, (uint32_t)instruction->operand);
    case IL_ENDFINALLY:
        return import_end_finally(importer);
    case IL_ENDFILTER:
        return import_end_filter(importer);
    case IL_RETHROW:
        return import_rethrow(importer);
    case IL_THROW:
        BUILD_HELPER(builder, HELPER_THROW, SCALAR_NONE, pop_as(importer, SCALAR_REF));
        return flow_unreachable(importer);
    case IL_LDIND_I1 ... IL_LDIND_REF:
        return import_load_indirect(importer, suffix_type(opcode));
    case IL_STIND_REF ... IL_STIND_R8:
    case IL_STIND_I:
        return import_store_indirect(importer, suffix_type(opcode));
    case IL_LDELEM_I1 ... IL_LDELEM_REF:
        return import_load_element(importer, suffix_type(opcode));
    case IL_STELEM_I ... IL_STELEM_REF:
        return import_store_element(importer, suffix_type(opcode));
    case IL_LDLEN:
        return push_node(importer,
                         build_unary(builder, OP_ZERO_EXTEND, SCALAR_I64, emit_length(importer, pop_node(importer))));
    case IL_ADD ... IL_XOR: {
        static const Opcode operations[] = {
            OP_ADD,       OP_SUBTRACT,           OP_MULTIPLY, OP_DIVIDE, OP_DIVIDE_UNSIGNED,
            OP_REMAINDER, OP_REMAINDER_UNSIGNED, OP_AND,      OP_OR,     OP_XOR};
        return import_binary(importer, operations[opcode - IL_ADD]);
    }
    case IL_SHL ... IL_SHR_UN:
        return import_shift(importer, (Opcode)(OP_SHIFT_LEFT + (opcode - IL_SHL)));
    case IL_NEG:
    case IL_NOT:
        return import_unary(importer, opcode == IL_NEG ? OP_NEGATE : OP_NOT);
    case IL_ADD_OVF ... IL_SUB_OVF_UN: {
        static const Opcode operations[] = {OP_ADD_CHECKED, OP_MULTIPLY_CHECKED, OP_SUBTRACT_CHECKED};
        return import_checked(importer, operations[(opcode - IL_ADD_OVF) / 2], (opcode - IL_ADD_OVF) % 2 != 0);
    }
    case IL_CEQ ... IL_CLT_UN: {
        static const Condition conditions[] = {CONDITION_EQUAL, CONDITION_GREATER, CONDITION_ABOVE, CONDITION_LESS,
                                               CONDITION_BELOW};
        return push_node(importer, import_comparison(importer, conditions[opcode - IL_CEQ]));
    }
    case IL_CONV_I1 ... IL_CONV_U8:
    case IL_CONV_U2 ... IL_CONV_I:
    case IL_CONV_U:
        return import_conversion(importer, suffix_kinds[opcode]);
    case IL_CONV_OVF_I1 ... IL_CONV_OVF_U8:
    case IL_CONV_OVF_I:
    case IL_CONV_OVF_U:
        return import_checked_conversion(importer, suffix_kinds[opcode], false);
    case IL_CONV_OVF_I1_UN ... IL_CONV_OVF_U_UN:
        return import_checked_conversion(importer, suffix_kinds[opcode], true);
    case IL_CONV_R_UN:
        return import_unsigned_to_real(importer);
    case IL_CKFINITE:
        return import_check_finite(importer);
    case IL_LOCALLOC:
        return import_stack_allocate(importer);
    case IL_CPBLK:
        return import_copy_bytes(importer);
    case IL_INITBLK:
        return import_fill_bytes(importer);
    case IL_UNALIGNED:
        importer->prefixes.is_unaligned = true;
        if (instruction->operand != 1 && instruction->operand != 2 && instruction->operand != 4)
            invalid(importer, "`unaligned.` takes 1, 2 or 4");
        return;
    case IL_NO:
        return (void)invalid(importer, "`no.` is not supported");
    case IL_VOLATILE:
    case IL_TAIL:
    case IL_READONLY:
        importer->prefixes.is_volatile |= opcode == IL_VOLATILE;
        importer->prefixes.is_tail |= opcode == IL_TAIL;
        importer->prefixes.is_read_only |= opcode == IL_READONLY;
        return;
    case IL_LDARG_0 ... IL_STLOC_S:
    case IL_LDARG ... IL_STLOC:
        return (void)invalid(importer, "it names a variable that it does not have");
    case IL_ARGLIST:
        return push_node(importer, invalid(importer, "`arglist` is not supported"));
    default: // nop and break.
        return;
    }
}

static bool import_instruction(Importer *importer) {
    uint32_t index;
    VariableAccess access = variable_access(importer, &importer->instruction, &index);
    if (access != VARIABLE_NONE)
        return import_variable_access(importer, access, index);
    switch (importer->instruction.opcode) {
    case IL_CALL:
    case IL_CALLVIRT:
        return import_call(importer);
    case IL_CALLI:
        return import_indirect_call(importer);
    case IL_JMP:
        return import_jump_to_method(importer);
    case IL_NEWOBJ:
        return import_new_object(importer);
    case IL_RET:
        return exit_before_unseen_return(importer) || import_return(importer);
    case IL_LDFTN:
    case IL_LDVIRTFTN:
        return import_function_pointer(importer);
    case IL_LDSTR:
        return import_literal(importer);
    case IL_LDTOKEN:
        return import_token(importer);
    case IL_LDFLD ... IL_STSFLD:
        return import_field_access(importer);
    case IL_REFANYTYPE:
        return import_typed_reference(importer, NULL);
    default:
        if (il_opcode_operand(importer->instruction.opcode) == IL_OPERAND_TYPE)
            return import_typed_instruction(importer);
        import_plain_instruction(importer);
        return true;
    }
}

static bool is_prefix(IlOpcode opcode) {
    return (opcode >= IL_UNALIGNED && opcode <= IL_TAIL) || opcode == IL_CONSTRAINED || opcode == IL_READONLY;
}

static bool accesses_through_pointer(IlOpcode opcode) {
    return (opcode >= IL_LDIND_I1 && opcode <= IL_STIND_R8) || opcode == IL_STIND_I || opcode == IL_LDFLD ||
           opcode == IL_STFLD || opcode == IL_LDOBJ || opcode == IL_STOBJ || opcode == IL_INITOBJ ||
           opcode == IL_CPOBJ || opcode == IL_INITBLK || opcode == IL_CPBLK;
}

// ECMA-335 III.2.
static bool prefixes_fit(const Importer *importer) {
    const Prefixes *prefixes = &importer->prefixes;
    IlOpcode opcode = importer->instruction.opcode;
    uint32_t next = importer->instruction.next;
    bool is_call = opcode == IL_CALL || opcode == IL_CALLVIRT || opcode == IL_CALLI;
    TRY(!prefixes->is_unaligned || accesses_through_pointer(opcode));
    TRY(!prefixes->is_volatile || accesses_through_pointer(opcode) || opcode == IL_LDSFLD || opcode == IL_STSFLD);
    TRY(!prefixes->is_read_only || is_call || opcode == IL_LDELEMA);
    TRY(prefixes->constrained == NULL || opcode == IL_CALL || opcode == IL_CALLVIRT || opcode == IL_LDFTN);
    return !prefixes->is_tail || (is_call && next < importer->body->il_size && importer->body->il[next] == IL_RET);
}

bool import_instructions(Importer *importer, uint32_t start) {
    const MethodBody *body = importer->body;
    const IlBlock *block = &importer->il_blocks[importer->il_block];
    IlInstruction *instruction = &importer->instruction;
    importer->prefixes = (Prefixes){0};
    for (uint32_t offset = start; offset < block->end; offset = instruction->next) {
        TRY(il_decode(body->il, body->il_size, offset, instruction, importer->error));
        importer->builder.il_offset = offset;
        importer->epoch += importer->depth == 0;
        if (importer->import_budget-- <= 0)
            invalid(importer, OVER_BUDGET);
        if (importer->prefixes.size != 0 && !is_prefix(instruction->opcode) && !prefixes_fit(importer))
            invalid(importer, "a prefix does not fit its instruction, or `ret` does not follow a tail call");
        TRY(import_instruction(importer));
        TRY(check_problem(importer));
        if (importer->builder.block == NULL || importer->next_il_block >= 0)
            return true;
        if (is_prefix(instruction->opcode))
            importer->prefixes.size += instruction->next - offset;
        else
            importer->prefixes = (Prefixes){0};
    }
    flow_jump(importer, block->end);
    return check_problem(importer);
}
