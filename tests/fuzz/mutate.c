#include "mutate.h"

#include "image/il.h"
#include "image/metadata.h"
#include "image/signature.h"

#include <cjson/cJSON.h>

enum { MOST_CHANGES = 4, HEADER_BYTES = 600, LONGEST_RUN = 8 };

typedef struct {
    Mutant mutant;
    Arena *arena;
    const Uses *uses;
    const Image *image;
    IlHeader body;
    LIST_OF(IlInstruction) instructions;
} Damage;

static uint32_t mutant_draw(Mutant *mutant, uint32_t limit) {
    return draw_below(&mutant->random, limit);
}

static uint32_t draw(Damage *damage, uint32_t limit) {
    return mutant_draw(&damage->mutant, limit);
}

static uint32_t changed_number(Mutant *mutant, uint32_t old) {
    static const uint32_t edges[] = {0, 1, 0x7F, 0x80, 0xFF, 0x7FFF, 0xFFFF, 0xFFFFFF, 0x7FFFFFFF, 0x80000000, ~0U};
    switch (mutant_draw(mutant, 4)) {
    case 0:
        return edges[mutant_draw(mutant, COUNT_OF(edges))];
    case 1:
        return old + mutant_draw(mutant, 17) - 8;
    case 2:
        return old ^ 1U << mutant_draw(mutant, 16);
    default:
        return mutant_draw(mutant, UINT32_MAX);
    }
}

static void change_number(Mutant *mutant, size_t offset, size_t width) {
    uint32_t number = 0;
    width = MINIMUM(width, mutant->size - offset);
    memcpy(&number, mutant->bytes + offset, width);
    number = changed_number(mutant, number);
    memcpy(mutant->bytes + offset, &number, width);
}

// The mutant's copy of a place in the original.
static uint8_t *twin_of(const Damage *damage, const uint8_t *place) {
    return damage->mutant.bytes + (place - damage->image->base);
}

static void change_within(Damage *damage, Blob range) {
    if (range.size != 0)
        change_number(&damage->mutant, (size_t)(range.bytes - damage->image->base) + draw(damage, range.size),
                      (size_t)1 << draw(damage, 3));
}

static MetadataColumn draw_filled_column(Damage *damage) {
    for (;;) {
        MetadataColumn column = draw(damage, COLUMN_COUNT);
        if (metadata_row_count(damage->image, damage->image->columns[column].table) != 0)
            return column;
    }
}

static uint32_t draw_row(Damage *damage, MetadataTable table) {
    return 1 + draw(damage, metadata_row_count(damage->image, table));
}

static void note_damage(Damage *damage, MetadataTable table, uint32_t row) {
    uses_add_affected(damage->uses, token_make(table, row), &damage->mutant.random, &damage->mutant.affected);
}

// Another row's value is valid in itself, so it makes cycles and mismatches.
static void change_cell(Damage *damage) {
    MetadataColumn column = draw_filled_column(damage);
    ColumnLayout layout = damage->image->columns[column];
    const TableLayout *table = &damage->image->tables[layout.table];
    uint32_t row = draw_row(damage, layout.table), value = metadata_cell(damage->image, column, row);
    value = draw(damage, 2) == 0 ? changed_number(&damage->mutant, value)
                                 : metadata_cell(damage->image, column, draw_row(damage, layout.table));
    memcpy(twin_of(damage, table->rows + (size_t)(row - 1) * table->row_size + layout.offset), &value, layout.width);
    note_damage(damage, layout.table, row);
}

// One byte mostly becomes another element type, or one of the tags that only attributes have.
static void change_blob_in(Damage *damage, MetadataColumn column) {
    static const uint8_t tags[] = {ELEMENT_SENTINEL, ELEMENT_PINNED, 0x50, 0x51, 0x53, 0x54, 0x55, 0xFF};
    MetadataTable table = damage->image->columns[column].table;
    uint32_t row = draw_row(damage, table), choice = draw(damage, 8);
    Blob blob = metadata_blob(damage->image, column, row);
    if (blob.size != 0 && choice < 5)
        *twin_of(damage, blob.bytes + draw(damage, blob.size)) =
            choice == 0 ? tags[draw(damage, sizeof tags)] : (uint8_t)draw(damage, ELEMENT_MODIFIER_HANDLE + 1);
    else if (blob.size != 0 && choice == 5)
        *twin_of(damage, blob.bytes - 1) = (uint8_t)draw(damage, MINIMUM(blob.size, INT8_MAX));
    else
        change_within(damage, blob);
    note_damage(damage, table, row);
}

static void change_blob(Damage *damage) {
    MetadataColumn column;
    do
        column = draw_filled_column(damage);
    while (damage->image->columns[column].content != CELL_BLOB);
    change_blob_in(damage, column);
}

static void change_attribute(Damage *damage) {
    change_blob_in(damage, COLUMN_CUSTOM_ATTRIBUTE_VALUE);
}

