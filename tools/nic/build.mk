# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The model NIC, which tools/nic/run preloads. One build serves programs with any sanitizer.

build/libmodel-nic.so: $(call objects,plain,$(call files,tools/nic,*.c)) \
		$(call libraries,plain,settings util)
	$(call link,plain,-shared -pthread -lnl-3 -Xlinker -z -Xlinker defs)

# It defines functions of libc under their own names, and a preloaded library's TLS is static.
build/obj/plain/tools/nic/%.o: override CFLAGS += -U_FORTIFY_SOURCE -ftls-model=initial-exec

# Debian 12's headers have nothing of ionic's.
NIC_CPPFLAGS := -isystem /usr/include/libnl3 -idirafter build/rdma-core/source
IONIC_OBJECTS := $(call objects,plain,$(wildcard tools/nic/providers/ionic*.c))
$(IONIC_OBJECTS): override CPPFLAGS += $(NIC_CPPFLAGS)
$(IONIC_OBJECTS): build/rdma-core/version
