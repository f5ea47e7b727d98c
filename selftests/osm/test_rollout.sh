#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Only an intended change reaches the fabric, and the ways back lead where they say.
# shellcheck disable=SC2119

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

# On a terminal, "apply" would ask.
exec </dev/null

readonly live=host1/osmpowercc.conf

# usage: fabric_with LINE...
fabric_with() {
	small_fabric
	configure "$@"
	start_plugin
	await_sync
	sim '#'
}

# Of spine1, leaf1 and leaf2.
thresholds() {
	echo $(($(query spine1 SS Threshold))) $(($(query leaf1 SS Threshold))) $(($(query leaf2 SS Threshold)))
}

flap() {
	sim 'Unlink "host6"'
	await '.ports | length == 9'
	sim 'ReLink "host6"'
	await '.summary."in sync" == 10'
}

test_a_link_flap_applies_no_edit() {
	fabric_with "threshold = 3"
	echo "threshold = 1" >$live
	flap
	await ".notes | any(startswith(\"$live has been edited; it is not in force until\"))"
	expect "the metric" "$(metric config_edited)" 1
	expect "the thresholds" "$(thresholds)" "3 3 3"

	# Nor an edit that has emptied the file.
	: >$live
	flap
	expect "the thresholds" "$(thresholds)" "3 3 3"

	reload "threshold = 12"
	expect "the thresholds after a SIGHUP" "$(thresholds)" "12 12 12"
	status_has '.config.edited | not'
}

test_a_restart_with_a_bad_file_keeps_the_last_config() {
	fabric_with "threshold = 3"
	kill_opensm
	echo "threshold = " >$live
	agent leaf1 reset
	start_plugin
	await_sync
	await '.config_error | contains("the last good config stays in force")'
	expect "the thresholds" "$(thresholds)" "3 3 3"
}

# usage: start_rail HOST
# As Debian starts one OpenSM for each port: with one opensm.conf and one cache directory.
start_rail() {
	mkdir -p "$1"
	rm -f "cache/powercc-$(guid "$1").json"
	ln -sf "../cache/powercc-$(guid "$1").json" "$1"
	SIM_HOST=$1 OSM_CACHE_DIR=cache LD_LIBRARY_PATH=$plugin_dir LD_PRELOAD="$sm_preload $umad2sim" \
		"$top/build/opensm/opensm" -F etc/opensm.conf -f "$PWD/$1/log" >"$1/output" 2>&1 &
	sm_pids[$1]=$!
	sm=$1 await_sync
}

rail_thresholds() {
	echo $(($(client=host3 query leaf1 SS Threshold))) $(($(client=host7 query leaf2 SS Threshold)))
}

test_two_opensms_on_one_host_keep_their_changes_apart() {
	# Two leaves with no cable between them. host1 and host5 stand for the two ports of one host.
	"$top/selftests/osm/fat-tree" 8 4 1 | awk -v RS= -v ORS='\n\n' '!/Switch [0-9]+ "spine1"/' |
		grep -v '"spine1"' >net
	start_sim 8
	mkdir etc cache
	printf '%s\n' "event_plugin_name osmpowercc" "dump_files_dir $PWD/cache" >etc/opensm.conf
	echo "threshold = 3" >etc/osmpowercc.conf
	start_rail host1
	start_rail host5

	apply_lines "threshold = 5" | grep -Fx "Installed as $PWD/etc/osmpowercc.conf.$(guid host1)."
	sm=host5 sweep
	expect "the thresholds" "$(rail_thresholds)" "5 3"

	# Even while the second is stopped.
	sm=host5 stop_opensm
	echo "threshold = 7" >new
	powercc fabric apply --only leaf1 new
	agent host6 reset
	start_rail host5
	expect "the thresholds in a stage" "$(rail_thresholds)" "7 3"
	expect "the second's stage" "$(sm=host5 status '.rollout | [.staged, .dry_run]')" "[0,0]"

	sm=host5 apply_lines "threshold = 9"
	stop_opensm
	start_rail host1
	powercc fabric undo
	expect "the thresholds after an undo" "$(rail_thresholds)" "5 9"
	expect "the shared file" "$(<etc/osmpowercc.conf)" "threshold = 3"
}

