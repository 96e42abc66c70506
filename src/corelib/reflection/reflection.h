// reflection.h: the managed objects that stand for assemblies and members, and the loader's calls into managed code.
//
// A method handle is a Method, a field handle a Field, and a module or assembly handle an Assembly. All of this needs
// an attached thread in managed mode.
#pragma once

#include "heap/object.h"
#include "types/loader.h"

// The one RuntimeAssembly and RuntimeModule of an assembly, which never move, and live as long as it does.
MUST_USE bool assembly_object(Assembly *assembly, Object **result, Error *error);
MUST_USE bool module_object(Assembly *assembly, Object **result, Error *error);
// A null object gives NULL.
Assembly *assembly_from_object(Object *runtime_assembly);
Assembly *assembly_from_module_object(Object *runtime_module);

// A new IRuntimeMethodInfo or IRuntimeFieldInfo, and the member behind any object of those interfaces.
MUST_USE bool method_object(Method *method, Object **result, Error *error);
MUST_USE bool field_object(Field *field, Object **result, Error *error);
Method *method_from_object(Object *method_info);
Field *field_from_object(Object *field_info);

// Whether a DynamicMethod made the method. Any thread may ask.
bool method_is_dynamic(const Method *method);
// The body of such a method that has none yet. It runs managed code, unless binding is forbidden.
MUST_USE bool dynamic_method_body(Method *method, MethodBody **result, Error *error);

// Finds a type as Type.GetType does, and fails if there is none. "!0" and "!!0" are the generic arguments of
// `accessor`, which may be NULL. It runs managed code.
MUST_USE bool reflection_find_type(Blob name, Assembly *requester, Method *accessor, Type **result, Error *error);

// For loader_hooks.
MUST_USE bool reflection_resolve_assembly(LoadContext *context, const AssemblyName *name, Assembly *requester,
                                          ResolveStep step, Assembly **result, Error *error);
MUST_USE bool reflection_request_type(Assembly *assembly, uint32_t token, Error *error);
void reflection_assembly_loaded(Assembly *assembly);

// What Assembly.GetEntryAssembly gives. The host sets it; NULL when there is no Main.
extern Assembly *reflection_entry_assembly;
