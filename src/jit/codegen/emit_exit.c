// emit_exit.c: an exit is one call, and a table that says where each of its values is.
#include "base/region.h"
#include "jit/codegen/emitter.h"
#include "jit/ir/state.h"

enum { BUFFER_ALIGNMENT = 16 };

static void *copy_to_code_data(const Emitter *emitter, const void *items, size_t size) {
    return size == 0 ? NULL : memcpy(allocate_code_data(emitter, size, sizeof(void *)), items, size);
}

// Exits within one inlined call share the sites of its callers, and so their resumptions.
static ResumeSite *publish_site(const Emitter *emitter, FrameState *frame) {
    if (frame == NULL || frame->published != NULL)
        return frame == NULL ? NULL : frame->published;
    ResumeSite site = frame->site;
    site.caller = publish_site(emitter, frame->caller);
    site.variables = copy_to_code_data(emitter, site.variables, site.variable_count * sizeof *site.variables);
    site.stack = copy_to_code_data(emitter, site.stack, site.stack_depth * sizeof *site.stack);
    return frame->published = copy_to_code_data(emitter, &site, sizeof site);
}

static ExitValue locate(Emitter *emitter, const Operand *operand) {
    const Value *value = operand->value;
    if (value->home == HOME_LOCAL_ADDRESS)
        return (ExitValue){.source = SOURCE_ADDRESS, .where = value->slot - emitter->locals_top};
    if (value->home == HOME_CONSTANT && value->type < SCALAR_V128 && value->bits == (int32_t)value->bits)
        return (ExitValue){.source = SOURCE_INTEGER, .where = (int32_t)value->bits};
    if (operand->reg != NO_REGISTER)
        return (ExitValue){.source = SOURCE_REGISTER, .where = operand->reg};
    bool is_integer = value->home == HOME_CONSTANT && !scalar_uses_vector_register(value->type);
    Place place = is_integer ? literal_place(emitter, value->type, value->bits) : operand_place(emitter, operand);
    return (ExitValue){.source = value->home == HOME_SLOT ? SOURCE_FRAME : SOURCE_LITERAL, .where = place.displacement};
}

// The locals of the exit that is being described.
typedef struct {
    const Local **locals;
    ExitLocal *descriptions;
    uint32_t count;
} LocalList;

static int32_t place_of(const LocalList *list, const Local *local) {
    for (uint32_t index = 0; index < list->count; index++)
        if (list->locals[index] == local)
            return list->descriptions[index].place;
    return 0;
}

static uint32_t size_of_parts(const Node *node) {
    uint32_t size = 0;
    for (const FrameState *frame = node->state.frame; frame != NULL; frame = frame->caller)
        size += sizeof(CodeAddress);
    for (uint32_t index = 0; index < node->input_count; index++)
        if (node->state.roles[index].role <= STATE_PLACE)
            size += exit_slot_size(scalar_size(node_resolve(node->inputs[index])->type));
    return size;
}

static LocalList describe_locals(const Emitter *emitter, const Node *node, Exit *exit) {
    const Machine *machine = emitter->machine;
    LocalList list = {ARENA_ZEROED(machine->arena, const Local *, node->input_count),
                      ARENA_ZEROED(machine->arena, ExitLocal, node->input_count), 0};
    exit->buffer_size = (uint32_t)align_up(size_of_parts(node), BUFFER_ALIGNMENT);
    for (uint32_t index = 0; index < node->input_count; index++) {
        const Node *input = node_origin(node->inputs[index]);
        const Local *local = input->opcode == OP_LOCAL_ADDRESS ? input->memory.local : NULL;
        if (local == NULL || !(local->is_shadow || local->is_object) || place_of(&list, local) != 0)
            continue;
        int32_t place = local->is_shadow ? (int32_t)exit->buffer_size
                                         : machine->frame.local_positions[local->id] - emitter->locals_top;
        exit->buffer_size += local->is_shadow ? (uint32_t)align_up(local->size, BUFFER_ALIGNMENT) : 0;
        list.descriptions[list.count] = (ExitLocal){place, local->size, local->is_object};
        list.locals[list.count++] = local;
    }
    exit->local_count = list.count;
    exit->locals = copy_to_code_data(emitter, list.descriptions, list.count * sizeof(ExitLocal));
    return list;
}

static void describe_values(Emitter *emitter, const Instruction *instruction, const LocalList *locals, Exit *exit) {
    const Node *node = instruction->node;
    ExitValue *values = ARENA_ZEROED(emitter->machine->arena, ExitValue, node->input_count);
    for (uint32_t index = 0; index < node->input_count; index++) {
        const StateInput *role = &node->state.roles[index];
        const Node *input = node_origin(node->inputs[index]);
        ExitValue value = {.source = SOURCE_ADDRESS};
        if (shadow_at(input) != NULL)
            value.where = place_of(locals, shadow_at(input)) + input->memory.offset;
        else
            value = locate(emitter, &instruction->operands[index]);
        bool is_field = role->role == STATE_FIELD;
        if (role->role == STATE_OBJECT || (is_field && value.source == SOURCE_INTEGER && value.where == 0))
            continue;
        value.size = (uint8_t)scalar_size(is_field ? role->scalar : input->type);
        value.destination = is_field ? place_of(locals, role->shadow) + role->offset : 0;
        values[exit->value_count++] = value;
    }
    exit->values = copy_to_code_data(emitter, values, exit->value_count * sizeof *values);
}

// Whether the nearest block before it that is expected to run, runs more than once per call.
static bool leaves_loop(const Block *block) {
    while (block->frequency == 0 && block->predecessors.count == 1)
        block = block->predecessors.items[0];
    return block->frequency > 1.5F;
}

static const Exit *publish_exit(Emitter *emitter, const Instruction *instruction) {
    const Node *node = instruction->node;
    Exit exit = {.is_in_loop = leaves_loop(node->block) && !node->state.frame->site.is_sampled,
                 .count = STATE_BESIDE(emitter->machine->graph->owner, uint32_t),
                 .innermost = publish_site(emitter, node->state.frame),
                 .loop = emitter->machine->graph->loop};
    LocalList locals = describe_locals(emitter, node, &exit);
    describe_values(emitter, instruction, &locals, &exit);
    return copy_to_code_data(emitter, &exit, sizeof exit);
}

static void emit_return_from_exit(Emitter *emitter, UNUSED const SlowPath *path) {
    emit_epilogue(emitter);
    encode_byte(bytes(emitter), BYTE_RET);
}

static void explain_exit(Graph *graph, const Node *node, const Exit *exit) {
    Reason unseen = exit->innermost->is_sampled ? REASON_EXIT_SAMPLED : REASON_EXIT_UNSEEN;
    explain(graph, node, exit->innermost->kind == RESUME_WITH_CALL ? REASON_EXIT_GUARD : unseen, "%s", "");
    if (graph->is_explained)
        graph_last_decision(graph)->count = exit->count;
}

void emit_exit(Emitter *emitter, const Instruction *instruction) {
    const Exit *exit = publish_exit(emitter, instruction);
    explain_exit(emitter->machine->graph, instruction->node, exit);
    encode_constant(bytes(emitter), SCRATCH, (intptr_t)exit);
    record_superseded_site(emitter);
    encode_unary(bytes(emitter), X64_CALL, SCALAR_I32, at_address(helper_slot(HELPER_EXIT)));
    if (emitter->return_from_exit == NULL)
        emitter->return_from_exit = add_slow_path(emitter, emit_return_from_exit);
    jump_to(emitter, &emitter->return_from_exit->entry);
}
