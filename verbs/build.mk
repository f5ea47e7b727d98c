# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# It brings no library but libc into a program, where names and versions could clash.
VERBS_NEEDS := infiniband/mlx5dv.h
VERBS_FLAGS := -shared -pthread -Wl,--version-script=verbs/exports.map,-z,nodelete,-z,defs \
	-Wl,-soname,libpowercc-verbs.so

# $(call link_verbs,VARIANT): the library, and beside it the two empty ones that dlopen.c explains.
define link_verbs
	$(call link,$(1),$(VERBS_FLAGS))
	for stem in ibverbs mlx5; do \
		$(CC) $(LDFLAGS) -shared -o $(@:.so=-$$stem.so) -Wl,--no-as-needed $@ -l$$stem || exit; \
	done
endef

# $(call verbs_inputs,VARIANT)
verbs_inputs = $(call objects,$(1),$(filter-out verbs/loader/dlopen.c,$(call files,verbs,*.c))) \
	build/obj/plain/verbs/loader/dlopen.o verbs/exports.map \
	$(call libraries,$(1),process transport law settings util)

# dlopen() has to end in a jump, which rules out the sanitizers too.
build/obj/plain/verbs/loader/dlopen.o: override CFLAGS += -O2 -foptimize-sibling-calls

.PHONY: try-verbs

try-verbs: $(call if_headers,$(VERBS_NEEDS),build/libpowercc-verbs.so)
	$(call say_if_skipped,build/libpowercc-verbs.so)

build/libpowercc-verbs.so: $(call verbs_inputs,plain)
	$(call link_verbs,plain)
