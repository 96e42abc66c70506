// vector_mnemonics.h: the rows of mnemonics.h that work on every lane of a vector.
#pragma once

#define VECTOR_MNEMONICS(X)                                                                                \
    X(PADDB, 66, 0F, 0xFC, 0, 0, 0, IS_VECTOR | COMMUTES)                                                  \
    X(PADDW, 66, 0F, 0xFD, 0, 0, 0, IS_VECTOR | COMMUTES)                                                  \
    X(PADDD, 66, 0F, 0xFE, 0, 0, 0, IS_VECTOR | COMMUTES)                                                  \
    X(PADDQ, 66, 0F, 0xD4, 0, 0, 0, IS_VECTOR | COMMUTES)                                                  \
    X(PADDSB, 66, 0F, 0xEC, 0, 0, 0, IS_VECTOR | COMMUTES)                                                 \
    X(PADDSW, 66, 0F, 0xED, 0, 0, 0, IS_VECTOR | COMMUTES)                                                 \
    X(PADDUSB, 66, 0F, 0xDC, 0, 0, 0, IS_VECTOR | COMMUTES)                                                \
    X(PADDUSW, 66, 0F, 0xDD, 0, 0, 0, IS_VECTOR | COMMUTES)                                                \
    X(PMULLW, 66, 0F, 0xD5, 0, 0, 0, IS_VECTOR | COMMUTES)                                                 \
    X(PMULHW, 66, 0F, 0xE5, 0, 0, 0, IS_VECTOR | COMMUTES)                                                 \
    X(PMULHUW, 66, 0F, 0xE4, 0, 0, 0, IS_VECTOR | COMMUTES)                                                \
    X(PMULUDQ, 66, 0F, 0xF4, 0, 0, 0, IS_VECTOR | COMMUTES)                                                \
    X(PMADDWD, 66, 0F, 0xF5, 0, 0, 0, IS_VECTOR | COMMUTES)                                                \
    X(PSADBW, 66, 0F, 0xF6, 0, 0, 0, IS_VECTOR | COMMUTES)                                                 \
    X(PAVGB, 66, 0F, 0xE0, 0, 0, 0, IS_VECTOR | COMMUTES)                                                  \
    X(PAVGW, 66, 0F, 0xE3, 0, 0, 0, IS_VECTOR | COMMUTES)                                                  \
    X(PAND, 66, 0F, 0xDB, 0, 0, 0, IS_VECTOR | COMMUTES)                                                   \
    X(POR, 66, 0F, 0xEB, 0, 0, 0, IS_VECTOR | COMMUTES)                                                    \
    X(PXOR, 66, 0F, 0xEF, 0, 0, 0, IS_VECTOR | COMMUTES)                                                   \
    X(PCMPEQB, 66, 0F, 0x74, 0, 0, 0, IS_VECTOR | COMMUTES)                                                \
    X(PCMPEQW, 66, 0F, 0x75, 0, 0, 0, IS_VECTOR | COMMUTES)                                                \
    X(PCMPEQD, 66, 0F, 0x76, 0, 0, 0, IS_VECTOR | COMMUTES)                                                \
    X(PMINUB, 66, 0F, 0xDA, 0, 0, 0, IS_VECTOR | COMMUTES)                                                 \
    X(PMAXUB, 66, 0F, 0xDE, 0, 0, 0, IS_VECTOR | COMMUTES)                                                 \
    X(PMINSW, 66, 0F, 0xEA, 0, 0, 0, IS_VECTOR | COMMUTES)                                                 \
    X(PMAXSW, 66, 0F, 0xEE, 0, 0, 0, IS_VECTOR | COMMUTES)                                                 \
    X(PMULLD, 66, 0F38, 0x40, 0, 0, 0, IS_VECTOR | COMMUTES)                                               \
    X(PMULDQ, 66, 0F38, 0x28, 0, 0, 0, IS_VECTOR | COMMUTES)                                               \
    X(PCMPEQQ, 66, 0F38, 0x29, 0, 0, 0, IS_VECTOR | COMMUTES)                                              \
    X(PMINSB, 66, 0F38, 0x38, 0, 0, 0, IS_VECTOR | COMMUTES)                                               \
    X(PMINSD, 66, 0F38, 0x39, 0, 0, 0, IS_VECTOR | COMMUTES)                                               \
    X(PMINUW, 66, 0F38, 0x3A, 0, 0, 0, IS_VECTOR | COMMUTES)                                               \
    X(PMINUD, 66, 0F38, 0x3B, 0, 0, 0, IS_VECTOR | COMMUTES)                                               \
    X(PMAXSB, 66, 0F38, 0x3C, 0, 0, 0, IS_VECTOR | COMMUTES)                                               \
    X(PMAXSD, 66, 0F38, 0x3D, 0, 0, 0, IS_VECTOR | COMMUTES)                                               \
    X(PMAXUW, 66, 0F38, 0x3E, 0, 0, 0, IS_VECTOR | COMMUTES)                                               \
    X(PMAXUD, 66, 0F38, 0x3F, 0, 0, 0, IS_VECTOR | COMMUTES)                                               \
    X(PSUBB, 66, 0F, 0xF8, 0, 0, 0, IS_VECTOR)                                                             \
    X(PSUBW, 66, 0F, 0xF9, 0, 0, 0, IS_VECTOR)                                                             \
    X(PSUBD, 66, 0F, 0xFA, 0, 0, 0, IS_VECTOR)                                                             \
    X(PSUBQ, 66, 0F, 0xFB, 0, 0, 0, IS_VECTOR)                                                             \
    X(PSUBSB, 66, 0F, 0xE8, 0, 0, 0, IS_VECTOR)                                                            \
    X(PSUBSW, 66, 0F, 0xE9, 0, 0, 0, IS_VECTOR)                                                            \
    X(PSUBUSB, 66, 0F, 0xD8, 0, 0, 0, IS_VECTOR)                                                           \
    X(PSUBUSW, 66, 0F, 0xD9, 0, 0, 0, IS_VECTOR)                                                           \
    X(PANDN, 66, 0F, 0xDF, 0, 0, 0, IS_VECTOR)                                                             \
    X(PCMPGTB, 66, 0F, 0x64, 0, 0, 0, IS_VECTOR)                                                           \
    X(PCMPGTW, 66, 0F, 0x65, 0, 0, 0, IS_VECTOR)                                                           \
    X(PCMPGTD, 66, 0F, 0x66, 0, 0, 0, IS_VECTOR)                                                           \
    X(PACKSSWB, 66, 0F, 0x63, 0, 0, 0, IS_VECTOR)                                                          \
    X(PACKUSWB, 66, 0F, 0x67, 0, 0, 0, IS_VECTOR)                                                          \
    X(PACKSSDW, 66, 0F, 0x6B, 0, 0, 0, IS_VECTOR)                                                          \
    X(PUNPCKLBW, 66, 0F, 0x60, 0, 0, 0, IS_VECTOR)                                                         \
    X(PUNPCKLWD, 66, 0F, 0x61, 0, 0, 0, IS_VECTOR)                                                         \
    X(PUNPCKLDQ, 66, 0F, 0x62, 0, 0, 0, IS_VECTOR)                                                         \
    X(PUNPCKLQDQ, 66, 0F, 0x6C, 0, 0, 0, IS_VECTOR)                                                        \
    X(PUNPCKHBW, 66, 0F, 0x68, 0, 0, 0, IS_VECTOR)                                                         \
    X(PUNPCKHWD, 66, 0F, 0x69, 0, 0, 0, IS_VECTOR)                                                         \
    X(PUNPCKHDQ, 66, 0F, 0x6A, 0, 0, 0, IS_VECTOR)                                                         \
    X(PUNPCKHQDQ, 66, 0F, 0x6D, 0, 0, 0, IS_VECTOR)                                                        \
    X(PCMPGTQ, 66, 0F38, 0x37, 0, 0, 0, IS_VECTOR)                                                         \
    X(PACKUSDW, 66, 0F38, 0x2B, 0, 0, 0, IS_VECTOR)                                                        \
    X(PSHUFB, 66, 0F38, 0x00, 0, 0, 0, IS_VECTOR | HAS_OPCODE_ZERO)                                        \
    X(PMADDUBSW, 66, 0F38, 0x04, 0, 0, 0, IS_VECTOR)                                                       \
    X(PABSB, 66, 0F38, 0x1C, 0, 0, 0, IS_VECTOR)                                                           \
    X(PABSW, 66, 0F38, 0x1D, 0, 0, 0, IS_VECTOR)                                                           \
    X(PABSD, 66, 0F38, 0x1E, 0, 0, 0, IS_VECTOR)                                                           \
    X(PMOVSXBW, 66, 0F38, 0x20, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVSXBD, 66, 0F38, 0x21, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVSXBQ, 66, 0F38, 0x22, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVSXWD, 66, 0F38, 0x23, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVSXWQ, 66, 0F38, 0x24, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVSXDQ, 66, 0F38, 0x25, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVZXBW, 66, 0F38, 0x30, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVZXBD, 66, 0F38, 0x31, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVZXBQ, 66, 0F38, 0x32, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVZXWD, 66, 0F38, 0x33, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVZXWQ, 66, 0F38, 0x34, 0, 0, 0, IS_VECTOR)                                                        \
    X(PMOVZXDQ, 66, 0F38, 0x35, 0, 0, 0, IS_VECTOR)                                                        \
    X(PSLLW, 66, 0F, 0xF1, 0, 0x71, 6, IS_VECTOR | HAS_BYTE_IMMEDIATE | SHIFTS_LANES)                      \
    X(PSLLD, 66, 0F, 0xF2, 0, 0x72, 6, IS_VECTOR | HAS_BYTE_IMMEDIATE | SHIFTS_LANES)                      \
    X(PSLLQ, 66, 0F, 0xF3, 0, 0x73, 6, IS_VECTOR | HAS_BYTE_IMMEDIATE | SHIFTS_LANES)                      \
    X(PSRLW, 66, 0F, 0xD1, 0, 0x71, 2, IS_VECTOR | HAS_BYTE_IMMEDIATE | SHIFTS_LANES)                      \
    X(PSRLD, 66, 0F, 0xD2, 0, 0x72, 2, IS_VECTOR | HAS_BYTE_IMMEDIATE | SHIFTS_LANES)                      \
    X(PSRLQ, 66, 0F, 0xD3, 0, 0x73, 2, IS_VECTOR | HAS_BYTE_IMMEDIATE | SHIFTS_LANES)                      \
    X(PSRAW, 66, 0F, 0xE1, 0, 0x71, 4, IS_VECTOR | HAS_BYTE_IMMEDIATE | SHIFTS_LANES)                      \
    X(PSRAD, 66, 0F, 0xE2, 0, 0x72, 4, IS_VECTOR | HAS_BYTE_IMMEDIATE | SHIFTS_LANES)                      \
    X(PSLLDQ, 66, 0F, 0, 0, 0x73, 7, IS_VECTOR | HAS_BYTE_IMMEDIATE | SHIFTS_LANES)                        \
    X(PSRLDQ, 66, 0F, 0, 0, 0x73, 3, IS_VECTOR | HAS_BYTE_IMMEDIATE | SHIFTS_LANES)                        \
    X(PSHUFD, 66, 0F, 0, 0, 0x70, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                       \
    X(PSHUFLW, F2, 0F, 0, 0, 0x70, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                      \
    X(PSHUFHW, F3, 0F, 0, 0, 0x70, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                      \
    X(PALIGNR, 66, 0F3A, 0, 0, 0x0F, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                    \
    X(PBLENDW, 66, 0F3A, 0, 0, 0x0E, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                    \
    X(PTEST, 66, 0F38, 0x17, 0, 0, 0, IS_VECTOR | SETS_FLAGS)                                              \
    X(PMOVMSKB, 66, 0F, 0xD7, 0, 0, 0, IS_VECTOR | NEEDS_REGISTER)                                         \
    X(MOVMSKPS, NONE, 0F, 0x50, 0, 0, 0, IS_VECTOR | NEEDS_REGISTER)                                       \
    X(MOVMSKPD, 66, 0F, 0x50, 0, 0, 0, IS_VECTOR | NEEDS_REGISTER)                                         \
    X(PEXTRB, 66, 0F3A, 0, 0, 0x14, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE | EXTRACTS)                          \
    X(PEXTRW, 66, 0F3A, 0, 0, 0x15, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE | EXTRACTS)                          \
    X(PEXTRD, 66, 0F3A, 0, 0, 0x16, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE | EXTRACTS)                          \
    X(PINSRB, 66, 0F3A, 0, 0, 0x20, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                     \
    X(PINSRW, 66, 0F, 0, 0, 0xC4, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                       \
    X(PINSRD, 66, 0F3A, 0, 0, 0x22, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                     \
    X(PBROADCASTB, 66, 0F38, 0x78, 0, 0, 0, IS_VEX_ONLY)                                                   \
    X(PBROADCASTW, 66, 0F38, 0x79, 0, 0, 0, IS_VEX_ONLY)                                                   \
    X(PBROADCASTD, 66, 0F38, 0x58, 0, 0, 0, IS_VEX_ONLY)                                                   \
    X(PBROADCASTQ, 66, 0F38, 0x59, 0, 0, 0, IS_VEX_ONLY)                                                   \
    X(PERMD, 66, 0F38, 0x36, 0, 0, 0, IS_VEX_ONLY)                                                         \
    X(PSLLVD, 66, 0F38, 0x47, 0, 0, 0, IS_VEX_ONLY)                                                        \
    X(PSRLVD, 66, 0F38, 0x45, 0, 0, 0, IS_VEX_ONLY)                                                        \
    X(PSRAVD, 66, 0F38, 0x46, 0, 0, 0, IS_VEX_ONLY)                                                        \
    X(PSLLVQ, 66, 0F38, 0x47, 0, 0, 0, IS_VEX_ONLY | IS_ALWAYS_WIDE)                                       \
    X(PSRLVQ, 66, 0F38, 0x45, 0, 0, 0, IS_VEX_ONLY | IS_ALWAYS_WIDE)                                       \
    X(PERMQ, 66, 0F3A, 0, 0, 0x00, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE | IS_ALWAYS_WIDE | HAS_OPCODE_ZERO) \
    X(PERM2I128, 66, 0F3A, 0, 0, 0x46, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE)                                \
    X(INSERTI128, 66, 0F3A, 0, 0, 0x38, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE)                               \
    X(EXTRACTI128, 66, 0F3A, 0, 0, 0x39, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE | EXTRACTS)                   \
    X(PBLENDD, 66, 0F3A, 0, 0, 0x02, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE)                                  \
    X(PBLENDVB, 66, 0F3A, 0, 0, 0x4C, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE)                                 \
    X(BLENDVPS, 66, 0F3A, 0, 0, 0x4A, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE)                                 \
    X(BLENDVPD, 66, 0F3A, 0, 0, 0x4B, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE)                                 \
    X(ADDPS, NONE, 0F, 0x58, 0, 0, 0, IS_VECTOR | COMMUTES)                                                \
    X(MULPS, NONE, 0F, 0x59, 0, 0, 0, IS_VECTOR | COMMUTES)                                                \
    X(SUBPS, NONE, 0F, 0x5C, 0, 0, 0, IS_VECTOR)                                                           \
    X(DIVPS, NONE, 0F, 0x5E, 0, 0, 0, IS_VECTOR)                                                           \
    X(MINPS, NONE, 0F, 0x5D, 0, 0, 0, IS_VECTOR)                                                           \
    X(MAXPS, NONE, 0F, 0x5F, 0, 0, 0, IS_VECTOR)                                                           \
    X(SQRTPS, NONE, 0F, 0x51, 0, 0, 0, IS_VECTOR)                                                          \
    X(CMPPS, NONE, 0F, 0, 0, 0xC2, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                      \
    X(SHUFPS, NONE, 0F, 0, 0, 0xC6, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                     \
    X(ROUNDPS, 66, 0F3A, 0, 0, 0x08, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                    \
    X(ADDPD, 66, 0F, 0x58, 0, 0, 0, IS_VECTOR | COMMUTES)                                                  \
    X(MULPD, 66, 0F, 0x59, 0, 0, 0, IS_VECTOR | COMMUTES)                                                  \
    X(SUBPD, 66, 0F, 0x5C, 0, 0, 0, IS_VECTOR)                                                             \
    X(DIVPD, 66, 0F, 0x5E, 0, 0, 0, IS_VECTOR)                                                             \
    X(MINPD, 66, 0F, 0x5D, 0, 0, 0, IS_VECTOR)                                                             \
    X(MAXPD, 66, 0F, 0x5F, 0, 0, 0, IS_VECTOR)                                                             \
    X(SQRTPD, 66, 0F, 0x51, 0, 0, 0, IS_VECTOR)                                                            \
    X(CMPPD, 66, 0F, 0, 0, 0xC2, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                        \
    X(SHUFPD, 66, 0F, 0, 0, 0xC6, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                       \
    X(ROUNDPD, 66, 0F3A, 0, 0, 0x09, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                    \
    X(CVTDQ2PS, NONE, 0F, 0x5B, 0, 0, 0, IS_VECTOR)                                                        \
    X(CVTTPS2DQ, F3, 0F, 0x5B, 0, 0, 0, IS_VECTOR)                                                         \
    X(CVTDQ2PD, F3, 0F, 0xE6, 0, 0, 0, IS_VECTOR)                                                          \
    X(CVTTPD2DQ, 66, 0F, 0xE6, 0, 0, 0, IS_VECTOR)                                                         \
    X(CVTPS2PD, NONE, 0F, 0x5A, 0, 0, 0, IS_VECTOR)                                                        \
    X(CVTPD2PS, 66, 0F, 0x5A, 0, 0, 0, IS_VECTOR)                                                          \
    X(FMADD231PS, 66, 0F38, 0xB8, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                      \
    X(FMADD231PD, 66, 0F38, 0xB8, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)                     \
    X(FMADD231SS, 66, 0F38, 0xB9, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                      \
    X(FMADD231SD, 66, 0F38, 0xB9, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)                     \
    X(PHADDW, 66, 0F38, 0x01, 0, 0, 0, IS_VECTOR)                                                          \
    X(PHADDD, 66, 0F38, 0x02, 0, 0, 0, IS_VECTOR)                                                          \
    X(PHADDSW, 66, 0F38, 0x03, 0, 0, 0, IS_VECTOR)                                                         \
    X(PHSUBW, 66, 0F38, 0x05, 0, 0, 0, IS_VECTOR)                                                          \
    X(PHSUBD, 66, 0F38, 0x06, 0, 0, 0, IS_VECTOR)                                                          \
    X(PHSUBSW, 66, 0F38, 0x07, 0, 0, 0, IS_VECTOR)                                                         \
    X(PSIGNB, 66, 0F38, 0x08, 0, 0, 0, IS_VECTOR)                                                          \
    X(PSIGNW, 66, 0F38, 0x09, 0, 0, 0, IS_VECTOR)                                                          \
    X(PSIGND, 66, 0F38, 0x0A, 0, 0, 0, IS_VECTOR)                                                          \
    X(PMULHRSW, 66, 0F38, 0x0B, 0, 0, 0, IS_VECTOR)                                                        \
    X(PHMINPOSUW, 66, 0F38, 0x41, 0, 0, 0, IS_VECTOR)                                                      \
    X(AESIMC, 66, 0F38, 0xDB, 0, 0, 0, IS_VECTOR)                                                          \
    X(AESENC, 66, 0F38, 0xDC, 0, 0, 0, IS_VECTOR)                                                          \
    X(AESENCLAST, 66, 0F38, 0xDD, 0, 0, 0, IS_VECTOR)                                                      \
    X(AESDEC, 66, 0F38, 0xDE, 0, 0, 0, IS_VECTOR)                                                          \
    X(AESDECLAST, 66, 0F38, 0xDF, 0, 0, 0, IS_VECTOR)                                                      \
    X(BLENDPS, 66, 0F3A, 0, 0, 0x0C, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                    \
    X(BLENDPD, 66, 0F3A, 0, 0, 0x0D, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                    \
    X(DPPS, 66, 0F3A, 0, 0, 0x40, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                       \
    X(DPPD, 66, 0F3A, 0, 0, 0x41, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                       \
    X(MPSADBW, 66, 0F3A, 0, 0, 0x42, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                    \
    X(PCLMULQDQ, 66, 0F3A, 0, 0, 0x44, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                                  \
    X(AESKEYGENASSIST, 66, 0F3A, 0, 0, 0xDF, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE)                            \
    X(INSERTPS, 66, 0F3A, 0, 0, 0x21, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE | NEEDS_REGISTER)                  \
    X(UNPCKLPS, NONE, 0F, 0x14, 0, 0, 0, IS_VECTOR)                                                        \
    X(UNPCKHPS, NONE, 0F, 0x15, 0, 0, 0, IS_VECTOR)                                                        \
    X(UNPCKLPD, 66, 0F, 0x14, 0, 0, 0, IS_VECTOR)                                                          \
    X(UNPCKHPD, 66, 0F, 0x15, 0, 0, 0, IS_VECTOR)                                                          \
    X(RSQRTPS, NONE, 0F, 0x52, 0, 0, 0, IS_VECTOR)                                                         \
    X(RCPPS, NONE, 0F, 0x53, 0, 0, 0, IS_VECTOR)                                                           \
    X(RSQRTSS, F3, 0F, 0x52, 0, 0, 0, IS_VECTOR)                                                           \
    X(RCPSS, F3, 0F, 0x53, 0, 0, 0, IS_VECTOR)                                                             \
    X(ADDSUBPS, F2, 0F, 0xD0, 0, 0, 0, IS_VECTOR)                                                          \
    X(ADDSUBPD, 66, 0F, 0xD0, 0, 0, 0, IS_VECTOR)                                                          \
    X(HADDPS, F2, 0F, 0x7C, 0, 0, 0, IS_VECTOR)                                                            \
    X(HADDPD, 66, 0F, 0x7C, 0, 0, 0, IS_VECTOR)                                                            \
    X(HSUBPS, F2, 0F, 0x7D, 0, 0, 0, IS_VECTOR)                                                            \
    X(HSUBPD, 66, 0F, 0x7D, 0, 0, 0, IS_VECTOR)                                                            \
    X(MOVDDUP, F2, 0F, 0x12, 0, 0, 0, IS_VECTOR)                                                           \
    X(MOVSLDUP, F3, 0F, 0x12, 0, 0, 0, IS_VECTOR)                                                          \
    X(MOVSHDUP, F3, 0F, 0x16, 0, 0, 0, IS_VECTOR)                                                          \
    X(CVTPS2DQ, 66, 0F, 0x5B, 0, 0, 0, IS_VECTOR)                                                          \
    X(CVTPD2DQ, F2, 0F, 0xE6, 0, 0, 0, IS_VECTOR)                                                          \
    X(MOVNTPS, NONE, 0F, 0, 0x2B, 0, 0, IS_VECTOR)                                                         \
    X(MASKMOVDQU, 66, 0F, 0xF7, 0, 0, 0, IS_VECTOR | NEEDS_REGISTER)                                       \
    X(PERMILPS, 66, 0F38, 0x0C, 0, 0, 0, IS_VEX_ONLY)                                                      \
    X(PERMILPD, 66, 0F38, 0x0D, 0, 0, 0, IS_VEX_ONLY)                                                      \
    X(PERMILPS_IMMEDIATE, 66, 0F3A, 0, 0, 0x04, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE)                       \
    X(PERMILPD_IMMEDIATE, 66, 0F3A, 0, 0, 0x05, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE)                       \
    X(TESTPS, 66, 0F38, 0x0E, 0, 0, 0, IS_VEX_ONLY | SETS_FLAGS)                                           \
    X(TESTPD, 66, 0F38, 0x0F, 0, 0, 0, IS_VEX_ONLY | SETS_FLAGS)                                           \
    X(PMASKMOVD, 66, 0F38, 0x8C, 0, 0, 0, IS_VEX_ONLY)                                                     \
    X(PMASKMOVQ, 66, 0F38, 0x8C, 0, 0, 0, IS_VEX_ONLY | IS_ALWAYS_WIDE)                                    \
    X(PMASKMOVD_STORE, 66, 0F38, 0x8E, 0, 0, 0, IS_VEX_ONLY)                                               \
    X(PMASKMOVQ_STORE, 66, 0F38, 0x8E, 0, 0, 0, IS_VEX_ONLY | IS_ALWAYS_WIDE)                              \
    X(PGATHERDD, 66, 0F38, 0x90, 0, 0, 0, IS_VEX_ONLY | GATHERS)                                           \
    X(PGATHERDQ, 66, 0F38, 0x90, 0, 0, 0, IS_VEX_ONLY | GATHERS | IS_ALWAYS_WIDE)                          \
    X(PGATHERQD, 66, 0F38, 0x91, 0, 0, 0, IS_VEX_ONLY | GATHERS)                                           \
    X(PGATHERQQ, 66, 0F38, 0x91, 0, 0, 0, IS_VEX_ONLY | GATHERS | IS_ALWAYS_WIDE)                          \
    X(FMADDSUB231PS, 66, 0F38, 0xB6, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                   \
    X(FMADDSUB231PD, 66, 0F38, 0xB6, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)                  \
    X(FMSUBADD231PS, 66, 0F38, 0xB7, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                   \
    X(FMSUBADD231PD, 66, 0F38, 0xB7, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)                  \
    X(FMSUB231PS, 66, 0F38, 0xBA, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                      \
    X(FMSUB231PD, 66, 0F38, 0xBA, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)                     \
    X(FNMADD231PS, 66, 0F38, 0xBC, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                     \
    X(FNMADD231PD, 66, 0F38, 0xBC, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)                    \
    X(FNMSUB231PS, 66, 0F38, 0xBE, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                     \
    X(FNMSUB231PD, 66, 0F38, 0xBE, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)                    \
    X(FMADD213SS, 66, 0F38, 0xA9, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                      \
    X(FMADD213SD, 66, 0F38, 0xA9, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)                     \
    X(FMSUB213SS, 66, 0F38, 0xAB, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                      \
    X(FMSUB213SD, 66, 0F38, 0xAB, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)                     \
    X(FNMADD213SS, 66, 0F38, 0xAD, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                     \
    X(FNMADD213SD, 66, 0F38, 0xAD, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)                    \
    X(FNMSUB213SS, 66, 0F38, 0xAF, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES)                                     \
    X(FNMSUB213SD, 66, 0F38, 0xAF, 0, 0, 0, IS_VEX_ONLY | ACCUMULATES | IS_ALWAYS_WIDE)
