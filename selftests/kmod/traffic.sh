#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Every kind of RoCE traffic, and the programs that make it.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tools/vm/guest-storage.sh
source "$top/tools/vm/guest-storage.sh"

readonly ipv6=(-F fd00:1::2 -T fd00::2) vlan=(-F 10.100.1.2 -T 10.100.0.2)

load_fixed() {
	load line_rate_bps="$1" min_rate_bps="$1"
	steady_clock
}

# usage: expect_rate BPS XFER_ARGUMENT...
expect_rate() {
	expect_between "the rate of xfer ${*:2}" "$(wire_rate -s 200 -r 0 "${@:2}")" \
		"$1 * 95 / 100" "$1 * 105 / 100"
}

expect_all_paced() {
	expect_counter packets_paced "$@"
	expect_counter packets_unpaced 0 0
	expect_counter acks 1
}

test_ipv6() {
	local result packets

	net ipv6
	capture_start wire.pcap -i host1 -Q out
	load_fixed 5M
	headers=78 expect_rate 5000000 "${ipv6[@]}" -n 3 65536
	xfer "${ipv6[@]}" -s 200 -o write -n 4 1 1023 1025 65537
	capture_stop
	expect_all_paced 261 261
	expect_counter acks_requested 20
	result=$(check_wire wire.pcap)
	read -r packets _ <<<"$result"
	expect "the packets on the wire" "$packets" 261

	bulk_start "${ipv6[@]}" -o mixed 8192
	expect "the addresses" "$(flows "map(select(.qpn == $qpn))[0] | [.local_address, .remote_address]")" \
		'["fd00:1::2","fd00::2"]'
	touch stop
	wait "$bulk_pid"
}

test_vlan() {
	net vlan add
	afterwards net vlan del
	load_fixed 5M
	expect_rate 5000000 "${vlan[@]}" -n 3 65536
	expect_all_paced 192 192
}

test_vlan_deleted_under_load() {
	local survivor start

	net vlan add
	afterwards net vlan del
	afterwards ip link add vlan1 link host1 type vlan id 100
	load_fixed 1M
	bulk_start
	survivor=$bulk_pid
	bulk_start "${vlan[@]}" -t 20 65536
	expect_between "the packets held" "$(flows '.[1].held_packets')" 15 65

	# The held packets have a reference to the VLAN, and would take half a second to leave.
	start=${EPOCHREALTIME/./}
	ip link del vlan1
	expect_between "the time to delete it, in ms," $(((${EPOCHREALTIME/./} - start) / 1000)) 0 200
	touch stop
	wait "$survivor"
	forgive 'non-flush error status|Failed allocating skb'
}

test_every_mtu() {
	local mtu packets=0

	net mtu 4200
	afterwards net mtu 1500
	net link 50mbit 2ms 64kb
	load_fixed 5M
	for mtu in 256 512 1024 2048 4096; do
		expect_rate 5000000 -n 2 65536
		((packets += 2 * 65536 / mtu))
	done
	expect_all_paced $packets $packets
	for mtu in 256 4096; do
		xfer -m $mtu -s 200 -r 0 -o mixed -n 12 $((mtu - 1)) $mtu $((mtu + 1)) 20000
	done
	expect_counter flows_created 7 7
}

test_both_ways_on_one_qp() {
	local device

	load_fixed 5M
	echo 1 >$sysfs/rxe0/enable
	expect_rate 10000000 -b -n 3 65536
	for device in rxe0 rxe1; do
		expect_all_paced 192 192
	done
	xfer -b -s 200 -r 0 -o mixed -n 24 1 20000 1024 9000
	for device in rxe0 rxe1; do
		expect_counter flows_created 2 2
		expect_counter rewinds 0 0
	done
}

test_immediate_data_and_invalidation() {
	local operation

	load_fixed 2M
	# These headers are in a message's only packet, or in the last of several.
	for operation in send write invalidate; do
		expect_rate 2000000 -o $operation -n 20 1024 8192
	done
	expect_all_paced 270 270
}

