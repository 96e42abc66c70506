// Code is allocated in granules, and a two-level index gives the owner of each: a lookup is two loads. The index of
// saved code is saved with it.
#include "code/code_info.h"

#include "base/region.h"

enum {
    GRANULE_SIZE = 64,
    GRANULES_PER_LEAF = 1024,
    CODE_RANGE_LIMIT = 256 << 20,
    LEAF_COUNT = CODE_RANGE_LIMIT / GRANULE_SIZE / GRANULES_PER_LEAF,
    OWNER_STUBS = 1, // Any other owner is zero or the address of a CodeInfo.
};

typedef struct {
    uint32_t leaves[LEAF_COUNT];
} CodeIndex;

typedef struct {
    CodeAddress start;
    CodeIndex *index;
} CodeSpace;

static CodeSpace spaces[2];

void code_initialize(void) {
    static CodeIndex transient_index;
    spaces[TIER_BASELINE] = (CodeSpace){region_start(REGION_SAVED_CODE), region_root("code index", sizeof(CodeIndex))};
    spaces[TIER_OPTIMIZED] = (CodeSpace){region_start(REGION_TRANSIENT_CODE), &transient_index};
}

void *code_allocate_data(Tier tier, size_t size) {
    return region_allocate(tier == TIER_BASELINE ? REGION_SAVED_DATA : REGION_TRANSIENT_DATA, size, 8);
}

CodeAddress code_allocate(Tier tier, size_t size, size_t alignment) {
    return (CodeAddress)region_allocate(tier == TIER_BASELINE ? REGION_SAVED_CODE : REGION_TRANSIENT_CODE, size,
                                        MAXIMUM(alignment, (size_t)GRANULE_SIZE));
}

static uint32_t *leaf_for_writing(Tier tier, size_t granule) {
    CHECK(granule / GRANULES_PER_LEAF < LEAF_COUNT);
    uint32_t *place = &spaces[tier].index->leaves[granule / GRANULES_PER_LEAF];
    uint32_t leaf = LOAD_ACQUIRE(*place);
    if (leaf == 0) {
        uint32_t fresh = (uint32_t)(uintptr_t)code_allocate_data(tier, GRANULES_PER_LEAF * sizeof(uint32_t));
        if (__atomic_compare_exchange_n(place, &leaf, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            leaf = fresh;
    }
    return (uint32_t *)(uintptr_t)leaf;
}

static void set_owner(Tier tier, CodeAddress start, size_t size, uint32_t owner) {
    if (spaces[tier].index == NULL)
        code_initialize();
    size_t offset = start - spaces[tier].start;
    for (size_t granule = offset / GRANULE_SIZE; granule * GRANULE_SIZE < offset + size; granule++)
        STORE_RELEASE(leaf_for_writing(tier, granule)[granule % GRANULES_PER_LEAF], owner);
}

static uint32_t owner_of(CodeAddress address) {
    const CodeSpace *space = &spaces[address - spaces[TIER_OPTIMIZED].start < CODE_RANGE_LIMIT];
    size_t offset = address - space->start;
    if (offset >= CODE_RANGE_LIMIT || space->index == NULL)
        return 0;
    size_t granule = offset / GRANULE_SIZE;
    const uint32_t *leaf = (uint32_t *)(uintptr_t)LOAD_ACQUIRE(space->index->leaves[granule / GRANULES_PER_LEAF]);
    return leaf == NULL ? 0 : LOAD_ACQUIRE(leaf[granule % GRANULES_PER_LEAF]);
}

void code_publish(CodeInfo *code) {
    set_owner(code->tier, code->start, code->size, (uint32_t)(uintptr_t)code);
}

CodeAddress code_allocate_stubs(size_t size) {
    CodeAddress start = code_allocate(TIER_BASELINE, size, GRANULE_SIZE);
    set_owner(TIER_BASELINE, start, size, OWNER_STUBS);
    return start;
}

bool code_is_stub(CodeAddress address) {
    return owner_of(address) == OWNER_STUBS;
}

const CodeInfo *code_find(CodeAddress address) {
    uint32_t owner = owner_of(address);
    if (owner <= OWNER_STUBS)
        return NULL;
    const CodeInfo *code = (const CodeInfo *)(uintptr_t)owner;
    return address - code->start < code->size ? code : NULL;
}

const CodeSite *code_site_at(const CodeInfo *code, CodeAddress address) {
    uint32_t offset = (uint32_t)(address - code->start);
    const CodeSite *site = code->sites;
    for (uint32_t count = code->site_count; count > 1; count -= count / 2)
        site += site[count / 2].offset <= offset ? count / 2 : 0;
    return site;
}

CodeAddress code_restart_address(CodeAddress address) {
    const CodeInfo *code = code_find(address);
    if (code == NULL)
        return address;
    uint32_t offset = (uint32_t)(address - code->start);
    for (uint32_t index = 0; index < code->restart_count && code->restarts[index].start < offset; index++) {
        if (offset < code->restarts[index].end)
            return code->start + code->restarts[index].start;
    }
    return address;
}
