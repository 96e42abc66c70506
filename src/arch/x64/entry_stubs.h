// entry_stubs.h: the machine code of the small stubs that stand between a call and a method. Each takes STUB_SIZE
// bytes, and everything that it names lies below 2 GB.
#pragma once

#include "base/base.h"

// An entry stub jumps through a cell. Its second half, at STUB_FIRST_CALL_OFFSET, puts a value in EAX and goes to a
// gate.
enum { STUB_SIZE = 16, STUB_FIRST_CALL_OFFSET = 6 };

typedef struct {
    uint8_t *bytes; // The writable mapping of `address`.
    CodeAddress address;
} StubPlace;

void stub_write_entry(StubPlace place, const CodeAddress *cell, uint32_t value, CodeAddress gate);
// Steps over the header of the box in the first argument, and jumps through the cell.
void stub_write_unboxing(StubPlace place, const CodeAddress *cell, uint32_t value);
// Jumps through a slot.
void stub_write_gate(StubPlace place, const CodeAddress *slot);
// Puts a value in EAX, and jumps through a slot.
void stub_write_numbered(StubPlace place, uint32_t value, const CodeAddress *slot);

// The value of the entry or unboxing stub that starts at the address; 0 for any other kind of stub.
uint32_t stub_read_value(CodeAddress address, bool *unboxes);