// The debug directory is followed by what it points at, such as an embedded PDB.
static void change_without_aim(Damage *damage) {
    const Image *image = damage->image;
    Blob all = {image->base, damage->mutant.size}, debug = image->debug_directory;
    Blob ranges[] = {
        all,
        {all.bytes, MINIMUM(all.size, HEADER_BYTES)},
        {image->metadata.bytes, MINIMUM(image->metadata.size, HEADER_BYTES / 2)},
        image->strings,
        debug.size == 0 ? all : (Blob){debug.bytes, MINIMUM(all.size - (debug.bytes - all.bytes), HEADER_BYTES / 2)},
    };
    change_within(damage, ranges[draw(damage, COUNT_OF(ranges))]);
    note_damage(damage, TABLE_TYPE_DEF, draw_row(damage, TABLE_TYPE_DEF));
}

static void change_metadata(Damage *damage) {
    uint32_t choice = draw(damage, 16);
    (choice < 3 ? change_without_aim : choice < 8 ? change_blob : change_cell)(damage);
}

static bool choose_method(Damage *damage) {
    Error ignored;
    uint32_t row = draw_row(damage, TABLE_METHOD_DEF);
    TRY(il_read_header(damage->image, metadata_cell(damage->image, COLUMN_METHOD_DEF_RVA, row), &damage->body,
                       &ignored));
    IlInstruction instruction;
    for (uint32_t offset = 0; il_decode(damage->body.il, damage->body.il_size, offset, &instruction, &ignored);
         offset = instruction.next)
        LIST_PUSH(damage->arena, damage->instructions, instruction);
    TRY(damage->instructions.count != 0);
    damage->mutant.affected = (Affected){{token_make(TABLE_METHOD_DEF, row)}, 1};
    return true;
}

static const IlInstruction *draw_instruction(Damage *damage) {
    return &damage->instructions.items[draw(damage, damage->instructions.count)];
}

static uint32_t opcode_size(IlOpcode opcode) {
    return opcode > UINT8_MAX ? 2 : 1;
}

// A near opcode mostly takes and leaves as many values, so the method stays nearly well formed.
static void change_opcode(Damage *damage, const IlInstruction *instruction) {
    for (;;) {
        IlOpcode other =
            draw(damage, 4) == 0 ? draw(damage, IL_OPCODE_LIMIT) : instruction->opcode + draw(damage, 33) - 16;
        if (other < IL_OPCODE_LIMIT && opcode_size(other) == opcode_size(instruction->opcode) &&
            il_opcode_operand(other) == il_opcode_operand(instruction->opcode)) {
            twin_of(damage, damage->body.il)[instruction->offset + opcode_size(other) - 1] = (uint8_t)other;
            return;
        }
    }
}

static void change_operand(Damage *damage, const IlInstruction *instruction) {
    IlOperand kind = il_opcode_operand(instruction->opcode);
    uint32_t start = instruction->offset + opcode_size(instruction->opcode), value = (uint32_t)instruction->operand;
    if (kind == IL_OPERAND_SHORT_BRANCH || kind == IL_OPERAND_BRANCH)
        value = draw_instruction(damage)->offset - instruction->next;
    else if (kind >= IL_OPERAND_TYPE && kind != IL_OPERAND_STRING)
        value = token_make(token_table(value), draw_row(damage, token_table(value)));
    else
        value = changed_number(&damage->mutant, value);
    memcpy(twin_of(damage, damage->body.il + start), &value, MINIMUM(sizeof value, instruction->next - start));
}

// Writes a few instructions from elsewhere, or none, over whole instructions, and fills up with `nop`.
static void overwrite_instructions(Damage *damage, const IlInstruction *first) {
    const IlInstruction *final = &damage->instructions.items[damage->instructions.count - 1];
    const IlInstruction *last = first + draw(damage, MINIMUM((uint32_t)(final - first) + 1, LONGEST_RUN));
    uint8_t *next = twin_of(damage, damage->body.il + first->offset), *end = next + (last->next - first->offset);
    memset(next, IL_NOP, (size_t)(end - next));
    const IlInstruction *source = draw_instruction(damage);
    for (uint32_t count = draw(damage, LONGEST_RUN); count != 0 && source <= final; count--, source++) {
        uint32_t size = source->next - source->offset;
        if (size <= end - next)
            next = mempcpy(next, damage->body.il + source->offset, size);
    }
}

// Each number in a clause is an offset or a length, so another instruction's offset moves one edge.
static void change_clause(Damage *damage) {
    static const uint8_t small[][2] = {{0, 1}, {2, 2}, {4, 1}, {5, 2}, {7, 1}, {8, 4}};
    uint32_t member = draw(damage, COUNT_OF(small)), clause = draw(damage, damage->body.clause_count);
    bool is_fat = damage->body.has_fat_clauses;
    uint32_t value = member == 0 ? 1U << draw(damage, 4) >> 1 : draw_instruction(damage)->offset;
    uint8_t *place = twin_of(damage, damage->body.clauses) + (is_fat ? clause * 24 : clause * 12);
    if (member == 2 || member == 4)
        value -= is_fat ? load_u32(place + (size_t)member * 4 - 4) : load_u16(place + small[member - 1][0]);
    memcpy(place + (is_fat ? member * 4 : small[member][0]), &value, is_fat ? 4 : small[member][1]);
}

