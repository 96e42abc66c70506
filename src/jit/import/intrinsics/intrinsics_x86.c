// intrinsics_x86.c: the classes of System.Runtime.Intrinsics.X86, from one table. Their IL only calls itself.
#include "jit/import/intrinsics/x86_builders.h"

#include "arch/x64/cpu.h"

// What CMPPS and its kin test.
enum { EQUAL, LESS, LESS_OR_EQUAL, UNORDERED, NOT_EQUAL, NOT_LESS, NOT_LESS_OR_EQUAL, ORDERED };

#define ROW(name, function, number, traits, ...) \
    { name, function, .mnemonics = {__VA_ARGS__}, number, traits }
#define PLAIN(name, function, number) ROW(name, function, number, 0, X64_NONE)
#define INSTRUCTION(name, ...) ROW(name, x86_instruction, NO_IMMEDIATE, 0, __VA_ARGS__)
#define SWAPPED(name, ...) ROW(name, x86_instruction, NO_IMMEDIATE, X86_SWAPS, __VA_ARGS__)
#define SCALAR(name, ...) ROW(name, x86_instruction, NO_IMMEDIATE, X86_IS_SCALAR, __VA_ARGS__)
#define PORTABLE(name, function, count) \
    { name, build_lane_operation, .operation = (function), count, 0 }
#define WITH_SCALAR(name, function, mnemonic) \
    PORTABLE(name, function, 2), SCALAR(name "Scalar", FLOAT_LANES(mnemonic, mnemonic))
#define SCALAR_COMPARISON(name, predicate, swaps) \
    ROW("CompareScalar" name, x86_instruction, predicate, X86_IS_SCALAR | (swaps), FLOAT_LANES(CMPS, CMPS))
#define COMPARISON(name, predicate, swaps)                                             \
    ROW("Compare" name, x86_instruction, predicate, swaps, FLOAT_LANES(CMPPS, CMPPD)), \
        SCALAR_COMPARISON(name, predicate, swaps)
#define FIRST_LANES(name, condition)                                        \
    PLAIN("CompareScalarOrdered" name, x86_compare_first_lanes, condition), \
        PLAIN("CompareScalarUnordered" name, x86_compare_first_lanes, condition)
#define ORDERING(name, condition, predicate, swaps)                                                     \
    PLAIN("Compare" name, build_lane_comparison, condition), SCALAR_COMPARISON(name, predicate, swaps), \
        FIRST_LANES(name, condition)
#define ROUNDING(name, mode)                                            \
    ROW(name, x86_instruction, mode, 0, FLOAT_LANES(ROUNDPS, ROUNDPD)), \
        ROW(name "Scalar", x86_instruction, mode, X86_IS_SCALAR, FLOAT_LANES(ROUNDSS, ROUNDSD))
