// select_memory.c: address modes, loads and stores, block copies and null checks.
#include "heap/object.h"
#include "jit/codegen/selector.h"
#include "jit/ir/vectors.h"
#include "threads/thread.h"

enum {
    LOAD_SEARCH_LIMIT = 24,   // How many nodes a load may be moved across.
    ACCESS_SEARCH_LIMIT = 12, // How many instructions a null check may be moved across.
    NULL_PAGE_SIZE = 4096,
    LARGEST_UNROLLED_BLOCK = 128,
};

// Addresses.

static bool add_displacement(Address *address, int64_t amount) {
    // The margin leaves room for the frame's layout and for the parts of a block.
    if (!fits_int32(amount) || !fits_int32(address->displacement + amount + (1 << 20)) ||
        !fits_int32(address->displacement + amount - (1 << 20)))
        return false;
    address->displacement += (int32_t)amount;
    return true;
}

// Not when the optimizer has moved the computation out of a loop, nor when its input would then outlive it in one.
static bool is_worth_repeating(const Selector *selector, const Node *node) {
    return selector->uses == NULL || node == selector->node ||
           (!selector->uses[node->id].feeds_phi && node->block->frequency * 2 >= selector->block->frequency);
}

static bool is_scaling(const Selector *selector, Node *node) {
    return node->opcode == OP_SHIFT_LEFT && is_immediate(operand_node(node, 1)) &&
           (uint64_t)operand_node(node, 1)->integer <= 3 && is_worth_repeating(selector, node);
}

static bool is_constant_sum(const Selector *selector, Node *node) {
    return can_absorb(selector, node, OP_ADD) && is_immediate(operand_node(node, 1));
}

static void set_index(Selector *selector, Address *address, Node *index) {
    if (is_scaling(selector, index)) {
        address->shift = (uint8_t)operand_node(index, 1)->integer;
        index = operand_node(index, 0);
    }
    if (is_constant_sum(selector, index) &&
        add_displacement(address, operand_node(index, 1)->integer * (1 << address->shift)))
        index = operand_node(index, 0);
    address->index = value_of(selector, index);
}

static void set_element_index(Selector *selector, Address *address, Node *index, uint32_t scale) {
    if (is_immediate(index) && add_displacement(address, index->integer * scale))
        return;
    if (index->type != SCALAR_I32 && is_constant_sum(selector, index) &&
        add_displacement(address, operand_node(index, 1)->integer * scale))
        index = operand_node(index, 0);
    address->index = zero_extended_value_of(selector, index);
    address->shift = MINIMUM(__builtin_ctz(scale | 1U << 16), 3);
    uint32_t factor = scale >> address->shift;
    if (factor == 1)
        return;
    Instruction *multiply = add_instruction(selector, FORM_COMPUTE, X64_LEA, SCALAR_I64);
    Value *unscaled = address->index;
    if (factor == 2 || factor == 3 || factor == 5 || factor == 9) {
        set_address(multiply, (Address){.base = unscaled, .index = unscaled, .shift = __builtin_ctz(factor - 1)}, 0);
    } else if (factor == 4 || factor == 8) {
        set_address(multiply, (Address){.index = unscaled, .shift = __builtin_ctz(factor)}, 0);
    } else {
        multiply->mnemonic = X64_IMUL_IMMEDIATE;
        set_operand(multiply, RIGHT, unscaled, ROLE_ANYWHERE);
        set_immediate(multiply, factor);
    }
    address->index = value_create(selector, SCALAR_I64);
    set_result(multiply, address->index);
}

// Moves one layer of the pointer's computation into the address, and returns what is left; NULL if it cannot.
static Node *peel_pointer(Selector *selector, Address *address, Node *pointer) {
    Opcode opcode = pointer->opcode;
    if ((opcode != OP_OFFSET_ADDRESS && opcode != OP_ELEMENT_ADDRESS && opcode != OP_ADD) ||
        !is_worth_repeating(selector, pointer))
        return NULL;
    Node *base = operand_node(pointer, 0);
    if (opcode == OP_OFFSET_ADDRESS)
        return add_displacement(address, pointer->memory.offset) ? base : NULL;
    Node *index = operand_node(pointer, 1);
    if (opcode == OP_ADD && is_immediate(index))
        return add_displacement(address, index->integer) ? base : NULL;
    if (address->index != NULL)
        return NULL;
    if (opcode == OP_ELEMENT_ADDRESS) {
        uint32_t scale = pointer->memory.scale;
        bool is_free = scale == 1 || scale == 2 || scale == 4 || scale == 8 || is_immediate(index);
        if (!(is_free || pointer == selector->node || can_absorb(selector, pointer, OP_ELEMENT_ADDRESS)) ||
            !add_displacement(address, pointer->memory.offset))
            return NULL;
        set_element_index(selector, address, index, scale);
        return base;
    }
    bool swaps = is_scaling(selector, base) && !is_scaling(selector, index);
    set_index(selector, address, swaps ? base : index);
    return swaps ? index : base;
}

