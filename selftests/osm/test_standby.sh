#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Standbys, takeovers and other managers.
# shellcheck disable=SC2119

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

# On a terminal, "apply" would ask.
exec </dev/null

start_standby() {
	start_plugin "sm_priority 5" "sminfo_polling_timeout 200"
	await '.state == "standby" and .passes > 0'
}

# usage: master_and_standby LINE...
# Both have this config. It leaves $sm at the standby, host5.
master_and_standby() {
	small_fabric
	configure "$@"
	start_plugin "sm_priority 10"
	await_sync
	sm=host5
	configure "$@"
	start_standby
}

await_takeover() {
	await '.state == "active" and .passes > 0 and (.sweep_pending | not)'
}

take_over() {
	sm=host1 kill_opensm
	await_takeover
}

test_alerts_and_dashboard_name_only_fabric_metrics_that_exist() {
	small_fabric
	start_plugin
	await_sync
	powercc metrics | grep -oP '^# TYPE \Kpowercc_fabric_\w+' | sort -u >printed
	grep -ohP '\bpowercc_fabric_\w+' "$top"/dist/powercc-{alerts.yml,dashboard.json} | sort -u >named
	expect_between "the metrics named" "$(wc -l <named)" 8 100
	expect "those that are not printed" "$(comm -13 printed named | xargs)" ""
}

test_a_standby_shows_where_its_config_differs() {
	master_and_standby "threshold = 3" "key = 0x77"
	powercc fabric diff --exit-code
	expect "the metrics" "$(metric differing_ports) $(metric master)" "0 1"
	powercc metrics | grep "^powercc_fabric_master{.*master=\"$(guid host1)\""

	sm=host1 apply_lines "threshold = 9" "key = 0x77"
	sim '#'
	expect_failure 3 "" powercc fabric diff --exit-code
	grep "^threshold: 9 -> 3 on 4 switches" stdout
	grep -Fx "4 of 10 ports would change if this standby were master." stdout
	await_port leaf1 pending "this standby's config differs in SwitchCongestionSetting"
	powercc fabric status | grep "^Note: 4 of 10 ports are not known to be as this standby's config asks"
	expect "the metric" "$(metric differing_ports)" 4

	powercc fabric apply lines.conf
	expect "the metric afterwards" "$(metric differing_ports)" 0
	expect "the standby's Sets" "$(sets)" ""
}

test_a_takeover_reverts_nothing() {
	master_and_standby "${fast[@]}" "ccti_timer = 75" "threshold = 3"
	printf '%s\n' "${fast[@]}" "ccti_timer = 20" "threshold = 9" >new
	sm=host1 powercc fabric apply --only leaf1 --only 'host[23]' new
	take_over
	await_pass
	expect "the Sets" "$(sets)" ""
	await_port leaf1 pending "kept since the takeover"
	logged "powercc: 3 of 10 ports differ from the config, and are kept since the takeover"
	expect "the metric" "$(metric kept_ports)" 3

	# Nor does a SIGHUP for OpenSM's own files, a restart, or a stage on other ports.
	sweep
	kill_opensm
	start_plugin
	await_takeover
	expect "the preview of a stage" "$(powercc fabric apply --json --only host4 new | jq .summary.now)" 1
	expect "the Sets since" "$(sets)" 0x16/0

	agent host2 reset
	await_port host2 "in sync"
	expect "a host that has restarted" "$(query host2 CS CCTI_Timer)" "$(repeat 16 75)"

	powercc fabric apply host5/osmpowercc.conf.previous | grep "^threshold: 9 -> 3 on 1 switch"
	await_sync
	eventually test ! -e "$(state_dir)/takeover"
}

