#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Congestion logs, the status file, and the commands that read it.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

test_hotspots() {
	small_fabric
	configure "${fast[@]}"
	start_plugin
	await_sync
	expect "a quiet fabric" "$(powercc fabric hotspots)" "No congestion has been logged lately."

	# The plugin reads leaf1's log between its two events, so that each port gets its own count.
	agent leaf1 event 12 "$(lid host4)" "$(lid host2)" 3 4
	await 'port("leaf1").congestion.events == 12'
	agent leaf1 event 900 "$(lid host6)" "$(lid host3)" 0 5
	agent spine2 event 2 "$(lid host4)" "$(lid host2)" 3 1
	agent host4 event 5 0x123456 "$(lid host2)" 3 0xabcdef
	await '[.ports[].congestion.events // 0] | add == 919'
	await_pass
	status_has '[.ports[].congestion.events // 0] | add == 919'

	powercc metrics >scrape
	"$top/build/prometheus/promtool" check metrics <scrape
	grep -x 'powercc_fabric_port_congestion_events_total{.*description="leaf1"} 912' scrape

	powercc fabric hotspots --json >ranking
	expect "the ports" "$(jq -c '[.ports[] | [.switch, .port, .peer]]' ranking)" \
		'[["leaf1",5,"host3"],["leaf1",4,"host2"],["spine2",1,"leaf1"]]'
	expect "the flows" "$(jq -c '[.flows[] | [.source, .destination, .sl, .qps]]' ranking)" \
		'[["host6","host3",0,[]],["host4","host2",3,[1193046]]]'
	expect_between "the first one's marks" "$(jq '.flows[0].marked | round' ranking)" 750 900
	expect_between "the second one's" "$(jq '.flows[1].marked | round' ranking)" 12 14
	expect "the remote QP" "$(status 'port("host4").congestion.flows[0].remote_qp')" $((0xabcdef))
	expect "the text" "$(powercc fabric hotspots --top 1 | grep -o '[a-z].*>.*' | sed 's/^s  //')" \
		"leaf1 port 5 -> host3 (LID 303)
host6 (LID 306) -> host3 (LID 303)"

	expect "the estimates" "$(jq -c '[.flows[].estimated]' ranking)" "[true,false]"

	sweep
	expect "the events after a sweep" "$(status 'port("leaf1").congestion.events')" 912
}

test_hotspots_say_what_they_rest_on() {
	small_fabric
	configure "log_period = 1000s"
	start_plugin
	await_sync

	# Both come between two reads, and the second flow fills the log.
	agent leaf1 event 500 "$(lid host4)" "$(lid host3)" 0 5
	agent leaf1 event 340 "$(lid host5)" "$(lid host3)" 0 5
	agent spine1 event 2 "$(lid host6)" 0xc001 0 1
	agent host6 event 3 9 0 2 0
	sweep
	powercc fabric hotspots >text
	grep '~ .* host5 (LID 305) -> host3' text
	grep -E '^~ These [0-9]{3} events are shared out by only 1?[0-9] log entries' text
	grep '[0-9]    2 .* host6 (LID 306) -> any (datagrams)' text
	grep 'host6 (LID 306) -> multicast (LID 0xc001)' text
}

test_logs_can_be_left_unread() {
	small_fabric
	configure "period = 100ms" "log_period = 0"
	start_plugin
	await '.passes > 3'
	expect "the Gets of logs and timestamps" "$(count_matches ' 0x1[38] ' journal)" 0
	powercc fabric hotspots 2>&1 | grep "no logs are being read: log_period is 0"
}

test_an_unanswered_timestamp_is_not_polled() {
	small_fabric
	agent host2 fault lost 100 0x18
	configure "period = 1000s" "log_period = 100ms"
	start_plugin
	await_port host2 "in sync" "it lacks TimeStamp"
	agent host2 event 3 1 "$(lid host3)" 0 1
	await 'port("host2").congestion.events == 3'
	expect "the MADs since" "$(recent | grep "$(guid host2)" | cut -d ' ' -f 5 | sort -u)" 0x13

	agent host2 fault none
	sweep
	status_has 'port("host2") | .reason == null and .time_stamp'
}

test_the_status_is_always_whole() {
	local reads=0 first passes

	start_sim 300 30 2
	configure "period = 100ms"
	start_plugin
	await_sync
	first=$(status .passes)
	passes=$first
	while ((reads++ < 20 || passes < first + 5)); do
		powercc fabric status --json >copy
		passes=$(jq -e .passes copy)
		expect "the number of ports" "$(jq '.ports | length' copy)" 312
	done
	expect "the file's mode" "$(stat -c %a host1/powercc-*.json)" 644
}

# shellcheck disable=SC2016
test_a_description_stays_text() {
	small_fabric
	identify host2
	printf '0x%x "%s"\n' "$node_guid" $'a\\b %s%n \e[2J\xff $(x)' >names
	agent host2 fault lost 100 0x11
	start_plugin "node_name_map_name names"
	await '.passes > 0'
	expect "the description" "$(status '.ports[5].description')" 'a\b %s%n ?[2J? $(x)'
	powercc fabric status | grep -F 'a\b %s%n ?[2J? $(x)  ' | grep 'no answer'
	grep -qF '(a\b %s%n ?[2J? $(x)): no answer' host1/log
	powercc metrics >scrape
	"$top/build/prometheus/promtool" check metrics <scrape
	grep -F 'description="a\\b %s%n ?[2J? $(x)"} 1' scrape | grep '^powercc_fabric_port_state{.*state="failing"'
	grep -x 'powercc_fabric_ports{sm="0x[0-9a-f]*",state="failing"} 1' scrape
}

test_status_shows_each_state() {
	small_fabric
	agent host2 fault unsupported
	agent host3 fault stuck
	configure "override { description = host4 dry_run = true }" \
		"override { description = host5 ignore = true }"
	start_plugin
	await '.passes > 0'
	powercc fabric status --all | sed '3,5d; 11d' | diff - <(
		cat <<-'EOF'
			PORT GUID            LID TYPE   SPEED  STATE        NODE    DETAIL
			0x0002c90300000010     1 switch  200G  in sync      spine1  threshold 13, marking rate 87
			0x0002c903000012d1   301 ca      200G  in sync      host1   128 entries, increase 1, timer 59
			0x0002c903000012e1   302 ca      100G  unsupported  host2   it has no congestion control
			0x0002c903000012f1   303 ca       40G  failing      host3   CACongestionSetting does not read back as it was set
			0x0002c90300001301   304 ca      200G  pending      host4   dry run: would set CACongestionSetting, CongestionControlTable; 128 entries, increase 1, timer 59
			0x0002c90300001311   305 ca      100G  ignored      host5   the config says so

			10 ports: 6 in sync, 1 pending, 1 unsupported, 1 failing, 1 ignored
			Plugin: active
			Note: the config is host1/osmpowercc.conf
			Note: this is a dry run for 1 of 9 ports
		EOF
	)
}

run_tests "$@"