static void change_body(Damage *damage) {
    const IlInstruction *instruction = draw_instruction(damage);
    uint32_t choice = draw(damage, 16);
    if (choice < 4 && damage->body.clause_count != 0)
        change_clause(damage);
    else if (choice == 4)
        change_within(damage, (Blob){damage->body.il - 1, damage->body.il_size + 1});
    else if (choice < 8)
        overwrite_instructions(damage, instruction);
    else if (choice < 13 && il_opcode_operand(instruction->opcode) != IL_OPERAND_NONE)
        change_operand(damage, instruction);
    else
        change_opcode(damage, instruction);
}

static Mutant copy_of(Arena *arena, Blob original, uint64_t seed) {
    return (Mutant){.random = seed,
                    .bytes = memcpy(arena_allocate(arena, original.size), original.bytes, original.size),
                    .size = original.size};
}

static uint32_t draw_change_count(Mutant *mutant) {
    return 1 + mutant_draw(mutant, mutant_draw(mutant, MOST_CHANGES) + 1);
}

Mutant mutate_assembly(Arena *arena, const Uses *original, DamageKind kind, uint64_t seed) {
    static void (*const changes[])(Damage *) = {
        [DAMAGE_BODY] = change_body, [DAMAGE_METADATA] = change_metadata, [DAMAGE_ATTRIBUTES] = change_attribute};
    const Image *image = original->image;
    Damage damage = {.mutant = copy_of(arena, (Blob){image->base, (uint32_t)image->identity.size}, seed),
                     .arena = arena,
                     .uses = original,
                     .image = image};
    damage.mutant.kind = kind = kind == DAMAGE_BODY && !choose_method(&damage) ? DAMAGE_METADATA : kind;
    for (uint32_t count = draw_change_count(&damage.mutant); count != 0; count--)
        changes[kind](&damage);
    if (kind == DAMAGE_METADATA && draw(&damage, 100) == 0)
        damage.mutant.size = draw(&damage, damage.mutant.size);
    return damage.mutant;
}

Mutant mutate_bytes(Arena *arena, Blob original, uint64_t seed) {
    Mutant mutant = copy_of(arena, original, seed);
    for (uint32_t count = draw_change_count(&mutant); count != 0; count--) {
        uint32_t reach = mutant_draw(&mutant, 3) == 0 ? MINIMUM(mutant.size, HEADER_BYTES / 2) : mutant.size;
        uint32_t offset = mutant_draw(&mutant, reach);
        change_number(&mutant, offset, (size_t)1 << mutant_draw(&mutant, 3));
    }
    if (mutant_draw(&mutant, 20) == 0)
        mutant.size = mutant_draw(&mutant, mutant.size);
    return mutant;
}

// Replaces one member, at any depth, by a value of another kind or by a copy of some other part.
static void change_member(Mutant *mutant, cJSON *document) {
    static const char *const values[] = {"null",     "true",       "1e999",  "-7",
                                         "[]",       "{}",         "[[1]]",  "{\"\":{}}",
                                         "\"\"",     "\"/\"",      "\"..\"", "\"99999999999999999999.-\"",
                                         "\"%s%n\"", "\"\\u0000\""};
    cJSON *parent = NULL, *member = document;
    while (member->child != NULL && (parent == NULL || mutant_draw(mutant, 4) != 0)) {
        parent = member;
        member = cJSON_GetArrayItem(parent, (int)mutant_draw(mutant, (uint32_t)cJSON_GetArraySize(parent)));
    }
    if (parent == NULL)
        return;
    cJSON *value = mutant_draw(mutant, 4) == 0 ? cJSON_Duplicate(parent, true)
                                               : cJSON_Parse(values[mutant_draw(mutant, COUNT_OF(values))]);
    if (member->string != NULL)
        cJSON_ReplaceItemInObjectCaseSensitive(parent, member->string, value);
    else
        cJSON_ReplaceItemViaPointer(parent, member, value);
}

Mutant mutate_json(Arena *arena, Blob original, uint64_t seed) {
    Mutant mutant = copy_of(arena, original, seed);
    cJSON *document = cJSON_ParseWithLength((const char *)original.bytes, original.size);
    for (uint32_t count = mutant_draw(&mutant, MOST_CHANGES); count != 0; count--)
        change_member(&mutant, document);
    char *text = cJSON_PrintUnformatted(document);
    mutant = copy_of(arena, (Blob){(const uint8_t *)text, (uint32_t)strlen(text)}, mutant.random);
    cJSON_free(text);
    cJSON_Delete(document);

    static const char marks[] = "/*\\\"{}[],:\n\xEF";
    for (uint32_t count = mutant_draw(&mutant, 2) * mutant_draw(&mutant, MOST_CHANGES); count != 0; count--)
        mutant.bytes[mutant_draw(&mutant, mutant.size)] = (uint8_t)marks[mutant_draw(&mutant, sizeof marks)];
    if (mutant_draw(&mutant, 20) == 0)
        mutant.size = mutant_draw(&mutant, mutant.size);
    return mutant;
}
