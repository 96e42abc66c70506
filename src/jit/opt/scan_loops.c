// Speeds up a counted loop whose iterations mostly do nothing but compare an element: a search, or a pass over the few
// elements that matter. At the top of the loop one vector comparison finds how many such iterations come next, and the
// counters jump past them. The iteration that they stop at runs as it always did.
#include "arch/x64/cpu.h"
#include "jit/ir/vectors.h"
#include "jit/opt/induction.h"
#include "jit/opt/passes.h"

#include <math.h>

#define LEAST_IDLE_SHARE 0.9F
#define USUALLY 0.95F

typedef struct {
    Graph *graph;
    Induction induction;
    CountedExit exit;
    uint32_t idle_way; // The header's edge to the latch.
    Condition stops;   // The iteration is not idle if `element` compares so with `other`.
    Node *element, *other;
    bool compares_two_elements;
    int32_t lanes;
    Block *rest; // Of the old header, after the jump.
} Scan;

static bool is_element(const Scan *scan, Node *load) {
    int64_t stride;
    if (load->opcode != OP_LOAD || load->block != scan->induction.loop->header || load->type != SCALAR_I32)
        return false;
    Node *address = node_input(load, 0);
    return address->opcode == OP_ELEMENT_ADDRESS && address->memory.scale == scalar_size(load->memory.scalar) &&
           is_invariant(&scan->induction, node_input(address, 0)) && node_input(address, 1)->type == SCALAR_I32 &&
           has_constant_stride(&scan->induction, address->inputs[1], &stride) && stride == 1;
}

static bool match_comparison(Scan *scan, Node *condition) {
    scan->stops = CONDITION_NOT_EQUAL;
    scan->element = condition;
    if (condition->opcode == OP_COMPARE) {
        bool is_swapped = !is_element(scan, node_input(condition, 0));
        scan->stops = is_swapped ? condition_swapped(condition->condition) : condition->condition;
        scan->element = node_input(condition, is_swapped);
        scan->other = node_input(condition, !is_swapped);
    }
    TRY(is_element(scan, scan->element));
    Scalar scalar = scan->element->memory.scalar;
    scan->lanes = WIDE_VECTOR_BYTES / (int32_t)scalar_size(scalar);
    scan->stops = scan->idle_way == 0 ? condition_negated(scan->stops, SCALAR_I32) : scan->stops;
    scan->compares_two_elements = scan->other != NULL && is_element(scan, scan->other);
    if (scan->other == NULL || scan->compares_two_elements)
        return scan->other == NULL || scan->other->memory.scalar == scalar;
    // A value that is cut to the element's size can only seem equal too often, which stops the scan early.
    return !loop_contains(scan->induction.loop, scan->other->block) &&
           (scan->stops == CONDITION_EQUAL || scalar == SCALAR_I32 || node_fits(scan->other, scalar));
}

static bool does_nothing(const Block *block) {
    for (const Node *node = block->first; node != block->last; node = node->next) {
        if (!node_is_removable(node))
            return false;
    }
    return true;
}

// What an idle iteration adds to a loop variable.
static bool find_idle_step(const Scan *scan, Node *phi, int64_t *step) {
    const Loop *loop = scan->induction.loop;
    Node *next = loop_next_value(loop, phi);
    if (next->opcode == OP_PHI && next->block == loop->latch)
        next = node_input(next, edge_predecessor_index(loop->header, scan->idle_way));
    *step = 0;
    return next == phi ||
           (phi->type == SCALAR_I32 && node_has_constant(next, OP_ADD, step) && node_input(next, 0) == phi);
}

static bool match_scan(Scan *scan) {
    const Loop *loop = scan->induction.loop;
    Block *header = loop->header;
    TRY(header != loop->latch && header->last->opcode == OP_BRANCH);
    scan->idle_way = header->last->probability >= 0.5F ? 0 : 1;
    TRY(block_successor(header, scan->idle_way) == loop->latch &&
        block_successor(header, 1 - scan->idle_way) != loop->latch);
    TRY(edge_frequency(header, scan->idle_way) >= header->frequency * LEAST_IDLE_SHARE);
    TRY(does_nothing(header) && does_nothing(loop->latch) && match_comparison(scan, node_input(header->last, 0)));
    TRY(find_counted_exit(&scan->induction, loop->latch, &scan->exit));
    int64_t step;
    FOR_EACH_PHI (header, phi)
        TRY(find_idle_step(scan, phi, &step));
    return scan->exit.counter->type == SCALAR_I32 && scan->exit.stride == 1 && scan->exit.stays == CONDITION_LESS &&
           loop_expected_trips(loop) >= 16;
}

