#include "heap/space.h"

#include "base/address_space.h"
#include "base/statistics.h"
#include "heap/handle_table.h"
#include "heap/old.h"
#include "heap/trace.h"
#include "heap/young.h"

#include <sys/mman.h>

#define LARGEST_OLD_SIZE ((size_t)512 << 30)

Space space = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
HeapHooks heap_hooks;

void space_use_huge_pages(uintptr_t start, size_t size) {
    // A kernel without them refuses, which changes only the speed.
    madvise((void *)(start + SMALL_PAGE_PREFIX), size - SMALL_PAGE_PREFIX, MADV_HUGEPAGE);
}

void *space_reserve_table(size_t *capacity, size_t entry_size, size_t divisor, const char *purpose) {
    *capacity = address_space_share(*capacity * entry_size, divisor) / entry_size;
    return reserve_memory(*capacity * entry_size, purpose);
}

static void reserve_stacks(void) {
    size_t size = space.young_capacity + space_marker_stack_size();
    space.slot_stack = reserve_memory(size, "the collector's stacks");
    space.task_stack = (char *)space.slot_stack + space.young_capacity;
}

uint64_t *space_reserve_bitmap(size_t size) {
    size_t unused_words = (YOUNG_SIZE - space.young_capacity) / CARD_SIZE;
    uint64_t *words = reserve_memory((size / CARD_SIZE - unused_words) * sizeof *words, "the heap's bitmaps");
    return (uint64_t *)((uintptr_t)words - unused_words * sizeof *words);
}

static void set_barrier_constants(Thread *thread) {
    thread->young_start = space.start;
    thread->young_size = space.watched_size;
    thread->old_start = space.old_start;
    thread->old_size = space.old_size;
    thread->cards = (uintptr_t)space.cards;
}

static void reserve_spaces(void) {
    enum { OLD_OFFSET = HUGE_PAGE_SIZE - SMALL_PAGE_PREFIX, YOUNG_GRANULE = 16 * HUGE_PAGE_SIZE };
    size_t old_size = address_space_share(LARGEST_OLD_SIZE, OLD_DIVISOR);
    space.young_capacity = align_up(address_space_share(YOUNG_SIZE, YOUNG_DIVISOR), YOUNG_GRANULE);
    space.start = reserve_around_boundary(space.young_capacity, old_size, YOUNG_SIZE, "the heap") - YOUNG_SIZE;
    space.size = YOUNG_SIZE + old_size;
    space.old_start = space.start + YOUNG_SIZE + OLD_OFFSET;
    space.old_size = old_size - OLD_OFFSET;
}

void heap_initialize(void) {
    space.start_time = clock_now();
    reserve_spaces();
    space.starts = space_reserve_bitmap(space.size);
    space.marks = space_reserve_bitmap(space.size);
    size_t card_count = space.old_size / CARD_SIZE;
    space.cards = reserve_memory(2 * card_count, "the heap's cards");
    space.stale_cards = space.cards + card_count;
    space.watched_size = YOUNG_SIZE;
    reserve_stacks();
    young_initialize();
    old_initialize();
    handles_initialize();
    sync_blocks_initialize();
    heap_verify_initialize();
    thread_hooks.attached = set_barrier_constants;
}

void heap_set_inherited(bool is_inherited) {
    madvise((void *)space.start, space.size, is_inherited ? MADV_DOFORK : MADV_DONTFORK);
}
