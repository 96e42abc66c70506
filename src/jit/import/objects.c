// objects.c: allocation, boxing, casts, literals and tokens.
#include "jit/import/importer.h"

#include "code/facts.h"
#include "heap/immortal.h"

static Node *with_exact_class(Node *object, Type *type) {
    object->known_class = type;
    object->flags |= NODE_NOT_NULL | NODE_EXACT_CLASS;
    return object;
}

Node *emit_new_object(Importer *importer, Type *type) {
    Builder *builder = &importer->builder;
    if ((type->flags & TYPE_FLAG_HAS_FINALIZER) != 0)
        return with_exact_class(BUILD_HELPER(builder, HELPER_NEW_OBJECT, SCALAR_REF, build_pointer(builder, type)),
                                type);
    Node *object = BUILD_LEAF(builder, OP_NEW_OBJECT, SCALAR_REF);
    object->class_type = type;
    return with_exact_class(object, type);
}

Node *emit_load_class(Importer *importer, Node *object) {
    object = coerce(importer, object, SCALAR_REF);
    build_check_null(&importer->builder, object);
    if ((object->flags & NODE_EXACT_CLASS) != 0)
        return build_pointer(&importer->builder, object->known_class);
    Node *load = BUILD(&importer->builder, OP_LOAD_CLASS, SCALAR_I64, object);
    load->flags = NODE_NOT_NULL;
    return load;
}

Node *emit_lazy_load(Importer *importer, const void *slot, Helper helper, const void *argument, Scalar scalar) {
    Node *load = BUILD_LEAF(&importer->builder, OP_LOAD_LAZY, scalar);
    load->lazy.slot = (uint32_t)(uintptr_t)slot;
    load->lazy.argument = (uint32_t)(uintptr_t)argument;
    load->lazy.helper = helper;
    load->flags = NODE_NOT_NULL;
    return load;
}

Node *emit_type_object(Importer *importer, Type *type) {
    if (importer->is_optimizing)
        return build_object(&importer->builder, fact_type_object(type));
    return emit_lazy_load(importer, &type->state->runtime_type, HELPER_LOAD_TYPE_OBJECT, type, SCALAR_REF);
}

Type *node_represented_type(Node *node) {
    node = node_origin(node);
    if (node->opcode == OP_LOAD_LAZY && node->lazy.helper == HELPER_LOAD_TYPE_OBJECT)
        return (Type *)(uintptr_t)node->lazy.argument;
    if (node_is_constant(node) && node->integer != 0 && node->known_class == known_type(KNOWN_RUNTIME_TYPE))
        return type_from_object((Object *)node->integer);
    return NULL;
}

bool import_literal(Importer *importer) {
    Literal *literal;
    TRY(resolve_literal(importer->method, (uint32_t)importer->instruction.operand, &literal, importer->error));
    if (importer->is_optimizing)
        push_node(importer, build_object(&importer->builder, &fact_literal(literal)->header));
    else
        push_node(importer, emit_lazy_load(importer, literal->slot, HELPER_LOAD_LITERAL, literal, SCALAR_REF));
    return true;
}

// Each of the three handle structs wraps one object.
static void push_handle(Importer *importer, KnownType handle, Node *object) {
    push(importer, (Value){known_type(handle), 1, {object}});
}

bool import_token(Importer *importer) {
    TokenTarget target;
    TRY(resolve_any(importer->method, (uint32_t)importer->instruction.operand, &target, importer->error));
    if (target.type != NULL) {
        TRY(type_load(target.type, importer->error));
        push_handle(importer, KNOWN_RUNTIME_TYPE_HANDLE, emit_type_object(importer, target.type));
        return true;
    }
    bool is_expanded = false;
    if (target.field != NULL)
        TRY(import_field_data_use(importer, target.field, &is_expanded));
    if (is_expanded)
        return true;
    push_node(importer,
              build_pointer(&importer->builder, target.field != NULL ? (void *)target.field : (void *)target.method));
    const char *stub = target.field != NULL ? "System.RuntimeFieldInfoStub" : "System.RuntimeMethodInfoStub";
    TRY(import_call_to(importer, corelib_method(stub, "FromPtr", 1), false));
    push_handle(importer, target.field != NULL ? KNOWN_RUNTIME_FIELD_HANDLE : KNOWN_RUNTIME_METHOD_HANDLE,
                pop_node(importer));
    return true;
}

