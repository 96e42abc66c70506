// il.h: the IL instruction set (ECMA-335 III), and the layout of a method body (II.25.4).
#pragma once

#include "image/image.h"

// Columns: name, bytes.
#define IL_OPERANDS(X) \
    X(NONE, 0)         \
    X(I8, 1)           \
    X(U8, 1)           \
    X(U16, 2)          \
    X(I32, 4)          \
    X(I64, 8)          \
    X(R32, 4)          \
    X(R64, 8)          \
    X(SHORT_BRANCH, 1) \
    X(BRANCH, 4)       \
    X(SWITCH, 4)       \
    X(TYPE, 4)         \
    X(METHOD, 4)       \
    X(FIELD, 4)        \
    X(STRING, 4)       \
    X(SIGNATURE, 4)    \
    X(TOKEN, 4)

#define AS_ENUM(name, bytes) IL_OPERAND_##name,
typedef enum { IL_OPERANDS(AS_ENUM) } IlOperand;
#undef AS_ENUM

// Columns: name, value (0x100 plus the second byte for a two-byte opcode), text, operand.
#define IL_OPCODES(X)                               \
    X(NOP, 0x00, "nop", NONE)                       \
    X(BREAK, 0x01, "break", NONE)                   \
    X(LDARG_0, 0x02, "ldarg.0", NONE)               \
    X(LDARG_1, 0x03, "ldarg.1", NONE)               \
    X(LDARG_2, 0x04, "ldarg.2", NONE)               \
    X(LDARG_3, 0x05, "ldarg.3", NONE)               \
    X(LDLOC_0, 0x06, "ldloc.0", NONE)               \
    X(LDLOC_1, 0x07, "ldloc.1", NONE)               \
    X(LDLOC_2, 0x08, "ldloc.2", NONE)               \
    X(LDLOC_3, 0x09, "ldloc.3", NONE)               \
    X(STLOC_0, 0x0A, "stloc.0", NONE)               \
    X(STLOC_1, 0x0B, "stloc.1", NONE)               \
    X(STLOC_2, 0x0C, "stloc.2", NONE)               \
    X(STLOC_3, 0x0D, "stloc.3", NONE)               \
    X(LDARG_S, 0x0E, "ldarg.s", U8)                 \
    X(LDARGA_S, 0x0F, "ldarga.s", U8)               \
    X(STARG_S, 0x10, "starg.s", U8)                 \
    X(LDLOC_S, 0x11, "ldloc.s", U8)                 \
    X(LDLOCA_S, 0x12, "ldloca.s", U8)               \
    X(STLOC_S, 0x13, "stloc.s", U8)                 \
    X(LDNULL, 0x14, "ldnull", NONE)                 \
    X(LDC_I4_M1, 0x15, "ldc.i4.m1", NONE)           \
    X(LDC_I4_0, 0x16, "ldc.i4.0", NONE)             \
    X(LDC_I4_1, 0x17, "ldc.i4.1", NONE)             \
    X(LDC_I4_2, 0x18, "ldc.i4.2", NONE)             \
    X(LDC_I4_3, 0x19, "ldc.i4.3", NONE)             \
    X(LDC_I4_4, 0x1A, "ldc.i4.4", NONE)             \
    X(LDC_I4_5, 0x1B, "ldc.i4.5", NONE)             \
    X(LDC_I4_6, 0x1C, "ldc.i4.6", NONE)             \
    X(LDC_I4_7, 0x1D, "ldc.i4.7", NONE)             \
    X(LDC_I4_8, 0x1E, "ldc.i4.8", NONE)             \
    X(LDC_I4_S, 0x1F, "ldc.i4.s", I8)               \
    X(LDC_I4, 0x20, "ldc.i4", I32)                  \
    X(LDC_I8, 0x21, "ldc.i8", I64)                  \
    X(LDC_R4, 0x22, "ldc.r4", R32)                  \
    X(LDC_R8, 0x23, "ldc.r8", R64)                  \
    X(DUP, 0x25, "dup", NONE)                       \
    X(POP, 0x26, "pop", NONE)                       \
    X(JMP, 0x27, "jmp", METHOD)                     \
    X(CALL, 0x28, "call", METHOD)                   \
    X(CALLI, 0x29, "calli", SIGNATURE)              \
    X(RET, 0x2A, "ret", NONE)                       \
    X(BR_S, 0x2B, "br.s", SHORT_BRANCH)             \
    X(BRFALSE_S, 0x2C, "brfalse.s", SHORT_BRANCH)   \
    X(BRTRUE_S, 0x2D, "brtrue.s", SHORT_BRANCH)     \
    X(BEQ_S, 0x2E, "beq.s", SHORT_BRANCH)           \
    X(BGE_S, 0x2F, "bge.s", SHORT_BRANCH)           \
    X(BGT_S, 0x30, "bgt.s", SHORT_BRANCH)           \
    X(BLE_S, 0x31, "ble.s", SHORT_BRANCH)           \
    X(BLT_S, 0x32, "blt.s", SHORT_BRANCH)           \
    X(BNE_UN_S, 0x33, "bne.un.s", SHORT_BRANCH)     \
    X(BGE_UN_S, 0x34, "bge.un.s", SHORT_BRANCH)     \
    X(BGT_UN_S, 0x35, "bgt.un.s", SHORT_BRANCH)     \
    X(BLE_UN_S, 0x36, "ble.un.s", SHORT_BRANCH)     \
    X(BLT_UN_S, 0x37, "blt.un.s", SHORT_BRANCH)     \
    X(BR, 0x38, "br", BRANCH)                       \
    X(BRFALSE, 0x39, "brfalse", BRANCH)             \
    X(BRTRUE, 0x3A, "brtrue", BRANCH)               \
    X(BEQ, 0x3B, "beq", BRANCH)                     \
    X(BGE, 0x3C, "bge", BRANCH)                     \
    X(BGT, 0x3D, "bgt", BRANCH)                     \
    X(BLE, 0x3E, "ble", BRANCH)                     \
    X(BLT, 0x3F, "blt", BRANCH)                     \
    X(BNE_UN, 0x40, "bne.un", BRANCH)               \
    X(BGE_UN, 0x41, "bge.un", BRANCH)               \
    X(BGT_UN, 0x42, "bgt.un", BRANCH)               \
    X(BLE_UN, 0x43, "ble.un", BRANCH)               \
    X(BLT_UN, 0x44, "blt.un", BRANCH)               \
    X(SWITCH, 0x45, "switch", SWITCH)               \
    X(LDIND_I1, 0x46, "ldind.i1", NONE)             \
    X(LDIND_U1, 0x47, "ldind.u1", NONE)             \
    X(LDIND_I2, 0x48, "ldind.i2", NONE)             \
    X(LDIND_U2, 0x49, "ldind.u2", NONE)             \
    X(LDIND_I4, 0x4A, "ldind.i4", NONE)             \
    X(LDIND_U4, 0x4B, "ldind.u4", NONE)             \
    X(LDIND_I8, 0x4C, "ldind.i8", NONE)             \
    X(LDIND_I, 0x4D, "ldind.i", NONE)               \
    X(LDIND_R4, 0x4E, "ldind.r4", NONE)             \
    X(LDIND_R8, 0x4F, "ldind.r8", NONE)             \
    X(LDIND_REF, 0x50, "ldind.ref", NONE)           \
    X(STIND_REF, 0x51, "stind.ref", NONE)           \
    X(STIND_I1, 0x52, "stind.i1", NONE)             \
    X(STIND_I2, 0x53, "stind.i2", NONE)             \
    X(STIND_I4, 0x54, "stind.i4", NONE)             \
    X(STIND_I8, 0x55, "stind.i8", NONE)             \
    X(STIND_R4, 0x56, "stind.r4", NONE)             \
    X(STIND_R8, 0x57, "stind.r8", NONE)             \
    X(ADD, 0x58, "add", NONE)                       \
    X(SUB, 0x59, "sub", NONE)                       \
    X(MUL, 0x5A, "mul", NONE)                       \
    X(DIV, 0x5B, "div", NONE)                       \
    X(DIV_UN, 0x5C, "div.un", NONE)                 \
    X(REM, 0x5D, "rem", NONE)                       \
    X(REM_UN, 0x5E, "rem.un", NONE)                 \
    X(AND, 0x5F, "and", NONE)                       \
    X(OR, 0x60, "or", NONE)                         \
    X(XOR, 0x61, "xor", NONE)                       \
    X(SHL, 0x62, "shl", NONE)                       \
    X(SHR, 0x63, "shr", NONE)                       \
    X(SHR_UN, 0x64, "shr.un", NONE)                 \
    X(NEG, 0x65, "neg", NONE)                       \
    X(NOT, 0x66, "not", NONE)                       \
    X(CONV_I1, 0x67, "conv.i1", NONE)               \
    X(CONV_I2, 0x68, "conv.i2", NONE)               \
    X(CONV_I4, 0x69, "conv.i4", NONE)               \
    X(CONV_I8, 0x6A, "conv.i8", NONE)               \
    X(CONV_R4, 0x6B, "conv.r4", NONE)               \
    X(CONV_R8, 0x6C, "conv.r8", NONE)               \
    X(CONV_U4, 0x6D, "conv.u4", NONE)               \
    X(CONV_U8, 0x6E, "conv.u8", NONE)               \
    X(CALLVIRT, 0x6F, "callvirt", METHOD)           \
    X(CPOBJ, 0x70, "cpobj", TYPE)                   \
    X(LDOBJ, 0x71, "ldobj", TYPE)                   \
    X(LDSTR, 0x72, "ldstr", STRING)                 \
    X(NEWOBJ, 0x73, "newobj", METHOD)               \
    X(CASTCLASS, 0x74, "castclass", TYPE)           \
    X(ISINST, 0x75, "isinst", TYPE)                 \
    X(CONV_R_UN, 0x76, "conv.r.un", NONE)           \
    X(UNBOX, 0x79, "unbox", TYPE)                   \
    X(THROW, 0x7A, "throw", NONE)                   \
    X(LDFLD, 0x7B, "ldfld", FIELD)                  \
    X(LDFLDA, 0x7C, "ldflda", FIELD)                \
    X(STFLD, 0x7D, "stfld", FIELD)                  \
    X(LDSFLD, 0x7E, "ldsfld", FIELD)                \
    X(LDSFLDA, 0x7F, "ldsflda", FIELD)              \
    X(STSFLD, 0x80, "stsfld", FIELD)                \
    X(STOBJ, 0x81, "stobj", TYPE)                   \
    X(CONV_OVF_I1_UN, 0x82, "conv.ovf.i1.un", NONE) \
    X(CONV_OVF_I2_UN, 0x83, "conv.ovf.i2.un", NONE) \
    X(CONV_OVF_I4_UN, 0x84, "conv.ovf.i4.un", NONE) \
    X(CONV_OVF_I8_UN, 0x85, "conv.ovf.i8.un", NONE) \
    X(CONV_OVF_U1_UN, 0x86, "conv.ovf.u1.un", NONE) \
    X(CONV_OVF_U2_UN, 0x87, "conv.ovf.u2.un", NONE) \
    X(CONV_OVF_U4_UN, 0x88, "conv.ovf.u4.un", NONE) \
    X(CONV_OVF_U8_UN, 0x89, "conv.ovf.u8.un", NONE) \
    X(CONV_OVF_I_UN, 0x8A, "conv.ovf.i.un", NONE)   \
    X(CONV_OVF_U_UN, 0x8B, "conv.ovf.u.un", NONE)   \
    X(BOX, 0x8C, "box", TYPE)                       \
    X(NEWARR, 0x8D, "newarr", TYPE)                 \
    X(LDLEN, 0x8E, "ldlen", NONE)                   \
    X(LDELEMA, 0x8F, "ldelema", TYPE)               \
    X(LDELEM_I1, 0x90, "ldelem.i1", NONE)           \
    X(LDELEM_U1, 0x91, "ldelem.u1", NONE)           \
    X(LDELEM_I2, 0x92, "ldelem.i2", NONE)           \
    X(LDELEM_U2, 0x93, "ldelem.u2", NONE)           \
    X(LDELEM_I4, 0x94, "ldelem.i4", NONE)           \
    X(LDELEM_U4, 0x95, "ldelem.u4", NONE)           \
    X(LDELEM_I8, 0x96, "ldelem.i8", NONE)           \
    X(LDELEM_I, 0x97, "ldelem.i", NONE)             \
    X(LDELEM_R4, 0x98, "ldelem.r4", NONE)           \
    X(LDELEM_R8, 0x99, "ldelem.r8", NONE)           \
    X(LDELEM_REF, 0x9A, "ldelem.ref", NONE)         \
    X(STELEM_I, 0x9B, "stelem.i", NONE)             \
    X(STELEM_I1, 0x9C, "stelem.i1", NONE)           \
    X(STELEM_I2, 0x9D, "stelem.i2", NONE)           \
    X(STELEM_I4, 0x9E, "stelem.i4", NONE)           \
    X(STELEM_I8, 0x9F, "stelem.i8", NONE)           \
    X(STELEM_R4, 0xA0, "stelem.r4", NONE)           \
    X(STELEM_R8, 0xA1, "stelem.r8", NONE)           \
    X(STELEM_REF, 0xA2, "stelem.ref", NONE)         \
    X(LDELEM, 0xA3, "ldelem", TYPE)                 \
    X(STELEM, 0xA4, "stelem", TYPE)                 \
    X(UNBOX_ANY, 0xA5, "unbox.any", TYPE)           \
    X(CONV_OVF_I1, 0xB3, "conv.ovf.i1", NONE)       \
    X(CONV_OVF_U1, 0xB4, "conv.ovf.u1", NONE)       \
    X(CONV_OVF_I2, 0xB5, "conv.ovf.i2", NONE)       \
    X(CONV_OVF_U2, 0xB6, "conv.ovf.u2", NONE)       \
    X(CONV_OVF_I4, 0xB7, "conv.ovf.i4", NONE)       \
    X(CONV_OVF_U4, 0xB8, "conv.ovf.u4", NONE)       \
    X(CONV_OVF_I8, 0xB9, "conv.ovf.i8", NONE)       \
    X(CONV_OVF_U8, 0xBA, "conv.ovf.u8", NONE)       \
    X(REFANYVAL, 0xC2, "refanyval", TYPE)           \
    X(CKFINITE, 0xC3, "ckfinite", NONE)             \
    X(MKREFANY, 0xC6, "mkrefany", TYPE)             \
    X(LDTOKEN, 0xD0, "ldtoken", TOKEN)              \
    X(CONV_U2, 0xD1, "conv.u2", NONE)               \
    X(CONV_U1, 0xD2, "conv.u1", NONE)               \
    X(CONV_I, 0xD3, "conv.i", NONE)                 \
    X(CONV_OVF_I, 0xD4, "conv.ovf.i", NONE)         \
    X(CONV_OVF_U, 0xD5, "conv.ovf.u", NONE)         \
    X(ADD_OVF, 0xD6, "add.ovf", NONE)               \
    X(ADD_OVF_UN, 0xD7, "add.ovf.un", NONE)         \
    X(MUL_OVF, 0xD8, "mul.ovf", NONE)               \
    X(MUL_OVF_UN, 0xD9, "mul.ovf.un", NONE)         \
    X(SUB_OVF, 0xDA, "sub.ovf", NONE)               \
    X(SUB_OVF_UN, 0xDB, "sub.ovf.un", NONE)         \
    X(ENDFINALLY, 0xDC, "endfinally", NONE)         \
    X(LEAVE, 0xDD, "leave", BRANCH)                 \
    X(LEAVE_S, 0xDE, "leave.s", SHORT_BRANCH)       \
    X(STIND_I, 0xDF, "stind.i", NONE)               \
    X(CONV_U, 0xE0, "conv.u", NONE)                 \
    X(ARGLIST, 0x100, "arglist", NONE)              \
    X(CEQ, 0x101, "ceq", NONE)                      \
    X(CGT, 0x102, "cgt", NONE)                      \
    X(CGT_UN, 0x103, "cgt.un", NONE)                \
    X(CLT, 0x104, "clt", NONE)                      \
    X(CLT_UN, 0x105, "clt.un", NONE)                \
    X(LDFTN, 0x106, "ldftn", METHOD)                \
    X(LDVIRTFTN, 0x107, "ldvirtftn", METHOD)        \
    X(LDARG, 0x109, "ldarg", U16)                   \
    X(LDARGA, 0x10A, "ldarga", U16)                 \
    X(STARG, 0x10B, "starg", U16)                   \
    X(LDLOC, 0x10C, "ldloc", U16)                   \
    X(LDLOCA, 0x10D, "ldloca", U16)                 \
    X(STLOC, 0x10E, "stloc", U16)                   \
    X(LOCALLOC, 0x10F, "localloc", NONE)            \
    X(ENDFILTER, 0x111, "endfilter", NONE)          \
    X(UNALIGNED, 0x112, "unaligned.", U8)           \
    X(VOLATILE, 0x113, "volatile.", NONE)           \
    X(TAIL, 0x114, "tail.", NONE)                   \
    X(INITOBJ, 0x115, "initobj", TYPE)              \
    X(CONSTRAINED, 0x116, "constrained.", TYPE)     \
    X(CPBLK, 0x117, "cpblk", NONE)                  \
    X(INITBLK, 0x118, "initblk", NONE)              \
    X(NO, 0x119, "no.", U8)                         \
    X(RETHROW, 0x11A, "rethrow", NONE)              \
    X(SIZEOF, 0x11C, "sizeof", TYPE)                \
    X(REFANYTYPE, 0x11D, "refanytype", NONE)        \
    X(READONLY, 0x11E, "readonly.", NONE)

