// intrinsics.h: the CoreLib methods that the importer expands itself, because their IL cannot run or is needlessly
// slow.
#pragma once

#include "jit/import/importer.h"

typedef struct {
    Importer *importer;
    Builder *builder;
    Method *method;
    Signature *signature;
    int variant;   // From the table.
    bool declined; // Set by an expander that has changed nothing, so that the method is called after all.
} Expansion;

// Takes the arguments from the stack and pushes any result.
typedef bool Expander(Expansion *expansion);

typedef struct {
    const char *name;
    Expander *expand;
    int variant;
} Intrinsic;

// The intrinsics of one class, ending with an empty entry. An entry stands for every overload of its name.
typedef struct {
    const char *name_space, *name;
    const Intrinsic *methods;
} IntrinsicClass;

#define INTRINSICS(...) ((const Intrinsic[]){__VA_ARGS__, {NULL, NULL, 0}})

// Each ends with an empty entry.
extern const IntrinsicClass memory_intrinsics[], number_intrinsics[], type_intrinsics[], thread_intrinsics[],
    vector_intrinsics[], text_intrinsics[];

static inline bool decline(Expansion *expansion) {
    expansion->declined = true;
    return true;
}

// The method's first type argument, loaded.
MUST_USE bool expansion_type_argument(Expansion *expansion, Type **type);
// Drops the arguments and pushes the variant as an int32, if the method has a result.
bool expand_to_constant(Expansion *expansion);
// Leaves the one argument as the result.
bool expand_to_argument(Expansion *expansion);

// Rounds once if the processor can.
Node *emit_multiply_add(Builder *builder, Node *left, Node *right, Node *addend);

// The vector classes have tables of their own. These give the variant for their expander, or -1.
int find_portable_intrinsic(const Method *method);
int find_x86_intrinsic(const Method *method);
Expander expand_portable_intrinsic, expand_x86_intrinsic;
// Turns a Vector2 or a Vector3 into a Vector128, and declines any other method.
Expander expand_short_vector_conversion;
bool x86_set_is_supported(const char *name);
