// match.c: finds methods and fields by name and signature, comparing blobs from any two assemblies.
//
// Two class tokens are resolved only when their names agree, so passing over an overload never binds the assemblies of
// its parameters. Custom modifiers count, as ECMA-335 II.7.1.1 requires.
#include "types/internal.h"

// A type with this many methods, fields or MethodImpls gets an index of their names once it has been searched this
// often.
enum { INDEXED_MEMBER_COUNT = 32, INDEXED_SEARCH_COUNT = 8 };

// Substitutions that repeat a variable can make two short signatures stand for types of exponential size.
enum { MOST_STEPS = 1 << 20 };

// The steps of a comparison return false both for a difference and for an error, which sets `has_failed`.
typedef struct {
    Error *error;
    bool has_failed;
    uint32_t depth, steps;
} Comparison;

static bool succeeds(Comparison *comparison, bool has_succeeded) {
    comparison->has_failed |= !has_succeeded;
    return has_succeeded;
}

static bool same_type(Comparison *comparison, Pattern *left, Pattern *right);

static bool same_number(Comparison *comparison, Pattern *left, Pattern *right, uint32_t *number) {
    uint32_t other;
    return succeeds(comparison, reader_read_compressed(&left->reader, number, comparison->error) &&
                                    reader_read_compressed(&right->reader, &other, comparison->error)) &&
           *number == other;
}

static bool same_types(Comparison *comparison, Pattern *left, Pattern *right, uint32_t count) {
    while (count-- > 0)
        TRY(same_type(comparison, left, right));
    return true;
}

static Pattern specification_pattern(const Pattern *outer, uint32_t token) {
    Blob blob = metadata_blob(outer->assembly->image, COLUMN_TYPE_SPEC_SIGNATURE, token_row(token));
    return (Pattern){outer->assembly, reader_of(blob), outer->substitution};
}

static bool same_token(Comparison *comparison, Pattern *left, Pattern *right) {
    uint32_t left_token, right_token;
    TRY(succeeds(comparison, reader_read_token(&left->reader, &left_token, comparison->error) &&
                                 reader_read_token(&right->reader, &right_token, comparison->error)));
    if (token_table(left_token) == TABLE_TYPE_SPEC && token_table(right_token) == TABLE_TYPE_SPEC) {
        Pattern left_inner = specification_pattern(left, left_token),
                right_inner = specification_pattern(right, right_token);
        return same_type(comparison, &left_inner, &right_inner);
    }
    if (left->assembly == right->assembly && left_token == right_token)
        return true;

    const char *left_space, *left_name, *right_space, *right_name;
    TRY(metadata_type_name(left->assembly->image, left_token, &left_space, &left_name) &&
        metadata_type_name(right->assembly->image, right_token, &right_space, &right_name));
    TRY(text_equals(left_name, right_name) && text_equals(left_space, right_space));
    TypeDefinition *left_definition, *right_definition;
    return succeeds(comparison,
                    definition_of_token(left->assembly, left_token, &left_definition, comparison->error) &&
                        definition_of_token(right->assembly, right_token, &right_definition, comparison->error)) &&
           left_definition == right_definition;
}

static bool same_signature(Comparison *comparison, Pattern *left, Pattern *right) {
    uint32_t convention, count;
    TRY(same_number(comparison, left, right, &convention));
    if (convention == CONVENTION_FIELD)
        return same_type(comparison, left, right);
    if ((convention & CONVENTION_GENERIC) != 0)
        TRY(same_number(comparison, left, right, &count));
    if ((convention & CONVENTION_MASK) != CONVENTION_VARARG)
        return same_number(comparison, left, right, &count) && same_types(comparison, left, right, count + 1);

    // A call site lists its extra arguments after a sentinel.
    uint32_t other;
    TRY(reader_try_compressed(&left->reader, &count) && reader_try_compressed(&right->reader, &other));
    return same_types(comparison, left, right, MINIMUM(count, other) + 1) &&
           (count == other || reader_peek(count > other ? &left->reader : &right->reader) == ELEMENT_SENTINEL);
}

static bool same_array_shape(Comparison *comparison, Pattern *left, Pattern *right) {
    uint32_t rank, count, number;
    TRY(same_number(comparison, left, right, &rank));
    for (int list = 0; list < 2; list++) {
        TRY(same_number(comparison, left, right, &count));
        while (count-- > 0)
            TRY(same_number(comparison, left, right, &number));
    }
    return true;
}

