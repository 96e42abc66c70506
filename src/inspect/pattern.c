#include "inspect/pattern.h"

#include "inspect/member_text.h"
#include <fnmatch.h>

static const char *qualified_name(Arena *arena, const Image *image, uint32_t row) {
    uint32_t type = token_make(TABLE_TYPE_DEF, metadata_member_owner(image, COLUMN_TYPE_DEF_METHOD_LIST, row));
    return arena_format(arena, "%s.%s", type_path_text(arena, image, type),
                        metadata_string(image, COLUMN_METHOD_DEF_NAME, row));
}

static bool matches_a_suffix(const char *pattern, const char *name) {
    while (!text_equals(pattern, name) && fnmatch(pattern, name, 0) != 0) {
        name = strchr(name, '.');
        if (name == NULL)
            return false;
        name++;
    }
    return true;
}

bool pattern_matches_row(const char *pattern, const Image *image, uint32_t row) {
    Arena arena = {0};
    bool matches = pattern == NULL || matches_a_suffix(pattern, qualified_name(&arena, image, row));
    arena_release(&arena);
    return matches;
}

bool pattern_matches_method(const char *pattern, const Method *method) {
    Arena arena = {0};
    bool matches =
        pattern == NULL || matches_a_suffix(pattern, method_display_name(&arena, method)) ||
        (method->token != 0 && pattern_matches_row(pattern, method->owner->assembly->image, token_row(method->token)));
    arena_release(&arena);
    return matches;
}

bool pattern_report_no_match(const char *pattern, const Image *image, Error *error) {
    return error_set(error, ERROR_MISSING_METHOD,
                     "no method of %s matches `%s`; give a glob on Type.Method, such as `Program.*`", image->path,
                     pattern);
}
