#include "inspect/type_query.h"

#include "inspect/member_text.h"
#include "inspect/suggestions.h"
#include "types/known.h"

enum { DEEPEST_NESTING = 64, LONGEST_TEXT = 4096 };

typedef struct {
    Arena *arena;
    Assembly *home;
    const char *whole, *next;
    uint32_t depth;
    Error *error;
} Parser;

typedef LIST_OF(Type *) GrowingTypes;

typedef struct {
    const char *path, *name; // With dots between its parts, and its last part; neither has an arity.
    uint32_t arity;
    Suggestions suggestions;
    Type *found;
} Search;

// "System.Collections.Generic.List<T>".
static const char *spelling_of(Arena *arena, const Image *image, uint32_t token) {
    RowList parameters = metadata_find(image, COLUMN_GENERIC_PARAM_OWNER, token);
    TextList names = {0};
    for (uint32_t index = 0; index < parameters.count; index++)
        LIST_PUSH(arena, names, metadata_string(image, COLUMN_GENERIC_PARAM_NAME, row_list_at(parameters, index)));
    return with_variables(arena, type_path_text(arena, image, token), names);
}

static bool ends_with_path(const char *path, const char *ending) {
    size_t length = strlen(path), size = strlen(ending);
    return length >= size && text_equals(path + length - size, ending) &&
           (length == size || path[length - size - 1] == '.');
}

// A whole path beats the end of one, so that every type can be named.
static bool search_assembly(const Parser *parser, Search *search, Assembly *assembly) {
    const Image *image = assembly->image;
    size_t length = strlen(search->name);
    uint32_t found = 0, rival = 0;
    for (uint32_t row = 1; row <= metadata_row_count(image, TABLE_TYPE_DEF); row++) {
        const char *name = metadata_string(image, COLUMN_TYPE_DEF_NAME, row);
        uint32_t token = token_make(TABLE_TYPE_DEF, row);
        if (strncmp(name, search->name, length) != 0 || strcspn(name, "`") != length ||
            metadata_find(image, COLUMN_GENERIC_PARAM_OWNER, token).count != search->arity)
            continue;
        const char *path = type_path_text(parser->arena, image, token);
        if (text_equals(path, search->path))
            return scope_resolve_type(&(Scope){.assembly = assembly}, token, &search->found, parser->error);
        if (ends_with_path(path, search->path))
            *(found == 0 ? &found : &rival) = token;
    }
    if (rival != 0)
        return error_set(parser->error, ERROR_AMBIGUOUS_MATCH, "`%s` could be %s or %s; write more of its name",
                         search->path, spelling_of(parser->arena, image, found),
                         spelling_of(parser->arena, image, rival));
    return found == 0 || scope_resolve_type(&(Scope){.assembly = assembly}, found, &search->found, parser->error);
}

static bool offer_names(const Parser *parser, Search *search, Assembly *assembly) {
    const Image *image = assembly->image;
    // The first row is `<Module>`.
    for (uint32_t row = 2; row <= metadata_row_count(image, TABLE_TYPE_DEF); row++) {
        uint32_t visibility = metadata_cell(image, COLUMN_TYPE_DEF_FLAGS, row) & TYPE_VISIBILITY_MASK;
        if (assembly == parser->home || visibility == TYPE_PUBLIC || visibility == TYPE_NESTED_PUBLIC)
            suggestions_offer(&search->suggestions,
                              name_without_arity(parser->arena, metadata_string(image, COLUMN_TYPE_DEF_NAME, row)),
                              spelling_of(parser->arena, image, token_make(TABLE_TYPE_DEF, row)));
    }
    return true;
}

typedef bool AssemblyVisitor(const Parser *parser, Search *search, Assembly *assembly);

