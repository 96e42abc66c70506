#include "heap/settings.h"

#include "heap/collector.h"
#include "heap/old.h"
#include "heap/young.h"

#include <stdlib.h>
#include <strings.h>

enum { SMALLEST_CGROUP_LIMIT = 20 << 20 };

Settings settings;

// The environment gives hexadecimal numbers, and runtimeconfig.json Booleans and numbers as C writes them.
static uint64_t read_setting(const char *variable, const char *property, uint64_t otherwise) {
    const char *text = runtime_variable(variable);
    if (text != NULL)
        return strtoull(text, NULL, 16);
    text = heap_hooks.find_setting == NULL ? NULL : heap_hooks.find_setting(property);
    return text == NULL ? otherwise : strcasecmp(text, "true") == 0 ? 1 : strtoull(text, NULL, 0);
}

static size_t work_out_limit(size_t bytes, unsigned percentage) {
    if (bytes == 0 && percentage == 0) {
        bytes = read_setting("GCHeapHardLimit", "System.GC.HeapHardLimit", 0);
        percentage = read_setting("GCHeapHardLimitPercent", "System.GC.HeapHardLimitPercent", 0);
    }
    if (bytes == 0) {
        size_t cgroup = cgroup_memory_limit(), physical = physical_memory();
        if (percentage > 0 && percentage < 100)
            bytes = MINIMUM(cgroup, physical) / 100 * percentage;
        else
            bytes = cgroup == SIZE_MAX ? physical : MAXIMUM(cgroup / 4 * 3, SMALLEST_CGROUP_LIMIT);
    }
    // A collection cannot fail half way, so the range always has room for what it copies.
    return MINIMUM(bytes, space.old_size / 2);
}

void settings_read(void) {
    static bool has_read;
    if (has_read)
        return;
    has_read = true;
    settings.processors = processor_count();
    settings.marks_in_background = read_setting("gcConcurrent", "System.GC.Concurrent", true) != 0;
    if (settings.limit == 0)
        settings.limit = work_out_limit(0, 0);
}

size_t settings_limit(void) {
    settings_read();
    return settings.limit;
}

bool heap_marks_in_background(void) {
    heap_lock();
    settings_read();
    bool result = settings.marks_in_background;
    heap_unlock();
    return result;
}

void heap_set_marks_in_background(bool marks_in_background) {
    heap_lock();
    settings_read();
    settings.marks_in_background = marks_in_background;
    heap_unlock();
}

bool heap_refresh_limit(size_t bytes, unsigned percentage) {
    size_t limit = work_out_limit(bytes, percentage);
    heap_lock();
    bool fits = old.used + young.eden.used <= limit;
    if (fits)
        settings.limit = limit;
    heap_unlock();
    return fits;
}
