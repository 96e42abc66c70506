// continuation.c: how optimized code takes over one loop of a running baseline frame, and hands it back.
//
// Variables are copied out of the frame on entry, and those that are live are copied back where control leaves the
// loop. A variable whose address may have been kept somewhere is not copied, but used where it lies.
#include "jit/import/importer.h"

static Place place_in_frame(const Importer *importer, const Variable *variable) {
    const CodeInfo *baseline = method_code(importer->method)->baseline;
    Place place = address_place(importer->baseline_frame);
    place.access.offset = baseline->local_offsets[variable - importer->variables];
    place.flags = NODE_NO_BARRIER;
    return place;
}

void continuation_adopt_variable(Importer *importer, Variable *variable, Builder *prologue) {
    Builder current = importer->builder;
    importer->builder = *prologue;
    Place home = place_in_frame(importer, variable);
    if (variable->is_pinned ||
        (variable != importer->return_buffer && importer->is_exposed[variable - importer->variables])) {
        variable->address = place_address(importer, home);
        // A filter shares no values with the rest of the graph, so it could not be given the address.
        if (variable->is_used_by_filter)
            invalid(importer, "a filter uses a variable that a continuation cannot move");
    } else {
        store_value(importer, local_place(variable->local), variable->type,
                    borrow_value(importer, home, variable->type));
    }
    importer->builder = current;
}

bool continuation_leaves_at(Importer *importer, uint32_t il_block) {
    const IlBlock *block = &importer->il_blocks[il_block];
    const IlBlock *header = &importer->il_blocks[importer->il_block_at[importer->loop->il_offset]];
    bool is_in_loop = block->start >= header->start && block->start < header->loop_end;
    if ((is_in_loop && !block->needs_own_frame) || importer->copy->parent != NULL ||
        importer->profile->resume_offsets[il_block] == 0)
        return false;
    importer->builder.block->frequency = MINIMUM(importer->builder.block->frequency, 1);
    LIST_PUSH(importer->arena, importer->exits, il_block);
    importer->builder.block = NULL;
    return true;
}

static uint32_t words_per_set(const Importer *importer) {
    return (importer->variable_count + 63) / 64;
}

static uint64_t *live_set(const Importer *importer, uint32_t il_offset) {
    return &importer->live_in[(size_t)importer->il_block_at[il_offset] * words_per_set(importer)];
}

static void add_live_set(const Importer *importer, uint64_t *live, uint32_t il_offset) {
    for (uint32_t word = 0; il_offset < importer->body->il_size && word < words_per_set(importer); word++)
        live[word] |= live_set(importer, il_offset)[word];
}

// One forward walk: a use counts unless a store came first, and so does what the successors need. A `finally` ends
// without successors, which is enough, since its `leave` names the place where control goes on.
static void compute_live_in(const Importer *importer, const IlBlock *block, uint64_t *live, uint64_t *stored,
                            uint64_t *after) {
    IlInstruction instruction = {0};
    const MethodBody *body = importer->body;
    for (uint32_t offset = block->start; offset < block->end; offset = instruction.next) {
        CHECK(il_decode(body->il, body->il_size, offset, &instruction, importer->error));
        uint32_t index;
        VariableAccess access = variable_access(importer, &instruction, &index);
        if (access == VARIABLE_STORE)
            stored[index / 64] |= 1ULL << index % 64;
        else if (access != VARIABLE_NONE)
            live[index / 64] |= 1ULL << index % 64 & ~stored[index / 64];
    }
    if (il_is_branch(instruction.opcode))
        add_live_set(importer, after, (uint32_t)instruction.operand);
    for (uint32_t index = 0; instruction.opcode == IL_SWITCH && index < instruction.operand; index++)
        add_live_set(importer, after, il_switch_target(body->il, &instruction, index));
    if (!il_ends_flow(instruction.opcode))
        add_live_set(importer, after, block->end);
    for (uint32_t word = 0; word < words_per_set(importer); word++)
        live[word] |= after[word] & ~stored[word];
    for (int32_t index = block->try_clause; index != NO_CLAUSE; index = importer->clause_parents[index]) {
        add_live_set(importer, live, body->clauses[index].handler_start);
        if (body->clauses[index].kind == CLAUSE_FILTER)
            add_live_set(importer, live, body->clauses[index].filter_start);
    }
}

static void compute_liveness(Importer *importer) {
    size_t words = words_per_set(importer);
    importer->live_in = ARENA_ZEROED(importer->arena, uint64_t, importer->il_block_count * words);
    uint64_t *scratch = ARENA_ZEROED(importer->arena, uint64_t, 3 * words);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t index = importer->il_block_count; index-- > 0;) {
            const IlBlock *block = &importer->il_blocks[index];
            memset(scratch, 0, 3 * words * sizeof(uint64_t));
            compute_live_in(importer, block, scratch, scratch + words, scratch + 2 * words);
            changed |= memcmp(scratch, live_set(importer, block->start), words * sizeof(uint64_t)) != 0;
            memcpy(live_set(importer, block->start), scratch, words * sizeof(uint64_t));
        }
    }
}

static void hand_back(Importer *importer, uint32_t il_block) {
    Builder *builder = &importer->builder;
    builder->block = importer->copies.items[0]->states[il_block].block;
    builder->il_offset = importer->il_blocks[il_block].start;
    const uint64_t *live = live_set(importer, builder->il_offset);
    for (uint32_t index = 0; index < importer->variable_count; index++) {
        Variable *variable = &importer->variables[index];
        bool may_have_changed =
            variable->is_ready && variable->address == NULL && (variable->is_stored || variable->is_address_taken);
        if (may_have_changed && (live[index / 64] >> index % 64 & 1) != 0)
            store_value(importer, place_in_frame(importer, variable), variable->type,
                        borrow_value(importer, local_place(variable->local), variable->type));
    }
    CodeAddress start = method_code(importer->method)->baseline->start;
    BUILD_LEAF(builder, OP_RESUME_BASELINE, SCALAR_NONE)->integer =
        (int64_t)(start + importer->profile->resume_offsets[il_block]);
}

void continuation_finish(Importer *importer) {
    compute_liveness(importer);
    for (uint32_t index = 0; index < importer->exits.count; index++)
        hand_back(importer, importer->exits.items[index]);
}
