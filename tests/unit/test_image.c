// Reading images: the formats' own examples, files that are no assemblies, and seeded damage to a real one.
#include "loader_fixture.h"

#include "image/emit.h"

#define READER(...) reader_of((Blob){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

// The examples of ECMA-335 II.23.2.
static void compressed_numbers_decode(UNUSED void **state) {
    Reader reader =
        READER(0x03, 0xAE, 0x57, 0xDF, 0xFF, 0xFF, 0xFF, 0x7B, 0x80, 0x01, 0xC0, 0x00, 0x00, 0x01, 0xC0, 0x00);
    static const uint32_t unsigned_values[] = {3, 0x2E57, 0x1FFFFFFF};
    static const int32_t signed_values[] = {-3, -8192, -268435456};
    uint32_t number;
    int32_t signed_number;
    for (size_t index = 0; index < COUNT_OF(unsigned_values); index++) {
        ASSERT_SUCCEEDS(reader_read_compressed(&reader, &number, &error));
        assert_int_equal(number, unsigned_values[index]);
    }
    for (size_t index = 0; index < COUNT_OF(signed_values); index++) {
        ASSERT_SUCCEEDS(reader_read_signed(&reader, &signed_number, &error));
        assert_int_equal(signed_number, signed_values[index]);
    }
    assert_false(reader_read_compressed(&reader, &number, &error));
}

static void a_signature_cannot_nest_without_end(UNUSED void **state) {
    static uint8_t bytes[100000];
    memset(bytes, ELEMENT_VECTOR, sizeof bytes);
    Reader skipped = reader_of((Blob){bytes, sizeof bytes}), read = skipped;
    Type *type;
    assert_false(signature_skip_type(&skipped, &error));
    assert_false(scope_read_type(&(Scope){.assembly = assembly_corelib()}, &read, &type, &error));
}

static void instructions_stay_inside_the_body(UNUSED void **state) {
    static const uint8_t il[] = {IL_LDC_I4_S, 0xFF, IL_SWITCH, 1,    0,    0,       0, 0xF5,
                                 0xFF,        0xFF, 0xFF,      0xFE, 0x01, IL_BR_S, 0};
    IlInstruction instruction;
    ASSERT_SUCCEEDS(il_decode(il, sizeof il, 0, &instruction, &error));
    assert_int_equal(instruction.operand, -1);
    ASSERT_SUCCEEDS(il_decode(il, sizeof il, instruction.next, &instruction, &error));
    assert_int_equal(il_switch_target(il, &instruction, 0), 0);
    ASSERT_SUCCEEDS(il_decode(il, sizeof il, instruction.next, &instruction, &error));
    assert_string_equal(il_opcode_text(instruction.opcode), "ceq");
    assert_false(il_decode(il, sizeof il, instruction.next, &instruction, &error));
    assert_false(il_decode(il, 10, 2, &instruction, &error));
    assert_false(il_decode(il, 12, 11, &instruction, &error));
}

static void other_files_are_refused_by_name(UNUSED void **state) {
    Image *image;
    assert_false(image_open("/no/such/file.dll", &image, &error));
    assert_int_equal(error.kind, ERROR_FILE_NOT_FOUND);
    assert_false(image_open(framework_folder, &image, &error));
    assert_false(image_open(arena_format(&arena, "%slibSystem.Native.so", framework_folder), &image, &error));
    assert_int_equal(error.kind, ERROR_BAD_IMAGE);
    assert_non_null(strstr(error.message, "libSystem.Native.so': it is not a .NET assembly"));
}

static void a_cut_file_is_refused(UNUSED void **state) {
    const Image *whole = framework_assembly("System.Collections.NonGeneric")->image;
    Image *image;
    for (size_t size = 0; size < (size_t)(whole->metadata.bytes - whole->base) + whole->metadata.size;
         size += size / 8 + 1)
        assert_false(image_from_bytes(NULL, whole->base, size, &image, &error));
}

static uint32_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33);
}

