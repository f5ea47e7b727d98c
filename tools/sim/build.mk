# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The simulator. Its command line, its events and fabric/ are C; the RoCE network is C++.

SIM_PACKAGES := g++ libconfuse-dev libjansson-dev libopensm-dev

.PHONY: sim

## sim *: build/powercc-sim, the simulator
sim:
	@tools/dev/need $(SIM_PACKAGES)
	@$(MAKE) -s -j$(JOBS) build/powercc-sim

# A packet's way leads through many small functions in several files. A fused multiply-add would
# round differently, and the same seed has to give the same result on every machine.
build/obj/plain/tools/sim/%.o: override CXXFLAGS += -flto -ffp-contract=off
build/obj/plain/tools/sim/%.o: override CFLAGS += -flto -ffp-contract=off

build/powercc-sim: $(call objects,plain,$(call files,tools/sim,*.c) $(call files,tools/sim,*.cc)) \
		$(call libraries,plain,ibcc transport law settings util)
	$(CXX) $(CXXFLAGS) -flto=auto $(LDFLAGS) -o $@ $^ -lconfuse -ljansson -lm
