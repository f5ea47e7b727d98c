#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# adaptive, with no settings, on the simulated fat tree. make bench-sim has more cases of each kind.

# shellcheck source=selftests/tools/sim/lib.sh
source "$(dirname "$0")/sim/lib.sh"

readonly endless=(--stagger 1ms --settle 20ms --duration 10ms)

# usage: endless_incast SENDERS [QUEUE_BYTES]
endless_incast() {
	run incast --senders "$1" "${endless[@]}" --cc adaptive,swift,nscc
	holds '.adaptive.utilization >= 0.95' '.adaptive.jain >= 0.9' \
		".adaptive.mean_queue_bytes <= ([.swift, .nscc | .mean_queue_bytes] + [${2:-}] | min)"
}

test_sim_endless_incast_of_few() {
	endless_incast 2
	endless_incast 10
}

test_sim_endless_incast_of_64() {
	endless_incast 64 15000
}

test_sim_endless_incast_of_255() {
	endless_incast 255 60000
}

# usage: bursts CONDITION
# It is on the two lists of times. HPCC's first settings end a burst soonest.
bursts() {
	local senders

	for senders in 8 64 255; do
		run incast --senders $senders --size 64K --rounds 5 --gap 1ms --cc adaptive,hpcc
		holds 'all(.round_times_ns | length == 5)' "[.adaptive, .hpcc | .round_times_ns] | $1"
	done
}

test_sim_bursts_on_fresh_qps() {
	bursts '.[0][0] <= 1.15 * .[1][0]'
}

test_sim_bursts_on_reused_qps() {
	bursts 'map(.[1:] | add) | .[0] <= 1.15 * .[1]'
}

# usage: hard_incast SENDERS JAIN OPTION...
# The target for Jain's index is 0.85. A lower bound keeps a missed target from getting worse.
hard_incast() {
	run incast --senders "$1" "${endless[@]}" "${@:3}"
	holds '.adaptive.utilization >= 0.9' ".adaptive.jain >= $2"
}

test_sim_incasts_with_noise() {
	hard_incast 10 0.85 --noise 2us
	hard_incast 64 0.85 --noise 2us
}

test_sim_incasts_through_a_driver() {
	hard_incast 10 0.85 --pacer rates --change 50us
	hard_incast 64 0.7 --pacer rates --change 50us
}

test_sim_web_search() {
	run workload --cdf "$websearch" --load 60% --duration 3ms --cc adaptive,hpcc
	holds '[.adaptive, .hpcc | .classes | map(.median_slowdown)] | transpose | all(.[0] <= 2 * .[1])'
}

test_sim_incast_at_100g_shares_evenly() {
	run incast --senders 64 --rate 100G --duration 3ms
	holds '.adaptive | .utilization >= 0.95 and .jain >= 0.9'
}

test_sim_hard_cases() {
	local options

	while read -ra options; do
		run incast "${options[@]}"
		holds '.adaptive | .finished == 10 and .utilization >= 0.9'
	done <<-END
		--size 8M --rate 100G
		--size 16M --rate 400G
		--size 4M --ack-every 20
		--size 4M --noise 1us
		--size 4M --lossy --buffer 64K
	END
	holds '.adaptive | .dropped > 0 and .rewinds > 0 and .pauses == 0 and .peak_queue_bytes < 65536'
}

test_sim_flows_recover_from_a_failed_link() {
	run incast --senders 40 --size 500K --fail-at 4ms
	holds '.adaptive.utilization > 0.8'
}

# The ACKs that are still in flight at the retransmission must not each count as a round trip.
test_sim_go_back_n_behind_a_long_queue_cuts_the_rate_once() {
	run incast --senders 64 --size 100K --fail-at 3.02ms
	holds '.adaptive | .finished == 64 and .rewinds > 0 and .utilization > 0.6'
}

test_sim_flows_with_different_rtts_share_evenly() {
	run fairness --duration 4ms
	holds '.adaptive.phases | all(.jain >= 0.9 and .utilization >= 0.95)'
}

run_tests "$@"
