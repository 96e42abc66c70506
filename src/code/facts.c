#include "code/facts.h"

#include "base/lock.h"
#include "base/region.h"
#include "base/table.h"
#include "code/method_code.h"
#include "heap/heap.h"
#include "heap/immortal.h"

// A fact is looked for among so many of the latest, which keeps a huge method's log linear.
enum { REPEAT_WINDOW = 64 };

typedef enum __attribute__((packed)) {
    FACT_CLASS_INITIALIZED, // Subject: the Type.
    FACT_FUNCTION_LOADED,   // Subject: the Method.
    FACT_STATIC_BITS,       // Subject: the Field, for this kind and the next two.
    FACT_STATIC_CLASS,
    FACT_STATIC_CLASS_AND_LENGTH,
    FACT_LITERAL,     // Subject: the Literal.
    FACT_TYPE_OBJECT, // Subject: the Type.
} FactKind;

struct Fact {
    FactKind kind;
    uint8_t size;
    uint32_t subject;
    const void *address;
    uint64_t value;
};

static __thread FactLog *current_log;
static Lock variable_fields_lock;

static Table *variable_fields(void) {
    static Table *table;
    if (UNLIKELY(LOAD_ACQUIRE(table) == NULL))
        STORE_RELEASE(table, region_root("fields that vary", sizeof(Table)));
    return table;
}

static bool field_varies(uint32_t field) {
    return table_find(variable_fields(), field) != 0;
}

static void note_that_field_varies(uint32_t field) {
    Table *table = variable_fields();
    lock_acquire(&variable_fields_lock);
    if (table_find(table, field) == 0)
        table_add(table, field, true);
    lock_release(&variable_fields_lock);
}

static uint64_t present_value(const Fact *fact) {
    uint64_t bits = 0;
    Type *type;
    uint32_t length;
    switch (fact->kind) {
    case FACT_CLASS_INITIALIZED:
        return LOAD_ACQUIRE(((Type *)(uintptr_t)fact->subject)->state->is_initialized);
    case FACT_FUNCTION_LOADED:
        return LOAD_ACQUIRE(*method_native_slot((Method *)(uintptr_t)fact->subject)) != NULL;
    case FACT_STATIC_BITS:
        memcpy(&bits, fact->address, fact->size);
        return bits;
    case FACT_STATIC_CLASS:
    case FACT_STATIC_CLASS_AND_LENGTH:
        heap_peek(fact->address, &type, &length);
        return (uintptr_t)type | (fact->kind == FACT_STATIC_CLASS ? 0 : (uint64_t)length << 32);
    case FACT_LITERAL:
        return (uintptr_t)literal_string((Literal *)(uintptr_t)fact->subject);
    case FACT_TYPE_OBJECT:
        return (uintptr_t)type_object((Type *)(uintptr_t)fact->subject);
    }
    UNREACHABLE();
}

// Such a fact is relied on only when it is true, and then stays so.
static bool comes_true_in_time(FactKind kind) {
    return kind == FACT_CLASS_INITIALIZED || kind == FACT_FUNCTION_LOADED;
}

static void record(Fact fact) {
    FactLog *log = current_log;
    if (log == NULL)
        return;
    if (fact.kind == FACT_STATIC_CLASS || fact.kind == FACT_STATIC_CLASS_AND_LENGTH)
        fact_note_guess((uint32_t)fact.value);
    for (uint32_t index = log->facts.count; index > 0 && log->facts.count - index < REPEAT_WINDOW; index--) {
        const Fact *other = &log->facts.items[index - 1];
        if (other->kind == fact.kind && other->subject == fact.subject && other->address == fact.address &&
            other->size == fact.size && other->value == fact.value)
            return;
    }
    LIST_PUSH(&log->arena, log->facts, fact);
}

static uint64_t observe(FactKind kind, const void *subject, const void *address, uint32_t size) {
    Fact fact = {kind, (uint8_t)size, (uint32_t)(uintptr_t)subject, address, 0};
    fact.value = present_value(&fact);
    if (!comes_true_in_time(kind) || fact.value != 0)
        record(fact);
    return fact.value;
}

