#include "arch/x64/assembler.h"

typedef enum __attribute__((packed)) { GAP_JUMP, GAP_JUMP_IF, GAP_CALL, GAP_ALIGNMENT } GapKind;

struct Gap {
    GapKind kind;
    ConditionCode code;
    uint8_t size;
    uint32_t offset;     // In the buffer.
    uint32_t growth;     // The size of this gap and all before it.
    uint32_t address;    // The target, if it has no label.
    const Label *target; // Of an alignment, the end of the loop.
};

enum { SHORT_JUMP_SIZE = 2, LONG_JUMP_SIZE = 5, LONG_JUMP_IF_SIZE = 6 };
// Each round of growing jumps can push others out of reach. Past this many, all are made long.
enum { MAXIMUM_ROUNDS = 12 };
enum { MAXIMUM_PADDING = 47, LARGEST_ALIGNED_LOOP = 3 * CODE_LINE_SIZE };

void assembler_initialize(Assembler *assembler, Arena *arena, size_t expected_size) {
    *assembler = (Assembler){0};
    code_buffer_initialize(&assembler->buffer, arena, expected_size);
}

static Gap *add_gap(Assembler *assembler, GapKind kind, uint8_t size, const Label *target) {
    Gap *gap = ARENA_NEW(assembler->buffer.arena, Gap);
    *gap = (Gap){.kind = kind, .size = size, .offset = assembler_here(assembler).offset, .target = target};
    LIST_PUSH(assembler->buffer.arena, assembler->gaps, gap);
    return gap;
}

void assembler_jump(Assembler *assembler, const Label *target) {
    add_gap(assembler, GAP_JUMP, SHORT_JUMP_SIZE, target);
}

void assembler_jump_if(Assembler *assembler, ConditionCode code, const Label *target) {
    if (code == IF_FLOATS_EQUAL) {
        Label *unordered = assembler_new_label(assembler);
        assembler_jump_if(assembler, IF_PARITY, unordered);
        assembler_jump_if(assembler, IF_EQUAL, target);
        *unordered = assembler_here(assembler);
    } else if (code == IF_FLOATS_DIFFER) {
        assembler_jump_if(assembler, IF_PARITY, target);
        assembler_jump_if(assembler, IF_NOT_EQUAL, target);
    } else {
        add_gap(assembler, GAP_JUMP_IF, SHORT_JUMP_SIZE, target)->code = code;
    }
}

void assembler_call_label(Assembler *assembler, const Label *target) {
    add_gap(assembler, GAP_CALL, LONG_JUMP_SIZE, target);
}

void assembler_call(Assembler *assembler, CodeAddress target) {
    add_gap(assembler, GAP_CALL, LONG_JUMP_SIZE, NULL)->address = (uint32_t)target;
}

void assembler_jump_away(Assembler *assembler, CodeAddress target) {
    add_gap(assembler, GAP_JUMP, LONG_JUMP_SIZE, NULL)->address = (uint32_t)target;
}

void assembler_align_loop(Assembler *assembler, const Label *end) {
    add_gap(assembler, GAP_ALIGNMENT, 0, end);
}

uint32_t assembler_offset(const Assembler *assembler, Label label) {
    return label.offset + (label.gap_count == 0 ? 0 : assembler->gaps.items[label.gap_count - 1]->growth);
}

static uint8_t loop_padding(const Assembler *assembler, uint32_t gap_index, uint32_t start) {
    const Gap *gap = assembler->gaps.items[gap_index];
    uint32_t size = gap->target->offset - gap->offset;
    for (uint32_t index = gap_index + 1; index < gap->target->gap_count && size <= LARGEST_ALIGNED_LOOP; index++)
        size += assembler->gaps.items[index]->size;
    uint32_t padding = -start % CODE_LINE_SIZE;
    bool saves_a_line = (size - 1) % CODE_LINE_SIZE >= padding;
    return saves_a_line && size <= LARGEST_ALIGNED_LOOP && padding <= MAXIMUM_PADDING ? padding : 0;
}

