// verify.c: checks the invariants that graph.h states.
#include "jit/ir/graph.h"

#include <stdio.h>

typedef struct {
    Graph *graph;
    const char *after_pass;
    uint32_t *positions; // By node id: its place in its block, from 1.
    bool *is_listed;     // By block id.
} Verifier;

NO_RETURN static void fail(const Verifier *verifier, const char *what, char prefix, uint32_t id) {
    Graph *graph = verifier->graph;
    fputs(graph_print(graph), stderr);
    fatal("invalid IR in %s after %s: %c%u: %s", method_display_name(graph->arena, graph->method), verifier->after_pass,
          prefix, id, what);
}

#define REQUIRE_OF_NODE(condition) ((condition) ? (void)0 : fail(verifier, #condition, 'v', node->id))
#define REQUIRE_OF_BLOCK(condition) ((condition) ? (void)0 : fail(verifier, #condition, 'b', block->id))

static Scalar register_class(Scalar type) {
    return type == SCALAR_REF ? SCALAR_I64 : type;
}

static bool input_is(const Node *node, uint32_t index, Scalar type) {
    return register_class(node_resolve(node->inputs[index])->type) == register_class(scalar_widened(type));
}

static bool input_is_integer(const Node *node, uint32_t index) {
    return input_is(node, index, SCALAR_I32) || input_is(node, index, SCALAR_I64);
}

static bool inputs_are(const Node *node, uint32_t first, Scalar type) {
    for (uint32_t index = first; index < node->input_count; index++)
        TRY(input_is(node, index, type));
    return true;
}

static bool types_agree(const Node *node) {
    switch (node->opcode) {
    case OP_PHI:
    case OP_ASSUME:
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_NEGATE:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_NOT:
    case OP_SQUARE_ROOT:
    case OP_ABSOLUTE:
    case OP_ROUND:
        return inputs_are(node, 0, node->type);
    case OP_DIVIDE_UNSIGNED:
    case OP_REMAINDER:
    case OP_REMAINDER_UNSIGNED:
    case OP_MULTIPLY_HIGH:
    case OP_MULTIPLY_HIGH_UNSIGNED:
    case OP_BYTE_SWAP:
    case OP_ADD_CHECKED:
    case OP_SUBTRACT_CHECKED:
    case OP_MULTIPLY_CHECKED:
        return inputs_are(node, 0, node->type) && input_is_integer(node, 0);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_SHIFT_RIGHT_UNSIGNED:
    case OP_ROTATE_LEFT:
        return input_is(node, 0, node->type) && input_is(node, 1, SCALAR_I32);
    case OP_COMPARE:
    case OP_CHECK_BOUNDS:
    case OP_CHECK_DIVISION:
        return input_is(node, 1, node_resolve(node->inputs[0])->type);
    case OP_SELECT:
        return input_is(node, 0, SCALAR_I32) && inputs_are(node, 1, node->type);
    case OP_NARROW:
    case OP_SIGN_EXTEND:
    case OP_ZERO_EXTEND:
    case OP_NEW_ARRAY:
    case OP_THROW_IF:
    case OP_BRANCH:
    case OP_SWITCH:
    case OP_END_FILTER:
        return input_is(node, 0, SCALAR_I32);
    case OP_TRUNCATE:
    case OP_STACK_ALLOCATE:
    case OP_OFFSET_ADDRESS:
    case OP_COPY_BLOCK:
    case OP_ZERO_BLOCK:
    case OP_LOAD_CLASS:
    case OP_LENGTH:
    case OP_IS_INSTANCE:
    case OP_CHECK_NULL:
    case OP_CHECK_CAST:
    case OP_CHECK_UNBOX:
    case OP_CHECK_ARRAY_STORE:
    case OP_PROFILE_CLASS:
    case OP_PROFILE_VALUE:
        return inputs_are(node, 0, SCALAR_I64);
    case OP_ELEMENT_ADDRESS:
        return input_is(node, 0, SCALAR_I64) && input_is_integer(node, 1);
    case OP_LOAD:
        return input_is(node, 0, SCALAR_I64) &&
               register_class(node->type) == register_class(scalar_widened(node->memory.scalar));
    case OP_STORE:
    case OP_EXCHANGE:
    case OP_EXCHANGE_ADD:
    case OP_COMPARE_EXCHANGE:
        return input_is(node, 0, SCALAR_I64) && inputs_are(node, 1, node->memory.scalar);
    case OP_STORE_LOCAL:
        return input_is(node, 0, node->memory.scalar);
    case OP_INTEGER_TO_FLOAT:
        return input_is_integer(node, 0) && scalar_is_float(node->type);
    case OP_FLOAT_TO_INTEGER:
    case OP_FLOAT_TO_INTEGER_NATIVE:
    case OP_FLOAT_TO_FLOAT:
        return scalar_is_float(node_resolve(node->inputs[0])->type);
    case OP_BIT_CAST:
        return scalar_size(node_resolve(node->inputs[0])->type) == scalar_size(node->type);
    default:
        return true;
    }
}

