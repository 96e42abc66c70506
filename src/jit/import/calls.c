// calls.c: managed calls and returns, in the convention that graph.h describes.
#include "jit/import/importer.h"

#include "code/facts.h"
#include "heap/object.h"
#include "threads/thread.h"
#include "types/access.h"
#include "types/array_stubs.h"
#include "types/assembly.h"
#include "types/thunks.h"

bool prepare_signature(Importer *importer, Signature *signature) {
    if (signature->is_vararg)
        return error_set(importer->error, ERROR_INVALID_PROGRAM, "Vararg calling convention not supported.");
    for (uint32_t index = 0; index < signature->parameters.count; index++) {
        TRY(prepare_type(importer, signature->parameters.types[index]));
        if (signature->parameters.types[index]->kind == KIND_VOID)
            return error_set(importer->error, ERROR_BAD_IMAGE, "A parameter has the type void.");
    }
    return prepare_type(importer, signature->result);
}

static bool callee_signature(Importer *importer, Method *method, Signature **signature) {
    TRY(method_signature(method, signature, importer->error));
    return prepare_signature(importer, *signature);
}

uint32_t scalars_of_type(Type *type, Scalar *scalars) {
    const Leaf *leaves;
    uint32_t count = type_is_struct(type) ? register_leaves(type, &leaves) : 0;
    for (uint32_t index = 0; index < count; index++)
        scalars[index] = scalar_widened(leaves[index].scalar);
    if (count != 0)
        return count;
    scalars[0] = type_is_struct(type) ? SCALAR_I64 : scalar_widened(scalar_of(type));
    return type->kind != KIND_VOID;
}

bool returns_through_buffer(const Signature *signature) {
    const Leaf *leaves;
    return type_is_struct(signature->result) && register_leaves(signature->result, &leaves) == 0;
}

static bool scalars_agree(Scalar one, Scalar other) {
    return (one == SCALAR_REF ? SCALAR_I64 : one) == (other == SCALAR_REF ? SCALAR_I64 : other);
}

static bool can_be_passed(Type *type) {
    Error ignored;
    return !type_has(type, TRAIT_OPEN) && (!type_has(type, TRAIT_VALUE_TYPE) || type_load(type, &ignored));
}

bool call_fits_method(Node *call, uint32_t input_count, Method *method) {
    Signature *signature;
    Error ignored;
    Scalar scalars[MAXIMUM_REGISTER_LEAVES];
    TRY(method_signature(method, &signature, &ignored) && can_be_passed(signature->result));
    uint32_t position = 0;
    for (uint32_t index = 0; index < signature->parameters.count + signature->has_this; index++) {
        Type *type = argument_type(NULL, signature, index);
        TRY(can_be_passed(type));
        for (uint32_t leaf = 0, count = scalars_of_type(type, scalars); leaf < count; leaf++)
            TRY(position < input_count && scalars_agree(node_input(call, position++)->type, scalars[leaf]));
    }
    if (returns_through_buffer(signature))
        return position + 1 == input_count && call->call->result_count == 0;
    TRY(position == input_count && scalars_of_type(signature->result, scalars) == call->call->result_count);
    for (uint32_t index = 0; index < call->call->result_count; index++)
        TRY(scalars_agree(call->call->results[index], scalars[index]));
    return true;
}

Value value_from_scalars(Type *type, Node ***next) {
    const Leaf *leaves;
    Value value = {.leaf_count = 1};
    if (type_is_struct(type))
        value = (Value){.type = type, .leaf_count = register_leaves(type, &leaves)};
    for (uint32_t index = 0; index < MAXIMUM(value.leaf_count, 1); index++)
        value.nodes[index] = *(*next)++;
    return value;
}

// Brings a value to the type, as the scalars that carry it.
static uint32_t append_scalars(Importer *importer, Value value, Type *type, Node **scalars) {
    value = coerce_value(importer, value, type);
    if (value.type == NULL)
        value.nodes[0] = build_narrow(&importer->builder, scalar_of(type), value.nodes[0]);
    uint32_t count = MAXIMUM(value.leaf_count, 1);
    memcpy(scalars, value.nodes, count * sizeof(Node *));
    return count;
}

