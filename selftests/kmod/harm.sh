#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# With no settings, no QP fails and no load collapses. These are loads of the benchmarks, shortened,
# and the bounds are about a third of what the link allows. They need eight senders.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly reference="50mbit 2ms 64kb" deep="50mbit 2ms 256kb" slow="10mbit 2ms 256kb"

test_batched_acks_are_no_queue() {
	jitter="batched 2000 4000" run_load module "$deep" alone -c -d 2 -m 1000
	expect_figures 'mbps > 15'
}

test_reordered_acks_are_no_queue() {
	jitter="unordered 1000 2000" run_load module "$slow" alone -c -d 2 -s 16384 -m 1000
	expect_figures 'mbps > 3'
}

test_qps_with_no_retries_live_through_jitter() {
	jitter="ordered 2000 36000" run_load module "$slow" alone -q 4 -s 4096 -y 0 -m 3000
	expect_figures '.bytes > 0'
}

# The link needs 33 ms for a round.
test_all_to_all_rounds_go_on() {
	run_load module "$deep" alone -n 3 -g 10 -m 400 rounds
	expect_figures '.median_ns < 120e6'
}

test_timeout_under_the_rtt_stops_no_qp() {
	run_load module "10mbit 20ms 256kb" alone -c -s 16384 -t 12 -m 1000
	expect_figures 'mbps > 1.3'
}

test_random_loss_stops_no_qp() {
	run_load module "$deep 2%" alone -c -d 2 -m 2000
	expect_figures 'mbps > 4'
}

# usage: incast QPLOAD_OPTION...
incast() {
	run_load module "$reference" incast -d 4 "$@"
	expect_figures 'mbps > 15 and .dropped_percent < 25'
}

test_incast_of_64_reused_qps_does_not_collapse() {
	incast -q 64 -u 1 -w 500 -m 500
	expect_figures '.jain > 0.3'
}

test_incast_of_8_fresh_hosts_does_not_collapse() {
	incast -q 64 -n 8 -w 500 -m 500
	expect_figures '.jain > 0.3'
}

test_incast_of_large_reads_on_64_new_qps_does_not_collapse() {
	incast -r -q 64 -s 1048576 -a 16 -m 1000
}

# With no module, the WRITEs get 19 Mbit/s. Their ACKs wait behind the data of the READs.
test_writes_beside_reads_do_not_collapse() {
	run_load module "$slow" alone -e 65536 -q 2 -s 16384 -d 8 -w 300 -m 1000
	expect_figures 'mbps > 6'
}

# Open MPI's UCX fetches them by READ, and the job checks their data.
test_first_large_mpi_messages_arrive() {
	run_load module "$reference" mpi UCX send 524288 1
	expect_figures '.passed >= 3 * 512 and .drops < .passed / 3'
}

# The guest's CPU is the limit, at about 350 Mbit/s.
test_free_path_is_not_throttled() {
	run_load module "10gbit 0ms 100mb" alone -c -d 4 -w 100 -m 100
	expect_figures 'mbps > 110'
}

run_tests "$@"
