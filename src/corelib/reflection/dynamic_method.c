// dynamic_method.c: turns a DynamicMethod into a Method.
//
// The compiler runs no managed code, so the IL and all of its tokens are copied when the method is made. Methods are
// found by their content: one whose DynamicMethod has died is given to the next DynamicMethod with the same content,
// along with its compiled code. They are transient, because a program may make them from its user's data.
//
// Invariant: a Method belongs to at most one live DynamicMethod.
#include "corelib/reflection/internal.h"

#include "base/lock.h"
#include "base/region.h"
#include "base/table.h"
#include "heap/handle.h"

#include <xxhash.h>

#define RESOLVER "System.Reflection.Emit.DynamicResolver"

typedef struct Family Family;
typedef struct Member Member;

typedef struct {
    Handle *resolver; // Weak; NULL while no DynamicMethod has the method.
    Member *next_free;
} MemberState;

struct Member {
    Method *method;
    Family *family; // NULL if the method is never reused.
    Member *next;
    MemberState *state;
};

typedef struct {
    Member *last_taken; // Those after it have not been used in this run.
    Member *free;
} FamilyState;

// The methods of one content.
struct Family {
    Blob content;
    Member *first;
    FamilyState *state;
};

// A body that is still in an arena and in managed arrays.
typedef struct {
    Arena arena;
    Object *resolver;
    Scope scope;
    MethodBody body;
    Blob locals;
    LIST_OF(BodyToken) tokens;
    LIST_OF(uint8_t) content;
} Draft;

// CoreLib's CORINFO_EH_CLAUSE.
typedef struct {
    uint32_t kind, try_start, try_size, handler_start, handler_size, token_or_filter;
} EmittedClause;

static Lock families_lock;

bool method_is_dynamic(const Method *method) {
    return method->token == 0 && stub_find(method, STUB_DYNAMIC_METHOD) != NULL;
}

static bool call_resolver(const char *name, const uintptr_t *arguments, uint32_t count, void *result, Error *error) {
    return engine_call(corelib_method(RESOLVER, name, (int)count - 1), arguments, count, result, error);
}

static bool read_clause(Draft *draft, uint32_t index, Clause *result, Error *error) {
    EmittedClause clause = {0};
    TRY(call_resolver("GetEHInfo", ARGUMENTS((uintptr_t)draft->resolver, index, (uintptr_t)&clause), NULL, error));
    uint64_t size = draft->body.il_size;
    if ((uint64_t)clause.try_start + clause.try_size > size ||
        (uint64_t)clause.handler_start + clause.handler_size > size ||
        (clause.kind == CLAUSE_FILTER && clause.token_or_filter >= size))
        return error_set_kind(error, ERROR_INVALID_PROGRAM);
    *result = (Clause){.kind = clause.kind,
                       .try_start = clause.try_start,
                       .try_end = clause.try_start + clause.try_size,
                       .handler_start = clause.handler_start,
                       .handler_end = clause.handler_start + clause.handler_size,
                       .filter_start = clause.kind == CLAUSE_FILTER ? clause.token_or_filter : 0,
                       .catch_token = clause.kind == CLAUSE_CATCH ? clause.token_or_filter : 0};
    return true;
}

// DynamicILInfo gives a section as it is in a file, and ILGenerator one clause at a time.
static bool read_clauses(Draft *draft, Error *error) {
    Blob section = array_bytes(MANAGED_FIELD(Array *, draft->resolver, RESOLVER, "m_exceptionHeader"));
    IlHeader header = {.il_size = draft->body.il_size};
    if (section.size != 0) {
        TRY(il_read_clause_section(section, &header, error));
        draft->body.clause_count = header.clause_count;
    }
    Clause *clauses = ARENA_ZEROED(&draft->arena, Clause, draft->body.clause_count);
    for (uint32_t index = 0; index < draft->body.clause_count; index++)
        TRY(section.size != 0 ? il_read_clause(&header, index, &clauses[index], error)
                              : read_clause(draft, index, &clauses[index], error));
    draft->body.clauses = clauses;
    return true;
}

