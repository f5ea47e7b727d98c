#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The plugin within OpenSM: its config, its states and its end.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

expect_no_mads() {
	expect "the MADs" "$(recent | grep -c " $(lid "${sm:-host1}") [GS]et " || true)" 0
}

test_a_bad_config_at_the_start() {
	small_fabric
	configure "# The site's settings" "" "threshold = 16"
	start_plugin
	await '.sweeps > 0 and .state == "disabled"'
	logged "powercc: host1/powercc.conf:3: threshold: '16' is not from 0 to 15"
	expect "the status" "$(powercc fabric status)" \
		"The plugin is disabled: there is no good config, so the fabric is left untouched
Config error: host1/powercc.conf:3: threshold: '16' is not from 0 to 15"
	expect_no_mads

	reload "threshold = 6"
	await_sync
	expect "the threshold" "$(query leaf1 SS Threshold)" 0x06
	status_has '.config_error == null'
}

test_a_bad_config_at_a_reload() {
	small_fabric
	configure "${fast[@]}" "threshold = 6"
	start_plugin
	await_sync
	reload "marking_rate = 1" "override { node_type = switch" "threshold = 7"
	sweep
	expect "the lines about it" "$(grep -c 'powercc.conf:2: a brace is not closed; the last good' host1/log)" 1

	agent leaf1 reset
	await 'port("leaf1").updates == 2'
	expect "the settings" "$(query leaf1 SS '\(Threshold\|Marking_Rate\)')" "0x06 10"
}

test_bad_plugin_options() {
	local options message

	small_fabric
	while IFS='|' read -r options message; do
		start_opensm "event_plugin_name osmpowercc" "event_plugin_options $options"
		await '.sweeps > 0 and .state == "disabled"'
		logged "$message"
		stop_opensm
	done <<-'EOF'
		--powercc-config|--powercc-config takes one FILE
		--powercc_config x|--powercc_config is not --powercc-config or
		--other 1 --powercc-config=missing|missing: No such file or directory
		--powercc-config console|console: not a regular file
	EOF
	expect_no_mads
}

test_the_status_file_can_be_elsewhere() {
	small_fabric
	start_opensm "event_plugin_name osmpowercc" \
		"event_plugin_options --other --powercc-status out/status.json --more 1"
	eventually logged "cannot write out/status.json: No such file or directory"
	eventually logged "10 ports in sync"
	mkdir out
	stop_opensm
	expect "the state" "$(powercc fabric status --file out/status.json --json | jq -r .state)" stopped
	expect "the files" "$(ls out)" status.json
	expect "the lines about it" "$(grep -c 'cannot write' host1/log)" 1
}

test_opensms_own_manager_wins() {
	small_fabric
	start_plugin "congestion_control TRUE"
	await '.sweeps > 0 and .state == "disabled"'
	logged "powercc: OpenSM's own manager is on"
	expect "the Gets, which it never sends" "$(grep -c ' Get ' journal)" 0

	sed -i 's/congestion_control TRUE/congestion_control FALSE/' host1/opensm.conf
	sweep
	await_sync
	sed -i 's/congestion_control FALSE/congestion_control TRUE/' host1/opensm.conf
	sweep
	await '.state == "disabled" and .ports == []'
}

test_a_failed_bind() {
	small_fabric
	touch nobind
	sm_preload+=" $top/build/libnobind.so"
	start_plugin
	await '.message // "" | contains("cannot bind")'
	stop_opensm

	start_plugin
	eventually logged "powercc: cannot bind"
	expect_no_mads
	rm nobind
	await_sync
}

test_standby_and_handover() {
	small_fabric
	configure "${fast[@]}" "key = 0x77"
	start_plugin "sm_priority 5" "sminfo_polling_timeout 200"
	await_sync

	sm=host2
	configure "${fast[@]}" "key = 0x77"
	start_plugin "sm_priority 1"
	await '.state == "standby"'
	sm=host1 await_pass
	expect_no_mads
	stop_opensm

	# This one takes over, while the old master has MADs in flight.
	agent host6 fault swallowed
	sm=host5
	configure "${fast[@]}" "key = 0x77"
	start_plugin "sm_priority 9"
	sm=host1 await '.state == "standby" and .ports == []'
	agent host6 fault none
	await_sync
	await_pass
	sm=host1 expect_no_mads
	expect "the new master's Sets" "$(grep " $(lid host5) Set " journal | cut -d ' ' -f 5 | sort -u)" 0x01
	expect "the trap's LID" "$(key=0x77 query leaf1 CP TrapLID)" "$(lid host5)"

	agent host4 reset
	stop_opensm
	sm=host1
	await_sync
	expect "a limit after it went back" "$(key=0x77 query host4 CT CCTI_Limit)" 127
}

has_mads() {
	[[ -n $(recent) ]]
}

test_shutdown_with_mads_in_flight() {
	local fault

	start_sim 100 20 2
	configure "period = 100ms" "max_outstanding_mads = 256"
	for fault in swallowed wrong-attribute none; do
		agent all fault $fault
		start_plugin
		eventually has_mads
		stop_opensm
		status_has '.state == "stopped"'
	done
}

run_tests "$@"