static Address local_address(Selector *selector, const MemoryAccess *memory) {
    int32_t position = frame_local_position(&selector->machine->frame, memory->local);
    return (Address){.kind = ADDRESS_LOCAL, .displacement = position + memory->offset};
}

static Address match_address(Selector *selector, Node *pointer, int32_t offset, bool may_use_segment) {
    Address address = {.displacement = offset, .pointer = pointer, .pointer_offset = offset};
    for (int depth = 0; depth < 4; depth++) {
        Node *rest = peel_pointer(selector, &address, pointer);
        if (rest == NULL)
            break;
        pointer = rest;
    }
    if (pointer->opcode == OP_LOCAL_ADDRESS &&
        add_displacement(&address, local_address(selector, &pointer->memory).displacement))
        address.kind = ADDRESS_LOCAL;
    else if (pointer->opcode == OP_CURRENT_THREAD && may_use_segment)
        address.kind = ADDRESS_THREAD;
    else if (!is_immediate(pointer) || !add_displacement(&address, pointer->integer))
        address.base = value_of(selector, pointer);
    return address;
}

static Address address_of(Selector *selector, Node *pointer, int32_t offset) {
    return match_address(selector, pointer, offset, true);
}

bool match_scaled_sum(Selector *selector, Node *node, Address *address) {
    Node *left = operand_node(node, 0), *right = operand_node(node, 1);
    *address = (Address){0};
    if (is_immediate(right) && can_absorb(selector, left, OP_MULTIPLY) && is_scaled_sum_factor(operand_node(left, 1))) {
        Value *value = value_of(selector, operand_node(left, 0));
        *address = (Address){.shift = __builtin_ctzll(operand_node(left, 1)->integer - 1),
                             .displacement = (int32_t)right->integer,
                             .base = value,
                             .index = value};
        return true;
    }
    if (is_immediate(right)) {
        if (!can_absorb(selector, left, OP_ADD) || node_is_constant(operand_node(left, 1)) ||
            source_would_be_memory(selector, operand_node(left, 1)))
            return false;
        address->displacement = (int32_t)right->integer;
        right = operand_node(left, 1);
        left = operand_node(left, 0);
    } else if (!is_scaling(selector, left) && !is_scaling(selector, right)) {
        return false;
    }
    bool swaps = is_scaling(selector, left) && !is_scaling(selector, right);
    set_index(selector, address, swaps ? left : right);
    address->base = value_of(selector, swaps ? right : left);
    return true;
}

void set_address(Instruction *instruction, Address address, unsigned role) {
    instruction->source_is_memory = true;
    instruction->address_kind = address.kind;
    instruction->shift = address.shift;
    instruction->displacement = address.displacement;
    instruction->pointer_offset = (int16_t)address.pointer_offset;
    if (address.pointer != NULL && instruction->pointer_offset == address.pointer_offset)
        instruction->pointer_id = address.pointer->id + 1;
    set_operand(instruction, BASE, address.base, role);
    set_operand(instruction, INDEX, address.index, role);
}

static void add_address_computation(Selector *selector, Value *result, Address address) {
    Instruction *compute = add_instruction(selector, FORM_COMPUTE, X64_LEA, SCALAR_I64);
    set_address(compute, address, ROLE_USE);
    set_result(compute, result);
}

void select_address(Selector *selector, Node *node) {
    // The node itself is always peeled, unless its offset is near the limits of a displacement.
    Address address = {0};
    Node *base = operand_node(node, 0);
    if (add_displacement(&address, node->memory.offset)) {
        address = match_address(selector, node, 0, false);
    } else {
        if (node->opcode == OP_ELEMENT_ADDRESS)
            address.index = zero_extended_value_of(selector, operand_node(node, 1));
        CHECK(address.index == NULL || node->memory.scale == 1);
        address.displacement = node->memory.offset;
        address.base = value_of(selector, base);
    }
    add_address_computation(selector, result_value(selector), address);
}

