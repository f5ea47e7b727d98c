# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# One static library for each directory. Each may use only those after it in this list.
LIBRARIES := ibcc process transport law settings util

# $(call libraries,VARIANT,NAMES): in the order that the linker needs.
libraries = $(patsubst %,build/obj/$(1)/lib/lib%.a,$(filter $(2),$(LIBRARIES)))

# The directory's time changes when a source is deleted, whose object must then leave the library.
$(foreach variant,$(VARIANTS),$(foreach name,$(LIBRARIES),$(eval \
	$(call libraries,$(variant),$(name)): lib/$(name)/. \
	$(call objects,$(variant),$(call files,lib/$(name),*.c)))))

build/obj/%.a:
	rm -f $@
	$(AR) rcs $@ $(filter %.o,$^)
