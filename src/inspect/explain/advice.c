// advice.c: how much each decision matters to a C# programmer, and what can be done about it.
#include "inspect/explain/document.h"

static bool outcome_has(Reason reason, const char *words) {
    const char *text = reason_text(reason), *found = strstr(text, words);
    return found != NULL && found < strchrnul(text, ':');
}

// Code that never runs costs nothing, and so does a way out that was never taken. What stands behind a guard is still
// part of the story of its call.
Weight decision_weight(const Decision *decision) {
    if (decision->count != NULL ? LOAD_ACQUIRE(*decision->count) != 0 : !decision->is_cold)
        return reason_weight(decision->reason);
    bool backs_guard = decision->reason == REASON_NOT_GUARDED_FALLBACK || decision->reason == REASON_EXIT_GUARD;
    return backs_guard || decision->cell != NULL ? WEIGHT_NOTE : WEIGHT_DETAIL;
}

bool reason_rests_on_profile(Reason reason) {
    return outcome_has(reason, "guard") || outcome_has(reason, "call kept") || outcome_has(reason, "dispatched");
}

const char *reason_advice(Reason reason) {
    static const char *const advice[REASON_COUNT] = {
        [REASON_NOT_INLINED_FORBIDDEN] = "remove its MethodImpl attribute if nothing depends on it",
        [REASON_NOT_INLINED_NATIVE] = "do more work in each call, so that fewer are needed",
        [REASON_NOT_INLINED_FILTER] = "move the `catch when` into a method of its own",
        [REASON_NOT_INLINED_RECURSIVE] = "test for the base case before the call, or use a loop",
        [REASON_NOT_INLINED_DEEP] = "remove a layer of wrappers between this method and the work",
        [REASON_NOT_INLINED_LARGE] = "move its rare paths into another method, or mark it AggressiveInlining",
        [REASON_NOT_INLINED_BUDGET] = "move the hot loop into a method of its own",
        [REASON_NOT_INLINED_IMPORT] =
            "`stackalloc` and calls that ask for their caller need a frame; move them to another method",
        [REASON_NOT_GUARDED_NO_PROFILE] = "if this call matters, seal the class or give the variable its exact type",
        [REASON_NOT_GUARDED_SPREAD] = "handle the objects in groups by class, or make the method generic over a struct",
        [REASON_NOT_GUARDED_NO_GAIN] =
            "the call is a small part of the work; shorten the target's common path to gain more",
        [REASON_EXIT_GUARD] =
            "a new class came after warm-up; this costs little once, and if it recurs the method is compiled again",
        [REASON_EXIT_UNSEEN] =
            "this path first ran after warm-up; that costs little once, and if it recurs the method is compiled again",
        [REASON_ALLOCATION_KEPT_PASSED] =
            "see why that call was not inlined, or pass the fields instead, or use a struct",
        [REASON_ALLOCATION_KEPT_STORED] = "it outlives this call; reuse one object, or store a struct",
        [REASON_ALLOCATION_KEPT_RETURNED] = "it may still go where this method is inlined; else return a struct",
        [REASON_ALLOCATION_KEPT_MERGED] = "give the new object a variable of its own, or use a struct",
        [REASON_ALLOCATION_KEPT_SIZE] = "use `stackalloc` or ArrayPool<T>, or reuse one buffer",
        [REASON_ALLOCATION_KEPT_USED] =
            "hashing, locking, `fixed` and a finalizer each need a real object; avoid them here",
        [REASON_RANGE_CHECK_KEPT_LOADED] =
            "only a check can vouch for it; masking it into a table whose length is a constant power of two needs none",
        [REASON_RANGE_CHECK_KEPT_LOW] = "count up from zero, or test `(uint)i < (uint)a.Length` once before these uses",
        [REASON_RANGE_CHECK_KEPT_HIGH] =
            "bound the loop by this array's own Length, or slice a span to the range first",
        [REASON_VECTOR_NOT_CONSECUTIVE] =
            "walk arrays of numbers with a step of one: swap nested loops, or keep each field in its own array",
        [REASON_VECTOR_HAS_CALL] = "if each iteration does little else, see why that call was not inlined",
        [REASON_VECTOR_HAS_CHECK] = "see the check that was kept in it; `checked` arithmetic counts too",
        [REASON_VECTOR_HAS_BRANCH] =
            "compute both sides and choose with `?:`, or handle the special cases in another loop",
        [REASON_VECTOR_NOT_COUNTED] = "use a `for` loop with a constant step, whose limit does not change in it",
        [REASON_VECTOR_TOO_LARGE] = "split it into several loops",
        [REASON_VECTOR_NO_FORM] = "move that operation to a loop of its own, or write the loop with Vector<T>",
        [REASON_VECTOR_DEPENDENCE] = "write the results to a second array",
        [REASON_VECTOR_CARRIED] =
            "only minimums, maximums, and sums and bitwise folds of integers can be split into lanes",
        [REASON_VECTOR_FLOAT_ORDER] = "if other rounding is acceptable, keep partial results in a Vector<T>",
    };
    return advice[reason];
}
