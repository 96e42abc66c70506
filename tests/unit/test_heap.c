#include "heap_fixture.h"

#include "heap/background.h"
#include "heap/handle_groups.h"
#include "heap/no_gc_region.h"

static int clear_heap(UNUSED void **state) {
    memset(statics, 0, sizeof statics);
    heap_collect(COLLECT_ALL);
    while (finalizer_take_next() != NULL) {
    }
    heap_collect(COLLECT_AND_RELEASE);
    return 0;
}

static Cell *build_tree(int depth) {
    return depth == 0 ? new_cell(1, NULL, NULL) : new_cell(depth, build_tree(depth - 1), build_tree(depth - 1));
}

static uint64_t sum_tree(const Cell *cell) {
    return cell == NULL ? 0 : cell->value + sum_tree(cell->left) + sum_tree(cell->right);
}

static void a_tree_survives_every_kind_of_collection(UNUSED void **state) {
    statics[0] = &build_tree(18)->header;
    uint64_t sum = sum_tree((Cell *)statics[0]);
    assert_int_equal(sum, (1 << 18) + (1 << 19) - 20);
    for (CollectionKind kind = COLLECT_EDEN; kind <= COLLECT_AND_RELEASE; kind++) {
        heap_collect(kind);
        assert_int_equal(sum_tree((Cell *)statics[0]), sum);
    }
}

static void make_hashed_cell(void *hash) {
    statics[0] = &new_cell(7, NULL, NULL)->header;
    *(int32_t *)hash = object_hash(statics[0]);
}

static void get_generation(void *generation) {
    *(int *)generation = heap_generation(statics[0]);
}

static void an_object_ages_and_keeps_its_hash(UNUSED void **state) {
    int32_t hash;
    run_elsewhere(make_hashed_cell, &hash);
    for (int expected = 0; expected <= HEAP_OLDEST_GENERATION; expected++) {
        int generation;
        run_elsewhere(get_generation, &generation);
        assert_int_equal(generation, expected);
        heap_collect(COLLECT_EDEN);
    }
    assert_true(is_old(statics[0]));
    assert_int_equal(object_hash(statics[0]), hash);
}

static void a_pointer_just_past_an_array_pins_it(UNUSED void **state) {
    statics[0] = &heap_new_array(bytes_type, 64)->header;
    char *volatile end = ((Array *)statics[0])->data + 64;
    for (CollectionKind kind = COLLECT_EDEN; kind <= COLLECT_AND_RELEASE; kind++)
        heap_collect(kind);
    assert_ptr_equal(((Array *)statics[0])->data + 64, end);
}

static void references_to_a_long_pinned_object_need_no_cards(UNUSED void **state) {
    Cell *volatile owner = new_cell(1, NULL, NULL);
    Array *large = heap_new_array_with_flags(cells_type, 20000, HEAP_ARRAY_PINNED);
    store(&cells_of(large)[100], owner);
    heap_collect(COLLECT_EDEN);
    assert_int_equal(*card_of(&cells_of(large)[100]), 1);
    heap_collect(COLLECT_EDEN);
    assert_int_equal(*card_of(&cells_of(large)[100]), 0);
    assert_ptr_equal(cells_of(large)[100], owner);
}

static void fill_pairs(void *array) {
    Pair *pairs = (Pair *)((Array *)array)->data;
    for (uint32_t index = 0; index < ((Array *)array)->length; index++) {
        store(&pairs[index].cell, new_cell(index, NULL, NULL));
        pairs[index].number = (uintptr_t)pairs[index].cell;
    }
}

static void a_card_scan_leaves_numbers_that_look_like_references(UNUSED void **state) {
    Array *array = heap_new_array(pairs_type, 10000);
    run_elsewhere(fill_pairs, array);
    heap_collect(COLLECT_EDEN);
    Pair *pairs = (Pair *)array->data;
    uint32_t moved_count = 0;
    for (uint32_t index = 0; index < array->length; index++) {
        assert_int_equal(pairs[index].cell->value, index);
        moved_count += pairs[index].number != (uintptr_t)pairs[index].cell;
    }
    assert_true(moved_count > 9900);
}

