// scan.c: one quick pass over the IL, which finds its basic blocks, its loops and how its variables are used.
#include "jit/import/importer.h"

// While scanning, il_block_at holds these bits, and above them a count of predecessors.
enum {
    STARTS_INSTRUCTION = 1,
    STARTS_BLOCK = 2,
    NEEDS_OWN_FRAME = 4,
    THROWS = 8,
    BOUNDS_FILTER = 16,
    RETURNS = 32,
    ONE_PREDECESSOR = 64
};

typedef struct {
    uint32_t target, end;
} BackwardBranch;

typedef struct {
    Importer *importer;
    uint32_t *marks;
    LIST_OF(BackwardBranch) backward_branches;
} Scan;

bool il_is_branch(IlOpcode opcode) {
    return (opcode >= IL_BR_S && opcode <= IL_BLT_UN) || opcode == IL_LEAVE || opcode == IL_LEAVE_S;
}

bool il_ends_flow(IlOpcode opcode) {
    switch (opcode) {
    case IL_BR:
    case IL_BR_S:
    case IL_LEAVE:
    case IL_LEAVE_S:
    case IL_RET:
    case IL_JMP:
    case IL_THROW:
    case IL_RETHROW:
    case IL_ENDFINALLY:
    case IL_ENDFILTER:
        return true;
    default:
        return false;
    }
}

VariableAccess variable_access(const Importer *importer, const IlInstruction *instruction, uint32_t *index) {
    IlOpcode opcode = instruction->opcode;
    uint32_t number = (uint32_t)instruction->operand, form;
    // The forms with an operand come as ldarg, ldarga, starg, ldloc, ldloca, stloc.
    static const VariableAccess accesses[] = {VARIABLE_LOAD, VARIABLE_ADDRESS, VARIABLE_STORE};
    if (opcode >= IL_LDARG_0 && opcode <= IL_STLOC_3) {
        static const uint8_t forms[] = {0, 3, 5};
        number = (opcode - IL_LDARG_0) % 4;
        form = forms[(opcode - IL_LDARG_0) / 4];
    } else if (opcode >= IL_LDARG_S && opcode <= IL_STLOC_S) {
        form = opcode - IL_LDARG_S;
    } else if (opcode >= IL_LDARG && opcode <= IL_STLOC) {
        form = opcode - IL_LDARG;
    } else {
        return VARIABLE_NONE;
    }
    bool is_argument = form < 3;
    uint32_t limit = is_argument ? importer->argument_count : importer->body->locals.count;
    *index = number + (is_argument ? 0 : importer->argument_count);
    return number < limit ? accesses[form % 3] : VARIABLE_NONE;
}

IlInstruction peek(const Importer *importer, uint32_t offset) {
    IlInstruction instruction;
    Error ignored;
    const MethodBody *body = importer->body;
    if (importer->il_blocks == NULL || offset >= importer->il_blocks[importer->il_block].end ||
        !il_decode(body->il, body->il_size, offset, &instruction, &ignored))
        return (IlInstruction){.opcode = IL_NOP, .offset = offset, .next = offset};
    return instruction;
}

static bool malformed(const Importer *importer, const char *problem) {
    return error_set(importer->error, ERROR_INVALID_PROGRAM,
                     "Common Language Runtime detected an invalid program. %s: %s.",
                     method_display_name(importer->arena, importer->method), problem);
}

static void mark_target(Scan *scan, const IlInstruction *branch, uint32_t target) {
    scan->marks[target] = (scan->marks[target] | STARTS_BLOCK) + ONE_PREDECESSOR;
    if (target <= branch->offset)
        LIST_PUSH(scan->importer->arena, scan->backward_branches, (BackwardBranch){target, branch->next});
}

static void note_variable(Importer *importer, const IlInstruction *instruction, bool is_in_filter) {
    uint32_t index;
    VariableAccess access = variable_access(importer, instruction, &index);
    if (access == VARIABLE_NONE)
        return;
    Variable *variable = &importer->variables[index];
    variable->is_stored |= access == VARIABLE_STORE;
    variable->is_address_taken |= access == VARIABLE_ADDRESS;
    variable->is_used_by_filter |= is_in_filter;
}

