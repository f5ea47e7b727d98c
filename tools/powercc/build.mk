# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
COMMAND_NEEDS := confuse.h csv.h curses.h jansson.h libmnl/libmnl.h opensm/osm_base.h rdma/rdma_cma.h
COMMAND_FLAGS := -lconfuse -lcsv -libverbs -ljansson -lm -lmnl -lncurses -lrdmacm -pthread

# $(call command_inputs,VARIANT)
command_inputs = $(call objects,$(1),$(call files,tools/powercc,*.c)) \
	$(call libraries,$(1),ibcc qp process transport law settings util)

.PHONY: try-command

try-command: $(call if_headers,$(COMMAND_NEEDS),build/powercc)
	$(call say_if_skipped,build/powercc)

build/powercc: $(call command_inputs,plain)
	$(call link,plain,$(COMMAND_FLAGS))
