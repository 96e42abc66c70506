// variables.c: arguments and IL locals. Each is set up when first used, so that dead code loads no types.
#include "jit/import/importer.h"

// Optimized code zeroes any variable up to this size, since that costs nothing once it is promoted.
enum { ALWAYS_ZEROED_SIZE = 64 };

Type *argument_type(const Method *method, const Signature *signature, uint32_t index) {
    if (signature->has_this && index == 0) {
        if (method == NULL || type_has(method->owner, TRAIT_VALUE_TYPE))
            return primitive_type(KIND_NINT);
        // The `this` of SZArrayHelper is really an array, and that of a stub may be anything.
        bool is_trusted = method->token != 0 && !(type_has(method->owner, TRAIT_CORELIB) &&
                                                  text_equals(method->owner->name, "SZArrayHelper"));
        return is_trusted ? method->owner : known_type(KNOWN_OBJECT);
    }
    return signature->parameters.types[index - signature->has_this];
}

// In baseline code a variable's Local has the variable's own number, which is how a continuation finds it.
bool declare_variables(Importer *importer) {
    const MethodBody *body = importer->body;
    uint32_t arguments = importer->argument_count =
        importer->signature->parameters.count + importer->signature->has_this;
    uint32_t locals = body != NULL ? body->locals.count : 0;
    bool has_buffer =
        returns_through_buffer(importer->signature) ||
        (importer->graph->is_native_entry && importer->inlinee == NULL && type_is_struct(importer->signature->result));
    importer->variable_count = arguments + locals + has_buffer;
    importer->variables = ARENA_ZEROED(importer->arena, Variable, importer->variable_count);
    for (uint32_t index = 0; index < importer->variable_count; index++) {
        Variable *variable = &importer->variables[index];
        if (index < arguments) {
            variable->type = argument_type(importer->method, importer->signature, index);
        } else if (index < arguments + locals) {
            variable->type = body->locals.types[index - arguments];
            variable->is_pinned = body->is_pinned != NULL && body->is_pinned[index - arguments];
        } else {
            variable->type = primitive_type(KIND_NINT);
            importer->return_buffer = variable;
        }
        if (!importer->is_optimizing)
            variable->local = local_create(importer->graph, NULL, 0, 1);
    }
    return true;
}

static bool give_local(Importer *importer, Variable *variable) {
    Type *type = variable->type;
    TRY(prepare_type(importer, type));
    if (type->kind == KIND_VOID)
        return error_set(importer->error, ERROR_INVALID_PROGRAM, "A variable has the type void.");
    if (variable->local == NULL)
        variable->local = local_create(importer->graph, NULL, 0, 1);
    Local *local = variable->local;
    local->type = type;
    local->size = type_is_struct(type) ? type->size : scalar_size(scalar_of(type));
    local->alignment = type_is_struct(type) ? type->alignment : local->size;
    local->stays_in_memory = variable->is_pinned || variable->is_used_by_filter;
    if (variable->is_address_taken)
        local->addressed_variable = (uint32_t)(variable - importer->variables) + 1;
    variable->is_ready = true;
    return true;
}

// Whatever the method asks, references start as null, so that stack junk never reaches the heap.
static bool must_be_zeroed(const Importer *importer, const Type *type) {
    if (importer->body->zeroes_locals || !type_has(type, TRAIT_VALUE_TYPE) || type->reference_count != 0)
        return true;
    return importer->is_optimizing && type->size <= ALWAYS_ZEROED_SIZE;
}

static bool make_ready(Importer *importer, Variable *variable) {
    if (variable->is_ready)
        return true;
    TRY(give_local(importer, variable));
    if (!importer->is_optimizing) {
        variable->local->is_zeroed = must_be_zeroed(importer, variable->type);
        return true;
    }
    Builder current = importer->builder, prologue = builder_before(importer->graph, importer->prologue->last);
    if (importer->loop != NULL) {
        continuation_adopt_variable(importer, variable, &prologue);
    } else if (must_be_zeroed(importer, variable->type)) {
        importer->builder = prologue;
        zero_value(importer, local_place(variable->local), variable->type);
        importer->builder = current;
    }
    return true;
}

bool variable_receive(Importer *importer, Variable *variable, Value value) {
    bool never_changes = !variable->is_stored && !variable->is_address_taken && !variable->is_used_by_filter;
    if (importer->is_optimizing && never_changes && value.leaf_count != 0) {
        variable->value = value;
        variable->is_bound = variable->is_ready = true;
        return true;
    }
    TRY(give_local(importer, variable));
    store_value(importer, local_place(variable->local), variable->type, value);
    return true;
}

bool receive_arguments(Importer *importer, const Value *arguments, Node *return_buffer) {
    for (uint32_t index = 0; index < importer->argument_count; index++)
        TRY(variable_receive(importer, &importer->variables[index], arguments[index]));
    return return_buffer == NULL || variable_receive(importer, importer->return_buffer, scalar_value(return_buffer));
}

bool variable_travels_by_address(const Variable *variable) {
    const Leaf *leaves;
    return variable->is_address_taken ||
           (type_is_struct(variable->type) && register_leaves(variable->type, &leaves) == 0);
}

void variable_receive_address(Importer *importer, Variable *variable, Node *address) {
    variable->local->size = variable->local->alignment = sizeof(uintptr_t);
    variable->is_ready = variable->is_indirect = true;
    build_store_local(&importer->builder, variable->local, 0, SCALAR_I64, address);
}

static Place variable_place(Importer *importer, const Variable *variable) {
    if (variable->is_indirect)
        return (Place){.address = build_load_local(&importer->builder, variable->local, 0, SCALAR_I64),
                       .flags = NODE_NO_BARRIER};
    if (variable->address == NULL)
        return local_place(variable->local);
    // Stores to a pinned variable must happen, though nothing reads them.
    return (Place){.address = variable->address, .flags = NODE_NO_BARRIER | (variable->is_pinned ? NODE_VOLATILE : 0)};
}

bool variable_load(Importer *importer, Variable *variable, Value *result) {
    TRY(make_ready(importer, variable));
    *result =
        variable->is_bound ? variable->value : load_value(importer, variable_place(importer, variable), variable->type);
    return true;
}

bool variable_address(Importer *importer, Variable *variable, Node **result) {
    TRY(make_ready(importer, variable));
    *result = place_address(importer, variable_place(importer, variable));
    return true;
}

bool import_variable_access(Importer *importer, VariableAccess access, uint32_t index) {
    Variable *variable = &importer->variables[index];
    Value value;
    if (access == VARIABLE_LOAD) {
        TRY(variable_load(importer, variable, &value));
        push(importer, value);
        return true;
    }
    if (access == VARIABLE_ADDRESS) {
        TRY(variable_address(importer, variable, value.nodes));
        push_node(importer, value.nodes[0]);
        return true;
    }
    TRY(make_ready(importer, variable));
    variable->is_replaced = true;
    store_value(importer, variable_place(importer, variable), variable->type, pop(importer));
    return true;
}
