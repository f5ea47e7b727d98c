#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The command's settings, events, diagnoses and metrics, against the module.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: chosen DEVICE
chosen() {
	powercc show --json "$1" | jq -c '.devices[0] | [.chosen] + .rules'
}

test_set_is_all_or_none() {
	load line_rate_bps=50M
	# Neither of the rates could go first, one way or the other.
	powercc set rxe1 min-rate 2G line_rate_bps=2.5gbit Profile=Evolved fast_react=off
	expect "the settings" "$(cat $sysfs/rxe1/{min_rate_bps,line_rate_bps,profile,fast_react} | xargs)" \
		"2000000000 2500000000 evolved 0"
	expect_failure 1 "rxe1: min_rate_bps must be at most line_rate_bps" powercc set rxe1 profile=original line_rate=1G
	expect_failure 2 "gamma_permille: '0' is not between 1 and 1000" powercc set rxe1 profile=original gamma_permille=0
	powercc set rxe1 min_rate=default line_rate=default fast_react=default
	expect "the choices" "$(chosen rxe1)" '[{"profile":"evolved"}]'
	powercc show rxe1 >text
	grep -x 'rxe1: paced, link 10G, flows 0' text
	grep -Ex ' +profile +evolved \(chosen\)' text
	grep -Ex ' +beta_bps +250M' text
	expect_failure 0 "no room to move" powercc set rxe1 line_rate=20M
	expect "the warning" "$(powercc set rxe1 line_rate=20M min_rate=1M 2>&1)" ""
	powercc rule add rxe1 to=fd00::/8 cap=1M
}

test_set_all_changes_every_device_or_none() {
	load
	powercc set rxe2 line_rate=50M
	powercc rule add rxe1 dscp=1 exempt=1
	expect_failure 1 "rxe2: min_rate_bps must be at most line_rate_bps" powercc set --all profile=evolved min_rate=1G
	expect "the profiles" "$(cat $sysfs/*/profile | xargs)" "adaptive adaptive adaptive"

	expect_failure 0 "rxe2: the profile's minimum rate" powercc set --all profile=evolved
	expect_no_match 'rxe[01]' stderr
	expect "the profiles" "$(cat $sysfs/*/profile | xargs)" "evolved evolved evolved"
	powercc set profile default --all
	expect "rxe1" "$(chosen rxe1)" '[{},{"to":null,"dscp":1,"settings":{"exempt":true}}]'
	expect "rxe2" "$(chosen rxe2)" '[{"line_rate_bps":50000000}]'
}

test_apply_replaces_what_the_file_covers() {
	load gamma_permille=500 target_permille=1100
	powercc set rxe1 beta=1M
	powercc rule add rxe1 dscp=1 exempt=1
	expect_failure 0 "rxe1 keeps its settings" powercc apply "$top/Documentation/powercc.conf"
	expect "the beta" "$(<$sysfs/rxe1/beta_bps)" 1000000

	cat >config <<-'EOF'
		profile = evolved
		line_rate = 1G
		rule { to = 10.0.0.0/8 cap = 1M }
		rule { to = fd00::/8 exempt = true }
		device rxe1 {
			line-rate = 2G
			profile = default
			target_permille = default
			rule { to = 10.0.0.0/8 cap = 2M }
		}
		device rxe9 { enable = 0 }
	EOF
	powercc apply --device rxe1 config
	expect "rxe1" "$(chosen rxe1)" '[{"line_rate_bps":2000000000,"gamma_permille":500},{"to":"fd00::/8","dscp":null,"settings":{"exempt":true}},{"to":"10.0.0.0/8","dscp":null,"settings":{"cap_bps":2000000}}]'
	expect "rxe2" "$(<$sysfs/rxe2/profile)" adaptive
	powercc apply config 2>stderr
	expect "the warning" "$(<stderr)" "powercc: rxe9 is skipped: not found: no RDMA device has this name"
	expect "rxe2" "$(chosen rxe2 | jq -c '[.[0].profile, .[1].settings]')" '["evolved",{"cap_bps":1000000}]'
	powercc apply --all "$top/Documentation/powercc.conf"
	expect "rxe1" "$(chosen rxe1)" '[{"gamma_permille":500,"target_permille":1100}]'
}

