// Managed frames, the engine's stubs and the runtime's C all keep frame pointers, so one chain leads through them.
// Native code need not: at a callback's entry frame, the walk goes on from where the thread had entered native mode.
#include "engine/stack_walk.h"

#include "engine/entry_frame.h"

// The values of System.Threading.StackCrawlMark.
enum { LOOK_FOR_ME, LOOK_FOR_MY_CALLER, LOOK_FOR_MY_CALLERS_CALLER };

static bool visit_methods(CodeAddress address, uintptr_t frame_pointer, FrameVisitor *visit, void *context) {
    const CodeInfo *code = code_find(address);
    if (code == NULL)
        return true;
    const CodeSite *site = code_site_at(code, address);
    ManagedFrame frame = {.il_offset = site->il_offset, .frame_pointer = frame_pointer};
    for (uint16_t index = site->inline_frame; index != NO_INDEX; index = code->inline_frames[index].caller) {
        frame.method = code->inline_frames[index].method;
        frame.is_inlined = index != 0;
        if (!frame.method->is_hidden && !visit(&frame, context))
            return false;
        frame.il_offset = code->inline_frames[index].call_il_offset;
    }
    return true;
}

void stack_walk_from(CodeAddress address, uintptr_t frame_pointer, FrameVisitor *visit, void *context) {
    const Thread *thread = current_thread;
    const EntryFrame *entry = thread->entry_frame;
    for (uintptr_t floor = thread->stack_low - 1; frame_pointer > floor && frame_pointer < thread->stack_high;) {
        // A filter's frame pointer is that of its method, which may lie beyond some entry frames.
        while (entry != NULL && entry->frame_pointer < frame_pointer)
            entry = entry->previous;
        if (entry == NULL || !visit_methods(address, frame_pointer, visit, context))
            return;
        floor = frame_pointer;
        if (entry->frame_pointer == frame_pointer && entry->native_stack_pointer != 0) {
            frame_pointer = entry->native_frame_pointer;
            address = frame_pointer == 0 ? 0 : ((const CodeAddress *)entry->native_stack_pointer)[-1] - 1;
        } else {
            address = ((const CodeAddress *)frame_pointer)[1] - 1;
            frame_pointer = ((const uintptr_t *)frame_pointer)[0];
        }
    }
}

__attribute__((noinline)) void stack_walk(FrameVisitor *visit, void *context) {
    const uintptr_t *frame = __builtin_frame_address(0);
    stack_walk_from(frame[1] - 1, frame[0], visit, context);
}

typedef struct {
    const int32_t *mark;
    int32_t callers_left;
    bool has_passed_owner;
    Method *result;
} MarkSearch;

static bool is_invoke_frame(const Method *method) {
    static const char *const invokers[] = {
        "Activator",           "ConstructorInfo",
        "ConstructorInvoker",  "Delegate",
        "DynamicMethod",       "MethodBase",
        "MethodBaseInvoker",   "MethodInvoker",
        "RuntimeMethodHandle", "RuntimeConstructorInfo",
        "RuntimeMethodInfo",   "RuntimeType",
    };
    if (strncmp(method->name, "InvokeStub_", strlen("InvokeStub_")) == 0)
        return true;
    for (size_t index = 0; type_has(method->owner, TRAIT_CORELIB) && index < COUNT_OF(invokers); index++) {
        if (text_equals(method->owner->name, invokers[index]))
            return true;
    }
    return false;
}

static bool look_for_mark(const ManagedFrame *frame, void *context) {
    MarkSearch *search = context;
    if (frame->frame_pointer < (uintptr_t)search->mark)
        return true;
    if (!search->has_passed_owner) {
        if (frame->is_inlined && (frame->method->attributes & METHOD_REQUIRES_SECURITY_OBJECT) == 0)
            return true;
        search->has_passed_owner = true;
    } else if (!is_invoke_frame(frame->method)) {
        search->callers_left--;
    }
    if (search->callers_left == 0)
        search->result = frame->method;
    return search->result == NULL;
}

Method *stack_find_marked_method(const int32_t *mark) {
    MarkSearch search = {.mark = mark, .callers_left = *mark <= LOOK_FOR_MY_CALLERS_CALLER ? *mark : LOOK_FOR_ME};
    stack_walk(look_for_mark, &search);
    return search.result;
}