// The loop's variables are at hand, and anything else of the loop is computed from them again.
static Node *build_again(const Scan *scan, Builder *builder, Node *value) {
    if (!loop_contains(scan->induction.loop, value->block))
        return value;
    if (value->opcode == OP_PHI)
        return value->inputs[0];
    Node *copy = node_clone(scan->graph, value);
    for (uint32_t index = 0; index < copy->input_count; index++)
        copy->inputs[index] = build_again(scan, builder, copy->inputs[index]);
    node_insert_before(builder->before, copy);
    return copy;
}

// Goes on in a new block if the condition holds.
static void require(const Scan *scan, Builder *builder, Node *condition) {
    Block *tested = builder->block, *next = edge_split(builder->graph, tested, 0);
    block_add_side_exit(builder->graph, tested, condition, scan->rest, USUALLY);
    FOR_EACH_PHI (scan->rest, phi)
        node_add_input(scan->graph, phi, phi->inputs[0]);
    *builder = builder_at_end(builder->graph, next);
}

// Elements beyond the one that ends a search need not exist, but their page does.
static Node *build_vector_of(const Scan *scan, Builder *builder, Node *value) {
    if (value != scan->element && !scan->compares_two_elements) {
        Builder before = builder_at_end(scan->graph, scan->induction.loop->preheader);
        return build_splat(&before, SCALAR_V256, WIDE_VECTOR_BYTES / scan->lanes,
                           value != NULL ? value : build_int32(&before, 0));
    }
    Node *address = build_again(scan, builder, node_input(value, 0));
    Node *start = build_with_constant(builder, OP_ADD, build_unary(builder, OP_TRUNCATE, SCALAR_I32, address),
                                      value->memory.offset);
    Node *fits = build_compare(builder, CONDITION_BELOW_OR_EQUAL,
                               build_with_constant(builder, OP_AND, start, SYSTEM_PAGE_SIZE - 1),
                               build_int32(builder, SYSTEM_PAGE_SIZE - WIDE_VECTOR_BYTES));
    require(scan, builder, fits);
    Node *load = BUILD(builder, OP_LOAD, SCALAR_V256, address);
    load->memory = (MemoryAccess){.offset = value->memory.offset, .scalar = SCALAR_V256};
    return load;
}

// A bit for each byte of the elements that stop the scan.
static Node *build_stop_mask(const Scan *scan, Builder *builder, Node *left, Node *right) {
    Scalar scalar = scan->element->memory.scalar;
    uint32_t size = scalar_size(scalar), form = (uint32_t)__builtin_ctz(size);
    Condition stops = scan->stops;
    if (stops > CONDITION_NOT_EQUAL && (condition_is_unsigned(stops) || scalar == SCALAR_U8 || scalar == SCALAR_U16)) {
        Node *signs = build_repeated_bits(builder, SCALAR_V256, size, INT64_C(1) << (size * 8 - 1));
        left = build_vector(builder, X64_PXOR, SCALAR_V256, left, signs);
        right = build_vector(builder, X64_PXOR, SCALAR_V256, right, signs);
        stops -= condition_is_unsigned(stops) ? CONDITION_BELOW - CONDITION_LESS : 0;
    }
    bool is_inverted = stops != CONDITION_EQUAL && stops != CONDITION_LESS && stops != CONDITION_GREATER;
    stops = is_inverted ? condition_negated(stops, SCALAR_I32) : stops;
    static const Mnemonic equal[] = {X64_PCMPEQB, X64_PCMPEQW, X64_PCMPEQD},
                          greater[] = {X64_PCMPGTB, X64_PCMPGTW, X64_PCMPGTD};
    Node *lanes = build_vector(builder, (stops == CONDITION_EQUAL ? equal : greater)[form], SCALAR_V256,
                               stops == CONDITION_LESS ? right : left, stops == CONDITION_LESS ? left : right);
    Node *mask =
        build_vector_node(builder, (VectorForm){X64_PMOVMSKB, SCALAR_I32, SCALAR_V256, NO_IMMEDIATE}, &lanes, 1);
    return is_inverted ? build_unary(builder, OP_NOT, SCALAR_I32, mask) : mask;
}

