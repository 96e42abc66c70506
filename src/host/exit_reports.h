// exit_reports.h: prints the reports that options ask for, once, however the program ends.
#pragma once

// In managed mode. A second caller waits until they are printed.
void exit_reports_print(void);

// If there are reports, has SIGINT and SIGTERM print them before they end the process. It leaves a signal alone that is
// handled or ignored already, and a program that handles one later still decides whether it ends.
void exit_reports_watch_signals(void);
