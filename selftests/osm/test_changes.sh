#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Previewing a change, staging it and undoing it.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

# On a terminal, "apply" would ask.
exec </dev/null

# No test here depends on what the plugin derives.
readonly before=("table_entries = 128" "ccti_timer = 75" "ccti_increase = 2" "trigger_threshold = 4"
	"threshold = 9" "packet_size = 8" "marking_rate = 10")

# usage: fabric_with LINE...
fabric_with() {
	small_fabric
	configure "${before[@]}" "$@"
	start_plugin
	await_sync
	sim '#'
}

# usage: candidate SED_SCRIPT [LINE...]
# Writes the file "new": the live config with this edit, and more lines.
candidate() {
	sed "$1" host1/osmpowercc.conf >new
	printf '%s\n' "${@:2}" >>new
}

read_fabric() {
	local node

	for node in host{1..6}; do
		read_attribute "$node" CS
		read_attribute "$node" CT
	done
	for node in {spine,leaf}{1,2}; do
		read_attribute "$node" SS
		read_attribute "$node" SP
	done
}

test_the_diff_is_what_ibccquery_then_reads() {
	small_fabric
	agent host4 capacity 1
	configure "${before[@]}" "override { link_speed = QDR threshold = 12 }"
	start_plugin "cc_sw_cong_setting_credit_mask 0x4" "cc_ca_cong_setting_control_map 0x0013" \
		"cc_ca_cong_setting_ccti_min 4 3" "cc_sw_cong_setting_credit_starvation_return_delay 1:9"
	await_sync
	expect "the live config's diff" "$(powercc fabric diff)" "0 of 10 ports would change."
	read_fabric >old.values

	candidate '/table_entries/d; /marking_rate/d; /packet_size/d; s/= 75/= {75, 1:20}/' \
		"table_entries = 100 marking_rate = 3 packet_size = 4 credit_starvation_threshold = 2" \
		"override { description = 'host[12]' port_control = sl service_levels = 1-2 ccti_min = 1 }" \
		"override { link_speed = EDR threshold = 2 ccti_increase = 5 ccti_timer = derived }" \
		"override { description = leaf2 victim_mask = 0x0e credit_mask = 0x2 }"
	sim '#'
	powercc fabric diff new >text
	grep -Fx "SL 1 timer: 75 -> 20 on 4 CAs (host1, host3, host4 and 1 more)" text
	grep -Fx "port 4 threshold: 9 -> 2 on 2 switches (leaf1, leaf2)" text
	grep -Fx "10 of 10 ports would change." text
	powercc fabric diff --json new | jq -r '.changes[] | .ports[] as $guid |
		(.service_levels // .switch_ports // ["-"])[] as $index |
		"\($guid) \(.field) \($index) \(.old) \(.new)"' | sort >predicted
	expect "the Sets of a diff" "$(sets)" ""

	powercc fabric apply new >result
	grep -x "10 ports: 10 in sync, .*" result
	cmp new host1/osmpowercc.conf
	read_fabric | paste -d ' ' old.values - | awk '$4 "" != $8 "" { print $1, $2, $3, $4, $8 }' | sort >found
	diff predicted found
	expect "the fields that changed" "$(cut -d ' ' -f 2 found | sort -u | wc -l)" 12
	expect "the diff afterwards" "$(powercc fabric diff new)" "0 of 10 ports would change."
}

test_the_diff_of_a_dry_run_and_of_an_edited_file() {
	small_fabric
	configure "${before[@]}" "dry_run = true"
	start_plugin
	await '.passes > 0 and .summary.pending == 10'
	powercc fabric diff >text
	expect "the heading" "$(head -n 1 text)" "In a dry run, and so not set:"
	grep -Fx "  SL 0-15 timer: 0 -> 75 on 6 CAs (host1, host2, host3 and 3 more)" text
	grep -Fx "0 of 10 ports would change." text

	configure "${before[@]}"
	expect_failure 0 "has changed since it came into force" powercc fabric diff
	grep -Fx "10 of 10 ports would change." stdout
}

test_a_staged_change_touches_no_other_port() {
	fabric_with "${fast[@]}"
	cp host1/osmpowercc.conf first
	candidate 's/= 75/= 20/; s/threshold = 9/threshold = 5/'
	powercc fabric apply --only 'host[12]' --only "$(guid spine2)" new >result
	grep -Fx "3 of 10 ports would change." result
	await_pass
	expect "the ports that got a Set" "$(recent | awk '$4 == "Set" { print $2 }' | sort -u | xargs)" \
		"$(guid spine2) $(guid host1) $(guid host2)"
	expect "the timers" "$(query host2 CS CCTI_Timer), $(query host3 CS CCTI_Timer)" \
		"$(repeat 16 20), $(repeat 16 75)"
	powercc fabric status | grep -Fx "Note: a stage is out on 3 of 10 ports"
	expect_failure 1 "stage: --only needs a file without it" \
		powercc fabric apply --only host3 host1/osmpowercc.conf

	powercc fabric apply new
	status_has '.summary."in sync" == 10 and .rollout.staged == 0'
	expect "the rest" "$(query host3 CS CCTI_Timer)" "$(repeat 16 20)"

	powercc fabric apply host1/osmpowercc.conf.previous
	cmp first host1/osmpowercc.conf
	cmp new host1/osmpowercc.conf.previous
	expect "the timers after the undo" "$(query host2 CS CCTI_Timer)" "$(repeat 16 75)"
}

test_a_stage_that_was_removed_by_hand_is_over() {
	fabric_with
	candidate 's/= 75/= 20/'
	powercc fabric apply --only host2 new
	candidate '/^stage/,/}/d'
	powercc fabric apply new
	cp new second
	candidate 's/= 20/= 30/'
	powercc fabric apply new
	cmp second host1/osmpowercc.conf.previous
}

test_apply_offers_only_an_undo_that_works() {
	small_fabric
	configure "dry_run = true"
	start_plugin
	await '.passes > 0'
	printf '%s\n' "${before[@]}" >new
	powercc fabric apply new >result
	grep "^The config before was a dry run, so an undo would leave the ports as they are" result
	candidate 's/= 75/= 20/'
	powercc fabric apply new >result
	grep "^To undo it, run 'powercc fabric undo'" result
	powercc fabric apply new >result
	expect_no_match undo result
}

test_a_restore_warns_of_a_key_that_the_file_lacks() {
	fabric_with "key = 0x77"
	rm state/*/saved
	reload "key = 0x78" "other_keys = 0x77"
	await_sync
	candidate '' "restore = true"
	powercc fabric diff new 2>warnings
	expect_no_match "a restore sets a key" warnings
	candidate '/other_keys/d' "restore = true"
	expect_failure 0 "a restore sets a key that neither a standby nor this file may know" powercc fabric diff new
}

test_apply_installs_nothing_that_is_known_to_be_bad() {
	local edit message

	fabric_with "key = 0x77"
	cp host1/osmpowercc.conf first
	while IFS='|' read -r edit message; do
		candidate "$edit"
		expect_failure 1 "$message" powercc fabric apply new
		expect_failure 1 "$message" powercc fabric diff new
	done <<-'EOF'
		s/= 9/= 16/|new:5: threshold: '16' is not
		s/= 128/= 256 ccti_min = 200/|ccti_min is 200, and the table ends at 127: on 6 ports (host1,
		s/0x77/0x78/|a key that is in use is gone from the file; keep it in other_keys: on 10 ports
	EOF
	candidate 's/= 75/= 20/'
	expect_failure 1 "--only: no port matches 'hots*'" powercc fabric apply --only 'hots*' new
	expect_failure 1 "another 'apply' is at work" flock host1 "$plugin_dir/powercc" fabric apply \
		--file host1/powercc-*.json new
	echo n | expect_failure 1 "" script -qec "OSM_CACHE_DIR=host1 '$plugin_dir/powercc' fabric apply new" /dev/null
	grep -F "Apply? [y/N]" stdout

	# Its process ID is now that of another program.
	jq ".pid = $BASHPID" host1/powercc-*.json >outlived
	expect_failure 1 "does not run here" powercc fabric apply --file outlived new

	cmp first host1/osmpowercc.conf
	expect "the files" "$(echo host1/osmpowercc*)" host1/osmpowercc.conf
	expect "the Sets" "$(sets)" ""
}

test_apply_takes_back_what_the_plugin_refuses() {
	fabric_with "key = 0x77"
	# It cannot keep a new key, and so must not set it.
	mkdir "$(state_dir)/keys.new"
	cp host1/osmpowercc.conf first
	(umask 077 && echo "key = 0x76" >host1/osmpowercc.conf.previous)
	candidate 's/0x77/0x78 other_keys = 0x77/'
	expect_failure 1 "the plugin refused the file, and the old one is back" powercc fabric apply new
	grep "key: it cannot be kept in .* first" stderr
	expect "the Sets" "$(sets)" ""
	cmp first host1/osmpowercc.conf
	await '.config_error == null and (.config.edited | not)'
	expect "the way back" "$(cat host1/*.previous) $(stat -c %a host1/*.previous)" "key = 0x76 600"
}

test_apply_reports_failures_and_keeps_keys_secret() {
	fabric_with
	mv host1/osmpowercc.conf site.conf
	chmod 644 site.conf
	stop_opensm
	ln -s ../site.conf host1/osmpowercc.conf
	start_plugin
	await_sync

	agent host5 fault stuck 100 0x16
	candidate 's/= 75/= 20/' "key = 0xcafe1234cafe"
	expect_failure 1 "now failing: host5" powercc fabric apply --json new
	expect "the report" "$(jq -c '[.installed, .result.failing, (.changes[] | select(.field == "key") |
		.old, .new)]' stdout)" '[true,1,"none","set","none","set"]'
	expect "the link and the mode" "$(stat -c %F host1/osmpowercc.conf) $(stat -c %a site.conf)" \
		"symbolic link 600"
	expect "the previous file's mode" "$(stat -c %a site.conf.previous)" 600

	candidate 's/key = /key = 0xbeef5678 other_keys = /'
	powercc fabric diff new >text
	grep "^key: set -> another on 6 CAs" text
	expect_no_match -i 'cafe\|beef' text stdout host1/powercc-*.json
}

test_apply_mends_a_bad_config_and_serves_a_standby() {
	small_fabric
	configure "typo"
	start_plugin "sm_priority 5"
	await '.sweeps > 0 and .state == "disabled"'
	printf '%s\n' "${before[@]}" "${fast[@]}" >new
	expect_failure 0 "no changes can be shown" powercc fabric apply new
	await_sync

	sm=host2
	configure "${fast[@]}"
	start_plugin
	await '.state == "standby"'
	powercc fabric apply new | grep "is a standby, and has read it"
	cmp new host2/osmpowercc.conf
}

test_a_restore_after_a_restart_brings_back_every_byte() {
	local port

	# A site's own settings on some ports, and none on the others.
	small_fabric
	agent all capacity 4
	agent leaf2 forgets 1
	agent spine1 port0 1
	start_opensm
	eventually logged "SUBNET UP"
	alter leaf1 SS 0x15 0x28 0 7 3 0 0:0 99
	for port in {1..5}; do
		alter leaf1 SP "$port" 1 $((port == 2)) "$port" 6 $((100 + port))
	done
	alter host2 CS 1 0x0006 150 3 9 1
	# shellcheck disable=SC2046
	for port in 0 1 2; do
		alter host2 CT $((64 * port + 63)) "$port" $(repeat 64 "1:$((port + 5))")
	done
	alter host4 CT 2 0 0:0 1:1 2:9
	alter host5 CK 0x5555 1 0 0
	stop_opensm

	configure "${before[@]}" "other_keys = 0x5555" "dry_run = true"
	start_plugin
	await '.passes > 0'
	dump_ports >original
	expect "the lines of the dump" "$(wc -l <original)" 70
	expect "the files of a dry run" "$(echo state/*/saved)" "state/*/saved"

	# Two changes, of which the second reaches blocks that the first did not.
	reload "${before[@]}" "key = 0x77" "other_keys = 0x5555" "override { link_speed = QDR threshold = 1 }"
	await_sync
	stop_opensm
	start_plugin
	await_sync
	reload "key = 0x77" "table_entries = 256" "threshold = 9" "credit_mask = 0x2" "port_control = sl"
	await_sync
	dump_ports >changed
	expect "the ports that changed" "$(comm -13 <(sort original) <(sort changed) | cut -d ' ' -f 2 | sort -u | wc -l)" 10
	expect "the file's mode" "$(stat -c %a state/*/saved)" 600
	stop_opensm

	start_plugin
	await_sync
	printf '%s\n' "key = 0x77" "restore = true" "${fast[@]}" >new
	powercc fabric apply new >result
	grep -x "SL 1-2 timer: [0-9]* -> 150 on 1 CA (host2)" result
	grep -F "10 in sync (10 restored)" result
	dump_ports | diff original -

	stop_opensm
	sim '#'
	start_plugin
	await_sync
	expect "the Sets of a restored fabric" "$(sets)" ""
	expect_no_match 5555 <(status '.snapshots')
}