bool fact_class_is_initialized(Type *type) {
    return observe(FACT_CLASS_INITIALIZED, type, NULL, 0) != 0;
}

bool fact_native_slot_is_filled(Method *method) {
    return observe(FACT_FUNCTION_LOADED, method, NULL, 0) != 0;
}

// The class's fact comes first, so that a later run looks at the field only once it has been given its value.
static bool field_is_settled(Field *field) {
    return !field_varies((uint32_t)(uintptr_t)field) &&
           (!type_has(field->owner, TRAIT_HAS_CLASS_CONSTRUCTOR) || fact_class_is_initialized(field->owner));
}

bool fact_static_bits(Field *field, const void *address, uint32_t size, int64_t *bits) {
    TRY(field_is_settled(field));
    *bits = (int64_t)observe(FACT_STATIC_BITS, field, address, size);
    // Anything more than a flag may be the user's data, such as a key, and must not reach a cache file.
    if (current_log != NULL && (uint64_t)*bits > 1 && !type_has(field->owner, TRAIT_CORELIB))
        current_log->is_unrepeatable = true;
    return true;
}

bool fact_static_object(Field *field, Object *const *slot, Type **type, uint32_t *length) {
    TRY(field_is_settled(field));
    uint64_t value = observe(length != NULL ? FACT_STATIC_CLASS_AND_LENGTH : FACT_STATIC_CLASS, field, slot, 0);
    *type = (Type *)(uintptr_t)(uint32_t)value;
    if (length != NULL)
        *length = (uint32_t)(value >> 32);
    return true;
}

// Only an object in the per-run range has the same address in the next run.
static void *observe_object(FactKind kind, const void *subject) {
    uintptr_t object = observe(kind, subject, NULL, 0);
    if (current_log != NULL && !region_contains(REGION_PER_RUN, object))
        current_log->is_unrepeatable = true;
    return (void *)object;
}

String *fact_literal(Literal *literal) {
    return observe_object(FACT_LITERAL, literal);
}

Object *fact_type_object(Type *type) {
    return observe_object(FACT_TYPE_OBJECT, type);
}

void fact_note_guess(uintptr_t value) {
    if (current_log != NULL && is_transient((const void *)value))
        current_log->is_unrepeatable = true;
}

bool facts_are_repeatable(void) {
    return current_log == NULL || !current_log->is_unrepeatable;
}

void fact_log_begin(FactLog *log) {
    *log = (FactLog){.outer = current_log};
    current_log = log;
}

const SavedCode *fact_log_end(FactLog *log, const CodeInfo *code) {
    current_log = log->outer;
    SavedCode *saved = NULL;
    if (code != NULL && !is_transient(code)) {
        Fact *facts = SAVED_ZEROED(Fact, log->facts.count);
        // Field by field, so that no padding is saved.
        for (uint32_t index = 0; index < log->facts.count; index++) {
            const Fact *fact = &log->facts.items[index];
            facts[index].kind = fact->kind;
            facts[index].size = fact->size;
            facts[index].subject = fact->subject;
            facts[index].address = fact->address;
            facts[index].value = fact->value;
        }
        saved = SAVED_NEW(SavedCode);
        saved->code = code;
        saved->fact_count = log->facts.count;
        saved->facts = facts;
    }
    arena_release(&log->arena);
    return saved;
}

FactVerdict facts_check(const SavedCode *saved) {
    const Fact *end = saved->facts + saved->fact_count;
    // The cheap facts, which are also the ones that hold late, come before any object is made.
    for (const Fact *fact = saved->facts; fact < end; fact++) {
        if (comes_true_in_time(fact->kind) && present_value(fact) == 0)
            return FACTS_PENDING;
    }
    FactVerdict verdict = FACTS_HOLD;
    for (const Fact *fact = saved->facts; fact < end; fact++) {
        if (present_value(fact) == fact->value)
            continue;
        if (fact->address != NULL)
            note_that_field_varies(fact->subject);
        verdict = FACTS_FAIL;
    }
    return verdict;
}
