// Vectorizes counted loops of one block that have no checks left: maps and stencils over consecutive elements,
// integer reductions, and the terms of other sums. Floating-point operations keep their order and rounding.
//
// The vector loop does each access for all its lanes before the next access. Where that could differ from doing each
// iteration in turn, because two arrays might overlap, a test before the loop chooses the scalar loop.
#include "arch/x64/cpu.h"
#include "jit/opt/location.h"
#include "jit/opt/passes.h"
#include "jit/opt/vector_recurrences.h"
#include "jit/opt/vector_reductions.h"

enum { MAXIMUM_VECTORIZED_COST = 120, MAXIMUM_ACCESSES = 16, MAXIMUM_OVERLAP_TESTS = 10 };

#define LEAST_PASSES 1.7F

// An access that moves by its own size in each iteration.
typedef struct {
    Node *node;
    Node *first; // The address in the first iteration, to which the node's offset is still to be added.
    int64_t stride;
} Stream;

typedef struct {
    Vectorizer vectorizer;
    Loop *loop;
    const uint32_t *uses; // By id, for the nodes that the graph had at the start.
    Stream streams[MAXIMUM_ACCESSES];
    uint32_t stream_count;
    Node *done_negated;
    NodeList reductions, recurrences; // The header's phis that are not affine.
} Job;

static bool decline(Graph *graph, const Node *node, Reason reason) {
    explain(graph, node, reason, "%s", reason == REASON_VECTOR_NO_FORM ? node_source_words(node) : "");
    return false;
}

static bool find_stride(const Induction *induction, Node *access, int64_t *stride) {
    Node *address = node_input(access, 0);
    if (address->opcode != OP_ELEMENT_ADDRESS)
        return has_constant_stride(induction, address, stride);
    if (!is_invariant(induction, node_input(address, 0)) ||
        !has_constant_stride(induction, element_index(address), stride) || !fits_int32(*stride))
        return false;
    *stride *= address->memory.scale;
    return true;
}

static bool is_stream(const Induction *induction, Node *node) {
    int64_t stride, size = scalar_size(node->memory.scalar);
    return is_plain_access(node) && node->memory.scalar != SCALAR_REF && size <= 8 &&
           find_stride(induction, node, &stride) && (stride == size || (stride == -size && size >= 4));
}

static Reason reason_against_effect(const Node *node) {
    if (node->opcode == OP_CALL)
        return REASON_VECTOR_HAS_CALL;
    return node_effects(node) == EFFECT_THROWS ? REASON_VECTOR_HAS_CHECK : REASON_VECTOR_NO_FORM;
}

static void explain_shape(Graph *graph, const Loop *loop) {
    const Node *check = NULL;
    for (uint32_t index = 0; index < loop->blocks.count; index++) {
        for (const Node *node = loop->blocks.items[index]->first; node != NULL; node = node->next) {
            if (node->opcode == OP_CALL && !node->call->is_pure && node->block->frequency > 0) {
                decline(graph, node, REASON_VECTOR_HAS_CALL);
                return;
            }
            check = check == NULL && node->opcode == OP_CHECK_BOUNDS ? node : check;
        }
    }
    CountedExit exit;
    if (loop->blocks.count > 1)
        decline(graph, loop->header->last, REASON_VECTOR_HAS_BRANCH);
    else if (!find_counted_exit(&(Induction){.loop = loop}, loop->header, &exit))
        decline(graph, loop->header->last, REASON_VECTOR_NOT_COUNTED);
    else
        decline(graph, check != NULL ? check : loop->header->last,
                check != NULL ? REASON_VECTOR_HAS_CHECK : REASON_VECTOR_FEW_TRIPS);
}

// For the innermost loops that do not even get looked at.
static void explain_other_loops(Graph *graph) {
    LoopForest forest = find_canonical_loops(graph);
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        const Loop *loop = forest.loops.items[index];
        if (loop->is_innermost && (loop->latch->last->flags & NODE_IN_FALLBACK) == 0 && !loop_is_simple(loop))
            explain_shape(graph, loop);
    }
}

