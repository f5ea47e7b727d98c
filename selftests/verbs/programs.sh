#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Unmodified programs through a congested link, with the library under AddressSanitizer.

# shellcheck source=selftests/verbs/lib.sh
source "$(dirname "$0")/lib.sh"

read -ra run < <(launcher asan)

# usage: perftest PROGRAM FLAG...
perftest() {
	perftest_start 1 log timeout 300 "${run[@]}" "${settings[@]}" -- "$@"
	wait "$client_pid" || fail "$* failed: $(<log)"
	wait "$server_pid" || fail "its server failed: $(<log.server)"
	expect_paced log
}

settings=()

test_perftest_write() {
	perftest ib_write_bw -q 4 -s 65536 -t 4 -n 5
	expect "the bytes delivered" "$(summed log bytes)" $((4 * 5 * 65536))
	expect "the requests that were cut" "$(summed log cut)" 20
}

test_perftest_read_with_events() {
	perftest ib_read_bw -e -s 8192 -t 32 -n 96 -Q 1
	expect "the READs" "$(summed log reads)" 96
}

test_perftest_send() {
	perftest ib_send_bw -s 8192 -t 32 -n 100
	expect "the SENDs" "$(summed log sends) $(summed log cut)" "100 0"
}

# It polls once for each event. Without -Q 1, it miscounts when -n is no multiple of -t, and may then
# end before a QP that lags has posted all its SENDs.
test_perftest_send_both_ways_with_events() {
	net link 50mbit 2ms 256kb
	perftest ib_send_bw -b -e -q 16 -s 2048 -t 4 -r 16 -n 50 -Q 1
	expect "the SENDs" "$(summed log sends)" $((16 * 50))
}

# They are too small to fill this link.
test_perftest_atomic() {
	settings=(cap=1M)
	perftest ib_atomic_bw -t 16 -n 600
	expect "the bytes delivered" "$(summed log bytes)" $((600 * 8))
}

listens_by_cm() {
	local ids

	ids=$(rdma resource show cm_id) && [[ $ids == *LISTEN* ]]
}

# usage: serve COMMAND...
serve() {
	timeout 300 "${run[@]}" -- "$@" >server 2>&1 &
	server_pid=$!
}

# usage: client COMMAND...
client() {
	timeout 300 "${run[@]}" -- "$@" >log 2>&1 || fail "$* failed: $(<log)"
	wait "$server_pid" || fail "its server failed: $(<server)"
}

# It cannot bind a source address here. What rxe0 sends to itself crosses the bottleneck too.
test_perftest_by_rdma_cm() {
	local flags=(ib_write_bw -R -F -s 65536 -t 4 -n 16)

	serve "${flags[@]}" -d rxe0
	wait_until 60 listens_by_cm
	client "${flags[@]}" -d rxe0 10.0.0.2
	expect_paced log
}

rping_through() {
	serve rping -s -a 10.0.0.2 -V -S 60000 -C 5
	wait_until 60 listens_by_cm
	client rping -c -I 10.0.1.2 -a 10.0.0.2 -V -S 60000 -C 5
}

test_rping_validates_its_data() {
	rping_through
	expect_paced server
	expect "the server's READs and WRITEs" "$(summed server reads) $(summed server writes)" "5 5"
	expect_between "the requests that were cut" "$(summed server cut)" 1 10
}

# usage: wire_classes FILTER
# The traffic classes of the captured packets, but for those to the connection manager's QP 1.
wire_classes() {
	tcpdump -nv -r wire.pcap "udp[12:4] & 0xffffff != 1 and $1" | grep -oP 'tos \K0x\w+' | sort -u | xargs
}

# rping connects through librdmacm, and perftest's datagrams have an address handle with ECT(0).
test_dscp_is_on_the_wire() {
	local run=("${run[@]}" dscp=46) datagram=0x64

	capture_start wire.pcap -i host0 -s 128
	rping_through
	perftest_start 1 log timeout 60 "${run[@]}" -- ib_send_bw -c UD -s 64 -n 5 --tclass $((10 << 2 | 2))
	wait "$client_pid" || fail "ib_send_bw failed: $(<log)"
	wait "$server_pid" || fail "its server failed: $(<log.server)"
	capture_stop

	expect "the client's classes" "$(wire_classes "udp[8] != $datagram and src 10.0.1.2")" 0xb8
	expect "the server's classes" "$(wire_classes "udp[8] != $datagram and src 10.0.0.2")" 0xb8
	expect "the datagrams' classes" "$(wire_classes "udp[8] = $datagram")" 0xba
}

test_rping_on_soft_iwarp_passes_untouched() {
	local host

	modprobe -a libcrc32c iw_cm
	insmod "${POWERCC_KO%/*}/siw/siw.ko"
	afterwards rmmod siw
	for host in 0 1; do
		rdma link delete rxe$host
		afterwards rdma link add rxe$host type rxe netdev host$host
		rdma link add siw$host type siw netdev host$host
		afterwards rdma link delete siw$host
	done
	rping_through
	grep -q "siw0: 1 QP not paced: .*iWARP" server
	expect_no_match "QP paced" server
}

test_ucx_rc_verbs() {
	local flags=(ucx_perftest -x rc_verbs -t put_bw -D zcopy -s 65536 -n 16 -w 1 -O 4)

	export UCX_IB_GID_INDEX=1 UCX_MEM_EVENTS=n
	serve "${flags[@]}" -d rxe0:1
	wait_until 60 listens 13337
	client "${flags[@]}" -d rxe1:1 127.0.0.1
	expect_paced log
	expect_between "the requests that were cut" "$(summed log cut)" 16 20
}

test_fio_rdma_engine() {
	local flags=(fio --name=job --thread --ioengine=rdma --port=8998 --bs=64k --size=1m --iodepth=4)

	serve "${flags[@]}" --rw=read
	wait_until 60 listens_by_cm
	client "${flags[@]}" --rw=write --verb=write --hostname=10.0.0.2 --bindname=10.0.1.2
	expect_paced log
	expect "the WRITEs" "$(summed log writes)" 16
}

run_tests "$@"
