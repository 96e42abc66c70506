// One walk in reverse postorder that simplifies each node, then replaces it with an equal node that dominates it, with
// what branches and checks have proved, or with what memory is known to hold. Constants gather in the entry block.
#include "jit/opt/facts.h"
#include "jit/opt/loops.h"
#include "jit/opt/memory.h"
#include "jit/opt/passes.h"
#include "jit/opt/simplify.h"

enum { MAXIMUM_CANDIDATES = 16 };

typedef struct Numbered {
    struct Numbered *next;
    Node *node;
} Numbered;

typedef struct {
    Graph *graph;
    Arena *arena;
    Numbered **buckets;
    uint32_t bucket_mask;
    Facts facts;
    Place place;
    Memory *memory; // NULL if loads are not forwarded.
    bool simplifies;
    bool changed, has_cut_edges;
} Numbering;

static bool can_number(const Node *node) {
    switch (node->opcode) {
    case OP_PARAMETER:
    case OP_CALL:
    case OP_CALL_RESULT:
    case OP_CHECK_NULL:
        return false;
    case OP_INITIALIZE_CLASS:
    case OP_LOAD_LAZY:
        return true;
    default:
        return (node_effects(node) & ~(unsigned)(EFFECT_GUARDED | EFFECT_COMMUTES | EFFECT_THROWS)) == 0;
    }
}

static bool commutes(const Node *node) {
    return (opcode_info[node->opcode].effects & EFFECT_COMMUTES) != 0 && scalar_is_integer(node->type);
}

static uint32_t hash_node(Node *node) {
    uint64_t hash = node->payload[0] * 31 + node->opcode, inputs = node->opcode == OP_PHI ? node->block->id : 0;
    for (uint32_t index = 0; index < node->input_count; index++)
        inputs = (commutes(node) ? inputs : inputs * 33) + node_operand(node, index)->id;
    if (node->opcode == OP_LOCAL_ADDRESS)
        inputs = node->memory.local->id;
    return (uint32_t)(((hash * 0x10001 + inputs) * UINT64_C(0x9E3779B97F4A7C15)) >> 40);
}

static bool are_equal(Node *one, Node *other) {
    if (one->opcode != other->opcode || one->type != other->type || one->payload[0] != other->payload[0] ||
        one->input_count != other->input_count)
        return false;
    if ((one->opcode == OP_PHI && one->block != other->block) ||
        (one->opcode == OP_LOCAL_ADDRESS && one->memory.local != other->memory.local) ||
        (one->opcode == OP_ASSUME && (one->flags != other->flags || one->known_class != other->known_class)))
        return false;
    if (one->opcode == OP_VECTOR_CONSTANT)
        return memcmp(one->vector_constant.bytes, other->vector_constant.bytes, scalar_size(one->type)) == 0;
    if (commutes(one) && node_operand(one, 0) == node_operand(other, 1) &&
        node_operand(one, 1) == node_operand(other, 0))
        return true;
    for (uint32_t index = 0; index < one->input_count; index++) {
        if (node_operand(one, index) != node_operand(other, index))
            return false;
    }
    return true;
}

// Returns an equal node that dominates this one, or else remembers this one.
static Node *find_equal(Numbering *numbering, Node *node) {
    Numbered **bucket = &numbering->buckets[hash_node(node) & numbering->bucket_mask];
    int count = 0;
    for (const Numbered *entry = *bucket; entry != NULL && count++ < MAXIMUM_CANDIDATES; entry = entry->next) {
        Node *candidate = entry->node;
        if (candidate != node && candidate->block != NULL && block_dominates(candidate->block, node->block) &&
            are_equal(candidate, node))
            return candidate;
    }
    Numbered *entry = ARENA_NEW(numbering->arena, Numbered);
    *entry = (Numbered){*bucket, node};
    *bucket = entry;
    return NULL;
}

// A reference keeps the class that its load declared, in case the earlier value says less.
static void replace_keeping_class(Graph *graph, Node *node, Node *value) {
    Type *declared = node->known_class;
    if (declared != NULL && node->opcode != OP_PHI && !node_is_free(value) && declared != value->known_class &&
        (value->known_class == NULL ||
         ((value->flags & NODE_EXACT_CLASS) == 0 && !type_is_instance_of(value->known_class, declared)))) {
        Builder builder = builder_before(graph, node);
        value = build_assumption(&builder, value, (node->flags | (value->flags & NODE_NOT_NULL)), declared);
    }
    node_replace(node, value);
}

