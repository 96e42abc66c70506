// A zone is a set of chunks from the transient ranges. Their sizes are powers of two, and a freed chunk waits, zeroed,
// for the next request of its size. The Zone itself starts its first chunk.
#include "base/zone.h"

#include "base/arena.h"
#include "base/lock.h"
#include "base/region_layout.h"

#include <sys/mman.h>

enum { FIRST_DATA_CHUNK = 2048, LARGEST_SHARED_CHUNK = 64 << 10, SIZE_CLASS_COUNT = 32 };

typedef struct ZoneCleanup {
    struct ZoneCleanup *next;
    ZoneCleaner *clean;
    uintptr_t first, second;
} ZoneCleanup;

typedef LIST_OF(uintptr_t) AddressList;

uint32_t *zone_owners;
size_t zone_span;

static Lock dependency_lock;
// Guards all that follows, and each zone's spaces, chunks and cleanups.
static Lock memory_lock;
static Arena free_list_arena;
static AddressList free_chunks[2][SIZE_CLASS_COUNT]; // Data, then code.
static Zone *zones[ZONE_KIND_COUNT];
static uint64_t last_serial;

static void reserve_owners(void) {
    // The start of a transient range serves as an owner that stays.
    region_allocate(REGION_TRANSIENT_DATA, 1, 1);
    region_allocate(REGION_TRANSIENT_CODE, 1, 1);
    size_t size = region_transient_size / ZONE_GRANULE * sizeof *zone_owners;
    zone_owners = region_allocate(REGION_TRANSIENT_DATA, size, sizeof *zone_owners);
    STORE_RELEASE(zone_span, region_transient_size);
}

static void set_owner(const ZoneChunk *chunk, uintptr_t owner) {
    for (size_t offset = 0; offset < chunk->size; offset += ZONE_GRANULE)
        STORE_RELEASE(zone_owners[(chunk->start - region_transient_start + offset) / ZONE_GRANULE], (uint32_t)owner);
}

static AddressList *free_list(RegionRange range, size_t size) {
    return &free_chunks[range == REGION_TRANSIENT_CODE][__builtin_ctzll(size)];
}

static ZoneChunk take_chunk(RegionRange range, size_t least_size) {
    size_t size = ZONE_GRANULE;
    while (size < least_size)
        size *= 2;
    AddressList *list = free_list(range, size);
    uintptr_t start = list->count != 0
                          ? list->items[--list->count]
                          : (uintptr_t)region_allocate(range, size, MINIMUM(size, (size_t)SYSTEM_PAGE_SIZE));
    return (ZoneChunk){.start = start, .size = (uint32_t)size, .range = range};
}

// Returns 0 if the space has no room.
static uintptr_t cut(ZoneSpace *space, size_t size, size_t alignment) {
    uintptr_t start = align_up(space->next, alignment);
    if (start + size > space->end)
        return 0;
    space->next = start + size;
    return start;
}

// `record` lies in this chunk or in an earlier one, so freeing the newest chunk first never loses the list.
static void add_chunk(Zone *zone, ZoneChunk chunk, ZoneChunk *record) {
    *record = chunk;
    record->next = zone->chunks;
    STORE_RELEASE(zone->chunks, record);
    zone->size += chunk.size;
    if (chunk.range != REGION_IMAGES)
        set_owner(record, (uintptr_t)zone);
}

static void *allocate_locked(Zone *zone, RegionRange range, size_t size, size_t alignment) {
    bool is_data = range == REGION_TRANSIENT_DATA;
    ZoneSpace *space = is_data ? &zone->data : &zone->code;
    // An empty block still has an address inside the zone.
    size = MAXIMUM(size, 1);
    uintptr_t start = cut(space, size, alignment);
    if (start != 0)
        return (void *)start;

    ZoneChunk *record =
        is_data ? NULL : allocate_locked(zone, REGION_TRANSIENT_DATA, sizeof *record, _Alignof(ZoneChunk));
    size_t needed = is_data ? size + alignment + sizeof *record : size;
    size_t usual = MINIMUM(zone->size / 4, (size_t)LARGEST_SHARED_CHUNK);
    ZoneChunk chunk = take_chunk(range, MAXIMUM(needed, usual));
    ZoneSpace fresh = {chunk.start, chunk.start + chunk.size};
    if (is_data) {
        record = (ZoneChunk *)fresh.next;
        fresh.next += sizeof *record;
    }
    add_chunk(zone, chunk, record);
    start = cut(&fresh, size, alignment);
    CHECK(start != 0);
    if (fresh.end - fresh.next > space->end - space->next)
        *space = fresh;
    return (void *)start;
}

void *zone_allocate(Zone *zone, RegionRange range, size_t size, size_t alignment) {
    lock_acquire(&memory_lock);
    void *memory = allocate_locked(zone, range, size, alignment);
    lock_release(&memory_lock);
    return memory;
}

