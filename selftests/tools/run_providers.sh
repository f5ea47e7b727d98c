#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A program sees the same with the library as without, over each real provider on the model NIC.

# shellcheck source=selftests/verbs/model.sh
source "$(dirname "$0")/../verbs/model.sh"

# usage: on_each_provider FUNCTION [PROVIDER...]
# With Debian's rdma-core, which has no ionic, and with the current one. Sets $provider.
on_each_provider() {
	local provider rdma_core providers=("${@:2}")

	(($# > 1)) || providers=(mlx5 bnxt_re irdma ionic)
	for provider in "${providers[@]}"; do
		for rdma_core in debian current; do
			[[ $provider/$rdma_core != ionic/debian ]] || continue
			nic=(--provider "$provider" --rdma-core "$rdma_core" --rate 10G)
			"$1"
		done
	done
}

# usage: same_cases "NAME..." [PROVIDER...]
same_cases() {
	local names

	read -ra names <<<"$1"
	on_each_provider run_cases "${@:2}"
}

# A low start rate makes the first segments short, so that a case's few requests are cut.
run_cases() {
	local settings=(start_rate=5G "${settings[@]}")

	same "$programs/cases" "${names[@]}"
	expect_no_match "not paced" summary
	expect_cut
}

random_requests() {
	local interface

	for interface in plain extended; do
		same "$programs/random" 1 200 $interface
		expect_between "the completions" "$(count_matches success actual)" 600 1600
		expect_between "the requests that were cut" "$(summed cut)" 100 800
	done
}

test_random_requests_complete_alike() {
	on_each_provider random_requests
}

lossy_requests() {
	nic+=(--buffer 64K --loss 0.005)
	same "$programs/random" 2 60 extended
	expect_cut
}

test_random_requests_complete_alike_through_losses() {
	on_each_provider lossy_requests
}

# ionic's ibv_create_qp() calls its own context's create_qp_ex, which is the library's.
unpaced_requests() {
	for setting in enable=0 observe_only=1; do
		settings=("$setting")
		same "$programs/random" 3 20 extended
	done
}

test_requests_complete_alike_when_nothing_is_held() {
	local setting

	on_each_provider unpaced_requests
}

# bnxt_re and irdma take more short requests than the depth that they report.
test_full_queue_and_bad_requests_are_refused_alike() {
	same_cases bad_requests
	# Its requests are so short that only a cap cuts them.
	settings=(cap=1G)
	same_cases full_queue mlx5 ionic
}

post_until_refused() {
	paced "$programs/cases" post_until_refused >out
	expect_between "the requests posted" "$(tail -n 1 out)" 127 "1 << 20"
	expect "the completions" "$(count_matches success out)" "$(tail -n 1 out)"
}

test_program_that_posts_until_it_is_refused_loses_nothing() {
	on_each_provider post_until_refused
}

test_refused_opcode_is_refused_at_the_post_behind_held_requests() {
	same_cases refused_opcodes
	expect_no_match "opcode.*: Success" actual
}

# Without the library, bnxt_re and irdma blame an error on an earlier unsignalled request, and the
# older bnxt_re refuses a post in the error state.
test_errors_and_flushes_come_alike() {
	same_cases "error_in_the_middle flush_of_waiting_requests"
	grep "^3: remote access error" actual
	same_cases error_after_unsignalled mlx5 ionic
	same_cases post_after_error mlx5 irdma ionic
}

test_flush_comes_with_no_segment_in_flight() {
	settings=(cap=100M)
	same_cases "error_between_segments flush_behind_unsignalled flush_beside_segment"
	expect "the flushes" "$(count_matches "^2: Work Request Flushed" actual)" 3
}

test_tiny_cqs_lose_no_completion() {
	same_cases "tiny_cq brimful_cq"
	expect "the completions" "$(count_matches success actual)" 36
}

# irdma's QPs cannot be used again after a reset, nor can those of the older bnxt_re.
test_reset_and_destruction_with_requests_waiting() {
	same_cases destroy_with_completions
	expect "the completions" "$(grep -o '^[0-9]*: success' actual | xargs)" "2: success 5: success"
	same_cases reset_and_destroy mlx5 ionic
}

# mlx5's driver refuses to drain.
test_drain_stops_between_requests() {
	same_cases "drain drain_amid_requests" bnxt_re irdma ionic
	grep "stopped in the middle: 0" actual
}

# ionic's ibv_wr_abort() corrupts the QP, and irdma has no ibv_wr_*().
test_batches_are_aborted_and_survive_a_reset_alike() {
	same_cases aborted_batch mlx5
	same_cases batch_after_reset mlx5 ionic
}

test_memory_windows_and_shared_receive_queues() {
	same_cases memory_windows mlx5 ionic
	same_cases shared_receive_queue mlx5 bnxt_re
}

test_reads_into_memory_that_the_cpu_cannot_reach() {
	same_cases reads_into_device_memory
	expect "the READs" "$(count_matches success actual)" 16
}

test_events_come_alike() {
	same_cases "completion_events events_in_both_directions"
	expect "the events" "$(count_matches "^an event.*: 1" actual)" 2
	same_cases one_event_for_one_arming mlx5 irdma ionic
	same_cases arm_after_completion mlx5
}

# ConnectX takes no second arming until the first event has been read.
test_no_arming_is_lost() {
	same_cases arm_before_the_last_event_is_taken bnxt_re irdma ionic
	grep "the second arming's event: 1" actual
}

test_requests_go_on_while_an_event_is_not_taken() {
	same_cases armed_cq_is_left_alone
	grep "messages that have arrived: 1" actual
}

test_segments_of_many_qps_do_not_overrun_a_cq() {
	settings=(cap=10G)
	same_cases many_unsignalled_qps_on_a_tiny_cq mlx5 bnxt_re
	grep "^600: success" actual
}

test_events_cost_no_kernel_commands() {
	same_cases commands_for_events
}

test_progress_while_the_program_spins_or_forks() {
	same_cases spin_on_memory
	# AddressSanitizer's allocator stays locked in the child if another thread was in it.
	variant=plain
	same_cases forks
}

test_threads_share_qps_and_cqs() {
	same_cases threads
}

doctor_passes() {
	local device=${provider}0

	[[ $provider != @(mlx5|ionic) ]] || device=${provider}_0
	alone "$top/build/powercc" doctor --test "$device" --timeout 250s >report || fail "$(<report)"
	grep "^provider: *lib$provider" report
	grep -E "^rdma-core: *[0-9]+\.[0-9]+$" report
	grep "^verdict: *PASS" report
}

test_doctor_passes_each_provider() {
	on_each_provider doctor_passes
}

run_tests "$@"
