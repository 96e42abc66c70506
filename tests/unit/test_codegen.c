// Builds seeded random programs as graphs, and checks that every way of compiling them agrees with evaluating them.
#include "arch/x64/cpu.h"
#include "base/options.h"
#include "base/region.h"
#include "jit/codegen/codegen.h"
#include "jit/ir/builder.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { TYPE_COUNT = 5, MAXIMUM_VARIABLES = 20, MEMORY_SIZE = 1024, LOCAL_SIZE = 256, ARGUMENT_COUNT = 9 };
enum { INT, LONG, FLOAT, DOUBLE, VECTOR };

typedef struct {
    Node *of[TYPE_COUNT][MAXIMUM_VARIABLES];
} Variables;

typedef struct {
    uint64_t seed;
    Builder builder;
    Scalar scalars[TYPE_COUNT];
    uint32_t counts[TYPE_COUNT];
    Variables variables;                          // In optimized graphs.
    Local *locals[TYPE_COUNT][MAXIMUM_VARIABLES]; // In baseline graphs.
    Node *memory;
    Local *scratch;
    uint32_t call_odds;
} Generator;

static uint32_t below(Generator *generator, uint32_t limit) {
    generator->seed = generator->seed * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(generator->seed >> 33) % limit;
}

#define ONE_OF(generator, type, ...) \
    ((const type[]){__VA_ARGS__})[below(generator, COUNT_OF(((const type[]){__VA_ARGS__})))]

static bool is_baseline(const Generator *generator) {
    return generator->builder.graph->tier == TIER_BASELINE;
}

static Node *read_variable(Generator *generator, int type, uint32_t index) {
    if (is_baseline(generator))
        return build_load_local(&generator->builder, generator->locals[type][index], 0, generator->scalars[type]);
    return generator->variables.of[type][index];
}

static void write_variable(Generator *generator, int type, uint32_t index, Node *value) {
    if (is_baseline(generator))
        build_store_local(&generator->builder, generator->locals[type][index], 0, generator->scalars[type], value);
    generator->variables.of[type][index] = value;
}

// Expressions.

static Node *expression(Generator *generator, int type, int depth);

static Node *constant(Generator *generator, int type) {
    if (type == FLOAT || type == DOUBLE)
        return build_real(&generator->builder, generator->scalars[type],
                          ONE_OF(generator, double, 0, -0.0, 1, -2.5, 0.3, 3e9, -3e9, 1e19, 2e19, 1e30));
    return build_constant(&generator->builder, generator->scalars[type],
                          type == VECTOR
                              ? 0
                              : ONE_OF(generator, int64_t, 0, 0, 1, 1, 2, 3, 5, 8, -1, 31, 127, 255, 65535, -129,
                                       INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MIN, 0x123456789ABCDEF));
}

static Node *condition(Generator *generator, int depth) {
    int type = (int)below(generator, VECTOR);
    if (below(generator, 6) == 0)
        return expression(generator, INT, depth);
    Node *left = expression(generator, type, depth), *right = expression(generator, type, depth);
    return build_compare(&generator->builder, below(generator, CONDITION_ABOVE_OR_EQUAL + 1), left, right);
}

// Which NaN an operation gives is not defined, so none may reach memory or an integer.
static Node *comparable(Generator *generator, Node *value) {
    Builder *builder = &generator->builder;
    if (!scalar_is_float(value->type))
        return value;
    Node *is_number = build_compare(builder, CONDITION_EQUAL, value, value);
    return BUILD(builder, OP_SELECT, value->type, is_number, value, build_real(builder, value->type, 7));
}

