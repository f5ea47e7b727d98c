# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the benchmarks and the tests both do inside the VM.

# usage: wait_until SECONDS COMMAND...
wait_until() {
	local deadline=$((SECONDS + $1 + 1))

	until "${@:2}"; do
		if ((SECONDS >= deadline)); then
			echo "still false after $1 s: ${*:2}" >&2
			return 1
		fi
		sleep 0.05
	done
}

listens() {
	[[ $(ss -Hltn "sport = $1") ]]
}

# usage: perftest_start SENDER LOG PROGRAM FLAG...
# Starts a server on rxe0 and its client on rxeSENDER; sets server_pid and client_pid.
perftest_start() {
	local sender=$1 log=$2 port=$((18515 + $1))
	local command=("${@:3}" -x 1 -F -p "$port" --report_gbits)

	"${command[@]}" -d rxe0 >"$log.server" 2>&1 &
	# shellcheck disable=SC2034
	server_pid=$!
	wait_until 20 listens "$port"
	"${command[@]}" -d "rxe$sender" 127.0.0.1 >"$log" 2>&1 &
	# shellcheck disable=SC2034
	client_pid=$!
}

# usage: capture_start FILE TCPDUMP_ARGUMENT...
capture_start() {
	capture_log=$1.log
	: >"$capture_log"
	tcpdump -Z root -n -B 32768 --time-stamp-precision nano -w "$@" udp dst port 4791 2>"$capture_log" &
	capture_pid=$!
	wait_until 20 grep -q listening "$capture_log"
}

# Fails if the capture missed a packet.
capture_stop() {
	# The kernel hands tcpdump a block that is not full after a second.
	sleep 2.1
	kill "$capture_pid"
	wait "$capture_pid"
	grep -q '^0 packets dropped by kernel' "$capture_log"
}
