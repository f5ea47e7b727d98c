#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# adaptive in a closed loop on one simulated link, mostly the benchmarks' reference link.

# shellcheck source=selftests/tools/sim/lib.sh
source "$(dirname "$0")/sim/lib.sh"

# usage: reference [OPTION...]
# Soft-RoCE at 50 Mbit/s and 2 ms, with a buffer of 59 packets. A later option overrides an earlier.
reference() {
	run link --rate 50M --rtt 2ms --lossy --buffer 63K --unacked 128 --stagger 500us --settle 1s \
		--duration 3s "$@" rtt_floor=1ms
}

# usage: reaches USE QUEUE_PACKETS JAIN
reaches() {
	holds ".adaptive.utilization >= $1" ".adaptive.mean_queue_bytes <= $2 * 1090" \
		".adaptive.jain >= $3" '.adaptive | .overflowed < 0.01 * .sent'
}

# usage: on_most_seeds CHECK [OPTION...]
# For incasts that lose packets at their start, whose course depends on which ones.
on_most_seeds() {
	local seed passes=0

	for seed in {1..15}; do
		reference "${@:2}" --seed "$seed"
		if (unset failure_log && $1); then
			passes=$((passes + 1))
		fi
	done
	expect_between "the seeds that pass" $passes 8 15
}

test_sim_one_flow_fills_the_link_within_thirty_rtts() {
	reference --settle 60ms --duration 40ms
	reaches 0.95 1 1
}

test_sim_incast_flows_share_a_short_queue() {
	reference --senders 10
	reaches 0.95 8 0.95
	reference --qps 64
	reaches 0.95 20 0.95
	reference --senders 8 --qps 8
	reaches 0.95 20 0.95
}

# usage: crowd_fills_the_link QUEUE_PACKETS
# Each host starts with a window of its own, and these together overflow the buffer.
crowd_fills_the_link() {
	holds '.adaptive.utilization >= 0.95' ".adaptive.mean_queue_bytes <= $1 * 1090" \
		'.adaptive | .overflowed < 0.1 * .sent'
}

crowd_reaches() {
	crowd_fills_the_link "$1"
	holds '.adaptive.jain >= 0.95'
}

test_sim_64_hosts_share_a_buffer_of_59_packets() {
	reference --senders 64
	crowd_fills_the_link 40
	# It is 0.949 here, and from 0.70 to 0.98 with other seeds and 48 to 80 hosts.
	is_expected_to_fail '.adaptive.jain >= 0.95'
}

test_sim_late_flows_get_their_share_and_no_more() {
	reference --senders 10 --stagger 800ms
	reaches 0.95 8 0.95
}

test_sim_scheduling_delays_do_not_throttle_a_flow() {
	reference --jitter 5ms --stalls 15%
	reaches 0.9 4 1
}

test_sim_jitter_does_not_throttle_a_flow() {
	local options

	while read -ra options; do
		reference "${options[@]}" --host-rate 1G --buffer 1M --cc adaptive,none
		holds '.adaptive.goodput_bps >= 0.9 * .none.goodput_bps'
	done <<-END
		--jitter 500us
		--jitter 4ms
		--jitter 4ms --batched
	END
}

test_sim_random_loss_does_not_starve_a_flow_on_a_slow_path() {
	local seed

	for seed in 1 2 3; do
		reference --rate 10M --rtt 1ms --buffer 18K --qps 2 --loss 2% --duration 6s --seed $seed \
			--cc adaptive,none
		holds '.adaptive.goodput_bps >= 0.85 * .none.goodput_bps'
	done
}

test_sim_a_lost_last_packet_costs_one_timeout() {
	run link --rate 8G --host-rate 32G --rtt 80us --loss 1.4% --timeout 3ms --duration 2s --size 19K \
		--depth 1 --cc adaptive,none
	holds '.adaptive.goodput_bps >= 0.85 * .none.goodput_bps'
}

