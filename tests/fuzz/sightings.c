#include "sightings.h"

#include "draw.h"
#include "jit/import/importer.h"
#include "types/generic.h"
#include "wrap.h"

enum { MOST_TRIES = 16, MOST_SIGHTINGS = 1000 };

uint64_t *sightings_random;
static Error ignored;

static uint32_t draw(uint32_t limit) {
    return draw_below(sightings_random, limit);
}

static uint32_t draw_token(const Scope *scope, MetadataTable table) {
    return token_make(table, 1 + draw(metadata_row_count(scope->assembly->image, table)));
}

// A class that the instruction's object could have, or NULL.
static Type *draw_class(Importer *importer) {
    Scope scope = {.assembly = importer->method->owner->assembly};
    Type *type;
    Method *callee;
    if (!scope_resolve_type(&scope, draw_token(&scope, TABLE_TYPE_DEF), &type, &ignored) ||
        type_has(type, TRAIT_ABSTRACT | TRAIT_INTERFACE | TRAIT_OPEN | TRAIT_BYREF_LIKE) ||
        !type_verify(type, &ignored) || !type_load(type, &ignored))
        return NULL;
    bool is_call = importer->instruction.opcode == IL_CALLVIRT &&
                   resolve_method(importer->method, (uint32_t)importer->instruction.operand, &callee, &ignored);
    return !is_call || type_is_instance_of(type, callee->owner) ? type : NULL;
}

// What `ldftn` could yield, or 0.
static CodeAddress draw_target(const Importer *importer) {
    Scope scope = {.assembly = importer->method->owner->assembly};
    Method *method;
    bool has_address = scope_resolve_method(&scope, draw_token(&scope, TABLE_METHOD_DEF), &method, &ignored) &&
                       !method_is_open(method) && type_verify(method->owner, &ignored);
    return has_address ? method_entry_point(method) : 0;
}

ValueProfile *observe(Importer *importer, Opcode opcode, Node *value) REAL(profile_observe);
ValueProfile *invent_sightings(Importer *importer, Opcode opcode, Node *value) WRAPS(profile_observe);
ValueProfile *invent_sightings(Importer *importer, Opcode opcode, Node *value) {
    ValueProfile *values = sightings_random != NULL && importer->is_optimizing && importer->profile != NULL
                               ? profile_values_at(importer->profile, importer->instruction.offset)
                               : NULL;
    uint32_t tries = values != NULL && values->last == 0 ? draw(MOST_TRIES) : 0;
    while (tries-- > 0) {
        uintptr_t seen = opcode == OP_PROFILE_CLASS ? (uintptr_t)draw_class(importer) : draw_target(importer);
        if (seen != 0)
            value_profile_add(values, values->last = (uint32_t)seen, 1 + draw(MOST_SIGHTINGS));
    }
    return observe(importer, opcode, value);
}
