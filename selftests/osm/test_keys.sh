#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The CC_Key, and rolling back.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

readonly old=0x1badc0de5ec2e701 new=0x2feedface5ec2e72
readonly nodes=(spine1 spine2 leaf1 leaf2 host{1..6})

# usage: expect_key KEY [NODE...]
expect_key() {
	local node wanted=$1

	shift
	for node in "${@:-${nodes[@]}}"; do
		expect "$node's key" "$(key=$wanted query "$node" CK CC_Key)" "$wanted"
	done
}

keyed_fabric() {
	small_fabric
	configure "${fast[@]}" "key = $old" "$@"
	start_plugin
	await_sync
}

# Each OpenSM has a log and a status file, and neither shows a key.
after_test() {
	local host

	for host in "$scratch"/host*; do
		expect_no_match -iE "${old#0x}|${new#0x}|$((old))|$((new))" "$host"/{log,*.json}
	done
}

test_the_key_is_set_and_protects() {
	keyed_fabric
	expect_key $old
	expect "the protection" "$(key=$old query host2 CK 'CC_Key[PL][A-Za-z]*')" "1 300"

	sim '#'
	key=$new expect_failure 255 "" alter host2 CS 0 1 1 1 1 1
	grep "ca congestion setting config failed" stdout
	await 'port("host2").key_violations | .count > 0 and .notices > 0'
	expect "the notice" "$(status 'port("host2").key_violations |
		[.last_lid, .last_method, .last_attribute]')" "[$(lid host3),\"Set\",\"CACongestionSetting\"]"
	powercc fabric status | grep "host2 .*; keyed; key violations: [1-9]"
	eventually logged "CC_Key violations: [0-9]*, the last from LID $(lid host3)"
	eventually grep -q "$(guid host2) $(lid host1) Repress 0x02 0 ok" journal
	expect "the Sets" "$(sets)" ""
}

test_rotation() {
	keyed_fabric
	agent host4 hide_key 1
	reload "${fast[@]}" "key = $new" "other_keys = {$old}"
	await_sync
	expect_key $new

	reload "${fast[@]}" "key = $new"
	await '.config_error == null and .summary."in sync" == 10'
}

test_a_lost_reply_to_the_new_key() {
	keyed_fabric
	agent all fault reply-lost 100 0x12 2
	reload "${fast[@]}" "key = $new" "other_keys = {$old}"
	await_sync
	expect "the Sets" "$(sets)" "$(repeat 10 '0x12\/0')"
	expect "the lines about failing ports" "$(count_matches 'first to fail' host1/log)" 0
	expect_key $new
}

test_a_key_in_use_cannot_be_dropped() {
	keyed_fabric
	reload "${fast[@]}" "key = $new"
	await '.config_error | contains("keep it in other_keys; the last good config stays in force")'
	await_sync
	expect_key $old

	reload "${fast[@]}" "key = $new" "other_keys = $old" "override { description = host2 ignore = true }"
	reload "${fast[@]}" "key = $new"
	await '.config_error | contains("host2 still holds")'
}

test_a_port_that_was_down_during_a_rotation() {
	keyed_fabric "key_lease = 0"
	sim 'Unlink "host5"'
	await '.ports | length == 9'
	reload "${fast[@]}" "key = $new" "other_keys = $old"
	reload "${fast[@]}" "key = $new"
	sim 'ReLink "host5"'
	await '.summary."in sync" == 10'
	expect_key $new
}

test_a_standby_learns_the_keys_in_its_file() {
	keyed_fabric "key_lease = 0"
	sm=host5
	configure "${fast[@]}" "key = $old" "key_lease = 0"
	start_plugin "sminfo_polling_timeout 200"
	await '.state == "standby"'
	configure "${fast[@]}" "key = $old" "other_key = $new"
	eventually logged "conf:4: no such option 'other_key'"
	await '.config_error'
	configure "${fast[@]}" "key = $old" "other_keys = $new" "key_lease = 0"
	await '.config_error == null and .config.edited'
	configure "typo"
	await '.config_error'

	sm=host1 reload "${fast[@]}" "key = $new" "other_keys = $old" "key_lease = 0"
	sm=host1 stop_opensm
	await '.state == "active" and .rollout.kept == 10'
	expect_key $new
	apply_lines "${fast[@]}" "key = $new" "key_lease = 0"
	await_sync
}

# Leaves three hosts with the old key, and the rest with the new one.
rotate_half_way() {
	local host

	for host in host2 host4 host6; do
		agent $host fault swallowed
	done
	configure "${fast[@]}" "key = $new" "other_keys = {$old}"
	signal_opensm HUP
	eventually grep -q "$(guid host5) [0-9]* Set 0x12 0 ok ${new#0x}" journal
	kill_opensm
	agent all fault none
	expect_key $old host2 host4 host6
	expect_key $new host5
}

