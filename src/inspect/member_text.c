#include "inspect/member_text.h"

#include "types/generic.h"

// Only damaged metadata nests types deeper.
enum { DEEPEST_NESTING = 64 };

const char *name_without_arity(Arena *arena, const char *name) {
    return arena_format(arena, "%.*s", (int)strcspn(name, "`"), name);
}

const char *type_path_text(Arena *arena, const Image *image, uint32_t token) {
    const char *path = "", *name_space = "", *name;
    for (uint32_t depth = 0; depth < DEEPEST_NESTING && metadata_type_name(image, token, &name_space, &name); depth++) {
        path = arena_format(arena, "%s%s%s", name_without_arity(arena, name), depth == 0 ? "" : ".", path);
        token = metadata_enclosing_type(image, token);
    }
    return *name_space == '\0' ? path : arena_format(arena, "%s.%s", name_space, path);
}

const char *method_parameters_text(Arena *arena, Method *method) {
    Signature *signature;
    Error ignored;
    if (!method_signature(method, &signature, &ignored))
        return "(?)";
    TextList parameters = {0};
    for (uint32_t index = 0; index < signature->parameters.count; index++) {
        const Type *type = signature->parameters.types[index];
        LIST_PUSH(arena, parameters,
                  type->kind == KIND_BYREF ? arena_format(arena, "ref %s", type_display_name(arena, type->element))
                                           : type_display_name(arena, type));
    }
    return arena_format(arena, "(%s)", arena_join(arena, ", ", parameters));
}

const char *with_variables(Arena *arena, const char *name, TextList variables) {
    return variables.count == 0 ? name : arena_format(arena, "%s<%s>", name, arena_join(arena, ", ", variables));
}

const char *method_spelling(Arena *arena, Method *method) {
    TypeList variables = method_variables(method);
    TextList names = {0};
    for (uint32_t index = 0; index < variables.count; index++)
        LIST_PUSH(arena, names, variables.types[index]->name);
    return arena_format(arena, "%s%s", with_variables(arena, method->name, names),
                        method_parameters_text(arena, method));
}
