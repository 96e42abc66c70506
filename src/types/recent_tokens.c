#include "types/recent_tokens.h"

#include "base/zone.h"

enum { INDEX_BITS = 12 };

// The two words are written separately. Mixing the handle into the check exposes a pair from two different writes.
typedef struct {
    uint64_t check;
    void *handle;
} RecentToken;

static _Alignas(sizeof(RecentToken)) RecentToken recent_tokens[1 << INDEX_BITS];

static uint64_t scrambled(uint64_t bits) {
    return bits * UINT64_C(0x9E3779B97F4A7C15);
}

// The widest scope in which the token means the same.
static const void *scope_of_meaning(const Method *context, uint32_t token) {
    MetadataTable table = token_table(token);
    if (table == TABLE_MEMBER_REF || table == TABLE_METHOD_SPEC || table == TABLE_TYPE_SPEC) {
        if (context->generic_parameter_count != 0)
            return context;
        if (context->owner->arguments.count != 0)
            return context->owner;
    }
    return context->owner->assembly;
}

TokenKey token_key(Method *context, uint32_t token, HandleKind kind) {
    if (zone_of(context) != NULL || context->owner->assembly->image->is_dynamic)
        return (TokenKey){0};
    // The scope is aligned, and lies below 2 GB.
    return (TokenKey){((uintptr_t)scope_of_meaning(context, token) + kind) << 32 | token};
}

static RecentToken *entry_for(TokenKey key) {
    const uint64_t kind_bits = UINT64_C(7) << 32;
    return &recent_tokens[scrambled(key.bits & ~kind_bits) >> (64 - INDEX_BITS)];
}

void *recent_token_find(TokenKey key) {
    const RecentToken *entry = entry_for(key);
    void *handle = LOAD_ACQUIRE(entry->handle);
    return (LOAD_ACQUIRE(entry->check) ^ scrambled((uintptr_t)handle)) == key.bits ? handle : NULL;
}

void prefetch_token(Method *context, uint32_t token) {
    __builtin_prefetch(entry_for(token_key(context, token, HANDLE_NONE)));
    const Image *image = context->owner->assembly->image;
    if (token_table(token) < TABLE_COUNT && !image->is_dynamic) {
        const TableLayout *table = &image->tables[token_table(token)];
        __builtin_prefetch((const void *)((uintptr_t)table->rows + (token_row(token) - 1) * (size_t)table->row_size));
    }
}

void recent_token_add(TokenKey key, void *handle) {
    if (key.bits == 0 || zone_of(handle) != NULL)
        return;
    STORE_RELEASE(entry_for(key)->check, key.bits ^ scrambled((uintptr_t)handle));
    STORE_RELEASE(entry_for(key)->handle, handle);
}
