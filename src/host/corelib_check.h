// corelib_check.h: checks that the class library is one whose view of native memory the runtime mirrors.
#pragma once

#include "base/error.h"

MUST_USE bool corelib_check_layouts(Error *error);