typedef struct {
    Handle *weak, *long_weak, *chain[3];
} Handles;

static void make_doomed_objects(void *argument) {
    Handles *handles = argument;
    new_cell_of(critical_type, 1, NULL, NULL);
    Cell *child = new_cell(3, NULL, NULL);
    new_cell_of(finalizable_type, 2, child, NULL);
    finalizer_suppress(&new_cell_of(finalizable_type, 4, NULL, NULL)->header);
    handles->weak = handle_new(HANDLE_WEAK, &child->header);
    handles->long_weak = handle_new(HANDLE_WEAK_THROUGH_RESURRECTION, &child->header);
}

static void run_finalizers(void *order) {
    for (Cell *cell; (cell = (Cell *)finalizer_take_next()) != NULL;)
        *(uint64_t *)order = *(uint64_t *)order * 100 + sum_tree(cell);
}

static void finalizers_run_in_order_between_the_two_weak_kinds(UNUSED void **state) {
    for (CollectionKind kind = COLLECT_YOUNG; kind <= COLLECT_ALL; kind++) {
        Handles handles;
        run_elsewhere(make_doomed_objects, &handles);
        heap_collect(kind);
        assert_true(handles.weak->target == NULL);
        assert_true(handles.long_weak->target != NULL);
        uint64_t order = 0;
        run_elsewhere(run_finalizers, &order);
        assert_int_equal(order, 501);
        heap_collect(COLLECT_ALL);
        assert_true(handles.long_weak->target == NULL);
    }
}

// Backwards, so that one pass is not enough.
static void make_dependent_chain(void *argument) {
    Handles *handles = argument;
    Object *value = &new_cell(0, NULL, NULL)->header;
    for (size_t index = 0; index < COUNT_OF(handles->chain); index++) {
        Object *key = &new_cell(0, NULL, NULL)->header;
        handles->chain[index] = handle_new_dependent(key, value);
        value = key;
    }
    statics[0] = value;
}

static void count_dependents(void *argument) {
    Handles *handles = argument;
    for (size_t index = 0; index < COUNT_OF(handles->chain); index++)
        statics[1 + index] = handles->chain[index]->dependent == NULL ? NULL : statics[STATIC_COUNT - 1];
}

static void dependents_live_exactly_as_long_as_their_targets(UNUSED void **state) {
    Handles handles;
    statics[STATIC_COUNT - 1] = heap_new_object(cell_type);
    run_elsewhere(make_dependent_chain, &handles);
    for (int is_dropped = 0; is_dropped <= 1; is_dropped++) {
        heap_collect(COLLECT_EDEN);
        heap_collect(COLLECT_ALL);
        run_elsewhere(count_dependents, &handles);
        for (size_t index = 0; index < COUNT_OF(handles.chain); index++)
            assert_int_equal(statics[1 + index] == NULL, is_dropped);
        statics[0] = NULL;
    }
}

static void freed_handles_make_room_for_any_kind(UNUSED void **state) {
    enum { COUNT = 200000, KEPT_EVERY = 1000 };
    static Handle *handles[COUNT];
    statics[0] = heap_new_object(cell_type);
    size_t peak = 0;
    for (int kind = HANDLE_WEAK; kind <= HANDLE_DEPENDENT; kind++) {
        for (size_t index = 0; index < COUNT; index++)
            if (kind == HANDLE_WEAK || index % KEPT_EVERY != 0)
                handles[index] = handle_new(kind, statics[0]);
        peak = kind == HANDLE_WEAK ? handle_table.group_count : peak;
        assert_true(handle_table.group_count <= peak + COUNT / KEPT_EVERY + 1);
        heap_collect(COLLECT_EDEN);
        for (size_t index = 0; index < COUNT; index++) {
            assert_ptr_equal(handles[index]->target, statics[0]);
            if (kind == HANDLE_DEPENDENT || index % KEPT_EVERY != 0)
                handle_free(handles[index]);
        }
        heap_collect(COLLECT_ALL);
    }
    assert_true(handle_table.group_count < peak / 2);
}

