// text.c: the report for a terminal. A decision's line reads `IL_OFFSET  outcome: reason: subject`.
#include "inspect/explain/document.h"

#include <stdlib.h>
#include <unistd.h>

enum { INDENT = 2, LONGEST_SOURCE = 160 };

#define BOLD "1"
#define DIM "2"
#define GREEN "32"
#define YELLOW "33"
#define CYAN "36"

typedef struct {
    FILE *output;
    Arena arena;
    bool has_colour;
    double samples;
    TextList advice_given; // In this method.
} Printer;

static const cJSON *member(const cJSON *object, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static const char *text_of(const cJSON *object, const char *name) {
    return cJSON_GetStringValue(member(object, name)) ?: "";
}

static uint32_t number_of(const cJSON *object, const char *name) {
    return member(object, name) == NULL ? 0 : (uint32_t)member(object, name)->valuedouble;
}

// Names and source come from the program, and must not steer the terminal.
static void put(Printer *printer, const char *style, const char *text) {
    bool is_styled = printer->has_colour && style != NULL;
    if (is_styled)
        fprintf(printer->output, "\033[%sm", style);
    for (const unsigned char *next = (const unsigned char *)text; *next != '\0'; next++) {
        bool is_wide_control = next[0] == 0xC2 && next[1] < 0xA0;
        fputc(*next == '\t' ? ' ' : *next < ' ' || *next == 0x7F || is_wide_control ? '?' : *next, printer->output);
        next += is_wide_control;
    }
    if (is_styled)
        fputs("\033[0m", printer->output);
}

#define PUT(printer, style, ...) put(printer, style, arena_format(&(printer)->arena, __VA_ARGS__))

static void start_line(Printer *printer, int indent) {
    fprintf(printer->output, "\n%*s", indent, "");
}

static double percentage(const Printer *printer, const cJSON *object, const char *name) {
    return 100.0 * number_of(object, name) / printer->samples;
}

// "shapes.cs:12", or else "IL_001f".
static const char *place_of(Printer *printer, const cJSON *item) {
    return member(item, "line") != NULL
               ? arena_format(&printer->arena, "%s:%u", basename(text_of(item, "file")), number_of(item, "line"))
               : arena_format(&printer->arena, "IL_%04x", number_of(item, "il_offset"));
}

static void put_source(Printer *printer, const cJSON *item) {
    const char *source = text_of(item, "source");
    int length = (int)strnlen(source, LONGEST_SOURCE);
    while ((source[length] & 0xC0) == 0x80)
        length--;
    put(printer, CYAN, place_of(printer, item));
    if (member(item, "has_changed") != NULL)
        put(printer, DIM, "  (the file has changed since it was compiled)");
    else if (length != 0)
        PUT(printer, BOLD, "  %.*s%s", length, source, source[length] != '\0' ? "..." : "");
}

static void put_decision(Printer *printer, const cJSON *item) {
    const char *kind = text_of(item, "kind");
    put(printer,
        text_equals(kind, "setback") ? YELLOW
        : text_equals(kind, "gain")  ? GREEN
                                     : NULL,
        text_of(item, "outcome"));
    if (member(item, "reason") != NULL)
        PUT(printer, NULL, ": %s", text_of(item, "reason"));
    if (member(item, "subject") != NULL)
        PUT(printer, NULL, ": %s", text_of(item, "subject"));
    uint32_t count = number_of(item, "count");
    if (member(item, "count") != NULL)
        put(printer, NULL,
            count == 0   ? " (never happened)"
            : count == 1 ? " (happened once)"
                         : arena_format(&printer->arena, " (happened %u times)", count));
}

static void print_advice(Printer *printer, const char *advice, int indent) {
    for (uint32_t index = 0; index < printer->advice_given.count; index++)
        if (text_equals(printer->advice_given.items[index], advice))
            return;
    LIST_PUSH(&printer->arena, printer->advice_given, advice);
    start_line(printer, indent);
    PUT(printer, DIM, "hint: %s", advice);
}

static void print_decisions(Printer *printer, const cJSON *list, int indent) {
    const char *shown = "";
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        bool has_line = member(item, "line") != NULL;
        if (has_line && !text_equals(shown, place_of(printer, item))) {
            shown = place_of(printer, item);
            start_line(printer, indent);
            put_source(printer, item);
        }
        int depth = indent + (has_line ? INDENT : 0);
        start_line(printer, depth);
        PUT(printer, DIM, "IL_%04x  ", number_of(item, "il_offset"));
        put_decision(printer, item);
        if (member(item, "advice") != NULL)
            print_advice(printer, text_of(item, "advice"), depth + (int)strlen("IL_0000  "));
        print_decisions(printer, member(item, "inside"), depth + INDENT);
    }
}

