#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Ports, and an OpenSM, that are not as the plugin would like them.
# shellcheck disable=SC2119

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

test_a_qib_ca_is_left_alone() {
	identify host2
	"$top/selftests/osm/fat-tree" 6 3 2 | sed "s/^caguid=$(printf 0x%x "$node_guid")/vendid=0x1175\n&/" >net
	small_fabric
	start_plugin
	await '.passes > 0 and .summary."in sync" == 9'
	await_port host2 unsupported "it is a qib CA"
	expect "the MADs to it" "$(count_matches "$(guid host2)" journal)" 0
}

test_missing_abilities() {
	small_fabric
	agent leaf1 no_starvation 1
	agent spine1 fault unsupported 100 0x14
	agent host2 fixed_control 1
	agent host4 fault unsupported 100 0x17
	configure "${fast[@]}" "threshold = 9" "credit_mask = 0x2" "credit_starvation_threshold = 3"
	start_plugin
	await_port leaf1 "in sync" "it lacks credit starvation"
	await_port spine1 unsupported "it has no SwitchCongestionSetting"
	await_port host2 "in sync" "it keeps its own port_control"
	await_port host4 unsupported "it has no CongestionControlTable"
	await '.summary."in sync" == 8'
	expect "without the ability" "$(query leaf1 SS '[CS_]*Threshold')" "0x09 0x00"
	expect "with it" "$(query leaf2 SS '[CS_]*Threshold')" "0x09 0x03"
	expect "the Sets to unsupported ports" "$(sets spine1)$(sets host4)" ""

	sim '#'
	await_pass
	expect "the Sets of later passes" "$(sets)" ""
	expect "the diff" "$(powercc fabric diff)" "0 of 10 ports would change."
}

test_a_redirect_is_followed() {
	small_fabric
	agent host2 redirect "$(lid host6)" 0x80010000
	agent host4 redirect "$(lid host6)" 0x1234
	configure "${fast[@]}" "ccti_timer = 7" "override { description = host2 ccti_timer = 22 }"
	start_plugin
	await '.summary."in sync" == 9'
	await_port host4 failing "is redirected to where OpenSM cannot send"
	agent host2 event 3 1 "$(lid host3)" 0 1
	await 'port("host2").congestion.events == 3'

	agent host2 redirect 0
	expect "its timers" "$(query host2 CS CCTI_Timer)" "$(repeat 16 22)"
	expect "those at the LID that it named" "$(query host6 CS CCTI_Timer)" "$(repeat 16 7)"
}

test_a_hidden_speed_is_not_planned_as_qdr() {
	small_fabric
	sm_preload+=" $top/build/libhidespeeds.so"
	start_plugin
	await_sync
	expect "the speeds" "$(status '[port("host1", "host2", "host3") |
		[.link_speed_bps / 1e9, .link_speed_assumed]]')" "[[200,true],[100,null],[40,null]]"
	expect "the timers" "$(query host1 CS CCTI_Timer)" "$(repeat 16 59)"
	powercc fabric status --node host1 | grep "speed assumed"
}

# NVIDIA's headers are not in Debian, so this makes the same changes to the options.
test_it_compiles_without_the_options_that_nvidia_lacks() {
	local source

	mkdir opensm
	sed -e '/^\t[a-z].* \(cc_sw_cong_\|cc_ca_cong_\|cc_cct\)/d' \
		-e 's/^\tboolean_t congestion_control;/\tuint8_t mlnx_congestion_control;\n#define OSM_MLNX_CC_CAP_DEFAULT 0/' \
		/usr/include/infiniband/opensm/osm_subnet.h >opensm/osm_subnet.h
	expect_no_match 'cc_cct;' opensm/osm_subnet.h
	for source in "$top"/osm-plugin/sm/*.c; do
		gcc -fsyntax-only -Wall -Werror -D_GNU_SOURCE -isystem . -isystem /usr/include/infiniband \
			-I "$top/lib" -I "$top/include" "$source"
	done
}

run_tests "$@"
