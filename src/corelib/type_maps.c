// type_maps.c: finds the assembly attributes that make up the maps of TypeMapping.
#include "corelib/corelib.h"
#include "corelib/reflection/reflection.h"
#include "heap/values.h"
#include "threads/thread.h"
#include "types/il_builder.h"
#include "types/known.h"

#define INTEROP "System.Runtime.InteropServices."

// CoreLib's ProcessAttributesCallbackArg.
typedef struct {
    const uint8_t *texts[2];
    uint32_t sizes[2];
} MapEntry;

typedef int32_t EntryCallback(char *context, const MapEntry *entry);

typedef struct {
    Arena arena;
    Type *group;
    EntryCallback *add_external, *add_proxy; // Either may be NULL.
    char *context;                           // A CallbackContext, on the caller's stack.
    LIST_OF(Assembly *) assemblies;
    bool is_refused; // A callback has left an exception in the context.
} MapSearch;

static void add_assembly(MapSearch *search, Assembly *assembly) {
    for (uint32_t index = 0; index < search->assemblies.count; index++)
        if (search->assemblies.items[index] == assembly)
            return;
    LIST_PUSH(&search->arena, search->assemblies, assembly);
}

static bool add_named_assembly(MapSearch *search, Blob name, Error *error) {
    String *text;
    uintptr_t assembly;
    Method *load =
        corelib_overload(corelib_type("System.Reflection.Assembly"), "Load", TYPE_LIST(known_type(KNOWN_STRING)));
    TRY(string_from_utf8_bytes((const char *)name.bytes, name.size, &text, error) &&
        engine_call(load, ARGUMENTS((uintptr_t)text), &assembly, error));
    add_assembly(search, assembly_from_object((Object *)assembly));
    return true;
}

static bool report_entry(MapSearch *search, Assembly *assembly, EntryCallback *callback, const Blob texts[2],
                         Error *error) {
    if (texts[0].bytes == NULL || texts[1].bytes == NULL)
        return error_set(error, ERROR_BAD_IMAGE, "An attribute of a type map has a null argument.");
    uint32_t offset = CORELIB_OFFSET(INTEROP "TypeMapLazyDictionary+CallbackContext", "_currAssembly");
    TRY(assembly_object(assembly, (Object **)(search->context + offset), error));
    NativeScope scope;
    thread_enter_native(&scope);
    search->is_refused =
        !callback(search->context, &(MapEntry){{texts[0].bytes, texts[1].bytes}, {texts[0].size, texts[1].size}});
    thread_leave_native();
    return true;
}

static bool read_attribute(MapSearch *search, Assembly *assembly, uint32_t row, Error *error) {
    uint32_t token = metadata_attribute_type(assembly->image, row);
    Type *type;
    if (token_table(token) != TABLE_TYPE_SPEC)
        return true;
    TRY(scope_resolve_type(&(Scope){.assembly = assembly}, token, &type, error));
    if (type->arguments.count != 1 || type->arguments.types[0] != search->group)
        return true;
    Type *generic = type->generic_definition;
    bool names_assembly = generic == corelib_type(INTEROP "TypeMapAssemblyTargetAttribute`1");
    EntryCallback *callback = generic == corelib_type(INTEROP "TypeMapAttribute`1")              ? search->add_external
                              : generic == corelib_type(INTEROP "TypeMapAssociationAttribute`1") ? search->add_proxy
                                                                                                 : NULL;
    if (!names_assembly && callback == NULL)
        return true;
    Reader reader = reader_of(metadata_attribute_arguments(assembly->image, row));
    Blob texts[2];
    TRY(reader_read_text(&reader, &texts[0], error));
    if (names_assembly)
        return add_named_assembly(search, texts[0], error);
    return reader_read_text(&reader, &texts[1], error) && report_entry(search, assembly, callback, texts, error);
}

static bool search_assemblies(MapSearch *search, Error *error) {
    for (uint32_t index = 0; index < search->assemblies.count; index++) {
        Assembly *assembly = search->assemblies.items[index];
        RowList rows = metadata_find(assembly->image, COLUMN_CUSTOM_ATTRIBUTE_PARENT, token_make(TABLE_ASSEMBLY, 1));
        for (uint32_t position = 0; position < rows.count && !search->is_refused; position++)
            TRY(read_attribute(search, assembly, row_list_at(rows, position), error));
    }
    return true;
}

static void process_attributes(QCallAssembly first, QCallTypeHandle group, EntryCallback *add_external,
                               EntryCallback *add_proxy, char *context) {
    MapSearch search = {.group = type_from_handle(group.handle), .add_external = add_external, .add_proxy = add_proxy};
    search.context = context;
    add_assembly(&search, first.assembly);
    Error error;
    corelib_check(search_assemblies(&search, &error), &error);
    arena_release(&search.arena);
}

// A RuntimeType and a parsed name of the same type must hash alike, and both have the same Name.
static bool hash_by_name(Method *method, MethodBody **result, Error *error) {
    Signature *signature;
    TRY(method_signature(method, &signature, error));
    IlBuilder builder = {0};
    il_load_argument(&builder, 0);
    il_emit_method(&builder, IL_CALLVIRT, type_find_method(signature->parameters.types[0], "get_Name", 0));
    il_emit_method(&builder, IL_CALLVIRT, corelib_method("System.String", "GetHashCode", 0));
    il_emit(&builder, IL_RET);
    *result = il_finish(&builder);
    return true;
}

REPLACE_METHOD("LazyProxyTypeDictionary", "ComputeHashCode", 1, hash_by_name);
NATIVE_ENTRIES(type_maps, {"TypeMapLazyDictionary_ProcessAttributes", process_attributes});
