// layout_report.h: `brisk layout`, which prints what a type's instances, statics and method table hold.
#pragma once

#include "types/assembly.h"

// Prints to standard output. The name is read as type_query.h says.
MUST_USE bool layout_report_print(Assembly *assembly, const char *name, Error *error);
