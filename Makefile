# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What all parts share. Each part's own rules are in the build.mk beside it, and Kbuild describes
# the module. Everything generated goes under build/. "make help" prints the lines that start "##".

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNELS ?= 6.1 6.12
JOBS ?= $(shell nproc)

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
override CPPFLAGS += -Iinclude -Ilib -isystem /usr/include/infiniband -D_GNU_SOURCE
# Any object may go into a library that another program loads, where its names must not clash.
override CFLAGS += -std=gnu11 -Wall -Wextra -fPIC -fvisibility=hidden
override CXXFLAGS += -std=gnu++17 -Wall -Wextra

# The Debian packages for the command, the library and the plugin.
BUILD_PACKAGES := gcc libc6-dev libconfuse-dev libcsv-dev libibumad-dev libibverbs-dev libjansson-dev \
	libmnl-dev libncurses-dev libopensm-dev librdmacm-dev

MAKEFLAGS += --no-print-directory --no-builtin-rules
.DELETE_ON_ERROR:

# A source is compiled once for each variant that needs it, into build/obj/VARIANT/.
VARIANTS := plain asan tsan fuzz
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
COMPILE.plain = $(CC) $(CFLAGS)
COMPILE.asan = $(CC) $(CFLAGS) $(SANITIZE)
COMPILE.tsan = $(CC) $(CFLAGS) -fsanitize=thread
COMPILE.fuzz = clang $(CFLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -Wno-unused-parameter

# $(call files,DIRECTORY,PATTERN): those in it and in its subdirectories.
files = $(sort $(wildcard $(1)/$(2) $(1)/*/$(2)))

# $(call objects,VARIANT,SOURCES)
objects = $(patsubst %,build/obj/$(1)/%.o,$(basename $(2)))

# $(call link,VARIANT,FLAGS): links the rule's objects, and then its libraries.
define link
	@mkdir -p $(@D)
	$(COMPILE.$(1)) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(2)
endef

# "all" and "install" leave out a program whose headers are missing. Only they pay for the probe.
# $(call if_headers,HEADERS,TARGET): TARGET, or nothing.
if_headers = $(if $(filter all install,$(or $(MAKECMDGOALS),all)),$(shell \
	$(CC) $(CPPFLAGS) -E $(1:%=-include %) -x c /dev/null >/dev/null 2>&1 && echo $(2)))

# $(call say_if_skipped,TARGET): for a rule whose only prerequisite comes from if_headers.
say_if_skipped = @$(if $^,:,echo "Skipped $(1): it needs $(BUILD_PACKAGES)")

# Debian removes old kernels, so a download fails if apt's lists are old.
fetch = $(1) || { tools/dev/apt update && $(1); }

.PHONY: all help clean

## all: the command, the library, the plugin, the man pages and the module; names what it cannot build
all: try-command try-verbs try-plugin try-module try-man

## help: this list
help:
	@sed -n 's/^## //p' $(filter-out %.d,$(MAKEFILE_LIST)) | \
		awk -F ': ' '{ printf "%-18s%s\n", $$1, substr($$0, length($$1) + 3) }'
	@echo; echo "A target with * first installs the Debian packages that it lacks, and says which."

## clean: removes build/, except for the downloaded kernels and libraries
clean:
	rm -rf $(filter-out build/kernels build/kernel-tools build/rdma-core build/sysroot-arm64,$(wildcard build/*))

define compile_rule
build/obj/$(1)/%.o: %.c Makefile
	@mkdir -p $$(@D)
	$$(COMPILE.$(1)) $$(CPPFLAGS) -MMD -MP -c -o $$@ $$<
endef
$(foreach variant,$(VARIANTS),$(eval $(call compile_rule,$(variant))))

build/obj/plain/%.o: %.cc Makefile
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(CPPFLAGS) -MMD -MP -c -o $@ $<

# A later one may use the variables of an earlier one.
include lib/build.mk
include kmod/build.mk
include verbs/build.mk
include osm-plugin/build.mk
include tools/powercc/build.mk
include tools/sim/build.mk
include tools/nic/build.mk
include Documentation/build.mk
include dist/build.mk
include tools/vm/build.mk
include selftests/osm/build.mk
include tools/bench/build.mk
include selftests/verbs/build.mk
include selftests/build.mk
include selftests/debug/build.mk
include selftests/fuzz/build.mk
include tools/dev/build.mk

include $(shell find build/obj -name '*.d' 2>/dev/null)
