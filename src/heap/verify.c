// The heap verifier. It comes after a collection, when eden is empty.
#include "base/options.h"
#include "base/region.h"
#include "base/zone.h"
#include "heap/background.h"
#include "heap/handle_table.h"
#include "heap/monitor.h"
#include "heap/old.h"
#include "heap/young.h"

static uint64_t *young_starts;

static bool is_object(const Object *object) {
    if ((uintptr_t)object % 8 != 0)
        return false;
    if (!is_in_heap(object))
        return region_contains(REGION_PER_RUN, (uintptr_t)object) ||
               (is_transient(object) && zone_owner_at((uintptr_t)object) != ZONE_FREE);
    return (*bitmap_word(is_young(object) ? young_starts : space.starts, object) & bitmap_bit(object)) != 0;
}

static NO_RETURN void report(const char *problem, Object **slot, const Object *holder) {
    if (holder == NULL)
        fatal("heap verifier: the root at %p refers to %p, %s", (void *)slot, (void *)*slot, problem);
    fatal("heap verifier: offset %td of the %s at %p refers to %p, %s", (char *)slot - (const char *)holder,
          object_type(holder)->name, (const void *)holder, (void *)*slot, problem);
}

static void verify_slot(Object **slot, void *holder) {
    if (*slot == NULL)
        return;
    if (!is_object(*slot))
        report("which is not an object", slot, holder);
    if (!is_young(*slot) || !is_old(slot) || *card_of(slot) != 0)
        return;
    // A pinned one may be in the middle of a barrier.
    const Resident *resident = young_find_resident(*slot);
    if (resident == NULL || !(resident->is_settled || resident->is_pinned))
        report("which is young, from a clean card", slot, holder);
}

static void verify_object(Object *object) {
    if ((object->type & HEADER_FLAGS) != 0 ||
        !(region_contains(REGION_SAVED_DATA, object->type) || is_transient(object_type(object))) ||
        (object->sync & (SYNC_HASHED | SYNC_INFLATED)) == (SYNC_HASHED | SYNC_INFLATED))
        fatal("heap verifier: the object at %p has the header %#lx", (void *)object, *header_word(object));
    visit_slots(object, object_type(object), verify_slot, object);
}

static void verify_old_objects(void) {
    char *previous_end = NULL, *end = (char *)space.old_start + old.block_count * BLOCK_SIZE;
    for (char *card = (char *)space.old_start; card < end; card += CARD_SIZE) {
        CHECK((*bitmap_word(space.marks, card) & ~(background_is_marking() ? *bitmap_word(space.starts, card) : 0)) ==
              0);
        for (uint64_t bits = *bitmap_word(space.starts, card); bits != 0; bits &= bits - 1) {
            char *start = card + __builtin_ctzll(bits) * 8;
            verify_object((Object *)start);
            CHECK(start >= previous_end);
            previous_end = start + object_size((Object *)start);
            CHECK(old.states[block_index(start)] != BLOCK_FREE &&
                  old.states[block_index(previous_end - 1)] != BLOCK_FREE);
            CHECK(old_find_object(previous_end - 1) == (Object *)start);
        }
    }
}

static void flip_start(Object *object) {
    *bitmap_word(young_starts, object) ^= bitmap_bit(object);
}

static void trace_nothing(void) {}

void heap_verify_initialize(void) {
    if (IS_CHECKED_BUILD || options.verify)
        young_starts = space_reserve_bitmap(YOUNG_SIZE);
}

void heap_verify(void) {
    young_visit_objects(flip_start);
    young_visit_objects(verify_object);
    verify_old_objects();
    visit_roots(verify_slot, NULL);
    handles_trace_as_strong(&(Tracer){.visit = verify_slot, .finish = trace_nothing});
    young_visit_objects(flip_start);
}
