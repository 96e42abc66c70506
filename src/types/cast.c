// cast.c: decides whether one type converts to another (ECMA-335 I.8.7), and remembers the answers.
#include "types/cast_cache.h"
#include "types/internal.h"

enum { MAXIMUM_QUESTIONS = 200 };

uint64_t cast_cache[1 << CAST_CACHE_BITS];

// Variance can make a question depend on itself, and then the answer is no.
typedef struct Question Question;
struct Question {
    Type *source, *target;
    const Question *outer;
    uint32_t depth;
};

// The functions below return false both for no and for an error, which sets `has_failed`.
typedef struct {
    Error *error;
    bool has_failed;
    const Question *question;
} Cast;

static bool succeeds(Cast *cast, bool has_succeeded) {
    cast->has_failed |= !has_succeeded;
    return has_succeeded;
}

static bool converts(Cast *cast, Type *source, Type *target);

static TypeList constraints_of(Cast *cast, Type *variable) {
    TypeList constraints;
    return succeeds(cast, variable_constraints(variable, &constraints, cast->error)) ? constraints : (TypeList){0};
}

// Whether every value of the type is a reference. A variable is one by its own flag or by a base class.
static bool holds_references(Cast *cast, Type *type, uint32_t depth) {
    if (!type_is_variable(type))
        return type_is_reference(type);
    if (depth == 0 && (variable_attributes(type) & VARIABLE_REFERENCE_TYPE) != 0)
        return true;
    TypeList constraints = depth < MAXIMUM_QUESTIONS ? constraints_of(cast, type) : (TypeList){0};
    for (uint32_t index = 0; index < constraints.count; index++) {
        Type *constraint = constraints.types[index];
        Role role = constraint->definition != NULL ? constraint->definition->role : ROLE_NONE;
        if (!type_has(constraint, TRAIT_INTERFACE) && role != ROLE_OBJECT && role != ROLE_VALUE_TYPE &&
            role != ROLE_ENUM && holds_references(cast, constraint, depth + 1))
            return true;
    }
    return false;
}

bool variable_is_reference(Type *variable, bool *result, Error *error) {
    Cast cast = {.error = error};
    *result = holds_references(&cast, variable, 0);
    return !cast.has_failed;
}

static bool reference_converts(Cast *cast, Type *source, Type *target) {
    return source == target || (holds_references(cast, source, 0) && converts(cast, source, target));
}

static bool varies(Cast *cast, Type *source, Type *target) {
    if (source == target)
        return true;
    TRY(source->definition == target->definition && type_has(target, TRAIT_VARIANT));
    for (uint32_t index = 0; index < target->arguments.count; index++) {
        Type *from = source->arguments.types[index], *to = target->arguments.types[index];
        uint32_t attributes = variable_attributes(target->generic_definition->arguments.types[index]);
        TRY(from == to || ((attributes & VARIABLE_COVARIANT) != 0 && reference_converts(cast, from, to)) ||
            ((attributes & VARIABLE_CONTRAVARIANT) != 0 && reference_converts(cast, to, from)));
    }
    return true;
}

// The signed integer of the same size, for integers and enums; 0 for types that have no equivalents.
static TypeKind integer_class(const Type *type) {
    TypeKind kind = type_underlying_kind(type);
    if (kind == KIND_U1 || kind == KIND_U2 || kind == KIND_U4 || kind == KIND_U8 || kind == KIND_NUINT)
        return kind - 1;
    return kind <= KIND_R8 || kind == KIND_NINT ? kind : 0;
}

// The rule for what arrays, pointers and byrefs hold.
static bool element_converts(Cast *cast, Type *source, Type *target) {
    if (reference_converts(cast, source, target))
        return true;
    TRY(!cast->has_failed && type_has(source, TRAIT_VALUE_TYPE) && type_has(target, TRAIT_VALUE_TYPE));
    TRY(succeeds(cast, type_load(source, cast->error) && type_load(target, cast->error)));
    return integer_class(source) != 0 && integer_class(source) == integer_class(target);
}

static bool implements(Cast *cast, Type *source, Type *target) {
    if (source->kind == KIND_VECTOR && target->definition->role == ROLE_ARRAY_INTERFACE)
        return element_converts(cast, source->element, target->arguments.types[0]);
    if (varies(cast, source, target))
        return true;
    for (Type *type = source; type != NULL; type = type->parent) {
        const InterfaceEntry *entry = NULL;
        TRY(type->definition == NULL || succeeds(cast, definition_interfaces(type->definition, &entry, cast->error)));
        for (; entry != NULL; entry = entry->next) {
            Type *interface;
            if (entry->interface != target->definition)
                continue;
            TRY(succeeds(cast, interface_entry_type(type, entry, &interface, cast->error)));
            if (varies(cast, interface, target))
                return true;
        }
    }
    return false;
}

static bool variable_converts(Cast *cast, Type *variable, Type *target) {
    if (target == known_type(KNOWN_OBJECT) ||
        (target == known_type(KNOWN_VALUE_TYPE) && (variable_attributes(variable) & VARIABLE_VALUE_TYPE) != 0))
        return true;
    TypeList constraints = constraints_of(cast, variable);
    for (uint32_t index = 0; index < constraints.count; index++)
        if (converts(cast, constraints.types[index], target))
            return true;
    return false;
}

