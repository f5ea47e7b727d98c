#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# powercc replay, as a user runs it.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

readonly header=time_ns,rtt_ns,ack_seq,snd_nxt,ecn
readonly sample=$top/selftests/traces/incast64-original.csv
readonly stored=$top/selftests/released/f8a0f9c/recording-adaptive.csv recording=recording.csv

powercc() {
	"$top/build/selftests/powercc" "$@"
}

replay() {
	powercc replay --profile "${profile:-original}" --line-rate 25G --min-rate 100M \
		--base-rtt 28960ns "$@"
}

# A real recording's events, with losses and changes of settings, and the present law's results.
# kmod/flows.sh checks that the module records just what a replay prints.
make_recording() {
	powercc replay "$stored" >"$recording" 2>/dev/null
}

test_reference_traces() {
	local trace profile traces=0

	for trace in "$top"/selftests/traces/*.csv; do
		profile=${trace##*-} profile=${profile%.csv}
		cut -d, -f1-5 "$trace" | replay - >result
		cmp <(cut -d, -f1-6 result) <(cut -d, -f1-6 "$trace")
		expect "the header" "$(head -n 1 result)" "$(head -n 1 "$trace")"
		paste -d, result "$trace" | awk -F, '
			NR > 1 {
				for (i = 7; i <= 9; i++)
					if ($i < 0.999 * $(i + 9) || $i > 1.001 * $(i + 9)) {
						print "line " NR " is off: " $0
						exit 1
					}
			}'
		traces=$((traces + 1))
	done
	expect "the number of traces" $traces 4
}

test_parameters_override_the_profile() {
	cmp <(profile=evolved replay "$sample") <(replay --target-permille 1030 \
		--gamma-permille 800 --beta 250M --start-rate 2.5G --ecn-floor-permille 2000 "$sample")
}

test_files_as_people_save_them() {
	local edit

	replay "$sample" >clean
	while read -r edit; do
		sed -E "$edit" "$sample" | replay - | cmp - clean || fail "after $edit"
	done <<-'EOF'
		s/$/\r/
		1s/^/\xef\xbb\xbf/
		1s/.*/\U&/
		s/,/;/g
		s/,/\t/g
		s/,/ , /g
		s/[^,]+/"&"/g
		s/.*/\n&\n,,,/
		s/^([^,]*),(.*)/\2,\1/
		s/^/"a note, on\ntwo lines",/
		1s/^/,/;2,$s/^/7,/
		2,$s/,/.0,/
		s/,/;/g;2,$s/;/,00;/
		2,$s/^[0-9]+/"&,0"/
		s/,/,\xc2\xa0/g
		1i QP 17, Monday
		1i # ecn;ECN;rtt_ns\n\n"A title, on\ntwo lines",2024,,
		s/,/;/g;1i QP 17, Monday
		s/,/;/g;1s/^/\xef\xbb\xbfsep=;\r\n/
		s/,/|/g;1i sep=|
		s/,/;/g;s/^/a, b;/;1i sep=;
	EOF
	tr '\n' '\r' <"$sample" | replay - | cmp - clean
	head -c -1 "$sample" | replay - | cmp - clean
}

test_numbers_with_exponents() {
	printf '%s\n' "$header" 3005509,5509,100000,200000,0 1700000000123456789,8980,200000,200000,1 |
		replay - >clean
	printf '%s\n' "$header" 3.005509E+06,5.509000000000000000e+03,1e+05,2E5,0.00E+00 \
		'1.700000000123456789e18,"8,980E+03",2000000e-1,200000,1e0' | replay - | cmp - clean
}

