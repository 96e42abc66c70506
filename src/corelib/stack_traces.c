// The native half of StackTrace and StackFrame: fills a StackFrameHelper, which holds one array per property of a
// frame.
#include "corelib/corelib.h"
#include "engine/engine.h"
#include "engine/exception_trace.h"
#include "engine/stack_walk.h"
#include "heap/values.h"
#include "types/known.h"

static const char helper_name[] = "System.Diagnostics.StackFrameHelper";

typedef struct {
    Arena arena;
    TraceFrameList frames;
} FrameCollection;

static bool collect_frame(const ManagedFrame *frame, void *context) {
    FrameCollection *collection = context;
    LIST_PUSH(&collection->arena, collection->frames,
              (TraceFrame){.method = (uint32_t)(uintptr_t)frame->method, .il_offset = frame->il_offset});
    return true;
}

// Gives one of the helper's fields a new array.
static bool add_column(Object *helper, const char *field_name, uint32_t length, Array **result, Error *error) {
    const Field *field = corelib_field(helper_name, field_name);
    TRY(vector_new(field->type->element, length, result, error));
    heap_store(&OBJECT_FIELD(Object *, helper, field->offset), &(*result)->header);
    return true;
}

static bool fill_helper(Object *helper, TraceFrameList frames, Error *error) {
    Array *methods, *offsets, *il_offsets, *ends_foreign_frames, *tokens;
    TRY(add_column(helper, "rgMethodHandle", frames.count, &methods, error));
    TRY(add_column(helper, "rgiOffset", frames.count, &offsets, error));
    TRY(add_column(helper, "rgiILOffset", frames.count, &il_offsets, error));
    TRY(add_column(helper, "rgiLastFrameFromForeignExceptionStackTrace", frames.count, &ends_foreign_frames, error));
    TRY(add_column(helper, "rgiMethodToken", frames.count, &tokens, error));
    for (uint32_t index = 0; index < frames.count; index++) {
        TraceFrame frame = frames.items[index];
        ((uintptr_t *)methods->data)[index] = frame.method;
        ((uint32_t *)offsets->data)[index] = frame.il_offset;
        ((uint32_t *)il_offsets->data)[index] = frame.il_offset;
        if (frame.follows_foreign_frames && index > 0)
            ends_foreign_frames->data[index - 1] = true;
    }
    OBJECT_FIELD(uint32_t, helper, corelib_field(helper_name, "iFrameCount")->offset) = frames.count;
    return true;
}

static void get_stack_frames(Object **helper, UNUSED int32_t needs_source, Object **exception) {
    FrameCollection collection = {0};
    if (*exception != NULL)
        collection.frames = trace_frames(&collection.arena, exception_trace(*exception));
    else
        stack_walk(collect_frame, &collection);
    Error error;
    if (!fill_helper(*helper, collection.frames, &error))
        engine_raise(&error);
    arena_release(&collection.arena);
}

static Method *get_method_from_address(CodeAddress address) {
    const CodeInfo *code = code_find(address);
    return code == NULL ? NULL : code->method;
}

NATIVE_ENTRIES(stack_traces, {"StackTrace_GetStackFramesInternal", get_stack_frames},
               {"StackFrame_GetMethodDescFromNativeIP", get_method_from_address});
