// iconv does the converting. Opening it loads a shared library, which a start-up that sees only ASCII is spared.
#include "base/utf.h"

#include "base/lock.h"

#include <errno.h>
#include <iconv.h>

enum { FIRST_NON_ASCII = 0x80, UTF8_BYTES_PER_UNIT = 3, BYTE_ORDER_MARK = 0xFEFF };

typedef struct {
    const char *target, *source;
    size_t source_unit_size;
    const char *replacement; // U+FFFD in the target encoding.
    size_t replacement_size;
    iconv_t descriptor;
    Lock lock;
} Converter;

static Converter widener = {"UTF-16LE", "UTF-8", 1, "\xFD\xFF", 2, NULL, {PTHREAD_MUTEX_INITIALIZER}};
static Converter narrower = {"UTF-8", "UTF-16LE", 2, "\xEF\xBF\xBD", 3, NULL, {PTHREAD_MUTEX_INITIALIZER}};

// `output` has room for the worst case, so iconv stops only at an ill-formed unit. Returns the count of bytes written.
static size_t convert(Converter *converter, const void *input, size_t input_size, void *output) {
    int saved_errno = errno;
    lock_acquire(&converter->lock);
    if (converter->descriptor == NULL)
        converter->descriptor = iconv_open(converter->target, converter->source);
    if (converter->descriptor == (iconv_t)-1)
        fatal("the C library cannot convert %s to %s; install its gconv modules", converter->source, converter->target);

    char *from = (char *)input;
    char *to = output;
    size_t room = input_size * 2;
    while (iconv(converter->descriptor, &from, &input_size, &to, &room) == (size_t)-1) {
        to = mempcpy(to, converter->replacement, converter->replacement_size);
        room -= converter->replacement_size;
        from += converter->source_unit_size;
        input_size -= converter->source_unit_size;
    }
    lock_release(&converter->lock);
    errno = saved_errno;
    return (size_t)(to - (char *)output);
}

void utf_load_converters(void) {
    char output[1];
    convert(&widener, "", 0, output);
    convert(&narrower, "", 0, output);
}

uint16_t *utf16_from_utf8(Arena *arena, const char *text, size_t byte_count, size_t *length) {
    typedef uint8_t Bytes __attribute__((vector_size(8), aligned(1)));
    typedef uint16_t Units __attribute__((vector_size(16), aligned(1)));
    uint16_t *units = ARENA_ZEROED(arena, uint16_t, byte_count + 1);
    size_t count = 0;
    for (; count + sizeof(Bytes) <= byte_count; count += sizeof(Bytes)) {
        Bytes bytes = *(const Bytes *)(text + count);
        if ((uint64_t)(bytes & FIRST_NON_ASCII) != 0)
            break;
        *(Units *)(units + count) = __builtin_convertvector(bytes, Units);
    }
    for (; count < byte_count && (uint8_t)text[count] < FIRST_NON_ASCII; count++)
        units[count] = (uint8_t)text[count];
    if (count < byte_count)
        count += convert(&widener, text + count, byte_count - count, units + count) / sizeof *units;
    if (length != NULL)
        *length = count;
    return units;
}

char *utf8_from_utf16(Arena *arena, const uint16_t *units, size_t length) {
    char *text = arena_allocate(arena, length * UTF8_BYTES_PER_UNIT + 1);
    size_t count = 0;
    for (; count < length && units[count] < FIRST_NON_ASCII; count++)
        text[count] = (char)units[count];
    if (count < length)
        convert(&narrower, units + count, (length - count) * sizeof *units, text + count);
    return text;
}

const uint16_t *utf16_from_source(Arena *arena, const char *bytes, size_t size, size_t *length) {
    uint16_t *units;
    if (size >= 2 && memcmp(bytes, "\xFF\xFE", 2) == 0) {
        *length = size / 2;
        units = memcpy(ARENA_ZEROED(arena, uint16_t, *length + 1), bytes, *length * 2);
    } else {
        units = utf16_from_utf8(arena, bytes, size, length);
    }
    bool has_mark = units[0] == BYTE_ORDER_MARK;
    *length -= has_mark;
    return units + has_mark;
}
