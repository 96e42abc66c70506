// region.h: the address ranges that hold everything the runtime loads and compiles.
//
// Invariants:
//   - All ranges but REGION_IMAGES lie below 2 GB, so their addresses fit a 32-bit immediate.
//   - A run that starts from a cache file gets the same addresses as the run that saved it. Saved data and saved code
//     may therefore point into the saved ranges, the per-run range and mapped images, and nowhere else: not at C
//     functions, C string literals, malloc memory, managed objects or the transient ranges.
//   - The per-run range starts every run as zeros, apart from the values given to per_run_set_initial.
//   - A C global that points at saved data is either a cache that can be filled again, or comes from region_root.
//   - What a later run may not have is *transient*: assemblies that the program loads or emits itself, dynamic methods,
//     and every type, member, stub and body that is built from one. Such records lie in the transient ranges, which are
//     never saved. A record is allocated *beside* its owner, and so inherits this. It inherits a zone (zone.h)
//     too, which is freed: a global table, list or cache must not keep what zone_of finds a zone for.
#pragma once

#include "base/base.h"

// Columns: name, megabytes reserved.
#define REGION_RANGES(X)   \
    X(SAVED_DATA, 448)     \
    X(PER_RUN, 320)        \
    X(TRANSIENT_DATA, 448) \
    X(TRANSIENT_CODE, 256) \
    X(SAVED_CODE, 256)     \
    X(IMAGES, 4096)

#define AS_ENUM(name, megabytes) REGION_##name,
typedef enum { REGION_RANGES(AS_ENUM) REGION_COUNT } RegionRange;
#undef AS_ENUM

// Reserves the ranges at a random base, empty. Call it, or map a cache file, before anything else here.
void region_initialize(void);

// Returns zeroed memory that is never freed. Any thread may call it; a full range is fatal. Code ranges are executable
// and not writable: write through region_writable. REGION_IMAGES gives inaccessible pages to map a file over.
void *region_allocate(RegionRange range, size_t size, size_t alignment);

// False if address space is short. Nothing is saved then, so images may lie anywhere.
bool region_holds_images(void);
bool region_contains(RegionRange range, uintptr_t address);
uintptr_t region_start(RegionRange range);

// The second, writable mapping of an address in a code range.
void *region_writable(CodeAddress address);

#define SAVED_NEW(type) ((type *)region_allocate(REGION_SAVED_DATA, sizeof(type), _Alignof(type)))
#define SAVED_ZEROED(type, count) \
    ((type *)region_allocate(REGION_SAVED_DATA, sizeof(type) * (size_t)(count), _Alignof(type)))
#define PER_RUN_NEW(type) ((type *)region_allocate(REGION_PER_RUN, sizeof(type), _Alignof(type)))
#define PER_RUN_ZEROED(type, count) \
    ((type *)region_allocate(REGION_PER_RUN, sizeof(type) * (size_t)(count), _Alignof(type)))

extern uintptr_t region_transient_start, region_transient_size;
// An owner for what is transient in its own right. NULL stands for an owner that is saved.
#define TRANSIENT_OWNER ((const void *)region_transient_start)

// Whether a record, or a code address, lies in the transient ranges.
static inline bool is_transient(const void *record) {
    return (uintptr_t)record - region_transient_start < region_transient_size;
}

// Of two transient records, the one that may be freed first; see zone.h.
const void *newer_owner(const void *first, const void *second);

// The owner of what is built from two records.
static inline const void *joint_owner(const void *first, const void *second) {
    return !is_transient(first) ? second : is_transient(second) ? newer_owner(first, second) : first;
}

// Zeroed memory for a record that lasts as long as its owner, and for the state that such a record has in each run.
void *region_beside(const void *owner, size_t size, size_t alignment);
void *region_state_beside(const void *owner, size_t size, size_t alignment);
#define NEW_BESIDE(owner, type) ((type *)region_beside(owner, sizeof(type), _Alignof(type)))
#define ZEROED_BESIDE(owner, type, count) ((type *)region_beside(owner, sizeof(type) * (size_t)(count), _Alignof(type)))
#define STATE_BESIDE(owner, type) ((type *)region_state_beside(owner, sizeof(type), _Alignof(type)))
void *copy_beside(const void *owner, const void *bytes, size_t size);
const char *text_beside(const void *owner, const char *text);

// Copies into saved data.
void *saved_copy(const void *bytes, size_t size);

// Stores `value` in a word of state, now and, unless the word is transient, at the start of every later run.
void per_run_set_initial(uintptr_t *word, uintptr_t value);

// A module's saved state: the same zero-initialized block for the same name, in this run and later ones. It searches a
// list, so keep the result in a C global.
void *region_root(const char *name, size_t size);

// Notes that saved data now refers to something that a later run will not have, so this run must not be saved.
void region_forbid_saving(void);
