#include "inspect/il_listing.h"

#include "image/il.h"
#include "inspect/metadata_text.h"
#include "inspect/pattern.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    uint16_t mask, value;
    const char *text;
} Flag;

// ECMA-335 II.23.1.10 and II.23.1.11.
static const Flag method_flags[] = {
    {0x7, 0, "privatescope"},
    {0x7, 1, "private"},
    {0x7, 2, "famandassem"},
    {0x7, 3, "assembly"},
    {0x7, 4, "family"},
    {0x7, 5, "famorassem"},
    {0x7, 6, "public"},
    {0x20, 0x20, "final"},
    {0x80, 0x80, "hidebysig"},
    {0x800, 0x800, "specialname"},
    {0x1000, 0x1000, "rtspecialname"},
    {0x100, 0x100, "newslot"},
    {0x200, 0x200, "strict"},
    {0x400, 0x400, "abstract"},
    {0x40, 0x40, "virtual"},
    {0x10, 0x10, "static"},
    {0x2000, 0x2000, "pinvokeimpl"},
    {0x8000, 0x8000, "reqsecobj"},
};
static const Flag implementation_flags[] = {
    {0x3, 0, "cil"},
    {0x3, 1, "native"},
    {0x3, 3, "runtime"},
    {0x4, 0, "managed"},
    {0x4, 0x4, "unmanaged"},
    {0x8, 0x8, "noinlining"},
    {0x10, 0x10, "forwardref"},
    {0x20, 0x20, "synchronized"},
    {0x40, 0x40, "nooptimization"},
    {0x80, 0x80, "preservesig"},
    {0x100, 0x100, "aggressiveinlining"},
    {0x200, 0x200, "aggressiveoptimization"},
    {0x1000, 0x1000, "internalcall"},
    {0x2000, 0x2000, "async"},
};

static void print_flags(const Flag *flags, size_t count, uint32_t bits) {
    for (size_t index = 0; index < count; index++)
        if ((bits & flags[index].mask) == flags[index].value)
            printf(" %s", flags[index].text);
}

static bool print_locals(MetadataPrinter *printer, const IlHeader *header) {
    if (header->locals_token == 0)
        return true;
    Reader reader =
        reader_of(metadata_blob(printer->image, COLUMN_STAND_ALONE_SIG_SIGNATURE, token_row(header->locals_token)));
    uint8_t convention;
    uint32_t count;
    TRY(reader_read_byte(&reader, &convention, printer->error) && reader_read_count(&reader, &count, printer->error));
    printf("    .locals %s(", header->zeroes_locals ? "init " : "");
    for (uint32_t index = 0; index < count; index++) {
        printf("%s\n        [%u] ", index == 0 ? "" : ",", index);
        TRY(print_signature_type(printer, &reader));
    }
    printf(")\n");
    return true;
}

static bool print_operand(MetadataPrinter *printer, const uint8_t *il, const IlInstruction *instruction) {
    switch (il_opcode_operand(instruction->opcode)) {
    case IL_OPERAND_NONE:
        return true;
    case IL_OPERAND_I8:
    case IL_OPERAND_U8:
    case IL_OPERAND_U16:
    case IL_OPERAND_I32:
    case IL_OPERAND_I64:
        fprintf(printer->output, " %" PRId64, instruction->operand);
        return true;
    case IL_OPERAND_R32:
        fprintf(printer->output, " %.9g", instruction->real);
        return true;
    case IL_OPERAND_R64:
        fprintf(printer->output, " %.17g", instruction->real);
        return true;
    case IL_OPERAND_SHORT_BRANCH:
    case IL_OPERAND_BRANCH:
        fprintf(printer->output, " IL_%04" PRIx64, instruction->operand);
        return true;
    case IL_OPERAND_SWITCH:
        fprintf(printer->output, " (");
        for (uint32_t index = 0; index < instruction->operand; index++)
            fprintf(printer->output, "%sIL_%04x", index == 0 ? "" : ", ", il_switch_target(il, instruction, index));
        fprintf(printer->output, ")");
        return true;
    default:
        fprintf(printer->output, " ");
        return print_token(printer, (uint32_t)instruction->operand);
    }
}

