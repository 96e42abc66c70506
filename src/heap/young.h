// young.h: the young space. Threads allocate in eden; what survives a collection there is copied to one of two survivor
// areas, or promoted to the old space.
//
// An object that is pinned during a collection stays where it is, as a *resident*, and allocation goes around it. If
// that happens twice it is *settled*: it counts as old, is a root of every minor collection, and references to it need
// no cards. Without that, one long-lived local that many old objects refer to would keep all their cards dirty. A full
// collection unsettles the residents that are no longer pinned.
//
// Invariants:
//   - An area is handed out in chunks, in ascending order. A chunk holds no resident, and is a sequence of objects up
//     to its end or to a zero header. That is how a conservative pointer finds its object.
#pragma once

#include "heap/space.h"

typedef struct {
    char *start, *end;
} Chunk;

typedef struct {
    char *start, *end;
    char *origin; // Where the first chunk is sought.
    char *next;
    char *untouched;        // From here on the memory is zero.
    uint32_t next_resident; // The first at or after `next`.
    uint32_t chunk_count;
    Chunk *chunks;
    size_t used; // The bytes of its chunks.
} Area;

typedef struct {
    Object *object;
    uint32_t size;
    bool is_pinned; // In the latest collection.
    bool is_settled;
} Resident;

typedef struct {
    Area eden, survivor_areas[2];
    Area *survivors; // Holds the latest collection's copies.
    Area *spare;
    Resident *residents; // Ascending.
    uint32_t resident_count;
} Young;

extern Young young;

void young_initialize(void);

// Between `minimum` and `preferred` bytes, not zeroed. Both ends are NULL if the area is full.
Chunk area_take(Area *area, size_t minimum, size_t preferred);
// Gives back the memory of an area beyond its first `kept` bytes.
void area_trim(Area *area, size_t kept);
// Visits the objects in an area's chunks. None may be forwarded.
void area_visit_objects(const Area *area, void (*visit)(Object *object));

// A collection notes every address that pins, and then begins. That finds the residents, flags their headers, and makes
// the spare area, empty, the survivors'.
void young_note_pin(uintptr_t address);
void young_begin_collection(void);
// Once everything has been copied out: empties eden and the former survivor area.
void young_end_copying(void);
// Takes the flags off the headers.
void young_end_collection(void);

// For a full collection, which has dirtied the cards of the references to a resident, or found it dead.
void young_unsettle(Resident *resident);
// A dead young object stays until the next minor collection, where a stale word on a stack may yet pin it. Its
// references would dangle by then.
void young_clear_references(Object *object);

// The resident that contains an address, or NULL.
const Resident *young_find_resident(const void *address);
// Visits the survivors and the residents: every young object outside eden's chunks.
void young_visit_objects(void (*visit)(Object *object));
