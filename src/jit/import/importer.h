// importer.h: the state and the vocabulary that the importer's files share.
//
// Ill-formed IL sets `problem` and yields harmless placeholders; the instruction loop turns that into an error.
// Functions that resolve tokens or load types fail in the usual way, through `error`.
#pragma once

#include "image/il.h"
#include "jit/import/import.h"
#include "jit/ir/state.h"
#include "types/body.h"
#include "types/known.h"

// An entry of the evaluation stack.
typedef struct {
    Type *type;          // A struct's; NULL for a scalar.
    uint32_t leaf_count; // 1 for a scalar. 0 for a large struct, which is the memory at the address nodes[0].
    Node *nodes[MAXIMUM_REGISTER_LEAVES];
} Value;

// An argument or an IL local.
typedef struct {
    Type *type;
    bool is_stored, is_address_taken, is_used_by_filter, is_pinned; // What the scan saw.
    bool is_ready;                                                  // One of the next three says where it is.
    bool is_bound;                                                  // An argument that never changes is just its value.
    Value value;
    Local *local;
    bool is_indirect; // In a resumption: `local` holds its address.
    Node *address;    // In a continuation: its place in the baseline frame.
    bool is_replaced; // A store to it has been imported.
} Variable;

enum { NO_CLAUSE = -1 };

// A basic block of the IL.
typedef struct {
    uint32_t start, end;
    uint32_t predecessor_count;
    uint32_t loop_end;      // Of the target of a backward branch: the end of the last such branch. Otherwise 0.
    int32_t loop_depth;     // The count of such ranges around it.
    int32_t try_clause;     // The innermost clause that protects it.
    int32_t handler_clause; // The innermost clause in whose handler or filter it lies.
    bool is_in_filter, ends_in_throw, ends_in_return;
    bool needs_own_frame; // It has a tail call or a localloc, which a continuation leaves to baseline code.
} IlBlock;

typedef struct ClauseState ClauseState;

// The import of one IL block.
typedef struct {
    Block *block;
    Value *stack;         // On entry: the values themselves if the block has one predecessor, else just their shapes.
    Local **stack_locals; // Where each predecessor leaves them, or NULL.
    NodeList stack_stores;
    uint32_t depth;
    float incoming; // The frequency of the edges seen so far.
    float unseen_origin_frequency;
    bool is_pending, is_started;
    ClauseState *clause; // Of the clause whose handler starts here.
} BlockState;

// One copy of a range of IL blocks: the whole method, or a `finally` as an exception runs it.
typedef struct Copy {
    struct Copy *parent;
    int32_t clause; // NO_CLAUSE for the whole method.
    uint32_t first, count, depth;
    uint32_t lowest_pending;
    BlockState *states;
} Copy;

typedef struct {
    Local *local;
    uint32_t epoch;
} Temporary;

typedef struct {
    Type *constrained;
    uint32_t size; // In bytes of IL.
    bool is_volatile, is_unaligned, is_tail, is_read_only;
    bool ends_with_call; // The instruction will do nothing after its next call but push the result.
} Prefixes;

typedef struct Liveness Liveness;

