# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# For the simulator's suites. Time is simulated, so their figures do not depend on the machine.

# shellcheck source=selftests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"

# shellcheck disable=SC2034
readonly websearch=$top/tools/sim/websearch.cdf

sim() {
	"$top/build/powercc-sim" "$@"
}

# usage: bench SCRIPT [ARGUMENT...]
bench() {
	/usr/bin/python3 -B "$top/tools/bench/$1" "${@:2}"
}

# usage: run SCENARIO [OPTION...]
run() {
	sim "$@" --json | jq -s 'INDEX(.cc)' >results.json
	jq -c '.[] | del(.settings)' results.json
}

# usage: holds CONDITION...
# Each is a jq condition on the last run's results, which are keyed by congestion control.
holds() {
	local condition verdict

	for condition; do
		verdict=$(jq "$condition" results.json)
		[[ $verdict == true ]] || fail "this is false: $condition"
	done
}
