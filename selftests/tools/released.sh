#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What users stored with earlier releases still opens: the part that needs no module and no fabric.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/released/lib.sh
source "$top/selftests/released/lib.sh"

PATH=$top/build:$PATH

readonly inputs=time_ns,rtt_ns,ack_seq,snd_nxt,ecn results=base_rtt_ns,power,rate_bps,committed_bps
readonly recorded=app_limited,event,step_ns

# usage: expect_columns ACTUAL WANTED NAME,...
expect_columns() {
	columns "$1" "$3" >columns.actual
	columns "$2" "$3" >columns.wanted
	diff columns.wanted columns.actual || fail "$1 differs from ${2#"$top"/}"
}

# The suites in the VM and on ibsim check the values that these files give.
test_released_configs_are_valid() {
	powercc apply --check "$samples/powercc.conf"
	powercc apply --check "$samples/shown.conf"
	powercc apply --check "$released/f8a0f9c/powercc.conf"
	install -m 600 "$samples/osmpowercc.conf" .
	powercc fabric check --json osmpowercc.conf >check.json
	expect "the verdict" "$(jq -c '[.valid, .error]' check.json)" "[true,null]"
}

# usage: edr_timer SED_SCRIPT [FLAG...]
# The timer that is derived for an EDR link, after this edit of the config.
edr_timer() {
	sed "$1" "$samples/osmpowercc.conf" >edited.conf
	powercc fabric table --json --link-speed EDR --config edited.conf "${@:2}" | jq -e .ccti_timer
}

# The formulas may change, so each input is compared with another value.
test_released_plugin_config_feeds_the_plan() {
	local timer same longer wider

	timer=$(edr_timer '')
	same=$(edr_timer '/^rtt/d' --rtt 8us)
	longer=$(edr_timer 's/^rtt.*/rtt = 80us/')
	wider=$(edr_timer 's/^fan_in.*/fan_in = 64/')
	expect "the timer with --rtt" "$same" "$timer"
	expect_between "the timer for a longer RTT" "$longer" $((timer + 1)) 65535
	expect_between "the timer for more flows" "$wider" $((timer + 1)) 65535

	powercc fabric table --json --link-speed HDR --config "$samples/osmpowercc.conf" >table.json
	expect "the entries" "$(jq '.entries | length' table.json)" 100
	expect_between "the last rate" "$(jq '.entries[-1].rate_bps' table.json)" 990000000 1010000000
	powercc fabric table --json --link-speed 100G --entries 64 --min-rate 2G >table.json
	expect "the link and the entries" "$(jq -c '[.link_speed_bps, (.entries | length)]' table.json)" \
		"[100000000000,64]"
	expect_between "the last rate" "$(jq '.entries[-1].rate_bps' table.json)" 1980000000 2020000000
}

test_released_recordings_of_the_published_laws_replay_exactly() {
	local profile

	for profile in original evolved; do
		powercc replay "$samples/recording-$profile.csv" >$profile.csv
		expect_columns $profile.csv "$samples/recording-$profile.csv" $inputs,$results,$recorded
	done
}

# adaptive may change, so its results are not compared, and replay may warn.
test_released_recording_of_adaptive_opens_whole() {
	local recording=$samples/recording-adaptive.csv

	powercc replay "$recording" >replayed.csv
	expect_columns replayed.csv "$recording" $inputs,$recorded
	columns replayed.csv rate_bps >rates
	expect "the rows with a rate" "$(grep -c '^[1-9][0-9]*$' rates)" $(($(wc -l <"$recording") - 1))

	powercc replay --profile evolved --min-rate 500k --beta 50k "$recording" >replayed.csv
	columns replayed.csv $results >recording-adaptive-as-evolved.csv
	diff "$samples/recording-adaptive-as-evolved.csv" recording-adaptive-as-evolved.csv
}

