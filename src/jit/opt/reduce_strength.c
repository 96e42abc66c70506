// Gives a product that grows by a fixed amount in each iteration a counter of its own, which an addition steps. The
// sums around a 32-bit product join that counter, as in `row * width + column` in a loop over rows.
#include "jit/opt/induction.h"
#include "jit/opt/passes.h"

// Each takes a register for the whole loop.
enum { MAXIMUM_COUNTERS = 3 };

static bool is_slow_product(const Induction *induction, Node *node) {
    int64_t factor = 0;
    bool is_one_addition = node_has_constant(node, OP_MULTIPLY, &factor) && (factor == 3 || factor == 5 || factor == 9);
    return node->opcode == OP_MULTIPLY && !is_one_addition && !is_invariant(induction, node) &&
           is_affine(induction, node);
}

// A constant stays outside, where an address can absorb it. So does anything added to 64 bits: it may be a pointer.
static Node *widest_sum(const Induction *induction, Node *value, const uint32_t *uses) {
    for (Node *node = value->next; node != NULL && value->type == SCALAR_I32 && uses[value->id] == 1;
         node = node->next) {
        bool is_sum = node->opcode == OP_ADD || node->opcode == OP_SUBTRACT;
        if (!is_sum || (node_input(node, 0) != value && node_input(node, 1) != value))
            continue;
        if (node_is_constant(node->inputs[1]) || !is_affine(induction, node))
            break;
        value = node;
    }
    return value;
}

static void add_counter(Graph *graph, const Induction *induction, Node *value) {
    const Loop *loop = induction->loop;
    Builder before = builder_at_end(graph, loop->preheader), bottom = builder_at_end(graph, loop->latch);
    Node *first = build_first_value(induction, &before, value), *stride = build_stride(induction, &before, value);
    Node *counter = block_add_phi(graph, loop->header, value->type);
    counter->inputs[loop_entry_index(loop)] = first;
    counter->inputs[1 - loop_entry_index(loop)] = build_binary(&bottom, OP_ADD, counter, stride);
    explain(graph, value, REASON_STRENGTH_REDUCED, "%s", "");
    node_replace(value, counter);
}

static bool reduce_in_loop(Graph *graph, const Loop *loop, const uint32_t *uses) {
    const Induction induction = {.loop = loop};
    Node *chosen[MAXIMUM_COUNTERS];
    uint32_t count = 0;
    for (uint32_t index = 0; index < loop->blocks.count; index++) {
        const Block *block = loop->blocks.items[index];
        for (Node *node = block->first; node != NULL && count < MAXIMUM_COUNTERS; node = node->next) {
            if (block->frequency * 2 >= loop->header->frequency && is_slow_product(&induction, node))
                chosen[count++] = widest_sum(&induction, node, uses);
        }
    }
    for (uint32_t index = 0; index < count; index++) {
        if (chosen[index]->block != NULL)
            add_counter(graph, &induction, chosen[index]);
    }
    return count > 0;
}

bool reduce_strength(Graph *graph) {
    LoopForest forest = find_canonical_loops(graph);
    Arena scratch = {0};
    const uint32_t *uses = count_uses(graph, &scratch);
    bool changed = false;
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        const Loop *loop = forest.loops.items[index];
        if (loop_is_worth_tuning(loop) && loop_expected_trips(loop) >= 4)
            changed |= reduce_in_loop(graph, loop, uses);
    }
    arena_release(&scratch);
    return changed;
}
