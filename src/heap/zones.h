// zones.h: how the collector decides which zones are alive. Private to the heap.
//
// Only a full, blocking collection tells. A zone is marked like an object, by: a word on a stack that points into it;
// an object of one of its types; a reference to an object inside it; a delegate to its code; a marked zone that depends
// on it. The statics of a marked zone are then traced. To any other collection, those of every zone are roots.
#pragma once

#include "base/zone.h"
#include "heap/space.h"

// Marks the zones that are held, or that a stack points into.
void zones_begin_marking(void);
// Any marker may call these two.
void zones_note_object(const Object *object, const Type *type);
void zones_note_reference(const Object *outside_heap);
// Visits the roots of the zones that were marked since the last call. False if there were none.
bool zones_trace_marked(SlotVisitor *visit, void *context);
bool zones_object_survives(const Object *outside_heap);
// Declares the unmarked zones dead.
void zones_end_marking(void);

// Visits the roots of every zone that is not dead.
void zones_visit_roots(SlotVisitor *visit, void *context);
// For a dead object whose header will be read again: gives it a permanent type of the same size, if it had none.
void zones_disown_object(Object *object);
