# The fuzzer. `make test` runs it briefly from the checked build, and `make fuzz` at length under the sanitizers.
FUZZ_OBJECTS := $(patsubst %,$(BUILD)/objects/%.o,$(sort $(wildcard tests/fuzz/*.c)))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
MINUTES ?= 60

.PHONY: fuzzer sanitized fuzz
fuzzer: $(BUILD)/fuzz

$(BUILD)/fuzz: $(FUZZ_OBJECTS) $(RUNTIME_OBJECTS)
	@echo "link $@"
	@$(CC) $(ALL_LDFLAGS) -Wl,--wrap=loop_site_create,--wrap=emit_exit,--wrap=profile_observe -o $@ $^ $(LIBRARIES)

sanitized:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized OPTIMIZATION='-O1 -DBRISK_CHECKED $(SANITIZERS)' \
		LDFLAGS='$(SANITIZERS)' command fuzzer

fuzz:
	@tools/install.sh build dotnet
	@$(PARALLEL_MAKE) sanitized
	@$(PYTHON) tools/fuzz.py --minutes $(MINUTES) $(if $(SEED),--seed $(SEED))

-include $(FUZZ_OBJECTS:.o=.d)
