#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# "powercc run" and its library, on a mock of a hardware NIC: 100 Gbit/s and an RTT of 10 us.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# The command under AddressSanitizer finds no library beside it, and only looks at programs.
PATH=$top/build/selftests:$PATH
readonly command=$top/build/powercc mocked=$top/build/verbs/mock/mocked
# It has only comments.
readonly no_config=$top/Documentation/powercc.conf

# usage: paced WORD... -- MOCKED_ARGUMENT...
# With the library under AddressSanitizer.
paced() {
	local own=()

	until [[ $1 == -- ]]; do
		own+=("$1")
		shift
	done
	LD_PRELOAD=$(gcc -print-file-name=libasan.so) \
		"$top/build/verbs/asan/powercc" run --config "$no_config" "${own[@]}" -- "$mocked" "${@:2}"
}

# usage: stream JQ_CONDITION WORD... -- MOCKED_OPTION...
stream() {
	paced "${@:2}" stream >figures
	jq -e "$1" figures || fail "'$1' does not hold for $(<figures)"
}

test_program_takes_the_commands_place() {
	expect_failure 7 "" "$command" run -- sh -c 'echo $$; exit 7'
	"$command" run sh -c 'echo $$' >pid &
	wait $!
	expect "the program's PID" "$(<pid)" $!
	expect_failure 143 "" "$command" run -- sh -c 'kill $$'
	expect_failure 127 "absent: No such file" "$command" run --summary -- ./absent
	expect_no_match "nothing paced" stderr
	expect_failure 126 "Permission denied" "$command" run -- /dev/null
}

test_other_preloads_stay_and_come_first() {
	LD_PRELOAD=libm.so.6 "$command" run -- "$command" run -- printenv LD_PRELOAD >list
	expect LD_PRELOAD "$(<list)" "libm.so.6:$top/build/libpowercc-verbs.so"
}

test_mistakes_keep_the_program_from_starting() {
	expect_failure 2 "run takes a PROGRAM" "$command" run cap=1G --
	expect_failure 2 "speed: " "$command" run speed=1G -- touch ran
	expect_failure 2 "cap: " "$command" run cap=fast -- touch ran
	expect_failure 2 "only the module" "$command" run ecn=1 -- touch ran
	expect_failure 2 "at most line_rate_bps" "$command" run min_rate=2G line_rate=1G -- touch ran
	expect_failure 1 "absent.conf" "$command" run --config absent.conf -- touch ran
	echo "profile = fastest" >bad.conf
	expect_failure 1 "bad.conf:1:" "$command" run --config bad.conf -- touch ran
	[[ ! -e ran ]]
}

test_summary_goes_to_standard_error_once() {
	"$command" run --summary -- bash -c '/bin/echo one; echo two' >out 2>summary
	expect "the output" "$(xargs <out)" "one two"
	expect "the summaries" "$(count_matches "nothing paced" summary) $(wc -l <summary)" "1 1"
	paced --summary -- -n 10 -s 100000 stream 2>summary
	grep "mock0: 1 QP paced: writes 10, reads 0, sends 0, cut .*, bytes 1000000," summary
}

test_bottleneck_is_full_with_a_short_queue() {
	"$mocked" -b 10000 -n 100 stream | jq -e '.longest_queue_ns > 2000000'
	stream '.mbps > 9500 and .longest_queue_ns < 25000' -- -b 10000 -n 100
	stream '.mbps > 9500 and .longest_queue_ns < 25000' -- -b 10000 -n 100 -o 4
}

test_free_path_is_full_however_seldom_the_program_polls() {
	local gap

	for gap in 500 5000 20000 100000; do
		stream '.mbps > 95000' -- -p $gap -d 16 -n 400
	done
}

test_timestamps_show_the_queue_that_late_polls_hide() {
	local drift

	stream '.longest_queue_ns > 35000' -- -b 10000 -p 5000 -n 100
	# The timestamps wrap every 7 ms.
	for drift in -100 100; do
		stream '.mbps > 9500 and .longest_queue_ns < 30000' -- -b 10000 -p 5000 -n 100 -t $drift
	done
}

test_small_requests_go_straight_through() {
	stream '.posts == 20000 and .mbps > 3000' -- -s 64 -d 64 -n 20000
	stream '.mbps < 100' cap=100M -- -s 64 -d 64 -n 20000
}

