#include "cli/command_line.h"

#include "base/arena.h"
#include "base/options.h"
#include "jit/jit.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <wordexp.h>

// Columns: name, word, form of its value (empty if it takes none), help.
#define COMMAND_OPTIONS(X)                                                                                 \
    X(JIT, "jit", "=MODE", "tiered (default), baseline, or optimized: every method at its first call")     \
    X(CACHE, "cache", "=FILE", "start from the types and code saved in FILE, and save them there at exit") \
    X(NO_CACHE, "no-cache", "", "neither read nor write any cache")                                        \
    X(STATS, "stats", "", "print counts and times on standard error at exit")                              \
    X(PERF_MAP, "perf-map", "", "name compiled code for `perf` in /tmp/perf-PID.map")                      \
    X(OFF, "off", "=PASS,...", "switch optimizer passes off")                                              \
    X(STRESS, "stress", "=MODE,...", "take rare paths: gc, tier, foreground, registers, inline")           \
    X(BISECT, "bisect", "=N", "let the optimizer take only its first N steps, and name the last")          \
    X(VERIFY, "verify", "", "check the compiler's graphs, the heap and what is saved")                     \
    X(METHOD, "method", "=PATTERN", "explain: only the methods that match")                                \
    X(ASM, "asm", "", "explain: also print machine code")                                                  \
    X(IR, "ir", "", "explain: also print the graph after each pass")                                       \
    X(HELP, "help", "", "print this text")                                                                 \
    X(VERSION, "version", "", "print the version")

#define AS_ENUM(name, word, value, help) OPTION_##name,
typedef enum { OPTION_BEFORE_FIRST = 255, COMMAND_OPTIONS(AS_ENUM) } Option;
#undef AS_ENUM