// Leaves room for an access of 160 bytes.
static Node *address(Generator *generator, int depth) {
    Builder *builder = &generator->builder;
    bool is_local = below(generator, 4) == 0;
    Node *base = is_local ? build_local_address(builder, generator->scratch, 8) : generator->memory;
    if (below(generator, 2) == 0)
        return build_offset_address(builder, base, (MemoryAccess){.offset = (int32_t)below(generator, 10) * 8});
    int type = (int)below(generator, 2);
    Node *index = expression(generator, type, depth);
    index = build_binary(builder, OP_AND, index, build_constant(builder, index->type, is_local ? 1 : 7));
    if (type == LONG && below(generator, 2) == 0)
        return build_binary(builder, OP_ADD, base,
                            build_binary(builder, OP_SHIFT_LEFT, index, build_int32(builder, 3)));
    Node *element = BUILD(builder, OP_ELEMENT_ADDRESS, SCALAR_I64, base, index);
    element->memory = (MemoryAccess){.offset = 16, .scale = ONE_OF(generator, uint16_t, 1, 2, 4, 8, 12, 16, 28, 32)};
    return element;
}

static MemoryAccess access_of(Generator *generator, int type) {
    Scalar scalar = type == INT ? SCALAR_I8 + below(generator, 5) : generator->scalars[type];
    return (MemoryAccess){.offset = (int32_t)below(generator, 8), .scalar = scalar};
}

static Node *conversion(Generator *generator, int type, int depth) {
    Builder *builder = &generator->builder;
    int from = (int)below(generator, VECTOR);
    Scalar scalar = generator->scalars[type];
    Node *input = expression(generator, from, depth);
    if (from == type)
        return type == INT ? build_narrow(builder, SCALAR_I8 + below(generator, 4), input) : input;
    if (from <= LONG && type <= LONG)
        return BUILD(builder, type == INT ? OP_TRUNCATE : ONE_OF(generator, Opcode, OP_SIGN_EXTEND, OP_ZERO_EXTEND),
                     scalar, input);
    if (from > LONG && type > LONG)
        return BUILD(builder, OP_FLOAT_TO_FLOAT, scalar, input);
    if (from % 2 == type % 2 && below(generator, 3) == 0)
        return BUILD(builder, OP_BIT_CAST, scalar, comparable(generator, input));
    Node *node = BUILD(builder, type > LONG ? OP_INTEGER_TO_FLOAT : OP_FLOAT_TO_INTEGER, scalar, input);
    node->is_unsigned = below(generator, 2);
    return node;
}

static Node *integer_operation(Generator *generator, int type, int depth) {
    Builder *builder = &generator->builder;
    Scalar scalar = generator->scalars[type];
    Node *left = expression(generator, type, depth);
    switch (below(generator, 12)) {
    case 0:
        return BUILD(builder, ONE_OF(generator, Opcode, OP_NEGATE, OP_NOT, OP_NOT, OP_BYTE_SWAP), scalar, left);
    case 1: {
        Node *count = BUILD(builder, OP_POPULATION_COUNT + below(generator, 3), SCALAR_I32, left);
        return type == INT ? count : BUILD(builder, OP_ZERO_EXTEND, scalar, count);
    }
    case 2:
    case 3: {
        Node *count = expression(generator, INT, depth);
        return BUILD(builder, OP_SHIFT_LEFT + below(generator, 4), scalar, left, count);
    }
    case 4: {
        Node *divisor =
            build_binary(builder, OP_AND, expression(generator, type, depth), build_constant(builder, scalar, ~2));
        divisor = build_binary(builder, OP_OR, divisor, build_constant(builder, scalar, 1));
        BUILD(builder, OP_CHECK_DIVISION, SCALAR_NONE, left, divisor);
        return BUILD(builder, OP_DIVIDE + below(generator, type == LONG ? 6 : 4), scalar, left, divisor);
    }
    default: {
        Node *right = expression(generator, type, depth);
        return BUILD(builder,
                     ONE_OF(generator, Opcode, OP_ADD, OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_AND, OP_OR, OP_XOR), scalar,
                     left, right);
    }
    }
}

static Node *float_operation(Generator *generator, int type, int depth) {
    Builder *builder = &generator->builder;
    Node *left = expression(generator, type, depth);
    if (below(generator, 4) == 0)
        return BUILD(builder, ONE_OF(generator, Opcode, OP_NEGATE, OP_ABSOLUTE, OP_SQUARE_ROOT), left->type, left);
    Node *right = expression(generator, type, depth);
    if (below(generator, 4) != 0)
        return BUILD(builder, OP_ADD + below(generator, 4), left->type, left, right);
    Node *test = build_compare(builder, below(generator, CONDITION_ABOVE_OR_EQUAL + 1), left, right);
    return below(generator, 2) == 0 ? BUILD(builder, OP_SELECT, left->type, test, left, right)
                                    : BUILD(builder, OP_SELECT, left->type, test, right, left);
}

