#include "base/options.h"

Options options;
