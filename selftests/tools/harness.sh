#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A check must not pass because its own command failed: selftests/lib.sh and tools/dev/lint-tests.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# usage: run_suite BODY [AFTER_TEST]
# Runs a suite of one test, which finds the word "secret" in the file "text". Writes "report".
run_suite() {
	cat >suite.sh <<-EOF
		source ${top@Q}/selftests/lib.sh
		test_it() {
			echo secret >text
			$1
		}
		after_test() {
			${2:-:}
		}
		run_tests
	EOF
	bash suite.sh >report </dev/null
}

# Each line of standard input is the body of a test.
expect_each_passes() {
	local body

	while read -r body; do
		run_suite "$body"
		expect "the report on '$body'" "$(<report)" "ok - test_it"
	done
}

# Each line of standard input is MESSAGE|BODY.
expect_each_fails() {
	local message body

	while IFS='|' read -r message body; do
		run_suite "$body"
		expect "the result of '$body'" "$(tail -n 1 report)" "not ok - test_it"
		grep -qF -- "$message" report || fail "'$body' said '$(<report)', not '$message'"
	done
}

test_harness_passes_true_checks() {
	expect_each_passes <<-'EOF'
		expect_no_match other text
		cat text | expect_no_match other
		expect it "$(matches other text)" ""
		expect it "$(matches secret text)" secret
		expect it "$(count_matches other text) $(count_matches secret text)" "0 1"
		expect_between it 5 "2 + 3" "1 << 62"
		expect_failure 1 "No such file" cat missing
		value=$(false) || value=none
		if false; then :; fi; false | true || true
		sleep 100 &
	EOF
}

test_harness_tells_no_match_from_an_error() {
	expect_each_fails <<-'EOF'
		found a match|expect_no_match secret text
		failed: grep|expect_no_match other missing
		failed: grep|expect_no_match secret text missing
		failed: grep|expect_no_match '\(' text
		failed: grep|PATH=/nowhere expect_no_match other text
		failed: |false | expect_no_match other
		failed: grep|expect it "$(matches other missing)" ""
		failed: grep|expect it "$(count_matches other text missing | cut -d : -f 2)" 0
		failed: grep|if count_matches other missing | cat; then :; fi
		is '127', not '1'|expect_failure 1 "" no_such_command
	EOF
}

test_harness_fails_with_a_substitution() {
	expect_each_fails <<-'EOF'
		failed: false|expect it "$(false)" ""
		failed: cat missing|expect it "$(cat missing)" "$(cat missing)"
		failed: false|expect it "$(false)$(true)" ""
		failed: |expect it "$(false | wc -l)" 0
		failed: false|expect it "$(echo "$(false)")" ""
		failed: false|expect it $(($(false) + 0)) 0
		failed: false|quiet() { false; } 2>/dev/null; expect it "$(quiet)" ""
		failed: false|local value=$(false)
		failed: false|for word in $(false); do :; done
		failed: false|cmp <(false) /dev/null
		failed: false|while read -r; do :; done < <(false)
		failed: no_such_command|expect it "$(no_such_command)" ""
		on purpose|expect it "$(fail on purpose)" ""
		unbound variable|expect it "$(echo "$unset")" ""
		syntax error|expect it "$(echo $((1 +)))" ""
		No such file|expect it "$(echo "$(<missing)")" ""
	EOF
}

test_harness_refuses_a_bad_bound() {
	expect_each_fails <<-'EOF'
		not between 6 and 9|expect_between it 5 6 9
		not between 1 and 4|expect_between it 5 1 4
		not a whole number|expect_between it "" 0 9
		syntax error|expect_between it 5 "" 9
		syntax error|expect_between it 5 0 ""
		syntax error|expect_between it 5 "4 * " 9
		syntax error|expect_between it 5 "1 2" 9
	EOF
}

# shellcheck disable=SC2016
test_harness_fails_with_the_check_after_a_test() {
	local check

	run_suite : 'expect_no_match other "$scratch/text"'
	expect "the report" "$(<report)" "ok - test_it"
	for check in 'expect_no_match secret "$scratch"/{text,missing}' 'false | expect_no_match other'; do
		run_suite : "$check"
		expect "the result of '$check'" "$(tail -n 1 report)" "not ok - test_it"
	done
}

# usage: lint LINE...
# Of a tree that has one suite, with these lines.
lint() {
	mkdir -p selftests
	printf '%b\n' "$@" >selftests/suite.sh
	install -D "$top/tools/dev/lint-tests" tools/dev/lint-tests
	tools/dev/lint-tests
}

test_lint_names_the_line_and_the_remedy() {
	local remedy line

	while IFS='|' read -r remedy line; do
		expect_failure 1 "selftests/suite.sh:5: " lint "# It's a note." 'cat <<-EOF\n\t"\n\tEOF' "$line"
		grep -qF "$remedy" stderr || fail "'$line' got '$(<stderr)', not '$remedy'"
	done <<-'EOF'
		use expect_no_match|! grep a file
		use expect_no_match|\t! dmesg |\n\tgrep a || fail "it is there"
		use expect_no_match|check() { ! cmp a b; }
		use expect_no_match|true && ! cmp a b
		use expect_no_match|grep a file && fail "it is there"
		use expect_no_match|if grep a file; then\n\tfail "it is there"\nfi
		use matches|if ! grep a file; then return; fi
		use matches|grep a file || return 0
		use matches|grep -c a file || true
		use matches|expect it "$(dmesg | grep -c "a b" || :)" 0
		use count_matches|expect it "$(sets || true)" ""
		use ';'|expect it "$(cd directory && ls)" ""
		assign it|[[ $(sets) != *a* ]]
		assign it|[[ -z "$(sets)" ]] || fail "it is there"
		assign it|(($(count a) + (1) == $(count b)))
		assign it|if test -z "`sets`"; then :; fi
		assign it|while true; test -z "$(sets)"; do :; done
		assign it|cmp <(sets) \\\n\t/dev/null || fail "they differ"
	EOF
}

test_lint_accepts_sound_checks() {
	local line

	while read -r line; do
		lint "$line"
	done <<-'EOF'
		# ! grep a file
		echo '! grep a file' "; ! grep $# && fail"
		cat <<-END\n\t! grep a file\n\tEND
		[[ ! -e a && ! -e b ]] || fail "there is $(ls)"
		[[ $(<file) == a ]]
		if ! grep a file; then fail "it is missing"; fi
		find . ! -name a
		count=$(count_matches a file) && ((count > 1 << 2))
		expect it "$(sets)" $(($(count a) && 1))
		for ((i = $(count a); i > 0; i--)); do :; done
		wait "$pid" || true
	EOF
}

test_lint_needs_a_suite() {
	install -D "$top/tools/dev/lint-tests" tools/dev/lint-tests
	expect_failure 1 "needs the suites" tools/dev/lint-tests
}

run_tests "$@"
