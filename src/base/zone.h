// zone.h: transient memory that is freed together, once the collector finds it unused: what a collectible load context,
// a RunAndCollect assembly or a DynamicMethod has loaded and compiled. A NULL zone stands for memory that stays.
//
// Invariants:
//   - What is allocated beside a record of a zone, or beside the Zone itself, lies in that zone. A record with several
//     owners, such as an instantiation, lies in the newest of their zones, and that zone depends on the others.
//   - A record refers only to memory that stays, to its own zone, and to zones that its own keeps alive. Any other
//     reference is a hint that is never followed, or is withdrawn by zone_on_release: freed addresses are used again.
//   - Only attached threads touch a zone. A word on such a thread's stack that points into a zone keeps it alive.
#pragma once

#include "base/region.h"
#include "base/table.h"

// Each takes the place of a permanent table, for the entries that name something in the zone.
typedef enum {
    ZONE_TYPES,
    ZONE_MEMBERS,
    ZONE_SIGNATURES,
    ZONE_DISPATCHES,
    ZONE_STUBS,
    ZONE_SELECTORS,
    ZONE_CLASSES, // The address of every type that an object can have.
    ZONE_TABLE_COUNT,
} ZoneTable;

// A plain zone holds no references to objects, so minor collections pass over it.
typedef enum { ZONE_PLAIN, ZONE_WITH_ROOTS, ZONE_KIND_COUNT } ZoneKind;

typedef struct {
    uintptr_t next, end;
} ZoneSpace;

typedef struct ZoneChunk {
    struct ZoneChunk *next;
    uintptr_t start;
    uint32_t size;
    RegionRange range; // REGION_IMAGES stands for an adopted mapping.
} ZoneChunk;

typedef struct Zone Zone;
struct Zone {
    Zone *next; // Among the zones of its kind.
    uint64_t serial;
    size_t size;
    Table dependencies; // From a zone's address to the same.
    Table tables[ZONE_TABLE_COUNT];
    ZoneSpace data, code;
    ZoneChunk *chunks;
    struct ZoneCleanup *cleanups;

    // The collector's.
    Zone *next_marked;
    uint32_t marked_round;
    bool is_held; // Alive, whatever refers to it.
    bool is_dead;
    struct Object *keeper;    // An object inside the zone, for managed code to keep it alive by.
    struct Handle *companion; // Weak: the object without which a stack trace cannot name the zone's method, or NULL.

    struct ReferenceChunk *static_references, *thread_static_references;
    ZoneSpace stubs; // The block that entry stubs are cut from.
};

enum { ZONE_GRANULE = 256, ZONE_FREE = 1 };

// For each granule of the transient ranges: the address of its zone, ZONE_FREE, or zero if it has never been a zone's.
// The span is their size, but zero until the first zone is made.
extern uint32_t *zone_owners;
extern size_t zone_span;

static inline bool zones_exist(void) {
    return LOAD_ACQUIRE(zone_span) != 0;
}

static inline uint32_t zone_owner_at(uintptr_t address) {
    size_t offset = address - region_transient_start;
    return UNLIKELY(offset < LOAD_ACQUIRE(zone_span)) ? LOAD_ACQUIRE(zone_owners[offset / ZONE_GRANULE]) : 0;
}

// The zone that holds a record or some code; NULL for any other address.
static inline Zone *zone_of(const void *address) {
    return (Zone *)(uintptr_t)(zone_owner_at((uintptr_t)address) & ~(uint32_t)ZONE_FREE);
}

// The table for a record that lies beside `owner`.
static inline Table *table_beside(const void *owner, ZoneTable which, Table *permanent) {
    Zone *zone = zone_of(owner);
    return LIKELY(zone == NULL) ? permanent : &zone->tables[which];
}

Zone *zone_create(ZoneKind kind);
// The first zone of a kind, dead ones included; follow `next`. For a collection.
Zone *zone_list(ZoneKind kind);

// Keeps the zone of `needed` alive for as long as the record lives: for good, if that has no zone.
void record_needs(const void *record, const void *needed);
// Whether `needed` is permanent, the zone itself, or one of its direct dependencies. It does not read `needed`.
bool zone_covers(const Zone *zone, const Zone *needed);

// Has the function called once the zone is dead, before its memory is freed.
typedef void ZoneCleaner(uintptr_t first, uintptr_t second);
void zone_on_release(Zone *zone, ZoneCleaner *clean, uintptr_t first, uintptr_t second);

// Unlists the dead zones, and returns them linked by `next_marked`.
Zone *zone_take_dead(void);
// Frees such a zone. `forget_code` is told each range of code first.
void zone_free(Zone *zone, void (*forget_code)(CodeAddress start, size_t size));

// As region_allocate, for either transient range. It serves region_beside and code_allocate.
void *zone_allocate(Zone *zone, RegionRange range, size_t size, size_t alignment);
// Has some mapped pages unmapped with the zone.
void zone_adopt_mapping(Zone *zone, const void *start, size_t size);
