// foreign_signal.h: hands a signal that is not the runtime's to whatever the process had set up for it before.
#pragma once

#include <signal.h>

// For a handler to call, with the action that it replaced.
void foreign_signal_pass_on(struct sigaction *earlier, int number, siginfo_t *information, void *context);
