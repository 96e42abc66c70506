// state.h: what baseline code would need to take over at a point of the optimized graph.
//
// A `state` node stands before a call, for the exits that guarding or inlining that call may need; an `exit` node
// leaves. Each has as inputs all the values of all the inlined methods at that point.
//
// Invariant: being an input of either is no escape. When a Local is promoted, they get the address of its *shadow* in
// place of its own, and the values with which to fill that.
#pragma once

#include "code/exit.h"
#include "jit/ir/builder.h"

typedef enum __attribute__((packed)) {
    STATE_VALUE,
    STATE_PLACE,  // Likewise one of the site's values: the address of a variable that is written before it is read.
    STATE_FIELD,  // A part of a shadow.
    STATE_OBJECT, // The address of a removed object, into which other inputs may point.
} StateRole;

struct StateInput {
    StateRole role;
    Scalar scalar; // These three place a STATE_FIELD.
    int32_t offset;
    Local *shadow;
};

struct FrameState {
    FrameState *caller;
    ResumeSite site;
    ResumeSite *published;
};

static inline bool node_has_state(const Node *node) {
    return node->opcode == OP_STATE || node->opcode == OP_EXIT;
}

// The shadow that an input points into, or NULL. A shadow takes no room in the frame.
static inline Local *shadow_at(const Node *input) {
    return input->opcode == OP_LOCAL_ADDRESS && input->memory.local->is_shadow ? input->memory.local : NULL;
}

// The inputs that are to be added to a node, whose own list of roles may be shared with others.
typedef struct {
    NodeList values;
    LIST_OF(StateInput) roles;
} StateInputs;

void state_inputs_add(Graph *graph, StateInputs *inputs, Node *value, StateInput role);
void state_extend(Graph *graph, Node *node, const StateInputs *more);

// A node with the inputs of `outer`, which may be NULL, and then `own`.
Node *build_state(Builder *builder, Opcode opcode, FrameState *frame, const Node *outer, const StateInputs *own);
// The state that stands before a call, or NULL.
Node *call_state(const Node *call);
// Ends the block with an exit that makes the call in baseline code.
Node *build_exit_with_call(Builder *builder, const Node *state, Node *call);
// A condition that holds once in some hundred times, or under --stress=deopt at random moments.
Node *build_exit_countdown(Builder *builder);
// Drops the states, once no more calls will be guarded or inlined.
bool remove_states(Graph *graph);
