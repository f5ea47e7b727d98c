#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# powercc-sim, as a user runs it: its options, its model and its baselines.

# shellcheck source=selftests/tools/sim/lib.sh
source "$(dirname "$0")/sim/lib.sh"

# usage: near_published CONTROL KB
# The mean queue is within 25% or 3 KB of that in the PowerTCP authors' simulator.
near_published() {
	holds "(.$1.mean_queue_bytes / 1000 - $2 | fabs) <= ([$2 / 4, 3] | max)"
}

test_sim_ten_senders() {
	run incast --cc original,evolved,hpcc
	near_published original 4.6
	near_published evolved 2.4
	near_published hpcc 13.2
	holds '.evolved.mean_queue_bytes / .original.mean_queue_bytes | . > 0.4 and . < 0.65' \
		'.original.peak_queue_bytes | . > 200000 and . < 240000' \
		'.hpcc.utilization | . > 0.94 and . < 0.97'
}

test_sim_large_incasts() {
	local senders original evolved hpcc

	while read -r senders original evolved hpcc; do
		run incast --senders "$senders" --cc original,evolved,hpcc
		near_published original "$original"
		near_published evolved "$evolved"
		near_published hpcc "$hpcc"
		holds '.hpcc | .pauses > 0 and .dropped == 0 and .rewinds == 0'
	done <<-END
		64 100 105 13
		255 209 428 190
	END
}

# DCTCP's queue settles between RED's thresholds. DCQCN and TIMELY overshoot, and then leave the
# link idle.
test_sim_other_baselines() {
	run incast --cc dctcp,dcqcn,timely
	near_published dctcp 184
	near_published timely 264
	holds '.dctcp.utilization > 0.99' '.dcqcn.utilization | . > 0.4 and . < 0.66' \
		'.timely.utilization | . > 0.55 and . < 0.9'
}

# Swift keeps the queue at its target, which grows with the flows. NSCC's window is at least a packet.
test_sim_swift_and_nscc() {
	run incast --senders 64 --stagger 1ms --settle 10ms --duration 5ms --cc swift,nscc
	holds 'all(.utilization > 0.99)' '.swift | .jain > 0.9 and .mean_queue_bytes < 100000' \
		'.nscc.mean_queue_bytes | . > 65000 and . < 500000'
}

test_sim_hpcc_takes_a_step_and_a_lowest_rate() {
	run incast --senders 255 --cc hpcc --hpcc-step 5M --hpcc-min-rate 10M
	holds '.hpcc.settings == { step_bps: 5e6, min_rate_bps: 1e7 }' '.hpcc.mean_queue_bytes < 20000'
}

test_sim_adaptive_gets_no_settings() {
	run incast --duration 10us --cc adaptive,original,none
	holds '.adaptive | .pacer == "packets" and .ack_every == 64 and .unacked_packets == null' \
		'.adaptive.settings | .base_rtt_ns == 1e9 and .rtt_floor_ns == 0' \
		'.original | .pacer == "nic" and .ack_every == 1 and .settings.base_rtt_ns == 29119' \
		'all(.payload_bytes == 1000 and .header_bytes == 90 and .size_bytes == 0)'
}

# One flow's cut waits for the NIC, which has just taken another's.
test_sim_rate_changes_take_turns() {
	run incast --senders 1 --qps 2 --pacer rates --change 1us --cc original
	holds '.original | .pacer == "rates" and .change_ns == 1000 and .mean_queue_bytes < 50000'
	run incast --senders 1 --qps 2 --pacer rates --change 5ms --cc original
	holds '.original.mean_queue_bytes > 200000'
}

test_sim_rounds_reuse_the_qps() {
	run incast --senders 4 --qps 2 --size 10500 --rounds 3 --gap 1ms --cc none,adaptive
	holds 'all(.flows == 8 and .finished == 8 and (.round_times_ns | length) == 3)' \
		'all(.until_ns - .from_ns - (.round_times_ns | add) - 2e6 | fabs < 4)' \
		'.none.round_times_ns | max - min < 500 and min > 8 * 11490 * 0.32'
}

# Each peer has its own first window.
test_sim_separate_peers() {
	local shared

	run incast --senders 2 --qps 16 --size 16K
	shared=$(jq .adaptive.mean_host_queue_bytes results.json)
	run incast --senders 2 --qps 16 --size 16K --separate-peers
	holds ".adaptive.mean_host_queue_bytes > 2 * $shared"
}