// Loads.

static Scalar loaded_scalar(const Node *node) {
    switch (node->opcode) {
    case OP_LOAD:
    case OP_LOAD_LOCAL:
        return node->memory.scalar;
    case OP_LENGTH:
    case OP_LOAD_CLASS:
        return SCALAR_I32;
    default:
        return SCALAR_NONE;
    }
}

Address loaded_address(Selector *selector, Node *load) {
    switch (load->opcode) {
    case OP_LOAD_LOCAL:
    case OP_STORE_LOCAL:
        return local_address(selector, &load->memory);
    case OP_LENGTH:
        return address_of(selector, operand_node(load, 0), LENGTH_OFFSET);
    case OP_LOAD_CLASS:
        return address_of(selector, operand_node(load, 0), offsetof(Object, type));
    case OP_CURRENT_THREAD:
        return (Address){.kind = ADDRESS_THREAD, .displacement = offsetof(Thread, self)};
    default:
        return address_of(selector, operand_node(load, 0), load->memory.offset);
    }
}

Scalar absorbable_load(const Selector *selector, const Node *node) {
    Scalar scalar = loaded_scalar(node);
    if (scalar == SCALAR_NONE || !can_absorb(selector, node, node->opcode) || (node->flags & NODE_VOLATILE) != 0)
        return SCALAR_NONE;
    // Without counts of uses, only a load that may be repeated can be absorbed.
    if (selector->uses == NULL && node->opcode == OP_LOAD)
        return SCALAR_NONE;
    // A later instruction has repeated the work of this one, and needs the value. Two reads could differ.
    if (selector->uses != NULL && selector->values[node->id] != NULL)
        return SCALAR_NONE;
    // Past another check, the load could no longer stand for its own.
    bool is_checked = node->previous != NULL && node->previous->opcode == OP_CHECK_NULL;
    unsigned obstacles = EFFECT_WRITES | (is_checked ? EFFECT_THROWS : 0);
    const Node *between = node->next;
    for (int step = 0; between != selector->node; between = between->next, step++)
        if (between == NULL || step == LOAD_SEARCH_LIMIT || (node_effects(between) & obstacles) != 0)
            return SCALAR_NONE;
    return scalar;
}

bool source_would_be_memory(const Selector *selector, const Node *node) {
    Scalar scalar = absorbable_load(selector, node);
    // An SSE instruction would fault on an unaligned vector.
    return scalar != SCALAR_NONE && scalar < SCALAR_V128 && scalar_size(scalar) == scalar_size(node->type);
}

void set_source(Selector *selector, Instruction *instruction, Node *node, unsigned role) {
    if (!source_would_be_memory(selector, node)) {
        set_operand(instruction, RIGHT, value_of(selector, node), ROLE_ANYWHERE | role);
        return;
    }
    absorb_load(selector, instruction, node, role);
}

void absorb_load(Selector *selector, Instruction *instruction, Node *node, unsigned role) {
    // Whatever computes the address goes before the instruction, which is the last one added.
    Instruction **link = &machine_block(selector->machine, selector->block)->first;
    while (*link != instruction)
        link = &(*link)->next;
    selector->link = link;
    set_address(instruction, loaded_address(selector, node), role);
    selector->link = &instruction->next;
}

Mnemonic load_mnemonic(Scalar scalar) {
    static const Mnemonic mnemonics[] = {
        [SCALAR_I8] = X64_MOVSX_BYTE,  [SCALAR_U8] = X64_MOVZX_BYTE, [SCALAR_I16] = X64_MOVSX_WORD,
        [SCALAR_U16] = X64_MOVZX_WORD, [SCALAR_I32] = X64_MOV,       [SCALAR_I64] = X64_MOV,
        [SCALAR_REF] = X64_MOV,        [SCALAR_F32] = X64_MOVS,      [SCALAR_F64] = X64_MOVS,
        [SCALAR_V128] = X64_MOVUPS,    [SCALAR_V256] = X64_MOVUPS,
    };
    return mnemonics[scalar];
}

