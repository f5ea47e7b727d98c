#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# ECT, CE and CNPs.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly ect0=2 ce=3 opcode_cnp=129

fresh_red() {
	net link 10mbit 5ms 64kb
	net red 4000 12000 64000
}

# usage: load_behind_red PARAMETER...
# On both ends. The target is beyond any delay that this queue can add, so only a mark or a loss
# slows a sender down.
load_behind_red() {
	fresh_red
	insmod "$POWERCC_KO" target_permille=20000 "$@"
	steady_clock
}

marked() {
	tc -n router -s -json qdisc show dev port0 | jq '.[] | select(.kind == "red").marked'
}

# RED may still drop an ARP packet or a router solicitation, which it cannot mark.
expect_no_loss() {
	local device

	expect "the overflows" "$(tc -n router -s -json qdisc show dev port0 | jq '.[] | select(.kind == "red").pdrop')" 0
	for device in rxe0 rxe1; do
		expect_counter naks 0 0
		expect_counter rewinds 0 0
	done
}

# The rate updates that had the congestion flag.
flagged() {
	traced ecn | count_matches 1
}

mark_everything() {
	ip netns exec router nft -f - <<-EOF
		table inet test {
			chain mark_ce {
				type filter hook forward priority 0
				oifname port0 ip ecn ect0 ip ecn set ce
				oifname port0 ip6 ecn ect0 ip6 ecn set ce
			}
		}
	EOF
	afterwards ip netns exec router nft flush ruleset
}

# usage: captured FILE FILTER
captured() {
	tcpdump -Z root -n -tt --time-stamp-precision nano -r "$@" 2>/dev/null
}

test_ecn_is_off_by_default() {
	load_behind_red
	expect ecn "$(<$sysfs/rxe1/ecn)" 0
	xfer -s 1000 -o mixed -n 24 65536
	# RED drops what it may not mark.
	expect "the packets marked" "$(marked)" 0
	expect_between "the packets dropped" "$(bottleneck drops)" 1 10000
	device=rxe0 expect_counter cnps_sent 0 0
}

test_marks_slow_the_sender_before_red_drops() {
	local rate marks cnps

	load_behind_red ecn=1
	trace_start
	capture_start wire.pcap -i any -s 128
	rate=$(wire_rate -s 1000 -r 0 -d 26 -n 24 65536)
	capture_stop
	real_clock

	marks=$(marked) cnps=$(counter cnps_received)
	expect_no_loss
	expect_between "the packets marked" "$marks" 10 1536
	expect_between "the rate" "$rate" 3000000 10000000
	device=rxe0 expect_counter ce_received "$marks" "$marks"
	device=rxe0 expect_counter cnps_sent "$cnps" "$cnps"
	expect_between "the CNPs" "$cnps" 10 "$marks"
	expect_between "the flagged updates" "$(flagged)" 3 "$cnps"

	# As the hosts receive them: packet type 0.
	tshark -n -r wire.pcap -Y 'sll.pkttype == 0' -T fields -E separator=, -e ip.dst -e ip.dsfield.dscp \
		-e ip.dsfield.ecn -e infiniband.bth.opcode -e infiniband.bth.psn -e udp.length >decoded
	expect "the requests with CE" "$(grep -c "^10.0.0.2,26,$ce," decoded)" "$marks"
	expect "the requests with ECT(0)" "$(count_matches "^10.0.0.2,26,$ect0," decoded)" $((1536 - marks))
	expect "the CNPs decoded" "$(grep -c "^10.0.1.2,.*,$opcode_cnp,0,40$" decoded)" "$cnps"
}

# Host 0 reads, so the responses cross the bottleneck.
test_marked_read_responses_slow_the_reader() {
	load_behind_red ecn=1
	trace_start
	xfer -F 10.0.0.2 -T 10.0.1.2 -s 1000 -r 0 -o read -n 192 8192
	expect_no_loss
	expect_between "the packets marked" "$(marked)" 10 1536
	expect_between "the flagged updates" "$(flagged)" 3 "$(marked)"
	device=rxe0 expect_counter cnps_sent 0 0
}

test_cnps_over_ipv6_and_a_vlan() {
	local ends before

	net ipv6
	net vlan add
	afterwards net vlan del
	load_behind_red ecn=1
	for ends in "-F fd00:1::2 -T fd00::2" "-F 10.100.1.2 -T 10.100.0.2"; do
		before=$(counter cnps_received)
		# shellcheck disable=SC2086
		xfer $ends -s 1000 -r 0 -n 12 65536
		expect_counter cnps_received $((before + 3))
		expect_no_loss
		# Its average is still high, and it would drop the next path's ARP request.
		fresh_red
	done
	# One may come before its QP is known, or after it has gone.
	expect_counter cnps_ignored 0 8
}

# The policy blocks the ACKs too, so the transfer fails.
test_cnps_obey_ipsec_policy() {
	local ends from to

	net ipv6
	mark_everything
	insmod "$POWERCC_KO" ecn=1
	afterwards ip xfrm policy flush
	device=rxe0
	for ends in "10.0.1.2 10.0.0.2" "fd00:1::2 fd00::2"; do
		read -r from to <<<"$ends"
		ip xfrm policy add src "$to" dst "$from" proto udp dir out action block
		expect_failure 1 "message 0" xfer -F "$from" -T "$to" -s 1000 -r 1 1024
	done
	expect_counter ce_received 4
	expect_counter cnps_sent 0 0
	forgive 'non-flush error status|Failed sending ack'
}

test_cnps_are_rate_limited() {
	local closest_ns

	net link 1gbit 5ms 1mb
	# Packets arrive in bursts, a few microseconds apart.
	tc -n router qdisc add dev port0 parent 1: netem slot 2ms 2ms
	mark_everything
	insmod "$POWERCC_KO" ecn=1 line_rate_bps=40M min_rate_bps=40M
	capture_start wire.pcap -i host0 -Q out
	steady_clock
	xfer -s 1000 -r 0 -m 256 -n 4 65536
	capture_stop

	device=rxe0
	expect_counter ce_received 1024 1024
	expect_counter cnps_sent 20 512
	closest_ns=$(captured wire.pcap "udp[8] = $opcode_cnp" |
		awk -F '[. ]' 'NR > 1 { print ($1 - s) * 1e9 + $2 - ns } { s = $1; ns = $2 }' | sort -g | sed -n 1p)
	# The capture's clock is read a little later than the module's.
	expect_between "the least time between two CNPs" "$closest_ns" 45000 2100000
}

test_receiver_without_the_module_sends_no_cnp() {
	mark_everything
	load ecn=1 line_rate_bps=10M
	steady_clock
	xfer -s 1000 -r 0 -n 2 65536
	expect_counter packets_paced 128 128
	expect_counter cnps_received 0 0
}

# Made outside the module, and taken with ecn=0.
test_cnp_from_a_hardware_peer() {
	local cnps

	net link 50mbit 5ms 64kb
	load line_rate_bps=10M
	bulk_start 65536
	steady_clock
	sleep 0.5
	trace_start
	sleep 0.1
	expect "the rate without CNPs" "$(traced rate_bps | median)" 10000000
	cnps=$(forge cnps "$qpn")
	sleep 0.05
	expect_counter cnps_received "$cnps" "$cnps"
	expect_between "the flagged updates" "$(flagged)" 3 "$cnps"
	expect_between "the lowest rate" "$(traced rate_bps | sort -n | sed -n 1p)" 100000 7000000
	touch stop
	wait "$bulk_pid"
}

run_tests "$@"
