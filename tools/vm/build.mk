# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The VM's kernels, and the module for each of them.

VM_PACKAGES := $(BUILD_PACKAGES) busybox-static cpio ibverbs-providers iproute2 kmod libelf1 \
	perftest procps qemu-system-x86 xz-utils zstd

.PHONY: vm
.SECONDARY: $(foreach series,$(KERNELS),build/kernels/$(series)/release build/kmod/$(series)/powercc.ko)

## vm *: the kernels in KERNELS and the module for each, for tools/vm/run
vm:
	@tools/dev/need $(VM_PACKAGES)
	@$(MAKE) -s $(KERNELS:%=build/kernels/%/initramfs) $(KERNELS:%=build/kmod/%/powercc.ko) \
		$(patsubst %,build/kernels/%/vmlinux,$(filter-out debug,$(KERNELS)))

build/kernels/%/release:
	$(call fetch,tools/vm/fetch-kernel $* $(@D))

build/kernels/%/vmlinux: build/kernels/%/release
	tools/vm/unpack-kernel $(@D)/vmlinuz >$@

build/kernels/%/initramfs: build/kernels/%/release tools/vm/make-initramfs tools/vm/initramfs-init
	tools/vm/make-initramfs $(@D)

build/kmod/%/powercc.ko: build/kernels/%/release $(KMOD_SOURCES)
	@echo "Building powercc.ko for Linux $$(cat $<)"
	$(call kbuild,$(<D)/headers,$(@D),$(NO_BTF))
	@touch $@

# What the VM needs beyond this machine's own packages, so it goes stale when those change.
build/guest-debs/%/.fetched: /var/lib/dpkg/status tools/vm/fetch-debs
	$(call fetch,tools/vm/fetch-debs $(@D) $*)
	touch $@
