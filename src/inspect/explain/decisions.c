// decisions.c: arranges a body's decisions as its inline tree: by IL offset, with an inlined method's own decisions
// inside the call that brought it in.
#include "inspect/explain/document.h"

#include "base/options.h"
#include "base/region.h"
#include "code/dispatch_cell.h"
#include "code/method_code.h"

#include <stdlib.h>

// One of a decision, an observation, or else the inlined frame `callee`.
typedef struct {
    uint32_t frame, il_offset, sequence;
    const Decision *decision;
    const Observation *observation;
    uint32_t callee;
} Entry;

typedef struct {
    Report *report;
    const CodeInfo *code;
    LIST_OF(Entry) entries;
    uint32_t *first_entry; // Of each frame, once sorted.
    bool *is_listed;       // Whether a frame has its entry.
    bool *holds_own_code;  // Whether a frame, or one inlined into it, is of a method that is not the library's.
} Tree;

static int compare_entries(const void *left_pointer, const void *right_pointer) {
    const Entry *left = left_pointer, *right = right_pointer;
    if (left->frame != right->frame)
        return left->frame < right->frame ? -1 : 1;
    if (left->il_offset != right->il_offset)
        return left->il_offset < right->il_offset ? -1 : 1;
    return left->sequence < right->sequence ? -1 : 1;
}

static void add_entry(Tree *tree, Entry entry) {
    entry.sequence = tree->entries.count;
    entry.frame = entry.frame < tree->code->inline_frame_count ? entry.frame : 0;
    LIST_PUSH(&tree->report->arena, tree->entries, entry);
}

static void gather_entries(Tree *tree, const Body *body) {
    for (uint32_t index = 0; index < body->observations.count; index++) {
        const Observation *seen = &body->observations.items[index];
        add_entry(tree, (Entry){seen->inline_frame, seen->il_offset, .observation = seen});
    }
    for (uint32_t index = 0; index < body->explanation.decision_count; index++) {
        const Decision *decision = &body->explanation.decisions[index];
        if (options.explain_all || decision_weight(decision) != WEIGHT_DETAIL)
            add_entry(tree, (Entry){decision->inline_frame, decision->il_offset, .decision = decision});
    }
    // The list grows meanwhile, so the callers of these frames are added too.
    for (uint32_t index = 0; index < tree->entries.count; index++) {
        uint32_t frame = tree->entries.items[index].frame;
        const InlineFrame *inlined = &tree->code->inline_frames[frame];
        if (frame != 0 && !tree->is_listed[frame])
            add_entry(tree, (Entry){inlined->caller, inlined->call_il_offset, .callee = frame});
        tree->is_listed[frame] = true;
    }
    if (tree->entries.count != 0)
        qsort(tree->entries.items, tree->entries.count, sizeof(Entry), compare_entries);
    for (uint32_t index = tree->entries.count; index-- > 0;)
        tree->first_entry[tree->entries.items[index].frame] = index;
}

static void describe_outcome(Report *report, cJSON *item, Weight weight, const char *outcome, const char *subject) {
    static const char *const names[] = {"detail", "note", "gain", "setback"};
    describe_text(report, item, "kind", names[weight]);
    describe_text(report, item, "outcome", outcome);
    describe_text(report, item, "subject", *subject != '\0' ? subject : NULL);
}

static const char *value_name(Arena *arena, uint32_t value) {
    if (!region_contains(REGION_SAVED_CODE, value) && !region_contains(REGION_TRANSIENT_CODE, value))
        return type_display_name(arena, (const Type *)(uintptr_t)value);
    bool unboxes;
    const Method *method = method_from_entry_point(value, &unboxes);
    return method != NULL ? method_display_name(arena, method) : "a stub";
}

static int compare_counts(const void *left, const void *right) {
    const __typeof__(*((ValueProfile *)NULL)->entries) *first = left, *second = right;
    return (first->count < second->count) - (first->count > second->count);
}

static void describe_observation(Report *report, cJSON *item, const Observation *observation) {
    ValueProfile values = observation->values;
    qsort(values.entries, VALUE_PROFILE_SIZE, sizeof *values.entries, compare_counts);
    double total = values.others;
    for (uint32_t index = 0; index < VALUE_PROFILE_SIZE; index++)
        total += values.entries[index].count;
    cJSON *list = cJSON_CreateArray();
    const char *text = "";
    for (uint32_t index = 0; index <= VALUE_PROFILE_SIZE; index++) {
        bool is_rest = index == VALUE_PROFILE_SIZE;
        uint32_t count = is_rest ? values.others : values.entries[index].count;
        if (count == 0)
            continue;
        const char *name = is_rest ? "others" : value_name(&report->arena, values.entries[index].value);
        cJSON *seen = cJSON_CreateObject();
        describe_text(report, seen, "name", name);
        cJSON_AddNumberToObject(seen, "count", count);
        cJSON_AddItemToArray(list, seen);
        text =
            arena_format(&report->arena, "%s%s%s %.0f%%", text, *text == '\0' ? "" : ", ", name, 100 * count / total);
    }
    describe_outcome(report, item, WEIGHT_NOTE, "seen", arena_format(&report->arena, "%s (of %.0f)", text, total));
    cJSON_AddItemToObject(item, "seen", list);
}

