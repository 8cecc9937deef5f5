# What is handed on: the source tarball, the Debian package and the portable tarball. Each is written to $(BUILD).
DIST_NAME := wavecast-$(VERSION)
PORTABLE_NAME := $(DIST_NAME)-linux-$(shell uname -m)
STAGE := $(BUILD)/stage
DEB_MAINTAINER ?= wavecast maintainers <root@localhost>
# pack NAME,TAR_ARGUMENTS: an earlier tarball is replaced only by a whole one.
pack = tar --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX -czf $(BUILD)/$(1).part $(2) && \
  mv $(BUILD)/$(1).part $(BUILD)/$(1).tar.gz && echo $(BUILD)/$(1).tar.gz
# Every folder is given, so that a caller's LIBDIR or DATADIR cannot reach into a package.
layout = PREFIX=$(1) BINDIR=$(1)/bin INCLUDEDIR=$(1)/include DATADIR=$(1)/share \
  ZSHDIR=$(1)/share/zsh/site-functions

.PHONY: dist deb portable

dist:
	@mkdir -p $(BUILD)
	@if [ -e .git ]; then git ls-files -z; else \
	  find . \( -path ./build -o -path './build-*' -o -path './$(BUILD)' \) -prune -o -type f -printf '%P\0'; \
	  fi >$(BUILD)/dist-files
	@$(call pack,$(DIST_NAME),--transform 's|^|$(DIST_NAME)/|S' --null -T $(BUILD)/dist-files)

deb: all $(BUILT_DATA)
	@rm -rf $(STAGE)/deb
	@$(MAKE) -s install DESTDIR=$(STAGE)/deb/debian/wavecast $(call layout,/usr) \
	  LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) ZSHDIR=/usr/share/zsh/vendor-completions
	@sh packaging/build-deb $(STAGE)/deb $(VERSION) "$(DEB_MAINTAINER)" $(BUILD)

# packaging/static_libc.c says why these calls are replaced.
$(BUILD)/wavecast-static: $(call objects_of,$(CLI_SOURCES) packaging/static_libc.c) $(ARCHIVES)
	$(CC) $(CFLAGS) $(LDFLAGS) -static -s -Wl,--wrap=dlopen,--wrap=dlerror,--wrap=iconv_open $(filter %.o,$^) \
	  $(ARCHIVE_GROUP) $(ARCHIVE_LIBS) -o $@

portable: $(BUILD)/wavecast-static $(BUILT_DATA)
	@rm -rf $(STAGE)/portable
	@$(MAKE) -s install-data DESTDIR=$(STAGE)/portable $(call layout,/$(PORTABLE_NAME))
	@install -D -m 755 $< $(STAGE)/portable/$(PORTABLE_NAME)/bin/wavecast
	@$(call pack,$(PORTABLE_NAME),-C $(STAGE)/portable $(PORTABLE_NAME))
