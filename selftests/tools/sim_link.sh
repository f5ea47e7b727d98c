#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# adaptive in a closed loop: flows finish, and queues do not grow. sim_targets.sh guards its speed.

# shellcheck source=selftests/tools/sim/lib.sh
source "$(dirname "$0")/sim/lib.sh"

test_sim_every_pacer_finishes_its_flows() {
	local pacer options

	cp "$websearch" sizes
	for pacer in packets rates segments; do
		while read -ra options; do
			run "${options[@]}" --pacer $pacer
			holds '.adaptive | .flows >= 10 and .finished == .flows'
		done <<-END
			workload --cdf sizes --duration 300us
			incast --size 1M --ack-every 20 --noise 1us
			incast --size 1M --lossy --buffer 64K
			incast --senders 64 --size 100K --fail-at 3.02ms
		END
		holds ".adaptive | .pacer == \"$pacer\" and .rewinds > 0"
	done
}

# On a link that never drops. A minimum rate is left out: it asks for the queue that it gets.
test_sim_no_setting_lets_the_queue_grow() {
	local setting

	for setting in start_rate=800G line_rate=800G rtt_floor=1s weight=16; do
		run link --rate 50M --host-rate 10G --rtt 2ms --senders 2 --buffer 1G --timeout 10s \
			--settle 2s --duration 4s $setting
		holds '.adaptive.late_queue_bytes < 1.5 * .adaptive.early_queue_bytes + 20000' \
			'.adaptive.late_queue_bytes < 500000'
	done
}

test_sim_a_crowd_does_not_grow_the_queue() {
	run link --rate 50M --rtt 2ms --senders 32 --buffer 4G --stagger 100ms --settle 10s \
		--duration 10s rtt_floor=1ms
	holds '.adaptive.late_queue_bytes < 100000'
}

test_sim_sweep_finds_no_growing_queue() {
	bench sweep.py --seeds 1-20 --worst 3 | tee report
	grep -q '^Of 20 scenarios, .*, and 0 have a growing queue' report
}

run_tests "$@"
