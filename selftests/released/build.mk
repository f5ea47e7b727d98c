# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The released driver, built against the present provider.h and Module.symvers.

RELEASED_NIC = $(KERNELS:%=build/kmod/%/released/released_nic.ko)
RELEASED_NIC_SOURCES := $(wildcard selftests/released/0.1.0/driver/*)

# It gets provider.h and no other header of ours, as from "make install". With -Werror, a
# changed prototype fails the build.
build/kmod/%/released/released_nic.ko: build/kmod/%/powercc.ko include/powercc/provider.h \
		$(RELEASED_NIC_SOURCES)
	@mkdir -p $(@D)/include/powercc
	@cp -p $(RELEASED_NIC_SOURCES) $(@D)
	@cp -p include/powercc/provider.h $(@D)/include/powercc
	+$(MAKE) -C build/kernels/$*/headers M=$(abspath $(@D)) $(NO_BTF) \
		KCFLAGS='-Werror -I$(abspath $(@D))/include' \
		KBUILD_EXTRA_SYMBOLS=$(abspath $(<D))/Module.symvers modules
	@touch $@
