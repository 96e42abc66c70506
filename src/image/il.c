#include "image/il.h"

enum {
    TWO_BYTE_PREFIX = 0xFE,

    HEADER_FORMAT_MASK = 0x03,
    HEADER_TINY = 0x02,
    HEADER_FAT = 0x03,
    HEADER_HAS_SECTIONS = 0x08,
    HEADER_ZEROES_LOCALS = 0x10,
    FAT_HEADER_SIZE = 12,
    TINY_MAXIMUM_STACK = 8,

    SECTION_HEADER_SIZE = 4,
    SECTION_CLAUSES = 0x01,
    SECTION_FAT = 0x40,
    SMALL_CLAUSE_SIZE = 12,
    FAT_CLAUSE_SIZE = 24,
    CLAUSE_KIND_MASK = 0x07,
};

#define AS_SIZE(name, bytes) OPERAND_BYTES_##name = (bytes),
enum { IL_OPERANDS(AS_SIZE) };
#undef AS_SIZE

// A length of zero marks a value that is no opcode. Texts are held in place, so the table needs no relocation.
typedef struct {
    uint8_t length, operand;
    char text[16];
} OpcodeInfo;

#define AS_INFO(name, value, text, operand) \
    [value] = {((value) > 0xFF ? 2 : 1) + OPERAND_BYTES_##operand, IL_OPERAND_##operand, text},
static const OpcodeInfo opcodes[IL_OPCODE_LIMIT] = {IL_OPCODES(AS_INFO)};
#undef AS_INFO

const char *il_opcode_text(IlOpcode opcode) {
    return opcodes[opcode].text;
}

IlOperand il_opcode_operand(IlOpcode opcode) {
    return opcodes[opcode].operand;
}

static bool refuse_instruction(uint32_t offset, const char *fault, Error *error) {
    return error_set(error, ERROR_INVALID_PROGRAM, "The instruction at IL offset 0x%x %s.", offset, fault);
}

static bool check_target(const IlInstruction *instruction, int64_t target, uint32_t size, Error *error) {
    return (uint64_t)target < size || refuse_instruction(instruction->offset, "branches out of the method", error);
}

static bool decode_switch(const uint8_t *il, uint32_t size, IlInstruction *instruction, Error *error) {
    uint32_t count = load_u32(il + instruction->offset + 1);
    if (count > (size - instruction->next) / 4)
        return refuse_instruction(instruction->offset, "is cut short", error);
    instruction->operand = count;
    instruction->next += count * 4;
    for (uint32_t index = 0; index < count; index++)
        TRY(check_target(instruction, il_switch_target(il, instruction, index), size, error));
    return true;
}

bool il_decode(const uint8_t *il, uint32_t size, uint32_t offset, IlInstruction *result, Error *error) {
    if (UNLIKELY(offset >= size))
        return refuse_instruction(offset, "lies past the end of the method", error);
    const uint8_t *bytes = il + offset;
    uint32_t opcode = *bytes++;
    if (opcode == TWO_BYTE_PREFIX && offset + 1 < size)
        opcode = 0x100 + *bytes++;
    if (UNLIKELY(opcode >= IL_OPCODE_LIMIT || opcodes[opcode].length == 0))
        return refuse_instruction(offset, "has no valid opcode", error);
    if (UNLIKELY(opcodes[opcode].length > size - offset))
        return refuse_instruction(offset, "is cut short", error);
    *result = (IlInstruction){.opcode = opcode, .offset = offset, .next = offset + opcodes[opcode].length};

    float single;
    switch ((IlOperand)opcodes[opcode].operand) {
    case IL_OPERAND_NONE:
        return true;
    case IL_OPERAND_I8:
        result->operand = (int64_t)(int8_t)*bytes;
        return true;
    case IL_OPERAND_U8:
        result->operand = *bytes;
        return true;
    case IL_OPERAND_U16:
        result->operand = load_u16(bytes);
        return true;
    case IL_OPERAND_I32:
        result->operand = (int32_t)load_u32(bytes);
        return true;
    case IL_OPERAND_R32:
        memcpy(&single, bytes, sizeof single);
        result->real = single;
        result->operand = load_u32(bytes);
        return true;
    case IL_OPERAND_R64:
        memcpy(&result->real, bytes, sizeof result->real);
        // fall through
    case IL_OPERAND_I64:
        result->operand = (int64_t)load_u64(bytes);
        return true;
    case IL_OPERAND_SHORT_BRANCH:
        result->operand = (int64_t)result->next + (int8_t)*bytes;
        return check_target(result, result->operand, size, error);
    case IL_OPERAND_BRANCH:
        result->operand = (int64_t)result->next + (int32_t)load_u32(bytes);
        return check_target(result, result->operand, size, error);
    case IL_OPERAND_SWITCH:
        return decode_switch(il, size, result, error);
    default:
        result->operand = load_u32(bytes);
        return true;
    }
}

static bool refuse_body(Error *error) {
    return error_set(error, ERROR_BAD_IMAGE, "Bad IL range.");
}

bool il_read_clause_section(Blob section, IlHeader *header, Error *error) {
    if (section.size < SECTION_HEADER_SIZE)
        return refuse_body(error);
    if ((section.bytes[0] & SECTION_CLAUSES) == 0)
        return true;
    header->has_fat_clauses = (section.bytes[0] & SECTION_FAT) != 0;
    uint32_t size = header->has_fat_clauses ? load_u32(section.bytes) >> 8 : section.bytes[1];
    uint32_t clause_size = header->has_fat_clauses ? FAT_CLAUSE_SIZE : SMALL_CLAUSE_SIZE;
    // Compilers differ on whether the size counts the section's header; dividing serves both.
    header->clause_count = size / clause_size;
    header->clauses = section.bytes + SECTION_HEADER_SIZE;
    return header->clause_count * clause_size <= section.size - SECTION_HEADER_SIZE || refuse_body(error);
}

bool il_read_header(const Image *image, uint32_t rva, IlHeader *result, Error *error) {
    Blob body = image_at(image, rva);
    if (body.size != 0 && (body.bytes[0] & HEADER_FORMAT_MASK) == HEADER_TINY) {
        *result = (IlHeader){.il = body.bytes + 1, .il_size = body.bytes[0] >> 2, .maximum_stack = TINY_MAXIMUM_STACK};
        return result->il_size < body.size || refuse_body(error);
    }
    if (body.size < FAT_HEADER_SIZE || (body.bytes[0] & HEADER_FORMAT_MASK) != HEADER_FAT)
        return refuse_body(error);
    uint32_t header_size = (uint32_t)(body.bytes[1] >> 4) * 4;
    uint64_t end = (uint64_t)header_size + load_u32(body.bytes + 4);
    if (header_size < FAT_HEADER_SIZE || end > body.size)
        return refuse_body(error);
    *result = (IlHeader){.il = body.bytes + header_size,
                         .il_size = load_u32(body.bytes + 4),
                         .maximum_stack = load_u16(body.bytes + 2),
                         .locals_token = load_u32(body.bytes + 8),
                         .zeroes_locals = (body.bytes[0] & HEADER_ZEROES_LOCALS) != 0};
    if ((body.bytes[0] & HEADER_HAS_SECTIONS) == 0)
        return true;
    uint64_t start = MINIMUM(align_up(rva + end, 4) - rva, body.size);
    return il_read_clause_section((Blob){body.bytes + start, body.size - (uint32_t)start}, result, error);
}

static bool is_inside(uint32_t start, uint32_t end, uint32_t size) {
    return start <= end && end <= size;
}

bool il_read_clause(const IlHeader *header, uint32_t index, Clause *result, Error *error) {
    Clause clause;
    uint32_t extra;
    if (header->has_fat_clauses) {
        const uint8_t *bytes = header->clauses + (size_t)index * FAT_CLAUSE_SIZE;
        clause = (Clause){.try_start = load_u32(bytes + 4), .handler_start = load_u32(bytes + 12)};
        clause.kind = bytes[0] & CLAUSE_KIND_MASK;
        clause.try_end = clause.try_start + load_u32(bytes + 8);
        clause.handler_end = clause.handler_start + load_u32(bytes + 16);
        extra = load_u32(bytes + 20);
    } else {
        const uint8_t *bytes = header->clauses + (size_t)index * SMALL_CLAUSE_SIZE;
        clause = (Clause){.try_start = load_u16(bytes + 2), .handler_start = load_u16(bytes + 5)};
        clause.kind = bytes[0] & CLAUSE_KIND_MASK;
        clause.try_end = clause.try_start + bytes[4];
        clause.handler_end = clause.handler_start + bytes[7];
        extra = load_u32(bytes + 8);
    }
    clause.filter_start = clause.kind == CLAUSE_FILTER ? extra : 0;
    clause.catch_token = clause.kind == CLAUSE_CATCH ? extra : 0;

    bool has_one_kind = (clause.kind & (clause.kind - 1)) == 0;
    if (!has_one_kind || !is_inside(clause.try_start, clause.try_end, header->il_size) ||
        !is_inside(clause.handler_start, clause.handler_end, header->il_size) || clause.filter_start >= header->il_size)
        return error_set(error, ERROR_INVALID_PROGRAM, "Exception clause %u is not valid.", index);
    *result = clause;
    return true;
}
