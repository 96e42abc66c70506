#include "threads/foreign_signal.h"

#include "base/base.h"

#include <pthread.h>
#include <ucontext.h>

// The mask that the kernel would have given the earlier handler. The return from ours restores the old one.
static void block_as_asked(const struct sigaction *action, int number, const ucontext_t *context) {
    sigset_t mask = action->sa_mask;
    for (int other = 1; other < NSIG; other++)
        if (sigismember(&context->uc_sigmask, other) == 1)
            sigaddset(&mask, other);
    if ((action->sa_flags & SA_NODEFER) == 0)
        sigaddset(&mask, number);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void foreign_signal_pass_on(struct sigaction *earlier, int number, siginfo_t *information, void *context) {
    struct sigaction action = *earlier;
    bool is_fault = (number == SIGSEGV || number == SIGBUS) && information->si_code > 0;
    if (action.sa_handler == SIG_IGN && !is_fault)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        // A fault happens again when the handler returns; a signal that was sent must be sent again.
        sigaction(number, &action, NULL);
        if (!is_fault)
            (void)raise(number);
        return;
    }
    if ((action.sa_flags & SA_RESETHAND) != 0)
        earlier->sa_handler = SIG_DFL;
    block_as_asked(&action, number, context);
    if ((action.sa_flags & SA_SIGINFO) != 0)
        action.sa_sigaction(number, information, context);
    else
        action.sa_handler(number);
}
