#include "heap/census.h"

#include "heap/collector.h"
#include "heap/old.h"
#include "heap/young.h"
#include "threads/suspend.h"

static void (*visitor)(Object *object, size_t size); // Under the heap lock.

static void visit_object(Object *object) {
    visitor(object, object_size(object));
}

// A young object that dies while it is a resident keeps its place until the collection after.
void heap_census(void (*visit)(Object *object, size_t size)) {
    heap_collect(COLLECT_ALL);
    heap_collect(COLLECT_ALL);
    heap_lock();
    threads_stop();
    visitor = visit;
    young_visit_objects(visit_object);
    char *end = (char *)space.old_start + old.block_count * BLOCK_SIZE;
    for (char *card = (char *)space.old_start; card < end; card += CARD_SIZE)
        for (uint64_t bits = *bitmap_word(space.starts, card); bits != 0; bits &= bits - 1)
            visit_object((Object *)(card + __builtin_ctzll(bits) * 8));
    threads_resume();
    heap_unlock();
}
