#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The library on links that are congested, free or lossy, and its life beside the module.

# shellcheck source=selftests/verbs/lib.sh
source "$(dirname "$0")/lib.sh"

readonly reference="50mbit 2ms 64kb"

# usage: incast QPLOAD_OPTION...
incast() {
	run_load library "$reference" incast "$@" -d 4 -w 500 -m 500
	expect_figures 'mbps > 15 and .dropped_percent < 25 and .jain > 0.3'
}

test_incast_of_writes_does_not_collapse() {
	incast -q 10
}

test_incast_of_short_reads_does_not_collapse() {
	incast -q 10 -r -s 4096
}

test_weights_of_jobs_divide_the_bottleneck() {
	net link 20mbit 8ms 256kb
	writer_start 1 powercc run weight=8 --
	writer_start 2 powercc run --
	expect_host_1_to_outweigh_host_2
}

# With no library, each retransmission overflows the buffer, and the job does not end.
test_job_behind_a_deep_queue_ends_after_an_outage() {
	local timeout_ns=$((4096 << 18))

	run_load library "$reference" outage -v -s 32768 -d 256 -t 18 -b 96 -m 9000 job
	expect_figures ".unfinished == 0 and .time_ns > $timeout_ns and .drops < .passed / 3"
}

# With no library, each job takes 45 ms.
test_messages_that_cannot_be_cut_are_not_throttled_on_a_free_path() {
	local operation

	for operation in send immediate; do
		run_load library "10gbit 0ms 100mb" alone -v -o $operation -s 524288 -d 2 -b 4 -R 1 -g 300 job
		expect_figures '.unfinished == 0 and .time_ns < 135e6 and .later_ns < 135e6'
	done
}

# With no library, the WRITEs get 22 Mbit/s and the four slow QPs send 170 messages.
test_slow_receivers_do_not_stop_other_qps() {
	run_load library "30mbit 2ms 256kb" alone -v -q 5 -l 4 -d 2 -m 1000
	expect_figures 'mbps > 4 and .slow_messages > 50'
}

# Each segment would be one more READ for the responder to remember, and one more first packet that it
# may send again as a middle one: see rxe-faults.rst. This one remembers 2, and max_rd_atomic is 128.
test_long_reads_stay_whole_on_soft_roce() {
	net link 50mbit 2ms 1mb
	# Every 300th packet of data.
	router_rule ip daddr 10.0.0.2 numgen inc mod 300 100 drop
	powercc run --summary -- xfer -F 10.0.0.2 -T 10.0.1.2 -o read -s 500 -K 2 -D 2 -r 6 -n 4 131072 \
		2>summary || fail "the reader failed: $(<summary)"
	expect "the READs, and those cut" "$(summed summary reads) $(summed summary cut)" "4 0"
}

# With no library, the WRITEs get 19 Mbit/s. Their ACKs wait behind the data of the READs.
test_writes_beside_long_reads_do_not_collapse() {
	run_load library "10mbit 2ms 256kb" alone -e 65536 -q 2 -s 16384 -d 8 -w 300 -m 1000
	expect_figures 'mbps > 6'
}

# usage: writes_and_cuts CASE
writes_and_cuts() {
	local run

	read -ra run < <(launcher asan)
	timeout 300 "$top/build/verbs/plain/cases" "$1" >expected
	timeout 300 "${run[@]}" -- "$top/build/verbs/asan/cases" "$1" >actual 2>summary ||
		fail "it failed under the library: $(cat actual summary)"
	diff expected actual >&2 || fail "the completions differ"
	echo "$(summed summary writes) $(summed summary cut)"
}

test_writes_stay_whole_only_while_a_long_read_is_in_flight() {
	net link 50mbit 2ms 8mb
	expect "the WRITEs beside a READ, and those cut" "$(writes_and_cuts write_beside_read)" "1 0"
	expect "those after READs" "$(writes_and_cuts writes_after_reads)" "6 6"
	forgive "non-flush error status"
}

test_misused_memory_regions_fail_alike() {
	local command=("$top/build/verbs/plain/mistakes")

	# See "A local error behind other requests hangs the QP" in rxe-faults.rst.
	[[ $(</proc/sys/kernel/osrelease) == 6.1.* ]] || command+=(deregistration)
	net link 10mbit 2ms 8mb
	timeout 300 "${command[@]}" >expected
	expect "the failures" "$(count_matches -i '^[0-9]: .* error$' expected)" $((1 + ${#command[@]}))
	timeout 300 powercc run --summary -- "${command[@]}" >actual 2>summary ||
		fail "it failed under the library: $(cat actual summary)"
	diff expected actual
	grep -q "rxe1: [23] QPs paced" summary
	forgive "non-flush error status"
}

pacers_are() {
	local pacers

	pacers=$(flows 'map(select(.paced).pacer) | join(" ")') && [[ $pacers == "$1" ]]
}

test_qp_is_paced_by_the_module_or_the_library_and_never_both() {
	net link 10mbit 2ms 1mb
	powercc run -- xfer -s 1000 -u stop 65536 >/dev/null &
	wait_until 60 pacers_are library
	load enable=1
	wait_until 60 pacers_are module
	powercc set rxe1 observe_only=1
	wait_until 60 pacers_are library
	touch stop
	wait $!

	powercc set rxe1 observe_only=0
	powercc run --summary -- xfer -n 2 65536 2>summary
	grep -q "rxe1: 1 QP not paced: the kernel module paces this device" summary
}

run_tests "$@"
