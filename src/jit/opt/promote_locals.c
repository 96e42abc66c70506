// Turns the slices of Locals into SSA values: phis go where the iterated dominance frontier of a slice's stores meets
// its liveness, both worked out on bit sets for all slices at once.
//
// A slice is *reloaded* at a handler if it is live there and may differ from its value at the enter_try. It is then
// stored before the enter_try, keeps its stores inside the region, and is loaded again in the handler.
#include "jit/opt/passes.h"
#include "jit/opt/slices.h"

// For all blocks together. In a huge method the slices that come last stay in memory.
enum { MAXIMUM_SET_WORDS = 1 << 18 };
// Far more than there are registers. The second is for a join of many edges.
enum { MAXIMUM_PHIS = 256, MAXIMUM_WIDE_PHIS = 32, WIDE_JOIN = 512 };

typedef uint64_t *SliceSet;

typedef struct {
    SliceSet stored, live, merged; // Written in the block; live at its start; given a phi there.
    SliceSet reloaded;             // Of a handler.
    SliceSet changed_in_region;    // Likewise.
    BlockList frontier;
    uint32_t undo_count;
} BlockSets;

typedef struct {
    uint32_t slice;
    Node *value;
} Undo;

typedef struct {
    Graph *graph;
    Arena *scratch;
    Slices slices;
    // Only a slice that some block reads before writing has a bit: by slice index, the bit plus one.
    uint32_t *bit_of_slice;
    LIST_OF(Slice *) slice_of_bit;
    uint32_t words;
    BlockSets *sets; // By block order.
    Node **current;  // By slice index.
    LIST_OF(Undo) undo;
    uint32_t first_phi_id;
    LIST_OF(Slice *) slice_of_phi; // By id, from first_phi_id.
    LIST_OF(Type *) explained;
    bool changed;
} Promotion;

// Passes over those that have been left in memory after all.
#define FOR_EACH_SLICE(promotion, set, slice)                                                           \
    for (uint32_t word = 0; word < (promotion)->words; word++)                                          \
        for (uint64_t bits = (set)[word];                                                               \
             bits != 0 && (slice = (promotion)->slice_of_bit.items[word * 64 + __builtin_ctzll(bits)]); \
             bits &= bits - 1)                                                                          \
            if (slice->scalar != SCALAR_NONE)

static bool set_has(const Promotion *promotion, const uint64_t *set, const Slice *slice) {
    uint32_t bit = promotion->bit_of_slice[slice->index];
    return bit-- != 0 && (set[bit / 64] >> bit % 64 & 1) != 0;
}

static void set_add(const Promotion *promotion, SliceSet set, const Slice *slice) {
    uint32_t bit = promotion->bit_of_slice[slice->index];
    if (bit-- != 0)
        set[bit / 64] |= UINT64_C(1) << bit % 64;
}

static SliceSet set_create(const Promotion *promotion) {
    return ARENA_ZEROED(promotion->scratch, uint64_t, promotion->words);
}

static BlockSets *sets_of(const Promotion *promotion, const Block *block) {
    return &promotion->sets[block->order];
}

static bool reads_slice(const Slice *slice, const Node *access) {
    return access->opcode == OP_LOAD_LOCAL || !slice_is_covered_by(slice, access);
}

static void number_slices_that_cross_blocks(Promotion *promotion) {
    Block **stored_in = ARENA_ZEROED(promotion->scratch, Block *, promotion->slices.promoted.count);
    FOR_EACH_BLOCK (promotion->graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            Slice *slice = slice_of_access(&promotion->slices, node);
            if (slice == NULL)
                continue;
            if (reads_slice(slice, node) && stored_in[slice->index] != block &&
                promotion->bit_of_slice[slice->index] == 0) {
                LIST_PUSH(promotion->scratch, promotion->slice_of_bit, slice);
                promotion->bit_of_slice[slice->index] = promotion->slice_of_bit.count;
            }
            if (node->opcode == OP_STORE_LOCAL)
                stored_in[slice->index] = block;
        }
    }
    uint32_t most_bits = 64 * MAXIMUM(MAXIMUM_SET_WORDS / promotion->graph->blocks.count, 1U);
    while (promotion->slice_of_bit.count > most_bits)
        promotion->slice_of_bit.items[--promotion->slice_of_bit.count]->scalar = SCALAR_NONE;
    promotion->words = (promotion->slice_of_bit.count + 63) / 64;
}

