#include "jit/opt/vector_recurrences.h"

enum { MOST_RECURRENCES = 8, MOST_LANES = 8 };
// Weights are in instructions. A divider takes a new number only every few cycles, in which many others would run.
enum { DIVIDER_WEIGHT = 16, LEAST_VECTOR_WORK_PER_SCALAR = 2 };

typedef struct {
    // Sets of phis: those that it is computed from, and those whose later values are computed from it.
    uint32_t reads, feeds;
    Node *copies[MOST_LANES];
} Dependence;

static Dependence *dependence_of(const Vectorizer *vectorizer, const Node *node) {
    return node_table_get(&vectorizer->dependences, node);
}

bool is_recurrent(const Vectorizer *vectorizer, const Node *value) {
    const Dependence *dependence = dependence_of(vectorizer, value);
    return dependence != NULL && (dependence->reads & (value->opcode == OP_PHI ? UINT32_MAX : dependence->feeds)) != 0;
}

static void find_reads(Vectorizer *vectorizer, NodeList phis) {
    const Block *header = vectorizer->fast.loop->header;
    for (Node *node = header->first; node != NULL; node = node->next) {
        Dependence *dependence = ARENA_NEW(vectorizer->dependences.arena, Dependence);
        for (uint32_t index = 0; node->opcode != OP_PHI && index < node->input_count; index++) {
            const Dependence *input = dependence_of(vectorizer, node_input(node, index));
            dependence->reads |= input != NULL ? input->reads : 0;
        }
        for (uint32_t index = 0; index < phis.count; index++)
            dependence->reads |= (uint32_t)(phis.items[index] == node) << index;
        node_table_set(&vectorizer->dependences, node, dependence);
    }
}

// Each walk carries the sets back by one more iteration, and a cycle passes each phi once at most.
static void find_feeds(Vectorizer *vectorizer, NodeList phis) {
    for (uint32_t walk = 0; walk <= phis.count; walk++) {
        for (Node *node = vectorizer->fast.loop->header->last; node != NULL; node = node->previous) {
            const Dependence *own = dependence_of(vectorizer, node);
            for (uint32_t index = 0; index < node->input_count; index++) {
                Dependence *input = dependence_of(vectorizer, node_input(node, index));
                if (input != NULL)
                    input->feeds |= own->feeds | (node->opcode == OP_PHI ? own->reads : 0);
            }
        }
    }
}

static uint32_t weight_of(const Node *node) {
    bool is_quotient = node->opcode == OP_DIVIDE || node->opcode == OP_DIVIDE_UNSIGNED ||
                       node->opcode == OP_REMAINDER || node->opcode == OP_REMAINDER_UNSIGNED;
    if (node->opcode == OP_SQUARE_ROOT ||
        (is_quotient && (scalar_is_float(node->type) || !node_is_constant(node->inputs[1]))))
        return DIVIDER_WEIGHT;
    return node->opcode != OP_PHI && node->opcode != OP_ELEMENT_ADDRESS && !node_is_free(node);
}

// Of the node's inputs that go from a lane to a scalar, or back.
static uint32_t weight_of_crossings(const Vectorizer *vectorizer, Node *node) {
    uint32_t weight = 0;
    for (uint32_t index = 0; index < node->input_count; index++) {
        const Node *input = node_input(node, index);
        if (!is_invariant(&vectorizer->fast.induction, input) &&
            is_recurrent(vectorizer, input) != is_recurrent(vectorizer, node))
            weight += scalar_is_float(input->type) ? 1 : 2;
    }
    return weight;
}

static bool is_worthwhile(const Vectorizer *vectorizer) {
    const Block *header = vectorizer->fast.loop->header;
    uint32_t in_vectors = 0, in_scalars = 0;
    for (Node *node = header->first; node != header->last; node = node->next) {
        in_scalars += weight_of_crossings(vectorizer, node);
        if (is_recurrent(vectorizer, node)) {
            TRY(node->type == SCALAR_I32 || node->type == SCALAR_I64 || scalar_is_float(node->type));
            in_scalars += weight_of(node);
        } else if (node != header->last->inputs[0] && !is_affine(&vectorizer->fast.induction, node)) {
            in_vectors += weight_of(node);
        }
    }
    return in_vectors >= in_scalars * LEAST_VECTOR_WORK_PER_SCALAR;
}

