// il_listing.h: `brisk il`, which prints methods with their flags, locals, instructions and exception clauses.
#pragma once

#include "image/image.h"

// Prints to standard output. It is an error if the pattern matches no method.
MUST_USE bool il_listing_print(const Image *image, const char *pattern, Error *error);