test_atomics() {
	load_fixed 200k
	# A request takes 86 bytes. Unpaced, eight would go each 2 ms.
	mtu=256 headers=$((256 * (86 - 8) / 8)) expect_rate 200000 -o atomic -n 100 8
	expect_all_paced 100 100
}

test_reads_at_a_fixed_rate() {
	local size

	load_fixed 5M
	for size in 1024 16384; do
		expect_rate 5000000 -o read -n $((524288 / size)) $size
	done
	expect_all_paced "544 + $(counter reads_cut)" "544 + 7 * $(counter reads_cut)"
	expect "the READs" "$(<$sysfs/rxe1/totals/reads)" 544
}

# At the start the module holds READ requests for as long as the QP's timeout allows, and the
# response still has to arrive before that timeout.
test_reads_on_a_long_path_use_up_no_retry() {
	net link 50mbit 30ms 64kb
	load
	steady_clock
	xfer -s 1000 -r 0 -o read -n 32 1024
	expect_counter rewinds 0 0
}

test_unreliable_traffic_passes_and_is_counted() {
	local program

	load line_rate_bps=100k
	for program in "ib_send_bw -c UD" "ib_write_bw -c UC"; do
		# shellcheck disable=SC2086
		perftest_start 1 perftest $program -s 512 -n 20
		wait "$client_pid"
		wait "$server_pid"
	done
	expect_counter packets_unreliable 40 40
	expect_counter flows_created 0 0
}

test_firewall_applies() {
	local hook

	load_fixed 5M
	for hook in output postrouting; do
		firewall $hook counter
		expect_rate 5000000 -n 2 65536
		expect "the packets through $hook" "$(firewall_count)" 128
	done
	expect_all_paced 256 256

	for hook in output postrouting; do
		net link 50mbit 2ms 64kb
		firewall $hook counter drop
		expect_failure 1 "xfer: " xfer -s 1000 -t 10 -r 1 65536
		expect_between "the packets dropped in $hook" "$(firewall_count)" 1 "1 << 62"
		# ARP may pass.
		expect_between "the packets past $hook" "$(bottleneck packets)" 0 4
	done
	forgive 'non-flush error status'
}

test_host_qdisc_applies() {
	tc qdisc add dev host1 root tbf rate 2mbit burst 1600 limit 1mb
	afterwards tc qdisc del dev host1 root
	load_fixed 10M
	expect_rate 2000000 -n 2 65536
	expect_all_paced 128 128
	expect_between "the qdisc's packets" "$(tc -s -json qdisc show dev host1 | jq '.[0].packets')" 128 135
}

# With no settings at either end, and beside a transfer from rxe2 that fills the bottleneck.
congest() {
	net link "$1" 2ms 64kb
	insmod "$POWERCC_KO"
	xfer -F 10.0.2.2 -s 2000 -r 6 -u stop 16384 &
	competing_pid=$!
	device=rxe2 wait_until 60 counts packets_paced 200
}

congestion_ends() {
	touch stop
	wait "$competing_pid"
	expect_between "the packets that had to queue" "$(bottleneck overlimits)" 100 "1 << 62"
	expect_most_to_pass
}

# usage: perftest_through_congestion DEVICE PACKETS PROGRAM FLAG...
perftest_through_congestion() {
	local device=$1

	congest 20mbit
	# The hosts share one CPU. If perftest's polling kept it from their rxe, they would all see
	# milliseconds of jitter, and allow for it with a queue that overflows this buffer.
	perftest_start 1 perftest chrt --idle 0 "${@:3}" -u 14
	wait "$client_pid"
	wait "$server_pid"
	congestion_ends
	expect_all_paced "$2"
}

test_perftest_write() {
	perftest_through_congestion rxe1 256 ib_write_bw -q 2 -s 16384 -n 8
}

test_perftest_send() {
	perftest_through_congestion rxe1 256 ib_send_bw -q 2 -s 16384 -n 8
}

test_perftest_read() {
	perftest_through_congestion rxe0 32 ib_read_bw -q 2 -s 8192 -n 16 --reversed
}

test_perftest_atomic() {
	perftest_through_congestion rxe1 200 ib_atomic_bw -q 2 -n 100
}