test_sim_line_rate_may_be_far_above_the_bottleneck() {
	on_most_seeds "reaches 0.95 8 0.95" --senders 10 --host-rate 10G
}

test_sim_a_lone_flow_on_a_slow_link_does_not_oscillate() {
	reference --rate 10M --rtt 5ms --host-rate 10G
	reaches 0.95 2 1
}

# The target of a quarter of a fair share is missed; see benchmarks.rst. This guards against starving.
test_sim_flows_keep_a_share_when_a_loss_based_flow_fills_the_buffer() {
	local flows buffer

	while read -r flows buffer; do
		reference --senders "$flows" --buffer "$buffer" --host-rate 1G --jitter 300us \
			--tcp-from 500ms --duration 10s
		holds ".adaptive.utilization >= 0.06 * $flows / ($flows + 1)" \
			".adaptive.tcp_utilization >= 0.25 / ($flows + 1)"
	done <<-END
		1 32K
		1 63K
		1 256K
		10 63K
	END
}

test_sim_the_queue_drains_when_the_loss_based_flow_ends() {
	local flows

	for flows in 1 10 64; do
		reference --senders $flows --host-rate 1G --tcp-from 500ms --tcp-until 3s --settle 4s \
			--duration 2s
		holds '.adaptive.utilization >= 0.9' '.adaptive.mean_queue_bytes <= 20 * 1090'
	done
}

test_sim_flows_follow_a_longer_route() {
	local rtt_us

	for rtt_us in 2300 2600 4000 10000; do
		reference --new-rtt ${rtt_us}us --new-rtt-at 500ms --settle $((500000 + 300 * rtt_us))us \
			--duration 1s
		reaches 0.9 4 1
	done
}

test_sim_a_flow_keeps_sending_while_it_learns_a_longer_route() {
	reference --host-rate 1G --new-rtt 10ms --new-rtt-at 500ms --settle 500ms --duration 2s
	holds '.adaptive.utilization >= 0.7'
}

test_sim_a_standing_queue_seldom_creeps_into_the_base_rtt() {
	on_most_seeds "crowd_reaches 45" --senders 256 --rate 100M --rtt 5ms --buffer 213K \
		--stagger 128ms --settle 10s --duration 2s
}

test_sim_constants_scale_to_a_fast_link() {
	run link --senders 10 --rtt 4us --lossy --buffer 63K --stagger 1us --settle 2ms --duration 6ms
	reaches 0.95 8 0.95
}

# On a link that never drops. A minimum rate is left out: it asks for the queue that it gets.
test_sim_no_setting_lets_the_queue_grow() {
	local setting

	for setting in beta=800G target_permille=100000 gamma_permille=1 base_rtt=999ms window=fixed \
		fast_react=0 start_rate=800G rtt_floor=1s; do
		run link --rate 50M --host-rate 10G --rtt 2ms --senders 2 --buffer 1G --timeout 10s \
			--settle 2s --duration 4s $setting
		holds '.adaptive.late_queue_bytes < 1.5 * .adaptive.early_queue_bytes + 20000' \
			'.adaptive.late_queue_bytes < 500000'
	done
}

test_sim_a_small_gamma_does_not_let_a_crowd_grow_the_queue() {
	run link --rate 50M --rtt 2ms --senders 32 --buffer 4G --stagger 100ms --settle 10s \
		--duration 10s rtt_floor=1ms gamma_permille=10
	holds '.adaptive.late_queue_bytes < 100000'
}

# A few of the scenarios of make bench-sweep. benchmarks.rst lists the kinds that miss its targets.
test_sim_sweep_finds_no_harm_and_no_growing_queue() {
	/usr/bin/python3 -B "$top/tools/bench/sweep.py" --seeds 1-30 --worst 3 | tee report
	grep -q '^Of 30 scenarios, 0 are under 80% .*, and 0 have a growing queue' report
}

run_tests "$@"