bool begin_recurrences(Vectorizer *vectorizer, NodeList phis) {
    FastLoop *fast = &vectorizer->fast;
    TRY(phis.count <= MOST_RECURRENCES);
    vectorizer->dependences = node_table_create(fast->graph, vectorizer->lanes.arena);
    find_reads(vectorizer, phis);
    find_feeds(vectorizer, phis);
    for (uint32_t index = 0; index < phis.count; index++) {
        Node *phi = phis.items[index];
        dependence_of(vectorizer, phi)->copies[0] = fast_loop_add_phi(fast, loop_entry_value(fast->loop, phi));
    }
    return is_worthwhile(vectorizer);
}

static Node *value_in_lane(Vectorizer *vectorizer, Node *value, uint32_t lane);

static Node *copy_for_lane(Vectorizer *vectorizer, Node *node, uint32_t lane) {
    FastLoop *fast = &vectorizer->fast;
    if (node->opcode == OP_PHI)
        return value_in_lane(vectorizer, loop_next_value(fast->loop, node), lane - 1);
    Node *copy = node_clone(fast->graph, node);
    for (uint32_t index = 0; index < copy->input_count; index++)
        copy->inputs[index] = value_in_lane(vectorizer, node_input(node, index), lane);
    node_insert_before(fast->body.before, copy);
    return copy;
}

static Node *value_in_lane(Vectorizer *vectorizer, Node *value, uint32_t lane) {
    FastLoop *fast = &vectorizer->fast;
    if (is_invariant(&fast->induction, value))
        return build_first_value(&fast->induction, &fast->setup, value);
    Node **copy = &dependence_of(vectorizer, value)->copies[lane];
    if (*copy == NULL && is_recurrent(vectorizer, value)) {
        *copy = copy_for_lane(vectorizer, value, lane);
    } else if (*copy == NULL) {
        uint32_t per_part = WIDE_VECTOR_BYTES / scalar_size(value->type);
        Node *vector = lanes_of(vectorizer, value).parts[lane / per_part % 2];
        *copy = vectorizer->obstacle != NULL ? value : build_lane(&fast->body, vector, value->type, lane % per_part);
    }
    return *copy;
}

static Node *pack_half(Vectorizer *vectorizer, Node *value, uint32_t half) {
    Builder *body = &vectorizer->fast.body;
    uint32_t count = NARROW_VECTOR_BYTES / scalar_size(value->type);
    Node *vector = build_first_lane(body, value_in_lane(vectorizer, value, half * count));
    for (uint32_t lane = 1; lane < count; lane++)
        vector =
            build_with_lane(body, vector, value->type, lane, value_in_lane(vectorizer, value, half * count + lane));
    return vector;
}

Node *pack_recurrent_lanes(Vectorizer *vectorizer, Node *value, uint32_t part) {
    Builder *body = &vectorizer->fast.body;
    Node *lower = build_resized(body, SCALAR_V256, pack_half(vectorizer, value, 2 * part));
    return build_with_lane(body, lower, SCALAR_V128, 1, pack_half(vectorizer, value, 2 * part + 1));
}

// Lane by lane, so that few copies are alive at once.
void finish_recurrences(Vectorizer *vectorizer, NodeList phis) {
    FastLoop *fast = &vectorizer->fast;
    for (uint32_t lane = 0; lane < fast->factor; lane++) {
        for (uint32_t index = 0; index < phis.count; index++) {
            Node *next = loop_next_value(fast->loop, phis.items[index]), *copy = value_in_lane(vectorizer, next, lane);
            dependence_of(vectorizer, phis.items[index])->copies[0]->inputs[1] = copy;
            node_table_set(&fast->results, next, copy);
        }
    }
}
