// properties.h: the runtime properties that the stock host passes to AppContext, each worked out when it is asked for.
#pragma once

#include "host/config/application.h"

// Properties are numbered from zero; a name that repeats counts at its first place.
uint32_t properties_count(const Application *application);
const char *properties_name(const Application *application, uint32_t index);
// NULL if the property is not set in this run.
const char *properties_value(const Application *application, Arena *arena, uint32_t index);

bool properties_name_startup_hooks(const Application *application);
