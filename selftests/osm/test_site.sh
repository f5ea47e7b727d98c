#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A fabric with names as sites and factories write them, and with a SHARP node in each switch.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

readonly factory_ca="MT4123 ConnectX6   Mellanox Technologies"

# usage: describe NODE DESCRIPTION
describe() {
	sed -i "s|\"$1\" # \"$1\" base|\"$1\" # \"$2\" base|" net
}

# usage: add_sharp_node SWITCH NODE
add_sharp_node() {
	identify "$1"
	sed -i -E "s/^Switch [0-9]+ (\"$1\" .*)/Switch 81 \1\n[81] \"$2\"[1] # lid $node_lid lmc 0 \"$2\" lid 0 4xHDR/" net
	identify "$2"
	printf '\ncaguid=0x%x\nCa 1 "%s" # "%s" base port 0 lid %d lmc 0\n' \
		"$node_guid" "$2" "Mellanox Technologies Aggregation Node" "$node_lid" >>net
	printf '[1] "%s"[81] # lid %d lmc 0 "%s" lid 0 4xHDR\n' "$1" "$node_lid" "$1" >>net
}

# Three leaves with four hosts each. host21 to host25 are the SHARP nodes.
site_fabric() {
	local node number=20

	"$top/selftests/osm/fat-tree" 12 4 2 >net
	for node in spine1 spine2 leaf1 leaf2 leaf3; do
		add_sharp_node $node host$((++number))
	done
	for number in {1..9}; do
		describe "host$number" "gpu0$number mlx5_0"
	done
	describe host10 "localhost mlx5_0"
	describe host11 "localhost mlx5_0"
	describe host12 "$factory_ca"
	describe spine1 "MF0;core-a:MQM8700/U1"
	describe spine2 " R07-spine-B "
	describe leaf1 "R05-leaf-A "
	describe leaf3 "Quantum Mellanox Technologies"
	start_sim 30
}

# usage: lids NODE...
lids() {
	local node

	for node; do
		lid "$node"
	done | xargs
}

# usage: chosen PATTERN
chosen() {
	powercc fabric status --json --node "$1" | jq -r '[.ports[].lid] | join(" ")'
}

test_patterns_choose_the_same_ports_everywhere() {
	local selector pattern nodes wanted

	site_fabric
	configure "dry_run = true"
	start_plugin
	await '.passes > 0'
	while IFS='|' read -r selector pattern nodes; do
		# shellcheck disable=SC2086
		wanted=$(lids $nodes)
		reload "dry_run = true" "override { ${selector:-description =} '$pattern' ignore = true }"
		expect "the override for $pattern" \
			"$(status '[.ports[] | select(.state == "ignored").lid] | join(" ")')" "$wanted"
		expect "--node $pattern" "$(chosen "$selector$pattern")" "$wanted"
	done <<-EOF
		|gpu[05-08]|host5 host6 host7 host8
		|gpu[01,08-12]*|host1 host8 host9
		|core-a,R07-spine-B,gpu02|spine1 spine2 host2
		leaf=|R05-leaf-A|leaf1 host1 host2 host3 host4 host23
		leaf=|$(guid leaf3)|leaf3 host9 host10 host11 host12 host25
	EOF

	reload "dry_run = true"
	echo "override { leaf = R05-leaf-A node_type = ca ccti_timer = 77 }" >new.conf
	powercc fabric diff new.conf | grep "timer: 0 -> 77 on 5 CAs"
	powercc fabric apply --only leaf=R05-leaf-A --only 'gpu[05-06]' new.conf
	expect "the ports in the stage" "$(status '[.ports[] | select(.updates > 0).lid] | join(" ")')" \
		"$(lids leaf1 host{1..6} host23)"
	expect "a timer on the leaf" "$(query host4 CS CCTI_Timer)" "$(repeat 16 77)"
}

test_a_name_that_tells_no_node_gets_its_guid() {
	local leaf

	leaf="Quantum Mellanox Technologies $(guid leaf3)"
	site_fabric
	configure "${fast[@]}"
	start_plugin
	await_sync
	powercc fabric status --json | jq -r '.ports[1, 4, 13, 14, 16].name' | diff - <(
		cat <<-EOF
			R07-spine-B
			$leaf
			gpu09 mlx5_0
			localhost mlx5_0 0x0002c90300001360
			MT4123 ConnectX6 Mellanox Technologies 0x0002c90300001380
		EOF
	)
	powercc fabric status | grep -F "MF0;core-a:MQM8700/U1, R07-spine-B, R05-leaf-A and 2 more  "
	expect "a name as it is shown" "$(chosen "$leaf")" "$(lid leaf3)"

	agent leaf3 event 50 "$(lid host1)" "$(lid host10)" 0 4
	await '.ports[4].congestion.events == 50'
	powercc fabric hotspots | grep -F "$leaf port 4 -> localhost mlx5_0 0x0002c90300001360"
	powercc fabric map | grep -F "label=\"$leaf"
}

test_sharp_nodes_are_drawn_in_their_switches() {
	site_fabric
	identify host21
	printf '0x%x "core-a-an"\n' "$node_guid" >names
	agent host22 fault stuck
	configure "${fast[@]}"
	start_plugin "node_name_map_name names"
	await '.summary."in sync" == 21 and .summary.failing == 1'

	powercc fabric map --json >graph
	expect "the levels" "$(jq -c '[.nodes[].level]' graph)" "[2,2,1,1,1,0,0,0]"
	expect "the hosts" "$(jq -c '[.nodes[5:][].label] | unique' graph)" '["4 hosts"]'
	expect "the ports in the boxes" "$(jq '[.nodes[].ports[]] | unique | length' graph)" 22
	expect "the links" "$(jq '.links | length' graph)" 9
	expect "the failing one" "$(powercc fabric map | grep -o '"[^"]*failing')" '"R07-spine-B\nSHARP node failing'
	expect "the unfolded boxes" "$(powercc fabric map --all --json | jq '.nodes | length')" 22

	agent spine1 event 50 "$(lid host1)" "$(lid host21)" 0 81
	await '.ports[0].congestion.events == 50'
	expect "a hot one" "$(powercc fabric map --json | jq -c '.nodes as $nodes | .links[] |
		select(.hot != []) | [$nodes[.from].level, $nodes[.to].label]')" '[2,"core-a-an"]'
}

run_tests "$@"
