// print.c: the graph as text.
#include "jit/ir/graph.h"

#include "jit/ir/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t region_number(const Graph *graph, const Region *region) {
    uint32_t index = 0;
    while (index < graph->regions.count && graph->regions.items[index] != region)
        index++;
    return index;
}

static void print_access(FILE *out, const Node *node) {
    static const char *const aliases[] = {"", " field", " element", " static"};
    const MemoryAccess *access = &node->memory;
    if (access->scalar != SCALAR_NONE)
        fprintf(out, " %s", scalar_name(access->scalar));
    if (node->opcode == OP_LOAD_LOCAL || node->opcode == OP_STORE_LOCAL || node->opcode == OP_LOCAL_ADDRESS) {
        fprintf(out, " local%u%+d", access->local->id, access->offset);
        return;
    }
    if (node->opcode == OP_ELEMENT_ADDRESS)
        fprintf(out, " *%u", access->scale);
    fprintf(out, " %+d%s", access->offset, aliases[access->alias]);
    if (access->field != NULL)
        fprintf(out, " %s", access->field->name);
}

static void print_call(FILE *out, Graph *graph, const Call *call) {
    static const char *const kinds[] = {"direct", "virtual", "dispatch", "indirect", "helper", "runtime", "native"};
    fprintf(out, " %s", kinds[call->kind]);
    if (call->kind == CALL_HELPER)
        fprintf(out, " %s", helper_name(call->helper));
    else if (call->method != NULL)
        fprintf(out, " %s", method_display_name(graph->arena, call->method));
}

static void print_payload(FILE *out, Graph *graph, const Node *node) {
#define AS_TEXT(name, text) text,
    static const char *const conditions[] = {CONDITIONS(AS_TEXT)};
#undef AS_TEXT
    switch (node->opcode) {
    case OP_CONSTANT:
        if (scalar_is_float(node->type))
            fprintf(out, " %.17g", node_real(node));
        else
            fprintf(out, node->integer > 0xFFFF ? " %#" PRIx64 : " %" PRId64, node->integer);
        break;
    case OP_PARAMETER:
    case OP_CALL_RESULT:
    case OP_ROUND:
        fprintf(out, " #%u", node->index);
        break;
    case OP_ADD_CHECKED:
    case OP_SUBTRACT_CHECKED:
    case OP_MULTIPLY_CHECKED:
    case OP_INTEGER_TO_FLOAT:
    case OP_FLOAT_TO_INTEGER:
    case OP_CHECK_DIVISION:
        fputs(node->is_unsigned ? " unsigned" : "", out);
        break;
    case OP_COMPARE:
        fprintf(out, " %s", conditions[node->condition]);
        break;
    case OP_NARROW:
        fprintf(out, " %s", scalar_name(node->narrow_to));
        break;
    case OP_LOAD_LOCAL:
    case OP_STORE_LOCAL:
    case OP_LOCAL_ADDRESS:
    case OP_OFFSET_ADDRESS:
    case OP_ELEMENT_ADDRESS:
    case OP_LOAD:
    case OP_STORE:
    case OP_EXCHANGE:
    case OP_EXCHANGE_ADD:
    case OP_COMPARE_EXCHANGE:
        print_access(out, node);
        break;
    case OP_COPY_BLOCK:
    case OP_ZERO_BLOCK:
        fprintf(out, " %u bytes", node->block_shape.size);
        break;
    case OP_NEW_OBJECT:
    case OP_NEW_ARRAY:
    case OP_IS_INSTANCE:
    case OP_CHECK_CAST:
    case OP_CHECK_UNBOX:
    case OP_INITIALIZE_CLASS:
        fprintf(out, " %s", type_display_name(graph->arena, node->class_type));
        break;
    case OP_LOAD_LAZY:
        fprintf(out, " %s", helper_name(node->lazy.helper));
        break;
    case OP_THROW_IF:
        fprintf(out, " %s", error_exception_name(node->error_kind));
        break;
    case OP_CALL:
    case OP_TAIL_CALL:
        print_call(out, graph, node->call);
        break;
    case OP_STATE:
    case OP_EXIT:
        for (uint32_t index = 0; index < node->input_count; index++) {
            const StateInput *role = &node->state.roles[index];
            if (role->role == STATE_FIELD)
                fprintf(out, " #%u:local%u%+d", index, role->shadow->id, role->offset);
        }
        break;
    case OP_BRANCH:
        fprintf(out, " %.3g", node->probability);
        break;
    case OP_ENTER_TRY:
        fprintf(out, " region%u", region_number(graph, node->region));
        break;
    default:
        break;
    }
}

static void print_facts(FILE *out, Graph *graph, const Node *node) {
    static const char *const flags[] = {"not-null", "exact", "volatile", "no-barrier", "immutable"};
    fprintf(out, "  ; %u:IL_%04x", node->inline_frame, node->il_offset);
    for (uint32_t bit = 0; bit < COUNT_OF(flags); bit++) {
        if ((node->flags >> bit & 1) != 0 && !node_is_constant(node))
            fprintf(out, " %s", flags[bit]);
    }
    if (node->known_class != NULL)
        fprintf(out, " %s", type_display_name(graph->arena, node->known_class));
}

static void print_node(FILE *out, Graph *graph, const Node *node) {
    fprintf(out, "    v%u", node->id);
    if (node->type != SCALAR_NONE)
        fprintf(out, ":%s", scalar_name(node->type));
    fprintf(out, " = %s", opcode_info[node->opcode].text);
    for (uint32_t index = 0; index < node->input_count; index++) {
        if (node->inputs[index] == NULL)
            fputs(" null", out);
        else
            fprintf(out, " v%u", node_resolve(node->inputs[index])->id);
    }
    print_payload(out, graph, node);
    for (uint32_t index = 0; node->next == NULL && index < node->block->successors.count; index++)
        fprintf(out, " -> b%u", node->block->successors.items[index]->id);
    print_facts(out, graph, node);
    fputc('\n', out);
}

const char *graph_print(Graph *graph) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    CHECK(out != NULL);
    FOR_EACH_BLOCK (graph, block) {
        fprintf(out, "b%u: frequency %.3g", block->id, block->frequency);
        if (block->region != NULL)
            fprintf(out, ", region%u", region_number(graph, block->region));
        for (uint32_t index = 0; index < block->predecessors.count; index++)
            fprintf(out, "%s b%u", index == 0 ? ", from" : "", block->predecessors.items[index]->id);
        fputc('\n', out);
        for (const Node *node = block->first; node != NULL; node = node->next)
            print_node(out, graph, node);
    }
    fclose(out);
    const char *result = arena_format(graph->arena, "%s", text);
    free(text);
    return result;
}