static bool read_code(Draft *draft, Error *error) {
    int32_t zeroes_locals;
    Array *code;
    TRY(call_resolver("GetCodeInfo",
                      ARGUMENTS((uintptr_t)draft->resolver, (uintptr_t)&draft->body.maximum_stack,
                                (uintptr_t)&zeroes_locals, (uintptr_t)&draft->body.clause_count),
                      &code, error));
    draft->body.il = array_bytes(code).bytes;
    draft->body.il_size = array_bytes(code).size;
    draft->body.zeroes_locals = zeroes_locals != 0;
    draft->locals = array_bytes(MANAGED_FIELD(Array *, draft->resolver, RESOLVER, "m_localSignature"));
    return read_clauses(draft, error);
}

static bool resolve_text(Draft *draft, uint32_t token, BodyToken *result, Error *error) {
    String *text;
    TRY(call_resolver("GetStringLiteral", ARGUMENTS((uintptr_t)draft->resolver, token), &text, error));
    if (text == NULL)
        return true;
    size_t size = (size_t)text->length * sizeof(uint16_t);
    Literal *literal = ARENA_NEW(&draft->arena, Literal);
    *literal =
        (Literal){.units = memcpy(arena_allocate(&draft->arena, size), text->units, size), .length = text->length};
    *result = (BodyToken){HANDLE_LITERAL, literal};
    return true;
}

static bool resolve_call_signature(Draft *draft, uint32_t token, BodyToken *result, Error *error) {
    Array *bytes;
    Signature *signature;
    TRY(call_resolver("ResolveSignature", ARGUMENTS((uintptr_t)draft->resolver, token, 0), &bytes, error));
    Reader reader = reader_of(array_bytes(bytes));
    TRY(scope_read_signature(&draft->scope, &reader, &signature, error));
    *result = (BodyToken){HANDLE_SIGNATURE, signature};
    return true;
}

static bool resolve_handle(Draft *draft, uint32_t token, BodyToken *result, Error *error) {
    uintptr_t type;
    void *method, *field;
    TRY(call_resolver(
        "ResolveToken",
        ARGUMENTS((uintptr_t)draft->resolver, token, (uintptr_t)&type, (uintptr_t)&method, (uintptr_t)&field), NULL,
        error));
    if (method != NULL)
        *result = (BodyToken){HANDLE_METHOD, method};
    else if (field != NULL)
        *result = (BodyToken){HANDLE_FIELD, field};
    else if (type != 0)
        *result = (BodyToken){HANDLE_TYPE, type_from_handle(type)};
    return true;
}

// A token that means nothing stays empty, and the compiler reports it if the method is ever called.
static void resolve_token(Draft *draft, IlOperand operand, uint32_t token) {
    if (token_row(token) >= draft->tokens.count || draft->tokens.items[token_row(token)].kind != HANDLE_NONE)
        return;
    BodyToken *entry = &draft->tokens.items[token_row(token)];
    Error error;
    if (!(operand == IL_OPERAND_STRING      ? resolve_text(draft, token, entry, &error)
          : operand == IL_OPERAND_SIGNATURE ? resolve_call_signature(draft, token, entry, &error)
                                            : resolve_handle(draft, token, entry, &error)))
        error_catch(&error);
}

// The List<object> whose indices the tokens are.
static Object **scope_objects(Object *resolver, uint32_t *count) {
    Object *scope = MANAGED_FIELD(Object *, resolver, RESOLVER, "m_scope");
    Object *list = MANAGED_FIELD(Object *, scope, "System.Reflection.Emit.DynamicScope", "m_tokens");
    *count = OBJECT_FIELD(uint32_t, list, type_find_field(object_type(list), "_size")->offset);
    return (Object **)OBJECT_FIELD(Array *, list, type_find_field(object_type(list), "_items")->offset)->data;
}

static void resolve_tokens(Draft *draft) {
    scope_objects(draft->resolver, &draft->tokens.count);
    draft->tokens.items = ARENA_ZEROED(&draft->arena, BodyToken, draft->tokens.count);
    const MethodBody *body = &draft->body;
    IlInstruction instruction = {0};
    Error error;
    while (instruction.next < body->il_size &&
           il_decode(body->il, body->il_size, instruction.next, &instruction, &error))
        if (il_opcode_operand(instruction.opcode) >= IL_OPERAND_TYPE)
            resolve_token(draft, il_opcode_operand(instruction.opcode), (uint32_t)instruction.operand);
    for (uint32_t index = 0; index < body->clause_count; index++)
        if (body->clauses[index].kind == CLAUSE_CATCH)
            resolve_token(draft, IL_OPERAND_TYPE, body->clauses[index].catch_token);
}

