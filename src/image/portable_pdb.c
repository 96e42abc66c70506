#include "image/portable_pdb.h"

#include "base/file.h"
#include "image/metadata.h"
#include "image/signature.h"
#include "image/streams.h"

#include <dlfcn.h>
#include <zlib.h>

enum {
    // An entry of the PE debug directory.
    ENTRY_SIZE = 28,
    ENTRY_TYPE = 12,
    ENTRY_DATA_SIZE = 16,
    ENTRY_DATA_ADDRESS = 20,
    TYPE_CODE_VIEW = 2,
    TYPE_EMBEDDED_PDB = 17,
    CODE_VIEW_GUID = 4,
    CODE_VIEW_PATH = 24,
    EMBEDDED_HEADER_SIZE = 8,
    DEFLATE_BEST_RATIO = 1032,

    // The first two tables of a PDB; nothing else here needs the rest.
    TABLE_DOCUMENT = 0x30,
    TABLE_METHOD_DEBUG_INFORMATION,
    LONGEST_PATH = 4096,
};

struct Pdb {
    Blob blobs;
    const uint8_t *documents, *methods;
    uint32_t document_count, method_count;
    uint32_t blob_width, guid_width, document_width;
};

static Blob find_debug_entry(const Image *image, uint32_t type) {
    for (uint32_t offset = 0; offset + ENTRY_SIZE <= image->debug_directory.size; offset += ENTRY_SIZE) {
        const uint8_t *entry = image->debug_directory.bytes + offset;
        Blob data = image_at(image, load_u32(entry + ENTRY_DATA_ADDRESS));
        if (load_u32(entry + ENTRY_TYPE) == type && load_u32(entry + ENTRY_DATA_SIZE) <= data.size)
            return (Blob){data.bytes, load_u32(entry + ENTRY_DATA_SIZE)};
    }
    return (Blob){0};
}

// zlib is opened here, so that no other run pays for it.
static Blob inflate_embedded(Arena *arena, Blob data) {
    void *library = data.size > EMBEDDED_HEADER_SIZE ? dlopen("libz.so.1", RTLD_LAZY) : NULL;
    if (library == NULL || load_u32(data.bytes + 4) / DEFLATE_BEST_RATIO > data.size)
        return (Blob){0};
    __typeof__(inflateInit2_) *begin = dlsym(library, "inflateInit2_");
    __typeof__(inflate) *run = dlsym(library, "inflate");
    __typeof__(inflateEnd) *end = dlsym(library, "inflateEnd");
    uint32_t size = load_u32(data.bytes + 4);
    uint8_t *bytes = arena_allocate(arena, size);
    z_stream stream = {.next_in = (uint8_t *)data.bytes + EMBEDDED_HEADER_SIZE,
                       .avail_in = data.size - EMBEDDED_HEADER_SIZE,
                       .next_out = bytes,
                       .avail_out = size};
    if (begin(&stream, -MAX_WBITS, ZLIB_VERSION, sizeof stream) != Z_OK)
        return (Blob){0};
    bool is_whole = run(&stream, Z_FINISH) == Z_STREAM_END;
    end(&stream);
    return (Blob){bytes, is_whole ? size : 0};
}

static bool read_tables(Pdb *pdb, Blob stream) {
    TRY(stream.size >= TABLES_HEADER_SIZE);
    uint64_t present = load_u64(stream.bytes + 8);
    uint64_t start = TABLES_HEADER_SIZE + 4 * (uint64_t)__builtin_popcountll(present);
    TRY(start <= stream.size && __builtin_ctzll(present | 1ULL << 63) == TABLE_DOCUMENT &&
        (present >> TABLE_METHOD_DEBUG_INFORMATION & 1) != 0);
    pdb->document_count = load_u32(stream.bytes + TABLES_HEADER_SIZE);
    pdb->method_count = load_u32(stream.bytes + TABLES_HEADER_SIZE + 4);
    pdb->guid_width = (stream.bytes[6] & HEAP_WIDE_GUIDS) != 0 ? 4 : 2;
    pdb->blob_width = (stream.bytes[6] & HEAP_WIDE_BLOBS) != 0 ? 4 : 2;
    pdb->document_width = pdb->document_count > UINT16_MAX ? 4 : 2;
    uint64_t methods = start + (uint64_t)pdb->document_count * 2 * (pdb->blob_width + pdb->guid_width);
    TRY(methods + (uint64_t)pdb->method_count * (pdb->document_width + pdb->blob_width) <= stream.size);
    pdb->documents = stream.bytes + start;
    pdb->methods = stream.bytes + methods;
    return true;
}

static const Pdb *read_pdb(Arena *arena, Blob bytes, const uint8_t *guid) {
    Blob identity = streams_find(bytes, "#Pdb");
    Pdb *pdb = ARENA_NEW(arena, Pdb);
    pdb->blobs = streams_find(bytes, "#Blob");
    bool matches = identity.size >= GUID_SIZE && memcmp(identity.bytes, guid, GUID_SIZE) == 0;
    return matches && read_tables(pdb, streams_find(bytes, "#~")) ? pdb : NULL;
}