typedef struct {
    Builder builder; // `block` is NULL after a terminator.
    Graph *graph;
    Arena *arena;
    Error *error;
    const char *problem;
    Method *method;
    Signature *signature;
    MethodBody *body;
    bool is_optimizing;

    // The scan.
    IlBlock *il_blocks;
    uint32_t il_block_count;
    uint32_t *il_block_at; // By IL offset: the index of the block that starts there.
    int32_t *clause_parents;
    bool has_loops, has_tail_calls, makes_objects;
    Liveness *liveness;

    Variable *variables; // Arguments, locals, then the address of the return buffer if there is one.
    uint32_t argument_count, variable_count;
    Variable *return_buffer;
    Block *prologue; // In optimized code, variables are set up at its end when first used.
    LIST_OF(Temporary) temporaries;
    uint32_t epoch; // Advances whenever the stack is empty, which frees the temporaries.

    // The instruction being imported.
    IlInstruction instruction;
    Prefixes prefixes;
    Value *stack;
    uint32_t depth, stack_capacity;
    Type *initialized_class; // Checked earlier in this block.
    Copy *copy;
    uint32_t il_block;
    int64_t next_il_block; // One to import straight on into the current block, or -1.

    LIST_OF(Copy *) copies;
    LIST_OF(ClauseState *) clause_states;
    BlockList glue; // Finished blocks to list after the others.
    Region *outer_region;
    int32_t import_budget; // Of instructions and of values on edges, which handlers and deep stacks multiply.
    uint32_t first_local;  // The graph's earlier ones belong to the callers.

    // The profile: being laid out in baseline code, being read in optimized code. May be NULL.
    Profile *profile;
    float frequency_per_count;
    // In an IL block that has never run: the frequency of the well-measured code that it branches off, or else 0.
    float unseen_origin_frequency;

    Inlinee *inlinee;
    const Node *caller_state; // Of an inlinee; may be NULL.
    bool is_resumption;
    Local *native_entry_frame; // Of a method that C calls.

    // A continuation.
    const LoopSite *loop;
    uint32_t loop_start, loop_end; // The IL that it covers.
    const bool *is_exposed;
    Node *baseline_frame;
    LIST_OF(uint32_t) exits; // IL blocks.
} Importer;

#define OVER_BUDGET "its nested finally blocks, or the stacks that its branches carry, are too large"

// import.c

Node *emit_parameter(Importer *importer, Scalar scalar);
bool entry_initializes_class(const Method *method);
// Fails if ill-formed IL has been met.
MUST_USE bool check_problem(const Importer *importer);

// scan.c

MUST_USE bool scan_body(Importer *importer);
bool il_is_branch(IlOpcode opcode);
bool il_ends_flow(IlOpcode opcode); // Control never reaches the next instruction.
// Turns the many forms of ldarg, ldloc, starg, stloc, ldarga and ldloca into one.
typedef enum { VARIABLE_NONE, VARIABLE_LOAD, VARIABLE_STORE, VARIABLE_ADDRESS } VariableAccess;
VariableAccess variable_access(const Importer *importer, const IlInstruction *instruction, uint32_t *index);
// The instruction at `offset` if it continues the current IL block; otherwise a nop.
IlInstruction peek(const Importer *importer, uint32_t offset);

// flow.c

// Imports everything that can be reached from the IL block, which the current block enters.
MUST_USE bool import_reachable(Importer *importer, uint32_t il_block);
// The same in two steps, with the rest of an IL block imported between them.
void flow_enter_block_midway(Importer *importer, uint32_t il_block);
MUST_USE bool import_pending_blocks(Importer *importer);
// A block that is not listed until block_start makes it the current one.
Block *block_prepare(Importer *importer, float frequency);
void block_start(Importer *importer, Block *block);
Region *region_of_il_block(Importer *importer, Copy *copy, uint32_t il_block);
// The block to jump to from `source_offset`, having left the stack for it.
Block *edge_to(Importer *importer, Copy *copy, uint32_t target_offset, uint32_t source_offset, float frequency);
void flow_jump(Importer *importer, uint32_t target_offset);
void flow_branch(Importer *importer, Node *condition, uint32_t target_offset);
void flow_switch(Importer *importer, Node *index);
// Ends the block after a call that never returns.
void flow_unreachable(Importer *importer);

// A value that is computed in one of two ways: `choice_begin`, the code for a true condition, `choice_otherwise` with
// its result, the other code, and `choice_end` with that result.
typedef struct {
    Block *otherwise, *join;
    Local *result;
} Choice;
Choice choice_begin(Importer *importer, Node *condition, float probability);
void choice_otherwise(Importer *importer, Choice *choice, Node *result);
Node *choice_end(Importer *importer, Choice *choice, Node *result);

// handlers.c

