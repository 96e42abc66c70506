// Usage: host MODE Calls.dll Calls.runtimeconfig.json. Built once for brisk, and once with HOSTFXR naming stock's
// library. The modes `first` and `plug-in` end at the first managed call; `calls` prints nanoseconds for each kind of
// call.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 1000000, WARMING_NANOSECONDS = 400000000, MEASURED_BATCHES = 15 };

typedef int Add(int left, int right);
typedef int Repeat(Add *add, int count);

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

static int add_in_c(int left, int right) {
    return left + right;
}

static int repeat_in_c(Add *add, int count) {
    int sum = 0;
    for (int index = 0; index < count; index++)
        sum = add(sum, 1);
    return sum;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void measure(const char *name, Repeat *repeat, Add *add) {
    for (double start = now(); now() - start < WARMING_NANOSECONDS;)
        repeat(add, BATCH / 100);
    double best = 1e18;
    for (int batch = 0; batch < MEASURED_BATCHES; batch++) {
        double start = now();
        require(repeat(add, BATCH) == BATCH, name);
        double time = now() - start;
        best = time < best ? time : best;
    }
    printf("%s %f\n", name, best / BATCH);
}

#ifdef HOSTFXR

#include <coreclr_delegates.h>
#include <dlfcn.h>
#include <hostfxr.h>

static const char *plugin_path;
static hostfxr_handle runtime;
static hostfxr_get_runtime_delegate_fn get_delegate;

static void *delegate_of(enum hostfxr_delegate_type type) {
    void *function;
    require(get_delegate(runtime, type, &function) == 0, "hostfxr_get_runtime_delegate");
    return function;
}

static void start(const char *assembly, const char *configuration, int is_plugin) {
    void *library = dlopen(HOSTFXR, RTLD_LAZY);
    require(library != NULL, HOSTFXR);
    hostfxr_initialize_for_runtime_config_fn initialize = dlsym(library, "hostfxr_initialize_for_runtime_config");
    get_delegate = dlsym(library, "hostfxr_get_runtime_delegate");
    require(initialize(configuration, NULL, &runtime) == 0, configuration);
    if (is_plugin)
        plugin_path = assembly;
    else
        require(((load_assembly_fn)delegate_of(hdt_load_assembly))(assembly, NULL, NULL) == 0, assembly);
}

static void *find(const char *name) {
    void *function = NULL;
    if (plugin_path != NULL)
        ((load_assembly_and_get_function_pointer_fn)delegate_of(hdt_load_assembly_and_get_function_pointer))(
            plugin_path, "Calls, Calls", name, UNMANAGEDCALLERSONLY_METHOD, NULL, &function);
    else
        ((get_function_pointer_fn)delegate_of(hdt_get_function_pointer))(
            "Calls, Calls", name, UNMANAGEDCALLERSONLY_METHOD, NULL, NULL, &function);
    require(function != NULL, name);
    return function;
}

static void measure_extras(void) {}

#else

#include <brisk.h>

static BriskError *error;
static BriskAssembly *loaded;
static BriskMethod *invoked;

static void start(const char *assembly, const char *configuration, int is_plugin) {
    (void)configuration;
    brisk_start(&(BriskSettings){.application = is_plugin ? NULL : assembly}, &error);
    loaded = brisk_load_file(is_plugin ? brisk_context_new("plug-in", &error) : NULL, assembly, &error);
}

static BriskMethod *find_method(const char *type, const char *name) {
    BriskMethod *method = brisk_find_method(brisk_find_type(loaded, type, &error), name, &error);
    require(error == NULL, error != NULL ? error->message : "");
    return method;
}

static void *find(const char *name) {
    return brisk_function_pointer(find_method("Calls", name), &error);
}

static int add_by_invoking(int left, int right) {
    return (int)brisk_invoke(invoked, NULL, (BriskValue[]){brisk_integer(left), brisk_integer(right)}, 2, &error)
        .integer;
}

static void measure_extras(void) {
    measure("ordinary-method", repeat_in_c, find("AddPlainly"));
    brisk_register_function("Internal.Add", (BriskFunction)add_in_c, &error);
    measure("internal-call", (Repeat *)brisk_function_pointer(find_method("Internal", "Repeat"), &error), NULL);
    invoked = find_method("Calls", "AddPlainly");
    measure("invoke", repeat_in_c, add_by_invoking);
}

#endif

int main(int count, char **words) {
    require(count == 4, "reading the arguments");
    start(words[2], words[3], strcmp(words[1], "plug-in") == 0);
    Add *add = find("Add");
    require(add(2, 3) == 5, "the first call");
    if (strcmp(words[1], "calls") != 0)
        _exit(0);
    measure("into-managed", repeat_in_c, add);
    measure("into-c", find("CallPointer"), add_in_c);
    measure_extras();
    return 0;
}