// A tail call's frame is gone when the callee copies a large struct, so that waits in the thread's record.
static bool park_tail_arguments(Importer *importer, const Signature *signature) {
    uint32_t used = 0;
    for (uint32_t index = 0; index < signature->parameters.count; index++) {
        Value *argument = stack_at(importer, signature->parameters.count - 1 - index);
        if (argument->leaf_count != 0)
            continue;
        TRY(argument->type->size <= THREAD_TAIL_ARGUMENTS_SIZE - used);
        Place place = address_place(BUILD_LEAF(&importer->builder, OP_CURRENT_THREAD, SCALAR_I64));
        place.access.offset = (int32_t)(offsetof(Thread, tail_arguments) + used);
        place.flags = NODE_NO_BARRIER;
        store_value(importer, place, argument->type, *argument);
        argument->nodes[0] = place_address(importer, place);
        used += (uint32_t)align_up(argument->type->size, 8);
    }
    return true;
}

static bool can_make_tail_call(Importer *importer, const Signature *signature) {
    if (importer->inlinee != NULL || importer->loop != NULL) {
        invalid(importer, "a tail call needs a frame of its own");
        return false;
    }
    Type *own = importer->signature->result, *callee = signature->result;
    bool results_agree =
        own == callee || (!type_is_struct(own) && !type_is_struct(callee) && scalar_of(own) == scalar_of(callee));
    const IlBlock *block = &importer->il_blocks[importer->il_block];
    return results_agree && importer->native_entry_frame == NULL && block->try_clause == NO_CLAUSE &&
           block->handler_clause == NO_CLAUSE && park_tail_arguments(importer, signature);
}

// The IL of a method that only throws has no `ret`. Knowing that keeps throw helpers out of the hot paths' way.
bool method_never_returns(Method *method) {
    enum { LONGEST_THROW_HELPER = 128 };
    MethodBody *body;
    Error ignored;
    IlInstruction instruction;
    if (method->token == 0 || (method->attributes & (METHOD_PINVOKE | METHOD_ABSTRACT)) != 0 ||
        method_is_intrinsic(method) ||
        (method->implementation_attributes & METHOD_IMPL_NO_INLINING && !type_has(method->owner, TRAIT_CORELIB)) ||
        !method_body(method, &body, &ignored) || body == NULL || body->il_size > LONGEST_THROW_HELPER)
        return false;
    for (uint32_t offset = 0; offset < body->il_size; offset = instruction.next) {
        if (!il_decode(body->il, body->il_size, offset, &instruction, &ignored) || instruction.opcode == IL_RET ||
            instruction.opcode == IL_JMP)
            return false;
    }
    return true;
}

// Takes the arguments from the stack and pushes any result. `target` is the address of an indirect call.
static bool emit_call(Importer *importer, Call call, Signature *signature, Node *target) {
    Builder *builder = &importer->builder;
    bool is_tail = importer->prefixes.is_tail && can_make_tail_call(importer, signature);
    uint32_t argument_count = signature->parameters.count + signature->has_this, count = 0;
    Node **inputs = ARENA_ZEROED(importer->arena, Node *, argument_count * MAXIMUM_REGISTER_LEAVES + 2);
    for (uint32_t index = 0; index < argument_count; index++)
        count += append_scalars(importer, *stack_at(importer, argument_count - 1 - index),
                                argument_type(NULL, signature, index), &inputs[count]);
    importer->depth -= MINIMUM(argument_count, importer->depth);

    Value buffer = {0};
    if (!returns_through_buffer(signature))
        call.result_count = scalars_of_type(signature->result, call.results);
    else if (is_tail)
        TRY(variable_load(importer, importer->return_buffer, &buffer));
    else
        buffer = borrow_value(importer, local_place(temporary_for(importer, signature->result)), signature->result);
    if (buffer.nodes[0] != NULL)
        inputs[count++] = buffer.nodes[0];
    if (target != NULL)
        inputs[count++] = target;

    if (buffer.nodes[0] != NULL && !is_tail)
        push(importer, buffer);
    bool only_throws = importer->is_optimizing && call.kind == CALL_DIRECT && signature->result->kind == KIND_VOID &&
                       method_never_returns(call.method);
    if (!only_throws)
        call.frame = capture_state_for_call(importer, &call, call.result_count != 0 ? signature->result : NULL);

    Node *results[MAXIMUM_REGISTER_LEAVES], **next = results;
    Node *node = build_call(builder, &call, inputs, count, is_tail ? NULL : results);
    if (is_tail) {
        node->opcode = OP_TAIL_CALL;
        builder->block = NULL;
    } else if (only_throws) {
        node->call->is_settled = node->call->has_refusal = true;
        node->call->refusal = REASON_NOT_INLINED_THROWS;
        flow_unreachable(importer);
    } else if (call.result_count != 0) {
        with_declared_type(importer, results[0], signature->result);
        push(importer, value_from_scalars(signature->result, &next));
    }
    return true;
}

