// dynamic_method.c: turns a DynamicMethod into a Method.
//
// The compiler runs no managed code, so the IL and all of its tokens are copied when the method is made. A method gets
// a zone of its own, and is freed with it. A program's first few megabytes of methods stay instead, since only then can
// their callers inline them. All are transient, because a program may make them from its user's data.
#include "corelib/reflection/internal.h"

#include "heap/finalizer.h"

#define RESOLVER "System.Reflection.Emit.DynamicResolver"

// A method is counted with its IL at several times the size, which stands for its code.
enum { STAYING_BUDGET = 4 << 20, USUAL_METHOD_SIZE = 2048, BYTES_PER_IL_BYTE = 8 };

typedef struct {
    Handle *resolver; // Weak. NULL once the DynamicMethod of a method that stays has died.
} DynamicRecord;

// A body that is still in an arena and in managed arrays.
typedef struct {
    Arena arena;
    Object *resolver;
    Scope scope;
    MethodBody body;
    Blob locals;
    LIST_OF(BodyToken) tokens;

} Draft;

// CoreLib's CORINFO_EH_CLAUSE.
typedef struct {
    uint32_t kind, try_start, try_size, handler_start, handler_size, token_or_filter;
} EmittedClause;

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

static bool save_body(const Draft *draft, const Method *method, MethodBody **result, Error *error) {
    MethodBody *body = copy_beside(method, &draft->body, sizeof *body);
    body->il = copy_beside(method, body->il, body->il_size);
    body->clauses = copy_beside(method, body->clauses, body->clause_count * sizeof(Clause));
    body->tokens = body_tokens_save(method, draft->tokens.items, draft->tokens.count);
    TRY(draft->locals.size == 0 || scope_read_locals(&draft->scope, draft->locals, method, body, error));
    for (uint32_t index = 0; index < body->tokens->count; index++)
        record_needs(method, body->tokens->entries[index].handle);
    for (uint32_t index = 0; index < body->locals.count; index++)
        record_needs(method, body->locals.types[index]);
    *result = body;
    return true;
}

static bool build_body(Object *resolver, const Method *method, MethodBody **result, Error *error) {
    Draft draft = {.resolver = resolver, .scope = {.assembly = method->owner->assembly}};
    bool is_built = read_code(&draft, error);
    if (is_built) {
        resolve_tokens(&draft);
        is_built = save_body(&draft, method, result, error);
    }
    arena_release(&draft.arena);
    return is_built;
}

bool dynamic_method_body(Method *method, MethodBody **result, Error *error) {
    if (loader_binding_is_forbidden)
        return error_set_kind(error, ERROR_WOULD_BIND);
    return build_body(zone_of(method)->companion->target, method, result, error);
}

// A literal counts twice: as a copy, and as the string that is made of it.
static size_t estimate_size(Object *resolver, const char *name) {
    size_t size = USUAL_METHOD_SIZE + strlen(name);
    size += (size_t)array_bytes(MANAGED_FIELD(Array *, resolver, RESOLVER, "m_code")).size * BYTES_PER_IL_BYTE;
    size += (size_t)array_bytes(MANAGED_FIELD(Array *, resolver, RESOLVER, "m_localSignature")).size * sizeof(Type *);
    uint32_t count;
    Object **objects = scope_objects(resolver, &count);
    for (uint32_t index = 0; index < count; index++) {
        bool is_text = objects[index] != NULL && object_type(objects[index]) == known_type(KNOWN_STRING);
        size += sizeof(BodyToken) + (is_text ? 2 * sizeof(uint16_t) * ((String *)objects[index])->length : 0);
    }
    return size;
}

// NULL for a method that stays. Before the first zone is made, a method can name nothing collectible.
static Zone *choose_zone(Object *resolver, size_t size, bool is_deferred) {
    static size_t staying_size;
    if (!is_deferred && !zones_exist() && __atomic_add_fetch(&staying_size, size, __ATOMIC_RELAXED) <= STAYING_BUDGET)
        return NULL;
    Zone *zone = unloading_create_zone(is_deferred ? ZONE_WITH_ROOTS : ZONE_PLAIN);
    heap_add_zone_pressure(zone, size);
    if (is_deferred)
        heap_new_root(zone, resolver);
    // Its finalizer would only lead to `destroy`.
    finalizer_suppress(resolver);
    return zone;
}

static bool create_method(Assembly *assembly, const char *name, Blob signature_blob, Object *resolver, Object **result,
                          Error *error) {
    Type *owner;
    Signature *signature;
    Reader reader = reader_of(signature_blob);
    TRY(assembly_module_type(assembly, &owner, error));
    TRY(scope_read_signature(&(Scope){.assembly = assembly}, &reader, &signature, error));
    // A callee may not have its IL yet, or may call this method, so then the tokens wait until the body is needed.
    bool is_deferred = calls_dynamic_methods(resolver);
    Zone *zone = choose_zone(resolver, estimate_size(resolver, name), is_deferred);
    DynamicRecord *record = NEW_BESIDE(joint_owner(zone, TRANSIENT_OWNER), DynamicRecord);
    record->resolver = handle_new_in_zone(zone, HANDLE_WEAK_THROUGH_RESURRECTION, resolver);
    if (zone != NULL)
        zone->companion = record->resolver;
    record_needs(record, owner);
    record_needs(record, signature);
    Method *method = method_create_stub_beside(record, owner, name, signature);
    method->is_hidden = false;
    stub_remember(method, STUB_DYNAMIC_METHOD, record);
    return (is_deferred || build_body(resolver, method, &method->body, error)) && method_object(method, result, error);
}

static void get_dynamic_method(QCallModule module, const char *name, const uint8_t *signature, uint32_t size,
                               Object **resolver, Object **result) {
    TRY_OR_RAISE(create_method(module.assembly, name, (Blob){signature, size}, *resolver, result, error));
}

static Object *get_resolver(Method *method) {
    DynamicRecord *record = stub_find(method, STUB_DYNAMIC_METHOD);
    Handle *resolver = record == NULL ? NULL : LOAD_ACQUIRE(record->resolver);
    return resolver == NULL ? NULL : resolver->target;
}

static void destroy(Method *method) {
    DynamicRecord *record = stub_find(method, STUB_DYNAMIC_METHOD);
    Handle *resolver = __atomic_exchange_n(&record->resolver, NULL, __ATOMIC_ACQ_REL);
    if (resolver != NULL)
        handle_free(resolver);
}

NATIVE_ENTRIES(dynamic_method, {"ModuleHandle_GetDynamicMethod", get_dynamic_method},
               {"RuntimeMethodHandle.GetResolver", get_resolver},
               {"RuntimeMethodHandle.IsDynamicMethod", method_is_dynamic}, {"RuntimeMethodHandle_Destroy", destroy});
