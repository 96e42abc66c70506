// continuation.c: how optimized code takes over one loop of a running baseline frame, and hands it back.
//
// Variables are copied out of the frame on entry, and those that are live are copied back where control leaves the
// loop. A variable whose address may have been kept somewhere is not copied, but used where it lies.
#include "jit/import/importer.h"

static Place place_in_frame(Importer *importer, const Variable *variable) {
    const LoopHost *host = importer->loop->host;
    Place place = address_place(importer->baseline_frame);
    place.access.offset = host->code->local_offsets[variable - importer->variables];
    if (host->is_indirect != NULL && host->is_indirect[variable - importer->variables]) {
        place = address_place(load_scalar(importer, place, 0, SCALAR_I64));
        place.address->flags |= NODE_NOT_NULL;
    }
    place.flags = NODE_NO_BARRIER;
    return place;
}

void continuation_adopt_variable(Importer *importer, Variable *variable, Builder *prologue) {
    Builder current = importer->builder;
    importer->builder = *prologue;
    Place home = place_in_frame(importer, variable);
    bool is_exposed = variable->is_address_taken &&
                      (importer->is_exposed == NULL || importer->is_exposed[variable - importer->variables]);
    if (variable->is_pinned || is_exposed) {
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

// If a loop's body starts with a `while`, its header is the test of that, which lies after the body of the `while`.
void continuation_begin(Importer *importer, uint32_t header) {
    const IlBlock *blocks = importer->il_blocks;
    importer->loop_start = blocks[header].start;
    importer->loop_end = blocks[header].loop_end;
    for (uint32_t index = header; index-- > 0;) {
        if (blocks[index].loop_end > importer->loop_start && blocks[index].loop_end < importer->loop_end)
            importer->loop_start = blocks[index].start;
    }
}

bool continuation_leaves_at(Importer *importer, uint32_t il_block) {
    const IlBlock *block = &importer->il_blocks[il_block];
    bool is_in_loop = block->start >= importer->loop_start && block->start < importer->loop_end;
    if ((is_in_loop && !block->needs_own_frame) || importer->copy->parent != NULL ||
        importer->loop->host->resume_offsets[il_block] == 0)
        return false;
    importer->builder.block->frequency = MINIMUM(importer->builder.block->frequency, 1);
    LIST_PUSH(importer->arena, importer->exits, il_block);
    importer->builder.block = NULL;
    return true;
}

static void hand_back(Importer *importer, uint32_t il_block) {
    Builder *builder = &importer->builder;
    builder->block = importer->copies.items[0]->states[il_block].block;
    builder->il_offset = importer->il_blocks[il_block].start;
    const uint64_t *live = variables_needed_at(importer, il_block, builder->il_offset);
    for (uint32_t index = 0; index < importer->variable_count; index++) {
        Variable *variable = &importer->variables[index];
        bool may_have_changed =
            variable->is_ready && variable->address == NULL && (variable->is_stored || variable->is_address_taken);
        if (may_have_changed && variable_is_read(live, index))
            store_value(importer, place_in_frame(importer, variable), variable->type,
                        borrow_value(importer, local_place(variable->local), variable->type));
    }
    const LoopHost *host = importer->loop->host;
    BUILD_LEAF(builder, OP_RESUME_BASELINE, SCALAR_NONE)->integer =
        (int64_t)(host->code->start + host->resume_offsets[il_block]);
}

// The collector goes on scanning the baseline frame. An outdated reference there, such as to the first node of a queue,
// would keep every later node alive for as long as the loop runs.
static void clear_outdated_references(Importer *importer) {
    importer->builder = builder_before(importer->graph, importer->prologue->last);
    for (Variable *variable = importer->variables; variable < importer->variables + importer->variable_count;
         variable++) {
        bool is_outdated =
            variable->is_ready && variable->address == NULL && (variable->is_replaced || variable->is_address_taken);
        if (is_outdated && (type_is_reference(variable->type) ||
                            (type_is_struct(variable->type) && variable->type->reference_count != 0)))
            zero_value(importer, place_in_frame(importer, variable), variable->type);
    }
    for (uint64_t words = importer->loop->host->scratch_words; words != 0; words &= words - 1) {
        Place place = address_place(importer->baseline_frame);
        place.access.offset = -8 * __builtin_ctzll(words);
        zero_value(importer, place, primitive_type(KIND_NINT));
    }
}

void continuation_finish(Importer *importer) {
    for (uint32_t index = 0; index < importer->exits.count; index++)
        hand_back(importer, importer->exits.items[index]);
    clear_outdated_references(importer);
}
