// Code memory, entry cells, dispatch cells, and the assembly that reads them.
#include "base/region.h"
#include "code/method_code.h"
#include "code/profile.h"
#include "code/saved_profile.h"
#include "engine/x64/stubs.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static int start(UNUSED void **state) {
    region_initialize();
    code_initialize();
    return 0;
}

static CodeInfo *publish(Tier tier, uint32_t size) {
    CodeInfo *code = SAVED_NEW(CodeInfo);
    *code = (CodeInfo){.start = code_allocate(NULL, tier, size), .size = size, .tier = tier};
    code_publish(code);
    return code;
}

// A body that is `mov eax, value; ret`.
static CodeInfo *publish_constant(Tier tier, uint32_t value) {
    uint8_t bytes[] = {0xB8, 0, 0, 0, 0, 0xC3};
    memcpy(bytes + 1, &value, sizeof value);
    CodeInfo *code = publish(tier, sizeof bytes);
    memcpy(region_writable(code->start), bytes, sizeof bytes);
    return code;
}

static Method *new_method(void) {
    Method *method = SAVED_NEW(Method);
    method->owner = SAVED_NEW(Type);
    return method;
}

static void every_address_finds_its_body(UNUSED void **state) {
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        const CodeInfo *code = publish(round % 2 == 0 ? TIER_BASELINE : TIER_OPTIMIZED, 1 + rand_r(&seed) % 3000);
        for (uint32_t offset = 0; offset < code->size; offset++)
            assert_ptr_equal(code_find(code->start + offset), code);
        assert_null(code_find(code->start + code->size));
    }
    assert_null(code_find(0));
    assert_null(code_find((CodeAddress)start));
}

static void sites_and_restarts_cover_their_ranges(UNUSED void **state) {
    static const CodeSite sites[] = {{.offset = 0}, {.offset = 10}, {.offset = 11}, {.offset = 40}, {.offset = 90}};
    static const RestartRange restarts[] = {{5, 20}, {20, 30}};
    CodeInfo *code = publish(TIER_OPTIMIZED, 100);
    code->sites = sites;
    for (code->site_count = 1; code->site_count <= COUNT_OF(sites); code->site_count++) {
        for (uint32_t offset = 0, index = 0; offset < code->size; offset++) {
            index += index + 1 < code->site_count && sites[index + 1].offset == offset;
            assert_ptr_equal(code_site_at(code, code->start + offset), &sites[index]);
        }
    }
    code->restarts = restarts;
    code->restart_count = COUNT_OF(restarts);
    static const uint32_t resumptions[][2] = {{4, 4}, {5, 5}, {19, 5}, {20, 20}, {21, 20}, {30, 30}};
    for (size_t index = 0; index < COUNT_OF(resumptions); index++)
        assert_int_equal(code_restart_address(code->start + resumptions[index][0]) - code->start,
                         resumptions[index][1]);
}

static void entry_points_lead_back_to_their_method(UNUSED void **state) {
    bool unboxes;
    for (int round = 0; round < 300; round++) {
        Method *method = new_method();
        assert_ptr_equal(method_from_entry_point(method_entry_point(method), &unboxes), method);
        assert_false(unboxes);
        assert_ptr_equal(method_from_entry_point(method_unboxing_entry_point(method), &unboxes), method);
        assert_true(unboxes);
        assert_null(method_from_entry_point(unresolved_slot_stub(round), &unboxes));
    }
    assert_null(method_from_entry_point(publish(TIER_BASELINE, 64)->start, &unboxes));
}

static void followers_track_new_code_until_vtables_detach(UNUSED void **state) {
    Method *method = new_method();
    uint32_t *vtable_slot = SAVED_NEW(uint32_t), *dispatch_target = PER_RUN_NEW(uint32_t);
    const CodeInfo *baseline = method_code(method)->baseline = publish_constant(TIER_BASELINE, 1);
    const CodeInfo *optimized = publish_constant(TIER_OPTIMIZED, 2);
    int (*call)(void) = (int (*)(void))method_entry_point(method);
    assert_int_equal(method_current_code(method), 0);
    method_set_code(method, baseline);
    method_add_follower(method, vtable_slot);
    method_add_follower(method, dispatch_target);
    assert_int_equal(call(), 1);
    method_set_code(method, optimized);
    method_set_code(method, baseline);
    assert_int_equal(call(), 2);
    assert_int_equal(*vtable_slot, optimized->start);
    method_code_detach_vtables();
    assert_int_equal(*vtable_slot, baseline->start);
    assert_int_equal(*dispatch_target, optimized->start);
}

