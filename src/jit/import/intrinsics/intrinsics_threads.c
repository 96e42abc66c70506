// intrinsics_threads.c: atomic and volatile operations, and the fast paths of monitors, hashes and strings.
#include "jit/import/intrinsics/intrinsics.h"

#include "heap/heap.h"
#include "heap/monitor.h"
#include "threads/thread.h"
#include "types/il_builder.h"

// One body serves every class, where the generic overload would be compiled for each.
static bool call_atomic_for_objects(Expansion *expansion) {
    Type *object = known_type(KNOWN_OBJECT), *parameters[] = {type_byref_to(object), object, object};
    TypeList list = {parameters, expansion->signature->parameters.count};
    return import_call_to(expansion->importer,
                          corelib_overload(expansion->method->owner, expansion->method->name, list), false);
}

static bool expand_atomic(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Type *type = expansion->signature->parameters.types[1];
    if (type_is_reference(type) && expansion->method->arguments.count != 0)
        return call_atomic_for_objects(expansion);
    // References go through the runtime's barrier, and the other overloads come back here as integers.
    if (!type_has(type, TRAIT_VALUE_TYPE) || type_is_struct(type) || scalar_is_float(type->scalar))
        return decline(expansion);
    uint32_t count = expansion->signature->parameters.count;
    Node *inputs[3] = {0};
    for (uint32_t index = count; index-- > 0;)
        inputs[index] = pop_node(importer);
    build_check_null(expansion->builder, inputs[0]);
    Node *operation = build_node(expansion->builder, expansion->variant, scalar_widened(type->scalar), inputs, count);
    operation->memory.scalar = type->scalar;
    push_node(importer, operation);
    return true;
}

static bool expand_fence(Expansion *expansion) {
    BUILD_LEAF(expansion->builder, OP_FENCE, SCALAR_NONE)->is_full = expansion->variant != 0;
    return true;
}

static bool expand_volatile_access(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Type *type = expansion->signature->parameters.types[0]->element;
    TRY(prepare_type(importer, type));
    importer->prefixes.is_volatile = true;
    if (expansion->signature->parameters.count == 1)
        import_load_indirect(importer, type);
    else
        import_store_indirect(importer, type);
    importer->prefixes.is_volatile = false;
    return true;
}

static bool expand_keep_alive(Expansion *expansion) {
    BUILD(expansion->builder, OP_KEEP_ALIVE, SCALAR_NONE, pop_node(expansion->importer));
    return true;
}

static Node *emit_thread_id(Importer *importer) {
    Place thread = {.address = BUILD_LEAF(&importer->builder, OP_CURRENT_THREAD, SCALAR_I64), .flags = NODE_IMMUTABLE};
    return load_scalar(importer, thread, offsetof(Thread, managed_id), SCALAR_I32);
}

static bool expand_thread_id(Expansion *expansion) {
    push_node(expansion->importer, emit_thread_id(expansion->importer));
    return true;
}

static Node *load_sync_word(Importer *importer, Node *object) {
    return load_scalar(importer, address_place(object), offsetof(Object, sync), SCALAR_I32);
}

// A thin lock is the owner's id in the header word; see heap/monitor.h. The variant says whether it is being taken, and
// is also the method's result on success.
static bool expand_thin_lock(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Builder *builder = expansion->builder;
    if (!importer->is_optimizing)
        return decline(expansion);
    Node *object = stack_at(importer, 0)->nodes[0], *id = emit_thread_id(importer), *unlocked = build_int32(builder, 0);
    Node *expected = expansion->variant != 0 ? unlocked : id;
    // An exchange that fails costs as much as one that does not.
    Node *seen = load_sync_word(importer, object);
    Choice attempt = choice_begin(importer, build_compare(builder, CONDITION_EQUAL, seen, expected), 0.95F);
    Node *word = build_offset_address(builder, object, (MemoryAccess){.offset = offsetof(Object, sync)});
    Node *found =
        BUILD(builder, OP_COMPARE_EXCHANGE, SCALAR_I32, word, expansion->variant != 0 ? id : unlocked, expected);
    found->memory.scalar = SCALAR_I32;
    choice_otherwise(importer, &attempt, found);
    found = choice_end(importer, &attempt, seen);
    Choice choice = choice_begin(importer, build_compare(builder, CONDITION_EQUAL, found, expected), 0.9F);
    choice_otherwise(importer, &choice, build_int32(builder, expansion->variant));
    TRY(import_native_method_call(importer, expansion->method));
    push_node(importer, choice_end(importer, &choice, pop_node(importer)));
    return true;
}

