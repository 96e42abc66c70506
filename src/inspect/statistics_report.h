// statistics_report.h: what --stats prints on standard error when the program ends.
#pragma once

void statistics_report_print(void);
