// emit_moves.c: where operands are, and how values get from one place to another, singly and in parallel.
#include "jit/codegen/emitter.h"

enum { FLAGS_SEARCH_LIMIT = 8, USUAL_MOVE_COUNT = 16 };

Place addressed_place(const Emitter *emitter, const Instruction *instruction) {
    const Operand *base = &instruction->operands[BASE], *index = &instruction->operands[INDEX];
    Place place =
        at_indexed(base->value != NULL ? base->reg : NO_REGISTER, index->value != NULL ? index->reg : NO_REGISTER,
                   instruction->shift, instruction->displacement);
    if (instruction->address_kind == ADDRESS_THREAD) {
        place.kind = PLACE_THREAD;
    } else if (instruction->address_kind != ADDRESS_PLAIN) {
        place.base = RBP;
        place.displacement += instruction->address_kind == ADDRESS_LOCAL ? -emitter->locals_top : FIRST_ARGUMENT_OFFSET;
    }
    return place;
}

static bool flags_may_be_live(const Emitter *emitter) {
    const Instruction *instruction = emitter->instruction;
    for (int step = 0; instruction != NULL; instruction = instruction->next, step++) {
        if (step == FLAGS_SEARCH_LIMIT || form_has(instruction->form, FORM_READS_FLAGS))
            return true;
        if (instruction_changes_flags(instruction))
            return false;
    }
    return false;
}

Place literal_place(Emitter *emitter, Scalar type, int64_t bits) {
    uint32_t size = stack_slot_size(type);
    int64_t *words = allocate_code_data(emitter, size, size);
    for (size_t index = 0; index < size / sizeof *words; index++)
        words[index] = bits;
    return at_address(words);
}

// Of a value in a slot, or a floating or vector constant.
static Place home_place(Emitter *emitter, Value *value) {
    if (value->home == HOME_SLOT) {
        CHECK(value->slot != 0);
        return at_offset(RBP, -emitter->spill_top - value->slot);
    }
    uint32_t size = scalar_size(value->type);
    if (value->slot == 0 && value->has_distant_bits)
        value->slot = (int32_t)(intptr_t)memcpy(allocate_code_data(emitter, size, size), (void *)value->bits, size);
    if (value->slot == 0)
        value->slot = literal_place(emitter, value->type, value->bits).displacement;
    return at_offset(NO_REGISTER, value->slot);
}

void clear_vector_register(Emitter *emitter, Register reg) {
    encode_three(bytes(emitter), X64_XORPS, SCALAR_V128, reg, reg, in_register(reg));
}

void move_register(Emitter *emitter, Scalar type, Register to, Register from) {
    if (to != from)
        encode(bytes(emitter), register_is_vector(to) ? X64_MOVAPS : X64_MOV, type, to, in_register(from));
}

static Mnemonic memory_mnemonic(Scalar type) {
    return type >= SCALAR_V128 ? X64_MOVUPS : scalar_is_float(type) ? X64_MOVS : X64_MOV;
}

static void load_from_home(Emitter *emitter, Register reg, Value *value) {
    if (value->home == HOME_LOCAL_ADDRESS)
        encode(bytes(emitter), X64_LEA, SCALAR_I64, reg, at_offset(RBP, value->slot - emitter->locals_top));
    else if (value->home == HOME_SLOT || (register_is_vector(reg) && value->bits != 0))
        encode(bytes(emitter), memory_mnemonic(value->type), value->type, reg, home_place(emitter, value));
    else if (register_is_vector(reg))
        clear_vector_register(emitter, reg);
    else if (value->bits == 0 && !flags_may_be_live(emitter))
        encode(bytes(emitter), X64_XOR, SCALAR_I32, reg, in_register(reg));
    else
        encode_constant(bytes(emitter), reg, value->bits);
}

void load_operand(Emitter *emitter, Register reg, const Operand *operand) {
    if (operand->reg == NO_REGISTER)
        load_from_home(emitter, reg, operand->value);
    else
        move_register(emitter, operand->value->type, reg, operand->reg);
}

