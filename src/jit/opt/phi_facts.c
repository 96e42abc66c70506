// Gives each phi the class and non-nullness that all its inputs share. It starts from the best case and retreats, so a
// value that only circles a loop keeps what it entered with.
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

typedef struct {
    bool may_be_null, may_be_object;
    bool is_exact;
    Type *type;
} Knowledge;

static Type *common_class(Type *one, Type *other) {
    if (one == NULL || other == NULL || one == other)
        return one == other ? one : NULL;
    if (type_is_instance_of(other, one))
        return one;
    if (type_is_instance_of(one, other))
        return other;
    for (one = one->parent; one != NULL && one->depth > 0; one = one->parent) {
        if (type_is_instance_of(other, one))
            return one;
    }
    return NULL;
}

static Knowledge knowledge_of(Node *value) {
    if (node_is_integer(value, 0))
        return (Knowledge){.may_be_null = true};
    return (Knowledge){!node_is_never_null(value), true, (value->flags & NODE_EXACT_CLASS) != 0, value->known_class};
}

// Returns whether `known` had to give something up.
static bool admit(Knowledge *known, Knowledge input) {
    Knowledge before = *known;
    known->may_be_null |= input.may_be_null;
    if (input.may_be_object) {
        known->is_exact = input.is_exact && (!before.may_be_object || (before.is_exact && before.type == input.type));
        known->type = before.may_be_object ? common_class(before.type, input.type) : input.type;
        known->may_be_object = true;
    }
    return known->may_be_null != before.may_be_null || known->may_be_object != before.may_be_object ||
           known->is_exact != before.is_exact || known->type != before.type;
}

static Knowledge knowledge_of_input(const NodeTable *table, Node *input) {
    const Knowledge *guess = node_table_get(table, node_origin(input));
    if (guess == NULL || (input->opcode == OP_ASSUME && input->known_class != NULL))
        return knowledge_of(input);
    Knowledge known = *guess;
    known.may_be_null &= !node_is_never_null(input);
    return known;
}

static bool publish(Node *phi, const Knowledge *known) {
    uint16_t flags = phi->flags;
    Type *known_class = phi->known_class;
    if (!known->may_be_null)
        phi->flags |= NODE_NOT_NULL;
    if (known->type != NULL && (flags & NODE_EXACT_CLASS) == 0 &&
        (known->is_exact || known_class == NULL || type_is_instance_of(known->type, known_class))) {
        phi->known_class = known->type;
        phi->flags |= known->is_exact ? NODE_EXACT_CLASS : 0;
    }
    return phi->flags != flags || phi->known_class != known_class;
}

bool infer_phi_facts(Graph *graph) {
    Arena scratch = {0};
    NodeList phis = {0};
    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_PHI (block, phi) {
            if (phi->type == SCALAR_REF || phi->type == SCALAR_I64)
                LIST_PUSH(&scratch, phis, phi);
        }
    }
    if (phis.count == 0)
        return false;
    NodeTable table = node_table_create(graph, &scratch);
    Knowledge *known = ARENA_ZEROED(&scratch, Knowledge, phis.count);
    for (uint32_t index = 0; index < phis.count; index++)
        node_table_set(&table, phis.items[index], &known[index]);
    for (bool retreated = true; retreated;) {
        retreated = false;
        for (uint32_t index = 0; index < phis.count; index++) {
            for (uint32_t input = 0; input < phis.items[index]->input_count; input++)
                retreated |= admit(&known[index], knowledge_of_input(&table, node_input(phis.items[index], input)));
        }
    }
    bool changed = false;
    for (uint32_t index = 0; index < phis.count; index++)
        changed |= publish(phis.items[index], &known[index]);
    arena_release(&scratch);
    return changed;
}
