// exception_trace.h: the frames that an exception has passed, as its `_stackTrace` field keeps them. Text is built from
// them only on request.
//
// Invariants:
//   - A trace is immutable, so exceptions and threads may share it. It is a long[] of TraceFrames, or an object[] of an
//     earlier trace and such an array: adding frames never copies those that came before. Any further elements keep the
//     zones of those frames alive.
#pragma once

#include "heap/object.h"
#include "types/member.h"

typedef struct {
    uint32_t method;
    uint32_t il_offset : 31;
    uint32_t follows_foreign_frames : 1; // The frames before this one were restored by an ExceptionDispatchInfo.
} TraceFrame;

typedef LIST_OF(TraceFrame) TraceFrameList;

enum { TRACE_BUILDER_CAPACITY = 64 };

// Frames on their way into an exception's trace.
typedef struct {
    Object *exception;
    bool follows_foreign_frames;
    uint32_t count;
    TraceFrame frames[TRACE_BUILDER_CAPACITY];
} TraceBuilder;

// Frames are dropped if memory has run out.
void trace_builder_flush(TraceBuilder *builder);

static inline void trace_builder_add(TraceBuilder *builder, const Method *method, uint32_t il_offset) {
    if (builder->count == TRACE_BUILDER_CAPACITY)
        trace_builder_flush(builder);
    builder->frames[builder->count++] =
        (TraceFrame){(uint32_t)(uintptr_t)method, il_offset, builder->follows_foreign_frames};
    builder->follows_foreign_frames = false;
}

void exception_trace_clear(Object *exception);
Object *exception_trace(Object *exception);
// The frames of a trace, which may be NULL, innermost first.
TraceFrameList trace_frames(Arena *arena, Object *trace);

// Set by an ExceptionDispatchInfo: this thread's next `throw` adds to its exception's trace instead of clearing it.
extern __thread bool next_throw_keeps_trace;
