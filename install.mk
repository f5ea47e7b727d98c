# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Installing, and Debian packages. Documentation/install.rst describes the variables.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions
UDEVRULESDIR ?= $(PREFIX)/lib/udev/rules.d
SYSTEMDUNITDIR ?= $(PREFIX)/lib/systemd/system
# Not under PREFIX, where nothing would look.
SYSCONFDIR ?= /etc
MODULESDIR ?= /lib/modules
DKMSDIR ?= /usr/src

BUILT_PARTS := command plugin module man
PARTS ?= $(BUILT_PARTS)

VERSION := $(shell sed -n 's/^.define POWERCC_VERSION "\(.*\)"$$/\1/p' include/powercc/version.h)
MAN_SOURCES := $(wildcard Documentation/*.* Documentation/*/*.*)
DEB_SOURCES := $(sort Makefile debug.mk install.mk sim.mk dkms.conf LICENSE README.md tools/dev/install \
	$(KMOD_SOURCES) $(MAN_SOURCES) $(wildcard dist/* osm-plugin/*.[ch] tools/powercc/*.[ch] \
	tools/powercc/*/*.[ch]) $(shell find debian -type f))
GUEST_DEBS := $(patsubst %,build/guest-debs/%/.fetched,dkms systemd udev)

.PHONY: install uninstall deb $(BUILT_PARTS:%=try-%)

try-man:
	@if /usr/bin/python3 -c 'import sphinx' 2>/dev/null; then $(MAKE) -s build/man/.built; \
	else echo "Skipped the man pages: they need python3-sphinx"; fi

build/man/.built: $(MAN_SOURCES)
	rm -rf $(@D)
	/usr/bin/python3 -m sphinx -q -b man Documentation $(@D)
	touch $@

# Through the environment, so that no shell takes a DESTDIR apart.
$(foreach name,DESTDIR BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR COMPLETIONDIR UDEVRULESDIR \
	SYSTEMDUNITDIR SYSCONFDIR MODULESDIR DKMSDIR KDIR VERSION KMOD_SOURCES, \
	$(eval install uninstall: export POWERCC_$(name) = $$($(name))))

install: $(addprefix try-,$(filter $(BUILT_PARTS),$(PARTS)))
	@tools/dev/install $(PARTS)

uninstall:
	@tools/dev/install --undo

deb:
	@tools/dev/need $(DEB_PACKAGES)
	@$(MAKE) -s build/deb/.built
	@ls build/deb/*.deb

build/deb/.built: tools/dev/make-deb $(DEB_SOURCES)
	tools/dev/make-deb $(@D) $(VERSION) $(DEB_SOURCES)
	touch $@

# What the VM needs beyond this machine's own packages, so it goes stale when those change.
build/guest-debs/%/.fetched: /var/lib/dpkg/status tools/vm/fetch-debs
	$(call fetch,tools/vm/fetch-debs $(@D) $*)
	touch $@