Place operand_place(Emitter *emitter, const Operand *operand) {
    Value *value = operand->value;
    if (operand->reg != NO_REGISTER)
        return in_register(operand->reg);
    if (value->home == HOME_SLOT || scalar_uses_vector_register(value->type))
        return home_place(emitter, value);
    load_from_home(emitter, SCRATCH, value);
    return in_register(SCRATCH);
}

Place source_place(Emitter *emitter, const Instruction *instruction) {
    return instruction->source_is_memory ? addressed_place(emitter, instruction)
                                         : operand_place(emitter, &instruction->operands[RIGHT]);
}

// Integers fill their whole slot, which keeps the upper half of an I32 zero there too.
static void store_register(Emitter *emitter, Scalar type, Place place, Register reg) {
    encode_to(bytes(emitter), memory_mnemonic(type), register_is_vector(reg) ? type : SCALAR_I64, place, reg);
}

void emit_move(Emitter *emitter, const Instruction *instruction) {
    const Operand *to = &instruction->operands[RESULT], *from = &instruction->operands[RIGHT];
    if (to->reg != NO_REGISTER)
        load_operand(emitter, to->reg, from);
    else
        store_register(emitter, to->value->type, home_place(emitter, to->value), from->reg);
}

// Parallel moves.

typedef struct {
    Place to, from;
    Scalar type;
    Value *remade; // If the source is a constant or the address of a local.
} Move;

typedef struct {
    Emitter *emitter;
    Move *moves;
    uint32_t count;
    Register busy_scratch; // Holds a value that was taken out of a cycle.
    Move usual[USUAL_MOVE_COUNT];
} MoveSet;

static void move_set_initialize(MoveSet *set, Emitter *emitter, uint32_t capacity) {
    set->emitter = emitter;
    set->moves = capacity <= USUAL_MOVE_COUNT ? set->usual : ARENA_ZEROED(emitter->machine->arena, Move, capacity);
    set->count = 0;
    set->busy_scratch = NO_REGISTER;
}

static bool is_same_place(Place left, Place right) {
    return memcmp(&left, &right, sizeof left) == 0;
}

static void add_move(MoveSet *set, Place to, const Operand *from) {
    Move move = {.to = to, .from = in_register(NO_REGISTER), .type = from->value->type};
    if (from->reg == NO_REGISTER && from->value->home != HOME_SLOT)
        move.remade = from->value;
    else
        move.from = operand_place(set->emitter, from);
    if (!is_same_place(move.to, move.from))
        set->moves[set->count++] = move;
}

static void copy_memory(MoveSet *set, Move move) {
    CodeBuffer *buffer = bytes(set->emitter);
    uint32_t size = stack_slot_size(move.type);
    if (set->busy_scratch == SCRATCH || (scalar_uses_vector_register(move.type) && set->busy_scratch == NO_REGISTER)) {
        Scalar type = scalar_uses_vector_register(move.type) ? move.type : SCALAR_F64;
        encode(buffer, memory_mnemonic(type), type, VECTOR_SCRATCH, move.from);
        encode_to(buffer, memory_mnemonic(type), type, move.to, VECTOR_SCRATCH);
        return;
    }
    for (uint32_t offset = 0; offset < size; offset += 8, move.from.displacement += 8, move.to.displacement += 8) {
        encode(buffer, X64_MOV, SCALAR_I64, SCRATCH, move.from);
        encode_to(buffer, X64_MOV, SCALAR_I64, move.to, SCRATCH);
    }
}

static void perform(MoveSet *set, Move move) {
    Emitter *emitter = set->emitter;
    if (move.to.kind == PLACE_REGISTER && move.from.kind == PLACE_REGISTER)
        move_register(emitter, move.type, move.to.base, move.from.base);
    else if (move.to.kind == PLACE_REGISTER)
        encode(bytes(emitter), memory_mnemonic(move.type), move.type, move.to.base, move.from);
    else if (move.from.kind == PLACE_REGISTER)
        store_register(emitter, move.type, move.to, move.from.base);
    else
        copy_memory(set, move);
}

