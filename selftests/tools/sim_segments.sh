#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The preloaded library's scheduler in the simulator. make bench-verbs has more cases.

# shellcheck source=selftests/tools/sim/lib.sh
source "$(dirname "$0")/sim/lib.sh"

test_sim_segments_keep_a_quarter_of_dcqcns_queue() {
	local nic senders

	for nic in none dcqcn; do
		for senders in 16 64; do
			run incast --pacer segments --nic $nic --rate 100G --noise 2us --senders $senders \
				--settle 8ms --duration 2ms --cc adaptive,dcqcn
			holds ".adaptive | .pacer == \"segments\" and .nic == \"$nic\" and .utilization >= 0.9" \
				'4 * .adaptive.mean_queue_bytes <= .dcqcn.mean_queue_bytes' \
				'.adaptive.pauses <= .dcqcn.pauses'
		done
	done
}

# The senders overflow the buffer before any has seen the path idle, and the NIC hides the losses.
test_sim_segments_recover_from_an_overflow_at_the_start() {
	local seed

	for seed in 1 2 3; do
		run link --pacer segments --rate 50M --host-rate 10G --rtt 2ms --lossy --buffer 64K \
			--senders 8 --qps 8 --size 64K --depth 4 --stagger 4ms --ack-every 64 --timeout 67ms \
			--settle 1s --duration 2s --seed $seed rtt_floor=1ms
		holds '.adaptive | .utilization > 0.95 and .jain > 0.95 and .dropped < 0.05 * .sent'
	done
}

test_sim_segments_finish_flows_of_any_size() {
	run workload --pacer segments --cdf "$websearch" --duration 1ms
	holds '.adaptive | .flows > 50 and .finished == .flows'
	expect_failure 2 "--nic needs --pacer segments" sim incast --nic dcqcn
}

run_tests "$@"