test_killed_half_way() {
	keyed_fabric "key_lease = 0"
	agent host4 hide_key 1
	rotate_half_way
	start_plugin
	await_sync
	expect_key $new
}

test_a_standby_finishes_the_rotation() {
	keyed_fabric "key_lease = 0"
	sm=host5 configure "${fast[@]}" "key = $new" "other_keys = {$old}"
	sm=host5 start_plugin "sminfo_polling_timeout 200"
	sm=host5 await '.state == "standby"'
	rotate_half_way
	sm=host5
	await '.state == "active" and .rollout.kept == 3 and .summary."in sync" == 7'
	powercc fabric apply --yes host5/osmpowercc.conf
	expect_key $new
}

test_a_standby_without_the_key_waits_for_the_lease() {
	keyed_fabric "key_lease = 1s"
	sm=host5 configure "${fast[@]}" "key = $new"
	sm=host5 start_plugin "sminfo_polling_timeout 200"
	sm=host5 await '.state == "standby"'
	sm=host5 await '.rollout.differing == 10'
	stop_opensm
	sm=host5
	await '.state == "active" and .rollout.kept == 10'
	powercc fabric apply --yes host5/osmpowercc.conf
	expect_key $new
	expect_between "its tries with the wrong key" "$(grep -c " $(lid host5) Get 0x01 0 violation" journal)" 30 1000
}

test_a_wrong_key_delays_no_other_port() {
	small_fabric
	start_opensm
	eventually logged "SUBNET UP"
	alter host2 CK $old 1 0 0
	alter host4 CK $old 0 0 0
	alter host5 CK $new 1 0 0
	stop_opensm

	sim '#'
	configure "${fast[@]}"
	start_plugin "cc_key $new"
	await_port host2 failing "has another CC_Key"
	await_port host4 failing "it has a CC_Key that the config does not name"
	expect "the ports in sync" "$(status '.summary."in sync"')" 8
	expect "the Sets to those two" "$(sets host2)$(sets host4)" ""
	expect "the Sets under OpenSM's cc_key" "$(sets host5)" "0x16/0 0x17/0 0x17/1"

	reload "${fast[@]}" "other_keys = $old"
	await_sync
	expect_key $old host2 host4
}

test_an_undo_keeps_the_key() {
	small_fabric
	configure "${fast[@]}" "key_lease = 0"
	start_plugin
	await_sync
	apply_lines "${fast[@]}" "key_lease = 0" "key = $old"
	expect_failure 0 "a key stays that the file does not name" powercc fabric undo --yes
	kill_opensm
	start_plugin
	await_sync
	expect_key $old
	powercc fabric status | grep "Note: ports have a key that the config does not name"
	expect "the changes of a second undo" "$(powercc fabric undo --json | jq -c .changes)" "[]"

	apply_lines "${fast[@]}" "key_lease = 0" "key = $new" "other_keys = $old"
	powercc fabric undo --yes
	expect_key $old
	powercc fabric history --json | tee text | grep -F "key = 0x... other_keys = 0x..."
	expect_no_match -iE "${old#0x}|${new#0x}" text
	expect "the files that others can read" "$(find state -type f -perm /077)" ""
}

test_killed_half_way_and_the_old_file_is_put_back() {
	keyed_fabric "key_lease = 0"
	cp host1/osmpowercc.conf first
	rotate_half_way
	cp first host1/osmpowercc.conf
	start_plugin
	await_sync
	expect_key $old
}

test_rollback() {
	local zero=0x0000000000000000

	keyed_fabric "ccti_min = 3" "credit_mask = 0x6" "credit_starvation_threshold = 2" "port_control = sl" \
		"override { link_speed = QDR threshold = 15 }"
	reload "${fast[@]}" "key = $old" "rollback = true"
	await '[.ports[] | select(.state == "in sync" and .reason == "rolled back")] | length == 10'
	expect_key $zero
	expect "the protection" "$(query host2 CK 'CC_Key[PL][A-Za-z]*')" "0 0"
	expect "the trap's LID" "$(query host2 CP TrapLID)" 0
	expect "a CA's entries" "$(query host2 CS 'CCTI_[A-Za-z]*')" "$(repeat 48 0)"
	expect "its table" "$(query host2 CT CCT_Multiplier)" "$(repeat 64 0)"
	expect "a switch's thresholds" "$(query leaf1 SS '[CS_]*Threshold')" "0x00 0x00"
	expect "its ports' thresholds" "$(query leaf1 SP Threshold)" "$(repeat 6 0x00)"
	expect "its masks" "$(query leaf1 SS '[A-Za-z]*_Mask' | tr -d '0 ')" ""

	# A fabric that was never programmed is rolled back already.
	agent all reset
	reload "${fast[@]}" "rollback = true"
	await_pass
	await '.config_error == null'
	expect "the Sets" "$(sets)" ""
}

run_tests "$@"
