// The scan is conservative: it knows no layouts, so it takes a word for a pointer only where a number is very unlikely
// to look like one.
#include "host/cache/saved_scan.h"

#include "base/region_layout.h"
#include "code/code_info.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SHOWN_WORDS = 8, NEIGHBOURS = 4, LARGEST_COUNT = 1 << 24, ROUND_NUMBER = 1 << 12 };

// What the word points at, or NULL if that is allowed.
static const char *stray_target(uintptr_t word, const RegionLayout *layout) {
    // The bits of a float constant are usually such a round number.
    if (word % ROUND_NUMBER == 0 && word <= UINT32_MAX)
        return NULL;
    if (region_contains(REGION_TRANSIENT_CODE, word)) {
        const CodeInfo *code = code_find(word);
        return code != NULL && code->start == word ? "transient code" : NULL;
    }
    if (word - layout->start[REGION_TRANSIENT_DATA] < layout->used[REGION_TRANSIENT_DATA])
        return word % 8 == 0 ? "transient data" : NULL;
    // The kernel puts programs, libraries and mappings in the upper half of the 47-bit user space.
    // The padding after a 32-bit count can hold the upper half of such an address, left over from the stack.
    // A code offset in a side table can look the same, after a 16-bit index that is all ones for "none".
    if (word >> 46 != 1 || (uint32_t)word < LARGEST_COUNT || (uint16_t)(word >> 16) == UINT16_MAX)
        return NULL;
    unsigned char residence;
    void *page = (void *)(word & ~(uintptr_t)(SYSTEM_PAGE_SIZE - 1));
    return mincore(page, 1, &residence) == 0 && (residence & 1) != 0 ? "C memory or the heap" : NULL;
}

static void report(const uintptr_t *words, size_t count, size_t index, const char *target) {
    char line[512];
    int length = snprintf(line, sizeof line, "brisk: saved word %p points at %s:", (const void *)&words[index], target);
    for (size_t near = index - MINIMUM(index, (size_t)NEIGHBOURS); near < count && near <= index + NEIGHBOURS; near++)
        length += snprintf(line + length, sizeof line - (size_t)length, near == index ? " [%lx]" : " %lx", words[near]);
    line[length++] = '\n';
    UNUSED ssize_t written = write(STDERR_FILENO, line, (size_t)length);
}

bool saved_scan_is_clean(void) {
    RegionLayout layout = region_layout();
    const uintptr_t *words = (const uintptr_t *)layout.start[REGION_SAVED_DATA];
    size_t count = layout.used[REGION_SAVED_DATA] / sizeof *words;
    size_t stray_count = 0;
    for (size_t index = 0; index < count; index++) {
        const char *target = stray_target(words[index], &layout);
        if (target != NULL && stray_count++ < SHOWN_WORDS)
            report(words, count, index, target);
    }
    return stray_count == 0;
}
