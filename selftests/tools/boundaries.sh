#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The checks of "make lint" that keep the parts apart, on small trees.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

lint_includes() {
	"$top/tools/dev/lint-includes" transport law util
}

lint_symbols() {
	"$top/tools/dev/lint-symbols" "$@"
}

# usage: put FILE [LINE...]
put() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' "${@:2}" >"$1"
}

make_tree() {
	local header

	for header in include/uapi/api lib/{util/text,law/law,law/power,transport/psn} osm-plugin/sm/fabric \
		kmod/{compat,core/flow,netlink/family,softroce/port} tools/powercc/commands; do
		put "$header.h"
	done
}

# usage: expect_refused FILE HEADER REASON
expect_refused() {
	put "$1" '' "#include $2"
	expect_failure 1 "$3" lint_includes
	grep -q "^$1:2: " stderr
	rm "$1"
}

test_lint_takes_the_includes_that_are_allowed() {
	make_tree
	put tools/powercc/host/set.c '#include "../commands.h"' '#include <law/law.h>' '#include <stdio.h>'
	put lib/transport/sender.c '#include <util/text.h>' '#include <uapi/api.h>' '#include "psn.h"'
	put lib/law/law.c '#include "power.h"'
	put kmod/main.c '#include "netlink/family.h"'
	put kmod/netlink/flow.c '#include "compat.h"' '#include "core/flow.h"' '#include "family.h"'
	put selftests/unit/test.c '#include <osm-plugin/sm/fabric.h>'
	lint_includes
}

test_lint_refuses_an_include_of_another_part() {
	make_tree
	expect_refused tools/powercc/a.c '<osm-plugin/sm/fabric.h>' "may not include the files of osm-plugin"
	expect_refused tools/sim/a.cc '"../powercc/commands.h"' "may not include the files of tools/powercc"
	expect_refused osm-plugin/a.h '"core/flow.h"' "may not include the files of kmod"
	expect_refused verbs/a.c '"tools/powercc/commands.h"' "may not include the files of tools/powercc"
	expect_refused lib/util/a.c '"../../kmod/compat.h"' "lib/util may not include the files of kmod"
	expect_refused include/powercc/a.h '<util/text.h>' "only public headers"
}

test_lint_refuses_an_include_against_the_layers() {
	make_tree
	expect_refused lib/util/a.c '<law/law.h>' "only the libraries after it"
	expect_refused lib/transport/a.c '<law/power.h>' "only public header"
	expect_refused kmod/core/a.c '"netlink/family.h"' "their own files and the core's"
	expect_refused kmod/netlink/main.c '"../softroce/port.h"' "their own files and the core's"
}

test_lint_refuses_a_library_that_prints_or_exits() {
	local call

	for call in 'exit(n)' 'errx(n, "x")' 'printf("%d", n)' 'fputs("x", stderr)'; do
		put loud.c '#include <'{err,stdio,stdlib}'.h>' "void f(int n) { $call; }"
		gcc -c loud.c
		expect_failure 1 "loud.o: uses" lint_symbols silent loud.o
	done
	put quiet.c '#include <stdio.h>' 'void f(FILE *out, int n) { fprintf(out, "%d", n); }'
	gcc -c quiet.c
	lint_symbols silent quiet.o
	expect_failure 1 "missing.o" lint_symbols silent missing.o
}

test_lint_refuses_objects_that_call_each_other_in_a_circle() {
	put a.c 'int b(void); int a(void) { return b(); }'
	put b.c 'extern int c; int b(void) { return c; }'
	put c.c 'int c;'
	put back.c 'int a(void); int c; int d(void) { return a(); }'
	gcc -c ./*.c
	lint_symbols acyclic a.o b.o c.o
	expect_failure 1 "back.o" lint_symbols acyclic a.o b.o back.o
}

run_tests "$@"
