// Where the way into a block decides the way out, gives that way its own copy of the block, without the test.
#include "jit/opt/duplicate.h"
#include "jit/opt/facts.h"
#include "jit/opt/passes.h"

enum { COLD_BLOCK_COST = 4, WARM_BLOCK_COST = 30, BUDGET_PER_RUN = 600, EVALUATION_DEPTH = 4, UNDECIDED = -2 };

typedef struct {
    Block *from, *block;
    uint32_t edge;
    int way_out;
} Thread;

typedef struct {
    Graph *graph;
    Arena *arena;
    Facts facts;
    LIST_OF(Thread) threads;
    int budget;
    // The edge under study.
    Block *block;
    uint32_t position;
    Place place;
} Threading;

// The value that a node has on arrival, or NULL if the block computes it.
static Node *value_on_arrival(const Threading *threading, Node *node) {
    while (node->block == threading->block && node->opcode == OP_ASSUME)
        node = node_input(node, 0);
    if (node->block != threading->block || node_is_constant(node))
        return node;
    return node->opcode == OP_PHI ? node_input(node, threading->position) : NULL;
}

static bool evaluate(Threading *threading, Node *node, int64_t *bits, int depth);

static bool evaluate_class_operation(Threading *threading, Node *node, int64_t *bits) {
    Node *object = value_on_arrival(threading, node_input(node, 0));
    if (object == NULL)
        return false;
    ClassFact known = facts_class(&threading->facts, threading->place, object);
    if (node->opcode == OP_LOAD_CLASS) {
        *bits = (int64_t)known.type;
        return known.is_exact;
    }
    bool matches = false;
    Error error;
    if (known.type != NULL && !type_check_instance(known.type, node->class_type, &matches, &error))
        return false;
    *bits = matches;
    return matches ? facts_prove_not_null(&threading->facts, threading->place, object)
                   : (known.is_exact && !type_may_claim(known.type, node->class_type)) || node_is_integer(object, 0);
}

static bool evaluate_by_facts(Threading *threading, Node *compare, int64_t *bits) {
    Node *left = value_on_arrival(threading, node_input(compare, 0)),
         *right = value_on_arrival(threading, node_input(compare, 1));
    if (left == NULL || right == NULL || !scalar_is_integer(left->type))
        return false;
    Condition condition = compare->condition;
    Verdict verdict = facts_compare(&threading->facts, threading->place, condition, left, right);
    if (left->type == SCALAR_REF && node_is_integer(right, 0) && node_is_never_null(left) &&
        condition <= CONDITION_NOT_EQUAL)
        verdict = condition == CONDITION_EQUAL ? VERDICT_FALSE : VERDICT_TRUE;
    *bits = verdict == VERDICT_TRUE;
    return verdict != VERDICT_UNKNOWN;
}

static bool evaluate_operation(Threading *threading, Node *node, int64_t *bits, int depth) {
    Node constants[2], *inputs[2], folded = *node;
    folded.inputs = inputs;
    for (uint32_t index = 0; index < node->input_count; index++) {
        constants[index] = (Node){.opcode = OP_CONSTANT, .type = node_input(node, index)->type};
        inputs[index] = &constants[index];
        if (!evaluate(threading, node->inputs[index], &constants[index].integer, depth - 1))
            return false;
    }
    return node_fold(&folded, bits);
}

static bool evaluate(Threading *threading, Node *node, int64_t *bits, int depth) {
    Node *value = value_on_arrival(threading, node);
    if (value != NULL) {
        *bits = value->integer;
        FactSearch search = facts_about(&threading->facts, node_origin(value));
        for (const Fact *fact; (fact = facts_next(&search, threading->place)) != NULL;) {
            *bits = fact->constant;
            if (fact->condition == CONDITION_EQUAL && fact->other == NULL)
                return true;
        }
        return node_is_constant(value);
    }
    if (node->opcode == OP_LOAD_CLASS || node->opcode == OP_IS_INSTANCE)
        return evaluate_class_operation(threading, node, bits);
    if (depth == 0 || !node_is_pure(node) || node->input_count == 0 || node->input_count > 2)
        return false;
    return evaluate_operation(threading, node, bits, depth) ||
           (node->opcode == OP_COMPARE && evaluate_by_facts(threading, node, bits));
}

// The phi whose truth the block's branch tests, or NULL.
static Node *tested_phi(Block *block) {
    Node *condition = node_input(block->last, 0);
    if (condition->opcode == OP_COMPARE && condition->condition <= CONDITION_NOT_EQUAL &&
        node_is_integer(node_input(condition, 1), 0))
        condition = node_input(condition, 0);
    return condition->opcode == OP_PHI && condition->block == block ? condition : NULL;
}