static Node *receiver_of(Importer *importer, const Signature *signature) {
    Value *receiver = stack_at(importer, signature->parameters.count);
    return receiver->type == NULL ? coerce(importer, receiver->nodes[0], SCALAR_REF)
                                  : invalid(importer, "it calls a method on an unboxed struct");
}

static Place delegate_field(Node *delegate, const char *name) {
    Field *field = type_find_field(known_type(KNOWN_DELEGATE), name);
    CHECK(field != NULL);
    return (Place){.address = delegate,
                   .access = {.offset = (int32_t)field->offset, .alias = ALIAS_FIELD, .field = field}};
}

bool emit_indirect_call(Importer *importer, Signature *signature, Node *target) {
    Call call = {
        .kind = CALL_INDIRECT, .signature = signature, .profile = profile_observe(importer, OP_PROFILE_VALUE, target)};
    return emit_call(importer, call, signature, target);
}

static bool emit_delegate_call(Importer *importer, Signature *signature) {
    Node *delegate = receiver_of(importer, signature);
    build_check_null(&importer->builder, delegate);
    Node *target = load_scalar(importer, delegate_field(delegate, "_methodPtr"), 0, SCALAR_I64);
    *stack_at(importer, signature->parameters.count) =
        scalar_value(load_scalar(importer, delegate_field(delegate, "_target"), 0, SCALAR_REF));
    return emit_indirect_call(importer, signature, target);
}

static bool needs_dispatch(const Method *method) {
    if ((method->attributes & (METHOD_VIRTUAL | METHOD_STATIC)) != METHOD_VIRTUAL)
        return false;
    // A value type's method is given a box here, which the vtable's entry takes off.
    if (type_has(method->owner, TRAIT_INTERFACE | TRAIT_VALUE_TYPE))
        return true;
    return (method->attributes & METHOD_FINAL) == 0 && !type_has(method->owner, TRAIT_SEALED);
}

bool method_invokes_delegate(const Method *method) {
    return type_has(method->owner, TRAIT_DELEGATE) && method->token != 0 && !method_is_static(method) &&
           text_equals(method->name, "Invoke");
}

bool import_call_to(Importer *importer, Method *method, bool is_virtual) {
    Signature *signature;
    TRY(callee_signature(importer, method, &signature));
    if (is_virtual && signature->has_this && !needs_dispatch(method))
        build_check_null(&importer->builder, receiver_of(importer, signature));
    // The virtual intrinsics stand for RuntimeType's overrides, which `call` does not reach.
    if (!needs_dispatch(method) || is_virtual == (node_represented_type(receiver_of(importer, signature)) != NULL)) {
        bool is_expanded, ends_with_call = importer->prefixes.ends_with_call;
        importer->prefixes.ends_with_call = false;
        TRY(import_intrinsic(importer, method, &is_expanded));
        if (is_expanded)
            return true;
        importer->prefixes.ends_with_call = ends_with_call;
    }
    if (method_invokes_delegate(method))
        return emit_delegate_call(importer, signature);

    Call call = {.kind = CALL_DIRECT, .method = method};
    if (is_virtual && needs_dispatch(method)) {
        Node *receiver = receiver_of(importer, signature);
        call.profile = profile_observe(importer, OP_PROFILE_CLASS, receiver);
        build_check_null(&importer->builder, receiver);
        TRY(type_load(method->owner, importer->error));
        call.kind =
            type_has(method->owner, TRAIT_INTERFACE) || method->arguments.count != 0 ? CALL_DISPATCH : CALL_VIRTUAL;
        if (call.kind == CALL_VIRTUAL)
            TRY(method_slot(method, &call.slot, importer->error));
    } else if (method_is_runtime_call(method) || calls_import_in_place(importer, method)) {
        return import_native_method_call(importer, method);
    }
    return emit_call(importer, call, signature, NULL);
}

