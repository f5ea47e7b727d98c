#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A program sees the same with the library as without.

# shellcheck source=selftests/verbs/lib.sh
source "$(dirname "$0")/lib.sh"

# With nothing lost, rxe's own faults after a loss stay out of the comparison.
deep_link() {
	net link 50mbit 2ms 8mb
}

# usage: same_as_expected VARIANT PROGRAM ARGUMENT...
same_as_expected() {
	local run

	read -ra run < <(launcher "$1")
	timeout 300 "${run[@]}" -- "$top/build/verbs/$1/$2" "${@:3}" >actual 2>summary ||
		fail "$* failed: $(tail -n 40 summary) $(tail -n 3 actual)"
	diff expected actual
	expect_paced summary
	forgive "non-flush error status"
}

# usage: same_case NAME...
same_case() {
	deep_link
	timeout 300 "$top/build/verbs/plain/cases" "$@" >expected
	expect_between "the lines printed" "$(wc -l <expected)" "2 * $#" 1000
	same_as_expected asan cases "$@"
}

# usage: expect_random SEED REQUESTS plain|extended
expect_random() {
	deep_link
	"$top/build/verbs/plain/random" "$@" >expected
	expect_between "the completions" "$(count_matches success expected)" "3 * $2" "8 * $2"
}

# How many are cut follows the rate, and so differs from run to run.
test_random_requests_complete_alike() {
	expect_random 1 250 plain
	same_as_expected plain random 1 250 plain
	expect_between "the requests that were cut" "$(summed summary cut)" 100 600
	same_as_expected asan random 1 250 plain
}

test_random_requests_complete_alike_by_the_extended_interface() {
	expect_random 2 150 extended
	same_as_expected plain random 2 150 extended
	same_as_expected asan random 2 150 extended
}

test_program_that_loads_verbs_itself_is_paced() {
	expect_random 3 40 plain
	expect_no_match libibverbs <(ldd "$top/build/verbs/plain/loaded")
	LOADER=dlvsym same_as_expected plain loaded 3 40 plain
	expect_random 3 40 extended
	LOADER=dlsym same_as_expected plain loaded 3 40 extended
}

test_cut_immediate_changes_only_the_receivers_length() {
	expect_random 4 60 plain
	"$top/build/powercc" run --cut-immediate -- "$top/build/verbs/plain/random" 4 60 plain >actual
	expect_failure 1 "" cmp -s expected actual
	sed -Ei 's/(opcode 129), [0-9]+ bytes/\1/' expected actual
	diff expected actual
}

test_doctor_passes_soft_roce() {
	net link 1gbit 100us 8mb
	"$top/build/powercc" doctor --test rxe0 >report || fail "$(<report)"
	expect "the parts that were the same" "$(count_matches ": *the same$" report)" 5
	forgive "non-flush error status"
}

test_full_queue_and_bad_requests_are_refused_alike() {
	same_case full_queue post_after_error bad_requests aborted_batch batch_after_reset
}

test_errors_and_flushes_come_alike() {
	same_case error_in_the_middle error_after_unsignalled flush_of_waiting_requests
	grep -q "^3: remote access error" actual
}

test_tiny_cqs_lose_no_completion() {
	same_case tiny_cq brimful_cq
}

test_unreliable_qps_pass_and_are_reported() {
	same_case unreliable_qps brimful_cq
	grep "2 QPs not paced: only reliable connections" summary
}

test_reset_drain_and_destruction_with_requests_waiting() {
	same_case reset_and_destroy drain
}

test_memory_windows_and_shared_receive_queues() {
	same_case memory_windows shared_receive_queue
}

test_events_come_alike_under_epoll() {
	same_case completion_events one_event_for_one_arming events_in_both_directions
	expect "the events" "$(count_matches "^an event.*: 1" actual)" 2
}

test_progress_while_the_program_spins_or_forks() {
	same_case spin_on_memory forks
}

# The library's thread inherits the policy, and the VM has one CPU.
test_real_time_program_may_spin_on_memory() {
	deep_link
	timeout 300 chrt --fifo 1 "$top/build/verbs/plain/cases" spin_on_memory >expected
	timeout 300 chrt --fifo 1 "$top/build/powercc" run --summary -- "$top/build/verbs/plain/cases" spin_on_memory \
		>actual 2>summary
	diff expected actual
	expect_paced summary
}

test_threads_share_qps_and_cqs() {
	same_case threads
	same_as_expected tsan cases threads
	"$top/build/verbs/plain/cases" completion_events >expected
	same_as_expected tsan cases completion_events
}

run_tests "$@"
