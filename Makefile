# make            build/brisk, and the libraries in build/lib
# make checked    build/checked/brisk, with assertions and verifiers
# make objects    compile without linking
# make miscompiles | planted-bugs   long runs of generated programs
# make test | lint | bench | demo, each of which installs what it is missing

BUILD ?= build
OPTIMIZATION ?= -O2
PYTHON ?= python3
JOBS ?= $(shell nproc)
PARALLEL_MAKE = $(MAKE) --no-print-directory -j$(JOBS)
MAKEFLAGS += --no-builtin-rules
COMPILE := $(shell command -v ccache) $(CC)

LANGUAGE_FLAGS := $(shell cat compile_flags.txt)
# The same objects make the command and the library. Compiled code and signal handlers reach thread-local variables at a
# fixed distance from the thread pointer.
LIBRARY_FLAGS := -fPIC -fvisibility=hidden -ftls-model=initial-exec
ALL_CFLAGS := $(LANGUAGE_FLAGS) $(OPTIMIZATION) -g $(LIBRARY_FLAGS) -Wall -Wextra -Werror -fno-omit-frame-pointer \
	-fno-strict-aliasing -fdebug-prefix-map=$(CURDIR)=. -MMD -MP $(CFLAGS)
# Each shared library costs start-up time, so xxHash and libmd are static and Zydis is opened only by `brisk explain --asm`.
ALL_LDFLAGS := -pie -Wl,--as-needed,--build-id,-z,noexecstack $(LDFLAGS)
LIBRARIES := -l:libxxhash.a -l:libmd.a -lcjson -lm
UNIT_LIBRARIES := $(LIBRARIES) -lcmocka -lZydis

SOURCES := $(sort $(filter-out src/preload/%,$(shell find src -name '*.c' -o -name '*.S')))
COMPILED := $(SOURCES:%=$(BUILD)/objects/%.o)
OBJECTS := $(COMPILED) $(BUILD)/objects/identity.o
RUNTIME_OBJECTS := $(filter-out %/src/cli/main.c.o,$(OBJECTS))
UNIT_SOURCES := $(sort $(wildcard tests/unit/test_*.c))
UNIT_OBJECTS := $(UNIT_SOURCES:%=$(BUILD)/objects/%.o)
UNIT_PROGRAMS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)

.PHONY: miscompiles planted-bugs all command checked objects units test test-ecosystem lint bench plots bench-applications bench-corners pauses soak demo clean
.SECONDARY: $(UNIT_OBJECTS)
.DELETE_ON_ERROR:

all: command library
command: $(BUILD)/brisk
objects: $(OBJECTS)
units: $(UNIT_PROGRAMS)

checked:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/checked OPTIMIZATION='-O1 -DBRISK_CHECKED' command fuzzer

$(BUILD)/brisk: $(OBJECTS)
	@echo "link $@"
	@$(CC) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

# A thin archive, which keeps paths, so files of one name in different folders do not replace each other.
$(BUILD)/libruntime.a: $(RUNTIME_OBJECTS)
	@rm -f $@
	@$(AR) rcsTP $@ $^

# The heap's tests stand in for the loader's list of statics.
$(BUILD)/unit/test_heap $(BUILD)/unit/test_mutator: UNIT_LIBRARIES += -Wl,--allow-multiple-definition

$(BUILD)/unit/%: $(BUILD)/objects/tests/unit/%.c.o $(BUILD)/libruntime.a
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(ALL_LDFLAGS) -o $@ $^ $(UNIT_LIBRARIES)

# It ties a cache file to the code that wrote it, and lets the command and the library share one.
$(BUILD)/objects/identity.o: $(COMPILED)
	@echo "const char runtime_identity[] = \"$$(cat $^ | cksum)\";" | $(CC) $(LIBRARY_FLAGS) -x c -c -o $@ -

$(BUILD)/objects/%.o: % Makefile
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) $(ALL_CFLAGS) -c -o $@ $<

