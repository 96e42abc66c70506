#include "host/option_words.h"

#include "base/arena.h"
#include "base/options.h"
#include "jit/jit.h"

#include "host/cache/cache_folder.h"
#include "inspect/suggestions.h"
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <wordexp.h>

typedef struct {
    const char *word, *value_form; // An option that takes no value has an empty form.
    bool *flag;                    // What such an option sets.
    bool (*apply)(const char *value, Error *error);
    const char *help;
} Option;

enum { FIRST_OPTION_CODE = 256 };

static Arena arena; // Holds option values for the whole run.

static const char *pass_names(void) {
    TextList names = {0};
    for (uint32_t index = 0; jit_pass_name(index) != NULL; index++)
        LIST_PUSH(&arena, names, jit_pass_name(index));
    return arena_join(&arena, ", ", names);
}

static bool set_jit(const char *value, Error *error) {
    static const char *const words[] = {
        [JIT_TIERED] = "tiered", [JIT_BASELINE] = "baseline", [JIT_OPTIMIZED] = "optimized"};
    for (options.jit = 0; options.jit < COUNT_OF(words); options.jit++)
        if (text_equals(words[options.jit], value))
            return true;
    return error_set(error, ERROR_ARGUMENT, "--jit has no mode `%s`; use tiered, baseline or optimized", value);
}

static bool add_passes_off(const char *value, Error *error) {
    char *rest = arena_text(&arena, value);
    for (const char *name; (name = strsep(&rest, ",")) != NULL;)
        if (!jit_has_pass(name))
            return error_set(error, ERROR_ARGUMENT, "--off has no pass `%s`; the passes are %s", name, pass_names());
    options.passes_off = options.passes_off == NULL ? value : arena_format(&arena, "%s,%s", options.passes_off, value);
    return true;
}

static bool add_stress(const char *value, Error *error) {
    static const struct {
        const char *name;
        bool *option;
    } modes[] = {{"gc", &options.stress_gc},
                 {"tier", &options.stress_tier},
                 {"deopt", &options.stress_deopt},
                 {"foreground", &options.stress_foreground},
                 {"registers", &options.stress_registers},
                 {"inline", &options.stress_inline}};
    char *rest = arena_text(&arena, value);
    for (const char *name; (name = strsep(&rest, ",")) != NULL;) {
        size_t index = 0;
        while (index < COUNT_OF(modes) && !text_equals(name, modes[index].name))
            index++;
        if (index == COUNT_OF(modes))
            return error_set(error, ERROR_ARGUMENT, "--stress has no mode `%s`; --help lists them", name);
        *modes[index].option = true;
    }
    return true;
}

static bool set_bisect_limit(const char *value, Error *error) {
    char *end;
    unsigned long limit = strtoul(value, &end, 10);
    if (end == value || *end != '\0' || limit > UINT32_MAX)
        return error_set(error, ERROR_ARGUMENT, "--bisect needs a count of steps, not `%s`", value);
    options.is_bisecting = true;
    options.bisect_limit = (uint32_t)limit;
    return true;
}

static bool set_cache(const char *value, Error *error) {
    options.cache_path = value;
    options.forbids_cache = false;
    return value[0] != '\0' || error_set(error, ERROR_ARGUMENT, "--cache needs the name of a file");
}

static bool set_pattern(const char *value, UNUSED Error *error) {
    options.explain_pattern = value;
    return true;
}

static bool set_page(const char *value, Error *error) {
    options.explain_page_path = value;
    return value[0] != '\0' || error_set(error, ERROR_ARGUMENT, "--html needs the name of a file");
}

static bool set_top(const char *value, Error *error) {
    char *end;
    long count = strtol(value, &end, 10);
    options.explain_limit = *end == '\0' && count > 0 ? MINIMUM(count, INT32_MAX) : 0;
    return options.explain_limit != 0 ||
           error_set(error, ERROR_ARGUMENT, "--top needs a count of methods, not `%s`", value);
}

