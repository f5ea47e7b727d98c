#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What the plugin plans, as stock tools read it from the ports.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: table_of NODE
table_of() {
	paste -d : <(query "$1" CT CCT_Shift | tr ' ' '\n') \
		<(query "$1" CT CCT_Multiplier | tr ' ' '\n') | paste -sd ,
}

test_one_line_programs_the_fabric() {
	local host speed timer increase

	small_fabric
	start_plugin
	await_sync
	expect "the number of ports" "$(status '.ports | length')" 10

	while read -r host speed timer increase; do
		expect "$host's timers" "$(query "$host" CS CCTI_Timer)" "$(repeat 16 "$timer")"
		expect "$host's increases" "$(query "$host" CS CCTI_Increase)" "$(repeat 16 "$increase")"
		expect "$host's limit" "$(query "$host" CT CCTI_Limit)" 127
		expect "$host's table" "$(table_of "$host")" "$(powercc fabric table --json \
			--link-speed "$speed" --fan-in 16 | jq -r '[.entries[] | "\(.shift):\(.multiplier)"] | join(",")')"
	done <<-'EOF'
		host1 HDR 59 1
		host2 EDR 108 1
		host3 QDR 256 1
	EOF

	expect "a leaf's victim mask" "$(query leaf1 SS Victim_Mask)" "$(printf %064x 0x38)"
	expect "a spine's victim mask" "$(query spine1 SS Victim_Mask)" "$(printf %064x 0)"
	expect "a leaf's threshold" "$(query leaf1 SS Threshold)" 0x0d
	expect "its ports' own thresholds" "$(query leaf1 SP Threshold)" "$(repeat 6 0x00)"
	expect "its marking rate" "$(query leaf1 SS Marking_Rate)" 87
	expect "its key" "$(query leaf1 CK CC_Key)" 0x0000000000000000
}

site_options() {
	local sl

	printf 'cc_sw_cong_setting_%s\n' "control_map 0x1f" "victim_mask 0x80000001000000002a" \
		"credit_mask 0x14" "threshold 0x0c" "packet_size 0" "marking_rate 0x1234" \
		"credit_starvation_threshold 5" "credit_starvation_return_delay 2:291"
	printf 'cc_ca_cong_setting_%s\n' "port_control 1" "control_map 0x8005"
	for sl in 0 2 15; do
		printf "cc_ca_cong_setting_%s $sl %d\n" ccti_timer $((300 + sl)) \
			ccti_increase $((1 + sl)) trigger_threshold $((20 + sl)) ccti_min $sl
	done
	echo "cc_cct $(literal_table 100)"
}

# Each port's Sets, without the CCTI_Limit of a table's block, and without
# SwitchPortCongestionSetting, which OpenSM does not send.
sent_data() {
	recent | awk '$4 == "Set" && $5 != "0x15" { print $2, $5, $6, substr($8, $5 == "0x17" ? 5 : 1) }' |
		sort
}

test_same_data_as_opensms_manager() {
	small_fabric
	start_opensm "congestion_control TRUE" "$(site_options)"
	eventually logged "SUBNET UP"
	stop_opensm
	sent_data >opensm.sets
	expect "the number of OpenSM's Sets" "$(wc -l <opensm.sets)" $((4 + 6 * 3))

	# What OpenSM has set is what the plugin wants.
	sim '#'
	start_plugin "$(site_options)"
	await_sync
	expect "the Sets after OpenSM's" "$(sets)" ""
	stop_opensm

	agent all reset
	start_plugin "$(site_options)"
	await_sync
	sent_data | diff opensm.sets -
	stop_opensm

	agent all reset
	configure "victim_mask = 0x80000001000000002a" "credit_mask = 0x14" "threshold = 0x0c" \
		"packet_size = 0" "marking_rate = 0x1234" "credit_starvation_threshold = 5" \
		"credit_starvation_return_delay = 2:291" "port_control = sl" \
		"service_levels = {0, 2, 15}" "ccti_timer = {300, 2:302, 15:315}" \
		"ccti_increase = {2:3, 15:16, 1}" "trigger_threshold = {0:20, 2:22, 15:35}" \
		"ccti_min = {2:2, 15:15}" "table = \"$(literal_table 100)\""
	start_plugin
	await_sync
	sent_data | diff opensm.sets -
}