static void verify_placement(const Verifier *verifier, const Node *node) {
    const Node *previous = node->previous;
    REQUIRE_OF_NODE(((opcode_info[node->opcode].effects & EFFECT_TERMINATES) != 0) == (node->next == NULL));
    if (node->opcode == OP_PHI) {
        REQUIRE_OF_NODE(previous == NULL || previous->opcode == OP_PHI);
        REQUIRE_OF_NODE(node->input_count == node->block->predecessors.count && !block_is_handler(node->block));
    } else if (node->opcode == OP_PARAMETER) {
        REQUIRE_OF_NODE(node->block == verifier->graph->entry &&
                        (previous == NULL || previous->opcode == OP_PARAMETER));
    } else if (node->opcode == OP_CALL_RESULT) {
        const Node *call = node_resolve(node->inputs[0]);
        REQUIRE_OF_NODE(previous == call || (previous != NULL && previous->opcode == OP_CALL_RESULT));
        REQUIRE_OF_NODE(call->opcode == OP_CALL && node->index < call->call->result_count);
    } else if (node->opcode == OP_CAUGHT_EXCEPTION) {
        REQUIRE_OF_NODE(previous == NULL && (block_is_handler(node->block) || node->block->predecessors.count == 0));
    } else if (node->opcode == OP_UNWIND_TOKEN) {
        REQUIRE_OF_NODE(previous != NULL && previous->opcode == OP_CAUGHT_EXCEPTION);
    }
}

static void verify_inputs(const Verifier *verifier, const Node *node) {
    int expected = opcode_info[node->opcode].input_count;
    REQUIRE_OF_NODE(expected == ANY_INPUTS || node->input_count == (uint32_t)expected);
    for (uint32_t index = 0; index < node->input_count; index++) {
        REQUIRE_OF_NODE(node->inputs[index] != NULL);
        const Node *input = node_resolve(node->inputs[index]);
        REQUIRE_OF_NODE(input->block != NULL && verifier->positions[input->id] != 0);
        REQUIRE_OF_NODE(input->type != SCALAR_NONE || node->opcode == OP_CALL_RESULT);
        if (node->opcode == OP_PHI)
            REQUIRE_OF_NODE(block_dominates(input->block, node->block->predecessors.items[index]));
        else if (input->block == node->block)
            REQUIRE_OF_NODE(verifier->positions[input->id] < verifier->positions[node->id]);
        else
            REQUIRE_OF_NODE(block_dominates(input->block, node->block));
    }
    REQUIRE_OF_NODE(node->type == scalar_widened(node->type) && types_agree(node));
}

static uint32_t occurrences(const BlockList *list, const Block *block) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < list->count; index++)
        count += list->items[index] == block;
    return count;
}