test_bad_rows_are_named_by_line() {
	local row message

	while IFS='|' read -r row message; do
		printf '%s\r\n\r\n5,5000,1,2,0\r\n%s\r\n' "$header" "$row" >trace.csv
		expect_failure 1 "trace.csv: line 4: $message" replay trace.csv
	done <<-'EOF'
		9,abc,1,2,0|rtt_ns is 'abc', not a whole number
		9,-1,1,2,0|rtt_ns is '-1', not a whole number
		9,,1,2,0|rtt_ns is '', not a whole number
		9,5.000,1,2,0|rtt_ns is '5.000', not a whole number
		9,"5,000",1,2,0|rtt_ns is '5,000', not a whole number
		9,"5,5",1,2,0|rtt_ns is '5,5', not a whole number
		9,5 us,1,2,0|rtt_ns is '5 us', not a whole number in plain digits
		1.23457E+11,1,1,2,0|time_ns is '1.23457E+11', which may be rounded
		9,5.5095e3,1,2,0|rtt_ns is '5.5095e3', not a whole number
		9,5e-1,1,2,0|rtt_ns is '5e-1', not a whole number
		9,5e,1,2,0|rtt_ns is '5e', not a whole number
		9,e5,1,2,0|rtt_ns is 'e5', not a whole number
		9,2e19,1,2,0|rtt_ns is '2e19', which is over 64 bits
		9,1,1,2,100%|ecn is '100%', not 0 or 1
		9,1,18446744073709551616,2,0|ack_seq is '18446744073709551616', which is over 64 bits
		9,1,1,2,2|ecn is '2', not 0 or 1
		9,1,1,2|4 fields, but the header has 5
		9,1,000,1,2,0|6 fields, but the header has 5
		9,1,3,2,0|ack_seq is beyond snd_nxt
		4,1,1,2,0|time_ns goes back from 5 to 4
		9,"1,1,2,0|the file ends inside a quoted field
	EOF
}

# These two write until their reader has gone, which is no failure.
endless_row() {
	yes | tr -d '\n' || true
}

endless_quoted_field() {
	echo '"'
	yes '' || true
}

test_bad_files() {
	expect_failure 1 "No such file" replay missing.csv
	expect_failure 1 "Is a directory" replay .
	expect_failure 1 "empty" replay /dev/null
	expect_failure 1 "line 1: a NUL byte" replay /dev/zero
	expect_failure 1 "line 1: the row is over 65536 bytes" replay <(endless_row)
	expect_failure 1 "the row is over 65536 bytes" replay <(endless_quoted_field)
	expect_failure 1 "line 1: the header has no column ecn" replay <(echo "${header%,*}")
	expect_failure 1 "line 1: two columns are named ecn" replay <(echo "$header,ECN")
	expect "the output" "$(<stdout)" ""
}

test_data_is_not_taken_for_a_title() {
	local missing="no header names the columns time_ns, rtt_ns, ack_seq, snd_nxt and ecn"

	printf '%s\n' 5,5000,1,2,0 "$header" 6,5000,1,2,0 >trace.csv
	expect_failure 1 "line 1: $missing" replay trace.csv
	printf '%s\n' time,rtt,ack,next,ecn 5,5000,1,2,0 >trace.csv
	expect_failure 1 "line 2: $missing" replay trace.csv
	printf '%s\n' Monday "${header%,*}" >trace.csv
	expect_failure 1 "line 2: the header has no column ecn" replay trace.csv
	echo Monday >trace.csv
	expect_failure 1 "trace.csv: $missing" replay trace.csv
	seq 100 >trace.csv
	echo "$header" | cat trace.csv - | replay -
	seq 200 >trace.csv
	expect_failure 1 "line 101: $missing" replay trace.csv
}

test_bad_command_lines() {
	expect_failure 2 "needs --line-rate" powercc replay "$sample"
	expect_failure 2 "one FILE" replay
	expect_failure 2 "'cubic' is not one of adaptive|original|evolved" replay --profile cubic -
	expect_failure 2 "'fast' is not a rate" replay --line-rate fast -
	expect_failure 2 "'25' is not between 100k and 800G" replay --line-rate 25 -
	expect_failure 2 "--min-rate is above --line-rate" replay --min-rate 26G -
	expect_failure 2 "no command 'play'" powercc play
}

test_default_minimum_that_fixes_the_rate_is_pointed_out() {
	powercc replay --profile original --line-rate 50M "$sample" 2>stderr >/dev/null
	grep -q 'set --min-rate' stderr
}

test_results_follow_from_a_recordings_inputs_and_states() {
	local edit

	make_recording
	awk -F, -v OFS=, 'NR > 1 { $6 = $7 = $8 = $9 = 0 } 1' "$recording" | powercc replay - | cmp - "$recording"
	for edit in 's/$/\r/' 's/,/;/g' 's/.*/\U&/' 's/[^,]+/"&"/g'; do
		sed -E "$edit" "$recording" | powercc replay - | cmp - "$recording" || fail "after $edit"
	done
}

test_only_a_recording_of_an_earlier_law_is_pointed_out() {
	make_recording
	powercc replay "$top/selftests/released/4b6a213/recording-adaptive.csv" 2>stderr >/dev/null
	expect "the warnings" "$(grep -c 'adaptive has changed' stderr)" 1
	powercc replay "$recording" 2>stderr >/dev/null
	cmp stderr /dev/null
}

