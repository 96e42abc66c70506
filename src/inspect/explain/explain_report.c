#include "inspect/explain/document.h"

#include "base/lock.h"
#include "base/options.h"
#include "code/method_code.h"
#include "inspect/explain/disassembly.h"
#include "inspect/explain/explain_report.h"
#include "inspect/pattern.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// With fewer samples than the last, a body that has none may still matter.
enum { DEFAULT_LIMIT = 10, HOTTEST_LISTED = 10, TELLING_SAMPLE_COUNT = 100 };

typedef struct {
    const Method *method;
    uint32_t samples, baseline_samples;
} MethodTime;

typedef LIST_OF(MethodTime) MethodTimes;

static Lock lock; // Guards the next two.
static Arena records;
static LIST_OF(Body) bodies;
static FILE *output, *page;

bool method_is_of_library(const Method *method) {
    return method->owner->assembly->image->is_precompiled;
}

static bool is_observed(const Body *body, const Decision *decision) {
    for (uint32_t index = 0; index < body->observations.count; index++)
        if (body->observations.items[index].inline_frame == decision->inline_frame &&
            body->observations.items[index].il_offset == decision->il_offset)
            return true;
    return false;
}

// Baseline code goes on counting for other callers, so the profile is copied as the optimizer saw it.
static void observe(Body *body, const Decision *decision) {
    const CodeInfo *code = body->explanation.code;
    if (decision->inline_frame >= code->inline_frame_count || !reason_rests_on_profile(decision->reason))
        return;
    const Profile *profile = method_code(code->inline_frames[decision->inline_frame].method)->profile;
    for (const ProfileSite *site = profile == NULL ? NULL : profile->sites; site != NULL; site = site->next)
        if (site->il_offset == decision->il_offset && site->values->entries[0].count != 0 &&
            !is_observed(body, decision))
            LIST_PUSH(&records, body->observations,
                      (Observation){decision->inline_frame, site->il_offset, *site->values});
}

static void record(const Explanation *explanation) {
    if (!pattern_matches_method(options.explain_pattern, explanation->code->method))
        return;
    lock_acquire(&lock);
    Body body = {.explanation = *explanation, .sequence = bodies.count};
    Decision *decisions = ARENA_ZEROED(&records, Decision, explanation->decision_count);
    for (uint32_t index = 0; index < explanation->decision_count; index++) {
        decisions[index] = explanation->decisions[index];
        decisions[index].subject = arena_text(&records, decisions[index].subject);
        observe(&body, &decisions[index]);
    }
    body.explanation.decisions = decisions;
    body.explanation.ir = arena_text(&records, explanation->ir);
    LIST_PUSH(&records, bodies, body);
    lock_release(&lock);
}

// A slip on the command line must not cost the user a file, and a program that crashes must not cost the last page.
static bool open_page(const char *path, Error *error) {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return error_set(error, ERROR_FILE_LOAD, "cannot write %s: %s", path, strerror(errno));
    char start[64] = "";
    if (pread(file, start, sizeof start - 1, 0) > 0 && !starts_like_page(start))
        return error_set(error, ERROR_ARGUMENT, "%s exists and is not a page; remove it, or give --html another name",
                         path);
    page = fdopen(file, "w");
    CHECK(page != NULL);
    return true;
}

bool explain_report_start(Error *error) {
    jit_explanation_hook = record;
    TRY(!(options.explain_assembly || options.explain_page_path != NULL) || disassembly_initialize(error));
    TRY(options.explain_page_path == NULL || open_page(options.explain_page_path, error));
    output = options.explain_json ? fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w") : stdout;
    if (output == NULL || (options.explain_json && dup2(STDERR_FILENO, STDOUT_FILENO) < 0))
        return error_set(error, ERROR_ARGUMENT, "--json needs standard output and standard error: %s", strerror(errno));
    return sampler_start(error);
}

static int compare_methods(const void *left, const void *right) {
    const Method *first = ((const MethodTime *)left)->method, *second = ((const MethodTime *)right)->method;
    return (first > second) - (first < second);
}

static int compare_times(const void *left, const void *right) {
    uint32_t first = ((const MethodTime *)left)->samples, second = ((const MethodTime *)right)->samples;
    return (first < second) - (first > second) ?: compare_methods(left, right);
}

// Ordered by compare_methods.
static MethodTimes time_methods(Report *report) {
    MethodTimes times = {ARENA_ZEROED(&report->arena, MethodTime, report->samples.places.count), 0, 0};
    for (uint32_t index = 0; index < report->samples.places.count; index++) {
        Sample sample = report->samples.places.items[index];
        const CodeInfo *code = code_find(sample.address);
        if (code != NULL)
            times.items[times.count++] =
                (MethodTime){code->method, sample.count, code->tier == TIER_BASELINE ? sample.count : 0};
    }
    qsort(times.items, times.count, sizeof(MethodTime), compare_methods);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < times.count; index++) {
        if (kept == 0 || times.items[kept - 1].method != times.items[index].method) {
            times.items[kept++] = times.items[index];
            continue;
        }
        times.items[kept - 1].samples += times.items[index].samples;
        times.items[kept - 1].baseline_samples += times.items[index].baseline_samples;
    }
    times.count = kept;
    return times;
}

