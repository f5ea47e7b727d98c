# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The demo and the benchmarks.

BENCH_PACKAGES := $(VM_PACKAGES) fio gnuplot-nox iperf3 jq python3 tcpdump
MPI_PACKAGES := libopenmpi-dev openmpi-bin
LOAD_PROGRAMS := $(addprefix build/,qpload queuemon spin udpload)
NFS_DEBS := build/guest-debs/nfs-kernel-server/.fetched

.PHONY: demo demo-nic demo-host demo-fabric bench bench-host bench-fabric bench-sim bench-sweep \
	bench-fabric-sim

## demo *: demo-nic, demo-host, and then demo-fabric
## demo-nic *: ib_write_bw on the model NIC, with no control and under powercc run
## demo-host *: incasts in the VM, with no control, the module and the library
## demo-fabric *: OpenSM with the plugin, on a simulated fat tree
## bench *: all benchmarks, one after the other
## bench-host *: the module, in the VM; BENCH=--help lists the choices
## bench-fabric *: the plugin, on ibsim
## bench-fabric-sim *: the plugin's plan under traffic, in the simulator; takes BENCH_FABRIC_SIM
## bench-sim *: the law and its baselines, in the simulator; takes BENCH_SIM
## bench-sweep *: the law beside DCQCN or no control, on random simulated links; takes BENCH_SWEEP
demo bench:
	@$(if $(filter demo,$@),$(MAKE) demo-nic)
	@$(if $(filter bench,$@),$(MAKE) bench-targets)
	@$(MAKE) $@-host
	@$(if $(filter bench,$@),$(MAKE) bench-verbs)
	@$(MAKE) $@-fabric
	@$(if $(filter bench,$@),$(MAKE) bench-fabric-sim)
	@$(if $(filter bench,$@),$(MAKE) bench-sim)
	@$(if $(filter bench,$@),$(MAKE) bench-sweep)

demo-nic:
	@tools/dev/need $(BUILD_PACKAGES) $(RDMA_CORE_PACKAGES) perftest python3
	@$(MAKE) -s -j$(JOBS) build/powercc build/libpowercc-verbs.so build/libmodel-nic.so
	@/usr/bin/python3 -B tools/bench/demo_nic.py

demo-host: KERNELS = 6.1
demo-host bench-host:
	@tools/dev/need $(BENCH_PACKAGES) $(if $(filter bench-host,$@),$(MPI_PACKAGES))
	@$(MAKE) -s -j$(JOBS) vm build/powercc build/libpowercc-verbs.so $(LOAD_PROGRAMS) \
		KERNELS='$(KERNELS)' $(if $(filter bench-host,$@),$(NFS_DEBS) build/collectives)
	@/usr/bin/python3 -B tools/bench/$(@:-host=).py --kernels $(KERNELS) $(BENCH)

.PHONY: bench-targets bench-verbs bench-verbs-cost

## bench-targets *: the module and the library against their targets, in the VM; takes BENCH_TARGETS
bench-targets:
	@tools/dev/need $(BENCH_PACKAGES) $(MPI_PACKAGES)
	@$(MAKE) -s -j$(JOBS) vm build/powercc build/libpowercc-verbs.so $(LOAD_PROGRAMS) \
		build/collectives $(NFS_DEBS)
	@/usr/bin/python3 -B tools/bench/targets.py --kernels $(KERNELS) $(BENCH_TARGETS)

## bench-verbs-cost *: what powercc run costs, on the model NIC; takes BENCH_VERBS_COST
bench-verbs-cost:
	@tools/dev/need $(BUILD_PACKAGES) python3
	@$(MAKE) -s -j$(JOBS) build/powercc build/libpowercc-verbs.so build/libmodel-nic.so \
		build/verbs/plain/cost build/verbs/plain/stream
	@/usr/bin/python3 -B tools/bench/verbs_cost.py $(BENCH_VERBS_COST)

## bench-verbs *: that, and powercc run in the VM; takes BENCH_VERBS
bench-verbs:
	@$(MAKE) bench-verbs-cost
	@tools/dev/need $(BENCH_PACKAGES) $(MPI_PACKAGES)
	@$(MAKE) -s -j$(JOBS) vm build/powercc build/libpowercc-verbs.so $(LOAD_PROGRAMS) \
		build/collectives
	@/usr/bin/python3 -B tools/bench/verbs.py --kernels $(KERNELS) $(BENCH_VERBS)

demo-fabric bench-fabric: ibsim
	@tools/bench/$@

bench-fabric-sim: sim
	@tools/dev/need python3
	@/usr/bin/python3 -B tools/bench/fabric_sim.py $(BENCH_FABRIC_SIM)

bench-sim: sim
	@tools/dev/need gnuplot-nox python3
	@/usr/bin/python3 -B tools/bench/sim.py $(BENCH_SIM)

.PHONY: sim-table search

## sim-table *: rewrites the simulated figures that make check expects; takes SIM_TABLE
sim-table: sim
	@tools/dev/need python3
	@/usr/bin/python3 -B tools/bench/sim_record.py $(SIM_TABLE)

## search *: looks for better constants for the law, in the simulator; SEARCH=--help lists the choices
search: sim
	@tools/dev/need python3
	@/usr/bin/python3 -B tools/bench/search.py $(SEARCH)

bench-sweep: sim
	@tools/dev/need python3
	@/usr/bin/python3 -B tools/bench/sweep.py $(BENCH_SWEEP)

build/qpload: $(call objects,plain,tools/bench/connection.c) $(call libraries,plain,qp)
build/qpload: LDLIBS = -libverbs -pthread
build/collectives: LDLIBS = -lmpi
build/queuemon: LDLIBS = -lmnl
$(LOAD_PROGRAMS) build/collectives: build/%: build/obj/plain/tools/bench/%.o
	$(call link,plain,$(LDLIBS))
