// Exceptions take two passes over the chain of frame pointers. The first runs filters, records the stack trace and
// picks a target; the second restores registers frame by frame and enters each fault handler on the way to it.
//
// A fault handler carries the target as a token and hands it back when it ends, so a dispatch has no state of its own:
// one that a handler abandons, by throwing, needs no cleaning up.
#include "base/statistics.h"
#include "engine/engine.h"
#include "engine/exception_trace.h"
#include "engine/failure.h"
#include "engine/raise.h"
#include "engine/x64/stubs.h"
#include "heap/values.h"
#include "types/assembly.h"
#include "types/known.h"

// A token is the target's frame pointer above the index of its region, or else names the innermost entry frame.
enum { TOKEN_REGION_BITS = 16, TOKEN_ENTRY_FRAME = 0 };

typedef enum { THROW_FRESH, THROW_AGAIN, THROW_FOREIGN } ThrowKind;

typedef struct {
    TraceBuilder trace;
    bool skips_frame; // The frame of a `rethrow` is in the trace already.
    // The next method of the current machine frame that the trace lacks.
    uint16_t inline_frame;
    uint32_t il_offset;
} Search;

static uintptr_t make_token(uintptr_t frame_pointer, uint16_t region) {
    return frame_pointer << TOKEN_REGION_BITS | region;
}

// A catch goes by base classes alone: not by interfaces, and not by the variance of arrays.
static bool derives_from(const Type *type, const Type *ancestor) {
    while (type->depth > ancestor->depth)
        type = type->parent;
    return type == ancestor;
}

static bool is_wrapper(const Object *exception) {
    const Type *type = object_type(exception);
    return type_has(type, TRAIT_CORELIB) && type_has(type, TRAIT_SEALED) &&
           text_equals(type->name, "RuntimeWrappedException");
}

// RuntimeCompatibilityAttribute has one named argument, WrapNonExceptionThrows, so its value is the blob's last byte.
static bool sees_wrappers(const Assembly *assembly) {
    uint32_t row = metadata_find_attribute(assembly->image, token_make(TABLE_ASSEMBLY, 1),
                                           "System.Runtime.CompilerServices", "RuntimeCompatibilityAttribute");
    Blob value = metadata_blob(assembly->image, COLUMN_CUSTOM_ATTRIBUTE_VALUE, row);
    return value.size > 0 && value.bytes[value.size - 1] == 1;
}

// What a catch or a filter receives: the object that was thrown, unless its assembly asks for wrappers.
static Object *exception_as_seen(Object *exception, const CodeInfo *code, const CodeRegion *region) {
    if (LIKELY(!is_wrapper(exception)))
        return exception;
    const Method *method = code->inline_frames[region->inline_frame].method;
    if (method->is_hidden || sees_wrappers(method->owner->assembly))
        return exception;
    return OBJECT_FIELD(Object *, exception,
                        CORELIB_OFFSET("System.Runtime.CompilerServices.RuntimeWrappedException", "_wrappedException"));
}

static Object *first_chance_handlers(void) {
    static Object **slot;
    if (UNLIKELY(LOAD_ACQUIRE(slot) == NULL))
        STORE_RELEASE(slot, corelib_static("System.AppContext", "FirstChanceException"));
    return LOAD_ACQUIRE(*slot);
}

static bool notify_first_chance(Object *handlers, Object *exception, Error *error) {
    Method *constructor = corelib_method("System.Runtime.ExceptionServices.FirstChanceExceptionEventArgs", ".ctor", 1);
    Object *arguments;
    TRY(object_new(constructor->owner, &arguments, error));
    TRY(engine_call(constructor, ARGUMENTS((uintptr_t)arguments, (uintptr_t)exception), NULL, error));
    Method *invoke = type_find_method(object_type(handlers), "Invoke", 2);
    return engine_call(invoke, ARGUMENTS((uintptr_t)handlers, 0, (uintptr_t)arguments), NULL, error);
}

