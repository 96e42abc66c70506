// native.c: the System V convention (AMD64 ABI, section 3.2.3), for calls to C and from it.
#include "jit/import/importer.h"

#include "code/facts.h"
#include "threads/thread.h"
#include "types/assembly.h"

enum { INTEGER_ARGUMENT_REGISTERS = 6, VECTOR_ARGUMENT_REGISTERS = 8, LARGEST_REGISTER_STRUCT = 16 };
// Each eightbyte of an argument is a value of its own to the compiler.
enum { LARGEST_STRUCT_ARGUMENT = 1 << 16 };

// How one value travels: as eightbytes, unless it is a scalar.
typedef struct {
    uint32_t count;
    Scalar eightbytes[2]; // Of a struct in registers. In memory, all are I64.
    bool is_in_memory;
} Passing;

typedef struct {
    uint32_t integers, vectors;
} UsedRegisters;

// Returns false for a misaligned field, which puts the whole struct in memory.
static bool classify_fields(Type *type, uint32_t offset, Scalar *eightbytes) {
    if (!type_is_struct(type)) {
        Scalar scalar = scalar_of(type), *eightbyte = &eightbytes[offset / 8];
        *eightbyte = scalar_is_float(scalar) && *eightbyte != SCALAR_I64 ? SCALAR_F64 : SCALAR_I64;
        return offset % scalar_size(scalar) == 0;
    }
    Type *only = NULL;
    for (uint32_t index = 0, found = 0, place; index < type_field_count(type); index++) {
        Type *stored = struct_field_storage(type, index, &place);
        if (stored == NULL)
            continue;
        TRY(classify_fields(stored, offset + place, eightbytes));
        only = found++ == 0 && place == 0 ? stored : NULL;
    }
    // An inline array or a fixed buffer declares only its first element.
    uint32_t step = only == NULL ? 0 : type_is_struct(only) ? only->size : scalar_size(scalar_of(only));
    for (uint32_t next = step; step != 0 && next + step <= type->size; next += step)
        TRY(classify_fields(only, offset + next, eightbytes));
    return true;
}

static Passing classify(Type *type) {
    if (!type_is_struct(type))
        return (Passing){.count = type->kind != KIND_VOID, .eightbytes = {scalar_widened(scalar_of(type))}};
    Passing passing = {.count = (type->size + 7) / 8};
    passing.is_in_memory = type->size > LARGEST_REGISTER_STRUCT || !classify_fields(type, 0, passing.eightbytes);
    for (uint32_t index = 0; index < 2; index++) {
        if (passing.eightbytes[index] == SCALAR_NONE)
            passing.eightbytes[index] = SCALAR_I64;
    }
    return passing;
}

// A struct that does not fit the remaining registers goes to the stack whole.
static Passing classify_argument(Type *type, UsedRegisters *used) {
    Passing passing = classify(type);
    UsedRegisters after = *used;
    for (uint32_t index = 0; !passing.is_in_memory && index < passing.count; index++)
        *(scalar_is_float(passing.eightbytes[index]) ? &after.vectors : &after.integers) += 1;
    if (after.integers > INTEGER_ARGUMENT_REGISTERS || after.vectors > VECTOR_ARGUMENT_REGISTERS)
        passing.is_in_memory = true;
    else
        *used = after;
    return passing;
}

static Scalar eightbyte_scalar(const Passing *passing, Type *type, uint32_t index) {
    return passing->is_in_memory && type_is_struct(type) ? SCALAR_I64 : passing->eightbytes[index];
}

// Whole eightbytes are read and written, so the struct is given room for them.
static Place padded_place(Importer *importer, Type *type) {
    return local_place(
        local_create(importer->graph, NULL, (uint32_t)align_up(type->size, 8), MAXIMUM(type->alignment, 8)));
}

static void split_value(Importer *importer, Value value, Type *type, const Passing *passing, NodeList *nodes) {
    value = coerce_value(importer, value, type);
    if (!type_is_struct(type)) {
        LIST_PUSH(importer->arena, *nodes, build_narrow(&importer->builder, scalar_of(type), value.nodes[0]));
        return;
    }
    Place place = padded_place(importer, type);
    store_value(importer, place, type, value);
    for (uint32_t index = 0; index < passing->count; index++)
        LIST_PUSH(importer->arena, *nodes,
                  load_scalar(importer, place, index * 8, eightbyte_scalar(passing, type, index)));
}

