// statics.c: gives each static field its place, on first use, and lists the references among them for the collector.
#include "types/internal.h"

// Field.static_place is an address, or this bit and an offset in a thread's block.
#define PLACE_PER_THREAD 0x80000000U

enum { CHUNK_CAPACITY = 125 };

// An entry is written before the count that covers it, so a reader that interrupts a writer sees only whole ones.
struct ReferenceChunk {
    ReferenceChunk *next;
    uint32_t count;
    uint32_t places[CHUNK_CAPACITY];
};

// As the loader's two lists, for transient fields.
static ReferenceChunk *transient_references, *transient_thread_references;

static ReferenceChunk **list_for(const void *owner, bool is_per_thread) {
    Zone *zone = zone_of(owner);
    if (zone != NULL)
        return is_per_thread ? &zone->thread_static_references : &zone->static_references;
    if (is_transient(owner))
        return is_per_thread ? &transient_thread_references : &transient_references;
    return is_per_thread ? &loader->thread_static_references : &loader->static_references;
}

static void list_reference(const void *owner, bool is_per_thread, uint32_t place) {
    ReferenceChunk **head = list_for(owner, is_per_thread);
    ReferenceChunk *chunk = *head;
    if (chunk == NULL || chunk->count == CHUNK_CAPACITY) {
        chunk = NEW_BESIDE(owner, ReferenceChunk);
        chunk->next = *head;
        STORE_RELEASE(*head, chunk);
    }
    chunk->places[chunk->count] = place;
    STORE_RELEASE(chunk->count, chunk->count + 1);
}

void statics_add_reference(Object **slot) {
    lock_acquire(&loader_lock);
    list_reference(slot, false, (uint32_t)(uintptr_t)slot);
    lock_release(&loader_lock);
}

void statics_visit_listed(const ReferenceChunk *list, char *block, SlotVisitor *visit, void *context) {
    for (const ReferenceChunk *chunk = list; chunk != NULL; chunk = chunk->next)
        for (uint32_t index = 0, count = LOAD_ACQUIRE(chunk->count); index < count; index++)
            visit((Object **)((uintptr_t)block + chunk->places[index]), context);
}

void statics_visit_references(SlotVisitor *visit, void *context) {
    statics_visit_listed(LOAD_ACQUIRE(loader->static_references), NULL, visit, context);
    statics_visit_listed(LOAD_ACQUIRE(transient_references), NULL, visit, context);
}

void thread_statics_visit_references(char *block, SlotVisitor *visit, void *context) {
    statics_visit_listed(LOAD_ACQUIRE(loader->thread_static_references), block, visit, context);
    statics_visit_listed(LOAD_ACQUIRE(transient_thread_references), block, visit, context);
}

// The places in the threads' blocks that dead zones have left.
typedef struct {
    uint32_t offset, size;
} Vacancy;
static Arena vacancy_arena;
static LIST_OF(Vacancy) vacancies;

static void vacate(uintptr_t offset, uintptr_t size) {
    loader_hooks.clear_thread_statics((uint32_t)offset, (uint32_t)size);
    lock_acquire(&loader_lock);
    LIST_PUSH(&vacancy_arena, vacancies, (Vacancy){(uint32_t)offset, (uint32_t)size});
    lock_release(&loader_lock);
}

static bool find_thread_place(uint32_t size, uint32_t alignment, uint32_t *offset) {
    for (uint32_t index = vacancies.count; index-- > 0;) {
        *offset = vacancies.items[index].offset;
        if (vacancies.items[index].size == size && *offset % alignment == 0) {
            vacancies.items[index] = vacancies.items[--vacancies.count];
            return true;
        }
    }
    *offset = (uint32_t)align_up(loader->thread_statics_size, alignment);
    TRY(*offset + size <= THREAD_STATICS_CAPACITY);
    loader->thread_statics_size = *offset + size;
    return true;
}

// The caller holds the lock. Returns 0 if the threads' blocks are full.
static uint32_t allocate_place(const Field *field, bool is_per_thread) {
    const Type *type = field->type;
    bool is_struct = type->kind == KIND_STRUCT;
    uint32_t size = is_struct ? type->size : scalar_size(kind_scalar(type->kind)), place;
    // Whatever its fields are, a struct that fills a word may be the target of an atomic operation.
    uint32_t alignment = is_struct ? MAXIMUM(type->alignment, size >= 8 ? 8 : 4) : size;
    if (is_per_thread) {
        if (!find_thread_place(size, alignment, &place))
            return 0;
        if (zone_of(field) != NULL)
            zone_on_release(zone_of(field), vacate, place, size);
    } else {
        place = (uint32_t)(uintptr_t)region_state_beside(field, size, alignment);
    }

    if (type_is_reference(type))
        list_reference(field, is_per_thread, place);
    for (uint32_t index = 0; is_struct && index < type->reference_count; index++)
        list_reference(field, is_per_thread, place + type->reference_offsets[index]);
    return is_per_thread ? place | PLACE_PER_THREAD : place;
}

static bool place_field(Field *field, Error *error) {
    Type *type = field->type;
    if (type->kind == KIND_BYREF || type->kind == KIND_VOID || type_has(type, TRAIT_BYREF_LIKE))
        return error_set(error, ERROR_TYPE_LOAD,
                         "A ByRef or ByRef-like type cannot be used as the type for a static field.");
    if (type->kind == KIND_STRUCT)
        TRY(type_load(type, error));
    bool is_per_thread =
        metadata_find_attribute(field->owner->assembly->image, field->token, "System", "ThreadStaticAttribute") != 0;
    lock_acquire(&loader_lock);
    if (field->static_place == 0)
        STORE_RELEASE(field->static_place, allocate_place(field, is_per_thread));
    lock_release(&loader_lock);
    return field->static_place != 0 ||
           error_set(error, ERROR_OUT_OF_MEMORY,
                     "The thread-static field '%s' would take a thread's statics past %d MB.", field->name,
                     THREAD_STATICS_CAPACITY >> 20);
}

static bool locate_in_image(Field *field, StaticLocation *result, Error *error) {
    const Image *image = field->owner->assembly->image;
    uint32_t row = metadata_find_row(image, COLUMN_FIELD_RVA_FIELD, field->token);
    Blob data = image_at(image, metadata_cell(image, COLUMN_FIELD_RVA_RVA, row));
    TRY(type_load(field->type, error));
    if (row == 0 || data.size < field->type->size || type_is_reference(field->type) ||
        field->type->reference_count != 0)
        return REFUSE_DEFINITION(field->owner->definition, FORMAT_IS_INVALID, error);
    *result = (StaticLocation){.address = (void *)data.bytes};
    return true;
}

bool field_static_location(Field *field, StaticLocation *result, Error *error) {
    if ((field->attributes & (FIELD_STATIC | FIELD_LITERAL)) != FIELD_STATIC)
        return error_set(error, ERROR_MISSING_FIELD, "Field not found: '%s.%s'.", field->owner->name, field->name);
    if ((field->attributes & FIELD_HAS_RVA) != 0)
        return locate_in_image(field, result, error);
    if (LOAD_ACQUIRE(field->static_place) == 0)
        TRY(place_field(field, error));
    uint32_t place = field->static_place;
    *result = (place & PLACE_PER_THREAD) != 0 ? (StaticLocation){.thread_offset = place & ~PLACE_PER_THREAD}
                                              : (StaticLocation){.address = (void *)(uintptr_t)place};
    return true;
}
