// boot.c: starts the engine: its hooks, the helper table and the fault handlers.
#include "arch/x64/cpu.h"
#include "code/helpers.h"
#include "code/method_code.h"
#include "engine/engine.h"
#include "engine/faults.h"
#include "engine/remainder.h"
#include "engine/tiering.h"
#include "engine/x64/stubs.h"
#include "heap/heap.h"
#include "heap/immortal.h"
#include "types/known.h"
#include "types/loader.h"
#include <math.h>

EngineHooks engine_hooks;
bool stubs_use_avx;
const Type *stubs_object_type;

void engine_set_hooks(void) {
    code_initialize();
    loader_hooks.unresolved_slot = unresolved_slot_stub;
    thread_hooks.restart_address = code_restart_address;
}

// String has no class constructor.
static void set_empty_string(void) {
    literal_string(&(Literal){.length = 0, .slot = (void *)corelib_static("System.String", "Empty")});
}

void engine_initialize(void) {
    stubs_use_avx = __builtin_cpu_supports("avx");
    stubs_object_type = known_type(KNOWN_OBJECT);
#define AS_STORE(helper, routine) *helper_slot(HELPER_##helper) = (CodeAddress)routine;
    ASSEMBLY_HELPERS(AS_STORE)
    AS_STORE(FLOAT_REMAINDER, (cpu_has(CPU_FMA) ? float_remainder : fmodf))
    AS_STORE(DOUBLE_REMAINDER, (cpu_has(CPU_FMA) ? double_remainder : fmod))
    AS_STORE(TYPE_OBJECT_OF_CLASS, type_object)
#undef AS_STORE
    for (Helper helper = 0; helper < HELPER_COUNT; helper++)
        ASSERT(*helper_slot(helper) != 0);
    faults_install_handlers();
    set_empty_string();
}
