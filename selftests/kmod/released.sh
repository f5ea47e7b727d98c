#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What users hold from a release still works: the part that needs the module.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/released/lib.sh
source "$top/selftests/released/lib.sh"

readonly driver=${POWERCC_KO%/*}/released/released_nic.ko nic=/sys/module/released_nic/parameters

# The driver holds the module, so it has to go first.
unplug_at_exit() {
	trap 'end_jobs; [[ ! -d $nic ]] || rmmod released_nic' EXIT
}

# usage: file_values DIRECTORY
# Prints the name and the contents of each file there.
file_values() {
	(cd "$1" && grep -d skip . -- *)
}

test_released_sysfs_files() {
	local profile

	insmod "$POWERCC_KO"
	{
		find $sysfs/rxe1 -mindepth 1 -printf 'device/%P %y %m\n'
		find /sys/module/powercc/parameters -mindepth 1 -printf 'parameters/%P %y %m\n'
	} | LC_ALL=C sort >sysfs.files
	{
		echo "at first $(<$sysfs/rxe1/profile)"
		file_values $sysfs/rxe1/counters | sed 's/:[0-9][0-9]*$/ is a number/'
		for profile in original evolved; do
			echo $profile >$sysfs/rxe1/profile
			file_values $sysfs/rxe1 | sed "s/^/$profile /"
		done
	} >sysfs.values
	expect_released sysfs.files sysfs.values
}

test_released_parameters_and_sysfs_take_the_same_values() {
	local setting settings=(enable=0 profile=original line_rate_bps=2.5gbit min_rate_bps=2M
		start_rate_bps=300000000 beta_bps=40k gamma_permille=501 target_permille=1101
		ecn_floor_permille=1501 base_rtt_ns=30us fast_react=0 window=fixed observe_only=1 ecn=1
		rtt_floor_ns=2ms)

	insmod "$POWERCC_KO" "${settings[@]}" max_flows=77
	file_values $sysfs/rxe1 >settings.values
	file_values /sys/module/powercc/parameters >parameters.values
	expect_released settings.values parameters.values
	rmmod powercc

	insmod "$POWERCC_KO"
	for setting in "${settings[@]}"; do
		echo "${setting#*=}" >"$sysfs/rxe1/${setting%=*}"
	done
	powercc set rxe2 "${settings[@]}"
	file_values $sysfs/rxe1 >written
	file_values $sysfs/rxe2 >commanded
	expect_subset "$samples/settings.values" written
	expect_subset "$samples/settings.values" commanded

	echo default >$sysfs/rxe1/gamma_permille
	expect "gamma_permille by default" "$(<$sysfs/rxe1/gamma_permille)" 700
	expect_failure 1 "Invalid argument" tee $sysfs/rxe1/gamma_permille <<<many
	expect_failure 1 "out of range" tee $sysfs/rxe1/gamma_permille <<<1001
}

# usage: applied FILE
# Applies it to a module that has just been loaded, and prints each device's choices and rules.
applied() {
	[[ ! -d $sysfs ]] || rmmod powercc
	insmod "$POWERCC_KO"
	powercc apply "$1"
	powercc show --json | jq -r 'def words: to_entries | map("\(.key)=\(.value)") | sort;
		.devices[] | "\(.name) " + (
			(.chosen | words[]),
			"has \(.chosen | length) choices and \(.rules | length) rules",
			(.rules[] | "rule \(.to) \(.dscp) \(.settings | words | join(" "))"))'
}

test_released_config_gives_the_same_settings() {
	local host file

	for host in 3 4; do
		net host add $host
		afterwards net host del $host
	done
	applied "$samples/powercc.conf" >powercc.values
	powercc show --config >shown.conf
	keep shown.conf
	expect_released powercc.values

	sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' "$samples/powercc.conf" >windows.conf
	for file in "$samples/shown.conf" windows.conf; do
		applied "$file" >values
		expect_subset "$samples/powercc.values" values
	done
}

test_released_netlink_client() {
	insmod "$POWERCC_KO"
	unplug_at_exit
	PYTHONPATH=$top/build/kernel-tools/tools/net/ynl python3 "$samples/client.py" "$driver" >said
	grep -Ex 'received [0-9]{3} attributes' said
}

# usage: driver_has BPS
driver_has() {
	[[ $(<$nic/rate_bps) == "$1" ]]
}

test_released_driver_gets_its_rates() {
	local owner rate_bps

	insmod "$POWERCC_KO" profile=evolved
	unplug_at_exit
	insmod "$driver" &
	owner=$!
	wait $owner
	# evolved starts at a tenth of the speed that powercc_set_link() gave.
	wait_until 60 driver_has 2500000000
	expect "the QP" "$(device=released0 flows '.[] | [.qpn, .remote_qpn, .local_address,
		.remote_address, .dscp, .pid, .command]')" "[17,1017,\"192.0.2.1\",\"192.0.2.2\",26,$owner,\"released\"]"

	echo 20000 0 0 0 >$nic/report
	echo 30000 1 0 1 >$nic/report
	expect "what the reports said" "$(device=released0 flows '.[] | [.base_rtt_ns, .rtt_ns, .limit]')" \
		'[20000,30000,"application"]'
	echo 0 0 1 0 >$nic/report
	expect "the counters" "$(cat $sysfs/released0/counters/{acks,cnps_received,naks} | xargs)" "2 1 1"
	rate_bps=$(device=released0 flows '.[].rate_bps')
	expect_between "the rate after a loss" "$rate_bps" 100000000 2499999999
	wait_until 60 driver_has "$rate_bps"

	powercc set released0 observe_only=1
	wait_until 60 driver_has 0
	rmmod released_nic
	expect "the devices" "$(cd $sysfs; echo *)" "rxe0 rxe1 rxe2"
}

test_released_tracepoint_and_recording() {
	local event=$tracing/events/powercc/powercc_rate

	load profile=evolved line_rate_bps=2M min_rate_bps=100k
	trace_start
	bulk_start 4096
	powercc record rxe1 --qp "$qpn" --count 5 --duration 10s >recording.csv
	wait_until 60 grep -q powercc_rate: $tracing/trace
	echo 0 >$event/enable

	# Offsets may move, because readers take them from this file.
	sed -n '/common_/d; s/^\tfield:\([^;]*\);.*\t\(size:[0-9]*\);.*/field \1 \2/p' $event/format >tracepoint.names
	sed -n '/powercc_rate: /{ s/.*powercc_rate: //p; q }' $tracing/trace | grep -oP '\w+=' >>tracepoint.names
	expect_released tracepoint.names

	columns recording.csv "$(head -n 1 "$samples/recording-adaptive.csv")" >rows
	expect "the rows" "$(wc -l <rows)" 6
}