// The handler and the filter count as having two predecessors, so that their stacks pass through locals.
static void mark_clauses(Scan *scan) {
    const MethodBody *body = scan->importer->body;
    for (uint32_t index = 0; index < body->clause_count; index++) {
        const Clause *clause = &body->clauses[index];
        scan->marks[clause->try_start] |= STARTS_BLOCK;
        scan->marks[clause->try_end] |= STARTS_BLOCK;
        scan->marks[clause->handler_end] |= STARTS_BLOCK;
        scan->marks[clause->handler_start] |= STARTS_BLOCK | 2 * ONE_PREDECESSOR;
        if (clause->kind == CLAUSE_FILTER) {
            scan->marks[clause->filter_start] |= STARTS_BLOCK | 2 * ONE_PREDECESSOR;
            scan->marks[clause->filter_start] ^= BOUNDS_FILTER;
            scan->marks[clause->handler_start] ^= BOUNDS_FILTER;
        }
    }
}

static bool has_member_token(IlOpcode opcode) {
    return il_opcode_operand(opcode) >= IL_OPERAND_TYPE && il_opcode_operand(opcode) <= IL_OPERAND_FIELD;
}

// An instruction that follows another is marked as having that predecessor, which counts only if it starts a block.
static bool mark_instructions(Scan *scan) {
    Importer *importer = scan->importer;
    const MethodBody *body = importer->body;
    IlInstruction instruction;
    bool is_in_filter = false;
    scan->marks[0] = (scan->marks[0] | STARTS_BLOCK) + ONE_PREDECESSOR;
    for (uint32_t offset = 0; offset < body->il_size; offset = instruction.next) {
        TRY(il_decode(body->il, body->il_size, offset, &instruction, importer->error));
        IlOpcode opcode = instruction.opcode;
        scan->marks[offset] |= STARTS_INSTRUCTION;
        is_in_filter ^= (scan->marks[offset] & BOUNDS_FILTER) != 0;
        note_variable(importer, &instruction, is_in_filter);
        if (has_member_token(opcode) && body->tokens == NULL)
            prefetch_token(importer->method, (uint32_t)instruction.operand);
        if (il_is_branch(opcode)) {
            mark_target(scan, &instruction, (uint32_t)instruction.operand);
            scan->marks[instruction.next] |= STARTS_BLOCK;
        } else if (opcode == IL_SWITCH) {
            for (uint32_t index = 0; index < instruction.operand; index++)
                mark_target(scan, &instruction, il_switch_target(body->il, &instruction, index));
            scan->marks[instruction.next] |= STARTS_BLOCK;
        } else if (opcode == IL_TAIL || opcode == IL_JMP || opcode == IL_LOCALLOC) {
            scan->marks[offset] |= NEEDS_OWN_FRAME;
            importer->has_tail_calls |= opcode != IL_LOCALLOC;
        } else if (opcode == IL_NEWOBJ || opcode == IL_BOX) {
            importer->makes_objects = true;
        } else if (opcode == IL_THROW || opcode == IL_RET) {
            scan->marks[offset] |= opcode == IL_THROW ? THROWS : RETURNS;
        }
        if (il_ends_flow(opcode))
            scan->marks[instruction.next] |= STARTS_BLOCK;
        else
            scan->marks[instruction.next] += ONE_PREDECESSOR;
    }
    return true;
}

static bool make_blocks(Scan *scan) {
    Importer *importer = scan->importer;
    uint32_t size = importer->body->il_size, count = 0;
    for (uint32_t offset = 0; offset < size; offset++)
        count += (scan->marks[offset] & STARTS_BLOCK) != 0;
    importer->il_blocks = ARENA_ZEROED(importer->arena, IlBlock, count);
    importer->il_block_count = count;

    IlBlock *block = importer->il_blocks;
    for (uint32_t offset = 0, index = 0; offset < size; offset++) {
        uint32_t mark = scan->marks[offset];
        if ((mark & STARTS_BLOCK) != 0) {
            if ((mark & STARTS_INSTRUCTION) == 0)
                return malformed(importer, "a branch or a handler starts inside an instruction");
            block = &importer->il_blocks[index];
            *block = (IlBlock){.start = offset,
                               .predecessor_count = mark / ONE_PREDECESSOR,
                               .try_clause = NO_CLAUSE,
                               .handler_clause = NO_CLAUSE};
            scan->marks[offset] = index++;
        }
        block->end = offset + 1;
        if (UNLIKELY((mark & (NEEDS_OWN_FRAME | THROWS | RETURNS)) != 0)) {
            block->needs_own_frame |= (mark & NEEDS_OWN_FRAME) != 0;
            block->ends_in_throw |= (mark & THROWS) != 0;
            block->ends_in_return |= (mark & RETURNS) != 0;
        }
    }
    scan->marks[size] = count;
    return true;
}

