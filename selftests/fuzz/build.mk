# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
FUZZ ?= *
FUZZ_SECONDS ?= 60

FUZZ_PACKAGES := $(BUILD_PACKAGES) clang libclang-rt-14-dev

# $(call fuzzers,GLOB)
fuzzers = $(patsubst selftests/%.c,build/%,$(wildcard selftests/fuzz/$(1).c))

.PHONY: fuzz

## fuzz *: libFuzzer on the parsers that FUZZ matches, for FUZZ_SECONDS each
fuzz:
	@tools/dev/need $(FUZZ_PACKAGES)
	@$(if $(call fuzzers,$(FUZZ)),,$(error no target in selftests/fuzz/ matches '$(FUZZ)'))
	@$(MAKE) -s -j$(JOBS) build/powercc $(call fuzzers,$(FUZZ))
	@selftests/fuzz/run $(FUZZ_SECONDS) $(sort $(notdir $(call fuzzers,$(FUZZ))))

$(call fuzzers,*): build/%: build/obj/fuzz/selftests/%.o $(call libraries,fuzz,$(LIBRARIES))
	$(call link,fuzz,-fsanitize=fuzzer -lconfuse -lcsv -ljansson -lm -lopensm -losmcomp -losmvendor)

# A target #includes the files whose static functions it calls, so those are not listed.
build/fuzz/trace: \
	$(call objects,fuzz,$(addprefix tools/powercc/,commands host/ignored trace/plot \
	trace/trace_number trace/trace_state))
build/fuzz/mad: $(call objects,fuzz,$(wildcard osm-plugin/reconcile/visit*.c) \
	osm-plugin/reconcile/watch $(addprefix osm-plugin/mad/,attributes counters keyring logs))
