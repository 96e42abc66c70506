// known.h: the CoreLib types and members that the runtime itself names.
#pragma once

#include "types/member.h"

// Columns: name, full name.
#define KNOWN_TYPES(X)                                     \
    X(OBJECT, "System.Object")                             \
    X(VALUE_TYPE, "System.ValueType")                      \
    X(ENUM, "System.Enum")                                 \
    X(STRING, "System.String")                             \
    X(ARRAY, "System.Array")                               \
    X(DELEGATE, "System.Delegate")                         \
    X(MULTICAST_DELEGATE, "System.MulticastDelegate")      \
    X(EXCEPTION, "System.Exception")                       \
    X(NULLABLE, "System.Nullable`1")                       \
    X(TYPED_REFERENCE, "System.TypedReference")            \
    X(RUNTIME_TYPE, "System.RuntimeType")                  \
    X(RUNTIME_TYPE_HANDLE, "System.RuntimeTypeHandle")     \
    X(RUNTIME_METHOD_HANDLE, "System.RuntimeMethodHandle") \
    X(RUNTIME_FIELD_HANDLE, "System.RuntimeFieldHandle")   \
    X(ARRAY_HELPER, "System.SZArrayHelper")

#define AS_ENUM(name, full_name) KNOWN_##name,
typedef enum { KNOWN_TYPES(AS_ENUM) KNOWN_COUNT } KnownType;
#undef AS_ENUM

// These results are loaded. A CoreLib that lacks what is asked for is fatal, with a message that names it.
Type *known_type(KnownType which);
Type *primitive_type(TypeKind kind);       // KIND_VOID to KIND_R8, KIND_NINT and KIND_NUINT.
Type *corelib_type(const char *full_name); // A nested type is "Outer+Inner".
Method *corelib_method(const char *type_name, const char *name, int parameter_count);
Field *corelib_field(const char *type_name, const char *name);
// The slot of a static field that holds a reference. No class constructor is run.
Object **corelib_static(const char *type_name, const char *name);

// For a path that runs often: the result of one of those, looked up once per place of use.
#define LOOKED_UP_ONCE(lookup)                          \
    ({                                                  \
        static __typeof__(lookup) remembered;           \
        if (UNLIKELY(LOAD_ACQUIRE(remembered) == NULL)) \
            STORE_RELEASE(remembered, lookup);          \
        LOAD_ACQUIRE(remembered);                       \
    })

// The offset of a CoreLib instance field, looked up once per place of use.
#define CORELIB_OFFSET(type_name, field_name)                                   \
    ({                                                                          \
        static uint32_t offset_plus_one;                                        \
        if (UNLIKELY(offset_plus_one == 0))                                     \
            offset_plus_one = corelib_field(type_name, field_name)->offset + 1; \
        offset_plus_one - 1;                                                    \
    })
