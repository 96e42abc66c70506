#include "types/il_builder.h"

#include "base/region.h"
#include "base/utf.h"
#include "types/known.h"

static const uint32_t UNPLACED = UINT32_MAX;

static void put_bytes(IlBuilder *builder, uint64_t value, uint32_t count) {
    for (uint32_t index = 0; index < count; index++)
        LIST_PUSH(&builder->arena, builder->code, (uint8_t)(value >> (8 * index)));
}

void il_emit_integer(IlBuilder *builder, IlOpcode opcode, int64_t operand) {
#define AS_SIZE(name, bytes) bytes,
    static const uint8_t operand_sizes[] = {IL_OPERANDS(AS_SIZE)};
#undef AS_SIZE
    if (opcode > 0xFF)
        put_bytes(builder, 0xFE, 1);
    put_bytes(builder, opcode, 1);
    put_bytes(builder, (uint64_t)operand, operand_sizes[il_opcode_operand(opcode)]);
    builder->instruction_count++;
}

void il_emit(IlBuilder *builder, IlOpcode opcode) {
    il_emit_integer(builder, opcode, 0);
}

// The top byte is that of a metadata token of the same kind, for readers that tell kinds apart by it.
static uint32_t add_token(IlBuilder *builder, HandleKind kind, void *handle) {
    static const MetadataTable tables[] = {
        [HANDLE_TYPE] = TABLE_TYPE_DEF,       [HANDLE_METHOD] = TABLE_METHOD_DEF,
        [HANDLE_FIELD] = TABLE_FIELD,         [HANDLE_SIGNATURE] = TABLE_STAND_ALONE_SIG,
        [HANDLE_LITERAL] = TABLE_USER_STRING,
    };
    CHECK(handle != NULL);
    uint32_t index = 0;
    while (index < builder->tokens.count && builder->tokens.items[index].handle != handle)
        index++;
    if (index == builder->tokens.count)
        LIST_PUSH(&builder->arena, builder->tokens, (BodyToken){kind, handle});
    return token_make(tables[kind], index);
}

void il_emit_type(IlBuilder *builder, IlOpcode opcode, Type *type) {
    il_emit_integer(builder, opcode, add_token(builder, HANDLE_TYPE, type));
}

void il_emit_method(IlBuilder *builder, IlOpcode opcode, Method *method) {
    il_emit_integer(builder, opcode, add_token(builder, HANDLE_METHOD, method));
}

void il_call_corelib(IlBuilder *builder, const char *type_name, const char *name, int parameter_count) {
    il_emit_method(builder, IL_CALL, corelib_method(type_name, name, parameter_count));
}

void il_emit_field(IlBuilder *builder, IlOpcode opcode, Field *field) {
    il_emit_integer(builder, opcode, add_token(builder, HANDLE_FIELD, field));
}

void il_emit_calli(IlBuilder *builder, Signature *signature) {
    il_emit_integer(builder, IL_CALLI, add_token(builder, HANDLE_SIGNATURE, signature));
}

void il_load_int32(IlBuilder *builder, int32_t value) {
    if (value >= -1 && value <= 8)
        il_emit(builder, (IlOpcode)(IL_LDC_I4_0 + value));
    else
        il_emit_integer(builder, IL_LDC_I4, value);
}

void il_load_address(IlBuilder *builder, const void *address) {
    builder->owner = joint_owner(address, builder->owner);
    il_emit_integer(builder, IL_LDC_I8, (int64_t)(uintptr_t)address);
    il_emit(builder, IL_CONV_I);
}

void il_load_text(IlBuilder *builder, const char *utf8) {
    size_t length;
    const uint16_t *units = utf16_from_utf8(&builder->arena, utf8, strlen(utf8), &length);
    Literal *literal = ARENA_NEW(&builder->arena, Literal);
    *literal = (Literal){.units = units, .length = (uint32_t)length};
    il_emit_integer(builder, IL_LDSTR, add_token(builder, HANDLE_LITERAL, literal));
}

void il_add_offset(IlBuilder *builder, uint32_t offset) {
    if (offset == 0)
        return;
    il_load_int32(builder, (int32_t)offset);
    il_emit(builder, IL_ADD);
}

