// type_members.c: lists the members of a type, and tells by slot numbers which of them override which.
//
// A class's slots are its vtable's. An interface numbers its methods by position, and a method that is not virtual gets
// a number beyond its owner's slots. For an interface map, the static methods come again after all those positions.
#include "corelib/reflection/internal.h"

static Method *method_at_or_null(Type *type, uint32_t index) {
    return index < type_method_count(type) ? type_method_at(type, index) : NULL;
}

static Method *get_first_method(Object *object) {
    Type *type = type_from_object(object);
    return type_is_description(type) ? NULL : method_at_or_null(type, 0);
}

static void get_next_method(Method **method) {
    *method = method_at_or_null((*method)->owner, method_position(*method) + 1);
}

static uint32_t count_slots(Type *type) {
    if (type_is_description(type))
        return 0;
    if (type_has(type, TRAIT_INTERFACE))
        return type_method_count(type);
    uint32_t count;
    TRY_OR_RAISE(type_slot_count(type, &count, error), 0);
    return count;
}

static uint32_t get_virtual_count(Object *type) {
    return count_slots(type_from_object(type));
}

static uint32_t count_mapped_slots(Type *type) {
    return count_slots(type) * (type_has(type, TRAIT_INTERFACE) ? 2 : 1);
}

static uint32_t get_virtual_and_static_count(QCallTypeHandle type) {
    return count_mapped_slots(type_from_handle(type.handle));
}

static uint32_t get_slot(Method *method) {
    if (method->uninstantiated != NULL)
        method = method->uninstantiated;
    if (type_has(method->owner, TRAIT_INTERFACE))
        return method_position(method);
    if ((method->attributes & METHOD_VIRTUAL) == 0)
        return count_slots(method->owner) + method_position(method);
    uint32_t slot;
    TRY_OR_RAISE(method_slot(method, &slot, error), 0);
    return slot;
}

// NULL where an interface's method is not one that a class can implement.
static Method *get_method_at_slot(Type *type, uint32_t slot) {
    if (slot >= count_mapped_slots(type)) {
        engine_raise_new(ERROR_ARGUMENT, "Specified argument was out of the range of valid values.");
        return NULL;
    }
    Method *method;
    if (type_has(type, TRAIT_INTERFACE)) {
        uint32_t count = type_method_count(type);
        method = type_method_at(type, slot % count);
        return (method->attributes & METHOD_VIRTUAL) != 0 && method_is_static(method) == (slot >= count) ? method
                                                                                                         : NULL;
    }
    TRY_OR_RAISE(type_slot_method(type, slot, &method, error), NULL);
    return method;
}

static void verify_implemented(QCallTypeHandle type, QCallTypeHandle interface) {
    Type *implementer = type_from_handle(type.handle), *wanted = type_from_handle(interface.handle);
    if (type_has(implementer, TRAIT_INTERFACE))
        engine_raise_new(ERROR_ARGUMENT, "'this' type cannot be an interface itself.");
    else if (!type_has(wanted, TRAIT_INTERFACE))
        engine_raise_new(ERROR_ARGUMENT, "Type passed must be an interface.");
    else if (type_is_description(implementer) || !type_is_instance_of(implementer, wanted))
        engine_raise_new(ERROR_ARGUMENT, "Interface not found.");
}

// NULL when the implementation is missing or ambiguous.
static Method *get_implementation(QCallTypeHandle type, UNUSED QCallTypeHandle interface, Method *declared) {
    Method *method;
    Error error;
    if (!method_resolve_virtual(type_from_handle(type.handle), declared, &method, &error)) {
        if (error.kind == ERROR_PENDING)
            engine_raise(&error);
        return NULL;
    }
    return method->uninstantiated != NULL ? method->uninstantiated : method;
}

static uint32_t field_attributes_at(const Type *type, RowList rows, uint32_t index) {
    return metadata_cell(type->assembly->image, COLUMN_FIELD_FLAGS, row_list_at(rows, index));
}

static RowList field_rows(const Type *type) {
    if (type_is_array(type))
        return (RowList){0};
    return metadata_members(type->assembly->image, COLUMN_TYPE_DEF_FIELD_LIST, token_row(type->token));
}

