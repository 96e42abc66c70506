// The low ranges are one contiguous reservation with the two code ranges last. Those are shared memory that is mapped
// twice: executable in the reservation, and writable at an address that the kernel picks. It is anonymous, not a memfd,
// because perf reads a map file only for anonymous code.
#include "base/region.h"

#include "base/address_space.h"
#include "base/lock.h"
#include "base/region_layout.h"
#include "base/zone.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/random.h>

enum {
    LOWEST_BASE = 16 * MEGABYTE,
    BASE_ALIGNMENT = 2 * MEGABYTE,
    PLACEMENT_ATTEMPTS = 32,
    MOST_HALVINGS = 3,
    // Of a limited address space.
    LOW_RANGES_DIVISOR = 4,
    IMAGES_DIVISOR = 8,
    // One system call populates this much, in place of a fault for each page.
    POPULATE_STEP = 64 * 1024,
    // A data range that has grown this much in one run goes on in huge pages, wasting at most one.
    GROWTH_BEFORE_HUGE_PAGES = 4 * MEGABYTE,
    INITIAL_VALUES_PER_CHUNK = 255,
};
#define LOW_LIMIT ((uintptr_t)1 << 31)
// Images go between 32 and 48 TB: above AddressSanitizer's shadow, and below programs, libraries and stacks.
#define LOWEST_IMAGE_BASE ((uintptr_t)1 << 45)
#define IMAGE_BASE_SPREAD ((uintptr_t)1 << 44)

#define AS_CAPACITY(name, megabytes) (size_t)(megabytes) * MEGABYTE,
static size_t capacities[REGION_COUNT] = {REGION_RANGES(AS_CAPACITY)};
#undef AS_CAPACITY
#define AS_NAME(name, megabytes) #name,
static const char *const range_names[REGION_COUNT] = {REGION_RANGES(AS_NAME)};
#undef AS_NAME

typedef struct Root {
    struct Root *next;
    const char *name;
    void *block;
} Root;

typedef struct InitialValues {
    struct InitialValues *next;
    size_t count;
    struct {
        uintptr_t *word, value;
    } entries[INITIAL_VALUES_PER_CHUNK];
} InitialValues;

// The first thing in the saved data. Both lists have their newest entry first.
typedef struct {
    Root *roots;
    InitialValues *initial_values;
} Directory;

uintptr_t region_transient_start, region_transient_size;

static RegionLayout layout;
static size_t populated[REGION_COUNT], restored[REGION_COUNT];
static uintptr_t writable_distance; // From a code address to its writable twin.
static bool saving_is_forbidden;
static Lock directory_lock;

static Directory *directory(void) {
    return (Directory *)layout.start[REGION_SAVED_DATA];
}

static size_t total_capacity(RegionRange first, RegionRange end) {
    size_t total = 0;
    for (RegionRange range = first; range < end; range++)
        total += capacities[range];
    return total;
}

static bool is_code(RegionRange range) {
    return range == REGION_SAVED_CODE || range == REGION_TRANSIENT_CODE;
}

static bool reserve_at(uintptr_t address, size_t size, int protection) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    void *memory = mmap((void *)address, size, protection, flags, -1, 0);
    if (memory != MAP_FAILED && (uintptr_t)memory != address)
        munmap(memory, size);
    return (uintptr_t)memory == address;
}

static void map_code_views(void) {
    size_t size = total_capacity(REGION_TRANSIENT_CODE, REGION_IMAGES);
    void *code = (void *)layout.start[REGION_TRANSIENT_CODE];
    void *writable = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    // With an old size of zero, mremap makes a second mapping of the same pages.
    if (writable == MAP_FAILED || mremap(writable, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, code) != code ||
        mprotect(code, size, PROT_READ | PROT_EXEC) != 0)
        fatal("cannot map memory for code: %s", strerror(errno));
    writable_distance = (uintptr_t)writable - (uintptr_t)code;
}

