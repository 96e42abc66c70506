// Keeps in a register, from one iteration to the next, a value that the loop would load again: a field that it has just
// stored, or the element before the current one.
#include "jit/opt/induction.h"
#include "jit/opt/location.h"
#include "jit/opt/passes.h"

enum { MAXIMUM_LATE_ACCESSES = 24, MAXIMUM_CARRIED = 4 };

typedef struct {
    Graph *graph;
    Induction induction;
    // The accesses whose values memory still holds at the back edge.
    Node *late[MAXIMUM_LATE_ACCESSES];
    uint32_t late_count;
} Carrier;

static Node *value_of_access(Node *access) {
    return access->type == SCALAR_NONE ? node_input(access, access->input_count - 1) : access;
}

static bool may_change(Node *node, const Location *location) {
    if ((node_effects(node) & EFFECT_WRITES) == 0)
        return false;
    if (!is_plain_access(node))
        return true;
    Location written = location_of(node);
    return store_may_change(&written, location);
}

static void note_node(Carrier *carrier, Node *node, bool is_on_spine) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < carrier->late_count && (node_effects(node) & EFFECT_WRITES) != 0; index++) {
        Location location = location_of(carrier->late[index]);
        if (!may_change(node, &location))
            carrier->late[kept++] = carrier->late[index];
    }
    if ((node_effects(node) & EFFECT_WRITES) != 0)
        carrier->late_count = kept;
    if (is_on_spine && is_plain_access(node) && carrier->late_count < MAXIMUM_LATE_ACCESSES)
        carrier->late[carrier->late_count++] = node;
}

// Moves a location back to how the iteration before would have named it.
static bool name_in_previous_iteration(const Induction *induction, Location *location) {
    int64_t stride = 0;
    if ((location->base != NULL && !is_invariant(induction, location->base)) ||
        (location->index != NULL &&
         (!has_constant_stride(induction, location->index, &stride) || !fits_int32(stride * 4096))))
        return false;
    location->offset += stride * location->scale;
    return true;
}

static bool carry(Carrier *carrier, Node *load) {
    const Loop *loop = carrier->induction.loop;
    Location wanted = location_of(load);
    for (Node *node = loop->header->first; node != load; node = node->next) {
        if (may_change(node, &wanted))
            return false;
    }
    if (!name_in_previous_iteration(&carrier->induction, &wanted))
        return false;
    for (uint32_t index = 0; index < carrier->late_count; index++) {
        Node *source = carrier->late[index];
        Location location = location_of(source);
        if (source == load || source->block == NULL || !locations_are_same(&location, &wanted) ||
            location.scalar != wanted.scalar)
            continue;
        Builder before = builder_at_end(carrier->graph, loop->preheader),
                bottom = builder_at_end(carrier->graph, loop->latch);
        Node *first = build_first_value(&carrier->induction, &before, load);
        Node *phi = block_add_phi(carrier->graph, loop->header, load->type);
        phi->known_class = load->known_class;
        phi->inputs[loop_entry_index(loop)] = first;
        phi->inputs[1 - loop_entry_index(loop)] = build_narrow(&bottom, wanted.scalar, value_of_access(source));
        explain(carrier->graph, load, REASON_LOAD_CARRIED, "%s", "");
        node_replace(load, phi);
        return true;
    }
    return false;
}

static bool carry_in_loop(Graph *graph, const Loop *loop) {
    Carrier carrier = {.graph = graph, .induction = {.loop = loop}};
    for (uint32_t index = 0; index < loop->blocks.count; index++) {
        Block *block = loop->blocks.items[index];
        for (Node *node = block->first; node != NULL; node = node->next)
            note_node(&carrier, node, block_dominates(block, loop->latch));
    }
    // The first value is loaded before the loop, which is safe only for loads that no check comes before.
    uint32_t carried = 0;
    FOR_EACH_NODE (loop->header, node) {
        if ((node_effects(node) & EFFECT_THROWS) != 0 || carried == MAXIMUM_CARRIED)
            break;
        if (node->type != SCALAR_NONE && is_plain_access(node))
            carried += carry(&carrier, node);
    }
    return carried > 0;
}

bool carry_loads(Graph *graph) {
    LoopForest forest = find_canonical_loops(graph);
    bool changed = false;
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        const Loop *loop = forest.loops.items[index];
        if (loop_is_worth_tuning(loop))
            changed |= carry_in_loop(graph, loop);
    }
    return changed;
}