static void scan_block(Promotion *promotion, Block *block) {
    BlockSets *sets = sets_of(promotion, block);
    sets->stored = set_create(promotion);
    sets->live = set_create(promotion);
    sets->merged = set_create(promotion);
    if (block_is_handler(block)) {
        sets->reloaded = set_create(promotion);
        sets->changed_in_region = set_create(promotion);
    }
    for (Node *node = block->first; node != NULL && promotion->words > 0; node = node->next) {
        Slice *slice = slice_of_access(&promotion->slices, node);
        if (slice != NULL && reads_slice(slice, node) && !set_has(promotion, sets->stored, slice))
            set_add(promotion, sets->live, slice);
        if (slice != NULL && node->opcode == OP_STORE_LOCAL)
            set_add(promotion, sets->stored, slice);
    }
}

static void compute_liveness(Promotion *promotion) {
    const BlockList *blocks = &promotion->graph->blocks;
    for (uint64_t grown = 1; grown != 0;) {
        grown = 0;
        for (uint32_t order = blocks->count; order-- > 0;) {
            BlockSets *sets = &promotion->sets[order];
            const Block *block = blocks->items[order];
            for (uint32_t edge = 0; edge < block->successors.count; edge++) {
                const uint64_t *after = sets_of(promotion, block_successor(block, edge))->live;
                for (uint32_t word = 0; word < promotion->words; word++) {
                    uint64_t added = after[word] & ~sets->stored[word] & ~sets->live[word];
                    sets->live[word] |= added;
                    grown |= added;
                }
            }
        }
    }
}

// The sets of a region's handler, or NULL if nothing enters the region.
static BlockSets *handler_sets(const Promotion *promotion, const Region *region) {
    const BlockList *blocks = &promotion->graph->blocks;
    const Block *handler = region->handler;
    if (handler == NULL || handler->order >= blocks->count || blocks->items[handler->order] != handler)
        return NULL;
    return sets_of(promotion, handler)->reloaded != NULL ? sets_of(promotion, handler) : NULL;
}

// A region that has all of the stores already has passed them on to those around it.
static void note_stores_in_regions(const Promotion *promotion, const Block *block) {
    const uint64_t *stored = sets_of(promotion, block)->stored;
    for (const Region *region = block->region; region != NULL; region = region->parent) {
        BlockSets *handler = handler_sets(promotion, region);
        uint64_t added = handler == NULL;
        for (uint32_t word = 0; handler != NULL && word < promotion->words; word++) {
            added |= stored[word] & ~handler->changed_in_region[word];
            handler->changed_in_region[word] |= stored[word];
        }
        if (added == 0)
            return;
    }
}

static void choose_reloaded_slices(Promotion *promotion) {
    FOR_EACH_BLOCK (promotion->graph, block)
        note_stores_in_regions(promotion, block);
    FOR_EACH_BLOCK (promotion->graph, block) {
        BlockSets *sets = sets_of(promotion, block);
        for (uint32_t word = 0; sets->reloaded != NULL && word < promotion->words; word++) {
            uint64_t uncertain = block->predecessors.count > 1 ? UINT64_MAX : sets->changed_in_region[word];
            sets->reloaded[word] = sets->live[word] & uncertain;
            sets->stored[word] |= sets->reloaded[word];
        }
    }
}

static void compute_frontiers(Promotion *promotion) {
    FOR_EACH_BLOCK (promotion->graph, block) {
        for (uint32_t index = 0; block->predecessors.count > 1 && index < block->predecessors.count; index++) {
            for (Block *runner = block_predecessor(block, index); runner != block->dominator;
                 runner = runner->dominator) {
                BlockList *frontier = &sets_of(promotion, runner)->frontier;
                if (frontier->count > 0 && frontier->items[frontier->count - 1] == block)
                    break;
                LIST_PUSH(promotion->scratch, *frontier, block);
            }
        }
    }
}

static void choose_merged_slices(Promotion *promotion) {
    for (uint64_t grown = 1; grown != 0;) {
        grown = 0;
        for (uint32_t order = 0; order < promotion->graph->blocks.count; order++) {
            const BlockSets *sets = &promotion->sets[order];
            for (uint32_t index = 0; index < sets->frontier.count; index++) {
                const Block *join = sets->frontier.items[index];
                SliceSet merged = sets_of(promotion, join)->merged;
                for (uint32_t word = 0; word < promotion->words; word++) {
                    uint64_t added = (sets->stored[word] | sets->merged[word]) & ~merged[word];
                    merged[word] |= added;
                    grown |= join->order <= order ? added : 0;
                }
            }
        }
    }
}

