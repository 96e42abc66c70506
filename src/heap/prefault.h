// prefault.h: a thread that touches fresh pages just before a growing heap needs them, so that no pause waits for the
// kernel to find and clear them. Private to the heap.
#pragma once

#include "base/base.h"

// Replaces any earlier request. The caller holds the heap lock, and no thread is stopped.
void prefault(char *start, size_t size);
