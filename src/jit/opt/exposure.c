#include "jit/opt/exposure.h"
#include "types/body.h"

const bool *find_exposed_variables(Arena *arena, Method *method) {
    uint32_t count = method->signature->parameters.count + 2 + method->body->locals.count;
    return memset(ARENA_ZEROED(arena, bool, count), 1, count);
}
