#include "code/helpers.h"

#include "base/region.h"

CodeAddress *helper_slot(Helper helper) {
    static CodeAddress *slots;
    if (UNLIKELY(slots == NULL)) {
        // The engine asks first, at boot, before there is a second thread.
        CodeAddress **root = region_root("helper slots", sizeof(CodeAddress *));
        if (*root == NULL)
            *root = PER_RUN_ZEROED(CodeAddress, HELPER_COUNT);
        slots = *root;
    }
    return &slots[helper];
}

const char *helper_name(Helper helper) {
#define AS_ORDINARY(name, effects) #name,
#define AS_PRESERVING(name) #name,
    static const char names[HELPER_COUNT][24] = {ORDINARY_HELPERS(AS_ORDINARY)
                                                     PRESERVING_HELPERS(AS_PRESERVING) "DISPATCH_MISS",
                                                 "FIRST_CALL", "SLOT_MISS", "EXIT"};
#undef AS_ORDINARY
#undef AS_PRESERVING
    return names[helper];
}

unsigned helper_effects(Helper helper) {
#define AS_EFFECTS(name, effects) effects,
    static const uint8_t table[] = {ORDINARY_HELPERS(AS_EFFECTS)};
#undef AS_EFFECTS
    return helper < COUNT_OF(table) ? table[helper] : HELPER_ANYTHING;
}
