// collectible.h: the objects and roots that live and die with a zone (base/zone.h). All of this needs managed mode.
#pragma once

#include "base/zone.h"
#include "heap/handle.h"

// A new zone with its keeper. Only the caller's pointer keeps it alive.
Zone *heap_new_zone(ZoneKind kind);
// Whether a zone has died since the last call.
bool heap_take_news_of_dead_zones(void);
bool heap_has_dead_zones(void);
// Counts memory that only a full collection can give back, until the zone is freed.
void heap_add_zone_pressure(Zone *zone, size_t bytes);

// A zeroed object inside a zone with roots. It never moves, and its fields are roots of the zone.
Object *heap_new_in_zone(Zone *zone, Type *type);
// A slot that keeps its object alive for as long as the zone lives, or for good. Read it, and never write it.
Object **heap_new_root(Zone *zone, Object *value);
// A handle that is freed with the zone, if there is one.
Handle *handle_new_in_zone(Zone *zone, GcHandleKind kind, Object *target);
