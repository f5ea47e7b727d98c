# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
MAN_SOURCES := $(call files,Documentation,*.*)

.PHONY: docs try-man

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
