# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
DEBUG_PACKAGES := $(CHECK_PACKAGES) bc bison flex libelf-dev

.PHONY: check-debug

## check-debug *: the module's tests on a kernel with KASAN, lockdep and kmemleak
check-debug:
	@tools/dev/need $(DEBUG_PACKAGES)
	@$(MAKE) -s -j$(JOBS) vm KERNELS=debug kernel-tools $(GUEST_PROGRAMS)
	@$(MAKE) -s KERNELS=debug build/kmod/debug/selftests/provider/model_nic.ko
	@KERNELS=debug selftests/run '$(TEST)'

build/kernels/debug/release: tools/vm/debug.config | build/kernels/debug/headers
	@tools/dev/need $(DEBUG_PACKAGES)
	JOBS=$(JOBS) tools/vm/build-kernel $< $(@D)

build/kernels/debug/headers:
	$(call fetch,tools/vm/fetch-source $@)
