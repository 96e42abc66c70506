// region_layout.h: what the cache file needs to save the ranges of region.h and to bring them back.
#pragma once

#include "base/region.h"

#include <sys/types.h>

typedef struct {
    uintptr_t start[REGION_COUNT];
    size_t used[REGION_COUNT];
} RegionLayout;

RegionLayout region_layout(void);
bool region_may_be_saved(void);

// Takes the place of region_initialize: reserves the ranges where `layout` has them, maps the saved data and the saved
// code from page-aligned offsets of `file`, and applies the per-run initial values. Images are left unmapped. Returns
// false, with nothing reserved, if the addresses are taken or the file cannot be mapped.
MUST_USE bool region_restore(const RegionLayout *layout, int file, off_t data_offset, off_t code_offset);
// Undoes region_restore.
void region_release(void);
