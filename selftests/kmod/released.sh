#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The config files of earlier releases still give a device the same settings.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/released/lib.sh
source "$top/selftests/released/lib.sh"

# usage: applied FILE
# Applies it to a module that has just been loaded, and prints each device's choices and rules.
applied() {
	[[ ! -d $sysfs ]] || rmmod powercc
	insmod "$POWERCC_KO"
	powercc apply "$1"
	powercc show --json | jq -r 'def words: to_entries | map("\(.key)=\(.value)") | sort;
		.devices[] | "\(.name) " + (
			(.chosen | words[]),
			"has \(.chosen | length) choices and \(.rules | length) rules",
			(.rules[] | "rule \(.to) \(.dscp) \(.settings | words | join(" "))"))'
}

test_released_config_gives_the_same_settings() {
	local host file

	for host in 3 4; do
		net host add $host
		afterwards net host del $host
	done
	applied "$samples/powercc.conf" >powercc.values
	expect_released powercc.values

	sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' "$samples/powercc.conf" >windows.conf
	for file in "$samples/shown.conf" windows.conf; do
		applied "$file" >values
		expect_subset "$samples/powercc.values" values
	done
}

test_released_config_with_spaces_before_units_gives_its_settings() {
	applied "$released/f8a0f9c/powercc.conf" >values
	expect_subset "$released/f8a0f9c/powercc.values" values
}

run_tests "$@"
