// mutate.h: seeded damage to a file. The same seed and input always give the same bytes.
#pragma once

#include "draw.h"
#include "uses.h"

// Where in an assembly the damage lies.
typedef enum {
    DAMAGE_BODY,       // In the one affected method.
    DAMAGE_METADATA,   // Anywhere; mostly in tables and signatures.
    DAMAGE_ATTRIBUTES, // Only in the arguments of custom attributes, so the code is still safe to run.
} DamageKind;

typedef struct {
    uint64_t random;
    uint8_t *bytes; // A copy of the input.
    uint32_t size;
    DamageKind kind;
    Affected affected;
} Mutant;

// Most changes follow the format, since blind ones seldom get past the first check.
Mutant mutate_assembly(Arena *arena, const Uses *original, DamageKind kind, uint64_t seed);
Mutant mutate_json(Arena *arena, Blob original, uint64_t seed);
// Changes a few numbers, most often near the start, or cuts the file short.
Mutant mutate_bytes(Arena *arena, Blob original, uint64_t seed);
