#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The subcommands for hosts, without the module.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

powercc() {
	"$top/build/selftests/powercc" "$@"
}

test_every_command_has_help_with_an_example() {
	local command count=0

	for command in $(powercc --help | awk '/^Example/ { exit } /^  [a-z]/ { print $1 }'); do
		powercc "$command" --help >help
		grep -qE "^usage: powercc $command " help
		grep -qE "^Examples?:" help || fail "$command has no example"
		grep -qE "\`\`$command\b" "$top/Documentation/powercc.rst" || fail "$command is not in the manual"
		expect_failure 2 "--help" powercc "$command" --nonsense
		count=$((count + 1))
	done
	expect "the commands" $count 13
	[[ $(powercc --version) =~ ^powercc\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

test_bad_words_are_named() {
	local words message

	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086
		expect_failure 2 "$message" powercc $words
	done <<-EOF
		set rxe0|takes a DEVICE and NAME=VALUE
		set rxe0 profile|profile: it needs a value
		set rxe0 speed=1G|speed: no such setting
		set rxe0 cap=1G|cap: it is for one QP
		set rxe0 --qp 17 beta=1G|beta: it is for a whole device
		set rxe0 line_rate=1GB|'1GB' is not a rate
		set rxe0 line_rate=25|'25' is not between 100k and 800G
		set rxe0 beta=1M beta-bps=default|beta-bps: it is given twice
		set rxe0 enable=maybe|'maybe' is not one of 0
		set rxe0 --qp 0x1000000 exempt=1|is not a QP's number
		set rxe0 --qp -1 exempt=1|is not a QP's number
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
		show --json --config|not both
	EOF
}

test_example_config_is_valid_when_uncommented() {
	sed -E -n '/^# (observe|profile|device|\})|^#\t/s/^#//p' "$top/Documentation/powercc.conf" >config
	expect "the rules" "$(grep -c 'rule {' config)" 2
	powercc apply --check config
}

test_bad_configs_are_named_by_line() {
	local text message

	while IFS='|' read -r text message; do
		printf '# a note\r\n\r\n%b\r\n' "$text" >config
		expect_failure 1 "config:$message" powercc apply --check config
	done <<-'EOF'
		profile = cubic|3: profile: 'cubic' is not one of
		profile evolved|3: missing equal sign
		speed = 1G|3: no such option 'speed'
		cap = 1G|3: no such option 'cap'
		beta = 1M\nbeta_bps = 2M|4: beta_bps: it is given twice
		device a {}\ndevice a {}|4: found duplicate title 'a'
		device {}|3: missing title
		device "" {}|3: device: a name has 1 to 63 bytes
		device a {\nenable = 0|3: a brace is not closed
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
		    what to do: use the NIC's own congestion control, such as DCQCN
		mlx5_1: unsupported: an InfiniBand port, whose hardware does the reacting
		    what to do: enable the plugin where OpenSM runs; see osmpowercc(8)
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
	# A file that nobody named must not silence the host's metrics.
	expect_failure 0 "not a status file" powercc metrics --output out.prom
	expect "the metrics" "$(grep -cx -e 'powercc_module_loaded [01]' -e 'powercc_fabric_unreadable_files 1' out.prom)" 2
	expect_failure 1 "not a regular file" powercc metrics --output /dev/null
}

test_spec_is_valid_and_matches_the_header() {
	local tools=$top/build/kernel-tools

	PYTHONPATH=$tools/tools/net/ynl /usr/bin/python3 -B "$top/selftests/tools/spec_asserts.py" \
		"$top/Documentation/netlink/powercc.yaml" "$tools/Documentation/netlink/genetlink.yaml" >asserts.c
	expect_between "the names" "$(wc -l <asserts.c)" 130 1000
	gcc -fsyntax-only -include "$top/include/uapi/powercc_netlink.h" asserts.c
}

run_tests "$@"
