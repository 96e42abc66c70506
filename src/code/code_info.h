// code_info.h: a compiled body and its side table, which maps every address in it back to IL.
//
// Every body starts `push rbp; mov rbp, rsp` and then pushes `saved_registers` in ascending order of number, so the
// first is at [rbp - 8]. It uses no red zone.
#pragma once

#include "types/member.h"

typedef enum { TIER_BASELINE, TIER_OPTIMIZED } Tier;

enum { NO_INDEX = 0xFFFF };

// Frame 0 is the compiled method itself.
typedef struct {
    Method *method;
    uint32_t call_il_offset; // In the caller.
    uint16_t caller;         // NO_INDEX for frame 0.
} InlineFrame;

typedef enum {
    REGION_CATCH,
    REGION_FILTER,
    REGION_FAULT, // Also the exceptional path of a `finally`, whose normal path is ordinary code.
    // Covers a filter's own code. The search for a handler stops here: an exception that escapes a filter declines.
    REGION_INSIDE_FILTER,
} RegionKind;

// A protected region. The unwinder restores RBP and the callee-saved registers of the frame and jumps to the handler
// with the exception in RAX and a token in RDX; the handler sets RSP itself. A fault handler ends by passing both to
// HELPER_RESUME_UNWIND. A filter is *called* during the first pass with the frame's RBP, an ABI-aligned stack and the
// exception in RAX; it may change any register but RBP and RSP, and returns its verdict in EAX.
typedef struct {
    RegionKind kind;
    uint16_t parent;       // The enclosing region, or NO_INDEX.
    uint16_t inline_frame; // The method that the region belongs to.
    uint32_t handler_offset, filter_offset;
    Type *catch_type;
} CodeRegion;

// Describes the code from `offset` to the next site. Look a return address up as the byte before it.
typedef struct {
    uint32_t offset;
    uint32_t il_offset;
    uint16_t inline_frame; // NO_INDEX while a continuation has superseded this frame: no trace, no handlers.
    uint16_t region;       // The innermost, or NO_INDEX.
} CodeSite;

// An inline allocation: a thread stopped at an offset in (start, end) restarts at `start`.
typedef struct {
    uint32_t start, end;
} RestartRange;

// Code of both tiers is saved with its CodeInfo, unless it names something transient. facts.h says what optimized code
// may assume of a run.
typedef struct CodeInfo {
    CodeAddress start;
    uint32_t size;
    uint32_t spills_end; // From RBP down to here lie the saved registers, and then the spilled values.
    Method *method;
    Tier tier;
    bool is_continuation, is_hurried;
    uint16_t saved_registers; // A bit per general register, by encoding number.
    uint16_t region_count, inline_frame_count;
    uint32_t site_count, restart_count;
    const CodeSite *sites; // Ascending; the first is at offset 0.
    const CodeRegion *regions;
    const InlineFrame *inline_frames;
    const RestartRange *restarts; // Ascending.
    const int32_t *local_offsets; // Of baseline code with loops: each Local's offset from RBP, by id.
} CodeInfo;

// Finds the index of the code that a cache file brought. Comes after the regions.
void code_initialize(void);

// Reserves executable memory beside the owner, starting on a cache line. Write it through region_writable, then publish
// it.
CodeAddress code_allocate(const void *owner, Tier tier, size_t size);
void code_publish(CodeInfo *code);
// Takes a range of a dead zone out of the index.
void code_forget(CodeAddress start, size_t size);

// Reserves code for stubs, which have no CodeInfo.
CodeAddress code_allocate_stubs(const void *owner, size_t size);
bool code_is_stub(CodeAddress address);

// The body that contains an address, or NULL. Takes no lock, so a signal handler may call it.
const CodeInfo *code_find(CodeAddress address);
const CodeSite *code_site_at(const CodeInfo *code, CodeAddress address);
// Where a thread that was stopped at an address must go on: there, or at the start of the inline allocation around it.
// A signal handler may call it.
CodeAddress code_restart_address(CodeAddress address);
