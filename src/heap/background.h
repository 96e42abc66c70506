// background.h: a full collection whose marking goes on beside the program. Private to the heap, and under its lock.
//
// It moves nothing, and what is promoted meanwhile starts unmarked. The write barrier dirties a card for every heap
// reference while it lasts, and a minor collection passes the cards that it cleans on as *stale*, to be scanned again.
// It ends in a pause that finds the roots, the young objects and the stale cards to reach nothing new.
//
// Invariants:
//   - An unmarked old object or settled resident that a scanned old object refers to is referred to from a dirty or
//     stale card, or from a register of a thread that is about to dirty one.
#pragma once

#include "heap/space.h"

static inline bool background_is_marking(void) {
    return space.watched_size != YOUNG_SIZE;
}

// Whether the marking is waiting for a pause in which to end.
bool background_is_idle(void);
// How many pauses have marked without reaching the end, in the marking that is going on.
unsigned background_helping_pauses(void);
// Whether it has done less than it should have, for how far the old space has grown.
bool background_is_behind(void);

// Starts the thread. Comes before the threads stop.
void background_prepare(void);

// The rest comes right after a scavenge.

// The marking is paced to end before the old space has grown by `runway` bytes.
void background_begin(size_t runway);
// Returns whether the collection has ended, with the old space swept.
bool background_advance(void);
// For a blocking collection that comes first.
void background_abandon(void);
// How far the old space grew during the latest marking.
size_t background_growth(void);
