#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The plugin within OpenSM: its config, its states and its shutdown.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

expect_no_mads() {
	expect "the MADs" "$(recent | count_matches " $(lid "${sm:-host1}") [GS]et ")" 0
}

# A standby neither sets anything, nor reads a log and so clears it.
expect_only_checks() {
	expect "the other MADs" "$(recent | count_matches -E " $(lid "${sm:-host1}") (Set|Get 0x13) ")" 0
}

# usage: has_mads [OUTCOME]
has_mads() {
	recent | grep -F " ${1:-}" >/dev/null
}

test_a_bad_config_at_the_start() {
	small_fabric
	configure "# The site's settings" "" "threshold = 16"
	start_plugin
	await '.sweeps > 0 and .state == "disabled"'
	logged "powercc: host1/osmpowercc.conf:3: threshold: '16' is not a whole number from 0 to 15"
	expect "the status" "$(powercc fabric status)" \
		"Plugin: disabled; there is no good config, so the fabric is left untouched
Config error: host1/osmpowercc.conf:3: threshold: '16' is not a whole number from 0 to 15"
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
	expect "the settings" "$(query leaf1 SS '\(Threshold\|Marking_Rate\)')" "0x06 87"
}

test_the_default_config_may_be_added_later_but_not_removed() {
	small_fabric
	start_plugin
	await_sync
	expect "the notes" "$(status .notes)" '["no config: there is no host1/osmpowercc.conf"]'
	reload "rollback = true"
	powercc fabric status | grep "10 in sync (10 rolled back)"

	rm host1/osmpowercc.conf
	sweep
	status_has '.config_error | contains("No such file")'
	expect "the threshold" "$(query leaf1 SS Threshold)" 0x00
}

test_notes_on_a_valid_config() {
	small_fabric
	configure "dry_run = true" "other_keys = 0x5" "override { guid = 0xdead ignore = true }" \
		"override { node_type = switch link_speed = QDR threshold = 1 }" \
		"override {" "description = 'host5 host6' ignore = true }"
	chmod 644 host1/osmpowercc.conf
	start_plugin "cc_ca_cong_setting_ccti_timer 2 150" "cc_sw_cong_setting_threshold 9"
	await '.passes > 0'
	sweep
	cat >notes <<-'EOF'
		the config is host1/osmpowercc.conf
		taken from the cc_* options: ccti_timer, ccti_increase, trigger_threshold, ccti_min, threshold
		this is a dry run
		no port matches the override in line 3, 6
		ccti_increase or ccti_timer is 0 on SL 2
		the config holds a key, and anyone may read it
	EOF
	powercc fabric status | sed -n 's/^Note: //p' | diff notes -
	sed -n 's/.*powercc: //p' host1/log | grep -Fxf notes | diff notes -
}

# OpenSM's receiver thread logs a timeout after it has taken the request from its table, and
# before it tells the plugin.
test_a_log_that_blocks() {
	local pipe

	small_fabric
	mkfifo pipe
	exec {pipe}<>pipe
	configure "period = 200ms" "log_period = 0"
	start_plugin "log_file $PWD/pipe"
	await_sync
	dd if=/dev/zero of=pipe bs=1 oflag=nonblock status=none 2>/dev/null || true

	agent host2 fault lost
	eventually has_mads lost
	agent host2 fault swallowed
	# Wait until the retry, whose request may reuse the first one's memory address.
	sleep 2
	cat <&"$pipe" >drained &
	await_port host2 failing
	agent host2 fault none
	await_sync
	stop_opensm
	# OpenSM logs this for a request that was left in its table.
	expect_no_match -a 'ERR 5401' drained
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
		--config x|--config is not --powercc-config or
		--powercc-config=missing|missing: No such file or directory
		--powercc-config console|console: not a regular file
	EOF
	expect_no_mads
}

test_the_files_can_be_elsewhere() {
	small_fabric
	echo "threshold = 2" >site
	start_opensm "event_plugin_name osmpowercc other" \
		"event_plugin_options --other --powercc-status out/status.json --powercc-config site --x"
	eventually logged "cannot write out/status.json: No such file or directory"
	eventually logged "10 ports in sync"
	expect "the threshold" "$(query leaf1 SS Threshold)" 0x02
	mkdir out
	stop_opensm
	expect "the state" "$(powercc fabric status --file out/status.json --json | jq -r .state)" stopped
	expect "the files" "$(ls out)" status.json
	expect "the lines about it" "$(grep -c 'cannot write' host1/log)" 1
}

test_the_status_replaces_no_other_file() {
	local text

	small_fabric
	for text in "key = 0x77" ""; do
		mkdir -p host1
		printf %s "$text" | tee before >host1/osmpowercc.conf
		start_plugin "event_plugin_options --powercc-status $PWD/host1/../host1/osmpowercc.conf"
		await '.sweeps > 0 and (.config_error | contains("--powercc-status names the config"))'
		stop_opensm
		cmp before host1/osmpowercc.conf
	done
	expect_no_mads

	echo '{"version":1,"precious":true}' | tee before other.new >other
	start_plugin "event_plugin_options --powercc-status other"
	eventually logged "cannot write other: it exists, and is not a status file"
	cmp before other
	rm other
	stop_opensm
	logged "cannot write other.new: it exists"
	cmp before other.new
}

test_a_config_that_fits_no_ca_is_refused() {
	small_fabric
	configure "table_entries = 128" "ccti_min = 200"
	start_plugin
	await '.sweeps > 0 and (.config_error | contains(":2: ccti_min is 200, and the table ends at 127"))'
	expect_no_mads

	reload "rtt = 10ms"
	powercc fabric status | grep "Note: line 1: rtt = 10ms is far from any real fabric's"
}

test_opensms_own_manager_wins() {
	small_fabric
	start_plugin "congestion_control TRUE"
	await '.sweeps > 0 and .state == "disabled"'
	logged "powercc: OpenSM's own manager is on"
	expect "the Gets, which it never sends" "$(count_matches ' Get ' journal)" 0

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
	await_pass
	expect_only_checks
	stop_opensm

	# This one takes over, while the old master has MADs in flight. It is a standby first: an
	# OpenSM that gets a handover within milliseconds of its start may never sweep.
	sm=host5
	configure "${fast[@]}" "key = 0x77"
	start_plugin "sm_priority 3"
	await '.state == "standby"'
	sm=host1 await_pass
	agent host6 fault swallowed
	sed -i 's/sm_priority 5/sm_priority 2/' host1/opensm.conf
	sm=host1 signal_opensm HUP
	sm=host1 await '.state == "standby"'
	agent host6 fault none
	# On a busy machine, its first sweep as master may end without bringing the subnet up.
	await '.state != "standby"'
	signal_opensm HUP
	await_sync
	await_pass
	sm=host1 expect_only_checks
	expect "the new master's Sets" "$(grep " $(lid host5) Set " journal | cut -d ' ' -f 5 | sort -u)" 0x01
	expect "the trap's LID" "$(key=0x77 query leaf1 CP TrapLID)" "$(lid host5)"

	stop_opensm
	sm=host1
	await_sync
	agent host4 reset
	await_pass
	expect "a limit under the first master again" "$(key=0x77 query host4 CT CCTI_Limit)" 127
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
