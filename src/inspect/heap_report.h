// heap_report.h: what --heap-report prints on standard error when the program ends. It needs managed mode.
#pragma once

void heap_report_print(void);