// SYNC_HASHED is the sign bit, and null has no hash.
static bool expand_identity_hash(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Builder *builder = expansion->builder;
    if (!importer->is_optimizing)
        return decline(expansion);
    Node *object = stack_at(importer, 0)->nodes[0], *zero = build_int32(builder, 0);
    Node *null = build_constant(builder, SCALAR_REF, 0);
    Choice header = choice_begin(importer, build_compare(builder, CONDITION_NOT_EQUAL, object, null), 0.99F);
    choice_otherwise(importer, &header, load_sync_word(importer, object));
    Node *word = choice_end(importer, &header, zero);
    Choice choice = choice_begin(importer, build_compare(builder, CONDITION_LESS, word, zero), 0.7F);
    choice_otherwise(importer, &choice, build_binary(builder, OP_AND, word, build_int32(builder, SYNC_PAYLOAD_MASK)));
    TRY(import_native_method_call(importer, expansion->method));
    push_node(importer, choice_end(importer, &choice, pop_node(importer)));
    return true;
}

// Only the overload that takes nothing but the length.
static bool expand_new_string(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Builder *builder = expansion->builder;
    if (expansion->signature->parameters.count != 1)
        return decline(expansion);
    Node *length = pop_node(importer), *longest = build_constant(builder, SCALAR_I64, LONGEST_STRING);
    emit_throw_if(importer, build_compare(builder, CONDITION_ABOVE, length, longest), ERROR_OUT_OF_MEMORY);
    Node *string = BUILD(builder, OP_NEW_ARRAY, SCALAR_REF, coerce(importer, length, SCALAR_I32));
    string->known_class = string->class_type = expansion->method->owner;
    string->flags = NODE_NOT_NULL | NODE_EXACT_CLASS;
    push_node(importer, string);
    return true;
}

// The overload with a flag becomes the plain one, which escape analysis knows.
static bool expand_enter_with_flag(Expansion *expansion) {
    Importer *importer = expansion->importer;
    if (!importer->is_optimizing || expansion->signature->parameters.count != 2)
        return decline(expansion);
    Place flag = pointer_place(importer, pop_node(importer));
    Choice choice = choice_begin(importer, load_scalar(importer, flag, 0, SCALAR_U8), 0);
    TRY(import_call_to(importer, corelib_method("System.Threading.Monitor", "ThrowLockTakenException", 0), false));
    if (importer->builder.block != NULL)
        flow_unreachable(importer);
    block_start(importer, choice.otherwise);
    TRY(import_call_to(importer, corelib_method("System.Threading.Monitor", "Enter", 1), false));
    store_scalar(importer, flag, 0, SCALAR_U8, build_int32(expansion->builder, 1));
    return true;
}

// clang-format off
const IntrinsicClass thread_intrinsics[] = {
    {"System.Threading", "Interlocked", INTRINSICS(
        {"Exchange", expand_atomic, OP_EXCHANGE},
        {"ExchangeAdd", expand_atomic, OP_EXCHANGE_ADD},
        {"CompareExchange", expand_atomic, OP_COMPARE_EXCHANGE},
        {"MemoryBarrier", expand_fence, 1})},
    {"System.Threading", "Volatile", INTRINSICS(
        {"Read", expand_volatile_access, 0},
        {"Write", expand_volatile_access, 0},
        {"ReadBarrier", expand_fence, 0},
        {"WriteBarrier", expand_fence, 0})},
    {"System.Threading", "Monitor", INTRINSICS(
        {"Enter", expand_enter_with_flag, 0},
        {"TryEnter_FastPath", expand_thin_lock, 1},
        {"Exit_FastPath", expand_thin_lock, 0})},
    // A signal can stop a thread anywhere, so it need not poll.
    {"System.Threading", "Thread", INTRINSICS({"FastPollGC", expand_to_constant, 0})},
    {"System", "Environment", INTRINSICS({"get_CurrentManagedThreadId", expand_thread_id, 0})},
    {"System.Runtime.CompilerServices", "RuntimeHelpers", INTRINSICS({"TryGetHashCode", expand_identity_hash, 0})},
    {"System", "String", INTRINSICS({"FastAllocateString", expand_new_string, 0})},
    {"System", "GC", INTRINSICS({"KeepAlive", expand_keep_alive, 0})},
    {NULL, NULL, NULL},
};
// clang-format on
