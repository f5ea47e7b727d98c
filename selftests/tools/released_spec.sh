#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The netlink spec still has all that it had in a release. This needs the kernel's ynl.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/released/lib.sh
source "$top/selftests/released/lib.sh"

spec_facts() {
	PYTHONPATH=$top/build/kernel-tools/tools/net/ynl /usr/bin/python3 -B "$released/spec_facts.py" "$1"
}

test_released_netlink_spec_is_part_of_the_present_one() {
	spec_facts "$samples/powercc.yaml" >released.facts
	spec_facts "$top/Documentation/netlink/powercc.yaml" >present.facts
	expect_subset released.facts present.facts
}

run_tests "$@"
