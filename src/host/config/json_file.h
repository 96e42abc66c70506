// json_file.h: reads the host's configuration files, which may start with a BOM and hold comments.
#pragma once

#include "base/error.h"

#include <cjson/cJSON.h>

// The result is NULL if the file does not exist; otherwise free it with cJSON_Delete.
MUST_USE bool json_file_read(const char *path, cJSON **result, Error *error);

// These accept a null `object`.
static inline const cJSON *json_member(const cJSON *object, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static inline const char *json_text(const cJSON *object, const char *name, const char *fallback) {
    const char *text = cJSON_GetStringValue(json_member(object, name));
    return text != NULL ? text : fallback;
}