test_the_file_wins_over_cc_options() {
	small_fabric
	configure "threshold = default" "min_rate = 1G" "ccti_timer = 2:77"
	start_plugin "$(site_options)"
	await_sync
	expect "the threshold" "$(query spine1 SS Threshold)" 0x0d
	expect "the marking rate" "$(query spine1 SS Marking_Rate)" 4660
	expect "the timers" "$(query host2 CS CCTI_Timer)" "300 0 77 $(repeat 12 0) 315"
	expect "the last entry" "$(table_of host2 | sed 's/.*,//')" 3:792
}

test_values_as_mellanoxs_manager_takes_them() {
	small_fabric
	configure "ccti_timer = 0" "packet_size = 0x400" \
		"override { description = 'host[23]' ccti_timer = 7 }" \
		"override { description = host3 ccti_timer = {0, 1:9, 2:0} }" \
		"override { description = spine2 packet_size = 130 bytes }" \
		"override { description = leaf1 packet_size = 0xb }"
	start_plugin "cc_ca_cong_setting_ccti_timer 0 150"
	await_sync
	expect "derived timers" "$(query host1 CS CCTI_Timer)" "$(repeat 16 59)"
	expect "those among others" "$(query host3 CS CCTI_Timer)" "256 9 0 $(repeat 13 256)"
	expect "the packet sizes" "$(for node in spine1 spine2 leaf1; do query $node SS Packet_Size; done |
		xargs)" "16 3 11"
	expect "the diff" "$(powercc fabric diff)" "0 of 10 ports would change."
}

test_table_sizes() {
	local sizes=(- 1 64 65 128 129 1984) host overrides=()

	small_fabric
	agent all capacity 31
	for host in 1 2 3 4 5 6; do
		overrides+=("override { description = host$host table = {$(literal_table "${sizes[host]}")} }")
	done
	configure "${fast[@]}" "${overrides[@]}"
	start_plugin
	await_sync
	for host in 1 2 3 4 5 6; do
		expect "a limit" "$(query host$host CT CCTI_Limit)" $((sizes[host] - 1))
	done
	for host in 2 3 4 5 6; do
		expect "a table" "$(table_of host$host)" "$(literal_table "${sizes[host]}")"
	done
	expect "the Sets of 64 entries" "$(sets host2)" "0x16/0 0x17/0"
	expect "the Sets of 129" "$(sets host5)" "0x16/0 0x17/0 0x17/1 0x17/2"
	expect "their limits" "$(for block in 0 1 2; do last_set host5 0x17 $block | cut -c 1-4; done |
		paste -sd ' ')" "003f 007f 0080"

	# Shorter, with the same first entries.
	reload "${fast[@]}" "table = {$(literal_table 64)}"
	await_sync
	expect "a limit that has shrunk" "$(query host6 CT CCTI_Limit)" 63
}

test_tables_fit_the_capacity() {
	small_fabric
	agent host1 capacity 1
	agent host2 capacity 255
	agent host3 capacity 0
	agent host5 capacity 31
	configure "table_entries = 16320" \
		"override { description = host4 table = {$(literal_table 129)} }" \
		"override { description = host6 ccti_min = 128 }"
	start_plugin
	await '.passes > 0'
	expect "the states" "$(status '[.ports[4:][].state] | join(",")')" \
		"in sync,in sync,unsupported,failing,in sync,failing"
	expect "the limit in one block" "$(query host1 CT CCTI_Limit)" 63
	expect "the last entry in one block" "$(table_of host1 | sed 's/.*,//')" 3:504
	expect "the largest limit" "$(last_set host2 0x17 254 | cut -c 1-4)" 3fbf
	await_port host4 failing "the table has 129 entries, and the port holds 128"
	await_port host6 failing "ccti_min is 128, and the table ends at 127"
	expect "the Sets where the plan does not fit" "$(sets host4)$(sets host6)" ""
}

# usage: element NODE PORT
element() {
	last_set "$1" 0x15 $(($2 / 32)) | cut -c $((8 * ($2 % 32) + 1))-$((8 * ($2 % 32) + 8))
}

