// Lets the element accesses of a loop share an index register: `a[i + 1]` becomes `a[i]` with a displacement, and
// `b[i + k]` becomes `[i]` from a base that is moved by k before the loop.
//
// An I32 index is never negative where its address is formed. So if one address dominates another, the difference of
// their indices, worked out in 32 bits, is the true difference. A moved base may point outside its object, which is
// therefore kept alive, and so pinned, throughout the loop. No pass that reasons about memory may follow this one.
#include "jit/opt/loops.h"
#include "jit/opt/passes.h"

enum { MAXIMUM_TERMS = 6, MAXIMUM_DEPTH = 5, MAXIMUM_ADDRESSES = 48, MAXIMUM_MOVED_BASES = 4, LARGEST_SHIFT = 1 << 20 };

typedef struct {
    Node *value;
    bool is_negated;
} Term;

// An index as a sum, modulo 2^32.
typedef struct {
    Term terms[MAXIMUM_TERMS]; // By id.
    uint32_t count, constant;
} Sum;

typedef struct {
    Node *address;
    Node *base; // As it was.
    Sum varying, fixed;
    int32_t shift; // How many elements beyond its present index the address lies.
    bool is_moved;
} Access;

typedef struct {
    Graph *graph;
    const Loop *loop;
    uint32_t *other_uses; // By id: those of an address but loads and stores beside it, and of an index but addresses.
    Access accesses[MAXIMUM_ADDRESSES];
    uint32_t count, moved_bases;
} Sharer;

static bool add_term(Sum *sum, Term term) {
    if (sum->count == MAXIMUM_TERMS)
        return false;
    uint32_t position = sum->count++;
    for (; position > 0 && sum->terms[position - 1].value->id > term.value->id; position--)
        sum->terms[position] = sum->terms[position - 1];
    sum->terms[position] = term;
    return true;
}

static bool decompose(const Loop *loop, Access *access, Term term, int depth) {
    Node *value = term.value;
    if (node_is_constant(value)) {
        access->fixed.constant += term.is_negated ? 0U - (uint32_t)value->integer : (uint32_t)value->integer;
        return true;
    }
    if ((value->opcode != OP_ADD && value->opcode != OP_SUBTRACT) || depth == 0)
        return add_term(loop_is_invariant(loop, value) ? &access->fixed : &access->varying, term);
    return decompose(loop, access, (Term){node_input(value, 0), term.is_negated}, depth - 1) &&
           decompose(loop, access, (Term){node_input(value, 1), term.is_negated != (value->opcode == OP_SUBTRACT)},
                     depth - 1);
}

static bool have_same_terms(const Sum *one, const Sum *other) {
    for (uint32_t index = 0; index < one->count && index < other->count; index++) {
        if (one->terms[index].value != other->terms[index].value ||
            one->terms[index].is_negated != other->terms[index].is_negated)
            return false;
    }
    return one->count == other->count;
}

static bool take_index_of(Access *access, const Access *anchor, int64_t distance) {
    MemoryAccess *memory = &access->address->memory;
    int64_t shift = anchor->shift + distance, offset = memory->offset + shift * memory->scale;
    if (offset < -LARGEST_SHIFT || offset > LARGEST_SHIFT)
        return false;
    memory->offset = (int32_t)offset;
    access->shift = (int32_t)shift;
    access->address->inputs[1] = anchor->address->inputs[1];
    return true;
}

static bool share_with_displacement(Access *access, const Access *anchor) {
    bool has_same_base = access->base == anchor->base && access->address->memory.scale == anchor->address->memory.scale;
    if (!have_same_terms(&access->fixed, &anchor->fixed) || (anchor->is_moved && !has_same_base) ||
        !take_index_of(access, anchor, (int32_t)(access->fixed.constant - anchor->fixed.constant)))
        return false;
    if (anchor->is_moved)
        access->address->inputs[0] = anchor->address->inputs[0];
    access->is_moved = anchor->is_moved;
    return true;
}

static Node *build_terms(Builder *builder, Node *total, const Sum *sum, bool negates) {
    for (const Term *term = sum->terms; term != sum->terms + sum->count; term++)
        total = build_binary(builder, term->is_negated != negates ? OP_SUBTRACT : OP_ADD, total, term->value);
    return total;
}

