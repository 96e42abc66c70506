#include "host/corelib_check.h"

#include "heap/object.h"
#include "host/config/framework.h"
#include "types/assembly.h"

#define SERVICES "System.Runtime.CompilerServices."

// The fields through which CoreLib's IL reads the runtime's own structures.
static const struct {
    const char *type_name, *name;
    size_t offset;
} mirrored_fields[] = {
    {SERVICES "MethodTable", "Flags", offsetof(Type, flags)},
    {SERVICES "MethodTable", "BaseSize", offsetof(Type, base_size)},
    {SERVICES "MethodTable", "ParentMethodTable", offsetof(Type, parent)},
    {SERVICES "MethodTable", "AuxiliaryData", offsetof(Type, state)},
    {SERVICES "MethodTable", "ElementType", offsetof(Type, element_handle)},
    {SERVICES "MethodTable", "NullableValueAddrOffset", offsetof(Type, nullable_value_offset)},
    {SERVICES "MethodTable", "NullableValueSize", offsetof(Type, nullable_value_size)},
    {SERVICES "MethodTableAuxiliaryData", "Flags", offsetof(TypeState, flags)},
    {SERVICES "MethodTableAuxiliaryData", "ExposedClassObjectRaw", offsetof(TypeState, runtime_type)},
    {SERVICES "RawArrayData", "Length", offsetof(Array, length)},
    {SERVICES "RawArrayData", "Data", offsetof(Array, data)},
    {"System.String", "_stringLength", offsetof(String, length)},
    {"System.String", "_firstChar", offsetof(String, units)},
};

bool corelib_check_layouts(Error *error) {
    Assembly *corelib = assembly_corelib();
    const uint16_t *version = corelib->name.version;
    if (version[0] != SUPPORTED_MAJOR || version[1] != SUPPORTED_MINOR)
        return error_set(error, ERROR_NOT_SUPPORTED,
                         "%s is version %u.%u, and brisk runs only on %d.%d; build the application for net%d.%d",
                         corelib->image->path, version[0], version[1], SUPPORTED_MAJOR, SUPPORTED_MINOR,
                         SUPPORTED_MAJOR, SUPPORTED_MINOR);
    for (size_t index = 0; index < COUNT_OF(mirrored_fields); index++) {
        Type *type;
        TRY(assembly_find_type_by_full_name(corelib, mirrored_fields[index].type_name, &type, error));
        const Field *field = type != NULL ? type_find_field(type, mirrored_fields[index].name) : NULL;
        if (field == NULL || field->offset != mirrored_fields[index].offset)
            return error_set(error, ERROR_NOT_SUPPORTED,
                             "%s does not have %s.%s at offset %zu, where brisk puts it; update brisk, or install an "
                             "earlier .NET %d.%d patch",
                             corelib->image->path, mirrored_fields[index].type_name, mirrored_fields[index].name,
                             mirrored_fields[index].offset, SUPPORTED_MAJOR, SUPPORTED_MINOR);
    }
    return true;
}
