#include "jit/opt/induction.h"

enum { AFFINE_DEPTH = 6, MAXIMUM_COUNTER_STRIDE = 1 << 16 };

#define WIDE_COUNTER_ROOM (INT64_C(1) << 62)

// The input of a sum or difference that is not the invariant step, or NULL.
static Node *stepped_from(const Induction *induction, Node *node) {
    if (node->opcode != OP_ADD && node->opcode != OP_SUBTRACT)
        return NULL;
    if (is_invariant(induction, node_input(node, 1)))
        return node_input(node, 0);
    return node->opcode == OP_ADD && is_invariant(induction, node_input(node, 0)) ? node_input(node, 1) : NULL;
}

static bool is_counter(const Induction *induction, Node *phi) {
    return phi->block == induction->loop->header &&
           stepped_from(induction, loop_next_value(induction->loop, phi)) == phi;
}

static bool is_affine_within(const Induction *induction, Node *value, int depth) {
    if (is_invariant(induction, value))
        return true;
    if (depth-- == 0 || !scalar_is_integer(value->type))
        return false;
    switch (value->opcode) {
    case OP_PHI:
        return is_counter(induction, value);
    case OP_MULTIPLY:
        if (is_invariant(induction, node_input(value, 0)))
            return is_affine_within(induction, node_input(value, 1), depth);
        __attribute__((fallthrough));
    case OP_SHIFT_LEFT:
        return is_invariant(induction, node_input(value, 1)) &&
               is_affine_within(induction, node_input(value, 0), depth);
    case OP_ADD:
    case OP_SUBTRACT:
        return is_affine_within(induction, node_input(value, 0), depth) &&
               is_affine_within(induction, node_input(value, 1), depth);
    case OP_NEGATE:
    case OP_NOT:
    case OP_TRUNCATE:
        return is_affine_within(induction, node_input(value, 0), depth);
    default:
        return false;
    }
}

bool is_affine(const Induction *induction, Node *value) {
    return is_affine_within(induction, value, AFFINE_DEPTH);
}

static Node *step_of(const Induction *induction, Node *phi) {
    Node *next = loop_next_value(induction->loop, phi);
    return node_input(next, node_input(next, 0) == phi ? 1 : 0);
}

static bool evaluate_stride(const Induction *induction, Node *value, uint64_t *stride) {
    *stride = 0;
    if (is_invariant(induction, value))
        return true;
    if (value->opcode == OP_PHI) {
        Node *step = step_of(induction, value);
        *stride = loop_next_value(induction->loop, value)->opcode == OP_ADD ? (uint64_t)step->integer
                                                                            : 0 - (uint64_t)step->integer;
        return node_is_constant(step);
    }
    uint64_t left, right;
    Node *last = node_input(value, value->input_count - 1);
    if (!evaluate_stride(induction, node_input(value, 0), &left) || !evaluate_stride(induction, last, &right))
        return false;
    switch (value->opcode) {
    case OP_ADD:
    case OP_SUBTRACT:
        *stride = value->opcode == OP_ADD ? left + right : left - right;
        return true;
    case OP_MULTIPLY:
    case OP_SHIFT_LEFT:
        *stride = value->opcode == OP_MULTIPLY ? left * (uint64_t)last->integer
                                               : left << (last->integer & (scalar_bits(value->type) - 1));
        return node_is_constant(last);
    default:
        *stride = value->opcode == OP_TRUNCATE ? left : 0 - left;
        return true;
    }
}

bool has_constant_stride(const Induction *induction, Node *value, int64_t *stride) {
    uint64_t bits;
    if (!is_affine(induction, value) || !evaluate_stride(induction, value, &bits))
        return false;
    *stride = value->type == SCALAR_I32 ? (int32_t)bits : (int64_t)bits;
    return true;
}

Node *build_first_value(const Induction *induction, Builder *builder, Node *value) {
    if (!loop_contains(induction->loop, value->block))
        return value;
    if (value->opcode == OP_PHI)
        return loop_entry_value(induction->loop, value);
    Node *copy = node_clone(builder->graph, value);
    for (uint32_t index = 0; index < copy->input_count; index++)
        copy->inputs[index] = build_first_value(induction, builder, copy->inputs[index]);
    node_insert_before(builder->before, copy);
    return copy;
}

Node *build_stride(const Induction *induction, Builder *builder, Node *value) {
    int64_t constant;
    if (has_constant_stride(induction, value, &constant))
        return build_integer(builder, value->type, constant);
    if (value->opcode == OP_PHI) {
        Node *step = build_first_value(induction, builder, step_of(induction, value));
        return loop_next_value(induction->loop, value)->opcode == OP_ADD
                   ? step
                   : build_unary(builder, OP_NEGATE, step->type, step);
    }
    Node *left = node_input(value, 0), *right = node_input(value, value->input_count - 1);
    switch (value->opcode) {
    case OP_ADD:
    case OP_SUBTRACT:
        return build_binary(builder, value->opcode, build_stride(induction, builder, left),
                            build_stride(induction, builder, right));
    case OP_MULTIPLY:
    case OP_SHIFT_LEFT: {
        bool is_swapped = is_invariant(induction, left);
        return build_binary(builder, value->opcode, build_stride(induction, builder, is_swapped ? right : left),
                            build_first_value(induction, builder, is_swapped ? left : right));
    }
    default:
        return build_unary(builder, value->opcode == OP_TRUNCATE ? OP_TRUNCATE : OP_NEGATE, value->type,
                           build_stride(induction, builder, left));
    }
}

