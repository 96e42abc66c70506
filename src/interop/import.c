#include "interop/import.h"

bool import_read(const Method *method, Import *result, Error *error) {
    const Image *image = method->owner->assembly->image;
    uint32_t row = metadata_find_row(image, COLUMN_IMPL_MAP_MEMBER, method->token);
    if (row == 0)
        return error_set(error, ERROR_BAD_IMAGE, "The P/Invoke %s names no library.", method->name);
    *result = (Import){
        .library = metadata_string(image, COLUMN_MODULE_REF_NAME, metadata_cell(image, COLUMN_IMPL_MAP_IMPORT_SCOPE, row)),
        .symbol = metadata_string(image, COLUMN_IMPL_MAP_IMPORT_NAME, row),
        .flags = metadata_cell(image, COLUMN_IMPL_MAP_FLAGS, row),
    };
    if (result->symbol[0] == '\0')
        result->symbol = method->name;
    return true;
}

bool import_body(Method *method UNUSED, MethodBody **result, Error *error UNUSED) {
    *result = NULL;
    return true;
}
