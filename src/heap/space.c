#include "heap/space.h"

#include "base/statistics.h"
#include "heap/handle_table.h"
#include "heap/old.h"
#include "heap/young.h"

#include <sys/mman.h>

#define LARGEST_OLD_SIZE ((size_t)512 << 30)
#define SMALLEST_OLD_SIZE ((size_t)1 << 30)

Space space = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
HeapHooks heap_hooks;

void space_use_huge_pages(uintptr_t start, size_t size) {
    // A kernel without them refuses, which changes only the speed.
    madvise((void *)(start + SMALL_PAGE_PREFIX), size - SMALL_PAGE_PREFIX, MADV_HUGEPAGE);
}

void *space_reserve_stack(void) {
    return reserve_memory(YOUNG_SIZE, "the collector's stack");
}

static void set_barrier_constants(Thread *thread) {
    thread->young_start = space.start;
    thread->young_size = space.watched_size;
    thread->old_start = space.old_start;
    thread->old_size = space.old_size;
    thread->cards = (uintptr_t)space.cards;
}

// A limit on address space (ulimit -v) makes the old space smaller. A share is left for the tables and for others.
static void reserve_spaces(void) {
    enum { OLD_OFFSET = HUGE_PAGE_SIZE - SMALL_PAGE_PREFIX };
    size_t old_size = LARGEST_OLD_SIZE;
    char *memory = try_reserve_memory(2 * YOUNG_SIZE + old_size);
    if (memory == NULL) {
        while (old_size > SMALLEST_OLD_SIZE && (memory = try_reserve_memory(4 * YOUNG_SIZE + old_size)) == NULL)
            old_size /= 2;
        if (memory != NULL)
            munmap(memory, 4 * YOUNG_SIZE + old_size);
        old_size /= 2;
        memory = reserve_memory(2 * YOUNG_SIZE + old_size, "the heap");
    }
    space.start = align_up((uintptr_t)memory, YOUNG_SIZE);
    space.size = YOUNG_SIZE + old_size;
    space.old_start = space.start + YOUNG_SIZE + OLD_OFFSET;
    space.old_size = old_size - OLD_OFFSET;
}

void heap_initialize(void) {
    space.start_time = clock_now();
    reserve_spaces();
    size_t bitmap_words = space.size / CARD_SIZE;
    space.starts = reserve_memory(bitmap_words * (2 * sizeof(uint64_t) + 2), "the heap's bitmaps");
    space.marks = space.starts + bitmap_words;
    space.cards = (uint8_t *)(space.marks + bitmap_words);
    space.stale_cards = space.cards + bitmap_words;
    space.watched_size = YOUNG_SIZE;
    young_initialize();
    old_initialize();
    handles_initialize();
    thread_hooks.attached = set_barrier_constants;
}

void heap_set_inherited(bool is_inherited) {
    madvise((void *)space.start, space.size, is_inherited ? MADV_DOFORK : MADV_DONTFORK);
}
