#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Devices in other network namespaces, on a kernel whose rxe carries no traffic there. With
# any_netns=1 the module attaches to them all the same. linux-7.1/containers.sh has the traffic.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly cause="its netdev is in another network namespace, where Soft-RoCE works only from Linux 7.1"

# usage: hooks_in NAMESPACE
# How often the outgoing hook sees a datagram there and the ICMP error about it: 2, or 0.
hooks_in() {
	ip -n "$1" link set lo up
	echo "p:hook powercc:outgoing_hook" >$tracing/kprobe_events
	: >$tracing/trace
	echo 1 >$tracing/events/kprobes/hook/enable
	ip netns exec "$1" bash -c 'echo >/dev/udp/127.0.0.1/9'
	echo 0 >$tracing/events/kprobes/hook/enable
	count_matches 'bash-.* hook:' $tracing/trace
	: >$tracing/kprobe_events
}

test_namespace_is_named_in_the_log_and_by_doctor() {
	load
	net host contain 3
	afterwards net host del 3
	dmesg | grep -F "rxe3: powercc: not paced: $cause"
	expect_failure 1 "" powercc doctor
	grep -x "rxe3: not attached: $cause" stdout
	expect "the container's hooks" "$(hooks_in container3)" 0

	# The host's own netdev of that name is not the device's.
	ip link add eth0 type veth
	afterwards ip link del eth0
	expect_failure 1 "$cause" powercc set rxe3 enable=1
	forgive "$cause"
}

test_namespace_has_hooks_while_it_has_a_device() {
	net host contain 3
	afterwards net host del 3
	load any_netns=1
	expect "the hooks for one device" "$(hooks_in container3)" 2
	expect "the router's hooks" "$(hooks_in router)" 0

	ip -n container3 link add eth1 type veth
	ip netns exec container3 rdma link add second type rxe netdev eth1
	[[ -d $sysfs/rxe3 && -d $sysfs/second ]]
	expect "the hooks for two devices" "$(hooks_in container3)" 2
	rdma link delete rxe3
	expect "the hooks for the second device" "$(hooks_in container3)" 2
	rdma link delete second
	expect "the hooks for no device" "$(hooks_in container3)" 0
}

test_namespace_may_use_the_hosts_ifindex() {
	load any_netns=1
	ip netns add twin
	afterwards ip netns del twin
	ip -n twin link add eth0 index "$(</sys/class/net/host1/ifindex)" type veth peer name eth1 index 1000
	ip netns exec twin rdma link add twin type rxe netdev eth0
	afterwards rdma link delete twin
	xfer -s 1000 -n 4 4096
	expect_counter flows_paired 1 1
	device=twin expect_counter flows_created 0 0
}

test_namespace_dies_with_its_device() {
	load any_netns=1
	net host contain 3
	[[ -d $sysfs/rxe3 ]]
	ip netns del container3
	wait_until 60 test ! -e $sysfs/rxe3
	xfer -s 1000 -n 4 4096
	expect_counter flows_paired 1 1
}

# rxe removes the device of a netdev that moves.
test_netdev_moves_to_another_namespace_under_load() {
	net host add 3
	afterwards ip rule del pref 10 oif host3
	ip netns add elsewhere
	afterwards ip netns del elsewhere
	load any_netns=1 line_rate_bps=1M
	perftest_start 3 perftest ib_write_bw -s 65536 -q 4 -u 20 -D 600
	wait_until 60 grep -qx 4 $sysfs/rxe3/counters/flows_paired
	ip link set host3 netns elsewhere
	wait_until 60 test ! -e $sysfs/rxe3
	kill "$server_pid" "$client_pid" 2>/dev/null || true
	wait_until 60 test ! -e /sys/class/infiniband/rxe3

	ip netns exec elsewhere rdma link add rxe3 type rxe netdev host3
	afterwards ip -n elsewhere link del host3
	[[ -d $sysfs/rxe3 ]]
	expect "the hooks there" "$(hooks_in elsewhere)" 2
	forgive 'Failed allocating skb|ib_query_port failed'
}

run_tests "$@"
