// libbrisk-coreclr.so: stands in for libcoreclr.so. `brisk exec` preloads it into every process of a command, most of
// which are not .NET programs, so it holds no runtime: it opens libbrisk once a host initializes it.
#include "host/drop_in.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define RESULT_NOT_FOUND ((int)0x80070002)

typedef void *Opener(const char *file, int mode);

static const DropIn *runtime;

static const char *own_path(void) {
    Dl_info information;
    return dladdr((void *)own_path, &information) != 0 ? information.dli_fname : "";
}

// The last call is a jump, so the C library still sees the real caller, whose search path and namespace count.
EXPORTED void *dlopen(const char *file, int mode) {
    static Opener *known;
    Opener *next = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (next == NULL)
        __atomic_store_n(&known, next = (Opener *)dlsym(RTLD_NEXT, "dlopen"), __ATOMIC_RELAXED);
    return next(file != NULL && strcmp(basename(file), "libcoreclr.so") == 0 ? own_path() : file, mode);
}

EXPORTED int coreclr_initialize(const char *host_path, const char *domain_name, int property_count, const char **names,
                                const char **values, void **host, unsigned *domain) {
    (void)host_path, (void)domain_name;
    static const char version[] = BRISK_VERSION; // The library's name lacks its last part.
    char path[PATH_MAX];
    const char *own = own_path();
    (void)snprintf(path, sizeof path, "%.*slibbrisk.so.%.*s", (int)(basename(own) - own), own,
                   (int)(strrchr(version, '.') - version), version);
    void *library = dlopen(path, RTLD_NOW);
    runtime = library != NULL ? dlsym(library, "brisk_drop_in") : NULL;
    if (runtime == NULL) {
        (void)fprintf(stderr, "brisk: %s; install brisk again\n", dlerror());
        return RESULT_NOT_FOUND;
    }
    *host = library;
    *domain = 1;
    return runtime->initialize(property_count, names, values);
}

EXPORTED int coreclr_execute_assembly(void *host, unsigned domain, int argument_count, const char **arguments,
                                      const char *path, unsigned *exit_code) {
    (void)host, (void)domain;
    return runtime->execute_assembly(argument_count, arguments, path, exit_code);
}

EXPORTED int coreclr_create_delegate(void *host, unsigned domain, const char *assembly_name, const char *type_name,
                                     const char *method_name, void **function) {
    (void)host, (void)domain;
    return runtime->create_delegate(assembly_name, type_name, method_name, function);
}

EXPORTED int coreclr_shutdown_2(void *host, unsigned domain, int *exit_code) {
    (void)host, (void)domain;
    *exit_code = runtime->shut_down();
    return 0;
}

EXPORTED int coreclr_shutdown(void *host, unsigned domain) {
    int unused;
    return coreclr_shutdown_2(host, domain, &unused);
}
