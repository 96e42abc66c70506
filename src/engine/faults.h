// faults.h: turns a fault in managed code into a NullReferenceException, or into stock's report of a stack overflow or
// a wild access. Every other fault goes to the handler that was installed before.
#pragma once

void faults_install_handlers(void);
