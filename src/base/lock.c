#include "base/lock.h"

unsigned locks_held;
