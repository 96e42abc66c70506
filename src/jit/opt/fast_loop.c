#include "jit/opt/fast_loop.h"

#define UNLIKELY_SHARE 0.02F
// Each multiplies the code of its loop, and needs a table as large as the graph.
enum { MAXIMUM_FAST_LOOPS = 48 };

bool loop_is_simple(const Loop *loop) {
    CountedExit exit;
    return loop->blocks.count == 1 && (loop->header->last->flags & NODE_IN_FALLBACK) == 0 &&
           loop->header->frequency >= 0.5F && find_counted_exit(&(Induction){.loop = loop}, loop->header, &exit);
}

static void route_uses_through_exits(Graph *graph) {
    Arena scratch = {0};
    NodeTable exit_phis = node_table_create(graph, &scratch);
    uint32_t first_new_id = graph->node_count;
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            for (uint32_t index = 0; node->id < first_new_id && index < node->input_count; index++) {
                Node *value = node_input(node, index);
                if (value->block->mark == 0 || value->block == block)
                    continue;
                if (node_table_get(&exit_phis, value) == NULL) {
                    Node *phi = block_add_phi(graph, simple_loop_exit(value->block->loop), value->type);
                    phi->inputs[0] = value;
                    node_table_set(&exit_phis, value, phi);
                }
                node->inputs[index] = node_table_get(&exit_phis, value);
            }
        }
    }
    arena_release(&scratch);
}

LoopForest find_simple_loops(Graph *graph, bool (*is_wanted)(Graph *, const Loop *)) {
    LoopForest all = find_canonical_loops(graph), simple = {0};
    FOR_EACH_BLOCK (graph, block)
        block->mark = 0;
    for (uint32_t index = 0; index < all.loops.count && simple.loops.count < MAXIMUM_FAST_LOOPS; index++) {
        Loop *loop = all.loops.items[index];
        if (!loop_is_simple(loop) || !is_wanted(graph, loop))
            continue;
        loop->header->mark = 1;
        edge_split(graph, loop->header, (uint32_t)loop_exit_index(loop, loop->header));
        LIST_PUSH(graph->arena, simple.loops, loop);
    }
    if (simple.loops.count > 0)
        route_uses_through_exits(graph);
    return simple;
}

// A block that nothing reaches yet, with a jump that leads nowhere yet.
static Builder begin_block(const FastLoop *fast, float frequency) {
    Block *block = block_create(fast->graph, fast->loop->header->region, frequency);
    Builder builder = builder_at_end(fast->graph, fast->loop->header);
    builder.block = block;
    builder.before = NULL;
    builder.before = BUILD_LEAF(&builder, OP_JUMP, SCALAR_NONE);
    return builder;
}

void fast_loop_begin(FastLoop *fast, Graph *graph, Arena *arena, Loop *loop, uint32_t factor, bool leaves_one) {
    *fast = (FastLoop){.graph = graph,
                       .loop = loop,
                       .induction = {.loop = loop},
                       .factor = factor,
                       .results = node_table_create(graph, arena)};
    CHECK(find_counted_exit(&fast->induction, loop->header, &fast->exit));
    float entries = loop->preheader->frequency;
    fast->tests = begin_block(fast, entries);
    fast->setup = begin_block(fast, entries);
    fast->body = begin_block(fast, loop->header->frequency);
    fast->after = begin_block(fast, entries);

    Node *is_valid;
    Node *passes = build_pass_count(&fast->induction, &fast->tests, &fast->exit, &is_valid);
    fast->total = build_with_constant(&fast->tests, OP_ADD, passes, leaves_one ? 0 : 1);
    fast_loop_require(fast, is_valid);
    fast_loop_require(fast, build_compare(&fast->tests, CONDITION_GREATER_OR_EQUAL, fast->total,
                                          build_integer(&fast->tests, SCALAR_I64, factor)));
    fast->finished = build_with_constant(&fast->setup, OP_AND, fast->total, -(int64_t)factor);
    fast->done = fast_loop_add_phi(fast, build_integer(&fast->setup, SCALAR_I64, 0));
}

void fast_loop_require(FastLoop *fast, Node *condition) {
    LIST_PUSH(fast->graph->arena, fast->conditions, condition);
}

