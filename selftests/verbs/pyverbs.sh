#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# rdma-core's own tests, but for those of single vendors, which rxe would skip.

# shellcheck source=selftests/verbs/lib.sh
source "$(dirname "$0")/lib.sh"

# Many of the tests draw their sizes and flags at random, and both runs have to draw the same.
readonly seeded='import random, runpy, sys
random.seed(1)
sys.path.insert(0, "tests")
runpy.run_path("tests/run_tests.py", run_name="__main__")'

# usage: results OUTPUT [LAUNCHER...]
results() {
	local status=0

	PYTHONHASHSEED=1 "${@:2}" /usr/bin/python3 -c "$seeded" -v --dev rxe1 --gid 1 >"$1.log" 2>&1 ||
		status=$?
	((status < 2)) || fail "the suite ended with status $status: $(tail -n 40 "$1.log")"
	grep -aoP '^test_\w+ \([\w.]+\)|(^|\.\.\. )\K(ok|FAIL|ERROR|skipped)\b|^Ran \d+' "$1.log" >"$1"
}

test_rdma_cores_suite_has_the_same_results() {
	local run

	cp -r "$top/build/verbs/pyverbs" tests
	# This one posts cq->cqe SENDs, without polling, to a QP of one place. That works for 7, but the
	# library's CQs are larger.
	sed -i 's/def test_resize_cq/def resize_cq/' tests/test_cq.py
	rm tests/__pycache__/test_cq.*
	results expected
	expect_between "the tests that pass" "$(count_matches 'ok$' expected)" 50 1000
	read -ra run < <(launcher asan)
	results actual "${run[@]}" --
	diff expected actual
	expect_between "the segments" "$(summed actual.log segments)" 100 1000000
	# The tests make mistakes on purpose.
	forgive "rxe[_0-9]"
}

run_tests "$@"
