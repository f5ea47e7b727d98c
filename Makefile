# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Everything generated goes under build/. Kbuild describes the module itself.

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNELS ?= 6.1 6.12
TEST ?= *
JOBS ?= $(shell nproc)

CFLAGS ?= -O2 -g
override CPPFLAGS += -I. -Iinclude -isystem /usr/include/infiniband -D_GNU_SOURCE
override CFLAGS += -std=gnu11 -Wall -Wextra

# Debian packages, by what needs them.
BUILD_PACKAGES := gcc libc6-dev libconfuse-dev libcsv-dev libibumad-dev libibverbs-dev libjansson-dev \
	libmnl-dev libncurses-dev libopensm-dev librdmacm-dev
IBSIM_PACKAGES := $(BUILD_PACKAGES) ibsim-utils infiniband-diags jq libumad2sim0 libwrap0
VM_PACKAGES := $(BUILD_PACKAGES) busybox-static cpio ibverbs-providers iproute2 kmod libelf1 \
	perftest procps qemu-system-x86 xz-utils
SIM_PACKAGES := g++ libconfuse-dev libjansson-dev libns3-dev
BENCH_PACKAGES := $(VM_PACKAGES) gnuplot-nox iperf3 python3 tcpdump
DEB_PACKAGES := $(BUILD_PACKAGES) build-essential debhelper dh-dkms python3-sphinx
CHECK_PACKAGES := $(sort $(BENCH_PACKAGES) $(IBSIM_PACKAGES) $(SIM_PACKAGES) libcmocka-dev \
	$(DEB_PACKAGES) bash-completion git lsb-release openssl \
	fio nftables python3-jsonschema python3-yaml rdmacm-utils tshark)
LINT_PACKAGES := $(CHECK_PACKAGES) clang-format clang-tidy mypy perl shellcheck sparse

HEADERS := $(wildcard include/*/*.h)
KMOD_SOURCES := Kbuild $(HEADERS) $(wildcard kmod/*.[ch] kmod/*/*.[ch])
MODEL_SOURCES := $(wildcard selftests/provider/*)
MODEL_NIC = $(KERNELS:%=build/kmod/%/selftests/provider/model_nic.ko)
PLUGIN_HEADERS := $(wildcard osm-plugin/*.h) $(HEADERS)
# The part of the plugin that the command shares.
PLAN_SOURCES := $(patsubst %,osm-plugin/%.c,config config_text plan rates settings table text values)
IBSIM_PROGRAMS := build/powercc build/libosmpowercc.so build/libibsimcc.so build/opensm/opensm
UNIT_TESTS := $(patsubst selftests/unit/%.c,build/selftests/%,$(wildcard selftests/unit/test_*.c))
CHECK_PROGRAMS := build/xfer build/libnobind.so build/prometheus/promtool build/selftests/powercc \
	build/spin build/selftests/libosmpowercc.so
BENCH_PROGRAMS := $(addprefix build/,powercc qpload queuemon spin udpload)
KERNEL_TOOLS := build/kernel-tools/scripts/checkpatch.pl

NO_HEADERS = No kernel headers in $(KDIR); install them, or set KDIR

# BTF needs pahole, and the module works without it.
NO_BTF := CONFIG_DEBUG_INFO_BTF_MODULES=

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

# $(call kbuild,KDIR,OUTPUT,ARGUMENTS[,DIRECTORY]): builds powercc.ko, or the module in DIRECTORY.
# kbuild writes beside the sources, so it gets a copy.
define kbuild
	@mkdir -p $(2)
	@cp -p --parents --remove-destination $(if $(4),$(wildcard $(4)/*),$(KMOD_SOURCES)) $(2)
	+$(MAKE) -C $(1) M=$(abspath $(2)/$(4)) $(3) modules
endef

# $(call if_headers,HEADERS,TARGET)
PLUGIN_NEEDS := confuse.h jansson.h opensm/osm_opensm.h
define if_headers
	+@if $(CC) $(CPPFLAGS) -E $(1:%=-include %) -x c /dev/null >/dev/null 2>&1; then $(MAKE) $(2); \
	else echo "Skipped $(2): it needs $(BUILD_PACKAGES)"; fi
endef

# Debian removes old kernels, so a download fails if apt's lists are old.
fetch = $(1) || { tools/dev/apt update && $(1); }

.PHONY: all modules vm ibsim check demo demo-host demo-fabric bench bench-host bench-fabric \
	lint format docs clean

all: try-command try-plugin try-module try-man

# Each of these says so if it cannot be built here, and succeeds.
try-command:
	$(call if_headers,$(PLUGIN_NEEDS) csv.h curses.h libmnl/libmnl.h rdma/rdma_cma.h,build/powercc)

try-plugin:
	$(call if_headers,$(PLUGIN_NEEDS),build/libosmpowercc.so)

try-module:
	@if [ -f "$(KDIR)/Makefile" ]; then $(MAKE) modules; \
	else echo "Skipped powercc.ko: $(NO_HEADERS)"; fi

modules:
	@[ -f "$(KDIR)/Makefile" ] || { echo "$(NO_HEADERS)" >&2; exit 1; }
	$(call kbuild,$(KDIR),build/modules,$(if $(shell command -v pahole),,$(NO_BTF)))
	cp build/modules/powercc.ko build/powercc.ko

vm:
	@tools/dev/need $(VM_PACKAGES)
	@$(MAKE) -s $(KERNELS:%=build/kernels/%/initramfs) $(KERNELS:%=build/kmod/%/powercc.ko)

ibsim:
	@tools/dev/need $(IBSIM_PACKAGES)
	@$(MAKE) -s -j$(JOBS) $(IBSIM_PROGRAMS)

check:
	@tools/dev/need $(CHECK_PACKAGES)
	@$(MAKE) -s -j$(JOBS) vm $(IBSIM_PROGRAMS) $(UNIT_TESTS) $(CHECK_PROGRAMS) $(KERNEL_TOOLS) \
		build/powercc-sim build/deb/.built $(GUEST_DEBS)
	@$(MAKE) -s -j$(JOBS) $(MODEL_NIC)
	@KERNELS='$(KERNELS)' selftests/run '$(TEST)'

# One part after the other, even under -j.
demo bench:
	@$(MAKE) $@-host
	@$(MAKE) $@-fabric
	@$(if $(filter bench,$@),$(MAKE) bench-sim)

demo-host: KERNELS = 6.1
demo-host bench-host:
	@tools/dev/need $(BENCH_PACKAGES)
	@$(MAKE) -s -j$(JOBS) vm $(BENCH_PROGRAMS) KERNELS='$(KERNELS)'
	@/usr/bin/python3 -B tools/bench/$(@:-host=).py --kernels $(KERNELS) $(BENCH)

demo-fabric bench-fabric: ibsim
	@tools/bench/$@

lint:
	@tools/dev/need $(LINT_PACKAGES)
	@$(MAKE) -s -j$(JOBS) $(KERNEL_TOOLS) $(KERNELS:%=build/lint/%/powercc.ko) docs
	@tools/dev/lint $(CPPFLAGS) $(CFLAGS)

format:
	clang-format -i $$(find include kmod osm-plugin selftests tools -name '*.[ch]' -o -name '*.cc' -o -name '*.hh')

docs:
	/usr/bin/python3 -m sphinx -q -W Documentation build/html
	/usr/bin/python3 -m sphinx -q -W -b man -d build/html/.doctrees Documentation build/man

# The kernels stay: they are a large download.
clean:
	rm -rf $(filter-out build/kernels build/kernel-tools,$(wildcard build/*))

build/kernels/%/release:
	$(call fetch,tools/vm/fetch-kernel $* $(@D))

build/kernels/%/initramfs: build/kernels/%/release tools/vm/make-initramfs tools/vm/initramfs-init
	tools/vm/make-initramfs $(@D)

build/kmod/%/powercc.ko: build/kernels/%/release $(KMOD_SOURCES)
	@echo "Building powercc.ko for Linux $$(cat $<)"
	$(call kbuild,$(<D)/headers,$(@D),$(NO_BTF))
	@touch $@

build/kmod/%/selftests/provider/model_nic.ko: build/kmod/%/powercc.ko $(MODEL_SOURCES)
	$(call kbuild,build/kernels/$*/headers,$(<D),$(NO_BTF) POWERCC=$(abspath $(<D)),selftests/provider)
	@touch $@

