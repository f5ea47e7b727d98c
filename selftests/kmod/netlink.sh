#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The netlink family, mostly through the kernel's own client.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly client=(python3 "$top/selftests/kmod/netlink.py")

test_sysfs_and_netlink_agree() {
	load line_rate_bps=800G
	xfer -n 1 65536
	wait_until 60 no_flows_left
	"${client[@]}" agreement
}

# The stopped process keeps its flow, and uses no CPU time.
idle_qp_start() {
	bulk_start 1024
	kill -STOP "$bulk_pid"
}

end_test() {
	jobs -p | xargs -r kill -KILL
}

test_values_out_of_range_change_nothing() {
	load
	idle_qp_start
	"${client[@]}" ranges "$qpn"
}

test_truncated_and_oversized_messages_change_nothing() {
	insmod "$POWERCC_KO"
	"${client[@]}" malformed
	forgive 'netlink: |nla_parse: |validate_nla: '
}

test_most_rules_fit_into_a_message() {
	load
	"${client[@]}" most_rules
	expect "the rules" "$(powercc show --json | jq -c '[.devices[].rules | length]')" "[0,256,0]"
}

test_user_without_privilege_reads_and_cannot_write() {
	load
	idle_qp_start
	unprivileged "${client[@]}" without_privilege "$qpn"
	expect "the flows" "$(unprivileged powercc flows | grep -c "^rxe1 qp $qpn ")" 1
	expect "the profile" "$(unprivileged cat $sysfs/rxe1/profile)" adaptive
	expect_failure 1 "needs CAP_NET_ADMIN" unprivileged powercc set rxe1 enable=0
	expect_failure 1 "Permission denied" unprivileged tee $sysfs/rxe1/enable <<<0
	expect_failure 1 "not permitted" setpriv --bounding-set -net_admin tee $sysfs/rxe1/enable <<<0
	expect_failure 1 "needs CAP_NET_ADMIN" unprivileged powercc record rxe1 --qp "$qpn"
	expect_failure 1 "needs CAP_NET_ADMIN" unshare --user --map-root-user powercc set rxe1 enable=0
	expect "another namespace's view of the owner" \
		"$(unshare --pid --fork powercc flows --json | jq -c '.flows[] | [.pid, .command]')" "[null,null]"
	expect enable "$(<$sysfs/rxe1/enable)" 1
}

test_monitor_names_only_the_processes_that_it_may_see() {
	local view

	load
	unprivileged powercc monitor --json --duration 20s >user &
	unshare --pid --fork --kill-child powercc monitor --json --duration 60s >container &
	for view in user container; do
		wait_until 60 reports_a_change $view
	done
	bulk_start 1024
	for view in user container; do
		wait_until 60 grep -q flow_added $view
	done
	expect "a user's view" "$(jq -c '.flow // empty | [.pid, .command]' user)" "[$bulk_pid,\"xfer\"]"
	expect "a container's view" "$(jq -c '.flow // empty | [.pid, .command]' container)" "[null,null]"
}

reports_a_change() {
	echo $((500 + RANDOM % 400)) >$sysfs/rxe2/gamma_permille && [[ -s $1 ]]
}

has_whole_reads() {
	local whole

	whole=$(flows "any(.whole_reads)") && [[ $whole == true ]]
}

test_messages_are_as_the_spec_says() {
	load line_rate_bps=2M
	# With this, the flow has every attribute.
	bulk_start -r 0 -t 20 -o mixed 17408
	wait_until 60 has_whole_reads
	"${client[@]}" messages "$qpn"
}

test_dump_of_4096_flows_is_whole_while_others_come_and_go() {
	local leaver leavers=() stayers_pid stayers

	net link 1gbit 0ms 10mb
	load
	# These have the lowest indices, so a dump that resumed by position would skip flows when
	# they go.
	for ((leaver = 0; leaver < 4; leaver++)); do
		idle_qp_start
		leavers+=("$bulk_pid")
	done
	xfer -s 20 -q 4096 1 >stayers &
	wait_until 60 counts flows_paired 4100
	wait_until 60 grep -qx ready stayers
	sed -i /ready/d stayers
	stayers_pid=$!
	expect "the QPs that stay" "$(sort -u stayers | wc -l)" 4096

	for leaver in "${leavers[@]}"; do
		echo "kill -KILL $leaver; sleep 1.2"
		echo "xfer 1; xfer 1"
	done | "${client[@]}" paused_dump | sort >dumped
	expect_counter flows_removed 8
	expect "the duplicates" "$(uniq -d dumped)" ""
	expect "the missing" "$(sort stayers | comm -23 - dumped)" ""

	while xfer 1; do :; done >/dev/null &
	stayers=$(powercc flows | awk "/xfer.$stayers_pid]/"'{ print $3 }' | sort)
	expect "what the command lists" "$stayers" "$(sort stayers)"
}

run_tests "$@"
