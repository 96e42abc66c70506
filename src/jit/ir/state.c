#include "jit/ir/state.h"

#include "threads/thread.h"

void state_inputs_add(Graph *graph, StateInputs *inputs, Node *value, StateInput role) {
    LIST_PUSH(graph->arena, inputs->values, value);
    LIST_PUSH(graph->arena, inputs->roles, role);
}

void state_extend(Graph *graph, Node *node, const StateInputs *more) {
    uint32_t count = node->input_count, total = count + more->values.count;
    Node **inputs = ARENA_ZEROED(graph->arena, Node *, total);
    StateInput *roles = ARENA_ZEROED(graph->arena, StateInput, total);
    for (uint32_t index = 0; index < total; index++) {
        inputs[index] = node_resolve(index < count ? node->inputs[index] : more->values.items[index - count]);
        roles[index] = index < count ? node->state.roles[index] : more->roles.items[index - count];
    }
    node->inputs = inputs;
    node->input_count = total;
    node->state.roles = roles;
}

Node *build_state(Builder *builder, Opcode opcode, FrameState *frame, const Node *outer, const StateInputs *own) {
    Node *node = BUILD_LEAF(builder, opcode, SCALAR_NONE);
    node->state.frame = frame;
    if (outer != NULL) {
        node->inputs = outer->inputs;
        node->input_count = outer->input_count;
        node->state.roles = outer->state.roles;
    }
    state_extend(builder->graph, node, own);
    return node;
}

// Only nodes without effects ever come between the two.
Node *call_state(const Node *call) {
    Node *node = call->call->frame != NULL ? call->previous : NULL;
    while (node != NULL && node->opcode != OP_STATE && node_is_removable(node))
        node = node->previous;
    return node != NULL && node->opcode == OP_STATE && node->state.frame == call->call->frame ? node : NULL;
}

Node *build_exit_with_call(Builder *builder, const Node *state, Node *call) {
    FrameState *frame = ARENA_NEW(builder->graph->arena, FrameState);
    *frame = *state->state.frame;
    frame->site.kind = RESUME_WITH_CALL;
    frame->site.value_count += call->input_count;
    StateInputs arguments = {0};
    for (uint32_t index = 0; index < call->input_count; index++)
        state_inputs_add(builder->graph, &arguments, call->inputs[index], (StateInput){.role = STATE_VALUE});
    Node *exit = build_state(builder, OP_EXIT, frame, state, &arguments);
    BUILD_LEAF(builder, OP_UNREACHABLE, SCALAR_NONE);
    return exit;
}

Node *build_exit_countdown(Builder *builder) {
    MemoryAccess access = {.offset = offsetof(Thread, exit_countdown), .scalar = SCALAR_I32, .alias = ALIAS_STATIC};
    Node *thread = BUILD_LEAF(builder, OP_CURRENT_THREAD, SCALAR_I64);
    Node *left = build_binary(builder, OP_SUBTRACT, build_load(builder, thread, access), build_int32(builder, 1));
    build_store(builder, thread, access, left);
    return build_compare(builder, CONDITION_LESS, left, build_int32(builder, 0));
}

bool remove_states(Graph *graph) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_NODE (block, node) {
            if (node->opcode == OP_STATE) {
                node_remove(node);
                changed = true;
            }
        }
    }
    return changed;
}
