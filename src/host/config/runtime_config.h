// runtime_config.h: reads NAME.runtimeconfig.json, and those of the frameworks that it names.
#pragma once

#include "host/config/application.h"

// Fills the frameworks, properties and probing folders. `stem` is the assembly's path without its extension. An
// assembly with no such file runs on the latest core framework.
MUST_USE bool runtime_config_read(Application *application, const char *stem, Error *error);
