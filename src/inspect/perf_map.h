// perf_map.h: --perf-map, which names compiled code for `perf report` in /tmp/perf-PID.map.
#pragma once

#include "code/code_info.h"

MUST_USE bool perf_map_open(Error *error);
// Any thread may call it.
void perf_map_add(const CodeInfo *code);
