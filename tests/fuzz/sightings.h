// sightings.h: makes up the classes and call targets that baseline code would have seen, when the optimizer asks.
#pragma once

#include <stdint.h>

// They are drawn from this state; with NULL, none are made up.
extern uint64_t *sightings_random;
