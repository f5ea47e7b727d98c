#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What the commands say of programs under "powercc run" where that takes a kernel: of a real stall,
# of pause frames, and to other users and containers.

# shellcheck source=selftests/verbs/lib.sh
source "$(dirname "$0")/lib.sh"

readonly client=(python3 -BS "$top/selftests/tools/status_client.py")
readonly container=(unshare --pid --fork --mount-proc --kill-child)
readonly as_owner=(setpriv --reuid 1000 --regid 1000 --clear-groups)

# usage: shows PATTERN
# It leaves the listing in "text". This suite does without jq, which is slow to start in the VM.
shows() {
	powercc flows rxe1 >text && grep -E "$1" text
}

# usage: start_program [WRAPPER...]
# Sets pid and qpn.
start_program() {
	chmod 755 .
	net link 1mbit 2ms 1mb
	"$@" powercc run -- xfer -o write -t 18 -s 20000 -u stop 4096 >/dev/null &
	wait_until 60 shows "^rxe1 qp "
	pid=$(grep -oP 'owner xfer\[\K[0-9]+' text)
	qpn=$(grep -oP '^rxe1 qp \K[0-9]+' text)
}

# usage: seen_by WRAPPER...
seen_by() {
	"$@" powercc metrics --flows | count_matches '^powercc_flow_rate.*device="rxe1"'
}

test_qp_is_shown_only_to_its_user_and_to_root() {
	local pid qpn

	start_program "${as_owner[@]}"
	expect "what its user sees" "$(seen_by "${as_owner[@]}")" 1
	expect "what another user sees" "$(seen_by unprivileged)" 0
	expect "what root in a container sees" "$(seen_by "${container[@]}")" 0
	expect "what its user in a container sees" "$(seen_by "${container[@]}" "${as_owner[@]}")" 0
	expect_failure 1 "not shown: 1 program" unprivileged powercc set rxe1 --qp "$qpn" cap=1M
	expect_failure 1 "not shown: 1 program" "${container[@]}" powercc set rxe1 --qp "$qpn" cap=1M
	shows " library$"
	"${as_owner[@]}" powercc set rxe1 --qp "$qpn" cap=2M
	shows " library cap_bps=2M$"

	# The command does not even ask, so see that the program itself refuses.
	expect "the reply to another user" "$(unprivileged "${client[@]}" ask "$pid" "$pid")" "EPERM empty"
	expect "the reply to a container" "$("${container[@]}" "${client[@]}" ask "$pid" 1)" "EPERM empty"
	touch stop
	wait "$pid"
}

# Both the program and the client have the PID 1, each in its own container.
test_root_of_the_host_sees_a_container_and_root_of_another_does_not() {
	local pid qpn

	start_program "${container[@]}"
	expect "the reply" "$("${container[@]}" "${client[@]}" ask 1 1)" "EPERM empty"
	expect "what its own root sees" "$(seen_by nsenter --pid --mount --target "$pid")" 1
	touch stop
	wait $!
}

test_stuck_qp_is_called_stalled() {
	local pid qpn

	start_program
	shows " stalls 0 "
	router_rule drop
	wait_until 60 shows "^    stalled for "
	grep "^rxe1: xfer\[$pid\]: 1 stall: " text
	powercc top --count 1 rxe1 >table
	grep -E "^rxe1 +$qpn xfer.* - .* stalled [0-9.]+m?s " table
	grep "^rxe1: programs 1, stalled QPs 1; so far stalls 1," table
	expect_failure 1 "" powercc doctor --interval 10ms
	grep "^    stalled: .*: qp $qpn xfer" stdout
	powercc metrics | grep '^powercc_process_stalled_qps{device="rxe1",.*} 1$'

	ip netns exec router nft flush ruleset
	wait_until 60 shows "^    limited by "
	grep " stalls 1 " text
	grep -E "^rxe1: port 1 so far: naks [0-9]+, retransmissions [1-9]" text
	touch stop
	wait $!
}

test_pause_frames_are_counted_and_named() {
	insmod "${POWERCC_KO%/*}/selftests/pauses/paused_nic.ko"
	afterwards rmmod paused_nic
	ip address add 10.9.0.1/24 dev paused0
	ip link set paused0 up
	rdma link add rxe9 type rxe netdev paused0
	afterwards rdma link delete rxe9
	powercc run -- ib_write_bw -d rxe9 -x 1 >/dev/null &
	wait_until 60 listens 18515

	unprivileged powercc metrics | grep -E '^powercc_port_(pause|pfc)' >frames
	diff frames - <<-'EOF'
		powercc_port_pauses_received_total{device="rxe9",port="1"} 1
		powercc_port_pauses_sent_total{device="rxe9",port="1"} 2
		powercc_port_pfc_received_total{device="rxe9",port="1"} 10
		powercc_port_pfc_sent_total{device="rxe9",port="1"} 7
	EOF
	expect_failure 1 "" powercc doctor --interval 10ms
	grep -x "    port_paused: the switch holds the port back: port 1 pfc_received 10" stdout
}

run_tests "$@"
