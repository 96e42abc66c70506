// vector_call.h: a call to a method of the portable vector classes or of an x86 instruction set, as its builder sees
// it.
#pragma once

#include "jit/import/intrinsics/intrinsics.h"
#include "jit/import/intrinsics/lanes.h"

typedef struct VectorIntrinsic VectorIntrinsic;

typedef struct {
    Importer *importer;
    Builder *builder;
    const Signature *signature;
    const VectorIntrinsic *intrinsic;
    Lane lane;     // Of the first parameter that is a vector or a pointer; else of the result; else of a number.
    Scalar size;   // Of the widest vector that it takes or gives, or SCALAR_NONE.
    Scalar result; // Of the node that is wanted.
    uint32_t count;
    Node *arguments[WIDE_VECTOR_BYTES];
    Node *second_result; // Of a tuple.
} VectorCall;

// Gives the result, or any node if there is none. NULL, with nothing but pure nodes built, leaves it to the IL.
typedef Node *VectorBuilder(VectorCall *call);

// A row stands for every overload of its name, in each class that its table serves.
struct VectorIntrinsic {
    const char *name;
    VectorBuilder *build;
    union {
        LaneOperation *operation;
        LaneMnemonics mnemonics;
    };
    int16_t variant;
    uint16_t flags;
};

// The lane of a number, or of the elements of a vector or a pointer.
Lane lane_of_type(Type *type);
// Gives false if an argument is not a vector, a number or a pointer.
bool vector_call_read(Expansion *expansion, const VectorIntrinsic *intrinsic, VectorCall *call);
// Replaces the arguments on the stack with the result.
void vector_call_finish(const VectorCall *call, Node *result);
// The index of the row, or -1.
int find_vector_intrinsic(const VectorIntrinsic *table, const char *name);

// The builders that both tables use. Their variants are as in intrinsics_vectors.c.
VectorBuilder build_lane_operation, build_lane_comparison, build_vector_load, build_vector_store, build_scalar_vector;
