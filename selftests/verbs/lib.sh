# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# For the suites that test the preloaded library inside the VM.

# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../kmod/lib.sh"

# Most programs leak.
export ASAN_OPTIONS=detect_leaks=0

# usage: launcher plain|asan|tsan
# Prints the words that run a program, which need not have the sanitizer itself, with the library.
launcher() {
	local runtime=()

	[[ $1 == plain ]] || runtime=("LD_PRELOAD=/usr/lib/gcc/x86_64-linux-gnu/12/lib$1.so")
	echo env "${runtime[@]}" "$top/build/verbs/$1/powercc" run --summary
}

# usage: summed FILE FIELD
# Adds up a field of the summaries in FILE. "held" is in milliseconds.
summed() {
	grep -ao "powercc: .* paced: writes.*" "$1" | grep -oP " $2 \\K[0-9.]+" | tr -d . |
		awk '{ sum += $1 } END { print sum }'
}

# usage: expect_paced FILE
expect_paced() {
	expect_between "the time for which requests were held" "$(summed "$1" held)" 1 "1 << 40"
}
