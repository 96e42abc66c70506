// emit.c: the walk over the blocks, and the jumps between them.
#include "jit/codegen/emitter.h"

enum { EXPECTED_INSTRUCTION_SIZE = 8, EXPECTED_FRAME_CODE_SIZE = 96, LARGEST_REPEATED_DISPATCH = 14 };
#define LEAST_CASE_SHARE 0.01F

SlowPath *add_slow_path(Emitter *emitter, SlowPathEmitter *emit) {
    SlowPath *path = ARENA_NEW(emitter->machine->arena, SlowPath);
    path->emit = emit;
    path->instruction = emitter->instruction;
    path->block = emitter->block;
    *emitter->last_slow_path = path;
    emitter->last_slow_path = &path->next;
    return path;
}

SlowPath *detour_if(Emitter *emitter, ConditionCode code, SlowPathEmitter *emit) {
    SlowPath *path = add_slow_path(emitter, emit);
    jump_if(emitter, code, &path->entry);
    bind_label(emitter, &path->resume);
    return path;
}

// Edges.

static void make_moves_of_edge(Emitter *emitter, uint32_t index) {
    const Instruction *moves = moves_on_edge(emitter->block, index);
    if (moves != NULL) {
        emitter->instruction = moves;
        emit_parallel_move(emitter, moves);
    }
}

static void follow_edge(Emitter *emitter, uint32_t index) {
    make_moves_of_edge(emitter, index);
    MachineBlock *target = edge_target(emitter->machine, emitter->block, index);
    if (target != emitter->next_block)
        jump_to(emitter, &target->start);
}

static void emit_distant_edge(Emitter *emitter, const SlowPath *path) {
    follow_edge(emitter, path->detail);
}

static const Label *edge_label(Emitter *emitter, uint32_t index) {
    if (moves_on_edge(emitter->block, index) == NULL)
        return &edge_target(emitter->machine, emitter->block, index)->start;
    SlowPath *path = add_slow_path(emitter, emit_distant_edge);
    path->detail = index;
    return &path->entry;
}

static void emit_instructions(Emitter *emitter, MachineBlock *block);

// An interpreter's cases each end in their own copy of the dispatch, which saves a jump and is easier to predict.
static bool is_worth_repeating(const Emitter *emitter, const MachineBlock *target) {
    float frequency = emitter->block->block->frequency;
    TRY(emitter->machine->graph->tier == TIER_OPTIMIZED && target != emitter->next_block &&
        target->block->last->opcode == OP_SWITCH && frequency >= 1 &&
        frequency >= target->block->frequency * LEAST_CASE_SHARE);
    uint32_t count = 0;
    for (const Instruction *instruction = target->first; instruction != NULL; instruction = instruction->next)
        TRY(++count <= LARGEST_REPEATED_DISPATCH && instruction->form != FORM_CALL);
    return true;
}

void emit_jump(Emitter *emitter, UNUSED const Instruction *instruction) {
    MachineBlock *target = edge_target(emitter->machine, emitter->block, 0);
    if (is_worth_repeating(emitter, target)) {
        make_moves_of_edge(emitter, 0);
        emit_instructions(emitter, target);
    } else {
        follow_edge(emitter, 0);
    }
}

void emit_branch(Emitter *emitter, const Instruction *instruction) {
    const Machine *machine = emitter->machine;
    const MachineBlock *block = emitter->block, *next = emitter->next_block;
    uint32_t taken = branch_cost(machine, block, 0, next) <= branch_cost(machine, block, 1, next) ? 0 : 1;
    ConditionCode code = taken == 0 ? instruction->condition : condition_code_negated(instruction->condition);
    jump_if(emitter, code, edge_label(emitter, taken));
    follow_edge(emitter, 1 - taken);
}

static CodeAddress *build_jump_table(Emitter *emitter, uint32_t case_count) {
    CodeAddress *table = allocate_code_data(emitter, case_count * sizeof *table, sizeof *table);
    for (uint32_t entry = 0; entry < case_count; entry++) {
        PendingTableEntry pending = {&table[entry], edge_label(emitter, entry)};
        LIST_PUSH(emitter->machine->arena, emitter->table_entries, pending);
    }
    return table;
}

void emit_switch(Emitter *emitter, const Instruction *instruction) {
    uint32_t case_count = emitter->block->block->successors.count - 1;
    Register index = instruction->operands[LEFT].reg;
    encode_immediate(bytes(emitter), X64_CMP, SCALAR_I32, in_register(index), (int32_t)case_count);
    jump_if(emitter, IF_ABOVE_OR_EQUAL, edge_label(emitter, case_count));
    if (emitter->block->jump_table == NULL)
        emitter->block->jump_table = build_jump_table(emitter, case_count);
    const CodeAddress *table = emitter->block->jump_table;
    encode_unary(bytes(emitter), X64_JMP, SCALAR_I32, at_indexed(NO_REGISTER, index, 3, (int32_t)(uintptr_t)table));
}

void emit_trap(Emitter *emitter, UNUSED const Instruction *instruction) {
    encode_byte(bytes(emitter), BYTE_INT3);
}

// Blocks.

// `brisk explain` wants a site for every instruction. Nodes that passes made up have no position.
static bool has_own_position(const Instruction *instruction) {
    const Node *node = instruction->node;
    return node != NULL && node->opcode != OP_CONSTANT && (node->il_offset != 0 || node->inline_frame != 0);
}

static void emit_instructions(Emitter *emitter, MachineBlock *block) {
#define AS_FUNCTION(name, function, traits) [FORM_##name] = emit_##function,
    static void (*const functions[FORM_COUNT])(Emitter *, const Instruction *) = {FORMS(AS_FUNCTION)};
#undef AS_FUNCTION
    emitter->block = block;

    FOR_EACH_INSTRUCTION (block, instruction) {
        emitter->instruction = instruction;
        if (instruction->checks_null || (emitter->machine->graph->is_explained && has_own_position(instruction)))
            record_site(emitter);
        functions[instruction->form](emitter, instruction);
    }
}

static void emit_block(Emitter *emitter, MachineBlock *block) {
    if (block->loop_end != NULL)
        assembler_align_loop(&emitter->assembler, &block->loop_end->end);
    bind_label(emitter, &block->start);
    emit_instructions(emitter, block);
    bind_label(emitter, &block->end);
}

const CodeInfo *emit_method(Machine *machine) {
    Emitter emitter = {.machine = machine};
    emitter.last_slow_path = &emitter.slow_paths;
    assembler_initialize(&emitter.assembler, machine->arena,
                         machine->instruction_count * EXPECTED_INSTRUCTION_SIZE + EXPECTED_FRAME_CODE_SIZE);
    for (uint32_t index = 0; index < machine->graph->regions.count; index++)
        machine->graph->regions.items[index]->mark = 0;
    lay_out_frame(&emitter);

    LIST_PUSH(machine->arena, emitter.sites, (PendingSite){.site.region = NO_INDEX});
    emit_prologue(&emitter);
    for (uint32_t position = 0; position < machine->layout.count; position++) {
        emitter.next_block = block_at(machine, position + 1);
        emit_block(&emitter, block_at(machine, position));
    }
    for (SlowPath *path = emitter.slow_paths; path != NULL; path = path->next) {
        emitter.block = path->block;
        emitter.instruction = path->instruction;
        bind_label(&emitter, &path->entry);
        path->emit(&emitter, path);
    }
    return publish_method(&emitter);
}
