#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The subcommands for hosts, without the module.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

powercc() {
	"$top/build/selftests/powercc" "$@"
}

test_every_command_has_help_with_an_example() {
	local command version count=0

	for command in $(powercc --help | awk '/^Example/ { past = 1 } !past && /^  [a-z]/ { print $1 }'); do
		powercc "$command" --help >help
		grep -qE "^usage: powercc $command " help
		grep -qE "^Examples?:" help || fail "$command has no example"
		grep -qE "\`\`$command\b" "$top/Documentation/powercc.rst" || fail "$command is not in the manual"
		expect_failure 2 "--help" powercc "$command" --nonsense
		count=$((count + 1))
	done
	expect "the commands" $count 14
	version=$(powercc --version)
	[[ $version =~ ^powercc\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

test_bad_arguments_are_named() {
	local words message

	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086
		expect_failure 2 "$message" powercc $words
	done <<-EOF
		set rxe0|takes a DEVICE and NAME=VALUE
		set --all|or --all and NAME=VALUE
		set --all rxe0 enable=1|rxe0: no such setting
		set --all --qp 17 cap=1G|not both
		set rxe0 profile|profile: it needs a value
		set rxe0 speed=1G|speed: no such setting
		set rxe0 cap=1G|cap: it is for one QP
		set rxe0 --qp 17 beta=1G|beta: it is for a whole device
		set rxe0 line_rate=1GB|'1GB' is not a rate
		set rxe0 line_rate=25|'25' is not between 100k and 800G
		set rxe0 beta=1M beta-bps=default|beta-bps: it is given twice
		set rxe0 weight=0|weight: '0' is not between 1 and 16
		set rxe0 --qp 17 weight=17|weight: '17' is not between 1 and 16
		rule add rxe0 dscp=8 weight=1.5|weight: '1.5' is not
		set rxe0 dscp=26|dscp: only 'powercc run' sets it
		set rxe0 enable=maybe|'maybe' is not one of 0
		set rxe0 --qp 0x1000000 exempt=1|is not a QP's number
		set rxe0 --qp -1 exempt=1|is not a QP's number
		set rxe0 --service 0 cap=1G|--service: '0' is not between 1 and 65535
		set rxe0 --service 4420 --qp 17 cap=1G|not both
		set --all --service 4420 cap=1G|not both
		set rxe0 --service 4420 beta=1G|beta: it is for a whole device
		rule add rxe0 port=4420 cap=1G|port: the module cannot learn a QP's port
		doctor --interval 1|'1' needs a unit
		rule add rxe0 dscp=5|a rule needs a setting
		rule add rxe0 dscp=64 cap=1G|'64' is not between 0 and 63
		rule add rxe0 to=10.0.0.1/8 cap=1G|has bits set past its length
		rule add rxe0 to=10.0.0.0/33 cap=1G|is not an address or a prefix
		rule add rxe0 to=10.0.0.0/ cap=1G|is not an address or a prefix
		rule add rxe0 to=node7 cap=1G|is not an address or a prefix
		rule del rxe0 exempt=1|deleted by its match alone
		flows --qp 17|--qp needs a DEVICE
		top --interval 2|'2' needs a unit
		record rxe0|record needs --qp
		apply --check --diff config|not both
		show --json --config|not both
	EOF
}

test_example_config_is_valid_when_uncommented() {
	sed -E -n '/^# (observe|profile|device|\})|^#\t/s/^#//p' "$top/Documentation/powercc.conf" >config
	expect "the rules" "$(grep -c 'rule {' config)" 3
	powercc apply --check config
}

# The two rates are compared, which shows what was read.
test_config_takes_a_space_before_a_unit() {
	local rate

	for rate in '2.5 G' '2.5 Gbit/s' $'2500\tMbps' '2500000  k# a note'; do
		printf '%s\n' 'base_rtt_ns = 10 us rule { cap = 1 G} ecn = 1 device a {' \
			"line_rate_bps = $rate" 'min_rate = 2500000000 }' >config
		powercc apply --check config
		sed -i 's/2500000000/2500000001/' config
		expect_failure 1 "min_rate_bps must be at most" powercc apply --check config
	done
}

test_bad_configs_are_named_by_line() {
	local text message

	while IFS='|' read -r text message; do
		printf '# a note\r\n\r\n%b\r\n' "$text" >config
		expect_failure 1 "config:$message" powercc apply --check config
	done <<-'EOF'
		profile = cubic|3: profile: 'cubic' is not one of
		line_rate = 25 GB/s|3: line_rate: '25GB/s' is not a rate
		base_rtt = 2000 usec|3: base_rtt: '2000usec' is not a time
		line_rate = 2,5 G|3: a comma in a number
		rule { cap = 1,000M }|3: a comma in a number
		line_rate = "2,5G"|3: line_rate: '2,5G' is not a rate such as 2.5G
		gamma_permille = 70 %|3: gamma_permille: '70%' is a percentage; give thousandths
		min_rate = 10%|3: min_rate: '10%' is not a rate
		rule { dscp = 46 exempt 1 }|3: missing equal sign after option 'exempt'
		profile evolved|3: missing equal sign
		enable =\ndevice rxe0 { }|3: a setting has no value
		speed = 1G|3: no such option 'speed'
		cap = 1G|3: no such option 'cap'
		beta = 1M\nbeta_bps = 2M|4: beta_bps: it is given twice
		device a {}\ndevice a {}|4: found duplicate title 'a'
		device {}|3: missing title
		device "" {}|3: device: a name has 1 to 63 bytes
		device a {\nenable = 0|3: a brace is not closed
		rule { service = 4420 }|3: service: the module cannot learn a QP's port
		rule { dscp = 1 }\nrule { dscp = 1 }|4: rule: an earlier one has the same match
		rule { to = 10.0.0.1/8 }|3: to: '10.0.0.1/8' has bits set
		rule { enable = 0 }|3: no such option 'enable'
		profile = ${PROFILE}|3: ${...} is not expanded
		device "${NONE}rxe0" {}|3: ${...} is not expanded
		device a {}\n"device=a\0174profile" # note\n= evolved|5: a setting's name has no quotes
		device a {}\ndevice\0174profile = evolved|4: a setting's name has no quotes, and a
		""|3: a setting's name is expected
		line_rate = 1M\ndevice a { min_rate = 2M }| a: min_rate_bps must be at most
	EOF
	seq 0 256 | awk '{ print "rule { to = 10.0." int($1 / 256) "." $1 % 256 " }" }' >config
	expect_failure 1 "config:257: rule: a device has at most 256" powercc apply --check config
	sed -i '$s/.*/device a { rule { to = 10.0.0.0 } }/' config
	powercc apply --check config
	echo 'device b { rule { dscp = 1 } }' >>config
	expect_failure 1 "config: b: 257 rules with those at the top" powercc apply --check config
	seq 100000 | sed 's/.*/device d& {}/' >config
	expect_failure 1 "config:1025: device: a file has at most 1024" powercc apply --check config
	expect_failure 1 "not a regular file" powercc apply --check /dev/zero
}

# usage: mock_device NAME NODE_TYPE LINK_LAYER
mock_device() {
	local device=class/infiniband/$1

	mkdir -p "$device"/{ports/1,device} drivers/mlx5_core
	echo "$2" >"$device/node_type"
	echo "$3" >"$device/ports/1/link_layer"
	ln -s "$PWD/drivers/mlx5_core" "$device/device/driver"
}

test_doctor_explains_unsupported_devices() {
	export SYSFS_PATH=.
	expect_failure 1 "" powercc doctor
	grep "^No RDMA device" stdout

	mock_device mlx5_0 "1: CA" Ethernet
	mock_device mlx5_1 "1: CA" InfiniBand
	mock_device $'x\e"' "4: RNIC" Ethernet
	expect_failure 1 "" powercc doctor
	diff stdout - <<-'EOF'
		mlx5_0: unsupported: a hardware NIC whose driver (mlx5_core) reports no ACKs
		    what to do: start each program with 'powercc run -- PROGRAM'; see powercc-run(1)
		mlx5_1: unsupported: an InfiniBand port, whose hardware does the reacting
		    what to do: enable the plugin where OpenSM runs. Current NVIDIA fabrics are managed by vendor attributes, and it is unknown whether they act on the plugin's; 'Which hardware' in osmpowercc(8) has a one-minute test
		x\x1b": unsupported: an iWARP device, which runs over TCP
		    what to do: nothing: TCP's own congestion control applies
	EOF
	expect_failure 1 "" powercc doctor --json
	expect "the last name" "$(jq -r '.devices[2].name' stdout)" $'x\e"'
	expect_failure 1 "mlx5_1: unsupported: an InfiniBand port" powercc set mlx5_1 enable=1
}

test_metrics_file_is_replaced_whole_or_not_at_all() {
	export OSM_CACHE_DIR=cache
	umask 022
	powercc metrics --output out.prom
	"$top/build/prometheus/promtool" check metrics <out.prom
	grep -x 'powercc_module_loaded [01]' out.prom
	expect "the mode" "$(stat -c %a out.prom)" 644

	mkdir cache
	echo '{' >cache/powercc-1.json
	echo old >out.prom
	expect_failure 1 "not a status file" powercc metrics --output out.prom --status-file cache/powercc-1.json
	expect "the files" "$(echo out*) $(<out.prom)" "out.prom old"
	# A bad file that no option names must not suppress the host's metrics.
	expect_failure 0 "not a status file" powercc metrics --output out.prom
	expect "the metrics" "$(grep -cx -e 'powercc_module_loaded [01]' -e 'powercc_fabric_unreadable_files 1' out.prom)" 2
	expect_failure 1 "not a regular file" powercc metrics --output /dev/null
	expect_failure 1 "No such file" powercc metrics --output "$(printf 'none/%.0s' {1..200})out"
}

# usage: warnings LINE...
warnings() {
	printf '%s\n' "$@" >config
	powercc apply --check config 2>&1
}

test_settings_that_the_profile_ignores_are_pointed_out() {
	local setting ignored="weight has no effect under the profile evolved; only adaptive uses it"

	expect "the warning" "$(warnings 'weight = 2' 'device a { profile = evolved }')" "powercc: a: $ignored"
	expect "the warning" "$(warnings 'weight = 2' 'rule { dscp = 1 cap = 1G }' 'rule { profile = evolved }')" \
		"powercc: config: rule 2: $ignored"
	expect "the warning" "$(warnings 'profile = evolved' 'weight = 1' 'rule { profile = adaptive weight = 4 }')" ""

	for setting in beta_bps=1M gamma_permille=500 target_permille=1100 base_rtt_ns=5us fast_react=0 window=fixed; do
		expect "the warning" "$(warnings "$setting")" \
			"powercc: config: ${setting%=*} has no effect under the profile adaptive; only original and evolved use it"
		expect "the warning" "$(warnings "$setting" 'profile = original')" ""
	done
}

run_tests "$@"