static void remake(Emitter *emitter, Place to, Value *value) {
    if (to.kind == PLACE_REGISTER) {
        load_from_home(emitter, to.base, value);
    } else if (value->home == HOME_CONSTANT && value->type < SCALAR_V128 && fits_int32(value->bits)) {
        encode_immediate(bytes(emitter), X64_MOV, SCALAR_I64, to, (int32_t)value->bits);
    } else {
        Register scratch = scalar_uses_vector_register(value->type) ? VECTOR_SCRATCH : SCRATCH;
        load_from_home(emitter, scratch, value);
        store_register(emitter, value->type, to, scratch);
    }
}

static bool is_still_read(const Move *moves, uint32_t count, Place place) {
    for (uint32_t index = 0; index < count; index++)
        if (is_same_place(moves[index].from, place))
            return true;
    return false;
}

// Only cycles are left, in which each place is read once. Opening one lets all of it finish before the next.
static void open_cycle(MoveSet *set, Move *move) {
    set->busy_scratch = scalar_uses_vector_register(move->type) ? VECTOR_SCRATCH : SCRATCH;
    Place scratch = in_register(set->busy_scratch);
    perform(set, (Move){.to = scratch, .from = move->from, .type = move->type});
    move->from = scratch;
}

static void perform_all(MoveSet *set) {
    // Those that read nothing collect at the end, and go last.
    Move *moves = set->moves;
    uint32_t pending = 0;
    for (uint32_t index = 0; index < set->count; index++) {
        Move move = moves[index];
        if (move.remade == NULL) {
            moves[index] = moves[pending];
            moves[pending++] = move;
        }
    }
    uint32_t first_remade = pending;
    while (pending != 0) {
        uint32_t before = pending;
        for (uint32_t index = pending; index-- > 0;) {
            if (moves[index].to.base != RSP && is_still_read(moves, pending, moves[index].to))
                continue;
            perform(set, moves[index]);
            moves[index] = moves[--pending];
        }
        if (pending == before)
            open_cycle(set, &moves[0]);
    }
    for (uint32_t index = first_remade; index < set->count; index++)
        remake(set->emitter, moves[index].to, moves[index].remade);
}

void emit_parallel_move(Emitter *emitter, const Instruction *instruction) {
    MoveSet set;
    move_set_initialize(&set, emitter, instruction->operand_count / 2);
    for (uint32_t index = 0; index < instruction->operand_count; index += 2)
        if (instruction->operands[index].value != NULL)
            add_move(&set, operand_place(emitter, &instruction->operands[index]), &instruction->operands[index + 1]);
    perform_all(&set);
}

void pass_operands(Emitter *emitter, const Instruction *instruction) {
    MoveSet set;
    move_set_initialize(&set, emitter, instruction->operand_count);
    int32_t stack_offset = 0;
    for (uint32_t index = 0; index < instruction->operand_count; index++) {
        const Operand *operand = &instruction->operands[index];
        if (operand->value == NULL || operand_is(operand, ROLE_DEFINE))
            continue;
        if (operand->hint == NO_REGISTER) {
            add_move(&set, at_offset(RSP, stack_offset), operand);
            stack_offset += (int32_t)stack_slot_size(operand->value->type);
        } else if (operand->hint != operand->reg) {
            add_move(&set, in_register(operand->hint), operand);
        }
    }
    perform_all(&set);
}

void receive_operands(Emitter *emitter, const Instruction *instruction) {
    MoveSet set;
    move_set_initialize(&set, emitter, instruction->operand_count);
    for (uint32_t index = 0; index < instruction->operand_count; index++) {
        const Operand *operand = &instruction->operands[index];
        if (operand->value == NULL || !operand_is(operand, ROLE_DEFINE))
            continue;
        // A move to another register clears the upper half anyway.
        if (operand->value->needs_zero_upper_half && (operand->reg == operand->hint || operand->reg == NO_REGISTER))
            encode(bytes(emitter), X64_MOV, SCALAR_I32, operand->hint, in_register(operand->hint));
        if (operand->reg != operand->hint)
            add_move(&set, operand_place(emitter, operand), &(Operand){.value = operand->value, .reg = operand->hint});
    }
    perform_all(&set);
}
