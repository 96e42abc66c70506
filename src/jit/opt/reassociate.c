// Regroups a loop's chains of one associative integer operation so that the operand which is ready last is used last.
// That shortens the path from one iteration to the next, which is what a loop waits for.
#include "jit/opt/loops.h"
#include "jit/opt/passes.h"

enum { MAXIMUM_CHAIN = 6 };

// A sum, a bitwise operation, or a select that keeps its left operand if that compares so with the right.
typedef struct {
    Opcode opcode;
    Condition keeps_left;
    Node *left, *right;
} Operation;

typedef struct {
    Graph *graph;
    const Loop *loop;
    const uint32_t *uses;
    uint32_t counted_nodes;
    NodeTable delays; // How many operations after the iteration's start a value is ready; 0 if it need not wait.
} Regrouper;

// Sums of 64 bits are left alone: see simplify.h.
static bool match_operation(Node *node, Operation *operation) {
    if (node->type != SCALAR_I32 && (node->type != SCALAR_I64 || node->opcode == OP_ADD))
        return false;
    if (node->opcode == OP_SELECT) {
        *operation = (Operation){.opcode = OP_SELECT, .left = node_input(node, 1), .right = node_input(node, 2)};
        return select_is_extremum(node, &operation->keeps_left);
    }
    if (node->opcode != OP_ADD && node->opcode != OP_AND && node->opcode != OP_OR && node->opcode != OP_XOR)
        return false;
    *operation = (Operation){.opcode = node->opcode, .left = node_input(node, 0), .right = node_input(node, 1)};
    return true;
}

static uintptr_t delay_of(const Regrouper *regrouper, const Node *node) {
    return loop_contains(regrouper->loop, node->block) ? (uintptr_t)node_table_get(&regrouper->delays, node) : 0;
}

// A counter runs ahead of the rest of the loop, so nothing waits for it.
static bool is_recurrence(const Loop *loop, Node *phi) {
    int64_t step;
    Node *next = loop_next_value(loop, phi);
    return !node_has_constant(next, OP_ADD, &step) || node_input(next, 0) != phi;
}

static Node *note_delay(Regrouper *regrouper, Node *node) {
    uintptr_t delay = 0;
    if (node->opcode == OP_PHI && node->block == regrouper->loop->header) {
        delay = is_recurrence(regrouper->loop, node);
    } else {
        for (uint32_t index = 0; index < node->input_count; index++)
            delay = MAXIMUM(delay, delay_of(regrouper, node_input(node, index)));
        delay += delay > 0;
    }
    node_table_set(&regrouper->delays, node, (void *)delay);
    return node;
}

static Node *build_operation(Regrouper *regrouper, Builder *builder, Operation operation) {
    if (operation.opcode != OP_SELECT)
        return note_delay(regrouper, build_binary(builder, operation.opcode, operation.left, operation.right));
    Node *compare =
        note_delay(regrouper, build_compare(builder, operation.keeps_left, operation.left, operation.right));
    return note_delay(regrouper,
                      BUILD(builder, OP_SELECT, operation.left->type, compare, operation.left, operation.right));
}

// Whether `inner` is more of the same operation, and serves only `outer`.
static bool continues_chain(const Regrouper *regrouper, const Operation *outer, Node *inner, Operation *operation) {
    bool is_private =
        inner->id >= regrouper->counted_nodes || regrouper->uses[inner->id] == (outer->opcode == OP_SELECT ? 2U : 1U);
    return is_private && match_operation(inner, operation) && operation->opcode == outer->opcode &&
           operation->keeps_left == outer->keeps_left;
}

static void put_later_left(const Regrouper *regrouper, Operation *operation) {
    Node *left = operation->left;
    if (delay_of(regrouper, left) < delay_of(regrouper, operation->right)) {
        operation->left = operation->right;
        operation->right = left;
    }
}

