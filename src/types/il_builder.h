// il_builder.h: writes the IL of the methods that the runtime makes. Operands are handles, not metadata tokens.
//
//       IlBuilder builder = {0};
//       il_load_argument(&builder, 0);
//       il_emit_method(&builder, IL_CALL, target);
//       il_emit(&builder, IL_RET);
//       stub->body = il_finish(&builder);
//
// Nothing here fails: code that can should do so before it starts a builder, or call il_discard.
#pragma once

#include "types/body.h"

typedef struct {
    uint32_t index;
} IlLabel;

typedef struct {
    ClauseKind kind; // Catch, finally or fault.
    IlLabel try_start, try_end, handler_start, handler_end;
    Type *catch_type;
} IlClause;

// All zero is an empty builder. Its arena is free for the caller's scratch data until il_finish.
typedef struct {
    Arena arena;
    LIST_OF(uint8_t) code;
    LIST_OF(BodyToken) tokens;
    LIST_OF(Type *) locals;
    LIST_OF(bool) pins;
    LIST_OF(uint32_t) labels;   // The offset of each.
    LIST_OF(uint32_t) branches; // The offset of each operand that still holds a label's index.
    LIST_OF(IlClause) clauses;
    uint32_t instruction_count;
    const void *owner; // Of the body, as far as is known.
} IlBuilder;

// An instruction with no operand, or with a plain integer one.
void il_emit(IlBuilder *builder, IlOpcode opcode);
void il_emit_integer(IlBuilder *builder, IlOpcode opcode, int64_t operand);
void il_emit_type(IlBuilder *builder, IlOpcode opcode, Type *type);
void il_emit_method(IlBuilder *builder, IlOpcode opcode, Method *method);
// A `call` of what corelib_method finds.
void il_call_corelib(IlBuilder *builder, const char *type_name, const char *name, int parameter_count);
void il_emit_field(IlBuilder *builder, IlOpcode opcode, Field *field);
void il_emit_calli(IlBuilder *builder, Signature *signature);

void il_load_int32(IlBuilder *builder, int32_t value);
// As a native integer. The address of saved or per-run data, never of a C function or of malloc memory.
void il_load_address(IlBuilder *builder, const void *address);
void il_load_text(IlBuilder *builder, const char *utf8);
// Adds a constant to the pointer or byref on top of the stack.
void il_add_offset(IlBuilder *builder, uint32_t offset);

// `this` is argument 0.
void il_load_argument(IlBuilder *builder, uint32_t index);
void il_load_arguments(IlBuilder *builder, uint32_t first, uint32_t count);
void il_load_argument_address(IlBuilder *builder, uint32_t index);

// Locals start as zero.
uint32_t il_new_local(IlBuilder *builder, Type *type);
uint32_t il_new_pinned_local(IlBuilder *builder, Type *type);
void il_load_local(IlBuilder *builder, uint32_t local);
void il_load_local_address(IlBuilder *builder, uint32_t local);
void il_store_local(IlBuilder *builder, uint32_t local);

// The value that a byref points at: `ldobj` and `stobj`, for pointer types too.
void il_load_indirect(IlBuilder *builder, Type *type);
void il_store_indirect(IlBuilder *builder, Type *type);

IlLabel il_new_label(IlBuilder *builder);
void il_place_label(IlBuilder *builder, IlLabel label);
// A new label, placed at the next instruction.
IlLabel il_label_here(IlBuilder *builder);
// The long form of any branch, or `leave`.
void il_branch(IlBuilder *builder, IlOpcode opcode, IlLabel target);
// Add inner clauses first.
void il_add_clause(IlBuilder *builder, IlClause clause);

// Throws the kind's exception, with its default text if `message` is NULL.
void il_throw(IlBuilder *builder, ErrorKind kind, const char *message);

// Returns the saved body. Both release the builder and leave it empty.
MethodBody *il_finish(IlBuilder *builder);
void il_discard(IlBuilder *builder);

// A managed signature: SIGNATURE_OF(false, result, first, second).
Signature *signature_make(bool has_this, Type *result, TypeList parameters);
#define TYPE_LIST(...) ((TypeList){(Type *[]){__VA_ARGS__}, COUNT_OF(((Type *[]){__VA_ARGS__}))})
#define SIGNATURE_OF(has_this, result, ...) signature_make(has_this, result, TYPE_LIST(__VA_ARGS__))

// The method of a CoreLib type with exactly these parameters; its absence is fatal.
Method *corelib_overload(Type *owner, const char *name, TypeList parameters);
