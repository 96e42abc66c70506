// import.c: how a method is entered: as a whole, as a continuation, as a resumption or as an inlinee.
#include "jit/import/importer.h"

// Copies of nested `finally` blocks may multiply the IL by this much before the method is refused.
enum { IMPORT_BUDGET_PER_BYTE = 16, IMPORT_BUDGET_BASE = 100000 };

// Room for the entries that a typical method stacks up.
enum { INITIAL_STACK_CAPACITY = 8 };

static bool is_called_from_c(Method *method, const Signature *signature) {
    return signature->is_unmanaged ||
           (method_is_static(method) && method->token != 0 && method->arguments.count == 0 &&
            method_has_attribute(method, "System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute"));
}

static bool begin(Importer *importer, Graph *graph, Method *method, Error *error) {
    *importer = (Importer){.builder = {.graph = graph, .block = graph->entry},
                           .graph = graph,
                           .arena = graph->arena,
                           .error = error,
                           .method = method,
                           .first_local = graph->locals.count,
                           .is_optimizing = graph->tier == TIER_OPTIMIZED,
                           .stack_capacity = INITIAL_STACK_CAPACITY};
    importer->stack = ARENA_ZEROED(graph->arena, Value, INITIAL_STACK_CAPACITY);
    TRY(type_load(method->owner, error));
    TRY(method_signature(method, &importer->signature, error));
    TRY(prepare_signature(importer, importer->signature));
    if ((method->attributes & METHOD_ABSTRACT) != 0)
        return error_set(error, ERROR_BAD_IMAGE, "Bad IL format. %s is abstract.",
                         method_display_name(graph->arena, method));
    TRY(method_body(method, &importer->body, error));
    if (importer->body != NULL)
        importer->import_budget =
            IMPORT_BUDGET_BASE + IMPORT_BUDGET_PER_BYTE * (int32_t)MINIMUM(importer->body->il_size, 1U << 24);
    return true;
}

bool check_problem(const Importer *importer) {
    if (importer->problem == NULL)
        return true;
    return error_set(importer->error, ERROR_INVALID_PROGRAM,
                     "Common Language Runtime detected an invalid program. %s, at IL_%04x: %s.",
                     method_display_name(importer->arena, importer->method), importer->builder.il_offset,
                     importer->problem);
}

// ECMA-335 I.8.9.5: without beforefieldinit, the class constructor runs before these methods too.
bool entry_initializes_class(const Method *method) {
    const Type *owner = method->owner;
    if (!type_has(owner, TRAIT_HAS_CLASS_CONSTRUCTOR) || type_has(owner, TRAIT_BEFORE_FIELD_INIT) || method->token == 0)
        return false;
    return method_is_static(method) || type_has(owner, TRAIT_VALUE_TYPE | TRAIT_INTERFACE) ||
           text_equals(method->name, ".ctor");
}

// An intrinsic, or a method that is just a C function, has a body made of one call. Sets `is_done` if this is one.
static bool import_without_il(Importer *importer, const Value *arguments, bool *is_done) {
    *is_done = false;
    // A virtual intrinsic stands for its overrides, not for its own body.
    bool is_overridden =
        (importer->method->attributes & METHOD_VIRTUAL) != 0 && type_has(importer->method->owner, TRAIT_ABSTRACT);
    if (importer->body != NULL && (is_overridden || !method_is_intrinsic(importer->method)))
        return true;
    for (uint32_t index = 0; index < importer->argument_count; index++)
        push(importer, arguments[index]);
    TRY(import_intrinsic(importer, importer->method, is_done));
    if (!*is_done && importer->body == NULL) {
        if (entry_initializes_class(importer->method))
            emit_class_initialization(importer, importer->method->owner);
        TRY(import_native_method_call(importer, importer->method));
        *is_done = true;
    }
    if (!*is_done)
        importer->depth = 0;
    return !*is_done || importer->builder.block == NULL || import_return(importer);
}

static bool import_body(Importer *importer, const Value *arguments, Node *return_buffer) {
    if (return_buffer != NULL)
        *importer->return_buffer = (Variable){.type = importer->return_buffer->type,
                                              .local = importer->return_buffer->local,
                                              .is_ready = true,
                                              .is_bound = true,
                                              .value = scalar_value(return_buffer)};
    bool is_done;
    TRY(import_without_il(importer, arguments, &is_done));
    if (is_done)
        return check_problem(importer);
    TRY(importer->inlinee == NULL || !importer->inlinee->must_expand);
    if (return_buffer != NULL)
        importer->return_buffer->is_bound = false;

    TRY(scan_body(importer));
    TRY(receive_arguments(importer, arguments, return_buffer));
    profile_begin(importer, 0, importer->builder.block->frequency);
    TRY(emit_module_initialization(importer, importer->method->owner->assembly));
    if (entry_initializes_class(importer->method))
        emit_class_initialization(importer, importer->method->owner);
    importer->prologue = importer->builder.block;
    TRY(import_reachable(importer, 0));
    return check_problem(importer);
}