// C leaves the bits above a small integer undefined.
static Value join_value(Importer *importer, Type *type, const Passing *passing, Node **nodes) {
    ASSERT(nodes != NULL);
    if (!type_is_struct(type))
        return scalar_value(
            build_narrow(&importer->builder, scalar_of(type), with_declared_type(importer, nodes[0], type)));
    Place place = padded_place(importer, type);
    for (uint32_t index = 0; index < passing->count; index++)
        store_scalar(importer, place, index * 8, nodes[index]->type, nodes[index]);
    return borrow_value(importer, place, type);
}

static bool is_pure_function(const Method *method) {
    return method != NULL && type_has(method->owner, TRAIT_CORELIB) &&
           (method->implementation_attributes & METHOD_IMPL_INTERNAL_CALL) != 0 &&
           (text_equals(method->owner->name, "Math") || text_equals(method->owner->name, "MathF")) &&
           !text_equals(method->name, "ModF") && !text_equals(method->name, "SinCos");
}

// The runtime's entries may, and so may the internal calls of a program that embeds it.
static bool may_leave_exception(const Method *method) {
    return method_is_runtime_call(method) || (method->implementation_attributes & METHOD_IMPL_INTERNAL_CALL) != 0;
}

bool emit_native_call(Importer *importer, CallKind kind, Method *method, Signature *signature, Node *target) {
    Builder *builder = &importer->builder;
    Passing result = classify(signature->result);
    Place buffer = result.is_in_memory ? padded_place(importer, signature->result) : (Place){0};
    UsedRegisters used = {.integers = result.is_in_memory};
    NodeList inputs = {0};
    LIST_OF(bool) in_memory = {0};
    if (result.is_in_memory)
        LIST_PUSH(importer->arena, inputs, place_address(importer, buffer));
    uint32_t argument_count = signature->parameters.count + signature->has_this;
    for (uint32_t index = 0; index < argument_count; index++) {
        Type *type = argument_type(NULL, signature, index);
        if (type_is_struct(type) && type->size > LARGEST_STRUCT_ARGUMENT)
            return error_set(importer->error, ERROR_MARSHAL_DIRECTIVE,
                             "A struct of over 64 KB cannot be passed to native code by value.");
        Passing passing = classify_argument(type, &used);
        while (in_memory.count < inputs.count)
            LIST_PUSH(importer->arena, in_memory, false);
        split_value(importer, *stack_at(importer, argument_count - 1 - index), type, &passing, &inputs);
        while (in_memory.count < inputs.count)
            LIST_PUSH(importer->arena, in_memory, passing.is_in_memory);
    }
    importer->depth -= MINIMUM(argument_count, importer->depth);
    LIST_PUSH(importer->arena, inputs, target);
    while (in_memory.count < inputs.count)
        LIST_PUSH(importer->arena, in_memory, false);

    Call call = {.kind = kind, .method = method, .is_in_memory = in_memory.items, .is_pure = is_pure_function(method)};
    call.result_count = result.is_in_memory ? 0 : result.count;
    memcpy(call.results, result.eightbytes, sizeof result.eightbytes);
    Node *results[2];
    build_call(builder, &call, inputs.items, inputs.count, results);
    if (method != NULL && may_leave_exception(method) && !call.is_pure)
        BUILD_LEAF(builder, OP_CHECK_PENDING, SCALAR_NONE);
    if (result.is_in_memory)
        push(importer, borrow_value(importer, buffer, signature->result));
    else if (result.count != 0)
        push(importer, join_value(importer, signature->result, &result, results));
    return true;
}

bool method_is_runtime_call(const Method *method) {
    if (!type_has(method->owner, TRAIT_CORELIB) || type_is_array(method->owner))
        return false;
    if ((method->attributes & METHOD_PINVOKE) == 0)
        return (method->implementation_attributes & METHOD_IMPL_INTERNAL_CALL) != 0;
    const Image *image = method->owner->assembly->image;
    uint32_t row = metadata_find_row(image, COLUMN_IMPL_MAP_MEMBER, method->token);
    return row != 0 && text_equals(metadata_string(image, COLUMN_MODULE_REF_NAME,
                                                   metadata_cell(image, COLUMN_IMPL_MAP_IMPORT_SCOPE, row)),
                                   "QCall");
}

// The function's address differs from run to run, so even optimized code loads it.
Node *emit_native_function(Importer *importer, Method *method) {
    void **slot = method_native_slot(method);
    if (!importer->is_optimizing || !fact_native_slot_is_filled(method))
        return emit_lazy_load(importer, slot, HELPER_LOAD_NATIVE_FUNCTION, method, SCALAR_I64);
    Node *load = BUILD(&importer->builder, OP_LOAD, SCALAR_I64, build_pointer(&importer->builder, slot));
    load->memory = (MemoryAccess){.scalar = SCALAR_I64};
    load->flags = NODE_IMMUTABLE | NODE_NOT_NULL;
    return load;
}

