// emit.h: what the native halves of AssemblyBuilder, ModuleBuilder and TypeBuilder share. They write rows into a
// dynamic image, which the loader then reads like any other.
#pragma once

#include "base/lock.h"
#include "corelib/reflection/internal.h"
#include "image/emit.h"

// Keeps the writers of all dynamic images apart. Nothing is loaded or bound while it is held.
extern Lock emit_lock;

// A writer's hold on the lock, with scratch memory.
typedef struct {
    Assembly *assembly;
    Image *image;
    Arena arena;
} Emitter;

static inline void emitter_close(Emitter *emitter) {
    lock_release(&emit_lock);
    arena_release(&emitter->arena);
}

// Declares `emitter`, which holds the lock until the end of the block.
#define OPEN_EMITTER(module)                                                             \
    lock_acquire(&emit_lock);                                                            \
    __attribute__((cleanup(emitter_close)))                                              \
    Emitter opened = {.assembly = (module).assembly, .image = (module).assembly->image}; \
    Emitter *emitter = &opened

// The token of the row with these contents, which is added if it is new.
uint32_t emit_signature(Emitter *emitter, Blob signature);
uint32_t emit_module_reference(Emitter *emitter, const char *name);
uint32_t emit_type_reference(Emitter *emitter, Assembly *home, uint32_t definition);

// Replaces a method's or field's signature by a copy with the target's tokens. Call it without the lock.
MUST_USE bool emit_translate_signature(Arena *arena, Assembly *source, QCallModule target, Blob *signature,
                                       Error *error);

void emit_set_flags(Image *image, MetadataColumn column, uint32_t token, uint32_t flags);
// The row of a table that has at most one for each value of the column, which is added if it is new.
uint32_t emit_row_for(Image *image, MetadataColumn column, uint32_t token);
void emit_import(Emitter *emitter, uint32_t method, const char *library, const char *name, uint32_t flags);
