// source_map.h: leads from IL to the lines of source that it was compiled from.
#pragma once

#include "image/portable_pdb.h"
#include "types/assembly.h"

typedef struct {
    const char *path;
    // Valid UTF-8. There are none if the file is missing, or is not the one that was compiled.
    TextList lines;
    bool has_changed;
} SourceFile;

// `file` is NULL where there is no position.
typedef struct {
    const SourceFile *file;
    uint32_t line, last_line; // From 1.
} SourcePosition;

// What has been read so far. All zero is empty; release the arena at the end.
typedef struct {
    Arena arena;
    struct AssemblySources *assemblies;
    const Method *last_method;
    SequencePoints last_points;
} SourceMap;

// The statement that an IL offset belongs to.
SourcePosition source_map_find(SourceMap *map, const Method *method, uint32_t il_offset);
// From the method's first statement to its last, in the file of the first.
SourcePosition source_map_extent(SourceMap *map, const Method *method);
// NULL if the text is not known.
const char *source_line_text(const SourceFile *file, uint32_t line);
