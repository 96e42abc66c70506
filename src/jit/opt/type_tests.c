// Expands the type tests, casts and array store checks that run into inline comparisons. The node itself, which calls
// the general helper, stays as the last resort where those cannot decide.
#include "jit/opt/calls.h"
#include "jit/opt/passes.h"
#include "types/known.h"

enum { MAXIMUM_GUESSED_CLASSES = 3 };
#define LEAST_GUESSED_SHARE 0.15F
#define LIKELY_ENOUGH 0.99F

// A run of tests, each of which may settle the node and jump to where the code goes on.
typedef struct {
    Builder builder;
    Node *node;
    Block *join;
    Node *result; // A phi in the join, if the node has a value.
} Chain;

static Chain chain_begin(Graph *graph, Node *node) {
    Chain chain = {.builder = builder_before(graph, node), .node = node, .join = block_split_before(graph, node->next)};
    chain.builder.before = NULL;
    node_remove(node);
    if (node->type != SCALAR_NONE)
        chain.result = node->replacement = block_add_phi(graph, chain.join, node->type);
    return chain;
}

static void chain_end(Chain *chain, Node *result) {
    build_jump(&chain->builder, chain->join);
    if (chain->result != NULL)
        node_add_input(chain->builder.graph, chain->result, result);
}

// If the condition holds, the node is settled with this result.
static void chain_settle_if(Chain *chain, Node *condition, int32_t result, float probability) {
    Builder *builder = &chain->builder;
    Block *block = builder->block;
    Block *settled = block_create(builder->graph, block->region, block->frequency * probability);
    Block *rest = block_create(builder->graph, block->region, block->frequency * (1 - probability));
    build_branch(builder, condition, settled, rest, probability);
    block->last->flags |= chain->node->opcode == OP_CHECK_ARRAY_STORE ? NODE_PREDICTABLE : 0;
    builder->block = settled;
    chain_end(chain, build_int32(builder, result));
    builder->block = rest;
}

static void chain_end_with_node(Chain *chain) {
    Node *copy = node_clone(chain->builder.graph, chain->node);
    node_append(chain->builder.block, copy);
    chain_end(chain, copy);
}

static void settle_if_null(Chain *chain, Node *object) {
    if (!node_is_never_null(object))
        chain_settle_if(chain,
                        build_compare(&chain->builder, CONDITION_EQUAL, object, build_object(&chain->builder, NULL)), 0,
                        0.05F);
}

static Node *build_class(Builder *builder, Node *object) {
    return BUILD(builder, OP_LOAD_CLASS, SCALAR_I64, object);
}

static Node *build_is(Builder *builder, Node *class, const Type *type) {
    return build_compare(builder, CONDITION_EQUAL, class, build_pointer(builder, type));
}

static Node *build_type_member(Builder *builder, Node *class, size_t offset, Scalar scalar) {
    Node *load = build_load(builder, class, (MemoryAccess){.offset = (int32_t)offset, .scalar = scalar});
    load->flags |= NODE_IMMUTABLE;
    return load;
}

// One comparison that decides whether an object of the class is an instance of the type, or NULL if there is none.
static Node *build_complete_test(Builder *builder, Node *class, Type *type) {
    if (type_has(type, TRAIT_NULLABLE))
        type = type->arguments.types[0];
    if (type_has(type, TRAIT_VALUE_TYPE) || type_is_exact(type))
        return build_is(builder, class, type);
    if (type->kind != KIND_CLASS || type_has(type, TRAIT_INTERFACE | TRAIT_VARIANT) || type->depth >= TYPE_DISPLAY_SIZE)
        return NULL;
    Node *ancestor =
        build_type_member(builder, class, offsetof(Type, display) + type->depth * sizeof(uint32_t), SCALAR_I32);
    return build_compare(builder, CONDITION_EQUAL, ancestor, build_int32(builder, (int32_t)(uintptr_t)type));
}

static void settle_likely_classes(Chain *chain, Node *class) {
    Node *node = chain->node;
    Graph *graph = chain->builder.graph;
    Sighting sightings[VALUE_PROFILE_SIZE];
    uint32_t count = pass_is_enabled("guard") ? read_value_profile(node->profile, sightings) : 0;
    float remaining = 1;
    for (uint32_t index = 0;
         index < MINIMUM(count, MAXIMUM_GUESSED_CLASSES) && sightings[index].share >= LEAST_GUESSED_SHARE; index++) {
        Type *likely = (Type *)(uintptr_t)sightings[index].value;
        bool is_instance;
        Error ignored;
        // Where a match depends on the object and not on its class, only a plain yes can be trusted.
        if (!type_check_instance(likely, node->class_type, &is_instance, &ignored) ||
            (!is_instance && (node->opcode == OP_CHECK_CAST || type_may_claim(likely, node->class_type))))
            continue;
        explain(graph, node, REASON_GUARDED_TYPE_TEST, "%s", type_display_name(graph->arena, likely));
        chain_settle_if(chain, build_is(&chain->builder, class, likely), is_instance,
                        MINIMUM(sightings[index].share / remaining, LIKELY_ENOUGH));
        remaining = MAXIMUM(remaining - sightings[index].share, 0.001F);
    }
    if (count == 0 && !type_has(node->class_type, TRAIT_INTERFACE | TRAIT_ABSTRACT))
        chain_settle_if(chain, build_is(&chain->builder, class, node->class_type), 1, 0.8F);
}