static Value *arguments_from_scalars(Importer *importer, Node **scalars, Node **return_buffer) {
    Value *arguments = ARENA_ZEROED(importer->arena, Value, importer->argument_count);
    for (uint32_t index = 0; index < importer->argument_count; index++)
        arguments[index] = value_from_scalars(importer->variables[index].type, &scalars);
    *return_buffer = importer->return_buffer != NULL ? *scalars : NULL;
    return arguments;
}

Node *emit_parameter(Importer *importer, Scalar scalar) {
    Node *parameter = BUILD_LEAF(&importer->builder, OP_PARAMETER, scalar_widened(scalar));
    parameter->index = importer->graph->parameters.count;
    LIST_PUSH(importer->arena, importer->graph->parameters, parameter->type);
    return parameter;
}

static Node **emit_parameters(Importer *importer) {
    Node **parameters = ARENA_ZEROED(importer->arena, Node *, importer->argument_count * MAXIMUM_REGISTER_LEAVES + 1),
         **next = parameters;
    for (uint32_t index = 0; index < importer->argument_count; index++) {
        Type *type = importer->variables[index].type;
        Scalar scalars[MAXIMUM_REGISTER_LEAVES];
        for (uint32_t leaf = 0, count = scalars_of_type(type, scalars); leaf < count; leaf++)
            *next++ = with_declared_type(importer, emit_parameter(importer, scalars[leaf]), type);
    }
    if (importer->return_buffer != NULL)
        *next = emit_parameter(importer, SCALAR_I64);
    return parameters;
}

bool import_method(Graph *graph, Error *error) {
    Importer state, *importer = &state;
    TRY(begin(importer, graph, graph->method, error));
    graph->is_native_entry = importer->body != NULL && is_called_from_c(graph->method, importer->signature);
    if (graph->is_native_entry) {
        graph->speculation = SPECULATE_NEVER;
        // Hurried code samples on entry, where a thread that C made is not yet attached.
        graph->is_hurried = false;
    }

    TRY(declare_variables(importer));
    Node *return_buffer = NULL;
    if (!graph->is_native_entry) {
        Value *arguments = arguments_from_scalars(importer, emit_parameters(importer), &return_buffer);
        return import_body(importer, arguments, return_buffer);
    }
    Value *arguments = ARENA_ZEROED(importer->arena, Value, importer->argument_count);
    TRY(receive_native_arguments(importer, arguments, &return_buffer));
    return import_body(importer, arguments, return_buffer);
}

bool import_continuation(Graph *graph, LoopSite *loop, const bool *is_exposed, Error *error) {
    Importer state, *importer = &state;
    TRY(begin(importer, graph, graph->method, error));
    graph->loop = loop;
    importer->loop = loop;
    importer->is_exposed = is_exposed;
    TRY(declare_variables(importer));
    TRY(scan_body(importer));
    importer->baseline_frame = emit_parameter(importer, SCALAR_I64);
    importer->baseline_frame->flags = NODE_NOT_NULL;
    importer->builder.il_offset = loop->il_offset;
    importer->prologue = graph->entry;
    uint32_t header = importer->il_block_at[loop->il_offset];
    continuation_begin(importer, header);
    profile_begin(importer, header, 1);
    CHECK(importer->profile != NULL);
    TRY(import_reachable(importer, header));
    continuation_finish(importer);
    return check_problem(importer);
}

bool import_resumption(Graph *graph, const ResumeSite *site, Error *error) {
    Importer state, *importer = &state;
    TRY(begin(importer, graph, site->method, error));
    importer->is_resumption = true;
    TRY(declare_variables(importer));
    TRY(scan_body(importer));
    return import_resumed_body(importer, site) && check_problem(importer);
}

bool import_inlinee(Graph *graph, Node *call, Inlinee *result, Error *error) {
    Importer state, *importer = &state;
    Method *method = call->call->method;
    TRY(begin(importer, graph, method, error));
    *result = (Inlinee){.entry = block_create(graph, call->block->region, call->block->frequency),
                        .must_expand = result->must_expand};
    importer->inlinee = result;
    importer->caller_state = call_state(call);
    importer->outer_region = call->block->region;
    importer->builder.block = result->entry;
    importer->builder.inline_frame = (uint16_t)graph->inline_frames.count;
    LIST_PUSH(graph->arena, graph->inline_frames, (InlineFrame){method, call->il_offset, call->inline_frame});
    TRY(declare_variables(importer));
    for (uint32_t index = 0; index < call->input_count; index++)
        node_input(call, index);
    Node *return_buffer;
    Value *arguments = arguments_from_scalars(importer, call->inputs, &return_buffer);
    return import_body(importer, arguments, return_buffer);
}