#define AS_ENUM(name, value, text, operand) IL_##name = (value),
typedef enum { IL_OPCODES(AS_ENUM) IL_OPCODE_LIMIT } IlOpcode;
#undef AS_ENUM

typedef struct {
    IlOpcode opcode;
    uint32_t offset, next;
    // A constant, an index, a token, a branch's absolute target or a switch's count of targets; 0 if there is none.
    int64_t operand;
    double real; // Of ldc.r4 and ldc.r8, whose `operand` holds the constant's bits.
} IlInstruction;

// Decodes the instruction at `offset`. Every target of a branch or switch is checked to lie inside the IL.
MUST_USE bool il_decode(const uint8_t *il, uint32_t size, uint32_t offset, IlInstruction *result, Error *error);

static inline uint32_t il_switch_target(const uint8_t *il, const IlInstruction *instruction, uint32_t index) {
    return instruction->next + load_u32(il + instruction->offset + 5 + (size_t)index * 4);
}

const char *il_opcode_text(IlOpcode opcode);
IlOperand il_opcode_operand(IlOpcode opcode);

typedef enum { CLAUSE_CATCH = 0, CLAUSE_FILTER = 1, CLAUSE_FINALLY = 2, CLAUSE_FAULT = 4 } ClauseKind;

// Ranges are half-open and lie inside the IL. Inner clauses come first.
typedef struct {
    ClauseKind kind;
    uint32_t try_start, try_end, handler_start, handler_end;
    uint32_t filter_start;
    uint32_t catch_token;
} Clause;

typedef struct {
    const uint8_t *il;
    uint32_t il_size;
    uint32_t maximum_stack;
    uint32_t locals_token; // A StandAloneSig, or 0.
    bool zeroes_locals;
    bool has_fat_clauses;
    uint32_t clause_count;
    const uint8_t *clauses;
} IlHeader;

// Reads the body at a MethodDef row's RVA.
MUST_USE bool il_read_header(const Image *image, uint32_t rva, IlHeader *result, Error *error);
// Reads a section of exception clauses into a header whose `il_size` is set.
MUST_USE bool il_read_clause_section(Blob section, IlHeader *header, Error *error);
MUST_USE bool il_read_clause(const IlHeader *header, uint32_t index, Clause *result, Error *error);
