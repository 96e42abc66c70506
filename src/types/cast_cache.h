// cast_cache.h: the remembered answers of type_is_instance_of, which the engine's assembly reads too.
//
// A key is the source's address above the target's. A word holds a key and, in its lowest bit, the answer, so a racing
// reader sees a whole entry or another one. Its index is the top bits of the key times the factor.
#pragma once

#define CAST_CACHE_BITS 12
#define CAST_CACHE_FACTOR 0x9E3779B97F4A7C15

#ifndef __ASSEMBLER__

#include <stdint.h>

extern uint64_t cast_cache[1 << CAST_CACHE_BITS];

#endif
