// roots.c: where a trace starts: the words on stacks, which pin, and the references among the statics.
#include "heap/handle_table.h"
#include "heap/trace.h"
#include "heap/zones.h"
#include "threads/suspend.h"

// A stack holds the gaps that AddressSanitizer puts between variables.
__attribute__((no_sanitize_address)) static void visit_words(const uintptr_t *word, const uintptr_t *end,
                                                             void (*visit)(uintptr_t), uintptr_t start, size_t size) {
    for (; word < end; word++)
        if (*word - start < size)
            visit(*word);
}

void visit_stack_words(void (*visit)(uintptr_t address), uintptr_t start, size_t size) {
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next) {
        uintptr_t stack_pointer = align_up(thread->scanned_stack_pointer, sizeof(uintptr_t));
        if (stack_pointer < thread->stack_low || stack_pointer > thread->stack_high)
            fatal("thread %d ran managed code on a stack that is not its own", thread->managed_id);
        visit_words((uintptr_t *)stack_pointer, (uintptr_t *)thread->stack_high, visit, start, size);
        char *arguments = thread->tail_arguments;
        visit_words((uintptr_t *)arguments, (uintptr_t *)(arguments + THREAD_TAIL_ARGUMENTS_SIZE), visit, start, size);
    }
}

void visit_pins(void (*visit)(uintptr_t address), bool only_young) {
    visit_stack_words(visit, space.start, only_young ? YOUNG_SIZE : space.size);
    handles_visit_pins(visit, only_young);
}

void visit_permanent_roots(SlotVisitor *visit, void *context) {
    statics_visit_references(visit, context);
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next) {
        visit(&thread->pending_exception, context);
        visit(&thread->managed_thread, context);
        thread_statics_visit_references((char *)thread + THREAD_STATICS_OFFSET, visit, context);
    }
}

void visit_roots(SlotVisitor *visit, void *context) {
    visit_permanent_roots(visit, context);
    zones_visit_roots(visit, context);
}