static bool stays_managed(Method *method) {
    return method_is_runtime_call(method) ||
           (method->token != 0 &&
            method_has_attribute(method, "System.Runtime.InteropServices", "SuppressGCTransitionAttribute"));
}

// A change of mode makes its method save every preserved register, which pays in a loop. A marshalling stub has no
// other purpose than the call of its hidden twin.
bool calls_import_in_place(Importer *importer, Method *method) {
    TRY((method->attributes & METHOD_PINVOKE) != 0);
    if (method->is_hidden)
        return true;
    TRY(importer->is_optimizing && importer->il_blocks != NULL);
    MethodBody *body;
    Error ignored;
    return (importer->il_blocks[importer->il_block].loop_depth != 0 || stays_managed(method)) &&
           fact_native_slot_is_filled(method) &&
           (!entry_initializes_class(method) || fact_class_is_initialized(method->owner)) &&
           method_body(method, &body, &ignored) && body == NULL;
}

bool import_native_method_call(Importer *importer, Method *method) {
    Signature *signature;
    TRY(method_signature(method, &signature, importer->error));
    Node *target = emit_native_function(importer, method);
    return emit_native_call(importer, stays_managed(method) ? CALL_RUNTIME : CALL_NATIVE, method, signature, target);
}

bool receive_native_arguments(Importer *importer, Value *arguments, Node **return_buffer) {
    Passing *passings = ARENA_ZEROED(importer->arena, Passing, importer->argument_count);
    bool has_buffer = classify(importer->signature->result).is_in_memory;
    UsedRegisters used = {.integers = has_buffer};
    NodeList parameters = {0};
    LIST_OF(bool) in_memory = {0};
    if (has_buffer) {
        *return_buffer = emit_parameter(importer, SCALAR_I64);
        LIST_PUSH(importer->arena, in_memory, false);
    }
    for (uint32_t index = 0; index < importer->argument_count; index++) {
        Type *type = importer->variables[index].type;
        passings[index] = classify_argument(type, &used);
        for (uint32_t part = 0; part < passings[index].count; part++) {
            LIST_PUSH(importer->arena, parameters,
                      emit_parameter(importer, eightbyte_scalar(&passings[index], type, part)));
            LIST_PUSH(importer->arena, in_memory, passings[index].is_in_memory);
        }
    }
    importer->graph->parameter_is_in_memory = in_memory.items;
    if (!has_buffer)
        importer->return_buffer = NULL;
    for (uint32_t index = 0, first = 0; index < importer->argument_count; first += passings[index++].count)
        arguments[index] =
            join_value(importer, importer->variables[index].type, &passings[index], &parameters.items[first]);

    importer->native_entry_frame = local_create(importer->graph, NULL, ENTRY_FRAME_SIZE, 16);
    importer->native_entry_frame->stays_in_memory = true;
    BUILD_HELPER(&importer->builder, HELPER_ENTER_FROM_NATIVE, SCALAR_NONE,
                 build_local_address(&importer->builder, importer->native_entry_frame, 0));
    return true;
}

// One step of entry_frame_return_to_native. Release order keeps the method's accesses to the heap before it.
static void restore_thread_word(Importer *importer, uint32_t entry_offset, uint32_t thread_offset) {
    Node *word = load_scalar(importer, local_place(importer->native_entry_frame), entry_offset, SCALAR_I64);
    Place thread = {.address = BUILD_LEAF(&importer->builder, OP_CURRENT_THREAD, SCALAR_I64), .flags = NODE_VOLATILE};
    store_scalar(importer, thread, thread_offset, SCALAR_I64, word);
}

void emit_native_return(Importer *importer, Value result, Node *return_buffer) {
    Builder *builder = &importer->builder;
    Type *type = importer->signature->result;
    Passing passing = classify(type);
    NodeList results = {0};
    if (passing.is_in_memory) {
        store_value(importer, (Place){.address = return_buffer, .flags = NODE_NO_BARRIER}, type, result);
        LIST_PUSH(importer->arena, results, return_buffer);
    } else if (passing.count != 0) {
        split_value(importer, result, type, &passing, &results);
    }
    restore_thread_word(importer, ENTRY_PREVIOUS_OFFSET, offsetof(Thread, entry_frame));
    restore_thread_word(importer, ENTRY_NATIVE_FRAME_OFFSET, offsetof(Thread, native_frame_pointer));
    restore_thread_word(importer, ENTRY_NATIVE_STACK_OFFSET, offsetof(Thread, native_stack_pointer));
    build_node(builder, OP_RETURN, SCALAR_NONE, results.items, results.count);
}