test_a_stage_of_the_same_config_releases_only_its_ports() {
	master_and_standby "threshold = 3"
	sm=host1 apply_lines "threshold = 9"
	take_over
	cp host5/osmpowercc.conf own

	powercc fabric apply --only leaf1 own
	expect "the staged switch" "$(query leaf1 SS Threshold)" 0x03
	expect "the kept ports" "$(status .rollout.kept)" 3
	powercc fabric apply --only leaf2 own
	expect "the kept ports after a second stage" "$(status .rollout.kept)" 2
	expect "another switch" "$(query spine1 SS Threshold)" 0x09

	powercc fabric apply own
	await_sync
}

test_a_master_that_returns_reverts_nothing() {
	master_and_standby "threshold = 3"
	take_over
	expect "the kept ports" "$(status .rollout.kept)" 0
	apply_lines "rollback = true"

	# It is a standby first: an OpenSM that gets a handover right at its start may never sweep.
	sm=host1
	sim '#'
	start_plugin "sm_priority 3"
	await '.state == "standby"'
	sed -i 's/sm_priority 5/sm_priority 2/' host5/opensm.conf
	sm=host5 signal_opensm HUP
	# On a busy machine, its first sweep as master may end without bringing the subnet up.
	await '.state != "standby"'
	signal_opensm HUP
	await_takeover
	expect "the kept ports after the handover" "$(status .rollout.kept)" 10
	expect "the Sets" "$(sets)" ""
}

test_a_takeover_keeps_a_restore() {
	master_and_standby "${fast[@]}"
	sm=host1 apply_lines "restore = true"
	await '.rollout.differing == 10'
	take_over
	await_pass
	expect "the Sets" "$(sets)" ""

	expect_failure 1 "there is nothing to restore" apply_lines "restore = true"
	cp "$(sm=host1 state_dir)/saved" "$(state_dir)"
	apply_lines "restore = true" | grep -F "10 in sync (10 restored)"
}

test_a_takeover_repairs_what_the_outage_did() {
	master_and_standby "period = 1000s" "log_period = 0"
	sm=host1 signal_opensm STOP
	agent host4 reset
	sim 'Unlink "host2"'
	take_over
	await_sync
	expect "the victim mask" "$(query leaf1 SS Victim_Mask)" "$(printf %064x 0x28)"
}

test_a_stage_can_be_copied_to_a_standby() {
	master_and_standby "threshold = 3"
	echo "threshold = 9" >new
	sm=host1 powercc fabric apply --only leaf1 new
	powercc fabric apply host1/osmpowercc.conf
	take_over
	expect "the counts" "$(status '.rollout | [.staged, .kept]')" "[1,0]"
	expect "the Sets" "$(sets)" ""
}

test_a_master_without_the_plugin() {
	small_fabric
	sm=host5 start_opensm "sm_priority 14"
	sm=host5 eventually logged "SUBNET UP"
	configure "dry_run = true"
	start_standby
	expect_failure 3 "apply it on the master, which needs the plugin too ($(guid host5))" apply_lines "rtt = 8us"
	powercc metrics | grep -Fx "powercc_fabric_master{sm=\"$(guid host1)\",state=\"standby\",master=\"$(guid host5)\"} 1"

	# No port has settings that a takeover could revert.
	sm=host5 stop_opensm
	await_sync
}

test_a_second_manager_is_counted() {
	small_fabric
	configure "${fast[@]}"
	start_plugin
	await_sync
	agent host4 reset
	await 'port("host4").updates == 2'
	reload "${fast[@]}" "ccti_timer = 7"
	expect "the plugin's own changes" "$(metric overwrites_total) $(metric other_manager)" "0 0"

	alter host2 CS 0 0x8 1 1 1 1
	await 'port("host2").overwrites == 1 and (.notes | any(contains("another manager has overwritten")))'
	expect "the metric" "$(metric overwrites_total)" 1

	echo "congestion_control TRUE" >>host1/opensm.conf
	signal_opensm HUP
	await '.state == "disabled"'
	expect "OpenSM's own manager" "$(metric other_manager)" 1
}

run_tests "$@"
