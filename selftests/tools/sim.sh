#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# powercc-sim, as a user runs it. Its time is simulated, so the figures do not depend on the machine.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

readonly websearch=$top/tools/sim/websearch.cdf

sim() {
	"$top/build/powercc-sim" "$@"
}

# usage: run SCENARIO [OPTION...]
run() {
	sim "$@" --json | jq -s 'INDEX(.cc)' | tee results.json
}

# usage: holds CONDITION...
# Each is about the last run's results, which are by control.
holds() {
	local condition

	for condition; do
		[[ $(jq "$condition" results.json) == true ]] || fail "not so: $condition"
	done
}

# usage: near_published CONTROL KB
# The mean queue is within 25% or 3 KB of that in the PowerTCP authors' simulator.
near_published() {
	holds "(.$1.mean_queue_bytes / 1000 - $2 | fabs) <= ([$2 / 4, 3] | max)"
}

test_sim_ten_senders() {
	run incast --cc adaptive,original,evolved,hpcc
	near_published original 4.6
	near_published evolved 2.4
	near_published hpcc 13.2
	holds '.evolved.mean_queue_bytes / .original.mean_queue_bytes | . > 0.4 and . < 0.65' \
		'.original.peak_queue_bytes | . > 200000 and . < 240000' \
		'.hpcc.utilization | . > 0.94 and . < 0.97' \
		'.adaptive.mean_queue_bytes <= .evolved.mean_queue_bytes' '.adaptive.utilization >= 0.97'
}

test_sim_crowds() {
	local senders original evolved hpcc

	while read -r senders original evolved hpcc; do
		run incast --senders "$senders" --cc adaptive,original,evolved,hpcc
		near_published original "$original"
		near_published evolved "$evolved"
		near_published hpcc "$hpcc"
		holds '.adaptive.mean_queue_bytes <= .hpcc.mean_queue_bytes' \
			'.adaptive | .utilization >= 0.95 and .jain >= 0.95' \
			'.hpcc | .pauses > 0 and .dropped == 0 and .rewinds == 0'
	done <<-END
		64 100 105 13
		255 209 428 190
	END
}

test_sim_crowd_at_100g_shares_evenly() {
	run incast --senders 64 --rate 100G --duration 3ms
	holds '.adaptive | .utilization >= 0.95 and .jain >= 0.95'
}

# DCTCP rests between RED's thresholds. DCQCN and TIMELY overshoot, and then leave the link idle.
test_sim_other_baselines() {
	run incast --cc dctcp,dcqcn,timely
	near_published dctcp 184
	near_published timely 264
	holds '.dctcp.utilization > 0.99' '.dcqcn.utilization | . > 0.4 and . < 0.66' \
		'.timely.utilization | . > 0.55 and . < 0.9'
}

