// uses.h: which rows of an undamaged assembly depend on which, so that only what some damage can affect is exercised.
#pragma once

#include "base/arena.h"
#include "image/image.h"

enum { MOST_AFFECTED = 8 };

typedef LIST_OF(uint32_t) TokenList;

typedef struct {
    Arena arena;
    const Image *image;
    TokenList *users[TABLE_COUNT]; // By row.
} Uses;

// TypeDef and MethodDef tokens, each once.
typedef struct {
    uint32_t tokens[MOST_AFFECTED];
    uint32_t count;
} Affected;

Uses uses_find(const Image *image);
// Adds what a few random walks from the row to its users, and on to theirs, come by.
void uses_add_affected(const Uses *uses, uint32_t token, uint64_t *random, Affected *affected);
