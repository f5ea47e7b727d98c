#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Keeping a fabric as planned, whatever happens to its ports.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

synced_fabric() {
	small_fabric
	configure "${@:-${fast[@]}}"
	start_plugin
	await_sync
	sim '#'
}

test_a_second_pass_sends_no_set() {
	synced_fabric "${fast[@]}" "key = 0x77"
	await_pass
	sweep
	stop_opensm
	start_plugin
	await_sync
	expect "the Sets" "$(sets)" ""
	expect_between "the Gets" "$(recent | grep -c ' Get ')" 200 1000000
}

test_only_what_differs_is_set() {
	synced_fabric
	alter host2 CS 0 0x8 1 1 1 1
	# shellcheck disable=SC2046
	alter host4 CT 127 1 $(repeat 64 1:1)
	alter host5 CT 0 0 0:0
	alter leaf1 SP 4 1 0 2 8 10
	alter spine1 SS 0x2 0 0x2 0 0 0 0:0 0
	await_pass
	await_sync
	expect "the Sets for a CA's setting" "$(sets host2)" 0x16/0
	expect "the Sets for a table's second block" "$(sets host4)" "0x17/0 0x17/1"
	expect "the Sets for a table cut short" "$(sets host5)" "0x17/0 0x17/1"
	expect "the Sets for a switch's port" "$(sets leaf1)" 0x15/0
	expect "the Sets for a credit mask" "$(sets spine1)" 0x14/0
	expect "all Sets" "$(sets | wc -w)" 7
	expect "the timers" "$(query host2 CS CCTI_Timer)" "$(repeat 16 108)"
	expect "the port's threshold" "$(query leaf1 SP Threshold 4)" 0x0d
	expect "the credit mask" "$(query spine1 SS Credit_Mask)" "$(printf %064x 0)"
}

test_a_reset_port_is_repaired() {
	synced_fabric "${fast[@]}" "key = 0x77"
	agent host2 reset
	await 'port("host2").updates == 2'
	expect "the Sets" "$(sets)" "0x12/0 0x01/0 0x16/0 0x17/0 0x17/1"
	expect "the limit" "$(key=0x77 query host2 CT CCTI_Limit)" 127
}

test_a_timestamp_that_restarts_causes_an_early_check() {
	synced_fabric "period = 1000s" "log_period = 100ms"
	# The reset has to set its TimeStamp back by more than the plugin tolerates.
	await "port(\"leaf1\").time_stamp > $(status 'port("leaf1").time_stamp') + 2500000"
	agent leaf1 reset
	await 'port("leaf1").updates == 2'
	expect "the passes" "$(status .passes)" 1
	expect "the threshold" "$(query leaf1 SS Threshold)" 0x0d
}

test_a_relinked_port_is_repaired() {
	synced_fabric "period = 1000s" "log_period = 0"
	sim 'Unlink "host5"'
	await '.summary."in sync" == 9 and (.ports | length) == 9'
	expect "the victim mask without it" "$(query leaf2 SS Victim_Mask)" "$(printf %064x 0x28)"

	agent host5 reset
	sim 'ReLink "host5"'
	await '.summary."in sync" == 10'
	expect "its timers" "$(query host5 CS CCTI_Timer)" "$(repeat 16 108)"
	expect "the victim mask with it" "$(query leaf2 SS Victim_Mask)" "$(printf %064x 0x38)"
}

test_ten_percent_loss() {
	local host

	start_sim 100 20 2
	agent all fault lost 10
	for host in host{1..30}; do
		agent "$host" fault reply-lost 10
	done
	configure "key = 0x77" "period = 2s"
	start_plugin
	await_sync
	expect_between "the lost MADs" "$(grep -c lost journal)" 100 10000

	agent all fault none
	await_sync
	stop_opensm
	sim '#'
	start_plugin
	await_sync
	expect "the Sets that a new OpenSM finds left to do" "$(sets)" ""
}

