// explain_report.h: `brisk explain`. Collects the optimizer's decisions while the program runs, and prints them on
// standard output when it ends, so that they do not mix with the program's own output.
#pragma once

#include "base/error.h"

MUST_USE bool explain_report_start(Error *error);
void explain_report_print(void);
