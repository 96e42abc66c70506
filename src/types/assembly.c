// assembly.c: loads assemblies into contexts, and binds names to them.
#include "base/statistics.h"
#include "types/internal.h"

#include <sha1.h>
#include <strings.h>

enum { KEY_TOKEN_SIZE = 8 };

// A context's settled answer for one name and culture: an assembly of its own, or one that it borrows.
struct Binding {
    Binding *next;
    Assembly *assembly;
};

Assembly *assembly_corelib(void) {
    return loader->corelib;
}

// Read and changed under the lock, since they leave the list.
static Assembly *collectibles, **collectibles_end = &collectibles;

Assembly *assembly_next(const Assembly *previous) {
    Assembly *next = previous == NULL            ? loader->corelib
                     : zone_of(previous) == NULL ? LOAD_ACQUIRE(previous->next)
                                                 : NULL;
    if (next != NULL || !zones_exist())
        return next;
    lock_acquire(&loader_lock);
    next = previous != NULL && zone_of(previous) != NULL ? previous->next : collectibles;
    while (next != NULL && LOAD_ACQUIRE(zone_of(next)->is_dead))
        next = next->next;
    lock_release(&loader_lock);
    return next;
}

void loader_forget_dead_zones(void) {
    lock_acquire(&loader_lock);
    for (collectibles_end = &collectibles; *collectibles_end != NULL;) {
        if (LOAD_ACQUIRE(zone_of(*collectibles_end)->is_dead))
            *collectibles_end = (*collectibles_end)->next;
        else
            collectibles_end = &(*collectibles_end)->next;
    }
    lock_release(&loader_lock);
    cast_cache_clear();
}

LoadContext *load_context_default(void) {
    return &loader->default_context;
}

LoadContext *load_context_create(const void *owner, uintptr_t managed_handle) {
    LoadContext *context = NEW_BESIDE(joint_owner(owner, TRANSIENT_OWNER), LoadContext);
    context->managed_handle = STATE_BESIDE(context, uintptr_t);
    *context->managed_handle = managed_handle;

    return context;
}

// From `major` on, the Assembly and AssemblyRef tables have the same columns.
static AssemblyName read_name(const Image *image, MetadataColumn major, uint32_t row) {
    enum { FLAGS = 4, PUBLIC_KEY, NAME, CULTURE };
    AssemblyName name = {.name = metadata_string(image, major + NAME, row),
                         .culture = metadata_string(image, major + CULTURE, row),
                         .flags = metadata_cell(image, major + FLAGS, row),
                         .public_key = metadata_blob(image, major + PUBLIC_KEY, row)};
    for (uint32_t part = 0; part < COUNT_OF(name.version); part++)
        name.version[part] = (uint16_t)metadata_cell(image, major + part, row);
    return name;
}

static AssemblyName own_name(const Image *image) {
    AssemblyName name = read_name(image, COLUMN_ASSEMBLY_MAJOR, 1);
    if (name.public_key.size != 0)
        name.flags |= ASSEMBLY_FLAG_PUBLIC_KEY;
    return name;
}

AssemblyName assembly_reference_name(const Assembly *assembly, uint32_t token) {
    return read_name(assembly->image, COLUMN_ASSEMBLY_REF_MAJOR, token_row(token));
}

static const char *key_token_text(Arena *arena, const AssemblyName *name) {
    Blob key = name->public_key;
    if (key.size == 0)
        return "null";
    uint64_t token = 0;
    if ((name->flags & ASSEMBLY_FLAG_PUBLIC_KEY) != 0 || key.size != KEY_TOKEN_SIZE) {
        // The last eight bytes of the key's hash, reversed (ECMA-335 II.6.3).
        uint8_t digest[SHA1_DIGEST_LENGTH];
        SHA1_CTX state;
        SHA1Init(&state);
        SHA1Update(&state, key.bytes, key.size);
        SHA1Final(digest, &state);
        token = load_u64(digest + sizeof digest - KEY_TOKEN_SIZE);
    } else {
        token = __builtin_bswap64(load_u64(key.bytes));
    }
    return arena_format(arena, "%016lx", token);
}

// Escapes what would end the name, and quotes one that holds quotes or has white space at an end.
static const char *escaped_name(Arena *arena, const char *name) {
    size_t length = strlen(name);
    bool is_quoted =
        strpbrk(name, "\"'") != NULL ||
        (length != 0 && (strchr(" \t\r\n", name[0]) != NULL || strchr(" \t\r\n", name[length - 1]) != NULL));
    char *text = arena_allocate(arena, 2 * length + 1), *next = text;
    static const char special[] = "\\,='\"\t\r\n", escapes[] = "\\,='\"trn";
    for (; *name != '\0'; name++) {
        const char *found = strchr(special, *name);
        if (found != NULL)
            *next++ = '\\';
        *next++ = found != NULL ? escapes[found - special] : *name;
    }
    return is_quoted ? arena_format(arena, "\"%s\"", text) : text;
}

