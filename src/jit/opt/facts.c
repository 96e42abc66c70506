#include "jit/opt/facts.h"

typedef struct KnownClass {
    struct KnownClass *next;
    Place place;
    ClassFact fact;
} KnownClass;

Facts facts_create(const Graph *graph, Arena *arena) {
    return (Facts){.arena = arena,
                   .relations = node_table_create(graph, arena),
                   .classes = node_table_create(graph, arena),
                   .phi_ranges = {.arena = arena}};
}

static void add_fact(Facts *facts, Place place, Condition condition, Node *value, Node *other, int64_t constant) {
    value = node_origin(value);
    if (node_is_constant(value))
        return;
    if (other != NULL && node_is_constant(other)) {
        constant = other->integer;
        other = NULL;
    }
    Fact *added = ARENA_NEW(facts->arena, Fact);
    *added = (Fact){node_table_get(&facts->relations, value), place, condition, other, constant};
    node_table_set(&facts->relations, value, added);
}

static void add_class(Facts *facts, Place place, Node *object, Type *type, bool is_exact) {
    object = node_origin(object);
    if (!type_has(type, TRAIT_LOADED) || type_has(type, TRAIT_NULLABLE))
        return;
    KnownClass *added = ARENA_NEW(facts->arena, KnownClass);
    *added = (KnownClass){node_table_get(&facts->classes, object), place, {type, is_exact}};
    node_table_set(&facts->classes, object, added);
}

static void add_relation(Facts *facts, Place place, Condition condition, Node *left, Node *right) {
    add_fact(facts, place, condition, left, node_origin(right), 0);
    add_fact(facts, place, condition_swapped(condition), right, node_origin(left), 0);
    if (condition == CONDITION_EQUAL && left->opcode == OP_LOAD_CLASS && node_is_constant(right) && right->integer != 0)
        add_class(facts, place, node_input(left, 0), (Type *)right->integer, true);
}

static void add_truth(Facts *facts, Place place, Node *condition, bool holds, int depth) {
    add_fact(facts, place, holds ? CONDITION_NOT_EQUAL : CONDITION_EQUAL, condition, NULL, 0);
    if (condition->opcode == OP_COMPARE && scalar_is_integer(node_input(condition, 0)->type)) {
        Node *left = condition->inputs[0], *right = node_input(condition, 1);
        Condition relation = holds ? condition->condition : condition_negated(condition->condition, left->type);
        if (left->opcode == OP_IS_INSTANCE && node_is_integer(right, 0) && relation == CONDITION_NOT_EQUAL)
            add_truth(facts, place, left, true, 0);
        else
            add_relation(facts, place, relation, left, right);
    } else if (condition->opcode == OP_IS_INSTANCE && holds) {
        add_truth(facts, place, node_operand(condition, 0), true, 0);
        add_class(facts, place, node_input(condition, 0), condition->class_type, false);
    } else if (condition->opcode == (holds ? OP_AND : OP_OR) && depth > 0) {
        add_truth(facts, place, node_input(condition, 0), holds, depth - 1);
        add_truth(facts, place, node_input(condition, 1), holds, depth - 1);
    }
}

void place_advance(Place *place, const Node *node) {
    place->sequence += node->opcode == OP_CHECK_NULL || node->opcode == OP_CHECK_BOUNDS ||
                       node->opcode == OP_CHECK_CAST || node->opcode == OP_THROW_IF || node->opcode == OP_NEW_ARRAY;
}

void facts_note_check(Facts *facts, Place *place, Node *node) {
    place_advance(place, node);
    switch (node->opcode) {
    case OP_CHECK_NULL:
        add_fact(facts, *place, CONDITION_NOT_EQUAL, node_input(node, 0), NULL, 0);
        break;
    case OP_CHECK_BOUNDS:
        add_relation(facts, *place, CONDITION_BELOW, node_input(node, 0), node_input(node, 1));
        break;
    case OP_CHECK_CAST:
        add_class(facts, *place, node_input(node, 0), node->class_type, false);
        break;
    case OP_THROW_IF:
        add_truth(facts, *place, node_input(node, 0), false, 2);
        break;
    case OP_NEW_ARRAY:
        add_fact(facts, *place, CONDITION_BELOW_OR_EQUAL, node_input(node, 0), NULL, LONGEST_ARRAY);
        break;
    default:
        break;
    }
}

void facts_note_edges(Facts *facts, Block *block) {
    Node *terminator = block->last;
    if (terminator->opcode != OP_BRANCH && terminator->opcode != OP_SWITCH)
        return;
    for (uint32_t edge = 0; edge < block->successors.count; edge++) {
        Block *successor = block_successor(block, edge);
        bool is_only_way = successor->predecessors.count == 1;
        Place place = is_only_way ? (Place){.block = successor} : place_on_edge(block, successor);
        if (terminator->opcode == OP_BRANCH && successor != block_successor(block, 1 - edge)) {
            add_truth(facts, place, node_input(terminator, 0), edge == 0, 2);
        } else if (terminator->opcode == OP_SWITCH && is_only_way) {
            Condition condition = edge + 1 < block->successors.count ? CONDITION_EQUAL : CONDITION_ABOVE_OR_EQUAL;
            add_fact(facts, place, condition, node_input(terminator, 0), NULL, edge);
        }
    }
}