// Stops once something is found. A reference that does not load has no types to offer.
static bool visit_assemblies(const Parser *parser, Search *search, AssemblyVisitor *visit) {
    TRY(visit(parser, search, parser->home));
    TRY(search->found != NULL || visit(parser, search, assembly_corelib()));
    uint32_t count = metadata_row_count(parser->home->image, TABLE_ASSEMBLY_REF);
    for (uint32_t row = 1; row <= count && search->found == NULL; row++) {
        Assembly *referenced;
        Error ignored;
        if (assembly_bind_reference(parser->home, token_make(TABLE_ASSEMBLY_REF, row), &referenced, &ignored))
            TRY(visit(parser, search, referenced));
    }
    return true;
}

static Type *keyword_type(Arena *arena, const char *word) {
    if (text_equals(word, "string") || text_equals(word, "object"))
        return known_type(*word == 's' ? KNOWN_STRING : KNOWN_OBJECT);
    if (text_equals(word, "decimal"))
        return corelib_type("System.Decimal");
    for (TypeKind kind = KIND_VOID; *word >= 'a' && kind <= KIND_NUINT; kind = kind == KIND_R8 ? KIND_NINT : kind + 1)
        if (text_equals(type_display_name(arena, primitive_type(kind)), word))
            return primitive_type(kind);
    return NULL;
}

static bool find_definition(const Parser *parser, Search *search) {
    search->found = search->arity == 0 ? keyword_type(parser->arena, search->path) : NULL;
    // The index answers for a full name, and follows forwarders.
    const char *stored =
        search->arity == 0 ? search->path : arena_format(parser->arena, "%s`%u", search->path, search->arity);
    TRY(search->found != NULL || assembly_find_type_by_full_name(parser->home, stored, &search->found, parser->error));
    TRY(search->found != NULL || visit_assemblies(parser, search, search_assembly));
    if (search->found != NULL)
        return true;
    search->suggestions.wanted = search->name;
    visit_assemblies(parser, search, offer_names);
    const char *arity =
        arena_format(parser->arena, " with %u type argument%s", search->arity, search->arity == 1 ? "" : "s");
    return error_set(parser->error, ERROR_TYPE_LOAD, "there is no type `%s`%s in %s or what it references%s",
                     search->path, search->arity == 0 ? "" : arity, parser->home->name.name,
                     suggestions_text(parser->arena, &search->suggestions));
}

static bool accept(Parser *parser, const char *word) {
    parser->next += strspn(parser->next, " ");
    TRY(strncmp(parser->next, word, strlen(word)) == 0);
    parser->next += strlen(word);
    return true;
}

static bool refuse_syntax(const Parser *parser, const char *expected) {
    if (*parser->next == '\0')
        return error_set(parser->error, ERROR_ARGUMENT, "`%s` ends where %s should follow", parser->whole, expected);
    return error_set(parser->error, ERROR_ARGUMENT, "`%s` has `%s` where %s should be", parser->whole, parser->next,
                     expected);
}

static bool read_type(Parser *parser, Type **result);

static bool read_list(Parser *parser, char closer, GrowingTypes *types) {
    do {
        Type *type;
        bool is_byref = closer == ')' && (accept(parser, "ref ") || accept(parser, "out ") || accept(parser, "in "));
        TRY(read_type(parser, &type));
        LIST_PUSH(parser->arena, *types, is_byref ? type_byref_to(type) : type);
    } while (accept(parser, ","));
    return accept(parser, (char[]){closer, '\0'}) || refuse_syntax(parser, arena_format(parser->arena, "`%c`", closer));
}

// The compiler's own names start with something in angle brackets: `<Main>d__0`.
static const char *read_name(Parser *parser) {
    parser->next += strspn(parser->next, " ");
    const char *start = parser->next;
    for (int open = 0; *parser->next != '\0' && (open > 0 || (parser->next == start && *start == '<')); parser->next++)
        open += (*parser->next == '<') - (*parser->next == '>');
    parser->next += strcspn(parser->next, " .+<>,[]()*&?");
    return name_without_arity(parser->arena, arena_format(parser->arena, "%.*s", (int)(parser->next - start), start));
}