const char *assembly_name_text(Arena *arena, const AssemblyName *name) {
    const char *text = escaped_name(arena, name->name);
    for (uint32_t part = 0; part < COUNT_OF(name->version) && name->version[part] != VERSION_UNSPECIFIED; part++)
        text = arena_format(arena, "%s%s%u", text, part == 0 ? ", Version=" : ".", name->version[part]);
    return arena_format(arena, "%s, Culture=%s, PublicKeyToken=%s%s", text,
                        *name->culture == '\0' ? "neutral" : name->culture, key_token_text(arena, name),
                        (name->flags & ASSEMBLY_FLAG_RETARGETABLE) != 0 ? ", Retargetable=Yes" : "");
}

static bool refuse_name(const AssemblyName *name, ErrorKind kind, const char *reason, Error *error) {
    Arena arena = {0};
    error_format(error, kind, "Could not load file or assembly '%s'. %s", assembly_name_text(&arena, name), reason);
    arena_release(&arena);
    return false;
}

static Assembly *find_binding(const LoadContext *context, const AssemblyName *name) {
    for (const Binding *binding = LOAD_ACQUIRE(context->bindings); binding != NULL; binding = binding->next) {
        const AssemblyName *bound = &binding->assembly->name;
        if (strcasecmp(bound->name, name->name) == 0 && strcasecmp(bound->culture, name->culture) == 0)
            return binding->assembly;
    }
    return NULL;
}

static Assembly *announced(Assembly *assembly) {
    if (assembly != loader->corelib && loader_hooks.assembly_loaded != NULL && !loader_binding_is_forbidden &&
        !__atomic_exchange_n(&assembly->state->is_announced, true, __ATOMIC_ACQ_REL))
        loader_hooks.assembly_loaded(assembly);
    return assembly;
}

static void list_assembly(Assembly *assembly) {
    if (zone_of(assembly) != NULL) {
        *collectibles_end = assembly;
        collectibles_end = &assembly->next;
        return;
    }
    if (loader->corelib == NULL)
        loader->corelib = assembly;
    else
        STORE_RELEASE(loader->last_assembly->next, assembly);
    loader->last_assembly = assembly;
}

// The caller holds the lock.
static Assembly *create_assembly(LoadContext *context, Image *image, const AssemblyName *name) {
    Assembly *assembly = NEW_BESIDE(image, Assembly);
    *assembly = (Assembly){.image = image,
                           .name = *name,
                           .context = context,
                           .state = STATE_BESIDE(image, AssemblyState),
                           .details = NEW_BESIDE(image, AssemblyDetails)};
    record_needs(assembly, context);
    list_assembly(assembly);
    statistic_add(STATISTIC_ASSEMBLIES, 1);

    if (!image->is_dynamic) {
        Binding *binding = NEW_BESIDE(image, Binding);
        *binding = (Binding){.next = context->bindings, .assembly = assembly};
        STORE_RELEASE(context->bindings, binding);
    }
    return assembly;
}

static bool add_image(LoadContext *context, Image *image, Assembly **result, Error *error) {
    if (metadata_row_count(image, TABLE_ASSEMBLY) == 0)
        return error_set(
            error, ERROR_BAD_IMAGE,
            "Could not load file or assembly '%s'. The module was expected to contain an assembly manifest.",
            image->path);
    AssemblyName name = own_name(image);
    lock_acquire(&loader_lock);
    Assembly *assembly = find_binding(context, &name);
    if (assembly == NULL)
        assembly = create_assembly(context, image, &name);
    lock_release(&loader_lock);
    if (memcmp(assembly->image->mvid, image->mvid, sizeof image->mvid) != 0)
        return refuse_name(&name, ERROR_FILE_LOAD, "Assembly with same name is already loaded", error);
    *result = announced(assembly);
    return true;
}

Assembly *assembly_create_dynamic(LoadContext *context, Image *image) {
    AssemblyName name = own_name(image);
    lock_acquire(&loader_lock);
    Assembly *assembly = create_assembly(context, image, &name);
    lock_release(&loader_lock);
    return announced(assembly);
}

bool assembly_load_path(const char *path, Assembly **result, Error *error) {
    for (Assembly *assembly = loader->corelib; assembly != NULL; assembly = LOAD_ACQUIRE(assembly->next)) {
        if (!is_transient(assembly) && text_equals(assembly->image->path, path)) {
            *result = announced(assembly);
            return true;
        }
    }
    Image *image;
    return image_open(path, &image, error) && add_image(load_context_default(), image, result, error);
}

