// graph.h: the compiler's one intermediate form: blocks of nodes, for both tiers.
//
// Invariants (graph_verify checks them):
//   - Every node is an SSA value, defined before its uses and dominating them. IL variables start as Locals, reached by
//     load_local and store_local; baseline code leaves them there, and promotion turns them into values.
//   - Every block ends in one terminator. The entry block has no predecessor.
//   - There are no use lists. node_replace leaves a forwarding pointer, which node_input follows and
//     graph_apply_replacements removes.
//
// Exceptions:
//   - A block's `region` is the innermost protected region around it. An exception there goes to the region's handler.
//   - The only edges into a handler come from the enter_try of its region (a continuation may have two). The edge says
//     what the handler may use: values that dominate the enter_try, which codegen parks in the frame there. A handler
//     has no phis; whatever changes inside the region reaches it through a Local, and it can assume nothing about
//     memory.
//   - A filter is a second root of the graph. It shares only Locals, marked stays_in_memory, with the rest.
//
// Calls:
//   - Arguments are scalars, given the SysV registers in order and then 8-byte stack slots. `this` is first.
//   - A struct of at most MAXIMUM_REGISTER_LEAVES leaves travels as its leaves. A larger one is passed as the address
//     of a value that the callee copies before it does anything else, and is returned through a last argument that
//     points into a frame. Integer results use RAX, RDX, RCX and RSI, and floating ones XMM0 to XMM3.
//   - A small integer is widened to I32 by whoever produces it. The upper half of an I32's register means nothing.
#pragma once

#include "code/helpers.h"
#include "code/method_code.h"
#include "code/profile.h"
#include "jit/explain.h"
#include "jit/ir/opcodes.h"

typedef struct Block Block;
typedef struct FrameState FrameState;
typedef struct Graph Graph;
typedef struct Loop Loop;
typedef struct LoopForest LoopForest;
typedef struct Node Node;
typedef struct StateInput StateInput;

enum { MAXIMUM_REGISTER_LEAVES = 4 };

// A variable in the frame.
typedef struct {
    uint32_t id; // Its index in Graph.locals.
    uint32_t size, alignment;
    Type *type;                  // What it holds, or NULL.
    bool is_object;              // It holds an instance of `type`, header included, that escape analysis moved here.
    bool is_shadow;              // Only exits use it: see state.h.
    bool stays_in_memory;        // Pinned, or shared with a filter: every load and store happens.
    bool is_zeroed;              // In baseline code: the prologue must clear it.
    uint32_t addressed_variable; // Of an IL variable whose address the method takes: its number, plus one.
} Local;

typedef struct Region {
    RegionKind kind;
    struct Region *parent;
    uint16_t inline_frame;
    Type *catch_type;
    Block *handler, *filter;
    uint32_t mark; // Scratch for one pass.
} Region;

// What an address can point into. Accesses of two different known classes never overlap; nor do two FIELD accesses
// whose byte ranges, measured from their objects, are apart. Nothing is assumed from types: Unsafe.As defeats them.
typedef enum __attribute__((packed)) { ALIAS_UNKNOWN, ALIAS_FIELD, ALIAS_ELEMENT, ALIAS_STATIC } Alias;

typedef struct {
    int32_t offset;
    Scalar scalar;
    Alias alias;
    uint16_t scale;
    union {
        Local *local;
        Field *field; // For explanations and for folding read-only statics; may be NULL.
    };
} MemoryAccess;

typedef enum {
    CALL_DIRECT,   // Through the method's cell.
    CALL_VIRTUAL,  // Through the receiver's vtable, at `slot`. A check_null of the receiver comes before it.
    CALL_DISPATCH, // An interface or generic virtual method, through a DispatchCell. Likewise.
    CALL_INDIRECT, // Managed code at the address in the last input.
    CALL_HELPER,   // An ordinary helper.
    CALL_RUNTIME,  // A C function at the address in the last input, staying in managed mode.
    CALL_NATIVE,   // The same in native mode, with every live reference in the frame and no register trusted to C.
} CallKind;

