// Eight threads rewrite a shared graph whose every node carries a checksum, with pins, weak references, finalizers and
// locks, while the verifier checks the collections. Arguments: seconds to run for, and a seed. With none, it takes a
// fixed count of steps, once as usual and once under stress.
#include "heap_fixture.h"

#include "base/statistics.h"

#include <stdio.h>
#include <stdlib.h>

enum { THREAD_COUNT = 8, SLOT_COUNT = 40000, LOCK_COUNT = 16, HANDLE_COUNT = 32, STEPS_PER_ROUND = 60000 };
enum { SLOTS, LOCKS };

typedef struct {
    Handle *handle;
    uint64_t value;
    uintptr_t inverted_address; // Of a pinned target.
} Watch;

typedef struct {
    uint64_t random;
    uint64_t locked_count;
    Watch watches[HANDLE_COUNT];
} Mutator;

static uint64_t seed = 1, seconds, finalizable_count, finalized_count;

static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15U;
    return bits ^ bits >> 29;
}

static uint64_t random_below(Mutator *mutator, uint64_t bound) {
    return mix(mix(++mutator->random)) % bound;
}

// A node's left is its payload, whose bytes follow from its value. Its right is any other node.
static Cell *new_node(Mutator *mutator, Type *type) {
    size_t length = random_below(mutator, 4000) == 0 ? 120000 : random_below(mutator, 200) == 0 ? 12000 : 120;
    unsigned flags = random_below(mutator, 500) == 0 ? HEAP_ARRAY_PINNED : 0;
    Array *payload = heap_new_array_with_flags(bytes_type, 8 + random_below(mutator, length), flags);
    uint64_t value = random_below(mutator, UINT32_MAX), checksum = mix(value + payload->length);
    CHECK(payload->data[0] == 0 && payload->data[payload->length - 1] == 0);
    memset(payload->data, (int)value, payload->length);
    memcpy(payload->data, &checksum, sizeof checksum);
    return new_cell_of(type, value, (Cell *)payload, NULL);
}

static void check_node(const Cell *node) {
    for (int depth = 0; node != NULL && depth < 4; depth++, node = LOAD_ACQUIRE(node->right)) {
        const Array *payload = (Array *)node->left;
        uint64_t checksum = mix(node->value + payload->length);
        CHECK(memcmp(payload->data, &checksum, sizeof checksum) == 0);
        CHECK(payload->length == 8 || payload->data[payload->length - 1] == (char)node->value);
    }
}

static Cell **random_slot(Mutator *mutator) {
    return &cells_of(statics[SLOTS])[random_below(mutator, random_below(mutator, 2) == 0 ? 200 : SLOT_COUNT)];
}

static Cell *random_node(Mutator *mutator) {
    Cell *node = LOAD_ACQUIRE(*random_slot(mutator));
    return node != NULL ? node : new_node(mutator, cell_type);
}

static void replace_watch(Mutator *mutator) {
    Watch *watch = &mutator->watches[random_below(mutator, HANDLE_COUNT)];
    if (watch->handle != NULL) {
        GcHandleKind kind = watch->handle->kind;
        Cell *target = (Cell *)LOAD_ACQUIRE(watch->handle->target);
        CHECK(target != NULL ? target->value == watch->value : kind != HANDLE_STRONG && kind != HANDLE_PINNED);
        CHECK(kind != HANDLE_PINNED || ~(uintptr_t)target == watch->inverted_address);
        check_node(target);
        if (kind == HANDLE_DEPENDENT && target != NULL) {
            CHECK(watch->handle->dependent != NULL);
            check_node((Cell *)watch->handle->dependent);
        }
        keep_alive(target);
        handle_free(watch->handle);
    }
    Cell *node = random_below(mutator, 2) == 0 ? random_node(mutator) : new_node(mutator, cell_type);
    GcHandleKind kind = random_below(mutator, HANDLE_DEPENDENT + 1);
    Handle *handle = kind == HANDLE_DEPENDENT
                         ? handle_new_dependent(&node->header, &new_node(mutator, cell_type)->header)
                         : handle_new(kind, &node->header);
    *watch = (Watch){handle, node->value, ~(uintptr_t)node};
}

static void count_under_lock(Mutator *mutator) {
    Cell *counter = cells_of(statics[LOCKS])[random_below(mutator, LOCK_COUNT)];
    CHECK(monitor_enter(&counter->header, -1) == MONITOR_DONE);
    if (random_below(mutator, 500) == 0)
        CHECK(monitor_wait(&counter->header, 1) <= MONITOR_TIMED_OUT);
    uint64_t count = counter->value;
    int32_t hash = random_below(mutator, 100) == 0 ? object_hash(&counter->header) : 0;
    store(&counter->right, new_node(mutator, cell_type));
    CHECK(hash == 0 || hash == object_hash(&counter->header));
    counter->value = count + 1;
    CHECK(monitor_pulse(&counter->header, count % 2) && monitor_exit(&counter->header));
    mutator->locked_count++;
}

