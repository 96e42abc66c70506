// accessors.c: calls that only read or write a field of their receiver, or do nothing, which both tiers replace.
//
// Such a method costs far more to compile, call and count than to do.
#include "jit/import/importer.h"

enum { TOKEN_SIZE = 4 };

// Gives the token of the field if the IL is these bytes, a token, and `ret`.
static uint32_t field_token_after(const MethodBody *body, const uint8_t *opening, size_t size) {
    uint32_t token = 0;
    if (body->il_size == size + TOKEN_SIZE + 1 && memcmp(body->il, opening, size) == 0 &&
        body->il[size + TOKEN_SIZE] == IL_RET && body->clause_count == 0)
        memcpy(&token, body->il + size, TOKEN_SIZE);
    return token;
}

// The field that an automatic property's accessor reaches, or NULL.
static Field *accessed_field(Method *method, const Signature *signature, bool stores) {
    static const uint8_t getter[] = {IL_LDARG_0, IL_LDFLD}, setter[] = {IL_LDARG_0, IL_LDARG_1, IL_STFLD};
    MethodBody *body;
    Field *field;
    Error ignored;
    if (signature->parameters.count != stores || (signature->result->kind == KIND_VOID) != stores ||
        !method_body(method, &body, &ignored) || body == NULL)
        return NULL;
    uint32_t token =
        stores ? field_token_after(body, setter, sizeof setter) : field_token_after(body, getter, sizeof getter);
    if (token == 0 || !resolve_field(method, token, &field, &ignored))
        return NULL;
    bool is_own = field->owner == method->owner && (field->attributes & FIELD_STATIC) == 0;
    return is_own && field->type == (stores ? signature->parameters.types[0] : signature->result) ? field : NULL;
}

static bool has_accessor_name(const char *name) {
    return (name[0] == 'g' || name[0] == 's') && strncmp(name + 1, "et_", 3) == 0;
}

bool import_accessor_call(Importer *importer, Method *method, bool *is_replaced) {
    enum { MUST_BE_CALLED = METHOD_IMPL_NO_INLINING | METHOD_IMPL_NO_OPTIMIZATION | METHOD_IMPL_SYNCHRONIZED };
    *is_replaced = method->owner == known_type(KNOWN_OBJECT) && method->name[0] == '.';
    if (*is_replaced) {
        pop(importer);
        return true;
    }
    // The flags come first, since the name is seldom in the processor's cache.
    if ((method->attributes & METHOD_SPECIAL_NAME) == 0 || method_is_static(method) ||
        !has_accessor_name(method->name) || method->token == 0 ||
        (method->implementation_attributes & MUST_BE_CALLED) != 0 || entry_initializes_class(method) ||
        method_is_intrinsic(method))
        return true;
    Signature *signature;
    TRY(method_signature(method, &signature, importer->error) && prepare_signature(importer, signature));
    bool stores = method->name[0] == 's';
    Field *field = accessed_field(method, signature, stores);
    if (field == NULL || stack_at(importer, stores)->type != NULL)
        return true;
    *is_replaced = true;
    TRY(emit_module_initialization(importer, method->owner->assembly));
    import_instance_access(importer, field, stores ? VARIABLE_STORE : VARIABLE_LOAD);
    return true;
}