static bool read_named_type(Parser *parser, Type **result) {
    Search search = {0};
    GrowingTypes arguments = {0};
    do {
        search.name = read_name(parser);
        TRY(*search.name != '\0' || refuse_syntax(parser, "a type's name"));
        search.path =
            search.path == NULL ? search.name : arena_format(parser->arena, "%s.%s", search.path, search.name);
        TRY(!accept(parser, "<") || read_list(parser, '>', &arguments));
    } while (accept(parser, ".") || accept(parser, "+"));
    search.arity = arguments.count;
    TRY(find_definition(parser, &search));
    *result = search.found;
    return arguments.count == 0 ||
           type_instantiate(search.found, (TypeList){arguments.items, arguments.count}, result, parser->error);
}

// C# writes the outermost array's brackets first: int[][,] is a vector of int[,].
static bool read_array_suffixes(Parser *parser, Type **type) {
    uint32_t rank = 1;
    while (accept(parser, ","))
        rank++;
    TRY((rank <= MAXIMUM_RANK && accept(parser, "]")) || refuse_syntax(parser, "`]`"));
    TRY(!accept(parser, "[") || read_array_suffixes(parser, type));
    *type = rank == 1 ? type_vector_of(*type) : type_array_of(*type, rank);
    return true;
}

static bool read_type(Parser *parser, Type **result) {
    if (++parser->depth > DEEPEST_NESTING || strnlen(parser->whole, LONGEST_TEXT) == LONGEST_TEXT)
        return error_set(parser->error, ERROR_ARGUMENT, "a type's name may have %d characters and %d levels at most",
                         LONGEST_TEXT - 1, DEEPEST_NESTING);
    TRY(read_named_type(parser, result));
    parser->depth--;
    for (;;) {
        if (accept(parser, "["))
            TRY(read_array_suffixes(parser, result));
        else if (accept(parser, "*"))
            *result = type_pointer_to(*result);
        else if (!accept(parser, "?"))
            return true;
        else if (type_has(*result, TRAIT_VALUE_TYPE))
            TRY(type_instantiate(known_type(KNOWN_NULLABLE), (TypeList){(Type *[]){*result}, 1}, result,
                                 parser->error));
    }
}

// A comma after the last bracket starts an assembly's name.
static bool take_home(Parser *parser) {
    const char *comma = strrchr(parser->whole, ',');
    if (comma == NULL || strpbrk(comma, ">]") != NULL || (strchr(parser->whole, '<') && !strchr(parser->whole, '>')))
        return true;
    AssemblyName name = {.name = comma + 1 + strspn(comma + 1, " "), .culture = "", .version = {VERSION_UNSPECIFIED}};
    parser->next = arena_format(parser->arena, "%.*s", (int)(comma - parser->whole), parser->whole);
    return assembly_bind(parser->home->context, &name, parser->home, &parser->home, parser->error);
}

bool type_query_find(Assembly *home, const char *text, Type **result, Error *error) {
    Arena arena = {0};
    Parser parser = {.arena = &arena, .home = home, .whole = text, .next = text, .error = error};
    bool succeeded =
        take_home(&parser) && read_type(&parser, result) && (*parser.next == '\0' || refuse_syntax(&parser, "the end"));
    arena_release(&arena);
    return succeeded && type_load(*result, error) && type_verify(*result, error);
}

bool type_query_read_list(Arena *arena, Assembly *home, const char **text, char closer, TypeList *result,
                          Error *error) {
    Parser parser = {.arena = arena, .home = home, .whole = *text, .next = *text, .error = error};
    GrowingTypes types = {0};
    TRY(accept(&parser, (char[]){closer, '\0'}) || read_list(&parser, closer, &types));
    *result = (TypeList){types.items, types.count};
    *text = parser.next + strspn(parser.next, " ");
    return true;
}
