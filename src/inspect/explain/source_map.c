#include "inspect/explain/source_map.h"

#include "base/file.h"
#include "base/utf.h"

#include <sha1.h>
#include <sha2.h>

typedef struct AssemblySources {
    struct AssemblySources *next;
    const Assembly *assembly;
    const Pdb *pdb;
    SourceFile **files; // By document.
} AssemblySources;

static AssemblySources *sources_of(SourceMap *map, const Assembly *assembly) {
    AssemblySources *sources = map->assemblies;
    while (sources != NULL && sources->assembly != assembly)
        sources = sources->next;
    if (sources != NULL)
        return sources;
    const Pdb *pdb = pdb_open(&map->arena, assembly->image);
    sources = ARENA_NEW(&map->arena, AssemblySources);
    *sources =
        (AssemblySources){map->assemblies, assembly, pdb,
                          ARENA_ZEROED(&map->arena, SourceFile *, pdb == NULL ? 0 : pdb_document_count(pdb) + 1)};
    return map->assemblies = sources;
}

static bool has_hash(const char *bytes, size_t size, Blob hash) {
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (hash.size == SHA256_DIGEST_LENGTH) {
        SHA2_CTX state;
        SHA256Init(&state);
        SHA256Update(&state, (const uint8_t *)bytes, size);
        SHA256Final(digest, &state);
    } else if (hash.size == SHA1_DIGEST_LENGTH) {
        SHA1_CTX state;
        SHA1Init(&state);
        SHA1Update(&state, (const uint8_t *)bytes, size);
        SHA1Final(digest, &state);
    } else {
        return false;
    }
    return memcmp(digest, hash.bytes, hash.size) == 0;
}

// C# ends a line at any of five characters, and at CR LF.
static void split_lines(Arena *arena, const uint16_t *units, size_t length, SourceFile *file) {
    for (size_t index = 0, start = 0; index <= length; index++) {
        uint16_t unit = index < length ? units[index] : '\n';
        if (unit != '\n' && unit != '\r' && unit != 0x85 && unit != 0x2028 && unit != 0x2029)
            continue;
        LIST_PUSH(arena, file->lines, utf8_from_utf16(arena, units + start, index - start));
        index += unit == '\r' && index + 1 < length && units[index + 1] == '\n';
        start = index + 1;
    }
}

static bool try_path(Arena *arena, const char *path, Blob hash, SourceFile *file) {
    size_t size, length;
    const char *bytes = file_read(arena, path, LARGEST_READ_FILE, &size);
    TRY(bytes != NULL);
    file->has_changed = !has_hash(bytes, size, hash);
    TRY(!file->has_changed);
    const uint16_t *units = utf16_from_source(arena, bytes, size, &length);
    split_lines(arena, units, length, file);
    return true;
}

// A program built elsewhere has paths that mean nothing here, so their ends are tried from the working folder.
static SourceFile *read_source(Arena *arena, PdbDocument document) {
    SourceFile *file = ARENA_NEW(arena, SourceFile);
    char *path = arena_text(arena, document.path);
    for (char *slash = path; (slash = strchr(slash, '\\')) != NULL;)
        *slash = '/';
    file->path = path;
    while (!try_path(arena, path, document.hash, file) && (path = strchr(path, '/')) != NULL)
        path++;
    return file;
}

static SequencePoints points_of(SourceMap *map, const Method *method) {
    if (method->token == 0 || method->body == NULL || method->body->tokens != NULL)
        return (SequencePoints){0};
    if (map->last_method != method) {
        const Pdb *pdb = sources_of(map, method->owner->assembly)->pdb;
        map->last_points = pdb == NULL ? (SequencePoints){0} : pdb_sequence_points(&map->arena, pdb, method->token);
        map->last_method = method;
    }
    return map->last_points;
}

static SourcePosition position_of(SourceMap *map, const Method *method, const SequencePoint *point) {
    if (point == NULL)
        return (SourcePosition){0};
    AssemblySources *sources = sources_of(map, method->owner->assembly);
    if (sources->files[point->document] == NULL)
        sources->files[point->document] =
            read_source(&map->arena, pdb_document(&map->arena, sources->pdb, point->document));
    return (SourcePosition){sources->files[point->document], point->line, point->last_line};
}

// What the compiler made up counts with the statement before it, or else with the first.
SourcePosition source_map_find(SourceMap *map, const Method *method, uint32_t il_offset) {
    SequencePoints points = points_of(map, method);
    const SequencePoint *found = NULL;
    for (uint32_t index = 0; index < points.count && (found == NULL || points.items[index].il_offset <= il_offset);
         index++)
        if (points.items[index].line != 0)
            found = &points.items[index];
    return position_of(map, method, found);
}

SourcePosition source_map_extent(SourceMap *map, const Method *method) {
    SequencePoints points = points_of(map, method);
    SequencePoint extent = {0};
    for (uint32_t index = 0; index < points.count; index++) {
        SequencePoint point = points.items[index];
        if (extent.line == 0) {
            extent = point;
        } else if (point.line != 0 && point.document == extent.document) {
            extent.line = MINIMUM(extent.line, point.line);
            extent.last_line = MAXIMUM(extent.last_line, point.last_line);
        }
    }
    return position_of(map, method, extent.line == 0 ? NULL : &extent);
}

const char *source_line_text(const SourceFile *file, uint32_t line) {
    return file != NULL && line - 1 < file->lines.count ? file->lines.items[line - 1] : NULL;
}
