# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# For a suite of shell tests: it defines test_NAME functions and ends with
# run_tests "$@". Each runs under set -e in a scratch directory of its own.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
export top

fail() {
	echo "$*" >&2
	exit 1
}

# usage: expect WHAT ACTUAL EXPECTED
expect() {
	[[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"
}

# usage: expect_between WHAT ACTUAL LOW HIGH
expect_between() {
	if [[ ! $2 =~ ^[0-9]+$ ]] || (($2 < $3 || $2 > $4)); then
		fail "$1 is '$2', not between $(($3)) and $(($4))"
	fi
}

# usage: expect_failure STATUS MESSAGE COMMAND...
expect_failure() {
	local status=0

	"${@:3}" >stdout 2>stderr || status=$?
	expect "the status of '${*:3}'" "$status" "$1"
	[[ $(<stderr) == *"$2"* ]] || fail "'${*:3}' said '$(<stderr)', not '$2'"
}

# A suite may replace these, and either may fail the test. The first ends a test that has
# passed so far, in its own shell. The second runs after every test.
end_test() {
	:
}

after_test() {
	:
}

# A stopped job takes the signal only once it goes on.
end_jobs() {
	local signal

	for signal in TERM CONT; do
		jobs -p | xargs -r kill -s $signal 2>/dev/null || true
	done
	wait
}

# usage: run_tests [GLOB]
run_tests() {
	local name scratch status

	for name in $(compgen -A function test_); do
		# shellcheck disable=SC2053
		[[ $name == test_${1:-*} ]] || continue
		scratch=$(mktemp -d)
		(
			set -eEuo pipefail
			shopt -s inherit_errexit
			trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
			trap end_jobs EXIT
			cd "$scratch"
			"$name"
			end_test
		) >"$scratch/log" 2>&1
		status=$?
		after_test >>"$scratch/log" 2>&1 || status=1

		if ((status)); then
			tail -n 60 "$scratch/log" | sed 's/^/# /'
			echo "not ok - $name"
		else
			echo "ok - $name"
		fi
		rm -rf "$scratch"
	done
}