typedef struct {
    CallKind kind;
    Method *method;       // Of a direct, virtual or dispatched call; otherwise for explanations, or NULL.
    Signature *signature; // Of an indirect call.
    Helper helper;
    uint32_t slot;
    uint32_t result_count;
    Scalar results[MAXIMUM_REGISTER_LEAVES];
    const bool *is_in_memory; // For C: per argument, whether it takes a stack slot even if a register is free; or NULL.
    const ValueProfile *profile; // The receivers or targets that baseline code saw, or NULL.
    FrameState *frame;           // Of the state node that stands before it, or NULL.
    bool is_pure;                // It touches no memory and never throws, like a function of libm.
    bool is_guard_fallback;      // The likely targets have been tested for already.
    bool has_class_input;        // Of a virtual or dispatched call: its last input is the receiver's class.
    bool is_settled;             // The inliner has decided against it for good.
    bool has_refusal;            // The inliner has looked at it, with this limit on size, and said no for this reason.
    uint8_t seen_constants;      // Of an intrinsic: how many inputs were constants when it last declined.
    uint32_t refused_limit;
    Reason refusal;
} Call;

// Node.flags.
enum {
    NODE_NOT_NULL = 1 << 0,    // Holds wherever the value is available.
    NODE_EXACT_CLASS = 1 << 1, // If not null, the object's class is exactly `known_class`.
    NODE_VOLATILE = 1 << 2,    // A load with acquire order or a store with release order.
    NODE_NO_BARRIER = 1 << 3,  // A store or copy of references that needs no write barrier.
    NODE_IMMUTABLE = 1 << 4,   // A load of memory that never changes.
    NODE_PREDICTABLE = 1 << 5, // A branch or select that keeps to one way for long runs.
};

struct Node {
    Opcode opcode;
    Scalar type; // A widened scalar, or SCALAR_NONE.
    uint16_t flags;
    uint32_t id; // Below Graph.node_count.
    uint32_t input_count;
    uint32_t il_offset : 24;
    uint16_t inline_frame;
    uint32_t input_capacity; // Set only by node_add_input.
    Node **inputs;
    Block *block; // NULL once removed.
    Node *previous, *next;
    Node *replacement;
    Type *known_class; // Of a reference: a loaded class or interface that it is declared to have, or NULL.
    union {
        int64_t integer;
        uint32_t index;
        bool is_unsigned, is_full, zeroes;
        Condition condition;
        Scalar narrow_to;
        ErrorKind error_kind;
        float probability;
        MemoryAccess memory;
        struct {
            Type *class_type; // The `type` of opcodes.h.
            ValueProfile *profile;
        };
        struct {
            Type *type; // A loaded value type, or NULL for bytes that hold no references.
            uint32_t size;
        } block_shape;
        struct {
            uint32_t slot, argument; // Both are addresses below 2 GB.
            Helper helper;           // A preserving helper.
        } lazy;
        struct {
            uint16_t mnemonic; // A Mnemonic of arch/x64/mnemonics.h.
            Scalar size;
            bool has_immediate;
            uint8_t immediate;
        } vector;
        struct {
            uint64_t first_word;
            const uint8_t *bytes;
        } vector_constant;
        struct {
            FrameState *frame;       // The innermost.
            const StateInput *roles; // One for each input.
        } state;
        Call *call;
        Region *region;
        uint32_t *counter;
        LoopSite *loop;
        uint64_t payload[2];
    };
};

typedef LIST_OF(Block *) BlockList;
typedef LIST_OF(Node *) NodeList;

struct Block {
    uint32_t id;     // Below Graph.block_count.
    float frequency; // Expected runs per entry into the compiled method. Zero means never seen, or about to throw.
    Node *first, *last;
    // An edge that occurs twice, as in a switch, is listed twice in both.
    BlockList successors, predecessors;
    Region *region;
    Graph *graph;
    uint32_t position_hints[2]; // Where it last was among the predecessors of its first two successors.
    // Set by graph_order_blocks:
    uint32_t order; // The index in Graph.blocks.
    // Set by graph_compute_dominators. A root's dominator is NULL.
    Block *dominator, *first_dominated, *next_dominated;
    uint32_t dominator_entry, dominator_exit;
    // Set by the loop analysis:
    Loop *loop;
    uint32_t loop_depth;
    uint32_t mark; // Scratch for one pass.
};