static void place_gaps(Assembler *assembler) {
    uint32_t growth = 0;
    for (uint32_t index = 0; index < assembler->gaps.count; index++) {
        Gap *gap = assembler->gaps.items[index];
        if (gap->kind == GAP_ALIGNMENT)
            gap->size = loop_padding(assembler, index, gap->offset + growth);
        gap->growth = growth += gap->size;
    }
}

static int32_t jump_distance(const Assembler *assembler, const Gap *gap) {
    return (int32_t)(assembler_offset(assembler, *gap->target) - (gap->offset + gap->growth));
}

static bool lengthen_jumps(Assembler *assembler, bool all) {
    bool changed = false;
    for (uint32_t index = 0; index < assembler->gaps.count; index++) {
        Gap *gap = assembler->gaps.items[index];
        if (gap->kind == GAP_ALIGNMENT || gap->size != SHORT_JUMP_SIZE)
            continue;
        int32_t distance = jump_distance(assembler, gap);
        if (all || distance != (int8_t)distance) {
            gap->size = gap->kind == GAP_JUMP ? LONG_JUMP_SIZE : LONG_JUMP_IF_SIZE;
            changed = true;
        }
    }
    return changed;
}

uint32_t assembler_finish(Assembler *assembler) {
    place_gaps(assembler);
    for (int round = 0; lengthen_jumps(assembler, round >= MAXIMUM_ROUNDS); round++)
        place_gaps(assembler);
    return assembler_offset(assembler, assembler_here(assembler));
}

static void write_padding(uint8_t *out, size_t size) {
    static const char no_operations[][10] = {
        "\x90",
        "\x66\x90",
        "\x0F\x1F\x00",
        "\x0F\x1F\x40\x00",
        "\x0F\x1F\x44\x00\x00",
        "\x66\x0F\x1F\x44\x00\x00",
        "\x0F\x1F\x80\x00\x00\x00\x00",
        "\x0F\x1F\x84\x00\x00\x00\x00\x00",
        "\x66\x0F\x1F\x84\x00\x00\x00\x00\x00",
        "\x66\x2E\x0F\x1F\x84\x00\x00\x00\x00\x00",
    };
    for (size_t step; size != 0; size -= step, out += step) {
        step = MINIMUM(size, COUNT_OF(no_operations));
        memcpy(out, no_operations[step - 1], step);
    }
}

static void write_jump(const Assembler *assembler, const Gap *gap, uint8_t *out, CodeAddress address) {
    int32_t distance = gap->target != NULL ? jump_distance(assembler, gap)
                                           : (int32_t)(gap->address - (address + gap->offset + gap->growth));
    if (gap->size == SHORT_JUMP_SIZE) {
        out[0] = gap->kind == GAP_JUMP ? 0xEB : 0x70 + gap->code;
        out[1] = (uint8_t)distance;
        return;
    }
    if (gap->kind == GAP_JUMP_IF) {
        *out++ = 0x0F;
        *out++ = 0x80 + gap->code;
    } else {
        *out++ = gap->kind == GAP_JUMP ? 0xE9 : 0xE8;
    }
    memcpy(out, &distance, sizeof distance);
}

void assembler_copy(const Assembler *assembler, uint8_t *destination, CodeAddress address) {
    uint32_t copied = 0;
    for (uint32_t index = 0; index < assembler->gaps.count; index++) {
        const Gap *gap = assembler->gaps.items[index];
        destination = mempcpy(destination, assembler->buffer.start + copied, gap->offset - copied);
        copied = gap->offset;
        if (gap->kind == GAP_ALIGNMENT)
            write_padding(destination, gap->size);
        else
            write_jump(assembler, gap, destination, address);
        destination += gap->size;
    }
    memcpy(destination, assembler->buffer.start + copied, assembler_here(assembler).offset - copied);
}
