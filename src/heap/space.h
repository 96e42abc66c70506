// space.h: the heap's address range, its side tables, and how the collector reads objects. Private to the heap.
//
// One reservation holds the young space, which ends an aligned 4 GB and mostly fills it, and then the old space.
//
// Invariants:
//   - Outside a collection, all of the heap's records change under the heap lock. The collector holds that lock from
//     before it stops the other threads, so it finds none of them half changed.
//   - All that a collection needs is reserved at the start. It does without the threads that the system refuses.
//   - A slot of an old object that refers to a young object lies in a dirty card, unless that object is settled (see
//     young.h), or a thread is between the store and its barrier.
#pragma once

#include "heap/heap.h"
#include "threads/thread.h"

#define YOUNG_SIZE ((size_t)1 << 32)

enum {
    // Each part of the heap starts this far before its first huge page, so a small program touches none.
    SMALL_PAGE_PREFIX = 256 << 10,
    CARD_SIZE = 1 << HEAP_CARD_SHIFT, // Also what one word of a bitmap covers.
    CACHE_LINE_SIZE = 64,
    SHARING_DISTANCE = 128, // Keeps what one thread writes from slowing another's reads.
    POISON = 0xDB,          // Fills freed memory when the heap is verified.
};

// A Type's address is a multiple of 8, so during a collection the header's low bits can hold these.
enum {
    HEADER_FORWARDED = 1, // The rest of the header is the copy's address.
    HEADER_STAYS = 2,     // A young object that this collection does not move.
    HEADER_SETTLED = 4,   // And one that needs no cards.
    HEADER_FLAGS = 7,
};

typedef struct {
    uintptr_t start;
    size_t size;
    size_t young_capacity; // What is mapped of the young space.
    uintptr_t old_start;
    size_t old_size;
    uint8_t *cards, *stale_cards; // The second is for background.h.
    size_t watched_size;          // The write barrier dirties cards for references this far from `start`.
    // A bit for each 8 bytes of the whole range. `starts` has the old objects that the last full collection kept or
    // that came later. `marks` is empty outside a full collection, at whose end the two change places.
    uint64_t *starts, *marks;
    // The collector's work that is still to do: a minor collection's, with a word for each slot of the young space, and
    // that of a marking, blocking or in the background.
    void *slot_stack, *task_stack;
    uint64_t start_time;
    _Alignas(SHARING_DISTANCE) pthread_mutex_t lock;
} Space;

extern Space space;

static inline void heap_lock(void) {
    pthread_mutex_lock(&space.lock);
}

static inline void heap_unlock(void) {
    pthread_mutex_unlock(&space.lock);
}

// What each part takes of a limited address space, as divisors for address_space_share.
enum { OLD_DIVISOR = 4, YOUNG_DIVISOR = 32, HANDLES_DIVISOR = 64, TABLE_DIVISOR = 128 };

// A zeroed table of up to `*capacity` entries, which is reduced if address space is short.
void *space_reserve_table(size_t *capacity, size_t entry_size, size_t divisor, const char *purpose);
// A bitmap for the first `size` bytes of the heap's range.
uint64_t *space_reserve_bitmap(size_t size);

// Asks for huge pages after the prefix of a part of the heap.
void space_use_huge_pages(uintptr_t start, size_t size);

// A word for each object of a heap at its limit, which is half the range: one takes two words, and the reference to it
// a third.
static inline size_t space_marker_stack_size(void) {
    return (space.size - YOUNG_SIZE) / 4;
}

static inline bool is_in_heap(const void *address) {
    return (uintptr_t)address - space.start < space.size;
}

static inline bool is_young(const void *address) {
    return (uintptr_t)address - space.start < YOUNG_SIZE;
}

static inline bool is_old(const void *address) {
    return (uintptr_t)address - space.old_start < space.old_size;
}

static inline size_t card_index(const void *old_address) {
    return ((uintptr_t)old_address - space.old_start) >> HEAP_CARD_SHIFT;
}

static inline uint8_t *card_of(const void *old_address) {
    return &space.cards[card_index(old_address)];
}

static inline uint64_t *bitmap_word(uint64_t *bitmap, const void *address) {
    return &bitmap[((uintptr_t)address - space.start) / CARD_SIZE];
}

static inline uint64_t bitmap_bit(const void *address) {
    return (uint64_t)1 << ((uintptr_t)address / 8 % 64);
}

// Returns the card's memory.
static inline char *prefetch_card(size_t index, uint64_t *bitmap) {
    char *card = (char *)space.old_start + index * CARD_SIZE;
    __builtin_prefetch(bitmap_word(bitmap, card));
    for (int offset = 0; offset < CARD_SIZE; offset += CACHE_LINE_SIZE)
        __builtin_prefetch(card + offset);
    return card;
}

static inline bool is_marked(const Object *object) {
    return (*bitmap_word(space.marks, object) & bitmap_bit(object)) != 0;
}

static inline uint64_t *header_word(const Object *object) {
    return (uint64_t *)object;
}

static inline const Type *header_type(uint64_t header) {
    return (const Type *)(uintptr_t)((uint32_t)header & ~HEADER_FLAGS);
}

static inline Object *header_copy(uint64_t header) {
    return (Object *)(header - HEADER_FORWARDED);
}

static inline bool has_elements(const Type *type) {
    return (type->flags & TYPE_FLAG_HAS_ELEMENT_SIZE) != 0;
}

static inline size_t element_size(const Type *type) {
    return type->flags & 0xFFFF;
}

static inline size_t element_count(const Object *object) {
    return ((const Array *)object)->length;
}

static inline size_t size_with_type(const Object *object, const Type *type) {
    return has_elements(type) ? array_allocation_size(type, element_count(object)) : type->allocation_size;
}

static inline size_t object_size(const Object *object) {
    return size_with_type(object, header_type(*header_word(object)));
}

// Most objects are small, and two or four overlapping moves beat a call.
static inline void copy_object(char *to, const char *from, size_t size) {
    if (size <= 32) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size <= 64) {
        memcpy(to, from, 32);
        memcpy(to + size - 32, from + size - 32, 32);
    } else {
        memcpy(to, from, size);
    }
}

// These visit slots last to first, so that a stack gives them back in order. They are inlined with their visitor.
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

ALWAYS_INLINE void visit_slots_at(char *fields, const Type *type, SlotVisitor *visit, void *context) {
    const uint32_t *offsets = type->reference_offsets;
    for (uint32_t index = type->reference_count; index-- > 0;)
        visit((Object **)(fields + offsets[index]), context);
}

ALWAYS_INLINE void visit_element_slots(Object *array, const Type *type, size_t first, size_t end, SlotVisitor *visit,
                                       void *context) {
    char *data = (char *)array + type->allocation_size;
    size_t stride = element_size(type);
    if (stride == sizeof(Object *)) {
        for (size_t index = end; index-- > first;)
            visit((Object **)data + index, context);
    } else {
        for (size_t index = end; index-- > first;)
            visit_slots_at(data + index * stride, type, visit, context);
    }
}

ALWAYS_INLINE void visit_slots(Object *object, const Type *type, SlotVisitor *visit, void *context) {
    if (!has_elements(type))
        visit_slots_at(object_fields(object), type, visit, context);
    else if (type->reference_count != 0)
        visit_element_slots(object, type, 0, element_count(object), visit, context);
}
