// heap_fixture.h: a heap with hand-built types, and an array that stands in for the statics.
#pragma once

#include "base/options.h"
#include "base/region.h"
#include "heap/collector.h"
#include "heap/finalizer.h"
#include "heap/handle.h"
#include "heap/heap.h"
#include "heap/monitor.h"
#include "threads/control.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct Cell {
    Object header;
    struct Cell *left;
    uint64_t value;
    struct Cell *right;
} Cell;

// An array element with a word that is not a reference.
typedef struct {
    uint64_t number;
    Cell *cell;
} Pair;

enum { STATIC_COUNT = 64 };

static Type *cell_type, *finalizable_type, *critical_type, *bytes_type, *cells_type, *pairs_type;
static Object *statics[STATIC_COUNT];

void statics_visit_references(SlotVisitor *visit, void *context) {
    for (size_t index = 0; index < STATIC_COUNT; index++)
        visit(&statics[index], context);
}

void thread_statics_visit_references(char *block, SlotVisitor *visit, void *context) {
    visit((Object **)block, context);
}

static inline Type *make_type(const char *name, uint32_t flags, uint32_t size, const uint32_t *offsets,
                              uint32_t count) {
    Type *type = SAVED_NEW(Type);
    *type = (Type){.name = name, .flags = flags, .allocation_size = size, .kind = KIND_CLASS};
    if ((flags & TYPE_FLAG_HAS_ELEMENT_SIZE) != 0)
        type->kind = KIND_VECTOR;
    type->reference_offsets = offsets;
    type->reference_count = count;
    return type;
}

static inline void set_up_heap(void) {
    static const uint32_t in_cell[] = {0, 16}, in_reference[] = {0}, in_pair[] = {8};
    options.verify = true;
    region_initialize();
    heap_initialize();
    thread_attach();
    cell_type = make_type("Cell", 0, sizeof(Cell), in_cell, 2);
    finalizable_type = make_type("Finalizable", TYPE_FLAG_HAS_FINALIZER, sizeof(Cell), in_cell, 2);
    critical_type = make_type("Critical", TYPE_FLAG_HAS_FINALIZER, sizeof(Cell), in_cell, 2);
    critical_type->traits = TRAIT_CRITICAL_FINALIZER;
    bytes_type = make_type("Byte[]", TYPE_FLAG_HAS_ELEMENT_SIZE | 1, sizeof(Array), NULL, 0);
    cells_type = make_type("Cell[]", TYPE_FLAG_HAS_ELEMENT_SIZE | 8, sizeof(Array), in_reference, 1);
    pairs_type = make_type("Pair[]", TYPE_FLAG_HAS_ELEMENT_SIZE | sizeof(Pair), sizeof(Array), in_pair, 1);
}

static inline void store(void *slot, void *object) {
    heap_store(slot, object);
}

static inline Cell *new_cell_of(Type *type, uint64_t value, Cell *left, Cell *right) {
    Cell *cell = (Cell *)heap_new_object(type);
    CHECK(cell != NULL);
    cell->value = value;
    store(&cell->left, left);
    store(&cell->right, right);
    return cell;
}

static inline Cell *new_cell(uint64_t value, Cell *left, Cell *right) {
    return new_cell_of(cell_type, value, left, right);
}

static inline Cell **cells_of(void *array) {
    return (Cell **)((Array *)array)->data;
}

typedef struct {
    ThreadControl *control;
} TestThread;

static inline void start_thread(TestThread *thread, void (*function)(void *), void *argument) {
    thread->control = thread_control_new();
    thread_control_retain(thread->control);
    CHECK(thread_spawn_attached(thread->control, function, argument, 0));
}

static inline void join_thread(TestThread *thread) {
    Waitable *ended = &thread->control->ended;
    CHECK(wait_for_objects(&ended, 1, -1, WAIT_UNINTERRUPTIBLE) == 0);
    thread_control_release(thread->control);
}

// On a thread of its own, so that no stack is left with what the function touched.
static inline void run_elsewhere(void (*function)(void *), void *argument) {
    TestThread thread;
    start_thread(&thread, function, argument);
    join_thread(&thread);
}
