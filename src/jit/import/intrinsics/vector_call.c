#include "jit/import/intrinsics/vector_call.h"

static Lane lane_of_number(const Type *type) {
    if (type->kind >= KIND_I1 && type->kind <= KIND_R8)
        return (Lane)(type->kind - KIND_I1);
    return type->kind == KIND_NINT ? LANE_I64 : type->kind == KIND_NUINT ? LANE_U64 : NO_LANE;
}

Lane lane_of_type(Type *type) {
    if (type->kind == KIND_POINTER || type->kind == KIND_BYREF)
        return lane_of_number(type->element);
    if (!type_is_struct(type))
        return lane_of_number(type);
    return type->arguments.count != 0 ? lane_of_number(type->arguments.types[0]) : LANE_F32;
}

// SCALAR_NONE unless the type is one vector register of a supported element.
static Scalar vector_scalar_of(Type *type) {
    const Leaf *leaves;
    bool is_vector = type_is_struct(type) && type_has(type, TRAIT_CORELIB) && register_leaves(type, &leaves) == 1 &&
                     leaves[0].scalar >= SCALAR_V128 && lane_of_type(type) != NO_LANE;
    return is_vector ? leaves[0].scalar : SCALAR_NONE;
}

bool vector_call_read(Expansion *expansion, const VectorIntrinsic *intrinsic, VectorCall *call) {
    const Signature *signature = expansion->signature;
    Scalar result = vector_scalar_of(signature->result);
    *call = (VectorCall){.importer = expansion->importer,
                         .builder = expansion->builder,
                         .signature = signature,
                         .intrinsic = intrinsic,
                         .lane = NO_LANE,
                         .size = result,
                         .result = result != SCALAR_NONE ? result : scalar_widened(scalar_of(signature->result)),
                         .count = signature->parameters.count};
    TRY(!signature->has_this && call->count <= COUNT_OF(call->arguments));
    for (uint32_t index = 0; index < call->count; index++) {
        Type *type = signature->parameters.types[index];
        Scalar vector = vector_scalar_of(type);
        TRY(vector != SCALAR_NONE || (!type_is_struct(type) && !type_is_reference(type)));
        call->size = MAXIMUM(call->size, vector);
        if (call->lane == NO_LANE && (vector != SCALAR_NONE || type->kind == KIND_POINTER))
            call->lane = lane_of_type(type);
        call->arguments[index] = node_resolve(stack_at(call->importer, call->count - 1 - index)->nodes[0]);
    }
    if (call->lane == NO_LANE && result != SCALAR_NONE)
        call->lane = lane_of_type(signature->result);
    if (call->lane == NO_LANE && call->count != 0)
        call->lane = lane_of_type(signature->parameters.types[0]);
    return true;
}

void vector_call_finish(const VectorCall *call, Node *result) {
    Type *type = call->signature->result;
    call->importer->depth -= call->count;
    if (type->kind != KIND_VOID)
        push(call->importer, (Value){type_is_struct(type) ? type : NULL,
                                     1 + (call->second_result != NULL),
                                     {result, call->second_result}});
}

int find_vector_intrinsic(const VectorIntrinsic *table, const char *name) {
    for (int index = 0; table[index].name != NULL; index++) {
        if (table[index].name[0] == name[0] && text_equals(table[index].name, name))
            return index;
    }
    return -1;
}