static void add_load(Selector *selector, Value *result, Scalar scalar, Address address) {
    Instruction *load = add_instruction(selector, FORM_COMPUTE, load_mnemonic(scalar), scalar_widened(scalar));
    set_address(load, address, ROLE_USE);
    set_result(load, result);
}

void select_load(Selector *selector, Node *node) {
    Scalar scalar = node->opcode == OP_CURRENT_THREAD ? SCALAR_I64 : loaded_scalar(node);
    add_load(selector, result_value(selector), scalar, loaded_address(selector, node));
}

// Stores.

static Instruction *add_store(Selector *selector, Scalar scalar, Address address) {
    Mnemonic mnemonic = scalar_uses_vector_register(scalar) ? load_mnemonic(scalar) : X64_MOV;
    Instruction *store = add_instruction(selector, FORM_MODIFY, mnemonic, scalar);
    set_address(store, address, ROLE_USE);
    return store;
}

static bool may_be_in_heap(const Node *writer, Address address) {
    return (writer->flags & NODE_NO_BARRIER) == 0 && address.kind == ADDRESS_PLAIN &&
           (address.base != NULL || address.index != NULL);
}

static void add_barrier(Selector *selector, Address address, Value *stored) {
    Instruction *barrier = add_instruction(selector, FORM_BARRIER, X64_NONE, SCALAR_REF);
    set_address(barrier, address, ROLE_USE);
    set_operand(barrier, LEFT, stored, ROLE_USE);
}

static void add_barrier_if_needed(Selector *selector, Node *writer, Address address, Node *stored) {
    if (writer->memory.scalar == SCALAR_REF && may_be_in_heap(writer, address) && !node_is_constant(stored) &&
        writer->memory.alias != ALIAS_STATIC)
        add_barrier(selector, address, value_of(selector, stored));
}

static bool loads_what_is_stored(const Selector *selector, Node *load, Node *store) {
    if (load->opcode != (store->opcode == OP_STORE ? OP_LOAD : OP_LOAD_LOCAL) ||
        load->memory.offset != store->memory.offset ||
        scalar_size(load->memory.scalar) != scalar_size(store->memory.scalar))
        return false;
    bool is_same_place = store->opcode == OP_STORE ? operand_node(load, 0) == operand_node(store, 0)
                                                   : load->memory.local == store->memory.local;
    return is_same_place && absorbable_load(selector, load) != SCALAR_NONE;
}

static bool select_update_in_place(Selector *selector, Node *store, Node *operation) {
    Mnemonic mnemonic = in_place_mnemonic(operation->opcode);
    if (mnemonic == X64_NONE || store->memory.scalar > SCALAR_I64 ||
        !can_absorb(selector, operation, operation->opcode))
        return false;
    Node *amount = operand_node(operation, 1);
    if (!loads_what_is_stored(selector, operand_node(operation, 0), store)) {
        if (!mnemonic_has(mnemonic, COMMUTES) || !loads_what_is_stored(selector, amount, store))
            return false;
        amount = operand_node(operation, 0);
    }
    Address address = loaded_address(selector, store);
    Instruction *update = add_instruction(selector, FORM_MODIFY, mnemonic, store->memory.scalar);
    set_address(update, address, ROLE_USE);
    if (is_immediate(amount))
        set_immediate(update, amount->integer);
    else
        set_operand(update, LEFT, value_of(selector, amount), ROLE_USE);
    return true;
}

void select_store(Selector *selector, Node *node) {
    Node *stored = operand_node(node, node->input_count - 1);
    Scalar scalar = node->memory.scalar;
    if (stored->opcode == OP_NARROW && scalar_size(stored->narrow_to) >= scalar_size(scalar))
        stored = operand_node(stored, 0);
    if (select_update_in_place(selector, node, stored))
        return;

    Address address = loaded_address(selector, node);
    if (node_is_constant(stored) && scalar < SCALAR_V128 && (scalar_size(scalar) <= 4 || fits_int32(stored->integer))) {
        Scalar bits = scalar == SCALAR_F32 ? SCALAR_I32 : scalar == SCALAR_F64 ? SCALAR_I64 : scalar;
        set_immediate(add_store(selector, bits, address), stored->integer);
        return;
    }
    set_operand(add_store(selector, scalar, address), LEFT, value_of(selector, stored), ROLE_USE);
    add_barrier_if_needed(selector, node, address, stored);
}

