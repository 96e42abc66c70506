// passes.h: the optimizer. Each pass leaves a valid graph, and returns whether it changed anything.
#pragma once

#include "jit/ir/graph.h"

// Runs the passes in order, leaving the graph ready for codegen: no assume nodes, and the blocks laid out.
void optimize(Graph *graph);
// What the code would be allocated beside, given the facts that it has used so far.
const void *graph_current_owner(const Graph *graph);
// Whether --off leaves this pass on.
bool pass_is_enabled(const char *name);

// Scalars and memory. The comment at the top of each pass's file says what it does.

bool promote_locals(Graph *graph);
bool infer_phi_facts(Graph *graph);
bool simplify(Graph *graph);
bool remove_dead_code(Graph *graph);
bool remove_assumptions(Graph *graph);
bool clean_control_flow(Graph *graph);
bool update_frequencies(Graph *graph);
bool number_values(Graph *graph);
bool enter_regions_late(Graph *graph);
bool narrow_handler_values(Graph *graph);
bool thread_jumps(Graph *graph);
bool remove_range_checks(Graph *graph);
// Records why the remaining range checks remain.
void explain_range_checks(Graph *graph);
bool join_tests(Graph *graph);
bool test_equality_first(Graph *graph);
bool select_cases(Graph *graph);
bool select_stores(Graph *graph);
bool convert_to_selects(Graph *graph);
bool blend_floats(Graph *graph);
bool lower_division(Graph *graph);
bool remove_barriers(Graph *graph);
bool lay_out_blocks(Graph *graph);

// Loops.

bool invert_loops(Graph *graph);
bool hoist_invariants(Graph *graph);
bool version_loops(Graph *graph);
bool sink_stores(Graph *graph);
bool vectorize_loops(Graph *graph);
bool carry_loads(Graph *graph);
bool flatten_loops(Graph *graph);
bool reassociate(Graph *graph);
bool reduce_strength(Graph *graph);
bool unroll_loops(Graph *graph);
bool scan_loops(Graph *graph);
bool share_indices(Graph *graph);

// Calls and objects. They do their best on a graph whose locals are promoted and whose nodes are simplified.

// One round: makes calls direct where the target is known, guards those where the profile names likely targets, and
// inlines the direct calls that pay. What it brings in is not yet promoted or simplified.
bool resolve_calls(Graph *graph);
bool resolve_calls_once(Graph *graph);
bool add_samples(Graph *graph);
// Moves objects that do not escape into Locals, for promotion to take apart.
bool remove_allocations(Graph *graph);
// Folds what is known about classes: load_class, is_instance, the cast checks, initialize_class and read-only statics.
// Returns a replacement, the node itself if it changed or was removed, or NULL. Simplification calls it for every node.
Node *simplify_class_operation(Graph *graph, Node *node);
// Expands type tests and casts into inline comparisons, with the general helper as the slow path.
bool lower_type_tests(Graph *graph);
bool merge_guards(Graph *graph);
// Records why the remaining calls and allocations remain.
void explain_calls_and_allocations(Graph *graph);
void explain_allocations(Graph *graph);