static bool print_clause(MetadataPrinter *printer, const Clause *clause) {
    printf("    .try IL_%04x to IL_%04x ", clause->try_start, clause->try_end);
    if (clause->kind == CLAUSE_CATCH) {
        printf("catch ");
        TRY(print_token(printer, clause->catch_token));
    } else if (clause->kind == CLAUSE_FILTER) {
        printf("filter IL_%04x", clause->filter_start);
    } else {
        printf("%s", clause->kind == CLAUSE_FINALLY ? "finally" : "fault");
    }
    printf(" handler IL_%04x to IL_%04x\n", clause->handler_start, clause->handler_end);
    return true;
}

static bool print_body(MetadataPrinter *printer, uint32_t rva) {
    IlHeader header;
    TRY(il_read_header(printer->image, rva, &header, printer->error));
    printf("    .maxstack %u\n", header.maximum_stack);
    TRY(print_locals(printer, &header));
    IlInstruction instruction;
    for (uint32_t offset = 0; offset < header.il_size; offset = instruction.next) {
        TRY(il_decode(header.il, header.il_size, offset, &instruction, printer->error));
        printf("    IL_%04x: %s", offset, il_opcode_text(instruction.opcode));
        TRY(print_operand(printer, header.il, &instruction));
        printf("\n");
    }
    for (uint32_t index = 0; index < header.clause_count; index++) {
        Clause clause;
        TRY(il_read_clause(&header, index, &clause, printer->error) && print_clause(printer, &clause));
    }
    return true;
}

static bool print_definition(MetadataPrinter *printer, uint32_t row) {
    const Image *image = printer->image;
    uint32_t token = token_make(TABLE_METHOD_DEF, row);
    printf(".method");
    print_flags(method_flags, COUNT_OF(method_flags), metadata_cell(image, COLUMN_METHOD_DEF_FLAGS, row));
    printf(" ");
    TRY(print_token(printer, token));
    uint32_t implementation = metadata_cell(image, COLUMN_METHOD_DEF_IMPL_FLAGS, row);
    print_flags(implementation_flags, COUNT_OF(implementation_flags), implementation);
    printf("\n{\n%s", token == image->entry_point_token ? "    .entrypoint\n" : "");
    uint32_t rva = metadata_cell(image, COLUMN_METHOD_DEF_RVA, row);
    if (rva != 0 && (implementation & METHOD_IMPL_RUNTIME) == 0)
        TRY(print_body(printer, rva));
    printf("}\n");
    return true;
}

bool il_listing_print(const Image *image, const char *pattern, Error *error) {
    MetadataPrinter printer = {.output = stdout, .image = image, .error = error};
    uint32_t printed = 0;
    for (uint32_t row = 1; row <= metadata_row_count(image, TABLE_METHOD_DEF); row++) {
        if (!pattern_matches_row(pattern, image, row))
            continue;
        if (printed++ != 0)
            printf("\n");
        TRY(print_definition(&printer, row));
    }
    return printed != 0 || pattern == NULL || pattern_report_no_match(pattern, image, error);
}

// The tokens of IL that the runtime made stand for its own records.
static const char *handle_name(Arena *arena, BodyToken token) {
    switch (token.kind) {
    case HANDLE_TYPE:
        return type_display_name(arena, token.handle);
    case HANDLE_METHOD:
        return method_display_name(arena, token.handle);
    case HANDLE_FIELD:
        return ((const Field *)token.handle)->name;
    default:
        return "...";
    }
}

const char *il_listing_instruction(Arena *arena, const Method *method, const IlInstruction *instruction) {
    const BodyTokens *tokens = method->body->tokens;
    const char *opcode = il_opcode_text(instruction->opcode);
    uint32_t row = token_row((uint32_t)instruction->operand);
    if (tokens != NULL && il_opcode_operand(instruction->opcode) > IL_OPERAND_SWITCH)
        return arena_format(arena, "%s %s", opcode,
                            row < tokens->count ? handle_name(arena, tokens->entries[row]) : "?");
    char *operand;
    size_t size;
    Error ignored;
    MetadataPrinter printer = {
        .output = open_memstream(&operand, &size), .image = method->owner->assembly->image, .error = &ignored};
    CHECK(printer.output != NULL);
    bool is_whole = print_operand(&printer, method->body->il, instruction);
    fclose(printer.output);
    const char *text = arena_format(arena, "%s%s%s", opcode, operand, is_whole ? "" : "?");
    free(operand);
    return text;
}