// Turns (late op b) op c into late op (b op c). Returns NULL if that gains nothing.
static Node *regroup(Regrouper *regrouper, Builder *builder, Operation outer, int depth) {
    Operation inner;
    put_later_left(regrouper, &outer);
    if (depth == 0 || outer.left->block != builder->block || !continues_chain(regrouper, &outer, outer.left, &inner))
        return NULL;
    put_later_left(regrouper, &inner);
    if (delay_of(regrouper, inner.left) <= MAXIMUM(delay_of(regrouper, inner.right), delay_of(regrouper, outer.right)))
        return NULL;
    outer.left = inner.right;
    Node *early = regroup(regrouper, builder, outer, depth - 1);
    inner.right = early != NULL ? early : build_operation(regrouper, builder, outer);
    return build_operation(regrouper, builder, inner);
}

// A hash, `x * 31 + y`, takes two steps from x as `(x << 5) + (y - x)`, where it took four. In between nothing points
// where y does, so y must be known not to be an address.
static Node *regroup_hash_step(Regrouper *regrouper, Builder *builder, Node *sum, uint32_t side) {
    Node *product = node_input(sum, side), *added = node_input(sum, 1 - side);
    int64_t factor;
    if (!node_has_constant(product, OP_MULTIPLY, &factor) || factor < 15 || factor > INT32_MAX ||
        product->id >= regrouper->counted_nodes || regrouper->uses[product->id] != 1)
        return NULL;
    Node *hash = node_input(product, 0);
    int64_t power = (factor & 2) != 0 ? factor + 1 : factor - 1;
    bool is_number = sum->type == SCALAR_I32 || added->opcode == OP_SIGN_EXTEND || added->opcode == OP_ZERO_EXTEND ||
                     flows_through_phis(hash, sum, MAXIMUM_CHAIN);
    if ((power & (power - 1)) != 0 || !is_number || delay_of(regrouper, hash) == 0 ||
        delay_of(regrouper, added) > delay_of(regrouper, hash))
        return NULL;
    Node *shifted = note_delay(regrouper, build_with_constant(builder, OP_SHIFT_LEFT, hash, __builtin_ctzll(power)));
    Node *rest = note_delay(regrouper, build_binary(builder, power > factor ? OP_SUBTRACT : OP_ADD, added, hash));
    return build_binary(builder, OP_ADD, shifted, rest);
}

static Node *find_better_form(Regrouper *regrouper, Node *node) {
    Builder builder = builder_before(regrouper->graph, node);
    for (uint32_t side = 0; side < 2 && node->opcode == OP_ADD; side++) {
        Node *step = regroup_hash_step(regrouper, &builder, node, side);
        if (step != NULL)
            return step;
    }
    Operation operation;
    return match_operation(node, &operation) ? regroup(regrouper, &builder, operation, MAXIMUM_CHAIN) : NULL;
}

static bool regroup_in_block(Regrouper *regrouper, Block *block) {
    bool changed = false;
    FOR_EACH_NODE (block, node) {
        note_delay(regrouper, node);
        Node *regrouped = find_better_form(regrouper, node);
        if (regrouped == NULL)
            continue;
        explain(regrouper->graph, node, REASON_OPERATIONS_REGROUPED, "%s", "");
        // The node takes on the new form, and so keeps its count of uses.
        for (uint32_t index = 0; index < node->input_count; index++)
            node->inputs[index] = regrouped->inputs[index];
        node_remove(regrouped);
        note_delay(regrouper, node);
        changed = true;
    }
    return changed;
}

bool reassociate(Graph *graph) {
    LoopForest forest = find_canonical_loops(graph);
    Arena scratch = {0};
    Regrouper regrouper = {graph, NULL, count_uses(graph, &scratch), graph->node_count,
                           node_table_create(graph, &scratch)};
    bool changed = false;
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        const Loop *loop = regrouper.loop = forest.loops.items[index];
        for (uint32_t position = 0; loop_is_worth_tuning(loop) && position < loop->blocks.count; position++)
            changed |= regroup_in_block(&regrouper, loop->blocks.items[position]);
    }
    arena_release(&scratch);
    return changed;
}
