// member.c: makes the methods and fields of exact types, and keeps them unique.
#include "types/internal.h"

enum { LARGEST_ARRAY_CONSTRUCTOR = 250 };

// An array's methods have no tokens, so they are filed under their positions.
static uint32_t method_key(const Method *method) {
    return method->token != 0 ? method->token : method->array_method;
}

static uint32_t member_hash(const Type *owner, uint32_t key, TypeList arguments) {
    return type_list_hash(hash_combine(key, (uintptr_t)owner), arguments);
}

static Table *members_beside(const void *owner) {
    return table_beside(owner, ZONE_MEMBERS, &loader->members);
}

static Method *find_method(const Type *owner, uint32_t key, TypeList arguments) {
    TableCursor cursor =
        table_search(members_beside(type_list_owner(owner, arguments)), member_hash(owner, key, arguments));
    for (Method *method; (method = (Method *)table_next(&cursor)) != NULL;)
        if (method->owner == owner && method_key(method) == key && type_lists_equal(method->arguments, arguments))
            return method;
    return NULL;
}

static Method *intern_method(const Method *pattern) {
    lock_acquire(&loader_lock);
    Method *method = find_method(pattern->owner, method_key(pattern), pattern->arguments);
    if (method == NULL) {
        method = copy_beside(type_list_owner(pattern->owner, pattern->arguments), pattern, sizeof *pattern);
        method->arguments = type_list_save(method, pattern->arguments);
        record_needs(method, method->owner);
        table_add_record(members_beside(method), member_hash(method->owner, method_key(method), method->arguments),
                         method);
    }
    lock_release(&loader_lock);
    return method;
}

static SignatureHeader read_method_header(const Image *image, uint32_t row) {
    Reader reader = reader_of(metadata_blob(image, COLUMN_METHOD_DEF_SIGNATURE, row));
    SignatureHeader header;
    Error ignored; // method_signature reports it.
    return signature_read_header(&reader, &header, &ignored) ? header : (SignatureHeader){0};
}

// The word for one member in a list of them all, which is made on first use.
static uint32_t *member_word(const Type *owner, uint32_t **list, RowList rows, uint32_t row) {
    uint32_t *words = LOAD_ACQUIRE(*list) ?: PUBLISH(*list, ZEROED_BESIDE(owner, uint32_t, rows.count));
    return &words[row_list_position(rows, row)];
}

