# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Installing, and packages. Documentation/install.rst describes the variables.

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

BUILT_PARTS := command verbs plugin module man
PARTS ?= $(BUILT_PARTS)

VERSION := $(shell sed -n 's/^.define POWERCC_VERSION "\(.*\)"$$/\1/p' include/powercc/version.h)
DEB_PACKAGES := $(BUILD_PACKAGES) build-essential debhelper dh-dkms python3-sphinx
# The Makefile includes every part's rules, so the package's build needs them all.
PACKAGE_SOURCES := $(sort Makefile dkms.conf LICENSE README.md CHANGELOG.md tools/dev/install verbs/exports.map $(KMOD_SOURCES) \
	$(MAN_SOURCES) $(wildcard */build.mk */*/build.mk dist/*) $(shell find debian -type f) \
	$(foreach part,lib osm-plugin tools/powercc verbs,$(call files,$(part),*.[ch])))

.PHONY: install uninstall deb rpm

# Through the environment, so that no shell takes a DESTDIR apart.
$(foreach name,DESTDIR BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR COMPLETIONDIR UDEVRULESDIR \
	SYSTEMDUNITDIR SYSCONFDIR MODULESDIR DKMSDIR KDIR VERSION KMOD_SOURCES, \
	$(eval install uninstall: export POWERCC_$(name) = $$($(name))))

## install: installs what "make" builds; takes DESTDIR, PREFIX and PARTS
install: $(addprefix try-,$(filter $(BUILT_PARTS),$(PARTS)))
	@tools/dev/install $(PARTS)

## uninstall: removes what "make install" put there
uninstall:
	@tools/dev/install --undo

## deb *: the Debian packages, in build/deb/
deb:
	@tools/dev/need $(DEB_PACKAGES)
	@$(MAKE) -s build/deb/.built
	@ls build/deb/*.deb

build/deb/.built: tools/dev/make-deb $(PACKAGE_SOURCES)
	tools/dev/make-deb $(@D) $(VERSION) $(PACKAGE_SOURCES)
	touch $@

# On Debian, rpm's database knows of no package.
ON_DEBIAN := $(wildcard /etc/debian_version)
RPM_PACKAGES := $(BUILD_PACKAGES) python3-sphinx rpm

## rpm *: the same packages for Rocky Linux or RHEL, in build/rpm/
rpm:
	@$(if $(ON_DEBIAN),tools/dev/need $(RPM_PACKAGES))
	@$(MAKE) -s build/rpm/.built
	@ls build/rpm/*.rpm

build/rpm/.built: tools/dev/make-rpm $(PACKAGE_SOURCES)
	tools/dev/make-rpm $(@D) $(VERSION) '$(if $(ON_DEBIAN),--nodeps)' $(PACKAGE_SOURCES)
	touch $@
