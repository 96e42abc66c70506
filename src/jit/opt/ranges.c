// Range analysis, on demand: intervals for single values, and proofs that one value stays below another. All of it
// allows for wrapping arithmetic. Each question gets a fixed amount of fuel, so a pass that asks stays linear.
#include "jit/opt/facts.h"
#include "jit/opt/simplify.h"

enum {
    QUESTION_FUEL = 160,
    PHI_FUEL = 300,
    RANGE_DEPTH = 5,
    PROOF_DEPTH = 6,
    MAXIMUM_OPEN_PHIS = 6,
    MAXIMUM_PHI_INPUTS = 8
};

typedef __int128 Wide;

typedef struct {
    Range range;
    int open_depth; // While it is being worked out, its place in the stack of open phis, from 1.
    bool is_known;
} PhiRange;

static Range full_range(Scalar type) {
    return type == SCALAR_I32 ? (Range){INT32_MIN, INT32_MAX} : (Range){INT64_MIN, INT64_MAX};
}

static bool fits(Scalar type, Wide value) {
    return value >= full_range(type).low && value <= full_range(type).high;
}

static Range unless_wrapped(Scalar type, Wide low, Wide high) {
    return fits(type, low) && fits(type, high) ? (Range){(int64_t)low, (int64_t)high} : full_range(type);
}

static Range range_of_scalar(Scalar scalar) {
    switch (scalar) {
    case SCALAR_I8:
        return (Range){INT8_MIN, INT8_MAX};
    case SCALAR_U8:
        return (Range){0, UINT8_MAX};
    case SCALAR_I16:
        return (Range){INT16_MIN, INT16_MAX};
    case SCALAR_U16:
        return (Range){0, UINT16_MAX};
    default:
        return full_range(scalar);
    }
}

static Range joined(Range one, Range other) {
    return (Range){MINIMUM(one.low, other.low), MAXIMUM(one.high, other.high)};
}

static Range range_at(Facts *facts, Place at, Node *value, int depth);

static Range range_of_product(Scalar type, Range left, Range right) {
    Wide corners[] = {(Wide)left.low * right.low, (Wide)left.low * right.high, (Wide)left.high * right.low,
                      (Wide)left.high * right.high};
    return unless_wrapped(type, MINIMUM(MINIMUM(corners[0], corners[1]), MINIMUM(corners[2], corners[3])),
                          MAXIMUM(MAXIMUM(corners[0], corners[1]), MAXIMUM(corners[2], corners[3])));
}

static Range range_of_shift(const Node *node, Range left, Range right) {
    Scalar type = node->type;
    if (right.low != right.high)
        return node->opcode != OP_SHIFT_LEFT && left.low >= 0 ? (Range){0, left.high} : full_range(type);
    int count = (int)right.low & (scalar_bits(type) - 1);
    if (node->opcode == OP_SHIFT_LEFT)
        return unless_wrapped(type, left.low * ((Wide)1 << count), left.high * ((Wide)1 << count));
    if (node->opcode == OP_SHIFT_RIGHT || left.low >= 0 || count == 0)
        return (Range){left.low >> count, left.high >> count};
    return (Range){0, full_range(type).high >> (count - 1)};
}

static Range range_of_division(const Node *node, Range left, Range right) {
    bool is_signed = node->opcode == OP_DIVIDE || node->opcode == OP_REMAINDER;
    if (right.low < 0)
        return node->opcode == OP_REMAINDER && left.low >= 0 ? (Range){0, left.high} : full_range(node->type);
    // The divisor has been checked against zero.
    int64_t least = MAXIMUM(right.low, 1), most = MAXIMUM(right.high, 1);
    if (node->opcode == OP_REMAINDER || node->opcode == OP_REMAINDER_UNSIGNED)
        return (Range){is_signed && left.low < 0 ? 1 - most : 0, most - 1};
    if (!is_signed && left.low < 0)
        return least > 1 ? (Range){0, (int64_t)((2 * (Wide)full_range(node->type).high + 1) / least)}
                         : full_range(node->type);
    return (Range){left.low / (left.low < 0 ? least : most), left.high / (left.high < 0 ? most : least)};
}