# Its last rows are of evolved, from line 460 on.
test_released_recording_of_the_second_adaptive_opens_whole() {
	local recording=$released/f8a0f9c/recording-adaptive.csv

	powercc replay "$recording" >replayed.csv
	expect_columns replayed.csv "$recording" $inputs,$recorded,bytes,qps
	sed 2,459d replayed.csv >evolved.actual
	sed 2,459d "$recording" >evolved.wanted
	expect_columns evolved.actual evolved.wanted $results
}

test_released_trace_replays_exactly() {
	local trace=$samples/trace.csv link=(--line-rate 25G --base-rtt 28960ns) name

	powercc replay --profile original "${link[@]}" --plot plot.svg "$trace" >trace-original.csv
	powercc replay --profile evolved "${link[@]}" - <"$trace" >trace-evolved.csv
	powercc replay --profile evolved --line-rate 20G --min-rate 900M --start-rate 5G --beta 90M \
		--gamma-permille 500 --target-permille 1200 --ecn-floor-permille 3000 --base-rtt 20us \
		--fast-react 0 --rtt-floor 25us "$trace" >trace-tuned.csv
	for name in trace-{original,evolved,tuned}.csv; do
		expect_columns "$name" "$samples/$name" $inputs,$results
	done
	grep -q '</svg>' plot.svg

	powercc replay "${link[@]}" "$trace" >adaptive.csv
	expect_columns adaptive.csv "$trace" $inputs
}

test_released_trace_opens_as_a_spreadsheet_saves_it() {
	local separator

	for separator in ';' '\t'; do
		awk -F , -v OFS="$separator" -v ORS='\r\n\r\n' '{ print $5, "note", $4, $3, $2, $1 }' \
			"$samples/trace.csv" | sed '1s/.*/\xef\xbb\xbf\U&/' >saved.csv
		powercc replay --profile evolved --line-rate 25G --base-rtt 28960ns saved.csv >replayed.csv
		expect_columns replayed.csv "$samples/trace-evolved.csv" $inputs,$results
	done
}

test_released_status_file_opens_whole() {
	local node state

	json_values "$samples/status.json" >stored.values
	powercc fabric status --json --file "$samples/status.json" >status.json
	json_values status.json >read.values
	expect_subset stored.values read.values
	expect "the type of stale" "$(jq -r '.stale | type' status.json)" boolean

	# Under the name that the plugin gives it.
	cp "$samples/status.json" powercc-0x0002c903000012d1.json
	OSM_CACHE_DIR=. powercc fabric status >text
	jq -r '.ports[] | "\(.description) \(.state)"' "$samples/status.json" >ports
	expect "the ports" "$(wc -l <ports)" 13
	while read -r node state; do
		grep -w "$node" text | grep -F "$state" || fail "$node is not shown as $state"
	done <ports
}

test_released_status_file_gives_its_hotspots() {
	powercc fabric hotspots --json --top 0 --file "$samples/status.json" >hotspots.json
	jq 'del(.stale)' hotspots.json | json_values - >hotspots.values
	expect_released hotspots.values

	powercc fabric hotspots --json --top 1 --file "$samples/status.json" >first
	expect "the first ones" "$(jq -c '[.ports[].peer, .flows[].source]' first)" '["host3","host8"]'
	powercc fabric hotspots --file "$samples/status.json" >text
	grep 'leaf1.*host3' text
	grep 'host8.*host3' text
}

test_released_status_file_gives_its_metrics() {
	powercc metrics --status-file "$samples/status.json" --output all.prom
	grep -E '^(# TYPE )?powercc_fabric_' all.prom >fabric.prom
	# A series may gain labels, so its value is listed with each label in turn.
	awk -F '[{}]' '/^powercc.*\{/ && !/_stale/ {
		for (i = split($2, labels, ","); i; i--)
			print $1, labels[i] $3
	}' fabric.prom | LC_ALL=C sort -u >fabric-metrics.values
	expect_released fabric-metrics.values
}

test_released_flow_sizes_open() {
	powercc-sim workload --json --cc none --cdf "$samples/sizes.cdf" --load 20% --duration 100us >result
	expect "the load" "$(jq .load result)" 0.2
}

run_tests "$@"
