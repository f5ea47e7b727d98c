#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# sysfs, the module's parameters, and devices that come and go.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

all_settings() {
	(cd "$sysfs/$1" && grep -d skip . ./* | sed 's|^\./||' | xargs)
}

put() {
	/bin/echo "$2" >"$sysfs/rxe1/$1"
}

test_defaults() {
	load
	expect "the settings" "$(all_settings rxe1)" "base_rtt_ns:1000000000 beta_bps:0 ecn:0 ecn_floor_permille:2000 enable:1 fast_react:1 gamma_permille:600 line_rate_bps:10000000000 min_rate_bps:100000 observe_only:0 profile:adaptive rtt_floor_ns:1000000 start_rate_bps:10000000000 target_permille:1000 weight:1 window:variable"
}

test_profile_brings_its_defaults_and_keeps_choices() {
	load
	put gamma_permille 500
	put profile evolved
	expect "the settings" "$(all_settings rxe1)" "base_rtt_ns:1000000000 beta_bps:250000000 ecn:0 ecn_floor_permille:2000 enable:1 fast_react:1 gamma_permille:500 line_rate_bps:10000000000 min_rate_bps:100000000 observe_only:0 profile:evolved rtt_floor_ns:0 start_rate_bps:1000000000 target_permille:1030 weight:1 window:variable"
	put gamma_permille default
	expect gamma_permille "$(<$sysfs/rxe1/gamma_permille)" 800
	expect "another device's profile" "$(<$sysfs/rxe2/profile)" adaptive
}

test_values_read_back() {
	local name typed shown

	load
	while read -r name typed shown; do
		put "$name" "$typed"
		expect "$name" "$(<"$sysfs/rxe1/$name")" "$shown"
	done <<-EOF
		enable 0 0
		profile Original original
		line_rate_bps 800G 800000000000
		line_rate_bps 2.5gbit 2500000000
		min_rate_bps 100000 100000
		start_rate_bps 1M 1000000
		beta_bps 0 0
		gamma_permille 1000 1000
		target_permille 1250 1250
		ecn_floor_permille 0 0
		base_rtt_ns 5us 5000
		fast_react 0 0
		window fixed fixed
		observe_only 1 1
		ecn 1 1
		rtt_floor_ns 200us 200000
		weight 16 16
		line_rate_bps default 10000000000
	EOF
}

test_bad_values_change_nothing() {
	local before name typed error

	load line_rate_bps=50M min_rate_bps=1M
	before=$(all_settings rxe1)
	while IFS='|' read -r name typed error; do
		expect_failure 1 "$error" put "$name" "$typed"
	done <<-EOF
		enable|2|Invalid argument
		profile|cubic|Invalid argument
		profile||Invalid argument
		line_rate_bps|fast|Invalid argument
		line_rate_bps|-1|Invalid argument
		line_rate_bps|50M 60M|Invalid argument
		line_rate_bps|0|out of range
		line_rate_bps|800000000001|out of range
		line_rate_bps|18446744073759551616|out of range
		line_rate_bps|999999|out of range
		min_rate_bps|50000001|out of range
		min_rate_bps|99999|out of range
		gamma_permille|0.7|Invalid argument
		gamma_permille|1001|out of range
		target_permille|999|out of range
		base_rtt_ns|2s|out of range
		weight|0|out of range
		weight|17|out of range
	EOF
	expect "the settings" "$(all_settings rxe1)" "$before"
}

test_bad_module_parameters_refuse_the_load() {
	expect_failure 1 "Invalid parameters" insmod "$POWERCC_KO" profile=cubic
	expect_failure 1 "out of range" insmod "$POWERCC_KO" line_rate_bps=1
	expect_failure 1 "out of range" insmod "$POWERCC_KO" line_rate_bps=1M min_rate_bps=2M
	dmesg | grep 'min_rate_bps is above line_rate_bps'
	forgive 'invalid for parameter|is above'
	[[ ! -e $sysfs ]]
}

test_devices_come_are_renamed_and_go() {
	load profile=evolved line_rate_bps=50M
	expect "the parameter" "$(</sys/module/powercc/parameters/line_rate_bps)" 50000000
	net host add 3
	expect "the new device's settings" "$(all_settings rxe3)" "$(all_settings rxe1)"
	rdma dev set rxe3 name 'odd%sname'
	expect "the devices" "$(cd $sysfs; echo *)" "odd%sname rxe0 rxe1 rxe2"
	net host del 3
	wait_until 60 test ! -e "$sysfs/odd%sname"
	forgive 'ib_query_port failed'
}

test_manual_names_every_file() {
	local file

	load
	for file in "$sysfs"/rxe1/{,counters/,totals/}*; do
		[[ -d $file ]] || grep -qF "\`\`${file##*/}\`\`" "$top"/Documentation/tables/*.csv ||
			fail "$file is not in the manual"
	done
}

run_tests "$@"
