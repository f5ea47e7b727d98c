#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The module when its allocations fail. This suite needs the debug kernel.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/../kmod/lib.sh"

readonly faults=/sys/kernel/debug

# The end of x86-64's address range for modules.
readonly modules_end=0xffffffffff000000

# usage: set_fault failslab|fail_page_alloc NAME=VALUE...
set_fault() {
	local setting

	for setting in "${@:2}"; do
		echo "${setting#*=}" >"$faults/$1/${setting%=*}"
	done
}

# Nothing fails yet, and a failure leaves no trace in the kernel's log. Pages count towards
# fail-nth too, whatever their probability, unless their order rules them out.
reset_faults() {
	local kind

	for kind in failslab fail_page_alloc; do
		set_fault $kind probability=0 times=-1 verbose=0 ignore-gfp-wait=N \
			stacktrace-depth=32 reject-start=0 reject-end=0
	done
	set_fault fail_page_alloc min-order=64 ignore-gfp-highmem=N
}

# usage: place_of MODULE
# Sets start and end.
place_of() {
	local size

	read -r size start < <(awk -v name="$1" '$1 == name { print $2, $6 }' /proc/modules)
	printf -v end %#x $((start + size))
}

# usage: only_the_module failslab|fail_page_alloc
# Chooses the allocations that have the module's code among their callers.
only_the_module() {
	local start end

	place_of powercc
	set_fault "$1" "require-start=$start" "require-end=$end"
}

# kmem_cache_create() and vmalloc() print their callers when they fail. This keeps that off the
# console, where it would fail the run. A real warning still panics.
allow_call_traces() {
	afterwards dmesg --console-level 5
	dmesg --console-level 4
}

# Like forgive, but it fails only on the warnings of the kernel's checkers, and on errors other
# than that a kobject could not be created.
forgive_call_traces() {
	dmesg --read-clear --decode >kernel.log
	matches -E 'WARNING:|BUG:|^\w+ *:(emerg|alert|crit|err) *:' kernel.log |
		expect_no_match -Ev "$delay_warnings|kobject: (can not set name|kobject_add_internal failed)"
}

# usage: with_failure N COMMAND...
# Fails the Nth of COMMAND's allocations that the filters choose. Sets status.
with_failure() {
	set_fault failslab times=1
	status=0
	(echo "$1" >/proc/self/fail-nth && "${@:2}") >stdout 2>stderr || status=$?
}

failure_was_injected() {
	(($(<$faults/failslab/times) == 0))
}

# For a subshell of with_failure, because a child does not inherit the count.
become() {
	exec "$@"
}