bool assembly_load_image(LoadContext *context, Image *image, Assembly **result, Error *error) {
    if (context == load_context_default()) {
        // The program's own copy of an assembly comes before any other file of that name.
        const char *own_path = loader_hooks.find_assembly(metadata_string(image, COLUMN_ASSEMBLY_NAME, 1));
        if (own_path != NULL)
            TRY(assembly_load_path(own_path, result, error));
    }
    return add_image(context, image, result, error);
}

static bool satisfies(const Assembly *assembly, const AssemblyName *wanted) {
    for (uint32_t part = 0; part < COUNT_OF(wanted->version) && wanted->version[part] != VERSION_UNSPECIFIED; part++)
        if (assembly->name.version[part] != wanted->version[part])
            return assembly->name.version[part] > wanted->version[part];
    return true;
}

static Assembly *find_satisfying(const LoadContext *context, const AssemblyName *name) {
    Assembly *assembly = find_binding(context, name);
    return assembly != NULL && satisfies(assembly, name) ? assembly : NULL;
}

// Leaves the result NULL if the default context has no such file, or only an older version.
static bool bind_default(const AssemblyName *name, Assembly **result, Error *error) {
    const char *path = NULL;
    if (*name->culture == '\0' && find_binding(load_context_default(), name) == NULL)
        path = loader_hooks.find_assembly(name->name);
    Assembly *loaded;
    if (path != NULL && !assembly_load_path(path, &loaded, error) && error->kind != ERROR_FILE_NOT_FOUND)
        return false;
    *result = find_satisfying(load_context_default(), name);
    return true;
}

static bool ask_managed_code(LoadContext *context, const AssemblyName *name, Assembly *requester, ResolveStep step,
                             Assembly **result, Error *error) {
    TRY(loader_hooks.resolve_assembly == NULL ||
        loader_hooks.resolve_assembly(context, name, requester, step, result, error));
    return zone_of(*result) == NULL || zone_of(context) != NULL ||
           refuse_name(name, ERROR_FILE_LOAD, "Resolving to a collectible assembly is not supported.", error);
}

bool assembly_bind(LoadContext *context, const AssemblyName *name, Assembly *requester, Assembly **result,
                   Error *error) {
    Assembly *found = find_satisfying(context, name);
    if (found == NULL && *name->culture == '\0' && strcasecmp(name->name, loader->corelib->name.name) == 0)
        found = loader->corelib;
    if (found == NULL && loader_binding_is_forbidden)
        return refuse_name(name, ERROR_WOULD_BIND, "It is not loaded yet.", error);

    if (found == NULL && context != load_context_default())
        TRY(ask_managed_code(context, name, requester, RESOLVE_FIRST, &found, error));
    if (found == NULL)
        TRY(bind_default(name, &found, error));
    if (found == NULL)
        TRY(ask_managed_code(context, name, requester, RESOLVE_LAST, &found, error));
    if (found == NULL)
        return refuse_name(name, ERROR_FILE_NOT_FOUND, "The system cannot find the file specified.\n", error);
    *result = announced(found);
    return true;
}

bool assembly_bind_reference(Assembly *assembly, uint32_t token, Assembly **result, Error *error) {
    if (token_table(token) != TABLE_ASSEMBLY_REF || !metadata_has_token(assembly->image, token))
        return REFUSE_TOKEN(token, error);
    *result = token_cached(assembly, token);
    if (*result != NULL)
        return true;
    AssemblyName name = assembly_reference_name(assembly, token);
    Assembly *bound;
    TRY(assembly_bind(assembly->context, &name, assembly, &bound, error));
    // The program chose the answer, and another run may choose otherwise.
    if (!is_transient(assembly) && (is_transient(bound) || bound != find_satisfying(assembly->context, &name)))
        region_forbid_saving();
    record_needs(assembly, bound);
    *result = token_remember(assembly, token, bound);
    return true;
}

void assembly_set_reference(Assembly *assembly, uint32_t token, Assembly *target) {
    record_needs(assembly, target);
    token_remember(assembly, token, target);
}

void loader_drop_transient_assemblies(void) {
    loader->last_assembly = loader->corelib;
    for (Assembly *assembly = loader->corelib->next; assembly != NULL; assembly = assembly->next)
        if (!is_transient(assembly))
            loader->last_assembly = loader->last_assembly->next = assembly;
    loader->last_assembly->next = NULL;
    for (Binding **link = &loader->default_context.bindings; *link != NULL;) {
        if (is_transient(*link))
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
}

bool assembly_entry_point(Assembly *assembly, Method **result, Error *error) {
    uint32_t token = assembly->image->entry_point_token;
    *result = NULL;
    return token_row(token) == 0 || scope_resolve_method(&(Scope){.assembly = assembly}, token, result, error);
}

bool assembly_module_type(Assembly *assembly, Type **result, Error *error) {
    return scope_resolve_type(&(Scope){.assembly = assembly}, token_make(TABLE_TYPE_DEF, 1), result, error) &&
           type_load(*result, error);
}