// Finds what a `constrained.` call reaches, and turns the address of the receiver into what that method takes.
static bool apply_constraint(Importer *importer, Type *type, Method **method, bool *is_virtual) {
    if (method_is_static(*method))
        return method_resolve_virtual(type, *method, method, importer->error);
    Signature *signature;
    TRY(callee_signature(importer, *method, &signature));
    if (type_has(type, TRAIT_VALUE_TYPE) && ((*method)->attributes & METHOD_VIRTUAL) != 0) {
        // An enum hashes as its underlying type does.
        bool hashes_enum = type_has(type, TRAIT_ENUM) && text_equals((*method)->name, "GetHashCode") &&
                           (*method)->owner == known_type(KNOWN_OBJECT);
        TRY(method_resolve_virtual(hashes_enum ? type_underlying(type) : type, *method, method, importer->error));
        *is_virtual = false;
    }
    if (type_has((*method)->owner, TRAIT_VALUE_TYPE))
        return true;
    Value receiver = borrow_value(importer, pointer_place(importer, receiver_of(importer, signature)), type);
    if (type_has(type, TRAIT_VALUE_TYPE))
        TRY(emit_box(importer, receiver, type, &receiver.nodes[0]));
    *stack_at(importer, signature->parameters.count) = scalar_value(receiver.nodes[0]);
    return true;
}

static bool operand_method(Importer *importer, Method **method) {
    TRY(resolve_method(importer->method, (uint32_t)importer->instruction.operand, method, importer->error));
    if (type_has((*method)->owner, TRAIT_OPEN))
        return prepare_type(importer, (*method)->owner);
    if ((*method)->generic_parameter_count != (*method)->arguments.count)
        return error_set(importer->error, ERROR_BAD_IMAGE, "%s uses the generic method %s without its type arguments.",
                         method_display_name(importer->arena, importer->method),
                         method_display_name(importer->arena, *method));
    return !access_is_checked(importer->method) || importer->instruction.opcode == IL_JMP ||
           access_check_method(importer->method, (uint32_t)importer->instruction.operand, *method, importer->error);
}

// A MethodImpl row may give a class's virtual method another of its methods as a body, which `call` then runs.
static bool follow_own_override(Importer *importer, Method **method) {
    Type *owner = (*method)->owner;
    if (!needs_dispatch(*method) || type_has(owner, TRAIT_INTERFACE) || owner->assembly->image->is_precompiled)
        return true;
    return method_resolve_virtual(owner, *method, method, importer->error);
}

bool import_call(Importer *importer) {
    Method *method;
    if (!operand_method(importer, &method))
        return defer_failure(importer);
    // Only the runtime's stubs give `callvirt` a box for a method of a value type; other IL gives it an address.
    bool is_virtual = importer->instruction.opcode == IL_CALLVIRT &&
                      (!type_has(method->owner, TRAIT_VALUE_TYPE) || importer->method->is_hidden);
    if (!is_virtual && importer->prefixes.constrained == NULL)
        TRY(follow_own_override(importer, &method));
    bool is_replaced = false;
    if (!(is_virtual && needs_dispatch(method)) && importer->prefixes.size == 0)
        TRY(import_accessor_call(importer, method, &is_replaced));
    if (is_replaced ||
        exit_before_unseen_call(importer, method,
                                is_virtual && needs_dispatch(method) && importer->prefixes.constrained == NULL))
        return true;
    if (importer->prefixes.constrained != NULL &&
        !apply_constraint(importer, importer->prefixes.constrained, &method, &is_virtual))
        return defer_failure(importer);
    if (importer->prefixes.is_read_only && type_is_array(method->owner))
        TRY(array_readonly_address(method, &method, importer->error));
    importer->prefixes.ends_with_call = true;
    return import_call_to(importer, method, is_virtual);
}

bool import_indirect_call(Importer *importer) {
    Signature *signature;
    TRY(resolve_signature(importer->method, (uint32_t)importer->instruction.operand, &signature, importer->error));
    TRY(prepare_signature(importer, signature));
    Node *target = pop_as(importer, SCALAR_I64);
    importer->prefixes.ends_with_call = !signature->is_unmanaged;
    if (!signature->is_unmanaged)
        return emit_indirect_call(importer, signature, target);
    Method *thunk = method_unmanaged_call_thunk(importer->method, signature);
    if (thunk != NULL) {
        push_node(importer, target);
        return import_call_to(importer, thunk, false);
    }
    return emit_native_call(importer, signature->suppresses_transition ? CALL_RUNTIME : CALL_NATIVE, NULL, signature,
                            target);
}

