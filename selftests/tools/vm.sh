#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# tools/vm/run must report every failure in the guest.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

vm() {
	"$top/tools/vm/run" --out . --senders 1 "$@"
}

test_status_output_and_files_come_back() {
	# shellcheck disable=SC2016
	expect_failure 7 "" vm sh -c 'echo "$1"; ls /sys/class/net >/run/out/netdevs; touch unkept; exit 7' - 'a  b'
	expect "the output" "$(<stdout)" "a  b"
	expect "the netdevs" "$(xargs <netdevs)" "host0 host1 lo"
	[[ ! -e unkept ]]
}

test_warning_fails_the_run() {
	expect_failure 125 "the kernel warned" vm sh -c 'echo "<4>WARNING: a test" >/dev/kmsg'
}

test_crash_fails_the_run() {
	expect_failure 125 "warned or crashed" vm sh -c 'echo c >/proc/sysrq-trigger'
}

test_hang_fails_the_run() {
	expect_failure 125 "no end after 3 s" vm --timeout 3 sh -c 'echo began; sleep infinity'
	expect "the output" "$(<stdout)" began
}

test_shell_ends_with_its_status() {
	local status=0 deadline=$((SECONDS + 300))

	# Typed once the prompt is there: the guest's serial port discards earlier input.
	# shellcheck disable=SC2094
	{
		until grep -qs 'bash-.*#' screen || ((SECONDS > deadline)); do sleep 1; done
		echo 'exit 5'
	} | vm --accel tcg >screen || status=$?
	expect "the status" $status 5
}

run_tests "$@"