static Place box_place(Node *box) {
    return (Place){.address = box, .access = {.offset = OBJECT_FIELDS_OFFSET, .alias = ALIAS_FIELD}};
}

static Place nullable_value_place(Place nullable, const Type *type) {
    nullable.access.offset += (int32_t)type->nullable_value_offset;
    return nullable;
}

bool emit_box(Importer *importer, Value value, Type *type, Node **result) {
    value = coerce_value(importer, value, type);
    if (type_has(type, TRAIT_BYREF_LIKE)) {
        // Generic code that allows ref structs may hold such a box on a path that it never takes.
        emit_throw_if(importer, build_int32(&importer->builder, 1), ERROR_INVALID_PROGRAM);
        *result = build_object(&importer->builder, NULL);
    } else if (!type_has(type, TRAIT_NULLABLE)) {
        *result = emit_new_object(importer, type);
        store_value(importer, box_place(*result), type, value);
    } else {
        Type *inner = type->arguments.types[0];
        Place nullable = spill_value(importer, value);
        Choice choice = choice_begin(importer, load_scalar(importer, nullable, 0, SCALAR_U8), 0.5F);
        TRY(emit_box(importer, borrow_value(importer, nullable_value_place(nullable, type), inner), inner, result));
        choice_otherwise(importer, &choice, *result);
        *result = choice_end(importer, &choice, build_object(&importer->builder, NULL));
    }
    return true;
}

static bool is_conditional_on_null(IlOpcode opcode) {
    return opcode == IL_BRTRUE || opcode == IL_BRTRUE_S || opcode == IL_BRFALSE || opcode == IL_BRFALSE_S;
}

// Whether the instructions from `offset` only ask if the top of the stack is null, so that 0 or 1 can stand in for it.
static bool is_only_tested_for_null(const Importer *importer, uint32_t offset) {
    IlInstruction next = peek(importer, offset);
    if (next.opcode != IL_LDNULL)
        return is_conditional_on_null(next.opcode);
    IlOpcode comparison = peek(importer, next.next).opcode;
    return comparison == IL_CEQ || comparison == IL_CGT_UN;
}

// Pushes the stand-in, and takes over a following `ldnull`, so that the comparison is one of two int32s.
static void push_null_test(Importer *importer, Node *is_not_null) {
    push_node(importer, is_not_null);
    IlInstruction next = peek(importer, importer->instruction.next);
    if (next.opcode == IL_LDNULL) {
        push_node(importer, build_int32(&importer->builder, 0));
        importer->instruction.next = next.next;
    }
}

static bool peeked_type(Importer *importer, const IlInstruction *instruction, Type **type) {
    TRY(resolve_type(importer->method, (uint32_t)instruction->operand, type, importer->error));
    return type_load(*type, importer->error);
}

