# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Stock OpenSM on ibsim, in the current directory: for the tests, the demo and the benchmark.
# ibsim and its clients talk over Unix sockets that no other run shares.

# shellcheck source=selftests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
# shellcheck source=selftests/osm/names.sh
source "$top/selftests/osm/names.sh"

PATH=$PATH:/usr/sbin
umad2sim=$(echo /usr/lib/*/umad2sim/libumad2sim.so)
plugin_dir=$top/build
sm_preload=
patience_s=${PATIENCE_S:-60}
declare -A sm_pids

# OpenSM runs in the current directory, so no test touches /var/lib.
export POWERCC_STATE_DIR=state

powercc() {
	OSM_CACHE_DIR=${sm:-host1} "$plugin_dir/powercc" "$@"
}

# usage: eventually COMMAND...
eventually() {
	local end=$((SECONDS + patience_s))

	until "$@"; do
		if ((SECONDS > end)); then
			tail -n 12 ./*/output ./*/log >&2 || true
			powercc fabric status | head -n 20 >&2 || true
			fail "still not true after $patience_s s: $*"
		fi
		sleep 0.05
	done
}

# usage: start_sim HOSTS HOSTS_A_LEAF SPINES
# A file "net" that exists already is used instead.
start_sim() {
	[[ -f net ]] || "$top/selftests/osm/fat-tree" "$@" >net
	export IBSIM_SOCKNAME=powercc-$BASHPID-$SRANDOM
	mkfifo console
	exec {console}<>console
	: >journal
	IBSIM_CC_JOURNAL=journal LD_PRELOAD=$top/build/libibsimcc.so \
		ibsim -s -N $(($1 + 300)) -S 300 -P $((5 * $1 + 1000)) net <console >ibsim.log 2>&1 &
	trap stop_all EXIT
	sim '#'
}

# OpenSM cannot shut down cleanly once ibsim has gone, so both are killed.
stop_all() {
	jobs -p | xargs -r kill -KILL || true
	wait
} 2>/dev/null

# usage: sim COMMAND
# Returns when ibsim has carried it out, and leaves a mark in the journal.
sim() {
	mark=$((${mark:-0} + 1))
	printf '%s\n#cc mark %d\n' "$*" $mark >&"$console"
	eventually grep -qx "mark $mark" journal
}

# usage: agent NODE|all COMMAND...
agent() {
	local target=$1

	[[ $target == all ]] || target=$(guid "$target")
	sim "#cc $target ${*:2}"
}

# usage: as_client COMMAND...
as_client() {
	SIM_HOST=${client:-host3} LD_PRELOAD=$umad2sim "$@" 2> >(sed '/attached as client/d' >&2)
}

# usage: configure LINE...
# The plugin's config, for the OpenSM on $sm.
configure() {
	mkdir -p "${sm:-host1}"
	printf '%s\n' "$@" >"${sm:-host1}/osmpowercc.conf.new"
	mv "${sm:-host1}/osmpowercc.conf"{.new,}
}

# usage: start_opensm LINE...
# On the host $sm, with these lines as its opensm.conf.
start_opensm() {
	local host=${sm:-host1}

	mkdir -p "$host"
	printf '%s\n' "log_file $PWD/$host/log" "dump_files_dir $PWD/$host" "force_log_flush TRUE" \
		"accum_log_file FALSE" "$@" >"$host/opensm.conf"
	: >"$host/log"
	rm -f "$host"/powercc-*.json
	SIM_HOST=$host OSM_CACHE_DIR=$PWD/$host LD_LIBRARY_PATH=$plugin_dir \
		LD_PRELOAD="$sm_preload $umad2sim" \
		"$top/build/opensm/opensm" -F "$host/opensm.conf" >"$host/output" 2>&1 &
	sm_pids[$host]=$!
}

# usage: start_plugin [LINE...]
start_plugin() {
	start_opensm "event_plugin_name osmpowercc" "$@"
}

signal_opensm() {
	kill -s "$1" "${sm_pids[${sm:-host1}]}"
}

# ibsim keeps a killed client's slot until it is told to disconnect it.
kill_opensm() {
	local host=${sm:-host1} client

	sim Attached
	client=$(grep -oP "Client \K\d+(?=: pid ${sm_pids[$host]} )" ibsim.log | tail -n 1)
	signal_opensm KILL
	wait "${sm_pids[$host]}" 2>/dev/null || true
	unset "sm_pids[$host]"
	sim "X $client"
}

# Fails unless OpenSM exits with status 0.
stop_opensm() {
	local host=${sm:-host1}

	signal_opensm TERM
	eventually test ! -e "/proc/${sm_pids[$host]}/exe"
	wait "${sm_pids[$host]}" || fail "OpenSM ended with status $?: $(grep -v "Cached Option" "$host/output")"
	unset "sm_pids[$host]"
}

# usage: status FILTER
# Runs jq over the status file, with port(NAME) defined.
status() {
	local files=("${sm:-host1}"/powercc-*.json)

	[[ -f ${files[0]} ]] &&
		jq -erc "def port(\$name): .ports[] | select(.description == \$name); $1" "${files[0]}"
}

status_has() {
	status "$1" >/dev/null
}

# usage: await FILTER
await() {
	eventually status_has "$1"
}

await_sync() {
	await '.state == "active" and .passes > 0 and .summary."in sync" == (.ports | length)'
}

# The state directory of the OpenSM on $sm.
state_dir() {
	echo "$PWD/state/$(guid "${sm:-host1}")"
}

logged() {
	grep -q -- "$1" "${sm:-host1}/log"
}
