#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What users stored with earlier releases still opens: the plugin's configs, options and state.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/released/lib.sh
source "$top/selftests/released/lib.sh"

readonly sample_key=0x1122334455667788

# The fabric that the config is for, and the config where the plugin looks by default.
released_fabric() {
	start_sim 9 5 2
	install -D -m 600 "$samples/osmpowercc.conf" host1/osmpowercc.conf
}

# usage: read_back NODE OPERATION FIELD...
read_back() {
	local field values

	for field in "${@:3}"; do
		values=$(query "$1" "$2" "$field")
		[[ $values ]] || fail "$1 has no $field"
		echo "$1 $2 $field $values"
	done
}

# usage: log_reads NODE LEAST
log_reads() {
	local guid reads

	guid=$(guid "$1") && reads=$(count_matches "$guid [0-9]* Get 0x13 " journal) && ((reads >= $2))
}

test_released_config_programs_the_same_values() {
	local key=$sample_key node small large

	# Two ports begin with one of other_keys each.
	released_fabric
	start_opensm
	eventually logged "SUBNET UP"
	key=0 alter host2 CK 0xaaaa 1 0 0
	key=0 alter host7 CK 0xbbbb 1 0 0
	stop_opensm

	start_plugin
	await '.passes > 0 and .summary."in sync" == 10'
	{
		status '.ports[] | "\(.description) \(.state), keyed \(.keyed)"'
		for node in host1 host2 host3; do
			read_back $node CK CC_Key CC_KeyProtectBit CC_KeyLeasePeriod
			read_back $node CS Port_Control Control_Map CCTI_Increase Trigger_Threshold CCTI_Min
			read_back $node CT CCTI_Limit
		done
		read_back host1 CS CCTI_Timer
		read_back host3 CS CCTI_Timer
		read_back host2 CT CCT_Shift CCT_Multiplier
		read_back host3 CT CCT_Shift CCT_Multiplier
		read_back leaf1 SS Victim_Mask Credit_Mask Threshold Packet_Size CS_Threshold \
			CS_ReturnDelay Marking_Rate
		read_back leaf1 SP Threshold Cong_Parm_Marking_Rate
		read_back spine1 SS Victim_Mask Credit_Mask Packet_Size
		key=0 read_back host7 CK CC_Key
	} >osmpowercc.values
	expect_released osmpowercc.values

	small=$(status 'port("spine1").plan.threshold')
	large=$(status 'port("spine2").plan.threshold')
	expect_between "the threshold for the larger buffer" "$large" $((small + 1)) 15

	# At the default periods, either would take longer than the test waits.
	await '.passes > 3'
	eventually log_reads leaf1 10
}

has_mads() {
	local gets

	gets=$(count_matches ' Get ' journal) && ((gets >= $1))
}

test_released_config_bounds_the_mads() {
	released_fabric
	agent all fault swallowed
	start_plugin "transaction_timeout 50" "transaction_retries 1"
	eventually has_mads 9
	expect "the ports that the first nine MADs went to" \
		"$(awk '$4 == "Get" && count++ < 9 { print $2 }' journal | sort -u | wc -l)" 3
}

test_released_plugin_options() {
	local options

	released_fabric
	mv host1/osmpowercc.conf site.conf
	for options in "--powercc-config site.conf --powercc-status=host1/powercc-a.json" \
		"--powercc-status host1/powercc-b.json --powercc-config=site.conf"; do
		start_plugin "event_plugin_options $options"
		await '.passes > 0 and port("leaf1").plan.marking_rate == 21'
		expect "the status file" "$(echo host1/*.json)" "$(grep -o 'host1/[^ ]*' <<<"$options")"
		stop_opensm
	done
}

test_released_saved_settings_are_restored() {
	local old

	small_fabric
	old=host1/powercc-$(guid host1).saved
	install -D -m 600 "$released/f8a0f9c/ports.saved" "$old"
	configure "key = 0x77" "other_keys = 0x5555"
	start_plugin
	await_sync
	expect "the files in the cache" "$(find host1 -name '*.saved')" ""
	cmp -n "$(stat -c %s "$released/f8a0f9c/ports.saved")" "$released/f8a0f9c/ports.saved" state/*/saved

	apply_lines "key = 0x77" "other_keys = 0x5555" "restore = true"
	expect "a switch" "$(query leaf1 SS '\(Threshold\|Marking_Rate\)')" "0x07 99"
	expect "a CA" "$(query host2 CS CCTI_Timer)" "0 150 150 $(repeat 13 0)"
	expect "a table" "$(query host4 CT CCT_Multiplier)" "0 1 9"
	expect "a key" "$(key=0x5555 query host5 CK CC_Key)" 0x0000000000005555

	# After a downgrade and a second upgrade, the first file is the one with the originals.
	stop_opensm
	cp state/*/saved first
	echo later >"$old"
	start_plugin
	await '.passes > 0 and (.notes | any(contains("is not used, because there is")))'
	cmp first state/*/saved
}

test_released_stage_and_status() {
	small_fabric
	install -D -m 600 "$released/f8a0f9c/staged.conf" host1/osmpowercc.conf
	powercc fabric status --file "$released/f8a0f9c/status.json" | grep "^10 ports: 7 in sync, 3 pending"
	powercc fabric diff --file "$released/f8a0f9c/status.json" host1/osmpowercc.conf |
		grep "of 10 ports would change"

	start_plugin
	await '.passes > 0 and .rollout.staged == 1 and .rollout.dry_run == 9'
	expect "the ports that got a Set" "$(awk '$4 == "Set" { print $2 }' journal | sort -u)" "$(guid leaf1)"
}

run_tests "$@"
