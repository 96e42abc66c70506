// x86_vectors.c: the builders of x86_builders.h that work on vectors.
#include "jit/import/intrinsics/x86_builders.h"

#include "arch/x64/cpu.h"

enum { LAST_PREDICATE = 31 };

static Type *parameter(const VectorCall *call, uint32_t index) {
    return call->signature->parameters.types[index];
}

bool x86_takes_immediate(const VectorCall *call) {
    if (call->count < 2 || (call->intrinsic->flags & X86_NO_IMMEDIATE) != 0)
        return false;
    return scalar_of(parameter(call, call->count - 1)) == SCALAR_U8;
}

static int immediate_of(const VectorCall *call) {
    return x86_takes_immediate(call) ? (uint8_t)call->arguments[call->count - 1]->integer : call->intrinsic->variant;
}

static VectorForm form_of(const VectorCall *call) {
    bool is_scalar = (call->intrinsic->flags & X86_IS_SCALAR) != 0;
    return (VectorForm){call->intrinsic->mnemonics[call->lane], call->result,
                        is_scalar ? lane_scalar(call->lane) : call->size, immediate_of(call)};
}

static Node *with_first_lane_of(VectorCall *call, Node *rest, Node *first) {
    return build_vector_with(call->builder, call->lane == LANE_F32 ? X64_BLENDPS : X64_BLENDPD, SCALAR_V128, rest,
                             first, 1);
}

Node *x86_instruction(VectorCall *call) {
    uint16_t flags = call->intrinsic->flags;
    uint32_t count = call->count - x86_takes_immediate(call);
    Node *first = call->arguments[0], *last = call->arguments[count - 1];
    Node *inputs[] = {(flags & X86_SWAPS) != 0 ? last : first, (flags & X86_SWAPS) != 0 ? first : last};
    Node *result = build_vector_node(call->builder, form_of(call), inputs, (flags & X86_IS_SCALAR) != 0 ? 2 : count);
    return flags == (X86_SWAPS | X86_IS_SCALAR) ? with_first_lane_of(call, first, result) : result;
}

Node *x86_shift(VectorCall *call) {
    Node *count = call->arguments[1];
    if (count->type == SCALAR_I32)
        count = build_first_lane(call->builder, build_narrow(call->builder, SCALAR_U8, count));
    return build_vector(call->builder, call->intrinsic->mnemonics[call->lane], call->result, call->arguments[0], count);
}

// From an address, it reads only as many lanes as it gives.
Node *x86_conversion(VectorCall *call) {
    static const Scalar by_size[] = {[2] = SCALAR_U16, [4] = SCALAR_F32, [8] = SCALAR_F64, [16] = SCALAR_V128};
    if (parameter(call, 0)->kind == KIND_POINTER) {
        uint32_t count = scalar_size(call->result) / lane_size(lane_of_type(call->signature->result));
        Place place = pointer_place(call->importer, call->arguments[0]);
        Node *loaded = load_scalar(call->importer, place, 0, by_size[(size_t)count * lane_size(call->lane)]);
        call->arguments[0] = build_first_lane(call->builder, loaded);
    }
    return x86_instruction(call);
}

// A scalar one overwrites its first factor, whose other lanes it keeps; a packed one its addend, as a sum in a loop
// does.
Node *x86_multiply_add(VectorCall *call) {
    Node *const *arguments = call->arguments, *addend_first[] = {arguments[2], arguments[0], arguments[1]};
    bool is_scalar = (call->intrinsic->flags & X86_IS_SCALAR) != 0;
    return build_vector_node(call->builder, form_of(call), is_scalar ? arguments : addend_first, 3);
}

// Without VEX a blend's mask would have to be in XMM0.
Node *x86_blend_by_mask(VectorCall *call) {
    if (cpu_has(CPU_AVX2))
        return build_vector_node(call->builder, form_of(call), call->arguments, 3);
    Lane lane = call->lane == LANE_F32 ? LANE_I32 : call->lane == LANE_F64 ? LANE_I64 : LANE_I8;
    Node *mask = lanes_compare(call->builder, lane, CONDITION_LESS, call->arguments[2],
                               build_constant(call->builder, call->size, 0));
    return lanes_select(call->builder, mask, call->arguments[1], call->arguments[0]);
}

static Node *refuse_immediate(VectorCall *call) {
    emit_throw_if(call->importer, build_int32(call->builder, 1), ERROR_ARGUMENT_OUT_OF_RANGE);
    return build_constant(call->builder, call->result, 0);
}

Node *x86_compare(VectorCall *call) {
    return immediate_of(call) <= LAST_PREDICATE ? x86_instruction(call) : refuse_immediate(call);
}

Node *x86_test(VectorCall *call) {
    return build_vector_node(call->builder, form_of(call), call->arguments, 2);
}

static uint32_t index_of(const VectorCall *call, Scalar lane) {
    return (uint32_t)immediate_of(call) % (scalar_size(call->size) / scalar_size(lane));
}

Node *x86_extract(VectorCall *call) {
    Scalar lane = lane_scalar(call->lane);
    return build_lane(call->builder, call->arguments[0], lane, index_of(call, lane));
}

Node *x86_insert(VectorCall *call) {
    Scalar lane = lane_scalar(call->lane);
    return call->lane == LANE_F32
               ? x86_instruction(call)
               : build_with_lane(call->builder, call->arguments[0], lane, index_of(call, lane), call->arguments[1]);
}