static void a_recycled_handle_holds_nothing_and_serves_once(UNUSED void **state) {
    statics[0] = heap_new_object(cell_type);
    Handle *first = handle_new(HANDLE_PINNED, statics[0]);
    handle_recycle(first);
    handle_recycle(first);
    assert_null(first->target);
    Handle *second = handle_new(HANDLE_STRONG, statics[0]), *third = handle_new(HANDLE_STRONG, statics[0]);
    assert_ptr_equal(second, first);
    assert_ptr_not_equal(third, first);
    heap_collect(COLLECT_ALL);
    assert_ptr_equal(second->target, statics[0]);
    assert_int_equal(second->kind, HANDLE_STRONG);
    handle_free(second);
    handle_free(third);
}

static void lock_and_hash(void *hash) {
    make_hashed_cell(hash);
    CHECK(monitor_try_enter(statics[0]) && (statics[0]->sync & SYNC_INFLATED) != 0 && monitor_exit(statics[0]));
}

static void an_idle_sync_block_is_taken_back(UNUSED void **state) {
    int32_t hash;
    run_elsewhere(lock_and_hash, &hash);
    heap_collect(COLLECT_ALL);
    assert_int_equal(statics[0]->sync, SYNC_HASHED | hash);
}

static void a_lock_nests_deeper_than_its_header_can_count(UNUSED void **state) {
    Object *object = heap_new_object(cell_type);
    for (int depth = 0; depth < 1000; depth++)
        assert_true(monitor_try_enter(object));
    for (int depth = 0; depth < 1000; depth++)
        assert_true(monitor_exit(object));
    assert_false(monitor_exit(object));
}

static void build_and_thin_out(UNUSED void *argument) {
    enum { COUNT = 2000000 };
    statics[0] = &heap_new_array(cells_type, COUNT / 16)->header;
    for (uint32_t index = 0; index < COUNT; index++) {
        Cell *cell = new_cell(index, NULL, NULL);
        store(&cell->left, statics[1]);
        statics[1] = &cell->header;
    }
    heap_collect(COLLECT_ALL);
    for (Cell *cell = (Cell *)statics[1], *next; cell != NULL; cell = next) {
        next = cell->left;
        cell->left = NULL;
        if (cell->value % 16 == 0)
            store(&cells_of(statics[0])[cell->value / 16], cell);
    }
    statics[1] = NULL;
}

static void a_sparse_heap_is_compacted_and_given_back(UNUSED void **state) {
    run_elsewhere(build_and_thin_out, NULL);
    assert_true(heap_committed_bytes() > 60 * MEGABYTE);
    heap_collect(COLLECT_AND_RELEASE);
    assert_in_range(heap_object_bytes(), 5000000, 6 * MEGABYTE);
    assert_true(heap_committed_bytes() < 16 * MEGABYTE);
    for (uint32_t index = 0; index < ((Array *)statics[0])->length; index++)
        assert_int_equal(cells_of(statics[0])[index]->value, index * 16);
}

static void reused_memory_is_zero(UNUSED void **state) {
    for (size_t round = 0; round < 600; round++) {
        size_t length = 1 + round * 7919 % 300000;
        Array *array = heap_new_array_with_flags(bytes_type, length, round % 5 == 0 ? HEAP_ARRAY_PINNED : 0);
        assert_true(array->data[0] == 0 && memcmp(array->data, array->data + 1, length - 1) == 0);
        memset(array->data, 0xFF, length);
        statics[round % 7] = &array->header;
    }
}

