// flow.c: the order of import, and the edges between IL blocks with the evaluation stack that crosses them.
#include "jit/import/importer.h"

#include "base/options.h"
#include "base/region.h"

// Without a profile, how often a loop is expected to go round.
enum { GUESSED_TRIP_COUNT = 8 };
enum { LARGE_SWITCH = 512 };

Block *block_prepare(Importer *importer, float frequency) {
    Region *region = importer->builder.block != NULL ? importer->builder.block->region : NULL;
    Block *block = block_create(importer->graph, region, frequency);
    importer->graph->blocks.count--;
    return block;
}

void block_start(Importer *importer, Block *block) {
    LIST_PUSH(importer->arena, importer->graph->blocks, block);
    importer->builder.block = block;
    importer->initialized_class = NULL;
}

Choice choice_begin(Importer *importer, Node *condition, float probability) {
    float frequency = importer->builder.block->frequency;
    Block *first = block_prepare(importer, frequency * probability);
    Choice choice = {block_prepare(importer, frequency * (1 - probability)), block_prepare(importer, frequency),
                     scalar_local(importer)};
    build_branch(&importer->builder, condition, first, choice.otherwise, probability);
    block_start(importer, first);
    return choice;
}

static void leave_choice(Importer *importer, Choice *choice, Node *result, Block *next) {
    if (result != NULL)
        build_store_local(&importer->builder, choice->result, 0, result->type, result);
    build_jump(&importer->builder, choice->join);
    block_start(importer, next);
}

void choice_otherwise(Importer *importer, Choice *choice, Node *result) {
    leave_choice(importer, choice, result, choice->otherwise);
}

Node *choice_end(Importer *importer, Choice *choice, Node *result) {
    leave_choice(importer, choice, result, choice->join);
    return result != NULL ? build_load_local(&importer->builder, choice->result, 0, result->type) : NULL;
}

// A continuation enters its loop by one more edge than the IL has, and so do the blocks that run a `finally` on the way
// out.
static bool has_one_predecessor(const Importer *importer, const IlBlock *block) {
    return block->predecessor_count == 1 && !importer->is_resumption &&
           (importer->loop == NULL || importer->loop->il_offset != block->start);
}

static void adopt_stack_shape(Importer *importer, BlockState *state, const IlBlock *block) {
    state->depth = importer->depth;
    if (state->depth == 0)
        return;
    state->stack = ARENA_ZEROED(importer->arena, Value, state->depth);
    memcpy(state->stack, importer->stack, state->depth * sizeof(Value));
    if (has_one_predecessor(importer, block))
        return;
    state->stack_locals = ARENA_ZEROED(importer->arena, Local *, state->depth);
    for (uint32_t index = 0; index < state->depth; index++) {
        Type *type = state->stack[index].type;
        state->stack_locals[index] =
            type != NULL ? local_create(importer->graph, type, type->size, type->alignment) : scalar_local(importer);
    }
    for (const WideEntry *entry = LOAD_ACQUIRE(importer->body->wide_entries); entry != NULL; entry = entry->next)
        if (entry->il_offset == block->start && entry->index < state->depth && state->stack[entry->index].type == NULL)
            state->stack[entry->index].nodes[0] = build_constant(&importer->builder, entry->scalar, 0);
}

// An int32 that meets a native int, or a float32 that meets a float64, widens in the predecessors already imported.
static void widen_stack_entry(Importer *importer, BlockState *state, uint32_t index, Node *wide) {
    Builder current = importer->builder;
    for (uint32_t position = 0; position < state->stack_stores.count; position++) {
        Node *store = state->stack_stores.items[position];
        if (store->memory.local != state->stack_locals[index])
            continue;
        importer->builder = builder_before(importer->graph, store);
        store->inputs[0] = coerce(importer, store->inputs[0], wide->type);
        store->memory.scalar = wide->type;
    }
    importer->builder = current;
    state->stack[index].nodes[0] = wide;
}

uint32_t wide_entry_count(const Method *method) {
    const MethodBody *body = LOAD_ACQUIRE(method->body);
    uint32_t count = 0;
    for (const WideEntry *entry = body != NULL ? LOAD_ACQUIRE(body->wide_entries) : NULL; entry != NULL;
         entry = entry->next)
        count++;
    return count;
}