static const Pdb *read_pdb_file(Arena *arena, const char *path, const uint8_t *guid) {
    size_t size;
    const char *bytes = file_read(arena, path, LARGEST_READ_FILE, &size);
    return bytes == NULL ? NULL : read_pdb(arena, (Blob){(const uint8_t *)bytes, (uint32_t)size}, guid);
}

const Pdb *pdb_open(Arena *arena, const Image *image) {
    Blob view = find_debug_entry(image, TYPE_CODE_VIEW);
    if (view.size <= CODE_VIEW_PATH)
        return NULL;
    const uint8_t *guid = view.bytes + CODE_VIEW_GUID;
    const char *extension = strrchr(basename(image->path), '.') ?: strchr(image->path, '\0');
    const char *beside = arena_format(arena, "%.*s.pdb", (int)(extension - image->path), image->path);
    const char *built = arena_format(arena, "%.*s", (int)(view.size - CODE_VIEW_PATH), view.bytes + CODE_VIEW_PATH);
    return read_pdb(arena, inflate_embedded(arena, find_debug_entry(image, TYPE_EMBEDDED_PDB)), guid)
               ?: read_pdb_file(arena, beside, guid)
               ?: read_pdb_file(arena, built, guid);
}

static uint32_t read_index(const uint8_t *cell, uint32_t width) {
    return width == 2 ? load_u16(cell) : load_u32(cell);
}

static Blob blob_at(const Pdb *pdb, uint32_t offset) {
    if (offset >= pdb->blobs.size)
        return (Blob){0};
    Reader reader = {pdb->blobs.bytes + offset, pdb->blobs.bytes + pdb->blobs.size};
    uint32_t size;
    bool fits = reader_try_compressed(&reader, &size) && size <= reader_remaining(&reader);
    return fits ? (Blob){reader.next, size} : (Blob){0};
}

// The first visible point has its line and column in full, and later ones as differences. `line` keeps the latest.
static bool read_span(Reader *reader, uint32_t *line, SequencePoint *point) {
    uint32_t line_count, unsigned_width = 1, column;
    int32_t difference;
    Error ignored;
    TRY(reader_try_compressed(reader, &line_count));
    TRY(line_count == 0 ? reader_try_compressed(reader, &unsigned_width)
                        : reader_read_signed(reader, &difference, &ignored));
    point->line = point->last_line = 0;
    if (unsigned_width == 0)
        return true;
    if (*line == 0) {
        TRY(reader_try_compressed(reader, line));
    } else {
        TRY(reader_read_signed(reader, &difference, &ignored));
        *line += (uint32_t)difference;
    }
    point->line = *line;
    point->last_line = *line + line_count;
    return reader_try_compressed(reader, &column);
}

SequencePoints pdb_sequence_points(Arena *arena, const Pdb *pdb, uint32_t method_token) {
    SequencePoints points = {0};
    if (token_row(method_token) - 1 >= pdb->method_count)
        return points;
    const uint8_t *row = pdb->methods + (size_t)(token_row(method_token) - 1) * (pdb->document_width + pdb->blob_width);
    Reader reader = reader_of(blob_at(pdb, read_index(row + pdb->document_width, pdb->blob_width)));
    SequencePoint point = {.document = read_index(row, pdb->document_width)};
    uint32_t locals, step, line = 0;
    bool is_sound = reader_try_compressed(&reader, &locals) &&
                    (point.document != 0 || reader_try_compressed(&reader, &point.document));
    while (is_sound && reader_try_compressed(&reader, &step)) {
        if (step == 0 && points.count != 0) {
            is_sound = reader_try_compressed(&reader, &point.document);
            continue;
        }
        point.il_offset += step;
        is_sound = read_span(&reader, &line, &point) && point.document - 1 < pdb->document_count;
        if (is_sound)
            LIST_PUSH(arena, points, point);
    }
    return points;
}

uint32_t pdb_document_count(const Pdb *pdb) {
    return pdb->document_count;
}

// A name is a separator, and then its parts as other blobs.
PdbDocument pdb_document(Arena *arena, const Pdb *pdb, uint32_t document) {
    const uint8_t *row = pdb->documents + (size_t)(document - 1) * 2 * (pdb->blob_width + pdb->guid_width);
    PdbDocument result = {"", blob_at(pdb, read_index(row + pdb->blob_width + pdb->guid_width, pdb->blob_width))};
    Reader reader = reader_of(blob_at(pdb, read_index(row, pdb->blob_width)));
    char separator[] = {(char)reader_peek(&reader), '\0'};
    reader.next += reader_remaining(&reader) != 0;
    for (uint32_t offset, count = 0; count < LONGEST_PATH && reader_try_compressed(&reader, &offset); count++) {
        Blob part = blob_at(pdb, offset);
        if (strlen(result.path) + part.size < LONGEST_PATH)
            result.path = arena_format(arena, "%s%s%.*s", result.path, count == 0 ? "" : separator, (int)part.size,
                                       part.size == 0 ? "" : (const char *)part.bytes);
    }
    return result;
}
