# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
MAN_SOURCES := $(call files,Documentation,*.*)
MANUAL_TABLES := settings qp-settings counters totals

.PHONY: docs try-man manual-tables

## docs: the manual in build/html/, and the man pages in build/man/
docs:
	/usr/bin/python3 -m sphinx -q -W Documentation build/html
	/usr/bin/python3 -m sphinx -q -W -b man -d build/html/.doctrees Documentation build/man

try-man:
	@if /usr/bin/python3 -c 'import sphinx' 2>/dev/null; then $(MAKE) -s build/man/.built; \
	else echo "Skipped the man pages: they need python3-sphinx"; fi

build/man/.built: $(MAN_SOURCES)
	rm -rf $(@D)
	/usr/bin/python3 -m sphinx -q -b man Documentation $(@D)
	touch $@

# They are committed, so that a cross build needs no compiler for the machine that it runs on.
## manual-tables: makes the manual's tables of settings and counters again from the code
manual-tables: $(MANUAL_TABLES:%=build/tables/%.csv)
	cp $^ Documentation/tables

build/tables/%.csv: build/manual-tables
	@mkdir -p $(@D)
	$< $* >$@

build/manual-tables: $(call objects,plain,tools/manual/tables.c) $(call libraries,plain,settings util)
	$(call link,plain)