listens_on_rdma_cm() {
	rdma resource show cm_id | grep LISTEN >/dev/null
}

# The server READs each ping through the bottleneck, and WRITEs it back.
test_rping() {
	local server

	congest 5mbit
	rping -s -a 10.0.0.2 -V -S 16384 -C 10 &
	server=$!
	wait_until 60 listens_on_rdma_cm
	rping -c -a 10.0.0.2 -I 10.0.1.2 -V -S 16384 -C 10 -v >pings
	wait $server
	congestion_ends
	expect "the pings" "$(grep -c '^ping data: rdma-ping-' pings)" 10
	expect_all_paced 20
	device=rxe0 expect_all_paced $((10 * (1 + 16 + 2)))
}

# A small write travels in its command, and the target READs a large one. It WRITEs what is read.
test_nvme_over_rdma() {
	storage_start nvme
	# Before the link is busy, as it takes long to load.
	fio --version
	congest 10mbit
	tc -n router -batch - <<-EOF
		qdisc replace dev port1 root handle 1: netem delay 2ms
		qdisc add dev port1 parent 1: tbf rate 10mbit burst 3000 limit 64kb
	EOF
	afterwards tc -n router qdisc del dev port1 root

	storage_connect nvme 1 0
	afterwards sh -c 'echo 1 >/sys/class/nvme/nvme0/delete_controller'
	fio --name test --filename "$disk" --direct 1 --ioengine libaio --iodepth 8 --size 1M \
		--rw randwrite --bssplit 4k/50:32k/50 --verify crc32c --verify_fatal 1 --thread \
		--output-format json --output report
	congestion_ends

	expect "the errors, and the KB written and verified" \
		"$(jq -c '.jobs[0] | [.error, .write.io_kbytes, .read.io_kbytes]' report)" "[0,1024,1024]"
	expect "the controller" "$(</sys/class/nvme/nvme0/state)" live
	expect_all_paced 100
	device=rxe0 expect_all_paced 1024
}

# With WITHOUT_MODULE=1 the module is disabled, which shows rxe's own fault.
load_unless_without_module() {
	load
	[[ ! ${WITHOUT_MODULE:-} ]] || echo 0 | tee $sysfs/rxe*/enable
}

# usage: lose_first PACKETS MATCH...
lose_first() {
	ip netns exec router nft flush ruleset
	router_rule "${@:2}" numgen inc mod 1000000 lt "$1" drop
}

# Each command follows the REG_MR of its buffer. There are enough to use every region again.
read_from_nvme() {
	fio --name test --filename "$disk" --direct 1 --ioengine libaio --iodepth 8 --size 256k \
		--rw read --bs 4k --thread --eta never --output /dev/null
	expect "the reconnections" "$(storage_reconnections nvme)" 0
}

test_retransmission_repeats_no_memory_registration() {
	local device=rxe2 opcode=@th,64,8 destination=@th,104,24 ack=0x11 io_qp

	storage_start nvme
	load_unless_without_module
	storage_connect nvme 2 0
	afterwards sh -c 'echo 1 >/sys/class/nvme/nvme0/delete_controller'
	io_qp=$(rdma -j resource show qp link rxe2 | jq 'max_by(.lqpn)')

	# The regions of the later commands are still registered.
	lose_first 1 ip saddr 10.0.2.2 $destination "$(jq .rqpn <<<"$io_qp")" $opcode != $ack
	read_from_nvme
	expect_counter rewinds 1

	# The target has invalidated them, as it has answered all eight commands.
	lose_first 8 ip daddr 10.0.2.2 $destination "$(jq .lqpn <<<"$io_qp")" $opcode $ack
	read_from_nvme
	expect_counter rewinds 2
}

# The sender's QP binds the windows for the way back after it has posted its own messages.
test_retransmission_repeats_no_window_binding() {
	# So that no message arrives before its window is bound, however slow the hosts are.
	net link 50mbit 100ms 64kb
	load_unless_without_module
	lose_first 1 ip saddr 10.0.1.2
	xfer -b -s 1000 -t 18 -o invalidate -n 8 100
	expect_counter rewinds 1
}

run_tests "$@"