static bool decide(Cast *cast, Type *source, Type *target) {
    if (type_is_variable(source))
        return variable_converts(cast, source, target);
    if (type_is_description(source) || type_is_description(target))
        return source->kind == target->kind && source->element != NULL &&
               element_converts(cast, source->element, target->element);
    if (type_is_array(target))
        return type_is_array(source) && source->rank == target->rank &&
               (source->kind == KIND_VECTOR || target->kind == KIND_ARRAY) &&
               element_converts(cast, source->element, target->element);
    if (target->definition->role == ROLE_OBJECT)
        return true;
    TRY(succeeds(cast, type_load(source, cast->error)));
    if (type_has(target, TRAIT_INTERFACE))
        return implements(cast, source, target);
    Type *ancestor = type_ancestor_of_definition(source, target->definition);
    return ancestor != NULL && varies(cast, ancestor, target);
}

static bool converts(Cast *cast, Type *source, Type *target) {
    if (source == target)
        return true;
    const Question *outer = cast->question;
    Question question = {source, target, outer, outer != NULL ? outer->depth + 1 : 0};
    TRY(question.depth < MAXIMUM_QUESTIONS);
    for (const Question *open = outer; open != NULL; open = open->outer)
        TRY(open->source != source || open->target != target);
    cast->question = &question;
    bool answer = decide(cast, source, target);
    cast->question = outer;
    return answer;
}

bool type_varies_to(Type *source, Type *target, bool *result, Error *error) {
    Cast cast = {.error = error};
    *result = varies(&cast, source, target);
    return *result || !cast.has_failed;
}

bool type_converts_to(Type *source, Type *target, bool *result, Error *error) {
    Cast cast = {.error = error};
    *result = converts(&cast, source, target);
    return *result || !cast.has_failed;
}

void cast_cache_clear(void) {
    for (size_t index = 0; index < COUNT_OF(cast_cache); index++)
        __atomic_store_n(&cast_cache[index], 0, __ATOMIC_RELAXED);
}

static uint64_t cache_key(const Type *source, const Type *target) {
    return (uint64_t)(uintptr_t)source << 32 | (uintptr_t)target;
}

static uint64_t *cache_entry(uint64_t key) {
    return &cast_cache[key * CAST_CACHE_FACTOR >> (64 - CAST_CACHE_BITS)];
}

// 0 for no, 1 for yes, and more if the answer is not in the cache.
static uint64_t cached_answer(const Type *source, const Type *target) {
    uint64_t key = cache_key(source, target);
    return __atomic_load_n(cache_entry(key), __ATOMIC_RELAXED) ^ key;
}

bool type_check_instance(Type *source, Type *target, bool *result, Error *error) {
    uint64_t answer = source == target ? 1 : cached_answer(source, target), key = cache_key(source, target);
    *result = answer == 1;
    if (answer <= 1)
        return true;
    if (type_has(target, TRAIT_NULLABLE))
        *result = source == target->arguments.types[0];
    TRY(*result || type_converts_to(source, target, result, error));
    __atomic_store_n(cache_entry(key), key | *result, __ATOMIC_RELAXED);
    return true;
}

// Apart, so that the common path does not set up a frame for an Error.
__attribute__((noinline)) static bool is_instance_slowly(Type *source, Type *target) {
    bool is_instance;
    Error ignored;
    return type_check_instance(source, target, &is_instance, &ignored) && is_instance;
}

bool type_is_instance_of(Type *source, Type *target) {
    uint64_t answer = source == target ? 1 : cached_answer(source, target);
    return LIKELY(answer <= 1) ? answer == 1 : is_instance_slowly(source, target);
}

bool type_is_dynamically_castable(Type *type) {
    bool is_castable = false;
    Error ignored;
    // Nothing in CoreLib is, and as on stock, no value type counts.
    if (type->kind == KIND_CLASS && !type_has(type, TRAIT_CORELIB))
        TRY(type_check_instance(type, corelib_type("System.Runtime.InteropServices.IDynamicInterfaceCastable"),
                                &is_castable, &ignored));
    if (!is_castable && type_has(type, TRAIT_LOADED))
        __atomic_fetch_or(&type->traits, TRAIT_FIXED_INTERFACES, __ATOMIC_RELAXED);
    return is_castable;
}

bool type_is_exact(Type *type) {
    for (; type->kind == KIND_VECTOR || (type->kind == KIND_ARRAY && type->rank > 1); type = type->element) {
        const Type *element = type->element;
        // An enum may have any primitive beneath it, and pointers convert as what they point at does.
        TRY(element->kind == KIND_STRUCT ? !type_has(element, TRAIT_ENUM) : type_is_reference(element));
    }
    if (type_has(type, TRAIT_VALUE_TYPE))
        return true;
    return type->kind == KIND_CLASS && type_has(type, TRAIT_SEALED) && !type_has(type, TRAIT_VARIANT);
}
