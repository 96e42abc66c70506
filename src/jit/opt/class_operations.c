// Folds what is known about classes: type tests, casts, class initialization and read-only statics.
#include "code/facts.h"
#include "jit/import/import.h"
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"
#include "types/known.h"

typedef enum { MATCH_UNKNOWN, MATCH_ALWAYS, MATCH_NEVER } Match;

static Type *exact_class(Node *object) {
    if (object->opcode == OP_LOCAL_ADDRESS)
        return object->memory.local->is_object && object->memory.offset == 0 ? object->memory.local->type : NULL;
    return (object->flags & NODE_EXACT_CLASS) != 0 ? object->known_class : NULL;
}

static bool is_plain_class(const Type *type) {
    return !type_has(type, TRAIT_INTERFACE | TRAIT_VARIANT | TRAIT_NULLABLE) && !type_is_array(type);
}

// Whether the object, unless it is null, is an instance of the type.
static Match match(Node *object, Type *type) {
    Type *exact = exact_class(object), *known = exact != NULL ? exact : object->known_class;
    bool is_instance, is_possible;
    Error ignored;
    if (type == known_type(KNOWN_OBJECT))
        return MATCH_ALWAYS;
    if (known == NULL || !type_check_instance(known, type, &is_instance, &ignored))
        return MATCH_UNKNOWN;
    if (is_instance)
        return MATCH_ALWAYS;
    if (type_may_claim(known, type))
        return MATCH_UNKNOWN;
    if (exact != NULL)
        return MATCH_NEVER;
    // An array's base classes are Array and Object, and no class derives from an array.
    if ((type_is_array(known) && is_plain_class(type)) ||
        (type_is_array(type) && is_plain_class(known) && !type_is_instance_of(type, known)))
        return MATCH_NEVER;
    bool are_unrelated = is_plain_class(known) && is_plain_class(type) &&
                         type_check_instance(type, known, &is_possible, &ignored) && !is_possible;
    return are_unrelated ? MATCH_NEVER : MATCH_UNKNOWN;
}

static Node *remove_check(Graph *graph, Node *check, bool is_proved) {
    if (!is_proved)
        return NULL;
    explain(graph, check, REASON_TYPE_TEST_FOLDED, "%s", opcode_info[check->opcode].text);
    node_remove(check);
    return check;
}

static Node *fold_is_instance(Builder *builder, Node *test) {
    Node *object = node_input(test, 0);
    Match verdict = node_is_integer(object, 0) ? MATCH_NEVER : match(object, test->class_type);
    if (verdict == MATCH_UNKNOWN)
        return NULL;
    explain(builder->graph, test, REASON_TYPE_TEST_FOLDED, "%s",
            type_display_name(builder->graph->arena, test->class_type));
    if (verdict == MATCH_NEVER)
        return build_int32(builder, 0);
    return build_compare(builder, CONDITION_NOT_EQUAL, object, build_object(builder, NULL));
}

static bool is_element_of(Node *value, Node *array) {
    value = node_origin(value);
    return value->opcode == OP_LOAD && value->memory.alias == ALIAS_ELEMENT &&
           address_root(node_input(value, 0)) == node_origin(array);
}

static bool array_accepts(Node *array, Node *value) {
    Type *exact = exact_class(array);
    return node_is_integer(value, 0) || is_element_of(value, array) ||
           (exact != NULL && type_is_array(exact) && match(value, exact->element) == MATCH_ALWAYS);
}

static Node *fold_static(Graph *graph, Node *load) {
    Node *constant = import_fold_static(graph, load);
    if (constant != NULL)
        explain(graph, load, REASON_STATIC_FOLDED, "%s", load->memory.field->name);
    return constant;
}

// The array or string in a read-only static may move, but keeps its length.
static Node *fold_static_length(Builder *builder, Node *object) {
    Type *type;
    uint32_t length;
    if (object->opcode != OP_LOAD || (object->flags & NODE_IMMUTABLE) == 0 || object->memory.alias != ALIAS_STATIC ||
        !node_is_constant(node_input(object, 0)))
        return NULL;
    Object *const *slot = (Object *const *)(object->inputs[0]->integer + object->memory.offset);
    bool has_length = object->memory.field != NULL && fact_static_object(object->memory.field, slot, &type, &length) &&
                      type != NULL && (type->flags & TYPE_FLAG_HAS_ELEMENT_SIZE) != 0;
    return has_length ? build_int32(builder, (int32_t)length) : NULL;
}

static Node *fold_type_object(Builder *builder, Node *result) {
    Node *call = node_input(result, 0);
    if (call->call->kind != CALL_HELPER || call->call->helper != HELPER_TYPE_OBJECT_OF_CLASS ||
        !node_is_constant(node_input(call, 0)))
        return NULL;
    return build_object(builder, fact_type_object((Type *)call->inputs[0]->integer));
}

Node *simplify_class_operation(Graph *graph, Node *node) {
    Builder builder = builder_before(graph, node);
    Node *object = node->input_count > 0 ? node_input(node, 0) : node; // Unused without inputs.
    switch (node->opcode) {
    case OP_LOAD_CLASS:
        return exact_class(object) != NULL ? build_pointer(&builder, exact_class(object)) : NULL;
    case OP_IS_INSTANCE:
        return fold_is_instance(&builder, node);
    case OP_CHECK_CAST:
        return remove_check(graph, node, node_is_integer(object, 0) || match(object, node->class_type) == MATCH_ALWAYS);
    case OP_CHECK_UNBOX:
        return remove_check(graph, node,
                            object->known_class == node->class_type || exact_class(object) == node->class_type);
    case OP_CHECK_ARRAY_STORE:
        return remove_check(graph, node, array_accepts(object, node_input(node, 1)));
    case OP_INITIALIZE_CLASS:
        if (!fact_class_is_initialized(node->class_type))
            return NULL;
        node_remove(node);
        return node;
    case OP_LOAD:
        return fold_static(graph, node);
    case OP_LENGTH:
        return fold_static_length(&builder, node_origin(object));
    case OP_CALL_RESULT:
        return fold_type_object(&builder, node);
    default:
        return NULL;
    }
}
