# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# One static library for each directory. Each may use only those after it in this list.
LIBRARIES := ibcc qp process transport law settings util

# $(call libraries,VARIANT,NAMES): in the order that the linker needs.
libraries = $(patsubst %,build/obj/$(1)/lib/lib%.a,$(filter $(2),$(LIBRARIES)))

# $(call library_rule,LIBRARY,OBJECTS)
# A deleted source makes nothing newer, so each library has a list of the objects that went into it.
library_rule = $(1): $(2) $(if $(filter-out $(2),$(file <$(strip $(1)).objects)),FORCE)

$(foreach variant,$(VARIANTS),$(foreach name,$(LIBRARIES),$(eval $(call library_rule, \
	$(call libraries,$(variant),$(name)),$(call objects,$(variant),$(call files,lib/$(name),*.c))))))

.PHONY: FORCE

build/obj/%.a:
	rm -f $@
	$(AR) rcs $@ $(filter %.o,$^)
	@echo $(filter %.o,$^) >$@.objects