Copy *copy_create(Importer *importer, Copy *parent, int32_t clause);
// Leads to `body` through the enter_try of each region that protects the IL block but not the source.
Block *enter_regions(Importer *importer, Copy *copy, uint32_t il_block, uint32_t source_offset, Block *body,
                     float frequency, bool is_midway);
void import_leave(Importer *importer, uint32_t target_offset);
void import_end_finally(Importer *importer);
void import_end_filter(Importer *importer);
void import_rethrow(Importer *importer);
// Builds the handlers of the regions entered since the last call. Fails on a catch type that does not load.
MUST_USE bool import_landings(Importer *importer, uint32_t *finished);
void finish_finallys(Importer *importer);

// profiling.c

void profile_begin(Importer *importer, uint32_t first_il_block, float frequency);
void profile_begin_resumption(Importer *importer);
void profile_count_resumed_block(Importer *importer);
// What Importer.unseen_origin_frequency is for an IL block that the current one leads to.
float profile_unseen_origin_frequency(const Importer *importer, uint32_t il_block);
// Counts the IL block that is starting, in baseline code.
void profile_count_block(Importer *importer);
// The counter for the current block's branch falling through, if the counts of the blocks cannot tell. Else NULL.
uint32_t *profile_fall_through_counter(Importer *importer, uint32_t taken, uint32_t following);
float profile_block_frequency(Importer *importer, uint32_t il_block, float incoming);
float profile_branch_probability(Importer *importer, uint32_t taken, uint32_t following);
// Has baseline code record the class of an object (OP_PROFILE_CLASS) or an address (OP_PROFILE_VALUE). In optimized
// code, gives what was recorded, or NULL.
ValueProfile *profile_observe(Importer *importer, Opcode opcode, Node *value);

// continuation.c

void continuation_begin(Importer *importer, uint32_t header);
bool continuation_leaves_at(Importer *importer, uint32_t il_block);
void continuation_adopt_variable(Importer *importer, Variable *variable, Builder *prologue);
void continuation_finish(Importer *importer);

// liveness.c

// The set lasts until the next call. An offset at the end of the block is allowed.
const uint64_t *variables_needed_at(Importer *importer, uint32_t il_block, uint32_t il_offset);
bool variable_is_read(const uint64_t *set, uint32_t variable);
bool variable_is_named(const uint64_t *set, uint32_t variable);

// exits.c

// Calls that run less often than this are not worth a state.
#define LEAST_STATE_FREQUENCY 0.05F

// Adds the state for the call that comes next, whose arguments are off the stack. May give NULL.
FrameState *capture_state_for_call(Importer *importer, const Call *callee, Type *result);
// Ends the block with an exit if the current instruction, which calls the method, has never run.
bool exit_before_unseen_call(Importer *importer, Method *callee, bool is_dynamic);
// Likewise for a `ret`.
bool exit_before_unseen_return(Importer *importer);
void emit_stress_exit(Importer *importer);

// resumption.c

MUST_USE bool import_resumed_body(Importer *importer, const ResumeSite *site);

// values.c

// Returns a placeholder.
Node *invalid(Importer *importer, const char *problem);
void push(Importer *importer, Value value);
void push_node(Importer *importer, Node *node);
Value pop(Importer *importer);
Node *pop_node(Importer *importer);
Node *pop_as(Importer *importer, Scalar scalar);
// The entry `distance` below the top.
Value *stack_at(Importer *importer, uint32_t distance);
// Converts as storing to a variable of that scalar does, without cutting a small integer.
Node *coerce(Importer *importer, Node *node, Scalar scalar);
Value coerce_value(Importer *importer, Value value, Type *type);

static inline Value scalar_value(Node *node) {
    return (Value){.leaf_count = 1, .nodes = {node}};
}

static inline bool type_is_struct(const Type *type) {
    return type->kind == KIND_STRUCT && type->scalar == SCALAR_NONE;
}

