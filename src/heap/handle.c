// Making, changing and freeing handles. A pool fills one group before the next, so new handles lie together.
#include "heap/collector.h"
#include "heap/finalizer.h"
#include "heap/handle_groups.h"
#include "threads/control.h"

#define FULL_GROUP UINT64_MAX
enum { RUNTIME_SHARE = 8, FINALIZER_PATIENCE_MILLISECONDS = 1000 };

HandleTable handle_table;

static size_t group_capacity = 1 << 21;
static HandleGroup *open_groups[POOL_COUNT], *empty_groups;
// Interop code pins and frees all the time. The collector takes these for handles to nothing.
static __thread Handle *spare_handles[POOL_COUNT];

void handles_initialize(void) {
    size_t bytes_per_group = GROUP_SIZE * sizeof(Handle) + sizeof(HandleGroup) + 1;
    handle_table.handles = space_reserve_table(&group_capacity, bytes_per_group, HANDLES_DIVISOR, "the handles");
    handle_table.groups = (HandleGroup *)(handle_table.handles + group_capacity * GROUP_SIZE);
    handle_table.has_young = (uint8_t *)(handle_table.groups + group_capacity);
}

static void note_store(const Handle *handle, const Object *object) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (is_young(object))
        handle_table.has_young[(size_t)(handle - handle_table.handles) / GROUP_SIZE] = 1;
    keep_alive(object);
}

static HandlePool pool_of(GcHandleKind kind) {
    switch (kind) {
    case HANDLE_STRONG:
    case HANDLE_PINNED:
        return POOL_STRONG;
    case HANDLE_DEPENDENT:
        return POOL_DEPENDENT;
    case HANDLE_FINALIZABLE:
    case HANDLE_WEAK_REFERENCE:
        return POOL_FINALIZABLE;
    default:
        return POOL_WEAK;
    }
}

static void push_group(HandleGroup **list, HandleGroup *group) {
    group->next_open = *list;
    *list = group;
}

static HandleGroup *open_group(HandlePool pool) {
    HandleGroup *group = empty_groups;
    if (group != NULL)
        empty_groups = group->next_open;
    else if (handle_table.group_count < group_capacity)
        group = &handle_table.groups[handle_table.group_count++];
    else
        fatal("the program holds more than %zu GC handles and finalizable objects", group_capacity * GROUP_SIZE);
    group->pool = pool;
    push_group(&open_groups[pool], group);
    return group;
}

static bool has_room(GcHandleKind kind) {
    return LIKELY(LOAD_ACQUIRE(handle_table.group_count) < group_capacity - group_capacity / RUNTIME_SHARE) ||
           LOAD_ACQUIRE(empty_groups) != NULL || LOAD_ACQUIRE(open_groups[pool_of(kind)]) != NULL;
}

// Returns whether any object has been finalized meanwhile. The finalizer thread may be waiting for this one, or be it.
static bool give_finalizers_time(void) {
    size_t pending = finalizer_pending_count();
    for (int wait = 0; pending != 0 && wait < FINALIZER_PATIENCE_MILLISECONDS; wait++) {
        wait_for_objects(NULL, 0, 1, WAIT_UNINTERRUPTIBLE);
        if (finalizer_pending_count() != pending)
            return true;
    }
    return false;
}

bool handle_make_room(GcHandleKind kind) {
    // The first collection finds the objects to finalize, and the second gives their groups to the other pools.
    for (int collections = 0; !has_room(kind);) {
        if (give_finalizers_time())
            continue;
        TRY(collections++ < 2);
        heap_collect(COLLECT_ALL);
    }
    return true;
}