# A packet and its ACK cross two links of 1 us, at 25 Gbit/s; the other 99 packets follow it.
test_sim_lone_flow_takes_the_wires_time() {
	run incast --senders 1 --size 100000 --cc dcqcn
	holds '.dcqcn | .until_ns - .from_ns == (4000 + (2 * (1090 + 76) + 99 * 1090) * 0.32 | floor)' \
		'.dcqcn.peak_queue_bytes == 0'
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

test_sim_noise_and_merged_acks_reach_the_law() {
	run incast --cc evolved --noise 5us
	holds '.evolved.utilization < 0.6'
	run incast --cc evolved --ack-every 20
	holds '.evolved.peak_queue_bytes > 50000'
}

test_sim_flows_leave_a_failed_link() {
	run incast --senders 40 --size 500K --fail-at 4ms --cc all
	holds 'length == 7' 'all(.finished == 40 and .dropped > 0 and .rewinds > 0)' \
		'.adaptive.utilization > 0.8'
}

# The ACKs that are still on their way must not each count as a round.
test_sim_rewind_behind_a_long_queue_costs_one_cut() {
	run incast --senders 64 --size 100K --fail-at 3.02ms
	holds '.adaptive | .finished == 64 and .rewinds > 0 and .utilization > 0.6'
}

test_sim_flows_that_never_start_have_no_share() {
	run incast --stagger 10s
	holds '.adaptive.jain == 1'
}

test_sim_says_that_a_failure_came_too_late() {
	sim fairness --duration 100us --fail-at 1s 2>warnings
	grep -q 'no link failed' warnings
	sim fairness --duration 100us --fail-at 200us 2>warnings
	expect "the warnings" "$(grep -c 'no link failed' warnings)" 0
}

test_sim_flows_with_different_rtts_share_evenly() {
	run fairness --duration 4ms --cc adaptive,original
	holds '.adaptive.base_rtts_ns == [29119, 4746, 8932, 29119]' \
		'.adaptive.phases | map(.rates_bps | map(numbers) | length) == [1, 2, 3, 4, 3, 2, 1]' \
		'.adaptive.phases | all(.jain > 0.9 and .utilization > 0.97)' \
		'.original.phases[1].jain < 0.6'
}

test_sim_workload() {
	run workload --cdf "$websearch" --duration 2ms --cc adaptive,original,evolved
	holds 'all(.finished == .flows and (.classes | map(.flows) | add) == .flows)' \
		'.adaptive.flows | . > 110 and . < 170' \
		'map(.classes | map(.flows)) | unique | length == 1' \
		'all(.[].classes[]; .median_slowdown >= 1 and .p99_slowdown >= .median_slowdown)' \
		'.evolved.classes[1].median_slowdown > 3' '.adaptive.classes[1].median_slowdown < 1.25'
}

test_sim_idle_network_slows_nothing() {
	echo "5000 1" >sizes
	run workload --cdf sizes --load 0.001% --duration 100ms --runs 2 --cc hpcc
	holds '.hpcc.classes[0] | .flows > 50 and (.p99_slowdown - 1 | fabs) < 0.001' \
		'.hpcc.classes[1] | .flows == 0 and .median_slowdown == null'
}

small_workload() {
	sim workload --duration 200us --load 0.2 --cdf "$@"
}

test_sim_seed_decides_all() {
	small_workload "$websearch" --noise 1us >first
	cmp first <(small_workload "$websearch" --noise 1us --seed 1)
	[[ $(small_workload "$websearch" --noise 1us --seed 2) != "$(<first)" ]]
	expect "the second control" "$(small_workload "$websearch" --noise 1us --cc hpcc,adaptive | tail -n 1)" \
		"$(tail -n 1 first)"
}

test_sim_settings_reach_the_law() {
	run incast --senders 1 --cc original line_rate=5G
	holds '.original.utilization | . > 0.39 and . < 0.41'
}

test_sim_sizes_as_people_save_them() {
	local edit

	small_workload "$websearch" >clean
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/ /,/' 's/ /;/' 's/ /\t/' 'G' 's/^/  /' \
		'1s/.*/Bytes,Share/' 's/^\([0-9]*\) \(.*\)/"\1","\2"/' 's/^[0-9]* .*/&e2/'; do
		sed "$edit" "$websearch" | head -c -1 >sizes
		cmp clean <(small_workload sizes)
	done
}

test_sim_bad_sizes() {
	local text message

	while IFS='|' read -r text message; do
		printf '%b' "$text" >sizes
		expect_failure 1 "sizes: $message" small_workload sizes
	done <<-'END'
		|no line has a size
		10 0.5\n|the shares end at 0.5, not at 1
		10 0,5\n20 1\n|line 1: it needs two numbers
		10 0.5\r\n\r20KB 1\n|line 3: it needs two numbers
		10 nan\n|line 1: it needs two numbers
		-10 1\n|line 1: it needs two numbers
		20 0.5\n10 1\n|line 2: the size is under
		10 0.6\n20 0.4\n|line 2: the share is under
		1e10 1\n|line 1: the size is over
		0 1\n|the mean size is under a byte
		1\0 \0|not text
	END
	expect_failure 1 "/dev/zero: over 1048576 bytes" small_workload /dev/zero
	expect_failure 1 "missing: No such file" small_workload missing
	echo "1 1" >sizes
	expect_failure 1 "lower --duration" small_workload sizes
}

test_sim_bad_options() {
	expect_failure 2 "'bbr' is none of all, adaptive, original" sim incast --cc hpcc,bbr
	expect_failure 2 "--senders: " sim incast --senders 0
	expect_failure 2 "--senders: " sim incast --senders 4097
	expect_failure 2 "--noise: " sim incast --noise 1
	expect_failure 2 "see 'powercc-sim fairness --help'" sim fairness --senders 3
	expect_failure 2 "needs --cdf" sim workload
	expect_failure 2 "--load takes" sim workload --cdf "$websearch" --load 60
	expect_failure 2 "no --settle" sim incast --size 1M --settle 1ms
	expect_failure 2 "choose it with --cc" sim incast profile=evolved
	expect_failure 2 "--cc has none" sim incast --cc hpcc base_rtt=10us
	expect_failure 2 "fewer use no uplink" sim incast --fail-at 4ms
	expect_failure 2 "only the module" sim incast enable=0
	expect_failure 2 "above the line rate" sim incast min_rate=26G
	expect_failure 2 ".svg or .png" sim incast --plot queue.pdf
	expect_failure 1 "missing/queue.png: No such" sim workload --plot missing/queue.png
}

test_sim_tables_and_plots() {
	sim incast --cc hpcc,evolved --plot "a 'b'.svg" | tee table
	grep -Eq '^hpcc +13\.0 +550\.5 +95\.8% +1\.000 +0 +0$' table
	grep -q '>evolved<' "a 'b'.svg"
	small_workload "$websearch" --plot sizes.svg | grep -E '^adaptive .* of [0-9]+$'
	grep -q '100 KB to 1 MB' sizes.svg
	sim fairness --duration 100us --plot shares.png | grep '29.1 us   4.7 us'
	sim incast --senders 1 --size 1 --plot empty.svg
	sim workload --cdf "$websearch" --duration 10us --load 0.01 --plot empty.svg
	expect "the picture" "$(head -c 4 shares.png | tail -c 3)" PNG
}

run_tests "$@"