test:
	@tools/install.sh build dotnet test
	@$(PARALLEL_MAKE) all units checked
	@$(PYTHON) tools/run_tests.py -j $(JOBS) $(PARTS)

lint:
	@tools/install.sh build lint
	@$(PYTHON) tools/lint.py -j $(JOBS)

bench:
	@tools/install.sh build dotnet
	@$(PARALLEL_MAKE) all
	@$(PYTHON) tools/bench.py $(GROUPS) $(if $(ROUNDS),--rounds $(ROUNDS)) $(if $(PAIRS),--pairs $(PAIRS)) $(if $(WARM),--warm)
	@$(if $(filter startup,$(or $(GROUPS),startup)),$(PYTHON) tools/bench_startup.py $(if $(PAIRS),--pairs $(PAIRS)))
	@$(if $(GROUPS),true,$(MAKE) --no-print-directory plots)

# Debian's matplotlib belongs to Debian's Python, which need not be the one on the PATH.
plots:
	@tools/install.sh build dotnet plots
	@$(PARALLEL_MAKE) all
	@$$($(PYTHON) -c 'import matplotlib' 2>/dev/null && echo $(PYTHON) || echo /usr/bin/python3) \
		tools/plot_guards.py $(or $(OUTPUT),$(BUILD)/guards.png)

pauses:
	@tools/install.sh build dotnet
	@$(PARALLEL_MAKE) all
	@$(PYTHON) tools/pauses.py $(MEGABYTES)

soak:
	@tools/install.sh build dotnet
	@$(PARALLEL_MAKE) all
	@$(PYTHON) tools/run_programs.py tests/programs/threads -j 1 -m tiered --options= --repeat $(or $(RUNS),200)
	@$(BUILD)/brisk --no-cache --verify $$(PYTHONPATH=tools $(PYTHON) -c 'import toolchain as t; \
		print(t.compile_cached(t.ROOT / "tests/programs/memory/seeded-mutator.cs"))') $(or $(MUTATOR_SECONDS),600) $(or $(SEED),1)

bench-applications:
	@tools/install.sh build dotnet
	@$(PARALLEL_MAKE) all
	@$(PYTHON) tools/bench_applications.py $(NAMES) $(if $(ROUNDS),--rounds $(ROUNDS)) $(if $(PAIRS),--pairs $(PAIRS)) $(if $(WARM),--warm)

bench-corners:
	@tools/install.sh build dotnet
	@$(PARALLEL_MAKE) all
	@$(PYTHON) tools/bench_corners.py $(NAMES) $(if $(PAIRS),--pairs $(PAIRS))

demo:
	@tools/install.sh build dotnet
	@$(PARALLEL_MAKE) all
	@$(PYTHON) tools/bench.py --quick --pairs 3 startup/hello dispatch/interface-mix

test-ecosystem:
	@tools/install.sh build dotnet ecosystem
	@$(PARALLEL_MAKE) all
	@$(PYTHON) tools/run_ecosystem.py $(CHECKS)

miscompiles:
	@tools/install.sh build dotnet
	@$(PARALLEL_MAKE) all
	@$(PYTHON) tools/hunt_miscompiles.py $(if $(SEED),--seed $(SEED)) $(if $(COUNT),--count $(COUNT))

planted-bugs:
	@tools/install.sh build dotnet
	@$(PARALLEL_MAKE) all
	@$(PYTHON) tools/plant_bugs.py

# For tools/plant_bugs.py, which writes bug.c as a changed copy of the source file REPLACED.
$(BUILD)/planted/brisk: $(BUILD)/planted/bug.c $(filter-out $(BUILD)/objects/$(REPLACED).o,$(OBJECTS))
	@$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

clean:
	rm -rf $(BUILD)

$(BUILD)/objects/src/inspect/explain/page.c.o: src/inspect/explain/page.html

include packaging/library.mk packaging/install.mk
include tests/fuzz/fuzz.mk

-include $(OBJECTS:.o=.d) $(UNIT_OBJECTS:.o=.d)