Node *x86_extract_half(VectorCall *call) {
    return build_lane(call->builder, call->arguments[0], SCALAR_V128, index_of(call, SCALAR_V128));
}

Node *x86_insert_half(VectorCall *call) {
    return build_with_lane(call->builder, call->arguments[0], SCALAR_V128, index_of(call, SCALAR_V128),
                           call->arguments[1]);
}

Node *x86_load_quadword(VectorCall *call) {
    Node *loaded = load_scalar(call->importer, pointer_place(call->importer, call->arguments[1]), 0, SCALAR_F64);
    return build_with_lane(call->builder, call->arguments[0], SCALAR_F64, index_of(call, SCALAR_F64), loaded);
}

Node *x86_store_part(VectorCall *call) {
    Scalar part = (call->intrinsic->flags & X86_IS_SCALAR) != 0 ? lane_scalar(call->lane) : SCALAR_F64;
    Node *value = build_lane(call->builder, call->arguments[1], part, index_of(call, part));
    store_scalar(call->importer, pointer_place(call->importer, call->arguments[0]), 0, part, value);
    return value;
}

Node *x86_move_scalar(VectorCall *call) {
    return call->count == 1 ? build_scalar_vector(call)
                            : with_first_lane_of(call, call->arguments[0], call->arguments[1]);
}

Node *x86_broadcast(VectorCall *call) {
    Node *value = call->arguments[0];
    if (parameter(call, 0)->kind == KIND_POINTER)
        value = load_scalar(call->importer, pointer_place(call->importer, value), 0, lane_scalar(call->lane));
    return build_splat(call->builder, call->result, lane_size(call->lane), value);
}

Node *x86_broadcast_half(VectorCall *call) {
    Node *half = load_scalar(call->importer, pointer_place(call->importer, call->arguments[0]), 0, SCALAR_V128);
    return lanes_concatenate(call->builder, half, half);
}

Node *x86_from_number(VectorCall *call) {
    Scalar lane = lane_scalar(call->lane);
    Node *value = call->arguments[1];
    if (value->type == SCALAR_V128)
        value = build_resized(call->builder, lane == SCALAR_F32 ? SCALAR_F64 : SCALAR_F32, value);
    value =
        build_unary(call->builder, scalar_is_float(value->type) ? OP_FLOAT_TO_FLOAT : OP_INTEGER_TO_FLOAT, lane, value);
    return build_with_lane(call->builder, call->arguments[0], lane, 0, value);
}

Node *x86_to_integer(VectorCall *call) {
    Node *value = build_lane(call->builder, call->arguments[0], lane_scalar(call->lane), 0);
    if (!lane_is_float(call->lane))
        return value;
    if (call->intrinsic->variant != 0)
        value = BUILD(call->builder, OP_ROUND, value->type, value);
    return BUILD(call->builder, OP_FLOAT_TO_INTEGER_NATIVE, call->result, value);
}

Node *x86_compare_first_lanes(VectorCall *call) {
    Node *left = build_resized(call->builder, lane_scalar(call->lane), call->arguments[0]);
    Node *right = build_resized(call->builder, lane_scalar(call->lane), call->arguments[1]);
    return build_compare(call->builder, (Condition)call->intrinsic->variant, left, right);
}

static VectorForm access_form(const VectorCall *call, Mnemonic mnemonic) {
    bool gives_nothing = call->signature->result->kind == KIND_VOID;
    return (VectorForm){mnemonic, gives_nothing ? SCALAR_NONE : call->result,
                        call->size != SCALAR_NONE ? call->size : SCALAR_I32, NO_IMMEDIATE};
}

// An address of no type, or none at all, has the row's first instruction.
Node *x86_access(VectorCall *call) {
    Mnemonic mnemonic = call->intrinsic->mnemonics[call->lane != NO_LANE ? call->lane : 0];
    return build_vector_access(call->builder, access_form(call, mnemonic), call->arguments, call->count);
}

Node *x86_store_past_cache(VectorCall *call) {
    VectorForm form = access_form(call, call->size != SCALAR_NONE ? X64_MOVNTPS : X64_MOVNTI);
    form.size = call->arguments[1]->type;
    return build_vector_access(call->builder, form, call->arguments, 2);
}

Node *x86_masked_store_bytes(VectorCall *call) {
    Node *inputs[] = {call->arguments[2], call->arguments[1], call->arguments[0]};
    return build_vector_access(call->builder, access_form(call, X64_MASKMOVDQU), inputs, COUNT_OF(inputs));
}

// Takes (address, indices, scale), or (kept lanes, address, indices, mask, scale).
Node *x86_gather(VectorCall *call) {
    uint32_t scale = (uint32_t)immediate_of(call), first = call->count == 5;
    if (scale != 1 && scale != 2 && scale != 4 && scale != 8)
        return refuse_immediate(call);
    bool has_wide_indices = lane_size(lane_of_type(parameter(call, first + 1))) == 8;
    VectorForm form = access_form(call, X64_PGATHERDD + 2 * has_wide_indices + (lane_size(call->lane) == 8));
    form.immediate = __builtin_ctz(scale);
    Node *kept = first != 0 ? call->arguments[0] : build_constant(call->builder, call->result, 0);
    Node *mask = first != 0 ? call->arguments[3] : build_constant(call->builder, call->result, -1);
    Node *inputs[] = {call->arguments[first], kept, mask, call->arguments[first + 1]};
    return build_vector_access(call->builder, form, inputs, COUNT_OF(inputs));
}
