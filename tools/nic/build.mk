# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The model NIC, which tools/nic/run preloads. One build serves programs with any sanitizer.

build/libmodel-nic.so: $(call objects,plain,$(call files,tools/nic,*.c)) \
		$(call libraries,plain,settings util)
	$(call link,plain,-shared -pthread -Xlinker -z -Xlinker defs)

# It defines functions of libc under their own names, and a preloaded library's TLS is static.
build/obj/plain/tools/nic/%.o: override CFLAGS += -U_FORTIFY_SOURCE -ftls-model=initial-exec
