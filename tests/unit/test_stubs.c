// The IL builder, the stubs made with it, native layouts and the search for native libraries.
#include "loader_fixture.h"

#include "interop/conversion.h"
#include "interop/import.h"
#include "interop/native_library.h"
#include "types/array_stubs.h"
#include "types/known.h"

#include <dlfcn.h>

static IlInstruction instruction_at(const MethodBody *body, uint32_t offset) {
    IlInstruction instruction;
    ASSERT_SUCCEEDS(il_decode(body->il, body->il_size, offset, &instruction, &error));
    return instruction;
}

static void branches_reach_their_labels(UNUSED void **state) {
    IlBuilder builder = {0};
    IlLabel start = il_label_here(&builder), end = il_new_label(&builder);
    il_branch(&builder, IL_BR, end);
    il_branch(&builder, IL_LEAVE, start);
    il_place_label(&builder, end);
    il_emit(&builder, IL_RET);
    MethodBody *body = il_finish(&builder);
    assert_int_equal(body->il_size, 11);
    assert_int_equal(instruction_at(body, 0).operand, 10);
    assert_int_equal(instruction_at(body, 5).operand, 0);
}

static void operands_resolve_to_their_handles(UNUSED void **state) {
    Type *string = known_type(KNOWN_STRING), *type;
    Method *stub = method_create_stub(string, "Example", SIGNATURE_OF(false, string, string));
    IlBuilder builder = {0};
    il_new_local(&builder, string);
    il_new_pinned_local(&builder, string);
    il_load_text(&builder, "h\xC3\xA9");
    il_emit_type(&builder, IL_CASTCLASS, string);
    stub->body = il_finish(&builder);

    Literal *literal;
    ASSERT_SUCCEEDS(resolve_literal(stub, (uint32_t)instruction_at(stub->body, 0).operand, &literal, &error));
    ASSERT_SUCCEEDS(resolve_type(stub, (uint32_t)instruction_at(stub->body, 5).operand, &type, &error));
    assert_int_equal(literal->length, 2);
    assert_memory_equal(literal->units, ((uint16_t[]){'h', 0xE9}), 4);
    assert_ptr_equal(type, string);
    assert_true(!stub->body->is_pinned[0] && stub->body->is_pinned[1]);
}

static void a_target_has_one_thunk(UNUSED void **state) {
    Method *target = corelib_method("System.Math", "Atan2", 2), *first, *second;
    ASSERT_SUCCEEDS(method_static_delegate_thunk(target, &first, &error));
    ASSERT_SUCCEEDS(method_static_delegate_thunk(target, &second, &error));
    assert_ptr_equal(first, second);
    assert_true(first->signature->has_this && first->is_hidden);
    assert_int_equal(first->signature->parameters.count, 2);
}

static void every_rank_has_array_methods(UNUSED void **state) {
    for (uint32_t rank = 1; rank <= 32; rank++) {
        Type *array = type_array_of(known_type(KNOWN_EXCEPTION), rank);
        Method *factory, *set = type_method_at(array, ARRAY_METHOD_SET);
        Survey survey = {0};
        ASSERT_SUCCEEDS(array_method_body(set, &set->body, &error) && survey_method(&survey, set, &error));
        ASSERT_SUCCEEDS(array_constructor_factory(type_method_at(array, ARRAY_METHOD_CONSTRUCTOR), &factory, &error));
        assert_true(survey.tokens >= 2 * rank);
        assert_ptr_equal(factory->signature->result, array);
        assert_int_equal(factory->signature->parameters.count, rank);
    }
}

static void the_class_library_needs_no_marshalling(UNUSED void **state) {
    static const char *const names[] = {"System.Console", "System.Net.Sockets", "System.IO.Compression",
                                        "System.Security.Cryptography"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        Scope scope = {.assembly = framework_assembly(names[index])};
        uint32_t count = metadata_row_count(scope.assembly->image, TABLE_IMPL_MAP);
        assert_true(count > 0);
        assert_int_equal(survey_assembly(scope.assembly).failures, 0);
        for (uint32_t row = 1; row <= count; row++) {
            Method *method;
            MethodBody *body;
            ASSERT_SUCCEEDS(scope_resolve_method(
                &scope, metadata_token(scope.assembly->image, COLUMN_IMPL_MAP_MEMBER, row), &method, &error));
            ASSERT_SUCCEEDS(import_body(method, &body, &error));
            assert_null(body);
        }
    }
}

// The sizes are those that Marshal.SizeOf reports on the stock runtime.
static void native_sizes_follow_conversions(UNUSED void **state) {
    static const struct {
        const char *name;
        uint32_t size;
        bool is_blittable;
    } cases[] = {{"System.Boolean", 4, false},
                 {"System.Char", 1, false},
                 {"System.Guid", 16, true},
                 {"System.Runtime.InteropServices.ComTypes.STATSTG", 80, false}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        const NativeLayout *layout;
        ASSERT_SUCCEEDS(native_layout(corelib_type(cases[index].name), 0, &layout, &error));
        assert_int_equal(layout->size, cases[index].size);
        assert_int_equal(layout->marshaler == NULL, cases[index].is_blittable);
    }
}

static void libraries_are_found_by_short_names(UNUSED void **state) {
    void *handle;
    assert_false(native_library_search("System.Native", "/no/such/app.dll", &handle, &error));
    assert_int_equal(error.kind, ERROR_DLL_NOT_FOUND);
    assert_non_null(strstr(error.message, "/no/such/libSystem.Native.so"));
    native_library_set_search_folders(&framework_folder, 1);
    ASSERT_SUCCEEDS(native_library_search("System.Native", NULL, &handle, &error));
    assert_non_null(dlsym(handle, "SystemNative_GetErrNo"));
    ASSERT_SUCCEEDS(native_library_search("c", NULL, &handle, &error));
    assert_non_null(dlsym(handle, "strlen"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(branches_reach_their_labels),
        cmocka_unit_test(operands_resolve_to_their_handles),
        cmocka_unit_test(a_target_has_one_thunk),
        cmocka_unit_test(every_rank_has_array_methods),
        cmocka_unit_test(the_class_library_needs_no_marshalling),
        cmocka_unit_test(native_sizes_follow_conversions),
        cmocka_unit_test(libraries_are_found_by_short_names),
    };
    return cmocka_run_group_tests(tests, start_loader, NULL);
}
