#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The control loop. On the small fabric, a port rests at a marking rate of 87.
# shellcheck disable=SC2119

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

# The loop's period is a tenth of this.
readonly quick=("period = 500ms" "log_period = 1s")

# usage: start [LINE...]
start() {
	configure "${quick[@]}" "$@"
	start_plugin
	await_sync
}

# leaf1's port 4, of 100 Gbit/s, goes to host2. It sends more than that, so that it is full even if
# a reply is late. spine1 waits for leaf1 and marks now and then, as a victim may.
heat() {
	agent spine1 load 1 40 160 1
	agent leaf1 load 4 150 0 1
}

# As all-to-all traffic would leave it.
cool() {
	agent spine1 load 1 0 0 0
	agent leaf1 load 4 30 0 1
}

# usage: rates SWITCH
# Those of its ports from 1 on. A port with no setting of its own has the switch's.
rates() {
	local whole

	whole=$(query "$1" SS Marking_Rate)
	query "$1" SP '\(Valid\|Cong_Parm_Marking_Rate\)' | xargs -n 2 |
		awk -v whole="$whole" 'NR > 1 { print $1 ? $2 : whole }' | paste -sd ' '
}

# usage: await_rate RATE
await_rate() {
	await "port(\"leaf1\").loop[0].marking_rate == $1"
	await_pass
}

# The rates that each Set has given leaf1's port 4 since the last command to ibsim.
rates_set() {
	recent | awk -v to="$(guid leaf1)" '$2 "" == to && $4 == "Set" { print "0x" substr($8, 37, 4) }' |
		xargs -r printf '%d\n' | paste -sd ' '
}

has_read_logs() {
	recent | awk -v to="$(guid "$1")" -v count="$2" '$2 "" == to && $5 == "0x13" { count-- } END { exit count > 0 }'
}

# usage: await_periods COUNT
await_periods() {
	eventually has_read_logs leaf1 "$1"
}

test_the_loop_tightens_and_relaxes_only_the_hot_port() {
	local updates

	small_fabric
	start
	expect "the rates at rest" "$(rates leaf1)" "87 87 87 87 87"
	updates=$(status 'port("leaf1").updates')

	heat
	await_rate 10
	await_periods 25
	expect "the Sets" "$(sets)" 0x15/0
	expect "the hot switch" "$(rates leaf1)" "87 87 87 10 87"
	expect "its victim" "$(rates spine1)" "87 87"

	# The victim is free, and the hot spot goes on.
	agent spine1 load 1 150 0 0
	await_periods 15
	expect "the Sets while it lasts" "$(sets)" ""

	cool
	await_rate 87
	expect "the steps" "$(rates_set)" "21 43 87"
	expect "all Sets" "$(sets)" "0x15/0 0x15/0 0x15/0"
	expect "the rates after it" "$(rates leaf1)" "87 87 87 87 87"
	expect "the updates" "$(status 'port("leaf1").updates')" "$updates"
}

test_the_loop_costs_a_quiet_fabric_no_set_and_no_counter() {
	small_fabric
	start
	sim '#'
	await_periods 15
	expect "the Sets" "$(sets)" ""
	expect "the Gets of counters" "$(count_matches ' Counters ' journal)" 0
}

test_the_loop_spares_a_port_without_victims_or_with_gaps() {
	small_fabric
	start
	agent leaf1 load 4 150 0 1
	await_periods 12
	expect "the Sets for a full port" "$(sets)" ""

	agent leaf1 load 4 30 0 1
	await_periods 4
	agent spine1 load 1 40 160 0
	await_periods 12
	expect "the Sets for bursts" "$(sets)" ""
	expect "the counters that it read" "$(recent | awk '$4 == "Counters" { print $2, $6 }' | sort -u)" \
		"$(guid leaf1) 4"
}

test_the_loop_finds_a_slow_host() {
	small_fabric
	start
	agent spine1 load 1 40 160 0
	agent leaf1 load 4 50 100 1
	await_rate 10
}

test_the_loop_shows_what_it_did() {
	local line='^ +10 +87 +[0-9]+ s  leaf1 port 4 -> host2: it held up the links that feed it, for up to [0-9]+%'

	small_fabric
	start
	heat
	await_rate 10
	powercc fabric status | grep -E "$line"
	powercc fabric hotspots | grep -E "$line"
	expect "the JSON" "$(powercc fabric hotspots --json |
		jq -c '[.tightened[] | [.switch, .port, .peer, .marking_rate, .tightenings]]')" \
		'[["leaf1",4,"host2",10,1]]'
	expect "the map's labels" "$(powercc fabric map | grep -o 'port [0-9]*: [0-9]*, tight.*"' |
		sed 's/: [0-9]*//')" 'port 4, tightened to 10"'
	powercc metrics >scrape
	"$top/build/prometheus/promtool" check metrics <scrape
	grep -x 'powercc_fabric_link_marking_rate{.*port="4",description="leaf1"} 10' scrape
	grep -x 'powercc_fabric_link_tightenings_total{.*port="4",description="leaf1"} 1' scrape
	expect "the preview" "$(powercc fabric diff --json | jq -c .changes)" "[]"
}

