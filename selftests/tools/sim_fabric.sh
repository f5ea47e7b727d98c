#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The model of InfiniBand's congestion control, and the plugin's plan on it.

# shellcheck source=selftests/tools/sim/lib.sh
source "$(dirname "$0")/sim/lib.sh"

# usage: configure [LINE...]
configure() {
	printf '%s\n' "$@" >config
}

# usage: fabric SCENARIO [OPTION...]
# At 40 Gbit/s a packet takes 824.4 ns, so 20 ms are 24,260 packets. Later options win.
fabric() {
	touch config
	sim fabric --config config --link-speed 40G --fan-in 4 --duration 20ms --cc plan \
		--scenario "$@" --json | jq ".scenarios[\"$1\"]" >results.json
	jq -c . results.json
}

# usage: near FIGURE VALUE TOLERANCE
near() {
	holds "($1) - ($2) | fabs <= $3"
}

# The hot link serves the trunk and two hosts in turn. The trunk's third is two flows' packets,
# and the victim gets as many turns as one of them.
test_fabric_congestion_spreads_with_no_control() {
	fabric victim --cc none
	near .none.victim 1/6 0.002
	holds '.none.utilization > 0.999' '.none.becns == 0'

	# The shares are 1/2, 1/4 and 1/4.
	fabric parking-lot --cc none --fan-in 3
	near .none.jain 8/9 0.001
}

# A buffer holds 31 packets, and they leave in turn with those of the other three.
test_fabric_credits_bound_the_queue() {
	fabric incast --cc none --size 1G
	near '.none.wait_ns / 824.4' '4 * 29.5' 4
	fabric incast --cc none --size 1G --buffer 64K
	near '.none.wait_ns / 824.4' '4 * 13.5' 4
}

test_fabric_switch_marks_at_the_marking_rate() {
	local rate

	for rate in 0 3 10; do
		configure "ccti_increase = 0" "marking_rate = $rate"
		fabric incast --size 1G
		near ".plan.becns * ($rate + 1) / 24260" 1 0.05
	done
}

test_fabric_threshold_sets_the_queue() {
	local early

	configure "threshold = 15" "fan_in = 4" "marking_rate = 10"
	fabric incast --size 1G
	early=$(jq .plan.wait_ns results.json)
	configure "threshold = 4" "fan_in = 4" "marking_rate = 10"
	fabric incast --size 1G
	holds ".plan.wait_ns > 3 * $early"
}

# A packet of 4,096 bytes takes 65 credits.
test_fabric_switch_marks_no_small_packet() {
	configure "packet_size = 65"
	fabric victim
	holds '.plan.becns > 0'
	fabric victim --mtu 2048
	holds '.plan.becns == 0'
}

test_fabric_victim_port_marks_only_in_the_mask() {
	configure "ccti_increase = 0" "marking_rate = 0"
	fabric victim
	holds '.plan.victim_becns < 50'
	configure "ccti_increase = 0" "marking_rate = 0" "victim_mask = 0xffff"
	fabric victim
	near .plan.victim_becns '24260 / 6' 100
}

test_fabric_victim_mask_finds_a_slow_host() {
	fabric victim --receiver-rate 20G --duration 14s
	holds '.plan.victim > 0.85' '.plan.utilization > 0.9' '.plan.loop.changes == 1'
	configure "victim_mask = 0" "marking_rate = 10"
	fabric victim --receiver-rate 20G --duration 100ms
	holds '.plan.victim < 0.1'
}

test_fabric_table_paces_a_qp_or_a_service_level() {
	configure 'table = "0:0, 2:12"' "ccti_min = 1"
	fabric parking-lot --fan-in 1
	near .plan.utilization 1/4 0.001
	fabric uniform --fan-in 8 --duration 5ms
	holds '.plan.utilization > 0.7'
	echo "port_control = sl" >>config
	fabric uniform --fan-in 8 --duration 5ms
	near .plan.utilization 1/4 0.005
}

