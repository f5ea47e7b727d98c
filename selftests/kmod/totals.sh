#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The totals of QPs and devices: that they are true, and where the command shows them.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

total() {
	cat "$sysfs/rxe1/totals/$1"
}

# usage: expect_as_captured XFER_ARGUMENT...
# The capture is at the requester, so it has each request before the path may lose it.
expect_as_captured() {
	local name bytes moved

	net link 50mbit 2ms 256kb 2%
	capture_start wire -i host1 -s 100
	steady_clock
	moved=$(xfer -s 1000 -t 12 "$@")
	capture_stop
	real_clock
	PYTHONPATH=$top/tools/bench python3 -S "$top/selftests/kmod/count_wire.py" wire >captured
	expect "the capture's goodput" "$(jq .delivered_bytes captured)" "${moved% *}"
	expect_between "the capture's retransmissions" "$(jq .retransmitted_bytes captured)" 100000 "1 << 40"

	while read -r name bytes; do
		echo "$*: $name $(total "$name"), captured $bytes" >>/run/out/totals.log
		expect_between "$name" "$(total "$name")" "bytes - bytes / 100" "bytes + bytes / 100"
	done < <(jq -r 'to_entries[] | "\(.key) \(.value)"' captured)
}

test_totals_of_writes_agree_with_a_capture() {
	load
	expect_as_captured -o write -n 60 65536 1 5000
}

test_totals_of_reads_in_pieces_agree_with_a_capture() {
	load
	expect_as_captured -o read -n 60 65536 1 5000
	expect_counter reads_cut 10
	expect "the READs" "$(total reads)" 60
}

test_totals_of_whole_reads_agree_with_a_capture() {
	load observe_only=1
	expect_as_captured -o read -n 60 65536 1 5000
	expect "the READs" "$(total reads)" 60
}

test_totals_of_observed_sends_agree_with_a_capture() {
	load observe_only=1
	expect_as_captured -n 60 50000 1 20000 3000
	expect "the time held" "$(total held_ns)" 0
}

# usage: last_update JQ_FILTER
last_update() {
	tail -n 1 updates | jq -r "$1"
}

# rxe overruns the buffer, and sends far more than the link carries.
test_top_tells_goodput_from_retransmissions() {
	local part

	net link 20mbit 2ms 32kb
	load observe_only=1
	steady_clock
	bulk_start -o write -t 12 65536
	powercc top --json --count 2 --interval 1s rxe1 >updates
	expect "the device at first" "$(head -n 1 updates | jq '.devices[0].interval')" null
	expect_between "the rate sent" "$(last_update '.flows[0].interval.sent_bps')" 25000000 "1 << 40"
	for part in flows devices; do
		expect_between "the goodput of the $part" "$(last_update ".${part}[0].interval.goodput_bps")" 500000 20000000
		expect_between "the retransmissions of the $part" \
			"$(last_update ".${part}[0].interval.retransmitted_bps")" 5000000 "1 << 40"
	done

	powercc set rxe1 observe_only=0 line_rate=10M min_rate=10M
	sleep 0.5
	powercc top --count 2 --interval 500ms rxe1 | tee table
	grep -E '^rxe1: goodput 9\.[2-7][0-9]?M, retx 0, QPs held 1\.0, rtt p50 [12](\.[0-9]+)?ms ' table
	grep -E "^rxe1 +$qpn xfer\S+ +9\.[2-7][0-9]?M +0 +10M rate [0-9]+% +write 64K +(100|9[0-9])% " table
}

test_held_time_is_the_time_that_packets_wait() {
	load line_rate_bps=2M min_rate_bps=2M
	steady_clock
	# 256 frames of 1,082 bytes take 1.1 s.
	xfer -s 1000 -n 4 65536
	sleep 1
	expect_between "the time held" "$(total held_ns)" 1050000000 1150000000
}

