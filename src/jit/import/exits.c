// exits.c: captures the state of the IL for exits, and makes those of the paths that have never run.
#include "jit/import/importer.h"

#include "base/options.h"

#include <math.h>

enum {
    // Capturing reads to the end of the IL block and through all the variables, so these keep a method's cost linear.
    LONGEST_BLOCK_REST = 600,
    MAXIMUM_VARIABLES = 256,
    MAXIMUM_STATE_INPUTS = 200,
    TINY_CALLEE_SIZE = 16,
    LARGEST_HURRIED_CALLEE = 70,
    STRESSED_BLOCK_PERIOD = 5,
    STRESSED_SAMPLE_PERIOD = 3,
};

// Outside loops, a cold call that merges back costs the hot path too little to be worth the risk of leaving each time.
// It leaves now and then, which shows if it has become hot.
#define LEAST_UNSEEN_ORIGIN_FREQUENCY 2.0F
#define LEAST_SAMPLED_ORIGIN_FREQUENCY 0.4F
#define LEAST_FACTORY_FREQUENCY 0.5F

// A handler's exception and a `finally`'s sequel are not part of a state. A tail call would leave the superseded frame
// behind, and a stack crawl mark would lie in it.
static bool can_capture(const Importer *importer, uint32_t il_offset) {
    if (importer->graph->speculation == SPECULATE_NEVER || importer->profile == NULL || importer->has_tail_calls ||
        (importer->method->attributes & METHOD_REQUIRES_SECURITY_OBJECT) != 0)
        return false;
    const IlBlock *block = &importer->il_blocks[importer->il_block];
    const Node *outer = importer->caller_state;
    return block->handler_clause == NO_CLAUSE && block->end - il_offset <= LONGEST_BLOCK_REST &&
           importer->variable_count <= MAXIMUM_VARIABLES && importer->depth <= MAXIMUM_VARIABLES &&
           (importer->inlinee == NULL || (outer != NULL && outer->input_count <= MAXIMUM_STATE_INPUTS));
}

static void add_value(Importer *importer, StateInputs *inputs, Value value) {
    for (uint32_t index = 0; index < MAXIMUM(value.leaf_count, 1); index++)
        state_inputs_add(importer->graph, inputs, value.nodes[index], (StateInput){.role = STATE_VALUE});
}

// Baseline code has loaded the type of every variable that it can reach.
static bool can_be_reached(const Variable *variable) {
    const Type *type = variable->type;
    return !type_has(type, TRAIT_OPEN) && type->kind != KIND_VOID &&
           (!type_has(type, TRAIT_VALUE_TYPE) || type_has(type, TRAIT_LOADED));
}

// A variable whose value is dead still needs its old place, since a pointer to that may be read after the next store.
static bool capture_variable(Importer *importer, uint32_t index, const uint64_t *needed, StateInputs *inputs) {
    Variable *variable = &importer->variables[index];
    bool is_read = variable_is_read(needed, index) || variable == importer->return_buffer;
    TRY((is_read || (variable->is_address_taken && variable_is_named(needed, index))) && can_be_reached(variable));
    Value value;
    if (variable_travels_by_address(variable)) {
        CHECK(variable_address(importer, variable, value.nodes));
        state_inputs_add(importer->graph, inputs, value.nodes[0],
                         (StateInput){.role = is_read ? STATE_VALUE : STATE_PLACE});
    } else {
        CHECK(variable_load(importer, variable, &value));
        add_value(importer, inputs, value);
    }
    return true;
}

static Node *capture(Importer *importer, Opcode opcode, ResumeSite site, uint32_t next_offset) {
    const uint64_t *needed = variables_needed_at(importer, importer->il_block, next_offset);
    uint16_t *variables = ARENA_ZEROED(importer->arena, uint16_t, importer->variable_count);
    StackShape *stack = ARENA_ZEROED(importer->arena, StackShape, importer->depth);
    StateInputs inputs = {0};
    for (uint32_t index = 0; index < importer->variable_count; index++) {
        if (capture_variable(importer, index, needed, &inputs))
            variables[site.variable_count++] = (uint16_t)index;
    }
    for (; site.stack_depth < importer->depth; site.stack_depth++) {
        Value value = importer->stack[site.stack_depth];
        stack[site.stack_depth] = (StackShape){value.type, value.nodes[0]->type, value.leaf_count == 0};
        add_value(importer, &inputs, value);
    }
    site.method = importer->method;
    site.variables = variables;
    site.stack = stack;
    site.value_count = (uint16_t)inputs.values.count;
    const Node *outer = importer->caller_state;
    FrameState *frame = ARENA_NEW(importer->arena, FrameState);
    *frame = (FrameState){.caller = outer != NULL ? outer->state.frame : NULL, .site = site};
    return build_state(&importer->builder, opcode, frame, outer, &inputs);
}