#define FUSED(name, stem) ROW(name, x86_multiply_add, NO_IMMEDIATE, 0, FLOAT_LANES(stem##231PS, stem##231PD))
#define FUSED_WITH_SCALAR(name, stem) \
    FUSED(name, stem),                \
        ROW(name "Scalar", x86_multiply_add, NO_IMMEDIATE, X86_IS_SCALAR, FLOAT_LANES(stem##213SS, stem##213SD))
#define LANE_SHIFT(name, word, doubleword, quadword) \
    ROW(name, x86_shift, 0, X86_NO_IMMEDIATE, INTEGER_LANES(NONE, word, doubleword, quadword))
#define CONVERSIONS(name, ...)                                                    \
    ROW("ConvertToVector128" name, x86_conversion, NO_IMMEDIATE, 0, __VA_ARGS__), \
        ROW("ConvertToVector256" name, x86_conversion, NO_IMMEDIATE, 0, __VA_ARGS__)
#define BOTH_SIZES(before, after, function) \
    PLAIN(before "128" after, function, 0), PLAIN(before "256" after, function, 0)
#define TEST(name, outcome) \
    ROW(name, x86_test, outcome, 0, INTEGER_LANES(PTEST, PTEST, PTEST, PTEST), FLOAT_LANES(TESTPS, TESTPD))
#define ACCESS(name, ...) ROW(name, x86_access, 0, 0, __VA_ARGS__)
#define ON_INTEGERS(name, mnemonic, swaps) \
    ROW(name, x86_integer_instruction, 0, X86_NO_IMMEDIATE | (swaps), LANES_OF(32, mnemonic), LANES_OF(64, mnemonic))

// clang-format off
static const VectorIntrinsic x86_intrinsics[] = {
    WITH_SCALAR("Add", lanes_add, ADDS),
    WITH_SCALAR("Subtract", lanes_subtract, SUBS),
    WITH_SCALAR("Divide", lanes_divide, DIVS),
    WITH_SCALAR("Min", lanes_minimum, MINS),
    WITH_SCALAR("Max", lanes_maximum, MAXS),
    PORTABLE("AddSaturate", lanes_add_saturating, 2),
    PORTABLE("SubtractSaturate", lanes_subtract_saturating, 2),
    PORTABLE("And", lanes_and, 2),
    PORTABLE("Or", lanes_or, 2),
    PORTABLE("Xor", lanes_xor, 2),
    PORTABLE("Abs", lanes_absolute, 1),
    PORTABLE("MultiplyLow", lanes_multiply, 2),
    PORTABLE("MoveMask", lanes_sign_bits, 1),
    ROW("AndNot", x86_and_not, NO_IMMEDIATE, 0, ALL_LANES(PANDN)),
    INSTRUCTION("Multiply", [LANE_I32] = X64_PMULDQ, [LANE_U32] = X64_PMULUDQ, FLOAT_LANES(MULPS, MULPD)),
    SCALAR("MultiplyScalar", FLOAT_LANES(MULS, MULS)),
    INSTRUCTION("MultiplyHigh", [LANE_I16] = X64_PMULHW, [LANE_U16] = X64_PMULHUW),
    INSTRUCTION("MultiplyHighRoundScale", [LANE_I16] = X64_PMULHRSW),
    INSTRUCTION("MultiplyAddAdjacent", [LANE_U8] = X64_PMADDUBSW, [LANE_I16] = X64_PMADDWD),
    INSTRUCTION("Average", UNSIGNED_LANES(PAVGB, PAVGW, NONE)),
    INSTRUCTION("Sign", SIGNED_LANES(PSIGNB, PSIGNW, PSIGND)),
    INSTRUCTION("SumAbsoluteDifferences", [LANE_U8] = X64_PSADBW),
    INSTRUCTION("MultipleSumAbsoluteDifferences", [LANE_U8] = X64_MPSADBW),
    INSTRUCTION("AddSubtract", FLOAT_LANES(ADDSUBPS, ADDSUBPD)),
    INSTRUCTION("HorizontalAdd", SIGNED_LANES(NONE, PHADDW, PHADDD), FLOAT_LANES(HADDPS, HADDPD)),
    INSTRUCTION("HorizontalSubtract", SIGNED_LANES(NONE, PHSUBW, PHSUBD), FLOAT_LANES(HSUBPS, HSUBPD)),
    INSTRUCTION("HorizontalAddSaturate", [LANE_I16] = X64_PHADDSW),
    INSTRUCTION("HorizontalSubtractSaturate", [LANE_I16] = X64_PHSUBSW),
    INSTRUCTION("MinHorizontal", [LANE_U16] = X64_PHMINPOSUW),
    INSTRUCTION("DotProduct", FLOAT_LANES(DPPS, DPPD)),
    INSTRUCTION("Sqrt", FLOAT_LANES(SQRTPS, SQRTPD)),
    SCALAR("SqrtScalar", FLOAT_LANES(SQRTS, SQRTS)),
    INSTRUCTION("Reciprocal", [LANE_F32] = X64_RCPPS),
    SCALAR("ReciprocalScalar", [LANE_F32] = X64_RCPSS),
    INSTRUCTION("ReciprocalSqrt", [LANE_F32] = X64_RSQRTPS),
    SCALAR("ReciprocalSqrtScalar", [LANE_F32] = X64_RSQRTSS),
    ROUNDING("RoundCurrentDirection", 4),
    ROUNDING("RoundToNearestInteger", 8),
    ROUNDING("RoundToNegativeInfinity", 9), ROUNDING("Floor", 9),
    ROUNDING("RoundToPositiveInfinity", 10), ROUNDING("Ceiling", 10),
    ROUNDING("RoundToZero", 11),
    FUSED_WITH_SCALAR("MultiplyAdd", FMADD),
    FUSED_WITH_SCALAR("MultiplySubtract", FMSUB),
    FUSED_WITH_SCALAR("MultiplyAddNegated", FNMADD),
    FUSED_WITH_SCALAR("MultiplySubtractNegated", FNMSUB),
    FUSED("MultiplyAddSubtract", FMADDSUB),
    FUSED("MultiplySubtractAdd", FMSUBADD),

    ORDERING("Equal", CONDITION_EQUAL, EQUAL, 0),
    ORDERING("LessThan", CONDITION_LESS, LESS, 0),
    ORDERING("LessThanOrEqual", CONDITION_LESS_OR_EQUAL, LESS_OR_EQUAL, 0),
    ORDERING("GreaterThan", CONDITION_GREATER, LESS, X86_SWAPS),
    ORDERING("GreaterThanOrEqual", CONDITION_GREATER_OR_EQUAL, LESS_OR_EQUAL, X86_SWAPS),
    COMPARISON("NotEqual", NOT_EQUAL, 0), FIRST_LANES("NotEqual", CONDITION_NOT_EQUAL),
    COMPARISON("NotLessThan", NOT_LESS, 0),
    COMPARISON("NotLessThanOrEqual", NOT_LESS_OR_EQUAL, 0),
    COMPARISON("NotGreaterThan", NOT_LESS, X86_SWAPS),
    COMPARISON("NotGreaterThanOrEqual", NOT_LESS_OR_EQUAL, X86_SWAPS),
    COMPARISON("Ordered", ORDERED, 0),
    COMPARISON("Unordered", UNORDERED, 0),
    ROW("Compare", x86_compare, 0, 0, FLOAT_LANES(CMPPS, CMPPD)),
    ROW("CompareScalar", x86_compare, 0, X86_IS_SCALAR, FLOAT_LANES(CMPS, CMPS)),
    TEST("TestZ", TEST_NONE_SHARED), TEST("TestC", TEST_ALL_SHARED), TEST("TestNotZAndNotC", TEST_SOME_SHARED),

    LANE_SHIFT("ShiftLeftLogical", PSLLW, PSLLD, PSLLQ),
    LANE_SHIFT("ShiftRightLogical", PSRLW, PSRLD, PSRLQ),
    LANE_SHIFT("ShiftRightArithmetic", PSRAW, PSRAD, NONE),
    INSTRUCTION("ShiftLeftLogicalVariable", LANES_OF(32, PSLLVD), LANES_OF(64, PSLLVQ)),
    INSTRUCTION("ShiftRightLogicalVariable", LANES_OF(32, PSRLVD), LANES_OF(64, PSRLVQ)),
    INSTRUCTION("ShiftRightArithmeticVariable", LANES_OF(32, PSRAVD)),
    INSTRUCTION("ShiftLeftLogical128BitLane", ALL_LANES(PSLLDQ)),
    INSTRUCTION("ShiftRightLogical128BitLane", ALL_LANES(PSRLDQ)),
    INSTRUCTION("AlignRight", ALL_LANES(PALIGNR)),

    INSTRUCTION("Shuffle", LANES_OF(8, PSHUFB), LANES_OF(32, PSHUFD), FLOAT_LANES(SHUFPS, SHUFPD)),
    INSTRUCTION("ShuffleHigh", LANES_OF(16, PSHUFHW)),
    INSTRUCTION("ShuffleLow", LANES_OF(16, PSHUFLW)),
    INSTRUCTION("Permute", FLOAT_LANES(PERMILPS_IMMEDIATE, PERMILPD_IMMEDIATE)),
    INSTRUCTION("PermuteVar", FLOAT_LANES(PERMILPS, PERMILPD)),
    INSTRUCTION("Permute2x128", ALL_LANES(PERM2I128)),
    INSTRUCTION("Permute4x64", ALL_LANES(PERMQ)),
    SWAPPED("PermuteVar8x32", ALL_LANES(PERMD)),
    INSTRUCTION("UnpackLow", INTEGER_LANES(PUNPCKLBW, PUNPCKLWD, PUNPCKLDQ, PUNPCKLQDQ), FLOAT_LANES(UNPCKLPS, UNPCKLPD)),
    INSTRUCTION("UnpackHigh", INTEGER_LANES(PUNPCKHBW, PUNPCKHWD, PUNPCKHDQ, PUNPCKHQDQ), FLOAT_LANES(UNPCKHPS, UNPCKHPD)),
    INSTRUCTION("PackSignedSaturate", SIGNED_LANES(NONE, PACKSSWB, PACKSSDW)),
    INSTRUCTION("PackUnsignedSaturate", SIGNED_LANES(NONE, PACKUSWB, PACKUSDW)),
    INSTRUCTION("Blend", LANES_OF(16, PBLENDW), LANES_OF(32, PBLENDD), FLOAT_LANES(BLENDPS, BLENDPD)),
    ROW("BlendVariable", x86_blend_by_mask, NO_IMMEDIATE, 0,
        INTEGER_LANES(PBLENDVB, PBLENDVB, PBLENDVB, PBLENDVB), FLOAT_LANES(BLENDVPS, BLENDVPD)),
    INSTRUCTION("MoveLowToHigh", [LANE_F32] = X64_UNPCKLPD),
    SWAPPED("MoveHighToLow", [LANE_F32] = X64_UNPCKHPD),
    INSTRUCTION("MoveAndDuplicate", [LANE_F64] = X64_MOVDDUP),
    INSTRUCTION("MoveLowAndDuplicate", [LANE_F32] = X64_MOVSLDUP),
    INSTRUCTION("MoveHighAndDuplicate", [LANE_F32] = X64_MOVSHDUP),
    INSTRUCTION("DuplicateEvenIndexed", FLOAT_LANES(MOVSLDUP, MOVDDUP)),
    INSTRUCTION("DuplicateOddIndexed", [LANE_F32] = X64_MOVSHDUP),
    PLAIN("MoveScalar", x86_move_scalar, 0),
    PLAIN("Extract", x86_extract, NO_IMMEDIATE),
    ROW("Insert", x86_insert, NO_IMMEDIATE, 0, [LANE_F32] = X64_INSERTPS),
    PLAIN("ExtractVector128", x86_extract_half, NO_IMMEDIATE),
    PLAIN("InsertVector128", x86_insert_half, NO_IMMEDIATE),
    BOTH_SIZES("BroadcastScalarToVector", "", x86_broadcast),
    PLAIN("BroadcastVector128ToVector256", x86_broadcast_half, 0),

    CONVERSIONS("Int16", [LANE_I8] = X64_PMOVSXBW, [LANE_U8] = X64_PMOVZXBW),
    CONVERSIONS("Int32", SIGNED_LANES(PMOVSXBD, PMOVSXWD, NONE), UNSIGNED_LANES(PMOVZXBD, PMOVZXWD, NONE),
        FLOAT_LANES(CVTPS2DQ, CVTPD2DQ)),
    CONVERSIONS("Int32WithTruncation", FLOAT_LANES(CVTTPS2DQ, CVTTPD2DQ)),
    CONVERSIONS("Int64", SIGNED_LANES(PMOVSXBQ, PMOVSXWQ, PMOVSXDQ), UNSIGNED_LANES(PMOVZXBQ, PMOVZXWQ, PMOVZXDQ)),
    CONVERSIONS("Single", [LANE_I32] = X64_CVTDQ2PS, [LANE_F64] = X64_CVTPD2PS),
    CONVERSIONS("Double", [LANE_I32] = X64_CVTDQ2PD, [LANE_F32] = X64_CVTPS2PD),
    PLAIN("ConvertScalarToVector128Single", x86_from_number, 0),
    PLAIN("ConvertScalarToVector128Double", x86_from_number, 0),
    PLAIN("ConvertScalarToVector128Int32", build_scalar_vector, 0),
    PLAIN("ConvertScalarToVector128UInt32", build_scalar_vector, 0),
    PLAIN("ConvertScalarToVector128Int64", build_scalar_vector, 0),
    PLAIN("ConvertScalarToVector128UInt64", build_scalar_vector, 0),
    PLAIN("ConvertToInt32", x86_to_integer, true), PLAIN("ConvertToUInt32", x86_to_integer, true),
    PLAIN("ConvertToInt64", x86_to_integer, true), PLAIN("ConvertToUInt64", x86_to_integer, true),
    PLAIN("ConvertToInt32WithTruncation", x86_to_integer, false),
    PLAIN("ConvertToInt64WithTruncation", x86_to_integer, false),

    BOTH_SIZES("LoadVector", "", build_vector_load),
    BOTH_SIZES("LoadDquVector", "", build_vector_load),
    BOTH_SIZES("LoadAlignedVector", "", build_vector_load),
    BOTH_SIZES("LoadAlignedVector", "NonTemporal", build_vector_load),
    PLAIN("LoadScalarVector128", build_scalar_vector, 0),
    PLAIN("LoadAndDuplicateToVector128", x86_broadcast, 0),
    PLAIN("LoadLow", x86_load_quadword, 0), PLAIN("LoadHigh", x86_load_quadword, 1),
    PLAIN("Store", build_vector_store, 0), PLAIN("StoreAligned", build_vector_store, 0),
    PLAIN("StoreLow", x86_store_part, 0), PLAIN("StoreHigh", x86_store_part, 1),
    ROW("StoreScalar", x86_store_part, 0, X86_IS_SCALAR, X64_NONE),
    PLAIN("StoreNonTemporal", x86_store_past_cache, 0), PLAIN("StoreAlignedNonTemporal", x86_store_past_cache, 0),
    ACCESS("MaskLoad", LANES_OF(32, PMASKMOVD), LANES_OF(64, PMASKMOVQ), FLOAT_LANES(PMASKMOVD, PMASKMOVQ)),
    ACCESS("MaskStore", LANES_OF(32, PMASKMOVD_STORE), LANES_OF(64, PMASKMOVQ_STORE),
        FLOAT_LANES(PMASKMOVD_STORE, PMASKMOVQ_STORE)),
    PLAIN("MaskMove", x86_masked_store_bytes, 0),
    BOTH_SIZES("GatherVector", "", x86_gather), BOTH_SIZES("GatherMaskVector", "", x86_gather),
    ACCESS("Prefetch0", X64_PREFETCHT0), ACCESS("Prefetch1", X64_PREFETCHT1), ACCESS("Prefetch2", X64_PREFETCHT2),
    ACCESS("PrefetchNonTemporal", X64_PREFETCHNTA),
    ACCESS("LoadFence", X64_LFENCE), ACCESS("StoreFence", X64_SFENCE), ACCESS("MemoryFence", X64_MFENCE),
    ACCESS("Pause", X64_NONE),

    INSTRUCTION("Encrypt", [LANE_U8] = X64_AESENC), INSTRUCTION("EncryptLast", [LANE_U8] = X64_AESENCLAST),
    INSTRUCTION("Decrypt", [LANE_U8] = X64_AESDEC), INSTRUCTION("DecryptLast", [LANE_U8] = X64_AESDECLAST),
    INSTRUCTION("InverseMixColumns", [LANE_U8] = X64_AESIMC),
    INSTRUCTION("KeygenAssist", [LANE_U8] = X64_AESKEYGENASSIST),
    INSTRUCTION("CarrylessMultiply", LANES_OF(64, PCLMULQDQ)),

    PLAIN("PopCount", x86_count_bits, OP_POPULATION_COUNT),
    PLAIN("LeadingZeroCount", x86_count_bits, OP_LEADING_ZEROS),
    PLAIN("TrailingZeroCount", x86_count_bits, OP_TRAILING_ZEROS),
    PLAIN("BitScanForward", x86_count_bits, OP_TRAILING_ZEROS),
    PLAIN("BitScanReverse", x86_highest_bit, OP_LEADING_ZEROS),
    PLAIN("ResetLowestSetBit", x86_lowest_bit, OP_AND),
    PLAIN("GetMaskUpToLowestSetBit", x86_lowest_bit, OP_XOR),
    PLAIN("ExtractLowestSetBit", x86_lowest_bit, OP_NEGATE),
    ON_INTEGERS("BitFieldExtract", BEXTR, X86_SWAPS),
    ON_INTEGERS("ZeroHighBits", BZHI, X86_SWAPS),
    ON_INTEGERS("ParallelBitDeposit", PDEP, 0),
    ON_INTEGERS("ParallelBitExtract", PEXT, 0),
    ON_INTEGERS("Crc32", CRC32, 0),
    PLAIN("MultiplyNoFlags", x86_multiply_wide, 0),
    PLAIN("DivRem", x86_divide_wide, 0),
    {0},
};
// clang-format on

bool x86_set_is_supported(const char *name) {
    static const struct {
        char name[12];
        uint32_t features;
    } sets[] = {{"X86Base", 0},    {"Sse", 0},         {"Sse2", 0},      {"Sse3", 0},
                {"Ssse3", 0},      {"Sse41", 0},       {"Sse42", 0},     {"Popcnt", 0},
                {"Avx", CPU_AVX2}, {"Avx2", CPU_AVX2}, {"Fma", CPU_FMA}, {"Bmi1", CPU_BMI},
                {"Bmi2", CPU_BMI}, {"Lzcnt", CPU_BMI}, {"Aes", CPU_AES}, {"Pclmulqdq", CPU_AES}};
    for (size_t index = 0; index < COUNT_OF(sets); index++) {
        if (text_equals(sets[index].name, name))
            return (sets[index].features & ~cpu_features) == 0;
    }
    return false;
}

int find_x86_intrinsic(const Method *method) {
    return find_vector_intrinsic(x86_intrinsics, method->name);
}

// The method's own body chooses among all the instructions that its immediate can give.
static Node *build_for_each_immediate(const VectorCall *call) {
    enum { CASE_COUNT = UINT8_MAX + 1 };
    Importer *importer = call->importer;
    Builder *builder = call->builder;
    Block *head = builder->block, *join = block_prepare(importer, head->frequency);
    Local *result = local_create(importer->graph, NULL, WIDE_VECTOR_BYTES, NARROW_VECTOR_BYTES);
    BUILD(builder, OP_SWITCH, SCALAR_NONE, call->arguments[call->count - 1]);
    for (int32_t immediate = 0; immediate < CASE_COUNT; immediate++) {
        Block *block = block_prepare(importer, head->frequency / CASE_COUNT);
        edge_add(importer->graph, head, block);
        block_start(importer, block);
        VectorCall chosen = *call;
        chosen.arguments[call->count - 1] = build_int32(builder, immediate);
        build_store_local(builder, result, 0, call->result, call->intrinsic->build(&chosen));
        build_jump(builder, join);
    }
    block_start(importer, join);
    return build_load_local(builder, result, 0, call->result);
}

bool expand_x86_intrinsic(Expansion *expansion) {
    Importer *importer = expansion->importer;
    VectorCall call;
    CHECK(vector_call_read(expansion, &x86_intrinsics[expansion->variant], &call));
    Node *result = NULL;
    if (!x86_takes_immediate(&call) || node_is_constant(call.arguments[call.count - 1]))
        result = call.intrinsic->build(&call);
    else if (importer->method == expansion->method && importer->inlinee == NULL)
        result = build_for_each_immediate(&call);
    else if (importer->method == expansion->method)
        invalid(importer, "its immediate is not a constant");
    if (result == NULL)
        return decline(expansion);
    vector_call_finish(&call, result);
    return true;
}