// Loads the type if the shape of its variables depends on that. Types are prepared before the functions below see them.
MUST_USE bool prepare_type(Importer *importer, Type *type);
Scalar scalar_of(const Type *type);
// The leaves that a struct travels as; a count of zero for a large one.
uint32_t register_leaves(Type *type, const Leaf **leaves);
// Records what a declared type says about a reference.
Node *with_declared_type(Importer *importer, Node *node, Type *type);

// Memory that holds a value.
typedef struct {
    Local *local; // Or else the address.
    Node *address;
    MemoryAccess access; // Offset, alias and field.
    uint16_t flags;      // For its loads and stores.
} Place;

Place local_place(Local *local);
Place address_place(Node *address);
Node *place_address(Importer *importer, Place place);
void order_if_volatile(Importer *importer, uint16_t flags); // Follows a read.
Node *load_scalar(Importer *importer, Place place, uint32_t offset, Scalar scalar);
void store_scalar(Importer *importer, Place place, uint32_t offset, Scalar scalar, Node *value);
Value load_value(Importer *importer, Place place, Type *type);
// The same, without a copy of a large struct: for a value that is used before the memory can change.
Value borrow_value(Importer *importer, Place place, Type *type);
void store_value(Importer *importer, Place place, Type *type, Value value);
void zero_value(Importer *importer, Place place, Type *type);
// Lives until the stack is next empty.
Local *temporary_for(Importer *importer, Type *type);
Local *scalar_local(Importer *importer);
Place spill_value(Importer *importer, Value value);

// variables.c

MUST_USE bool declare_variables(Importer *importer);
// Gives each argument its incoming value.
MUST_USE bool receive_arguments(Importer *importer, const Value *arguments, Node *return_buffer);
MUST_USE bool variable_receive(Importer *importer, Variable *variable, Value value);
// Whether an exit hands the variable on as its address; a resumption then uses it where it is.
bool variable_travels_by_address(const Variable *variable);
void variable_receive_address(Importer *importer, Variable *variable, Node *address);
MUST_USE bool variable_address(Importer *importer, Variable *variable, Node **result);
MUST_USE bool variable_load(Importer *importer, Variable *variable, Value *result);
MUST_USE bool import_variable_access(Importer *importer, VariableAccess access, uint32_t index);
Type *argument_type(const Method *method, const Signature *signature, uint32_t index);

// instructions.c

// Imports the current IL block from an offset on.
MUST_USE bool import_instructions(Importer *importer, uint32_t start);
// After a failure: if stock reports its kind only when the instruction runs, ends the block with that exception.
MUST_USE bool defer_failure(Importer *importer);
void emit_throw_if(Importer *importer, Node *condition, ErrorKind kind);
// Ends the block. The message may be NULL.
void emit_throw_error(Importer *importer, ErrorKind kind, const char *message);

// arithmetic.c

void import_binary(Importer *importer, Opcode opcode);
void import_checked(Importer *importer, Opcode opcode, bool is_unsigned);
void import_shift(Importer *importer, Opcode opcode);
void import_unary(Importer *importer, Opcode opcode);
Node *import_comparison(Importer *importer, Condition condition);
Node *import_truth(Importer *importer, Condition condition); // The top of the stack against zero.
void import_conversion(Importer *importer, TypeKind target);
void import_checked_conversion(Importer *importer, TypeKind target, bool is_source_unsigned);
void import_unsigned_to_real(Importer *importer);
void import_check_finite(Importer *importer);

// memory.c

// Checks the pointer, and applies the `volatile.` prefix.
Place pointer_place(Importer *importer, Node *pointer);
void import_load_indirect(Importer *importer, Type *type);
void import_store_indirect(Importer *importer, Type *type);
void import_copy_bytes(Importer *importer);
void import_fill_bytes(Importer *importer);
void import_stack_allocate(Importer *importer);
MUST_USE bool import_field_access(Importer *importer);
void import_instance_access(Importer *importer, Field *field, VariableAccess access);
void emit_class_initialization(Importer *importer, Type *type);
MUST_USE bool emit_module_initialization(Importer *importer, Assembly *assembly);
Node *emit_length(Importer *importer, Node *array);
// Checks the index against the length, and gives the address of that element.
Node *emit_element_address(Importer *importer, Node *base, Node *length, Node *index, MemoryAccess shape);
void import_load_element(Importer *importer, Type *type);
void import_store_element(Importer *importer, Type *type);
MUST_USE bool import_element_address(Importer *importer, Type *type);
MUST_USE bool import_new_array(Importer *importer, Type *element);