// Compares `other` with the argument that replaces the variable at the pattern's cursor.
static bool same_as_argument(Comparison *comparison, Pattern *variable, Pattern *other) {
    const Substitution *substitution = variable->substitution;
    uint32_t index;
    variable->reader.next++;
    TRY(succeeds(comparison, reader_read_compressed(&variable->reader, &index, comparison->error) &&
                                 (index < substitution->count || REFUSE_SIGNATURE(comparison->error))));
    Pattern argument = {substitution->assembly, substitution->arguments, substitution->outer};
    while (index-- > 0)
        TRY(succeeds(comparison, signature_skip_type(&argument.reader, comparison->error)));
    return same_type(comparison, &argument, other);
}

static bool is_at_replaced_variable(const Pattern *pattern) {
    return pattern->substitution != NULL && reader_peek(&pattern->reader) == ELEMENT_TYPE_VARIABLE;
}

static bool same_elements(Comparison *comparison, Pattern *left, Pattern *right) {
    if (is_at_replaced_variable(left))
        return same_as_argument(comparison, left, right);
    if (is_at_replaced_variable(right))
        return same_as_argument(comparison, right, left);
    uint32_t element, number;
    TRY(same_number(comparison, left, right, &element));
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUE_TYPE:
        return same_token(comparison, left, right);
    case ELEMENT_REQUIRED_MODIFIER:
    case ELEMENT_OPTIONAL_MODIFIER:
        return same_token(comparison, left, right) && same_type(comparison, left, right);
    case ELEMENT_TYPE_VARIABLE:
    case ELEMENT_METHOD_VARIABLE:
        return same_number(comparison, left, right, &number);
    case ELEMENT_POINTER:
    case ELEMENT_BYREF:
    case ELEMENT_VECTOR:
    case ELEMENT_SENTINEL:
        return same_type(comparison, left, right);
    case ELEMENT_ARRAY:
        return same_type(comparison, left, right) && same_array_shape(comparison, left, right);
    case ELEMENT_INSTANTIATION:
        return same_type(comparison, left, right) && same_number(comparison, left, right, &number) &&
               same_types(comparison, left, right, number);
    case ELEMENT_FUNCTION_POINTER:
        return same_signature(comparison, left, right);
    default:
        return succeeds(comparison, element_stands_alone((uint8_t)element) || REFUSE_SIGNATURE(comparison->error));
    }
}

static bool same_type(Comparison *comparison, Pattern *left, Pattern *right) {
    TRY(succeeds(comparison, comparison->depth < SIGNATURE_MAXIMUM_DEPTH + 2 * LOADER_MAXIMUM_DEPTH ||
                                 REFUSE_SIGNATURE(comparison->error)));
    TRY(succeeds(comparison, comparison->steps++ < MOST_STEPS ||
                                 error_set(comparison->error, ERROR_TYPE_LOAD,
                                           "A signature expands to more than %d types.", MOST_STEPS)));
    comparison->depth++;
    bool is_same = same_elements(comparison, left, right);
    comparison->depth--;
    return is_same;
}

bool signatures_match(Pattern left, Pattern right, bool *result, Error *error) {
    Comparison comparison = {.error = error};
    *result = same_signature(&comparison, &left, &right);
    return !comparison.has_failed;
}

bool substitutions_match(const Substitution *left, const Substitution *right, bool *result, Error *error) {
    Comparison comparison = {.error = error};
    Pattern left_arguments = {left->assembly, left->arguments, left->outer};
    Pattern right_arguments = {right->assembly, right->arguments, right->outer};
    *result = left->count == right->count && same_types(&comparison, &left_arguments, &right_arguments, left->count);
    return !comparison.has_failed;
}

bool substitution_read(Assembly *assembly, uint32_t token, const Substitution *outer, Substitution *result,
                       Error *error) {
    *result = (Substitution){.assembly = assembly, .outer = outer};
    if (token_table(token) != TABLE_TYPE_SPEC)
        return true;
    Reader *reader = &result->arguments;
    *reader = reader_of(metadata_blob(assembly->image, COLUMN_TYPE_SPEC_SIGNATURE, token_row(token)));
    TRY(signature_skip_modifiers(reader, error));
    if (reader_peek(reader) != ELEMENT_INSTANTIATION)
        return true;
    reader->next++;
    return signature_skip_type(reader, error) && reader_read_count(reader, &result->count, error);
}

