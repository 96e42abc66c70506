// option_words.h: fills `options` from words: those of BRISK_OPTIONS, of a host's settings, or of the command line.
#pragma once

#include "base/error.h"

// Skips words[0], and gives the index of the first word that is no option. With `anywhere`, options may also follow
// such words, which are moved to the end.
MUST_USE bool option_words_read(int count, char **words, bool anywhere, int *rest, Error *error);
// Options alone, quoted as for a shell. The text may be NULL; `source` names it in messages.
MUST_USE bool option_words_read_text(const char *text, const char *source, Error *error);
// BRISK_OPTIONS and BRISK_CACHE_MEGABYTES.
MUST_USE bool option_words_read_environment(Error *error);

// A line for each option, then the names of the passes.
void option_words_print_help(void);