static Range range_of_binary(const Node *node, Range left, Range right) {
    Scalar type = node->type;
    switch (node->opcode) {
    case OP_ADD:
        return unless_wrapped(type, (Wide)left.low + right.low, (Wide)left.high + right.high);
    case OP_SUBTRACT:
        return unless_wrapped(type, (Wide)left.low - right.high, (Wide)left.high - right.low);
    case OP_MULTIPLY:
        return range_of_product(type, left, right);
    case OP_AND:
        if (left.low >= 0 && right.low >= 0)
            return (Range){0, MINIMUM(left.high, right.high)};
        return left.low >= 0 ? (Range){0, left.high} : right.low >= 0 ? (Range){0, right.high} : full_range(type);
    case OP_OR:
    case OP_XOR:
        if (left.low < 0 || right.low < 0)
            return full_range(type);
        return (Range){0, (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(left.high | right.high | 1)))};
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_SHIFT_RIGHT_UNSIGNED:
        return range_of_shift(node, left, right);
    default:
        return range_of_division(node, left, right);
    }
}

typedef struct {
    Node *phi;
    int direction; // 1 if the value must not fall, -1 if it must not rise.
    Node *open[MAXIMUM_OPEN_PHIS];
    int open_count;
} Trend;

static Place place_of_input(const Node *phi, uint32_t index) {
    return place_on_edge(block_predecessor(phi->block, index), phi->block);
}

static bool follows_trend(Facts *facts, Trend *trend, Place at, Node *value);

static bool phi_follows_trend(Facts *facts, Trend *trend, Node *phi) {
    for (int index = 0; index < trend->open_count; index++) {
        if (trend->open[index] == phi)
            return true;
    }
    if (trend->open_count == MAXIMUM_OPEN_PHIS || phi->block == trend->phi->block ||
        !block_dominates(trend->phi->block, phi->block))
        return false;
    trend->open[trend->open_count++] = phi;
    bool follows = true;
    for (uint32_t index = 0; follows && index < phi->input_count; index++)
        follows = follows_trend(facts, trend, place_of_input(phi, index), node_operand(phi, index));
    trend->open_count--;
    return follows;
}

// Whether the value is the trend's phi, moved only in the trend's direction and without wrapping.
static bool follows_trend(Facts *facts, Trend *trend, Place at, Node *value) {
    if (value == trend->phi)
        return true;
    if (facts->fuel-- <= 0)
        return false;
    if (value->opcode == OP_PHI)
        return phi_follows_trend(facts, trend, value);
    if (value->opcode == OP_SELECT)
        return follows_trend(facts, trend, at, node_operand(value, 1)) &&
               follows_trend(facts, trend, at, node_operand(value, 2));
    if (value->opcode != OP_ADD && value->opcode != OP_SUBTRACT)
        return false;
    Range step = range_at(facts, at, node_operand(value, 1), 2);
    Wide least = value->opcode == OP_ADD ? step.low : -(Wide)step.high;
    Wide most = value->opcode == OP_ADD ? step.high : -(Wide)step.low;
    if (trend->direction > 0 ? least < 0 : most > 0)
        return false;
    Range start = range_at(facts, at, node_operand(value, 0), 3);
    return fits(value->type, trend->direction > 0 ? start.high + most : start.low + least) &&
           follows_trend(facts, trend, at, node_operand(value, 0));
}

static Range join_phi_inputs(Facts *facts, Node *phi, PhiRange *state) {
    Range result = {INT64_MAX, INT64_MIN};
    bool is_loop = false;
    for (uint32_t index = 0; index < phi->input_count; index++) {
        Place edge = place_of_input(phi, index);
        Node *input = node_operand(phi, index);
        Range range = range_at(facts, edge, input, RANGE_DEPTH - 1);
        if (block_dominates(phi->block, edge.block)) {
            is_loop = true;
            if (follows_trend(facts, &(Trend){.phi = phi, .direction = 1}, edge, input))
                range.low = INT64_MAX;
            else if (follows_trend(facts, &(Trend){.phi = phi, .direction = -1}, edge, input))
                range.high = INT64_MIN;
        }
        result = joined(result, range);
    }
    if (result.low > result.high)
        return full_range(phi->type);
    // What has been found may bound the next value more tightly than nothing did.
    if (is_loop && (result.low > full_range(phi->type).low || result.high < full_range(phi->type).high)) {
        state->range = result;
        Range again = {INT64_MAX, INT64_MIN};
        for (uint32_t index = 0; index < phi->input_count; index++)
            again = joined(again, range_at(facts, place_of_input(phi, index), node_operand(phi, index), 3));
        result = (Range){MAXIMUM(result.low, again.low), MINIMUM(result.high, again.high)};
    }
    return result;
}

