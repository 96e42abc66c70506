# make install | uninstall    under PREFIX, and below DESTDIR if that is set
# make package                a .deb and a tarball in build/package

PREFIX ?= /usr/local
# The shell leaves the tilde alone in `make install PREFIX=~/.local` unless it is bash.
TARGET = $(DESTDIR)$(if $(filter ~%,$(firstword $(PREFIX))),$(subst ~,$(HOME),$(PREFIX)),$(PREFIX))
PACKAGE_NAME := brisk-$(VERSION)-linux-x64
STAGE := $(BUILD)/package/stage

.PHONY: install uninstall package

$(BUILD)/brisk.1: packaging/brisk.1.in packaging/manual.sh $(BUILD)/brisk
	@packaging/manual.sh $(BUILD)/brisk >$@

# Nothing installed names the prefix, so the tree can be moved. Symbols stay, for the sake of stacks in gdb and perf.
install: all $(BUILD)/brisk.1
	@set -e; umask 022; target="$(TARGET)"; \
	put() { install -D -m "$$1" "$$2" "$$target/$$3"; }; \
	put 755 $(BUILD)/brisk bin/brisk; \
	objcopy --strip-debug "$$target/bin/brisk"; \
	for file in $(BUILD)/lib/libbrisk*; do \
		name=lib/$${file##*/}; \
		[ -L $$file ] || { put 644 $$file $$name; objcopy --strip-debug "$$target/$$name"; }; \
	done; \
	ln -sf $(SONAME) "$$target/lib/libbrisk.so"; \
	put 644 include/brisk.h include/brisk.h; \
	mkdir -p "$$target/lib/pkgconfig"; \
	$(call pkg_config_file,$${pcfiledir}/../../include,$${pcfiledir}/..) >"$$target/lib/pkgconfig/brisk.pc"; \
	put 644 $(BUILD)/brisk.1 share/man/man1/brisk.1; \
	put 644 packaging/brisk.bash share/bash-completion/completions/brisk; \
	for file in README.md CHANGELOG.md docs/*.* docs/internals/*.md examples/*.cs examples/*/*.* examples/*/Makefile; do \
		put 644 $$file share/doc/brisk/$$file; \
	done; \
	echo "installed $$target/bin/brisk"

uninstall:
	@cd "$(TARGET)" && rm -rf bin/brisk lib/libbrisk.* lib/libbrisk-*.so include/brisk.h lib/pkgconfig/brisk.pc \
		share/man/man1/brisk.1 share/bash-completion/completions/brisk share/doc/brisk

package: all
	@rm -rf $(BUILD)/package
	@$(MAKE) --no-print-directory install DESTDIR=$(STAGE) PREFIX=/usr >/dev/null
	@tar -C $(STAGE) --owner=0 --group=0 --transform='s|^usr|$(PACKAGE_NAME)|' -czf $(BUILD)/package/$(PACKAGE_NAME).tar.gz usr
	@packaging/deb.sh $(STAGE) $(VERSION) $(BUILD)/package/brisk_$(VERSION)_amd64.deb
	@rm -rf $(STAGE)
	@ls $(BUILD)/package/*
