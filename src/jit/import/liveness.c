// liveness.c: which IL variables still matter at an instruction.
//
// A set has two bits for each variable. One says that its value may be read before it is stored again, and the other
// that it may be named at all.
#include "jit/import/importer.h"

enum { IS_READ = 1, IS_NAMED = 2, VARIABLES_PER_WORD = 32 };
// Beyond this many words of sets for each byte of IL, over all rounds, every variable counts as needed everywhere.
enum { WORK_PER_IL_BYTE = 16, FEWEST_ROUNDS = 4 };

struct Liveness {
    uint32_t words;
    uint64_t *at_start; // By IL block. NULL if that would be too much work.
    uint64_t *scratch;  // Three sets.
};

// What a run of instructions does by itself.
typedef struct {
    uint64_t *used, *stored;
    IlInstruction last;
} Summary;

static uint64_t bits_of(uint32_t variable, unsigned bits) {
    return (uint64_t)bits << variable % VARIABLES_PER_WORD * 2;
}

bool variable_is_read(const uint64_t *set, uint32_t variable) {
    return (set[variable / VARIABLES_PER_WORD] & bits_of(variable, IS_READ)) != 0;
}

bool variable_is_named(const uint64_t *set, uint32_t variable) {
    return (set[variable / VARIABLES_PER_WORD] & bits_of(variable, IS_NAMED)) != 0;
}

static void summarize(const Importer *importer, uint32_t start, uint32_t end, Summary *summary) {
    const MethodBody *body = importer->body;
    for (uint32_t offset = start; offset < end; offset = summary->last.next) {
        CHECK(il_decode(body->il, body->il_size, offset, &summary->last, importer->error));
        uint32_t variable;
        VariableAccess access = variable_access(importer, &summary->last, &variable);
        if (access == VARIABLE_NONE)
            continue;
        uint32_t word = variable / VARIABLES_PER_WORD;
        if (access == VARIABLE_STORE)
            summary->stored[word] |= bits_of(variable, IS_READ);
        summary->used[word] |= bits_of(variable, IS_READ | IS_NAMED) & ~summary->stored[word];
    }
}

static uint64_t *set_at_start(const Importer *importer, uint32_t il_block) {
    return &importer->liveness->at_start[(size_t)il_block * importer->liveness->words];
}

static void add_target(const Importer *importer, uint64_t *set, uint32_t il_offset) {
    for (uint32_t word = 0; il_offset < importer->body->il_size && word < importer->liveness->words; word++)
        set[word] |= set_at_start(importer, importer->il_block_at[il_offset])[word];
}

// A `finally` ends without successors, which is enough, since its `leave` names the place where control goes on.
static uint64_t *set_before(const Importer *importer, const IlBlock *block, const Summary *summary) {
    const MethodBody *body = importer->body;
    const IlInstruction *last = &summary->last;
    uint32_t words = importer->liveness->words;
    uint64_t *set = memset(importer->liveness->scratch, 0, words * sizeof(uint64_t));
    if (il_is_branch(last->opcode))
        add_target(importer, set, (uint32_t)last->operand);
    for (uint32_t index = 0; last->opcode == IL_SWITCH && index < last->operand; index++)
        add_target(importer, set, il_switch_target(body->il, last, index));
    if (!il_ends_flow(last->opcode))
        add_target(importer, set, block->end);
    for (uint32_t word = 0; word < words; word++)
        set[word] = (set[word] & ~summary->stored[word]) | summary->used[word];
    for (int32_t index = block->try_clause; index != NO_CLAUSE; index = importer->clause_parents[index]) {
        add_target(importer, set, body->clauses[index].handler_start);
        if (body->clauses[index].kind == CLAUSE_FILTER)
            add_target(importer, set, body->clauses[index].filter_start);
    }
    return set;
}

static void compute_liveness(Importer *importer) {
    size_t words = importer->variable_count / VARIABLES_PER_WORD + 1, count = importer->il_block_count;
    Liveness *liveness = importer->liveness = ARENA_NEW(importer->arena, Liveness);
    *liveness = (Liveness){.words = words, .scratch = ARENA_ZEROED(importer->arena, uint64_t, 3 * words)};
    size_t rounds_left = (size_t)importer->body->il_size * WORK_PER_IL_BYTE / (count * words);
    if (rounds_left < FEWEST_ROUNDS)
        return;
    liveness->at_start = ARENA_ZEROED(importer->arena, uint64_t, count * words);
    Summary *summaries = ARENA_ZEROED(importer->arena, Summary, count);
    for (uint32_t index = 0; index < count; index++) {
        summaries[index].used = ARENA_ZEROED(importer->arena, uint64_t, 2 * words);
        summaries[index].stored = summaries[index].used + words;
        summarize(importer, importer->il_blocks[index].start, importer->il_blocks[index].end, &summaries[index]);
    }
    for (bool changed = true; changed;) {
        if (rounds_left-- == 0) {
            liveness->at_start = NULL;
            return;
        }
        changed = false;
        for (uint32_t index = count; index-- > 0;) {
            const uint64_t *set = set_before(importer, &importer->il_blocks[index], &summaries[index]);
            changed |= memcmp(set, set_at_start(importer, index), words * sizeof(uint64_t)) != 0;
            memcpy(set_at_start(importer, index), set, words * sizeof(uint64_t));
        }
    }
}

const uint64_t *variables_needed_at(Importer *importer, uint32_t il_block, uint32_t il_offset) {
    if (importer->liveness == NULL)
        compute_liveness(importer);
    if (importer->liveness->at_start == NULL)
        return memset(importer->liveness->scratch, UINT8_MAX, importer->liveness->words * sizeof(uint64_t));
    const IlBlock *block = &importer->il_blocks[il_block];
    if (il_offset == block->start)
        return set_at_start(importer, il_block);
    size_t words = importer->liveness->words;
    uint64_t *sets = memset(importer->liveness->scratch + words, 0, 2 * words * sizeof(uint64_t));
    Summary summary = {sets, sets + words, {.opcode = IL_NOP}};
    summarize(importer, il_offset, block->end, &summary);
    return set_before(importer, block, &summary);
}
