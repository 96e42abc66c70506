// status_codes.c: the exception that stands for a failing HRESULT.
#include "corelib/corelib.h"
#include "heap/values.h"
#include "types/known.h"

// Each name lies between "System." and "Exception". One with many codes has several rows.
static const struct {
    char name[48];
    uint32_t statuses[4];
} exceptions[] = {
    {"", {0x80131500}},
    {"Application", {0x80131600}},
    {"Argument", {0x80070057, 0x800A01C1, 0x800A01C2}},
    {"ArgumentOutOfRange", {0x80070459, 0x80131502}},
    {"Arithmetic", {0x80070216}},
    {"ArrayTypeMismatch", {0x80131503}},
    {"BadImageFormat", {0x8007000B, 0x800700B6, 0x800700C0, 0x800700C1}},
    {"BadImageFormat", {0x800703E6, 0x80070482, 0x80070570, 0x80131018}},
    {"BadImageFormat", {0x8013101B, 0x80131058, 0x80131107, 0x8013110E}},
    {"BadImageFormat", {0x80131124, 0x80131192, 0x8013141D}},
    {"DataMisaligned", {0x80131541}},
    {"Diagnostics.Contracts.Contract", {0x80131542}},
    {"DivideByZero", {0x80020012, 0x800A000B}},
    {"DllNotFound", {0x80131524}},
    {"DuplicateWaitObject", {0x80131529}},
    {"EntryPointNotFound", {0x80131523}},
    {"ExecutionEngine", {0x80131506}},
    {"FieldAccess", {0x80131507}},
    {"Format", {0x80131537}},
    {"IO.DirectoryNotFound", {0x80030003, 0x80070003, 0x800A004C}},
    {"IO.EndOfStream", {0x80070026, 0x800A003E}},
    {"IO.FileLoad", {0x80070004, 0x80070020, 0x80070021, 0x8007006E}},
    {"IO.FileLoad", {0x800703ED, 0x800703EE, 0x8007045A, 0x80070571}},
    {"IO.FileLoad", {0x80131016, 0x80131040, 0x80131047, 0x80131621}},
    {"IO.FileNotFound", {0x80070002, 0x80070015, 0x80070035, 0x80070043}},
    {"IO.FileNotFound", {0x8007007B, 0x8007007E, 0x80070485, 0x80070574}},
    {"IO.FileNotFound", {0x800A0035, 0x800C0004, 0x800C0005, 0x800C0006}},
    {"IO.FileNotFound", {0x800C0007, 0x800C0008, 0x800C000B, 0x800C000D}},
    {"IO.IO", {0x800A0039, 0x80131620}},
    {"IO.PathTooLong", {0x800700CE}},
    {"IndexOutOfRange", {0x800A0009, 0x80131508}},
    {"InsufficientExecutionStack", {0x80131578}},
    {"InvalidCast", {0x80004002}},
    {"InvalidOperation", {0x80131509}},
    {"InvalidProgram", {0x8013153A}},
    {"MemberAccess", {0x8013151A}},
    {"MethodAccess", {0x801311E6, 0x80131510}},
    {"MissingField", {0x80131511}},
    {"MissingMember", {0x800A01CD, 0x80131512}},
    {"MissingMethod", {0x80131513}},
    {"MulticastNotSupported", {0x80131514}},
    {"NotFiniteNumber", {0x80131528}},
    {"NotImplemented", {0x80004001}},
    {"NotSupported", {0x800A01B6, 0x800A01BD, 0x800A01CA, 0x800A01CB}},
    {"NotSupported", {0x80131515}},
    {"NullReference", {0x80004003}},
    {"ObjectDisposed", {0x80131622}},
    {"OperationCanceled", {0x8013153B}},
    {"OutOfMemory", {0x8007000E, 0x800A0007}},
    {"Overflow", {0x800A0006, 0x80131516}},
    {"PlatformNotSupported", {0x80131539}},
    {"Rank", {0x80131517}},
    {"Reflection.AmbiguousMatch", {0x8000211D}},
    {"Reflection.CustomAttributeFormat", {0x80131605}},
    {"Reflection.InvalidFilterCriteria", {0x80131601}},
    {"Reflection.Target", {0x80131603}},
    {"Reflection.TargetParameterCount", {0x8002000E}},
    {"Resources.MissingManifestResource", {0x80131532}},
    {"Runtime.AmbiguousImplementation", {0x8013106A}},
    {"Runtime.InteropServices.InvalidOleVariantType", {0x80131531}},
    {"Runtime.InteropServices.MarshalDirective", {0x80131535}},
    {"Runtime.Serialization.Serialization", {0x8013150C}},
    {"Security.Cryptography.Cryptographic", {0x80131430}},
    {"Security.Security", {0x800A0046, 0x800A01A3, 0x8013141A, 0x8013141E}},
    {"Security.Security", {0x80131420, 0x8013150A}},
    {"Security.Verification", {0x8013150D}},
    {"StackOverflow", {0x800703E9, 0x800A001C}},
    {"System", {0x80131501}},
    {"Threading.SynchronizationLock", {0x80131518}},
    {"Threading.ThreadAbort", {0x80131530}},
    {"Threading.ThreadInterrupted", {0x80131519}},
    {"Threading.ThreadStart", {0x80131525}},
    {"Threading.ThreadState", {0x80131520}},
    {"TypeAccess", {0x80131543}},
    {"TypeInitialization", {0x80131534}},
    {"TypeLoad", {0x80131522}},
    {"TypeUnloaded", {0x80131013}},
    {"UnauthorizedAccess", {0x80070005, 0x800A004B, 0x800A014F}},
};

static const char *exception_name(uint32_t status) {
    for (size_t row = 0; row < COUNT_OF(exceptions); row++)
        for (size_t index = 0; index < COUNT_OF(exceptions[row].statuses); index++)
            if (exceptions[row].statuses[index] == status)
                return exceptions[row].name;
    return "Runtime.InteropServices.COM";
}

// An exception keeps its default message only for its own default code.
static bool create_exception(Arena *arena, uint32_t status, Object **result, Error *error) {
    Type *type = corelib_type(arena_format(arena, "System.%sException", exception_name(status)));
    TRY(object_new(type, result, error) &&
        engine_call(type_default_constructor(type), ARGUMENTS((uintptr_t)*result), NULL, error));
    uint32_t *own_status = &OBJECT_FIELD(uint32_t, *result, CORELIB_OFFSET("System.Exception", "_HResult"));
    if (*own_status == status)
        return true;
    *own_status = status;
    String *message;
    TRY(string_from_utf8(arena_format(arena, "Error %u (0x%08X)", status, status), &message, error));
    heap_store(&OBJECT_FIELD(Object *, *result, CORELIB_OFFSET("System.Exception", "_message")), &message->header);
    return true;
}

static void get_exception_for_status(uint32_t status, void *information UNUSED, Object **result) {
    Arena arena = {0};
    Error error;
    corelib_check(create_exception(&arena, status, result, &error), &error);
    arena_release(&arena);
}

NATIVE_ENTRIES(status_codes, {"MarshalNative_GetExceptionForHR", get_exception_for_status});