// Generic code boxes a value just to test it or to cast it back. Neither needs the box, and a ref struct cannot have
// one.
bool import_box(Importer *importer, Type *type) {
    if (!type_has(type, TRAIT_VALUE_TYPE))
        return true;
    Builder *builder = &importer->builder;
    bool is_nullable = type_has(type, TRAIT_NULLABLE), is_instance = true;
    IlInstruction next = peek(importer, importer->instruction.next);
    Type *target;
    if (next.opcode == IL_ISINST) {
        TRY(peeked_type(importer, &next, &target));
        TRY(type_check_instance(is_nullable ? type->arguments.types[0] : type, target, &is_instance, importer->error));
        importer->instruction.next = next.next;
        next = peek(importer, next.next);
    }
    if (next.opcode == IL_UNBOX_ANY && is_instance) {
        TRY(peeked_type(importer, &next, &target));
        if (target == type || (!is_nullable && type_underlying(target) == type_underlying(type))) {
            importer->instruction.next = next.next;
            Value value = coerce_value(importer, pop(importer), type);
            push(importer, value.leaf_count == 0 ? load_value(importer, address_place(value.nodes[0]), type)
                           : value.type == NULL  ? scalar_value(build_narrow(builder, type->scalar, value.nodes[0]))
                                                 : value);
            return true;
        }
    }
    Value value = coerce_value(importer, pop(importer), type);
    Node *result;
    if (!is_instance) {
        push_node(importer, build_object(builder, NULL));
    } else if (is_only_tested_for_null(importer, next.offset)) {
        if (!is_nullable)
            result = build_int32(builder, 1);
        else
            result = load_scalar(importer,
                                 value.leaf_count == 0 ? address_place(value.nodes[0]) : spill_value(importer, value),
                                 0, SCALAR_U8);
        push_null_test(importer, result);
    } else {
        TRY(emit_box(importer, value, type, &result));
        push_node(importer, result);
    }
    return true;
}

static Node *emit_type_test(Importer *importer, Opcode opcode, Node *object, Type *type) {
    // One comparison decides for an exact type, so there is nothing to learn from a profile.
    bool is_worth_watching = !type_is_exact(type) && !type_has(type, TRAIT_VALUE_TYPE);
    ValueProfile *profile = is_worth_watching ? profile_observe(importer, OP_PROFILE_CLASS, object) : NULL;
    Node *test = BUILD(&importer->builder, opcode, opcode == OP_IS_INSTANCE ? SCALAR_I32 : SCALAR_NONE, object);
    test->class_type = type;
    test->profile = profile;
    return test;
}

static Node *emit_assumption(Importer *importer, Node *object, Type *type, uint16_t flags) {
    if (!importer->is_optimizing || (object->flags & NODE_EXACT_CLASS) != 0)
        return object;
    Node *assumption = BUILD(&importer->builder, OP_ASSUME, SCALAR_REF, object);
    assumption->flags = flags | (object->flags & NODE_NOT_NULL);
    assumption->known_class = type_has(type, TRAIT_NULLABLE) ? type->arguments.types[0] : type;
    if (type_is_reference(type) && type_is_exact(type))
        assumption->flags |= NODE_EXACT_CLASS;
    return assumption;
}

static bool is_null(const Node *node) {
    return node_is_constant(node) && node->integer == 0;
}

// A pattern keeps the result of `isinst` in a variable or on the stack, and then branches on it.
static float probability_of_instance(Importer *importer) {
    IlInstruction next = peek(importer, importer->instruction.next), load = peek(importer, next.next);
    uint32_t stored, loaded;
    if (variable_access(importer, &next, &stored) == VARIABLE_STORE &&
        variable_access(importer, &load, &loaded) == VARIABLE_LOAD && stored == loaded)
        next = peek(importer, load.next);
    else if (next.opcode == IL_DUP)
        next = load;
    if (!is_conditional_on_null(next.opcode) || next.next == importer->body->il_size)
        return 0.5F;
    float taken =
        profile_branch_probability(importer, importer->il_block_at[next.operand], importer->il_block_at[next.next]);
    return next.opcode == IL_BRTRUE || next.opcode == IL_BRTRUE_S ? taken : 1 - taken;
}

void import_is_instance(Importer *importer, Type *type) {
    Builder *builder = &importer->builder;
    Node *object = pop_as(importer, SCALAR_REF);
    bool is_instance = true;
    if (is_null(object) || ((object->flags & NODE_EXACT_CLASS) != 0 && !type_may_claim(object->known_class, type) &&
                            type_check_instance(object->known_class, type, &is_instance, importer->error))) {
        push_node(importer, is_instance ? object : build_object(builder, NULL));
        return;
    }
    Node *test = emit_type_test(importer, OP_IS_INSTANCE, object, type);
    if (is_only_tested_for_null(importer, importer->instruction.next)) {
        push_null_test(importer, test);
    } else if (!importer->is_optimizing) {
        push_node(importer, BUILD(builder, OP_SELECT, SCALAR_REF, test, object, build_object(builder, NULL)));
    } else {
        // As a branch, so that the test for null that usually follows merges with it.
        Choice choice = choice_begin(importer, test, probability_of_instance(importer));
        choice_otherwise(importer, &choice, emit_assumption(importer, object, type, NODE_NOT_NULL));
        push_node(importer, choice_end(importer, &choice, build_object(builder, NULL)));
    }
}

