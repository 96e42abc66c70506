// portable_pdb.h: the source positions in an assembly's portable PDB, which lies beside it or inside it. The format is
// that of dotnet/runtime's "Portable PDB v1.0: Format Specification".
#pragma once

#include "base/arena.h"
#include "image/image.h"

typedef struct Pdb Pdb;

typedef struct {
    uint32_t il_offset;
    uint32_t document;        // From 1.
    uint32_t line, last_line; // From 1; zero for code that the compiler made up.
} SequencePoint;

typedef LIST_OF(SequencePoint) SequencePoints;

typedef struct {
    const char *path; // As the compiler saw it.
    Blob hash;        // Of the file's bytes: SHA-1, SHA-256 or empty.
} PdbDocument;

// NULL if there is none, or it is damaged, or it belongs to another build. All results lie in the arena.
const Pdb *pdb_open(Arena *arena, const Image *image);
// Ascending. A damaged list ends early.
SequencePoints pdb_sequence_points(Arena *arena, const Pdb *pdb, uint32_t method_token);
uint32_t pdb_document_count(const Pdb *pdb);
PdbDocument pdb_document(Arena *arena, const Pdb *pdb, uint32_t document);