Facts facts_collect(Graph *graph, Arena *arena) {
    Facts facts = facts_create(graph, arena);
    facts.phi_ranges = node_table_create(graph, arena);
    FOR_EACH_BLOCK (graph, block) {
        Place place = {.block = block};
        for (Node *node = block->first; node != NULL; node = node->next)
            facts_note_check(&facts, &place, node);
        facts_note_edges(&facts, block);
    }
    facts.is_complete = true;
    return facts;
}

// Two integers are equal, or differ in one of four ways: each of the signed and unsigned orders may go either way.
enum { SAME = 1, LESS_BELOW = 2, LESS_ABOVE = 4, GREATER_BELOW = 8, GREATER_ABOVE = 16, ANY_OUTCOME = 31 };

static const uint8_t outcomes_of[] = {
    [CONDITION_EQUAL] = SAME,
    [CONDITION_NOT_EQUAL] = ANY_OUTCOME & ~SAME,
    [CONDITION_LESS] = LESS_BELOW | LESS_ABOVE,
    [CONDITION_LESS_OR_EQUAL] = LESS_BELOW | LESS_ABOVE | SAME,
    [CONDITION_GREATER] = GREATER_BELOW | GREATER_ABOVE,
    [CONDITION_GREATER_OR_EQUAL] = GREATER_BELOW | GREATER_ABOVE | SAME,
    [CONDITION_BELOW] = LESS_BELOW | GREATER_BELOW,
    [CONDITION_BELOW_OR_EQUAL] = LESS_BELOW | GREATER_BELOW | SAME,
    [CONDITION_ABOVE] = LESS_ABOVE | GREATER_ABOVE,
    [CONDITION_ABOVE_OR_EQUAL] = LESS_ABOVE | GREATER_ABOVE | SAME,
};

static unsigned outcome_of_constants(int64_t left, int64_t right) {
    if (left == right)
        return SAME;
    if ((uint64_t)left < (uint64_t)right)
        return left < right ? LESS_BELOW : GREATER_BELOW;
    return left < right ? LESS_ABOVE : GREATER_ABOVE;
}

// How a value can compare with `constant`, given a fact that compares it with another constant.
static unsigned outcomes_from_constant(const Fact *fact, int64_t constant) {
    unsigned bound = outcome_of_constants(fact->constant, constant);
    if (bound == SAME)
        return outcomes_of[fact->condition];
    if (fact->condition == CONDITION_EQUAL)
        return bound;
    static const Condition orders[][2] = {{CONDITION_LESS, CONDITION_LESS_OR_EQUAL},
                                          {CONDITION_GREATER, CONDITION_GREATER_OR_EQUAL},
                                          {CONDITION_BELOW, CONDITION_BELOW_OR_EQUAL},
                                          {CONDITION_ABOVE, CONDITION_ABOVE_OR_EQUAL}};
    for (size_t index = 0; index < COUNT_OF(orders); index++) {
        unsigned strict = outcomes_of[orders[index][0]];
        if ((fact->condition == orders[index][0] || fact->condition == orders[index][1]) && (strict & bound) != 0)
            return strict;
    }
    return ANY_OUTCOME;
}

Verdict facts_compare(const Facts *facts, Place at, Condition condition, Node *left, Node *right) {
    left = node_origin(left);
    right = right != NULL ? node_origin(right) : NULL;
    if (node_is_constant(left) && right != NULL && !node_is_constant(right))
        return facts_compare(facts, at, condition_swapped(condition), right, left);
    bool is_constant = right == NULL || node_is_constant(right);
    int64_t constant = right != NULL ? right->integer : 0;
    unsigned possible = left == right ? SAME : ANY_OUTCOME;
    if (node_is_constant(left))
        possible = outcome_of_constants(left->integer, constant);
    FactSearch search = facts_about(facts, left);
    for (const Fact *fact; (fact = facts_next(&search, at)) != NULL;) {
        if (fact->other == NULL)
            possible &= is_constant ? outcomes_from_constant(fact, constant) : ANY_OUTCOME;
        else if (fact->other == right)
            possible &= outcomes_of[fact->condition];
    }
    if ((possible & outcomes_of[condition]) == 0)
        return VERDICT_FALSE;
    return (possible & ~(unsigned)outcomes_of[condition]) == 0 ? VERDICT_TRUE : VERDICT_UNKNOWN;
}

static bool says_more(ClassFact fact, ClassFact known) {
    if (known.is_exact || fact.is_exact || known.type == NULL)
        return !known.is_exact;
    if (fact.type == known.type)
        return false;
    return type_is_instance_of(fact.type, known.type) ||
           (type_has(known.type, TRAIT_INTERFACE) && !type_has(fact.type, TRAIT_INTERFACE) && fact.type->depth > 0);
}

ClassFact facts_class(const Facts *facts, Place at, Node *object) {
    ClassFact best = {object->known_class, object->known_class != NULL && (object->flags & NODE_EXACT_CLASS) != 0};
    const KnownClass *known = node_table_get(&facts->classes, node_origin(object));
    for (int count = 0; known != NULL && count < MAXIMUM_FACTS_SEARCHED; known = known->next, count++) {
        if (place_dominates(known->place, at) && says_more(known->fact, best))
            best = known->fact;
    }
    return best;
}
