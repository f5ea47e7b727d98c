#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# powercc perf between rxe1 and rxe0.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly client=(powercc perf client --bind 10.0.1.2 10.0.0.2)
# For a run that only has to be under way: next to no work for the emulator.
readonly quiet=(--qps 0 --gap 20ms --nap 5ms --interval 50ms --duration 100s)

start_server() {
	remove_filters
	powercc perf server "$@" >server.out 2>server.err &
	server=$!
	wait_until 60 grep -qs listening server.err
}

# Returns when the run has begun.
start_client() {
	rm -f client.out
	"${client[@]}" "$@" >client.out 2>client.err &
	running=$!
	wait_until 60 grep -qs '^ *0\.[0-9]' client.out
}

# usage: expect_exit PID STATUS FILE MESSAGE
expect_exit() {
	local status=0

	wait "$1" || status=$?
	expect "the status" "$status" "$2"
	grep -q "$4" "$3" || fail "$3 says '$(<"$3")', not '$4'"
}

# usage: field KEY FILE
# Every value of KEY in a JSON report, on one line.
field() {
	grep -oP "^ *\"$1\": \\K[^,]+" "$2" | paste -sd ' '
}

# usage: filter_requests TC_FILTER_ARGUMENT...
filter_requests() {
	remove_filters
	tc -n router qdisc add dev port1 ingress
	tc -n router filter add dev port1 ingress protocol ip u32 "$@"
}

remove_filters() {
	tc -n router qdisc del dev port1 ingress 2>/dev/null || true
}

# Linux 6.12 logs each QP that runs out of retries.
end_test() {
	forgive "non-flush error status = 12"
}

# The end of the client's last interval.
reported_ms() {
	awk '$1 ~ /^[0-9]+\.[0-9]+$/ { time = $1 } END { printf "%.0f", 1000 * time }' client.out
}

test_perf_schedule_crosses_the_bottleneck() {
	local bytes

	net link 10mbit 2ms 64kb
	load line_rate_bps=10M
	start_server --once --json
	# Whatever lacks the DSCP is lost, but for the connection manager's datagrams.
	filter_requests match u8 0x64 0xff at 28 action pass
	tc -n router filter add dev port1 ingress protocol ip u32 match ip dsfield 0 0xfc action drop
	steady_clock
	"${client[@]}" --qps 1 --qps 2@200ms-400ms --duration 800ms --interval 200ms --size 4099 \
		--depth 2 --small-size 0 --dscp 26 --json >report
	wait $server
	real_clock

	python3 -S - <<-EOF
		import json
		report, server = json.load(open("report")), json.load(open("server.out"))
		rates = [interval["qp_goodput_bps"] for interval in report["intervals"]]
		active = [[rate > 0 for rate in row] for row in rates]
		assert active[0] == active[3] == [True, False, False] and all(active[1]), rates
		assert [interval["sending"] for interval in report["intervals"]] == [1, 3, 1, 1]
		assert abs(report["jain"] - sum(rates[1])**2 / 3 / sum(r * r for r in rates[1])) < 1e-4
		assert report["bytes"] == server["bytes"] == 4099 * sum(q["messages"] for q in report["qps"])
		# All but the first QP's last two messages came in time.
		assert 0 <= report["bytes"] - report["goodput_bps"] * 0.8 / 8 <= 2 * 4099 + 1, report
	EOF
	# A message is five packets and its notice. A few more connect, and acknowledge the server's counts.
	bytes=$(field bytes report)
	expect_between "the bottleneck's packets" "$(bottleneck packets)" "bytes / 4099 * 6" \
		"bytes / 4099 * 7 + 50"
}

# usage: counts_more_packets EARLIER
counts_more_packets() {
	local packets

	packets=$(bottleneck packets) && ((packets > $1 + 500))
}

# usage: has_lines COUNT PATTERN FILE
has_lines() {
	local count

	count=$(count_matches "$2" "$3") && ((count >= $1))
}

test_perf_compares_two_senders() {
	local compare=("${client[@]}" --compare --sender 10.0.2.2 --rsh "$top/tools/vm/perf-rsh" --qps 2
		--duration 2s --interval 500ms --size 8K --depth 4 --qp-timeout 1s --gap 10ms --nap 1ms)

	net link 10mbit 2ms 1024kb
	start_server --senders 2 --nap 1ms
	wait_until 60 grep -q 18601 server.err
	steady_clock
	"${compare[@]}" --plot plot.svg >table
	real_clock
	cat table
	grep -q '</svg>' plot.svg
	grep -E '^naks +0 +0$' table
	# With no control, at least 128 KB wait at the bottleneck, for 100 ms.
	awk '/^goodput/ { full = $3 > 5 && $3 < 10 && $4 > 5 && $4 < 10 }
		/median/ { shorter = $5 > 50000 && $6 < $5 / 2 } END { exit !(full && shorter) }' table
	expect "the clients" "$(cut -d : -f 1 server.out | sort | xargs)" \
		"10.0.1.2 10.0.1.2 10.0.2.2 10.0.2.2"

	expect_failure 1 "the sender on 10.0.2.2 has not connected" "${compare[@]}" --rsh false
	wait_until 60 has_lines 5 verified server.out

	# Both senders end with the comparison.
	"${compare[@]}" --duration 1000s >table &
	wait_until 60 counts_more_packets "$(bottleneck packets)"
	kill $!
	wait_until 60 has_lines 7 verified server.out

	load
	expect_failure 1 "on this host the module would pace both runs" "${client[@]}" --compare
}

