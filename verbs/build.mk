# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# It brings no library but libibverbs into a program, where names could clash.
VERBS_NEEDS := infiniband/mlx5dv.h
VERBS_FLAGS := -shared -pthread -Wl,--version-script=verbs/exports.map,-z,nodelete,-z,defs \
	-Wl,--no-as-needed -libverbs

# $(call verbs_inputs,VARIANT)
verbs_inputs = $(call objects,$(1),$(filter-out verbs/dlopen.c,$(wildcard verbs/*.c))) \
	build/obj/plain/verbs/dlopen.o verbs/exports.map \
	$(call libraries,$(1),process transport law settings util)

# dlopen() has to end in a jump, which rules out the sanitizers too.
build/obj/plain/verbs/dlopen.o: override CFLAGS += -O2 -foptimize-sibling-calls

.PHONY: try-verbs

try-verbs: $(call if_headers,$(VERBS_NEEDS),build/libpowercc-verbs.so)
	$(call say_if_skipped,build/libpowercc-verbs.so)

build/libpowercc-verbs.so: $(call verbs_inputs,plain)
	$(call link,plain,$(VERBS_FLAGS))
