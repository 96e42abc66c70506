#include "inspect/suggestions.h"

#include <ctype.h>

enum { LONGEST_NAME = 128 };

// The fewest insertions, deletions and replacements between two names, whatever the case of their letters.
static uint32_t edit_distance(const char *left, const char *right) {
    uint32_t length = (uint32_t)strnlen(right, LONGEST_NAME), row[LONGEST_NAME + 1];
    for (uint32_t column = 0; column <= length; column++)
        row[column] = column;
    for (uint32_t line = 0; left[line] != '\0' && line < LONGEST_NAME; line++) {
        uint32_t diagonal = row[0]++;
        for (uint32_t column = 1; column <= length; column++) {
            uint32_t replaced =
                diagonal + (tolower((unsigned char)left[line]) != tolower((unsigned char)right[column - 1]));
            diagonal = row[column];
            row[column] = MINIMUM(replaced, MINIMUM(row[column], row[column - 1]) + 1);
        }
    }
    return row[length];
}

void suggestions_offer(Suggestions *suggestions, const char *name, const char *text) {
    uint32_t distance = edit_distance(suggestions->wanted, name);
    if (distance > (strlen(suggestions->wanted) + 2) / 3)
        return;
    uint32_t place = 0;
    for (; place < suggestions->count && suggestions->best[place].distance <= distance; place++)
        if (text_equals(suggestions->best[place].text, text))
            return;
    if (place == SUGGESTION_COUNT)
        return;
    suggestions->count += suggestions->count < SUGGESTION_COUNT;
    for (uint32_t index = suggestions->count - 1; index > place; index--)
        suggestions->best[index] = suggestions->best[index - 1];
    suggestions->best[place].text = text;
    suggestions->best[place].distance = distance;
}

const char *suggestions_text(Arena *arena, const Suggestions *suggestions) {
    const char *text = "";
    for (uint32_t index = 0; index < suggestions->count; index++) {
        bool is_last = index + 1 == suggestions->count;
        const char *before = index == 0 ? "; did you mean " : is_last ? " or " : ", ";
        text = arena_format(arena, "%s%s%s%s", text, before, suggestions->best[index].text, is_last ? "?" : "");
    }
    return text;
}