static const Option table[] = {
    {"jit", "=MODE", NULL, set_jit, "tiered (default), baseline, or optimized: every method at its first call"},
    {"cache", "=FILE", NULL, set_cache, "start from the types and code saved in FILE, and save them there at exit"},
    {"no-cache", "", &options.forbids_cache, NULL, "neither read nor write any cache"},
    {"stats", "", &options.stats, NULL, "print counts and times on standard error at exit"},
    {"heap-report", "", &options.heap_report, NULL, "print live objects by type, and locks, on standard error at exit"},
    {"perf-map", "", &options.perf_map, NULL, "name compiled code for `perf` in /tmp/perf-PID.map"},
    {"gdb", "", &options.gdb_symbols, NULL, "name compiled code for a `gdb` that attaches later or reads a core file"},
    {"off", "=PASS,...", NULL, add_passes_off, "switch optimizer passes off"},
    {"stress", "=MODE,...", NULL, add_stress, "take rare paths: gc, tier, deopt, foreground, registers, inline"},
    {"bisect", "=N", NULL, set_bisect_limit, "let the optimizer take only its first N steps, and name the last"},
    {"verify", "", &options.verify, NULL, "check the compiler's graphs, the heap and what is saved"},
    {"explain", "", &options.explain, NULL, "as `brisk explain`, for BRISK_OPTIONS and for programs that embed brisk"},
    {"method", "=PATTERN", NULL, set_pattern, "explain: only the methods that match"},
    {"top", "=COUNT", NULL, set_top, "explain: so many of the hottest methods, instead of 10"},
    {"all", "", &options.explain_all, NULL, "explain: every optimized method, and the minor decisions too"},
    {"asm", "", &options.explain_assembly, NULL, "explain: interleave machine code"},
    {"ir", "", &options.explain_ir, NULL, "explain: print the graph after each pass"},
    {"json", "", &options.explain_json, NULL, "explain: print JSON, and send the program's output to standard error"},
    {"html", "=FILE", NULL, set_page, "explain: write a page with source, IL and machine code side by side"},
    {"help", "", &options.wants_help, NULL, "print this text"},
    {"version", "", &options.wants_version, NULL, "print the version"},
};

void option_words_print_help(void) {
    for (const Option *option = table; option < table + COUNT_OF(table); option++)
        printf("  --%-17s  %s\n", arena_format(&arena, "%s%s", option->word, option->value_form), option->help);
    printf("\nPasses: %s\n", pass_names());
}

static const Option *option_of(int code) {
    return &table[code - FIRST_OPTION_CODE];
}

// getopt_long leaves in `optopt` the code of an option that it knew, an unknown letter, or zero.
static bool refuse_word(const char *word, const char *place, Error *error) {
    if (optopt >= FIRST_OPTION_CODE)
        return error_set(error, ERROR_ARGUMENT, "--%s%s takes no value", option_of(optopt)->word, place);
    if (optopt != 0)
        return error_set(error, ERROR_ARGUMENT, "there is no option -%c%s; see brisk --help", optopt, place);
    const char *name = word + strlen("--");
    Suggestions suggestions = {.wanted = arena_format(&arena, "%.*s", (int)strcspn(name, "="), name)};
    for (const Option *option = table; option < table + COUNT_OF(table); option++)
        suggestions_offer(&suggestions, option->word, arena_format(&arena, "--%s", option->word));
    return error_set(error, ERROR_ARGUMENT, "there is no option %s%s%s", word, place,
                     suggestions.count != 0 ? suggestions_text(&arena, &suggestions) : "; see brisk --help");
}

static bool apply(int code, char **words, const char *place, Error *error) {
    if (code == ':')
        return error_set(error, ERROR_ARGUMENT, "%s%s needs a value; see brisk --help", words[optind - 1], place);
    if (code == '?')
        return refuse_word(words[optind - 1], place, error);
    if (code != 'h' && option_of(code)->apply != NULL)
        return option_of(code)->apply(optarg, error);
    *(code == 'h' ? &options.wants_help : option_of(code)->flag) = true;
    return true;
}

// A host may still need its own `optind`.
static bool read_words(int count, char **words, bool anywhere, const char *place, int *rest, Error *error) {
    struct option forms[COUNT_OF(table) + 1] = {0};
    for (int index = 0; index < (int)COUNT_OF(table); index++)
        forms[index] = (struct option){table[index].word, table[index].apply != NULL ? required_argument : no_argument,
                                       NULL, FIRST_OPTION_CODE + index};
    int earlier_index = optind;
    bool succeeded = true;
    optind = 0;
    for (int code; succeeded && (code = getopt_long(count, words, anywhere ? ":h" : "+:h", forms, NULL)) != -1;)
        succeeded = apply(code, words, place, error);
    *rest = optind;
    optind = earlier_index;
    return succeeded;
}

bool option_words_read(int count, char **words, bool anywhere, int *rest, Error *error) {
    return read_words(count, words, anywhere, "", rest, error);
}

bool option_words_read_text(const char *text, const char *source, Error *error) {
    if (text == NULL)
        return true;
    wordexp_t expansion; // Never freed: options keep pointers into it.
    if (wordexp(arena_format(&arena, "brisk %s", text), &expansion, WRDE_NOCMD) != 0)
        return error_set(error, ERROR_ARGUMENT, "%s is not a list of words; quote it as for a shell", source);
    int count = (int)expansion.we_wordc, rest;
    TRY(read_words(count, expansion.we_wordv, false, arena_format(&arena, " in %s", source), &rest, error));
    return rest == count || error_set(error, ERROR_ARGUMENT, "`%s` in %s is not an option; see brisk --help",
                                      expansion.we_wordv[rest], source);
}

bool option_words_read_environment(Error *error) {
    return option_words_read_text(getenv("BRISK_OPTIONS"), "BRISK_OPTIONS", error) && cache_folder_read_limit(error);
}