test_port_boundaries() {
	# hostN is on port N + 1.
	start_sim 253 253 1
	agent leaf1 port0 1
	# With this RTT and buffer, each speed has its own threshold.
	configure "${fast[@]}" "rtt = 40us" "switch_buffer_bytes = 1048576" \
		"override { link_speed = EDR marking_rate = 0x1ff }"
	start_plugin
	await_sync

	expect "the victim mask" "$(query leaf1 SS Victim_Mask)" "7$(repeat 62 f | tr -d ' ')d"
	expect "port 31, by ibccquery" "$(query leaf1 SP Threshold 31)" 0x0f
	expect "port 0" "$(element leaf1 0)" 8d08015f
	expect "port 31" "$(element leaf1 31)" 8f08015f
	expect "port 32" "$(element leaf1 32)" 8d08015f
	expect "port 33" "$(element leaf1 33)" 8e0801ff
	expect "port 253" "$(element leaf1 253)" 8f08015f
	expect "port 254" "$(element leaf1 254)" 8d08015f
	expect "port 255" "$(element leaf1 255)" 00000000
	expect "an enhanced port 0's table" "$(query leaf1 CT CCTI_Limit)" 127
	expect "the Sets of a base port 0" "$(sets spine1)" 0x14/0

	sim '#'
	await_pass
	expect "the Sets of later passes" "$(sets)" ""
}

test_a_last_port_that_starts_a_block() {
	start_sim 30 30 2
	configure "rtt = 40us" "switch_buffer_bytes = 1048576"
	start_plugin
	await_sync
	expect "the victim mask" "$(query leaf1 SS Victim_Mask)" "$(printf %064x 0x1fffffff8)"
	expect "a base port 0" "$(element leaf1 0)" 00000000
	expect "port 32" "$(element leaf1 32)" 8f08015f
	expect "port 33" "$(element leaf1 33)" 00000000
}

test_overrides() {
	small_fabric
	configure "service_levels = {1-2}" \
		"override { node_type = switch  marking_rate = 3 }" \
		"override { node_type = ca  link_speed = {40G, edr}  ccti_timer = 40 }" \
		"override { description = 'HOST[56]*'  ccti_timer = 56 }" \
		"override { guid = {$(guid host6), $(guid spine2)}  ccti_timer = 2:6  threshold = 1 }" \
		"override { guid = 0002:c903:0000:1300  ignore = true }"
	start_plugin
	await '.summary."in sync" == 9'
	expect "the timers" "$(for host in 1 2 3 5 6; do query host$host CS CCTI_Timer; done |
		cut -d ' ' -f 2,3 | paste -sd ,)" "59 59,40 40,40 40,56 56,56 6"
	expect "the service levels" "$(query host1 CS Control_Map)" 0x0006
	expect "a switch by its GUID" "$(query spine2 SS Threshold) $(query spine1 SS Threshold)" "0x01 0x0d"
	expect "the marking rate" "$(query leaf1 SS Marking_Rate)" 3
	await_port host4 ignored
	expect "the MADs to a port ignored by its node's GUID" "$(count_matches "$(guid host4)" journal)" 0
}

test_dry_run() {
	small_fabric
	configure "${fast[@]}" "key = 0x1234" "dry_run = true"
	start_plugin
	await '.passes > 1 and .summary.pending == 10'
	expect "the Sets" "$(sets)" ""
	await_port host2 pending \
		"dry run: would set ClassPortInfo, CongestionKeyInfo, CACongestionSetting, CongestionControlTable"
	expect "the planned timer" "$(status 'port("host2").plan.ccti_timer')" 108

	reload "${fast[@]}" "dry_run = true" "override { description = host2 dry_run = false }"
	await_port host2 "in sync"
	expect "the Sets of a trial on one host" "$(sets)" "0x16/0 0x17/0 0x17/1"
}

test_a_dry_run_for_one_link_sends_its_switch_no_set() {
	small_fabric
	configure "override { link_speed = QDR dry_run = true threshold = 3 }"
	start_plugin
	await_port leaf1 pending "dry run"
	expect "the Sets" "$(sets leaf1)$(sets host3)" ""
	await_port spine1 "in sync"
}

test_a_dropped_service_level_is_cleared() {
	small_fabric
	configure "${fast[@]}"
	start_plugin
	await_sync
	reload "${fast[@]}" "service_levels = 0"
	await_sync
	expect "the increases" "$(query host2 CS CCTI_Increase)" "1 $(repeat 15 0)"
}

run_tests "$@"
