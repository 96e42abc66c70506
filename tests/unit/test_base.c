#include "base/region_layout.h"
#include "base/utf.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static void code_written_through_the_twin_runs(UNUSED void **state) {
    static const uint8_t return_42[] = {0xB8, 42, 0, 0, 0, 0xC3};
    for (RegionRange range = REGION_SAVED_CODE; range <= REGION_TRANSIENT_CODE; range++) {
        CodeAddress code = (CodeAddress)region_allocate(range, sizeof return_42, 16);
        memcpy(region_writable(code), return_42, sizeof return_42);
        assert_true(fits_int32((int64_t)code));
        assert_int_equal(((int (*)(void))code)(), 42);
    }
}

static void no_mapping_is_writable_and_executable(UNUSED void **state) {
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    char line[1024];
    while (fgets(line, sizeof line, maps) != NULL)
        assert_null(strstr(line, " rwx"));
    fclose(maps);
}

static void allocations_are_aligned_and_in_their_range(UNUSED void **state) {
    for (RegionRange range = 0; range < REGION_COUNT; range++) {
        (void)region_allocate(range, 3, 1);
        uintptr_t address = (uintptr_t)region_allocate(range, 100000, 64);
        assert_int_equal(address % 64, 0);
        for (RegionRange other = 0; other < REGION_COUNT; other++)
            assert_int_equal(region_contains(other, address), other == range);
    }
}

static void a_root_is_found_by_its_name(UNUSED void **state) {
    void *first = region_root("first", 8);
    assert_ptr_not_equal(region_root("second", 8), first);
    assert_ptr_equal(region_root("first", 8), first);
}

static void text_survives_both_conversions(UNUSED void **state) {
    Arena arena = {0};
    const char *text = "a\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80z";
    const uint16_t expected[] = {'a', 0xE9, 0x20AC, 0xD83D, 0xDE00, 'z', 0};
    size_t length;
    uint16_t *units = utf16_from_utf8(&arena, text, strlen(text), &length);
    assert_int_equal(length, COUNT_OF(expected) - 1);
    assert_memory_equal(units, expected, sizeof expected);
    assert_string_equal(utf8_from_utf16(&arena, units, length), text);
    arena_release(&arena);
}

static void a_wide_character_is_found_at_any_position(UNUSED void **state) {
    enum { LETTERS = 26 };
    Arena arena = {0};
    for (int position = 0; position < LETTERS; position++) {
        const char *letters = "abcdefghijklmnopqrstuvwxyz";
        char *text = arena_format(&arena, "%.*s\xC3\xA9%s", position, letters, letters + position + 1);
        size_t length;
        const uint16_t *units = utf16_from_utf8(&arena, text, strlen(text), &length);
        assert_int_equal(length, LETTERS);
        for (int index = 0; index < LETTERS; index++)
            assert_int_equal(units[index], index == position ? 0xE9 : letters[index]);
    }
    arena_release(&arena);
}

static void ill_formed_text_is_replaced(UNUSED void **state) {
    Arena arena = {0};
    const uint16_t expected[] = {0xFFFD, 'a', 0xFFFD, 0};
    size_t length;
    assert_memory_equal(utf16_from_utf8(&arena, "\377a\303", 3, &length), expected, sizeof expected);
    const uint16_t lone_surrogates[] = {0xDC00, 'a', 0xD800};
    assert_string_equal(utf8_from_utf16(&arena, lone_surrogates, 3), "\357\277\275a\357\277\275");
    arena_release(&arena);
}

int main(void) {
    region_initialize();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_written_through_the_twin_runs),
        cmocka_unit_test(no_mapping_is_writable_and_executable),
        cmocka_unit_test(allocations_are_aligned_and_in_their_range),
        cmocka_unit_test(a_root_is_found_by_its_name),
        cmocka_unit_test(text_survives_both_conversions),
        cmocka_unit_test(a_wide_character_is_found_at_any_position),
        cmocka_unit_test(ill_formed_text_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
