// Takes the steps that turn calls into straight code, the certain ones first: a guess from a profile is made only when
// nothing more can be proved, since all callers of a method share its profile.
#include "jit/opt/calls.h"

#include "jit/opt/passes.h"

// Guards that get nothing inlined reveal nothing, so the calls that waited for them need no round of passes first.
static bool guard_and_inline(Graph *graph) {
    enum { MAXIMUM_LEVELS = 4 };
    int levels = 0;
    while (levels < MAXIMUM_LEVELS && guard_calls(graph)) {
        levels++;
        if (inline_calls(graph, true))
            break;
        graph_order_blocks(graph);
    }
    return levels > 0;
}

bool resolve_calls(Graph *graph) {
    bool changed = pass_is_enabled("escape") && remove_allocations(graph);
    changed |= inline_calls(graph, true);
    if (changed || (pass_is_enabled("guard") && split_paths(graph)))
        return true;
    if (pass_is_enabled("guard") && guard_and_inline(graph))
        return true;
    return graph->has_waiting_locks && inline_calls(graph, false);
}

bool resolve_calls_once(Graph *graph) {
    bool changed = inline_calls(graph, false);
    if (!pass_is_enabled("guard") || !guard_calls(graph))
        return changed;
    inline_calls(graph, false);
    return true;
}

void explain_calls_and_allocations(Graph *graph) {
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            if (node->opcode != OP_CALL)
                continue;
            const Call *call = node->call;
            const char *name = call->method != NULL ? method_display_name(graph->arena, call->method) : "";
            if (call_is_dynamic(node))
                explain(graph, node, why_not_guarded(graph, node), "%s", name);
            else if (call->kind == CALL_DIRECT && call->has_refusal)
                explain(graph, node, call->refusal, "%s", name);
        }
    }
    explain_allocations(graph);
}