// Adds the methods of the current machine frame to the trace, from the innermost that it lacks out to `outermost`.
static void record_methods(Search *search, const CodeInfo *code, uint16_t outermost) {
    while (search->inline_frame != NO_INDEX && search->inline_frame >= outermost) {
        const InlineFrame *frame = &code->inline_frames[search->inline_frame];
        if (!frame->method->is_hidden && !search->skips_frame)
            trace_builder_add(&search->trace, frame->method, search->il_offset);
        search->skips_frame = false;
        search->il_offset = frame->call_il_offset;
        search->inline_frame = frame->caller;
    }
}

static void announce_first_chance(Search *search, const CodeInfo *code, Object *handlers) {
    record_methods(search, code, search->inline_frame);
    trace_builder_flush(&search->trace);
    Error error;
    if (!notify_first_chance(handlers, search->trace.exception, &error)) {
        engine_raise(&error);
        engine_fail_unhandled(current_thread->pending_exception);
    }
}

static bool filter_accepts(CodeAddress filter, uintptr_t frame_pointer, Object *exception) {
    EntryFrame entry;
    entry_frame_push(&entry, ENTRY_FILTER);
    int32_t verdict = stub_call_filter(filter, frame_pointer, exception, &entry);
    entry_frame_pop(&entry);
    current_thread->pending_exception = NULL;
    return verdict == 1;
}

static bool region_accepts(Search *search, const CodeInfo *code, const CodeRegion *region, uintptr_t frame_pointer) {
    if (region->kind == REGION_FAULT)
        return false;
    record_methods(search, code, region->inline_frame);
    Object *seen = exception_as_seen(search->trace.exception, code, region);
    if (region->kind == REGION_CATCH)
        return derives_from(object_type(seen), region->catch_type);
    trace_builder_flush(&search->trace);
    return filter_accepts(code->start + region->filter_offset, frame_pointer, seen);
}

// Looks through the regions around one site. Returns whether the search ends in this frame.
static bool search_frame(Search *search, const CodeInfo *code, const CodeSite *site, uintptr_t frame_pointer,
                         uintptr_t *token) {
    for (uint16_t index = site->region; index != NO_INDEX; index = code->regions[index].parent) {
        if (code->regions[index].kind == REGION_INSIDE_FILTER)
            return true;
        if (region_accepts(search, code, &code->regions[index], frame_pointer)) {
            *token = make_token(frame_pointer, index);
            return true;
        }
    }
    record_methods(search, code, 0);
    return false;
}

// The site of a frame that has handlers and shows in traces, or NULL.
static const CodeSite *live_site(const CodeInfo *code, CodeAddress address) {
    const CodeSite *site = code == NULL ? NULL : code_site_at(code, address);
    return site != NULL && site->inline_frame != NO_INDEX ? site : NULL;
}

static uintptr_t find_target(Object *exception, ThrowKind kind, const Registers *registers) {
    Search search;
    search.trace.exception = exception;
    search.trace.follows_foreign_frames = kind == THROW_FOREIGN;
    search.trace.count = 0;
    search.skips_frame = kind == THROW_AGAIN;
    Object *handlers = first_chance_handlers();
    uintptr_t token = TOKEN_ENTRY_FRAME;
    CodeAddress address = registers->address;
    for (const uintptr_t *frame = (uintptr_t *)registers->general[FRAME_POINTER_REGISTER];;) {
        const CodeInfo *code = code_find(address);
        const CodeSite *site = live_site(code, address);
        if (site != NULL) {
            search.inline_frame = site->inline_frame;
            search.il_offset = site->il_offset;
            if (UNLIKELY(handlers != NULL))
                announce_first_chance(&search, code, handlers);
            handlers = NULL;
            if (search_frame(&search, code, site, (uintptr_t)frame, &token))
                break;
        }
        if ((uintptr_t)frame == current_thread->entry_frame->frame_pointer)
            break;
        address = frame[1] - 1;
        frame = (const uintptr_t *)frame[0];
    }
    trace_builder_flush(&search.trace);
    return token;
}

static bool entry_frame_catches(void) {
    EntryKind kind = current_thread->entry_frame->kind;
    return kind == ENTRY_CALL || kind == ENTRY_FILTER;
}

