// An entry is its size, then the method: owner, token, type arguments. A type is its kind; then for an array, pointer
// or byref its rank and element, and for any other its assembly's name, token and type arguments. Numbers take 4 bytes.
#include "host/cache/method_list.h"

#include <unistd.h>

enum { LARGEST_ENTRY = 2048 };

typedef struct {
    const Application *application;
    CacheScope scope;
    uint32_t size;
    uint8_t bytes[LARGEST_ENTRY];
} Entry;

static bool put_bytes(Entry *entry, const void *bytes, size_t size) {
    TRY(size <= sizeof entry->bytes - entry->size);
    memcpy(entry->bytes + entry->size, bytes, size);
    entry->size += (uint32_t)size;
    return true;
}

static bool put_number(Entry *entry, uint32_t number) {
    return put_bytes(entry, &number, sizeof number);
}

static bool is_in_a_framework(const Assembly *assembly, const Application *application) {
    for (uint32_t index = 0; index < application->frameworks.count; index++) {
        const char *folder = application->frameworks.items[index].folder;
        if (folder != application->folder && strncmp(assembly->image->path, folder, strlen(folder)) == 0)
            return true;
    }
    return false;
}

static bool has_element(TypeKind kind) {
    return kind == KIND_VECTOR || kind == KIND_ARRAY || kind == KIND_POINTER || kind == KIND_BYREF;
}

static bool put_type(Entry *entry, const Type *type);

static bool put_types(Entry *entry, TypeList list) {
    TRY(put_number(entry, list.count));
    for (uint32_t index = 0; index < list.count; index++)
        TRY(put_type(entry, list.types[index]));
    return true;
}

static bool put_type(Entry *entry, const Type *type) {
    TRY(type->kind != KIND_FUNCTION_POINTER && !type_has(type, TRAIT_OPEN) && put_number(entry, type->kind));
    if (has_element(type->kind))
        return put_number(entry, type->rank) && put_type(entry, type->element);
    const char *name = type->assembly->name.name;
    uint32_t size = (uint32_t)strlen(name) + 1;
    return (entry->scope == CACHE_APPLICATION || is_in_a_framework(type->assembly, entry->application)) &&
           put_number(entry, size) && put_bytes(entry, name, size) && put_number(entry, type->token) &&
           put_types(entry, type->arguments);
}

bool method_list_write(int file, const Method *method, const Application *application, CacheScope scope) {
    Entry entry = {.application = application, .scope = scope, .size = sizeof entry.size};
    TRY(method->token != 0 && put_type(&entry, method->owner) && put_number(&entry, method->token) &&
        put_types(&entry, method->arguments));
    uint32_t size = entry.size - (uint32_t)sizeof size;
    memcpy(entry.bytes, &size, sizeof size);
    return write(file, entry.bytes, entry.size) == (ssize_t)entry.size;
}

static bool take_number(Reader *reader, uint32_t *number, Error *error) {
    const uint8_t *bytes;
    TRY(reader_read_bytes(reader, sizeof *number, &bytes, error));
    *number = load_u32(bytes);
    return true;
}

static bool take_counted_bytes(Reader *reader, Blob *result, Error *error) {
    return take_number(reader, &result->size, error) && reader_read_bytes(reader, result->size, &result->bytes, error);
}

static bool take_type(Reader *reader, Arena *arena, Type **result, Error *error);

static bool take_types(Reader *reader, Arena *arena, TypeList *list, Error *error) {
    TRY(take_number(reader, &list->count, error));
    list->types = ARENA_ZEROED(arena, Type *, MINIMUM(list->count, reader_remaining(reader)));
    for (uint32_t index = 0; index < list->count; index++)
        TRY(take_type(reader, arena, &list->types[index], error));
    return true;
}

static bool take_defined_type(Reader *reader, Arena *arena, Type **result, Error *error) {
    Blob text;
    uint32_t token;
    TypeList arguments;
    TRY(take_counted_bytes(reader, &text, error) && take_number(reader, &token, error) &&
        take_types(reader, arena, &arguments, error));
    AssemblyName name = {.name = arena_format(arena, "%.*s", (int)text.size, text.bytes), .culture = ""};
    Scope scope = {0};
    TRY(assembly_bind(load_context_default(), &name, NULL, &scope.assembly, error) &&
        scope_resolve_type(&scope, token, result, error));
    return arguments.count == 0 || type_instantiate(*result, arguments, result, error);
}

static bool take_type(Reader *reader, Arena *arena, Type **result, Error *error) {
    uint32_t kind, rank;
    TRY(take_number(reader, &kind, error));
    if (!has_element((TypeKind)kind))
        return take_defined_type(reader, arena, result, error);
    Type *element;
    TRY(take_number(reader, &rank, error) && take_type(reader, arena, &element, error));
    *result = kind == KIND_VECTOR    ? type_vector_of(element)
              : kind == KIND_ARRAY   ? type_array_of(element, rank)
              : kind == KIND_POINTER ? type_pointer_to(element)
                                     : type_byref_to(element);
    return true;
}

static bool take_method(Reader *reader, Arena *arena, Method **result, Error *error) {
    Type *owner;
    uint32_t token;
    TypeList arguments;
    TRY(take_type(reader, arena, &owner, error) && take_number(reader, &token, error) &&
        take_types(reader, arena, &arguments, error));
    return type_method(owner, token, result, error) &&
           (arguments.count == 0 || method_instantiate(*result, arguments, result, error));
}

bool method_list_read(Reader *reader, Method **result, Error *error) {
    Blob bytes;
    if (!take_counted_bytes(reader, &bytes, error)) {
        reader->next = reader->end;
        return false;
    }
    Reader entry = reader_of(bytes);
    Arena arena = {0};
    bool succeeded = take_method(&entry, &arena, result, error);
    arena_release(&arena);
    return succeeded;
}
