// The type loader on the installed class library. Sizes and offsets are those that the stock runtime reports.
#include "loader_fixture.h"

#include "types/generic.h"
#include "types/known.h"

#include <pthread.h>

#define GENERIC "System.Collections.Generic."
#define INT primitive_type(KIND_I4)
#define BYTE primitive_type(KIND_U1)
#define STRING known_type(KNOWN_STRING)
#define OBJECT known_type(KNOWN_OBJECT)
#define LIST(...) ((TypeList){(Type *[]){__VA_ARGS__}, sizeof((Type *[]){__VA_ARGS__}) / sizeof(Type *)})
#define INSTANCE(name, ...) instance(name, LIST(__VA_ARGS__))

static Type *loaded(Type *type) {
    ASSERT_SUCCEEDS(type_load(type, &error));
    return type;
}

static Type *instance(const char *name, TypeList arguments) {
    Type *type;
    ASSERT_SUCCEEDS(type_instantiate(corelib_type(name), arguments, &type, &error));
    return loaded(type);
}

static const char *target_name(Type *receiver, Type *owner, const char *name, int parameter_count) {
    Method *target;
    ASSERT_SUCCEEDS(method_resolve_virtual(receiver, type_find_method(owner, name, parameter_count), &target, &error));
    return method_display_name(&arena, target);
}

static void *survey_on_thread(void *survey) {
    *(Survey *)survey = survey_assembly(assembly_corelib());
    return NULL;
}

// First, while nothing is loaded, so that the threads race for everything.
static void threads_load_all_of_corelib_together(UNUSED void **state) {
    pthread_t threads[3];
    Survey surveys[COUNT_OF(threads)];
    for (size_t index = 0; index < COUNT_OF(threads); index++)
        assert_int_equal(pthread_create(&threads[index], NULL, survey_on_thread, &surveys[index]), 0);
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        assert_int_equal(pthread_join(threads[index], NULL), 0);
        assert_string_equal(surveys[index].first_failure.message, "");
        assert_int_equal(surveys[index].types, metadata_row_count(assembly_corelib()->image, TABLE_TYPE_DEF));
        assert_true(surveys[index].bodies > 30000 && surveys[index].dispatches > 5000);
    }
}

static void framework_assemblies_resolve_completely(UNUSED void **state) {
    static const char *const names[] = {"System.Linq",
                                        "System.Console",
                                        "System.Text.Json",
                                        "System.Linq.Expressions",
                                        "System.Collections.Immutable",
                                        "System.Runtime.Numerics",
                                        "System.Net.Http",
                                        "Microsoft.VisualBasic.Core"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        Survey survey = survey_assembly(framework_assembly(names[index]));
        assert_string_equal(survey.first_failure.message, "");
        assert_true(survey.tokens > 1000);
    }
}

static void forwarders_and_nested_names_find_the_same_type(UNUSED void **state) {
    Type *type;
    Assembly *facade = framework_assembly("System.Runtime");
    ASSERT_SUCCEEDS(assembly_find_type_by_full_name(facade, "System.Environment+SpecialFolder", &type, &error));
    assert_ptr_equal(type, corelib_type("System.Environment+SpecialFolder"));
    ASSERT_SUCCEEDS(assembly_find_type(facade, "System", "SpecialFolder", &type, &error));
    assert_null(type);
    assert_string_equal(assembly_name_text(&arena, &facade->name),
                        "System.Runtime, Version=10.0.0.0, Culture=neutral, PublicKeyToken=b03f5f7f11d50a3a");
}

static void binding_fails_by_name(UNUSED void **state) {
    Assembly *assembly;
    AssemblyName name = {.name = "Absent", .culture = "", .version = {1, 2, 3, 4}};
    assert_false(assembly_bind(load_context_default(), &name, NULL, &assembly, &error));
    assert_int_equal(error.kind, ERROR_FILE_NOT_FOUND);
    assert_non_null(strstr(error.message, "'Absent, Version=1.2.3.4, Culture=neutral, PublicKeyToken=null'"));

    name.name = "System.Formats.Tar";
    loader_binding_is_forbidden = true;
    assert_false(assembly_bind(load_context_default(), &name, NULL, &assembly, &error));
    assert_int_equal(error.kind, ERROR_WOULD_BIND);
    loader_binding_is_forbidden = false;
    assert_true(assembly_bind(load_context_default(), &name, NULL, &assembly, &error));
    name.version[0] = 99;
    assert_false(assembly_bind(load_context_default(), &name, NULL, &assembly, &error));
}