Node *fast_loop_add_phi(FastLoop *fast, Node *first) {
    Builder builder = fast->body;
    builder.before = builder.block->first;
    return BUILD(&builder, OP_PHI, first->type, first, first);
}

// An affine value in the iteration whose number, an I64, is given.
static Node *build_value_at(const FastLoop *fast, Builder *builder, Node *value, Node *iteration) {
    Node *first = build_first_value(&fast->induction, builder, value),
         *stride = build_stride(&fast->induction, builder, value);
    if (value->type == SCALAR_I32)
        iteration = build_unary(builder, OP_TRUNCATE, SCALAR_I32, iteration);
    return build_binary(builder, OP_ADD, first, build_binary(builder, OP_MULTIPLY, iteration, stride));
}

static Node *result_of(FastLoop *fast, Node *value) {
    if (!loop_contains(fast->loop, value->block))
        return value;
    Node *result = node_table_get(&fast->results, value);
    return result != NULL ? result
                          : build_value_at(fast, &fast->after, value,
                                           build_with_constant(&fast->after, OP_ADD, fast->finished, -1));
}

static void close_body(FastLoop *fast) {
    Graph *graph = fast->graph;
    Block *body = fast->body.block;
    Node *next = fast->done->inputs[1] = build_with_constant(&fast->body, OP_ADD, fast->done, fast->factor);
    Node *goes_on = build_compare(&fast->body, CONDITION_LESS, next, fast->finished);
    edge_add(graph, fast->setup.block, body);
    edge_add(graph, body, body);
    block_add_side_exit(graph, body, goes_on, fast->after.block,
                        1 - fast->setup.block->frequency / MAXIMUM(body->frequency, 2 * fast->setup.block->frequency));
}

// Gives the original loop a preheader that the fast loop reaches first and each failed test after it.
static Block *build_remainder_entry(FastLoop *fast) {
    Graph *graph = fast->graph;
    Loop *loop = fast->loop;
    Block *remainder = edge_split(graph, loop->preheader, 0);
    edge_redirect(graph, loop->preheader, 0, fast->tests.block);
    edge_add(graph, fast->after.block, remainder);
    Block *tests = fast->tests.block;
    edge_add(graph, tests, fast->setup.block);
    for (uint32_t index = 0; index < fast->conditions.count; index++) {
        Block *next = edge_split(graph, tests, 0);
        block_add_side_exit(graph, tests, fast->conditions.items[index], remainder, 1 - UNLIKELY_SHARE);
        tests = next;
    }
    FOR_EACH_PHI (loop->header, phi) {
        Node *start = block_add_phi(graph, remainder, phi->type);
        start->inputs[0] = result_of(fast, loop_next_value(loop, phi));
        for (uint32_t index = 1; index < start->input_count; index++)
            start->inputs[index] = loop_entry_value(loop, phi);
        node_table_set(&fast->results, start, phi);
    }
    return remainder;
}

void fast_loop_connect(FastLoop *fast, bool leaves_one) {
    Graph *graph = fast->graph;
    Loop *loop = fast->loop;
    Block *exit = simple_loop_exit(loop), *after = fast->after.block;
    Block *remainder = build_remainder_entry(fast);
    close_body(fast);
    if (!leaves_one) {
        FOR_EACH_PHI (exit, phi)
            node_add_input(graph, phi, result_of(fast, node_input(phi, 0)));
        block_add_side_exit(graph, after, build_compare(&fast->after, CONDITION_NOT_EQUAL, fast->finished, fast->total),
                            exit, 0.5F);
    }
    // Only now, since results are worked out from the values that the loop used to start with.
    FOR_EACH_PHI (remainder, start)
        ((Node *)node_table_get(&fast->results, start))->inputs[loop_entry_index(loop)] = start;
    remainder->frequency = after->frequency * 0.5F;
    float trips = (float)fast->factor * 0.5F;
    loop->header->frequency = remainder->frequency * trips;
    loop->header->last->probability = block_successor(loop->header, 0) == exit ? 1 / trips : 1 - 1 / trips;
    loop->header->last->flags |= NODE_IN_FALLBACK;
}
