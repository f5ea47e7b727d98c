#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# powercc-sim's jobs, and the kinds of senders and messages. At 25 Gbit/s a byte takes 0.32 ns, a
# packet has 1,090 and an ACK 76, and two hosts in a rack are two links of 1,000 ns apart.

# shellcheck source=selftests/tools/sim/lib.sh
source "$(dirname "$0")/sim/lib.sh"

# usage: iterations_take CONTROL NS TOLERANCE_NS
iterations_take() {
	holds ".$1 | .iterations == (.iteration_times_ns | length)" \
		".$1.iteration_times_ns | all(. - ($2) | fabs <= $3)"
}

# Each of the six steps waits for the last packet of the one before. Only the last waits for its ACK.
test_sim_ring_steps_depend_on_each_other() {
	run job --hosts 4 --size 10000 --cc none
	iterations_take none '6 * (2000 + 11 * 1090 * 0.32) + 2000 + 2 * 76 * 0.32' '5 * 76 * 0.32 + 1'
}

# Each step first sends a request of 90 bytes back, and none waits for an ACK.
test_sim_reads_wait_for_their_requests() {
	run job --hosts 4 --size 10000 --cc none --read
	iterations_take none '6 * (4000 + (11 * 1090 + 2 * 90) * 0.32)' '6 * 76 * 0.32 + 1'
	run link --rtt 1ms --size 1000 --read --cc none,adaptive --pacer segments
	holds 'all(.goodput_bps / 8e6 | . > 0.99 and . < 1.01)'
}

test_sim_reads_survive_lost_requests() {
	run job --hosts 16 --all-racks --size 20K --read --fail-at 1us --pacer segments --cc dcqcn,adaptive
	holds 'all(.dropped > 0 and (.iteration_times_ns | length) == 3)'
}

test_sim_all_to_all_fills_every_link() {
	run job --pattern all-to-all --hosts 5 --processes 2 --size 50000 --iterations 2 --cc none
	holds '.none.least_time_ns == 139520'
	iterations_take none '8 * 50 * 1090 * 0.32 + 4000' 1500
}

# With no control, a request waits behind up to 128 packets of each of the four senders.
test_sim_storage_times_small_requests_beside_bulk() {
	run job --pattern storage --hosts 5 --size 1000000 --small 1000 --iterations 1 --unacked 128 \
		--cc none,hpcc
	iterations_take none '4000 * 1090 * 0.32 / 0.98 + 4000' 5000
	holds '.none.small_requests | . >= 80 and . <= 83' \
		'.none.p99_latency_ns / (512 * 1090 * 0.32) | . > 0.8 and . < 1.05' \
		'.hpcc.median_latency_ns < 10000'
}

# DCQCN needs the pause to regain its rate.
test_sim_compute_pauses_separate_iterations() {
	local job=(job --pattern storage --size 512K --iterations 2 --cc dcqcn) hurried

	run "${job[@]}" --compute 0
	hurried=$(jq '.dcqcn.iteration_times_ns[1]' results.json)
	run "${job[@]}" --compute 100ms
	holds ".dcqcn.iteration_times_ns[1] < 0.8 * $hurried"
}

# Long ones leave at the line rate, so that seven of them fill the switch.
test_sim_uncut_messages_leave_whole() {
	local job=(job --pattern storage --size 1M --iterations 1 --pacer segments)

	run "${job[@]}"
	holds '.adaptive.pauses == 0'
	run "${job[@]}" --uncut
	holds '.adaptive.pauses > 0'
}

# Each has a first window of its own, but the module shares one among all of a host's QPs to a peer.
test_sim_processes_have_their_own_laws() {
	local burst=(incast --senders 4 --size 256K) shared

	run "${burst[@]}" --pacer segments --qps 8
	shared=$(jq .adaptive.peak_queue_bytes results.json)
	run "${burst[@]}" --pacer segments --processes 8
	holds '.adaptive.flows == 32' ".adaptive.peak_queue_bytes > 1.5 * $shared"
	cmp <(sim "${burst[@]}" --qps 8) <(sim "${burst[@]}" --processes 8)
}

# They share evenly with DCQCN, fill a free link, and yield to a sender that ignores marks.
test_sim_unpaced_hosts_run_dcqcn() {
	run incast --senders 1 --unpaced 6 --settle 20ms --duration 20ms --cc dcqcn
	holds '.dcqcn.paced_share | . > 0.2 and . < 0.3' '.dcqcn.utilization > 0.95'
	run link --ecn --unpaced 1 --size 1 --gap 1s --cc none
	holds '.none | .paced_share < 0.001 and .utilization > 0.99'
	run link --ecn --unpaced 1 --cc none
	holds '.none.paced_share > 0.8'
}