test_apply_diff_shows_what_apply_changes() {
	local before

	load gamma_permille=500 target_permille=1100
	powercc set rxe1 beta=1M gamma_permille=400 line_rate=1G
	powercc rule add rxe1 dscp=1 exempt=1
	powercc rule add rxe1 to=10.0.0.0/8 cap=1M
	powercc rule add rxe1 to=fd00::/8 cap=3M
	cat >config <<-'EOF'
		device rxe1 {
			line_rate = 1000 Mbit/s
			profile = evolved
			target_permille = default
			rule { to = fd00::/8 cap = 3M }
			rule { to = 10.0.0.0/8 cap = 2M }
		}
		device rxe2 {}
	EOF
	before=$(powercc show --config)
	expect_failure 0 "rxe0 keeps its settings" powercc apply --diff config
	tr '\t' ' ' <stdout | diff - <(
		cat <<-'EOF'
			 device "rxe1" {
			- profile = default
			+ profile = evolved
			- beta_bps = 1M
			+ beta_bps = default
			- gamma_permille = 400
			+ gamma_permille = 500
			- target_permille = 1100
			+ target_permille = default
			- rule { dscp=1 exempt=1 }
			- rule { to=10.0.0.0/8 cap_bps=1M }
			+ rule { to=10.0.0.0/8 cap_bps=2M }
			 }
		EOF
	)
	expect "the devices" "$(powercc show --config)" "$before"

	powercc apply config
	expect "what is left" "$(powercc apply --diff config)" ""
	expect "with --all" "$(powercc apply --diff --all config | xargs)" \
		"device rxe0 { - enable = 0 + enable = default }"
	echo 'rule { dscp = 2 cap = 1M }' >>config
	expect "with --device" "$(powercc apply --diff --device rxe2 config | xargs)" \
		"device rxe2 { + rule { dscp=2 cap_bps=1M } }"

	sed -i 's/rxe2 {}/rxe2 { min_rate = 20G }/' config
	expect_failure 1 "rxe2: min_rate_bps must be at most line_rate_bps" powercc apply --diff config
	cmp stdout /dev/null
}

test_config_as_people_save_it_applies_the_same() {
	local clean edit

	load
	printf '%s\n' 'profile = evolved' 'device "rxe1" {' 'line_rate_bps = 25G' \
		'rule { to = fd00::/8 dscp = 3 cap_bps = 1G }' '}' >clean
	powercc apply clean
	clean=$(chosen rxe1)
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/.*/\U&/' 's/.*/\n\t& # note\n/' 's/ = /=/g' 's/G/ Gbit\/s/' 's/= ([^ ]+)/= "\1"/g'; do
		powercc set rxe1 profile=original
		sed -E "$edit" clean >config
		powercc apply config
		expect "rxe1 after $edit" "$(chosen rxe1)" "$clean"
	done
}

test_apply_changes_no_device_if_one_refuses() {
	load
	printf '%s\n' 'profile = evolved' 'device rxe2 { min_rate = 20G }' >config
	expect_failure 1 "rxe2: min_rate_bps must be at most line_rate_bps" powercc apply config
	expect "the profiles" "$(cat $sysfs/*/profile | xargs)" "adaptive adaptive adaptive"
}

# usage: odd_device_add NAME
odd_device_add() {
	net host add 3
	rdma dev set rxe3 name "$1"
}

has_three_devices() {
	local devices

	devices=$(find $sysfs -name counters | wc -l) && ((devices == 3))
}

odd_device_del() {
	net host del 3
	wait_until 60 has_three_devices
	# The RDMA core prints the name as it is, on two lines.
	forgive 'ib_query_port failed|infiniband a"b'
}

# shellcheck disable=SC2016
readonly odd=$'a"b\\c ${HOME}#{}\n\e[2J\xc3\xa9'

test_shown_config_restores_everything() {
	local before

	load beta_bps=1M
	odd_device_add "$odd"
	powercc set "$odd" profile=original line_rate=799999999999 base_rtt=28961ns window=fixed
	powercc set rxe1 beta=default start_rate=20G observe_only=1
	powercc rule add rxe1 to=10.0.0.2 dscp=0 profile=adaptive cap=1234567 exempt=0
	powercc rule add rxe1 to=::/0 cap=default
	before=$(powercc show --json | jq 'del(.devices[].id)')
	powercc show --config >config

	rmmod powercc
	load beta_bps=1M
	powercc apply config
	expect "the devices" "$(powercc show --json | jq 'del(.devices[].id)')" "$before"
	sed -i '1i observe_only = 1' config
	powercc apply config
	expect "a line put at the top" "$(<$sysfs/rxe2/observe_only)" 1
	odd_device_del
}

