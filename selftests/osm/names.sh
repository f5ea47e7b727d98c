# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The addresses of the fat tree's nodes follow from their names: spineN, leafN and hostN.

# usage: identify NAME
# Sets node_lid, node_guid and port_guid.
identify() {
	case $1 in
	spine*) node_lid=${1#spine} ;;
	leaf*) node_lid=$((32 + ${1#leaf})) ;;
	host*) node_lid=$((300 + ${1#host})) ;;
	*)
		echo "no node is named '$1'" >&2
		return 1
		;;
	esac
	node_guid=$((0x0002c90300000000 + 16 * node_lid))
	port_guid=$((node_guid + (node_lid > 300)))
}

lid() {
	identify "$1"
	echo "$node_lid"
}

guid() {
	identify "$1"
	printf '0x%016x\n' "$port_guid"
}