void import_cast(Importer *importer, Type *type) {
    Node *object = pop_as(importer, SCALAR_REF);
    if (!is_null(object) && type != known_type(KNOWN_OBJECT)) {
        emit_type_test(importer, OP_CHECK_CAST, object, type);
        object = emit_assumption(importer, object, type, 0);
    }
    push_node(importer, object);
}

static Place emit_unbox_nullable(Importer *importer, Node *object, Type *type) {
    Builder *builder = &importer->builder;
    Type *inner = type->arguments.types[0];
    // Not a temporary, since `unbox` gives out its address.
    Place nullable = local_place(local_create(importer->graph, type, type->size, type->alignment));
    zero_value(importer, nullable, type);
    emit_type_test(importer, OP_CHECK_CAST, object, type);
    Choice choice =
        choice_begin(importer, build_compare(builder, CONDITION_EQUAL, object, build_object(builder, NULL)), 0.5F);
    choice_otherwise(importer, &choice, NULL);
    store_scalar(importer, nullable, 0, SCALAR_U8, build_int32(builder, 1));
    store_value(importer, nullable_value_place(nullable, type), inner,
                borrow_value(importer, box_place(object), inner));
    choice_end(importer, &choice, NULL);
    return nullable;
}

bool import_unbox(Importer *importer, Type *type, bool gives_address) {
    if (!type_has(type, TRAIT_VALUE_TYPE)) {
        if (gives_address || !type_is_reference(type))
            invalid(importer, "it unboxes to a type that is not a value type");
        import_cast(importer, type);
        return true;
    }
    Node *object = pop_as(importer, SCALAR_REF);
    Place place = box_place(object);
    if (type_has(type, TRAIT_NULLABLE)) {
        place = emit_unbox_nullable(importer, object, type);
    } else {
        build_check_null(&importer->builder, object);
        emit_type_test(importer, OP_CHECK_UNBOX, object, type);
    }
    if (gives_address) {
        Node *address = place_address(importer, place);
        address->flags |= NODE_NOT_NULL;
        push_node(importer, address);
    } else {
        push(importer, load_value(importer, place, type));
    }
    return true;
}

// A TypedReference is an address, then a type handle.
bool import_typed_reference(Importer *importer, Type *type) {
    Builder *builder = &importer->builder;
    Type *reference_type = known_type(KNOWN_TYPED_REFERENCE);
    IlOpcode opcode = importer->instruction.opcode;
    if (opcode == IL_MKREFANY) {
        Node *address = pop_as(importer, SCALAR_I64);
        push(importer, (Value){reference_type, 2, {address, build_pointer(builder, (void *)type_handle(type))}});
        return true;
    }
    Value reference = coerce_value(importer, pop(importer), reference_type);
    if (opcode == IL_REFANYVAL) {
        Node *expected = build_pointer(builder, (void *)type_handle(type));
        emit_throw_if(importer, build_compare(builder, CONDITION_NOT_EQUAL, reference.nodes[1], expected),
                      ERROR_INVALID_CAST);
        push_node(importer, reference.nodes[0]);
        return true;
    }
    push_node(importer, reference.nodes[1]);
    TRY(import_call_to(importer, corelib_method("System.RuntimeTypeHandle", "GetRuntimeTypeFromHandleMaybeNull", 1),
                       false));
    push_handle(importer, KNOWN_RUNTIME_TYPE_HANDLE, pop_node(importer));
    return true;
}