static void explain_removal(Graph *graph, const Node *node) {
    if (node->opcode == OP_CHECK_BOUNDS)
        explain(graph, node, REASON_RANGE_CHECK_DOMINATED, "%s", "");
    else if (node->opcode == OP_INITIALIZE_CLASS || node->opcode == OP_CHECK_CAST)
        explain(graph, node, REASON_CHECK_DOMINATED, "%s", node_source_words(node));
    else if (node->opcode != OP_PHI && node_cost(node) > 0)
        explain(graph, node, REASON_VALUE_REUSED, "%s", node_source_words(node));
}

static bool reuse_value(Numbering *numbering, Node *node) {
    Graph *graph = numbering->graph;
    Node *earlier = can_number(node) ? find_equal(numbering, node) : NULL;
    if (earlier == NULL)
        return false;
    explain_removal(graph, node);
    replace_keeping_class(graph, node, earlier);
    return true;
}

static bool reuse_memory(Numbering *numbering, Node *node) {
    if (numbering->memory == NULL || !is_plain_access(node))
        return false;
    if (node->type == SCALAR_NONE) {
        bool is_needless = memory_store_is_needless(numbering->memory, node);
        if (is_needless)
            node_remove(node);
        return is_needless;
    }
    Node *value = memory_forward(numbering->memory, node);
    if (value == NULL)
        return false;
    explain(numbering->graph, node, REASON_LOAD_FORWARDED, "%s",
            node->opcode == OP_LOAD && node->memory.field != NULL ? node->memory.field->name : "");
    replace_keeping_class(numbering->graph, node, value);
    return true;
}

// Wraps an object input in an assume node, so that the passes on calls and classes see what the facts say.
static bool show_class(Numbering *numbering, Node *node, uint32_t index) {
    Node *object = node_input(node, index);
    if (object->type != SCALAR_REF || node_is_constant(object))
        return false;
    ClassFact fact = facts_class(&numbering->facts, numbering->place, object);
    unsigned flags = (fact.is_exact ? NODE_EXACT_CLASS : 0) | (object->flags & NODE_NOT_NULL);
    bool wants_not_null = node->opcode != OP_CALL && node->opcode != OP_LOAD_CLASS && node->opcode != OP_CHECK_UNBOX;
    if (wants_not_null && facts_prove_not_null(&numbering->facts, numbering->place, object))
        flags |= NODE_NOT_NULL;
    if ((fact.type == object->known_class && (flags & ~object->flags) == 0) || node_is_allocation(object) ||
        node_is_free(object))
        return false;
    Builder builder = builder_before(numbering->graph, node);
    node->inputs[index] = build_assumption(&builder, object, flags, fact.type);
    return true;
}

static bool decide_condition(Numbering *numbering, Node *node) {
    Node *condition = node_input(node, 0);
    if (node_is_constant(condition))
        return false;
    Verdict verdict = facts_compare(&numbering->facts, numbering->place, CONDITION_NOT_EQUAL, condition, NULL);
    if (verdict == VERDICT_UNKNOWN && condition->opcode == OP_COMPARE &&
        scalar_is_integer(node_input(condition, 0)->type))
        verdict = facts_compare(&numbering->facts, numbering->place, condition->condition, condition->inputs[0],
                                node_input(condition, 1));
    if (verdict == VERDICT_UNKNOWN)
        return false;
    explain(numbering->graph, node, REASON_BRANCH_DECIDED, "%s", "");
    Builder builder = builder_before(numbering->graph, node);
    node->inputs[0] = build_int32(&builder, verdict == VERDICT_TRUE);
    return true;
}

static bool remove_proved_check(Numbering *numbering, Node *node, bool is_proved, Reason reason) {
    if (is_proved) {
        explain(numbering->graph, node, reason, "%s", "");
        node_remove(node);
    }
    return is_proved;
}

static void note_phi_not_null(Numbering *numbering, Node *phi) {
    for (uint32_t index = 0; index < phi->input_count; index++) {
        Place edge = place_on_edge(block_predecessor(phi->block, index), phi->block);
        if (!facts_prove_not_null(&numbering->facts, edge, node_input(phi, index)))
            return;
    }
    phi->flags |= NODE_NOT_NULL;
}

// A choice between an object and null is often used only where its condition has been tested.
static bool see_through_select(Numbering *numbering, Node *node) {
    Node *select = node->input_count > 0 ? node_operand(node, 0) : NULL;
    TRY(select != NULL && select->opcode == OP_SELECT && select->type == SCALAR_REF);
    Verdict verdict =
        facts_compare(&numbering->facts, numbering->place, CONDITION_NOT_EQUAL, node_input(select, 0), NULL);
    TRY(verdict != VERDICT_UNKNOWN);
    node->inputs[0] = node_input(select, verdict == VERDICT_TRUE ? 1 : 2);
    return true;
}