// Where the samples do not tell, the program's own methods come first, in the order in which they got hot.
static int compare_bodies(const void *left_pointer, const void *right_pointer) {
    const Body *left = left_pointer, *right = right_pointer;
    if (left->samples != right->samples)
        return left->samples > right->samples ? -1 : 1;
    int by_origin =
        method_is_of_library(left->explanation.code->method) - method_is_of_library(right->explanation.code->method);
    return by_origin ?: left->sequence < right->sequence ? -1 : 1;
}

static void describe_hottest(Report *report, cJSON *document) {
    MethodTimes times = time_methods(report);
    qsort(times.items, times.count, sizeof(MethodTime), compare_times);
    cJSON *list = cJSON_AddArrayToObject(document, "hottest");
    for (uint32_t index = 0; index < MINIMUM(times.count, (uint32_t)HOTTEST_LISTED); index++) {
        cJSON *item = cJSON_CreateObject();
        describe_text(report, item, "name", method_display_name(&report->arena, times.items[index].method));
        cJSON_AddNumberToObject(item, "samples", times.items[index].samples);
        cJSON_AddNumberToObject(item, "baseline_samples", times.items[index].baseline_samples);
        cJSON_AddItemToArray(list, item);
    }
}

static bool is_uneventful(const Body *body) {
    for (uint32_t index = 0; index < body->explanation.decision_count; index++)
        TRY(decision_weight(&body->explanation.decisions[index]) == WEIGHT_DETAIL);
    return true;
}

static void describe_bodies(Report *report, cJSON *document, Body *list, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        const CodeInfo *code = list[index].explanation.code;
        list[index].samples = samples_between(&report->samples, code->start, code->start + code->size);
    }
    qsort(list, count, sizeof(Body), compare_bodies);
    bool is_chosen = options.explain_all || options.explain_pattern != NULL;
    uint32_t limit = options.explain_limit ?: is_chosen ? count : DEFAULT_LIMIT, shown = 0;
    cJSON *methods = cJSON_AddArrayToObject(document, "methods");
    for (const Body *body = list; body < list + count && shown < limit; body++) {
        if (is_chosen || body->samples != 0 ||
            (report->samples.in_code < TELLING_SAMPLE_COUNT && !method_is_of_library(body->explanation.code->method) &&
             !is_uneventful(body))) {
            cJSON_AddItemToArray(methods, describe_body(report, body));
            shown++;
        }
    }
    cJSON_AddNumberToObject(document, "methods_left_out", count - shown);
}

static cJSON *describe_run(Report *report) {
    report->samples = sampler_stop(&report->arena);
    cJSON *document = cJSON_CreateObject();
    cJSON_AddNumberToObject(document, "samples", report->samples.in_code);
    cJSON_AddNumberToObject(document, "runtime_samples", report->samples.in_runtime);
    describe_hottest(report, document);
    lock_acquire(&lock);
    uint32_t count = bodies.count;
    Body *list = ARENA_ZEROED(&report->arena, Body, count);
    for (uint32_t index = 0; index < count; index++)
        list[index] = bodies.items[index];
    lock_release(&lock);
    describe_bodies(report, document, list, count);
    if (options.jit == JIT_BASELINE)
        fprintf(stderr, "brisk: --jit=baseline optimizes nothing, so there are no decisions to explain\n");
    else if (count == 0)
        fprintf(stderr, "brisk: no method%s ran long enough to be optimized; --jit=optimized optimizes all that run\n",
                options.explain_pattern != NULL ? " that matches --method" : "");
    return document;
}

static void write_page(const cJSON *document) {
    UNUSED int ignored = ftruncate(fileno(page), 0); // It may be a device.
    print_page(page, document);
    if (fclose(page) != 0)
        fprintf(stderr, "brisk: cannot write %s: %s\n", options.explain_page_path, strerror(errno));
}

void explain_report_print(void) {
    Report report = {0};
    cJSON *document = describe_run(&report);
    if (page != NULL)
        write_page(document);
    if (options.explain_json) {
        char *text = cJSON_Print(document);
        fprintf(output, "%s\n", text);
        cJSON_free(text);
    } else if (page == NULL) {
        print_text(output, document);
    }
    fflush(output);
    cJSON_Delete(document);
    arena_release(&report.sources.arena);
    arena_release(&report.arena);
}