// What optimized code may leave to exits.
typedef enum { SPECULATE_NEVER, SPECULATE_ON_GUARDS, SPECULATE_ON_PATHS } Speculation;

// How much of what is derived from the edges is current. Each includes those before it.
typedef enum { ANALYZED_NOTHING, ANALYZED_ORDER, ANALYZED_DOMINATORS, ANALYZED_LOOPS } Analyzed;

struct Graph {
    Arena *arena;
    Method *method;
    const void *owner; // What the code and its tables are allocated beside. Final once the passes have run.
    Tier tier;
    Speculation speculation;
    LoopSite *loop;      // Of a continuation.
    LoopHost *loop_host; // Of baseline code with loop sites, which must record its locals' offsets.
    bool has_profile;    // Frequencies were measured, not guessed.
    bool is_hurried;     // Optimized with little inlining and few passes.

    bool has_stack_allocation;

    // As the inliner last reckoned them: the instructions that there are, and that are executed per entry.
    uint32_t size;
    float work;
    bool has_loops;         // In any IL that was imported.
    bool has_waiting_locks; // The inliner has left calls of Monitor for last.
    bool is_native_entry;   // Called from C, which need not keep vector state clean.
    // The scalars that the method receives, used or not; for a native entry, also which of them are forced to the
    // stack.
    LIST_OF(Scalar) parameters;
    const bool *parameter_is_in_memory;
    Block *entry;
    // The blocks in the order that codegen emits them, the entry first. The importer lists a value's block before the
    // blocks that use it, and baseline code is emitted in just that order.
    BlockList blocks;
    // The functions that change blocks and edges reset this, and so must whoever edits their lists directly.
    Analyzed analyzed;
    bool has_cycle;     // Goes with ANALYZED_ORDER,
    LoopForest *forest; // and this with ANALYZED_LOOPS.
    LIST_OF(Local *) locals;
    LIST_OF(Region *) regions; // May include regions that no block is in any more.
    LIST_OF(InlineFrame) inline_frames;
    uint32_t node_count, block_count;
    bool is_explained;
    LIST_OF(Decision) decisions;
    TextList ir_dumps;
};

