// facts.h: what branches and passed checks say about values, and what can be proved from that.
//
// Facts are kept per value, for the value beneath any assume nodes. A fact holds from its place on, in every block that
// the place dominates. Dominators must be current, though removing edges does no harm.
#pragma once

#include "jit/opt/rewrite.h"

// Small enough to travel in two registers.
typedef struct {
    Block *block;
    uint32_t sequence; // How many of the block's checks have passed.
    uint32_t toward;   // If not zero, the place is on the edge to the successor with this id. Zero is the entry's.
} Place;

static inline Place place_on_edge(Block *from, Block *to) {
    return (Place){from, UINT32_MAX, to->id};
}

// The value stands in this relation to `other`, or if that is NULL to `constant`.
typedef struct Fact {
    struct Fact *next;
    Place place;
    Condition condition;
    Node *other;
    int64_t constant;
} Fact;

typedef struct {
    Arena *arena;
    NodeTable relations, classes;
    // For ranges.c.
    bool is_complete; // Every block's facts are in, so loops can be reasoned about.
    NodeTable phi_ranges, plain_ranges;
    int fuel, phi_depth, oldest_open_phi;
} Facts;

Facts facts_create(const Graph *graph, Arena *arena);
// Notes what the node proves by not throwing, and moves the place past it.
void facts_note_check(Facts *facts, Place *place, Node *node);
// Notes what the block's terminator proves on each edge.
void facts_note_edges(Facts *facts, Block *block);
Facts facts_collect(Graph *graph, Arena *arena);
// Moves a place past a node, as facts_collect did.
void place_advance(Place *place, const Node *node);

static inline bool place_dominates(Place place, Place other) {
    if (place.block != other.block)
        return place.toward == 0 && block_dominates(place.block, other.block);
    return place.toward != 0 ? place.toward == other.toward : place.sequence <= other.sequence;
}

// The newest facts about a value are the likeliest to hold, and only so many are looked at.
enum { MAXIMUM_FACTS_SEARCHED = 48 };

typedef struct {
    const Fact *next;
    int searched;
} FactSearch;

static inline FactSearch facts_about(const Facts *facts, const Node *value) {
    return (FactSearch){node_table_get(&facts->relations, value), 0};
}

// The next fact that holds at the place, or NULL.
static inline const Fact *facts_next(FactSearch *search, Place at) {
    while (search->next != NULL && search->searched++ < MAXIMUM_FACTS_SEARCHED) {
        const Fact *fact = search->next;
        search->next = fact->next;
        if (place_dominates(fact->place, at))
            return fact;
    }
    return NULL;
}

typedef enum { VERDICT_UNKNOWN, VERDICT_FALSE, VERDICT_TRUE } Verdict;

// Decides a comparison of integers from the facts that name them. A NULL `right` is zero.
Verdict facts_compare(const Facts *facts, Place at, Condition condition, Node *left, Node *right);

static inline bool facts_prove_not_null(const Facts *facts, Place at, Node *value) {
    return node_is_never_null(value) || facts_compare(facts, at, CONDITION_NOT_EQUAL, value, NULL) == VERDICT_TRUE;
}

typedef struct {
    Type *type; // NULL if nothing is known.
    bool is_exact;
} ClassFact;

// The most that is known of the object's class, if it is not null.
ClassFact facts_class(const Facts *facts, Place at, Node *object);

// Range analysis, in ranges.c. Values are taken as signed.

typedef struct {
    int64_t low, high;
} Range;

// Lets later questions see through expressions of any depth.
void range_note_definitions(Facts *facts, Graph *graph);
Range range_of(Facts *facts, Place at, Node *value);
// Whether left + margin <= right, without wrapping.
bool range_proves_order(Facts *facts, Place at, Node *left, int64_t margin, Node *right);
bool range_proves_non_negative(Facts *facts, Place at, Node *value);
// As facts_compare, trying much harder.
Verdict range_compare(Facts *facts, Place at, Condition condition, Node *left, Node *right);
