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
    const char *text = "";
    for (uint32_t index = 0; index < signature->parameters.count; index++) {
        const Type *type = signature->parameters.types[index];
        bool is_byref = type->kind == KIND_BYREF;
        text = arena_format(arena, "%s%s%s%s", text, index == 0 ? "" : ", ", is_byref ? "ref " : "",
                            type_display_name(arena, is_byref ? type->element : type));
    }
    return arena_format(arena, "(%s)", text);
}

const char *method_spelling(Arena *arena, Method *method) {
    TypeList variables = method_variables(method);
    const char *text = method->name;
    for (uint32_t index = 0; index < variables.count; index++)
        text = arena_format(arena, "%s%s%s%s", text, index == 0 ? "<" : ", ", variables.types[index]->name,
                            index + 1 == variables.count ? ">" : "");
    return arena_format(arena, "%s%s", text, method_parameters_text(arena, method));
}
