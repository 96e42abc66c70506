// gc.c: the GC and GCSettings classes.
#include "corelib/corelib.h"
#include "engine/engine.h"
#include "heap/collector.h"
#include "heap/heap.h"
#include "heap/no_gc_region.h"
#include "threads/thread.h"
#include "types/known.h"

#define INFO_FIELD(type, info, name) OBJECT_FIELD(type, info, CORELIB_OFFSET("System.GCMemoryInfoData", name))

// CoreLib's enumerations.
enum { MODE_OPTIMIZED = 4, MODE_COMPACTING = 8, MODE_AGGRESSIVE = 16 };
enum { LATENCY_BATCH, LATENCY_INTERACTIVE, LATENCY_NO_COLLECTIONS = 4 };
enum { COMPACT_LARGE_NEVER = 1, COMPACT_LARGE_ONCE };
enum { NOTIFICATION_NOT_APPLICABLE = 4 };
enum { SETTING_INTEGER = 0, SETTING_BOOLEAN = 2 };
enum { REFRESH_DONE, REFRESH_TOO_LOW, REFRESH_INVALID };
enum { NANOSECONDS_PER_TICK = 100, HIGH_LOAD_PERCENTAGE = 90 };

typedef struct {
    int64_t size_before, fragmentation_before, size_after, fragmentation_after;
} GenerationInfo;

// Each is UINT64_MAX if it is not set.
typedef struct {
    uint64_t bytes, percentage;
    uint64_t by_part_of_the_heap[6];
} LimitRequest;

static int32_t latency_mode = LATENCY_INTERACTIVE;
// The count of full collections when the program asked for the next to compact, plus one.
static uint64_t compaction_request;

static int32_t get_compaction_mode(void) {
    bool is_waiting = heap_collection_count(HEAP_OLDEST_GENERATION) < compaction_request;
    return is_waiting ? COMPACT_LARGE_ONCE : COMPACT_LARGE_NEVER;
}

static void set_compaction_mode(int32_t mode) {
    compaction_request = mode == COMPACT_LARGE_ONCE ? heap_collection_count(HEAP_OLDEST_GENERATION) + 1 : 0;
}

static void collect(int32_t generation, int32_t mode) {
    // The program leaves it to the collector, which collects when that pays in any case.
    if ((mode & MODE_OPTIMIZED) != 0)
        return;
    if (generation == 0 || generation == 1)
        heap_collect(generation == 0 ? COLLECT_EDEN : COLLECT_YOUNG);
    else if ((mode & MODE_AGGRESSIVE) != 0)
        heap_collect(COLLECT_AND_RELEASE);
    else
        heap_collect((mode & MODE_COMPACTING) != 0 ? COLLECT_AND_COMPACT : COLLECT_ALL);
}

static void allocate_array(uintptr_t handle, int32_t length, uint32_t flags, Array **result) {
    Error error;
    Type *type = type_from_handle(handle);
    if (!type_load(type, &error))
        engine_raise(&error);
    else if (length < 0)
        raise_error(ERROR_OVERFLOW, NULL);
    else if (length > LONGEST_ARRAY)
        engine_raise_new(ERROR_OUT_OF_MEMORY, "Array dimensions exceeded supported range.");
    else if ((*result = heap_new_array_with_flags(type, length, flags)) == NULL)
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
}

static void remove_pressure(int64_t bytes) {
    heap_add_pressure(-bytes);
}

static int32_t get_oldest_generation(void) {
    return HEAP_OLDEST_GENERATION;
}

// Only CoreLib's own counters ask for the special counts.
static int32_t get_collection_count(int32_t generation, int32_t is_special) {
    return is_special || generation > HEAP_OLDEST_GENERATION ? 0 : heap_collection_count(generation);
}

static int64_t get_total_pause(void) {
    return heap_total_pause() / NANOSECONDS_PER_TICK;
}

