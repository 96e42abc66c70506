// import.h: IL to IR. The importer holds the meaning of every opcode and intrinsic, for both tiers. It folds constants
// as it goes, and reads only the IL that remains reachable.
#pragma once

#include "jit/ir/state.h"

// Fills an empty graph with its method. Baseline code is instrumented, unless no other tier will follow.
MUST_USE bool import_method(Graph *graph, Error *error);

// Fills an empty graph with one loop of its method, entered from a baseline frame and handing back to it afterwards.
// Variables are numbered as in IL, arguments first; the exposed ones are used where they lie in that frame.
// Without `is_exposed`, those are all whose address is taken.
MUST_USE bool import_continuation(Graph *graph, LoopSite *loop, const bool *is_exposed, Error *error);

// Fills an empty baseline graph with the rest of a method, from where an exit has left it.
MUST_USE bool import_resumption(Graph *graph, const ResumeSite *site, Error *error);

// A block of an inlinee that returns, still without its terminator.
typedef struct {
    Block *block;
    Node *results[MAXIMUM_REGISTER_LEAVES];
} InlineExit;

typedef struct {
    Block *entry;
    LIST_OF(InlineExit) exits;
    bool must_expand; // Set by the caller: the import fails unless the method is expanded as an intrinsic.
} Inlinee;

// Adds the body of a direct call's method to the graph, working on the call's inputs but not yet connected to it. All
// that it adds comes last in the graph's lists, also after a failure.
MUST_USE bool import_inlinee(Graph *graph, Node *call, Inlinee *result, Error *error);

// The length of the body's list of WideEntry records. An import that fails and makes it grow should be done again.
uint32_t wide_entry_count(const Method *method);

bool method_is_intrinsic(Method *method);

// Whether baseline code has hardly run any part of the method, whoever called it.
bool method_has_seldom_run(Method *method);

// Whether the first inputs of a call, and its results, are the scalars that the method takes and gives.
bool call_fits_method(Node *call, uint32_t input_count, Method *method);

// The type of which a node is known to be the RuntimeType, or NULL.
Type *node_represented_type(Node *node);

// In optimized code, a constant for a load of a read-only static whose class is initialized. Otherwise NULL, though the
// load may have gained facts.
Node *import_fold_static(Graph *graph, Node *load);
