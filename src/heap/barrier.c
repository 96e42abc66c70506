// The write barrier for C code. A thread may be stopped anywhere in here: each value stays in a register, and so in
// place, from before its store until after its card is marked. A long move defers stops instead.
#include "heap/space.h"
#include "threads/suspend.h"

// From the first size on, dirtying every card is cheaper than testing every word. The second bounds a deferred stop.
enum { LONG_MOVE_SIZE = 256, PIECE_SIZE = 16 << 10 };

// From this size on, the wider registers repay the call that they need.
enum { WIDE_SIZE = 128 };

typedef uintptr_t WordPair __attribute__((vector_size(16), aligned(8)));
typedef uintptr_t WordQuad __attribute__((vector_size(32), aligned(8)));

static inline bool is_worth_quads(size_t size) {
    return size >= WIDE_SIZE && __builtin_cpu_supports("avx");
}

static inline void mark_card_if_watched(const void *old_slot, const void *value) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if ((uintptr_t)value - space.start < space.watched_size)
        *card_of(old_slot) = 1;
    keep_alive(value);
}

void heap_barrier(Object **slot, Object *value) {
    if (is_old(slot))
        mark_card_if_watched(slot, value);
}

void heap_store(Object **slot, Object *value) {
    STORE_RELEASE(*slot, value);
    heap_barrier(slot, value);
}

static inline void move_word_to_old(void *volatile *to, void *const volatile *from) {
    void *value = *from;
    *to = value;
    mark_card_if_watched((const void *)to, value);
}

// Volatile, so that the compiler does not turn these loops into calls that may copy by bytes.
static inline void move_pair(volatile char *to, const volatile char *from) {
    *(volatile WordPair *)to = *(const volatile WordPair *)from;
}

static inline void move_word(volatile char *to, const volatile char *from) {
    *(volatile uintptr_t *)to = *(const volatile uintptr_t *)from;
}

static inline void move_pairs(char *to, const char *from, size_t size, bool goes_forwards) {
    if (goes_forwards) {
        size_t offset = 0;
#pragma GCC unroll 4
        for (; offset + 16 <= size; offset += 16)
            move_pair(to + offset, from + offset);
        if (offset < size)
            move_word(to + offset, from + offset);
    } else {
#pragma GCC unroll 4
        for (; size >= 16; size -= 16)
            move_pair(to + size - 16, from + size - 16);
        if (size != 0)
            move_word(to, from);
    }
}

// The quads are stored at multiples of their size, with pairs and words at either end.
__attribute__((target("avx"))) static void move_quads(char *to, const char *from, size_t size, bool goes_forwards) {
    size_t start = -(uintptr_t)to % sizeof(WordQuad) / 8 * 8, end = size - (size - start) % sizeof(WordQuad);
    if (goes_forwards) {
        move_pairs(to, from, start, true);
#pragma GCC unroll 4
        for (size_t offset = start; offset < end; offset += sizeof(WordQuad))
            *(volatile WordQuad *)(to + offset) = *(const volatile WordQuad *)(from + offset);
        move_pairs(to + end, from + end, size - end, true);
    } else {
        move_pairs(to + end, from + end, size - end, false);
#pragma GCC unroll 4
        for (size_t offset = end; offset > start; offset -= sizeof(WordQuad))
            ((volatile WordQuad *)(to + offset))[-1] = ((const volatile WordQuad *)(from + offset))[-1];
        move_pairs(to, from, start, false);
    }
}

static inline void move_without_barrier(char *to, const char *from, size_t size, bool goes_forwards) {
    if (is_worth_quads(size))
        move_quads(to, from, size, goes_forwards);
    else
        move_pairs(to, from, size, goes_forwards);
}

static void dirty_cards(const void *start, size_t size) {
    uint8_t *first = card_of(start);
    memset(first, 1, card_of((const char *)start + size - 1) - first + 1);
}

static void move_pieces_to_old(char *to, const char *from, size_t size, bool goes_forwards) {
    Thread *thread = current_thread;
    for (size_t done = 0; done < size; done += PIECE_SIZE) {
        size_t piece = MINIMUM(size - done, PIECE_SIZE), offset = goes_forwards ? done : size - done - piece;
        thread_defer_stop(thread);
        move_without_barrier(to + offset, from + offset, piece, goes_forwards);
        dirty_cards(to + offset, piece);
        thread_allow_stop(thread);
    }
}

static inline void move_words(char *to, const char *from, size_t size, bool goes_forwards) {
    if (!is_old(to)) {
        move_without_barrier(to, from, size, goes_forwards);
    } else if (size >= LONG_MOVE_SIZE) {
        move_pieces_to_old(to, from, size, goes_forwards);
    } else {
        for (size_t done = 0; done < size; done += 8) {
            size_t offset = goes_forwards ? done : size - done - 8;
            move_word_to_old((void **)(to + offset), (void *const *)(from + offset));
        }
    }
}

void heap_move_with_references(void *destination, const void *source, size_t size) {
    char *to = destination;
    const char *from = source;
    size_t whole = size / 8 * 8;
    bool goes_forwards = (uintptr_t)to - (uintptr_t)from >= size;
    if (goes_forwards)
        move_words(to, from, whole, true);
    if (UNLIKELY(whole != size))
        memmove(to + whole, from + whole, size - whole);
    if (!goes_forwards)
        move_words(to, from, whole, false);
    // The compiler may have turned one pointer into its distance from the other.
    keep_alive(destination);
    keep_alive(source);
}

// The first and the last store overlap those between.
__attribute__((target("avx"))) static void fill_quads(char *to, size_t size, uintptr_t word) {
    WordQuad quad = {word, word, word, word};
    *(volatile WordQuad *)to = quad;
    *(volatile WordQuad *)(to + size - sizeof quad) = quad;
#pragma GCC unroll 4
    for (size_t offset = -(uintptr_t)to % sizeof quad; offset + sizeof quad <= size; offset += sizeof quad)
        *(volatile WordQuad *)(to + offset) = quad;
}

static inline void fill_words(char *to, size_t count, uintptr_t word) {
    size_t size = count * sizeof word;
    if (is_worth_quads(size)) {
        fill_quads(to, size, word);
        return;
    }
    for (size_t offset = count % 2 * sizeof word; offset < size; offset += sizeof(WordPair))
        *(volatile WordPair *)(to + offset) = (WordPair){word, word};
    if (count != 0)
        *(volatile uintptr_t *)to = word;
}

void heap_clear_words(void *destination, size_t count) {
    fill_words(destination, count, 0);
    keep_alive(destination);
}

void heap_fill_references(Object **slots, size_t count, Object *value) {
    fill_words((char *)slots, count, (uintptr_t)value);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (count != 0 && is_old(slots) && (uintptr_t)value - space.start < space.watched_size)
        dirty_cards(slots, count * sizeof *slots);
    keep_alive(slots);
    keep_alive(value);
}
