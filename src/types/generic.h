// generic.h: generic variables and their constraints.
//
// A variable is a Type of kind KIND_TYPE_VARIABLE or KIND_METHOD_VARIABLE, one per GenericParam row: `assembly`,
// `token`, `name` and `variable_index` describe it.
#pragma once

#include "types/assembly.h"

static inline bool type_is_variable(const Type *type) {
    return type->kind == KIND_TYPE_VARIABLE || type->kind == KIND_METHOD_VARIABLE;
}

uint32_t variable_attributes(const Type *variable);
// The generic definition that declares the variable, and for a method's variable the method too (else NULL).
MUST_USE bool variable_owner(Type *variable, Type **type, Method **method, Error *error);
// The types that the variable is constrained to, in terms of its owner's variables.
MUST_USE bool variable_constraints(Type *variable, TypeList *result, Error *error);

// The variables of a generic method, whatever its owner's or its own arguments are; empty for any other method.
TypeList method_variables(Method *method);
// The same MethodDef row on the owner's generic definition, not instantiated.
Method *method_definition(Method *method);

// Whether `argument` may stand for `variable`, whose constraints are read with the scope's arguments.
MUST_USE bool variable_accepts(Type *variable, Type *argument, const Scope *scope, bool *result, Error *error);
// Fail with ERROR_TYPE_LOAD and ERROR_VERIFICATION, in stock's words, if an argument breaks a constraint.
MUST_USE bool type_check_constraints(Type *instantiation, Error *error);
MUST_USE bool method_check_constraints(Method *instantiation, Error *error);
