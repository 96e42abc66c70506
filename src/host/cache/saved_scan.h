// saved_scan.h: checks the invariant of region.h, that saved data points only at what a later run will have.
#pragma once

#include "base/base.h"

// Prints each offending word, with its neighbours, on standard error. It does not allocate.
bool saved_scan_is_clean(void);
