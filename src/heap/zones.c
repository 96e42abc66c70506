#include "heap/zones.h"

#include "heap/collectible.h"
#include "heap/collector.h"
#include "heap/trace.h"
#include "threads/suspend.h"
#include "types/known.h"

// What a collection needs from the loader. It is found before the first zone exists.
static struct {
    Type *keeper, *object, *bytes;
    uint32_t code_offset, auxiliary_offset; // Of a delegate.
} known;

static uint32_t marking_round;
static Zone *marked; // Those whose roots are still to be visited.
static bool has_dead;

static void find_known(void) {
    Error error;
    known.object = known_type(KNOWN_OBJECT);
    known.bytes = type_vector_of(primitive_type(KIND_U1));
    CHECK(type_load(known.bytes, &error));
    known.code_offset = corelib_field("System.Delegate", "_methodPtr")->offset;
    known.auxiliary_offset = corelib_field("System.Delegate", "_methodPtrAux")->offset;
    STORE_RELEASE(known.keeper, corelib_type("System.Reflection.LoaderAllocator"));
}

static Object *place_object(Zone *zone, Type *type) {
    Object *object = region_beside(zone, type->allocation_size, 8);
    object->type = (uint32_t)(uintptr_t)type;
    return object;
}

Object *heap_new_in_zone(Zone *zone, Type *type) {
    Object *object = place_object(zone, type);
    for (uint32_t index = 0; index < type->reference_count; index++)
        statics_add_reference(&OBJECT_FIELD(Object *, object_fields(object), type->reference_offsets[index]));
    return object;
}

Zone *heap_new_zone(ZoneKind kind) {
    if (LOAD_ACQUIRE(known.keeper) == NULL)
        find_known();
    Zone *zone = zone_create(kind);
    // CoreLib stores only generic methods in a keeper, and a plain zone has none.
    zone->keeper = kind == ZONE_PLAIN ? place_object(zone, known.keeper) : heap_new_in_zone(zone, known.keeper);
    return zone;
}

Object **heap_new_root(Zone *zone, Object *value) {
    if (zone == NULL)
        return &handle_new(HANDLE_STRONG, value)->target;
    Object **slot = STATE_BESIDE(zone, Object *);
    statics_add_reference(slot);
    STORE_RELEASE(*slot, value);
    return slot;
}

static void free_handle(uintptr_t handle, UNUSED uintptr_t unused) {
    handle_free((Handle *)handle);
}

Handle *handle_new_in_zone(Zone *zone, GcHandleKind kind, Object *target) {
    Handle *handle = handle_new(kind, target);
    if (zone != NULL)
        zone_on_release(zone, free_handle, (uintptr_t)handle, 0);
    return handle;
}

static void remove_pressure(uintptr_t bytes, UNUSED uintptr_t unused) {
    heap_add_pressure(-(int64_t)bytes);
}

void heap_add_zone_pressure(Zone *zone, size_t bytes) {
    zone_on_release(zone, remove_pressure, bytes, 0);
    heap_add_pressure((int64_t)bytes);
}

bool heap_has_dead_zones(void) {
    return LOAD_ACQUIRE(has_dead);
}

bool heap_take_news_of_dead_zones(void) {
    return heap_has_dead_zones() && __atomic_exchange_n(&has_dead, false, __ATOMIC_ACQ_REL);
}

// A stale word on a stack may point into a zone that is dead already.
static void mark_zone(Zone *zone) {
    if (zone == NULL || zone->is_dead || LOAD_ACQUIRE(zone->marked_round) == marking_round ||
        __atomic_exchange_n(&zone->marked_round, marking_round, __ATOMIC_ACQ_REL) == marking_round)
        return;
    zone->next_marked = __atomic_exchange_n(&marked, zone, __ATOMIC_ACQ_REL);
}

static void mark_address(uintptr_t address) {
    mark_zone(zone_of((const void *)address));
}

static Zone *searched;

static void mark_searched(UNUSED uintptr_t address) {
    mark_zone(searched);
}

// A span of constants points straight into its assembly's file.
static void mark_if_mapping_is_used(Zone *zone) {
    searched = zone;
    for (const ZoneChunk *chunk = zone->chunks; chunk != NULL && zone->marked_round != marking_round;
         chunk = chunk->next)
        if (chunk->range == REGION_IMAGES)
            visit_stack_words(mark_searched, chunk->start, chunk->size);
}

void zones_begin_marking(void) {
    if (!zones_exist())
        return;
    marking_round++;
    for (ZoneKind kind = 0; kind < ZONE_KIND_COUNT; kind++)
        for (Zone *zone = zone_list(kind); zone != NULL; zone = zone->next)
            if (zone->is_held)
                mark_zone(zone);
    visit_stack_words(mark_address, region_transient_start, zone_span);
    for (Zone *zone = zone_list(ZONE_WITH_ROOTS); zone != NULL; zone = zone->next)
        mark_if_mapping_is_used(zone);
}

void zones_note_object(const Object *object, const Type *type) {
    mark_zone(zone_of(type));
    if (type_has(type, TRAIT_DELEGATE)) {
        mark_address(OBJECT_FIELD(uintptr_t, object, known.code_offset));
        mark_address(OBJECT_FIELD(uintptr_t, object, known.auxiliary_offset));
    }
}

void zones_note_reference(const Object *outside_heap) {
    mark_zone(zone_of(outside_heap));
}

static void visit_zone_roots(const Zone *zone, SlotVisitor *visit, void *context) {
    statics_visit_listed(zone->static_references, NULL, visit, context);
    for (Thread *thread = attached_threads; thread != NULL && zone->thread_static_references != NULL;
         thread = thread->next)
        statics_visit_listed(zone->thread_static_references, (char *)thread + THREAD_STATICS_OFFSET, visit, context);
}

bool zones_trace_marked(SlotVisitor *visit, void *context) {
    bool has_found = marked != NULL;
    while (marked != NULL) {
        Zone *zone = marked;
        marked = zone->next_marked;
        const TableStorage *dependencies = zone->dependencies.storage;
        for (uint32_t index = 0; dependencies != NULL && index <= dependencies->mask; index++)
            mark_address((uint32_t)dependencies->entries[index]);
        visit_zone_roots(zone, visit, context);
    }
    return has_found;
}

bool zones_object_survives(const Object *outside_heap) {
    const Zone *zone = zone_of(outside_heap);
    return zone == NULL || zone->marked_round == marking_round;
}

void zones_end_marking(void) {
    for (ZoneKind kind = 0; kind < ZONE_KIND_COUNT; kind++)
        for (Zone *zone = zone_list(kind); zone != NULL; zone = zone->next)
            if (zone->marked_round != marking_round)
                zone->is_dead = has_dead = true;
}

void zones_visit_roots(SlotVisitor *visit, void *context) {
    for (const Zone *zone = zone_list(ZONE_WITH_ROOTS); zone != NULL; zone = zone->next)
        if (!zone->is_dead)
            visit_zone_roots(zone, visit, context);
}

void zones_disown_object(Object *object) {
    if (zone_of(header_type(*header_word(object))) == NULL)
        return;
    size_t size = object_size(object);
    bool is_smallest = size == known.object->allocation_size;
    object->type = (object->type & HEADER_FLAGS) | (uint32_t)(uintptr_t)(is_smallest ? known.object : known.bytes);
    if (!is_smallest)
        ((Array *)object)->length = (uint32_t)(size - array_allocation_size(known.bytes, 0));
}
