// utf.h: conversion between the UTF-8 of files and metadata and the UTF-16 of managed strings. Ill-formed input becomes
// U+FFFD. Results end with a zero unit that lengths do not count.
#pragma once

#include "base/arena.h"

// Loads the C library's modules now, not at the first text that needs them.
void utf_load_converters(void);

uint16_t *utf16_from_utf8(Arena *arena, const char *text, size_t byte_count, size_t *length);
char *utf8_from_utf16(Arena *arena, const uint16_t *units, size_t length);
// The text of a source file, which is UTF-8 unless its byte-order mark says UTF-16. The mark is left out.
const uint16_t *utf16_from_source(Arena *arena, const char *bytes, size_t size, size_t *length);
