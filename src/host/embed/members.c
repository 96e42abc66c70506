// members.c: finds types, methods and fields by the names that a host gives.
#include "host/embed/embed.h"

#include "inspect/suggestions.h"
#include "inspect/type_query.h"

typedef struct {
    const char *name;
    TypeList arguments, parameters;
    bool has_parameters;
} MethodQuery;

BriskType *brisk_find_type(BriskAssembly *assembly, const char *name, BriskError **error) {
    API_ENTER(error, NULL);
    Type *type;
    return API_DID(API_NEEDS(name) &&
                   type_query_find((Assembly *)assembly ?: assembly_corelib(), name, &type, &call.error))
               ? (BriskType *)type
               : NULL;
}

char *brisk_type_name(BriskType *type) {
    Arena arena = {0};
    char *name = type == NULL ? NULL : strdup(type_full_name(&arena, (Type *)type));
    arena_release(&arena);
    return name;
}

BriskObject *brisk_type_object(BriskType *type, BriskError **error) {
    API_ENTER(error, NULL);
    Object *object;
    return API_DID(API_NEEDS(type) && type_expose((Type *)type, &object, &call.error)) ? api_handle(object) : NULL;
}

// A type argument from a plug-in makes the plug-in the better home: the methods of List<Player> name Player.
static Assembly *home_of(const Type *type) {
    Assembly *home = type->element != NULL ? home_of(type->element) : type->assembly;
    for (uint32_t index = 0; home == assembly_corelib() && index < type->arguments.count; index++)
        home = home_of(type->arguments.types[index]);
    return home ?: assembly_corelib();
}

// The compiler's own names start with something in angle brackets: `<Main>$`.
static bool read_query(Arena *arena, Assembly *home, const char *text, MethodQuery *query, Error *error) {
    const char *next = *text == '<' ? strchrnul(text, '>') : text;
    next += strcspn(next, "<( ");
    *query = (MethodQuery){.name = arena_format(arena, "%.*s", (int)(next - text), text)};
    next += strspn(next, " ");
    if (*next == '<') {
        next++;
        TRY(type_query_read_list(arena, home, &next, '>', &query->arguments, error));
    }
    query->has_parameters = *next == '(';
    if (query->has_parameters) {
        next++;
        TRY(type_query_read_list(arena, home, &next, ')', &query->parameters, error));
    }
    return *next == '\0' || error_set(error, ERROR_ARGUMENT, "`%s` has `%s` where it should end", text, next);
}

// Gives the instantiation that the query means, or NULL.
static Method *match(const MethodQuery *query, Method *method) {
    Signature *signature;
    Error ignored;
    if (method->generic_parameter_count != query->arguments.count ||
        (query->arguments.count != 0 && !method_instantiate(method, query->arguments, &method, &ignored)))
        return NULL;
    if (!query->has_parameters)
        return method;
    if (!method_signature(method, &signature, &ignored) || signature->parameters.count != query->parameters.count)
        return NULL;
    for (uint32_t index = 0; index < query->parameters.count; index++)
        if (signature->parameters.types[index] != query->parameters.types[index])
            return NULL;
    return method;
}

// Constructors are not inherited.
static Type *next_owner(const Type *owner, const MethodQuery *query) {
    return query->name[0] == '.' ? NULL : owner->parent;
}

static bool refuse_method(Arena *arena, Type *type, const MethodQuery *query, const char *text, Error *error) {
    Suggestions suggestions = {.wanted = query->name};
    for (Type *owner = type; owner != NULL; owner = next_owner(owner, query))
        for (uint32_t index = 0; index < type_method_count(owner); index++)
            suggestions_offer(&suggestions, type_method_at(owner, index)->name,
                              method_spelling(arena, type_method_at(owner, index)));
    return error_set(error, ERROR_MISSING_METHOD, "%s has no method `%s`%s", type_display_name(arena, type), text,
                     suggestions_text(arena, &suggestions));
}

static bool find_method(Arena *arena, Type *type, const char *text, Method **result, Error *error) {
    MethodQuery query;
    TRY(read_query(arena, home_of(type), text, &query, error));
    *result = NULL;
    for (Type *owner = type; owner != NULL && *result == NULL; owner = next_owner(owner, &query)) {
        for (uint32_t index = 0; index < type_method_count(owner); index++) {
            Method *method = type_method_at(owner, index);
            if (!text_equals(method->name, query.name) || (method = match(&query, method)) == NULL)
                continue;
            if (*result != NULL)
                return error_set(error, ERROR_AMBIGUOUS_MATCH, "`%s` in %s could be %s or %s; add its parameters", text,
                                 type_display_name(arena, type), method_spelling(arena, *result),
                                 method_spelling(arena, method));
            *result = method;
        }
    }
    if (*result == NULL)
        return refuse_method(arena, type, &query, text, error);
    return query.arguments.count == 0 || method_check_constraints(*result, error);
}

BriskMethod *brisk_find_method(BriskType *type, const char *name, BriskError **error) {
    API_ENTER(error, NULL);
    Method *method;
    return API_DID(API_NEEDS(type) && API_NEEDS(name) &&
                   find_method(&call.arena, (Type *)type, name, &method, &call.error))
               ? (BriskMethod *)method
               : NULL;
}

static bool find_field(Arena *arena, Type *type, const char *name, Field **result, Error *error) {
    Suggestions suggestions = {.wanted = name};
    for (Type *owner = type; owner != NULL; owner = owner->parent) {
        for (uint32_t index = 0; index < type_field_count(owner); index++) {
            TRY(type_field_at(owner, index, result, error));
            if (text_equals((*result)->name, name))
                return type_load((*result)->type, error);
            suggestions_offer(&suggestions, (*result)->name, (*result)->name);
        }
    }
    if (type_find_method(type, arena_format(arena, "get_%s", name), -1) != NULL)
        return error_set(error, ERROR_MISSING_FIELD, "%s.%s is a property; call its methods get_%s and set_%s",
                         type_display_name(arena, type), name, name, name);
    return error_set(error, ERROR_MISSING_FIELD, "%s has no field `%s`%s", type_display_name(arena, type), name,
                     suggestions_text(arena, &suggestions));
}

BriskField *brisk_find_field(BriskType *type, const char *name, BriskError **error) {
    API_ENTER(error, NULL);
    Field *field;
    return API_DID(API_NEEDS(type) && API_NEEDS(name) &&
                   find_field(&call.arena, (Type *)type, name, &field, &call.error))
               ? (BriskField *)field
               : NULL;
}