bool import_jump_to_method(Importer *importer) {
    Method *method;
    if (!operand_method(importer, &method))
        return defer_failure(importer);
    Signature *own = importer->signature, *target;
    TRY(callee_signature(importer, method, &target));
    if (importer->depth != 0 || scalar_of(own->result) != scalar_of(target->result) ||
        importer->argument_count != target->parameters.count + target->has_this)
        invalid(importer, "`jmp` needs an empty stack, and a method with the same signature");
    for (uint32_t index = 0; index < importer->argument_count; index++)
        TRY(import_variable_access(importer, VARIABLE_LOAD, index));
    importer->prefixes.is_tail = true;
    TRY(import_call_to(importer, method, false));
    return importer->builder.block == NULL || import_return(importer);
}

bool import_function_pointer(Importer *importer) {
    Builder *builder = &importer->builder;
    Method *method;
    if (!operand_method(importer, &method))
        return defer_failure(importer);
    if (importer->prefixes.constrained != NULL &&
        !method_resolve_virtual(importer->prefixes.constrained, method, &method, importer->error))
        return defer_failure(importer);
    Node *receiver = importer->instruction.opcode == IL_LDVIRTFTN ? pop_as(importer, SCALAR_REF) : NULL;
    if (receiver != NULL)
        build_check_null(builder, receiver);
    if (receiver != NULL && needs_dispatch(method))
        push_node(importer, BUILD_HELPER(builder, HELPER_VIRTUAL_ENTRY_POINT, SCALAR_I64, receiver,
                                         build_pointer(builder, method)));
    else if (method->is_hidden && (method->attributes & METHOD_PINVOKE) != 0) // A marshalling stub's twin.
        push_node(importer, emit_native_function(importer, method));
    else
        push_node(importer, build_pointer(builder, (void *)method_entry_point(method)));
    return true;
}

// The method that `ldftn` or `ldvirtftn` named, or NULL if the pointer is not known to be as a delegate needs it.
static Method *delegate_target(Node *pointer) {
    if (pointer->opcode == OP_CALL_RESULT) {
        Node *lookup = node_input(pointer, 0);
        bool is_lookup = lookup->call->kind == CALL_HELPER && lookup->call->helper == HELPER_VIRTUAL_ENTRY_POINT;
        return is_lookup ? (Method *)node_input(lookup, 1)->integer : NULL;
    }
    bool unboxes;
    Method *target =
        node_is_constant(pointer) ? method_from_entry_point((CodeAddress)pointer->integer, &unboxes) : NULL;
    return target != NULL && (method_is_static(target) || !type_has(target->owner, TRAIT_VALUE_TYPE)) ? target : NULL;
}

// The kinds of delegate that C# makes all the time are filled in place, so that the optimizer sees their targets.
static bool import_new_delegate(Importer *importer, Type *type, bool *is_made) {
    Builder *builder = &importer->builder;
    Node *pointer = stack_at(importer, 0)->nodes[0];
    Method *target = delegate_target(pointer), *invoke = type_find_method(type, "Invoke", -1), *thunk = NULL;
    Signature *target_signature, *invoke_signature;
    if (target == NULL || invoke == NULL)
        return true;
    TRY(method_signature(target, &target_signature, importer->error));
    TRY(method_signature(invoke, &invoke_signature, importer->error));
    if (target_signature->parameters.count != invoke_signature->parameters.count)
        return true;
    if (method_is_static(target))
        TRY(method_static_delegate_thunk(target, &thunk, importer->error));

    pop(importer);
    Node *instance = pop_as(importer, SCALAR_REF), *delegate = emit_new_object(importer, type);
    if (thunk != NULL) {
        store_scalar(importer, delegate_field(delegate, "_methodPtrAux"), 0, SCALAR_I64, pointer);
        pointer = build_pointer(builder, (void *)method_entry_point(thunk));
        instance = delegate;
    } else if ((instance->flags & NODE_NOT_NULL) == 0) {
        Choice choice =
            choice_begin(importer, build_compare(builder, CONDITION_EQUAL, instance, build_object(builder, NULL)), 0);
        emit_throw_error(importer, ERROR_ARGUMENT, "Delegate to an instance method cannot have null 'this'.");
        block_start(importer, choice.otherwise);
    }
    store_scalar(importer, delegate_field(delegate, "_target"), 0, SCALAR_REF, instance);
    store_scalar(importer, delegate_field(delegate, "_methodPtr"), 0, SCALAR_I64, pointer);
    push_node(importer, delegate);
    *is_made = true;
    return true;
}

