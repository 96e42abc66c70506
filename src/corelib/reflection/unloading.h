// unloading.h: makes the zones of collectible code, and frees those that the collector has found dead.
#pragma once

#include "heap/collectible.h"

// It frees dead zones first, so a thread that makes many cannot outrun the finalizer thread.
Zone *unloading_create_zone(ZoneKind kind);
// In managed mode, with no lock held.
void unloading_free_dead_zones(void);