void zone_adopt_mapping(Zone *zone, const void *start, size_t size) {
    lock_acquire(&memory_lock);
    add_chunk(zone, (ZoneChunk){.start = (uintptr_t)start, .size = (uint32_t)size, .range = REGION_IMAGES},
              allocate_locked(zone, REGION_TRANSIENT_DATA, sizeof(ZoneChunk), _Alignof(ZoneChunk)));
    lock_release(&memory_lock);
}

const void *newer_owner(const void *first, const void *second) {
    const Zone *left = zone_of(first), *right = zone_of(second);
    return right == NULL || (left != NULL && left->serial >= right->serial) ? first : second;
}

Zone *zone_create(ZoneKind kind) {
    lock_acquire(&memory_lock);
    if (!zones_exist())
        reserve_owners();
    ZoneChunk chunk = take_chunk(REGION_TRANSIENT_DATA, FIRST_DATA_CHUNK);
    Zone *zone = (Zone *)chunk.start;
    ZoneChunk *record = (ZoneChunk *)(zone + 1);
    *zone = (Zone){
        .next = zones[kind], .serial = ++last_serial, .data = {(uintptr_t)(record + 1), chunk.start + chunk.size}};
    add_chunk(zone, chunk, record);
    STORE_RELEASE(zones[kind], zone);
    lock_release(&memory_lock);
    return zone;
}

Zone *zone_list(ZoneKind kind) {
    return LOAD_ACQUIRE(zones[kind]);
}

bool zone_covers(const Zone *zone, const Zone *needed) {
    return needed == NULL || needed == zone ||
           (zone != NULL && table_find(&zone->dependencies, (uint32_t)(uintptr_t)needed) != 0);
}

void record_needs(const void *record, const void *needed_record) {
    static Zone permanent;
    Zone *zone = zone_of(record), *needed = zone_of(needed_record);
    if (zone_covers(zone, needed))
        return;
    lock_acquire(&dependency_lock);
    // What permanent memory needs, a zone that is always held stands in for.
    if (zone == NULL && !permanent.is_held) {
        lock_acquire(&memory_lock);
        permanent = (Zone){.next = zones[ZONE_PLAIN], .is_held = true};
        STORE_RELEASE(zones[ZONE_PLAIN], &permanent);
        lock_release(&memory_lock);
    }
    zone = zone != NULL ? zone : &permanent;
    if (!zone_covers(zone, needed))
        table_add(&zone->dependencies, (uint32_t)(uintptr_t)needed, (uintptr_t)needed);
    lock_release(&dependency_lock);
}

void zone_on_release(Zone *zone, ZoneCleaner *clean, uintptr_t first, uintptr_t second) {
    lock_acquire(&memory_lock);
    ZoneCleanup *cleanup = allocate_locked(zone, REGION_TRANSIENT_DATA, sizeof *cleanup, _Alignof(ZoneCleanup));
    *cleanup = (ZoneCleanup){zone->cleanups, clean, first, second};
    zone->cleanups = cleanup;
    lock_release(&memory_lock);
}

Zone *zone_take_dead(void) {
    Zone *dead = NULL;
    lock_acquire(&memory_lock);
    for (ZoneKind kind = 0; kind < ZONE_KIND_COUNT; kind++) {
        for (Zone **link = &zones[kind], *zone; (zone = *link) != NULL;) {
            if (LOAD_ACQUIRE(zone->is_dead)) {
                STORE_RELEASE(*link, zone->next);
                zone->next_marked = dead;
                dead = zone;
            } else {
                link = &zone->next;
            }
        }
    }
    lock_release(&memory_lock);
    return dead;
}

// The pages of a large chunk go back to the system. Code is shared memory, which only MADV_REMOVE empties.
static void recycle(const ZoneChunk *chunk) {
    bool is_code = chunk->range == REGION_TRANSIENT_CODE;
    void *bytes = is_code ? region_writable(chunk->start) : (void *)chunk->start;
    set_owner(chunk, ZONE_FREE);
    if (chunk->size < LARGEST_SHARED_CHUNK || madvise(bytes, chunk->size, is_code ? MADV_REMOVE : MADV_DONTNEED) != 0)
        memset(bytes, 0, chunk->size);
    lock_acquire(&memory_lock);
    AddressList *list = free_list(chunk->range, chunk->size);
    LIST_PUSH(&free_list_arena, *list, chunk->start);
    lock_release(&memory_lock);
}

void zone_free(Zone *zone, void (*forget_code)(CodeAddress start, size_t size)) {
    for (const ZoneCleanup *cleanup = zone->cleanups; cleanup != NULL; cleanup = cleanup->next)
        cleanup->clean(cleanup->first, cleanup->second);
    for (const ZoneChunk *record = zone->chunks; record != NULL;) {
        ZoneChunk chunk = *record;
        record = chunk.next;
        if (chunk.range == REGION_TRANSIENT_CODE)
            forget_code(chunk.start, chunk.size);
        if (chunk.range == REGION_IMAGES)
            munmap((void *)chunk.start, chunk.size);
        else
            recycle(&chunk);
    }
}
