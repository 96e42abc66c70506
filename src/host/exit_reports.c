#include "host/exit_reports.h"

#include "base/options.h"
#include "inspect/explain/explain_report.h"
#include "inspect/heap_report.h"
#include "inspect/statistics_report.h"
#include "threads/thread.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

static sem_t interruption;
static volatile sig_atomic_t interrupting_signal;

static void print_reports(void) {
    if (options.explain)
        explain_report_print();
    if (options.stats)
        statistics_report_print();
    if (options.heap_report)
        heap_report_print();
}

void exit_reports_print(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, print_reports);
}

static void note_interruption(int number) {
    interrupting_signal = number;
    sem_post(&interruption);
}

static void *report_and_end(UNUSED void *argument) {
    TEMP_FAILURE_RETRY(sem_wait(&interruption));
    signal(interrupting_signal, SIG_DFL); // A second one need not wait for the reports.
    thread_attach();
    exit_reports_print();
    kill(getpid(), interrupting_signal);
    return NULL;
}

void exit_reports_watch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM};
    if (!(options.explain || options.stats || options.heap_report))
        return;
    sem_init(&interruption, 0, 0);
    if (!thread_spawn(report_and_end, NULL, 0))
        return;
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        struct sigaction earlier, action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
        sigfillset(&action.sa_mask);
        if (sigaction(numbers[index], NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
            sigaction(numbers[index], &action, NULL);
    }
}