// A MethodImpl row goes by the name of its declaration.
static const char *indexed_name(const Image *image, MetadataColumn column, uint32_t row) {
    if (column != COLUMN_METHOD_IMPL_DECLARATION)
        return metadata_string(image, column, row);
    uint32_t token = metadata_token(image, column, row);
    return metadata_string(image,
                           token_table(token) == TABLE_METHOD_DEF ? COLUMN_METHOD_DEF_NAME : COLUMN_MEMBER_REF_NAME,
                           token_row(token));
}

static bool has_index(MemberSearch *search, Table *index) {
    TypeDefinition *definition = search->definition;
    if (LOAD_ACQUIRE(index->storage) != NULL)
        return true;
    TRY(search->rows.count >= INDEXED_MEMBER_COUNT &&
        __atomic_add_fetch(&definition->search_count, 1, __ATOMIC_RELAXED) % INDEXED_SEARCH_COUNT == 0);
    Table *built = NEW_BESIDE(definition, Table);
    table_reserve(built, search->rows.count);
    for (uint32_t position = 0; position < search->rows.count; position++) {
        uint32_t row = row_list_at(search->rows, position);
        table_add(built, hash_text(indexed_name(definition_image(definition), search->name_column, row)), row);
    }
    STORE_RELEASE(index->storage, built->storage);
    return true;
}

static MemberSearch begin_search(MemberSearch search, Table *index) {
    if (has_index(&search, index))
        search.cursor = table_search(index, hash_text(search.name));
    return search;
}

MemberSearch method_search(TypeDefinition *definition, const char *name) {
    return begin_search((MemberSearch){definition, name, definition->methods, .name_column = COLUMN_METHOD_DEF_NAME},
                        &definition->method_index);
}

MemberSearch method_impl_search(TypeDefinition *definition, const char *name) {
    RowList rows = metadata_find(definition_image(definition), COLUMN_METHOD_IMPL_CLASS, definition->token);
    return begin_search((MemberSearch){definition, name, rows, .name_column = COLUMN_METHOD_IMPL_DECLARATION},
                        &definition->method_impl_index);
}

static MemberSearch field_search(TypeDefinition *definition, const char *name) {
    return begin_search((MemberSearch){definition, name, definition->fields, .name_column = COLUMN_FIELD_NAME},
                        &definition->field_index);
}

uint32_t member_search_next(MemberSearch *search, uint16_t attribute_mask, uint16_t attributes) {
    const Image *image = definition_image(search->definition);
    for (;;) {
        uint32_t row = member_search_candidate(search);
        if (row == 0)
            return 0;
        if (attribute_mask != 0 && (metadata_cell(image, COLUMN_METHOD_DEF_FLAGS, row) & attribute_mask) != attributes)
            continue;
        const char *name = metadata_string(image, search->name_column, row);
        if (name[0] == search->name[0] && text_equals(name, search->name))
            return row;
    }
}

// Substitution can make two methods alike, and then the later one counts (ECMA-335 II.9.9).
static bool match_declared(TypeDefinition *definition, const Substitution *substitution, const MethodQuery *query,
                           MemberRow *result, Error *error) {
    bool prefers_last = substitution != NULL;
    MemberSearch search = method_search(definition, query->name);
    for (uint32_t row; (row = member_search_next(&search, query->attribute_mask, query->attributes)) != 0;) {
        bool is_match;
        TRY(signatures_match(query->signature, method_pattern(definition->assembly, row, substitution), &is_match,
                             error));
        if (is_match)
            *result = (MemberRow){.definition = definition, .token = token_make(TABLE_METHOD_DEF, row)};
        if (is_match && !prefers_last)
            break;
    }
    return true;
}

static bool match_inherited(const TypeDefinition *child, const Substitution *child_arguments, const MethodQuery *query,
                            MemberRow *result, Error *error) {
    if (child->parent == NULL)
        return true;
    Substitution arguments;
    TRY(substitution_read(child->assembly, child->parent_token, child_arguments, &arguments, error));
    const Substitution *substitution = arguments.count != 0 ? &arguments : NULL;
    return match_declared(child->parent, substitution, query, result, error) &&
           (result->definition != NULL || match_inherited(child->parent, substitution, query, result, error));
}

