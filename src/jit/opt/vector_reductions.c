#include "jit/opt/vector_reductions.h"

// How partial results are merged.
typedef struct {
    Opcode opcode;
    Condition keeps_first; // Of a select.
} Merge;

static bool find_merge(Node *step, Merge *merge) {
    *merge = (Merge){.opcode = step->opcode == OP_SUBTRACT ? OP_ADD : step->opcode};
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

Node *find_reduction(const Loop *loop, const uint32_t *uses, Node *phi) {
    Node *value = phi, *first = NULL, *last = loop_next_value(loop, phi);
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

// AVX2 has no minimum or maximum of 64 bits.
static Node *choose_among_lanes(Builder *builder, Condition keeps_first, Lanes lanes, uint32_t count) {
    enum { LANES_PER_PART = 4 };
    Node *best = build_lane(builder, lanes.parts[0], SCALAR_I64, 0);
    for (uint32_t index = 1; index < count; index++) {
        Node *lane = build_lane(builder, lanes.parts[index / LANES_PER_PART], SCALAR_I64, index % LANES_PER_PART);
        best = BUILD(builder, OP_SELECT, SCALAR_I64, build_compare(builder, keeps_first, best, lane), best, lane);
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
    Merge merge;
    CHECK(find_merge(step, &merge));
    Mnemonic mnemonic =
        lane_mnemonic(merge.opcode == OP_SELECT ? step : &(Node){.opcode = merge.opcode, .type = phi->type});
    Node *result = mnemonic != X64_NONE ? merge_lanes(&fast->after, mnemonic, phi->type, lanes, parts)
                                        : choose_among_lanes(&fast->after, merge.keeps_first, lanes, fast->factor);
    if (starts_from_zero(step))
        result = build_binary(&fast->after, merge.opcode, result, loop_entry_value(fast->loop, phi));
    node_table_set(&fast->results, last, result);
}
