#include "inspect/statistics_report.h"

#include "base/statistics.h"
#include "heap/collector.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

static void print_row(const char *label, uint64_t value, bool is_time) {
    if (is_time)
        fprintf(stderr, "  %-32s %12.2f ms\n", label, (double)value / 1e6);
    else
        fprintf(stderr, "  %-32s %12" PRIu64 "\n", label, value);
}

void statistics_report_print(void) {
    fprintf(stderr, "brisk statistics:\n");
#define AS_ROW(name, label, is_time) print_row(label, statistics[STATISTIC_##name], is_time);
    STATISTICS(AS_ROW)
#undef AS_ROW
    print_row("bytes allocated", heap_total_allocated(), false);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    print_row("peak resident bytes", (uint64_t)usage.ru_maxrss << 10, false);
    print_row("page faults", (uint64_t)(usage.ru_minflt + usage.ru_majflt), false);
}
