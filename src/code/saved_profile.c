// A kept profile is a run of 32-bit words: the block counts, then for each site its changes, its other values, and
// pairs of a value and its count, ending with a zero value.
#include "code/saved_profile.h"

#include "base/region.h"
#include "code/profile.h"

typedef LIST_OF(uint32_t) WordList;

static void write_values(Arena *arena, WordList *words, const ValueProfile *values) {
    LIST_PUSH(arena, *words, values->changes);
    LIST_PUSH(arena, *words, values->others);
    uint32_t others = words->count - 1;
    for (int index = 0; index < VALUE_PROFILE_SIZE && values->entries[index].value != 0; index++) {
        if (is_transient((const void *)(uintptr_t)values->entries[index].value)) {
            words->items[others] += values->entries[index].count;
            continue;
        }
        LIST_PUSH(arena, *words, values->entries[index].value);
        LIST_PUSH(arena, *words, values->entries[index].count);
    }
    LIST_PUSH(arena, *words, 0);
}

// Otherwise every later run would have to leave optimized code to find these blocks again.
static void add_new_blocks(uint32_t *kept, const Profile *profile) {
    for (uint32_t index = 0; index < profile->counter_count; index++)
        if (kept[index] == 0 && profile->counts[index] != 0)
            kept[index] = profile->counts[index];
}

void saved_profile_keep(Method *method) {
    MethodCode *code = LOAD_ACQUIRE(method->code);
    if (code == NULL || is_transient(method) || LOAD_ACQUIRE(code->baseline) == NULL)
        return;
    const Profile *profile = code->profile;
    if (profile == NULL || (profile->counter_count == 0 && profile->sites == NULL))
        return;
    if (LOAD_ACQUIRE(code->saved_profile) != NULL) {
        add_new_blocks((uint32_t *)code->saved_profile, profile);
        return;
    }
    Arena arena = {0};
    WordList words = {0};
    for (uint32_t index = 0; index < profile->counter_count; index++)
        LIST_PUSH(&arena, words, profile->counts[index]);
    for (const ProfileSite *site = profile->sites; site != NULL; site = site->next)
        write_values(&arena, &words, site->values);
    STORE_RELEASE(code->state->has_merged_profile, true);
    STORE_RELEASE(code->saved_profile, saved_copy(words.items, words.count * sizeof(uint32_t)));
    arena_release(&arena);
}

void saved_profile_merge(MethodCode *code) {
    const uint32_t *word = LOAD_ACQUIRE(code->saved_profile);
    if (word == NULL || __atomic_exchange_n(&code->state->has_merged_profile, true, __ATOMIC_ACQ_REL))
        return;
    const Profile *profile = code->profile;
    for (uint32_t index = 0; index < profile->counter_count; index++)
        profile->counts[index] += *word++;
    for (const ProfileSite *site = profile->sites; site != NULL; site = site->next, word++) {
        site->values->changes += *word++;
        site->values->others += *word++;
        for (; *word != 0; word += 2)
            value_profile_add(site->values, word[0], word[1]);
    }
}