static void lower_instance_test(Graph *graph, Node *node) {
    Node *object = node_input(node, 0);
    Chain chain = chain_begin(graph, node);
    Builder *builder = &chain.builder;
    settle_if_null(&chain, object);
    Node *class = build_class(builder, object), *test = build_complete_test(builder, class, node->class_type);
    if (test == NULL) {
        settle_likely_classes(&chain, class);
        chain_end_with_node(&chain);
    } else if (node->opcode == OP_IS_INSTANCE) {
        chain_end(&chain, test);
    } else {
        chain_settle_if(&chain, test, 1, 1);
        BUILD_HELPER(builder, HELPER_THROW_INVALID_CAST, SCALAR_NONE, object, build_pointer(builder, node->class_type));
        BUILD_LEAF(builder, OP_UNREACHABLE, SCALAR_NONE);
    }
}

static void lower_unbox_check(Graph *graph, Node *node) {
    Node *object = node_input(node, 0);
    Chain chain = chain_begin(graph, node);
    chain_settle_if(&chain, build_is(&chain.builder, build_class(&chain.builder, object), node->class_type), 1, 1);
    chain_end_with_node(&chain);
}

// An array nearly always has the class that it is declared with, and then takes whatever has the declared element type.
static void lower_array_store_check(Graph *graph, Node *node) {
    Node *array = node_input(node, 0), *value = node_input(node, 1);
    Chain chain = chain_begin(graph, node);
    Builder *builder = &chain.builder;
    Type *declared = array->known_class != NULL && type_is_array(array->known_class) ? array->known_class : NULL;
    Node *array_class = build_class(builder, array);
    if (declared != NULL &&
        (declared->element == known_type(KNOWN_OBJECT) ||
         (value->known_class != NULL && type_is_instance_of(value->known_class, declared->element))))
        chain_settle_if(&chain, build_is(builder, array_class, declared), 1, 0.999F);
    settle_if_null(&chain, value);
    Node *element = build_type_member(builder, array_class, offsetof(Type, element), SCALAR_I64);
    chain_settle_if(&chain, build_compare(builder, CONDITION_EQUAL, element, build_class(builder, value)), 1, 0.7F);
    chain_settle_if(&chain, build_is(builder, element, known_type(KNOWN_OBJECT)), 1, 0.7F);
    chain_end_with_node(&chain);
}

// GetType reads the class's RuntimeType, and calls the helper only to make it.
static void lower_type_object(Graph *graph, Node *result) {
    Node *call = node_input(result, 0), *class = node_input(call, 0);
    Chain chain = chain_begin(graph, result);
    Builder *builder = &chain.builder;
    node_remove(call);
    ASSERT(chain.result != NULL);
    chain.result->known_class = result->known_class;
    chain.result->flags = result->flags;
    Node *state = build_type_member(builder, class, offsetof(Type, state), SCALAR_I64);
    Node *object =
        build_load(builder, state, (MemoryAccess){.offset = offsetof(TypeState, runtime_type), .scalar = SCALAR_REF});
    Block *missing = block_create(graph, chain.join->region, 0);
    build_branch(builder, build_compare(builder, CONDITION_NOT_EQUAL, object, build_object(builder, NULL)), chain.join,
                 missing, 1);
    node_add_input(graph, chain.result, object);
    builder->block = missing;
    chain_end(&chain, BUILD_HELPER(builder, HELPER_TYPE_OBJECT_OF_CLASS, SCALAR_REF, class));
}

// The load merges with that of the guards.
static void lower_guard_fallback(Graph *graph, Node *call) {
    Builder builder = builder_before(graph, call);
    node_add_input(graph, call, build_class(&builder, node_input(call, 0)));
    call->call->has_class_input = true;
}

typedef void Lowering(Graph *graph, Node *node);

static Lowering *lowering_of(Node *node) {
    switch (node->opcode) {
    case OP_IS_INSTANCE:
    case OP_CHECK_CAST:
        return lower_instance_test;
    case OP_CHECK_UNBOX:
        return lower_unbox_check;
    case OP_CHECK_ARRAY_STORE:
        return lower_array_store_check;
    case OP_CALL:
        return node->call->is_guard_fallback && (node->call->kind == CALL_VIRTUAL || node->call->kind == CALL_DISPATCH)
                   ? lower_guard_fallback
                   : NULL;
    case OP_CALL_RESULT: {
        const Call *call = node_input(node, 0)->call;
        return call->kind == CALL_HELPER && call->helper == HELPER_TYPE_OBJECT_OF_CLASS ? lower_type_object : NULL;
    }
    default:
        return NULL;
    }
}

bool lower_type_tests(Graph *graph) {
    NodeList tests = {0};
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL && block->frequency > 0; node = node->next) {
            if (lowering_of(node) != NULL)
                LIST_PUSH(graph->arena, tests, node);
        }
    }
    // Last first, so that no node moves to a new block twice.
    for (uint32_t index = tests.count; index-- > 0;)
        lowering_of(tests.items[index])(graph, tests.items[index]);
    return tests.count > 0;
}
