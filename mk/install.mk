# The shared library, `make install` and `make uninstall`. docs/install.md describes the variables.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
ZSHDIR ?= $(DATADIR)/zsh/site-functions

VERSION := $(shell sed -n 's/^.define WC_VERSION "\(.*\)"/\1/p' include/wavecast/wavecast.h)
# Goes up when a release changes or removes anything in the public API.
SONAME := libwavecast.so.0
SHARED_LIBRARY := $(BUILD)/libwavecast.so.$(VERSION)
ARCHIVES := $(LIBRARY) $(BUILD)/libwavecast-kernels-cpu.a
ARCHIVE_GROUP := -Wl,--start-group $(ARCHIVES) -Wl,--end-group
ARCHIVE_LIBS = $(LIBS) $(cpu_LIBS)
PUBLIC_HEADERS := $(wildcard include/wavecast/*.h)
MANUALS := $(BUILD)/wavecast.1 $(BUILD)/wavecast.bash $(BUILD)/wavecast.zsh
BUILT_DATA := $(MANUALS) $(BUILD)/wavecast-kit.tar.gz

.PHONY: install install-program install-library install-data uninstall
all: $(SHARED_LIBRARY) $(MANUALS)

# The functions that wavecast.h declares are what the shared library is built from, and all that it exports.
$(BUILD)/generated/exports.ld: $(PUBLIC_HEADERS)
	@mkdir -p $(@D)
	@names=$$($(CC) -E -P -Iinclude include/wavecast/wavecast.h | grep -o '\bwc_[a-z0-9_]*(' | tr -d '(' | sort -u) && \
	  printf 'EXTERN(%s)\nVERSION { { global: %s local: *; }; }\n' "$$names" "$$(printf '%s; ' $$names)" >$@

$(SHARED_LIBRARY): $(BUILD)/generated/exports.ld $(ARCHIVES)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) -Wl,-z,noexecstack $< $(ARCHIVE_GROUP) $(ARCHIVE_LIBS) -o $@
	@ln -sf $(@F) $(BUILD)/$(SONAME) && ln -sf $(SONAME) $(BUILD)/libwavecast.so

$(BUILD)/describe-commands: $(call objects_of,packaging/describe_commands.c $(filter-out cli/main.c,$(CLI_SOURCES))) \
  $(ARCHIVES)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(ARCHIVE_GROUP) $(ARCHIVE_LIBS) -o $@

$(BUILD)/wavecast.1: packaging/wavecast.1.in $(BUILD)/describe-commands
	$(BUILD)/describe-commands man >$@.commands
	sed -e 's/@VERSION@/$(VERSION)/' -e '/^@COMMANDS@/{r $@.commands' -e 'd;}' $< >$@

$(BUILD)/wavecast.bash: packaging/completion.bash $(BUILD)/describe-commands
	{ $(BUILD)/describe-commands shell && cat $<; } >$@

$(BUILD)/wavecast.zsh: packaging/completion.zsh $(BUILD)/describe-commands
	{ echo '#compdef wavecast' && $(BUILD)/describe-commands shell && cat $<; } >$@

# install_in FOLDER,MODE,FILES
install_in = install -D -m $(2) -t "$(DESTDIR)$(1)" $(3)
# install_tree FOLDER,TREES: leaves out what running the examples in the checkout may have left there.
install_tree = find $(2) -type f ! -name '*.so' ! -name '*.pyc' | while read -r file; do \
  install -D -m 644 "$$file" "$(DESTDIR)$(1)/$$file" || exit; done

install: install-program install-library install-data

install-program: $(BUILD)/wavecast
	$(call install_in,$(BINDIR),755,$^)

install-library: $(SHARED_LIBRARY) $(ARCHIVES)
	$(call install_in,$(INCLUDEDIR)/wavecast,644,$(PUBLIC_HEADERS))
	$(call install_in,$(LIBDIR),644,$^)
	ln -sf $(notdir $(SHARED_LIBRARY)) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libwavecast.so"
	@install -D -m 644 /dev/null "$(DESTDIR)$(LIBDIR)/pkgconfig/wavecast.pc"
	@printf '%s\n' "prefix=$(PREFIX)" "libdir=$(LIBDIR)" "includedir=$(INCLUDEDIR)" '' 'Name: wavecast' \
	  'Description: Performance models of GPU kernels, networks and HPL clusters' 'Version: $(VERSION)' \
	  'Cflags: -I"$${includedir}"' 'Libs: -L"$${libdir}" -lwavecast' \
	  'Libs.private: -lwavecast-kernels-cpu $(ARCHIVE_LIBS)' >"$(DESTDIR)$(LIBDIR)/pkgconfig/wavecast.pc"
	@if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ] && grep -qsx "$(LIBDIR)" /etc/ld.so.conf.d/*; then ldconfig; fi

# The program never reads these copies of the presets: they are there to be read and extended.
install-data: $(BUILT_DATA)
	$(call install_in,$(DATADIR)/wavecast,644,$(BUILD)/wavecast-kit.tar.gz)
	$(call install_in,$(DATADIR)/man/man1,644,$(BUILD)/wavecast.1)
	install -D -m 644 $(BUILD)/wavecast.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/wavecast"
	install -D -m 644 $(BUILD)/wavecast.zsh "$(DESTDIR)$(ZSHDIR)/_wavecast"
	@$(call install_tree,$(DATADIR)/wavecast,configs examples measurements)
	@$(call install_tree,$(DATADIR)/doc/wavecast,docs)
	$(if $(wildcard README.md LICENSE*),$(call install_in,$(DATADIR)/doc/wavecast,644,$(wildcard README.md LICENSE*)))

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/wavecast" \
	  $(foreach file,$(notdir $(SHARED_LIBRARY) $(ARCHIVES)) $(SONAME) libwavecast.so pkgconfig/wavecast.pc, \
	  "$(DESTDIR)$(LIBDIR)/$(file)") \
	  "$(DESTDIR)$(DATADIR)/man/man1/wavecast.1" "$(DESTDIR)$(DATADIR)/bash-completion/completions/wavecast" \
	  "$(DESTDIR)$(ZSHDIR)/_wavecast"
	rm -rf "$(DESTDIR)$(INCLUDEDIR)/wavecast" "$(DESTDIR)$(DATADIR)/wavecast" "$(DESTDIR)$(DATADIR)/doc/wavecast"
