// intrinsics.c: finds the expander of a method, and answers for the instruction sets that are not supported.
#include "jit/import/intrinsics/intrinsics.h"

#include "types/assembly.h"

// Method.intrinsic holds one of these. FIRST_LISTED has the table, class and entry added to it in the bits below, and
// the last two a row.
enum { NOT_LOOKED_UP, NOT_INTRINSIC, UNSUPPORTED_QUERY, SUPPORTED_QUERY, UNSUPPORTED_INSTRUCTION, FIRST_LISTED };
enum { FIRST_PORTABLE = 0xF000, FIRST_X86 = 0xF800 };
enum { ENTRY_BITS = 6, CLASS_BITS = 6 };

static const IntrinsicClass *const tables[] = {memory_intrinsics, number_intrinsics, type_intrinsics,
                                               thread_intrinsics, vector_intrinsics, text_intrinsics};

bool expansion_type_argument(Expansion *expansion, Type **type) {
    *type = expansion->method->arguments.types[0];
    return type_load(*type, expansion->importer->error);
}

bool expand_to_constant(Expansion *expansion) {
    const Signature *signature = expansion->signature;
    for (uint32_t index = 0; index < signature->parameters.count + signature->has_this; index++)
        pop(expansion->importer);
    if (signature->result->kind != KIND_VOID)
        push_node(expansion->importer,
                  build_constant(expansion->builder, scalar_widened(scalar_of(signature->result)), expansion->variant));
    return true;
}

bool expand_to_argument(UNUSED Expansion *expansion) {
    return true;
}

static bool expand_to_unsupported(Expansion *expansion) {
    emit_throw_error(expansion->importer, ERROR_PLATFORM_NOT_SUPPORTED, NULL);
    return true;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// The outermost class around an instruction set's, or NULL if it is none.
static Type *instruction_set_of(Type *type) {
    Error ignored;
    Type *outer = type;
    while (outer != NULL && outer->name_space[0] == '\0') {
        if (!type_enclosing(outer, &outer, &ignored))
            return NULL;
    }
    return outer != NULL && starts_with(outer->name_space, "System.Runtime.Intrinsics.") ? outer : NULL;
}

static uint16_t look_up_instruction(const Method *method) {
    Type *owner = method->owner;
    Type *set = method_is_static(method) && type_has(owner, TRAIT_ABSTRACT) ? instruction_set_of(owner) : NULL;
    if (set == NULL)
        return NOT_INTRINSIC;
    bool is_supported = text_equals(set->name_space, "System.Runtime.Intrinsics.X86") &&
                        (set == owner || text_equals(owner->name, "X64")) && x86_set_is_supported(set->name);
    if (text_equals(method->name, "get_IsSupported"))
        return is_supported ? SUPPORTED_QUERY : UNSUPPORTED_QUERY;
    int row = is_supported ? find_x86_intrinsic(method) : -1;
    return row >= 0 ? (uint16_t)(FIRST_X86 + row) : is_supported ? NOT_INTRINSIC : UNSUPPORTED_INSTRUCTION;
}

static uint16_t find_in_class(const IntrinsicClass *class, const Method *method, uint32_t class_number) {
    for (uint32_t entry = 0; class->methods[entry].name != NULL; entry++) {
        if (text_equals(class->methods[entry].name, method->name))
            return (uint16_t)(FIRST_LISTED + (class_number << ENTRY_BITS | entry));
    }
    return NOT_INTRINSIC;
}

static uint16_t look_up(const Method *method) {
    Type *owner = method->owner;
    if (!type_has(owner, TRAIT_CORELIB) || method->token == 0)
        return NOT_INTRINSIC;
    for (uint32_t table = 0; table < COUNT_OF(tables); table++) {
        for (uint32_t index = 0; tables[table][index].name != NULL; index++) {
            const IntrinsicClass *class = &tables[table][index];
            if (class->name[0] != owner->name[0] || !text_equals(class->name, owner->name) ||
                !text_equals(class->name_space, owner->name_space))
                continue;
            uint16_t found = find_in_class(class, method, table << CLASS_BITS | index);
            if (found != NOT_INTRINSIC)
                return found;
        }
    }
    int row = find_portable_intrinsic(method);
    return row >= 0 ? (uint16_t)(FIRST_PORTABLE + row) : look_up_instruction(method);
}

static uint32_t intrinsic_number(Method *method) {
    uint32_t number = __atomic_load_n(&method->intrinsic, __ATOMIC_RELAXED);
    if (number == NOT_LOOKED_UP) {
        number = look_up(method);
        __atomic_store_n(&method->intrinsic, number, __ATOMIC_RELAXED);
    }
    return number;
}

static Intrinsic intrinsic_with_number(uint32_t number) {
    if (number >= FIRST_X86)
        return (Intrinsic){"", expand_x86_intrinsic, (int)(number - FIRST_X86)};
    if (number >= FIRST_PORTABLE)
        return (Intrinsic){"", expand_portable_intrinsic, (int)(number - FIRST_PORTABLE)};
    if (number < FIRST_LISTED)
        return (Intrinsic){"", number == UNSUPPORTED_INSTRUCTION ? expand_to_unsupported : expand_to_constant,
                           number == SUPPORTED_QUERY};
    number -= FIRST_LISTED;
    const IntrinsicClass *table = tables[number >> (ENTRY_BITS + CLASS_BITS)];
    return table[number >> ENTRY_BITS & ((1 << CLASS_BITS) - 1)].methods[number & ((1 << ENTRY_BITS) - 1)];
}

bool method_is_intrinsic(Method *method) {
    return intrinsic_number(method) != NOT_INTRINSIC;
}

bool import_intrinsic(Importer *importer, Method *method, bool *is_expanded) {
    *is_expanded = false;
    if (!method_is_intrinsic(method))
        return true;
    Intrinsic intrinsic = intrinsic_with_number(intrinsic_number(method));
    Expansion expansion = {importer, &importer->builder, method, NULL, intrinsic.variant, false};
    TRY(method_signature(method, &expansion.signature, importer->error));
    // Expanders may count on arguments of the declared shapes, and leave the `tail.` prefix to the `ret` that follows.
    uint32_t count = expansion.signature->parameters.count + expansion.signature->has_this;
    for (uint32_t index = 0; index < count; index++) {
        Value *argument = stack_at(importer, count - 1 - index);
        *argument = coerce_value(importer, *argument, argument_type(method, expansion.signature, index));
    }
    TRY(check_problem(importer));
    bool is_tail = importer->prefixes.is_tail;
    importer->prefixes.is_tail = false;
    TRY(intrinsic.expand(&expansion));
    importer->prefixes.is_tail = is_tail;
    *is_expanded = !expansion.declined;
    return true;
}