test_sim_background_flows_load_the_uplinks() {
	run incast --senders 1 --all-racks --background 14 --duration 1ms --cc swift
	holds '.swift | .flows == 2 and .background_bps > 150e9 and .background_bps < 201e9'
}

# 128 packets of 1,000 bytes in an RTT of 20 ms. A fast path has a higher limit.
test_sim_no_control_has_only_a_limit_on_packets() {
	run link --rate 10G --rtt 20ms --unacked 128 --cc none,dcqcn
	holds 'all(.goodput_bps / 51.2e6 | . > 0.98 and . < 1.001)'
	run link --rate 400G --rtt 30us --duration 3ms --cc none
	holds '.none.utilization > 0.99'
}

# With one packet at a time, each RTT has one delay.
test_sim_jitter_delays_acks() {
	local ping=(link --rate 100G --rtt 1ms --size 1000 --cc none)

	run "${ping[@]}" --jitter 2ms
	holds '.none.goodput_bps / 4e6 | . > 0.95 and . < 1.05'
	run "${ping[@]}" --jitter 2ms --batched
	holds '.none.goodput_bps / 8e6 | . > 0.5 and . < 0.7'
	run "${ping[@]}" --jitter 2ms --stalls 10%
	holds '.none.goodput_bps / 8e6 | . > 0.88 and . < 0.98'
}

test_sim_link_loses_and_overflows() {
	run link --loss 1% --cc none --duration 50ms --timeout 100us
	holds '.none | .overflowed == 0 and (.dropped / .sent | . > 0.009 and . < 0.011)'
	run link --senders 4 --lossy --buffer 64K --cc none
	holds '.none | .overflowed == .dropped and .dropped > 0 and .peak_queue_bytes == 60 * 1090'
}

# Two messages, an RTT and a gap: 16,000 bits in 4 ms.
test_sim_link_messages_and_gaps() {
	run link --rtt 1ms --size 1000 --depth 2 --gap 3ms --cc none
	holds '.none.goodput_bps / 4e6 | . > 0.99 and . < 1.01'
	run link --rtt 1ms --new-rtt 4ms --new-rtt-at 1us --size 1000 --cc none
	holds '.none.goodput_bps / 2e6 | . > 0.99 and . < 1.01'
}

# DCQCN has no window, and without marks never slows down.
test_sim_link_shows_a_growing_queue() {
	run link --senders 2 --buffer 1G --cc dcqcn
	holds '.dcqcn.late_queue_bytes / .dcqcn.early_queue_bytes | . > 2.3 and . < 2.4'
	run link --senders 2 --buffer 1G --cc dcqcn --ecn
	holds '.dcqcn.late_queue_bytes < 100000'
}

test_sim_loss_based_flow_fills_a_free_link() {
	run link --rate 50M --host-rate 1G --rtt 2ms --lossy --buffer 64K --size 1 --gap 1s --tcp-from 0
	holds '.adaptive | .tcp_utilization > 0.95 and .overflowed > 0 and .mean_queue_bytes > 32000'
}

# A packet and its ACK cross two links of 1 us, at 25 Gbit/s; the other 99 packets follow it.
test_sim_single_flow_takes_only_transmission_and_propagation_time() {
	run incast --senders 1 --size 100000 --cc dcqcn
	holds '.dcqcn | .until_ns - .from_ns == (4000 + (2 * (1090 + 76) + 99 * 1090) * 0.32 | floor)' \
		'.dcqcn.peak_queue_bytes == 0'
}

test_sim_noise_and_merged_acks_reach_the_law() {
	run incast --cc evolved --noise 5us
	holds '.evolved.utilization < 0.6'
	run incast --cc evolved --ack-every 20
	holds '.evolved.peak_queue_bytes > 50000'
}

test_sim_flows_leave_a_failed_link() {
	run incast --senders 40 --size 500K --fail-at 4ms --cc all
	holds 'length == 10' 'all(.finished == 40 and .dropped > 0 and .rewinds > 0)'
}

test_sim_flows_that_never_start_have_no_share() {
	run incast --stagger 10s
	holds '.adaptive.jain == 1'
}

test_sim_says_that_a_failure_came_too_late() {
	sim fairness --duration 100us --fail-at 1s 2>warnings
	grep -q 'no link failed' warnings
	sim fairness --duration 100us --fail-at 200us 2>warnings
	expect "the warnings" "$(count_matches 'no link failed' warnings)" 0
}

