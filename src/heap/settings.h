// settings.h: what the program and its surroundings ask of the heap. Private to the heap, and under its lock.
#pragma once

#include "base/base.h"

typedef struct {
    size_t limit;
    uint32_t processors;
    bool marks_in_background;
} Settings;

// Zero until settings_read, which takes several system calls that a small program can do without. It may use malloc, so
// the first call comes before any thread is stopped.
extern Settings settings;

void settings_read(void);
size_t settings_limit(void);