static void print_setbacks_at(Printer *printer, const cJSON *list, const cJSON *row) {
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        if (text_equals(text_of(item, "kind"), "setback") && number_of(item, "frame") == number_of(row, "frame") &&
            number_of(item, "il_offset") == number_of(row, "il_offset")) {
            start_line(printer, INDENT);
            put(printer, DIM, ";   ");
            put_decision(printer, item);
        }
        print_setbacks_at(printer, member(item, "inside"), row);
    }
}

// The heading names the nearest line of source, and the inlined method if that line is in a caller.
static void print_heading(Printer *printer, const cJSON *frames, const cJSON *row, const char **shown) {
    const cJSON *frame = cJSON_GetArrayItem(frames, (int)number_of(row, "frame")), *place = row;
    for (const cJSON *callee = frame; member(place, "line") == NULL && member(callee, "caller") != NULL;
         callee = cJSON_GetArrayItem(frames, (int)number_of(callee, "caller")))
        place = callee;
    bool has_line = member(place, "line") != NULL;
    const char *method = has_line && place == row ? "" : text_of(frame, "method");
    const char *key = arena_format(&printer->arena, "%s %s", method, place_of(printer, has_line ? place : row));
    if (text_equals(key, *shown))
        return;
    *shown = key;
    start_line(printer, INDENT);
    put(printer, DIM, "; ");
    if (has_line)
        put_source(printer, place);
    if (!has_line || *method != '\0')
        PUT(printer, CYAN, has_line ? "  (in %s)" : "%s", has_line ? method : key);
}

static void print_code(Printer *printer, const cJSON *method) {
    const char *shown = "";
    const cJSON *row, *previous = NULL;
    start_line(printer, 0);
    cJSON_ArrayForEach (row, member(method, "code")) {
        if (member(row, "frame") != NULL &&
            (previous == NULL || number_of(row, "frame") != number_of(previous, "frame") ||
             number_of(row, "il_offset") != number_of(previous, "il_offset"))) {
            print_heading(printer, member(method, "frames"), row, &shown);
            print_setbacks_at(printer, member(method, "decisions"), row);
        }
        previous = row;
        start_line(printer, INDENT);
        if (number_of(row, "samples") != 0)
            PUT(printer, YELLOW, "%5.1f%%", percentage(printer, row, "samples"));
        PUT(printer, DIM, "%*s%04X  ", number_of(row, "samples") != 0 ? 2 : 8, "", number_of(row, "offset"));
        put(printer, NULL, text_of(row, "text"));
        if (member(row, "target") != NULL)
            PUT(printer, DIM, "  ; %s", text_of(row, "target"));
    }
}

static void print_method(Printer *printer, const cJSON *method) {
    printer->advice_given.count = 0;
    start_line(printer, 0);
    PUT(printer, BOLD, "== %s", text_of(method, "name"));
    put(printer, NULL, " (");
    if (number_of(method, "samples") != 0)
        PUT(printer, NULL, "%.1f%% of the time, ", percentage(printer, method, "samples"));
    if (member(method, "loop") != NULL)
        PUT(printer, NULL, "entered at the loop at %s, ", place_of(printer, member(method, "loop")));
    PUT(printer, NULL, "%u bytes)", number_of(method, "bytes"));
    print_decisions(printer, member(method, "decisions"), INDENT);
    if (member(method, "code") != NULL)
        print_code(printer, method);
    start_line(printer, 0);
    if (member(method, "ir") != NULL)
        fprintf(printer->output, "\n%s", text_of(method, "ir"));
}

static void print_hottest(Printer *printer, const cJSON *document) {
    start_line(printer, 0);
    put(printer, BOLD, "Time in compiled code");
    PUT(printer, NULL, " (%u samples; %u more fell in the runtime, compiling included)", number_of(document, "samples"),
        number_of(document, "runtime_samples"));
    const cJSON *item;
    cJSON_ArrayForEach (item, member(document, "hottest")) {
        start_line(printer, INDENT);
        PUT(printer, NULL, "%5.1f%%  %s", percentage(printer, item, "samples"), text_of(item, "name"));
        if (2 * number_of(item, "baseline_samples") > number_of(item, "samples"))
            put(printer, DIM, "  (mostly before it was optimized)");
    }
    start_line(printer, 0);
}

void print_text(FILE *output, const cJSON *document) {
    Printer printer = {.output = output,
                       .has_colour = isatty(fileno(output)) && *(getenv("NO_COLOR") ?: "") == '\0' &&
                                     !text_equals(getenv("TERM") ?: "dumb", "dumb"),
                       .samples = number_of(document, "samples")};
    if (printer.samples != 0)
        print_hottest(&printer, document);
    const cJSON *method;
    cJSON_ArrayForEach (method, member(document, "methods")) {
        print_method(&printer, method);
        printer.advice_given = (__typeof__(printer.advice_given)){0};
        arena_release(&printer.arena);
    }
    if (number_of(document, "methods_left_out") != 0)
        fprintf(output, "\nOptimized bodies left out: %u. --top=COUNT, --method=PATTERN and --all show them.\n",
                number_of(document, "methods_left_out"));
    arena_release(&printer.arena);
}
