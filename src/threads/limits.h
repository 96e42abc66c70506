// limits.h: the processors and the memory that this process may use.
#pragma once

#include "base/base.h"

// The value of DOTNET_name, or of the older COMPlus_name, or NULL.
const char *runtime_variable(const char *name);

// The processors that this process may use, by affinity, cgroup quota and DOTNET_PROCESSOR_COUNT.
uint32_t processor_count(void);
size_t physical_memory(void);
// The tightest limit of this process's cgroup and its ancestors, or SIZE_MAX.
size_t cgroup_memory_limit(void);
// The bytes in use: by this process if a cgroup limits it, and otherwise on the whole machine.
size_t memory_load(void);

// What the cgroups allow, read from the `proc` and `sys` under a root folder. UINT64_MAX for no limit.
uint64_t cgroup_processors_under(const char *root);
uint64_t cgroup_bytes_under(const char *root);