// A result is remembered only if it did not lean on a phi that is still being worked out.
static Range range_of_phi(Facts *facts, Node *phi) {
    if (!facts->is_complete || phi->input_count > MAXIMUM_PHI_INPUTS)
        return full_range(phi->type);
    PhiRange *state = node_table_get(&facts->phi_ranges, phi);
    if (state == NULL) {
        state = ARENA_NEW(facts->arena, PhiRange);
        node_table_set(&facts->phi_ranges, phi, state);
    }
    if (state->open_depth != 0)
        facts->oldest_open_phi = MINIMUM(facts->oldest_open_phi, state->open_depth);
    if (state->is_known || state->open_depth != 0)
        return state->range;
    if (facts->phi_depth == MAXIMUM_OPEN_PHIS)
        return full_range(phi->type);

    int outer_fuel = facts->fuel, outer_oldest = facts->oldest_open_phi, depth = ++facts->phi_depth;
    facts->fuel = depth == 1 ? PHI_FUEL : outer_fuel;
    facts->oldest_open_phi = depth;
    *state = (PhiRange){.range = full_range(phi->type), .open_depth = depth};
    Range range = join_phi_inputs(facts, phi, state);
    *state = (PhiRange){.range = range, .is_known = depth == 1 || (facts->oldest_open_phi >= depth && facts->fuel > 0)};
    facts->oldest_open_phi = MINIMUM(facts->oldest_open_phi, outer_oldest);
    facts->fuel = depth == 1 ? outer_fuel : facts->fuel;
    facts->phi_depth--;
    return range;
}

static Range range_of_operation(Facts *facts, Place at, Node *node, int depth) {
    switch (node->opcode) {
    case OP_PHI:
        return range_of_phi(facts, node);
    case OP_NEGATE: {
        Range inner = range_at(facts, at, node_operand(node, 0), depth);
        return unless_wrapped(node->type, -(Wide)inner.high, -(Wide)inner.low);
    }
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_SHIFT_RIGHT_UNSIGNED:
    case OP_DIVIDE:
    case OP_DIVIDE_UNSIGNED:
    case OP_REMAINDER:
    case OP_REMAINDER_UNSIGNED:
        return range_of_binary(node, range_at(facts, at, node_operand(node, 0), depth),
                               range_at(facts, at, node_operand(node, 1), depth));
    case OP_SELECT:
        return joined(range_at(facts, at, node_operand(node, 1), depth),
                      range_at(facts, at, node_operand(node, 2), depth));
    case OP_SIGN_EXTEND:
    case OP_ZERO_EXTEND:
    case OP_TRUNCATE: {
        Range inner = range_at(facts, at, node_operand(node, 0), depth);
        return node->opcode == OP_ZERO_EXTEND && inner.low < 0 ? (Range){0, UINT32_MAX}
                                                               : unless_wrapped(node->type, inner.low, inner.high);
    }
    default:
        return full_range(node->type);
    }
}

static Range range_anywhere(const Facts *facts, const Node *node) {
    const Range *range = node_table_get(&facts->plain_ranges, node);
    return range != NULL ? *range : full_range(node->type);
}

static Range range_by_definition(Facts *facts, Place at, Node *node, int depth) {
    switch (node->opcode) {
    case OP_LENGTH:
        return (Range){0, LONGEST_ARRAY}; // The room above lets a loop step past the end without wrapping.
    case OP_COMPARE:
    case OP_IS_INSTANCE:
        return (Range){0, 1};
    case OP_POPULATION_COUNT:
    case OP_LEADING_ZEROS:
    case OP_TRAILING_ZEROS:
        return (Range){0, scalar_bits(node_input(node, 0)->type)};
    case OP_NARROW:
        return range_of_scalar(node->narrow_to);
    case OP_LOAD:
    case OP_LOAD_LOCAL:
        return range_of_scalar(node->memory.scalar);
    default:
        return depth > 0 && facts->fuel-- > 0 ? range_of_operation(facts, at, node, depth - 1)
                                              : range_anywhere(facts, node);
    }
}