# At any one moment the window may be.
metrics_show_the_rate_as_the_limit() {
	powercc metrics --flows --output /run/out/odd.prom &&
		grep -Fx 'powercc_flows{device="rxe1",limit="rate"} 1' /run/out/odd.prom
}

test_odd_names_stay_text() {
	local program=./$'x"\\\n\e\xff'

	load line_rate_bps=1M
	odd_device_add "$odd"
	cp "$top/build/xfer" "$program"
	"$program" -s 1000 -u stop 65536 &
	wait_until 60 counts flows_paired 1

	expect "the name" "$(powercc show --json | jq -r '.devices[0].name')" "$odd"
	expect "the command" "$(flows '.[0].command')" 'x"\\x0a\x1b\xff'
	# Its status is 1 because rxe0 is disabled.
	expect_failure 1 "" powercc doctor
	grep -q '^rxe1: paced' stdout
	{
		cat stdout
		powercc show
		powercc flows
		powercc top --count 1
	} >text
	expect "the control characters" "$(LC_ALL=C tr -d '[:print:]\n' <text)" ""

	powercc perf server --once >/dev/null 2>server.err &
	wait_until 60 grep -qs listening server.err
	rdma dev set rxe2 name $'\e\xff'
	powercc perf client --bind 10.0.2.2 10.0.0.2 --qps 0 --duration 20ms --json >report
	rdma dev set $'\e\xff' name rxe2
	expect "perf's device" "$(jq -r .device report)" '\x1b\xff'

	wait_until 60 metrics_show_the_rate_as_the_limit
	"$top/build/prometheus/promtool" check metrics </run/out/odd.prom
	# shellcheck disable=SC2016
	grep -Fx $'powercc_acks_total{device="a\\"b\\\\c ${HOME}#{}\\n\e[2J\xc3\xa9"} 0' /run/out/odd.prom
	grep -Fx 'powercc_setting_line_rate_bytes_per_second{device="rxe1"} 125000' /run/out/odd.prom
	grep -E '^powercc_flow_base_rtt_seconds\{device="rxe1",qpn="[0-9]+",.*\} 0\.0[0-9]+$' /run/out/odd.prom
	odd_device_del
}

test_monitor_tells_of_each_change() {
	local monitor

	load
	powercc monitor --json >events &
	monitor=$!
	wait_until 60 grep -q poll /proc/$monitor/wchan
	echo evolved >$sysfs/rxe2/profile
	echo evolved >$sysfs/rxe2/profile
	bulk_start 1024
	powercc set rxe1 --qp "$qpn" cap=1M
	touch stop
	wait "$bulk_pid"
	wait_until 60 no_flows_left
	odd_device_add other
	odd_device_del
	rmmod powercc
	wait "$monitor"

	expect "the renamed device's ids" "$(jq -sc 'map(.device | select(.name == "rxe3" or .name == "other").id)' events)" "[3,3,3]"
	jq -r '[.event, .device.name, .device.chosen.profile, .flow.command, .flow.settings.cap_bps | values] | join(" ")' events | diff - <(
		cat <<-EOF
			device_changed rxe2 evolved
			flow_added xfer
			flow_changed xfer 1000000
			flow_removed xfer 1000000
			device_added rxe3
			device_changed other
			device_removed other
			device_removed rxe0
			device_removed rxe1
			device_removed rxe2 evolved
			module_unloaded
		EOF
	)
}

test_doctor_follows_the_module() {
	expect_failure 1 "" powercc doctor
	grep -x "rxe1: not attached: the module is not loaded" stdout
	expect_failure 1 "the module is not loaded; run 'modprobe powercc'" powercc set rxe1 enable=1

	load
	powercc set rxe2 observe_only=1
	expect_failure 1 "" powercc doctor --json
	expect "the states" "$(jq -r '.devices[].state' stdout | xargs)" "disabled paced observed"
	powercc set rxe0 enable=1
	powercc set rxe2 observe_only=0
	powercc doctor
	expect_failure 1 "host's network namespace" unshare --net powercc show
	expect_failure 1 "rxe7: not found" powercc set rxe7 enable=1

	mkdir -p class/infiniband/mlx5_0/ports/1
	echo "1: CA" >class/infiniband/mlx5_0/node_type
	SYSFS_PATH=. expect_failure 1 "mlx5_0: unsupported: a hardware NIC" powercc set mlx5_0 enable=1
}

run_tests "$@"
