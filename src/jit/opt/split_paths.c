// Where a path that knows an object's exact class joins paths that do not, gives that path its own copy of the code
// that goes on to call the object. A `foreach` over an interface thus gets a loop for each guarded kind of enumerator,
// in which the calls are direct and the enumerator need not exist.
#include "jit/opt/calls.h"
#include "jit/opt/duplicate.h"
#include "jit/opt/passes.h"

enum { LARGEST_COPY = 400, LARGEST_GROWING_GRAPH = 1500, MAXIMUM_WAYS = 5, IN_GROUP = 1 };

typedef struct {
    Graph *graph;
    Arena *arena;
    Block *join;
    Node *phi;
    BlockList group; // The blocks to copy, which `join` dominates.
    uint32_t cost;
} Split;

static bool is_worth_own_copy(const Split *split, uint32_t position) {
    Block *from = block_predecessor(split->join, position);
    const Node *value = node_input(split->phi, position);
    uint32_t edge = block_successor_index(from, split->join);
    return (value->flags & NODE_EXACT_CLASS) != 0 && from->last->opcode != OP_ENTER_TRY &&
           edge_predecessor_index(from, edge) == position &&
           edge_frequency(from, edge) > MAXIMUM(split->join->frequency * 0.1F, COLD_FREQUENCY);
}

static bool is_candidate(const Split *split) {
    if (split->phi->type != SCALAR_REF || (split->phi->flags & NODE_EXACT_CLASS) != 0)
        return false;
    for (uint32_t position = 0; position < split->phi->input_count; position++) {
        if (is_worth_own_copy(split, position))
            return true;
    }
    return false;
}

static void add_to_group(Split *split, Block *block) {
    if (block->mark == IN_GROUP)
        return;
    block->mark = IN_GROUP;
    split->cost += block_cost(block);
    LIST_PUSH(split->arena, split->group, block);
}

// Adds the blocks that use the phi, and returns how often calls go through it.
static float add_users(Split *split) {
    float calls = 0;
    for (uint32_t order = split->join->order; order < split->graph->blocks.count; order++) {
        Block *block = split->graph->blocks.items[order];
        for (Node *node = block->first; node != NULL && block_dominates(split->join, block); node = node->next) {
            for (uint32_t index = 0; node->opcode != OP_PHI && index < node->input_count; index++) {
                if (node_operand(node, index) == split->phi)
                    add_to_group(split, block);
            }
            if (call_is_dynamic(node) && !node->call->is_guard_fallback &&
                node_origin(call_selector(node)) == split->phi)
                calls += block->frequency;
        }
    }
    return calls;
}

// A region that the group enters is copied whole, since its handler can be reached from anywhere in it.
static bool add_region(Split *split, const Region *region) {
    TRY(region->filter == NULL && region->handler->predecessors.count == 1);
    add_to_group(split, region->handler);
    FOR_EACH_BLOCK (split->graph, block) {
        if (block->region != NULL && region_encloses(region, block->region))
            add_to_group(split, block);
    }
    return true;
}

// Adds every block on the way from the join to a block of the group.
static bool close_group(Split *split) {
    add_to_group(split, split->join);
    for (uint32_t index = 0; index < split->group.count; index++) {
        Block *block = split->group.items[index];
        TRY(split->cost <= LARGEST_COPY && block_dominates(split->join, block));
        for (uint32_t position = 0; block != split->join && position < block->predecessors.count; position++)
            add_to_group(split, block_predecessor(block, position));
        if (block->last->opcode == OP_ENTER_TRY)
            TRY(add_region(split, block->last->region));
    }
    return split->cost <= LARGEST_COPY;
}

typedef struct {
    Split *split;
    NodeTable nodes;
    Block **blocks;   // By the original's id.
    Region **regions; // By the original's mark.
} Copier;

static Node *copied_value(const Copier *copier, Node *value) {
    value = node_resolve(value);
    return value->block->mark == IN_GROUP ? node_table_get(&copier->nodes, value) : value;
}

static Region *copied_region(const Copier *copier, Region *region) {
    return region != NULL && region->mark != 0 ? copier->regions[region->mark] : region;
}

static void copy_regions(Copier *copier) {
    Split *split = copier->split;
    Graph *graph = split->graph;
    uint32_t count = 0;
    for (uint32_t index = 0; index < graph->regions.count; index++)
        graph->regions.items[index]->mark = 0;
    copier->regions = ARENA_ZEROED(split->arena, Region *, split->group.count + 1);
    for (uint32_t index = 0; index < split->group.count; index++) {
        Node *last = split->group.items[index]->last;
        if (last->opcode != OP_ENTER_TRY)
            continue;
        Region *copy = copier->regions[++count] = ARENA_NEW(graph->arena, Region);
        *copy = *last->region;
        last->region->mark = count;
        LIST_PUSH(graph->arena, graph->regions, copy);
    }
    for (uint32_t index = 1; index <= count; index++)
        copier->regions[index]->parent = copied_region(copier, copier->regions[index]->parent);
}

