#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# NVMe and NFS on the reference link, with no settings. These are cells of "make bench-host",
# shortened, and fio verifies all their data. They need three senders.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: run_streams nvme|nfs STREAM...
run_streams() {
	run_load module "50mbit 2ms 64kb" storage "$1" 700 "${@:2}"
	expect_figures '.errors == 0 and .link_bytes * 8e3 / .time_ns > 15 and .dropped_percent < 25'
	# The servers and the clients log their connections.
	forgive 'nvme|NFS|nfsd|RPC'
}

# The target fetches the writes by READs of twice the bottleneck's buffer.
test_nvme_writes_let_small_reads_pass() {
	run_streams nvme 3:0:read:4:1 1:0:write:128:4 2:0:write:128:4
	expect_figures '.first_requests >= 5'
}

test_nfs_reads_and_writes_share_the_link() {
	run_streams nfs 1:0:write:1024:2 0:2:read:128:4
}

run_tests "$@"
