#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# adaptive's speed, in the simulator: any change to a figure shows as a diff.

# shellcheck source=selftests/tools/sim/lib.sh
source "$(dirname "$0")/sim/lib.sh"

test_sim_figures_are_those_of_the_table() {
	bench sim_record.py --print >table.txt
	diff -U 1 "$top/selftests/tools/sim/table.txt" table.txt ||
		fail "if these changes are meant, run 'make sim-table' and commit the table"
}

# The table's stored baselines have to be those of this simulator. These are a few cheap ones.
test_sim_stored_baselines_are_current() {
	local command stored

	jq -r 'to_entries[] | select(.key | test("--senders 7 --size 1M"))
		| "\(.key)|\(.value["mean round, us"])"' "$top/selftests/tools/sim/baselines.json" >runs
	expect "the stored runs" "$(wc -l <runs)" 4
	while IFS='|' read -r command stored; do
		# shellcheck disable=SC2086
		run $command
		holds ".dcqcn.round_times_ns | add / length / 1000 / $stored - 1 | fabs < 0.0001"
	done <runs
}

# The longest first window overflows the buffer in an incast, so the search has to shorten it.
test_sim_search_undoes_a_bad_constant() {
	local highest

	highest=$(sim constants --json | jq .first_window_ns.highest)
	bench search.py --match 'lossy incasts: 32 x.*: module' --vary '^first_window_ns$' --earnings \
		"first_window_ns=$highest" | tee report
	expect_between "the window" "$(sed -n 's/^The best constants: first_window_ns=//p' report)" \
		1 "highest - 1"
	grep -Eq "^first_window_ns .* $highest: +\+[0-9.]*[1-9]" report
	expect_failure 2 "no case matches" bench search.py --match nothing
	expect_failure 2 "no constant matches" bench search.py --vary nothing
	expect_failure 1 "is not between" bench sim.py --tuned --match 'lone 4K' first_window_ns=1
}

run_tests "$@"
