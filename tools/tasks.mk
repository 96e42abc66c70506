# Tests and benchmarks, which docs/testing.md describes. Each installs what it is missing.

# Passes a variable on if it is set: $(call option,--pairs,PAIRS).
option = $(if $($(2)),$(1) $($(2)))
COMPARISON = $(call option,--rounds,ROUNDS) $(call option,--pairs,PAIRS) $(if $(WARM),--warm)
# Debian's matplotlib belongs to Debian's Python, which need not be the one on the PATH.
PLOTTING_PYTHON = $$($(PYTHON) -c 'import matplotlib' 2>/dev/null && echo $(PYTHON) || echo /usr/bin/python3)

TESTS := test test-ecosystem test-release soak miscompiles planted-bugs
BENCHMARKS := demo bench bench-applications bench-corners bench-embedding bench-operations pauses plots
.PHONY: ready lint $(TESTS) $(BENCHMARKS)
$(TESTS) $(BENCHMARKS): ready

ready:
	@tools/install.sh build dotnet
	@$(PARALLEL_MAKE) all

lint:
	@tools/install.sh build lint
	@$(PYTHON) tools/lint.py -j $(JOBS)

test:
	@tools/install.sh test
	@$(PARALLEL_MAKE) units checked
	@$(PYTHON) tools/run_tests.py -j $(JOBS) $(PARTS)

test-ecosystem:
	@tools/install.sh ecosystem
	@$(PYTHON) tools/run_ecosystem.py $(CHECKS)

test-release:
	@tools/install.sh test release
	@PYTHONPATH=tools:tests/command $(PYTHON) -m unittest discover -v -s tests/release

soak:
	@$(PYTHON) tools/run_programs.py tests/programs/threads -j 1 -m tiered --options= --repeat $(or $(RUNS),200)
	@$(BUILD)/brisk --no-cache --verify "$$($(PYTHON) tools/toolchain.py tests/programs/memory/seeded-mutator.cs)" \
		$(or $(MUTATOR_SECONDS),600) $(or $(SEED),1)

miscompiles:
	@$(PYTHON) tools/hunt_miscompiles.py $(call option,--seed,SEED) $(call option,--count,COUNT)

planted-bugs:
	@$(PYTHON) tools/plant_bugs.py

# For tools/plant_bugs.py, which writes bug.c as a changed copy of the source file REPLACED.
$(BUILD)/planted/brisk: $(BUILD)/planted/bug.c $(filter-out $(BUILD)/objects/$(REPLACED).o,$(OBJECTS))
	@$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

demo:
	@$(PYTHON) tools/bench.py --quick --pairs 3 startup/hello dispatch/interface-mix

bench:
	@$(PYTHON) tools/bench.py $(GROUPS) $(COMPARISON)
	@$(if $(filter startup,$(or $(GROUPS),startup)),$(PYTHON) tools/bench_startup.py $(call option,--pairs,PAIRS))
	@$(if $(GROUPS),true,$(MAKE) --no-print-directory plots)

bench-applications:
	@$(PYTHON) tools/bench_applications.py $(NAMES) $(COMPARISON)

bench-corners:
	@$(PYTHON) tools/bench_corners.py $(NAMES) $(call option,--pairs,PAIRS)

bench-operations:
	@$(PYTHON) tools/bench_operations.py $(NAMES) $(call option,--pairs,PAIRS)

bench-embedding:
	@$(PYTHON) tools/bench_embedding.py $(call option,--pairs,PAIRS)

pauses:
	@$(PYTHON) tools/pauses.py $(MEGABYTES)

plots:
	@tools/install.sh plots
	@$(PLOTTING_PYTHON) tools/plot_guards.py $(or $(OUTPUT),$(BUILD)/guards.png)
