// facts.h: what the optimizer may learn about this run. Optimized code is saved, so each answer that it builds on is
// recorded, and a later run uses the code only once all of them hold again.
//
// Invariants:
//   - The compiler reads per-run memory only through this file, and through profiles, which are just hints.
//   - It embeds no address of C code or data, or of other optimized code.
#pragma once

#include "code/method_code.h"
#include "heap/object.h"
#include "types/body.h"

bool fact_class_is_initialized(Type *type);
bool fact_native_slot_is_filled(Method *method);
// The bytes, at most 8, at an address inside a read-only static whose class is initialized. False if they are known to
// differ from run to run.
MUST_USE bool fact_static_bits(Field *field, const void *address, uint32_t size, int64_t *bits);
// Likewise, the class of the object in such a slot, which is NULL if the slot is empty. `length`, if not NULL, receives
// the length of an array or string.
MUST_USE bool fact_static_object(Field *field, Object *const *slot, Type **type, uint32_t *length);
String *fact_literal(Literal *literal);
Object *fact_type_object(Type *type);

// Notes that the code may come to name a class or a code address that a profile has seen.
void fact_note_guess(uintptr_t value);
// False once the current compilation has used something transient. Its code must then be transient too.
bool facts_are_repeatable(void);

// An optimized body with the facts that it rests on.
typedef struct Fact Fact;
struct SavedCode {
    const CodeInfo *code;
    uint32_t fact_count;
    const Fact *facts;
};

// The facts that one compilation has asked for. Compilations on a thread may nest.
typedef struct FactLog {
    struct FactLog *outer;
    Arena arena;
    LIST_OF(Fact) facts;
    bool is_unrepeatable;
} FactLog;

void fact_log_begin(FactLog *log);
// Gives NULL if `code` is NULL, or can be of no use to another run.
const SavedCode *fact_log_end(FactLog *log, const CodeInfo *code);

typedef enum {
    FACTS_HOLD,
    FACTS_PENDING, // A class has not been initialized yet, or a C function not loaded.
    FACTS_FAIL,
} FactVerdict;

// A static that turns out to differ is never folded again.
FactVerdict facts_check(const SavedCode *saved);