#define FOR_EACH_BLOCK(graph, block)                                                                        \
    for (Block * block, **block##_at = NULL; block##_at == NULL; block##_at = &block)                       \
        for (uint32_t block##_index = 0;                                                                    \
             block##_index < (graph)->blocks.count && (block = (graph)->blocks.items[block##_index], true); \
             block##_index++)

// The body may remove the node or insert before it; nodes inserted directly after it are skipped.
#define FOR_EACH_NODE(block, node)                                                                    \
    for (Node *node = (block)->first, *node##_next; node != NULL && (node##_next = node->next, true); \
         node = node##_next)

#define FOR_EACH_PHI(block, node)                   \
    for (Node *node = (block)->first, *node##_next; \
         node != NULL && node->opcode == OP_PHI && (node##_next = node->next, true); node = node##_next)

// Nodes.

static inline Node *node_resolve(Node *node) {
    while (node->replacement != NULL)
        node = node->replacement;
    return node;
}

static inline Node *node_input(Node *node, uint32_t index) {
    return node->inputs[index] = node_resolve(node->inputs[index]);
}

// Looks through assume nodes.
static inline Node *node_origin(Node *node) {
    for (node = node_resolve(node); node->opcode == OP_ASSUME;)
        node = node_input(node, 0);
    return node;
}

static inline bool node_is_constant(const Node *node) {
    return node->opcode == OP_CONSTANT;
}

// The opcode's effects, refined for volatile and immutable loads, for helpers and pure calls, and for lazy loads.
unsigned node_refined_effects(const Node *node);
static inline unsigned node_effects(const Node *node) {
    bool varies = node->opcode == OP_CALL || node->opcode == OP_LOAD_LAZY ||
                  (node->flags & (NODE_VOLATILE | NODE_IMMUTABLE)) != 0;
    return varies ? node_refined_effects(node) : opcode_info[node->opcode].effects;
}

// Whether the node may be dropped when nothing uses it.
static inline bool node_is_removable(const Node *node) {
    return (node_effects(node) & (EFFECT_WRITES | EFFECT_THROWS | EFFECT_FIXED | EFFECT_TERMINATES)) == 0;
}

// Makes a node that is in no block yet, with room for its inputs and no IL position.
Node *node_create(Graph *graph, Opcode opcode, Scalar type, uint32_t input_count);
// A copy with a new id, the same inputs and payload (and its own Call), in no block.
Node *node_clone(Graph *graph, const Node *node);
void node_append(Block *block, Node *node);
void node_insert_before(Node *position, Node *node);
void node_remove(Node *node);
// Removes the node, and forwards its uses.
void node_replace(Node *node, Node *replacement);
void node_add_input(Graph *graph, Node *node, Node *input);
void graph_apply_replacements(Graph *graph);

Condition condition_negated(Condition condition, Scalar operand_type);
Condition condition_swapped(Condition condition);

static inline bool condition_is_equality(Condition condition) {
    return condition == CONDITION_EQUAL || condition == CONDITION_NOT_EQUAL;
}

// Blocks, edges and locals.

Graph *graph_create(Arena *arena, Method *method, Tier tier);
// Adds an empty block at the end of the graph's list.
Block *block_create(Graph *graph, Region *region, float frequency);
Local *local_create(Graph *graph, Type *type, uint32_t size, uint32_t alignment);

// Appends an edge. The caller adds an input to each phi of `to`.
void edge_add(Graph *graph, Block *from, Block *to);
// The position in the successor's predecessors, and so in its phis, of an outgoing edge.
uint32_t edge_predecessor_index(const Block *from, uint32_t successor_index);
// Removes an outgoing edge and its phi inputs. The caller fixes the terminator. Earlier predecessors keep their places.
void edge_remove(Block *from, uint32_t successor_index);
// Points an outgoing edge at another block, dropping its old phi inputs. The caller adds the new ones.
void edge_redirect(Graph *graph, Block *from, uint32_t successor_index, Block *to);
// Puts a new block, which holds only a jump, on an edge that does not lead to a handler.
Block *edge_split(Graph *graph, Block *from, uint32_t successor_index);
// The expected traversals of an outgoing edge.
float edge_frequency(const Block *from, uint32_t successor_index);
// Moves the node and all after it, and the outgoing edges, to a new block. The old block is left without a terminator.
Block *block_split_before(Graph *graph, Node *node);
// Gives all outgoing edges to a block that has none.
void block_move_edges(Block *from, Block *to);
// Turns the terminator into a jump along one of its edges, and removes the others.
void block_keep_successor(Block *block, uint32_t successor_index);
bool block_is_handler(const Block *block);
// A filter runs while the rest of the method is suspended at any point, so they cannot share spill slots.
bool block_is_in_filter(const Block *block);
// Whether `inner` is `outer` or lies within it. NULL is the whole method.
bool region_encloses(const Region *outer, const Region *inner);

// Drops unreachable blocks and lists the rest in reverse postorder, with filters last. Like the other
// analyses, it costs nothing if no edge has changed since.
void graph_order_blocks(Graph *graph);
// Orders the blocks, then builds the dominator tree.
void graph_compute_dominators(Graph *graph);

static inline bool block_dominates(const Block *block, const Block *other) {
    return block->dominator_entry <= other->dominator_entry && other->dominator_exit <= block->dominator_exit;
}

// Checking, printing and explaining.

// Aborts with the broken invariant, the pass and the printed graph. Leaves the order of the blocks as it is.
void graph_verify(Graph *graph, const char *after_pass);
const char *graph_print(Graph *graph);

// Records a decision at the node's IL position. The subject is not even evaluated unless the method is being explained.
#define explain(graph, node, reason, ...) \
    ((graph)->is_explained ? graph_record_decision(graph, node, reason, __VA_ARGS__) : (void)0)
PRINTF_LIKE(4) void graph_record_decision(Graph *graph, const Node *node, Reason reason, const char *subject, ...);

static inline Decision *graph_last_decision(Graph *graph) {
    return &graph->decisions.items[graph->decisions.count - 1];
}
