// conversion.h: how a managed value looks to C, as a field, an element, a parameter or a result. Conversions and
// layouts are saved data. Choosing one can fail; emitting its code cannot.
#pragma once

#include "types/assembly.h"

typedef enum {
    CONVERT_NOTHING, // The bytes are the same on both sides.
    CONVERT_BOOL,    // To 1 or 4 bytes.
    CONVERT_NARROW_CHAR,
    CONVERT_DATE,
    CONVERT_CURRENCY,
    CONVERT_STRUCT,
    // Held in place, inside a struct:
    CONVERT_INLINE_STRING,
    CONVERT_INLINE_ARRAY,
    CONVERT_INLINE_CLASS,
    // A pointer to memory from malloc:
    CONVERT_STRING,
    CONVERT_COUNTED_STRING, // A BSTR.
    CONVERT_STRING_BUILDER,
    CONVERT_ARRAY,
    CONVERT_CLASS,
    CONVERT_STRUCT_POINTER, // A Guid marked LPStruct.
    // Some other pointer:
    CONVERT_DELEGATE,
    CONVERT_SAFE_HANDLE,
    CONVERT_CRITICAL_HANDLE,
    CONVERT_HANDLE_REFERENCE,
    CONVERT_ARRAY_WITH_OFFSET,
    CONVERT_ANY, // An object marked AsAny, whose class decides when the call is made.
    CONVERT_CUSTOM,
} ConversionKind;

typedef enum { USE_FIELD, USE_ELEMENT, USE_PARAMETER } ConversionUse;

enum { NO_COUNT_PARAMETER = -1 };

// Nothing could tell the lengths of one that came back.
#define ONLY_TO_NATIVE "An array of several dimensions can only be passed to native code, by value."

typedef struct NativeLayout NativeLayout;
typedef struct Conversion Conversion;

// An ICustomMarshaler, which is made at its first use in a run.
typedef struct {
    Assembly *assembly;
    Blob type_name, cookie;
    void **instance; // Per-run: a strong handle.
} CustomMarshaler;

struct Conversion {
    ConversionKind kind;
    Type *type;
    uint32_t size, alignment; // On the native side.
    bool is_wide;             // Of text: UTF-16, not UTF-8.
    // Of inline strings and arrays, their length. An array that comes from C has this many elements more than its count
    // parameter says.
    uint32_t count;
    int32_t count_parameter;
    const Conversion *element;
    const NativeLayout *layout;
    const CustomMarshaler *custom;
};

// What the declaration says about a value.
typedef struct {
    ConversionUse use;
    Assembly *assembly;
    Blob directive; // Its MarshalAs blob, or empty.
    bool is_wide;   // The character set in force.
    uint32_t depth; // Of the structs around it.
} Declaration;

// Fails with ERROR_MARSHAL_DIRECTIVE and a reason, or as the layout of a struct fails.
MUST_USE bool conversion_choose(Type *type, const Declaration *declaration, const Conversion **result, Error *error);
// The MarshalAs blob of a Field or Param token.
Blob conversion_directive(const Assembly *assembly, uint32_t token);
// Whether the native value owns memory that must be freed.
bool conversion_needs_release(const Conversion *conversion);

typedef struct {
    Field *field;
    uint32_t managed_offset, native_offset; // The managed one counts from the first field.
    const Conversion *conversion;
    uint32_t count; // More than one only in an inline array that is not copied whole.
} NativeField;

// What a struct marshaler is asked to do; the numbers are CoreLib's.
typedef enum { MARSHAL_TO_NATIVE, MARSHAL_TO_MANAGED, MARSHAL_RELEASE } MarshalStep;

struct NativeLayout {
    uint32_t size, alignment;
    const NativeField *fields; // Inherited ones first.
    uint32_t field_count;
    bool needs_release;
    // void (ref byte managed, byte *native, MarshalStep, ref CleanupWorkListElement); NULL if a copy of the bytes will
    // do.
    Method *marshaler;
};

// Whether a class or struct is declared with sequential or explicit layout.
bool type_has_declared_layout(const Type *type);
// Of such a type. A field that cannot be marshalled fails with ERROR_TYPE_LOAD.
MUST_USE bool native_layout(Type *type, uint32_t depth, const NativeLayout **result, Error *error);
// A type that C passes and returns just as it does the converted value, and that is at least as large.
MUST_USE bool conversion_carrier(const Conversion *conversion, Type **result, Error *error);