// Four lanes if every element and every sum is 64 bits wide.
static uint32_t choose_lane_count(const Loop *loop) {
    const Induction induction = {.loop = loop};
    for (Node *node = loop->header->first; node != loop->header->last; node = node->next) {
        bool is_access = node->opcode == OP_LOAD || node->opcode == OP_STORE;
        if (is_access ? scalar_size(node->memory.scalar) < 8
                      : node->opcode == OP_PHI && scalar_size(node->type) < 8 && !is_affine(&induction, node))
            return 8;
        if (node->opcode == OP_INTEGER_TO_FLOAT || node->opcode == OP_SIGN_EXTEND || node->opcode == OP_ZERO_EXTEND)
            return 8;
        // A select takes long enough to want two chains.
        if (node->opcode == OP_PHI && loop_next_value(loop, node)->opcode == OP_SELECT)
            return 8;
    }
    return 4;
}

static bool is_candidate(Graph *graph, const Loop *loop) {
    // A single pass does not repay the tests before it, and often stalls on elements that were just stored one by one.
    if (loop_expected_trips(loop) < (float)choose_lane_count(loop) * LEAST_PASSES)
        return decline(graph, loop->header->last, REASON_VECTOR_FEW_TRIPS);
    if (block_cost(loop->header) > MAXIMUM_VECTORIZED_COST)
        return decline(graph, loop->header->last, REASON_VECTOR_TOO_LARGE);
    uint32_t accesses = 0;
    for (Node *node = loop->header->first; node != loop->header->last; node = node->next) {
        if (node->opcode == OP_LOAD || node->opcode == OP_STORE) {
            if (!is_stream(&(Induction){.loop = loop}, node) || ++accesses > MAXIMUM_ACCESSES)
                return decline(graph, node, REASON_VECTOR_NOT_CONSECUTIVE);
        } else if ((node_effects(node) & ~(unsigned)(EFFECT_GUARDED | EFFECT_COMMUTES)) != 0) {
            return decline(graph, node, reason_against_effect(node));
        }
    }
    return true;
}

// Memory.

static Node *build_start(Builder *builder, const Stream *stream) {
    return build_with_constant(builder, OP_ADD, stream->first, stream->node->memory.offset);
}

// The lowest address that the stream touches, and the one past the highest.
static void build_extent(Job *job, const Stream *stream, Node **low, Node **high) {
    FastLoop *fast = &job->vectorizer.fast;
    Node *start = build_start(&fast->tests, stream);
    if (stream->stride < 0)
        start = build_with_constant(&fast->tests, OP_ADD, start, -stream->stride);
    Node *end = build_binary(&fast->tests, OP_ADD, start,
                             build_with_constant(&fast->tests, OP_MULTIPLY, fast->total, stream->stride));
    *low = stream->stride > 0 ? start : end;
    *high = stream->stride > 0 ? end : start;
}

// `later` comes after `earlier` in the body. It must not touch what `earlier` touches a few iterations on.
static bool keep_apart(Job *job, const Stream *earlier, const Stream *later) {
    FastLoop *fast = &job->vectorizer.fast;
    Builder *tests = &fast->tests;
    Location one = location_of(earlier->node), other = location_of(later->node);
    int64_t direction = earlier->stride > 0 ? 1 : -1, window = earlier->stride * direction * fast->factor;
    if (earlier->stride == later->stride && one.base == other.base && one.local == other.local &&
        one.index == other.index && one.scale == other.scale) {
        int64_t distance = (other.offset - one.offset) * direction;
        return distance <= 0 || distance >= window;
    }
    if (locations_are_in_different_objects(&one, &other))
        return true;
    if (earlier->stride == later->stride) {
        Node *distance = build_binary(tests, OP_SUBTRACT, build_start(tests, direction > 0 ? later : earlier),
                                      build_start(tests, direction > 0 ? earlier : later));
        fast_loop_require(fast, build_compare(tests, CONDITION_ABOVE_OR_EQUAL,
                                              build_with_constant(tests, OP_ADD, distance, -1),
                                              build_integer(tests, SCALAR_I64, window - 1)));
    } else {
        Node *low, *high, *other_low, *other_high;
        build_extent(job, earlier, &low, &high);
        build_extent(job, later, &other_low, &other_high);
        fast_loop_require(fast,
                          build_binary(tests, OP_OR, build_compare(tests, CONDITION_BELOW_OR_EQUAL, high, other_low),
                                       build_compare(tests, CONDITION_BELOW_OR_EQUAL, other_high, low)));
    }
    return fast->conditions.count <= MAXIMUM_OVERLAP_TESTS;
}

