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

run_tests "$@"
