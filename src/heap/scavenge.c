// The minor collection. A stack holds the slots that may still refer to objects that have not been copied, so copies
// lie in depth-first order, which is how programs mostly walk them.
#include "heap/background.h"
#include "heap/handle_table.h"
#include "heap/old.h"
#include "heap/trace.h"
#include "heap/young.h"

#include <emmintrin.h>

enum {
    SURVIVOR_CHUNK_SIZE = 32 << 10,
    LARGEST_AGED_SIZE = 8 << 10, // A larger object is copied once only.
    CARD_BATCH = 16,             // Cards whose cache misses overlap.
};

typedef struct {
    Object ***top;
    uintptr_t young_start;
} SlotStack;

static SlotStack stack;
static Bump survivor_chunk;
static size_t survivor_budget;
static ScavengeResult result;

static inline void push_if_young(Object **slot, void *context) {
    SlotStack *slots = context;
    Object *object = *slot;
    if ((uintptr_t)object - slots->young_start < YOUNG_SIZE) {
        __builtin_prefetch(object, 1);
        *slots->top++ = slot;
    }
}

static void push_root(Object **slot, UNUSED void *context) {
    result.root_count++;
    push_if_young(slot, &stack);
}

static void close_survivor_chunk(void) {
    if (survivor_chunk.next != survivor_chunk.end)
        ((Object *)survivor_chunk.next)->type = 0;
    result.aged_bytes -= survivor_chunk.end - survivor_chunk.next;
    survivor_chunk = (Bump){NULL, NULL};
}

static bool open_survivor_chunk(size_t size) {
    if (size > LARGEST_AGED_SIZE)
        return false;
    close_survivor_chunk();
    Chunk chunk = {NULL, NULL};
    if (young.survivors->used < survivor_budget)
        chunk = area_take(young.survivors, size, SURVIVOR_CHUNK_SIZE);
    if (chunk.start == NULL)
        survivor_budget = 0;
    survivor_chunk = (Bump){chunk.start, chunk.end};
    result.aged_bytes += chunk.end - chunk.start;
    return chunk.start != NULL;
}

static char *promote_slowly(size_t size) {
    char *copy = old_allocate_slowly(size);
    if (copy == NULL)
        fatal("the heap's address range is used up");
    result.large_bytes += size > HEAP_INLINE_ALLOCATION_LIMIT ? size : 0;
    old.large_bytes += size >= LARGE_OBJECT_SIZE ? size : 0;
    return copy;
}

static inline char *place_copy(const Object *object, size_t size) {
    char *copy;
    if ((const char *)object >= young.eden.end) {
        result.twice_copied_bytes += size;
    } else if (size <= (size_t)(survivor_chunk.end - survivor_chunk.next) ||
               (survivor_budget != 0 && open_survivor_chunk(size))) {
        copy = survivor_chunk.next;
        survivor_chunk.next += size;
        return copy;
    }
    if (LIKELY(size <= (size_t)(old.hole.end - old.hole.next))) {
        copy = old.hole.next;
        old.hole.next += size;
    } else {
        copy = promote_slowly(size);
    }
    old_note_start(copy);
    result.promoted_bytes += size;
    return copy;
}

static inline bool is_copy(const Object *object) {
    return (const char *)object >= young.survivors->start && (const char *)object < young.survivors->end;
}

static void copy_reachable(void) {
    SlotStack slots = stack;
    Object ***bottom = space.slot_stack;
    while (slots.top != bottom) {
        Object **slot = *--slots.top;
        Object *object = *slot;
        // A slot that was pushed twice has been updated already.
        if (UNLIKELY((uintptr_t)object - slots.young_start >= YOUNG_SIZE))
            continue;
        uint64_t header = *header_word(object);
        if ((header & HEADER_FORWARDED) != 0) {
            *slot = object = header_copy(header);
        } else if (LIKELY((header & HEADER_STAYS) == 0 && !is_copy(object))) {
            const Type *type = header_type(header);
            size_t size = size_with_type(object, type);
            char *copy = place_copy(object, size);
            copy_object(copy, (char *)object, size);
            *header_word(object) = (uintptr_t)copy + HEADER_FORWARDED;
            object = (Object *)copy;
            STORE_RELEASE(*slot, object); // The background marker may be reading.
            visit_slots(object, type, push_if_young, &slots);
        } else if ((header & HEADER_SETTLED) != 0) {
            continue;
        }
        if ((uintptr_t)object - slots.young_start < YOUNG_SIZE && is_old(slot))
            *card_of(slot) = 1;
    }
    stack = slots;
}