// A string's constructors have no body; the static String.Ctor with the same parameters does the work.
static bool import_new_string(Importer *importer, const Signature *signature) {
    return import_call_to(importer, corelib_overload(known_type(KNOWN_STRING), "Ctor", signature->parameters), false);
}

static void insert_below(Importer *importer, uint32_t argument_count, Value value) {
    push(importer, value);
    for (uint32_t distance = 0; distance < argument_count; distance++)
        *stack_at(importer, distance) = *stack_at(importer, distance + 1);
    *stack_at(importer, argument_count) = value;
}

bool import_new_object(Importer *importer) {
    Method *constructor;
    Signature *signature;
    if (!operand_method(importer, &constructor))
        return defer_failure(importer);
    Type *type = constructor->owner;
    TRY(type_load(type, importer->error));
    TRY(callee_signature(importer, constructor, &signature));
    // As on stock, any method that returns nothing will do, unless the runtime itself makes the type's instances.
    bool is_built_in = type_is_array(type) || type == known_type(KNOWN_STRING) || type_has(type, TRAIT_DELEGATE);
    if (is_built_in ? !text_equals(constructor->name, ".ctor") : signature->result->kind != KIND_VOID)
        return error_set(importer->error, ERROR_INVALID_PROGRAM, "`newobj` names %s, which is no constructor.",
                         method_display_name(importer->arena, constructor));
    if (type_is_array(type)) {
        TRY(array_constructor_factory(constructor, &constructor, importer->error));
        return import_call_to(importer, constructor, false);
    }
    if (type == known_type(KNOWN_STRING))
        return import_new_string(importer, signature);
    if (!signature->has_this || type_has(type, TRAIT_ABSTRACT))
        return error_set(importer->error, ERROR_INVALID_OPERATION, "Instances of abstract classes cannot be created.");
    bool is_made = import_constant_span(importer, constructor, signature);
    if (type_has(type, TRAIT_DELEGATE))
        TRY(import_new_delegate(importer, type, &is_made));
    if (is_made || (!type_has(type, TRAIT_DELEGATE) && exit_before_unseen_call(importer, constructor, false)))
        return true;

    bool is_value = type_has(type, TRAIT_VALUE_TYPE);
    Place place = is_value ? local_place(temporary_for(importer, type)) : (Place){0};
    if (is_value)
        zero_value(importer, place, type);
    Node *receiver = is_value ? place_address(importer, place) : emit_new_object(importer, type);
    // The result waits on the stack, a value type as its memory, where an exit inside the constructor finds it.
    insert_below(importer, signature->parameters.count,
                 is_value ? (Value){type, 0, {receiver}} : scalar_value(receiver));
    insert_below(importer, signature->parameters.count, scalar_value(receiver));
    importer->prefixes.ends_with_call = true;
    TRY(import_call_to(importer, constructor, false));
    if (importer->builder.block != NULL && is_value)
        *stack_at(importer, 0) = borrow_value(importer, place, type);
    return true;
}

bool import_return(Importer *importer) {
    Builder *builder = &importer->builder;
    Type *type = importer->signature->result;
    Value result = type->kind != KIND_VOID ? coerce_value(importer, pop(importer), type) : (Value){0}, buffer = {0};
    if (importer->depth != 0 || builder->block->region != importer->outer_region ||
        (importer->il_blocks != NULL && importer->il_blocks[importer->il_block].handler_clause != NO_CLAUSE))
        invalid(importer, "it returns from inside a protected region or a handler, or with values left on the stack");
    if (importer->return_buffer != NULL)
        TRY(variable_load(importer, importer->return_buffer, &buffer));
    if (importer->native_entry_frame != NULL) {
        emit_native_return(importer, result, buffer.nodes[0]);
        builder->block = NULL;
        return true;
    }

    InlineExit exit = {.block = builder->block};
    uint32_t count = 0;
    if (buffer.nodes[0] != NULL)
        store_value(importer, (Place){.address = buffer.nodes[0], .flags = NODE_NO_BARRIER}, type, result);
    else if (type->kind != KIND_VOID)
        count = append_scalars(importer, result, type, exit.results);
    if (importer->inlinee != NULL)
        LIST_PUSH(importer->arena, importer->inlinee->exits, exit);
    else
        build_node(builder, OP_RETURN, SCALAR_NONE, exit.results, count);
    builder->block = NULL;
    return true;
}
