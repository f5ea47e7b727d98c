# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# For a suite of shell tests: it defines test_NAME functions and ends with
# run_tests "$@". Each runs under set -e in a scratch directory of its own.
#
# Bash drops the status of $(...) in an argument, and that of <(...). But it runs the ERR trap
# inside them, and the trap writes to the file $failure_log, which fails the test. The exception
# is a condition (after "if", or before "||"), where no trap runs; tools/dev/lint-tests refuses
# a substitution there.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
export top

# What bash says when it gives up on a command or a subshell without running the ERR trap.
shell_errors='\.sh: line [0-9]+: .*(unbound variable|bad substitution|error token is|command not found|No such file)'

# Fails the test, even from a subshell whose status is dropped.
fail() {
	if [[ -v failure_log ]]; then
		echo "$*" >>"$failure_log"
	else
		echo "$*" >&2
	fi
	exit 1
}

# usage: expect WHAT ACTUAL EXPECTED
expect() {
	[[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"
}

# usage: expect_between WHAT ACTUAL LOW HIGH
# The bounds are arithmetic expressions. One that is empty or malformed fails the test.
expect_between() {
	[[ $2 =~ ^[0-9]+$ ]] || fail "$1 is '$2', not a whole number"
	(($2 >= ($3) && $2 <= ($4))) || fail "$1 is '$2', not between $(($3)) and $(($4))"
}

# usage: expect_failure STATUS MESSAGE COMMAND...
expect_failure() {
	local status=0

	"${@:3}" >stdout 2>stderr || status=$?
	expect "the status of '${*:3}'" "$status" "$1"
	[[ $(<stderr) == *"$2"* ]] || fail "'${*:3}' said '$(<stderr)', not '$2'"
}

# usage: matches GREP_ARGUMENT...
# Like grep, but finding nothing is a success. An error, such as a missing file, fails the test.
matches() {
	grep "$@" || (($? == 1)) || fail "failed: grep $*"
}

# usage: count_matches GREP_ARGUMENT...
count_matches() {
	matches -c "$@"
}

# usage: expect_no_match GREP_ARGUMENT...
expect_no_match() {
	local status=0

	grep "$@" >&2 || status=$?
	((status != 0)) || fail "found a match: grep $*"
	((status == 1)) || fail "failed: grep $*"
}

# A suite may replace these, and either may fail the test. The first ends a test that has
# passed so far, in its own shell. The second runs after every test, without set -e.
end_test() {
	:
}

after_test() {
	:
}

# A stopped job handles SIGTERM only after SIGCONT.
end_jobs() {
	local signal

	for signal in TERM CONT; do
		jobs -p | xargs -r kill -s $signal 2>/dev/null || true
	done
	wait
}

# usage: run_tests [GLOB]
run_tests() {
	local name scratch status failure_log

	for name in $(compgen -A function test_); do
		# shellcheck disable=SC2053
		[[ $name == test_${1:-*} ]] || continue
		scratch=$(mktemp -d)
		failure_log=$scratch/.failures
		(
			set -eEuo pipefail
			shopt -s inherit_errexit
			trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >>"$failure_log"' ERR
			trap end_jobs EXIT
			cd "$scratch"
			"$name"
			end_test
		) >"$scratch/log" 2>&1
		status=$?
		grep -aE "$shell_errors" "$scratch/log" >>"$failure_log"
		(
			set -o pipefail
			after_test
		) >>"$scratch/log" 2>&1 || status=1

		if ((status)) || [[ -s $failure_log ]]; then
			tail -qn 60 "$scratch/log" "$failure_log" | sed 's/^/# /'
			echo "not ok - $name"
		else
			echo "ok - $name"
		fi
		rm -rf "$scratch"
	done
}
