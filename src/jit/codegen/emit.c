// emit.c: the walk over the blocks, and the jumps between them.
#include "jit/codegen/emitter.h"

enum {
    EXPECTED_INSTRUCTION_SIZE = 8,
    EXPECTED_FRAME_CODE_SIZE = 96,
    LONGEST_FORWARDING = 16,
    LARGEST_REPEATED_DISPATCH = 14
};
#define LEAST_CASE_SHARE 0.01F
// In runs of the loop's head per entry into the method.
#define LEAST_ALIGNED_FREQUENCY 4.0F
#define LEAST_ALIGNED_TRIPS 5.0F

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

static const Instruction *moves_on_edge(const MachineBlock *from, uint32_t index) {
    return from->edge_moves == NULL ? NULL : from->edge_moves[index];
}

static MachineBlock *edge_target(const Emitter *emitter, const MachineBlock *from, uint32_t index) {
    return machine_block(emitter->machine, from->block->successors.items[index])->destination;
}

static void make_moves_of_edge(Emitter *emitter, uint32_t index) {
    const Instruction *moves = moves_on_edge(emitter->block, index);
    if (moves != NULL) {
        emitter->instruction = moves;
        emit_parallel_move(emitter, moves);
    }
}

static void follow_edge(Emitter *emitter, uint32_t index) {
    make_moves_of_edge(emitter, index);
    MachineBlock *target = edge_target(emitter, emitter->block, index);
    if (target != emitter->next_block)
        jump_to(emitter, &target->start);
}

static void emit_distant_edge(Emitter *emitter, const SlowPath *path) {
    follow_edge(emitter, path->detail);
}

static const Label *edge_label(Emitter *emitter, uint32_t index) {
    if (moves_on_edge(emitter->block, index) == NULL)
        return &edge_target(emitter, emitter->block, index)->start;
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
    MachineBlock *target = edge_target(emitter, emitter->block, 0);
    if (is_worth_repeating(emitter, target)) {
        make_moves_of_edge(emitter, 0);
        emit_instructions(emitter, target);
    } else {
        follow_edge(emitter, 0);
    }
}

// The expected count of taken jumps if the conditional jump is for this edge and the other edge's code follows it.
static float branch_cost(const Emitter *emitter, uint32_t taken, float probability) {
    bool is_direct = moves_on_edge(emitter->block, taken) == NULL;
    bool other_falls = edge_target(emitter, emitter->block, 1 - taken) == emitter->next_block;
    // The constants stand for code size, and settle ties.
    return (is_direct ? probability : 2 * probability + 0.01F) + (other_falls ? 0 : 1.01F - probability);
}

void emit_branch(Emitter *emitter, const Instruction *instruction) {
    float probability = instruction->node->probability;
    if (emitter->machine->graph->tier == TIER_BASELINE)
        probability = 0.5F;
    uint32_t taken = branch_cost(emitter, 0, probability) <= branch_cost(emitter, 1, 1 - probability) ? 0 : 1;
    if (emitter->block->edge_moves == NULL && edge_target(emitter, emitter->block, taken) == emitter->next_block)
        taken = 1 - taken;
    // When neither falls through, the likelier edge should cost only the conditional jump.
    else if (emitter->block->edge_moves == NULL &&
             edge_target(emitter, emitter->block, 1 - taken) != emitter->next_block)
        taken = probability >= 0.5F ? 0 : 1;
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

// Layout.

static bool only_jumps(const MachineBlock *block) {
    return block->first->form == FORM_JUMP && moves_on_edge(block, 0) == NULL;
}

// A chain that is too long, or a cycle, ends at a block that is then emitted after all.
static void skip_empty_blocks(Machine *machine) {
    for (uint32_t index = 0; index < machine->layout.count; index++) {
        MachineBlock *block = machine_block(machine, machine->layout.items[index]), *destination = block;
        for (int step = 0; step < LONGEST_FORWARDING && only_jumps(destination); step++)
            destination = machine_block(machine, destination->block->successors.items[0]);
        block->position = index;
        block->destination = only_jumps(destination) ? block : destination;
        block->is_skipped = block->destination != block;
    }
}

// The padding runs at each entry.
static bool is_often_entered(const Block *head) {
    float entries = 0;
    for (uint32_t index = 0; index < head->predecessors.count; index++) {
        const Block *from = head->predecessors.items[index];
        for (uint32_t edge = 0; from->order + 1 == head->order && edge < from->successors.count; edge++)
            entries += from->successors.items[edge] == head ? edge_frequency(from, edge) : 0;
    }
    return entries * LEAST_ALIGNED_TRIPS > head->frequency;
}

// Marks the heads of hot loops that hold no other, and no call.
static void find_aligned_loops(Emitter *emitter) {
    Machine *machine = emitter->machine;
    MachineBlock *latest_head = NULL;
    uint32_t calls_seen = 0;
    for (uint32_t position = 0; position < machine->layout.count; position++) {
        MachineBlock *block = machine_block(machine, machine->layout.items[position]);
        block->calls_before = calls_seen;
        FOR_EACH_INSTRUCTION (block, instruction)
            calls_seen += instruction->form == FORM_CALL;
        for (uint32_t index = 0; !block->is_skipped && index < block->block->successors.count; index++) {
            MachineBlock *head = edge_target(emitter, block, index);
            float frequency = edge_frequency(block->block, index);
            if (head->position > position || calls_seen > head->calls_before || frequency < LEAST_ALIGNED_FREQUENCY ||
                frequency * 4 < head->block->frequency || is_often_entered(head->block) ||
                (latest_head != NULL && latest_head != head && latest_head->loop_end->position >= head->position))
                continue;
            head->loop_end = block;
            latest_head = head;
        }
    }
}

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

static MachineBlock *first_emitted_from(const Machine *machine, uint32_t position) {
    for (; position < machine->layout.count; position++)
        if (!machine_block(machine, machine->layout.items[position])->is_skipped)
            return machine_block(machine, machine->layout.items[position]);
    return NULL;
}

const CodeInfo *emit_method(Machine *machine) {
    Emitter emitter = {.machine = machine};
    emitter.last_slow_path = &emitter.slow_paths;
    assembler_initialize(&emitter.assembler, machine->arena,
                         machine->instruction_count * EXPECTED_INSTRUCTION_SIZE + EXPECTED_FRAME_CODE_SIZE);
    for (uint32_t index = 0; index < machine->graph->regions.count; index++)
        machine->graph->regions.items[index]->mark = 0;
    skip_empty_blocks(machine);
    if (machine->graph->tier == TIER_OPTIMIZED)
        find_aligned_loops(&emitter);
    lay_out_frame(&emitter);

    LIST_PUSH(machine->arena, emitter.sites, (PendingSite){.site.region = NO_INDEX});
    emit_prologue(&emitter);
    for (MachineBlock *block = first_emitted_from(machine, 0); block != NULL; block = emitter.next_block) {
        emitter.next_block = first_emitted_from(machine, block->position + 1);
        emit_block(&emitter, block);
    }
    for (SlowPath *path = emitter.slow_paths; path != NULL; path = path->next) {
        emitter.block = path->block;
        emitter.instruction = path->instruction;
        bind_label(&emitter, &path->entry);
        path->emit(&emitter, path);
    }
    return publish_method(&emitter);
}
