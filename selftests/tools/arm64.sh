#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The library for arm64, over Debian's arm64 providers on the model NIC, under qemu-user.
# selftests/run has the unit tests and the command's suites run there too.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

readonly built=$top/build/arm64/build

# usage: random_requests PROVIDER LIBRARY INTERFACE
random_requests() {
	"$top/tools/nic/run" --provider "$1" --delay 5us --rate 10G -- \
		timeout 300 qemu-aarch64 -L "$top/build/sysroot-arm64" \
		-E "LD_PRELOAD=$built/libmodel-nic.so:$2" -E "POWERCC_SUMMARY=0 -1 none" \
		"$built/verbs/plain/random.arm64" 1 60 "$3"
}

test_arm64_program_sees_the_same_with_the_library() {
	local provider interface

	for provider in mlx5 bnxt_re irdma; do
		for interface in plain extended; do
			random_requests $provider "" $interface >expected
			random_requests $provider "$built/libpowercc-verbs.so" $interface >actual 2>summary
			diff expected actual
			expect_between "the completions" "$(count_matches success actual)" 100 500
			grep ' paced: .* cut [1-9]' summary
		done
	done
}

test_arm64_command_finds_its_library() {
	"$built/powercc" run --config "$top/Documentation/powercc.conf" -- printenv LD_PRELOAD >preloaded
	expect "the library" "$(<preloaded)" "$built/libpowercc-verbs.so"
	readelf -h "$built/libpowercc-verbs.so" | grep AArch64
}

run_tests "$@"