Handle *handle_new_locked(GcHandleKind kind, Object *target) {
    HandlePool pool = pool_of(kind);
    HandleGroup *group = open_groups[pool] != NULL ? open_groups[pool] : open_group(pool);
    int place = __builtin_ctzll(~group->used);
    group->used |= (uint64_t)1 << place;
    if (group->used == FULL_GROUP)
        open_groups[pool] = group->next_open;
    Handle *handle = &handle_table.handles[(group - handle_table.groups) * GROUP_SIZE + place];
    *handle = (Handle){.target = target, .kind = kind};
    note_store(handle, target);
    return handle;
}

// Freeing a handle again does no harm.
void handle_free_locked(Handle *handle) {
    size_t index = handle - handle_table.handles;
    HandleGroup *group = &handle_table.groups[index / GROUP_SIZE];
    if (group->used == FULL_GROUP)
        push_group(&open_groups[group->pool], group);
    group->used &= ~((uint64_t)1 << index % GROUP_SIZE);
    *handle = (Handle){.kind = HANDLE_FREE};
}

void handles_regroup(void) {
    enum { KEPT_EMPTY_GROUPS = 1024 };
    size_t count = handle_table.group_count;
    while (count > 0 && handle_table.groups[count - 1].used == 0)
        count--;
    // A program that keeps making and dropping handles would only fault their pages in again.
    count = MINIMUM(2 * count + KEPT_EMPTY_GROUPS, handle_table.group_count);
    release_pages(&handle_table.handles[count * GROUP_SIZE],
                  (handle_table.group_count - count) * GROUP_SIZE * sizeof(Handle));
    handle_table.group_count = count;

    memset(open_groups, 0, sizeof open_groups);
    empty_groups = NULL;
    for (HandleGroup *group = handle_table.groups + count; group-- > handle_table.groups;) {
        if (group->used != FULL_GROUP)
            push_group(group->used == 0 ? &empty_groups : &open_groups[group->pool], group);
    }
}

Handle *handle_new(GcHandleKind kind, Object *target) {
    Handle *spare = spare_handles[pool_of(kind)];
    if (spare != NULL) {
        spare_handles[pool_of(kind)] = NULL;
        spare->kind = kind;
        handle_set(spare, target);
        return spare;
    }
    heap_lock();
    Handle *handle = handle_new_locked(kind, target);
    heap_unlock();
    return handle;
}

Handle *handle_new_dependent(Object *target, Object *dependent) {
    Handle *handle = handle_new(HANDLE_DEPENDENT, target);
    handle_set_dependent(handle, dependent);
    keep_alive(target);
    return handle;
}

void handle_free(Handle *handle) {
    heap_lock();
    handle_free_locked(handle);
    heap_unlock();
}

void handle_recycle(Handle *handle) {
    HandlePool pool = pool_of(handle->kind);
    if ((pool == POOL_STRONG || pool == POOL_DEPENDENT) &&
        (spare_handles[pool] == NULL || spare_handles[pool] == handle)) {
        STORE_RELEASE(handle->target, NULL);
        if (pool == POOL_DEPENDENT)
            STORE_RELEASE(handle->dependent, NULL);
        spare_handles[pool] = handle;
    } else {
        handle_free(handle);
    }
}

void handles_forget_thread(void) {
    for (int pool = 0; pool < POOL_COUNT; pool++) {
        if (spare_handles[pool] != NULL)
            handle_free_locked(spare_handles[pool]);
        spare_handles[pool] = NULL;
    }
}

void handle_set(Handle *handle, Object *target) {
    STORE_RELEASE(handle->target, target);
    note_store(handle, target);
}

void handle_set_dependent(Handle *handle, Object *dependent) {
    STORE_RELEASE(handle->dependent, dependent);
    note_store(handle, dependent);
}

Object *handle_compare_exchange(Handle *handle, Object *target, Object *expected) {
    __atomic_compare_exchange_n(&handle->target, &expected, target, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    note_store(handle, target);
    return expected;
}

Object *handle_pin(Handle *handle) {
    heap_lock();
    handle->kind = HANDLE_PINNED;
    Object *target = handle->target;
    heap_unlock();
    return target;
}