// The shortest form keeps stubs small in the inliner's eyes.
static void emit_indexed(IlBuilder *builder, IlOpcode first_of_four, IlOpcode wide, uint32_t index) {
    if (index < 4)
        il_emit(builder, (IlOpcode)(first_of_four + index));
    else
        il_emit_integer(builder, wide, index);
}

void il_load_argument(IlBuilder *builder, uint32_t index) {
    emit_indexed(builder, IL_LDARG_0, IL_LDARG, index);
}

void il_load_arguments(IlBuilder *builder, uint32_t first, uint32_t count) {
    for (uint32_t index = 0; index < count; index++)
        il_load_argument(builder, first + index);
}

void il_load_argument_address(IlBuilder *builder, uint32_t index) {
    il_emit_integer(builder, IL_LDARGA, index);
}

uint32_t il_new_local(IlBuilder *builder, Type *type) {
    LIST_PUSH(&builder->arena, builder->locals, type);
    LIST_PUSH(&builder->arena, builder->pins, false);
    return builder->locals.count - 1;
}

uint32_t il_new_pinned_local(IlBuilder *builder, Type *type) {
    uint32_t local = il_new_local(builder, type);
    builder->pins.items[local] = true;
    return local;
}

void il_load_local(IlBuilder *builder, uint32_t local) {
    emit_indexed(builder, IL_LDLOC_0, IL_LDLOC, local);
}

void il_load_local_address(IlBuilder *builder, uint32_t local) {
    il_emit_integer(builder, IL_LDLOCA, local);
}

void il_store_local(IlBuilder *builder, uint32_t local) {
    emit_indexed(builder, IL_STLOC_0, IL_STLOC, local);
}

void il_load_indirect(IlBuilder *builder, Type *type) {
    if (type_is_description(type))
        il_emit(builder, IL_LDIND_I);
    else
        il_emit_type(builder, IL_LDOBJ, type);
}

void il_store_indirect(IlBuilder *builder, Type *type) {
    if (type_is_description(type))
        il_emit(builder, IL_STIND_I);
    else
        il_emit_type(builder, IL_STOBJ, type);
}

IlLabel il_new_label(IlBuilder *builder) {
    LIST_PUSH(&builder->arena, builder->labels, UNPLACED);
    return (IlLabel){builder->labels.count - 1};
}

void il_place_label(IlBuilder *builder, IlLabel label) {
    builder->labels.items[label.index] = builder->code.count;
}

IlLabel il_label_here(IlBuilder *builder) {
    IlLabel label = il_new_label(builder);
    il_place_label(builder, label);
    return label;
}

void il_branch(IlBuilder *builder, IlOpcode opcode, IlLabel target) {
    CHECK(il_opcode_operand(opcode) == IL_OPERAND_BRANCH);
    il_emit_integer(builder, opcode, target.index);
    LIST_PUSH(&builder->arena, builder->branches, builder->code.count - 4);
}

void il_add_clause(IlBuilder *builder, IlClause clause) {
    LIST_PUSH(&builder->arena, builder->clauses, clause);
}

void il_throw(IlBuilder *builder, ErrorKind kind, const char *message) {
    Type *exception = corelib_type(error_exception_name(kind));
    Method *constructor = type_default_constructor(exception);
    if (message != NULL) {
        // In every exception class, this is the one overload whose first string is surely the message.
        constructor =
            corelib_overload(exception, ".ctor", TYPE_LIST(known_type(KNOWN_STRING), known_type(KNOWN_EXCEPTION)));
        il_load_text(builder, message);
        il_emit(builder, IL_LDNULL);
    }
    il_emit_method(builder, IL_NEWOBJ, constructor);
    il_emit(builder, IL_THROW);
}

static uint32_t label_offset(const IlBuilder *builder, IlLabel label) {
    CHECK(builder->labels.items[label.index] != UNPLACED);
    return builder->labels.items[label.index];
}

static const Clause *save_clauses(IlBuilder *builder) {
    Clause *clauses = ZEROED_BESIDE(builder->owner, Clause, builder->clauses.count);
    for (uint32_t index = 0; index < builder->clauses.count; index++) {
        const IlClause *clause = &builder->clauses.items[index];
        clauses[index] = (Clause){
            .kind = clause->kind,
            .try_start = label_offset(builder, clause->try_start),
            .try_end = label_offset(builder, clause->try_end),
            .handler_start = label_offset(builder, clause->handler_start),
            .handler_end = label_offset(builder, clause->handler_end),
            .catch_token = clause->kind == CLAUSE_CATCH ? add_token(builder, HANDLE_TYPE, clause->catch_type) : 0,
        };
    }
    return clauses;
}

