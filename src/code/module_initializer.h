// module_initializer.h: a module initializer is the class constructor of `<Module>`. It runs before the first call of
// any of the assembly's methods, inlined or not, and before the first use of its statics.
#pragma once

#include "types/assembly.h"

// The assembly's `<Module>` if it has a module initializer; otherwise NULL.
MUST_USE static inline bool module_find_initialized_type(Assembly *assembly, Type **result, Error *error) {
    enum { MODULE_TYPE_ROW = 1 };
    Type *type = NULL;
    if (assembly != NULL && assembly != assembly_corelib() &&
        metadata_members(assembly->image, COLUMN_TYPE_DEF_METHOD_LIST, MODULE_TYPE_ROW).count != 0)
        TRY(assembly_module_type(assembly, &type, error));
    *result = type != NULL && type_has(type, TRAIT_HAS_CLASS_CONSTRUCTOR) ? type : NULL;
    return true;
}
