# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The simulator. Its command line, the law and fabric/ are C; the RoCE network is C++, as ns-3 is.

SIM_PACKAGES := g++ libconfuse-dev libjansson-dev libns3-dev libopensm-dev

.PHONY: sim

## sim *: build/powercc-sim, the simulator
sim:
	@tools/dev/need $(SIM_PACKAGES)
	@$(MAKE) -s -j$(JOBS) build/powercc-sim

build/powercc-sim: $(call objects,plain,$(call files,tools/sim,*.c) $(call files,tools/sim,*.cc)) \
		$(call libraries,plain,ibcc transport law settings util)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -o $@ $^ -lconfuse -ljansson -lns3-core -lm
