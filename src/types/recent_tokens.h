// recent_tokens.h: remembers what tokens in IL have lately resolved to. Finding one anew walks several large tables,
// each a likely miss in the processor's cache, and most tokens come up again soon.
//
// Any thread may use it, without a lock. It holds nothing that can be unloaded.
#pragma once

#include "types/internal.h"

// A token, where it is read, and the kind of handle that is wanted: a malformed body may ask for the wrong one.
typedef struct {
    uint64_t bits; // Zero if the answer is not to be kept.
} TokenKey;

TokenKey token_key(Method *context, uint32_t token, HandleKind kind);
// NULL if it is not known.
void *recent_token_find(TokenKey key);
void recent_token_add(TokenKey key, void *handle);
