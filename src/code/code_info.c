// Code is allocated in granules, and a two-level index gives the owner of each: a lookup is two loads. The index of
// saved code is saved with it.
#include "code/code_info.h"

#include "base/lock.h"
#include "base/region.h"
#include "base/zone.h"

enum {
    GRANULE_SIZE = 64,
    GRANULES_PER_LEAF = 1024,
    CODE_RANGE_LIMIT = 256 << 20,
    LEAF_COUNT = CODE_RANGE_LIMIT / GRANULE_SIZE / GRANULES_PER_LEAF,
    OPTIMIZED_BLOCK_SIZE = 16 << 10,
    OWNER_STUBS = 1, // Any other owner is zero or the address of a CodeInfo.
};

typedef struct {
    CodeAddress start;
    uint32_t *leaves;
    CodeAddress block_next, block_end; // Optimized bodies are cut from blocks, so that hot code shares its pages.
} CodeSpace;

static CodeSpace saved_space, transient_space;
static Lock block_lock;

void code_initialize(void) {
    static uint32_t transient_leaves[LEAF_COUNT];
    saved_space.start = region_start(REGION_SAVED_CODE);
    saved_space.leaves = region_root("code index", sizeof transient_leaves);
    transient_space.start = region_start(REGION_TRANSIENT_CODE);
    transient_space.leaves = transient_leaves;
}

static CodeSpace *space_of(uintptr_t address) {
    return is_transient((const void *)address) ? &transient_space : &saved_space;
}

CodeAddress code_allocate(const void *owner, Tier tier, size_t size) {
    RegionRange range = is_transient(owner) ? REGION_TRANSIENT_CODE : REGION_SAVED_CODE;
    size = align_up(size, GRANULE_SIZE);
    if (zone_of(owner) != NULL)
        return (CodeAddress)zone_allocate(zone_of(owner), range, size, GRANULE_SIZE);
    if (tier == TIER_BASELINE || size > OPTIMIZED_BLOCK_SIZE / 4)
        return (CodeAddress)region_allocate(range, size, GRANULE_SIZE);
    CodeSpace *space = space_of((uintptr_t)owner);
    lock_acquire(&block_lock);
    if (size > space->block_end - space->block_next) {
        space->block_next = (CodeAddress)region_allocate(range, OPTIMIZED_BLOCK_SIZE, GRANULE_SIZE);
        space->block_end = space->block_next + OPTIMIZED_BLOCK_SIZE;
    }
    CodeAddress start = space->block_next;
    space->block_next += size;
    lock_release(&block_lock);
    return start;
}

static uint32_t *leaf_for_writing(const CodeSpace *space, size_t granule) {
    CHECK(granule / GRANULES_PER_LEAF < LEAF_COUNT);
    uint32_t *place = &space->leaves[granule / GRANULES_PER_LEAF];
    uint32_t leaf = LOAD_ACQUIRE(*place);
    if (leaf == 0) {
        uint32_t fresh = (uint32_t)(uintptr_t)ZEROED_BESIDE((const void *)space->start, uint32_t, GRANULES_PER_LEAF);
        if (__atomic_compare_exchange_n(place, &leaf, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            leaf = fresh;
    }
    return (uint32_t *)(uintptr_t)leaf;
}

static void set_owner(CodeAddress start, size_t size, uint32_t owner) {
    const CodeSpace *space = space_of(start);
    if (space->leaves == NULL)
        code_initialize();
    size_t offset = start - space->start;
    for (size_t granule = offset / GRANULE_SIZE; granule * GRANULE_SIZE < offset + size; granule++)
        STORE_RELEASE(leaf_for_writing(space, granule)[granule % GRANULES_PER_LEAF], owner);
}

static uint32_t owner_of(CodeAddress address) {
    const CodeSpace *space = space_of(address);
    size_t offset = address - space->start;
    if (offset >= CODE_RANGE_LIMIT || space->leaves == NULL)
        return 0;
    size_t granule = offset / GRANULE_SIZE;
    const uint32_t *leaf = (uint32_t *)(uintptr_t)LOAD_ACQUIRE(space->leaves[granule / GRANULES_PER_LEAF]);
    return leaf == NULL ? 0 : LOAD_ACQUIRE(leaf[granule % GRANULES_PER_LEAF]);
}

void code_publish(CodeInfo *code) {
    set_owner(code->start, code->size, (uint32_t)(uintptr_t)code);
}

void code_forget(CodeAddress start, size_t size) {
    set_owner(start, size, 0);
}

CodeAddress code_allocate_stubs(const void *owner, size_t size) {
    CodeAddress start = code_allocate(owner, TIER_BASELINE, size);
    set_owner(start, size, OWNER_STUBS);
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
    if (code == NULL || code->restart_count == 0)
        return address;
    uint32_t offset = (uint32_t)(address - code->start);
    const RestartRange *range = code->restarts;
    for (uint32_t count = code->restart_count; count > 1; count -= count / 2)
        range += range[count / 2].start < offset ? count / 2 : 0;
    return range->start < offset && offset < range->end ? code->start + range->start : address;
}
