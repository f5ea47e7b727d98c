#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What the command reports of flows, and settings for one QP.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: expect_limit CAUSE
# For most of half a second, as "top" has it.
expect_limit() {
	local interval

	interval=$(powercc top --json --count 2 --interval 500ms rxe1 | jq -sc '.[1].flows[0].interval')
	expect "the limit in $interval" "$(jq -r .limit <<<"$interval")" "$1"
	expect_between "its share in $interval" \
		"$(jq ".limited_ns | 100 * .$1 / add | floor" <<<"$interval")" 50 100
}

# At any one moment another cause may hold the flow, for as long as expect_limit allows.
is_limited_by() {
	local limit

	limit=$(flows '.[0].limit') && [[ $limit == "$1" ]]
}

sent_bps() {
	powercc top --json --count 2 --interval 300ms rxe1 --qp "$1" | jq -s '.[1].flows[0].interval.sent_bps'
}

# At 2 Mbit/s and 10 ms. The window has the few packets of queue that the law aims at and does not
# find. The command shares the CPU with rxe, so any one RTT may be longer.
is_at_rest() {
	local rests

	rests=$(flows '.[0] | def within(least; most): . >= least and . <= most;
		.rate_bps == 2e6 and all(.rtt_ns, .base_rtt_ns; within(10e6; 10.5e6)) and
		(.window_bytes | within(2500; 2500 + 5 * 1082)) and
		(.power_permille | within(500; 999)) and (.held_packets | within(15; 65))') &&
		[[ $rests == true ]]
}

prints() {
	powercc flows rxe1 | grep -E "$1"
}

test_flow_names_its_ends_and_its_owner() {
	net link 50mbit 10ms 64kb
	load line_rate_bps=2M
	steady_clock
	# So that the two QPNs differ.
	xfer 1
	renew_device 0
	wait_until 60 no_flows_left
	SLURM_JOB_ID=4711 bulk_start -d 26 65536
	wait_until 60 counts acks 100

	expect "the job" "$(flows '.[] | [.slurm_job, .slurm_rank]')" '["4711",null]'
	expect "the flow" "$(flows '.[] | [.local_address, .qpn, .remote_address, .remote_qpn, .dscp, .command, .pid]')" \
		"$(rdma -j resource show qp link rxe1 | jq -c '.[] | select(.type == "RC") |
			["10.0.1.2", .lqpn, "10.0.0.2", .rqpn, 26, "xfer", .pid]')"
	wait_until 60 is_at_rest
	powercc flows rxe1 --qp "$(printf 0x%x "$qpn")" >text
	grep -Ex "rxe1 qp $qpn 10.0.1.2 -> 10.0.0.2 qp [0-9]+ dscp 26 owner xfer\[$bulk_pid\] slurm_job 4711" text
	wait_until 60 prints '^ +adaptive rate 2M rtt 10(\.[0-9])?ms '
}

test_unanswered_qp_is_listed() {
	net link 50mbit 2ms 64kb 100%
	load
	ip neighbour replace 10.0.1.1 dev host1 lladdr 02:00:00:00:00:01
	xfer -t 20 1024 &
	wait_until 60 counts flows_paired 1
	expect "the flow" "$(flows '.[] | [.qpn > 0, .pid, .rtt_ns, .remote_address]')" "[true,$!,null,\"10.0.0.2\"]"
	ip neighbour delete 10.0.1.1 dev host1
}

# Nothing answers, so each QP sends what its peer's first window allows, and then ten probes a second.
test_only_qps_with_the_same_dscp_share_a_window() {
	local dscp least most qps=0

	# For ARP.
	xfer 1
	net link 50mbit 2ms 64kb 100%
	load
	# Starting these programs for the first time takes long enough for many probes.
	flows length
	while read -r dscp least most; do
		xfer -t 20 -d "$dscp" 65536 &
		qps=$((qps + 1))
		wait_until 60 counts flows_created $qps
		expect_between "the packets of a new QP with DSCP $dscp" \
			"$(flows 'max_by(.id) | .sent_bytes / 1082 | round')" "$least" "$most"
	done <<-END
		8 14 40
		8 0 13
		26 14 40
	END
}

test_limited_by_the_application() {
	load line_rate_bps=40M min_rate_bps=40M
	net link 50mbit 20ms 64kb
	steady_clock
	bulk_start 64
	expect_limit application
}

test_limited_by_the_rate() {
	net link 5mbit 2ms 64kb
	load
	steady_clock
	bulk_start
	expect_limit rate
	wait_until 60 is_limited_by rate
}

test_limited_by_the_window() {
	net link 50mbit 10ms 64kb
	load profile=original line_rate_bps=40M min_rate_bps=40M base_rtt_ns=1ms
	steady_clock
	bulk_start
	expect_limit window
}

test_limited_by_the_cap() {
	load line_rate_bps=10M
	steady_clock
	bulk_start
	powercc set rxe1 --qp "$qpn" cap=2M
	expect_limit cap
	wait_until 60 is_limited_by cap
	expect_between "the rate" "$(sent_bps "$qpn")" 1900000 2100000
	powercc set rxe1 --qp "$qpn" cap=default
	expect_limit rate
	expect_between "the rate" "$(sent_bps "$qpn")" 4000000 10200000
}

test_limited_by_loss() {
	net link 50mbit 10ms 64kb
	load line_rate_bps=10M min_rate_bps=10M
	steady_clock
	bulk_start
	tc -n router qdisc add dev port0 parent 1: netem loss 10%
	expect_limit loss
	kill -STOP "$bulk_pid"
	net link 50mbit 10ms 64kb
	sleep 1
	expect_counter naks 5
	expect "the losses" "$(flows '.[] | [.naks, .rewinds]')" "[$(counter naks),$(counter rewinds)]"
	kill -CONT "$bulk_pid"
}

test_percentiles_follow_the_rtts() {
	net link 50mbit 10ms 1mb
	load line_rate_bps=4M min_rate_bps=4M
	steady_clock
	bulk_start
	wait_until 60 counts acks 400
	tc -n router qdisc change dev port1 root netem delay 20ms
	sleep 0.15
	tc -n router qdisc change dev port1 root netem delay 10ms
	powercc top --json --count 1 >table
	expect_between "the median" "$(jq '.flows[0].rtt_p50_ns' table)" 9400000 10600000
	expect_between "the 99th percentile" "$(jq '.flows[0].rtt_p99_ns' table)" 18800000 21200000
}

test_own_settings_touch_one_qp() {
	local other

	load line_rate_bps=2M min_rate_bps=1M
	steady_clock
	bulk_start
	other=$qpn
	bulk_start
	powercc set rxe1 --qp "$qpn" profile=evolved cap_bps=500k
	expect "the flows" "$(flows 'map([.profile, .settings, .paced])')" \
		'[["adaptive",{},true],["evolved",{"profile":"evolved","cap_bps":500000},true]]'
	expect_between "the capped rate" "$(sent_bps "$qpn")" 450000 550000

	net link 20mbit 2ms 10mb
	powercc set rxe1 --qp "$qpn" exempt=yes
	expect "the packets held" "$(flows '.[1].held_packets')" 0
	expect_between "the exempt rate" "$(sent_bps "$qpn")" 6000000 22000000
	expect_between "the other's rate" "$(sent_bps "$other")" 100000 2100000
	expect_failure 1 "no flow has this qpn" powercc set rxe1 --qp 5 exempt=1
	touch stop
	wait "$bulk_pid"
}

test_own_settings_outlive_a_reconnection() {
	load line_rate_bps=2M
	xfer -s 1000 -c 1000 -n 2 16384 >/dev/null &
	wait_until 60 counts flows_paired 1
	until qpn=$(flows '.[0].qpn') && powercc set rxe1 --qp "$qpn" cap=1M; do :; done
	wait_until 60 counts flows_paired $(($(counter flows_paired) + 2))
	expect "the settings" "$(flows '.[0].settings')" '{"cap_bps":1000000}'
	expect_between "the id" "$(flows '.[0].id')" 3 1000
}

test_retried_read_keeps_the_flow() {
	load line_rate_bps=2M
	# Loses the READ's response, and not the ACK of the SEND after it.
	tc -n router qdisc add dev port0 ingress
	tc -n router filter add dev port0 ingress protocol ip u32 match u8 0x10 0xff at 28 action drop
	xfer -o mixed -s 1000 -n 4 1024 &
	wait_until 60 counts rewinds 2
	tc -n router qdisc del dev port0 ingress
	wait $!
	expect_counter flows_created 1 1
}

test_most_specific_rule_applies_to_new_qps() {
	load line_rate_bps=1M
	bulk_start
	powercc rule add rxe1 to=10.0.0.0/8 cap=100k
	powercc rule add rxe1 to=10.0.0.0/24 cap=200k
	powercc rule add rxe1 to=10.0.0.0/24 dscp=26 cap=300k profile=original
	powercc rule add rxe1 to=10.0.0.3 cap=400k
	powercc rule add rxe1 dscp=8 cap=500k
	bulk_start
	bulk_start -d 26 65536
	bulk_start -d 8 65536
	powercc rule del rxe1 to=10.0.0.0/24
	powercc rule del rxe1 to=10.0.0.0/8
	bulk_start -d 8 65536
	bulk_start
	expect "the caps" "$(flows 'map(.settings.cap_bps)')" "[null,200000,300000,200000,500000,null]"
	expect "the profile" "$(flows '.[2].profile')" original
	expect_failure 1 "no rule has this match" powercc rule del rxe1 dscp=9
}

# usage: law_weights
# The weight that each flow's law has, by its recorded state.
law_weights() {
	local each

	for each in $(flows '.[].qpn'); do
		powercc record rxe1 --qp "$each" --count 1 | grep -oP ' weight=\K[0-9]+'
	done | xargs
}

# The first two QPs begin with one law. The third gets its DSCP from "powercc run".
test_weights_reach_the_law() {
	load line_rate_bps=1M weight=2
	powercc rule add rxe1 dscp=46 weight=16
	bulk_start
	bulk_start
	"$top/build/powercc" run dscp=46 -- xfer -s 1000 -u stop 65536 >/dev/null &
	wait_until 30 counts flows_paired 3
	expect "the weights" "$(law_weights)" "2 2 16"

	powercc set rxe1 --qp "$qpn" weight=4
	expect "the weights, with one QP's own" "$(law_weights)" "2 4 16"
	echo 3 >$sysfs/rxe1/weight
	expect "the weights, with the device's new one" "$(law_weights)" "3 4 16"
	powercc set rxe1 --qp "$qpn" weight=default
	expect "the weights, without that QP's own" "$(law_weights)" "3 3 16"

	expect "the warning" "$(powercc set rxe1 --qp "$qpn" profile=evolved 2>&1 | grep weight)" \
		"powercc: rxe1: weight has no effect under the profile evolved; only adaptive uses it"
}

test_observe_only_measures_and_touches_no_packet() {
	net link 10mbit 2ms 32kb
	load observe_only=1 line_rate_bps=100k
	steady_clock
	bulk_start 4096 65536
	wait_until 60 counts naks 3
	expect "the flow" "$(flows '.[] | [.paced, .held_packets, .limited_ns.rate, .limited_ns.window, .naks > 0]')" \
		"[false,0,0,0,true]"
	expect_between "the RTT" "$(flows '.[0].rtt_ns')" 2000000 100000000
	expect_between "the base RTT" "$(flows '.[0].base_rtt_ns')" 2000000 100000000
	expect "what was touched" "$(powercc show --json rxe1 | jq '.devices[0].counters |
		with_entries(select(.key | test("^dropped|packets_paced|acks_requested|probes"))) | add')" 0

	powercc set rxe1 observe_only=0 line_rate=5M
	wait_until 60 counts packets_paced 300
	expect_between "the paced rate" "$(sent_bps "$qpn")" 1500000 5200000
	touch stop
	wait "$bulk_pid"
}

test_pacing_enabled_during_losses_makes_progress() {
	local before

	net link 20mbit 2ms 32kb
	load observe_only=1 line_rate_bps=20M
	steady_clock
	bulk_start 1048576
	wait_until 60 counts rewinds 3
	powercc set rxe1 observe_only=0
	sleep 1.5
	before=$(counter packets_paced)
	sleep 0.5
	expect_counter packets_paced $((before + 300))
}

test_recording_is_reproduced_by_replay() {
	local recorder

	net link 5mbit 2ms 64kb 1%
	load
	bulk_start 1024 65536
	wait_until 60 counts acks 200
	powercc record rxe1 --qp "$qpn" >trace.csv &
	recorder=$!
	wait_until 60 grep -q ,nak, trace.csv
	net link 5mbit 2ms 64kb 100%
	sleep 0.2
	net link 5mbit 2ms 64kb 1%
	for change in gamma_permille=400 "--qp $qpn cap=2M" "profile=evolved min_rate=500k beta=50k"; do
		sleep 0.3
		# shellcheck disable=SC2086
		powercc set rxe1 $change
	done
	sleep 0.3
	touch stop
	wait "$bulk_pid"
	wait "$recorder"

	expect "the events" "$(cut -d, -f11 trace.csv | sort -u | xargs)" "ack event nak state timeout"
	# One at the start and one for each change. The outage may add one for a pause.
	expect_between "the states" "$(grep -c ,state,enable= trace.csv)" 4 8
	expect_between "the rows" "$(wc -l <trace.csv)" 300 10000
	awk -F, -v OFS=, 'NR > 1 { $6 = $7 = $8 = $9 = 0 } 1' trace.csv | powercc replay - | cmp - trace.csv
}

has_overrun() {
	awk '$2 == 16 && $9 { found = 1 } END { exit !found }' /proc/net/netlink
}

resumed() {
	tail -n 200 "$1" | awk '/,state,enable=/ { state = 1 } state && /,ack,/ { found = 1 } END { exit !found }'
}

test_recording_goes_on_after_a_gap() {
	net link 1gbit 0ms 10mb
	load line_rate_bps=100M min_rate_bps=100M
	bulk_start
	powercc record rxe1 --qp "$qpn" >trace.csv 2>stderr &
	wait_until 60 grep -q ,ack, trace.csv
	kill -STOP $!
	wait_until 60 has_overrun
	kill -CONT $!
	powercc set rxe1 --qp "$qpn" cap=1M
	wait_until 60 resumed trace.csv
	kill $!
	wait $!
	grep "events came too fast" stderr
	powercc replay trace.csv | cmp - trace.csv
}

# usage: top_until COMMAND...
# Runs top on a small terminal, and COMMAND once it shows a flow. What that prints is typed.
top_until() {
	: >screen
	# shellcheck disable=SC2094
	{ wait_until 60 grep -q rxe1 screen && "$@"; } |
		TERM=vt100 script -qefc 'stty rows 5 columns 80; powercc top --interval 200ms' /dev/null >screen
}

test_top_on_a_terminal() {
	mkdir -p /dev/pts
	mount -t devpts devpts /dev/pts
	load line_rate_bps=1M min_rate_bps=1M
	bulk_start
	top_until echo q
	grep -E "rxe1.*$qpn.*xfer.*1M.*rate" screen
	# This column is past the terminal's edge.
	expect_no_match -a LOCAL screen

	expect_failure 1 "" top_until unload
	tail -n 1 screen | grep "the module was unloaded"
}

run_tests "$@"
