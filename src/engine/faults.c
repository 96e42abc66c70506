#include "engine/faults.h"

#include "arch/x64/signal_context.h"
#include "engine/failure.h"
#include "engine/x64/stubs.h"
#include "threads/foreign_signal.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

// Frames probe every page, so an overflow faults close below the stack; C frames may skip further.
enum { OVERFLOW_REACH = 1 << 20 };

static struct sigaction earlier_segmentation_action, earlier_bus_action;

static void pass_on(int number, siginfo_t *information, void *context) {
    foreign_signal_pass_on(number == SIGSEGV ? &earlier_segmentation_action : &earlier_bus_action, number, information,
                           context);
}

// The page of a mapped file is gone. Nothing that holds a lock of stdio or malloc touches one, so both may be used.
static void name_lost_file(uintptr_t address) {
    FILE *mappings = fopen("/proc/self/maps", "re");
    if (mappings == NULL)
        return;
    for (char line[2 * PATH_MAX], *rest; fgets(line, sizeof line, mappings) != NULL;) {
        const char *path = strchr(line, '/');
        if (path != NULL && strtoull(line, &rest, 16) <= address && address < strtoull(rest + 1, NULL, 16))
            dprintf(STDERR_FILENO,
                    "brisk: %.*s was cut short or became unreadable while in use; to replace a file, rename a new one "
                    "over it\n",
                    (int)strcspn(path, "\n"), path);
    }
    fclose(mappings);
}

static bool overflows_stack(const Thread *thread, uintptr_t address) {
    return thread->stack_low + SYSTEM_PAGE_SIZE - address <= OVERFLOW_REACH;
}

static void handle_fault(int number, siginfo_t *information, void *context) {
    const Thread *thread = current_thread;
    if (number == SIGBUS && information->si_code == BUS_ADRERR && earlier_bus_action.sa_handler == SIG_DFL)
        name_lost_file((uintptr_t)information->si_addr);
    // With no entry frame, the thread is running a host's own code.
    if (thread == NULL || thread->entry_frame == NULL || information->si_code <= 0) {
        pass_on(number, information, context);
        return;
    }
    uintptr_t address = (uintptr_t)information->si_addr;
    CodeAddress instruction = context_instruction(context);
    bool is_managed = code_find(instruction) != NULL;
    // The kernel reports no address for a pointer that is not canonical.
    bool is_null = is_managed && address < NULL_AREA_SIZE && information->si_code != SI_KERNEL;
    if (overflows_stack(thread, is_null ? context_stack_pointer(context) : address))
        failure_abort_with_stack("Stack overflow.\n", instruction, context_frame_pointer(context));
    if (is_null)
        context_simulate_call(context, (CodeAddress)stub_throw_null_reference);
    else if (is_managed)
        failure_abort_with_stack("Fatal error.\nSystem.AccessViolationException: Attempted to read or write protected "
                                 "memory. This is often an indication that other memory is corrupt.\n",
                                 instruction, context_frame_pointer(context));
    else
        pass_on(number, information, context);
}

void faults_install_handlers(void) {
    // The signal that stops a thread for a collection must not arrive on the alternate stack.
    struct sigaction action = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGSEGV, &action, &earlier_segmentation_action) == 0);
    CHECK(sigaction(SIGBUS, &action, &earlier_bus_action) == 0);
    // The class library expects EPIPE from a write to a closed pipe or socket.
    struct sigaction pipe_action;
    if (sigaction(SIGPIPE, NULL, &pipe_action) == 0 && pipe_action.sa_handler == SIG_DFL)
        CHECK(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
}