NO_RETURN static void arrive_at_entry_frame(Object *exception) {
    if (!entry_frame_catches())
        failure_abort_unhandled(exception);
    current_thread->pending_exception = exception;
    stub_return_to_entry(current_thread->entry_frame);
}

// Returns if the frame has no handler to run.
static void enter_handler_of_frame(const CodeInfo *code, const CodeSite *site, const Registers *registers,
                                   Object *exception, uintptr_t token) {
    for (uint16_t index = site->region; index != NO_INDEX; index = code->regions[index].parent) {
        const CodeRegion *region = &code->regions[index];
        CodeAddress handler = code->start + region->handler_offset;
        if (region->kind == REGION_INSIDE_FILTER)
            arrive_at_entry_frame(exception);
        if (region->kind == REGION_FAULT)
            stub_enter_handler(registers, handler, exception, token);
        if (token == make_token(registers->general[FRAME_POINTER_REGISTER], index))
            stub_enter_handler(registers, handler, exception_as_seen(exception, code, region), token);
    }
}

static void pop_frame(Registers *registers, const CodeInfo *code) {
    const uintptr_t *frame = (const uintptr_t *)registers->general[FRAME_POINTER_REGISTER];
    const uintptr_t *saved = frame;
    for (unsigned rest = code == NULL ? 0 : code->saved_registers; rest != 0; rest &= rest - 1)
        registers->general[__builtin_ctz(rest)] = *--saved;
    registers->general[FRAME_POINTER_REGISTER] = frame[0];
    registers->address = frame[1] - 1;
}

void unwind_resume(Object *exception, uintptr_t token, Registers *registers) {
    for (;;) {
        const CodeInfo *code = code_find(registers->address);
        const CodeSite *site = code != NULL && code->region_count != 0 ? live_site(code, registers->address) : NULL;
        if (site != NULL)
            enter_handler_of_frame(code, site, registers, exception, token);
        if (registers->general[FRAME_POINTER_REGISTER] == current_thread->entry_frame->frame_pointer)
            arrive_at_entry_frame(exception);
        pop_frame(registers, code);
    }
}

NO_RETURN static void dispatch(Object *exception, ThrowKind kind, Registers *registers) {
    statistic_add(STATISTIC_EXCEPTIONS, 1);
    uintptr_t token = find_target(exception, kind, registers);
    if (token == TOKEN_ENTRY_FRAME && !entry_frame_catches())
        failure_report_unhandled(exception);
    unwind_resume(exception, token, registers);
}

NO_RETURN static void dispatch_pending(Registers *registers) {
    Object *exception = current_thread->pending_exception;
    CHECK(exception != NULL);
    current_thread->pending_exception = NULL;
    dispatch(exception, THROW_FRESH, registers);
}

static void wrap_unless_exception(Object *thrown, Registers *registers) {
    if (!derives_from(object_type(thrown), known_type(KNOWN_EXCEPTION))) {
        raise_wrapped(thrown);
        dispatch_pending(registers);
    }
}

void unwind_throw(Object *thrown, UNUSED uintptr_t unused, Registers *registers) {
    if (thrown == NULL)
        unwind_throw_error(ERROR_NULL_REFERENCE, NULL, registers);
    wrap_unless_exception(thrown, registers);
    if (next_throw_keeps_trace) {
        next_throw_keeps_trace = false;
        dispatch(thrown, THROW_FOREIGN, registers);
    }
    exception_trace_clear(thrown);
    dispatch(thrown, THROW_FRESH, registers);
}

void unwind_rethrow(Object *thrown, UNUSED uintptr_t unused, Registers *registers) {
    wrap_unless_exception(thrown, registers);
    dispatch(thrown, THROW_AGAIN, registers);
}

void unwind_throw_error(ErrorKind kind, const char *message, Registers *registers) {
    raise_error(kind, message);
    dispatch_pending(registers);
}

void unwind_throw_pending(UNUSED uintptr_t first, UNUSED uintptr_t second, Registers *registers) {
    dispatch_pending(registers);
}

void unwind_throw_invalid_cast(Object *object, Type *target, Registers *registers) {
    raise_invalid_cast(object_type(object), target);
    dispatch_pending(registers);
}
