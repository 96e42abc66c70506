// stack_walk.h: the managed methods on the calling thread's stack, innermost first. Inlined methods are included, and
// hidden stubs and superseded frames are left out.
#pragma once

#include "code/code_info.h"

typedef struct {
    Method *method;
    uint32_t il_offset;
    uintptr_t frame_pointer; // Of the machine frame, which inlined methods share.
    bool is_inlined;
} ManagedFrame;

// Returns false to end the walk.
typedef bool FrameVisitor(const ManagedFrame *frame, void *context);

void stack_walk(FrameVisitor *visit, void *context);
// The same from an instruction and its frame pointer. It takes no lock and allocates nothing.
void stack_walk_from(CodeAddress address, uintptr_t frame_pointer, FrameVisitor *visit, void *context);

// The method that a StackCrawlMark stands for: the one whose local it is, its caller, or that one's caller. Frames of
// reflection's Invoke do not count as callers. NULL if the stack has no such method.
Method *stack_find_marked_method(const int32_t *mark);