build/lint/%/powercc.ko: build/kernels/%/release $(KMOD_SOURCES)
	$(call kbuild,$(<D)/headers,$(@D),$(NO_BTF) W=1 KCFLAGS=-Werror C=2 CHECK=$(CURDIR)/tools/dev/sparse)
	@touch $@

$(KERNEL_TOOLS):
	$(call fetch,tools/dev/fetch-kernel-tools build/kernel-tools)

build/opensm/opensm:
	$(call fetch,tools/dev/fetch-program opensm=$$(dpkg-query -W -f '$${Version}' libopensm-dev) sbin $@)

build/prometheus/promtool:
	$(call fetch,tools/dev/fetch-program prometheus bin $@)

define link
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(1)
endef

build/selftests/%: override CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all

build/powercc build/selftests/powercc: $(wildcard tools/powercc/*.[ch] tools/powercc/*/*.[ch]) \
		$(PLAN_SOURCES) $(PLUGIN_HEADERS)
	$(call link,-lconfuse -lcsv -libverbs -ljansson -lm -lmnl -lncurses -lrdmacm -pthread)

# Hidden, because OpenSM and its libraries export hundreds of plain names.
build/libosmpowercc.so build/selftests/libosmpowercc.so: $(wildcard osm-plugin/*.c) $(PLUGIN_HEADERS)
	$(call link,-shared -fPIC -fvisibility=hidden -pthread -lconfuse -ljansson -lm \
		-lopensm -losmcomp -losmvendor)

build/libibsimcc.so: $(wildcard selftests/osm/agent/*.[ch]) $(HEADERS)
	$(call link,-shared -fPIC -fvisibility=hidden)

build/libnobind.so: selftests/osm/nobind.c
	$(call link,-shared -fPIC)

build/selftests/test_%: selftests/unit/test_%.c $(wildcard selftests/unit/*.h) $(HEADERS)
	$(call link,-lcmocka -lconfuse -lm)

build/selftests/test_loop: selftests/unit/model.c
build/selftests/test_plan: $(PLAN_SOURCES) $(PLUGIN_HEADERS)
build/selftests/test_logs: osm-plugin/logs.c $(PLUGIN_HEADERS)
build/selftests/test_perf: osm-plugin/text.c $(wildcard tools/powercc/perf/*.h) \
	$(patsubst %,tools/powercc/perf/%.c,histogram meter pattern protocol ring schedule) tools/powercc/size.c

build/xfer: selftests/kmod/xfer.c tools/vm/program.h $(HEADERS)
	$(call link,-libverbs)

build/qpload: tools/bench/qpload.c tools/vm/program.h tools/vm/spin.h $(HEADERS)
	$(call link,-libverbs -pthread)

build/udpload: tools/bench/udpload.c tools/vm/program.h $(HEADERS)
	$(call link)

build/spin: tools/vm/spin.c tools/vm/spin.h
	$(call link)

build/queuemon: tools/bench/queuemon.c
	$(call link,-lmnl)

include install.mk
include debug.mk
include sim.mk