static bool calls_dynamic_methods(Object *resolver) {
    uint32_t count;
    Object **objects = scope_objects(resolver, &count);
    for (uint32_t index = 0; index < count; index++) {
        const char *kind = objects[index] == NULL ? "" : object_type(objects[index])->name;
        if (text_equals(kind, "DynamicMethod") || text_equals(kind, "VarArgMethod"))
            return true;
    }
    return false;
}

static bool save_body(const Draft *draft, MethodBody **result, Error *error) {
    MethodBody *body = NEW_BESIDE(TRANSIENT_OWNER, MethodBody);
    *body = draft->body;
    body->il = copy_beside(TRANSIENT_OWNER, body->il, body->il_size);
    body->clauses = copy_beside(TRANSIENT_OWNER, body->clauses, body->clause_count * sizeof(Clause));
    BodyToken *entries = ZEROED_BESIDE(TRANSIENT_OWNER, BodyToken, draft->tokens.count);
    for (uint32_t index = 0; index < draft->tokens.count; index++) {
        entries[index] = draft->tokens.items[index];
        if (entries[index].kind != HANDLE_LITERAL)
            continue;
        const Literal *text = entries[index].handle;
        Literal *literal = entries[index].handle = NEW_BESIDE(TRANSIENT_OWNER, Literal);
        *literal = (Literal){copy_beside(TRANSIENT_OWNER, text->units, text->length * sizeof(uint16_t)), text->length,
                             STATE_BESIDE(TRANSIENT_OWNER, Object *)};
    }
    body->tokens = NEW_BESIDE(TRANSIENT_OWNER, BodyTokens);
    *body->tokens = (BodyTokens){entries, draft->tokens.count};
    TRY(draft->locals.size == 0 || scope_read_locals(&draft->scope, draft->locals, body, body, error));
    *result = body;
    return true;
}

static void append(Draft *draft, const void *bytes, size_t count) {
    while (draft->content.capacity < draft->content.count + count)
        draft->content.items = arena_grow(&draft->arena, draft->content.items, &draft->content.capacity, 1);
    if (count != 0)
        memcpy(draft->content.items + draft->content.count, bytes, count);
    draft->content.count += count;
}

// Everything that a method's behaviour and name depend on.
static Blob write_content(Draft *draft, const char *name, const Signature *signature) {
    const MethodBody *body = &draft->body;
    const uintptr_t header[] = {(uintptr_t)signature, (uintptr_t)draft->scope.assembly,
                                body->il_size,        body->clause_count,
                                body->maximum_stack,  body->zeroes_locals,
                                draft->locals.size};
    append(draft, header, sizeof header);
    append(draft, name, strlen(name) + 1);
    append(draft, body->il, body->il_size);
    append(draft, body->clauses, body->clause_count * sizeof(Clause));
    append(draft, draft->locals.bytes, draft->locals.size);
    for (uint32_t index = 0; index < draft->tokens.count; index++) {
        BodyToken token = draft->tokens.items[index];
        const Literal *text = token.kind == HANDLE_LITERAL ? token.handle : NULL;
        const uint32_t words[] = {token.kind, text != NULL ? text->length : (uint32_t)(uintptr_t)token.handle};
        append(draft, words, sizeof words);
        if (text != NULL)
            append(draft, text->units, text->length * sizeof(uint16_t));
    }
    return (Blob){draft->content.items, draft->content.count};
}

static Family *find_family(Blob content) {
    static Table families;
    uint32_t hash = (uint32_t)XXH3_64bits(content.bytes, content.size);
    TableCursor cursor = table_search(&families, hash);
    Family *family;
    while ((family = (Family *)table_next(&cursor)) != NULL)
        if (family->content.size == content.size && memcmp(family->content.bytes, content.bytes, content.size) == 0)
            return family;
    family = NEW_BESIDE(TRANSIENT_OWNER, Family);
    *family = (Family){.content = {copy_beside(TRANSIENT_OWNER, content.bytes, content.size), content.size},
                       .state = STATE_BESIDE(TRANSIENT_OWNER, FamilyState)};
    table_add(&families, hash, (uintptr_t)family);
    return family;
}

