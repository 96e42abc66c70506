// Passes each line of its input to a C# plug-in, and loads the plug-in again whenever its file has changed.
#include <brisk.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    BriskContext *context;
    BriskObject *instance;
    BriskMethod *handle_line;
    BriskField *line_count;
} Plugin;

// The body of Host.Print.
static void print(BriskObject *text) {
    char *utf8 = brisk_to_text(text, NULL);
    puts(utf8 != NULL ? utf8 : "");
    free(utf8);
}

static bool report(BriskError **error) {
    if (*error == NULL)
        return false;
    printf("[host] %s: %s\n", (*error)->type_name, (*error)->message);
    brisk_error_clear(error);
    return true;
}

static void unload(Plugin *plugin) {
    brisk_release(plugin->instance);
    if (plugin->context != NULL)
        brisk_context_unload(plugin->context, NULL);
}

// A version that does not load leaves the running one in place.
static void reload(Plugin *plugin, const char *path) {
    BriskError *error = NULL;
    Plugin next = {.context = brisk_context_new("plug-in", &error)};
    BriskType *type = brisk_find_type(brisk_load_file(next.context, path, &error), "Plugin", &error);
    next.handle_line = brisk_find_method(type, "HandleLine(string)", &error);
    next.line_count = brisk_find_field(type, "LineCount", &error);
    next.instance = brisk_new(type, NULL, 0, &error);
    if (plugin->instance != NULL) {
        BriskValue count = brisk_get_field(plugin->line_count, plugin->instance, &error);
        brisk_set_field(next.line_count, next.instance, count, &error);
    }
    if (report(&error)) {
        unload(&next);
        return;
    }
    unload(plugin);
    *plugin = next;
    puts("[host] loaded");
}

static bool has_changed(const char *path, struct timespec *seen) {
    struct stat status;
    if (stat(path, &status) != 0 || memcmp(&status.st_mtim, seen, sizeof *seen) == 0)
        return false;
    *seen = status.st_mtim;
    return true;
}

int main(int count, char **words) {
    if (count != 2) {
        fprintf(stderr, "usage: %s PLUGIN.dll\n", words[0]);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    BriskError *error = NULL;
    brisk_start(NULL, &error);
    brisk_register_function("Host.Print", (BriskFunction)print, &error);
    if (report(&error))
        return 1;

    Plugin plugin = {0};
    struct timespec seen = {0};
    has_changed(words[1], &seen);
    reload(&plugin, words[1]);
    if (plugin.instance == NULL)
        return 1;
    for (char line[1024]; fgets(line, sizeof line, stdin) != NULL;) {
        if (has_changed(words[1], &seen))
            reload(&plugin, words[1]);
        line[strcspn(line, "\n")] = '\0';
        BriskValue argument = brisk_text(line);
        brisk_invoke(plugin.handle_line, plugin.instance, &argument, 1, &error);
        report(&error);
    }
    unload(&plugin);
    return brisk_shutdown();
}