// The target has been imported with the narrow entry, so this import fails, and the next one knows better.
static void note_wide_entry(Importer *importer, uint32_t il_offset, uint32_t index, Scalar scalar) {
    enum { MOST_WIDE_ENTRIES = 100 };
    invalid(importer, "backward branches widen more than 100 stack entries");
    if (wide_entry_count(importer->method) >= MOST_WIDE_ENTRIES)
        return;
    WideEntry *entry = NEW_BESIDE(importer->body, WideEntry);
    entry->il_offset = il_offset;
    entry->index = index;
    entry->scalar = scalar;
    while (!__atomic_compare_exchange_n(&importer->body->wide_entries, &entry->next, entry, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

static void store_stack(Importer *importer, BlockState *state, uint32_t il_offset) {
    importer->import_budget -= (int32_t)state->depth;
    if (importer->import_budget < 0)
        return;
    for (uint32_t index = 0; index < state->depth; index++) {
        Value value = importer->stack[index], *shape = &state->stack[index];
        if (shape->type != NULL || value.type != NULL) {
            if (shape->type == NULL)
                invalid(importer, "the stack differs between two paths");
            else
                store_value(importer, local_place(state->stack_locals[index]), shape->type, value);
            continue;
        }
        bool is_wider = scalar_size(value.nodes[0]->type) > scalar_size(shape->nodes[0]->type);
        if (is_wider && state->is_started)
            note_wide_entry(importer, il_offset, index, value.nodes[0]->type);
        else if (is_wider)
            widen_stack_entry(importer, state, index, value.nodes[0]);
        Scalar scalar = shape->nodes[0]->type;
        Node *node = coerce(importer, value.nodes[0], scalar);
        LIST_PUSH(importer->arena, state->stack_stores,
                  build_store_local(&importer->builder, state->stack_locals[index], 0, scalar, node));
    }
}

static void load_stack(Importer *importer, const BlockState *state) {
    importer->depth = 0;
    // Values that came straight from the predecessor may still be in its temporaries.
    for (uint32_t index = 0; state->depth != 0 && index < importer->temporaries.count; index++)
        importer->temporaries.items[index].epoch = importer->epoch;
    for (uint32_t index = 0; index < state->depth; index++) {
        Value value = state->stack[index];
        if (state->stack_locals != NULL && value.type != NULL) {
            value = borrow_value(importer, local_place(state->stack_locals[index]), value.type);
            if (value.leaf_count == 0)
                value = borrow_value(importer, spill_value(importer, value), value.type);
        } else if (state->stack_locals != NULL) {
            value.nodes[0] = build_load_local(&importer->builder, state->stack_locals[index], 0, value.nodes[0]->type);
        }
        push(importer, value);
    }
}

static bool is_valid_target(Importer *importer, const Copy *copy, uint32_t target_offset) {
    if (target_offset >= importer->body->il_size || importer->il_block_at[target_offset] - copy->first >= copy->count) {
        invalid(importer, "control runs off the end of the method or of a handler");
        return false;
    }
    return true;
}

Block *edge_to(Importer *importer, Copy *copy, uint32_t target_offset, uint32_t source_offset, float frequency) {
    if (!is_valid_target(importer, copy, target_offset))
        return block_prepare(importer, 0);
    uint32_t index = importer->il_block_at[target_offset];
    const IlBlock *target = &importer->il_blocks[index];
    BlockState *state = &copy->states[index - copy->first];
    if (state->block == NULL) {
        state->block = block_prepare(importer, 0);
        state->block->region = region_of_il_block(importer, copy, index);
        state->is_pending = true;
        copy->lowest_pending = MINIMUM(copy->lowest_pending, index - copy->first);
        adopt_stack_shape(importer, state, target);
    }
    if (state->depth != importer->depth)
        invalid(importer, "the stack's depth differs between two paths");
    else if (state->stack_locals != NULL)
        store_stack(importer, state, target_offset);
    bool enters_loop = target->loop_depth > importer->il_blocks[importer->il_block].loop_depth;
    state->incoming += enters_loop ? frequency * GUESSED_TRIP_COUNT : frequency;
    state->unseen_origin_frequency =
        MAXIMUM(state->unseen_origin_frequency, profile_unseen_origin_frequency(importer, index));
    return enter_regions(importer, copy, index, source_offset, state->block, frequency, false);
}

// A branch enters a protected region only at its start, with an empty stack, and never leaves one.
static bool respects_regions(const Importer *importer, const IlBlock *source, const IlBlock *target) {
    for (int32_t index = target->try_clause; index != source->try_clause; index = importer->clause_parents[index])
        TRY(index != NO_CLAUSE && importer->body->clauses[index].try_start == target->start && importer->depth == 0);
    return true;
}

// Branches into or out of a handler are not IL; `leave` is.
static Block *branch_edge(Importer *importer, uint32_t target_offset, float frequency) {
    const IlBlock *source = &importer->il_blocks[importer->il_block];
    if (is_valid_target(importer, importer->copy, target_offset)) {
        const IlBlock *target = &importer->il_blocks[importer->il_block_at[target_offset]];
        if (target->handler_clause != source->handler_clause || target->is_in_filter != source->is_in_filter)
            invalid(importer, "a branch crosses the edge of a handler");
        else if (!respects_regions(importer, source, target))
            invalid(importer, "a branch leaves a protected region, or enters it midway or with values on the stack");
    }
    return edge_to(importer, importer->copy, target_offset, source->start, frequency);
}

static bool can_import_straight_on(Importer *importer, uint32_t target_offset) {
    if (!is_valid_target(importer, importer->copy, target_offset))
        return false;
    uint32_t index = importer->il_block_at[target_offset];
    const IlBlock *source = &importer->il_blocks[importer->il_block], *target = &importer->il_blocks[index];
    return has_one_predecessor(importer, target) && target->try_clause == source->try_clause &&
           target->handler_clause == source->handler_clause && target->is_in_filter == source->is_in_filter &&
           target->loop_depth == source->loop_depth && importer->graph->loop_host == NULL && importer->loop == NULL;
}

void flow_jump(Importer *importer, uint32_t target_offset) {
    if (can_import_straight_on(importer, target_offset)) {
        importer->next_il_block = importer->il_block_at[target_offset];
        importer->unseen_origin_frequency =
            profile_unseen_origin_frequency(importer, (uint32_t)importer->next_il_block);
        return;
    }
    build_jump(&importer->builder, branch_edge(importer, target_offset, importer->builder.block->frequency));
    importer->builder.block = NULL;
}

static Block *counted_edge(Importer *importer, uint32_t *counter, Block *target) {
    Builder builder = importer->builder;
    builder.block = block_create(importer->graph, builder.block->region, 1);
    BUILD_LEAF(&builder, OP_COUNT, SCALAR_NONE)->counter = counter;
    build_jump(&builder, target);
    return builder.block;
}

void flow_branch(Importer *importer, Node *condition, uint32_t target_offset) {
    uint32_t next_offset = importer->instruction.next;
    if (node_is_constant(condition) || !is_valid_target(importer, importer->copy, next_offset)) {
        flow_jump(importer, node_is_constant(condition) && condition->integer != 0 ? target_offset : next_offset);
        return;
    }
    uint32_t taken = importer->il_block_at[target_offset], following = importer->il_block_at[next_offset];
    float frequency = importer->builder.block->frequency;
    float probability = profile_branch_probability(importer, taken, following);
    Block *if_true = branch_edge(importer, target_offset, frequency * probability);
    Block *if_false = branch_edge(importer, next_offset, frequency * (1 - probability));
    uint32_t *counter = profile_fall_through_counter(importer, taken, following);
    if (counter != NULL)
        if_false = counted_edge(importer, counter, if_false);
    build_branch(&importer->builder, condition, if_true, if_false, probability);
    importer->builder.block = NULL;
}

// An edge from a large switch into a join would be slow to find in both their lists, so it gets a block of its own.
static Block *own_way_to(Importer *importer, uint32_t target_offset, Block *target, float frequency) {
    uint32_t il_block = importer->il_block_at[target_offset], ways = importer->il_blocks[il_block].predecessor_count;
    if (ways == 1)
        return target;
    Builder builder = importer->builder;
    frequency = profile_block_frequency(importer, il_block, frequency * (float)ways) / (float)ways;
    builder.block = block_create(importer->graph, builder.block->region, frequency);
    build_jump(&builder, target);
    return builder.block;
}

void flow_switch(Importer *importer, Node *index) {
    const IlInstruction *instruction = &importer->instruction;
    const uint8_t *il = importer->body->il;
    uint32_t count = (uint32_t)instruction->operand;
    if (node_is_constant(index) || count == 0) {
        uint32_t chosen = (uint32_t)index->integer;
        flow_jump(importer,
                  count != 0 && chosen < count ? il_switch_target(il, instruction, chosen) : instruction->next);
        return;
    }
    Block *block = importer->builder.block;
    for (uint32_t position = 0; position <= count; position++) {
        uint32_t target = position < count ? il_switch_target(il, instruction, position) : instruction->next;
        Block *successor = branch_edge(importer, target, block->frequency / (float)(count + 1));
        if (importer->is_optimizing && count > LARGE_SWITCH && importer->problem == NULL)
            successor = own_way_to(importer, target, successor, block->frequency / (float)(count + 1));
        edge_add(importer->graph, block, successor);
    }
    BUILD(&importer->builder, OP_SWITCH, SCALAR_NONE, index);
    importer->builder.block = NULL;
}

void flow_unreachable(Importer *importer) {
    Block *block = importer->builder.block;
    BUILD_LEAF(&importer->builder, OP_UNREACHABLE, SCALAR_NONE);
    importer->builder.block = NULL;
    if (!importer->is_optimizing)
        return;
    block->frequency = 0;
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        Block *predecessor = block->predecessors.items[index];
        if (predecessor->last->opcode == OP_BRANCH)
            predecessor->last->probability = predecessor->successors.items[0] == block ? 0 : 1;
    }
}

static bool import_block(Importer *importer, Copy *copy, uint32_t position) {
    BlockState *state = &copy->states[position];
    importer->copy = copy;
    importer->il_block = copy->first + position;
    importer->builder.il_offset = importer->il_blocks[importer->il_block].start;
    state->is_pending = false;
    state->is_started = true;
    state->block->frequency = profile_block_frequency(importer, importer->il_block, state->incoming);
    block_start(importer, state->block);
    if (importer->loop != NULL && state->depth == 0 && continuation_leaves_at(importer, importer->il_block))
        return true;
    importer->instruction = (IlInstruction){0};
    load_stack(importer, state);
    importer->unseen_origin_frequency = state->block->frequency == 0 ? state->unseen_origin_frequency : 0;
    if (options.stress_deopt)
        emit_stress_exit(importer);
    for (;;) {
        importer->next_il_block = -1;
        profile_count_block(importer);
        TRY(import_instructions(importer, importer->il_blocks[importer->il_block].start));
        if (importer->next_il_block < 0)
            return true;
        importer->il_block = (uint32_t)importer->next_il_block;
    }
}

// Lowest offset first, so that forward edges are all seen before their target, and the blocks lie in IL order.
static bool import_copy(Importer *importer, Copy *copy, bool *found) {
    while (copy->lowest_pending < copy->count) {
        uint32_t position = copy->lowest_pending++;
        if (copy->states[position].is_pending) {
            TRY(import_block(importer, copy, position));
            *found = true;
        }
    }
    return true;
}

// Offsets in a frame must fit 32 bits however many methods are inlined, and the numbers of regions 16.
static void check_size(Importer *importer) {
    enum { LARGEST_FRAME = 1 << 29, LARGEST_INLINED_FRAME = 1 << 18, MOST_REGIONS = 60000 };
    const Graph *graph = importer->graph;
    uint64_t size = 0;
    for (uint32_t index = importer->first_local; index < graph->locals.count; index++)
        size += graph->locals.items[index]->size;
    if (size > (importer->inlinee != NULL ? LARGEST_INLINED_FRAME : LARGEST_FRAME))
        invalid(importer, "its variables take more than 512 MB");
    if (graph->regions.count > MOST_REGIONS)
        invalid(importer, "it has more than 60,000 protected regions and filters");
    if (importer->import_budget < 0)
        invalid(importer, OVER_BUDGET);
}

bool import_reachable(Importer *importer, uint32_t il_block) {
    Copy *whole = importer->copy = copy_create(importer, NULL, NO_CLAUSE);
    const IlBlock *first = &importer->il_blocks[il_block];
    importer->il_block = il_block;
    importer->depth = 0;
    float frequency = importer->builder.block->frequency * (first->loop_end != 0 ? GUESSED_TRIP_COUNT : 1);
    build_jump(&importer->builder, edge_to(importer, whole, first->start, UINT32_MAX, frequency));
    importer->builder.block = NULL;
    return import_pending_blocks(importer);
}

void flow_enter_block_midway(Importer *importer, uint32_t il_block) {
    importer->copy = copy_create(importer, NULL, NO_CLAUSE);
    importer->il_block = il_block;
    importer->next_il_block = -1;
    Block *rest = block_prepare(importer, 1);
    rest->region = region_of_il_block(importer, importer->copy, il_block);
    build_jump(&importer->builder, enter_regions(importer, importer->copy, il_block, UINT32_MAX, rest, 1, true));
    block_start(importer, rest);
}

bool import_pending_blocks(Importer *importer) {
    uint32_t landings = 0;
    for (bool found = true; found;) {
        found = false;
        for (uint32_t index = 0; index < importer->copies.count; index++) {
            TRY(import_landings(importer, &landings));
            TRY(import_copy(importer, importer->copies.items[index], &found));
        }
    }
    for (uint32_t index = 0; index < importer->glue.count; index++)
        LIST_PUSH(importer->arena, importer->graph->blocks, importer->glue.items[index]);
    finish_finallys(importer);
    check_size(importer);
    return true;
}
