#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# NVMe and NFS on the reference link, with no settings. These are cells of "make bench-host",
# shortened, and fio verifies all their data. They need three senders.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: expect_full_link nvme|nfs STREAM...
expect_full_link() {
	"$top/tools/bench/load-run" module "50mbit 2ms 64kb" "" storage "$1" 1000 "${@:2}" | tee figures
	expect "fio's errors, and the failed QPs" "$(jq -c '[.errors, .failed_qps]' figures)" "[0,0]"
	expect_between "the goodput" "$(jq '.link_bytes * 8e9 / .time_ns | floor' figures)" 38000000 47400000
	expect_between "the drops in 10,000 packets" "$(jq '.dropped_percent * 100 | floor' figures)" 0 100
	# The servers and the clients log their connections.
	forgive 'nvme|NFS|nfsd|RPC'
}

# The target fetches the writes by READs of twice the bottleneck's buffer.
test_nvme_writes_fill_the_link_and_let_small_reads_pass() {
	expect_full_link nvme 3:0:read:4:1 1:0:write:128:4 2:0:write:128:4
	# Runs give 65 to 330.
	expect_between "the small reads in a second" "$(jq .first_requests figures)" 25 500
}

test_nfs_reads_and_writes_fill_the_link() {
	expect_full_link nfs 1:0:write:1024:2 0:2:read:128:4
}

run_tests "$@"