test_sim_weights_reach_the_law() {
	run incast --senders 3 --weights 1,4 --settle 5ms
	holds '.adaptive.weights | map([.weight, .flows]) == [[1, 2], [4, 2]]' \
		'.adaptive.weights | (map(.share) | add - 1 | fabs) < 1e-5 and .[1].share > 1.5 * .[0].share'
}

# One packet at a time samples the delay d(t) at a rate of 1 / (1 ms + d), whose mean is ln 2 per ms.
test_sim_foreign_delay_is_a_triangle() {
	run link --rtt 1ms --size 1000 --delay 1ms --delay-period 100ms --cc none
	holds '.none.goodput_bps / 8e6 / (2 | log) | . > 0.99 and . < 1.01'
}

# The queue of 64 KB adds up to 10 ms to an RTT of 2 ms.
test_sim_tcp_can_fill_the_way_back() {
	run link --rate 50M --host-rate 1G --rtt 2ms --lossy --buffer 64K --size 1000 --tcp-from 0 \
		--tcp-back --cc none
	holds '.none | .tcp_utilization > 0.95 and .overflowed == 0 and .dropped > 0' \
		'.none.goodput_bps | . > 0.4e6 and . < 1e6'
}

# NVIDIA's steps are too small to regain a link of 100 Gbit/s soon.
test_sim_dcqcn_has_several_settings() {
	local incast=(incast --rate 100G --buffer 16M --senders 16 --settle 5ms --duration 2ms --cc dcqcn)

	run "${incast[@]}" --dcqcn nvidia
	holds '.dcqcn | .dcqcn == "nvidia" and .utilization < 0.5'
	run "${incast[@]}" --dcqcn scaled
	holds '.dcqcn | .utilization > 0.9 and .mean_queue_bytes > 250000'
	run "${incast[@]}" --dcqcn shallow
	holds '.dcqcn | .utilization > 0.9 and .mean_queue_bytes < 250000'
}

# No ACK comes within the run, so the sender sends just its first window.
test_sim_constants_reach_the_law() {
	local burst=(link --rate 100G --rtt 1ms --size 10M --duration 500us --settle 0) lowest highest sent

	sim constants | grep -E '^first_window_ns( +[0-9]+){3}$'
	lowest=$(sim constants --json | jq .first_window_ns.lowest)
	highest=$(sim constants --json | jq .first_window_ns.highest)
	run "${burst[@]}" --constant "first_window_ns=$lowest"
	sent=$(jq .adaptive.sent results.json)
	run "${burst[@]}" --constant "first_window_ns=$highest"
	holds ".adaptive.constants == { first_window_ns: $highest }" \
		".adaptive.sent / $sent / ($highest / $lowest) | . > 0.9 and . < 1.1"
	expect_failure 2 "is not between $lowest and $highest" sim link --constant "first_window_ns=$((highest + 1))"
	expect_failure 2 "lists the names" sim link --constant first_window_ns
	expect_failure 2 "lists the names" sim link --constant window=1
}

test_sim_job_tables_and_plots() {
	sim job --pattern storage --size 8K --cc none --plot job.svg | grep -E '^none +0 +0( +[0-9.]+){5}$'
	grep -q '>none<' job.svg
	sim job --hosts 2 --size 100K --loss 99% --timeout 100us --cc none --plot job.svg | grep 'unfinished$'
	sim link --ecn --unpaced 1 --senders 2 --weights 1,2 --duration 1ms | grep -E '%  1: .*%  2: .*%$'
}

test_sim_bad_loads() {
	local message arguments

	while IFS='|' read -r message arguments; do
		# shellcheck disable=SC2086
		expect_failure 2 "$message" sim $arguments
	done <<-END
		'tree' is none of ring, all-to-all, storage|job --pattern tree
		--hosts: |job --hosts 1
		--hosts: |job --hosts 257
		over 65536 QPs|job --pattern all-to-all --hosts 256 --processes 2
		--iterations: |job --iterations 0
		no --duration|job --duration 1ms
		--small needs --pattern storage|job --small 1K
		--fail-at needs --all-racks|job --fail-at 1ms
		--read needs --pacer segments|job --read
		--uncut needs --pacer segments|job --uncut
		--uncut needs --size|link --uncut --pacer segments
		is none of paper, nvidia|job --dcqcn best
		--weights: |link --weights 1,,2
		--weights: |link --weights 17
		up to 16|link --weights 1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1
		--cc has none|link --weights 1,2 --cc dcqcn
		--unpaced needs --ecn|link --unpaced 1
		together are over 254|incast --senders 200 --unpaced 55
		is over 4096|incast --senders 64 --processes 65
		--delay-period needs --delay|link --delay-period 1ms
		over half of --delay-period|link --delay 101us
		--tcp-back needs --tcp-from|link --tcp-back
	END
}

run_tests "$@"
