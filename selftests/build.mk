# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
TEST ?= *

# A kernel on which held packets must not pin their QP; see kmod/compat.h.
OLD_KERNEL := $(if $(filter 6.1,$(KERNELS)),6.1.0-47)

QUICK_PACKAGES := $(sort $(BUILD_PACKAGES) $(SIM_PACKAGES) bash-completion gnuplot-nox jq \
	libcmocka-dev perftest python3)
ARM64_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
CHECK_PACKAGES := $(sort $(ARM64_PACKAGES) $(RPM_PACKAGES) rpmlint \
	$(QUICK_PACKAGES) $(BENCH_PACKAGES) $(IBSIM_PACKAGES) $(DEB_PACKAGES) \
	$(MPI_PACKAGES) $(VERBS_PACKAGES) fio git lsb-release nftables openssl python3-jsonschema python3-yaml rdmacm-utils tshark)

UNIT_TESTS := $(patsubst selftests/unit/%.c,build/selftests/%,$(wildcard selftests/unit/test_*.c))
QUICK_PROGRAMS := build/prometheus/promtool build/powercc-sim $(UNIT_TESTS) build/powercc \
	build/selftests/powercc build/selftests/nic-formats build/selftests/nic-model $(MODEL_PROGRAMS)
GUEST_PROGRAMS := build/powercc build/selftests/powercc build/prometheus/promtool build/xfer \
	build/collectives $(LOAD_PROGRAMS)
FABRIC_PROGRAMS := $(IBSIM_PROGRAMS) build/libhidespeeds.so build/libnobind.so build/libnosync.so \
	build/selftests/libosmpowercc.so
GUEST_DEBS := $(patsubst %,build/guest-debs/%/.fetched,dkms systemd udev) $(NFS_DEBS)
TEST_DRIVERS := $(KERNELS:%=build/kmod/%/selftests/provider/model_nic.ko) \
	$(addprefix build/kmod/$(lastword $(KERNELS))/,siw/siw.ko selftests/pauses/paused_nic.ko)

.PHONY: check check-quick

## check *: all tests; TEST is a glob for their names, and KERNELS picks the kernels
check:
	@tools/dev/need $(CHECK_PACKAGES)
	@$(MAKE) -s -j$(JOBS) vm kernel-tools $(QUICK_PROGRAMS) $(GUEST_PROGRAMS) $(FABRIC_PROGRAMS) \
		$(VERBS_PROGRAMS) build/deb/.built build/rpm/.built build/arm64/.built $(GUEST_DEBS)
	@$(MAKE) -s -j$(JOBS) $(TEST_DRIVERS)
	@$(if $(OLD_KERNEL),$(MAKE) -s -j$(JOBS) vm KERNELS=$(OLD_KERNEL))
	@KERNELS='$(KERNELS)' OLD_KERNEL=$(OLD_KERNEL) selftests/run '$(TEST)'

## check-quick *: the tests that need no kernel, VM or fabric
check-quick:
	@tools/dev/need $(QUICK_PACKAGES)
	@$(MAKE) -s -j$(JOBS) $(QUICK_PROGRAMS)
	@selftests/run --quick '$(TEST)'

build/sysroot-arm64/.fetched:
	tools/dev/fetch-sysroot $(@D) arm64 $(filter lib%,$(BUILD_PACKAGES)) ibverbs-providers libcmocka-dev
	touch $@

build/arm64/.built: build/sysroot-arm64/.fetched build/rdma-core/version tools/dev/build-arm64 \
		$(PACKAGE_SOURCES) $(call files,tools/nic,*.[ch]) $(wildcard selftests/unit/* selftests/tools/*.sh)
	tools/dev/build-arm64 $(@D) $(<D) build/powercc build/selftests/powercc $(UNIT_TESTS) \
		build/libpowercc-verbs.so build/libmodel-nic.so build/verbs/plain/random
	touch $@

build/prometheus/promtool:
	$(call fetch,tools/dev/fetch-program prometheus bin $@)

# Only tests may include a part's files.
$(addsuffix /selftests/%,$(VARIANTS:%=build/obj/%)): override CPPFLAGS += -I.

build/selftests/powercc: $(call command_inputs,asan)
	$(call link,asan,$(COMMAND_FLAGS))

$(UNIT_TESTS): build/selftests/%: build/obj/asan/selftests/unit/%.o $(call libraries,asan,$(LIBRARIES))
	$(call link,asan,-lcmocka -lconfuse -lm)

build/selftests/test_counters: $(call objects,asan,osm-plugin/mad/counters.c)
build/selftests/test_logs: $(call objects,asan,osm-plugin/mad/logs.c)
build/selftests/test_perf: \
	$(call objects,asan,$(addprefix tools/powercc/perf/,histogram meter pattern protocol ring schedule))

build/selftests/nic-formats: $(call objects,plain,selftests/nic/formats.c tools/powercc/differential/pair.c) \
		$(call libraries,plain,qp util)
	$(call link,plain,-libverbs)

build/selftests/nic-model: $(call objects,plain,selftests/nic/model.c) \
		$(call test_inputs,plain,cases/case)
	$(call link,plain,-libverbs -pthread)

build/xfer: $(call objects,plain,selftests/kmod/xfer.c) $(call libraries,plain,qp)
	$(call link,plain,-libverbs)

build/kmod/%/selftests/provider/model_nic.ko: build/kmod/%/powercc.ko $(wildcard selftests/provider/*)
	$(call kbuild,build/kernels/$*/headers,$(<D),$(NO_BTF) POWERCC=$(abspath $(<D)),selftests/provider)
	@touch $@

build/kmod/%/selftests/pauses/paused_nic.ko: build/kmod/%/powercc.ko $(wildcard selftests/pauses/*)
	$(call kbuild,build/kernels/$*/headers,$(<D),$(NO_BTF),selftests/pauses)
	@touch $@
