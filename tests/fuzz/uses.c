#include "uses.h"

#include "draw.h"
#include "image/il.h"
#include "image/metadata.h"
#include "image/signature.h"

enum { WALKS = 3, STEPS_PER_WALK = 4 };

static void add_use(Uses *uses, uint32_t used, uint32_t user) {
    if (metadata_has_token(uses->image, used) && metadata_has_token(uses->image, user))
        LIST_PUSH(&uses->arena, uses->users[token_table(used)][token_row(used)], user);
}

// What only looks like a type in a signature does no harm.
static void add_signature(Uses *uses, Blob signature, uint32_t user) {
    Error ignored;
    uint32_t used;
    for (Reader reader = reader_of(signature); reader_remaining(&reader) != 0;) {
        uint8_t element = *reader.next++;
        if ((element == ELEMENT_CLASS || element == ELEMENT_VALUE_TYPE) && reader_read_token(&reader, &used, &ignored))
            add_use(uses, used, user);
    }
}

static void add_body(Uses *uses, uint32_t rva, uint32_t user) {
    Error ignored;
    IlHeader body;
    IlInstruction instruction;
    if (!il_read_header(uses->image, rva, &body, &ignored))
        return;
    add_use(uses, body.locals_token, user);
    for (uint32_t offset = 0; il_decode(body.il, body.il_size, offset, &instruction, &ignored);
         offset = instruction.next)
        if (il_opcode_operand(instruction.opcode) >= IL_OPERAND_TYPE)
            add_use(uses, (uint32_t)instruction.operand, user);
}

static bool is_list(MetadataColumn column) {
    return column == COLUMN_TYPE_DEF_FIELD_LIST || column == COLUMN_TYPE_DEF_METHOD_LIST ||
           column == COLUMN_METHOD_DEF_PARAM_LIST || column == COLUMN_EVENT_MAP_EVENT_LIST ||
           column == COLUMN_PROPERTY_MAP_PROPERTY_LIST;
}

// Nothing names a row of the other tables: such a row describes the rows that it names.
static bool stands_alone(MetadataTable table) {
    return table == TABLE_TYPE_DEF || table == TABLE_TYPE_REF || table == TABLE_TYPE_SPEC ||
           table == TABLE_MEMBER_REF || table == TABLE_METHOD_SPEC;
}

static void add_cell(Uses *uses, MetadataColumn column, uint32_t row) {
    const Image *image = uses->image;
    ColumnLayout layout = image->columns[column];
    uint32_t token = token_make(layout.table, row);
    if (column == COLUMN_METHOD_DEF_RVA) {
        add_body(uses, metadata_cell(image, column, row), token);
    } else if (layout.content == CELL_BLOB) {
        add_signature(uses, metadata_blob(image, column, row), token);
    } else if (is_list(column)) {
        RowList members = metadata_members(image, column, row);
        for (uint32_t index = 0; index < members.count; index++) {
            uint32_t member = token_make(layout.content, row_list_at(members, index));
            add_use(uses, member, token);
            add_use(uses, token, member);
        }
    } else if (layout.content < TABLE_COUNT || layout.content > CELL_BLOB) {
        add_use(uses, metadata_token(image, column, row), token);
        if (!stands_alone(layout.table))
            add_use(uses, token, metadata_token(image, column, row));
    }
}

Uses uses_find(const Image *image) {
    Uses uses = {.image = image};
    for (MetadataTable table = 0; table < TABLE_COUNT; table++)
        uses.users[table] = ARENA_ZEROED(&uses.arena, TokenList, metadata_row_count(image, table) + 1);
    for (MetadataColumn column = 0; column < COLUMN_COUNT; column++)
        for (uint32_t row = 1; row <= metadata_row_count(image, image->columns[column].table); row++)
            add_cell(&uses, column, row);
    return uses;
}

static void add_affected(Affected *affected, uint32_t token) {
    bool is_wanted = token_table(token) == TABLE_TYPE_DEF || token_table(token) == TABLE_METHOD_DEF;
    for (uint32_t index = 0; index < affected->count; index++)
        is_wanted &= affected->tokens[index] != token;
    if (is_wanted && affected->count < MOST_AFFECTED)
        affected->tokens[affected->count++] = token;
}

void uses_add_affected(const Uses *uses, uint32_t token, uint64_t *random, Affected *affected) {
    if (!metadata_has_token(uses->image, token))
        return;
    add_affected(affected, token);
    for (uint32_t walk = 0; walk < WALKS; walk++) {
        uint32_t reached = token;
        for (uint32_t step = 0; step < STEPS_PER_WALK; step++) {
            TokenList users = uses->users[token_table(reached)][token_row(reached)];
            if (users.count == 0)
                break;
            reached = users.items[draw_below(random, users.count)];
            add_affected(affected, reached);
            if (token_table(reached) == TABLE_METHOD_DEF)
                break;
        }
    }
}
