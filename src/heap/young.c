#include "heap/young.h"

#include "base/options.h"

enum { SMALLEST_CHUNK = 16 };
// Of a limited address space: enough for every handle to pin a young object.
enum { RESIDENTS_DIVISOR = 48 };
// A stack of 1 GB could not pin more.
static size_t pin_capacity = 1 << 27, resident_capacity = 1 << 25, chunk_capacity = 1 << 22;

Young young;

static Resident *spare_residents;
// Offsets into the young space.
static uint32_t *pins, *spare_pins;
static uint32_t pin_count;

static void area_initialize(Area *area, uintptr_t start, size_t size, Chunk *chunks) {
    area->start = area->origin = area->next = area->untouched = (char *)start + HUGE_PAGE_SIZE - SMALL_PAGE_PREFIX;
    area->end = (char *)start + size;
    area->chunks = chunks;
    space_use_huge_pages((uintptr_t)area->start, area->end - area->start);
}

void young_initialize(void) {
    Chunk *chunks = space_reserve_table(&chunk_capacity, 3 * sizeof(Chunk), 4 * TABLE_DIVISOR, "the nursery");
    young.residents =
        space_reserve_table(&resident_capacity, 2 * sizeof(Resident), RESIDENTS_DIVISOR, "pinned objects");
    spare_residents = young.residents + resident_capacity;
    pins = space_reserve_table(&pin_capacity, 2 * sizeof *pins, TABLE_DIVISOR, "pinned objects");
    spare_pins = pins + pin_capacity;

    size_t quarter = space.young_capacity / 4;
    uintptr_t start = space.start + YOUNG_SIZE - space.young_capacity;
    area_initialize(&young.eden, start, 2 * quarter, chunks);
    for (size_t index = 0; index < 2; index++)
        area_initialize(&young.survivor_areas[index], start + quarter * (2 + index), quarter,
                        chunks + (1 + index) * chunk_capacity);
    young.survivors = &young.survivor_areas[0];
    young.spare = &young.survivor_areas[1];
}

static char *resident_end(const Resident *resident) {
    return (char *)resident->object + resident->size;
}