// In the order of listing. CoreLib reads literals from the metadata.
typedef enum { GROUP_INSTANCE, GROUP_STATIC, GROUP_THREAD_STATIC, GROUP_LITERAL } FieldGroup;

static FieldGroup field_group(const Type *type, RowList rows, uint32_t index) {
    uint32_t attributes = field_attributes_at(type, rows, index);
    if ((attributes & FIELD_LITERAL) != 0)
        return GROUP_LITERAL;
    if ((attributes & FIELD_STATIC) == 0)
        return GROUP_INSTANCE;
    uint32_t token = token_make(TABLE_FIELD, row_list_at(rows, index));
    return metadata_find_attribute(type->assembly->image, token, "System", "ThreadStaticAttribute") != 0
               ? GROUP_THREAD_STATIC
               : GROUP_STATIC;
}

// If the buffer is too short, only the count is set.
static int32_t get_fields(Type *type, Field **buffer, uint32_t *count) {
    RowList rows = field_rows(type);
    uint32_t capacity = *count, used = 0;
    for (FieldGroup group = GROUP_INSTANCE; group != GROUP_LITERAL; group++)
        for (uint32_t index = 0; index < rows.count; index++)
            if (field_group(type, rows, index) == group && used++ < capacity)
                TRY_OR_RAISE(type_field_at(type, index, &buffer[used - 1], error), 0);
    *count = used;
    return used <= capacity;
}

// CoreLib keeps an enum's values in the unsigned type of their size.
static Type *enum_storage(Type *type) {
    Type *underlying = type_underlying(type);
    switch (underlying->kind) {
    case KIND_BOOL:
        return primitive_type(KIND_U1);
    case KIND_I1:
    case KIND_I2:
    case KIND_I4:
    case KIND_I8:
    case KIND_NINT:
        return primitive_type(underlying->kind + 1);
    default:
        return underlying;
    }
}

static bool read_enum(Type *type, Array **values, Array **names, Error *error) {
    const Image *image = type->assembly->image;
    RowList rows = field_rows(type);
    uint32_t count = 0, used = 0;
    for (uint32_t index = 0; index < rows.count; index++)
        count += (field_attributes_at(type, rows, index) & FIELD_STATIC) != 0;
    TRY(vector_new(enum_storage(type), count, values, error));
    if (names != NULL)
        TRY(vector_new(known_type(KNOWN_STRING), count, names, error));

    for (uint32_t index = 0; index < rows.count; index++) {
        if ((field_attributes_at(type, rows, index) & FIELD_STATIC) == 0)
            continue;
        uint32_t row = row_list_at(rows, index);
        uint32_t constant = metadata_find_row(image, COLUMN_CONSTANT_PARENT, token_make(TABLE_FIELD, row));
        Blob value = metadata_blob(image, COLUMN_CONSTANT_VALUE, constant);
        if (value.size != 0)
            memcpy((*values)->data + (size_t)used * type->size, value.bytes, MINIMUM(value.size, type->size));
        if (names != NULL) {
            String *name;
            TRY(string_from_utf8(metadata_string(image, COLUMN_FIELD_NAME, row), &name, error));
            vector_store(*names, used, name);
        }
        used++;
    }
    return true;
}

static void get_enum_values(QCallTypeHandle type, Array **values, Array **names, int32_t wants_names) {
    TRY_OR_RAISE(read_enum(type_from_handle(type.handle), values, wants_names ? names : NULL, error));
}

NATIVE_ENTRIES(type_members, {"Enum_GetValuesAndNames", get_enum_values}, {"RuntimeMethodHandle.GetSlot", get_slot},
               {"RuntimeTypeHandle.GetFirstIntroducedMethod", get_first_method},
               {"RuntimeTypeHandle.GetNextIntroducedMethod", get_next_method},
               {"RuntimeTypeHandle.GetNumVirtuals", get_virtual_count}, {"RuntimeTypeHandle_GetFields", get_fields},
               {"RuntimeTypeHandle_GetInterfaceMethodImplementation", get_implementation},
               {"RuntimeTypeHandle_GetMethodAt", get_method_at_slot},
               {"RuntimeTypeHandle_GetNumVirtualsAndStaticVirtuals", get_virtual_and_static_count},
               {"RuntimeTypeHandle_VerifyInterfaceIsImplemented", verify_implemented});
