# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The simulated fabric.

IBSIM_PACKAGES := $(BUILD_PACKAGES) graphviz ibsim-utils infiniband-diags jq libumad2sim0 libwrap0
IBSIM_PROGRAMS := build/powercc build/libosmpowercc.so build/libibsimcc.so build/opensm/opensm

.PHONY: ibsim

## ibsim *: all that is needed to run the plugin on a simulated fabric
ibsim:
	@tools/dev/need $(IBSIM_PACKAGES)
	@$(MAKE) -s -j$(JOBS) $(IBSIM_PROGRAMS)

build/opensm/opensm:
	$(call fetch,tools/dev/fetch-program opensm=$$(dpkg-query -W -f '$${Version}' libopensm-dev) sbin $@)

build/libibsimcc.so: $(call objects,plain,$(wildcard selftests/osm/agent/*.c))
	$(call link,plain,-shared)

$(call objects,plain,selftests/osm/nobind.c selftests/osm/nosync.c): override CFLAGS += -fvisibility=default
build/libnobind.so build/libnosync.so: build/lib%.so: build/obj/plain/selftests/osm/%.o
	$(call link,plain,-shared)

build/obj/plain/selftests/osm/hide_speeds.o: override CFLAGS += -fvisibility=default
build/libhidespeeds.so: $(call objects,plain,selftests/osm/hide_speeds.c)
	$(call link,plain,-shared)

build/selftests/libosmpowercc.so: $(call plugin_inputs,asan)
	$(call link,asan,$(PLUGIN_FLAGS))