test_a_switch_that_keeps_its_elements_is_restored_by_value() {
	fabric_with "override { link_speed = QDR threshold = 1 }"
	reload "rollback = true" "override { node_type = switch restore = true }"
	await_port leaf1 "in sync" restored
	await_port host1 "in sync" "rolled back"
	expect "its ports" "$(query leaf1 SP '\(Threshold\|Cong_Parm_Marking_Rate\)')" "$(repeat 6 '0x00 0')"
}

test_no_port_changes_before_it_is_saved() {
	local saved

	small_fabric
	saved=$(state_dir)/saved
	mkdir -p "${saved%/*}"
	configure "${before[@]}" "${fast[@]}"
	echo "not JSON" >"$saved"
	start_plugin
	await_port host2 failing "cannot be saved first: $saved:1: not a port's saved settings"
	reload "restore = true" "${fast[@]}"
	await_port host2 failing "it cannot be restored"
	expect "the Sets to it" "$(sets host2)" ""

	# A write that a crash has cut short.
	printf '{"guid":"0x' >new
	mv new "$saved"
	await_port host2 "in sync" "nothing is saved for it"
	reload "${before[@]}" "${fast[@]}"
	await_sync
	expect "the saved ports" "$(jq -r .guid "$saved" | sort -u | wc -l)" 10
}

test_switches_do_not_mark_ahead_of_the_cas() {
	small_fabric
	configure "${before[@]:1}" "table_entries = 256" "ccti_min = 200"
	start_plugin
	await '.passes > 0 and .summary.failing == 6'
	await_port leaf1 pending "it does not begin to mark until the CAs react"
	expect "the Sets while no CA can react" "$(sets)" ""

	printf '%s\n' "${before[@]}" >new
	expect "a diff for the switches alone" "$(powercc fabric diff --json --only 'leaf*' new |
		jq -c '.summary | [.now, .waiting]')" "[0,4]"

	# One CA that fails holds nothing up.
	agent host6 fault stuck
	reload "${before[@]}"
	await '.summary."in sync" == 9'
	expect "the CAs set before a switch" "$(recent | awk '$5 == "0x14" && $4 == "Set" { done = 1 }
		!done && $4 == "Set" && $5 == "0x17" { print $2 }' | sort -u | wc -l)" 6

	reload "${before[@]}" "override { description = spine1 threshold = 0 }"
	await_port spine1 "in sync" "it never marks"
}

run_tests "$@"
