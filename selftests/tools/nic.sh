#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The model NIC's link, transport, kernel rules and clock, with no library over it.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# usage: check CASE [OPTION...]
# The limit in real time only ends a hang.
check() {
	timeout 300 "$top/tools/nic/run" "${@:2}" -- "$top/build/selftests/nic-model" "$1"
}

# usage: check_both CASE
check_both() {
	check "$1"
	check "$1" --provider bnxt_re --rdma-core current
}

test_model_link_has_its_rate_delay_and_buffer() {
	check link_rate
}

test_model_recovers_from_losses_the_same_way_for_one_seed() {
	check losses --seed 1 >first
	check losses --seed 1 >second
	check losses --seed 2 >other
	cmp first second
	expect_failure 1 "" cmp first other
	check losses --provider bnxt_re
}

test_model_times_out_as_the_qp_says() {
	check timeouts
}

test_model_retries_until_a_receive_is_posted() {
	check_both receiver_not_ready
}

test_model_keeps_to_both_read_depths() {
	check_both read_depths
}

test_model_orders_a_write_after_a_read_only_by_a_fence() {
	check_both fences
}

test_model_reaches_memory_by_iova_unless_it_scatters_to_the_cqe() {
	check iovas
}

test_model_refuses_what_the_kernel_refuses() {
	check kernel_rules
}

test_model_reports_an_overrun_and_takes_unread_events_back() {
	check_both overrun
}

test_model_raises_one_event_for_a_late_arming() {
	check late_arming
}

test_model_drains_a_send_queue() {
	check drain --provider bnxt_re
}

test_model_has_shared_receive_queues() {
	check_both shared_receives
}

test_model_timestamps_drift() {
	check timestamps
}

test_model_clock_serves_threads_that_poll_sleep_or_join() {
	check threads
}

test_model_works_for_a_spinning_parent_and_child() {
	check spinning
}

test_model_stands_still_in_manual_mode() {
	check manual
}

test_model_launcher_refuses_bad_values() {
	expect_failure 2 "no model of a provider named 'mlx4'" check manual --provider mlx4
	expect_failure 2 "not '--fast'" check manual --fast
	expect_failure 2 "'2' is not a number from 0 to 1" check manual --loss 2
	expect_failure 2 "MODEL_NIC_RATE: 'quick'" check manual --rate quick
}

run_tests "$@"
