// codegen.h: turns a graph into published machine code, with one instruction selector and encoder for both tiers.
#pragma once

#include "jit/ir/graph.h"

// Emits the blocks in the graph's order. It may change the graph.
const CodeInfo *codegen_emit(Graph *graph);
