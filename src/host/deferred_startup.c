#include "host/deferred_startup.h"

#include "corelib/corelib.h"
#include "engine/engine.h"
#include "heap/values.h"
#include "host/config/properties.h"
#include "host/wrapper.h"
#include "types/known.h"
#include "types/thunks.h"

#include <pthread.h>
#include <stdlib.h>

enum { NO_PROPERTY = -1 };

static const Application *application;
static bool *is_replaced; // By SetData, for each property.

static int find_property(const String *name) {
    if (name == NULL)
        return NO_PROPERTY;
    Arena arena = {0};
    const char *text = string_to_utf8(&arena, name);
    int found = NO_PROPERTY;
    for (uint32_t index = 0; index < properties_count(application) && found == NO_PROPERTY; index++)
        if (text_equals(properties_name(application, index), text))
            found = (int)index;
    arena_release(&arena);
    return found;
}

static bool read_property(int index, String **value, Error *error) {
    *value = NULL;
    if (index == NO_PROPERTY || LOAD_ACQUIRE(is_replaced[index]))
        return true;
    Arena arena = {0};
    bool succeeded = string_from_utf8(properties_value(application, &arena, (uint32_t)index), value, error);
    arena_release(&arena);
    return succeeded;
}

static String *get_property(const String *name) {
    String *value;
    Error error;
    if (!read_property(find_property(name), &value, &error))
        engine_raise(&error);
    return value;
}

static void forget_property(const String *name) {
    int index = find_property(name);
    if (index != NO_PROPERTY)
        STORE_RELEASE(is_replaced[index], true);
}

// A listener can ask for the switches in AppContext's dictionary, so the configured ones go in now.
static bool start_default_sources(Error *error) {
    for (uint32_t index = 0; index < application->properties.count; index++) {
        String *name, *value;
        TRY(string_from_utf8(application->properties.items[index].name, &name, error));
        TRY(read_property(find_property(name), &value, error));
        if (value != NULL)
            TRY(engine_call(corelib_method("System.AppContext", "SetData", 2),
                            ARGUMENTS((uintptr_t)name, (uintptr_t)value), NULL, error));
    }
    Method *start = corelib_method("System.Diagnostics.Tracing.EventSource", "InitializeDefaultEventSources", 0);
    return engine_call(start, NULL, 0, NULL, error);
}

static void ensure_default_sources(void) {
    static bool is_started;
    Error error;
    if (!__atomic_exchange_n(&is_started, true, __ATOMIC_ACQ_REL) && !start_default_sources(&error))
        engine_raise(&error);
}

NATIVE_ENTRIES(deferred_startup, {"Host.GetProperty", get_property}, {"Host.ForgetProperty", forget_property},
               {"Host.EnsureDefaultSources", ensure_default_sources});

static bool wrap_get_data(Method *method, MethodBody **result, Error *error) {
    Signature *signature = SIGNATURE_OF(false, known_type(KNOWN_OBJECT), known_type(KNOWN_STRING));
    IlBuilder builder = {0};
    IlLabel done = il_new_label(&builder);
    il_load_argument(&builder, 0);
    il_emit_method(&builder, IL_CALL, method_create_internal_call("Host.GetProperty", signature));
    il_emit(&builder, IL_DUP);
    il_branch(&builder, IL_BRTRUE, done);
    il_emit(&builder, IL_POP);
    TRY(wrapper_call_original(&builder, method, error));
    il_place_label(&builder, done);
    return wrapper_finish(&builder, result);
}

static bool wrap_set_data(Method *method, MethodBody **result, Error *error) {
    Signature *signature = SIGNATURE_OF(false, primitive_type(KIND_VOID), known_type(KNOWN_STRING));
    IlBuilder builder = {0};
    TRY(wrapper_call_original(&builder, method, error));
    il_load_argument(&builder, 0);
    il_emit_method(&builder, IL_CALL, method_create_internal_call("Host.ForgetProperty", signature));
    return wrapper_finish(&builder, result);
}

static bool wrap_source_listing(Method *method, MethodBody **result, Error *error) {
    return wrapper_with_prelude("Host.EnsureDefaultSources", method, result, error);
}

static bool wrap_listener_callback(Method *method, MethodBody **result, Error *error) {
    return wrap_source_listing(method, result, error);
}

REPLACE_METHOD("AppContext", "GetData", 1, wrap_get_data);
REPLACE_METHOD("AppContext", "SetData", 2, wrap_set_data);
REPLACE_METHOD("EventSource", "GetSources", 0, wrap_source_listing);
REPLACE_METHOD("EventListener", "CallBackForExistingEventSources", 2, wrap_listener_callback);

static Method *icu_loader; // Set once CoreLib has asked for ICU.

static int pretend_to_load_icu(void) {
    return 1;
}

static void load_icu(void) {
    void *load;
    Error error;
    if (!corelib_find_function(icu_loader, &load, &error))
        fatal("%s", error.message);
    if (((int (*)(void))load)() == 0)
        fatal("this program uses cultures, and no ICU library is installed; install libicu, or set "
              "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1");
}

bool deferred_startup_find_function(Method *method, void **function, Error *error) {
    static pthread_once_t icu_is_loaded = PTHREAD_ONCE_INIT;
    if (!type_has(method->owner, TRAIT_CORELIB) || !text_equals(method->owner->name, "Globalization"))
        return corelib_find_function(method, function, error);
    if (text_equals(method->name, "LoadICU")) {
        STORE_RELEASE(icu_loader, method);
        *function = pretend_to_load_icu;
        return true;
    }
    if (LOAD_ACQUIRE(icu_loader) != NULL)
        pthread_once(&icu_is_loaded, load_icu);
    return corelib_find_function(method, function, error);
}

void deferred_startup_initialize(const Application *running) {
    application = running;
    is_replaced = calloc(properties_count(application), sizeof *is_replaced);
    CHECK(is_replaced != NULL);
}