bool find_counted_exit(const Induction *induction, Block *block, CountedExit *result) {
    int exit = loop_exit_index(induction->loop, block);
    Node *compare = exit >= 0 ? node_input(block->last, 0) : NULL;
    if (compare == NULL || compare->opcode != OP_COMPARE ||
        (node_input(compare, 0)->type != SCALAR_I32 && compare->inputs[0]->type != SCALAR_I64))
        return false;
    Condition stays = exit == 1 ? compare->condition : condition_negated(compare->condition, SCALAR_I32);
    *result = (CountedExit){block, compare->inputs[0], node_input(compare, 1), stays, 0};
    if (is_invariant(induction, result->counter))
        *result = (CountedExit){block, result->limit, result->counter, condition_swapped(stays), 0};
    if (!is_invariant(induction, result->limit) || !has_constant_stride(induction, result->counter, &result->stride) ||
        result->stride > MAXIMUM_COUNTER_STRIDE || result->stride < -MAXIMUM_COUNTER_STRIDE)
        return false;
    switch (result->stays) {
    case CONDITION_EQUAL:
        return false;
    case CONDITION_NOT_EQUAL:
        return result->counter->type == SCALAR_I64 ? result->stride != 0 : result->stride == 1 || result->stride == -1;
    case CONDITION_LESS:
    case CONDITION_LESS_OR_EQUAL:
    case CONDITION_BELOW:
    case CONDITION_BELOW_OR_EQUAL:
        return result->stride > 0;
    default:
        return result->stride < 0;
    }
}

// The counter must not wrap on its way past the limit.
static Node *build_room_test(Builder *builder, const CountedExit *exit, Node *limit, int64_t overshoot) {
    bool is_unsigned = condition_is_unsigned(exit->stays);
    if (exit->stride > 0)
        return build_compare(builder, is_unsigned ? CONDITION_BELOW_OR_EQUAL : CONDITION_LESS_OR_EQUAL, limit,
                             build_integer(builder, SCALAR_I32, (is_unsigned ? UINT32_MAX : INT32_MAX) - overshoot));
    return build_compare(builder, is_unsigned ? CONDITION_ABOVE_OR_EQUAL : CONDITION_GREATER_OR_EQUAL, limit,
                         build_integer(builder, SCALAR_I32, (is_unsigned ? 0 : INT32_MIN) + overshoot));
}

// A 64-bit counter, or a pointer, is counted only if it starts near its limit, and the limit is far from wrapping.
static Node *build_wide_pass_count(Builder *builder, const CountedExit *exit, Node *low, Node *high, Node **is_valid) {
    int64_t step = exit->stride > 0 ? exit->stride : -exit->stride, overshoot = step - condition_is_strict(exit->stays);
    Node *distance = build_binary(builder, OP_SUBTRACT, high, low), *zero = build_integer(builder, SCALAR_I64, 0);
    *is_valid = build_compare(builder, CONDITION_BELOW, distance, build_integer(builder, SCALAR_I64, INT32_MAX));
    Node *ends;
    if (exit->stays == CONDITION_NOT_EQUAL) {
        ends = build_compare(builder, CONDITION_EQUAL,
                             build_with_constant(builder, OP_REMAINDER_UNSIGNED, distance, step), zero);
    } else {
        // Counting down without a sign, the last step must not pass zero.
        Node *start = exit->stride < 0 && condition_is_unsigned(exit->stays)
                          ? build_with_constant(builder, OP_ADD, low, -overshoot)
                          : low;
        bool is_signed = !condition_is_unsigned(exit->stays);
        ends = build_compare(builder, CONDITION_BELOW,
                             build_with_constant(builder, OP_ADD, start, is_signed ? WIDE_COUNTER_ROOM / 2 : 0),
                             build_integer(builder, SCALAR_I64, WIDE_COUNTER_ROOM));
        distance = build_with_constant(builder, OP_ADD, distance, overshoot);
    }
    *is_valid = build_binary(builder, OP_AND, *is_valid, ends);
    return build_with_constant(builder, OP_DIVIDE_UNSIGNED, distance, step);
}

Node *build_pass_count(const Induction *induction, Builder *builder, const CountedExit *exit, Node **is_valid) {
    Node *first = build_first_value(induction, builder, exit->counter),
         *limit = build_first_value(induction, builder, exit->limit);
    Node *low = exit->stride > 0 ? first : limit, *high = exit->stride > 0 ? limit : first;
    if (exit->counter->type == SCALAR_I64)
        return build_wide_pass_count(builder, exit, low, high, is_valid);
    if (exit->stays == CONDITION_NOT_EQUAL) {
        *is_valid = build_int32(builder, 1);
        return build_unary(builder, OP_ZERO_EXTEND, SCALAR_I64, build_binary(builder, OP_SUBTRACT, high, low));
    }

    int64_t step = exit->stride > 0 ? exit->stride : -exit->stride, overshoot = step - condition_is_strict(exit->stays);
    Opcode extend = condition_is_unsigned(exit->stays) ? OP_ZERO_EXTEND : OP_SIGN_EXTEND;
    Node *distance = build_binary(builder, OP_SUBTRACT, build_unary(builder, extend, SCALAR_I64, high),
                                  build_unary(builder, extend, SCALAR_I64, low));
    distance = build_with_constant(builder, OP_ADD, distance, overshoot);
    *is_valid = build_compare(builder, CONDITION_GREATER_OR_EQUAL, distance, build_integer(builder, SCALAR_I64, 0));
    if (overshoot > 0)
        *is_valid = build_binary(builder, OP_AND, *is_valid, build_room_test(builder, exit, limit, overshoot));
    return build_with_constant(builder, OP_DIVIDE_UNSIGNED, distance, step);
}