#define AS_LONG_OPTION(name, word, value, help) \
    {word, sizeof(value) > 1 ? required_argument : no_argument, NULL, OPTION_##name},
static const struct option long_options[] = {COMMAND_OPTIONS(AS_LONG_OPTION){NULL, 0, NULL, 0}};
#undef AS_LONG_OPTION

static const char *const command_words[] = {
    [COMMAND_EXPLAIN] = "explain", [COMMAND_IL] = "il", [COMMAND_COMPILE] = "compile", [COMMAND_CACHE] = "cache"};
static const char *const jit_words[] = {
    [JIT_TIERED] = "tiered", [JIT_BASELINE] = "baseline", [JIT_OPTIMIZED] = "optimized"};

static Arena arena; // Holds option values for the whole run.

static const char *pass_names(void) {
    const char *names = "";
    for (uint32_t index = 0; jit_pass_name(index) != NULL; index++)
        names = arena_format(&arena, "%s%s%s", names, index == 0 ? "" : ", ", jit_pass_name(index));
    return names;
}

void command_line_print_help(void) {
    printf("Runs a .NET 10 program.\n\n"
           "  brisk [OPTION...] APP.dll [ARGUMENT...]\n"
           "  brisk explain APP.dll [OPTION...] [-- ARGUMENT...]   run it, then print the optimizer's decisions\n"
           "  brisk il APP.dll [PATTERN]                           print its IL\n"
           "  brisk compile APP.dll [PATTERN] [OPTION...]          compile and verify its methods, running none\n"
           "  brisk cache list|clear                               show or empty the cache folder\n\n"
           "APP.cs, a single C# file, can stand in for APP.dll. A PATTERN is a glob on Type.Method.\n"
           "Options are also read from BRISK_OPTIONS.\n\n");
#define AS_LINE(name, word, value, help) printf("  --%-18s %s\n", word value, help);
    COMMAND_OPTIONS(AS_LINE)
#undef AS_LINE
    printf("\nPasses: %s\n", pass_names());
}

static int find_word(const char *const *words, size_t count, const char *word) {
    for (size_t index = 0; index < count; index++)
        if (words[index] != NULL && text_equals(words[index], word))
            return (int)index;
    return -1;
}

static bool set_jit(const char *value, Error *error) {
    int mode = find_word(jit_words, COUNT_OF(jit_words), value);
    if (mode < 0)
        return error_set(error, ERROR_ARGUMENT, "--jit has no mode `%s`; use tiered, baseline or optimized", value);
    options.jit = (JitMode)mode;
    return true;
}

static bool add_passes_off(const char *value, Error *error) {
    char *rest = arena_format(&arena, "%s", value);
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
                 {"foreground", &options.stress_foreground},
                 {"registers", &options.stress_registers},
                 {"inline", &options.stress_inline}};
    char *rest = arena_format(&arena, "%s", value);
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

static bool apply(Option option, const char *value, Command *command, Error *error) {
    switch (option) {
    case OPTION_JIT:
        return set_jit(value, error);
    case OPTION_OFF:
        return add_passes_off(value, error);
    case OPTION_STRESS:
        return add_stress(value, error);
    case OPTION_BISECT:
        return set_bisect_limit(value, error);
    case OPTION_CACHE:
        options.cache_path = value;
        command->forbids_cache = false;
        return value[0] != '\0' || error_set(error, ERROR_ARGUMENT, "--cache needs the name of a file");
    case OPTION_NO_CACHE:
        options.cache_path = NULL;
        command->forbids_cache = true;
        break;
    case OPTION_STATS:
        options.stats = true;
        break;
    case OPTION_PERF_MAP:
        options.perf_map = true;
        break;
    case OPTION_VERIFY:
        options.verify = true;
        break;
    case OPTION_METHOD:
        options.explain_pattern = value;
        break;
    case OPTION_ASM:
        options.explain_assembly = true;
        break;
    case OPTION_IR:
        options.explain_ir = true;
        break;
    case OPTION_HELP:
        command->kind = COMMAND_HELP;
        break;
    case OPTION_VERSION:
        command->kind = COMMAND_VERSION;
        break;
    default:
        UNREACHABLE();
    }
    return true;
}

// Skips words[0], and leaves `optind` at the first word that is no option. With `anywhere`, options may also follow
// such words, which are moved to the end.
static bool read_options(int count, char **words, bool anywhere, const char *place, Command *command, Error *error) {
    optind = 0;
    for (int option; (option = getopt_long(count, words, anywhere ? ":h" : "+:h", long_options, NULL)) != -1;) {
        if (option == ':')
            return error_set(error, ERROR_ARGUMENT, "%s%s needs a value; see brisk --help", words[optind - 1], place);
        if (option == '?') {
            bool is_letter = optopt > 0 && optopt <= OPTION_BEFORE_FIRST;
            return error_set(error, ERROR_ARGUMENT, "there is no option %s%s; see brisk --help",
                             is_letter ? arena_format(&arena, "-%c", optopt) : words[optind - 1], place);
        }
        TRY(apply(option == 'h' ? OPTION_HELP : (Option)option, optarg, command, error));
    }
    return true;
}

static bool read_environment(Command *command, Error *error) {
    const char *text = getenv("BRISK_OPTIONS");
    if (text == NULL)
        return true;
    static wordexp_t expansion; // Options keep pointers into it.
    if (wordexp(arena_format(&arena, "brisk %s", text), &expansion, WRDE_NOCMD) != 0)
        return error_set(error, ERROR_ARGUMENT, "BRISK_OPTIONS is not a list of words; quote it as for a shell");
    int count = (int)expansion.we_wordc;
    TRY(read_options(count, expansion.we_wordv, false, " in BRISK_OPTIONS", command, error));
    return optind == count ||
           error_set(error, ERROR_ARGUMENT, "`%s` in BRISK_OPTIONS is not an option; see brisk --help",
                     expansion.we_wordv[optind]);
}

static bool is_cache_command(int count, char **words) {
    return (count == 1 && (text_equals(words[0], "list") || text_equals(words[0], "clear"))) ||
           (count == 2 && text_equals(words[0], "extend"));
}

static bool check(const Command *command, Error *error) {
    if (command->kind != COMMAND_EXPLAIN &&
        (options.explain_pattern != NULL || options.explain_assembly || options.explain_ir))
        return error_set(error, ERROR_ARGUMENT, "--method, --asm and --ir belong to `brisk explain`");
    if ((command->kind == COMMAND_IL || command->kind == COMMAND_COMPILE) && command->argument_count > 1)
        return error_set(error, ERROR_ARGUMENT,
                         "brisk %s takes one pattern; quote it so that the shell leaves it alone",
                         command_words[command->kind]);
    return true;
}

bool command_line_parse(int count, char **words, Command *command, Error *error) {
    *command = (Command){.kind = COMMAND_RUN};
    TRY(read_environment(command, error) && read_options(count, words, false, "", command, error));
    int kind = optind < count ? find_word(command_words, COUNT_OF(command_words), words[optind]) : -1;
    if (kind >= 0 && command->kind == COMMAND_RUN) {
        command->kind = (CommandKind)kind;
        words += optind;
        count -= optind;
        TRY(read_options(count, words, true, "", command, error));
    }
    if (command->kind == COMMAND_HELP || command->kind == COMMAND_VERSION)
        return true;
    if (command->kind == COMMAND_CACHE && !is_cache_command(count - optind, words + optind))
        return error_set(error, ERROR_ARGUMENT, "use `brisk cache list` or `brisk cache clear`");
    if (optind >= count)
        return error_set(error, ERROR_ARGUMENT, "no program was named; run `brisk app.dll`, or see brisk --help");
    command->subject = words[optind];
    command->arguments = words + optind + 1;
    command->argument_count = count - optind - 1;
    options.explain = command->kind == COMMAND_EXPLAIN;
    options.verify |= command->kind == COMMAND_COMPILE;
    return check(command, error);
}
