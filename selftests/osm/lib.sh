# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# For the plugin's suites. With BUILD=asan, OpenSM runs under AddressSanitizer.

# shellcheck source=selftests/osm/sim.sh
source "$(dirname "${BASH_SOURCE[0]}")/sim.sh"

if [[ ${BUILD:-} == asan ]]; then
	plugin_dir=$top/build/selftests
	sm_preload=$(gcc -print-file-name=libasan.so)
	export ASAN_OPTIONS=suppressions=$top/selftests/osm/asan.supp
	export LSAN_OPTIONS=suppressions=$top/selftests/osm/lsan.supp
fi

# shellcheck disable=SC2034
readonly fast=("period = 200ms" "log_period = 100ms")

# Two spines, and two leaves with host1 to host3 and host4 to host6 on ports 3 to 5.
small_fabric() {
	start_sim 6 3 2
}

# Every OpenSM that still runs has to exit with status 0.
end_test() {
	for sm in "${!sm_pids[@]}"; do
		stop_opensm
	done
}

# Waits until a pass has run that began after this call.
await_pass() {
	await ".passes > $(status .passes) + 2"
}

# usage: reload LINE...
reload() {
	configure "$@"
	sweep
}

# usage: apply_lines LINE...
apply_lines() {
	(umask 077 && printf '%s\n' "$@" >lines.conf)
	powercc fabric apply --yes lines.conf
}

sweep() {
	local sweeps

	sweeps=$(status .sweeps)
	signal_opensm HUP
	await ".sweeps > $sweeps and (.sweep_pending | not)"
}

# usage: await_port NODE STATE [PART_OF_REASON]
await_port() {
	await "port(\"$1\") | .state == \"$2\" and (.reason // \"\" | contains(\"${3:-}\"))"
}

# usage: query NODE OPERATION FIELD [PORT]
# Prints each value of the field, as stock ibccquery reads it with the key $key. Fails if
# there is no such field.
query() {
	as_client ibccquery -c "${key:-0}" "$2" "$(lid "$1")" "${@:4}" |
		sed -n "s/^$3:\.*//p" | paste -sd ' ' | grep .
}

# usage: alter NODE OPERATION ARGUMENT...
alter() {
	as_client ibccconfig -c "${key:-0}" "$2" "$(lid "$1")" "${@:3}"
}

# The journal since the last command to ibsim. Fails if that command's mark is missing.
recent() {
	awk -v mark="mark $mark" 'found; $0 == mark { found = 1 } END { exit !found }' journal
}

# usage: sets [NODE]
# The Sets that $sm has sent since then, as ATTRIBUTE/MODIFIER.
sets() {
	recent | awk -v from="$(lid "${sm:-host1}")" -v to="${1:+$(guid "$1")}" \
		'$4 == "Set" && $3 == from && (to == "" || $2 "" == to) { print $5 "/" $6 }' |
		paste -sd ' '
}

# usage: last_set NODE ATTRIBUTE MODIFIER
# Its data, in hex.
last_set() {
	grep "$(guid "$1") [0-9]* Set $2 $3 " journal | tail -n 1 | cut -d ' ' -f 8
}

# usage: read_attribute NODE OPERATION
# Prints GUID, field, index and value as stock ibccquery reads them, in the terms of the diff.
read_attribute() {
	as_client ibccquery -c "${key:-0}" "$2" "$(lid "$1")" | awk -F ':[.]*' -v guid="$(guid "$1")" -v operation="$2" \
		-v with_valid="${with_valid:-}" '
		function number(text, value, i) {
			if (text !~ /^0x/)
				return text + 0
			for (i = 3; i <= length(text); i++)
				value = 16 * value + index("123456789abcdef", substr(text, i, 1))
			return value
		}
		{ field = tolower($1); sub(/^cong_parm_/, "", field); sub(/^cs_/, "credit_starvation_", field) }
		field == "port_control" { print guid, field, "-", number($2) ? "sl" : "qp" }
		field == "valid" && with_valid { print guid, field, seen[field]++, number($2) }
		field == "cct_shift" { table = table (table == "" ? "" : ",") $2 }
		field == "cct_multiplier" { table = table ":" $2 }
		field ~ /^(ccti_(timer|increase|min)|(.*_)?threshold|packet_size|marking_rate)$/ {
			print guid, field, operation == "SS" ? "-" : seen[field]++, number($2)
		}
		field ~ /_mask$/ {
			for (port = 0; port <= 5; port++)
				print guid, field, port, int(number("0x" substr($2, 63)) / 2 ^ port) % 2
		}
		END { if (table != "") print guid, "table", "-", table }'
}

# Every byte of every port.
dump_ports() {
	agent all dump
	awk '/^mark/ { last = block; block = "" } /^holds/ { block = block $0 "\n" } END { printf "%s", last }' journal
}

# usage: metric NAME
# Its one value, in the metrics of the OpenSM on $sm.
metric() {
	powercc metrics | grep -P "^powercc_fabric_$1\{" | sed 's/.* //'
}

# usage: repeat COUNT WORD
repeat() {
	seq "$1" | sed "s/.*/$2/" | paste -sd ' '
}

# usage: literal_table COUNT
literal_table() {
	seq 0 $(($1 - 1)) | awk '{ print $1 % 4 ":" $1 }' | paste -sd ,
}
