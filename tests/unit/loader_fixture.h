// loader_fixture.h: starts the type loader alone on the installed framework, for the tests of images and types.
#pragma once

#include "base/region.h"
#include "host/config/framework.h"
#include "types/loader.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

static Arena arena;
static Error error;
static const char *framework_folder;

#define ASSERT_SUCCEEDS(call)                             \
    do {                                                  \
        if (!(call))                                      \
            fatal("%s failed: %s", #call, error.message); \
    } while (0)

static const char *find_framework_assembly(const char *name) {
    static __thread char path[4096];
    snprintf(path, sizeof path, "%s%s.dll", framework_folder, name);
    return access(path, R_OK) == 0 ? path : NULL;
}

static CodeAddress numbered_slot(uint32_t slot) {
    return slot + 1;
}

static int start_loader(UNUSED void **state) {
    const char *root;
    FrameworkReference reference = {"Microsoft.NETCore.App", "10.0.0", ROLL_LATEST_PATCH};
    ASSERT_SUCCEEDS(installation_find(&arena, &root, &error));
    ASSERT_SUCCEEDS(framework_resolve(&arena, root, &reference, &framework_folder, &error));
    region_initialize();
    loader_hooks = (LoaderHooks){.find_assembly = find_framework_assembly,
                                 .unresolved_slot = numbered_slot,
                                 .synthesize_body = method_read_body};
    ASSERT_SUCCEEDS(loader_initialize(find_framework_assembly("System.Private.CoreLib"), &error));
    return 0;
}

static Assembly *framework_assembly(const char *name) {
    Assembly *assembly;
    ASSERT_SUCCEEDS(
        assembly_bind(load_context_default(), &(AssemblyName){.name = name, .culture = ""}, NULL, &assembly, &error));
    return assembly;
}

// What a survey of an assembly went through, and the first thing that failed.
typedef struct {
    uint32_t types, bodies, tokens, dispatches, failures;
    Error first_failure;
} Survey;

static bool survey_token(Method *method, const IlInstruction *instruction, Error *failure) {
    uint32_t token = (uint32_t)instruction->operand;
    TokenTarget target;
    Signature *signature;
    Literal *literal;
    StaticLocation location;
    switch (il_opcode_operand(instruction->opcode)) {
    case IL_OPERAND_TYPE:
        return resolve_type(method, token, &target.type, failure) && type_load(target.type, failure);
    case IL_OPERAND_METHOD:
        return resolve_method(method, token, &target.method, failure) &&
               method_signature(target.method, &signature, failure);
    case IL_OPERAND_FIELD:
        return resolve_field(method, token, &target.field, failure) &&
               ((target.field->attributes & FIELD_STATIC) == 0 ||
                field_static_location(target.field, &location, failure));
    case IL_OPERAND_STRING:
        return resolve_literal(method, token, &literal, failure);
    case IL_OPERAND_SIGNATURE:
        return resolve_signature(method, token, &signature, failure);
    case IL_OPERAND_TOKEN:
        return resolve_any(method, token, &target, failure);
    default:
        return true;
    }
}

static bool survey_method(Survey *survey, Method *method, Error *failure) {
    Signature *signature;
    MethodBody *body;
    TRY(method_signature(method, &signature, failure) && method_body(method, &body, failure));
    survey->bodies += body != NULL;
    for (IlInstruction instruction = {0}; body != NULL && instruction.next < body->il_size;) {
        TRY(il_decode(body->il, body->il_size, instruction.next, &instruction, failure));
        TRY(survey_token(method, &instruction, failure));
        survey->tokens += il_opcode_operand(instruction.opcode) >= IL_OPERAND_TYPE;
    }
    return true;
}

static bool survey_dispatch(Survey *survey, Type *type, Error *failure) {
    TypeList interfaces;
    uint32_t slot_count;
    TRY(type_interfaces(type, &interfaces, failure) && type_slot_count(type, &slot_count, failure));
    for (uint32_t index = 0; index < interfaces.count && !type_has(type, TRAIT_ABSTRACT); index++) {
        for (uint32_t position = 0; position < type_method_count(interfaces.types[index]); position++) {
            Method *target;
            TRY(method_resolve_virtual(type, type_method_at(interfaces.types[index], position), &target, failure));
            survey->dispatches++;
        }
    }
    return true;
}

static bool survey_type(Survey *survey, Assembly *assembly, uint32_t row, Error *failure) {
    Type *type;
    const Leaf *leaves;
    TRY(scope_resolve_type(&(Scope){.assembly = assembly}, token_make(TABLE_TYPE_DEF, row), &type, failure));
    TRY(type_load(type, failure) && survey_dispatch(survey, type, failure));
    if (type->kind == KIND_STRUCT)
        type_leaves(type, &leaves);
    for (uint32_t index = 0; index < type_method_count(type); index++)
        TRY(survey_method(survey, type_method_at(type, index), failure));
    survey->types++;
    return true;
}

// Loads every type, resolves every token in every method, and makes every interface call.
static Survey survey_assembly(Assembly *assembly) {
    Survey survey = {0};
    for (uint32_t row = 1; row <= metadata_row_count(assembly->image, TABLE_TYPE_DEF); row++) {
        Error failure;
        if (!survey_type(&survey, assembly, row, &failure) && survey.failures++ == 0)
            survey.first_failure = failure;
    }
    return survey;
}
