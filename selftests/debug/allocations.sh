#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The module when its allocations fail. This suite needs the debug kernel.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/../kmod/lib.sh"

readonly failslab=/sys/kernel/debug/failslab

# Where x86-64 loads modules, when the kernel's place is not random.
readonly modules_start=0xffffffffa0000000 modules_end=0xffffffffff000000

# usage: set_failslab NAME=VALUE...
set_failslab() {
	local setting

	for setting; do
		echo "${setting#*=}" >"$failslab/${setting%=*}"
	done
}

# Nothing fails yet, and a failure leaves no trace in the kernel's log.
reset_failslab() {
	set_failslab probability=0 verbose=0 ignore-gfp-wait=N stacktrace-depth=32 \
		reject-start=0 reject-end=0
}

# usage: filter require|reject MODULE
# Chooses allocations by whether MODULE's code is among their callers.
filter() {
	local start size

	read -r size start < <(awk -v name="$2" '$1 == name { print $2, $6 }' /proc/modules)
	set_failslab "$1-start=$start" "$1-end=$(printf %#x $((start + size)))"
}

# usage: with_failure N COMMAND...
# Fails the Nth of COMMAND's allocations that the filters choose. Sets status.
with_failure() {
	set_failslab times=1
	status=0
	(echo "$1" >/proc/self/fail-nth && "${@:2}") >stdout 2>stderr || status=$?
}

has_struck() {
	(($(<$failslab/times) == 0))
}

# For a subshell of with_failure, because a child does not inherit the count.
become() {
	exec "$@"
}

# usage: files_of DEVICE
files_of() {
	(cd "$sysfs/$1" && echo ./* counters/*)
}

test_loading_works_or_fails_cleanly() {
	local nth whole device refused=0 without_device=0

	reset_failslab
	load
	whole=$(files_of rxe1)
	rmmod powercc
	# The module has no address yet. The only other that insmod runs is the root file system.
	set_failslab require-start=$modules_start require-end=$modules_end
	filter reject overlay

	# After the first few, most are one sysfs file after another.
	for ((nth = 1; ; nth += 1 + nth / 24)); do
		with_failure $nth become insmod "$POWERCC_KO"
		has_struck || break
		if ((status)); then
			((++refused))
			[[ ! -e /sys/module/powercc && ! -e $sysfs ]]
			continue
		fi
		for device in /sys/class/infiniband/*; do
			device=${device##*/}
			if [[ -d $sysfs/$device ]]; then
				expect "the files after failure $nth" "$(files_of "$device")" "$whole"
			else
				((++without_device))
				[[ $(dmesg --read-clear) == *"$device: powercc: not paced"* ]]
			fi
		done
		rmmod powercc
	done

	expect "the status with no failure" "$status" 0
	expect_between "the loads refused" $refused 1 $nth
	expect_between "the devices left out" $without_device 1 $nth
	forgive 'not paced|kobject_add|kobject_create_and_add'
}

shown() {
	powercc show --json rxe1 | jq -c '.devices[0] | del(.counters)'
}

# usage: expect_all_or_nothing COMMAND...
# Fails each of the command's allocations in turn. It is undone by loading the module again.
expect_all_or_nothing() {
	local nth before after refused=0

	reset_failslab
	load line_rate_bps=50M
	before=$(shown)
	("$@")
	after=$(shown)
	[[ $after != "$before" ]]

	for ((nth = 1; ; nth++)); do
		if [[ $(shown) != "$before" ]]; then
			rmmod powercc
			load line_rate_bps=50M
			filter require powercc
		fi
		with_failure $nth "$@"
		has_struck || break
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

test_rule_is_whole_or_not_at_all() {
	expect_all_or_nothing become powercc rule add rxe1 to=10.0.0.0/24 cap=5M profile=original
}

# usage: load_and_fail PERCENT
# Of the module's own allocations, and not those of the stack that it hands packets to.
load_and_fail() {
	reset_failslab
	net link 1gbit 2ms 10mb
	load line_rate_bps=10M
	filter require powercc
	set_failslab stacktrace-depth=8 times=-1 "probability=$1"
}

test_qp_that_cannot_be_followed_passes_and_is_counted() {
	load_and_fail 100
	xfer -s 1000 -t 22 -o send -n 2 16384
	xfer -s 1000 -t 22 -o write -n 2 16384
	expect_counter flows_created 0 0
	expect_counter packets_paced 0 0
	expect_counter packets_unpaced 64 64
}

test_qp_is_followed_once_memory_is_back() {
	load_and_fail 100
	xfer -s 1000 -t 22 -u stop 1 30000 1025 &
	wait_until 60 counts packets_unpaced 100
	set_failslab probability=0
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
