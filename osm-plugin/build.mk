# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
PLUGIN_NEEDS := confuse.h jansson.h opensm/osm_opensm.h
PLUGIN_FLAGS := -shared -pthread -lconfuse -ljansson -lm -lopensm -losmcomp -losmvendor

# $(call plugin_inputs,VARIANT)
plugin_inputs = $(call objects,$(1),$(call files,osm-plugin,*.c)) $(call libraries,$(1),ibcc settings util)

.PHONY: try-plugin

try-plugin: $(call if_headers,$(PLUGIN_NEEDS),build/libosmpowercc.so)
	$(call say_if_skipped,build/libosmpowercc.so)

build/libosmpowercc.so: $(call plugin_inputs,plain)
	$(call link,plain,$(PLUGIN_FLAGS))
