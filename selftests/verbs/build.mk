# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The programs that test the preloaded library. Each variant has a directory with its own library,
# which the command beside it finds.

VERBS_PACKAGES := python3-pyverbs ucx-utils
VERBS_VARIANTS := plain asan tsan
VERBS_CASES := $(foreach variant,$(VERBS_VARIANTS), \
	$(addprefix build/verbs/$(variant)/,powercc libpowercc-verbs.so cases random)) \
	build/verbs/plain/loaded

# For the VM, and for the model NIC.
VERBS_PROGRAMS := $(VERBS_CASES) build/verbs/pyverbs/run_tests.py \
	$(addprefix build/verbs/plain/,loaded-qpload mistakes)
MODEL_PROGRAMS := $(VERBS_CASES) build/libmodel-nic.so build/libpowercc-verbs.so \
	$(addprefix build/verbs/plain/,stream cost direct importer librandom.so)

# $(call test_inputs,VARIANT,SOURCES): those of this directory, and the command's differential test.
test_inputs = $(call objects,$(1),$(2:%=selftests/verbs/%) \
	$(addprefix tools/powercc/differential/,pair parts random transcript)) $(call libraries,$(1),qp util)

build/verbs/%/powercc: build/powercc
	@mkdir -p $(@D)
	cp $< $@

define verbs_rules
build/verbs/$(1)/cases: $(call test_inputs,$(1),cases load \
	$(patsubst selftests/verbs/%,%,$(wildcard selftests/verbs/cases/*.c)))
build/verbs/$(1)/random: $(call test_inputs,$(1),random)
build/verbs/$(1)/cases build/verbs/$(1)/random:
	$$(call link,$(1),-libverbs -pthread)
endef
$(foreach variant,$(VERBS_VARIANTS),$(eval $(call verbs_rules,$(variant))))

build/verbs/plain/libpowercc-verbs.so: build/libpowercc-verbs.so
	@mkdir -p $(@D)
	cp $(<:.so=-*.so) $< $(@D)

build/verbs/asan/libpowercc-verbs.so: $(call verbs_inputs,asan)
	$(call link_verbs,asan)

build/verbs/tsan/libpowercc-verbs.so: $(call verbs_inputs,tsan)
	$(call link_verbs,tsan)

build/verbs/plain/loaded: $(call test_inputs,plain,random loader)
	$(call link,plain)

build/verbs/plain/loaded-qpload: $(call objects,plain,tools/bench/qpload tools/bench/connection \
		selftests/verbs/loader) $(call libraries,plain,qp)
	$(call link,plain,-pthread)

build/verbs/plain/mistakes: $(call test_inputs,plain,mistakes)
build/verbs/plain/stream: $(call test_inputs,plain,stream load)
build/verbs/plain/cost: $(call test_inputs,plain,cost load)
build/verbs/plain/mistakes build/verbs/plain/stream build/verbs/plain/cost:
	$(call link,plain,-libverbs -pthread)

build/verbs/plain/direct: $(call test_inputs,plain,direct cases/case)
	$(call link,plain,-libverbs -lmlx5)

build/verbs/plain/importer: $(call objects,plain,selftests/verbs/importer.c)
	$(call link,plain,-Xlinker -rpath='$$ORIGIN')

# It brings its own rdma-core, as conda's packages do.
build/verbs/plain/librandom.so: $(call test_inputs,plain,random) | rdma-core
	$(call link,plain,-shared -Xlinker --disable-new-dtags -Xlinker -rpath='$$ORIGIN/../../rdma-core/lib' \
		-Xlinker --no-as-needed $(addprefix build/rdma-core/lib/,libibverbs.so.1 libmlx5.so.1))

# Debian's kernels leave Soft-iWARP out.
build/kmod/%/siw/siw.ko: build/kernels/%/release | kernel-tools
	@mkdir -p $(@D)
	cp -p build/kernel-tools/drivers/infiniband/sw/siw/* $(@D)
	+$(MAKE) -C $(<D)/headers M=$(abspath $(@D)) CONFIG_RDMA_SIW=m $(NO_BTF) modules

# Debian ships rdma-core's tests as documentation, the longer files compressed.
build/verbs/pyverbs/run_tests.py:
	rm -rf $(@D)
	mkdir -p $(dir $(@D))
	cp -r /usr/share/doc/rdma-core/tests $(@D)
	gunzip $(@D)/*.gz
	rm $(@D)/test_mlx5_* $(@D)/test_efa* $(@D)/test_cuda_*
	/usr/bin/python3 -m compileall -q --invalidation-mode unchecked-hash $(@D)
