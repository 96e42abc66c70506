// deferred_startup.h: the managed start-up work that stock does before Main, done only when a program could notice.
//
// AppContext's dictionary is never filled: GetData asks the host for any property that SetData has not replaced. The
// default event sources are made when something first lists the sources. ICU is loaded at the first call into it,
// instead of at the first question about globalization.
#pragma once

#include "host/config/application.h"
#include "types/member.h"

// Comes before any managed code.
void deferred_startup_initialize(const Application *running);

// For engine_hooks.find_native_function.
MUST_USE bool deferred_startup_find_function(Method *method, void **function, Error *error);
