// Makes a virtual, interface or indirect call direct when its target is certain.
#include "heap/object.h"
#include "jit/import/import.h"
#include "jit/opt/calls.h"
#include "jit/opt/passes.h"

bool target_for_class(Node *call, Type *receiver, Target *result) {
    Error ignored;
    bool is_instance;
    // A class that does not have the method is on a path that never runs, or got there through Unsafe.As.
    TRY(type_check_instance(receiver, call->call->method->owner, &is_instance, &ignored) && is_instance);
    TRY(method_resolve_virtual(receiver, call->call->method, &result->method, &ignored));
    result->unboxes = type_has(result->method->owner, TRAIT_VALUE_TYPE);
    return (result->method->attributes & METHOD_ABSTRACT) == 0 &&
           call_fits_method(call, call->input_count, result->method);
}

bool target_at_address(Node *call, CodeAddress address, Target *result) {
    result->method = method_from_entry_point(address, &result->unboxes);
    return result->method != NULL && call_fits_method(call, call->input_count - 1, result->method);
}

void call_make_direct(Graph *graph, Node *call, Target target) {
    call->input_count -= call->call->kind == CALL_INDIRECT;
    call->call->kind = CALL_DIRECT;
    call->call->method = target.method;
    call->call->profile = NULL;
    if (target.unboxes) {
        Builder builder = builder_before(graph, call);
        MemoryAccess value = {.offset = OBJECT_FIELDS_OFFSET, .alias = ALIAS_FIELD};
        call->inputs[0] = build_offset_address(&builder, node_input(call, 0), value);
        call->inputs[0]->flags |= NODE_NOT_NULL;
    }
}

static bool find_certain_target(Node *call, Target *target, Reason *reason) {
    Node *selector = call_selector(call);
    if (call->call->kind == CALL_INDIRECT) {
        *reason = REASON_DEVIRTUALIZED_TARGET;
        return node_is_constant(selector) && target_at_address(call, (CodeAddress)selector->integer, target);
    }
    Type *class = selector->known_class;
    TRY(class != NULL && !type_has(class, TRAIT_INTERFACE) && target_for_class(call, class, target));
    if ((selector->flags & NODE_EXACT_CLASS) != 0 ||
        (type_has(class, TRAIT_SEALED) && !type_is_array(class) && !type_has(class, TRAIT_VARIANT))) {
        *reason = type_has(class, TRAIT_SEALED) && !node_is_allocation(node_origin(selector))
                      ? REASON_DEVIRTUALIZED_SEALED
                      : REASON_DEVIRTUALIZED_EXACT;
        return true;
    }
    // A subclass may implement an interface anew, whatever its base has made final.
    *reason = REASON_DEVIRTUALIZED_FINAL;
    return (target->method->attributes & METHOD_FINAL) != 0 && !type_has(call->call->method->owner, TRAIT_INTERFACE);
}

bool devirtualize(Graph *graph, Node *call) {
    Target target;
    Reason reason;
    if (!pass_is_enabled("devirtualize") || !find_certain_target(call, &target, &reason))
        return false;
    explain(graph, call, reason, "%s", method_display_name(graph->arena, target.method));
    call_make_direct(graph, call, target);
    return true;
}
