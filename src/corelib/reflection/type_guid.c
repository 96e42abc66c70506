// type_guid.c: Type.GUID, which an attribute gives or else follows from the type's name as a version 3 UUID (RFC 4122).
#include "corelib/reflection/internal.h"

#include "base/utf.h"

#include <ctype.h>
#include <md5.h>
#include <stdio.h>

enum { GUID_SIZE = 16 };

static bool read_attribute(const Type *type, uint8_t *uuid) {
    enum { TEXT_OFFSET = 1, TEXT_LENGTH = 36 }; // The text follows its length.
    const Image *image = type->assembly->image;
    uint32_t row = metadata_find_attribute(image, type->token, "System.Runtime.InteropServices", "GuidAttribute");
    Blob value = metadata_attribute_arguments(image, row);
    TRY(value.size >= TEXT_OFFSET + TEXT_LENGTH);
    const char *digits = (const char *)value.bytes + TEXT_OFFSET;
    for (int index = 0; index < GUID_SIZE; index++, digits += 2) {
        digits += index == 4 || index == 6 || index == 8 || index == 10;
        TRY(sscanf((char[]){digits[0], digits[1], '\0'}, "%hhx", &uuid[index]) == 1);
    }
    return true;
}

static void hash_as_utf16(MD5_CTX *state, Arena *arena, const char *text, size_t size) {
    size_t length;
    const uint16_t *units = utf16_from_utf8(arena, text, size, &length);
    MD5Update(state, (const uint8_t *)units, length * sizeof *units);
}

// Stock puts the major number in the minor's place too, and a minor that is not zero last.
static void hash_assembly_name(MD5_CTX *state, Arena *arena, const AssemblyName *name) {
    static const uint8_t tag[] = {'T', 'y', 'p', 'e', 'L', 'i', 'b'};
    char *text = arena_text(arena, name->name);
    for (char *next = text; *next != '\0'; next++)
        *next = *next == '.' || *next == ' ' ? '_' : isascii(*next) ? (char)tolower(*next) : *next;
    hash_as_utf16(state, arena, text, strlen(text));
    MD5Update(state, tag, sizeof tag);
    const uint16_t version[] = {name->version[0], name->version[0], name->version[2], name->version[3]};
    MD5Update(state, (const uint8_t *)version, sizeof version);
    if (name->version[1] != 0)
        MD5Update(state, (const uint8_t *)&name->version[1], sizeof(uint16_t));
    MD5Update(state, name->public_key.bytes, name->public_key.size);
    if ((sizeof tag + name->public_key.size) % 2 != 0)
        MD5Update(state, (const uint8_t[]){0}, 1);
}

static void derive_from_name(const Type *type, uint8_t *uuid) {
    static const uint8_t name_space[GUID_SIZE] = {0x69, 0xF9, 0xCB, 0xC9, 0xDA, 0x05, 0x11, 0xD1,
                                                  0x94, 0x08, 0x00, 0x00, 0xF8, 0x08, 0x34, 0x60};
    Arena arena = {0};
    MD5_CTX state;
    MD5Init(&state);
    MD5Update(&state, name_space, sizeof name_space);
    const char *name = type_full_name(&arena, type);
    hash_as_utf16(&state, &arena, name, strcspn(name, "["));
    if (!type_has(type, TRAIT_INTERFACE))
        hash_assembly_name(&state, &arena, &type->assembly->name);
    MD5Final(uuid, &state);
    uuid[6] = (uuid[6] & 0x0F) | 0x30;
    uuid[8] = (uuid[8] & 0x3F) | 0x80;
    arena_release(&arena);
}

// In a Guid, the first three groups are little-endian numbers.
static void get_guid(Type *type, uint8_t *guid) {
    static const uint8_t order[GUID_SIZE] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    uint8_t uuid[GUID_SIZE];
    if (!read_attribute(type, uuid))
        derive_from_name(type, uuid);
    for (int index = 0; index < GUID_SIZE; index++)
        guid[index] = uuid[order[index]];
}

NATIVE_ENTRIES(type_guid, {"ReflectionInvocation_GetGuid", get_guid});
