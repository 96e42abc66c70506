// diagnostics.c: the debugger, EventPipe, loader tracing and hot reload, for a process that nothing is attached to.
#include <sys/random.h>

#include "base/statistics.h"
#include "corelib/corelib.h"
#include "engine/engine.h"

enum { ACTIVITY_GET = 1, ACTIVITY_SET, ACTIVITY_CREATE, ACTIVITY_EXCHANGE, ACTIVITY_CREATE_AND_SET };

typedef struct {
    uint8_t bytes[16];
} Guid;

// Whatever the arguments, the answer is no, null or nothing.
static uintptr_t decline(void) {
    return 0;
}

// CoreLib needs a provider or an event to be non-null, and never looks inside one.
static uintptr_t create_idle_handle(void) {
    return 1;
}

// Each thread has an activity identifier, which in-process listeners see too. Returns zero for success.
static int32_t control_activity(uint32_t action, Guid *identifier) {
    static __thread Guid current;
    Guid previous = current;
    switch (action) {
    case ACTIVITY_GET:
        *identifier = current;
        return 0;
    case ACTIVITY_SET:
        current = *identifier;
        return 0;
    case ACTIVITY_CREATE:
        return getrandom(identifier, sizeof *identifier, 0) != sizeof *identifier;
    case ACTIVITY_EXCHANGE:
        current = *identifier;
        *identifier = previous;
        return 0;
    case ACTIVITY_CREATE_AND_SET:
        *identifier = previous;
        return getrandom(&current, sizeof current, 0) != sizeof current;
    default:
        return 1;
    }
}

static void apply_update(void) {
    engine_raise_new(ERROR_NOT_SUPPORTED, "brisk does not support hot reload (MetadataUpdater.ApplyUpdate).");
}

// JitInfo's figures cover the whole process, whichever thread asks.
static uint64_t get_compiled_method_count(void) {
    return statistics[STATISTIC_BASELINE_METHODS] + statistics[STATISTIC_OPTIMIZED_METHODS];
}

static uint64_t get_compiled_il_bytes(void) {
    return statistics[STATISTIC_IL_BYTES];
}

static uint64_t get_compilation_ticks(void) {
    return (statistics[STATISTIC_BASELINE_TIME] + statistics[STATISTIC_OPTIMIZED_TIME]) / 100;
}

#define DECLINED(name) \
    { name, decline }
#define UNHEARD_EVENT(name) DECLINED("NativeRuntimeEventSource_Log" #name)

NATIVE_ENTRIES(
    diagnostics, DECLINED("DebugDebugger_Break"), DECLINED("DebugDebugger_CustomNotification"),
    DECLINED("DebugDebugger_IsLoggingHelper"), DECLINED("DebugDebugger_IsManagedDebuggerAttached"),
    DECLINED("DebugDebugger_Launch"), DECLINED("DebugDebugger_Log"),
    {"EventPipeInternal_CreateProvider", create_idle_handle}, {"EventPipeInternal_DefineEvent", create_idle_handle},
    {"EventPipeInternal_GetProvider", create_idle_handle},
    {"EventPipeInternal_EventActivityIdControl", control_activity}, DECLINED("EventPipeInternal_DeleteProvider"),
    DECLINED("EventPipeInternal_Disable"), DECLINED("EventPipeInternal_Enable"),
    DECLINED("EventPipeInternal_GetNextEvent"), DECLINED("EventPipeInternal_GetSessionInfo"),
    DECLINED("EventPipeInternal_SignalSession"), DECLINED("EventPipeInternal_WaitForSessionSignal"),
    DECLINED("EventPipeInternal_WriteEventData"), UNHEARD_EVENT(ContentionLockCreated), UNHEARD_EVENT(ContentionStart),
    UNHEARD_EVENT(ContentionStop), UNHEARD_EVENT(ThreadPoolIODequeue), UNHEARD_EVENT(ThreadPoolIOEnqueue),
    UNHEARD_EVENT(ThreadPoolIOPack), UNHEARD_EVENT(ThreadPoolMinMaxThreads),
    UNHEARD_EVENT(ThreadPoolWorkerThreadAdjustmentAdjustment), UNHEARD_EVENT(ThreadPoolWorkerThreadAdjustmentSample),
    UNHEARD_EVENT(ThreadPoolWorkerThreadAdjustmentStats), UNHEARD_EVENT(ThreadPoolWorkerThreadStart),
    UNHEARD_EVENT(ThreadPoolWorkerThreadStop), UNHEARD_EVENT(ThreadPoolWorkerThreadWait),
    UNHEARD_EVENT(ThreadPoolWorkingThreadCount), UNHEARD_EVENT(WaitHandleWaitStart), UNHEARD_EVENT(WaitHandleWaitStop),
    DECLINED("EventSource_GetClrConfig"), DECLINED("IsEventSourceLoggingEnabled"), DECLINED("LogEventSource"),
    {"AssemblyNative_ApplyUpdate", apply_update}, DECLINED("AssemblyNative_IsApplyUpdateSupported"),
    DECLINED("AssemblyLoadContext.IsTracingEnabled"),
    DECLINED("AssemblyNative_TraceAssemblyLoadFromResolveHandlerInvoked"),
    DECLINED("AssemblyNative_TraceAssemblyResolveHandlerInvoked"),
    DECLINED("AssemblyNative_TraceResolvingHandlerInvoked"),
    DECLINED("AssemblyNative_TraceSatelliteSubdirectoryPathProbed"), DECLINED("MultiCoreJIT_InternalSetProfileRoot"),
    DECLINED("MultiCoreJIT_InternalStartProfile"), {"JitInfo.GetCompiledMethodCount", get_compiled_method_count},
    {"JitInfo.GetCompiledILBytes", get_compiled_il_bytes},
    {"JitInfo.GetCompilationTimeInTicks", get_compilation_ticks});
