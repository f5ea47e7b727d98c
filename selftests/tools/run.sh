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

run_tests "$@"
