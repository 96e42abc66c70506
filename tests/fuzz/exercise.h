// exercise.h: puts damaged input through everything that reads it, short of running it. Any error is a right answer.
#pragma once

#include "mutate.h"

void exercise_assembly(Mutant *mutant);
// Reads the configuration files beside the assembly.
void exercise_configuration(const char *assembly_path);