static uint32_t call_miss_helper(DispatchCell *cell, Object *receiver) {
    register DispatchCell *cell_register __asm__("r11") = cell;
    uint32_t result = receiver->type;
    __asm__ volatile("call stub_dispatch_miss" : "+a"(result) : "r"(cell_register), "D"(receiver) : "r10", "memory");
    return result;
}

static void a_general_cell_finds_every_class(UNUSED void **state) {
    enum { CLASS_COUNT = 1000, PASSES = 3 };
    static Method *targets[CLASS_COUNT];
    DispatchCell *cell = dispatch_cell_create(NULL, new_method());
    for (uint32_t index = 0; index < CLASS_COUNT; index++) {
        targets[index] = new_method();
        method_set_code(targets[index], publish_constant(TIER_BASELINE, index));
    }
    dispatch_cell_record_miss(cell, targets[0]->owner, targets[0]);
    assert_int_equal(cell->entry->receiver, (uintptr_t)targets[0]->owner);
    assert_int_equal(cell->table, 0);
    // A table that grows starts empty.
    for (uint32_t index = 0; index < PASSES * CLASS_COUNT; index++)
        dispatch_cell_record_miss(cell, targets[index % CLASS_COUNT]->owner, targets[index % CLASS_COUNT]);
    assert_int_equal(cell->entry->receiver, 0);
    for (uint32_t index = 0; index < CLASS_COUNT; index++)
        assert_int_equal(call_miss_helper(cell, &(Object){.type = (uint32_t)(uintptr_t)targets[index]->owner}), index);
}

static void the_profile_helper_does_as_its_definition(UNUSED void **state) {
    ValueProfile *actual = PER_RUN_NEW(ValueProfile), expected = {0};
    unsigned seed = 2;
    for (int round = 0; round < 1000; round++) {
        uint32_t value = 1 + rand_r(&seed) % (VALUE_PROFILE_SIZE + 4);
        value_profile_record(&expected, value);
        register uint64_t argument __asm__("r11") = (uintptr_t)actual + value * (UINT64_C(1) << 32);
        __asm__ volatile("call stub_profile_value" : "+r"(argument) : : "memory");
        assert_memory_equal(actual, &expected, sizeof expected);
    }
}

// What a later run starts with.
static void forget_run(MethodCode *code) {
    memset(code->profile->counts, 0, code->profile->counter_count * sizeof(uint32_t));
    *code->profile->sites->values = (ValueProfile){0};
    code->state->has_merged_profile = false;
}

static void a_kept_profile_gains_blocks_and_names_nothing_transient(UNUSED void **state) {
    Method *method = new_method();
    MethodCode *code = method_code(method);
    uint32_t counts[] = {7, 0, 2}, saved_class = (uint32_t)(uintptr_t)method->owner;
    ValueProfile values = {0};
    code->profile = &(Profile){.counts = counts, .counter_count = 3, .sites = &(ProfileSite){.values = &values}};
    code->baseline = publish_constant(TIER_BASELINE, 0);
    value_profile_record(&values, (uint32_t)(uintptr_t)NEW_BESIDE(TRANSIENT_OWNER, Type));
    value_profile_record(&values, saved_class);
    saved_profile_keep(method);

    forget_run(code);
    counts[1] = 5;
    saved_profile_merge(code);
    saved_profile_keep(method);

    forget_run(code);
    saved_profile_merge(code);
    assert_memory_equal(counts, ((uint32_t[]){7, 5, 2}), sizeof counts);
    assert_int_equal(values.entries[0].value, saved_class);
    assert_int_equal(values.entries[1].value, 0);
    assert_int_equal(values.others, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_address_finds_its_body),
        cmocka_unit_test(sites_and_restarts_cover_their_ranges),
        cmocka_unit_test(entry_points_lead_back_to_their_method),
        cmocka_unit_test(followers_track_new_code_until_vtables_detach),
        cmocka_unit_test(a_general_cell_finds_every_class),
        cmocka_unit_test(the_profile_helper_does_as_its_definition),
        cmocka_unit_test(a_kept_profile_gains_blocks_and_names_nothing_transient),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
