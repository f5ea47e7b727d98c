#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# "powercc run" itself: how it starts a program, and what its settings do on the model NIC.

# shellcheck source=selftests/verbs/model.sh
source "$(dirname "$0")/../verbs/model.sh"

readonly command=$top/build/powercc
nic=(--no-data)

test_program_takes_the_commands_place() {
	expect_failure 7 "" "$command" run -- sh -c 'echo $$; exit 7'
	"$command" run sh -c 'echo $$' >pid &
	wait $!
	expect "the program's PID" "$(<pid)" $!
	expect_failure 143 "" "$command" run -- sh -c 'kill $$'
	expect_failure 127 "absent: No such file" "$command" run --summary -- ./absent
	expect_no_match "nothing paced" stderr
	expect_failure 126 "Permission denied" "$command" run -- /dev/null
}

test_other_preloads_stay_and_come_first() {
	LD_PRELOAD=libm.so.6 "$command" run -- "$command" run -- printenv LD_PRELOAD >list
	expect LD_PRELOAD "$(<list)" "libm.so.6:$top/build/libpowercc-verbs.so"
}

test_mistakes_keep_the_program_from_starting() {
	expect_failure 2 "run takes a PROGRAM" "$command" run cap=1G --
	expect_failure 2 "speed: " "$command" run speed=1G -- touch ran
	expect_failure 2 "cap: " "$command" run cap=fast -- touch ran
	expect_failure 2 "weight: '0' is not between 1 and 16" "$command" run weight=0 -- touch ran
	expect_failure 2 "dscp: '104' is not between 0 and 63" "$command" run dscp=104 -- touch ran
	expect_failure 2 "dscp: it is given twice" "$command" run dscp=0 dscp=8 -- touch ran
	expect_failure 2 "only the module" "$command" run ecn=1 -- touch ran
	expect_failure 2 "at most line_rate_bps" "$command" run min_rate=2G line_rate=1G -- touch ran
	expect_failure 1 "absent.conf" "$command" run --config absent.conf -- touch ran
	echo "profile = fastest" >bad.conf
	expect_failure 1 "bad.conf:1:" "$command" run --config bad.conf -- touch ran
	[[ ! -e ran ]]
}

test_summary_goes_to_standard_error_once() {
	"$command" run --summary -- bash -c '/bin/echo one; echo two' >out 2>summary
	expect "the output" "$(xargs <out)" "one two"
	expect "the summaries" "$(count_matches "nothing paced" summary) $(wc -l <summary)" "1 1"
	paced "$programs/stream" -r 1 -n 10 -s 100000
	grep "mlx5_0: 1 QP paced: writes 10, reads 0, sends 0, cut .*, bytes 1000000," summary
}

test_exit_in_a_signal_handler_still_gives_the_summary() {
	expect_failure 11 "paced: writes" alone "$command" run --summary -- "$programs/cases" exit_in_signal_handler
}

test_observing_and_disabling_cut_nothing() {
	nic+=(--rate 10G)
	settings=(observe_only=1)
	stream '.wqes == 10' -n 10
	grep -E "mlx5_0: [0-9]+ QPs? observed" summary
	settings=(enable=0)
	stream '.wqes == 10' -n 10
	grep -E "QPs? not paced: enable is 0" summary
	settings=()
	MLX5_SINGLE_THREADED=1 stream '.wqes == 10' -n 10
	grep -E "QPs? not paced: the program has turned" summary
}

test_config_gives_settings_and_rules() {
	cat >rules.conf <<-'EOF'
		line_rate = 8G
		rule { to = 192.0.0.0/16 cap = 4G }
		device "other" { rule { to = 192.0.2.2 cap = 1G } }
		device "mlx5_0" { rule { to = 192.0.2.0/24 dscp = 26 cap = 2G } }
	EOF
	settings=(--config rules.conf)
	stream '.mbps > 1900 and .mbps < 2000' -n 10
	settings=(--config rules.conf cap=3G)
	stream '.mbps > 2850 and .mbps < 3000' -n 10
	sed -i /mlx5_0/d rules.conf
	settings=(--config rules.conf)
	stream '.mbps > 3800 and .mbps < 4000' -n 10
	settings=(--config rules.conf line_rate=1G)
	stream '.mbps > 950 and .mbps < 1000' -n 10
}

test_weight_under_a_published_profile_is_pointed_out_once() {
	printf '%s\n' 'profile = original' 'device a { enable = 1 }' >host.conf
	expect "the warning" "$("$command" run --config host.conf weight=4 -- true 2>&1)" \
		"powercc: weight has no effect under the profile original; only adaptive uses it"
	expect "the warning" "$("$command" run --config host.conf weight=4 profile=adaptive -- true 2>&1)" ""
}

# The program asks for DSCP 10 and ECT(0).
test_dscp_replaces_the_programs_and_keeps_ecn() {
	local dscp

	expect "the class without the setting" "$(paced "$programs/cases" traffic_class | tail -n 1)" "dscp 10 ecn 2"
	for dscp in 0 63; do
		settings=("dscp=$dscp")
		expect "the class" "$(paced "$programs/cases" traffic_class | tail -n 1)" "dscp $dscp ecn 2"
	done
	settings=(dscp=46 enable=0)
	expect "an unpaced QP's class" "$(paced "$programs/cases" traffic_class | tail -n 1)" "dscp 46 ecn 2"
	expect_no_match "no effect" summary

	expect "the class on InfiniBand" "$(paced "$programs/cases" traffic_class_on_infiniband | tail -n 1)" "dscp 10 ecn 2"
	expect "the warnings" "$(count_matches "mlx5_0: dscp has no effect: InfiniBand" summary)" 1
}

# The program asks for DSCP 26. irdma does not report a QP's address vector.
test_rules_match_the_new_dscp() {
	local provider

	printf '%s\n' 'rule { dscp = 26 cap = 4G }' 'rule { to = 192.0.2.2 dscp = 46 cap = 1G }' >rules.conf
	settings=(--config rules.conf dscp=46)
	for provider in mlx5 irdma; do
		nic=(--no-data --provider "$provider")
		stream '.mbps > 900 and .mbps < 1000' -n 10
	done
}

run_tests "$@"