// The index of the first resident that ends after the address.
static uint32_t first_resident_after(const void *address) {
    uint32_t low = 0, high = young.resident_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (resident_end(&young.residents[middle]) <= (const char *)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Resident *young_find_resident(const void *address) {
    uint32_t index = first_resident_after(address);
    bool is_inside = index < young.resident_count && (const void *)young.residents[index].object <= address;
    return is_inside ? &young.residents[index] : NULL;
}

// Where the free memory that follows the given count of residents ends.
static char *gap_end(const Area *area, uint32_t resident_index) {
    if (resident_index >= young.resident_count)
        return area->end;
    return MINIMUM((char *)young.residents[resident_index].object, area->end);
}

Chunk area_take(Area *area, size_t minimum, size_t preferred) {
    if (area->chunk_count == 0) {
        const Resident *resident = young_find_resident(area->origin);
        area->next = resident != NULL ? resident_end(resident) : area->origin;
        area->next_resident = first_resident_after(area->next);
    }
    char *end = gap_end(area, area->next_resident);
    while ((size_t)(end - area->next) < minimum && end != area->end) {
        area->next = resident_end(&young.residents[area->next_resident++]);
        end = gap_end(area, area->next_resident);
    }
    if ((size_t)(end - area->next) < minimum || area->chunk_count == chunk_capacity)
        return (Chunk){NULL, NULL};
    Chunk chunk = {area->next, area->next + MINIMUM((size_t)(end - area->next), MAXIMUM(minimum, preferred))};
    area->chunks[area->chunk_count++] = chunk;
    area->next = chunk.end;
    area->untouched = MAXIMUM(area->untouched, chunk.end);
    area->used += chunk.end - chunk.start;
    return chunk;
}

void area_trim(Area *area, size_t kept) {
    char *start = (char *)align_up((uintptr_t)MAXIMUM(area->start + kept, area->next), HUGE_PAGE_SIZE);
    if (start >= area->untouched)
        return;
    char *end = (char *)align_up((uintptr_t)area->untouched, HUGE_PAGE_SIZE);
    uint32_t index = first_resident_after(start);
    for (; index < young.resident_count && (char *)young.residents[index].object < end; index++) {
        if ((char *)young.residents[index].object > start)
            release_pages(start, (char *)young.residents[index].object - start);
        start = resident_end(&young.residents[index]);
    }
    release_pages(start, end - start);
    area->untouched = MINIMUM(area->untouched, (char *)align_up((uintptr_t)start, 4096));
}

static bool chunk_has_object_at(const Chunk *chunk, const char *address) {
    return chunk->end - address >= SMALLEST_CHUNK && ((const Object *)address)->type != 0;
}

void area_visit_objects(const Area *area, void (*visit)(Object *object)) {
    for (const Chunk *chunk = area->chunks; chunk < area->chunks + area->chunk_count; chunk++)
        for (char *address = chunk->start; chunk_has_object_at(chunk, address);
             address += object_size((Object *)address))
            visit((Object *)address);
}

void young_note_pin(uintptr_t address) {
    uint32_t offset = address - space.start;
    if (pin_count > 0 && pins[pin_count - 1] == offset)
        return;
    if (pin_count == pin_capacity)
        fatal("the stacks hold more than %zu references to young objects", pin_capacity);
    pins[pin_count++] = offset;
}

// A radix sort, because qsort may call malloc, whose lock a stopped thread may hold.
static void sort_pins(void) {
    uint32_t *from = pins, *to = spare_pins;
    for (int shift = 0; shift < 32; shift += 8) {
        uint32_t places[257] = {0};
        for (uint32_t index = 0; index < pin_count; index++)
            places[(from[index] >> shift & 0xFF) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            places[digit] += places[digit - 1];
        for (uint32_t index = 0; index < pin_count; index++)
            to[places[from[index] >> shift & 0xFF]++] = from[index];
        uint32_t *sorted = to;
        to = from;
        from = sorted;
    }
}

static const Chunk *find_chunk(const Area *area, const char *address) {
    uint32_t low = 0, high = area->chunk_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (area->chunks[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < area->chunk_count && area->chunks[low].start <= address ? &area->chunks[low] : NULL;
}

// The object in a chunk that contains the address, or NULL. Addresses come in ascending order, and `walked` remembers
// how far the walk has come, so that no chunk is walked twice.
static Object *find_in_chunks(const char *address, char **walked) {
    const Chunk *chunk = find_chunk(address < young.eden.end ? &young.eden : young.survivors, address);
    if (chunk == NULL)
        return NULL;
    *walked = MAXIMUM(*walked, chunk->start);
    while (chunk_has_object_at(chunk, *walked)) {
        char *next = *walked + object_size((Object *)*walked);
        if (address < next)
            return (Object *)*walked;
        *walked = next;
    }
    return NULL;
}

static bool area_contains(const Area *area, const void *address) {
    return (const char *)address >= area->start && (const char *)address < area->end;
}

// Merges the pinned objects with the residents that stay in any case: the settled ones, and those in the area that
// copies are about to go to, where nothing would tell them from copies.
static uint32_t merge_residents(Resident *merged) {
    uint32_t count = 0, pin = 0;
    char *walked = NULL;
    for (uint32_t index = 0; index <= young.resident_count; index++) {
        const Resident *former = index < young.resident_count ? &young.residents[index] : NULL;
        char *limit = former != NULL ? resident_end(former) : (char *)space.start + YOUNG_SIZE;
        bool is_pinned_again = false;
        for (char *address; pin < pin_count && (address = (char *)space.start + pins[pin]) < limit; pin++) {
            if (former != NULL && address >= (char *)former->object) {
                is_pinned_again = true;
                continue;
            }
            Object *object = find_in_chunks(address, &walked);
            if (object == NULL || (count > 0 && merged[count - 1].object == object))
                continue;
            if (count + young.resident_count - index >= resident_capacity)
                fatal("more than %zu young objects are pinned", resident_capacity);
            merged[count++] = (Resident){object, object_size(object), true, !area_contains(&young.eden, object)};
        }
        if (former != NULL && (is_pinned_again || former->is_settled || area_contains(young.spare, former->object)))
            merged[count++] =
                (Resident){former->object, former->size, is_pinned_again, is_pinned_again || former->is_settled};
    }
    return count;
}

void young_begin_collection(void) {
    sort_pins();
    Resident *merged = spare_residents;
    young.resident_count = merge_residents(merged);
    spare_residents = young.residents;
    young.residents = merged;
    pin_count = 0;
    for (uint32_t index = 0; index < young.resident_count; index++)
        merged[index].object->type |= HEADER_STAYS | (merged[index].is_settled ? HEADER_SETTLED : 0);

    Area *emptied = young.spare;
    young.spare = young.survivors;
    young.survivors = emptied;
}

// Makes a reference that the collector missed fail soon.
static void poison(const Area *area) {
    for (const Chunk *chunk = area->chunks; chunk < area->chunks + area->chunk_count; chunk++) {
        char *start = chunk->start;
        for (uint32_t index = first_resident_after(start); start < chunk->end; index++) {
            char *end = MINIMUM(gap_end(area, index), chunk->end);
            memset(start, POISON, end - start);
            start = end == chunk->end ? end : resident_end(&young.residents[index]);
        }
    }
}

// A stale word on a stack pins whatever is allocated at its address next. A program that asks for collections may be
// watching single objects, and has used little of eden, so there allocation goes on from where it was.
static void area_empty(Area *area) {
    if (IS_CHECKED_BUILD || options.verify || options.stress_gc)
        poison(area);
    area->origin = area->next - area->start < SMALL_PAGE_PREFIX + HUGE_PAGE_SIZE / 2 && area == &young.eden
                       ? area->next
                       : area->start;
    area->next = area->origin;
    area->chunk_count = 0;
    area->used = 0;
}

void young_unsettle(Resident *resident) {
    resident->is_settled = false;
    resident->object->type &= ~HEADER_SETTLED;
}

static void clear_slot(Object **slot, UNUSED void *context) {
    *slot = NULL;
}

void young_clear_references(Object *object) {
    visit_slots(object, header_type(*header_word(object)), clear_slot, NULL);
}

void young_end_copying(void) {
    area_empty(&young.eden);
    area_empty(young.spare);
}

void young_end_collection(void) {
    for (uint32_t index = 0; index < young.resident_count; index++)
        young.residents[index].object->type &= ~HEADER_FLAGS;
}

void young_visit_objects(void (*visit)(Object *object)) {
    area_visit_objects(young.survivors, visit);
    for (uint32_t index = 0; index < young.resident_count; index++)
        visit(young.residents[index].object);
}
