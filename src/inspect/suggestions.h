// suggestions.h: finds the names that a mistyped one may have meant.
#pragma once

#include "base/arena.h"

enum { SUGGESTION_COUNT = 3 };

// Start with `wanted` set and the rest zero.
typedef struct {
    const char *wanted;
    uint32_t count;
    struct {
        const char *text;
        uint32_t distance;
    } best[SUGGESTION_COUNT];
} Suggestions;

// Compares `name` with the wanted one, and keeps `text` to show if they are among the closest.
void suggestions_offer(Suggestions *suggestions, const char *name, const char *text);
// "; did you mean A or B?", or empty.
const char *suggestions_text(Arena *arena, const Suggestions *suggestions);
