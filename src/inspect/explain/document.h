// document.h: what the files of `brisk explain` share. The records of a run become one JSON document, which
// docs/explain.md describes; the text and the page are two views of it.
#pragma once

#include "code/profile.h"
#include "inspect/explain/sampler.h"
#include "inspect/explain/source_map.h"
#include "jit/explain.h"

#include <cjson/cJSON.h>
#include <stdio.h>

// What one call or type test had seen when its method was optimized.
typedef struct {
    uint16_t inline_frame;
    uint32_t il_offset;
    ValueProfile values;
} Observation;

// One optimized body.
typedef struct {
    Explanation explanation;
    LIST_OF(Observation) observations;
    uint32_t sequence;
    uint32_t samples;
} Body;

typedef struct {
    Arena arena;
    SourceMap sources;
    Samples samples;
} Report;

Weight decision_weight(const Decision *decision);
bool reason_rests_on_profile(Reason reason);
// What a C# programmer can do about a setback, or NULL.
const char *reason_advice(Reason reason);

// Whether the method is the framework's, which its user cannot change.
bool method_is_of_library(const Method *method);

// The parts of the document.
cJSON *describe_body(Report *report, const Body *body);
cJSON *describe_decisions(Report *report, const Body *body);
// Adds `il_offset`, and where they are known `file`, `line` and `source`.
void describe_position(Report *report, cJSON *object, const Method *method, uint32_t il_offset);
// Names and paths may be any bytes, and JSON is Unicode. A NULL text adds nothing.
void describe_text(Report *report, cJSON *object, const char *name, const char *text);

void print_text(FILE *output, const cJSON *document);
void print_page(FILE *output, const cJSON *document);
// Whether a file that starts with these bytes is a page.
bool starts_like_page(const char *start);
