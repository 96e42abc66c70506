// density.h: on huge pages, a giant array would be resident as a whole even if few of its elements were ever touched.
// So it starts on small pages, and a thread gives it huge ones once it proves dense. Private to the heap.
#pragma once

#include "base/base.h"

// For any new object in the old space. The caller holds the heap lock, and no thread is stopped.
void density_watch(char *start, size_t size);