static bool reserve(uintptr_t base, uintptr_t image_base) {
    size_t low_size = total_capacity(REGION_SAVED_DATA, REGION_IMAGES);
    if (!reserve_at(base, low_size, PROT_READ | PROT_WRITE))
        return false;
    if (!reserve_at(image_base, capacities[REGION_IMAGES], PROT_NONE)) {
        munmap((void *)base, low_size);
        return false;
    }
    for (RegionRange range = 0; range < REGION_IMAGES; range++)
        layout.start[range] = base + total_capacity(REGION_SAVED_DATA, range);
    layout.start[REGION_IMAGES] = image_base;
    region_transient_start = layout.start[REGION_TRANSIENT_DATA];
    region_transient_size = total_capacity(REGION_TRANSIENT_DATA, REGION_SAVED_CODE);
    map_code_views();
    return true;
}

void region_release(void) {
    munmap(region_writable(layout.start[REGION_TRANSIENT_CODE]), total_capacity(REGION_TRANSIENT_CODE, REGION_IMAGES));
    munmap((void *)layout.start[REGION_SAVED_DATA], total_capacity(REGION_SAVED_DATA, REGION_IMAGES));
    munmap((void *)layout.start[REGION_IMAGES], capacities[REGION_IMAGES]);
    layout = (RegionLayout){0};
    memset(populated, 0, sizeof populated);
    memset(restored, 0, sizeof restored);
}

bool region_holds_images(void) {
    return capacities[REGION_IMAGES] > SYSTEM_PAGE_SIZE;
}

// Returns whether the ranges are smaller than usual, which a cache file could not say. That for images is the first not
// to fit, and it is only there for the cache.
static bool shrink_to_address_space(void) {
    for (;;) {
        size_t size = total_capacity(REGION_SAVED_DATA, REGION_IMAGES);
        if (address_space_share(size, LOW_RANGES_DIVISOR) == size)
            break;
        for (RegionRange range = 0; range < REGION_IMAGES; range++)
            capacities[range] /= 2;
    }
    if (address_space_share(capacities[REGION_IMAGES], IMAGES_DIVISOR) == capacities[REGION_IMAGES] &&
        region_holds_images())
        return false;
    capacities[REGION_IMAGES] = SYSTEM_PAGE_SIZE;
    return true;
}

static bool reserve_at_random(void) {
    uintptr_t spread = LOW_LIMIT - LOWEST_BASE - total_capacity(REGION_SAVED_DATA, REGION_IMAGES);
    for (int attempt = 0; attempt < PLACEMENT_ATTEMPTS; attempt++) {
        uintptr_t draws[2];
        if (getrandom(draws, sizeof draws, 0) != (ssize_t)sizeof draws)
            fatal("cannot draw a random address: %s", strerror(errno));
        uintptr_t mask = ~(uintptr_t)(BASE_ALIGNMENT - 1);
        if (reserve(LOWEST_BASE + (draws[0] % spread & mask),
                    LOWEST_IMAGE_BASE + (draws[1] % IMAGE_BASE_SPREAD & mask)))
            return true;
    }
    return false;
}

// A host that is not position-independent has its program, and a heap at a random place, in the low 2 GB. The ranges
// then shrink to fit the largest gap, and a cache file could not say so.
void region_initialize(void) {
    if (shrink_to_address_space())
        region_forbid_saving();
    for (int halvings = 0; !reserve_at_random(); halvings++) {
        if (halvings == MOST_HALVINGS)
            fatal("cannot reserve address space below 2 GB: %s; check `ulimit -v`", strerror(errno));
        for (RegionRange range = 0; range < REGION_IMAGES; range++)
            capacities[range] /= 2;
        region_forbid_saving();
    }
    (void)SAVED_NEW(Directory);
}

static bool map_saved_range(RegionRange range, size_t size, int protection, int file, off_t offset) {
    void *start = (void *)layout.start[range];
    return size == 0 || mmap(start, size, protection, MAP_PRIVATE | MAP_FIXED, file, offset) == start;
}