test_sim_fairness() {
	run fairness --duration 4ms --cc adaptive,original
	holds '.adaptive.base_rtts_ns == [29119, 4746, 8932, 29119]' \
		'.adaptive.phases | map(.rates_bps | map(numbers) | length) == [1, 2, 3, 4, 3, 2, 1]' \
		'.original.phases[1].jain < 0.6'
}

test_sim_workload() {
	run workload --cdf "$websearch" --duration 2ms --cc adaptive,original,evolved
	holds 'all(.finished == .flows and (.classes | map(.flows) | add) == .flows)' \
		'.adaptive.flows | . > 110 and . < 170' \
		'map(.classes | map(.flows)) | unique | length == 1' \
		'all(.[].classes[]; .median_slowdown >= 1 and .p99_slowdown >= .median_slowdown)' \
		'.evolved.classes[1].median_slowdown > 3'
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

test_sim_same_seed_gives_same_results() {
	small_workload "$websearch" --noise 1us >first
	cmp first <(small_workload "$websearch" --noise 1us --seed 1)
	small_workload "$websearch" --noise 1us --seed 2 >second
	expect_failure 1 "" cmp first second
	expect "the second row" "$(small_workload "$websearch" --noise 1us --cc hpcc,adaptive | tail -n 1)" \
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
		'1s/.*/Bytes,Share/' 's/^\([0-9]*\) \(.*\)/"\1","\2"/' 's/^[0-9]* .*/&e2/' \
		's/ /, /' 's/ / ,/;s/$/,,/' 's/ /;/;s/\./,/' 's/\./,/' 's/^\([0-9]*\) \(.*\)/\1,"\2"/;s/\./,/' \
		's/ /,00\t/;s/\./,/' 's/^[0-9]* .*/&e2%/' 's/ /,/;s/^[0-9].*/&e2 %/' \
		'1i Figure 4, from 2010\nW5\nsize;p(size)' 's/ /;/;1i sep=;' 's/ /\xc2\xa0/'; do
		sed "$edit" "$websearch" | head -c -1 >sizes
		cmp clean <(small_workload sizes)
	done
}

test_sim_sizes_in_packets_never_pass_as_bytes() {
	local text message

	printf '%s\n' '1460 0' '14600 0.5' '146000 1' >bytes
	small_workload bytes >clean
	while IFS='|' read -r text message; do
		printf '%b' "$text" >sizes
		expect_failure 1 "sizes: line $message" small_workload sizes
		grep -q 'give --cdf-unit 1 for bytes' stderr
		small_workload sizes --cdf-unit 1460 | cmp - clean
	done <<-'END'
		30.25\n1 0\n10 0.5\n100 1\n|1: with the mean on the first line
		1  1  0\n10 1 0.5\n100 1 1\n|1: with three columns
		size,n,cdf\n1,1,0\n10,1,0.5\n100,1,1\n|2: with three columns
		Monday\nsize_pkts,cdf\n1,0\n10,0.5\n100,1\n|2: it says 'pkts'
		Size (kB);Share\n1;0\n10;0,5\n100;1\n|1: it says 'KB'
	END

	sed '1i 44165' bytes >sizes
	small_workload sizes --cdf-unit 1 | cmp - clean
	expect "the unit" "$(small_workload bytes --cdf-unit 1K --json | jq .cdf_unit_bytes)" 1024
	expect_failure 1 "line 3: the size is over 4 GB" small_workload bytes --cdf-unit 64K
	expect_failure 2 "--cdf-unit: '0' is not between" small_workload bytes --cdf-unit 0

	sed '1i SizeInPackets,CDF' bytes >sizes
	expect_failure 1 "it says 'packets'" small_workload sizes
	sed '1i # in packets' bytes >sizes
	expect_failure 0 "line 1: the comment says 'packets'" small_workload sizes
	cmp stdout clean
	small_workload sizes --cdf-unit 1 2>stderr
	expect_no_match comment stderr
}

test_sim_sizes_with_points_between_thousands_are_pointed_out() {
	printf '%s\n' '0;0%' '100.000;50%' '900.000;100%' >sizes
	expect_failure 0 "read as decimal points" sim workload --duration 10us --load 0.01 --cdf sizes
	printf '%s\n' '500.000 0.500' '900.000 1.000' >sizes
	sim workload --duration 10us --load 0.01 --cdf sizes 2>stderr
	expect_no_match decimal stderr
}

test_sim_bad_sizes() {
	local text message

	while IFS='|' read -r text message; do
		printf '%b' "$text" >sizes
		expect_failure 1 "sizes: $message" small_workload sizes
	done <<-'END'
		|no line has a size
		10 0.5\n|the shares end at 0.5, not at 1
		6000\t1\n20000\t1\n70000\t1\n|every size has the share 1; a share has to be cumulative
		10 0.2\n20 0.3\n30 0.5\n|the shares end at 0.5, not at 1 or 100; a share has to be cumulative
		cdf,size\n0,0\n0.15,1000\n1,200000\n|the first column ends at 1, so the columns seem swapped
		15 1000\n100 200000\n|the first column ends at 100, so the columns seem swapped
		0 1\n0.5 10\n1 100\n|the first column ends at 1, so the columns seem swapped
		10 0.5\n20\n|line 2: it needs two numbers
		10,\n20,1\n|line 1: it needs two numbers
		10,0,5\n20,1\n|line 1: it has three numbers
		10,0\n20,1,00\n|line 2: it has three numbers
		10 1 1 1\n|line 1: it has over 3 numbers
		1,000 0.5\n2,000 1\n|line 1: '1,000' may have decimals or thousands
		1.000;0\n2.000;0,5\n|line 2: the numbers have both points and commas
		10 0.5\r\n\r20KB 1\n|line 3: '20KB' is not a number
		20 KB 1\n|line 1: 'KB' is not a number of 0 or more; a line has a size and a share, without units
		10 0.5%\n20 1%\n|the shares end at 1%, not at 100%
		10 0.5\n20 100%\n|line 2: some shares have a percent sign
		50% 10\n|line 1: only the share
		<10 0.5\n20 1\n|line 1: '<10' is not a number
		10 0.5\nMonday\n20 1\n|line 2: 'Monday' is not a number
		10 nan\n|line 1: 'nan' is not a number
		-10 1\n|line 1: '-10' is not a number
		20 0.5\n10 1\n|line 2: the size is under
		10 0.6\n20 0.4\n|line 2: the share is under
		1e10 1\n|line 1: the size is over
		0 1\n|the mean size is under a byte
		1\0 \0|not text
	END
	printf '10 1 0\n20 1\n' >sizes
	expect_failure 1 "line 2: it has two numbers" small_workload sizes --cdf-unit 1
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
	expect_failure 2 "is none of packets, rates, segments" sim incast --pacer nic
	expect_failure 2 "--nic needs --pacer segments" sim incast --nic dcqcn
	expect_failure 2 "--change needs" sim incast --change 1ms
	expect_failure 2 "--separate-peers needs" sim incast --pacer rates --separate-peers
	expect_failure 2 "need --size" sim incast --rounds 2
	expect_failure 2 "--gap needs --rounds" sim incast --size 1K --gap 1ms
	expect_failure 2 "is over 4096" sim link --senders 65 --qps 64
	expect_failure 2 "need --jitter" sim link --batched
	expect_failure 2 "--loss takes" sim link --loss ''
	expect_failure 2 "would lose every packet" sim link --loss 1
	expect_failure 2 "need each other" sim link --new-rtt 1ms
	expect_failure 2 "needs --lossy" sim link --tcp-from 0
	expect_failure 2 "needs an earlier" sim link --tcp-until 1ms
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
	grep -Eq '^hpcc +13\.0 +550\.5 +95\.7% +0\.999 +0 +0$' table
	grep -q '>evolved<' "a 'b'.svg"
	small_workload "$websearch" --plot sizes.svg | grep -E '^adaptive .* of [0-9]+$'
	grep -q '100 KB to 1 MB' sizes.svg
	sim fairness --duration 100us --plot shares.png | grep '29.1 us   4.7 us'
	sim link --cc none --plot link.svg | grep -E '^none +22[0-9]{3}\.[0-9]+ +(99|100)\.[0-9]%'
	grep -q '>none<' link.svg
	sim incast --senders 1 --size 1 --plot empty.svg
	sim workload --cdf "$websearch" --duration 10us --load 0.01 --plot empty.svg
	expect "the picture" "$(head -c 4 shares.png | tail -c 3)" PNG
}

run_tests "$@"
