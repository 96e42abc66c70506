#include "engine/exception_trace.h"

#include "heap/collectible.h"
#include "heap/values.h"
#include "types/known.h"

_Static_assert(sizeof(TraceFrame) == sizeof(int64_t), "a trace is a long[]");

__thread bool next_throw_keeps_trace;

static Object **trace_field(Object *exception) {
    return &OBJECT_FIELD(Object *, exception, CORELIB_OFFSET("System.Exception", "_stackTrace"));
}

Object *exception_trace(Object *exception) {
    return LOAD_ACQUIRE(*trace_field(exception));
}

void exception_trace_clear(Object *exception) {
    *trace_field(exception) = NULL;
    OBJECT_FIELD(Object *, exception, CORELIB_OFFSET("System.Exception", "_stackTraceString")) = NULL;
}

static Array *new_vector(Type **cached_type, Type *element, size_t length) {
    if (UNLIKELY(LOAD_ACQUIRE(*cached_type) == NULL)) {
        Type *type = type_vector_of(element);
        Error error;
        CHECK(type_load(type, &error));
        STORE_RELEASE(*cached_type, type);
    }
    return heap_new_array(*cached_type, length);
}

static const Zone *frame_zone(const TraceFrame *frame) {
    return zone_of((const Method *)(uintptr_t)frame->method);
}

static Array *extended_trace(Object *earlier, const TraceFrame *frames, uint32_t count) {
    static Type *segment_type, *link_type;
    Array *segment = new_vector(&segment_type, primitive_type(KIND_I8), count);
    if (segment == NULL)
        return NULL;
    memcpy(segment->data, frames, count * sizeof(TraceFrame));
    uint32_t length = 2;
    for (uint32_t index = 0; zones_exist() && index < count; index++)
        length += frame_zone(&frames[index]) != NULL ? 2 : 0;
    if (earlier == NULL && length == 2)
        return segment;
    Array *link = new_vector(&link_type, known_type(KNOWN_OBJECT), length);
    if (link == NULL)
        return NULL;
    vector_store(link, 0, earlier);
    vector_store(link, 1, segment);
    for (; length > 2; frames++) {
        const Zone *zone = frame_zone(frames);
        if (zone == NULL)
            continue;
        vector_store(link, --length, zone->keeper);
        vector_store(link, --length, zone->companion != NULL ? zone->companion->target : NULL);
    }
    return link;
}

void trace_builder_flush(TraceBuilder *builder) {
    if (builder->count == 0)
        return;
    Array *trace = extended_trace(exception_trace(builder->exception), builder->frames, builder->count);
    if (trace != NULL)
        heap_store(trace_field(builder->exception), &trace->header);
    builder->count = 0;
}

// Takes the last segment off a trace.
static Array *split_trace(Object **trace) {
    Array *array = (Array *)*trace;
    *trace = NULL;
    if (!type_is_reference(object_type(&array->header)->element))
        return array;
    Object **link = (Object **)array->data;
    *trace = link[0];
    return (Array *)link[1];
}

TraceFrameList trace_frames(Arena *arena, Object *trace) {
    uint32_t count = 0;
    for (Object *rest = trace; rest != NULL;)
        count += split_trace(&rest)->length;
    TraceFrame *frames = ARENA_ZEROED(arena, TraceFrame, count);
    for (uint32_t end = count; trace != NULL;) {
        const Array *segment = split_trace(&trace);
        end -= segment->length;
        memcpy(frames + end, segment->data, segment->length * sizeof(TraceFrame));
    }
    return (TraceFrameList){frames, count, count};
}