static void fields_lie_where_stock_puts_them(UNUSED void **state) {
    assert_int_equal(corelib_field("System.String", "_firstChar")->offset, 12);
    assert_int_equal(corelib_field("System.Exception", "_stackTrace")->offset, 48);
    assert_int_equal(corelib_field("System.Exception", "_HResult")->offset, 108);
    assert_int_equal(corelib_field("System.MulticastDelegate", "_invocationCount")->offset, 48);
    assert_int_equal(corelib_field("System.Reflection.RuntimeMethodInfo", "m_handle")->offset, 80);
    assert_int_equal(corelib_field("System.RuntimeMethodInfoStub", "m_value")->offset, 80);

    Type *tuple = INSTANCE("System.ValueTuple`3", BYTE, INT, STRING);
    assert_int_equal(type_find_field(tuple, "Item3")->offset, 0);
    assert_int_equal(type_find_field(tuple, "Item1")->offset, 12);
    assert_int_equal(tuple->size, 16);
    assert_int_equal(tuple->reference_count, 1);
    Type *wide = INSTANCE("System.Nullable`1", corelib_type("System.Int128"));
    assert_int_equal(wide->size, 32);
    assert_int_equal(wide->nullable_value_offset, 16);
    assert_int_equal(INSTANCE("System.Runtime.Intrinsics.Vector256`1", INT)->alignment, 32);
    assert_int_equal(corelib_type("System.ValueTuple")->size, 1);
}

static void objects_have_both_sizes(UNUSED void **state) {
    assert_int_equal(OBJECT->base_size, 24);
    assert_int_equal(OBJECT->allocation_size, 16);
    assert_int_equal(STRING->base_size, 22);
    assert_int_equal(loaded(type_array_of(INT, 2))->base_size, 40);
    assert_int_equal(loaded(type_vector_of(INT))->flags & UINT16_MAX, 4);

    Type *inline_array = INSTANCE("System.Runtime.CompilerServices.InlineArray3`1", STRING);
    assert_int_equal(inline_array->size, 24);
    assert_int_equal(inline_array->reference_count, 3);
    assert_int_equal(inline_array->reference_offsets[2], 16);
    assert_int_equal(inline_array->allocation_size, 40);
    assert_false(type_load(type_vector_of(INSTANCE("System.Span`1", INT)), &error));
}

static void leaves_cover_a_struct(UNUSED void **state) {
    const Leaf *leaves;
    assert_int_equal(type_leaves(INSTANCE("System.Span`1", INT), &leaves), 2);
    assert_true(leaves[0].scalar == SCALAR_I64 && leaves[1].scalar == SCALAR_I32 && leaves[1].offset == 8);
    assert_int_equal(type_leaves(INSTANCE(GENERIC "KeyValuePair`2", INT, STRING), &leaves), 2);
    assert_true(leaves[0].scalar == SCALAR_REF && leaves[0].type == STRING);
    assert_int_equal(type_leaves(corelib_type("System.ValueTuple"), &leaves), 1);
    assert_int_equal(type_leaves(corelib_type("System.Decimal+DecCalc"), &leaves), 2); // Overlapping fields.
    assert_null(leaves[0].type);
    assert_int_equal(
        type_leaves(INSTANCE("System.Runtime.CompilerServices.InlineArray16`1", corelib_type("System.Guid")), &leaves),
        0);
}

static void casts_follow_variance_and_array_rules(UNUSED void **state) {
    Type *ints = type_vector_of(INT), *strings = type_vector_of(STRING);
    for (int pass = 0; pass < 2; pass++) { // The second pass reads the cache.
        assert_true(type_is_instance_of(INSTANCE(GENERIC "List`1", STRING), INSTANCE(GENERIC "IEnumerable`1", OBJECT)));
        assert_false(type_is_instance_of(INSTANCE(GENERIC "List`1", INT), INSTANCE(GENERIC "IEnumerable`1", OBJECT)));
        assert_false(type_is_instance_of(INSTANCE(GENERIC "List`1", STRING), INSTANCE(GENERIC "IList`1", OBJECT)));
        assert_true(type_is_instance_of(INSTANCE("System.Action`1", OBJECT), INSTANCE("System.Action`1", STRING)));
        assert_true(type_is_instance_of(strings, INSTANCE(GENERIC "IList`1", OBJECT)));
        assert_true(type_is_instance_of(ints, type_vector_of(corelib_type("System.DayOfWeek"))));
        assert_true(type_is_instance_of(ints, INSTANCE(GENERIC "IList`1", primitive_type(KIND_U4))));
        assert_false(type_is_instance_of(type_vector_of(primitive_type(KIND_BOOL)), type_vector_of(BYTE)));
        assert_false(type_is_instance_of(ints, type_vector_of(OBJECT)));
        assert_true(type_is_instance_of(INT, INSTANCE("System.Nullable`1", INT)));
    }
    assert_true(type_is_exact(STRING) && type_is_exact(loaded(strings)));
    assert_false(type_is_exact(loaded(ints)) || type_is_exact(INSTANCE("System.Action`1", STRING)));
}