test_perf_latency_agrees_with_the_delay() {
	local delay_us key

	start_server
	steady_clock
	for delay_us in 1000 10000; do
		net link 50mbit "${delay_us}us" 64kb
		# More messages than slots, so credits have to come back.
		"${client[@]}" --qps 0 --gap 250us --duration 200ms --json >report
		expect_between "the messages" "$(field messages report | cut -d ' ' -f 2)" 513 1600
		# Each end sleeps for 50 us between polls, and the stack takes as long.
		for key in min_ns p50_ns p99_ns; do
			expect_between "$key" "$(field $key report)" "delay_us * 1000" \
				"delay_us * 1000 + 400000"
		done
	done
}

# usage: corrupt OPCODE OFFSET
# Flips bits from OFFSET in the IP packet on, in the pattern of CRC-32's polynomial, which the
# ICRC cannot see.
corrupt() {
	local offset=$2 mask edits=()

	for mask in 0x41 0x06 0x71 0xdb 0x01; do
		edits+=(munge offset $((offset++)) u8 invert retain "$mask")
	done
	filter_requests match u8 "$1" 0xff at 28 action pedit "${edits[@]}"
}

test_perf_finds_a_corrupt_byte() {
	start_server
	# The last packet of a WRITE, whose payload starts at 40.
	corrupt 0x08 $((40 + 100))
	expect_failure 1 "server reports: QP 0: message 0: corrupt byte at offset $((3072 + 100)):" \
		"${client[@]}" --size 4K --small-size 0 --json
	expect "the bytes verified" "$(field bytes stdout)" 0
	grep -q '"error": "the server reports' stdout

	# In a WRITE of one packet it starts at 56, with the ring's head.
	corrupt 0x0a $((56 + 8 + 20))
	expect_failure 1 "the latency QP: message 0: corrupt byte at offset 20:" "${client[@]}" --qps 0
}

test_perf_retries_are_finite() {
	local retries

	start_server --nap 5ms
	steady_clock
	for retries in 1 3; do
		# Only the bulk QP's WRITE is lost, so the peer is not dead.
		filter_requests match u16 $((56 + 1000 + 4)) 0xffff at 2 action drop
		expect_failure 1 "QP 0: retries exceeded" "${client[@]}" --size 1000 --depth 1 \
			--small-size 0 --retries $retries --qp-timeout 16ms
		expect "the tries" "$(tc -n router -s filter show dev port1 ingress |
			grep -oP 'dropped \K[0-9]+')" $((1 + retries))
	done
	wait_until 60 grep -q "the client reports: QP 0: retries exceeded" server.err
}

test_perf_reports_a_dead_server() {
	local stopped_ms

	start_server --nap 5ms
	start_client "${quiet[@]}" --peer-timeout 500ms
	# Pings alone keep the run alive.
	wait_until 60 grep -q '^ *0\.[7-9]' client.out
	# Its device goes on acknowledging.
	kill -STOP $server
	stopped_ms=$(reported_ms)
	wait_until 60 test -s client.err || true
	kill -CONT $server
	expect_exit $running 1 client.err "the server is dead: nothing from it for 500ms"
	expect_between "the end of the run" "$(reported_ms)" 700 $((stopped_ms + 800))
	grep -q "^Round trips of [1-9]" client.out
}

test_perf_server_outlives_its_clients() {
	start_server --nap 5ms --max-memory 1M --max-duration 100s
	start_client "${quiet[@]}" --peer-timeout 500ms
	expect_failure 1 "refused: the server is busy" "${client[@]}"
	kill -STOP $running
	wait_until 60 grep -q "the client is dead: nothing from it for 500ms" server.err || true
	kill -KILL $running
	grep "the client is dead" server.err

	start_client "${quiet[@]}"
	kill -KILL $running
	wait_until 60 grep -q "the client has closed the connection" server.err

	expect_failure 1 "refused: the run needs 2M of memory" "${client[@]}" --qps 4 --small-size 0
	expect_failure 1 "refused: the run is too long" "${client[@]}" --duration 101s
	"${client[@]}" --duration 20ms --size 1 --gap 0 >client.out
	grep -q "; [1-9][0-9]* messages verified" client.out
}

test_perf_interrupted() {
	start_server --nap 5ms
	start_client "${quiet[@]}" --qps 1 --size 100 --depth 1
	kill -INT $running
	expect_exit $running 0 client.out "; [1-9][0-9]* messages verified"
	wait_until 60 grep -q "; interrupted" server.out

	start_client "${quiet[@]}"
	kill -INT $server
	expect_exit $running 1 client.err "the server has stopped"
	wait $server
}

test_perf_names_what_is_missing() {
	remove_filters
	expect_failure 1 "no server listens on port 18600" "${client[@]}"
	expect_failure 1 "no RDMA device has the address 10.0.9.2" powercc perf server --bind 10.0.9.2
	expect_failure 1 "cannot reach 10.0.9.2" powercc perf client 10.0.9.2
	expect_failure 1 "no answer from 10.0.1.1 in 100ms" \
		powercc perf client --peer-timeout 100ms 10.0.1.1
	start_server
	expect_failure 1 "port 18600 is in use" powercc perf server --bind 10.0.0.2
}

run_tests "$@"