static Range narrowed_by(Range range, Condition condition, Range other) {
    bool is_strict = condition_is_strict(condition);
    Wide low = range.low, high = range.high;
    switch (condition) {
    case CONDITION_EQUAL:
        low = other.low;
        high = other.high;
        break;
    case CONDITION_NOT_EQUAL:
        low += other.low == other.high && other.low == range.low;
        high -= other.low == other.high && other.high == range.high;
        break;
    case CONDITION_BELOW:
    case CONDITION_BELOW_OR_EQUAL:
        low = other.low >= 0 ? 0 : low;
        high = other.low >= 0 ? (Wide)other.high - is_strict : high;
        break;
    case CONDITION_LESS:
    case CONDITION_LESS_OR_EQUAL:
        high = (Wide)other.high - is_strict;
        break;
    case CONDITION_ABOVE:
    case CONDITION_ABOVE_OR_EQUAL:
        low = range.low >= 0 ? (Wide)MAXIMUM(other.low, 0) + is_strict : low;
        break;
    default:
        low = (Wide)other.low + is_strict;
    }
    low = MAXIMUM(low, range.low);
    high = MINIMUM(high, range.high);
    return low <= high ? (Range){(int64_t)low, (int64_t)high} : range;
}

static Range range_at(Facts *facts, Place at, Node *value, int depth) {
    if (node_is_constant(value))
        return (Range){value->integer, value->integer};
    Range range = range_by_definition(facts, at, value, depth);
    FactSearch search = facts_about(facts, value);
    for (const Fact *fact; (fact = facts_next(&search, at)) != NULL;) {
        Range other = {fact->constant, fact->constant};
        if (fact->other != NULL)
            other = depth > 0 && facts->fuel-- > 0
                        ? range_at(facts, at, node_origin(fact->other), MINIMUM(depth - 1, 1))
                        : range_by_definition(facts, at, node_origin(fact->other), 0);
        range = narrowed_by(range, fact->condition, other);
    }
    return range;
}

// One step from what is known of the inputs, with no facts, so each node costs the same.
void range_note_definitions(Facts *facts, Graph *graph) {
    Facts plain = {.arena = facts->arena, .plain_ranges = node_table_create(graph, facts->arena)};
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            if ((node->type != SCALAR_I32 && node->type != SCALAR_I64) || node->input_count == 0)
                continue;
            plain.fuel = 1;
            Range range = range_by_definition(&plain, (Place){.block = block}, node, 1), full = full_range(node->type);
            if (range.low == full.low && range.high == full.high)
                continue;
            Range *kept = ARENA_NEW(facts->arena, Range);
            *kept = range;
            node_table_set(&plain.plain_ranges, node, kept);
        }
    }
    facts->plain_ranges = plain.plain_ranges;
}

Range range_of(Facts *facts, Place at, Node *value) {
    facts->fuel = QUESTION_FUEL;
    return range_at(facts, at, node_origin(value), RANGE_DEPTH);
}

// A claim that left + margin <= right. An induction over a phi assumes the claims that led to it.
typedef struct Claim {
    const struct Claim *outer;
    Node *left, *right;
    Wide margin;
    bool is_assumed;
    int depth;
} Claim;

static bool prove(Facts *facts, Place at, const Claim *outer, Node *left, Wide margin, Node *right);

static Range quick_range(Facts *facts, Place at, Node *value) {
    return range_at(facts, at, value, 3);
}

static bool prove_by_facts(Facts *facts, Place at, const Claim *claim, bool directly) {
    FactSearch search = facts_about(facts, claim->left);
    for (const Fact *fact; (fact = facts_next(&search, at)) != NULL;) {
        Node *bound = fact->other != NULL ? node_origin(fact->other) : NULL;
        Condition condition = fact->condition;
        if (bound == NULL || (bound == claim->right) != directly ||
            (claim->outer != NULL && bound == claim->outer->left))
            continue;
        // Different from a bound that it cannot pass, as in a loop that runs while i != n.
        if (condition == CONDITION_NOT_EQUAL && directly && claim->margin == 1 &&
            prove(facts, at, claim, claim->left, 0, bound))
            return true;
        bool is_unsigned = condition == CONDITION_BELOW || condition == CONDITION_BELOW_OR_EQUAL;
        bool is_strict = condition == CONDITION_BELOW || condition == CONDITION_LESS;
        if (is_unsigned ? quick_range(facts, at, bound).low < 0
                        : !is_strict && condition != CONDITION_LESS_OR_EQUAL && condition != CONDITION_EQUAL)
            continue;
        if (prove(facts, at, claim, bound, claim->margin - is_strict, claim->right))
            return true;
    }
    return false;
}

