# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# For the suites that test the preloaded library on the model NIC, under the real providers.

# shellcheck source=selftests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

readonly programs=$top/build/verbs/plain
# It has only comments.
readonly no_config=$top/Documentation/powercc.conf

# A test may change these: the options of tools/nic/run and of "powercc run", and the library's build.
nic=()
settings=()
variant=asan
# A command that starts all of that.
wrapper=()

# usage: alone COMMAND...
# The limit in real time only ends a hang.
alone() {
	timeout "${HANG_SECONDS:-300}" "${wrapper[@]}" "$top/tools/nic/run" --delay 5us "${nic[@]}" -- "$@"
}

# usage: paced COMMAND...
# The command need not have the library's sanitizer itself. Its standard error goes to "summary".
paced() {
	local runtime=()

	[[ $variant == plain ]] || runtime=("$(gcc -print-file-name="lib$variant.so")")
	# The model goes after the sanitizer, and only into the program itself.
	# shellcheck disable=SC2016
	alone sh -c 'LD_PRELOAD=$0:$LD_PRELOAD exec "$@"' "${runtime[*]}" \
		"$top/build/verbs/$variant/powercc" run --config "$no_config" --summary "${settings[@]}" -- \
		"$@" 2>summary || fail "${nic[*]} ${settings[*]}: $* ended with $?: $(tail -n 40 summary)"
}

# usage: same COMMAND...
# It prints the same with the library as without. That is left in "actual".
same() {
	alone "$@" >expected || fail "${nic[*]}: $* failed without the library"
	paced "$@" >actual
	diff expected actual || fail "${nic[*]} ${settings[*]}: $* differs with the library"
	[[ -s actual ]]
}

# usage: expect_json FILE CONDITION [JQ_OPTION...]
# Of its last line.
expect_json() {
	tail -n 1 "$1" | jq -e "${@:3}" "$2" >/dev/null || fail "'$2' does not hold for $(tail -n 1 "$1") ${*:3}"
}

# usage: summed FIELD
# Adds up a count of all devices in "summary".
summed() {
	matches -aoP "^powercc: .* paced:.* $1 \\K[0-9]+" summary | awk '{ sum += $1 } END { print sum + 0 }'
}

# usage: expect_cut
expect_cut() {
	expect_between "${nic[*]}: the requests that were cut" "$(summed cut)" 1 "1 << 40"
}

# usage: stream CONDITION [STREAM_OPTION...]
# It holds for the last round, with the library.
stream() {
	paced "$programs/stream" "${@:2}" >figures
	expect_json figures "$1"
}
