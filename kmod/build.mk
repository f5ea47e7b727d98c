# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Runs kbuild on a copy of the module's sources, because it writes beside them.

KMOD_SOURCES := Kbuild $(call files,include,*.h) $(call files,kmod,*.[ch]) \
	$(call files,lib/law,*.[ch]) lib/util/buckets.h lib/util/fixed.h lib/util/types.h \
	$(filter-out lib/transport/segmenter.%,$(call files,lib/transport,*.[ch])) \
	$(wildcard $(patsubst %,lib/settings/%.[ch],counters qp_settings settings units))

NO_HEADERS = No kernel headers in $(KDIR); install them, or set KDIR

# BTF needs pahole, and the module works without it.
NO_BTF := CONFIG_DEBUG_INFO_BTF_MODULES=

# $(call kbuild,KDIR,OUTPUT,ARGUMENTS[,DIRECTORY]): builds powercc.ko, or the module in DIRECTORY.
# The old copy goes first, as a header that has moved would still be found there.
define kbuild
	@mkdir -p $(2)
	@$(if $(4),:,find $(2) -regex '$(2)/\(include\|kmod\|lib\)/.*\.[ch]' -delete)
	@cp -p --parents --remove-destination $(if $(4),$(wildcard $(4)/*),$(KMOD_SOURCES)) $(2)
	+$(MAKE) -C $(1) M=$(abspath $(2)/$(4)) $(3) modules
endef

.PHONY: modules try-module

## modules: build/powercc.ko, for the kernel headers in KDIR
modules:
	@[ -f "$(KDIR)/Makefile" ] || { echo "$(NO_HEADERS)" >&2; exit 1; }
	$(call kbuild,$(KDIR),build/modules,$(if $(shell command -v pahole),,$(NO_BTF)))
	cp build/modules/powercc.ko build/powercc.ko

try-module:
	@if [ -f "$(KDIR)/Makefile" ]; then $(MAKE) modules; \
	else echo "Skipped powercc.ko: $(NO_HEADERS)"; fi
