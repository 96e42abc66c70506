// handlers.c: protected regions, their handlers, and `leave`.
//
// A `finally` is imported twice. Each `leave` runs one shared copy as ordinary code, having noted in a selector where
// to go on afterwards. An exception runs another copy, as a fault handler. The normal path therefore never merges with
// the exceptional one.
#include "jit/import/importer.h"

// Each level of `finally` inside a `finally` doubles the copies.
enum { MAXIMUM_COPY_DEPTH = 10 };

// Where a `finally` goes on to.
typedef struct {
    uint32_t target_offset;
    Block *block;
} Sequel;

struct ClauseState {
    int32_t index;
    Copy *copy; // The one that holds the protected blocks.
    Region *region;
    Region *filter_region;
    Block *entry; // Enters the region at its first instruction.
    Local *exception, *token;
    Local *selector;
    LIST_OF(Sequel) sequels;
    Block *dispatch; // Where the shared copy ends.
};

Copy *copy_create(Importer *importer, Copy *parent, int32_t clause) {
    Copy *copy = ARENA_NEW(importer->arena, Copy);
    *copy = (Copy){.parent = parent, .clause = clause, .count = importer->il_block_count};
    if (parent != NULL) {
        const Clause *handler = &importer->body->clauses[clause];
        copy->first = importer->il_block_at[handler->handler_start];
        copy->count = importer->il_block_at[handler->handler_end] - copy->first;
        copy->depth = parent->depth + 1;
    }
    copy->lowest_pending = copy->count;
    copy->states = ARENA_ZEROED(importer->arena, BlockState, copy->count);
    LIST_PUSH(importer->arena, importer->copies, copy);
    return copy;
}

static bool protects(const Clause *clause, uint32_t offset) {
    return offset >= clause->try_start && offset < clause->try_end;
}

static Region *region_create(Importer *importer, RegionKind kind, Region *parent) {
    Region *region = ARENA_NEW(importer->arena, Region);
    *region = (Region){.kind = kind, .parent = parent, .inline_frame = importer->builder.inline_frame};
    LIST_PUSH(importer->arena, importer->graph->regions, region);
    return region;
}

static Region *region_of_clause(Importer *importer, Copy *copy, int32_t index);

static ClauseState *clause_state(Importer *importer, Copy *copy, int32_t index) {
    const Clause *clause = &importer->body->clauses[index];
    uint32_t first = importer->il_block_at[clause->try_start], handler = importer->il_block_at[clause->handler_start];
    while (first - copy->first >= copy->count || handler - copy->first >= copy->count)
        copy = copy->parent;
    ClauseState **slot = &copy->states[handler - copy->first].clause;
    if (*slot != NULL)
        return *slot;

    static const RegionKind kinds[] = {[CLAUSE_CATCH] = REGION_CATCH,
                                       [CLAUSE_FILTER] = REGION_FILTER,
                                       [CLAUSE_FINALLY] = REGION_FAULT,
                                       [CLAUSE_FAULT] = REGION_FAULT};
    Region *parent = region_of_clause(importer, copy, importer->clause_parents[index]);
    ClauseState *state = *slot = ARENA_NEW(importer->arena, ClauseState);
    *state =
        (ClauseState){.index = index, .copy = copy, .region = region_create(importer, kinds[clause->kind], parent)};
    state->region->handler = block_prepare(importer, 0);
    state->exception = scalar_local(importer);
    if (clause->kind == CLAUSE_FILTER) {
        state->filter_region = region_create(importer, REGION_INSIDE_FILTER, NULL);
        state->region->filter = block_prepare(importer, 0);
    }
    LIST_PUSH(importer->arena, importer->clause_states, state);
    return state;
}

static Region *region_of_clause(Importer *importer, Copy *copy, int32_t index) {
    return index == NO_CLAUSE ? importer->outer_region : clause_state(importer, copy, index)->region;
}

Region *region_of_il_block(Importer *importer, Copy *copy, uint32_t il_block) {
    const IlBlock *block = &importer->il_blocks[il_block];
    if (block->is_in_filter)
        return clause_state(importer, copy, block->handler_clause)->filter_region;
    return region_of_clause(importer, copy, block->try_clause);
}

static Block *glue_block(Importer *importer, Region *region, float frequency) {
    Block *block = block_prepare(importer, frequency);
    block->region = region;
    LIST_PUSH(importer->arena, importer->glue, block);
    return block;
}

