// deferred_startup.h: the managed start-up work that stock does before Main, done only when a program could notice.
//
// AppContext's dictionary is never filled: GetData asks the host for any property that SetData has not replaced. The
// default event sources are made when something first lists the sources.
#pragma once

#include "host/application.h"

// Comes before any managed code.
void deferred_startup_initialize(const Application *running);