static Type *declared_class(const Slice *slice) {
    Type *type = slice->local->type;
    bool is_reference_variable = slice->scalar == SCALAR_REF && !slice->local->is_object && type != NULL;
    return is_reference_variable && type_is_reference(type) && type_has(type, TRAIT_LOADED) ? type : NULL;
}

// Ordering an edge's moves is not linear, and a switch whose every case has a variable would make a square of inputs.
static void keep_excess_in_memory(const Promotion *promotion, const Block *join) {
    const BlockSets *sets = sets_of(promotion, join);
    int64_t room = join->predecessors.count > WIDE_JOIN ? MAXIMUM_WIDE_PHIS : MAXIMUM_PHIS;
    FOR_EACH_PHI (join, phi)
        room--;
    Slice *slice;
    FOR_EACH_SLICE(promotion, sets->merged, slice) {
        if (set_has(promotion, sets->live, slice) && room-- <= 0)
            slice->scalar = SCALAR_NONE;
    }
}

static void place_phis(Promotion *promotion) {
    FOR_EACH_BLOCK (promotion->graph, block) {
        if (block->predecessors.count > WIDE_JOIN || promotion->slice_of_bit.count > MAXIMUM_PHIS)
            keep_excess_in_memory(promotion, block);
    }
    promotion->first_phi_id = promotion->graph->node_count;
    FOR_EACH_BLOCK (promotion->graph, block) {
        BlockSets *sets = sets_of(promotion, block);
        if (sets->reloaded != NULL)
            continue;
        for (uint32_t word = 0; word < promotion->words; word++)
            sets->merged[word] &= sets->live[word];
        Slice *slice;
        FOR_EACH_SLICE(promotion, sets->merged, slice) {
            block_add_phi(promotion->graph, block, scalar_widened(slice->scalar))->known_class = declared_class(slice);
            LIST_PUSH(promotion->scratch, promotion->slice_of_phi, slice);
        }
    }
}

static void define(Promotion *promotion, const Slice *slice, Node *value) {
    LIST_PUSH(promotion->scratch, promotion->undo, (Undo){slice->index, promotion->current[slice->index]});
    promotion->current[slice->index] = value;
}

// A slice that nothing has written reads as zero.
static Node *value_before(Promotion *promotion, const Slice *slice, Node *position) {
    if (promotion->current[slice->index] == NULL) {
        Builder builder = builder_before(promotion->graph, position);
        define(promotion, slice, build_constant(&builder, scalar_widened(slice->scalar), 0));
    }
    return promotion->current[slice->index];
}

static bool is_reloaded_around(const Promotion *promotion, const Block *block, const Slice *slice) {
    for (const Region *region = block->region; region != NULL; region = region->parent) {
        const BlockSets *handler = handler_sets(promotion, region);
        if (handler != NULL && set_has(promotion, handler->reloaded, slice))
            return true;
    }
    return false;
}

// Once for each type in a run of the pass, since one struct is often copied through many Locals.
static void explain_promotion(Promotion *promotion, const Node *store, const Local *local) {
    if (local->type == NULL || local->is_object || !type_has(local->type, TRAIT_VALUE_TYPE) ||
        local->type->scalar != SCALAR_NONE)
        return;
    for (uint32_t index = 0; index < promotion->explained.count; index++) {
        if (promotion->explained.items[index] == local->type)
            return;
    }
    LIST_PUSH(promotion->scratch, promotion->explained, local->type);
    explain(promotion->graph, store, REASON_LOCAL_PROMOTED, "%s",
            type_display_name(promotion->graph->arena, local->type));
}

static void rename_access(Promotion *promotion, Node *node, const Slice *slice) {
    Graph *graph = promotion->graph;
    Node *whole = reads_slice(slice, node) ? value_before(promotion, slice, node) : NULL;
    if (node->opcode == OP_LOAD_LOCAL) {
        ASSERT(whole != NULL);
        // A handler's reload is made again on every run of this pass, which is no progress.
        promotion->changed |= whole->opcode != OP_LOAD_LOCAL || whole->block != node->block;
        node_replace(node, slice_extract(graph, slice, node, whole));
        return;
    }
    if (graph->is_explained)
        explain_promotion(promotion, node, slice->local);
    define(promotion, slice, slice_insert(graph, slice, node, whole));
    if (is_reloaded_around(promotion, node->block, slice))
        node->flags |= NODE_FOR_HANDLER;
    else
        node_remove(node);
}