// Oldest first, so that the last value given to a word wins.
static void apply_initial_values(void) {
    size_t chunk_count = 0;
    for (const InitialValues *chunk = directory()->initial_values; chunk != NULL; chunk = chunk->next)
        chunk_count++;
    const InitialValues *chunks[chunk_count + 1];
    size_t filled = 0;
    for (const InitialValues *chunk = directory()->initial_values; chunk != NULL; chunk = chunk->next)
        chunks[filled++] = chunk;
    while (filled > 0) {
        const InitialValues *chunk = chunks[--filled];
        for (size_t index = 0; index < chunk->count; index++)
            *chunk->entries[index].word = chunk->entries[index].value;
    }
}

bool region_restore(const RegionLayout *saved, int file, off_t data_offset, off_t code_offset) {
    if (shrink_to_address_space() || !reserve(saved->start[REGION_SAVED_DATA], saved->start[REGION_IMAGES]))
        return false;
    // The file's code has no writable twin, so new code starts on a fresh page.
    size_t data_size = align_up(saved->used[REGION_SAVED_DATA], SYSTEM_PAGE_SIZE);
    size_t code_size = align_up(saved->used[REGION_SAVED_CODE], SYSTEM_PAGE_SIZE);
    if (!map_saved_range(REGION_SAVED_DATA, data_size, PROT_READ | PROT_WRITE, file, data_offset) ||
        !map_saved_range(REGION_SAVED_CODE, code_size, PROT_READ | PROT_EXEC, file, code_offset)) {
        region_release();
        return false;
    }
    layout.used[REGION_SAVED_DATA] = saved->used[REGION_SAVED_DATA];
    layout.used[REGION_SAVED_CODE] = code_size;
    layout.used[REGION_PER_RUN] = saved->used[REGION_PER_RUN];
    layout.used[REGION_IMAGES] = saved->used[REGION_IMAGES];
    // A run from a cache adds little, so the first step's pages are left to fault.
    for (RegionRange range = 0; range < REGION_IMAGES; range++)
        populated[range] = align_up(layout.used[range] + POPULATE_STEP, SYSTEM_PAGE_SIZE);
    memcpy(restored, layout.used, sizeof restored);
    apply_initial_values();
    return true;
}

RegionLayout region_layout(void) {
    RegionLayout copy;
    for (RegionRange range = 0; range < REGION_COUNT; range++) {
        copy.start[range] = layout.start[range];
        copy.used[range] = LOAD_ACQUIRE(layout.used[range]);
    }
    return copy;
}

// Only an optimization: a race between threads, or a kernel that refuses the advice, costs page faults at worst. The
// pages under a large allocation are skipped, because its owner may never touch them.
static void populate_ahead(RegionRange range, size_t end) {
    size_t from = (end - 1) & ~(size_t)(SYSTEM_PAGE_SIZE - 1);
    bool is_huge = !is_code(range) && from % HUGE_PAGE_SIZE == 0 && from >= restored[range] + GROWTH_BEFORE_HUGE_PAGES;
    size_t step = is_huge ? HUGE_PAGE_SIZE : POPULATE_STEP - from % POPULATE_STEP;
    size_t size = MINIMUM(step, capacities[range] - from);
    STORE_RELEASE(populated[range], from + size);
    uintptr_t address = layout.start[range] + from;
    int saved_errno = errno;
    if (is_huge)
        madvise((void *)address, size, MADV_HUGEPAGE);
    madvise(is_code(range) ? region_writable(address) : (void *)address, size, MADV_POPULATE_WRITE);
    errno = saved_errno;
}

