# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The checks that take too long for "make check": the debug kernel, and fuzzing.

FUZZ ?= *
FUZZ_SECONDS ?= 60

DEBUG_PACKAGES := $(CHECK_PACKAGES) bc bison flex libelf-dev
FUZZ_PACKAGES := $(BUILD_PACKAGES) clang libclang-rt-14-dev

FUZZ_TARGETS := $(sort $(basename $(notdir $(wildcard selftests/fuzz/$(FUZZ).c))))

.PHONY: check-debug fuzz

check-debug:
	@tools/dev/need $(DEBUG_PACKAGES)
	@$(MAKE) -s -j$(JOBS) vm KERNELS=debug build/powercc $(CHECK_PROGRAMS) $(KERNEL_TOOLS)
	@$(MAKE) -s build/kmod/debug/selftests/provider/model_nic.ko
	@KERNELS=debug selftests/run '$(TEST)'

build/kernels/debug/release: tools/vm/debug.config | build/kernels/debug/headers
	@tools/dev/need $(DEBUG_PACKAGES)
	JOBS=$(JOBS) tools/vm/build-kernel $< $(@D)

build/kernels/debug/headers:
	$(call fetch,tools/vm/fetch-source $@)

fuzz:
	@tools/dev/need $(FUZZ_PACKAGES)
	@$(if $(FUZZ_TARGETS),,$(error no target in selftests/fuzz/ matches '$(FUZZ)'))
	@$(MAKE) -s -j$(JOBS) $(FUZZ_TARGETS:%=build/fuzz/%)
	@selftests/fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

# $(call link_fuzzer,LIBRARIES): a target #includes the files whose static functions it calls.
define link_fuzzer
	@mkdir -p $(@D)
	clang $(CPPFLAGS) $(CFLAGS) -Wno-unused-parameter -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all $(LDFLAGS) -o $@ $(filter-out $(INCLUDED),$(filter %.c,$^)) $(1)
endef

build/fuzz/units: selftests/fuzz/units.c osm-plugin/text.c selftests/fuzz/fuzz.h $(PLUGIN_HEADERS)
	$(call link_fuzzer)

build/fuzz/roce: selftests/fuzz/roce.c selftests/fuzz/fuzz.h $(HEADERS)
	$(call link_fuzzer)

build/fuzz/trace: INCLUDED := tools/powercc/replay.c tools/powercc/trace.c
build/fuzz/trace: selftests/fuzz/trace.c osm-plugin/text.c selftests/fuzz/fuzz.h $(PLUGIN_HEADERS) \
		$(wildcard tools/powercc/*.h) \
		$(patsubst %,tools/powercc/%.c,commands edits gnuplot names output plot replay trace trace_state)
	$(call link_fuzzer,-lconfuse -lcsv -ljansson -lm)

build/fuzz/mad: INCLUDED := osm-plugin/mad.c
build/fuzz/mad: selftests/fuzz/mad.c $(PLAN_SOURCES) selftests/fuzz/fuzz.h $(PLUGIN_HEADERS) \
		$(wildcard osm-plugin/visit*.c) $(patsubst %,osm-plugin/%.c,attributes keyring logs mad)
	$(call link_fuzzer,-lconfuse -lm -lopensm -losmcomp -losmvendor)