test_bad_replies() {
	small_fabric
	agent host1 fault short
	agent host2 fault wrong-method
	agent host3 fault wrong-attribute 100 0x11
	agent host4 fault busy 100 0x16
	agent host5 fault stuck
	agent host6 fault unsupported 100 0x17 2
	agent leaf2 fault swallowed 100 0x15
	configure "${fast[@]}"
	start_plugin "transaction_timeout 50" "transaction_retries 1"
	await_port host1 failing "malformed replies to Get(ClassPortInfo)"
	await_port host2 failing "malformed replies"
	await_port host3 failing "no answer"
	await_port host4 failing "busy at each Get(CACongestionSetting)"
	await_port host5 failing "CACongestionSetting does not read back as it was set"
	await_port host6 failing "Set(CongestionControlTable) is not supported"
	await_port leaf2 failing "no answer to Get(SwitchPortCongestionSetting)"
	await '.summary.pending == 3'

	agent all fault none
	await_sync
}

test_random_replies_do_no_harm() {
	small_fabric
	agent all fault noise 30
	configure "period = 100ms" "log_period = 100ms"
	start_plugin
	await '.passes > 20'
	powercc fabric status >/dev/null
	powercc fabric hotspots >/dev/null
	agent all fault none
	await_sync
}

# usage: has_attempts NODE LEAST
has_attempts() {
	local guid attempts

	guid=$(guid "$1") && attempts=$(recent | count_matches "$guid") && ((attempts >= $2))
}

test_a_silent_port_backs_off_and_is_never_given_up() {
	small_fabric
	agent host2 fault lost
	configure "period = 100ms"
	start_plugin
	eventually has_attempts host2 8
	# The pauses are 1, 4 and then 10 periods; none can be shorter.
	expect_between "the time from the first try to the eighth, in ms" "$(recent |
		awk -v to="$(guid host2)" '$2 "" == to { t[++n] = $1 } END { printf "%d", 1000 * (t[8] - t[1]) }')" \
		3500 1000000
	await_port host2 unsupported "it has never answered"
	expect "the ports in sync" "$(status '.summary."in sync"')" 9
	expect "the plugin's lines about ports" "$(grep -c 'powercc: .* ports' host1/log)" 1

	agent host2 fault none
	await_sync
}

test_a_port_that_falls_silent_is_failing() {
	synced_fabric
	agent host2 fault lost
	await_port host2 failing "no answer: it is dead"
	stop_opensm
	start_plugin
	await_port host2 failing "no answer: it is dead"
}

test_unsupported_ports_are_logged_in_one_line() {
	start_sim 100 20 2
	agent all fault unsupported
	agent host7 fault none
	configure "period = 100ms"
	start_plugin
	eventually has_attempts host2 6
	await_port host2 unsupported "it has no congestion control"
	expect "the log after the subnet came up" \
		"$(sed '1,/SUBNET UP/d; /osm_vendor_bind/d; /the config is/d; s/.*-> //' host1/log)" \
		"powercc: 1 ports in sync (1 just set), 0 pending, 106 unsupported, 0 failing, 0 ignored"

	agent host2 fault none
	await_port host2 "in sync"
}

test_optional_attributes_may_be_missing() {
	small_fabric
	agent leaf1 fault unsupported 100 0x15
	agent host2 fault unsupported 100 0x12
	agent host3 fault unsupported 100 0x13
	agent host4 fault unsupported 100 0x18
	configure "${fast[@]}" "key = 0x77"
	start_plugin
	await_sync
	await_port leaf1 "in sync" "it lacks SwitchPortCongestionSetting"
	await_port host2 "in sync" "it lacks CongestionKeyInfo"
	sim '#'
	await_pass
	expect "the Sets" "$(sets)" ""
	expect "the requests for logs that are not there" "$(recent | count_matches ' 0x1[38] 0 unsupported')" 0

	agent host2 fault none
	await 'port("host2").keyed'
}

test_outstanding_mads_are_bounded() {
	small_fabric
	agent all fault swallowed
	start_plugin "cc_max_outstanding_mads 3" "transaction_timeout 50" "transaction_retries 1"
	eventually has_attempts leaf2 1
	expect "the ports that the first nine MADs went to" \
		"$(recent | sed -n 1,9p | cut -d ' ' -f 2 | sort -u | wc -l)" 3
}

run_tests "$@"