static const char *cache_state(Arena *arena, const DispatchCell *cell) {
    uint32_t receiver = LOAD_ACQUIRE(cell->entry)->receiver, table = LOAD_ACQUIRE(cell->table);
    if (table != 0)
        return arena_format(arena, "it has given way to a hash table of %u classes",
                            ((const DispatchTable *)(uintptr_t)table)->count);
    return receiver == 0
               ? "it is still empty"
               : arena_format(arena, "it holds %s", type_display_name(arena, (const Type *)(uintptr_t)receiver));
}

static void describe_decision(Report *report, cJSON *item, const Decision *decision, const Method *method) {
    const char *text = reason_text(decision->reason), *colon = strchrnul(text, ':');
    describe_outcome(report, item, decision_weight(decision),
                     arena_format(&report->arena, "%.*s", (int)(colon - text), text),
                     decision->cell != NULL ? cache_state(&report->arena, decision->cell) : decision->subject);
    describe_text(report, item, "reason", *colon != '\0' ? colon + 2 : NULL);
    describe_text(report, item, "advice",
                  decision_weight(decision) == WEIGHT_SETBACK && !method_is_of_library(method)
                      ? reason_advice(decision->reason)
                      : NULL);
    if (decision->count != NULL)
        cJSON_AddNumberToObject(item, "count", LOAD_ACQUIRE(*decision->count));
}

static bool has_text(const cJSON *item, const char *name, const char *text) {
    return text_equals(cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(item, name)) ?: "", text);
}

// Copies of a loop's body, and later passes, repeat a decision.
static bool repeats(const cJSON *item, const cJSON *first_here) {
    for (const cJSON *earlier = first_here; earlier != NULL; earlier = earlier->next)
        if (cJSON_Compare(item, earlier, true))
            return true;
    return false;
}

static bool holds_setback(const cJSON *list) {
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        if (has_text(item, "kind", "setback") || holds_setback(cJSON_GetObjectItemCaseSensitive(item, "inside")))
            return true;
    }
    return false;
}

static cJSON *describe_frame(Tree *tree, uint32_t frame);

// Returns whether `item` is needed, because no decision to inline could take the callee's. What went well inside the
// class library is nothing that its user can change.
static bool describe_callee(Tree *tree, uint32_t frame, cJSON *item, cJSON *first_here) {
    const Method *method = tree->code->inline_frames[frame].method;
    cJSON *inside = describe_frame(tree, frame);
    if (inside->child == NULL || (!options.explain_all && method_is_of_library(method) && !holds_setback(inside) &&
                                  !tree->holds_own_code[frame])) {
        cJSON_Delete(inside);
        return false;
    }
    const char *name = method_display_name(&tree->report->arena, method);
    cJSON *call = first_here;
    while (call != NULL && !(has_text(call, "outcome", "inlined") && has_text(call, "subject", name) &&
                             !cJSON_HasObjectItem(call, "inside")))
        call = call->next;
    if (call == NULL)
        describe_outcome(tree->report, item, WEIGHT_NOTE, "another copy of", name);
    cJSON_AddItemToObject(call ?: item, "inside", inside);
    return call == NULL;
}

static cJSON *describe_frame(Tree *tree, uint32_t frame) {
    cJSON *list = cJSON_CreateArray(), *first_here = NULL;
    const Method *method = tree->code->inline_frames[frame].method;
    for (uint32_t index = tree->first_entry[frame];
         index < tree->entries.count && tree->entries.items[index].frame == frame; index++) {
        const Entry *entry = &tree->entries.items[index];
        if (first_here != NULL && entry[-1].il_offset != entry->il_offset)
            first_here = NULL;
        cJSON *item = cJSON_CreateObject();
        cJSON_AddNumberToObject(item, "frame", frame);
        describe_position(tree->report, item, method, entry->il_offset);
        if (entry->decision != NULL)
            describe_decision(tree->report, item, entry->decision, method);
        else if (entry->observation != NULL)
            describe_observation(tree->report, item, entry->observation);
        if (entry->callee != 0 ? describe_callee(tree, entry->callee, item, first_here) : !repeats(item, first_here)) {
            cJSON_AddItemToArray(list, item);
            first_here = first_here ?: item;
        } else {
            cJSON_Delete(item);
        }
    }
    return list;
}

cJSON *describe_decisions(Report *report, const Body *body) {
    const CodeInfo *code = body->explanation.code;
    Tree tree = {.report = report,
                 .code = code,
                 .first_entry = ARENA_ZEROED(&report->arena, uint32_t, code->inline_frame_count),
                 .is_listed = ARENA_ZEROED(&report->arena, bool, code->inline_frame_count),
                 .holds_own_code = ARENA_ZEROED(&report->arena, bool, code->inline_frame_count)};
    // A frame comes after its caller.
    for (uint32_t frame = code->inline_frame_count; frame-- > 1;)
        if (tree.holds_own_code[frame] || !method_is_of_library(code->inline_frames[frame].method))
            tree.holds_own_code[frame] = tree.holds_own_code[code->inline_frames[frame].caller] = true;
    gather_entries(&tree, body);
    return describe_frame(&tree, 0);
}
