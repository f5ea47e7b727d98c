# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The simulator. Its command line and the law are C; the network is C++, as ns-3 is.

CXXFLAGS ?= -O2 -g
override CXXFLAGS += -std=gnu++17 -Wall -Wextra

SIM_C := $(wildcard tools/sim/*.c) osm-plugin/text.c \
	$(patsubst %,tools/powercc/%.c,commands edits gnuplot json names output size)
SIM_CXX := $(wildcard tools/sim/*.cc tools/sim/*/*.cc)
SIM_OBJECTS := $(patsubst %,build/sim/%.o,$(SIM_C) $(SIM_CXX))

.PHONY: sim bench-sim

sim:
	@tools/dev/need $(SIM_PACKAGES)
	@$(MAKE) -s -j$(JOBS) build/powercc-sim

bench-sim: sim
	@tools/dev/need python3
	@/usr/bin/python3 -B tools/bench/sim.py $(BENCH_SIM)

build/powercc-sim: $(SIM_OBJECTS)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -o $@ $^ -lconfuse -ljansson -lns3-core

build/sim/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/sim/%.cc.o: %.cc
	@mkdir -p $(@D)
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

-include $(SIM_OBJECTS:.o=.d)