// Whether the node is `factor` times a positive constant, which goes to `scale`.
static bool is_multiple_of(Node *node, Node *factor, int64_t *scale) {
    if (node_has_constant(node, OP_SHIFT_LEFT, scale) && *scale >= 0 && *scale < 31)
        *scale = INT64_C(1) << *scale;
    else if (!node_has_constant(node, OP_MULTIPLY, scale))
        return false;
    return *scale > 0 && node_operand(node, 0) == factor;
}

// x / d < n if 0 <= x < n * d. A product of a non-negative n can only wrap to something smaller.
static bool prove_quotient(Facts *facts, Place at, const Claim *claim, Node *dividend, int64_t divisor) {
    if (quick_range(facts, at, dividend).low < 0)
        return false;
    FactSearch search = facts_about(facts, dividend);
    for (const Fact *fact; claim->margin <= 1 && (fact = facts_next(&search, at)) != NULL;) {
        int64_t scale;
        if (fact->condition == CONDITION_LESS && fact->other != NULL &&
            is_multiple_of(node_origin(fact->other), claim->right, &scale) && scale <= divisor &&
            quick_range(facts, at, claim->right).low >= 0)
            return true;
    }
    bool shrinks = divisor > 1 && quick_range(facts, at, dividend).low > 0;
    return prove(facts, at, claim, dividend, claim->margin - shrinks, claim->right);
}

static bool prove_by_induction(Facts *facts, Claim *claim) {
    Node *phi = claim->left, *right = claim->right;
    bool is_fixed =
        node_is_constant(right) || (right->block != phi->block && block_dominates(right->block, phi->block));
    if (!facts->is_complete || !is_fixed || phi->input_count > MAXIMUM_PHI_INPUTS)
        return false;
    claim->is_assumed = true;
    bool holds = true;
    for (uint32_t index = 0; holds && index < phi->input_count; index++)
        holds = prove(facts, place_of_input(phi, index), claim, node_operand(phi, index), claim->margin, right);
    claim->is_assumed = false;
    return holds;
}

// A sum that wraps past the top only gets smaller, so an upper bound needs only that it not wrap past the bottom.
static bool prove_sum(Facts *facts, Place at, const Claim *claim) {
    Node *sum = claim->left, *first = node_operand(sum, 0), *second = node_operand(sum, 1);
    Range base = quick_range(facts, at, first), step = quick_range(facts, at, second);
    Wide least = sum->opcode == OP_ADD ? step.low : -(Wide)step.high,
         most = sum->opcode == OP_ADD ? step.high : -(Wide)step.low;
    if (least < 0 && !fits(sum->type, base.low + least))
        return false;
    return prove(facts, at, claim, first, claim->margin + most, claim->right);
}

static bool prove_by_left(Facts *facts, Place at, Claim *claim) {
    Node *left = claim->left;
    int64_t constant;
    switch (left->opcode) {
    case OP_ADD:
    case OP_SUBTRACT:
        return prove_sum(facts, at, claim);
    case OP_DIVIDE:
    case OP_DIVIDE_UNSIGNED:
        return node_has_constant(left, left->opcode, &constant) && constant > 0 &&
               prove_quotient(facts, at, claim, node_operand(left, 0), constant);
    case OP_SHIFT_RIGHT:
    case OP_SHIFT_RIGHT_UNSIGNED:
        return node_has_constant(left, left->opcode, &constant) && constant >= 0 && constant < 31 &&
               prove_quotient(facts, at, claim, node_operand(left, 0), INT64_C(1) << constant);
    case OP_REMAINDER:
    case OP_REMAINDER_UNSIGNED:
        return quick_range(facts, at, node_operand(left, 1)).low >= 0 &&
               prove(facts, at, claim, node_operand(left, 1), claim->margin - 1, claim->right);
    case OP_AND:
        for (uint32_t side = 0; side < 2; side++) {
            Node *mask = node_operand(left, side);
            if (quick_range(facts, at, mask).low >= 0 && prove(facts, at, claim, mask, claim->margin, claim->right))
                return true;
        }
        return false;
    case OP_ZERO_EXTEND:
    case OP_SIGN_EXTEND:
        return (left->opcode == OP_SIGN_EXTEND || quick_range(facts, at, node_operand(left, 0)).low >= 0) &&
               prove(facts, at, claim, node_operand(left, 0), claim->margin, claim->right);
    case OP_TRUNCATE:
        return quick_range(facts, at, node_operand(left, 0)).low >= INT32_MIN &&
               prove(facts, at, claim, node_operand(left, 0), claim->margin, claim->right);
    case OP_PHI:
        return prove_by_induction(facts, claim);
    default:
        return false;
    }
}