static uint64_t get_generation_size(uint32_t generation) {
    return generation < PART_COUNT ? heap_last_collection(LAST_OF_ANY_KIND).sizes[generation].after : 0;
}

static int32_t get_pause_percentage(void) {
    return heap_last_collection(LAST_OF_ANY_KIND).paused_per_ten_thousand / 100;
}

// The figures describe a collection, so those that are slow to get are read once after each.
static struct {
    uint64_t count_plus_one; // Of collections at that time, or zero.
    size_t total, load, limit, committed;
} memory;

static void read_memory_figures(void) {
    uint64_t count = heap_collection_count(0);
    if (LOAD_ACQUIRE(memory.count_plus_one) == count + 1)
        return;
    size_t cgroup = cgroup_memory_limit(), physical = physical_memory();
    STORE_RELEASE(memory.total, MINIMUM(cgroup, physical));
    STORE_RELEASE(memory.load, memory_load());
    STORE_RELEASE(memory.limit, heap_limit());
    STORE_RELEASE(memory.committed, heap_committed_bytes());
    STORE_RELEASE(memory.count_plus_one, count + 1);
}

static void get_memory_info(Object *info, LastKind kind) {
    CollectionRecord record = heap_last_collection(kind);
    read_memory_figures();
    INFO_FIELD(int64_t, info, "_highMemoryLoadThresholdBytes") =
        LOAD_ACQUIRE(memory.total) / 100 * HIGH_LOAD_PERCENTAGE;
    INFO_FIELD(int64_t, info, "_totalAvailableMemoryBytes") = LOAD_ACQUIRE(memory.limit);
    if (record.index == 0)
        return;
    INFO_FIELD(int64_t, info, "_memoryLoadBytes") = LOAD_ACQUIRE(memory.load);
    INFO_FIELD(int64_t, info, "_heapSizeBytes") =
        record.sizes[PART_SURVIVORS].after + record.sizes[PART_OLD].after + record.sizes[PART_LARGE].after;
    INFO_FIELD(int64_t, info, "_fragmentedBytes") = record.fragmented_bytes;
    INFO_FIELD(int64_t, info, "_totalCommittedBytes") = LOAD_ACQUIRE(memory.committed);
    INFO_FIELD(int64_t, info, "_promotedBytes") = record.promoted_bytes;
    INFO_FIELD(int64_t, info, "_pinnedObjectsCount") = record.pinned_count;
    INFO_FIELD(int64_t, info, "_finalizationPendingCount") = record.pending_finalizer_count;
    INFO_FIELD(int64_t, info, "_index") = record.index;
    INFO_FIELD(int32_t, info, "_generation") = record.generation;
    INFO_FIELD(int32_t, info, "_pauseTimePercentage") = record.paused_per_ten_thousand;
    INFO_FIELD(bool, info, "_compacted") = record.has_compacted;
    INFO_FIELD(bool, info, "_concurrent") = record.was_in_background;
    INFO_FIELD(int64_t, info, "_pauseDuration0") = record.pause / NANOSECONDS_PER_TICK;
    GenerationInfo *generations = &INFO_FIELD(GenerationInfo, info, "_generationInfo0");
    for (int part = 0; part < PART_COUNT; part++) {
        generations[part].size_before = record.sizes[part].before;
        generations[part].size_after = record.sizes[part].after;
    }
    generations[HEAP_OLDEST_GENERATION].fragmentation_after = record.fragmented_bytes;
}

static int32_t refresh_limit(LimitRequest request) {
    if (request.percentage != UINT64_MAX && request.percentage >= 100)
        return REFRESH_INVALID;
    bool fits = heap_refresh_limit(request.bytes == UINT64_MAX ? 0 : request.bytes,
                                   request.percentage == UINT64_MAX ? 0 : request.percentage);
    STORE_RELEASE(memory.count_plus_one, 0);
    return fits ? REFRESH_DONE : REFRESH_TOO_LOW;
}