static void fill_to_the_limit(void *bytes) {
    for (Array *link; (link = heap_new_array(cells_type, 100)) != NULL; *(size_t *)bytes += 824) {
        store(&cells_of(link)[0], statics[0]);
        statics[0] = &link->header;
    }
    CHECK(heap_new_object(cell_type) != NULL);
}

static void the_limit_refuses_and_the_heap_recovers(UNUSED void **state) {
    assert_true(heap_refresh_limit(32 * MEGABYTE, 0));
    assert_null(heap_new_array(bytes_type, 33 * MEGABYTE));
    size_t bytes = 0;
    run_elsewhere(fill_to_the_limit, &bytes);
    assert_in_range(bytes, 24 * MEGABYTE, 34 * MEGABYTE);
    statics[0] = NULL;
    assert_non_null(heap_new_array(bytes_type, 20 * MEGABYTE));
    assert_true(heap_refresh_limit(0, 0));
}

static void add_buffers_between_collections(void *bytes) {
    for (int attempt = 0; attempt < 64; attempt++) {
        heap_collect(COLLECT_EDEN);
        Array *link = heap_new_array(cells_type, 2), *buffer = heap_new_array(bytes_type, MEGABYTE);
        if (link == NULL || buffer == NULL)
            continue;
        store(&cells_of(link)[0], statics[0]);
        store(&cells_of(link)[1], &buffer->header);
        statics[0] = &link->header;
        *(size_t *)bytes += MEGABYTE;
    }
}

static void the_limit_holds_for_buffers_that_never_fill_eden(UNUSED void **state) {
    assert_true(heap_refresh_limit(48 * MEGABYTE, 0));
    size_t bytes = 0;
    run_elsewhere(add_buffers_between_collections, &bytes);
    assert_in_range(bytes, 16 * MEGABYTE, 48 * MEGABYTE);
    statics[0] = NULL;
    assert_true(heap_refresh_limit(0, 0));
}

static void a_no_gc_holds_for_the_bytes_asked(UNUSED void **state) {
    assert_int_equal(no_gc_start(40 * MEGABYTE), NO_GC_STARTED);
    uint64_t count = heap_collection_count(0), allocated = heap_allocated_by_thread();
    for (size_t bytes = 0; bytes < 40 * MEGABYTE; bytes += sizeof(Cell))
        heap_new_object(cell_type);
    assert_int_equal(heap_allocated_by_thread() - allocated, 40 * MEGABYTE);
    assert_int_equal(heap_collection_count(0), count);
    assert_int_equal(no_gc_end(), NO_GC_HELD);
    assert_int_equal(no_gc_end(), NO_GC_NOT_STARTED);
}

static void finish_background_collection(void) {
    while (background_is_marking())
        heap_collect(COLLECT_EDEN);
}

static void promote_everything(void) {
    heap_collect(COLLECT_EDEN);
    heap_collect(COLLECT_EDEN);
}

enum { CHAIN_LENGTH = 300000 };

static void build_chain(UNUSED void *argument) {
    for (uint64_t value = 1; value <= CHAIN_LENGTH; value++)
        statics[0] = &new_cell(value, (Cell *)statics[0], NULL)->header;
}

// Moves the end of the chain, which the marker reaches last, behind its start, which it has scanned.
static void hide_tail_behind_the_marker(UNUSED void *argument) {
    Cell *first = (Cell *)statics[0], *cell = first;
    while (cell->left->left != NULL)
        cell = cell->left;
    heap_collect(COLLECT_IN_BACKGROUND);
    while (!is_marked(&first->left->left->header))
        spin_pause();
    store(&first->right, cell->left);
    store(&cell->left, NULL);
}

static void background_marking_finds_what_the_program_moves(UNUSED void **state) {
    run_elsewhere(build_chain, NULL);
    promote_everything();
    uint64_t count = heap_collection_count(HEAP_OLDEST_GENERATION);
    run_elsewhere(hide_tail_behind_the_marker, NULL);
    finish_background_collection();
    assert_int_equal(heap_collection_count(HEAP_OLDEST_GENERATION), count + 1);
    assert_int_equal(heap_last_collection(LAST_IN_BACKGROUND).index, heap_collection_count(0));
    assert_int_equal(((Cell *)statics[0])->right->value, 1);
    assert_true(heap_object_bytes() >= CHAIN_LENGTH * sizeof(Cell));
}