// objects.c

Node *emit_new_object(Importer *importer, Type *type);
Node *emit_load_class(Importer *importer, Node *object); // Checks for null.
Node *emit_type_object(Importer *importer, Type *type);
Node *emit_lazy_load(Importer *importer, const void *slot, Helper helper, const void *argument, Scalar scalar);
MUST_USE bool emit_box(Importer *importer, Value value, Type *type, Node **result);
MUST_USE bool import_box(Importer *importer, Type *type);
MUST_USE bool import_unbox(Importer *importer, Type *type, bool gives_address);
void import_is_instance(Importer *importer, Type *type);
void import_cast(Importer *importer, Type *type);
MUST_USE bool import_literal(Importer *importer);
MUST_USE bool import_token(Importer *importer);
MUST_USE bool import_typed_reference(Importer *importer, Type *type); // `refanytype` has no type.

// calls.c

// The method's signature, with its types prepared.
MUST_USE bool prepare_signature(Importer *importer, Signature *signature);
// Calls with arguments from the stack, and pushes any result.
MUST_USE bool import_call_to(Importer *importer, Method *method, bool is_virtual);
MUST_USE bool emit_indirect_call(Importer *importer, Signature *signature, Node *target);
bool method_never_returns(Method *method);
bool method_invokes_delegate(const Method *method);
MUST_USE bool import_call(Importer *importer);
MUST_USE bool import_indirect_call(Importer *importer);
MUST_USE bool import_jump_to_method(Importer *importer);
MUST_USE bool import_new_object(Importer *importer);
MUST_USE bool import_function_pointer(Importer *importer);
// Reads a value of the type from scalars as calls pass them, advancing `*next`.
Value value_from_scalars(Type *type, Node ***next);
// Appends the scalars that carry a value of the type, and returns their count. A large struct is its address.
uint32_t scalars_of_type(Type *type, Scalar *scalars);
bool returns_through_buffer(const Signature *signature);
MUST_USE bool import_return(Importer *importer);

// accessors.c

// For a direct call: does what the method would, if that is just to read or write one field of its receiver, or
// nothing.
MUST_USE bool import_accessor_call(Importer *importer, Method *method, bool *is_replaced);

// native.c: the System V convention, for calls to C and from it.

// Calls the C function behind a method that has no body, with arguments from the stack.
// Whether a call of a P/Invoke goes straight to C, and not through the method.
bool calls_import_in_place(Importer *importer, Method *method);
MUST_USE bool import_native_method_call(Importer *importer, Method *method);
MUST_USE bool emit_native_call(Importer *importer, CallKind kind, Method *method, Signature *signature, Node *target);
Node *emit_native_function(Importer *importer, Method *method);
// Whether the method is a QCall or an InternalCall, which callers reach directly.
bool method_is_runtime_call(const Method *method);
MUST_USE bool receive_native_arguments(Importer *importer, Value *arguments, Node **return_buffer);
void emit_native_return(Importer *importer, Value result, Node *return_buffer);

// intrinsics.c

// If the method is an intrinsic that can be expanded here, does that to the arguments on the stack.
MUST_USE bool import_intrinsic(Importer *importer, Method *method, bool *is_expanded);
// For `newobj`: makes a span from a pointer and a constant length, as C# does for constant data. Or gives false.
bool import_constant_span(Importer *importer, Method *constructor, const Signature *signature);
// After `ldtoken` of a field: expands a following InitializeArray or CreateSpan, which read its data in the image.
MUST_USE bool import_field_data_use(Importer *importer, Field *field, bool *is_expanded);
