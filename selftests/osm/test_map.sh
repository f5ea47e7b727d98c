#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The picture of the fabric.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: texts SVG_FILE
# Prints each text in the picture, as a viewer shows it.
texts() {
	/usr/bin/python3 -c 'import sys, xml.etree.ElementTree as tree
for text in tree.parse(sys.argv[1]).iterfind(".//{*}text"): print(text.text)' "$1"
}

test_a_thousand_hosts_stay_readable() {
	local hosts=1000 leaves ports

	# The sanitizer needs the same code to run, but not for as long.
	[[ ${BUILD:-} != asan ]] || hosts=104
	leaves=$((hosts / 32 + 1))
	ports=$((hosts + leaves + 4))
	start_sim $hosts 32 4
	agent host70 fault stuck
	configure "period = 1000s" "log_period = 1000s"
	start_plugin
	await ".passes > 0 and .summary.\"in sync\" == $ports - 1"
	agent leaf1 event 900 "$(lid host99)" "$(lid host3)" 0 7
	agent leaf4 event 300 "$(lid host99)" "$(lid host3)" 0 2
	agent spine1 event 5 "$(lid host98)" "$(lid host40)" 0 2
	sweep

	powercc fabric map --json >graph
	expect "the boxes" "$(jq '.nodes | length' graph)" $((4 + 2 * leaves + 2))
	expect "the ports in them" "$(jq '[.nodes[].ports[]] | unique | length' graph)" $ports
	expect "the cables" "$(jq '[.links[].cables] | add' graph)" $((hosts + 4 * leaves))
	expect "the hot links" "$(jq -c '.nodes as $nodes | [.links[] | select(.hot != []) |
		[$nodes[.from, .to, .hot[0].node].label, .hot[0].port]] | sort' graph)" \
		'[["leaf1","host3","leaf1",7],["spine2","leaf4","leaf4",2]]'

	powercc fabric map --output map.svg
	texts map.svg >shown
	expect "the failing host" "$(grep -x -B 1 failing shown | xargs)" "host70 failing"
	expect "the folded hosts" "$(grep -c '^3[12] hosts$' shown)" $((leaves - 1))
	expect "the labels of hot links" "$(grep -c '^port [27]: ' shown)" 2
	expect "the unfolded boxes" "$(powercc fabric map --all --json | jq '.nodes | length')" $ports
}

# shellcheck disable=SC2016,SC1003
test_a_description_stays_text_in_the_picture() {
	local node index=0 names=('\N \G \n \l &amp; &lt;' '<b>x</b> {a|b} $(touch ran)' 'ends in \' '];evil[label=x')

	small_fabric
	for node in spine1 spine2 leaf1 host2; do
		identify $node
		printf '0x%x "%s"\n' "$node_guid" "${names[index++]}"
	done >names
	agent host2 fault stuck
	start_plugin "node_name_map_name names"
	await '.passes > 0'
	# OpenSM's name map cannot hold a quote, but a node's own description can.
	names+=('a" image="x" \"')
	jq --arg name "${names[4]}" '.ports[3].description = $name' host1/powercc-*.json >copy

	powercc fabric map --file copy --output map.svg
	texts map.svg >shown
	for node in "${names[@]}"; do
		grep -Fx -- "$node" shown
	done
	expect "the boxes" "$(grep -c 'class="node"' map.svg)" 7

	cp map.svg before
	PATH=/nowhere expect_failure 1 "--output needs Graphviz" powercc fabric map --output map.svg
	cmp before map.svg
	expect "the files" "$(echo map*)" map.svg
}

run_tests "$@"