void *region_allocate(RegionRange range, size_t size, size_t alignment) {
    if (range == REGION_IMAGES) {
        size = align_up(size, SYSTEM_PAGE_SIZE);
        alignment = MAXIMUM(alignment, (size_t)SYSTEM_PAGE_SIZE);
    }
    size_t used = __atomic_load_n(&layout.used[range], __ATOMIC_RELAXED);
    size_t offset;
    do {
        offset = align_up(used, alignment);
        if (UNLIKELY(size > capacities[range] || offset > capacities[range] - size))
            fatal("the %s range is full: its limit is %zu MB", range_names[range], capacities[range] / MEGABYTE);
    } while (!__atomic_compare_exchange_n(&layout.used[range], &used, offset + size, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    if (UNLIKELY(offset + size > LOAD_ACQUIRE(populated[range])) && range != REGION_IMAGES)
        populate_ahead(range, offset + size);
    return (void *)(layout.start[range] + offset);
}

bool region_contains(RegionRange range, uintptr_t address) {
    return address - layout.start[range] < capacities[range];
}

uintptr_t region_start(RegionRange range) {
    return layout.start[range];
}

void *region_writable(CodeAddress address) {
    return (void *)(address + writable_distance);
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

// A gap lets AddressSanitizer see where a record ends. Saved data is copied whole, so it can have none.
static void *allocate_lasting(size_t size, size_t alignment) {
    enum { GAP_SIZE = 32 };
    char *memory = region_allocate(REGION_TRANSIENT_DATA, size + GAP_SIZE, MAXIMUM(alignment, 8));
    ASAN_POISON_MEMORY_REGION(memory + size, GAP_SIZE);
    return memory;
}
#else
static void *allocate_lasting(size_t size, size_t alignment) {
    return region_allocate(REGION_TRANSIENT_DATA, size, alignment);
}
#endif

static void *allocate_transient(const void *owner, size_t size, size_t alignment) {
    Zone *zone = zone_of(owner);
    return zone != NULL ? zone_allocate(zone, REGION_TRANSIENT_DATA, size, alignment)
                        : allocate_lasting(size, alignment);
}

void *region_beside(const void *owner, size_t size, size_t alignment) {
    return is_transient(owner) ? allocate_transient(owner, size, alignment)
                               : region_allocate(REGION_SAVED_DATA, size, alignment);
}

void *region_state_beside(const void *owner, size_t size, size_t alignment) {
    return is_transient(owner) ? allocate_transient(owner, size, alignment)
                               : region_allocate(REGION_PER_RUN, size, alignment);
}

void *copy_beside(const void *owner, const void *bytes, size_t size) {
    void *copy = region_beside(owner, size, 8);
    return size == 0 ? copy : memcpy(copy, bytes, size);
}

const char *text_beside(const void *owner, const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(region_beside(owner, size, 1), text, size);
}

void *saved_copy(const void *bytes, size_t size) {
    return copy_beside(NULL, bytes, size);
}

void per_run_set_initial(uintptr_t *word, uintptr_t value) {
    STORE_RELEASE(*word, value);
    if (is_transient(word))
        return;
    ASSERT(region_contains(REGION_PER_RUN, (uintptr_t)word));
    lock_acquire(&directory_lock);
    InitialValues *chunk = directory()->initial_values;
    if (chunk == NULL || chunk->count == INITIAL_VALUES_PER_CHUNK) {
        chunk = SAVED_NEW(InitialValues);
        chunk->next = directory()->initial_values;
        directory()->initial_values = chunk;
    }
    chunk->entries[chunk->count].word = word;
    chunk->entries[chunk->count].value = value;
    chunk->count++;
    lock_release(&directory_lock);
}

void *region_root(const char *name, size_t size) {
    lock_acquire(&directory_lock);
    Root *root = directory()->roots;
    while (root != NULL && !text_equals(root->name, name))
        root = root->next;
    if (root == NULL) {
        root = SAVED_NEW(Root);
        *root = (Root){directory()->roots, text_beside(NULL, name), region_allocate(REGION_SAVED_DATA, size, 16)};
        directory()->roots = root;
    }
    lock_release(&directory_lock);
    return root->block;
}

void region_forbid_saving(void) {
    STORE_RELEASE(saving_is_forbidden, true);
}

bool region_may_be_saved(void) {
    return !LOAD_ACQUIRE(saving_is_forbidden);
}