static void copy_nodes(Copier *copier, Block *block, uint32_t position, float share) {
    Graph *graph = copier->split->graph;
    Block *copy = copier->blocks[block->id] =
        block_create(graph, copied_region(copier, block->region), block->frequency * share);
    block->frequency -= copy->frequency;
    for (Node *node = block->first; node != NULL; node = node->next) {
        if (node->opcode == OP_PHI && block == copier->split->join) {
            node_table_set(&copier->nodes, node, node_input(node, position));
            continue;
        }
        Node *clone = node_clone(graph, node);
        node_append(copy, clone);
        node_table_set(&copier->nodes, node, clone);
    }
}

// An edge back to the join leaves the copy, as it would to any block outside the group.
static void connect_copy(Copier *copier, Block *block) {
    Graph *graph = copier->split->graph;
    Block *copy = copier->blocks[block->id], *join = copier->split->join;
    for (Node *node = copy->first; node != NULL; node = node->next) {
        for (uint32_t index = 0; index < node->input_count; index++)
            node->inputs[index] = copied_value(copier, node->inputs[index]);
    }
    if (copy->last->opcode == OP_ENTER_TRY) {
        copy->last->region = copied_region(copier, copy->last->region);
        copy->last->region->handler = copier->blocks[block_successor(block, 1)->id];
    }
    for (uint32_t index = 0; block != join && index < block->predecessors.count; index++)
        LIST_PUSH(graph->arena, copy->predecessors, copier->blocks[block_predecessor(block, index)->id]);
    for (uint32_t edge = 0; edge < block->successors.count; edge++) {
        Block *successor = block_successor(block, edge);
        if (successor->mark == IN_GROUP && successor != join) {
            LIST_PUSH(graph->arena, copy->successors, copier->blocks[successor->id]);
            continue;
        }
        uint32_t position = edge_predecessor_index(block, edge);
        edge_add(graph, copy, successor);
        FOR_EACH_PHI (successor, phi)
            node_add_input(graph, phi, copied_value(copier, phi->inputs[position]));
    }
}

static void give_own_copy(Split *split, uint32_t position) {
    Graph *graph = split->graph;
    Block *from = block_predecessor(split->join, position);
    uint32_t edge = block_successor_index(from, split->join);
    float share = MINIMUM(edge_frequency(from, edge) / split->join->frequency, 1);
    explain(graph, block_first_ordinary(split->join), REASON_PATH_SPLIT, "%s",
            type_display_name(graph->arena, node_input(split->phi, position)->known_class));
    Copier copier = {split, node_table_create(graph, split->arena),
                     ARENA_ZEROED(split->arena, Block *, graph->block_count), NULL};
    copy_regions(&copier);
    for (uint32_t index = 0; index < split->group.count; index++)
        copy_nodes(&copier, split->group.items[index], position, share > 0.9999F ? 1 : share);
    for (uint32_t index = 0; index < split->group.count; index++)
        connect_copy(&copier, split->group.items[index]);
    edge_redirect(graph, from, edge, copier.blocks[split->join->id]);
}

static bool try_to_split(Split *split) {
    Graph *graph = split->graph;
    FOR_EACH_BLOCK (graph, block)
        block->mark = 0;
    // One call is as well served by a guard of its own.
    TRY(add_users(split) > 1.5F * split->join->frequency && close_group(split));
    demote_leaving_values(graph, false);
    uint32_t positions[MAXIMUM_WAYS], count = 0;
    for (uint32_t position = 0; position < split->phi->input_count && count < MAXIMUM_WAYS; position++) {
        if (is_worth_own_copy(split, position))
            positions[count++] = position;
    }
    // Last first, since each copy takes its edge out of the join's list.
    while (count-- > 0)
        give_own_copy(split, positions[count]);
    restore_values(graph);
    return true;
}

static bool split_once(Graph *graph, Arena *scratch) {
    find_loops(graph);
    FOR_EACH_BLOCK (graph, block) {
        if (block_is_loop_header(block) || block->frequency <= COLD_FREQUENCY)
            continue;
        FOR_EACH_PHI (block, phi) {
            Split split = {.graph = graph, .arena = scratch, .join = block, .phi = phi};
            if (is_candidate(&split) && try_to_split(&split))
                return true;
        }
    }
    return false;
}

bool split_paths(Graph *graph) {
    enum { MAXIMUM_SPLITS = 4 };
    Arena scratch = {0};
    int count = 0;
    while (count < MAXIMUM_SPLITS && graph->blocks.count < LARGEST_GROWING_GRAPH && split_once(graph, &scratch))
        count++;
    arena_release(&scratch);
    return count > 0;
}