static void virtual_calls_reach_their_targets(UNUSED void **state) {
    assert_string_equal(target_name(INT, OBJECT, "ToString", 0), "int.ToString");
    assert_string_equal(target_name(corelib_type("System.DayOfWeek"), OBJECT, "ToString", 0), "Enum.ToString");
    assert_string_equal(target_name(INT, INSTANCE("System.IEquatable`1", INT), "Equals", 1), "int.Equals");
    assert_string_equal(target_name(INT, INSTANCE("System.Numerics.INumber`1", INT), "Max", 2), "int.Max");
    assert_string_equal(target_name(type_vector_of(INT), INSTANCE(GENERIC "IList`1", INT), "get_Item", 1),
                        "SZArrayHelper.get_Item<int>");
    assert_string_equal(
        target_name(INSTANCE(GENERIC "List`1", STRING), INSTANCE(GENERIC "IReadOnlyList`1", OBJECT), "get_Item", 1),
        "List<string>.get_Item");

    uint32_t base_slot, override_slot;
    ASSERT_SUCCEEDS(method_slot(type_find_method(OBJECT, "GetHashCode", 0), &base_slot, &error));
    ASSERT_SUCCEEDS(method_slot(type_find_method(STRING, "GetHashCode", 0), &override_slot, &error));
    assert_int_equal(base_slot, override_slot);
    assert_int_equal(STRING->vtable[base_slot], numbered_slot(base_slot));
}

static void finalizers_are_inherited(UNUSED void **state) {
    Type *handle = corelib_type("Microsoft.Win32.SafeHandles.SafeFileHandle");
    assert_true((handle->flags & TYPE_FLAG_HAS_FINALIZER) != 0 && type_has(handle, TRAIT_CRITICAL_FINALIZER));
    assert_int_equal((OBJECT->flags | STRING->flags) & TYPE_FLAG_HAS_FINALIZER, 0);
}

static void constraints_are_checked_on_request(UNUSED void **state) {
    assert_true(type_check_constraints(INSTANCE("System.Numerics.INumber`1", INT), &error));
    assert_false(type_check_constraints(INSTANCE(GENERIC "List`1", INSTANCE("System.Span`1", INT)), &error));
    assert_false(type_check_constraints(INSTANCE("System.Nullable`1", STRING), &error));
    assert_string_equal(error.message, "GenericArguments[0], 'System.String', on 'System.Nullable`1[T]' violates the "
                                       "constraint of type parameter 'T'.");
}

static void names_are_spelled_both_ways(UNUSED void **state) {
    Type *type = INSTANCE(GENERIC "Dictionary`2+Enumerator", INT, type_array_of(STRING, 2));
    assert_string_equal(type_full_name(&arena, type), GENERIC "Dictionary`2+Enumerator[System.Int32,System.String[,]]");
    assert_string_equal(type_display_name(&arena, type_byref_to(type)), "Dictionary<int, string[,]>.Enumerator&");
    assert_ptr_equal(type_from_handle(type_handle(type_pointer_to(INT))), type_pointer_to(INT));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_load_all_of_corelib_together),
        cmocka_unit_test(framework_assemblies_resolve_completely),
        cmocka_unit_test(forwarders_and_nested_names_find_the_same_type),
        cmocka_unit_test(binding_fails_by_name),
        cmocka_unit_test(fields_lie_where_stock_puts_them),
        cmocka_unit_test(objects_have_both_sizes),
        cmocka_unit_test(leaves_cover_a_struct),
        cmocka_unit_test(casts_follow_variance_and_array_rules),
        cmocka_unit_test(virtual_calls_reach_their_targets),
        cmocka_unit_test(finalizers_are_inherited),
        cmocka_unit_test(constraints_are_checked_on_request),
        cmocka_unit_test(names_are_spelled_both_ways),
    };
    return cmocka_run_group_tests(tests, start_loader, NULL);
}