static bool share_with_moved_base(Sharer *sharer, Access *access, const Access *anchor) {
    Node *address = access->address;
    if (anchor->is_moved || sharer->moved_bases == MAXIMUM_MOVED_BASES ||
        !loop_is_invariant(sharer->loop, access->base) ||
        address->block->frequency * 8 < sharer->loop->header->frequency || loop_expected_trips(sharer->loop) < 8 ||
        sharer->other_uses[address->id] != 0 || sharer->other_uses[address->inputs[1]->id] != 0 ||
        !take_index_of(access, anchor, 0))
        return false;
    Builder before = builder_at_end(sharer->graph, sharer->loop->preheader);
    Node *distance = build_int32(&before, (int32_t)(access->fixed.constant - anchor->fixed.constant));
    distance = build_terms(&before, build_terms(&before, distance, &access->fixed, false), &anchor->fixed, true);
    distance = build_unary(&before, OP_SIGN_EXTEND, SCALAR_I64, distance);
    address->inputs[0] = BUILD(&before, OP_ELEMENT_ADDRESS, SCALAR_I64, access->base, distance);
    address->inputs[0]->memory.scale = address->memory.scale;
    Builder bottom = builder_at_end(sharer->graph, sharer->loop->latch);
    BUILD(&bottom, OP_KEEP_ALIVE, SCALAR_NONE, access->base);
    sharer->moved_bases++;
    return access->is_moved = true;
}

static bool share(Sharer *sharer, Access *access) {
    for (int moves_base = false; moves_base <= true; moves_base++) {
        for (const Access *anchor = sharer->accesses; anchor != access; anchor++) {
            if (!have_same_terms(&access->varying, &anchor->varying) ||
                !block_dominates(anchor->address->block, access->address->block) ||
                (anchor->is_moved && sharer->other_uses[access->address->id] != 0))
                continue;
            if (moves_base ? share_with_moved_base(sharer, access, anchor) : share_with_displacement(access, anchor))
                return true;
        }
    }
    return false;
}

static bool consider(Sharer *sharer, Node *address) {
    Node *index = node_input(address, 1);
    Access *access = &sharer->accesses[sharer->count];
    *access = (Access){.address = address, .base = node_input(address, 0)};
    if (!decompose(sharer->loop, access, (Term){index, false}, MAXIMUM_DEPTH) || access->varying.count == 0)
        return false;
    sharer->count++;
    if (index->opcode == OP_PHI || !share(sharer, access) || address->inputs[1] == index)
        return false;
    explain(sharer->graph, address, REASON_INDEX_SHARED, "%s", "");
    return true;
}

// Among nodes that cannot fail, all the addresses are formed or none is. Those at a loop variable itself go first,
// since their index needs no computing.
static bool share_in_stretch(Sharer *sharer, Node *first, const Node *end) {
    bool changed = false;
    for (int is_at_variable = true; is_at_variable >= false; is_at_variable--) {
        for (Node *node = first; node != end && sharer->count < MAXIMUM_ADDRESSES; node = node->next) {
            if (node->opcode == OP_ELEMENT_ADDRESS && node_input(node, 1)->type == SCALAR_I32 &&
                (node->inputs[1]->opcode == OP_PHI) == is_at_variable)
                changed |= consider(sharer, node);
        }
    }
    return changed;
}

static bool share_in_block(Sharer *sharer, const Block *block) {
    bool changed = false;
    for (Node *first = block->first, *node = first; node != NULL; node = node->next) {
        if ((node_effects(node) & (EFFECT_THROWS | EFFECT_TERMINATES)) != 0) {
            changed |= share_in_stretch(sharer, first, node);
            first = node;
        }
    }
    return changed;
}

static uint32_t *count_other_uses(Graph *graph, Arena *arena) {
    uint32_t *uses = ARENA_ZEROED(arena, uint32_t, graph->node_count);
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            bool is_access = node->opcode == OP_LOAD || node->opcode == OP_STORE;
            for (uint32_t index = 0; index < node->input_count; index++) {
                const Node *input = node_input(node, index);
                bool is_usual = is_access ? index == 0 && input->block->loop == block->loop
                                          : node->opcode == OP_ELEMENT_ADDRESS && index == 1;
                // A sum on an index is most likely another index.
                uses[input->id] += !is_usual && !(input->type == SCALAR_I32 && node->opcode == OP_ADD);
            }
        }
    }
    return uses;
}

bool share_indices(Graph *graph) {
    LoopForest forest = find_canonical_loops(graph);
    Arena scratch = {0};
    Sharer *sharer = ARENA_NEW(&scratch, Sharer);
    sharer->graph = graph;
    sharer->other_uses = count_other_uses(graph, &scratch);
    bool changed = false;
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        const Loop *loop = sharer->loop = forest.loops.items[index];
        sharer->count = sharer->moved_bases = 0;
        for (uint32_t position = 0; loop_is_worth_tuning(loop) && position < loop->blocks.count; position++)
            changed |= share_in_block(sharer, loop->blocks.items[position]);
    }
    arena_release(&scratch);
    return changed;
}
