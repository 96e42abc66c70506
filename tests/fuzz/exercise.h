// exercise.h: puts damaged input through everything that reads it, short of running it. Any error is a right answer.
#pragma once

#include "mutate.h"
#include "types/assembly.h"

void exercise_assembly(Mutant *mutant);
// Reads the configuration files beside the assembly.
void exercise_configuration(const char *assembly_path);
// Reads the PDB beside the assembly, and the sources that it names.
void exercise_symbols(Assembly *assembly);
// Returns whether a run would start from the file, after which nothing else can be tried in this process.
bool exercise_cache(const char *assembly_path, const char *path);
