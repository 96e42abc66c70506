// The native half of StackTrace and StackFrame: fills a StackFrameHelper, which holds one array per property of a
// frame.
#include "corelib/corelib.h"
#include "corelib/reflection/reflection.h"
#include "engine/engine.h"
#include "engine/exception_trace.h"
#include "engine/stack_walk.h"
#include "heap/values.h"
#include "types/known.h"

#include <unistd.h>

#define HELPER_FIELD(name) LOOKED_UP_ONCE(corelib_field("System.Diagnostics.StackFrameHelper", name))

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
static bool add_column(Object *helper, const Field *field, uint32_t length, Array **result, Error *error) {
    TRY(vector_new(field->type->element, length, result, error));
    heap_store(&OBJECT_FIELD(Object *, helper, field->offset), &(*result)->header);
    return true;
}

// Whether the image embeds a portable PDB or was given one or has one beside it. Looking costs the class library far
// more than this.
static bool may_have_symbols(const Image *image) {
    enum { DEBUG_ENTRY_SIZE = 28, DEBUG_KIND_OFFSET = 12, DEBUG_KIND_EMBEDDED_PDB = 17 };
    if (image->symbols.size != 0)
        return true;
    const Blob entries = image->debug_directory;
    for (uint32_t offset = 0; offset + DEBUG_ENTRY_SIZE <= entries.size; offset += DEBUG_ENTRY_SIZE) {
        if (load_u32(entries.bytes + offset + DEBUG_KIND_OFFSET) == DEBUG_KIND_EMBEDDED_PDB)
            return true;
    }
    const char *extension = strrchr(image->path, '.');
    if (entries.size == 0 || extension == NULL)
        return false;
    Arena arena = {0};
    bool exists = access(arena_format(&arena, "%.*s.pdb", (int)(extension - image->path), image->path), R_OK) == 0;
    arena_release(&arena);
    return exists;
}

// What the class library needs to find files and lines. It skips the frames whose token is zero.
typedef struct {
    Array *tokens, *assemblies, *paths, *addresses, *sizes, *is_file_layout, *symbols, *symbol_sizes;
} SourceColumns;

static bool add_source_columns(Object *helper, uint32_t length, SourceColumns *columns, Error *error) {
    Array *unused;
    return add_column(helper, HELPER_FIELD("rgFilename"), length, &unused, error) &&
           add_column(helper, HELPER_FIELD("rgiLineNumber"), length, &unused, error) &&
           add_column(helper, HELPER_FIELD("rgiColumnNumber"), length, &unused, error) &&
           add_column(helper, HELPER_FIELD("rgInMemoryPdbAddress"), length, &columns->symbols, error) &&
           add_column(helper, HELPER_FIELD("rgiInMemoryPdbSize"), length, &columns->symbol_sizes, error) &&
           add_column(helper, HELPER_FIELD("rgiMethodToken"), length, &columns->tokens, error) &&
           add_column(helper, HELPER_FIELD("rgAssembly"), length, &columns->assemblies, error) &&
           add_column(helper, HELPER_FIELD("rgAssemblyPath"), length, &columns->paths, error) &&
           add_column(helper, HELPER_FIELD("rgLoadedPeAddress"), length, &columns->addresses, error) &&
           add_column(helper, HELPER_FIELD("rgiLoadedPeSize"), length, &columns->sizes, error) &&
           add_column(helper, HELPER_FIELD("rgiIsFileLayout"), length, &columns->is_file_layout, error);
}

static bool describe_source(const SourceColumns *columns, uint32_t index, const Method *method, Error *error) {
    const Image *image = method->owner->assembly->image;
    Object *assembly;
    String *path;
    TRY(assembly_object(method->owner->assembly, &assembly, error));
    TRY(string_from_utf8(image->path, &path, error));
    vector_store(columns->assemblies, index, assembly);
    vector_store(columns->paths, index, path);
    ((uint32_t *)columns->tokens->data)[index] = method->token;
    ((const void **)columns->addresses->data)[index] = image->base;
    ((uint32_t *)columns->sizes->data)[index] = (uint32_t)image->identity.size;
    columns->is_file_layout->data[index] = true;
    ((const void **)columns->symbols->data)[index] = image->symbols.bytes;
    ((uint32_t *)columns->symbol_sizes->data)[index] = image->symbols.size;
    return true;
}

static bool fill_sources(Object *helper, TraceFrameList frames, Error *error) {
    SourceColumns columns;
    TRY(add_source_columns(helper, frames.count, &columns, error));
    const Image *last_image = NULL;
    bool has_symbols = false;
    for (uint32_t index = 0; index < frames.count; index++) {
        const Method *method = (const Method *)(uintptr_t)frames.items[index].method;
        if (method->token == 0)
            continue;
        if (method->owner->assembly->image != last_image) {
            last_image = method->owner->assembly->image;
            has_symbols = may_have_symbols(last_image);
        }
        if (has_symbols)
            TRY(describe_source(&columns, index, method, error));
    }
    return true;
}

static bool fill_helper(Object *helper, TraceFrameList frames, Error *error) {
    Array *methods, *offsets, *il_offsets, *ends_foreign_frames;
    TRY(add_column(helper, HELPER_FIELD("rgMethodHandle"), frames.count, &methods, error));
    TRY(add_column(helper, HELPER_FIELD("rgiOffset"), frames.count, &offsets, error));
    TRY(add_column(helper, HELPER_FIELD("rgiILOffset"), frames.count, &il_offsets, error));
    TRY(add_column(helper, HELPER_FIELD("rgiLastFrameFromForeignExceptionStackTrace"), frames.count,
                   &ends_foreign_frames, error));
    for (uint32_t index = 0; index < frames.count; index++) {
        TraceFrame frame = frames.items[index];
        ((uintptr_t *)methods->data)[index] = frame.method;
        ((uint32_t *)offsets->data)[index] = frame.il_offset;
        ((uint32_t *)il_offsets->data)[index] = frame.il_offset;
        if (frame.follows_foreign_frames && index > 0)
            ends_foreign_frames->data[index - 1] = true;
    }
    OBJECT_FIELD(uint32_t, helper, HELPER_FIELD("iFrameCount")->offset) = frames.count;
    return true;
}

static void get_stack_frames(Object **helper, int32_t needs_source, Object **exception) {
    FrameCollection collection = {0};
    // The trace keeps its methods alive while the helper has only their addresses.
    Object *trace = *exception != NULL ? exception_trace(*exception) : NULL;
    heap_store(&OBJECT_FIELD(Object *, *helper, HELPER_FIELD("dynamicMethods")->offset), trace);
    if (*exception != NULL)
        collection.frames = trace_frames(&collection.arena, trace);
    else
        stack_walk(collect_frame, &collection);
    Error error;
    if (!fill_helper(*helper, collection.frames, &error) ||
        (needs_source && !fill_sources(*helper, collection.frames, &error)))
        engine_raise(&error);
    arena_release(&collection.arena);
}

static Method *get_method_from_address(CodeAddress address) {
    const CodeInfo *code = code_find(address);
    return code == NULL ? NULL : code->method;
}

NATIVE_ENTRIES(stack_traces, {"StackTrace_GetStackFramesInternal", get_stack_frames},
               {"StackFrame_GetMethodDescFromNativeIP", get_method_from_address});
