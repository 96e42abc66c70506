// exec.h: `brisk exec`, which runs a command so that every .NET process in it runs on brisk.
#pragma once

#include "cli/command_line.h"

// Becomes the command. Returns only on failure, with the status that a shell would give.
int exec_command(const Command *command, Error *error);
