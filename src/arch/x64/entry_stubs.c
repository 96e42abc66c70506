#include "arch/x64/entry_stubs.h"

enum {
    MOVE_TO_EAX = 0xB8,
    JUMP_RELATIVE = 0xE9,
    JUMP_INDIRECT = 0xFF,
    RIP_RELATIVE_JUMP_OPERAND = 0x25,
    WIDE_PREFIX = 0x48,
    BREAKPOINT = 0xCC,
    // Both kinds of entry point hold their value as the operand of a `mov eax` here.
    ENTRY_VALUE_OFFSET = STUB_FIRST_CALL_OFFSET,
    UNBOXING_VALUE_OFFSET = 10,
};

static void put(StubPlace *place, const void *bytes, size_t size) {
    memcpy(place->bytes, bytes, size);
    place->bytes += size;
    place->address += size;
}

static void put_displacement(StubPlace *place, uintptr_t target) {
    int32_t displacement = (int32_t)(target - (place->address + sizeof displacement));
    put(place, &displacement, sizeof displacement);
}

static void put_jump_through(StubPlace *place, const CodeAddress *slot) {
    put(place, (const uint8_t[]){JUMP_INDIRECT, RIP_RELATIVE_JUMP_OPERAND}, 2);
    put_displacement(place, (uintptr_t)slot);
}

static void put_value(StubPlace *place, uint32_t value) {
    put(place, (const uint8_t[]){MOVE_TO_EAX}, 1);
    put(place, &value, sizeof value);
}

void stub_write_entry(StubPlace place, const CodeAddress *cell, uint32_t value, CodeAddress gate) {
    put_jump_through(&place, cell);
    put_value(&place, value);
    put(&place, (const uint8_t[]){JUMP_RELATIVE}, 1);
    put_displacement(&place, gate);
}

void stub_write_unboxing(StubPlace place, const CodeAddress *cell, uint32_t value) {
    static const uint8_t add_8_to_rdi[] = {WIDE_PREFIX, 0x83, 0xC7, 8};
    put(&place, add_8_to_rdi, sizeof add_8_to_rdi);
    put_jump_through(&place, cell);
    put_value(&place, value);
}

void stub_write_gate(StubPlace place, const CodeAddress *slot) {
    put_jump_through(&place, slot);
    put(&place, (const uint8_t[]){BREAKPOINT}, 1);
}

void stub_write_numbered(StubPlace place, uint32_t value, const CodeAddress *slot) {
    put_value(&place, value);
    put_jump_through(&place, slot);
}

uint32_t stub_read_value(CodeAddress address, bool *unboxes) {
    const uint8_t *bytes = (const uint8_t *)address;
    *unboxes = bytes[0] == WIDE_PREFIX;
    const uint8_t *move = bytes + (*unboxes ? UNBOXING_VALUE_OFFSET : ENTRY_VALUE_OFFSET);
    if ((!*unboxes && bytes[0] != JUMP_INDIRECT) || move[0] != MOVE_TO_EAX)
        return 0;
    uint32_t value;
    memcpy(&value, move + 1, sizeof value);
    return value;
}