// Likewise a lower bound needs only that a sum not wrap past the top.
static bool prove_by_right(Facts *facts, Place at, const Claim *claim) {
    Node *right = claim->right;
    int64_t constant;
    if (right->opcode == OP_ZERO_EXTEND || right->opcode == OP_SIGN_EXTEND)
        return prove(facts, at, claim, claim->left, claim->margin, node_operand(right, 0));
    if (node_has_constant(right, OP_ADD, &constant))
        return (constant < 0 ||
                fits(right->type, (Wide)quick_range(facts, at, node_operand(right, 0)).high + constant)) &&
               prove(facts, at, claim, claim->left, claim->margin - constant, node_operand(right, 0));
    if (right->opcode == OP_SUBTRACT && node_is_constant(claim->left))
        return quick_range(facts, at, node_operand(right, 1)).low >= 0 &&
               prove(facts, at, claim, node_operand(right, 1), claim->margin + claim->left->integer,
                     node_operand(right, 0));
    return false;
}

static bool prove(Facts *facts, Place at, const Claim *outer, Node *left, Wide margin, Node *right) {
    if (left == right)
        return margin <= 0;
    for (const Claim *earlier = outer; earlier != NULL; earlier = earlier->outer) {
        if (earlier->is_assumed && earlier->left == left && earlier->right == right && margin <= earlier->margin)
            return true;
    }
    Claim claim = {outer, left, right, margin, false, outer != NULL ? outer->depth + 1 : 0};
    if (claim.depth > PROOF_DEPTH || facts->fuel-- <= 0)
        return false;
    return prove_by_facts(facts, at, &claim, true) ||
           quick_range(facts, at, left).high + margin <= quick_range(facts, at, right).low ||
           prove_by_left(facts, at, &claim) || prove_by_right(facts, at, &claim) ||
           prove_by_facts(facts, at, &claim, false);
}

bool range_proves_order(Facts *facts, Place at, Node *left, int64_t margin, Node *right) {
    facts->fuel = QUESTION_FUEL;
    return prove(facts, at, NULL, node_origin(left), margin, node_origin(right));
}

bool range_proves_non_negative(Facts *facts, Place at, Node *value) {
    if (range_of(facts, at, value).low >= 0)
        return true;
    Node zero = {.opcode = OP_CONSTANT, .type = value->type, .id = UINT32_MAX};
    return range_proves_order(facts, at, &zero, 0, value);
}

static bool proves(Facts *facts, Place at, Condition condition, Node *left, Node *right) {
    switch (condition) {
    case CONDITION_LESS:
    case CONDITION_LESS_OR_EQUAL:
        return range_proves_order(facts, at, left, condition == CONDITION_LESS, right);
    case CONDITION_BELOW:
    case CONDITION_BELOW_OR_EQUAL:
        return range_proves_non_negative(facts, at, left) &&
               range_proves_order(facts, at, left, condition == CONDITION_BELOW, right);
    case CONDITION_EQUAL:
        return false;
    case CONDITION_NOT_EQUAL: {
        Range one = range_of(facts, at, left), other = range_of(facts, at, right);
        return one.high < other.low || other.high < one.low;
    }
    default:
        return proves(facts, at, condition_swapped(condition), right, left);
    }
}

Verdict range_compare(Facts *facts, Place at, Condition condition, Node *left, Node *right) {
    if (proves(facts, at, condition, left, right))
        return VERDICT_TRUE;
    return proves(facts, at, condition_negated(condition, left->type), left, right) ? VERDICT_FALSE : VERDICT_UNKNOWN;
}