Block *enter_regions(Importer *importer, Copy *copy, uint32_t il_block, uint32_t source_offset, Block *body,
                     float frequency, bool is_midway) {
    const IlBlock *target = &importer->il_blocks[il_block];
    bool is_first_instruction = !is_midway;
    for (int32_t index = target->try_clause; index != NO_CLAUSE; index = importer->clause_parents[index]) {
        const Clause *clause = &importer->body->clauses[index];
        if (protects(clause, source_offset))
            break;
        ClauseState *state = clause_state(importer, copy, index);
        is_first_instruction &= clause->try_start == target->start;
        if (is_first_instruction && state->entry != NULL) {
            body = state->entry;
            body->frequency += frequency;
            continue;
        }
        Builder builder = importer->builder;
        builder.block = glue_block(importer, state->region->parent, frequency);
        BUILD_LEAF(&builder, OP_ENTER_TRY, SCALAR_NONE)->region = state->region;
        edge_add(importer->graph, builder.block, body);
        edge_add(importer->graph, builder.block, state->region->handler);
        body = builder.block;
        if (is_first_instruction)
            state->entry = body;
    }
    return body;
}

// Fills a block that the unwinder enters, and leads it to the IL at `offset`.
static void import_landing(Importer *importer, ClauseState *state, Block *landing, Copy *copy, uint32_t offset) {
    Builder *builder = &importer->builder;
    uint32_t il_block = importer->il_block_at[offset];
    // The handler's first instruction may start a region of its own, which the landing is outside of.
    int32_t around = importer->il_blocks[il_block].try_clause;
    const Clause *clause = &importer->body->clauses[state->index];
    while (around != NO_CLAUSE && !protects(&importer->body->clauses[around], clause->try_start))
        around = importer->clause_parents[around];
    landing->region =
        landing == state->region->filter ? state->filter_region : region_of_clause(importer, copy, around);
    LIST_PUSH(importer->arena, importer->glue, landing);
    builder->block = landing;
    builder->il_offset = offset;
    importer->il_block = il_block;
    importer->depth = 0;

    Node *exception = BUILD_LEAF(builder, OP_CAUGHT_EXCEPTION, SCALAR_REF);
    exception->flags = NODE_NOT_NULL;
    if (state->region->kind == REGION_FAULT) {
        state->token = scalar_local(importer);
        build_store_local(builder, state->token, 0, SCALAR_I64, BUILD_LEAF(builder, OP_UNWIND_TOKEN, SCALAR_I64));
    } else {
        push_node(importer, exception);
    }
    if (landing == state->region->handler)
        build_store_local(builder, state->exception, 0, SCALAR_REF, exception);
    build_jump(builder, edge_to(importer, copy, offset, clause->try_start, 0));
    builder->block = NULL;
}

bool import_landings(Importer *importer, uint32_t *finished) {
    for (; *finished < importer->clause_states.count; ++*finished) {
        ClauseState *state = importer->clause_states.items[*finished];
        const Clause *clause = &importer->body->clauses[state->index];
        Copy *copy = state->copy;
        if (clause->kind == CLAUSE_CATCH) {
            TRY(resolve_type(importer->method, clause->catch_token, &state->region->catch_type, importer->error));
            TRY(type_load(state->region->catch_type, importer->error));
        } else if (clause->kind == CLAUSE_FILTER) {
            import_landing(importer, state, state->region->filter, copy, clause->filter_start);
        } else if (copy->depth < MAXIMUM_COPY_DEPTH) {
            copy = copy_create(importer, copy, state->index);
        } else {
            return error_set(importer->error, ERROR_INVALID_PROGRAM, "%s nests finally blocks more than %d deep.",
                             method_display_name(importer->arena, importer->method), MAXIMUM_COPY_DEPTH);
        }
        import_landing(importer, state, state->region->handler, copy, clause->handler_start);
    }
    return true;
}

// Sends the current block through the shared copy of a `finally`. Returns false if an earlier `leave` to the same
// target has built what follows it.
static bool run_finally(Importer *importer, ClauseState *state, uint32_t target_offset) {
    Builder *builder = &importer->builder;
    const Clause *clause = &importer->body->clauses[state->index];
    float frequency = builder->block->frequency;
    uint32_t number = 0;
    while (number < state->sequels.count && state->sequels.items[number].target_offset != target_offset)
        number++;
    bool is_new = number == state->sequels.count;
    if (is_new)
        LIST_PUSH(importer->arena, state->sequels,
                  (Sequel){target_offset, glue_block(importer, state->region->parent, 0)});
    if (state->selector == NULL)
        state->selector = scalar_local(importer);

    build_store_local(builder, state->selector, 0, SCALAR_I32, build_int32(builder, (int32_t)number));
    build_jump(builder, edge_to(importer, state->copy, clause->handler_start, clause->try_start, frequency));
    builder->block = state->sequels.items[number].block;
    builder->block->frequency += frequency;
    return is_new;
}