static Literal *save_literal(const void *owner, const Literal *draft) {
    Literal *literal = NEW_BESIDE(owner, Literal);
    literal->units = copy_beside(owner, draft->units, draft->length * sizeof(uint16_t));
    literal->length = draft->length;
    literal->slot = STATE_BESIDE(owner, Object *);
    return literal;
}

BodyTokens *body_tokens_save(const void *owner, const BodyToken *drafts, uint32_t count) {
    BodyToken *entries = ZEROED_BESIDE(owner, BodyToken, count);
    for (uint32_t index = 0; index < count; index++) {
        entries[index].kind = drafts[index].kind;
        entries[index].handle =
            drafts[index].kind == HANDLE_LITERAL ? save_literal(owner, drafts[index].handle) : drafts[index].handle;
    }
    BodyTokens *tokens = NEW_BESIDE(owner, BodyTokens);
    tokens->entries = entries;
    tokens->count = count;
    return tokens;
}

// A body is transient if it names anything that is.
static void find_owner(IlBuilder *builder) {
    for (uint32_t index = 0; index < builder->tokens.count; index++)
        builder->owner = joint_owner(builder->tokens.items[index].handle, builder->owner);
    for (uint32_t index = 0; index < builder->locals.count; index++)
        builder->owner = joint_owner(builder->locals.items[index], builder->owner);
    for (uint32_t index = 0; index < builder->clauses.count; index++)
        builder->owner = joint_owner(builder->clauses.items[index].catch_type, builder->owner);
}

#define SAVED_ITEMS(list) \
    ((list).count == 0 ? NULL : copy_beside(body, (list).items, (list).count * sizeof *(list).items))

MethodBody *il_finish(IlBuilder *builder) {
    for (uint32_t index = 0; index < builder->branches.count; index++) {
        uint32_t offset = builder->branches.items[index];
        uint8_t *operand = builder->code.items + offset;
        uint32_t distance = label_offset(builder, (IlLabel){load_u32(operand)}) - (offset + 4);
        memcpy(operand, &distance, sizeof distance);
    }
    find_owner(builder);
    MethodBody *body = NEW_BESIDE(builder->owner, MethodBody);
    *body = (MethodBody){
        .il = SAVED_ITEMS(builder->code),
        .il_size = builder->code.count,
        .maximum_stack = builder->instruction_count + 1, // No instruction adds more than one value.
        .locals = {SAVED_ITEMS(builder->locals), builder->locals.count},
        .zeroes_locals = true,
        .clause_count = builder->clauses.count,
        .clauses = builder->clauses.count == 0 ? NULL : save_clauses(builder),

    };
    if (builder->pins.count != 0 && memchr(builder->pins.items, true, builder->pins.count) != NULL)
        body->is_pinned = SAVED_ITEMS(builder->pins);
    body->tokens = body_tokens_save(body, builder->tokens.items, builder->tokens.count);
    il_discard(builder);
    return body;
}

void il_discard(IlBuilder *builder) {
    arena_release(&builder->arena);
    *builder = (IlBuilder){0};
}

Signature *signature_make(bool has_this, Type *result, TypeList parameters) {
    return signature_intern(&(Signature){.result = result, .parameters = parameters, .has_this = has_this});
}

Method *corelib_overload(Type *owner, const char *name, TypeList parameters) {
    uint32_t count = type_method_count(owner);
    for (uint32_t index = 0; index < count; index++) {
        Method *method = type_method_at(owner, index);
        Signature *signature;
        Error error;
        if (text_equals(method->name, name) && method_signature(method, &signature, &error) &&
            signature->parameters.count == parameters.count &&
            (parameters.count == 0 ||
             memcmp(signature->parameters.types, parameters.types, parameters.count * sizeof(Type *)) == 0))
            return method;
    }
    fatal("this class library has no %s.%s with the %u parameters that brisk expects", owner->name, name,
          parameters.count);
}