static Slice *slice_of_phi(const Promotion *promotion, const Node *node) {
    uint32_t index = node->id - promotion->first_phi_id;
    return index < promotion->slice_of_phi.count ? promotion->slice_of_phi.items[index] : NULL;
}

static void pass_values_on(Promotion *promotion, Block *block) {
    Slice *slice;
    if (block->last->opcode == OP_ENTER_TRY) {
        Builder builder = builder_at_end(promotion->graph, block);
        FOR_EACH_SLICE(promotion, sets_of(promotion, block_successor(block, 1))->reloaded, slice) {
            if (is_reloaded_around(promotion, block, slice))
                continue;
            Node *value = value_before(promotion, slice, block->last);
            build_store_local(&builder, slice->local, slice->start, slice->scalar, value)->flags |= NODE_FOR_HANDLER;
        }
    }
    for (uint32_t edge = 0; edge < block->successors.count; edge++) {
        Node *phi = block_successor(block, edge)->first;
        if (slice_of_phi(promotion, phi) == NULL)
            continue;
        uint32_t position = edge_predecessor_index(block, edge);
        for (; (slice = slice_of_phi(promotion, phi)) != NULL; phi = phi->next)
            phi->inputs[position] = value_before(promotion, slice, block->last);
    }
}

static void rename_block(Promotion *promotion, Block *block) {
    BlockSets *sets = sets_of(promotion, block);
    sets->undo_count = promotion->undo.count;
    Slice *slice;
    for (Node *phi = block->first; (slice = slice_of_phi(promotion, phi)) != NULL; phi = phi->next)
        define(promotion, slice, phi);
    Node *first = block_first_ordinary(block);
    if (sets->reloaded != NULL) {
        Builder builder = builder_before(promotion->graph, first);
        FOR_EACH_SLICE(promotion, sets->reloaded, slice) {
            Node *load = build_load_local(&builder, slice->local, slice->start, slice->scalar);
            load->known_class = declared_class(slice);
            load->flags |= NODE_FOR_HANDLER;
            define(promotion, slice, load);
        }
    }
    for (Node *node = first, *next; node != NULL; node = next) {
        next = node->next;
        slice = slice_of_access(&promotion->slices, node);
        if (slice != NULL)
            rename_access(promotion, node, slice);
    }
    pass_values_on(promotion, block);
}

static void rename_dominator_tree(Promotion *promotion, Block *block) {
    while (block != NULL) {
        rename_block(promotion, block);
        Block *next = block->first_dominated;
        for (; next == NULL && block != NULL; block = block->dominator) {
            while (promotion->undo.count > sets_of(promotion, block)->undo_count) {
                Undo undo = promotion->undo.items[--promotion->undo.count];
                promotion->current[undo.slice] = undo.value;
            }
            next = block->dominator != NULL ? block->next_dominated : NULL;
        }
        block = next;
    }
}

static void build_values(Promotion *promotion) {
    Graph *graph = promotion->graph;
    graph_compute_dominators(graph);
    promotion->bit_of_slice = ARENA_ZEROED(promotion->scratch, uint32_t, promotion->slices.promoted.count);
    promotion->current = ARENA_ZEROED(promotion->scratch, Node *, promotion->slices.promoted.count);
    promotion->sets = ARENA_ZEROED(promotion->scratch, BlockSets, graph->blocks.count);
    number_slices_that_cross_blocks(promotion);
    FOR_EACH_BLOCK (graph, block)
        scan_block(promotion, block);
    compute_liveness(promotion);
    choose_reloaded_slices(promotion);
    compute_frontiers(promotion);
    choose_merged_slices(promotion);
    place_phis(promotion);
    FOR_EACH_BLOCK (graph, block) {
        if (block->dominator == NULL)
            rename_dominator_tree(promotion, block);
    }
}

bool promote_locals(Graph *graph) {
    Arena scratch = {0};
    Promotion promotion = {.graph = graph, .scratch = &scratch, .slices = cut_locals_into_slices(graph, &scratch)};
    if (promotion.slices.promoted.count > 0)
        build_values(&promotion);
    arena_release(&scratch);
    return promotion.changed || promotion.slices.changed;
}
