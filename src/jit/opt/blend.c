// Makes a blend of each select of floats. x86 has no conditional move for them, and codegen would bring the branch
// back.
#include "arch/x64/cpu.h"
#include "jit/ir/vectors.h"
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

// Codegen has one instruction for these.
static bool is_float_extremum(Node *select) {
    Node *test = node_input(select, 0), *one = node_input(select, 1), *other = node_input(select, 2);
    TRY(test->opcode == OP_COMPARE &&
        (test->condition == CONDITION_LESS || test->condition == CONDITION_GREATER ||
         test->condition == CONDITION_BELOW_OR_EQUAL || test->condition == CONDITION_ABOVE_OR_EQUAL));
    return (node_input(test, 0) == one && node_input(test, 1) == other) ||
           (node_input(test, 0) == other && node_input(test, 1) == one);
}

static Node *build_bits(Builder *builder, Node *integer) {
    if (integer->type == SCALAR_I32)
        integer = build_unary(builder, OP_SIGN_EXTEND, SCALAR_I64, integer);
    return build_unary(builder, OP_BIT_CAST, SCALAR_F64, integer);
}

// All ones if the condition holds. The tests of one class against several share its way into a vector register.
static Node *build_mask(Builder *builder, Node *condition, Scalar type) {
    if (condition->opcode != OP_COMPARE)
        condition = build_compare(builder, CONDITION_NOT_EQUAL, condition, build_int32(builder, 0));
    Node *left = condition->opcode == OP_COMPARE ? node_input(condition, 0) : condition;
    if (scalar_is_float(left->type) && scalar_size(left->type) >= scalar_size(type)) {
        VectorForm form = {X64_CMPS, left->type, left->type, float_predicate(condition->condition)};
        return build_vector_node(builder, form, (Node *[]){left, node_input(condition, 1)}, 2);
    }
    if (left->opcode == OP_LOAD_CLASS && condition->condition == CONDITION_EQUAL) {
        Node *sides[] = {build_bits(builder, left), build_bits(builder, node_input(condition, 1))};
        return build_vector_node(builder, (VectorForm){X64_PCMPEQQ, SCALAR_F64, SCALAR_V128, NO_IMMEDIATE}, sides, 2);
    }
    Node *bit = build_unary(builder, OP_ZERO_EXTEND, SCALAR_I64, condition);
    return build_bits(builder, build_unary(builder, OP_NEGATE, SCALAR_I64, bit));
}

bool blend_floats(Graph *graph) {
    TRY(cpu_has(CPU_AVX2));
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_NODE (block, node) {
            if (node->opcode != OP_SELECT || !scalar_is_float(node->type) || (node->flags & NODE_PREDICTABLE) != 0 ||
                is_float_extremum(node))
                continue;
            explain(graph, node, REASON_FLOATS_BLENDED, "%s", "");
            Builder builder = builder_before(graph, node);
            Node *inputs[] = {node_input(node, 2), node_input(node, 1),
                              build_mask(&builder, node_input(node, 0), node->type)};
            VectorForm form = {node->type == SCALAR_F32 ? X64_BLENDVPS : X64_BLENDVPD, node->type, SCALAR_V128,
                               NO_IMMEDIATE};
            node_replace(node, build_vector_node(&builder, form, inputs, 3));
            changed = true;
        }
    }
    return changed;
}