// Moves the header's phis into a block of their own, where they take the values of new ones. Returns that block.
static Block *split_header(Graph *graph, Block *header) {
    Block *rest = block_split_before(graph, header->first);
    rest->loop = header->loop;
    FOR_EACH_PHI (rest, phi) {
        Node *copy = node_clone(graph, phi);
        node_append(header, copy);
        phi->inputs[0] = copy;
        phi->input_count = 1;
    }
    Builder builder = builder_at_end(graph, rest);
    builder.block = header;
    builder.before = NULL;
    build_jump(&builder, rest);
    return rest;
}

static Node *build_advanced(Builder *builder, Node *variable, int64_t step, Node *iterations) {
    if (step == 0)
        return variable;
    return build_binary(builder, OP_ADD, variable,
                        step == 1 ? iterations : build_with_constant(builder, OP_MULTIPLY, iterations, step));
}

static void add_scan(Scan *scan) {
    Graph *graph = scan->graph;
    Block *header = scan->induction.loop->header;
    LIST_OF(int64_t) steps = {0};
    FOR_EACH_PHI (header, phi) {
        int64_t step;
        CHECK(find_idle_step(scan, phi, &step));
        LIST_PUSH(graph->arena, steps, step);
    }
    explain(graph, header->last, REASON_LOOP_SCANNED, "%d elements at a time", scan->lanes);
    float finds_none = powf(edge_frequency(header, scan->idle_way) / header->frequency, (float)scan->lanes);
    Block *rest = scan->rest = split_header(graph, header);
    rest->last->probability = scan->idle_way == 0 ? 1 - USUALLY : USUALLY;

    Builder builder = builder_at_end(graph, header);
    Node *counter = build_unary(&builder, OP_SIGN_EXTEND, SCALAR_I64, build_again(scan, &builder, scan->exit.counter));
    Node *limit = build_unary(&builder, OP_SIGN_EXTEND, SCALAR_I64, build_again(scan, &builder, scan->exit.limit));
    Node *last_start = build_with_constant(&builder, OP_ADD, limit, -scan->lanes);
    require(scan, &builder, build_compare(&builder, CONDITION_LESS_OR_EQUAL, counter, last_start));
    Node *elements = build_vector_of(scan, &builder, scan->element);
    Node *mask = build_stop_mask(scan, &builder, elements, build_vector_of(scan, &builder, scan->other));

    Block *tested = builder.block, *found = edge_split(graph, tested, 0);
    block_add_side_exit(graph, tested, mask, header, 1 - finds_none);
    Builder repeat = builder_at_end(graph, edge_split(graph, tested, 1)), stop = builder_at_end(graph, found);
    Node *skipped =
        build_with_constant(&stop, OP_SHIFT_RIGHT_UNSIGNED, build_unary(&stop, OP_TRAILING_ZEROS, SCALAR_I32, mask),
                            __builtin_ctz(WIDE_VECTOR_BYTES / scan->lanes));
    const int64_t *step = steps.items;
    FOR_EACH_PHI (rest, phi) {
        Node *variable = phi->inputs[0];
        node_add_input(graph, variable, build_advanced(&repeat, variable, *step, build_int32(&repeat, scan->lanes)));
        phi->inputs[0] = build_advanced(&stop, variable, *step++, skipped);
    }
}

bool scan_loops(Graph *graph) {
    if (!cpu_has(CPU_AVX2))
        return false;
    LoopForest forest = find_canonical_loops(graph);
    bool changed = false;
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        Scan scan = {.graph = graph, .induction = {.loop = forest.loops.items[index]}};
        if (loop_is_worth_tuning(scan.induction.loop) && match_scan(&scan)) {
            add_scan(&scan);
            changed = true;
        }
    }
    return changed;
}