static bool survives(Object **slot) {
    Object *object = *slot;
    if (!is_young(object) || is_copy(object))
        return true;
    uint64_t header = *header_word(object);
    if ((header & HEADER_FORWARDED) != 0)
        *slot = header_copy(header);
    return (header & (HEADER_FORWARDED | HEADER_STAYS)) != 0;
}

// A bit for each word of a card whose upper half is that of young addresses.
static uint64_t young_looking_words(const char *card) {
    __m128i young_half = _mm_set1_epi32((int)(space.start >> 32));
    uint64_t found = 0;
#pragma GCC unroll 16
    for (int group = 0; group < CARD_SIZE / 32; group++) {
        const float *words = (const float *)(card + group * 32);
        __m128 halves = _mm_shuffle_ps(_mm_load_ps(words), _mm_load_ps(words + 4), _MM_SHUFFLE(3, 1, 3, 1));
        __m128i equal = _mm_cmpeq_epi32(_mm_castps_si128(halves), young_half);
        found |= (uint64_t)_mm_movemask_ps(_mm_castsi128_ps(equal)) << group * 4;
    }
    return found;
}

static bool has_reference_at(const Type *type, size_t offset) {
    const uint32_t *offsets = type->reference_offsets;
    uint32_t count = type->reference_count;
    for (uint32_t half; (half = count / 2) != 0; count -= half)
        offsets += offsets[half] <= offset ? half : 0;
    return count != 0 && *offsets == offset;
}

static bool is_slot_of(const Object *object, const char *address) {
    const Type *type = object_type(object);
    size_t offset = address - (const char *)object;
    if (!has_elements(type))
        return has_reference_at(type, offset - OBJECT_FIELDS_OFFSET);
    size_t stride = element_size(type), data_offset = offset - type->allocation_size;
    if (data_offset >= element_count(object) * stride)
        return false;
    return has_reference_at(type, stride == sizeof(Object *) ? 0 : data_offset % stride);
}

// Few words of a card look like young references, so testing just those is cheaper than walking its objects.
static void scan_card(char *card) {
    const char *object_end = NULL;
    Object *object = NULL;
    for (uint64_t found = young_looking_words(card); found != 0; found &= found - 1) {
        char *address = card + __builtin_ctzll(found) * 8;
        if (address >= object_end) {
            object = old_find_object(address);
            if (object == NULL)
                continue;
            object_end = (char *)object + object_size(object);
        }
        ASSERT(object != NULL);
        if (is_slot_of(object, address))
            push_if_young((Object **)address, &stack);
    }
}

// Returns the card's memory.
static char *clean_card(size_t index) {
    space.cards[index] = 0;
    if (background_is_marking())
        space.stale_cards[index] = 1;
    return prefetch_card(index, space.starts);
}

// Each batch of cards is fetched while the one before it is scanned, and its referents while the next is found.
static void scan_dirty_cards(void) {
    const uint8_t *end = space.cards + old.block_count * (BLOCK_SIZE / CARD_SIZE);
    char *batches[2][CARD_BATCH];
    uint32_t counts[2] = {0, 0};
    uint8_t *next = space.cards;
    for (int current = 0; next != NULL || counts[!current] != 0; current = !current) {
        for (counts[current] = 0; counts[current] < CARD_BATCH && next != NULL;) {
            next = memchr(next, 1, end - next);
            if (next != NULL)
                batches[current][counts[current]++] = clean_card(next++ - space.cards);
        }
        result.card_count += counts[current];
        copy_reachable();
        for (uint32_t index = 0; index < counts[!current]; index++)
            scan_card(batches[!current][index]);
    }
    copy_reachable();
}

ScavengeResult scavenge(ScavengeRequest request) {
    stack = (SlotStack){space.slot_stack, space.start};
    survivor_budget = request.survivor_budget;
    result = (ScavengeResult){.eden_bytes = young.eden.used};

    visit_pins(young_note_pin, true);
    young_begin_collection();
    for (uint32_t index = 0; index < young.resident_count; index++) {
        Object *resident = young.residents[index].object;
        visit_slots(resident, header_type(*header_word(resident)), push_root, NULL);
    }
    visit_roots(push_root, NULL);
    scan_dirty_cards();

    Tracer tracer = {push_root, copy_reachable, survives, .only_young = true};
    if (request.keeps_weakly_reachable)
        handles_trace_as_strong(&tracer);
    else
        handles_trace(&tracer);
    close_survivor_chunk();
    young_end_copying();
    old.object_bytes += result.promoted_bytes;
    return result;
}
