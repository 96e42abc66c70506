// profile.h: what a method's baseline code has observed. The layout is saved; the counts are per-run, and are updated
// without synchronization, so they are estimates.
#pragma once

#include "base/base.h"

enum { VALUE_PROFILE_SIZE = 12 };

// The classes, or code addresses, that one instruction has seen. Both kinds lie below 2 GB.
typedef struct {
    uint32_t last;
    uint32_t changes; // How often a value differed from the one before it.
    uint32_t others;  // Values that found the table full.
    struct {
        uint32_t value, count;
    } entries[VALUE_PROFILE_SIZE]; // In order of first sight; a zero value ends them.
} ValueProfile;

// The value is not zero.
static inline void value_profile_add(ValueProfile *profile, uint32_t value, uint32_t count) {
    for (int index = 0; index < VALUE_PROFILE_SIZE; index++) {
        if (profile->entries[index].value == 0)
            profile->entries[index].value = value;
        if (profile->entries[index].value == value) {
            profile->entries[index].count += count;
            return;
        }
    }
    profile->others += count;
}

// What HELPER_PROFILE_VALUE does.
static inline void value_profile_record(ValueProfile *profile, uint32_t value) {
    profile->changes += profile->last != value;
    profile->last = value;
    value_profile_add(profile, value, 1);
}

// Scales the counts down to about this total, forgetting no value.
static inline void value_profile_shrink(ValueProfile *profile, uint32_t limit) {
    uint64_t total = profile->others;
    for (int index = 0; index < VALUE_PROFILE_SIZE; index++)
        total += profile->entries[index].count;
    uint32_t divisor = (uint32_t)(total / limit + 1);
    profile->changes /= divisor;
    profile->others = (profile->others + divisor - 1) / divisor;
    for (int index = 0; index < VALUE_PROFILE_SIZE; index++)
        profile->entries[index].count = (profile->entries[index].count + divisor - 1) / divisor;
}

// Sites form a list, and also a tree in which each level branches on the next bit of the offset.
typedef struct ProfileSite {
    struct ProfileSite *next;
    uint32_t il_offset;
    uint32_t branches[2]; // Addresses below 2 GB.
    ValueProfile *values;
} ProfileSite;

typedef struct Profile {
    // Two per IL block: how often it ran, and how often the conditional branch that ends it fell through. Then one
    // more: how often the method was entered.
    uint32_t *counts;
    uint32_t counter_count;
    uint32_t site_tree;
    ProfileSite *sites;
} Profile;

// The place in the tree that holds the instruction's site, or would.
static inline uint32_t *profile_site_link(Profile *profile, uint32_t il_offset) {
    uint32_t *link = &profile->site_tree;
    for (uint32_t bits = il_offset; *link != 0 && ((ProfileSite *)(uintptr_t)*link)->il_offset != il_offset; bits /= 2)
        link = &((ProfileSite *)(uintptr_t)*link)->branches[bits % 2];
    return link;
}

// What a site has seen at this instruction, or NULL.
static inline ValueProfile *profile_values_at(Profile *profile, uint32_t il_offset) {
    const ProfileSite *site = (ProfileSite *)(uintptr_t)*profile_site_link(profile, il_offset);
    return site != NULL ? site->values : NULL;
}