test_device_percentiles_cover_the_interval() {
	net link 50mbit 20ms 1mb
	load line_rate_bps=4M min_rate_bps=4M
	steady_clock
	bulk_start
	wait_until 60 counts acks 600
	tc -n router qdisc change dev port1 root netem delay 5ms
	sleep 0.1
	powercc top --json --count 2 --interval 200ms rxe1 >updates
	expect_between "the median so far" "$(last_update '.devices[0].rtt_p50_ns')" 16000000 25000000
	expect_between "the interval's median" "$(last_update '.devices[0].interval.rtt_p50_ns')" 4000000 6500000
}

# usage: metric NAME_AND_LABELS
metric() {
	awk -v name="powercc_$1" '$1 == name { print $2 }' host.prom
}

test_totals_outlive_their_qps() {
	local monitors=() totals pid

	load line_rate_bps=10M min_rate_bps=10M
	powercc monitor --json rxe1 >events &
	monitors+=($!)
	powercc monitor rxe1 >lines &
	monitors+=($!)
	for pid in "${monitors[@]}"; do
		wait_until 60 grep -q poll "/proc/$pid/wchan"
	done
	xfer -o write -n 10 65536
	xfer -o read -n 20 4096
	xfer -n 3 100
	wait_until 60 no_flows_left
	kill "${monitors[@]}"
	wait "${monitors[@]}"

	jq -c 'select(.event == "flow_removed").flow' events | jq -s 'sort_by(.id) | map(.totals)' >removed
	expect "the QPs' totals" "$(jq -c 'map([.delivered_bytes, .writes, .reads, .sends])' removed)" \
		'[[655360,10,0,0],[81920,0,20,0],[300,0,0,3]]'
	grep -E 'flow_removed .*; delivered 655360 retransmitted 0 held_time 5[0-9]{2}ms; requests write 10 x 64K; rtt p50 2' lines

	totals=$(jq -c 'reduce (.[] | to_entries[]) as $total ({}; .[$total.key] += $total.value)' removed)
	expect "show's totals" "$(powercc show --json rxe1 | jq -c '.devices[0].totals')" "$totals"
	expect "the totals in flows" "$(powercc flows --json rxe1 | jq -c '.devices[0].totals')" "$totals"
	powercc flows >text
	grep -x 'rxe1: all QPs so far' text
	grep -Ex ' +requests read 20 x 4K, write 10 x 64K, send 3 x 100' text

	powercc metrics >host.prom
	expect "the goodput" "$(metric 'delivered_bytes_total{device="rxe1"}')" 737580
	expect "the time held" "$(metric 'held_seconds_total{device="rxe1"}' | jq '. * 1e9 | round')" "$(total held_ns)"
	expect "the RTTs under 1.8 ms" "$(metric 'rtt_seconds_bucket{device="rxe1",le="0.001835008"}')" 0
	expect "the RTTs under 8 ms" "$(metric 'rtt_seconds_bucket{device="rxe1",le="0.008388608"}')" \
		"$(metric 'rtt_seconds_count{device="rxe1"}')"
	expect_between "the mean RTT in microseconds" "$(jq -n "$(metric 'rtt_seconds_sum{device="rxe1"}') * 1e6 /
		$(metric 'rtt_seconds_count{device="rxe1"}') | round")" 2000 3000
}

# selftests/tools/run_commands.sh checks those of programs and ports, and osm/test_standby.sh the fabric's.
test_alerts_and_dashboard_name_only_metrics_that_exist() {
	load line_rate_bps=2M
	bulk_start -o write 8192
	wait_until 60 counts acks 20
	OSM_CACHE_DIR=. powercc metrics --flows >host.prom
	"$top/build/prometheus/promtool" check metrics <host.prom
	grep -E "^powercc_flow_delivered_bytes_total\{device=\"rxe1\",qpn=\"$qpn\",.*\} [1-9]" host.prom

	grep -oP '^powercc_\w+' host.prom | sort -u >printed
	grep -ohP '\bpowercc_\w+' "$top"/dist/powercc-{alerts.yml,dashboard.json} | grep -vE '^powercc_(fabric|process|port)_' | sort -u >named
	expect_between "the metrics named" "$(wc -l <named)" 10 100
	expect "those that are not printed" "$(comm -13 printed named | xargs)" ""
}

run_tests "$@"
