#include "arch/x64/callback_thunk.h"

typedef struct __attribute__((packed)) {
    uint8_t store[5]; // mov qword fs:[variable], cell
    int32_t variable;
    uint32_t cell;
    uint8_t jump[3]; // jmp [cell]
    uint32_t cell_again;
} Thunk;

// The program's own thread-local variables lie at the same distance from every thread's FS base.
static Thunk make_thunk(uint32_t cell, void *const *variable) {
    int32_t distance = (int32_t)((const char *)variable - (const char *)__builtin_thread_pointer());
    return (Thunk){{0x64, 0x48, 0xC7, 0x04, 0x25}, distance, cell, {0xFF, 0x24, 0x25}, cell};
}

void callback_thunk_write(uint8_t *code, const CodeAddress *cell, void *const *variable) {
    Thunk thunk = make_thunk((uint32_t)(uintptr_t)cell, variable);
    memcpy(code, &thunk, sizeof thunk);
}

CodeAddress *callback_thunk_cell(const uint8_t *code, void *const *variable) {
    Thunk found;
    memcpy(&found, code, sizeof found);
    Thunk expected = make_thunk(found.cell, variable);
    return memcmp(&found, &expected, sizeof found) == 0 ? (CodeAddress *)(uintptr_t)found.cell : NULL;
}