static bool add_stream(Job *job, Node *access) {
    FastLoop *fast = &job->vectorizer.fast;
    Stream *stream = &job->streams[job->stream_count++];
    *stream =
        (Stream){.node = access, .first = build_first_value(&fast->induction, &fast->tests, node_input(access, 0))};
    CHECK(find_stride(&fast->induction, access, &stream->stride));
    for (const Stream *earlier = job->streams; earlier != stream; earlier++) {
        if ((access->opcode == OP_STORE || earlier->node->opcode == OP_STORE) && !keep_apart(job, earlier, stream))
            return decline(fast->graph, access, REASON_VECTOR_DEPENDENCE);
    }
    return true;
}

// A load or store of one vector's worth of the stream.
static Node *build_access(Job *job, const Stream *stream, uint32_t part, Scalar scalar, Node *stored) {
    FastLoop *fast = &job->vectorizer.fast;
    int32_t size = (int32_t)scalar_size(stream->node->memory.scalar), offset = (int32_t)part * WIDE_VECTOR_BYTES;
    if (stream->stride < 0 && job->done_negated == NULL)
        job->done_negated = build_unary(&fast->body, OP_NEGATE, SCALAR_I64, fast->done);
    Node *address = BUILD(&fast->body, OP_ELEMENT_ADDRESS, SCALAR_I64, stream->first,
                          stream->stride > 0 ? fast->done : job->done_negated);
    address->memory.scale = (uint16_t)size;
    Node *access = stored != NULL ? BUILD(&fast->body, OP_STORE, SCALAR_NONE, address, stored)
                                  : BUILD(&fast->body, OP_LOAD, scalar, address);
    access->memory = (MemoryAccess){.offset = stream->node->memory.offset +
                                              (stream->stride > 0 ? offset : size - WIDE_VECTOR_BYTES - offset),
                                    .scalar = scalar};
    return access;
}

static Node *in_iteration_order(Job *job, const Stream *stream, Node *vector) {
    FastLoop *fast = &job->vectorizer.fast;
    if (stream->stride > 0)
        return vector;
    if (stream->stride == -8)
        return build_vector_with(&fast->body, X64_PERMQ, SCALAR_V256, vector, NULL, 0x1B);
    return build_vector(&fast->body, X64_PERMD, SCALAR_V256,
                        build_lane_numbers(&fast->setup, UINT64_C(0x0001020304050607)), vector);
}

// Eight bytes travel as an F64, which is how they reach a vector register.
static Scalar carrier_of(Scalar element) {
    return scalar_size(element) == 1 ? SCALAR_F64 : scalar_size(element) == 2 ? SCALAR_V128 : SCALAR_V256;
}

static void vectorize_load(Job *job, const Stream *stream) {
    static const Mnemonic widenings[] = {[SCALAR_I8] = X64_PMOVSXBD,
                                         [SCALAR_U8] = X64_PMOVZXBD,
                                         [SCALAR_I16] = X64_PMOVSXWD,
                                         [SCALAR_U16] = X64_PMOVZXWD};
    Scalar element = stream->node->memory.scalar;
    Lanes lanes = {0};
    for (uint32_t part = 0; part < part_count(&job->vectorizer, stream->node->type); part++) {
        Node *loaded = build_access(job, stream, part, carrier_of(element), NULL);
        lanes.parts[part] = element < SCALAR_I32 ? build_vector(&job->vectorizer.fast.body, widenings[element],
                                                                SCALAR_V256, loaded, NULL)
                                                 : in_iteration_order(job, stream, loaded);
    }
    record_lanes(&job->vectorizer, stream->node, lanes);
}

static Node *pack(Builder *builder, Node *vector, Scalar element) {
    bool is_byte = scalar_size(element) == 1;
    vector = build_vector(builder, X64_PAND, SCALAR_V256, vector,
                          build_broadcast(builder, build_int32(builder, is_byte ? UINT8_MAX : UINT16_MAX)));
    vector = build_vector(builder, X64_PACKUSDW, SCALAR_V128, vector, build_upper_half(builder, vector));
    return is_byte ? build_vector(builder, X64_PACKUSWB, SCALAR_F64, vector, vector) : vector;
}

