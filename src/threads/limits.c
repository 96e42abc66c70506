#include "threads/limits.h"

#include "base/file.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *runtime_variable(const char *name) {
    char full_name[128];
    (void)snprintf(full_name, sizeof full_name, "DOTNET_%s", name);
    const char *value = getenv(full_name);
    if (value != NULL)
        return value;
    (void)snprintf(full_name, sizeof full_name, "COMPlus_%s", name);
    return getenv(full_name);
}

// The positive number at a position among those on a file's first line; 0 for "max", -1 or a missing file.
static uint64_t read_number(const char *folder, const char *name, int position) {
    char path[PATH_MAX + 64], text[128];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    file_read_start(path, text, sizeof text);
    long long number = 0;
    char *cursor = text;
    for (int index = 0; index <= position; index++)
        number = strtoll(cursor, &cursor, 10);
    return number > 0 ? number : 0;
}

// This process's path in the version 1 hierarchy that has the controller, or else in the unified one.
static const char *find_cgroup(char *memberships, const char *controller, bool *is_unified) {
    const char *unified_path = "";
    for (char *line; (line = strsep(&memberships, "\n")) != NULL;) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line == NULL)
            continue;
        if (*controllers == '\0')
            unified_path = line;
        for (char *name; (name = strsep(&controllers, ",")) != NULL;) {
            if (text_equals(name, controller)) {
                *is_unified = false;
                return line;
            }
        }
    }
    *is_unified = true;
    return unified_path;
}

// The least limit from the cgroup up to the root, which in a container is the container's own cgroup.
static uint64_t cgroup_limit(const char *root, const char *controller,
                             uint64_t (*read_limit)(const char *folder, bool is_unified)) {
    char memberships[PATH_MAX / 2], folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s/proc/self/cgroup", root);
    file_read_start(folder, memberships, sizeof memberships);
    bool is_unified;
    const char *path = find_cgroup(memberships, controller, &is_unified);
    int root_length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, is_unified ? "." : controller);
    (void)snprintf(folder + root_length, sizeof folder - root_length, "%s", text_equals(path, "/") ? "" : path);

    uint64_t least = UINT64_MAX;
    for (;;) {
        uint64_t limit = read_limit(folder, is_unified);
        if (limit != 0)
            least = MINIMUM(least, limit);
        char *last_slash = strrchr(folder + root_length, '/');
        if (last_slash == NULL)
            return least;
        *last_slash = '\0';
    }
}

static uint64_t read_processor_limit(const char *folder, bool is_unified) {
    uint64_t quota = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota == 0)
        return 0;
    uint64_t period = is_unified ? read_number(folder, "cpu.max", 1) : read_number(folder, "cpu.cfs_period_us", 0);
    return period == 0 ? 0 : (quota + period - 1) / period;
}

static uint64_t read_memory_limit(const char *folder, bool is_unified) {
    return read_number(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

uint64_t cgroup_processors_under(const char *root) {
    return cgroup_limit(root, "cpu", read_processor_limit);
}

uint64_t cgroup_bytes_under(const char *root) {
    return cgroup_limit(root, "memory", read_memory_limit);
}

static uint32_t count_processors(void) {
    const char *setting = runtime_variable("PROCESSOR_COUNT");
    unsigned long configured = setting == NULL ? 0 : strtoul(setting, NULL, 10);
    if (configured > 0 && configured <= UINT16_MAX)
        return configured;
    cpu_set_t allowed;
    uint64_t count =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t limit = cgroup_processors_under("");
    return MINIMUM(count, limit);
}

uint32_t processor_count(void) {
    static uint32_t count;
    if (LOAD_ACQUIRE(count) == 0)
        STORE_RELEASE(count, count_processors());
    return count;
}

size_t physical_memory(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * SYSTEM_PAGE_SIZE;
}

size_t cgroup_memory_limit(void) {
    uint64_t limit = cgroup_bytes_under("");
    return limit < physical_memory() ? limit : SIZE_MAX;
}

size_t memory_load(void) {
    if (cgroup_memory_limit() != SIZE_MAX)
        return read_number("/proc/self", "statm", 1) * SYSTEM_PAGE_SIZE;
    static const char label[] = "MemAvailable:";
    char text[256];
    file_read_start("/proc/meminfo", text, sizeof text);
    const char *line = strstr(text, label);
    return line == NULL ? 0 : physical_memory() - (strtoull(line + strlen(label), NULL, 10) << 10);
}