static void lock_and_hash_any_node(Mutator *mutator) {
    Object *node = &random_node(mutator)->header;
    bool is_entered = monitor_try_enter(node);
    int32_t hash = object_hash(node);
    CHECK(monitor_exit(node) == is_entered && object_hash(node) == hash);
}

static void finalize_next(Mutator *mutator) {
    for (Cell *node; (node = (Cell *)finalizer_take_next()) != NULL;) {
        check_node(node);
        __atomic_fetch_add(&finalized_count, 1, __ATOMIC_RELAXED);
        if (mutator != NULL && random_below(mutator, 8) == 0)
            store(random_slot(mutator), node);
    }
}

static void take_step(Mutator *mutator) {
    uint64_t choice = random_below(mutator, 100);
    if (choice < 40) {
        store(random_slot(mutator), new_node(mutator, cell_type));
    } else if (choice < 55) {
        store(&random_node(mutator)->right, choice < 50 ? random_node(mutator) : NULL);
    } else if (choice < 75) {
        check_node(random_node(mutator));
    } else if (choice < 85) {
        count_under_lock(mutator);
    } else if (choice < 90) {
        replace_watch(mutator);
    } else if (choice < 93) {
        __atomic_fetch_add(&finalizable_count, 1, __ATOMIC_RELAXED);
        store(random_slot(mutator), new_node(mutator, finalizable_type));
    } else if (choice < 95) {
        finalize_next(mutator);
    } else if (choice < 98) {
        lock_and_hash_any_node(mutator);
    } else if (random_below(mutator, 1000) != 0) {
        Cell **slots = cells_of(statics[SLOTS]);
        heap_move_with_references(slots + random_below(mutator, 400), slots + random_below(mutator, 400), 20 * 8);
    } else {
        heap_collect(random_below(mutator, COLLECT_AND_RELEASE + 1));
    }
}

static void mutate(void *argument) {
    Mutator *mutator = argument;
    for (int step = 0; step < STEPS_PER_ROUND / (options.stress_gc ? 4 : 1); step++)
        take_step(mutator);
    for (Watch *watch = mutator->watches; watch < mutator->watches + HANDLE_COUNT; watch++)
        if (watch->handle != NULL)
            handle_free(watch->handle);
}

static void make_graph(UNUSED void *argument) {
    statics[SLOTS] = &heap_new_array(cells_type, SLOT_COUNT)->header;
    statics[LOCKS] = &heap_new_array(cells_type, LOCK_COUNT)->header;
    for (int index = 0; index < LOCK_COUNT; index++) {
        Cell *counter = new_cell(0, NULL, NULL);
        store(&cells_of(statics[LOCKS])[index], counter);
    }
}

static void take_counts(void *total) {
    for (int index = 0; index < LOCK_COUNT; index++) {
        *(uint64_t *)total += cells_of(statics[LOCKS])[index]->value;
        cells_of(statics[LOCKS])[index]->value = 0;
    }
}

static void run_round(void) {
    TestThread threads[THREAD_COUNT];
    static Mutator mutators[THREAD_COUNT];
    for (int index = 0; index < THREAD_COUNT; index++) {
        mutators[index] = (Mutator){.random = mix(seed++)};
        start_thread(&threads[index], mutate, &mutators[index]);
    }
    uint64_t locked_count = 0, counted = 0;
    for (int index = 0; index < THREAD_COUNT; index++) {
        join_thread(&threads[index]);
        locked_count += mutators[index].locked_count;
    }
    run_elsewhere(take_counts, &counted);
    assert_int_equal(counted, locked_count);
}

static void finalize_all(UNUSED void *argument) {
    finalize_next(NULL);
}

static void the_graph_stays_intact_in_level_memory(UNUSED void **state) {
    run_elsewhere(make_graph, NULL);
    uint64_t end = clock_now() + seconds * 1000000000;
    size_t largest = 0;
    for (int round = 0; round < 2 || clock_now() < end; round++) {
        options.stress_gc = round % 4 == 1;
        run_round();
        size_t committed = heap_committed_bytes();
        largest = MAXIMUM(largest, committed);
        assert_true(largest < 96 << 20);
    }
    if (seconds != 0)
        printf("%lu collections, at most %zu MB committed\n", heap_collection_count(0), largest >> 20);

    memset(statics, 0, sizeof statics);
    heap_collect(COLLECT_ALL);
    run_elsewhere(finalize_all, NULL);
    heap_collect(COLLECT_AND_RELEASE);
    assert_int_equal(finalized_count, finalizable_count);
    assert_true(heap_object_bytes() < 1 << 20);
}

int main(int argument_count, char **arguments) {
    seconds = argument_count > 1 ? strtoull(arguments[1], NULL, 10) : 0;
    seed = argument_count > 2 ? strtoull(arguments[2], NULL, 10) : 1;
    set_up_heap();
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_graph_stays_intact_in_level_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