test_fence_goes_first_and_the_solicited_event_last() {
	stream '.posts > 100 and .fenced == 10 and .solicited == 10' --cut-immediate -- -n 10 -o 1 -f 5
}

test_sends_and_immediates_stay_whole() {
	stream '.posts == 1000 and .mbps > 95000' -- -n 1000 -s 200000 -o 2
	stream '.posts == 100' -- -n 100 -o 1
}

test_reads_keep_to_max_rd_atomic() {
	stream '.most_reads == 4 and .mbps > 95000' -- -n 100 -o 4 -a 4
}

test_stuck_qp_does_not_hold_up_the_others_to_its_peer() {
	paced -- -n 60 stuck >figures
	expect_between "the rate" "$(jq .mbps figures)" 90000 100000
	paced -- -n 100 -d 1 -s 8 -o 2 stuck_first >figures
	expect_between "the microseconds of 100 round trips" "$(<figures)" 1000 3000
}

test_events_are_raised_on_hardware() {
	paced -- events >out
	diff out - <<-'EOF'
		1 event, 2 QPs, 1: success
		1 event, 2 QPs, 2: success
		1 event, 3 QPs, 3: success
	EOF
}

test_program_that_posts_until_it_is_refused_loses_nothing() {
	paced -- until_refused >out
	expect_between "the requests posted" "$(tail -n 1 out)" 128 1000
	expect "the completions" "$(count_matches success out)" "$(tail -n 1 out)"
}

test_exit_in_a_signal_handler_still_gives_the_summary() {
	expect_failure 10 "1 QP paced" timeout 60 "$command" run --summary -- "$mocked" signal
}

test_child_lives_without_the_pages_of_registered_memory() {
	expect "the child's status" "$("$command" run --conf "$no_config" "$mocked" fork)" 0
}

test_many_peers_share_the_nic() {
	stream '.mbps > 90000' -- -q 64 -P 16 -d 64 -s 65536 -n 4000
}

test_observing_and_disabling_cut_nothing() {
	stream '.posts == 100' --summary observe_only=1 -- -b 10000 -n 100 2>summary
	grep "1 QP observed" summary
	stream '.posts == 100' --summary enable=0 -- -b 10000 -n 100 2>summary
	grep "1 QP not paced: enable is 0" summary
	MLX5_SINGLE_THREADED=1 stream '.posts == 100' --summary -- -n 100 2>summary
	grep "1 QP not paced: the program has turned" summary
}

test_config_gives_settings_and_rules() {
	cat >rules.conf <<-'EOF'
		line_rate = 8G
		rule { to = 10.1.0.0/16 cap = 4G }
		device "other" { rule { to = 10.1.0.1 cap = 1G } }
		device "mock0" { rule { to = 10.1.0.0/24 dscp = 26 cap = 2G } }
	EOF
	stream '.mbps > 1900 and .mbps < 2000' --config rules.conf -- -n 20
	stream '.mbps > 2850 and .mbps < 3000' --config rules.conf cap=3G -- -n 20
	sed -i /mock0/d rules.conf
	stream '.mbps > 3800 and .mbps < 4000' --config rules.conf -- -n 20
	stream '.mbps > 950 and .mbps < 1000' --config rules.conf line_rate=1G -- -n 20
}

test_request_that_the_provider_refuses_late_fails_its_qp() {
	paced -- refusal >out
	diff out - <<-'EOF'
		at once: Invalid argument
		2: success
		3: local QP operation error
		4: Work Request Flushed Error
	EOF
}

test_destroyed_qp_leaves_no_completion() {
	"$mocked" destruction >expected
	paced -- destruction >actual
	expect "the completions" "$(xargs <actual)" "2: success 5: success"
	diff expected actual
}

test_what_cannot_be_paced_passes_and_is_reported() {
	paced --summary -- direct >out 2>summary
	expect "the output" "$(xargs <out)" \
		"a paced QP: Operation not supported a CQ with none: Success posts: 4 0: success 1: success 2: success 3: success"
	grep "wants direct access to a QP that is paced already" summary
	grep "2 QPs not paced: only reliable connections" summary
	grep "2 QPs not paced: the program drives them through the vendor's direct verbs" summary
}

test_dlopen_still_searches_the_programs_runpath() {
	expect "the plugin" "$("$command" run -- "$mocked" runpath)" found
}

run_tests "$@"