# In balance, the BECNs add what the timer takes off: 1,953 entries for each flow in 100 ms.
test_fabric_becns_balance_the_timer() {
	local increase

	for increase in 1 3; do
		configure "marking_rate = 10" "fan_in = 64" "ccti_timer = 50" "ccti_increase = $increase"
		fabric incast --size 1G --duration 100ms
		near ".plan.becns * $increase / 4" 1953+32 30
	done

	configure "ccti_timer = 0:0" "ccti_increase = 255" 'table = "0:0, 0:99"'
	fabric incast --size 1G
	near .plan.utilization 4/100 0.001
}

test_fabric_config_can_leave_the_fabric_uncontrolled() {
	local line

	for line in "threshold = 0" "rollback = true" "dry_run = true" "service_levels = 1" \
		"override { node_type = switch ignore = true }" \
		"override { leaf = 'switch*' node_type = ca ignore = true }" \
		"override { description = 'host*' ignore = true }"; do
		configure "marking_rate = 10" "$line"
		fabric victim
		near .plan.victim 1/6 0.002
	done
	configure "marking_rate = 10" "service_levels = 1"
	fabric victim --sl 1 --duration 60ms
	holds '.plan.victim > 0.85'
}

test_fabric_runs_the_plugins_plan() {
	local planned

	configure "rtt = 20us" "fan_in = 9" "override { link_speed = HDR table_entries = 300 }"
	planned=$("$top/build/powercc" fabric table --link-speed HDR --config config --json |
		jq -c '[.ccti_timer, .ccti_increase, (.entries | length)]')
	fabric victim --link-speed HDR --duration 1ms
	holds ".plan.settings | [.ccti_timer, .ccti_increase, .table_entries] == $planned"

	echo "switch_buffer_bytes = 65536" >>config
	expect "the fabric" "$(sim fabric --config config --cc none --duration 1ms --json |
		jq -c '[.rtt_ns, .buffer_bytes]')" "[20000,65536]"
}

# A longer way for the BECNs means a deeper cut.
test_fabric_rtt_delays_the_becns() {
	local short

	configure "marking_rate = 10" "fan_in = 64"
	fabric victim --link-speed 400G --duration 15ms --rtt 2us
	short=$(jq .plan.utilization results.json)
	fabric victim --link-speed 400G --duration 15ms --rtt 40us
	holds ".plan.utilization < $short - 0.05"
}

test_fabric_incast_counts_only_its_rounds() {
	fabric incast --cc none --gap 3ms
	near .none.utilization 0.99 0.01
}

# A hot spot that stays is relieved. One that moves on first is not, and its old link is not counted.
test_fabric_hot_spot_moves() {
	configure "marking_rate = 10"
	fabric moving --fan-in 16 --duration 80ms --dwell 1s
	holds '.plan.victim > 0.85'
	fabric moving --fan-in 16 --duration 80ms --dwell 1ms
	holds '.plan.victim < 0.2' '.plan.utilization <= 1'
}

test_fabric_plan_protects_the_victim_and_shares_fairly() {
	local cell

	for cell in 40G:3 100G:64 200G:24 400G:8 400G:64; do
		sim fabric --link-speed "${cell%:*}" --fan-in "${cell#*:}" --cc plan \
			--scenario victim,parking-lot --json | jq .scenarios >results.json
		holds '.victim.plan | .victim >= 0.85 and .utilization >= 0.9' \
			'.victim.plan | .settle_ns < 5 * .loop.period_ns and .loop.changes <= 1' \
			'."parking-lot".plan.jain >= 0.9'
	done
}

test_fabric_plan_spares_uniform_traffic_at_its_fan_in() {
	fabric uniform --fan-in 64 --cc plan,none
	holds '.none.utilization > 0.8' '.plan.utilization >= 0.97 * .none.utilization'
}

test_fabric_loop_acts_in_its_third_period() {
	fabric victim --fan-in 16 --duration 2900ms
	holds '.plan.victim < 0.1' '.plan.loop.changes == 0'
	fabric victim --fan-in 16 --duration 7s
	holds '.plan.victim > 0.85' '.plan.utilization > 0.9' '.plan.settle_ns < 3.5e9' \
		'.plan.loop | .period_ns == 1e9 and .changes == 1 and .tightened_ports == 1'

	configure "marking_rate = 100"
	fabric victim --fan-in 16
	holds '.plan.loop == null' '.plan.settings.marking_rate == 100'
}

