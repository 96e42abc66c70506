#include "mutate.h"

#include "image/il.h"
#include "image/metadata.h"
#include "image/signature.h"

#include <cjson/cJSON.h>

enum { MOST_CHANGES = 4, HEADER_BYTES = 600, LONGEST_RUN = 8 };

typedef struct {
    Mutant mutant;
    Arena *arena;
    const Image *image;
    IlHeader body;
    LIST_OF(IlInstruction) instructions;
} Damage;

// A number below the limit, by SplitMix64.
uint32_t mutant_draw(Mutant *mutant, uint32_t limit) {
    uint64_t bits = mutant->random += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return limit == 0 ? 0 : (uint32_t)((bits ^ bits >> 31) % limit);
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

// Another row's value is valid in itself, so it makes cycles and mismatches.
static void change_cell(Damage *damage) {
    MetadataColumn column = draw_filled_column(damage);
    ColumnLayout layout = damage->image->columns[column];
    const TableLayout *table = &damage->image->tables[layout.table];
    uint32_t row = draw_row(damage, layout.table), value = metadata_cell(damage->image, column, row);
    value = draw(damage, 2) == 0 ? changed_number(&damage->mutant, value)
                                 : metadata_cell(damage->image, column, draw_row(damage, layout.table));
    memcpy(twin_of(damage, table->rows + (size_t)(row - 1) * table->row_size + layout.offset), &value, layout.width);
}

static void change_blob(Damage *damage) {
    MetadataColumn column;
    do
        column = draw_filled_column(damage);
    while (damage->image->columns[column].content != CELL_BLOB);
    Blob blob = metadata_blob(damage->image, column, draw_row(damage, damage->image->columns[column].table));
    if (blob.size != 0 && draw(damage, 3) != 0)
        *twin_of(damage, blob.bytes + draw(damage, blob.size)) = (uint8_t)draw(damage, ELEMENT_OPTIONAL_MODIFIER + 2);
    else
        change_within(damage, blob);
}

static void change_anywhere(Damage *damage) {
    const Image *image = damage->image;
    uint32_t choice = draw(damage, 16), size = damage->mutant.size;
    if (choice == 0)
        change_within(damage, (Blob){image->base, MINIMUM(size, HEADER_BYTES)});
    else if (choice == 1)
        change_within(damage, (Blob){image->metadata.bytes, MINIMUM(image->metadata.size, HEADER_BYTES / 2)});
    else if (choice == 2)
        change_within(damage, (Blob){image->base, size});
    else if (choice < 8)
        change_blob(damage);
    else
        change_cell(damage);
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
    damage->mutant.method_row = row;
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
    return (Mutant){seed, memcpy(arena_allocate(arena, original.size), original.bytes, original.size), original.size,
                    0};
}

Mutant mutate_assembly(Arena *arena, const Image *original, uint64_t seed) {
    Damage damage = {.mutant = copy_of(arena, (Blob){original->base, (uint32_t)original->identity.size}, seed),
                     .arena = arena,
                     .image = original};
    bool is_in_body = draw(&damage, 3) != 0 && choose_method(&damage);
    for (uint32_t count = 1 + draw(&damage, draw(&damage, MOST_CHANGES) + 1); count != 0; count--)
        (is_in_body ? change_body : change_anywhere)(&damage);
    if (!is_in_body && draw(&damage, 50) == 0)
        damage.mutant.size = draw(&damage, damage.mutant.size);
    return damage.mutant;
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