void import_leave(Importer *importer, uint32_t target_offset) {
    const IlBlock *source = &importer->il_blocks[importer->il_block];
    bool goes_on = true;
    importer->depth = 0;
    const IlBlock *target = &importer->il_blocks[importer->il_block_at[target_offset]];
    if (source->is_in_filter != target->is_in_filter ||
        (source->is_in_filter && source->handler_clause != target->handler_clause))
        invalid(importer, "`leave` crosses the edge of a filter");
    for (int32_t index = source->try_clause; index != NO_CLAUSE && goes_on; index = importer->clause_parents[index]) {
        const Clause *clause = &importer->body->clauses[index];
        if (protects(clause, target_offset))
            break;
        if (clause->kind == CLAUSE_FINALLY)
            goes_on = run_finally(importer, clause_state(importer, importer->copy, index), target_offset);
    }
    if (goes_on)
        build_jump(&importer->builder,
                   edge_to(importer, importer->copy, target_offset, source->start, importer->builder.block->frequency));
    importer->builder.block = NULL;
}

// The clause in whose handler the current instruction lies, if it is of one of the two kinds.
static ClauseState *current_handler(Importer *importer, ClauseKind kind, ClauseKind other_kind) {
    int32_t index = importer->il_blocks[importer->il_block].handler_clause;
    while (index != NO_CLAUSE) {
        const Clause *clause = &importer->body->clauses[index];
        if (clause->kind == kind || clause->kind == other_kind)
            return clause_state(importer, importer->copy, index);
        // `rethrow` may lie in a `finally` inside the catch block.
        index = kind == CLAUSE_CATCH ? importer->il_blocks[importer->il_block_at[clause->try_start]].handler_clause
                                     : NO_CLAUSE;
    }
    invalid(importer, "an instruction that belongs in a handler lies outside one");
    return NULL;
}

void import_end_finally(Importer *importer) {
    Builder *builder = &importer->builder;
    ClauseState *state = current_handler(importer, CLAUSE_FINALLY, CLAUSE_FAULT);
    if (state == NULL)
        return;
    if (importer->copy->clause == state->index) {
        Node *exception = build_load_local(builder, state->exception, 0, SCALAR_REF);
        BUILD_HELPER(builder, HELPER_RESUME_UNWIND, SCALAR_NONE, exception,
                     build_load_local(builder, state->token, 0, SCALAR_I64));
        flow_unreachable(importer);
        return;
    }
    if (state->dispatch == NULL)
        state->dispatch = glue_block(importer, builder->block->region, 0);
    state->dispatch->frequency += builder->block->frequency;
    build_jump(builder, state->dispatch);
    builder->block = NULL;
}

void import_end_filter(Importer *importer) {
    Node *verdict = pop_as(importer, SCALAR_I32);
    if (!importer->il_blocks[importer->il_block].is_in_filter)
        invalid(importer, "`endfilter` lies outside a filter");
    BUILD(&importer->builder, OP_END_FILTER, SCALAR_NONE, verdict);
    importer->builder.block = NULL;
}

void import_rethrow(Importer *importer) {
    ClauseState *state = current_handler(importer, CLAUSE_CATCH, CLAUSE_FILTER);
    if (state == NULL)
        return;
    BUILD_HELPER(&importer->builder, HELPER_RETHROW, SCALAR_NONE,
                 build_load_local(&importer->builder, state->exception, 0, SCALAR_REF));
    flow_unreachable(importer);
}

static void finish_dispatch(Importer *importer, const ClauseState *state) {
    Builder *builder = &importer->builder;
    builder->block = state->dispatch;
    builder->il_offset = importer->body->clauses[state->index].handler_start;
    if (state->sequels.count == 0)
        BUILD_LEAF(builder, OP_UNREACHABLE, SCALAR_NONE);
    else if (state->sequels.count == 1)
        BUILD_LEAF(builder, OP_JUMP, SCALAR_NONE);
    else
        BUILD(builder, OP_SWITCH, SCALAR_NONE, build_load_local(builder, state->selector, 0, SCALAR_I32));
    for (uint32_t index = 0; index < state->sequels.count; index++)
        edge_add(importer->graph, state->dispatch, state->sequels.items[index].block);
    builder->block = NULL;
}

void finish_finallys(Importer *importer) {
    bool has_unreachable_sequel = false;
    for (uint32_t index = 0; index < importer->clause_states.count; index++) {
        const ClauseState *state = importer->clause_states.items[index];
        if (state->dispatch != NULL)
            finish_dispatch(importer, state);
        else
            has_unreachable_sequel |= state->sequels.count != 0;
    }
    // What follows a `finally` that always throws is dead. The optimizer drops it anyway.
    if (has_unreachable_sequel && !importer->is_optimizing)
        graph_order_blocks(importer->graph);
}
