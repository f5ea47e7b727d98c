# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Checks and tools for those who change the source.

YNL_PACKAGES := python3-jsonschema python3-yaml xz-utils
RDMA_CORE_PACKAGES := cmake debian-archive-keyring gcc libc6-dev libnl-3-dev libnl-route-3-dev ninja-build \
	pkgconf python3 xz-utils
LINT_PACKAGES := $(sort $(CHECK_PACKAGES) $(YNL_PACKAGES) clang-format clang-tidy mypy perl shellcheck sparse)

NETLINK_HEADER := include/uapi/powercc_netlink.h
FORMATTED = $(filter-out $(NETLINK_HEADER),$(shell find include kmod lib osm-plugin selftests tools verbs \
	-name '*.[ch]' ! -name '*.mod.c' -o -name '*.cc' -o -name '*.hh'))
LIBRARY_OBJECTS := $(call objects,plain,$(call files,lib,*.c))
MODULE_OBJECTS := $(addprefix build/lint/$(firstword $(KERNELS))/,$(patsubst %.c,%.o,$(filter %.c,$(KMOD_SOURCES))))

.PHONY: lint format netlink-header kernel-tools rdma-core

## lint *: the boundaries between the parts, style, warnings and static analysis
lint:
	@tools/dev/need $(LINT_PACKAGES)
	@echo "boundaries"
	@tools/dev/lint-includes $(LIBRARIES)
	@$(MAKE) -s -j$(JOBS) kernel-tools rdma-core $(KERNELS:%=build/lint/%/powercc.ko) $(LIBRARY_OBJECTS) docs
	@tools/dev/lint-symbols silent $(LIBRARY_OBJECTS)
	@tools/dev/lint-symbols acyclic $(MODULE_OBJECTS)
	@echo "netlink header"
	@$(MAKE) -s build/$(NETLINK_HEADER)
	@diff -u $(NETLINK_HEADER) build/$(NETLINK_HEADER) || { echo 'Run "make netlink-header".' >&2; exit 1; }
	@echo "the manual's tables"
	@$(MAKE) -s $(MANUAL_TABLES:%=build/tables/%.csv)
	@diff -ru Documentation/tables build/tables || { echo 'Run "make manual-tables".' >&2; exit 1; }
	@echo "clang-format"
	@clang-format --dry-run --Werror $(FORMATTED)
	@tools/dev/lint $(CPPFLAGS) $(NIC_CPPFLAGS) $(CFLAGS)

## format: applies clang-format
format:
	@clang-format -i $(FORMATTED)

# It is committed, so that building the module needs neither Python nor the kernel's source.
## netlink-header *: makes include/uapi/powercc_netlink.h again from the netlink spec
netlink-header:
	@tools/dev/need $(YNL_PACKAGES)
	@$(MAKE) -s build/$(NETLINK_HEADER)
	cp build/$(NETLINK_HEADER) $(NETLINK_HEADER)

build/$(NETLINK_HEADER): Documentation/netlink/powercc.yaml tools/dev/netlink-header | kernel-tools
	@mkdir -p $(@D)
	tools/dev/netlink-header >$@

kernel-tools: build/kernel-tools/tools/net/ynl/ynl-gen-c.py

build/kernel-tools/tools/net/ynl/ynl-gen-c.py:
	$(call fetch,tools/dev/fetch-kernel-tools build/kernel-tools)

## rdma-core *: a current libibverbs and its providers, for LD_LIBRARY_PATH=build/rdma-core/lib
rdma-core: build/rdma-core/version

# The model NIC has no back end for efa, but Debian's perftest links that library.
build/rdma-core/version:
	@tools/dev/need $(RDMA_CORE_PACKAGES)
	$(call fetch,tools/dev/build-rdma-core $(@D) mlx5 bnxt_re irdma ionic efa)

build/lint/%/powercc.ko: build/kernels/%/release $(KMOD_SOURCES)
	$(call kbuild,$(<D)/headers,$(@D),$(NO_BTF) W=1 KCFLAGS=-Werror C=2 CHECK=$(CURDIR)/tools/dev/sparse)
	@touch $@
