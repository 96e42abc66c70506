# make library    build/lib/libbrisk.so and libbrisk.a, with a pkg-config file for use where they are

VERSION := $(shell sed -n 's/^.define BRISK_VERSION "\(.*\)"/\1/p' include/brisk.h)
# Until 1.0, a minor version may change the ABI.
SONAME := libbrisk.so.$(basename $(VERSION))
LIBRARY_OBJECTS := $(filter-out $(BUILD)/objects/src/cli/%,$(OBJECTS))
BUILT_IN_LIBRARIES := $(filter -l:%,$(LIBRARIES))
SYSTEM_LIBRARIES := $(filter-out -l:%,$(LIBRARIES))

# Arguments: the folders of the header and of the libraries.
pkg_config_file = sed -e 's|@INCLUDE@|$(1)|' -e 's|@LIB@|$(2)|' -e 's|@VERSION@|$(VERSION)|' \
	-e 's|@PRIVATE@|$(SYSTEM_LIBRARIES)|' packaging/brisk.pc.in

.PHONY: library
library: $(BUILD)/lib/libbrisk.so $(BUILD)/lib/libbrisk-coreclr.so $(BUILD)/lib/libbrisk.a $(BUILD)/lib/pkgconfig/brisk.pc

# The runtime's threads and signal handlers outlive any dlclose, so the library stays loaded. Binding everything at once
# keeps the dynamic linker out of signal handlers and of threads that a collection stops.
$(BUILD)/lib/$(SONAME): $(LIBRARY_OBJECTS) packaging/brisk.map
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) -shared -Wl,-soname,$(SONAME),--version-script=packaging/brisk.map,--as-needed,--build-id \
		-Wl,-z,defs,-z,nodelete,-z,now,-z,noexecstack $(LDFLAGS) -o $@ $(LIBRARY_OBJECTS) $(LIBRARIES)

$(BUILD)/lib/libbrisk.so: $(BUILD)/lib/$(SONAME)
	@ln -sf $(SONAME) $@

# What `brisk exec` preloads. It is always optimized, because its dlopen must end in a jump.
$(BUILD)/lib/libbrisk-coreclr.so: src/preload/coreclr.c src/host/drop_in.h include/brisk.h $(BUILD)/lib/$(SONAME)
	@echo "link $@"
	@$(CC) $(LANGUAGE_FLAGS) -O2 -g -fPIC -fvisibility=hidden -Wall -Wextra -Werror -shared -Wl,-z,noexecstack $(LDFLAGS) -o $@ $<

# One object: the linker then keeps the tables that nothing names, and every name but the API's can be local.
$(BUILD)/lib/libbrisk.a: $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) -r -nostdlib -Wl,-z,noexecstack -o $(BUILD)/objects/brisk.o $^ $(BUILT_IN_LIBRARIES)
	@objcopy --strip-debug --wildcard --keep-global-symbol='brisk_*' $(BUILD)/objects/brisk.o
	@rm -f $@
	@$(AR) rcs $@ $(BUILD)/objects/brisk.o

$(BUILD)/lib/pkgconfig/brisk.pc: packaging/brisk.pc.in include/brisk.h
	@mkdir -p $(@D)
	@$(call pkg_config_file,$(CURDIR)/include,$${pcfiledir}/..) >$@