static void *publish_member(uint32_t *word, const void *owner, const void *pattern, size_t size) {
    uint32_t earlier = 0, later = (uint32_t)(uintptr_t)copy_beside(owner, pattern, size);
    bool is_first = __atomic_compare_exchange_n(word, &earlier, later, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return (void *)(uintptr_t)(is_first ? later : earlier);
}

// Instantiations can be many, and lists keep each one's methods together. A large class has too few of its own in use.
static uint32_t *method_word(Type *owner, uint32_t row) {
    enum { MOST_LISTED = 128 };
    RowList rows = owner->definition->methods;
    return owner->arguments.count != 0 && rows.count <= MOST_LISTED
               ? member_word(owner, &owner->details->methods, rows, row)
               : NULL;
}

Method *type_method_of_row(Type *owner, uint32_t row) {
    uint32_t token = token_make(TABLE_METHOD_DEF, row), *word = method_word(owner, row);
    Method *method = word != NULL ? (Method *)(uintptr_t)LOAD_ACQUIRE(*word) : find_method(owner, token, (TypeList){0});
    if (method != NULL)
        return method;
    const Image *image = owner->assembly->image;
    const Method *pattern = &(Method){
        .owner = owner,
        .name = metadata_string(image, COLUMN_METHOD_DEF_NAME, row),
        .token = token,
        .attributes = (uint16_t)metadata_cell(image, COLUMN_METHOD_DEF_FLAGS, row),
        .implementation_attributes = (uint16_t)metadata_cell(image, COLUMN_METHOD_DEF_IMPL_FLAGS, row),
        .generic_parameter_count = (uint16_t)read_method_header(image, row).generic_parameter_count,
    };
    return word != NULL ? publish_member(word, owner, pattern, sizeof *pattern) : intern_method(pattern);
}

static bool owns(RowList members, MetadataTable table, uint32_t token) {
    return token_table(token) == table && row_list_position(members, token_row(token)) < members.count;
}

bool type_method(Type *owner, uint32_t token, Method **result, Error *error) {
    if (owner->definition == NULL || !owns(owner->definition->methods, TABLE_METHOD_DEF, token))
        return REFUSE_TOKEN(token, error);
    *result = type_method_of_row(owner, token_row(token));
    return true;
}

static uint32_t array_constructor_count(const Type *array) {
    if (array->kind == KIND_ARRAY)
        return 2;
    uint32_t count = 1;
    while ((array = array->element)->kind == KIND_VECTOR && count < LARGEST_ARRAY_CONSTRUCTOR)
        count++;
    return count;
}

static Method *array_method_at(Type *array, uint32_t position) {
    Method *method = find_method(array, position, (TypeList){0});
    if (method != NULL)
        return method;
    static const char names[][8] = {"Get", "Set", "Address", ".ctor"};
    bool is_constructor = position >= ARRAY_METHOD_CONSTRUCTOR;
    uint32_t count = array->rank * (is_constructor ? position - ARRAY_METHOD_CONSTRUCTOR + 1 : 1);
    Type *parameters[2 * UINT8_MAX];
    for (uint32_t index = 0; index < count; index++)
        parameters[index] = primitive_type(KIND_I4);
    if (position == ARRAY_METHOD_SET)
        parameters[count++] = array->element;
    Type *result = position == ARRAY_METHOD_GET       ? array->element
                   : position == ARRAY_METHOD_ADDRESS ? type_byref_to(array->element)
                                                      : primitive_type(KIND_VOID);
    return intern_method(&(Method){
        .owner = array,
        .name = text_beside(array, names[MINIMUM(position, ARRAY_METHOD_CONSTRUCTOR)]),
        .attributes = ACCESS_PUBLIC | (is_constructor ? METHOD_RUNTIME_SPECIAL_NAME : 0),
        .implementation_attributes = METHOD_IMPL_RUNTIME,
        .array_method = (uint8_t)position,
        .signature =
            signature_intern(&(Signature){.result = result, .parameters = {parameters, count}, .has_this = true}),
    });
}

uint32_t type_method_count(Type *type) {
    if (type_is_array(type))
        return ARRAY_METHOD_CONSTRUCTOR + array_constructor_count(type);
    return type->definition != NULL ? type->definition->methods.count : 0;
}

Method *type_method_at(Type *type, uint32_t index) {
    ASSERT(index < type_method_count(type));
    return type_is_array(type) ? array_method_at(type, index)
                               : type_method_of_row(type, row_list_at(type->definition->methods, index));
}

uint32_t method_position(const Method *method) {
    return method->token == 0 ? method->array_method
                              : row_list_position(method->owner->definition->methods, token_row(method->token));
}

Method *type_find_method(Type *owner, const char *name, int parameter_count) {
    if (owner->definition == NULL) {
        for (uint32_t index = 0; index < type_method_count(owner); index++) {
            Method *method = array_method_at(owner, index);
            if (text_equals(method->name, name) &&
                (parameter_count < 0 || method->signature->parameters.count == (uint32_t)parameter_count))
                return method;
        }
        return NULL;
    }
    MemberSearch search = method_search(owner->definition, name);
    for (uint32_t row; (row = member_search_next(&search, 0, 0)) != 0;)
        if (parameter_count < 0 ||
            read_method_header(owner->assembly->image, row).parameter_count == (uint32_t)parameter_count)
            return type_method_of_row(owner, row);
    return NULL;
}

Method *type_class_constructor(Type *type) {
    uint32_t row = type->definition != NULL ? type->definition->class_constructor_row : 0;
    return row != 0 ? type_method_of_row(type, row) : NULL;
}

Method *type_default_constructor(Type *type) {
    uint32_t row = type->definition != NULL ? type->definition->default_constructor_row : 0;
    return row != 0 ? type_method_of_row(type, row) : NULL;
}

bool method_instantiate(Method *generic, TypeList arguments, Method **result, Error *error) {
    if (generic->uninstantiated != NULL)
        generic = generic->uninstantiated;
    if (arguments.count == 0 || arguments.count != generic->generic_parameter_count)
        return error_set(error, ERROR_BAD_IMAGE, "The method '%s' takes %u generic arguments, not %u.", generic->name,
                         generic->generic_parameter_count, arguments.count);
    *result = find_method(generic->owner, generic->token, arguments);
    if (*result != NULL)
        return true;
    for (uint32_t index = 0; index < arguments.count; index++)
        if (!type_can_be_argument(arguments.types[index]))
            return error_set(error, ERROR_BAD_IMAGE, "The method '%s' was used with an invalid instantiation.",
                             generic->name);
    TRY(check_argument_nesting(generic->name, arguments, error));
    if (type_is_variable(arguments.types[0]) && type_lists_equal(arguments, method_variables(generic))) {
        *result = generic;
        return true;
    }
    *result = intern_method(&(Method){.owner = generic->owner,
                                      .name = generic->name,
                                      .token = generic->token,
                                      .attributes = generic->attributes,
                                      .implementation_attributes = generic->implementation_attributes,
                                      .generic_parameter_count = generic->generic_parameter_count,
                                      .arguments = arguments,
                                      .uninstantiated = generic});
    return true;
}

Method *method_create_stub(Type *owner, const char *name, Signature *signature) {
    return method_create_stub_beside(NULL, owner, name, signature);
}

Method *method_create_stub_beside(const void *subject, Type *owner, const char *name, Signature *signature) {
    Method *stub = NEW_BESIDE(joint_owner(subject, joint_owner(owner, signature)), Method);
    *stub = (Method){.owner = owner,
                     .name = text_beside(stub, name),
                     .attributes = signature->has_this ? 0 : METHOD_STATIC,
                     .is_hidden = true,
                     .signature = signature};
    return stub;
}

Scope method_scope(Method *method) {
    Scope scope = type_scope(method->owner);
    scope.method_arguments = method->arguments.count != 0 ? method->arguments : method_variables(method);
    return scope;
}

bool method_signature(Method *method, Signature **result, Error *error) {
    *result = LOAD_ACQUIRE(method->signature);
    if (LIKELY(*result != NULL))
        return true;
    Scope scope = method_scope(method);
    Reader reader = method_pattern(scope.assembly, token_row(method->token), NULL).reader;
    TRY(scope_read_signature(&scope, &reader, result, error));
    if ((*result)->has_this == method_is_static(method) && !(*result)->has_explicit_this)
        return REFUSE_SIGNATURE(error);
    STORE_RELEASE(method->signature, *result);
    return true;
}

bool method_is_open(const Method *method) {
    bool is_open = type_has(method->owner, TRAIT_OPEN) || method->generic_parameter_count != method->arguments.count;
    for (uint32_t index = 0; index < method->arguments.count; index++)
        is_open |= type_has(method->arguments.types[index], TRAIT_OPEN);
    return is_open;
}

bool method_has_attribute(const Method *method, const char *name_space, const char *name) {
    return metadata_find_attribute(method->owner->assembly->image, method->token, name_space, name) != 0;
}

static bool read_field(Type *owner, uint32_t token, Field *field, Error *error) {
    const Image *image = owner->assembly->image;
    uint32_t row = token_row(token);
    *field = (Field){.owner = owner,
                     .name = metadata_string(image, COLUMN_FIELD_NAME, row),
                     .token = token,
                     .attributes = (uint16_t)metadata_cell(image, COLUMN_FIELD_FLAGS, row)};
    Scope scope = type_scope(owner);
    Reader reader = reader_of(metadata_blob(image, COLUMN_FIELD_SIGNATURE, row));
    uint8_t convention;
    TRY(type_load(owner, error) && reader_read_byte(&reader, &convention, error));
    TRY(scope_read_type(&scope, &reader, &field->type, error));
    if ((field->attributes & FIELD_STATIC) == 0)
        field->offset = owner->details->field_offsets[row_list_position(owner->definition->fields, row)] +
                        (type_has(owner, TRAIT_VALUE_TYPE) ? 0 : OBJECT_FIELDS_OFFSET);
    return true;
}

bool type_field(Type *owner, uint32_t token, Field **result, Error *error) {
    if (owner->definition == NULL || !owns(owner->definition->fields, TABLE_FIELD, token))
        return REFUSE_TOKEN(token, error);
    uint32_t *word = member_word(owner, &owner->details->fields, owner->definition->fields, token_row(token));
    *result = (Field *)(uintptr_t)LOAD_ACQUIRE(*word);
    if (*result != NULL)
        return true;
    Field pattern;
    TRY(read_field(owner, token, &pattern, error));
    *result = publish_member(word, owner, &pattern, sizeof pattern);
    return true;
}

uint32_t type_field_count(Type *type) {
    return type->definition != NULL ? type->definition->fields.count : 0;
}

bool type_field_at(Type *type, uint32_t index, Field **result, Error *error) {
    ASSERT(index < type_field_count(type));
    return type_field(type, token_make(TABLE_FIELD, row_list_at(type->definition->fields, index)), result, error);
}

bool type_instance_field_at(Type *type, uint32_t index, Field **result, Error *error) {
    uint32_t row = row_list_at(type->definition->fields, index);
    *result = NULL;
    return (metadata_cell(type->assembly->image, COLUMN_FIELD_FLAGS, row) & FIELD_STATIC) != 0 ||
           type_field_at(type, index, result, error);
}

Field *type_find_field(Type *owner, const char *name) {
    for (uint32_t index = 0; index < type_field_count(owner); index++) {
        uint32_t row = row_list_at(owner->definition->fields, index);
        Field *field;
        Error ignored;
        if (text_equals(metadata_string(owner->assembly->image, COLUMN_FIELD_NAME, row), name))
            return type_field_at(owner, index, &field, &ignored) ? field : NULL;
    }
    return NULL;
}
