// environment.h: the process as the program sees it.
#pragma once

// Environment.ExitCode.
extern int environment_exit_code;
