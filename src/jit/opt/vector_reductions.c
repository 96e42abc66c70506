#include "jit/opt/vector_reductions.h"

#include "jit/ir/extremes.h"

// How partial results are merged.
typedef struct {
    Opcode opcode;
    Condition keeps_first; // Of a select.
} Merge;

static Opcode merging_opcode(const Node *step) {
    return step->opcode == OP_SUBTRACT ? OP_ADD : step->opcode;
}

static bool find_merge(Node *step, Merge *merge) {
    *merge = (Merge){.opcode = merging_opcode(step)};
    if (step->opcode == OP_SELECT)
        return select_is_extremum(step, &merge->keeps_first);
    return merge->opcode == OP_ADD || merge->opcode == OP_AND || merge->opcode == OP_OR || merge->opcode == OP_XOR;
}

static bool carries_on(const uint32_t *uses, Node *step, const Node *value, Merge *merge) {
    TRY((step->type == SCALAR_I32 || step->type == SCALAR_I64) && find_merge(step, merge));
    bool is_left = node_input(step, step->input_count - 2) == value;
    TRY(is_left != (node_input(step, step->input_count - 1) == value));
    if (step->opcode == OP_SELECT)
        return uses[value->id] == 2 && uses[node_input(step, 0)->id] == 1;
    return uses[value->id] == 1 && (is_left || step->opcode != OP_SUBTRACT);
}

static bool has_input(Node *user, const Node *value) {
    for (uint32_t index = 0; index < user->input_count; index++) {
        if (node_input(user, index) == value)
            return true;
    }
    return false;
}

static bool has_input_among(Node *user, Node *const *values, uint32_t count) {
    bool has_one = false;
    for (uint32_t index = 0; index < count; index++)
        has_one |= has_input(user, values[index]);
    return has_one;
}

// Whether just so many nodes of the loop are computed from the phi, and no other phi takes one of them.
static bool feeds_only(Node *phi, uint32_t expected) {
    Node *fed[1 + REAL_EXTREME_NODES] = {phi};
    uint32_t count = 1;
    for (Node *node = block_first_ordinary(phi->block); node != NULL; node = node->next) {
        if (has_input_among(node, fed, count)) {
            TRY(count <= expected);
            fed[count++] = node;
        }
    }
    FOR_EACH_PHI (phi->block, other)
        TRY(other == phi || !has_input_among(other, fed, count));
    return count == 1 + expected;
}

// The order of the terms shows in none of these, but for which of several NaNs comes out.
static bool is_real_reduction(Node *phi, Node *step) {
    RealExtreme extreme;
    Condition replaces;
    if (match_real_extreme(step, &extreme))
        return (extreme.left == phi) != (extreme.right == phi) && feeds_only(phi, REAL_EXTREME_NODES);
    return step->opcode == OP_SELECT &&
           is_choice_of_magnitude(node_input(step, 0), node_input(step, 1), node_input(step, 2), &replaces) &&
           has_input(step, phi) && feeds_only(phi, 2);
}

Node *find_reduction(const Loop *loop, const uint32_t *uses, Node *phi) {
    Node *value = phi, *first = NULL, *last = loop_next_value(loop, phi);
    if (scalar_is_float(phi->type))
        return is_real_reduction(phi, last) ? last : NULL;
    Merge wanted = {0}, merge;
    for (Node *node = block_first_ordinary(phi->block); node != NULL; node = node->next) {
        if (!has_input(node, value) || (node->opcode == OP_COMPARE && value != last))
            continue;
        if (value == last || !carries_on(uses, node, value, &merge) ||
            (first != NULL && (merge.opcode != wanted.opcode || merge.keeps_first != wanted.keeps_first)))
            return NULL;
        first = first != NULL ? first : node;
        wanted = merge;
        value = node;
    }
    FOR_EACH_PHI (phi->block, other) {
        if (other != phi && has_input(other, last))
            return NULL;
    }
    return value == last ? first : NULL;
}

