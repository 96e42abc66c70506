// address_space.h: how much address space each of the runtime's reservations may take. Mostly that is all that it
// could ever need, but `ulimit -v` or a kernel that does not overcommit leave little.
#pragma once

#include "base/base.h"

// `wanted` bytes, or the limit divided by `divisor` if that is less, in whole huge pages. The limit is what the process
// could still map at the first call.
size_t address_space_share(size_t wanted, size_t divisor);
bool address_space_is_limited(void);
// Whether the limit divided by `divisor` would be left after mapping `size` more bytes.
bool address_space_leaves(size_t size, size_t divisor);

// Zeroed, writable pages that cost nothing until they are touched, at `hint` if that is free. NULL if the system
// refuses.
void *address_space_take(uintptr_t hint, size_t size);
// Gives the whole pages in a range back to the system. They read as zeros afterwards.
void release_pages(void *start, size_t size);