void select_atomic(Selector *selector, Node *node) {
    Scalar scalar = node->memory.scalar;
    Node *stored = operand_node(node, 1);
    Address address = address_of(selector, operand_node(node, 0), node->memory.offset);
    Value *result = result_value(selector);
    Value *old = scalar < SCALAR_I32 ? value_create(selector, SCALAR_I32) : result;
    Instruction *atomic;
    if (node->opcode == OP_COMPARE_EXCHANGE) {
        atomic = add_instruction(selector, FORM_COMPARE_EXCHANGE, X64_CMPXCHG, scalar);
        atomic->clobbers = REGISTER_BIT(RAX);
        set_hinted_operand(atomic, LEFT, zero_extended_value_of(selector, operand_node(node, 2)), ROLE_ANYWHERE, RAX);
        set_operand(atomic, RIGHT, value_of(selector, stored), ROLE_APART);
        set_hinted_operand(atomic, RESULT, old, ROLE_DEFINE, RAX);
    } else {
        atomic = add_instruction(selector, FORM_EXCHANGE, node->opcode == OP_EXCHANGE ? X64_XCHG : X64_XADD, scalar);
        set_operand(atomic, LEFT, value_of(selector, stored), ROLE_ANYWHERE);
        set_result(atomic, old);
    }
    set_address(atomic, address, ROLE_APART);
    add_barrier_if_needed(selector, node, address, stored);
    if (old != result) {
        Instruction *widen = add_instruction(selector, FORM_COMPUTE, load_mnemonic(scalar), SCALAR_I32);
        set_operand(widen, RIGHT, old, ROLE_ANYWHERE);
        set_result(widen, result);
    }
}

// Blocks.

typedef struct {
    Address destination, source;
    bool is_copy;
    Value *zero;
} BlockOperation;

static Address displaced(Address address, uint32_t offset) {
    address.displacement += (int32_t)offset;
    return address;
}

// Returns the value stored, or NULL for an immediate.
static Value *move_piece(Selector *selector, BlockOperation *block, uint32_t offset, Scalar scalar) {
    Value *piece = NULL;
    if (block->is_copy) {
        piece = value_create(selector, scalar_widened(scalar));
        add_load(selector, piece, scalar, displaced(block->source, offset));
    } else if (scalar == SCALAR_V128) {
        piece = block->zero = block->zero != NULL ? block->zero : constant_value(selector, SCALAR_V128, 0);
    }
    Instruction *store = add_store(selector, scalar, displaced(block->destination, offset));
    if (piece == NULL)
        set_immediate(store, 0);
    else
        set_operand(store, LEFT, piece, ROLE_USE);
    return piece;
}

// A block that holds references starts and ends on a multiple of 8, so no piece splits one.
static void move_range(Selector *selector, BlockOperation *block, uint32_t offset, uint32_t end) {
    static const Scalar pieces[] = {SCALAR_V128, SCALAR_I64, SCALAR_I32, SCALAR_U16, SCALAR_U8};
    for (size_t index = 0; index < COUNT_OF(pieces); index++)
        for (uint32_t size = scalar_size(pieces[index]); end - offset >= size; offset += size)
            move_piece(selector, block, offset, pieces[index]);
}

static void copy_with_barriers(Selector *selector, BlockOperation *block, const Type *type, uint32_t size) {
    uint32_t offset = 0;
    for (uint32_t index = 0; index < type->reference_count; index++) {
        uint32_t reference = type->reference_offsets[index];
        if (reference < offset)
            continue;
        move_range(selector, block, offset, reference);
        Value *copied = move_piece(selector, block, reference, SCALAR_REF);
        add_barrier(selector, displaced(block->destination, reference), copied);
        offset = reference + sizeof(void *);
    }
    move_range(selector, block, offset, size);
}