// The owner is settled in the young space, and is all that keeps the chain.
static void settle_and_drop_owner(void *weak) {
    build_chain(NULL);
    Cell *owner = new_cell(0, (Cell *)statics[0], new_cell_of(finalizable_type, 5, NULL, NULL));
    *(Handle **)weak = handle_new(HANDLE_WEAK, statics[0]);
    statics[0] = NULL;
    promote_everything();
    keep_alive(owner);
}

static void background_marking_frees_what_a_dead_resident_holds(UNUSED void **state) {
    Handle *weak;
    run_elsewhere(settle_and_drop_owner, &weak);
    heap_collect(COLLECT_IN_BACKGROUND);
    finish_background_collection();
    assert_null(weak->target);
    assert_int_equal(finalizer_pending_count(), 1);
    assert_true(heap_object_bytes() < MEGABYTE);
    handle_free(weak);
}

static void a_blocking_collection_forgets_the_background_marks(UNUSED void **state) {
    run_elsewhere(build_chain, NULL);
    promote_everything();
    heap_collect(COLLECT_IN_BACKGROUND);
    while (!background_is_idle())
        spin_pause();
    statics[0] = NULL;
    heap_collect(COLLECT_ALL);
    assert_true(heap_object_bytes() < MEGABYTE);
}

static void large_buffers_that_die_young_need_no_full_collection(UNUSED void **state) {
    for (int round = 0; round < 400; round++) {
        // The first rounds use up any pretenuring that earlier tests have left.
        uint64_t count = heap_collection_count(HEAP_OLDEST_GENERATION);
        Array *buffer = heap_new_array(bytes_type, 300000);
        assert_int_equal(heap_generation(&buffer->header), HEAP_OLDEST_GENERATION);
        assert_true(round < 200 || heap_collection_count(HEAP_OLDEST_GENERATION) == count);
    }
}

#define HEAP_TEST(function) cmocka_unit_test_setup(function, clear_heap)

int main(void) {
    set_up_heap();
    const struct CMUnitTest tests[] = {
        HEAP_TEST(an_object_ages_and_keeps_its_hash),
        HEAP_TEST(a_tree_survives_every_kind_of_collection),
        HEAP_TEST(a_pointer_just_past_an_array_pins_it),
        HEAP_TEST(references_to_a_long_pinned_object_need_no_cards),
        HEAP_TEST(a_card_scan_leaves_numbers_that_look_like_references),
        HEAP_TEST(finalizers_run_in_order_between_the_two_weak_kinds),
        HEAP_TEST(dependents_live_exactly_as_long_as_their_targets),
        HEAP_TEST(freed_handles_make_room_for_any_kind),
        HEAP_TEST(a_recycled_handle_holds_nothing_and_serves_once),
        HEAP_TEST(an_idle_sync_block_is_taken_back),
        HEAP_TEST(a_lock_nests_deeper_than_its_header_can_count),
        HEAP_TEST(background_marking_finds_what_the_program_moves),
        HEAP_TEST(background_marking_frees_what_a_dead_resident_holds),
        HEAP_TEST(a_blocking_collection_forgets_the_background_marks),
        HEAP_TEST(large_buffers_that_die_young_need_no_full_collection),
        HEAP_TEST(a_sparse_heap_is_compacted_and_given_back),
        HEAP_TEST(reused_memory_is_zero),
        HEAP_TEST(the_limit_refuses_and_the_heap_recovers),
        HEAP_TEST(the_limit_holds_for_buffers_that_never_fill_eden),
        HEAP_TEST(a_no_gc_holds_for_the_bytes_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