test_released_json_and_metrics() {
	local monitor

	load line_rate_bps=2M
	powercc monitor --json >monitor.json &
	monitor=$!
	wait_until 60 grep -q poll /proc/$monitor/wchan
	powercc apply --device rxe1 "$samples/powercc.conf"
	powercc set rxe1 enable=1 line_rate=2M min_rate=100k base_rtt=1s
	bulk_start 4096
	wait_until 60 counts acks 5
	powercc set rxe1 --qp "$qpn" profile=evolved cap=1M exempt=0
	powercc set rxe2 observe_only=1
	powercc rule del rxe1 dscp=46
	powercc rule add rxe1 to=10.9.0.0/16 dscp=9 cap 1G

	powercc show --json >show.json
	powercc flows --json rxe1 --qp "$qpn" >flows.json
	powercc top --json --count 2 --interval 100ms >top.json
	expect_failure 1 "" powercc doctor --json
	mv stdout doctor.json
	OSM_CACHE_DIR=. powercc metrics --flows >host.prom

	touch stop
	wait "$bulk_pid"
	wait_until 60 no_flows_left
	net host add 3
	afterwards net host del 3
	wait_until 60 test -d $sysfs/rxe3
	unload
	wait $monitor

	json_fields show.json flows.json top.json doctor.json monitor.json >host.fields
	metric_names host.prom >host.metrics
	grep -Ex 'powercc_setting_line_rate_bytes_per_second\{.*device="rxe1".*\} 250000' host.prom
	{
		jq -r '"event \(.event)"' monitor.json
		jq -r '.devices[] | "\(.name) mode \(.mode)"' show.json
		jq -r '.devices[] | "\(.name) state \(.state)"' doctor.json
	} | LC_ALL=C sort -u >host.values
	expect_released host.fields host.metrics host.values
}

test_released_perf_json() {
	powercc perf server --json --once --bind 10.0.0.2 --port 18601 --max-memory 64M \
		--max-duration 60s --nap 50us >server.json 2>server.err &
	wait_until 60 grep -qs listening server.err
	powercc perf client --json --bind 10.0.1.2 --port 18601 --qps 2 --duration 200ms \
		--interval 100ms --size 4K --depth 2 --small-size 32 --gap 10ms --nap 50us --retries 6 \
		--qp-timeout 67ms --peer-timeout 10s --dscp 8 10.0.0.2 >client.json
	wait $!
	expect "the run" "$(jq -c '[.device, (.qps, .intervals | length), .bytes / .messages]' client.json)" \
		'["rxe1",2,2,4096]'
	json_fields client.json server.json >perf.fields
	expect_released perf.fields
}

run_tests "$@"