test_an_opensm_shares_again_where_there_is_no_shared_file() {
	local own

	own=$live.$(guid host1)
	small_fabric
	start_plugin
	await_sync
	echo "threshold = 5" >"$own"
	sweep
	expect "the thresholds" "$(thresholds)" "5 5 5"
	logged "the config is .*$own"

	rm "$own"
	sweep
	expect "the thresholds without the file" "$(thresholds)" "13 13 13"
}

test_stages_add_up() {
	fabric_with "threshold = 3"
	echo "threshold = 7" >seven
	printf 'threshold = 9\r# Old line ends.\rpacket_size = 4' >nine
	powercc fabric apply --only leaf1 seven
	powercc fabric apply --only leaf2 seven | grep -F "With any earlier stage, 2 would be staged."
	expect "the stages of one file" "$(grep -c "stage = " $live)" 1
	powercc fabric apply --only spine1 nine
	expect "three stages" "$(thresholds)" "9 7 7"
	powercc fabric apply --only leaf2 $live.previous
	expect "one taken back" "$(thresholds)" "9 7 3"

	# The file alone tells it all.
	kill_opensm
	rm -r state
	agent all reset
	start_plugin
	await_sync
	expect "after a restart" "$(thresholds) $(query spine1 SS Packet_Size)" "9 7 3 4"

	powercc fabric apply --only 'leaf*' --only spine1 $live.previous
	cmp $live $live.previous
	expect "all taken back" "$(thresholds) $(metric staged_ports)" "3 3 3 0"
}

test_stages_have_a_limit() {
	local node

	fabric_with
	for node in host{1..6} spine{1,2}; do
		echo "# For $node" >new
		powercc fabric apply --only "$node" new
	done
	echo "threshold = 1" >new
	expect_failure 1 "more than 8 stages with different configs" powercc fabric apply --only leaf1 new
	powercc fabric apply --only '*' new
}

test_ports_outside_a_stage_are_repaired() {
	fabric_with "${fast[@]}" "ccti_timer = 75"
	printf '%s\n' "${fast[@]}" "ccti_timer = 20" >new
	powercc fabric apply --only host2 new
	agent host4 reset
	await 'port("host4").updates == 2'
	expect "its timers" "$(query host4 CS CCTI_Timer)" "$(repeat 16 75)"
	expect "the metrics" "$(metric staged_ports) $(metric dry_run_ports)" "1 0"

	# A stage that is written in the file.
	printf '%s\n' "${fast[@]}" "ccti_timer = 30" "stage = $(guid host3)" >new
	powercc fabric apply new
	agent all reset
	await_pass
	await_sync
	expect "the timers" "$(for node in host{2..4}; do query "$node" CS CCTI_Timer | cut -d ' ' -f 1; done | xargs)" \
		"20 30 75"
}

test_undo_goes_to_what_was_in_force() {
	fabric_with "threshold = 3"
	expect_failure 1 "the history has no earlier config" powercc fabric undo
	apply_lines "threshold = 4"
	sed -i 's/4/9/' $live
	powercc fabric apply $live
	powercc fabric apply $live.previous | grep "^threshold: 9 -> 4 on 4 switches"

	reload "threshold = 5"
	echo "threshold = 6" >$live
	expect_failure 0 "was not in force; it is kept as" powercc fabric undo
	expect "the thresholds" "$(thresholds)" "4 4 4"
	expect "the edit" "$(<$live.edited)" "threshold = 6"
	powercc fabric undo
	expect "the thresholds after a second undo" "$(thresholds)" "5 5 5"
}