static void list_settings(void *context, void (*add)(void *, const char *, const char *, int32_t, int64_t)) {
    size_t limit = heap_limit(), eden = heap_budget(0);
    bool is_concurrent = heap_marks_in_background();
    NativeScope scope;
    thread_enter_native(&scope);
    add(context, "ServerGC", "System.GC.Server", SETTING_BOOLEAN, false);
    add(context, "ConcurrentGC", "System.GC.Concurrent", SETTING_BOOLEAN, is_concurrent);
    add(context, "GCHeapHardLimit", "System.GC.HeapHardLimit", SETTING_INTEGER, limit < physical_memory() ? limit : 0);
    add(context, "GCGen0MaxBudget", "System.GC.Gen0MaxBudget", SETTING_INTEGER, eden);
    add(context, "LOHThreshold", "System.GC.LOHThreshold", SETTING_INTEGER, LARGE_OBJECT_SIZE);
    thread_leave_native();
}

static int32_t get_latency_mode(void) {
    return no_gc_holds() ? LATENCY_NO_COLLECTIONS : heap_marks_in_background() ? latency_mode : LATENCY_BATCH;
}

// Every mode but Batch keeps pauses short in the same way.
static int32_t set_latency_mode(int32_t mode) {
    if (no_gc_holds())
        return true;
    latency_mode = mode;
    heap_set_marks_in_background(mode != LATENCY_BATCH);
    return false;
}

// There is one kind of collector, and like stock's default one it gives no notice of full collections.
static bool answer_no(void) {
    return false;
}

static int32_t wait_for_notification(void) {
    return NOTIFICATION_NOT_APPLICABLE;
}

NATIVE_ENTRIES(gc, {"GCInterface_Collect", collect}, {"GCInterface_AllocateNewArray", allocate_array},
               {"GCInterface_AddMemoryPressure", heap_add_pressure},
               {"GCInterface_RemoveMemoryPressure", remove_pressure}, {"GCInterface_GetTotalMemory", heap_object_bytes},
               {"GCInterface_GetTotalAllocatedBytesPrecise", heap_total_allocated},
               {"GC.GetTotalAllocatedBytesApproximate", heap_roughly_allocated},
               {"GC.GetAllocatedBytesForCurrentThread", heap_allocated_by_thread},
               {"GC.GetGenerationInternal", heap_generation}, {"GC.GetMaxGeneration", get_oldest_generation},
               {"GC._CollectionCount", get_collection_count}, {"GC._GetTotalPauseDuration", get_total_pause},
               {"GC.GetGenerationSize", get_generation_size}, {"GC.GetLastGCPercentTimeInGC", get_pause_percentage},
               {"GCInterface_GetGenerationBudget", heap_budget}, {"GC.GetSegmentSize", heap_limit},
               {"GC.GetMemoryInfo", get_memory_info}, {"GCInterface_RefreshMemoryLimit", refresh_limit},
               {"GCInterface_EnumerateConfigurationValues", list_settings},
               {"GCInterface_StartNoGCRegion", no_gc_start}, {"GCInterface_EndNoGCRegion", no_gc_end},
               {"GCInterface_EnableNoGCRegionCallback", no_gc_set_alarm},
               {"GCSettings.GetGCLatencyMode", get_latency_mode}, {"GCSettings.SetGCLatencyMode", set_latency_mode},
               {"GCSettings.GetLOHCompactionMode", get_compaction_mode},
               {"GCSettings.SetLOHCompactionMode", set_compaction_mode}, {"GCSettings.get_IsServerGC", answer_no},
               {"GC._RegisterForFullGCNotification", answer_no}, {"GC._CancelFullGCNotification", answer_no},
               {"GCInterface_WaitForFullGCApproach", wait_for_notification},
               {"GCInterface_WaitForFullGCComplete", wait_for_notification});
