#include "heap/handle_table.h"
#include "heap/trace.h"
#include "threads/suspend.h"

static void visit_words(const uintptr_t *word, const uintptr_t *end, void (*visit)(uintptr_t), bool only_young) {
    uintptr_t start = space.start;
    size_t size = only_young ? YOUNG_SIZE : space.size;
    for (; word < end; word++)
        if (*word - start < size)
            visit(*word);
}

void visit_pins(void (*visit)(uintptr_t address), bool only_young) {
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next) {
        uintptr_t stack_pointer = align_up(thread->scanned_stack_pointer, sizeof(uintptr_t));
        if (stack_pointer < thread->stack_low || stack_pointer > thread->stack_high)
            fatal("thread %d ran managed code on a stack that is not its own", thread->managed_id);
        visit_words((uintptr_t *)stack_pointer, (uintptr_t *)thread->stack_high, visit, only_young);
        char *arguments = thread->tail_arguments;
        visit_words((uintptr_t *)arguments, (uintptr_t *)(arguments + THREAD_TAIL_ARGUMENTS_SIZE), visit, only_young);
    }
    handles_visit_pins(visit, only_young);
}

void visit_roots(SlotVisitor *visit, void *context) {
    statics_visit_references(visit, context);
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next) {
        visit(&thread->pending_exception, context);
        visit(&thread->managed_thread, context);
        thread_statics_visit_references((char *)thread + THREAD_STATICS_OFFSET, visit, context);
    }
}