static bool use_facts(Numbering *numbering, Node *node) {
    const Facts *facts = &numbering->facts;
    Place at = numbering->place;
    if ((node->opcode == OP_CALL || node->opcode == OP_CHECK_NULL) && see_through_select(numbering, node))
        return true;
    switch (node->opcode) {
    case OP_PHI:
        if (node->type == SCALAR_REF && (node->flags & NODE_NOT_NULL) == 0)
            note_phi_not_null(numbering, node);
        return false;
    case OP_CHECK_NULL:
        return remove_proved_check(numbering, node, facts_prove_not_null(facts, at, node_input(node, 0)),
                                   REASON_NULL_CHECK_DOMINATED);
    case OP_CHECK_BOUNDS:
        return remove_proved_check(
            numbering, node,
            facts_compare(facts, at, CONDITION_BELOW, node_input(node, 0), node_input(node, 1)) == VERDICT_TRUE,
            REASON_RANGE_CHECK_DOMINATED);
    case OP_BRANCH:
    case OP_SELECT:
    case OP_THROW_IF:
        return decide_condition(numbering, node);
    case OP_CALL:
        if (node->call->kind == CALL_VIRTUAL || node->call->kind == CALL_DISPATCH)
            return show_class(numbering, node, 0);
        return false;
    case OP_CHECK_ARRAY_STORE:
        return show_class(numbering, node, 0) || show_class(numbering, node, 1);
    case OP_IS_INSTANCE:
    case OP_CHECK_CAST:
    case OP_CHECK_UNBOX:
    case OP_LOAD_CLASS:
        return show_class(numbering, node, 0);
    default:
        return false;
    }
}

static bool rewrite(Numbering *numbering, Node *node) {
    if (node_is_free(node))
        return reuse_value(numbering, node);
    bool changed = (numbering->simplifies && simplify_node(numbering->graph, node)) || use_facts(numbering, node) ||
                   reuse_memory(numbering, node) || reuse_value(numbering, node);
    numbering->changed |= changed;
    return changed;
}

static void number_block(Numbering *numbering, Block *block) {
    Block *entry = numbering->graph->entry;
    uint32_t edge_count = block->successors.count;
    numbering->place = (Place){.block = block};
    if (numbering->memory != NULL)
        memory_enter_block(numbering->memory, block);
    for (Node *done = NULL, *node; (node = done != NULL ? done->next : block->first) != NULL;) {
        if (rewrite(numbering, node))
            continue;
        if (node_is_free(node) && block != entry && block_dominates(entry, block)) {
            node_move_before(entry->last, node);
            continue;
        }
        facts_note_check(&numbering->facts, &numbering->place, node);
        if (numbering->memory != NULL)
            memory_note_effects(numbering->memory, node);
        done = node;
    }
    numbering->has_cut_edges |= block->successors.count != edge_count;
    facts_note_edges(&numbering->facts, block);
    if (numbering->memory != NULL)
        memory_leave_block(numbering->memory, block);
}

bool number_values(Graph *graph) {
    find_loops(graph);
    Arena scratch = {0};
    uint32_t bucket_count = 64;
    while (bucket_count < graph->node_count)
        bucket_count *= 2;
    Numbering numbering = {
        .graph = graph,
        .arena = &scratch,
        .buckets = ARENA_ZEROED(&scratch, Numbered *, bucket_count),
        .bucket_mask = bucket_count - 1,
        .facts = facts_create(graph, &scratch),
        .simplifies = pass_is_enabled("simplify"),
    };
    if (pass_is_enabled("loads"))
        numbering.memory = memory_create(graph, &scratch, &numbering.facts);
    FOR_EACH_BLOCK (graph, block) {
        if (!detach_if_unreachable(graph, block))
            number_block(&numbering, block);
    }
    arena_release(&scratch);
    if (numbering.has_cut_edges)
        graph_order_blocks(graph);
    // The walk met these before it had seen what comes round the loop.
    FOR_EACH_BLOCK (graph, block) {
        for (Node *phi = block->first, *next;
             numbering.simplifies && block_is_loop_header(block) && phi->opcode == OP_PHI; phi = next) {
            next = phi->next;
            numbering.changed |= simplify_node(graph, phi);
        }
    }
    return numbering.changed;
}