// Repeating the first value does no harm to a minimum, a maximum, `and` or `or`. Sums start from zero and add it last.
static bool starts_from_zero(const Node *step) {
    return step->opcode == OP_ADD || step->opcode == OP_SUBTRACT || step->opcode == OP_XOR;
}

void begin_reduction(Vectorizer *vectorizer, Node *phi, const Node *step) {
    FastLoop *fast = &vectorizer->fast;
    Node *first = starts_from_zero(step) ? build_constant(&fast->setup, SCALAR_V256, 0)
                                         : build_broadcast(&fast->setup, loop_entry_value(fast->loop, phi));
    Lanes lanes = {0};
    for (uint32_t part = 0; part < part_count(vectorizer, phi->type); part++)
        lanes.parts[part] = fast_loop_add_phi(fast, first);
    record_lanes(vectorizer, phi, lanes);
}

static Node *merge_lanes(Builder *builder, Mnemonic mnemonic, Scalar type, Lanes lanes, uint32_t parts) {
    Node *merged =
        parts == 2 ? build_vector(builder, mnemonic, SCALAR_V256, lanes.parts[0], lanes.parts[1]) : lanes.parts[0];
    Scalar carrier = type == SCALAR_I32 ? SCALAR_F32 : SCALAR_F64;
    merged = build_vector(builder, mnemonic, SCALAR_V128, merged, build_upper_half(builder, merged));
    merged = build_vector(builder, mnemonic, carrier == SCALAR_F64 ? carrier : SCALAR_V128, merged,
                          build_vector_with(builder, X64_PSHUFD, SCALAR_V128, merged, NULL, 0x0E));
    if (carrier == SCALAR_F32)
        merged = build_vector(builder, mnemonic, carrier, merged,
                              build_vector_with(builder, X64_PSHUFD, SCALAR_V128, merged, NULL, 0x01));
    return build_unary(builder, OP_BIT_CAST, type, merged);
}

static Node *build_extreme(Builder *builder, Node *step, Node *best, Node *lane) {
    RealExtreme extreme;
    if (match_real_extreme(step, &extreme))
        return build_real_extreme(builder, (RealExtreme){extreme.is_maximum, best, lane});
    Condition prefers;
    CHECK(select_is_extremum(step, &prefers) ||
          is_choice_of_magnitude(node_input(step, 0), node_input(step, 1), node_input(step, 2), &prefers));
    return BUILD(builder, OP_SELECT, step->type, build_compare(builder, prefers, lane, best), lane, best);
}

// AVX2 has a minimum and a maximum only for integers of 32 bits.
static Node *choose_among_lanes(FastLoop *fast, Node *step, Lanes lanes) {
    uint32_t per_part = WIDE_VECTOR_BYTES / scalar_size(step->type);
    Node *best = build_lane(&fast->after, lanes.parts[0], step->type, 0);
    for (uint32_t index = 1; index < fast->factor; index++) {
        Node *lane = build_lane(&fast->after, lanes.parts[index / per_part], step->type, index % per_part);
        best = build_extreme(&fast->after, step, best, lane);
    }
    return best;
}

void finish_reduction(Vectorizer *vectorizer, Node *phi, Node *step) {
    FastLoop *fast = &vectorizer->fast;
    Node *last = loop_next_value(fast->loop, phi);
    Lanes accumulators = lanes_of(vectorizer, phi), lanes = lanes_of(vectorizer, last);
    uint32_t parts = part_count(vectorizer, phi->type);
    for (uint32_t part = 0; part < parts; part++)
        accumulators.parts[part]->inputs[1] = lanes.parts[part];
    Opcode merge = merging_opcode(step);
    Mnemonic mnemonic = lane_mnemonic(merge == OP_SELECT ? step : &(Node){.opcode = merge, .type = phi->type});
    Node *result = mnemonic != X64_NONE ? merge_lanes(&fast->after, mnemonic, phi->type, lanes, parts)
                                        : choose_among_lanes(fast, step, lanes);
    if (starts_from_zero(step))
        result = build_binary(&fast->after, merge, result, loop_entry_value(fast->loop, phi));
    node_table_set(&fast->results, last, result);
}