static Member *create_member(Type *owner, const char *name, Signature *signature) {
    Member *member = NEW_BESIDE(TRANSIENT_OWNER, Member);
    *member = (Member){.method = method_create_stub_beside(member, owner, name, signature),
                       .state = STATE_BESIDE(TRANSIENT_OWNER, MemberState)};
    member->method->is_hidden = false;
    return stub_remember(member->method, STUB_DYNAMIC_METHOD, member);
}

static Member *take_member(Family *family, Type *owner, const char *name, Signature *signature) {
    FamilyState *state = family->state;
    Member *member = state->free;
    if (member != NULL) {
        state->free = member->state->next_free;
        return member;
    }
    Member **link = state->last_taken == NULL ? &family->first : &state->last_taken->next;
    if (*link == NULL) {
        *link = create_member(owner, name, signature);
        (*link)->family = family;
        (*link)->method->body = LOAD_ACQUIRE(family->first->method->body);
    }
    state->last_taken = *link;
    return *link;
}

static Member *take_by_content(Draft *draft, Type *owner, const char *name, Signature *signature) {
    Blob content = write_content(draft, name, signature);
    lock_acquire(&families_lock);
    Member *member = take_member(find_family(content), owner, name, signature);
    lock_release(&families_lock);
    return member;
}

static bool hand_over(Member *member, Object *resolver, Object **result, Error *error) {
    TRY(method_object(member->method, result, error));
    STORE_RELEASE(member->state->resolver, handle_new(HANDLE_WEAK_THROUGH_RESURRECTION, resolver));
    return true;
}

static bool create_method(Draft *draft, const char *name, Blob signature_blob, Object **result, Error *error) {
    Type *owner;
    Signature *signature;
    Reader reader = reader_of(signature_blob);
    TRY(assembly_module_type(draft->scope.assembly, &owner, error));
    TRY(scope_read_signature(&draft->scope, &reader, &signature, error) && read_code(draft, error));
    Member *member;
    if (calls_dynamic_methods(draft->resolver)) {
        // Resolving a callee makes its method, which may call this one: the DynamicMethod needs its handle first.
        member = create_member(owner, name, signature);
        TRY(hand_over(member, draft->resolver, result, error));
        Object *managed = MANAGED_FIELD(Object *, draft->resolver, RESOLVER, "m_method");
        heap_store(&MANAGED_FIELD(Object *, managed, "System.Reflection.Emit.DynamicMethod", "_methodHandle"), *result);
        resolve_tokens(draft);
    } else {
        resolve_tokens(draft);
        member = take_by_content(draft, owner, name, signature);
        TRY(hand_over(member, draft->resolver, result, error));
    }
    MethodBody *body = member->method->body;
    TRY(body != NULL || save_body(draft, &body, error));
    STORE_RELEASE(member->method->body, body);
    return true;
}

static void get_dynamic_method(QCallModule module, const char *name, const uint8_t *signature, uint32_t size,
                               Object **resolver, Object **result) {
    Draft draft = {.resolver = *resolver, .scope = {.assembly = module.assembly}};
    Error error;
    corelib_check(create_method(&draft, name, (Blob){signature, size}, result, &error), &error);
    arena_release(&draft.arena);
}

static Object *get_resolver(Method *method) {
    Member *member = stub_find(method, STUB_DYNAMIC_METHOD);
    Handle *resolver = member == NULL ? NULL : LOAD_ACQUIRE(member->state->resolver);
    return resolver == NULL ? NULL : resolver->target;
}

static void destroy(Method *method) {
    Member *member = stub_find(method, STUB_DYNAMIC_METHOD);
    Handle *resolver = __atomic_exchange_n(&member->state->resolver, NULL, __ATOMIC_ACQ_REL);
    if (resolver == NULL)
        return;
    handle_free(resolver);
    if (member->family == NULL)
        return;
    lock_acquire(&families_lock);
    member->state->next_free = member->family->state->free;
    member->family->state->free = member;
    lock_release(&families_lock);
}

NATIVE_ENTRIES(dynamic_method, {"ModuleHandle_GetDynamicMethod", get_dynamic_method},
               {"RuntimeMethodHandle.GetResolver", get_resolver},
               {"RuntimeMethodHandle.IsDynamicMethod", method_is_dynamic}, {"RuntimeMethodHandle_Destroy", destroy});
