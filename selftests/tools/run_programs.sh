#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Programs that are built, loaded or written in unusual ways, and perftest, on the model NIC.

# shellcheck source=selftests/verbs/model.sh
source "$(dirname "$0")/../verbs/model.sh"

nic=(--rate 10G)

test_program_built_with_address_sanitizer_is_paced() {
	variant=plain
	alone "$programs/random" 1 30 plain >expected
	# The model's launcher has an option in there that would hide the fault.
	alone env -u ASAN_OPTIONS "$programs/powercc" run --summary -- "$top/build/verbs/asan/random" 1 30 plain \
		>actual 2>summary || fail "$(<summary)"
	diff expected actual
	expect_cut
}

test_thread_sanitizer_finds_no_race_in_threads_and_events() {
	variant=tsan
	# Otherwise its allocator reads the clock as a thread ends, and so runs the model, which allocates.
	export TSAN_OPTIONS=allocator_release_to_os_interval_ms=-1
	# It cannot map its shadow memory under every random layout, but a container may forbid a fixed one.
	if setarch -R true; then
		wrapper=(setarch -R)
	fi
	same "$top/build/verbs/tsan/cases" threads completion_events events_in_both_directions
	expect_cut
}

test_program_that_loads_verbs_itself_is_paced() {
	local rdma_core

	expect_no_match libibverbs <(ldd "$programs/loaded")
	for rdma_core in debian current; do
		nic=(--rate 10G --rdma-core "$rdma_core")
		LOADER=dlvsym same "$programs/loaded" 3 40 plain
		expect_cut
		LOADER=dlsym same "$programs/loaded" 3 40 extended
		expect_cut
	done
}

# The importer finds the module by its RUNPATH, and the module a newer rdma-core by its RPATH.
test_module_with_its_own_rdma_core_is_paced() {
	variant=plain
	same "$programs/importer" librandom.so 4 40 extended
	expect_cut
	LD_DEBUG=libs LD_DEBUG_OUTPUT=loader paced "$programs/importer" librandom.so 4 1 plain
	grep "calling init: .*/rdma-core/lib/libibverbs.so.1" loader.*
}

# usage: same_directly CASE
# Linked, and by both kinds of look-up.
same_directly() {
	local rdma_core loader

	for rdma_core in debian current; do
		nic=(--rate 10G --rdma-core "$rdma_core")
		same "$programs/direct" "$1"
		"${@:2}"
		for loader in dlsym dlvsym; do
			LOADER=$loader same "$programs/direct" "$1"
			"${@:2}"
		done
	done
}

test_plain_qps_of_direct_verbs_are_paced() {
	same_directly create_qp_directly expect_cut
	same_directly open_device_directly expect_cut
}

expect_exposed() {
	grep -x "mlx5dv_init_obj: Success" actual
	expect "the notices" "$(count_matches -v '^powercc: direct\[' summary)" 1
}

test_program_may_drive_a_qp_itself() {
	same_directly drive_qp_directly expect_exposed
	grep "the CQE's opcode: 0; the consumer index: 0" actual
	same_directly expose_busy_qp expect_exposed
}

test_only_the_qps_of_a_thread_domain_pass_unpaced() {
	same "$programs/direct" thread_domain
	grep "mlx5_0: 1 QP not paced: the program has turned" summary
	expect "the requests that were cut" "$(summed cut)" 2
}

# Broadcom's, under another name.
use_unknown_provider() {
	local file

	for file in /usr/lib/*/libibverbs/libbnxt_re-rdmav*.so; do
		cp "$file" "libunknown-${file##*-}"
	done
	export RDMAV_DRIVERS=$PWD/libunknown
	nic+=(--provider bnxt_re)
}

test_unknown_provider_is_paced_only_on_request() {
	use_unknown_provider
	same "$programs/random" 1 30 plain
	grep "bnxt_re0: .* not paced: the library has not been tested with" summary
	expect_no_match "paced: writes" summary
	expect "the notices for the device" "$(matches -v '^powercc: random\[' summary | count_matches bnxt_re0)" 1

	settings=(--any-provider)
	same "$programs/random" 1 30 plain
	expect_no_match "not paced" summary
	expect_cut
}

test_doctor_tests_an_unknown_provider() {
	use_unknown_provider
	alone "$programs/powercc" doctor --test bnxt_re0 --timeout 250s >report || fail "$(<report)"
	grep "^provider: *libunknown" report
	grep "powercc run --any-provider" report
}

# usage: doctor_fails PROBLEM
doctor_fails() {
	expect_failure 1 "" alone "$programs/powercc" doctor --test mlx5_0 --timeout 250s
	grep "^verdict: *FAIL" stdout
	grep "^problem: *$1" stdout || fail "$(<stdout)"
}

# usage: fault C_STATEMENT
# For LD_PRELOAD: it runs as each trial under the library starts.
fault() {
	gcc -shared -fPIC -o fault.so -x c - <<-EOF
		#include <signal.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <unistd.h>
		static __attribute__((constructor)) void fault(void) { if (getenv("POWERCC_SETTINGS")) { $1; } }
	EOF
}

test_doctor_reports_a_difference_a_crash_and_no_pacing() {
	local first="requests, with the library and enable=1:"

	fault 'puts("surprise")'
	LD_PRELOAD=./fault.so doctor_fails "$first line 1 is 'surprise', and without the library '[0-9]"
	fault 'raise(SIGBUS)'
	LD_PRELOAD=./fault.so doctor_fails "$first it was killed: Bus error"
	fault 'setenv("POWERCC_SETTINGS", "set observe_only=1", 1)'
	LD_PRELOAD=./fault.so doctor_fails "the library did not both cut and hold"
	MLX5_SINGLE_THREADED=1 doctor_fails "$first nothing was paced: .*locks off"
	expect_failure 1 "absent: libibverbs knows no such device" alone "$programs/powercc" doctor --test absent
	expect_failure 2 "go with --test" "$programs/powercc" doctor --part events
}

# The trial that hangs makes the time run out, so that the test need not wait for it.
test_doctor_survives_a_hang() {
	fault 'kill(getppid(), SIGALRM); raise(SIGSTOP)'
	LD_PRELOAD=./fault.so doctor_fails "requests, with the library and enable=1: it did not end in time"
	expect "the parts that were left out" "$(count_matches "not run" stdout)" 4
}

test_program_pinned_to_one_cpu_may_spin_on_memory() {
	same taskset -c "$(grep -oP '^Cpus_allowed_list:\s*\K[0-9]+' /proc/self/status)" "$programs/cases" spin_on_memory
	expect_cut
}

test_child_lives_without_the_pages_of_registered_memory() {
	variant=plain
	same "$programs/cases" fork_without_pages
	grep "the child's status: 0" actual
}

run_tests "$@"
