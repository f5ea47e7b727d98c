#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The command lines of Documentation/recipes.rst, on four hosts. Host 0 is behind the bottleneck.

# shellcheck source=selftests/verbs/lib.sh
source "$(dirname "$0")/lib.sh"

readonly senders=(host1 host2 host3)

# usage: recipe TITLE COMMAND
# Adds --summary, as the manual advises. Each rank's errors and summary go to its host's file.
recipe() {
	touch host0 "${senders[@]}"
	timeout 300 "$top/tools/bench/recipe-run" "$1" 4 "powercc run --summary --" \
		"exec 2>\$HOSTNAME; $2" >output || fail "the job failed: $(tail host?)"
	jq --slurp . output >figures
}

# usage: collectives TITLE
# The sizes reach each stack's protocols for short, medium and long messages.
collectives() {
	local host

	recipe "$1" "exec collectives allreduce 8 2 send 8192 2 send 262144 1 alltoall 32768 1 \
		allreduce 65536 1 put 65536 1"
	expect_figures 'length == 6'
	expect_between "the bottleneck's packets" "$(bottleneck packets)" 1000 "1 << 62"
	for host in host0 "${senders[@]}"; do
		grep -q "rxe${host#host}: [0-9]* QPs paced" "$host"
	done
	cat host? >all
	expect_paced all
	expect_between "the requests that were cut" "$(summed all cut)" 3 100
}

test_recipe_for_mpi_over_ucx() {
	collectives "MPI over UCX"
}

test_recipe_for_mpi_over_libfabric() {
	collectives "MPI over libfabric"
	# libfabric finds the largest inline size by trial.
	forgive "rxe_create_qp: returned err = -22"
}

# Each other rank stands for NCCL's connection to rank 0, with a quarter of its timeout.
test_recipe_for_nccl() {
	local host

	ln -s "$top/build/verbs/plain/loaded-qpload" .
	# shellcheck disable=SC2016
	recipe "NCCL and RCCL" '((OMPI_COMM_WORLD_RANK)) || exit 0
		exec ./loaded-qpload -o nccl -v -f $OMPI_COMM_WORLD_RANK \
			-s 524288 -d 8 -t 18 -b 3 -m 40000 job'
	expect_figures 'map(.bytes) == [range(3) | 3 * 524288]'
	for host in "${senders[@]}"; do
		expect "the WRITEs of $host, and those cut" "$(summed "$host" writes) $(summed "$host" cut)" "6 3"
	done
}

run_tests "$@"