static void damaged_images_give_errors(UNUSED void **state) {
    const Image *whole = framework_assembly("System.Threading.Channels")->image;
    uint8_t *bytes = arena_allocate(&arena, whole->identity.size);
    const Blob targets[] = {{whole->base, 512},
                            {whole->metadata.bytes, 256},
                            whole->blobs,
                            {whole->tables[0].rows, (uint32_t)(whole->strings.bytes - whole->tables[0].rows)}};
    uint64_t seed = 1;
    uint32_t refused = 0, loaded_types = 0;
    for (int round = 0; round < 200; round++) {
        memcpy(bytes, whole->base, whole->identity.size);
        Blob target = targets[round % COUNT_OF(targets)];
        for (uint32_t count = 0; count <= target.size / 256; count++)
            bytes[target.bytes - whole->base + next_random(&seed) % target.size] = (uint8_t)next_random(&seed);
        Image *image;
        Assembly *assembly;
        if (!image_from_bytes(NULL, bytes, whole->identity.size, &image, &error) ||
            !assembly_load_image(load_context_create(NULL, 0), image, &assembly, &error)) {
            refused++;
            continue;
        }
        Survey survey = survey_assembly(assembly);
        refused += survey.failures != 0;
        loaded_types += survey.types;
    }
    assert_true(refused > 100 && loaded_types > 1000);
}

static uint32_t emit_class(Image *image, const char *name, uint32_t parent) {
    uint32_t row = metadata_add_row(image, TABLE_TYPE_DEF);
    metadata_set_string(image, COLUMN_TYPE_DEF_NAME, row, name);
    metadata_set_token(image, COLUMN_TYPE_DEF_EXTENDS, row, parent);
    return token_make(TABLE_TYPE_DEF, row);
}

static Assembly *emit_assembly(void) {
    Image *image = image_create_dynamic(NULL, (uint8_t[16]){1});
    metadata_set_string(image, COLUMN_ASSEMBLY_NAME, metadata_add_row(image, TABLE_ASSEMBLY), "Emitted");
    emit_class(image, "<Module>", 0);
    Assembly *assembly = assembly_create_dynamic(load_context_default(), image);
    uint32_t reference = token_make(TABLE_ASSEMBLY_REF, metadata_add_row(image, TABLE_ASSEMBLY_REF));
    assembly_set_reference(assembly, reference, assembly_corelib());
    uint32_t row = metadata_add_row(image, TABLE_TYPE_REF);
    metadata_set_token(image, COLUMN_TYPE_REF_SCOPE, row, reference);
    metadata_set_string(image, COLUMN_TYPE_REF_NAMESPACE, row, "System");
    metadata_set_string(image, COLUMN_TYPE_REF_NAME, row, "Object");
    return assembly;
}

static void emitted_members_may_come_in_any_order(UNUSED void **state) {
    Assembly *assembly = emit_assembly();
    Image *image = assembly->image;
    uint32_t object = token_make(TABLE_TYPE_REF, 1),
             classes[] = {emit_class(image, "A", object), emit_class(image, "B", object)};
    for (uint32_t index = 0; index < 100; index++) {
        uint32_t row = metadata_add_row(image, TABLE_FIELD);
        metadata_set_string(image, COLUMN_FIELD_NAME, row, arena_format(&arena, "field%u", index));
        metadata_set_blob(image, COLUMN_FIELD_SIGNATURE, row, (Blob){(const uint8_t[]){CONVENTION_FIELD, KIND_I4}, 2});
        metadata_add_member(image, COLUMN_TYPE_DEF_FIELD_LIST, token_row(classes[index % 2]), row);
    }
    Type *type;
    ASSERT_SUCCEEDS(assembly_find_type(assembly, "", "B", &type, &error));
    assert_null(type);
    assembly_complete_type(assembly, classes[1]);
    ASSERT_SUCCEEDS(assembly_find_type(assembly, "", "B", &type, &error));
    assert_int_equal(type_field_count(type), 50);
    assert_int_equal(type_find_field(type, "field99")->offset, 8 + 49 * 4);
}

static void a_cycle_of_base_classes_is_refused(UNUSED void **state) {
    Assembly *assembly = emit_assembly();
    uint32_t first = emit_class(assembly->image, "First", token_make(TABLE_TYPE_DEF, 3));
    assembly_complete_type(assembly, first);
    assembly_complete_type(assembly, emit_class(assembly->image, "Second", first));
    Type *type;
    assert_false(assembly_find_type(assembly, "", "First", &type, &error));
    assert_int_equal(error.kind, ERROR_TYPE_LOAD);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compressed_numbers_decode),
        cmocka_unit_test(a_signature_cannot_nest_without_end),
        cmocka_unit_test(instructions_stay_inside_the_body),
        cmocka_unit_test(other_files_are_refused_by_name),
        cmocka_unit_test(a_cut_file_is_refused),
        cmocka_unit_test(damaged_images_give_errors),
        cmocka_unit_test(emitted_members_may_come_in_any_order),
        cmocka_unit_test(a_cycle_of_base_classes_is_refused),
    };
    return cmocka_run_group_tests(tests, start_loader, NULL);
}