void select_block_operation(Selector *selector, Node *node) {
    const Type *type = node->block_shape.type;
    uint32_t size = node->block_shape.size, done = 0;
    BlockOperation block = {.is_copy = node->opcode == OP_COPY_BLOCK};
    Node *destination = operand_node(node, 0), *source = block.is_copy ? operand_node(node, 1) : NULL;
    block.destination = address_of(selector, destination, 0);
    bool has_barriers =
        block.is_copy && type != NULL && type->reference_count != 0 && may_be_in_heap(node, block.destination);

    if (size > LARGEST_UNROLLED_BLOCK) {
        Value *arguments[] = {value_of(selector, destination), block.is_copy ? value_of(selector, source) : NULL,
                              constant_value(selector, SCALAR_I64, size)};
        if (has_barriers) {
            add_helper_call(selector, HELPER_MOVE_WITH_REFERENCES, NULL, arguments, COUNT_OF(arguments));
            return;
        }
        Instruction *loop = add_instruction(selector, FORM_BLOCK_LOOP, X64_NONE, SCALAR_V128);
        set_operand(loop, LEFT, arguments[0], ROLE_USE);
        set_operand(loop, RIGHT, arguments[1], ROLE_USE);
        done = size - size % (2 * NARROW_VECTOR_BYTES);
        set_immediate(loop, done);
    }
    if (block.is_copy)
        block.source = address_of(selector, source, 0);
    if (has_barriers)
        copy_with_barriers(selector, &block, type, size);
    else
        move_range(selector, &block, done, size);
}

// Null checks.

// An access has often taken in the additions that made the pointer, which then needs no register.
static bool reaches_through(const Instruction *access, Node *pointer) {
    int64_t offset = access->pointer_offset;
    while (access->pointer_id != pointer->id + 1) {
        TRY(pointer->opcode == OP_ADD && is_immediate(operand_node(pointer, 1)));
        offset -= operand_node(pointer, 1)->integer;
        pointer = operand_node(pointer, 0);
    }
    return (uint64_t)offset < NULL_PAGE_SIZE;
}

// `value` is the pointer's, or NULL if nothing has asked for it.
static bool faults_on_null(const Instruction *instruction, Node *pointer, const Value *value) {
    if (instruction->form == FORM_CALL)
        return (instruction->call->kind == CALL_VIRTUAL || instruction->call->kind == CALL_DISPATCH) &&
               instruction->operands[0].value == value;
    TRY(instruction->source_is_memory && instruction->mnemonic != X64_LEA && instruction->form != FORM_BARRIER &&
        instruction->address_kind == ADDRESS_PLAIN);
    return reaches_through(instruction, pointer) ||
           (value != NULL && instruction->operands[BASE].value == value && instruction->operands[INDEX].value == NULL &&
            (uint32_t)instruction->displacement < NULL_PAGE_SIZE);
}

// Whether running the instruction before a failing null check could be noticed, or could itself go wrong.
static bool must_follow_check(const Selector *selector, const Instruction *instruction) {
    if (instruction->form == FORM_MODIFY && instruction->address_kind == ADDRESS_LOCAL)
        return selector->block->region != NULL || instruction->operands[INDEX].value != NULL;
    if (!form_has(instruction->form, FORM_IS_SILENT) || instruction->form == FORM_ACCUMULATE)
        return true;
    return instruction->source_is_memory && instruction->mnemonic != X64_LEA &&
           (instruction->operands[BASE].value != NULL || instruction->operands[INDEX].value != NULL);
}

void select_check_null(Selector *selector, Node *node) {
    Node *checked = operand_node(node, 0);
    bool is_computed = (checked->opcode == OP_ADD || checked->opcode == OP_ELEMENT_ADDRESS) &&
                       !node_is_constant(operand_node(checked, 0));
    Value *pointer = is_computed ? selector->values[checked->id] : value_of(selector, checked);
    Instruction *next = *selector->link;
    // An access at a constant address names no register, so nothing shows that it depends on this check.
    int limit = !is_computed && pointer->home == HOME_CONSTANT ? 0 : ACCESS_SEARCH_LIMIT;
    for (int step = 0; step < limit; step++, next = next->next) {
        if (faults_on_null(next, checked, pointer)) {
            // A call has one site for both the check and its return address.
            if (next->form == FORM_CALL &&
                (next->node->inline_frame != node->inline_frame || next->node->il_offset != node->il_offset))
                break;
            next->checks_null = true;
            next->node = node;
            return;
        }
        if (must_follow_check(selector, next))
            break;
    }
    pointer = value_of(selector, checked);
    Instruction *probe = add_instruction(selector, FORM_EXAMINE, X64_CMP, SCALAR_U8);
    set_address(probe, (Address){.base = pointer}, ROLE_USE);
    set_operand(probe, LEFT, pointer, ROLE_USE);
    probe->checks_null = true;
}
