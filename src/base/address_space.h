// address_space.h: how much address space each of the runtime's reservations may take. Mostly that is all that it
// could ever need, but `ulimit -v` or a kernel that does not overcommit leave little.
#pragma once

#include "base/base.h"

// `wanted` bytes, or the limit divided by `divisor` if that is less, in whole huge pages. The limit is what the process
// could still map at the first call.
size_t address_space_share(size_t wanted, size_t divisor);