# Line 204 is a state row in the middle of the flow.
test_recording_may_begin_at_any_state_row() {
	make_recording
	sed 2,203d "$recording" >tail.csv
	powercc replay tail.csv | cmp - tail.csv
}

test_weight_is_recorded_and_can_be_replaced() {
	make_recording
	expect "the weights" "$(grep -o 'weight=[0-9]*' "$recording" | sort -u)" weight=1
	powercc replay --weight 8 "$recording" >result
	expect "the new weights" "$(grep -o 'weight=[0-9]*' result | sort -u)" weight=8
	expect_failure 0 "weight has no effect under the profile original" replay --weight 8 "$sample"
	expect_failure 2 "--weight: '17' is not between 1 and 16" replay --weight 17 "$sample"
}

test_options_are_laid_over_a_recording() {
	make_recording
	powercc replay --line-rate 1M "$recording" >result
	expect "the highest rate" "$(cut -d, -f8 result | sort -n | tail -n 1)" 1000000
	powercc replay --profile original --min-rate 200k "$recording" >result
	sed -n 2p result | grep 'profile=original line_rate_bps=10G min_rate_bps=200k .* target_permille=1050 .* last_rtt_ns=0 '
	powercc replay result | cmp - result
}

# usage: first_rates TRACE RATE [OPTION...]
# Prints the two rates of the first state row, once both are RATE in the trace.
first_rates() {
	sed -E "2s/ (rate|committed)_bps=[0-9]+/ \1_bps=$2/g" "$1" | powercc replay "${@:3}" - 2>/dev/null |
		sed -n 2p | cut -d, -f8,9
}

test_rates_of_a_state_row_are_brought_within_its_settings() {
	local original=$top/selftests/released/4b6a213/recording-original.csv

	expect "a high rate" "$(first_rates "$original" 4294967295)" 10000000,10000000
	expect "a low rate" "$(first_rates "$original" 100000)" 500000,500000
	make_recording
	sed '2s/min_rate_bps=100k/min_rate_bps=1M/' "$recording" >trace.csv
	expect "a low rate" "$(first_rates trace.csv 100000)" 1000000,1000000
	expect "the rate of QPs that were busy" "$(first_rates trace.csv 20000000000)" 20000000000,20000000000

	# Only adaptive shares a law among QPs.
	sed '2s/,1$/,4/' "$recording" | powercc replay --profile original --line-rate 1G --min-rate 1G - >result
	expect "the rates" "$(tail -n +2 result | cut -d, -f8 | sort -u)" 1000000000
}

test_bad_recordings_are_named_by_line() {
	local edit message

	make_recording
	while IFS='|' read -r edit message; do
		sed -E "$edit" "$recording" >trace.csv
		expect_failure 1 "trace.csv: line $message" powercc replay trace.csv
	done <<-'EOF'
		3s/,ack,/,cnp,/|3: event is 'cnp', not ack, nak, timeout or state
		2s/ power=[0-9]+//|2: state: power is missing
		2s/ power=/ force=/|2: state: 'force' is not a known NAME=VALUE
		2s/ state=[0-9]+/ state=999/|2: state: state: '999' is not between 0 and
		2s/round_min_ns=[0-9]+/round_min_ns=0/|2: state: round_min_ns: '0' is not between
		2s/gamma_permille=[0-9]+/gamma_permille=0/|2: state: gamma_permille: '0' is not between
	EOF
}

test_plot() {
	# shellcheck disable=SC2016
	local odd='`id` "a'\''b.SVG'

	make_recording
	powercc replay --plot "$odd" "$recording" | cmp - "$recording"
	grep -q 'base RTT' "$odd"
	expect_between "the points" "$(grep -c gpPt6 "$odd")" "$(grep -c ,ack, "$recording")" 10000
	replay --plot plot.png "$sample" >/dev/null
	expect "the picture's start" "$(head -c 4 plot.png | tail -c 3)" PNG
	timeout 20 "$top/build/selftests/powercc" replay --plot piped.svg - <"$recording" >/dev/null
	cmp piped.svg "$odd"

	expect_failure 2 "ends in .svg or .png" replay --plot "$sample" "$sample"
	cp plot.png before
	PATH=/nowhere expect_failure 1 "--plot needs gnuplot" replay --plot plot.png "$sample"
	cmp plot.png before
	expect "the files" "$(echo plot*)" plot.png
}

test_full_disk_is_an_error() {
	expect_failure 1 "standard output" replay_to_full_disk
}

replay_to_full_disk() {
	replay "$sample" >/dev/full
}

run_tests "$@"