static int find_way_out(Threading *threading) {
    Block *block = threading->block;
    Node *condition = node_input(block->last, 0);
    int64_t bits;
    if (evaluate(threading, condition, &bits, EVALUATION_DEPTH))
        return block->last->opcode == OP_BRANCH ? bits == 0 : (int)MINIMUM((uint32_t)bits, block->successors.count - 1);
    if (block->last->opcode != OP_BRANCH)
        return UNDECIDED;
    Node *value = value_on_arrival(threading, condition);
    if (value != NULL) {
        Verdict verdict = facts_compare(&threading->facts, threading->place, CONDITION_NOT_EQUAL, value, NULL);
        if (verdict == VERDICT_UNKNOWN && value->opcode == OP_COMPARE && scalar_is_integer(node_input(value, 0)->type))
            verdict = facts_compare(&threading->facts, threading->place, value->condition, value->inputs[0],
                                    node_input(value, 1));
        if (verdict != VERDICT_UNKNOWN)
            return verdict == VERDICT_FALSE;
    }
    // Branching on a comparison beats turning it into a number for a phi.
    Node *phi = tested_phi(block);
    bool is_comparison = phi != NULL && node_input(phi, threading->position)->opcode == OP_COMPARE;
    return is_comparison && block_cost(block) <= 2 && !block_is_loop_header(block) ? ALL_SUCCESSORS : UNDECIDED;
}

static bool is_candidate(const Block *block) {
    if (block->predecessors.count < 2 || (block->last->opcode != OP_BRANCH && block->last->opcode != OP_SWITCH) ||
        !block_can_be_duplicated(block))
        return false;
    for (uint32_t edge = 0; edge < block->successors.count; edge++) {
        if (block_successor(block, edge) == block)
            return false;
    }
    return true;
}

// Going round a loop's header must not give the loop a second entry. That is safe for an edge that leaves the loop at
// once, and when the header is a state machine's switch that no edge will reach any more.
static void keep_loop_whole(Threading *threading, const Block *header, uint32_t first) {
    if (threading->threads.count - first == header->predecessors.count)
        return;
    uint32_t kept = first;
    for (uint32_t index = first; index < threading->threads.count; index++) {
        Thread thread = threading->threads.items[index];
        if (!loop_contains(header->loop, block_successor(header, thread.way_out)))
            threading->threads.items[kept++] = thread;
    }
    threading->threads.count = kept;
}

static void study_block(Threading *threading, Block *block) {
    int cost = (int)block_cost(block);
    uint32_t first = threading->threads.count;
    threading->block = block;
    for (uint32_t index = 0; cost <= WARM_BLOCK_COST && index < block->predecessors.count; index++) {
        Block *from = block_predecessor(block, index);
        uint32_t edge = block_successor_index(from, block);
        if (from->last->opcode == OP_ENTER_TRY || edge_predecessor_index(from, edge) != index)
            continue;
        bool is_warm = edge_frequency(from, edge) > MAXIMUM(block->frequency * 0.05F, COLD_FREQUENCY);
        if (cost > COLD_BLOCK_COST && (!is_warm || threading->budget < cost))
            continue;
        threading->position = index;
        threading->place = place_on_edge(from, block);
        int way_out = find_way_out(threading);
        if (way_out != UNDECIDED)
            LIST_PUSH(threading->arena, threading->threads, (Thread){from, block, edge, way_out});
    }
    if (block_is_loop_header(block))
        keep_loop_whole(threading, block, first);
    threading->budget -= cost * (int)(threading->threads.count - first);
    block->mark = threading->threads.count > first ? block->id + 1 : 0;
}

static bool has_candidate(const Graph *graph) {
    FOR_EACH_BLOCK (graph, block) {
        if (is_candidate(block))
            return true;
    }
    return false;
}

bool thread_jumps(Graph *graph) {
    TRY(has_candidate(graph));
    find_loops(graph);
    Arena scratch = {0};
    Threading threading = {
        .graph = graph, .arena = &scratch, .facts = facts_collect(graph, &scratch), .budget = BUDGET_PER_RUN};
    FOR_EACH_BLOCK (graph, block) {
        block->mark = 0;
        if (is_candidate(block))
            study_block(&threading, block);
    }
    if (threading.threads.count > 0) {
        demote_leaving_values(graph, false);
        NodeTable copies = node_table_create(graph, &scratch);
        // Going backwards, a block's copies inherit the shortcuts that its own edges have been given.
        for (uint32_t index = threading.threads.count; index-- > 0;) {
            Thread thread = threading.threads.items[index];
            explain(graph, thread.block->last, REASON_JUMP_THREADED, "%s", "");
            duplicate_on_edge(graph, thread.from, thread.edge, thread.way_out, &copies);
        }
        restore_values(graph);
    }
    arena_release(&scratch);
    return threading.threads.count > 0;
}