test_fabric_loop_spares_bursts_and_uniform_traffic() {
	local scenario

	sim fabric --fan-in 8 --cc plan,none --scenario incast,uniform --json | jq .scenarios >results.json
	for scenario in incast uniform; do
		holds ".$scenario | .plan.score >= 0.95 * .none.score and .plan.loop.changes == 0"
	done
}

test_fabric_loop_relaxes_after_a_hot_spot() {
	sim fabric --fan-in 16 --cc plan,none --scenario uniform --hot-periods 4 --periods 40 --json |
		jq .scenarios.uniform >results.json
	holds '.plan.loop | .tightenings == 1 and .changes == 6 and .tightened_ports == 0' \
		'.plan.score >= 0.95 * .none.score'
}

test_fabric_mellanox_gets_its_best_pair() {
	local fixed

	configure "threshold = 0"
	fabric victim --cc mellanox --mellanox-timer 2000 --mellanox-table linear
	holds '.mellanox.table == "linear"' '.mellanox.settings == { threshold: 15, marking_rate: 10,
		packet_size: 8, table_entries: 128, ccti_increase: 1, ccti_timer: 2000 }'
	fixed=$(jq .mellanox.score results.json)
	fabric victim --cc mellanox
	holds ".mellanox.score > $fixed" '.mellanox | .score > 0.95 and .score == .best_score'
}

test_fabric_seed_decides_the_result() {
	local first

	first=$(fabric uniform --duration 2ms)
	expect "a second run" "$(fabric uniform --duration 2ms)" "$first"
	fabric uniform --duration 2ms --seed 2
	holds ". != $first"
}

test_fabric_table_and_plot() {
	sim fabric --fan-in 4 --duration 2ms --mellanox-timer 30 --plot scores.svg >table
	expect "the rows" "$(count_matches -E '^[a-z-]+ +(plan|mellanox|none) .*[01]\.[0-9]{3}$' table)" 15
	grep -Eq '^victim +none +16\.7% +100\.0% +- +[0-9.]+ +0\.583$' table
	grep -q '^plan  *threshold 13, marking rate 87 to 10; 128 entries, increase 1, timer 108$' table
	expect "the panels" "$(count_matches '>score<' scores.svg)" 5
	grep -q mellanox scores.svg
}

test_fabric_bad_input() {
	expect_failure 2 "--scenario: 'x' is none of all, victim, parking-lot, incast, moving, uniform" \
		sim fabric --scenario victim,x
	expect_failure 2 "--cc: '' is none of all, plan, mellanox, none" sim fabric --cc plan,
	expect_failure 2 "--link-speed: '99G' is not a link's speed" sim fabric --link-speed 99G
	expect_failure 2 "--fan-in: '0' is not between 1 and 400" sim fabric --fan-in 0
	expect_failure 2 "--rtt: '10' needs a unit" sim fabric --rtt 10
	expect_failure 2 "--mtu: it is 256, 512" sim fabric --mtu 1500
	expect_failure 2 "a buffer of 8192 bytes is not between 2 packets and 16M" sim fabric --buffer 8K
	expect_failure 2 "--receiver-rate: it is above" sim fabric --receiver-rate 200G
	expect_failure 2 "ends in .svg or .png" sim fabric --plot x.pdf
	expect_failure 2 "fabric takes only options" sim fabric victim
	expect_failure 1 "missing.conf" sim fabric --config missing.conf
	configure "threshold = 16"
	expect_failure 1 "config:1: threshold: '16' is not" sim fabric --config config
	configure "min_rate = 200G"
	expect_failure 1 "host0: min_rate is not below the link's 100G" sim fabric --config config

	sim fabric --scenario incast --cc none --gap 1s --duration 5ms >table 2>warning
	grep -q "try a longer --duration" warning
}

run_tests "$@"
