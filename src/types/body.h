// body.h: a method's IL, from an image or made by the runtime, and the meaning of the tokens in it.
#pragma once

#include "image/il.h"
#include "types/member.h"

typedef enum { HANDLE_NONE, HANDLE_TYPE, HANDLE_METHOD, HANDLE_FIELD, HANDLE_SIGNATURE, HANDLE_LITERAL } HandleKind;

typedef struct {
    HandleKind kind;
    void *handle; // A Type, Method, Field, Signature or Literal.
} BodyToken;

// What the tokens of IL that the runtime made stand for: a token's low 24 bits index `entries`, and its top byte is
// ignored. The handles are exact: nothing is substituted into them.
typedef struct BodyTokens {
    const BodyToken *entries;
    uint32_t count;
} BodyTokens;

// Copies tokens, and the literals among them, out of scratch memory.
BodyTokens *body_tokens_save(const void *owner, const BodyToken *drafts, uint32_t count);

// An entry of the evaluation stack that a backward branch makes wider than it first was at the branch's target.
typedef struct WideEntry {
    const struct WideEntry *next;
    uint32_t il_offset, index;
    Scalar scalar;
} WideEntry;

struct MethodBody {
    const uint8_t *il;
    uint32_t il_size;
    uint32_t maximum_stack;
    TypeList locals;       // Named.
    const bool *is_pinned; // One per local, or NULL if none is.
    bool zeroes_locals;
    uint32_t clause_count;
    const Clause *clauses;
    BodyTokens *tokens;            // NULL when the tokens are the assembly's.
    const WideEntry *wide_entries; // Those that the importer has found so far.
};

// For a method without IL (a delegate's, an array's, an accessor, a P/Invoke that marshals) and for a synchronized one,
// the body is what loader_hooks.synthesize_body makes. So is that of any CoreLib method, since a few are replaced.
// The result is NULL for a method that is a plain call of a C function with the same signature: a QCall, an
// InternalCall or a blittable P/Invoke.
MUST_USE bool method_body(Method *method, MethodBody **result, Error *error);

// The IL that the image holds for the method, or NULL: a new record each time, which `method_body` does not remember.
MUST_USE bool method_read_body(Method *method, MethodBody **result, Error *error);

// Tokens in the IL of `context`, with its generic arguments substituted. Types are named; a method's owner is named; a
// field's owner is loaded.
void prefetch_token(Method *context, uint32_t token); // A hint that it is about to be resolved.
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
