// The collector's passes over the handles.
#include "heap/finalizer.h"
#include "heap/handle_groups.h"
#include "heap/monitor.h"

// The first group from an index on that a pass has to look at, or the count of groups.
static size_t seek_group(size_t index, unsigned pools, bool only_young) {
    for (; index < handle_table.group_count; index++) {
        if (only_young && !handle_table.has_young[index]) {
            const uint8_t *flag = memchr(handle_table.has_young + index, 1, handle_table.group_count - index);
            if (flag == NULL)
                break;
            index = flag - handle_table.has_young;
        }
        if (handle_table.groups[index].used == 0)
            handle_table.has_young[index] = false;
        else if ((pools >> handle_table.groups[index].pool & 1) != 0)
            return index;
    }
    return handle_table.group_count;
}

#define FOR_EACH_GROUP(group, pools, only_young)                                            \
    for (size_t group = seek_group(0, pools, only_young); group < handle_table.group_count; \
         group = seek_group(group + 1, pools, only_young))

// It may meet a handle that was freed on the way.
#define FOR_EACH_IN_GROUP(handle, group)                                                                         \
    for (uint64_t left = handle_table.groups[group].used; left != 0; left &= left - 1)                           \
        for (Handle *handle = &handle_table.handles[(group)*GROUP_SIZE + __builtin_ctzll(left)]; handle != NULL; \
             handle = NULL)

#define FOR_EACH_HANDLE(handle, pools, only_young) \
    FOR_EACH_GROUP (group, pools, only_young)      \
        FOR_EACH_IN_GROUP (handle, group)

void handles_visit_pins(void (*visit)(uintptr_t address), bool only_young) {
    FOR_EACH_HANDLE (handle, 1 << POOL_STRONG, only_young) {
        if (handle->kind == HANDLE_PINNED && (only_young ? is_young(handle->target) : is_in_heap(handle->target)))
            visit((uintptr_t)handle->target);
    }
}

static void visit_strong(const Tracer *tracer, unsigned pools) {
    FOR_EACH_HANDLE (handle, pools, tracer->only_young) {
        if (handle->kind == HANDLE_STRONG || handle->kind == HANDLE_PINNED || handle->kind == HANDLE_READY)
            tracer->visit(&handle->target, NULL);
    }
}

static unsigned pools_with_strong(void) {
    return 1 << POOL_STRONG | (finalizer_pending_count() != 0) << POOL_FINALIZABLE;
}

// Returns whether the dependent had not been reached before.
static bool visit_dependent(Handle *handle, const Tracer *tracer) {
    if (handle->kind != HANDLE_DEPENDENT || handle->target == NULL || !tracer->survives(&handle->target) ||
        tracer->survives(&handle->dependent))
        return false;
    tracer->visit(&handle->dependent, NULL);
    return true;
}

void handles_visit_strong(const Tracer *tracer) {
    visit_strong(tracer, pools_with_strong());
    FOR_EACH_HANDLE (handle, 1 << POOL_DEPENDENT, tracer->only_young)
        visit_dependent(handle, tracer);
}

static bool follow_dependent(Handle *handle, const Tracer *tracer) {
    bool is_new = visit_dependent(handle, tracer);
    if (is_new && tracer->only_young)
        tracer->finish();
    return is_new;
}

static bool follow_dependents_forwards(const Tracer *tracer) {
    bool found_more = false;
    FOR_EACH_HANDLE (handle, 1 << POOL_DEPENDENT, tracer->only_young)
        found_more |= follow_dependent(handle, tracer);
    tracer->finish();
    return found_more;
}

static bool follow_dependents_backwards(const Tracer *tracer) {
    bool found_more = false;
    for (size_t group = handle_table.group_count; group-- > 0;) {
        if (handle_table.groups[group].pool != POOL_DEPENDENT || handle_table.groups[group].used == 0 ||
            (tracer->only_young && !handle_table.has_young[group]))
            continue;
        for (size_t index = (group + 1) * GROUP_SIZE; index-- > group * GROUP_SIZE;)
            found_more |= follow_dependent(&handle_table.handles[index], tracer);
    }
    tracer->finish();
    return found_more;
}

// A dependent may be, or reach, the target of another handle. Chains mostly run in the order of their making or against
// it, so one of the two passes follows them to the end.
static void trace_dependents(const Tracer *tracer) {
    while (follow_dependents_forwards(tracer) && follow_dependents_backwards(tracer)) {
    }
}

// Traces nothing, so that an object is finalized even if only another dead one refers to it.
static bool sweep_before_resurrection(const Tracer *tracer) {
    bool has_queued = false;
    FOR_EACH_GROUP (group, 1 << POOL_WEAK | 1 << POOL_FINALIZABLE, tracer->only_young) {
        FOR_EACH_IN_GROUP (handle, group)
            __builtin_prefetch(handle->target);
        FOR_EACH_IN_GROUP (handle, group) {
            bool is_finalizable = handle->kind == HANDLE_FINALIZABLE || handle->kind == HANDLE_WEAK_REFERENCE;
            if ((!is_finalizable && handle->kind != HANDLE_WEAK) || tracer->survives(&handle->target))
                continue;
            if (is_finalizable)
                has_queued |= finalizer_queue(handle);
            else
                handle->target = NULL;
        }
    }
    return has_queued;
}

static void sweep_after_resurrection(Handle *handle, const Tracer *tracer) {
    if (handle->kind == HANDLE_WEAK_THROUGH_RESURRECTION && !tracer->survives(&handle->target))
        handle->target = NULL;
    else if (handle->kind == HANDLE_DEPENDENT && (handle->target == NULL || !tracer->survives(&handle->target)))
        handle->target = handle->dependent = NULL;
    else if (handle->kind == HANDLE_MONITOR && !tracer->survives(&handle->target))
        sync_block_free(handle->sync_index);
}

void handles_trace(const Tracer *tracer) {
    visit_strong(tracer, pools_with_strong());
    tracer->finish();
    trace_dependents(tracer);
    if (sweep_before_resurrection(tracer)) {
        visit_strong(tracer, 1 << POOL_FINALIZABLE);
        tracer->finish();
        trace_dependents(tracer);
    }
    FOR_EACH_GROUP (group, ALL_POOLS, tracer->only_young) {
        bool has_young = false;
        FOR_EACH_IN_GROUP (handle, group) {
            sweep_after_resurrection(handle, tracer);
            has_young |= is_young(handle->target) || (handle->kind == HANDLE_DEPENDENT && is_young(handle->dependent));
        }
        handle_table.has_young[group] = has_young;
    }
    if (!tracer->only_young)
        handles_regroup();
}

void handles_trace_as_strong(const Tracer *tracer) {
    FOR_EACH_HANDLE (handle, ALL_POOLS, tracer->only_young) {
        tracer->visit(&handle->target, NULL);
        if (handle->kind == HANDLE_DEPENDENT)
            tracer->visit(&handle->dependent, NULL);
    }
    tracer->finish();
}

// A thread that is using a sync block has its object on the stack. Nothing tells that of an immortal object.
void handles_deflate_idle_monitors(bool only_old) {
    FOR_EACH_HANDLE (handle, 1 << POOL_WEAK, false) {
        if (handle->kind == HANDLE_MONITOR && (only_old ? is_old(handle->target) : is_in_heap(handle->target)) &&
            !is_marked(handle->target))
            sync_block_deflate_if_idle(handle->sync_index);
    }
}
