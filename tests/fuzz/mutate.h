// mutate.h: seeded damage to an assembly or a JSON file. The same seed and input always give the same bytes.
#pragma once

#include "base/arena.h"
#include "image/image.h"

typedef struct {
    uint64_t random;
    uint8_t *bytes; // A copy of the input.
    uint32_t size;
    uint32_t method_row; // The one method whose body was changed; 0 if the damage may lie anywhere.
} Mutant;

uint32_t mutant_draw(Mutant *mutant, uint32_t limit);

// Most changes follow the format, since blind ones seldom get past the first check.
Mutant mutate_assembly(Arena *arena, const Image *original, uint64_t seed);
Mutant mutate_json(Arena *arena, Blob original, uint64_t seed);
