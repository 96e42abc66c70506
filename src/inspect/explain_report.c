// A method's decisions are laid out as its inline tree: by IL offset, with an inlined method's own decisions indented
// under the call that brought it in.
#include "inspect/explain_report.h"

#include "base/lock.h"
#include "base/options.h"
#include "inspect/disassembly.h"
#include "inspect/pattern.h"
#include "jit/explain.h"

#include <stdlib.h>

enum { INDENT = 2 };

// A line of the tree: a decision, or where `decision` is NULL, the inlined frame `callee`.
typedef struct {
    uint32_t frame, il_offset, sequence;
    const Decision *decision;
    uint32_t callee;
} Entry;

typedef struct {
    FILE *output;
    Arena arena;
    const CodeInfo *code;
    LIST_OF(Entry) entries;
    uint32_t *first_entry; // Of each frame, once sorted.
    bool *has_decisions;   // Of each frame, counting those inlined into it.
} Tree;

// One optimized body. Its machine code is printed at the end, when the cells that it calls through lead to names.
typedef struct {
    const CodeInfo *code;
    char *text;
} Section;

static Lock lock;
static Arena sections_arena;
static LIST_OF(Section) sections;

static int compare_entries(const void *left_pointer, const void *right_pointer) {
    const Entry *left = left_pointer, *right = right_pointer;
    if (left->frame != right->frame)
        return left->frame < right->frame ? -1 : 1;
    if (left->il_offset != right->il_offset)
        return left->il_offset < right->il_offset ? -1 : 1;
    return left->sequence < right->sequence ? -1 : 1;
}

static void build_tree(Tree *tree, const Explanation *explanation) {
    const InlineFrame *frames = tree->code->inline_frames;
    uint32_t frame_count = tree->code->inline_frame_count;
    tree->has_decisions = ARENA_ZEROED(&tree->arena, bool, frame_count + 1);
    tree->first_entry = ARENA_ZEROED(&tree->arena, uint32_t, frame_count + 1);
    for (uint32_t index = 0; index < explanation->decision_count; index++) {
        const Decision *decision = &explanation->decisions[index];
        uint32_t frame = decision->inline_frame < frame_count ? decision->inline_frame : 0;
        LIST_PUSH(&tree->arena, tree->entries, (Entry){frame, decision->il_offset, index, decision, 0});
        for (; frame != 0 && !tree->has_decisions[frame]; frame = frames[frame].caller) {
            tree->has_decisions[frame] = true;
            Entry call = {frames[frame].caller, frames[frame].call_il_offset, explanation->decision_count + frame, NULL,
                          frame};
            LIST_PUSH(&tree->arena, tree->entries, call);
        }
    }
    if (tree->entries.count != 0)
        qsort(tree->entries.items, tree->entries.count, sizeof(Entry), compare_entries);
    for (uint32_t index = tree->entries.count; index-- > 0;)
        tree->first_entry[tree->entries.items[index].frame] = index;
}

static bool repeats(const Entry *entry, const Entry *previous) {
    return previous != NULL && previous->decision != NULL && previous->il_offset == entry->il_offset &&
           previous->decision->reason == entry->decision->reason &&
           text_equals(previous->decision->subject, entry->decision->subject);
}

static void print_frame(Tree *tree, uint32_t frame, int indent) {
    const Entry *previous = NULL;
    for (uint32_t index = tree->first_entry[frame];
         index < tree->entries.count && tree->entries.items[index].frame == frame; index++) {
        const Entry *entry = &tree->entries.items[index];
        const Decision *decision = entry->decision;
        if (decision == NULL) {
            fprintf(tree->output, "%*sIL_%04x  in %s:\n", indent, "", entry->il_offset,
                    method_display_name(&tree->arena, tree->code->inline_frames[entry->callee].method));
            print_frame(tree, entry->callee, indent + INDENT);
        } else if (!repeats(entry, previous)) {
            fprintf(tree->output, "%*sIL_%04x  %s%s%s\n", indent, "", entry->il_offset, reason_text(decision->reason),
                    decision->subject[0] != '\0' ? ": " : "", decision->subject);
        }
        previous = entry;
    }
}

static void record(const Explanation *explanation) {
    const CodeInfo *code = explanation->code;
    if (!pattern_matches_method(options.explain_pattern, code->method))
        return;
    Section section = {.code = code};
    size_t size;
    Tree tree = {.output = open_memstream(&section.text, &size), .code = code};
    CHECK(tree.output != NULL);
    fprintf(tree.output, "\n== %s (", method_display_name(&tree.arena, code->method));
    if (code->is_continuation)
        fprintf(tree.output, "entered at the loop at IL_%04x, ", explanation->entry_il_offset);
    fprintf(tree.output, "%u bytes)\n", code->size);
    build_tree(&tree, explanation);
    print_frame(&tree, 0, INDENT);
    if (explanation->ir != NULL)
        fprintf(tree.output, "\n%s", explanation->ir);
    fclose(tree.output);
    arena_release(&tree.arena);

    lock_acquire(&lock);
    LIST_PUSH(&sections_arena, sections, section);
    lock_release(&lock);
}

bool explain_report_start(Error *error) {
    jit_explanation_hook = record;
    return !options.explain_assembly || disassembly_initialize(error);
}

void explain_report_print(void) {
    lock_acquire(&lock);
    for (uint32_t index = 0; index < sections.count; index++) {
        fputs(sections.items[index].text, stdout);
        if (options.explain_assembly) {
            putchar('\n');
            disassembly_print(stdout, sections.items[index].code);
        }
    }
    if (sections.count == 0)
        fprintf(stderr, "brisk: no method%s ran long enough to be optimized; --jit=optimized optimizes all that run\n",
                options.explain_pattern != NULL ? " that matches --method" : "");
    fflush(stdout);
    lock_release(&lock);
}