test_the_history_is_short_and_has_the_times() {
	local start threshold time

	start=$(date +%s)
	fabric_with
	for threshold in {1..10} 10; do
		apply_lines "# A comment" "threshold = $threshold"
	done
	powercc fabric history --json >json
	expect "the configs" "$(jq -r '[.configs[] | "\(.number):\(.settings[12:])"] | join(" ")' json)" \
		"2:1 3:2 4:3 5:4 6:5 7:6 8:7 9:8 10:9 11:10"
	expect "the one in force" "$(jq '.configs[] | select(.in_force).number' json)" 11
	time=$(jq -r '.configs[0].time' json)
	expect_between "the first one's time" "$(date -d "$time" +%s)" "$start - 1" "$(date +%s)"
	powercc fabric history | grep -E '^4.conf +[-0-9T:+]+ +all  threshold = 3$'
	expect "the files" "$(find state -name '*.conf' | wc -l)" 10

	powercc fabric apply "$(jq -r '.configs[0].file' json)"
	expect "the thresholds" "$(thresholds)" "1 1 1"
}

test_a_restore_is_previewed_from_the_file_as_it_is() {
	fabric_with "threshold = 3" "period = 1000s" "log_period = 0"
	echo "restore = true" >back
	mv state/*/saved copy
	expect_failure 1 "there is nothing to restore" powercc fabric apply back
	grep -Fx "0 of 10 ports would change." stdout
	expect "the live file" "$(head -n 1 $live)" "threshold = 3"

	install -m 644 copy "$(state_dir)/saved"
	powercc fabric diff back | grep -Fx "10 of 10 ports would change."
	expect "the copy's mode" "$(stat -c %a state/*/saved)" 600
	powercc fabric apply back
	expect "the thresholds" "$(thresholds)" "0 0 0"

	rm state/*/saved
	expect_failure 3 "configures no port (spine1: nothing is saved for it)" powercc fabric apply back
}

test_settings_are_on_the_disk_before_the_first_set() {
	small_fabric
	configure "${fast[@]}"
	touch nosync
	sm_preload+=" $top/build/libnosync.so"
	start_plugin
	await_port host2 failing "cannot be saved first: $(state_dir)/saved: Input/output error"
	await_pass
	expect "the Sets" "$(sets)" ""
	rm nosync
	await_sync
	expect "the files in the cache" "$(echo host1/powercc*saved*)" "host1/powercc*saved*"
}

test_an_apply_that_configures_nothing_says_so() {
	small_fabric
	agent host2 fault unsupported
	configure "dry_run = true"
	start_plugin
	await '.passes > 0'
	expect "the metric" "$(metric dry_run_ports)" 10
	expect_failure 3 "configures no port (spine1: it is in a dry run)" apply_lines "dry_run = true" "rtt = 8us"
	expect_failure 3 "is for no port of the fabric" apply_lines "stage = 0x1"

	echo "rtt = 8us" >new
	echo "rtt = 9us" >other
	expect_failure 3 "(host2: it has no congestion control)" powercc fabric apply --only host2 new
	expect_failure 3 "until the CAs react" powercc fabric apply --only leaf1 other
	expect_failure 3 "configures no port (spine1: the config says so)" apply_lines "ignore = true"
	expect "the Sets" "$(sets)" ""
	powercc fabric apply new
	powercc fabric apply new
}

test_diff_has_an_exit_status_for_drift() {
	fabric_with "${fast[@]}" "threshold = 3"
	powercc fabric diff --exit-code
	echo "threshold = 4" >new
	powercc fabric diff new
	expect_failure 3 "" powercc fabric diff --exit-code new

	agent host2 fault stuck
	agent host2 reset
	await_port host2 failing
	expect_failure 3 "" powercc fabric diff --exit-code
	agent host2 fault lost
	await_port host2 failing "no answer"
	expect_failure 3 "has not read the settings" powercc fabric diff --exit-code
	stop_opensm
	expect_failure 1 "OpenSM does not run" powercc fabric diff --exit-code
}

answer_after_a_change() {
	eventually grep -qs "Apply?" asked
	echo "threshold = 5" >new
	echo y
}

test_a_yes_is_only_for_the_preview_that_was_shown() {
	fabric_with "threshold = 3"
	echo "threshold = 4" >new
	answer_after_a_change | expect_failure 1 "" \
		script -qefc "OSM_CACHE_DIR=host1 '$plugin_dir/powercc' fabric apply new" asked
	grep "the fabric or the file has changed since that preview" stdout
	expect "the Sets" "$(sets)" ""
}

run_tests "$@"