static bool has_right_successor_count(const Block *block) {
    switch (block->last->opcode) {
    case OP_JUMP:
        return block->successors.count == 1;
    case OP_BRANCH:
    case OP_ENTER_TRY:
        return block->successors.count == 2;
    case OP_SWITCH:
        return block->successors.count >= 1;
    default:
        return block->successors.count == 0;
    }
}

static void verify_edges(const Verifier *verifier, const Block *block) {
    REQUIRE_OF_BLOCK(block->last != NULL && has_right_successor_count(block));
    for (uint32_t index = 0; index < block->successors.count; index++) {
        const Block *successor = block->successors.items[index];
        REQUIRE_OF_BLOCK(verifier->is_listed[successor->id]);
        REQUIRE_OF_BLOCK(occurrences(&successor->predecessors, block) == occurrences(&block->successors, successor));
    }
    for (uint32_t index = 0; index < block->predecessors.count; index++)
        REQUIRE_OF_BLOCK(occurrences(&block->predecessors.items[index]->successors, block) != 0);
    if (block->last->opcode == OP_ENTER_TRY) {
        const Block *handler = block->successors.items[1];
        REQUIRE_OF_BLOCK(handler == block->last->region->handler && handler->first->opcode == OP_CAUGHT_EXCEPTION);
    }
}

static void restore_order(Graph *graph, const BlockList *original) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < original->count; index++) {
        Block *block = original->items[index];
        if (block->last->block != NULL) {
            block->order = count;
            graph->blocks.items[count++] = block;
        }
    }
}

// What the graph claims to know must come out the same.
static void analyze_afresh(const Verifier *verifier, const BlockList *original, Arena *scratch) {
    Graph *graph = verifier->graph;
    Analyzed claimed = graph->analyzed;
    Block **dominators = ARENA_ZEROED(scratch, Block *, original->count);
    FOR_EACH_BLOCK (graph, block)
        dominators[block_index] = block->dominator;
    graph->analyzed = ANALYZED_NOTHING;
    graph_compute_dominators(graph);
    for (uint32_t index = 0; index < original->count; index++) {
        const Block *block = original->items[index];
        REQUIRE_OF_BLOCK(claimed < ANALYZED_ORDER || block->order == index);
        REQUIRE_OF_BLOCK(claimed < ANALYZED_DOMINATORS || block->dominator == dominators[index]);
    }
}

void graph_verify(Graph *graph, const char *after_pass) {
    Arena scratch = {0};
    Verifier state = {graph, after_pass, ARENA_ZEROED(&scratch, uint32_t, graph->node_count),
                      ARENA_ZEROED(&scratch, bool, graph->block_count)};
    const Verifier *verifier = &state;
    BlockList original = {0};
    FOR_EACH_BLOCK (graph, block) {
        REQUIRE_OF_BLOCK(!state.is_listed[block->id]);
        state.is_listed[block->id] = true;
        LIST_PUSH(&scratch, original, block);
    }
    FOR_EACH_BLOCK (graph, block)
        verify_edges(verifier, block);

    Analyzed analyzed = graph->analyzed;
    analyze_afresh(verifier, &original, &scratch);
    FOR_EACH_BLOCK (graph, block) {
        uint32_t position = 0;
        for (const Node *node = block->first; node != NULL; node = node->next) {
            REQUIRE_OF_NODE(node->block == block && node->replacement == NULL && state.positions[node->id] == 0);
            REQUIRE_OF_NODE(node->next != NULL ? node->next->previous == node : block->last == node);
            state.positions[node->id] = ++position;
        }
    }
    FOR_EACH_BLOCK (graph, block) {
        for (const Node *node = block->first; node != NULL; node = node->next) {
            verify_inputs(verifier, node);
            verify_placement(verifier, node);
        }
    }
    restore_order(graph, &original);
    graph->analyzed = analyzed;
    arena_release(&scratch);
}
