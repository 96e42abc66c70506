// The write barrier for C code. A thread may be stopped anywhere in here: each value stays in a register, and so in
// place, from before its store until after its card is marked.
#include "heap/space.h"

typedef uintptr_t WordPair __attribute__((vector_size(16), aligned(8)));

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

static void move_forwards(char *to, const char *from, size_t size) {
    size_t offset = 0;
    if (is_old(to)) {
        for (; offset < size; offset += 8)
            move_word_to_old((void **)(to + offset), (void *const *)(from + offset));
        return;
    }
    for (; offset + 16 <= size; offset += 16)
        move_pair(to + offset, from + offset);
    if (offset < size)
        move_word(to + offset, from + offset);
}

static void move_backwards(char *to, const char *from, size_t size) {
    if (is_old(to)) {
        for (; size != 0; size -= 8)
            move_word_to_old((void **)(to + size - 8), (void *const *)(from + size - 8));
        return;
    }
    for (; size >= 16; size -= 16)
        move_pair(to + size - 16, from + size - 16);
    if (size != 0)
        move_word(to, from);
}

void heap_move_with_references(void *destination, const void *source, size_t size) {
    char *to = destination;
    const char *from = source;
    size_t whole = size / 8 * 8;
    bool goes_forwards = (uintptr_t)to - (uintptr_t)from >= size;
    if (goes_forwards)
        move_forwards(to, from, whole);
    if (UNLIKELY(whole != size))
        memmove(to + whole, from + whole, size - whole);
    if (!goes_forwards)
        move_backwards(to, from, whole);
    // The compiler may have turned one pointer into its distance from the other.
    keep_alive(destination);
    keep_alive(source);
}

void heap_clear_with_references(void *destination, size_t size) {
    char *to = destination;
    size_t offset = 0;
    for (; offset + 16 <= size; offset += 16)
        *(volatile WordPair *)(to + offset) = (WordPair){0, 0};
    for (; offset + 8 <= size; offset += 8)
        *(volatile uintptr_t *)(to + offset) = 0;
    if (UNLIKELY(offset != size))
        memset(to + offset, 0, size - offset);
    keep_alive(destination);
}