// The state at a direct call serves only the exits of its inlined body.
static bool may_use_state(const Importer *importer, const Call *call) {
    MethodBody *body;
    Error ignored;
    if (call->kind != CALL_DIRECT)
        return true;
    TRY((call->method->implementation_attributes & METHOD_IMPL_NO_INLINING) == 0);
    return !importer->graph->is_hurried ||
           (method_body(call->method, &body, &ignored) && body != NULL && body->il_size <= LARGEST_HURRIED_CALLEE);
}

FrameState *capture_state_for_call(Importer *importer, const Call *callee, Type *result) {
    const IlInstruction *call = &importer->instruction;
    if (!importer->prefixes.ends_with_call || importer->builder.block->frequency < LEAST_STATE_FREQUENCY ||
        !can_capture(importer, call->next) || !may_use_state(importer, callee))
        return NULL;
    ResumeSite site = {.kind = RESUME_IN_CALL, .il_offset = call->offset, .result = result};
    return capture(importer, OP_STATE, site, call->next)->state.frame;
}

static void emit_exit(Importer *importer, uint32_t il_offset, bool is_sampled) {
    ResumeSite site = {.kind = RESUME_AT_INSTRUCTION, .il_offset = il_offset, .is_sampled = is_sampled};
    capture(importer, OP_EXIT, site, il_offset);
    flow_unreachable(importer);
}

static void emit_occasional_exit(Importer *importer, uint32_t il_offset, bool is_sampled) {
    Choice choice = choice_begin(importer, build_exit_countdown(&importer->builder), 0);
    emit_exit(importer, il_offset, is_sampled);
    block_start(importer, choice.otherwise);
}

// Such a call leaves nothing behind that would get in the optimizer's way.
static bool is_harmless(Method *callee, bool is_dynamic) {
    MethodBody *body;
    Error ignored;
    if (method_is_intrinsic(callee) || method_never_returns(callee))
        return true;
    return !is_dynamic && (callee->implementation_attributes & METHOD_IMPL_NO_INLINING) == 0 &&
           method_body(callee, &body, &ignored) && body != NULL && body->il_size <= TINY_CALLEE_SIZE;
}

// A factory's result may be what a loop goes on to use, and can only vanish if no other path gives something else.
static bool may_feed_loop(const Importer *importer) {
    return importer->inlinee != NULL && importer->graph->has_loops && importer->makes_objects &&
           type_is_reference(importer->signature->result) &&
           importer->unseen_origin_frequency > LEAST_FACTORY_FREQUENCY;
}

bool exit_before_unseen_return(Importer *importer) {
    TRY(may_feed_loop(importer) && can_capture(importer, importer->instruction.offset));
    emit_exit(importer, importer->instruction.offset, false);
    return true;
}

bool exit_before_unseen_call(Importer *importer, Method *callee, bool is_dynamic) {
    uint32_t il_offset = importer->instruction.offset - importer->prefixes.size;
    TRY(importer->graph->speculation == SPECULATE_ON_PATHS && !importer->il_blocks[importer->il_block].ends_in_throw);
    float origin = importer->unseen_origin_frequency;
    if (options.stress_deopt && origin > 0)
        origin = il_offset % STRESSED_SAMPLE_PERIOD == 0 ? LEAST_UNSEEN_ORIGIN_FREQUENCY : INFINITY;
    bool always_leaves = origin > LEAST_UNSEEN_ORIGIN_FREQUENCY || may_feed_loop(importer);
    TRY(always_leaves || (origin > LEAST_SAMPLED_ORIGIN_FREQUENCY && !importer->graph->is_hurried));
    TRY(can_capture(importer, il_offset) && !is_harmless(callee, is_dynamic));
    if (always_leaves) {
        emit_exit(importer, il_offset, false);
    } else {
        emit_occasional_exit(importer, il_offset, true);
        importer->unseen_origin_frequency = 0; // One serves the whole path.
    }
    return always_leaves;
}

void emit_stress_exit(Importer *importer) {
    uint32_t il_offset = importer->il_blocks[importer->il_block].start;
    if ((importer->method->token + importer->il_block) % STRESSED_BLOCK_PERIOD == 0 && can_capture(importer, il_offset))
        emit_occasional_exit(importer, il_offset, false);
}
