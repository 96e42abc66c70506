#include "corelib/reflection/unloading.h"

#include "base/lock.h"
#include "base/options.h"
#include "code/code_info.h"
#include "corelib/reflection/internal.h"
#include "threads/suspend.h"

#define NATIVE_CONTEXT(object) MANAGED_FIELD(LoadContext *, object, LOAD_CONTEXT, "_nativeAssemblyLoadContext")

// Held while zones are freed.
static Lock unloading_lock;

static void clear_thread_statics(uint32_t offset, uint32_t size) {
    threads_lock();
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next)
        memset((char *)thread + THREAD_STATICS_OFFSET + offset, 0, size);
    threads_unlock();
}

Zone *unloading_create_zone(ZoneKind kind) {
    loader_hooks.clear_thread_statics = clear_thread_statics;
    unloading_free_dead_zones();
    return heap_new_zone(kind);
}

void unloading_free_dead_zones(void) {
    // The report that ends such a run names every method that was compiled, and perf and gdb take an address to name
    // one.
    if (options.explain || options.perf_map || options.gdb_symbols || !heap_take_news_of_dead_zones())
        return;
    lock_acquire(&unloading_lock);
    Zone *dead = zone_take_dead();
    loader_forget_dead_zones();
    for (Zone *next; dead != NULL; dead = next) {
        next = dead->next_marked;
        zone_free(dead, code_forget);
    }
    lock_release(&unloading_lock);
}

// A program may hold an AssemblyLoadContext for longer than its contents live.
static void detach_context(uintptr_t handle, UNUSED uintptr_t unused) {
    Object *object = ((Handle *)handle)->target;
    if (object != NULL)
        NATIVE_CONTEXT(object) = NULL;
    handle_free((Handle *)handle);
}

bool load_context_from_object(Object *object, LoadContext **result, Error *error) {
    lock_acquire(&unloading_lock);
    LoadContext *context = *result = NATIVE_CONTEXT(object);
    bool is_gone = context == NULL || (zone_of(context) != NULL && LOAD_ACQUIRE(zone_of(context)->is_dead));
    lock_release(&unloading_lock);
    return !is_gone ||
           error_set(error, ERROR_INVALID_OPERATION, "AssemblyLoadContext is unloading or was already unloaded.");
}

// A collectible context's handle is weak, so that dropping the object starts the unloading.
static LoadContext *create_context(uintptr_t handle, int32_t is_default, int32_t is_collectible) {
    if (is_default) {
        *load_context_default()->managed_handle = handle;
        return load_context_default();
    }
    Zone *zone = is_collectible ? unloading_create_zone(ZONE_WITH_ROOTS) : NULL;
    if (zone != NULL) {
        zone->is_held = true;
        zone_on_release(zone, detach_context, handle, 0);
    }
    return load_context_create(zone, handle);
}

// The context's code may go on running and binding, so from here on the zone keeps the object alive.
static void begin_unloading(LoadContext *context, Handle *strong) {
    Zone *zone = zone_of(context);
    heap_new_root(zone, strong->target);
    handle_free(strong);
    heap_add_zone_pressure(zone, zone->size);
    STORE_RELEASE(zone->is_held, false);
}

static Object *get_keeper(void *member) {
    return member_keeper(member);
}

static void register_dependency(QCallTypeHandle type, QCallAssembly assembly) {
    if (zone_of(assembly.assembly) != NULL)
        record_needs(assembly.assembly, type_from_handle(type.handle));
}

NATIVE_ENTRIES(unloading, {"AssemblyNative_InitializeAssemblyLoadContext", create_context},
               {"AssemblyNative_PrepareForAssemblyLoadContextRelease", begin_unloading},
               {"RuntimeFieldHandle.GetLoaderAllocatorInternal", get_keeper},
               {"RuntimeMethodHandle.GetLoaderAllocatorInternal", get_keeper},
               {"RuntimeTypeHandle_RegisterCollectibleTypeDependency", register_dependency});