bool match_method(TypeDefinition *definition, const MethodQuery *query, MemberRow *result, Error *error) {
    *result = (MemberRow){0};
    if (query->searches_self)
        TRY(match_declared(definition, NULL, query, result, error));
    return result->definition != NULL || !query->searches_ancestors ||
           match_inherited(definition, NULL, query, result, error);
}

// Unlike methods, fields are not inherited by a reference.
static bool match_field(TypeDefinition *definition, const char *name, Pattern signature, MemberRow *result,
                        Error *error) {
    const Image *image = definition_image(definition);
    MemberSearch search = field_search(definition, name);
    for (uint32_t row; result->definition == NULL && (row = member_search_next(&search, 0, 0)) != 0;) {
        Pattern candidate = {definition->assembly, reader_of(metadata_blob(image, COLUMN_FIELD_SIGNATURE, row)), NULL};
        bool is_match;
        TRY(signatures_match(signature, candidate, &is_match, error));
        if (is_match)
            *result = (MemberRow){.definition = definition, .token = token_make(TABLE_FIELD, row)};
    }
    return true;
}

bool member_row_in(TypeDefinition *owner, Assembly *assembly, uint32_t reference, MemberRow *result, Error *error) {
    const char *name = metadata_string(assembly->image, COLUMN_MEMBER_REF_NAME, token_row(reference));
    Pattern signature = {
        assembly, reader_of(metadata_blob(assembly->image, COLUMN_MEMBER_REF_SIGNATURE, token_row(reference))), NULL};
    *result = (MemberRow){0};
    if (reader_peek(&signature.reader) == CONVENTION_FIELD) {
        TRY(match_field(owner, name, signature, result, error));
    } else {
        MethodQuery query = {
            .name = name, .signature = signature, .searches_self = true, .searches_ancestors = name[0] != '.'};
        TRY(match_method(owner, &query, result, error));
    }
    if (result->definition == NULL)
        refuse_missing_member(assembly, reference, owner, error);
    return result->definition != NULL;
}

static bool passes_variables_on(Assembly *assembly, uint32_t token) {
    Substitution substitution;
    Error ignored;
    TRY(substitution_read(assembly, token, NULL, &substitution, &ignored));
    for (uint32_t index = 0, element, number; index < substitution.count; index++)
        TRY(reader_try_compressed(&substitution.arguments, &element) && element == ELEMENT_TYPE_VARIABLE &&
            reader_try_compressed(&substitution.arguments, &number) && number == index);
    return substitution.count != 0;
}

static bool member_row_of_reference(Assembly *assembly, uint32_t token, MemberRow *result, Error *error) {
    const MemberRow *cached = token_cached(assembly, token);
    if (cached != NULL) {
        *result = *cached;
        return true;
    }
    uint32_t parent = metadata_token(assembly->image, COLUMN_MEMBER_REF_CLASS, token_row(token));
    if (token_table(parent) == TABLE_METHOD_DEF) // The call site of a method with a variable argument list.
        return member_row_of_token(assembly, parent, result, error);
    if (token_table(parent) == TABLE_MODULE_REF)
        parent = token_make(TABLE_TYPE_DEF, 1);
    TypeDefinition *owner;
    TRY(definition_of_token(assembly, parent, &owner, error) && member_row_in(owner, assembly, token, result, error));
    result->is_on_own_variables = result->definition == owner && passes_variables_on(assembly, parent);
    token_remember(assembly, token, copy_beside(assembly, result, sizeof *result));
    return true;
}

bool member_row_of_token(Assembly *assembly, uint32_t token, MemberRow *result, Error *error) {
    MetadataTable table = token_table(token);
    if (!metadata_has_token(assembly->image, token) ||
        (table != TABLE_METHOD_DEF && table != TABLE_FIELD && table != TABLE_MEMBER_REF))
        return REFUSE_TOKEN(token, error);
    if (table == TABLE_MEMBER_REF)
        return member_row_of_reference(assembly, token, result, error);
    MetadataColumn list = table == TABLE_FIELD ? COLUMN_TYPE_DEF_FIELD_LIST : COLUMN_TYPE_DEF_METHOD_LIST;
    uint32_t owner = metadata_member_owner(assembly->image, list, token_row(token));
    result->token = token;
    return definition_of_token(assembly, token_make(TABLE_TYPE_DEF, owner), &result->definition, error);
}
