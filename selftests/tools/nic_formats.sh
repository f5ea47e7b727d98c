#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Each back end of the model NIC means by a WQE and a CQE what its real provider does.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

readonly mlx5=(mlx5/debian mlx5/current) bnxt_re=(bnxt_re/debian bnxt_re/current)
readonly irdma=(irdma/debian irdma/current) ionic=ionic/current
readonly all=("${mlx5[@]}" "${bnxt_re[@]}" "${irdma[@]}" "$ionic")

# usage: check NAME PROVIDER/RDMA_CORE...
# The limit in real time only ends a hang.
check() {
	local setup provider device

	for setup in "${@:2}"; do
		provider=${setup%/*} device=${setup%/*}
		[[ $provider != @(mlx5|ionic) ]] || device+=_
		timeout 300 "$top/tools/nic/run" --provider "$provider" --rdma-core "${setup#*/}" -- \
			"$top/build/selftests/nic-formats" "${device}0" "${device}1" "$1" || fail "$1 on $setup"
	done
}

test_inline_data_of_each_length_arrives() {
	check inline_data "${all[@]}"
}

test_sge_lists_of_each_length_are_gathered_and_scattered() {
	check sge_lists "${all[@]}"
}

# In rdma-core 44, libbnxt_re puts the number to add into the wrong field.
test_atomics_change_and_return_the_word() {
	check atomics "${mlx5[@]}" bnxt_re/current "$ionic"
}

test_window_opens_only_its_range() {
	check windows "${mlx5[@]}" "${irdma[@]}" "$ionic"
}

test_invalidated_window_is_closed() {
	check invalidation "${mlx5[@]}" irdma/current "$ionic"
}

test_arming_raises_one_event_of_its_kind() {
	check events "${all[@]}"
}

test_resized_cq_keeps_its_completions() {
	check resize "${mlx5[@]}" bnxt_re/current "${irdma[@]}"
}

test_error_has_its_status_and_flushes_the_rest() {
	check errors "${all[@]}"
}

run_tests "$@"
