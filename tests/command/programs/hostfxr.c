// A host of the stock kind: it asks hostfxr for a managed function. Arguments: hostfxr, a runtimeconfig, an assembly.
#include <dlfcn.h>
#include <stdio.h>

enum { LOAD_ASSEMBLY_AND_GET_FUNCTION_POINTER = 5 };

typedef int Loader(const char *, const char *, const char *, const char *, void *, int (**)(int));

int main(int count, char **words) {
    void *library = count == 4 ? dlopen(words[1], RTLD_NOW) : NULL, *context;
    if (library == NULL)
        return 1;
    int (*initialize)(const char *, void *, void **) = dlsym(library, "hostfxr_initialize_for_runtime_config");
    int (*get_delegate)(void *, int, Loader **) = dlsym(library, "hostfxr_get_runtime_delegate");
    Loader *load;
    int (*twice)(int);
    if (initialize(words[2], NULL, &context) != 0 ||
        get_delegate(context, LOAD_ASSEMBLY_AND_GET_FUNCTION_POINTER, &load) != 0 ||
        load(words[3], "Program, hosted", "Twice", (const char *)-1, NULL, &twice) != 0)
        return 2;
    printf("%d\n", twice(21));
    return 0;
}