test_previews_know_of_a_tightened_port() {
	small_fabric
	start
	heat
	await_rate 10

	apply_lines "${quick[@]}" "ccti_timer = 75" >preview
	expect_no_match "marking rate:" preview
	expect "the rates after a change of the CAs" "$(rates leaf1)" "87 87 87 10 87"

	apply_lines "${quick[@]}" "marking_rate = 30" | grep "^port 4 marking rate: 10 -> 30 on 1 switch"
	expect "the pinned rates" "$(rates leaf1)" "30 30 30 30 30"
}

test_the_loop_works_without_counters() {
	local kind

	small_fabric
	start
	for kind in 1 2 3; do
		agent all counters $kind
		sweep
		heat
		await_rate 10
		status_has 'port("leaf1").loop[0].reason | contains("stuck or missing")'
		agent spine1 load 1 0 0 0
		agent leaf1 load 4 0 0 0
		await_rate 87
	done
	expect "the Sets that clear a counter" "$(count_matches -E ' Set 0x(12|1d) ' journal)" 0
}

test_the_loop_goes_on_after_a_restart() {
	small_fabric
	start
	heat
	await_rate 10

	sim '#'
	stop_opensm
	start
	await_periods 15
	expect "the Sets" "$(sets)" ""
	status_has 'port("leaf1").loop[0] | .marking_rate == 10 and .reason == "found tightened"'

	agent leaf1 reset
	heat
	await 'port("leaf1").loop[0] | .marking_rate == 10 and .tightenings == 1'
	await_pass
	expect "the rates after the switch's restart" "$(rates leaf1)" "87 87 87 10 87"
}

test_the_loop_goes_on_after_a_takeover() {
	small_fabric
	start
	sm=host5 configure "${quick[@]}"
	sm=host5 start_plugin "sminfo_polling_timeout 200" "polling_retry_number 2"
	sm=host5 await '.state == "standby"'
	heat
	await_rate 10

	sim '#'
	stop_opensm
	sm=host5
	await '.state == "active"'
	await_sync
	await_rate 10
	expect "the new master's Sets" "$(sets)" ""
	cool
	await_rate 87
	expect "the steps" "$(rates_set)" "21 43 87"
}

# The ports' original settings are with the master that first set them.
test_the_loop_gives_a_new_master_nothing_to_restore() {
	small_fabric
	start
	stop_opensm
	sm=host5
	start
	heat
	await_rate 10
	expect_failure 1 "there is nothing to restore" apply_lines "restore = true"
}

test_the_loop_goes_on_outside_a_stage() {
	small_fabric
	start
	printf '%s\n' "period = 3600s" "log_period = 0" >new
	powercc fabric apply --yes --only leaf2 new
	heat
	await_rate 10
	expect "the hot switch" "$(rates leaf1)" "87 87 87 10 87"
	await_periods 15
	expect "the reads of the staged switch's log" \
		"$(recent | count_matches "$(guid leaf2) [0-9]* Get 0x13 ")" 0
}

test_the_loop_leaves_a_pinned_port() {
	small_fabric
	start "override { node_type = switch link_speed = EDR marking_rate = 30 }"
	heat
	await_periods 15
	expect "the Sets" "$(sets)" ""
	expect "the rates" "$(rates leaf1)" "87 87 87 30 87"

	reload "${quick[@]}" "dry_run = true"
	sim '#'
	await_periods 3
	expect "the Sets of a dry run" "$(sets)" ""
}

test_without_the_loop_a_port_has_the_tightest_rate() {
	small_fabric
	agent leaf2 fault unsupported 100 0x15
	start
	expect "a switch without port settings" "$(query leaf2 SwitchCongestionSetting Marking_Rate)" 10
	expect "the preview" "$(powercc fabric diff --json | jq -c .changes)" "[]"
	reload "period = 500ms" "log_period = 0"
	expect "the rates without logs" "$(rates leaf1)" "10 10 10 10 10"
}

# 102 switches, of which 32 get a turn in each period.
test_the_loop_does_not_grow_with_the_fabric() {
	local logs

	start_sim 100 1 2
	configure "period = 1000s" "log_period = 20s"
	start_plugin
	await_sync
	sim '#'
	eventually has_read_logs leaf1 1
	logs=$(recent | awk '$5 == "0x13" && !end { end = $1 + 1 } $5 == "0x13" && $1 < end' | wc -l)
	expect_between "the logs read in one period" "$logs" 1 32
	expect "the fan-in" "$(status .config.inherited.fan_in)" 64
}

test_a_host_that_goes_leaves_the_fan_in() {
	start_sim 9 3 1
	start
	expect "the fan-in" "$(status .config.inherited.fan_in)" 32
	sim 'Unlink "host9"'
	await '(.ports | length) == 12 and (.sweep_pending | not)'
	expect "the Sets" "$(sets)" 0x14/0
}

test_perfquery_reads_the_agents_counters() {
	small_fabric
	start
	as_client perfquery "$(lid leaf1)" 4 | grep -x 'PortXmitWait:\.*1000'
	as_client perfquery -x "$(lid leaf1)" 4 | grep -x 'PortXmitData:\.*[1-9][0-9]*'
	as_client perfquery -c "$(lid leaf1)" 4 | grep -x 'Tick:\.*0x1f'
}

run_tests "$@"