static void vectorize_store(Job *job, const Stream *stream) {
    Scalar element = stream->node->memory.scalar;
    Lanes lanes = lanes_of(&job->vectorizer, node_input(stream->node, 1));
    for (uint32_t part = 0; part < part_count(&job->vectorizer, scalar_widened(element)); part++) {
        Node *vector = element < SCALAR_I32 ? pack(&job->vectorizer.fast.body, lanes.parts[part], element)
                                            : in_iteration_order(job, stream, lanes.parts[part]);
        build_access(job, stream, part, carrier_of(element), vector);
    }
}

// Whether the exit uses a value that only the scalar loop can give.
static bool must_leave_an_iteration(const Loop *loop) {
    FOR_EACH_PHI (simple_loop_exit(loop), exit_phi) {
        Node *value = node_input(exit_phi, 0);
        bool is_known = is_affine(&(Induction){.loop = loop}, value);
        FOR_EACH_PHI (loop->header, phi)
            is_known |= loop_next_value(loop, phi) == value;
        if (!is_known)
            return true;
    }
    return false;
}

static bool begin_carried_values(Job *job, Arena *arena) {
    FastLoop *fast = &job->vectorizer.fast;
    FOR_EACH_PHI (job->loop->header, phi) {
        if (is_affine(&fast->induction, phi))
            continue;
        const Node *step = find_reduction(job->loop, job->uses, phi);
        if (step != NULL) {
            begin_reduction(&job->vectorizer, phi, step);
            LIST_PUSH(arena, job->reductions, phi);
        } else {
            LIST_PUSH(arena, job->recurrences, phi);
        }
    }
    if (job->recurrences.count == 0 || begin_recurrences(&job->vectorizer, job->recurrences))
        return true;
    const Node *first = job->recurrences.items[0];
    return decline(fast->graph, first,
                   scalar_is_float(first->type) ? REASON_VECTOR_FLOAT_ORDER : REASON_VECTOR_CARRIED);
}

static bool vectorize_accesses(Job *job) {
    for (Node *node = job->loop->header->first; node != NULL; node = node->next) {
        if (node->opcode == OP_LOAD || node->opcode == OP_STORE) {
            TRY(add_stream(job, node));
            (node->opcode == OP_LOAD ? vectorize_load : vectorize_store)(job, &job->streams[job->stream_count - 1]);
        }
    }
    return true;
}

static bool vectorize(Job *job, Graph *graph, Arena *arena) {
    Loop *loop = job->loop;
    FastLoop *fast = &job->vectorizer.fast;
    bool leaves_one = must_leave_an_iteration(loop);
    fast_loop_begin(fast, graph, arena, loop, choose_lane_count(loop), leaves_one);
    job->vectorizer.lanes = node_table_create(graph, arena);
    TRY(begin_carried_values(job, arena) && vectorize_accesses(job));
    TRY(job->stream_count + job->reductions.count + job->recurrences.count != 0);
    finish_recurrences(&job->vectorizer, job->recurrences);
    for (uint32_t index = 0; index < job->reductions.count; index++) {
        Node *phi = job->reductions.items[index];
        finish_reduction(&job->vectorizer, phi, find_reduction(loop, job->uses, phi));
    }
    if (job->vectorizer.obstacle != NULL)
        return decline(graph, job->vectorizer.obstacle, REASON_VECTOR_NO_FORM);
    explain(graph, loop->header->last, REASON_LOOP_VECTORIZED, "%u lanes%s", fast->factor,
            job->recurrences.count != 0 ? ", with what each iteration needs from the one before done in order" : "");
    fast_loop_connect(fast, leaves_one);
    return true;
}

bool vectorize_loops(Graph *graph) {
    if (!cpu_has(CPU_AVX2))
        return false;
    if (graph->is_explained)
        explain_other_loops(graph);
    LoopForest forest = find_simple_loops(graph, is_candidate);
    if (forest.loops.count == 0)
        return false;
    Arena scratch = {0};
    const uint32_t *use_counts = count_uses(graph, &scratch);
    for (uint32_t index = 0; index < forest.loops.count; index++)
        (void)vectorize(&(Job){.loop = forest.loops.items[index], .uses = use_counts}, graph, &scratch);
    arena_release(&scratch);
    graph_order_blocks(graph);
    return true;
}