# usage: files_of DEVICE
files_of() {
	(cd "$sysfs/$1" && echo ./* counters/*)
}

# usage: expect_left_out DEVICE
expect_left_out() {
	[[ ! -e $sysfs/$1 ]]
	dmesg | grep -F "$1: powercc: not paced: error -12" >/dev/null
}

test_loading_works_or_fails_cleanly() {
	local nth whole device start end refused=0 without_device=0

	reset_faults
	allow_call_traces
	load
	whole=$(files_of rxe0)
	rmmod powercc
	# The module has no address yet. It will be above the root file system's, which came first
	# and is the only other that insmod itself calls.
	place_of overlay
	set_fault failslab "require-start=$end" require-end=$modules_end
	# A sysfs file fails as its directory does, and there are hundreds.
	read -r start end < <(grep -w -m 1 -A 1 sysfs_add_file_mode_ns /proc/kallsyms | cut -c -16 | xargs)
	set_fault failslab "reject-start=0x$start" "reject-end=0x$end"

	# Up to the second device, which only repeats the first.
	for ((nth = 1; ; nth++)); do
		with_failure $nth become insmod "$POWERCC_KO"
		failure_was_injected
		if ((status)); then
			((++refused))
			[[ ! -e /sys/module/powercc && ! -e $sysfs ]]
		else
			for device in rxe0 rxe1 rxe2; do
				if [[ -d $sysfs/$device ]]; then
					expect "the files after failure $nth" "$(files_of $device)" "$whole"
				else
					((++without_device))
					expect_left_out $device
				fi
			done
			[[ -d $sysfs/rxe1 ]] || break
			rmmod powercc
		fi
		forgive_call_traces
	done

	forgive_call_traces
	expect_between "the loads refused" $refused 5 $nth
	expect_between "the devices left out" $without_device 5 $nth
}

shown() {
	powercc show --json rxe1 | jq -c '.devices[0] | del(.counters)'
}

# usage: expect_all_or_nothing COMMAND...
# Fails each of the command's allocations in turn. It is undone by loading the module again.
expect_all_or_nothing() {
	local nth before after now refused=0

	reset_faults
	load line_rate_bps=50M
	before=$(shown)
	("$@")
	after=$(shown)
	[[ $after != "$before" ]]

	for ((nth = 1; ; nth++)); do
		now=$(shown)
		if [[ $now != "$before" ]]; then
			rmmod powercc
			load line_rate_bps=50M
			only_the_module failslab
		fi
		with_failure $nth "$@"
		failure_was_injected || break
		if ((status)); then
			((++refused))
			expect "the device after failure $nth" "$(shown)" "$before"
			grep 'Cannot allocate memory' stderr
		else
			expect "the device after failure $nth" "$(shown)" "$after"
		fi
	done
	expect "the device with no failure" "$(shown)" "$after"
	expect_between "the changes refused" $refused 1 $nth
}

put_profile() {
	echo evolved >$sysfs/rxe1/profile
}

test_setting_in_sysfs_is_whole_or_not_at_all() {
	expect_all_or_nothing put_profile
}

test_settings_by_netlink_are_whole_or_not_at_all() {
	expect_all_or_nothing become powercc set rxe1 profile=evolved line_rate=2G min_rate=1G
}

test_new_name_is_taken_by_sysfs_and_netlink_or_by_neither() {
	local nth name kept=0

	reset_faults
	load
	only_the_module failslab
	for ((nth = 1; ; nth++)); do
		with_failure $nth become rdma dev set rxe2 name other
		name=$(powercc show --json | jq -r '.devices[2].name')
		[[ -d $sysfs/$name ]]
		[[ $name == other ]] || ((++kept))
		rdma dev set other name rxe2
		[[ -d $sysfs/rxe2 ]]
		failure_was_injected || break
	done
	expect_between "the renames refused" $kept 2 $nth
	forgive 'cannot take the new name: error -12'
}

# A port and a config are too large for a slab, and kvmalloc() has two ways to get their pages.
test_without_pages_nothing_changes_and_a_new_device_is_left_out() {
	local before

	reset_faults
	allow_call_traces
	load line_rate_bps=50M
	before=$(shown)
	only_the_module fail_page_alloc
	afterwards sh -c "echo 0 >$faults/fail_page_alloc/probability"
	set_fault fail_page_alloc min-order=0 probability=100

	expect_failure 1 "Cannot allocate memory" tee $sysfs/rxe1/profile <<<evolved
	expect_failure 1 "Cannot allocate memory" powercc set rxe1 enable=0
	expect_failure 1 "Cannot allocate memory" powercc rule add rxe1 to=10.0.0.0/24 cap=5M
	renew_device 2
	expect_left_out rxe2

	set_fault fail_page_alloc probability=0
	expect "the device" "$(shown)" "$before"
	renew_device 2
	[[ -d $sysfs/rxe2 ]]
	forgive_call_traces
}

# usage: load_and_fail PERCENT
# Of the module's own allocations, and not those of the stack that it hands packets to.
load_and_fail() {
	reset_faults
	net link 1gbit 2ms 10mb
	load line_rate_bps=10M
	only_the_module failslab
	set_fault failslab stacktrace-depth=8 "probability=$1"
}

test_qp_that_cannot_be_tracked_passes_and_is_counted() {
	load_and_fail 100
	xfer -s 1000 -t 22 -o send -n 2 16384
	xfer -s 1000 -t 22 -o write -n 2 16384
	expect_counter flows_created 0 0
	expect_counter packets_paced 0 0
	expect_counter packets_unpaced 64 64
}

test_qp_is_tracked_once_memory_is_back() {
	load_and_fail 100
	xfer -s 1000 -t 22 -u stop 1 30000 1025 &
	wait_until 60 counts packets_unpaced 100
	set_fault failslab probability=0
	wait_until 60 counts flows_paired 1
	wait_until 60 counts packets_paced 100
	touch stop
	wait $!
}

test_transfers_stay_intact_while_some_allocations_fail() {
	load_and_fail 50
	xfer -s 1000 -t 22 -o mixed -c 8 -n 6 1 9000 1025
	expect_counter packets_unpaced 1
	expect_counter packets_paced 1
	wait_until 30 no_flows_left
}

run_tests "$@"
