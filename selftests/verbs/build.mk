# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The programs that test the preloaded library. Each variant has a directory with its own library,
# which the command beside it finds.

VERBS_PACKAGES := python3-pyverbs ucx-utils
VERBS_VARIANTS := plain asan tsan
VERBS_PROGRAMS := $(foreach variant,$(VERBS_VARIANTS), \
	$(addprefix build/verbs/$(variant)/,powercc libpowercc-verbs.so cases)) \
	build/verbs/plain/random build/verbs/asan/random build/verbs/plain/loaded build/verbs/pyverbs/run_tests.py
MOCK_PROGRAMS := build/libpowercc-verbs.so build/verbs/mock/mocked build/verbs/mock/libfound.so \
	build/verbs/asan/powercc build/verbs/asan/libpowercc-verbs.so

# $(call differential_inputs,VARIANT)
differential_inputs = $(call objects,$(1),$(addprefix tools/powercc/differential/,pair parts random transcript)) \
	$(call libraries,$(1),util)

build/verbs/%/powercc: build/powercc
	@mkdir -p $(@D)
	cp $< $@

define verbs_rules
build/verbs/$(1)/cases build/verbs/$(1)/random: build/verbs/$(1)/%: \
		build/obj/$(1)/selftests/verbs/%.o $(call differential_inputs,$(1))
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

build/verbs/plain/loaded: $(call objects,plain,$(addprefix selftests/verbs/,random loader)) \
		$(call differential_inputs,plain)
	$(call link,plain)

# The mock comes before libibverbs, and has the name of the provider whose direct verbs it offers.
build/verbs/mock/libmlx5.so.1: $(call objects,plain,selftests/verbs/mock.c) selftests/verbs/mock.map
	$(call link,plain,-shared -Xlinker -soname=$(@F) -Xlinker --version-script=$(filter %.map,$^))

build/verbs/mock/mocked: $(call objects,plain,selftests/verbs/mocked.c) build/verbs/mock/libmlx5.so.1
	$(call link,plain,$(lastword $^) -libverbs -Xlinker -rpath='$$ORIGIN')

build/verbs/mock/libfound.so: $(call objects,plain,lib/util/array.c)
	$(call link,plain,-shared)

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