// A jump back to a shared `ret` makes no loop.
static void find_loops(Scan *scan) {
    Importer *importer = scan->importer;
    IlBlock *blocks = importer->il_blocks;
    for (uint32_t index = 0; index < scan->backward_branches.count; index++) {
        BackwardBranch branch = scan->backward_branches.items[index];
        IlBlock *target = &blocks[importer->il_block_at[branch.target]];
        target->loop_end = target->ends_in_return ? 0 : branch.end;
        importer->has_loops |= !target->ends_in_return;
    }
    // Depths are first recorded as changes, then summed.
    for (uint32_t index = 0; index < importer->il_block_count; index++) {
        if (blocks[index].loop_end != 0) {
            blocks[index].loop_depth++;
            if (blocks[index].loop_end < importer->body->il_size)
                blocks[importer->il_block_at[blocks[index].loop_end]].loop_depth--;
        }
        if (index > 0)
            blocks[index].loop_depth += blocks[index - 1].loop_depth;
    }
}

// The clause that must protect a clause's handler: the innermost around it that is not one more of the same range.
static int32_t clause_around(const Importer *importer, int32_t index) {
    const Clause *clauses = importer->body->clauses;
    int32_t around = importer->clause_parents[index];
    while (around != NO_CLAUSE && clauses[around].try_start == clauses[index].try_start &&
           clauses[around].try_end == clauses[index].try_end)
        around = importer->clause_parents[around];
    return around;
}

// Outer clauses come last, so going backwards paints inner ranges over outer ones.
static bool paint_clauses(Importer *importer) {
    const MethodBody *body = importer->body;
    const uint32_t *at = importer->il_block_at;
    IlBlock *blocks = importer->il_blocks;
    importer->clause_parents = ARENA_ZEROED(importer->arena, int32_t, body->clause_count);
    for (int32_t index = (int32_t)body->clause_count; index-- > 0;) {
        const Clause *clause = &body->clauses[index];
        uint32_t handler_from = clause->kind == CLAUSE_FILTER ? clause->filter_start : clause->handler_start;
        if (clause->try_start >= clause->try_end || clause->handler_start >= clause->handler_end ||
            (clause->kind == CLAUSE_FILTER && clause->filter_start >= clause->handler_start) ||
            (handler_from < clause->try_end && clause->try_start < clause->handler_end))
            return malformed(importer, "an exception clause is empty or overlaps itself");
        const IlBlock first = blocks[at[clause->try_start]];
        importer->clause_parents[index] = first.try_clause;
        for (uint32_t block = at[clause->try_start]; block < at[clause->try_end]; block++) {
            if (blocks[block].try_clause != first.try_clause || blocks[block].handler_clause != first.handler_clause ||
                blocks[block].is_in_filter)
                return malformed(importer, "exception clauses are not properly nested");
            blocks[block].try_clause = index;
        }
        int32_t around = clause_around(importer, index);
        for (uint32_t block = at[handler_from]; block < at[clause->handler_end]; block++) {
            if (blocks[block].handler_clause != first.handler_clause || blocks[block].try_clause != around)
                return malformed(importer, "exception clauses are not properly nested");
            blocks[block].handler_clause = index;
            blocks[block].is_in_filter = block < at[clause->handler_start];
        }
    }
    return true;
}

bool scan_body(Importer *importer) {
    // IL offsets must fit the 24 bits that a node has for them.
    if (importer->body->il_size == 0 || importer->body->il_size >= 1 << 24)
        return malformed(importer, "its IL is empty, or 16 MB or more");
    Scan scan = {importer, ARENA_ZEROED(importer->arena, uint32_t, importer->body->il_size + 1), {0}};
    importer->il_block_at = scan.marks;
    mark_clauses(&scan);
    TRY(mark_instructions(&scan));
    TRY(make_blocks(&scan));
    if (scan.backward_branches.count != 0)
        find_loops(&scan);
    importer->graph->has_loops |= importer->has_loops;
    return paint_clauses(importer);
}
