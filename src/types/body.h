// body.h: a method's IL, from an image or made by the runtime, and the meaning of the tokens in it.
#pragma once

#include "types/member.h"

typedef enum { CLAUSE_CATCH = 0, CLAUSE_FILTER = 1, CLAUSE_FINALLY = 2, CLAUSE_FAULT = 4 } ClauseKind;

// Ranges are half-open and lie inside the IL. Inner clauses come first.
typedef struct {
    ClauseKind kind;
    uint32_t try_start, try_end, handler_start, handler_end;
    uint32_t filter_start;
    uint32_t catch_token;
} Clause;

typedef struct BodyTokens BodyTokens; // What the tokens of IL that the runtime made stand for.

struct MethodBody {
    const uint8_t *il;
    uint32_t il_size;
    uint32_t maximum_stack;
    TypeList locals;       // Named.
    const bool *is_pinned; // One per local, or NULL if none is.
    bool zeroes_locals;
    uint32_t clause_count;
    const Clause *clauses;
    BodyTokens *tokens; // NULL when the tokens are the assembly's.
};

// For a method without IL (a delegate's, an array's, an accessor, a P/Invoke that marshals) and for a synchronized one,
// the body is what loader_hooks.synthesize_body makes. The result is NULL for a method that is a plain call of a C
// function with the same signature: a QCall, an InternalCall or a blittable P/Invoke.
MUST_USE bool method_body(Method *method, MethodBody **result, Error *error);

// Tokens in the IL of `context`, with its generic arguments substituted. Types are named; a method's owner is named; a
// field's owner is loaded.
MUST_USE bool resolve_type(Method *context, uint32_t token, Type **result, Error *error);
MUST_USE bool resolve_method(Method *context, uint32_t token, Method **result, Error *error);
MUST_USE bool resolve_field(Method *context, uint32_t token, Field **result, Error *error);
MUST_USE bool resolve_signature(Method *context, uint32_t token, Signature **result, Error *error);

// The operand of `ldtoken`: exactly one member is set.
typedef struct {
    Type *type;
    Method *method;
    Field *field;
} TokenTarget;
MUST_USE bool resolve_any(Method *context, uint32_t token, TokenTarget *result, Error *error);

// The operand of `ldstr`: one saved record per token.
typedef struct {
    const void *units; // UTF-16, perhaps unaligned.
    uint32_t length;
    Object **slot; // Per-run: the interned string, once something has asked for it. It never moves.
} Literal;
MUST_USE bool resolve_literal(Method *context, uint32_t token, Literal **result, Error *error);
