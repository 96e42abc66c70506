# make            build/brisk, and the libraries in build/lib
# make checked    build/checked/brisk, with assertions and verifiers
# make install    see packaging/install.mk
# make test       and lint, bench, demo and the other tasks of tools/tasks.mk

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

.PHONY: all command checked units clean
.SECONDARY: $(UNIT_OBJECTS)
.DELETE_ON_ERROR:

all: command library
command: $(BUILD)/brisk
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

clean:
	rm -rf $(BUILD)

# A cold start is mostly these two steps of the compiler, and more inlining in them pays.
$(BUILD)/objects/src/jit/import/%.o $(BUILD)/objects/src/jit/codegen/%.o: ALL_CFLAGS += $(if $(filter -O2,$(OPTIMIZATION)),-O3)

$(BUILD)/objects/src/inspect/explain/page.c.o: src/inspect/explain/page.html

include packaging/library.mk packaging/install.mk
include tools/tasks.mk tests/fuzz/fuzz.mk

-include $(OBJECTS:.o=.d) $(UNIT_OBJECTS:.o=.d)