// Takes both kinds of argument in registers and on the stack, and destroys every register that it may.
__attribute__((noinline)) static uint64_t callee(uint64_t a, double x, uint32_t b, uint64_t c, float y, uint64_t d,
                                                 uint32_t e, uint64_t f, uint64_t g, uint32_t h) {
    uint64_t hash = a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * f + 17 * g + 19 * h + (x > 1) + 2 * (y < 1);
    __asm__ volatile(".irp r,ax,cx,dx,si,di,8,9,10,11; mov $-77, %%r\\r; .endr\n"
                     ".irp r,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movq %%rax, %%xmm\\r; .endr"
                     : "+b"(hash)
                     :
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
    return hash;
}

static Node *call(Generator *generator, int type) {
    static const int types[] = {LONG, DOUBLE, INT, LONG, FLOAT, LONG, INT, LONG, LONG, INT};
    Node *inputs[COUNT_OF(types) + 1], *result;
    for (size_t index = 0; index < COUNT_OF(types); index++)
        inputs[index] = expression(generator, types[index], below(generator, 4) == 0);
    inputs[COUNT_OF(types)] = build_constant(&generator->builder, SCALAR_I64, (intptr_t)callee);
    Call shape = {.kind = CALL_RUNTIME, .result_count = 1, .results = {generator->scalars[type]}};
    build_call(&generator->builder, &shape, inputs, COUNT_OF(inputs), &result);
    return result;
}

static Node *expression(Generator *generator, int type, int depth) {
    Builder *builder = &generator->builder;
    if (depth-- == 0)
        return below(generator, 4) == 0 ? constant(generator, type)
                                        : read_variable(generator, type, below(generator, generator->counts[type]));
    if (type <= LONG && below(generator, generator->call_odds) == 0)
        return call(generator, type);
    switch (below(generator, type == VECTOR ? 3 : 10)) {
    case 0:
        return expression(generator, type, 0);
    case 1: {
        Node *place = address(generator, depth);
        if (below(generator, 2) == 0)
            build_check_null(builder, place);
        return build_load(builder, place, access_of(generator, type));
    }
    case 2: {
        Node *test = condition(generator, depth);
        Node *if_true = expression(generator, type, depth), *if_false = expression(generator, type, depth);
        return BUILD(builder, OP_SELECT, if_true->type, test, if_true, if_false);
    }
    case 3:
        return type == INT && below(generator, 2) == 0 ? condition(generator, depth)
                                                       : conversion(generator, type, depth);
    default:
        return type <= LONG ? integer_operation(generator, type, depth) : float_operation(generator, type, depth);
    }
}

// Statements.

static void statements(Generator *generator, int depth);

static Block *new_block(Generator *generator, float share) {
    return block_create(generator->builder.graph, NULL, generator->builder.block->frequency * share);
}

#define FOR_EACH_VARIABLE(generator, type, index) \
    for (int type = 0; type < TYPE_COUNT; type++) \
        for (uint32_t index = 0; !is_baseline(generator) && index < (generator)->counts[type]; index++)

static void branches(Generator *generator, int depth) {
    enum { MAXIMUM_ARMS = 5 };
    Builder *builder = &generator->builder;
    uint32_t count = below(generator, 4) == 0 ? MAXIMUM_ARMS : 2;
    float probability = ONE_OF(generator, float, 0, 0.01F, 0.5F, 0.5F, 0.9F, 1);
    Block *head = builder->block, *ends[MAXIMUM_ARMS];
    Node *test = count == 2 ? condition(generator, 2)
                            : build_binary(builder, OP_AND, expression(generator, INT, 1), build_int32(builder, 7));
    BUILD(builder, count == 2 ? OP_BRANCH : OP_SWITCH, SCALAR_NONE, test)->probability = probability;
    Variables before = generator->variables, after[MAXIMUM_ARMS];
    for (uint32_t arm = 0; arm < count; arm++) {
        generator->variables = before;
        ends[arm] = builder->block = head;
        // A last arm with no block of its own makes a critical edge.
        if (arm + 1 < count || below(generator, 2) == 0) {
            builder->block = new_block(generator, arm == 0 ? probability : (1 - probability) / (float)(count - 1));
            edge_add(builder->graph, head, builder->block);
            statements(generator, depth);
            ends[arm] = builder->block;
            BUILD_LEAF(builder, OP_JUMP, SCALAR_NONE);
        }
        after[arm] = generator->variables;
    }
    builder->block = block_create(builder->graph, NULL, head->frequency);
    for (uint32_t arm = 0; arm < count; arm++)
        edge_add(builder->graph, ends[arm], builder->block);
    FOR_EACH_VARIABLE(generator, type, index) {
        Node *inputs[MAXIMUM_ARMS];
        bool differs = false;
        for (uint32_t arm = 0; arm < count; arm++) {
            inputs[arm] = after[arm].of[type][index];
            differs |= inputs[arm] != inputs[0];
        }
        if (differs)
            generator->variables.of[type][index] = build_node(builder, OP_PHI, generator->scalars[type], inputs, count);
    }
}

static void loop(Generator *generator, int depth) {
    Builder *builder = &generator->builder;
    Graph *graph = builder->graph;
    Local *counter = local_create(graph, NULL, 4, 4);
    build_store_local(builder, counter, 0, SCALAR_I32, build_int32(builder, 1 + (int32_t)below(generator, 3)));
    Block *header = new_block(generator, 10);
    build_jump(builder, header);
    builder->block = header;
    FOR_EACH_VARIABLE(generator, type, index)
    generator->variables.of[type][index] =
        BUILD(builder, OP_PHI, generator->scalars[type], generator->variables.of[type][index]);
    Variables phis = generator->variables;
    statements(generator, depth);
    Node *left =
        build_binary(builder, OP_SUBTRACT, build_load_local(builder, counter, 0, SCALAR_I32), build_int32(builder, 1));
    build_store_local(builder, counter, 0, SCALAR_I32, left);
    Block *exit = new_block(generator, 0.1F);
    build_branch(builder, left, header, exit, 0.9F);
    FOR_EACH_VARIABLE(generator, type, index) {
        Node *phi = phis.of[type][index];
        if (node_resolve(generator->variables.of[type][index]) == phi)
            node_replace(phi, phi->inputs[0]);
        else
            node_add_input(graph, phi, generator->variables.of[type][index]);
    }
    builder->block = exit;
}

static void block_operation(Generator *generator) {
    Builder *builder = &generator->builder;
    Node *destination = address(generator, 1);
    Node *source = build_offset_address(builder, generator->memory, (MemoryAccess){.offset = 600});
    Node *node = below(generator, 3) == 0 ? BUILD(builder, OP_ZERO_BLOCK, SCALAR_NONE, destination)
                                          : BUILD(builder, OP_COPY_BLOCK, SCALAR_NONE, destination, source);
    node->block_shape.size = 1 + below(generator, 160);
}

static void update_memory(Generator *generator, int type) {
    Builder *builder = &generator->builder;
    Node *place = address(generator, 1), *value = expression(generator, type, 2);
    MemoryAccess access = access_of(generator, type);
    if (type <= LONG && below(generator, 4) == 0) {
        access.offset = 0;
        Node *expected = expression(generator, type, 0);
        Node *old = below(generator, 2) == 0
                        ? BUILD(builder, OP_COMPARE_EXCHANGE, value->type, place, value, expected)
                        : BUILD(builder, OP_EXCHANGE + below(generator, 2), value->type, place, value);
        old->memory = access;
        write_variable(generator, type, 0, old);
        return;
    }
    if (type <= LONG && below(generator, 2) == 0) {
        Node *old = build_load(builder, place, access);
        value = build_binary(builder, ONE_OF(generator, Opcode, OP_ADD, OP_SUBTRACT, OP_XOR), old, value);
    }
    build_store(builder, place, access, comparable(generator, value));
}

static void statements(Generator *generator, int depth) {
    for (uint32_t count = 1 + below(generator, 6); count > 0; count--) {
        int type = (int)ONE_OF(generator, int, INT, INT, LONG, LONG, FLOAT, DOUBLE, VECTOR);
        uint32_t kind = below(generator, depth > 0 ? 20 : 14), index = below(generator, generator->counts[type]);
        if (kind >= 18) {
            loop(generator, depth - 1);
        } else if (kind >= 14) {
            branches(generator, depth - 1);
        } else if (kind == 13) {
            block_operation(generator);
        } else if (kind >= 11) {
            update_memory(generator, type);
        } else if (kind == 10) {
            uint32_t other = below(generator, generator->counts[type]);
            Node *first = read_variable(generator, type, index), *second = read_variable(generator, type, other);
            write_variable(generator, type, index, second);
            write_variable(generator, type, other, first);
        } else {
            write_variable(generator, type, index, expression(generator, type, (int)below(generator, 4)));
        }
    }
}

static void start_program(Generator *generator) {
    Builder *builder = &generator->builder;
    Graph *graph = builder->graph;
    Node *parameters[ARGUMENT_COUNT];
    for (uint32_t index = 0; index < ARGUMENT_COUNT; index++) {
        Scalar scalar = index % 2 == 0 ? SCALAR_I64 : SCALAR_I32;
        LIST_PUSH(graph->arena, graph->parameters, scalar);
        parameters[index] = BUILD_LEAF(builder, OP_PARAMETER, scalar);
        parameters[index]->index = index;
    }
    generator->memory = parameters[0];
    generator->scratch = local_create(graph, NULL, LOCAL_SIZE, 8);
    generator->scratch->is_zeroed = true;
    if (!is_baseline(generator))
        BUILD(builder, OP_ZERO_BLOCK, SCALAR_NONE, build_local_address(builder, generator->scratch, 0))
            ->block_shape.size = LOCAL_SIZE;
    for (int type = 0; type < TYPE_COUNT; type++) {
        Scalar scalar = generator->scalars[type];
        generator->counts[type] = 1 + below(generator, ONE_OF(generator, uint32_t, 3, 6, MAXIMUM_VARIABLES));
        for (uint32_t index = 0; index < generator->counts[type]; index++) {
            generator->locals[type][index] = local_create(graph, NULL, scalar_size(scalar), 8);
            MemoryAccess access = {.offset = (int32_t)below(generator, 500), .scalar = scalar};
            bool is_parameter = type <= LONG && index < 4;
            write_variable(generator, type, index,
                           is_parameter ? parameters[1 + type + 2 * index]
                                        : build_load(builder, generator->memory, access));
        }
    }
}

static Graph *generate(Arena *arena, uint64_t seed, Tier tier) {
    Graph *graph = graph_create(arena, NULL, tier);
    Generator generator = {
        .seed = seed * 7919 + 1,
        .scalars = {SCALAR_I32, SCALAR_I64, SCALAR_F32, SCALAR_F64, cpu_has(CPU_AVX2) ? SCALAR_V256 : SCALAR_V128}};
    if (graph->entry == NULL)
        graph->entry = block_create(graph, NULL, 1);
    generator.builder = (Builder){.graph = graph, .block = graph->entry};
    generator.call_odds = ONE_OF(&generator, uint32_t, 15, 60, 1000);
    start_program(&generator);
    statements(&generator, 3);
    for (int type = 0; type < TYPE_COUNT; type++) {
        for (uint32_t index = 0; index < generator.counts[type]; index += 1 + below(&generator, 2)) {
            Node *value = comparable(&generator, read_variable(&generator, type, index));
            MemoryAccess access = {.offset = (int32_t)(type * 160 + index * 8), .scalar = value->type};
            build_store(&generator.builder, generator.memory, access, value);
        }
    }
    Node *result = expression(&generator, LONG, 2);
    BUILD(&generator.builder, OP_RETURN, SCALAR_NONE, result);
    graph_apply_replacements(graph);
    return graph;
}

// Evaluation.

typedef union {
    int64_t integer;
    double real;
    float single;
    char bytes[32];
} Cell;

typedef struct {
    Cell *cells; // By node id.
    char (*locals)[LOCAL_SIZE];
    const uint64_t *arguments;
} Evaluator;

static Cell load(const void *place, Scalar scalar) {
    Cell cell = {.bytes = {0}};
    memcpy(&cell, place, scalar_size(scalar));
    if (scalar == SCALAR_I8 || scalar == SCALAR_I16 || scalar == SCALAR_I32) {
        uint32_t unused_bits = 64 - 8 * scalar_size(scalar);
        cell.integer = (int64_t)((uint64_t)cell.integer << unused_bits) >> unused_bits;
    }
    return cell;
}

static Cell evaluate_by_folding(const Node *node, const Cell *inputs) {
    Node copy = *node, constants[2] = {0}, *pointers[] = {&constants[0], &constants[1]};
    copy.inputs = pointers;
    for (uint32_t index = 0; index < node->input_count; index++)
        constants[index] =
            (Node){.opcode = OP_CONSTANT, .type = node->inputs[index]->type, .integer = inputs[index].integer};
    Cell result = {.bytes = {0}};
    if (!node_fold(&copy, &result.integer)) {
        assert_true(scalar_is_float(node->type));
        result.integer = real_bits(node->type, NAN);
    }
    return result;
}

static Cell evaluate_atomic(const Node *node, Cell *inputs) {
    void *place = (void *)inputs[0].integer;
    Cell old = load(place, node->memory.scalar);
    if (node->opcode == OP_EXCHANGE_ADD)
        inputs[1].integer = (int64_t)((uint64_t)inputs[1].integer + old.integer);
    if (node->opcode != OP_COMPARE_EXCHANGE || memcmp(&old, &inputs[2], scalar_size(node->memory.scalar)) == 0)
        memcpy(place, &inputs[1], scalar_size(node->memory.scalar));
    return old;
}

static Cell evaluate_node(Evaluator *evaluator, const Node *node) {
    Cell in[12] = {0};
    for (uint32_t index = 0; index < node->input_count; index++)
        in[index] = evaluator->cells[node->inputs[index]->id];
    bool is_local = node->opcode == OP_LOAD_LOCAL || node->opcode == OP_STORE_LOCAL || node->opcode == OP_LOCAL_ADDRESS;
    char *place = (is_local ? evaluator->locals[node->memory.local->id] : (char *)in[0].integer) + node->memory.offset;
    switch (node->opcode) {
    case OP_CONSTANT:
        in[0].integer = node->integer;
        return in[0];
    case OP_PARAMETER:
        return load(&evaluator->arguments[node->index], node->type);
    case OP_SELECT:
        return in[in[0].integer != 0 ? 1 : 2];
    case OP_LOCAL_ADDRESS:
    case OP_OFFSET_ADDRESS:
    case OP_ELEMENT_ADDRESS:
        return (Cell){.integer = (intptr_t)place + in[1].integer * node->memory.scale};
    case OP_LOAD:
    case OP_LOAD_LOCAL:
        return load(place, node->memory.scalar);
    case OP_STORE:
    case OP_STORE_LOCAL:
        memcpy(place, &in[node->input_count - 1], scalar_size(node->memory.scalar));
        return in[0];
    case OP_COPY_BLOCK:
        memcpy((void *)in[0].integer, (void *)in[1].integer, node->block_shape.size);
        return in[0];
    case OP_ZERO_BLOCK:
        memset((void *)in[0].integer, 0, node->block_shape.size);
        return in[0];
    case OP_EXCHANGE:
    case OP_EXCHANGE_ADD:
    case OP_COMPARE_EXCHANGE:
        return evaluate_atomic(node, in);
    case OP_CALL:
        return (Cell){.integer =
                          (int64_t)callee(in[0].integer, in[1].real, in[2].integer, in[3].integer, in[4].single,
                                          in[5].integer, in[6].integer, in[7].integer, in[8].integer, in[9].integer)};
    case OP_CALL_RESULT:
        return load(&in[0], node->type);
    default:
        return node->type == SCALAR_NONE ? in[0] : evaluate_by_folding(node, in);
    }
}

static uint64_t evaluate(Graph *graph, const uint64_t *arguments) {
    Evaluator evaluator = {ARENA_ZEROED(graph->arena, Cell, graph->node_count),
                           arena_allocate(graph->arena, graph->locals.count * LOCAL_SIZE), arguments};
    Cell merged[TYPE_COUNT * MAXIMUM_VARIABLES];
    for (Block *block = graph->entry;;) {
        uint32_t count = 0;
        FOR_EACH_NODE (block, node)
            evaluator.cells[node->id] = node->opcode == OP_PHI ? merged[count++] : evaluate_node(&evaluator, node);
        uint64_t last = evaluator.cells[block->last->id].integer;
        if (block->last->opcode == OP_RETURN)
            return last;
        uint32_t index = block->last->opcode == OP_BRANCH ? last == 0 : MINIMUM(last, block->successors.count - 1);
        uint32_t input = edge_predecessor_index(block, index);
        block = block->successors.items[index];
        count = 0;
        FOR_EACH_PHI (block, phi)
            merged[count++] = evaluator.cells[phi->inputs[input]->id];
    }
}

// Comparison.

typedef enum { BASELINE, OPTIMIZED, OPTIMIZED_QUICKLY } Way;

static const CodeInfo *compile(Graph *graph, Way way) {
    options.passes_off = way == OPTIMIZED_QUICKLY ? "allocate" : NULL;
    return codegen_emit(graph);
}

static void check_program(uint64_t seed, Way way) {
    Arena arena = {0};
    Graph *graph = generate(&arena, seed, way == BASELINE ? TIER_BASELINE : TIER_OPTIMIZED);
    _Alignas(32) uint8_t expected[MEMORY_SIZE], actual[MEMORY_SIZE];
    Generator random = {.seed = seed};
    for (size_t index = 0; index < MEMORY_SIZE; index++)
        expected[index] = actual[index] = below(&random, 3) == 0 ? 0 : below(&random, 256);
    uint64_t in[ARGUMENT_COUNT] = {(uintptr_t)expected};
    for (size_t index = 1; index < ARGUMENT_COUNT; index++)
        in[index] = random.seed * below(&random, 1000);
    uint64_t result = evaluate(graph, in);

    typedef uint64_t Program(void *, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
    Program *program = (Program *)compile(graph, way)->start;
    if (program(actual, in[1], in[2], in[3], in[4], in[5], in[6], in[7], in[8]) != result ||
        memcmp(expected, actual, MEMORY_SIZE) != 0)
        fail_msg("seed %lu, with features %u, differs:\n%s", seed, cpu_features, graph_print(graph));
    arena_release(&arena);
}

// CODEGEN_SEEDS asks for a longer run.
static void check_programs(Way way) {
    const char *setting = getenv("CODEGEN_SEEDS");
    uint32_t features = cpu_features;
    for (uint64_t seed = 0; seed < (setting != NULL ? strtoul(setting, NULL, 10) : 1500); seed++) {
        cpu_features = seed % 3 == 0 ? 0 : features;
        check_program(seed, way);
    }
    cpu_features = features;
}

static void baseline_code_computes_what_the_graph_means(UNUSED void **state) {
    check_programs(BASELINE);
}

static void optimized_code_computes_what_the_graph_means(UNUSED void **state) {
    check_programs(OPTIMIZED);
}

static void the_quick_allocator_handles_optimized_graphs(UNUSED void **state) {
    check_programs(OPTIMIZED_QUICKLY);
}

int main(void) {
    region_initialize();
    code_initialize();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(baseline_code_computes_what_the_graph_means),
        cmocka_unit_test(the_quick_allocator_handles_optimized_graphs),
        cmocka_unit_test(optimized_code_computes_what_the_graph_means),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
