#include "engine/failure.h"

#include "engine/engine.h"
#include "engine/stack_walk.h"
#include "heap/values.h"
#include "threads/thread.h"
#include "types/known.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// A recursion is folded if it starts within so many frames of the top, has a period up to so long, and repeats so
// often.
enum { FOLD_SEARCH_DEPTH = 64, LONGEST_PERIOD = 64, FEWEST_REPEATS = 8 };

typedef struct {
    Arena arena;
    LIST_OF(Method *) methods;
} CallStack;

static const char *exception_text(Arena *arena, Object *exception) {
    uintptr_t text;
    Error error;
    if (engine_call_virtual(corelib_method("System.Object", "ToString", 0), ARGUMENTS((uintptr_t)exception), &text,
                            &error) &&
        text != 0)
        return string_to_utf8(arena, (String *)text);
    current_thread->pending_exception = NULL;
    return type_full_name(arena, object_type(exception));
}

void failure_report_unhandled(Object *exception) {
    Error error;
    if (!engine_call(corelib_method("System.AppContext", "OnUnhandledException", 1), ARGUMENTS((uintptr_t)exception),
                     NULL, &error))
        current_thread->pending_exception = NULL;
    Arena arena = {0};
    dprintf(STDERR_FILENO, "Unhandled exception. %s\n", exception_text(&arena, exception));
    arena_release(&arena);
}

void failure_abort_unhandled(Object *exception) {
    if (engine_hooks.before_abort != NULL)
        engine_hooks.before_abort(exception);
    abort();
}

void engine_fail_unhandled(Object *exception) {
    failure_report_unhandled(exception);
    failure_abort_unhandled(exception);
}

void failure_abort(const char *text) {
    dprintf(STDERR_FILENO, "%s", text);
    failure_abort_unhandled(NULL);
}

static const char *parameter_text(Arena *arena, const Type *type) {
    if (type->kind == KIND_BYREF)
        return arena_format(arena, "%s ByRef", parameter_text(arena, type->element));
    if (type->kind == KIND_VECTOR)
        return arena_format(arena, "%s[]", parameter_text(arena, type->element));
    bool is_primitive = type_has(type, TRAIT_VALUE_TYPE) && type->kind != KIND_STRUCT;
    return is_primitive ? type->name : type_full_name(arena, type);
}

static void print_methods(CallStack *stack, uint32_t start, uint32_t end) {
    for (uint32_t index = start; index < end; index++) {
        const Method *method = stack->methods.items[index];
        Arena arena = {0};
        TextList parameters = {0};
        const Signature *signature = LOAD_ACQUIRE(method->signature);
        for (uint32_t position = 0; signature != NULL && position < signature->parameters.count; position++)
            LIST_PUSH(&arena, parameters, parameter_text(&arena, signature->parameters.types[position]));
        dprintf(STDERR_FILENO, "   at %s.%s(%s)\n", type_full_name(&arena, method->owner), method->name,
                arena_join(&arena, ", ", parameters));
        arena_release(&arena);
    }
}

static uint32_t count_repeats(const CallStack *stack, uint32_t start, uint32_t period) {
    uint32_t end = start + period;
    while (end < stack->methods.count && stack->methods.items[end] == stack->methods.items[end - period])
        end++;
    return (end - start) / period;
}

static void print_folded(CallStack *stack) {
    static const char rule[] = "--------------------------------\n";
    uint32_t best_start = 0, best_period = 0, best_repeats = 0;
    for (uint32_t start = 0; start < FOLD_SEARCH_DEPTH && best_repeats < FEWEST_REPEATS; start++) {
        for (uint32_t period = 1; period <= LONGEST_PERIOD && best_repeats < FEWEST_REPEATS; period++) {
            best_start = start;
            best_period = period;
            best_repeats = count_repeats(stack, start, period);
        }
    }
    if (best_repeats < FEWEST_REPEATS) {
        print_methods(stack, 0, stack->methods.count);
        return;
    }
    print_methods(stack, 0, best_start);
    dprintf(STDERR_FILENO, "Repeated %u times:\n%s", best_repeats, rule);
    print_methods(stack, best_start, best_start + best_period);
    dprintf(STDERR_FILENO, "%s", rule);
    print_methods(stack, best_start + best_period * best_repeats, stack->methods.count);
}

static bool collect_method(const ManagedFrame *frame, void *context) {
    CallStack *stack = context;
    LIST_PUSH(&stack->arena, stack->methods, frame->method);
    return true;
}

void failure_abort_with_stack(const char *text, CodeAddress address, uintptr_t frame_pointer) {
    dprintf(STDERR_FILENO, "%s", text);
    CallStack stack = {0};
    stack_walk_from(address, frame_pointer, collect_method, &stack);
    print_folded(&stack);
    abort();
}

void failure_fail_fast(const char *source, const char *message, Object *exception) {
    if (source == NULL)
        dprintf(STDERR_FILENO, "Process terminated.\n");
    else
        dprintf(STDERR_FILENO, "Process terminated.\n%s\n", source);
    if (message != NULL)
        dprintf(STDERR_FILENO, "%s\n", message);
    CallStack stack = {0};
    // A failed assertion, which has a source, has the stack in its message.
    if (source == NULL)
        stack_walk(collect_method, &stack);
    print_folded(&stack);
    if (exception != NULL)
        dprintf(STDERR_FILENO, "%s", exception_text(&stack.arena, exception));
    failure_abort_unhandled(exception);
}
