#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The interface for drivers, through the modelled NIC of selftests/provider/. Its link carries
# 200 Mbit/s, with an RTT of 0.54 ms and a buffer of 2 ms.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly model=/sys/kernel/debug/model_nic knobs=/sys/module/model_nic/parameters
readonly link_bps=200000000 rtt_ns=540960

# usage: plug QPS [MODEL_PARAMETER...]
plug() {
	[[ -d $sysfs ]] || insmod "$POWERCC_KO"
	trap 'end_jobs; [[ ! -d $model ]] || rmmod model_nic' EXIT
	insmod "${POWERCC_KO%/*}/selftests/provider/model_nic.ko" senders="$1" "${@:2}"
	echo "$1" >$model/qps
}

# usage: measure SECONDS
measure() {
	echo >$model/results
	sleep "$1"
	tee results <$model/results
}

# usage: result NAME [FILE]
result() {
	grep -oP "^$1 \K.+" "${2:-results}"
}

# usage: limits_are BPS...
# Those of the first QPs, as the firmware has them.
limits_are() {
	local limits

	limits=$(result limit_bps $model/results) && [[ $limits == "$* "* ]]
}

model_counter() {
	cat "$sysfs/model0/counters/$1"
}

# With no control, each QP sends at the link's rate.
expect_link_in_use() {
	expect_between "the throughput" "$(result total_bps)" "link_bps / 3" "link_bps * 101 / 100"
	expect_between "the rate sent" "$(result sent_bps)" "link_bps / 3" "link_bps * 3 / 2"
}

# usage: expect_shared_link QPS
expect_shared_link() {
	local shares share

	expect_link_in_use
	read -ra shares < <(result share_bps)
	for share in "${shares[@]:0:$1}"; do
		expect_between "a share" "$share" "link_bps / $1 / 4" "link_bps * 101 / 100"
	done
}

# usage: share_with_latecomers SECONDS MODEL_PARAMETER...
# Four QPs join four others on a full link. They get so long to reach their share, which is then
# measured for as long.
share_with_latecomers() {
	steady_clock
	plug 8 senders=4 "${@:2}"
	sleep 0.3
	echo 8 >$knobs/senders
	sleep "$1"
	measure "$1"
}

test_provider_shares_the_link_with_fast_firmware() {
	share_with_latecomers 0.5
	expect_shared_link 8
	expect "the batches" "$(result batches)" "$(result reports)"
}

test_provider_shares_the_link_with_batches() {
	share_with_latecomers 1 poll_us=2000
	expect_shared_link 8
	expect_between "the reports" "$(result reports)" "4 * $(result batches)" "1 << 62"
}

# Each QP's rate is set once in 16 RTTs. Their shares then stay uneven: see provider.rst.
test_provider_fills_the_link_with_slow_firmware() {
	share_with_latecomers 1 firmware_us=1080
	expect_link_in_use
	expect "the QPs that deliver" "$(result share_bps | xargs -n 1 | count_matches -vx 0)" 8
}

# usage: expect_rate_under KNOB EVERY LOWEST HIGHEST
# Checks the rate at which the QP sends. Losses lower the goodput whatever the law does.
expect_rate_under() {
	steady_clock
	plug 1
	sleep 0.1
	measure 0.1
	expect_shared_link 1
	echo "$2" >"$knobs/$1"
	sleep 0.1
	measure 0.1
	expect_between "the rate" "$(result sent_bps)" "$3" "$4"
}

test_provider_slows_down_for_marks() {
	expect_rate_under mark_every 10 1 "link_bps * 3 / 4"
}

test_provider_slows_down_for_heavy_loss() {
	expect_rate_under lose_every 3 1 "link_bps / 2"
}

# With no queue, a rare loss is probably not congestion.
test_provider_keeps_its_rate_under_light_loss() {
	expect_rate_under lose_every 100 "link_bps / 3" "link_bps * 101 / 100"
	expect_between "the losses" "$(model_counter naks)" 10 "1 << 62"
}

test_provider_calls_keep_their_minimum_interval() {
	local change_us turns

	steady_clock
	# One interval is shorter than a kernel tick, and one longer.
	for change_us in 500 10000; do
		plug 8 change_us=$change_us
		measure 0.4
		turns=$(($(result elapsed_ns) / (change_us * 1000)))
		expect_between "the calls" "$(result calls)" "turns / 2" $((turns + 1))
		expect_between "the shortest gap" "$(result shortest_gap_ns)" "change_us * 950" "change_us * 2000"
		expect_between "the reports" "$(result reports)" "4 * turns" "1 << 62"
		rmmod model_nic
	done
}

# The model warns of a late call, and one into a module that is gone would crash.
test_provider_calls_end_with_their_qp_and_device() {
	local round

	plug 2 firmware_us=5000
	for ((round = 0; round < 10; round++)); do
		sleep 0.01
		echo 0 >$model/qps
		echo 2 >$model/qps
	done
	echo 0 >$model/qps
	expect_between "the changes" "$(model_counter rate_changes)" 10 "1 << 62"
	measure 0.05
	expect "the calls" "$(result calls)" 0
	rmmod model_nic

	# The second QP's call is still to come.
	plug 2 change_us=300000
	rmmod model_nic
	[[ ! -e $sysfs/model0 ]]
	sleep 0.4
}

test_provider_retries_a_failed_call() {
	insmod "$POWERCC_KO" start_rate_bps=100k
	# The QPs are idle, so no report prompts the retry.
	plug 2 senders=0 failing=1
	measure 0.3
	limits_are 0 0
	expect_between "the calls" "$(result calls)" 3 100
	expect_between "the errors" "$(model_counter rate_errors)" "$(result calls)" "1 << 62"
	expect "the changes" "$(model_counter rate_changes)" 0

	echo 0 >$knobs/failing
	wait_until 60 limits_are 100000 100000
	expect "the changes" "$(model_counter rate_changes)" 2
}

test_provider_gets_the_settings_of_idle_qps() {
	local setting

	insmod "$POWERCC_KO" start_rate_bps=50M
	plug 3 senders=0
	wait_until 60 limits_are 50000000 50000000 50000000
	for setting in observe_only=1 enable=0; do
		powercc set model0 $setting
		wait_until 60 limits_are 0 0 0
		powercc set model0 "${setting%=*}=default"
		wait_until 60 limits_are 50000000 50000000 50000000
	done

	powercc set model0 --qp 1 cap=10M
	powercc set model0 --qp 2 exempt=1
	wait_until 60 limits_are 10000000 0 50000000
	powercc rule add model0 to=192.0.2.2 cap=20M
	echo 4 >$model/qps
	wait_until 60 limits_are 10000000 0 50000000 20000000
}

test_provider_gets_the_settings_of_busy_qps() {
	local setting

	steady_clock
	plug 2
	powercc set model0 --qp 1 cap=10M
	sleep 0.1
	measure 0.1
	expect_between "the capped share" "$(result share_bps | cut -d ' ' -f 1)" 9000000 10100000
	expect_between "the other" "$(result share_bps | cut -d ' ' -f 2)" "link_bps / 3" link_bps

	for setting in observe_only=1 enable=0; do
		powercc set model0 $setting
		wait_until 60 limits_are 0 0
		measure 0.05
		expect "the calls" "$(result calls)" 0
		expect_between "the drops" "$(result dropped)" 100 "1 << 62"
		powercc set model0 "${setting%=*}=default"
		powercc set model0 --qp 1 cap=default
		sleep 0.2
		measure 0.1
		expect_shared_link 2
	done
}

test_provider_is_known_to_the_command() {
	plug 2
	steady_clock
	sleep 0.1
	powercc flows --json model0 | tee flows.json
	expect "the flows" "$(jq -c '.flows | map([.qpn, .remote_qpn, .remote_address, .command, .paced])' flows.json)" \
		'[[1,1001,"192.0.2.2","model_nic",true],[2,1002,"192.0.2.2","model_nic",true]]'
	expect_between "the base RTT" "$(jq '.flows[0].base_rtt_ns' flows.json)" $rtt_ns "rtt_ns * 11 / 10"
	expect_between "the rate" "$(jq '.flows[0].rate_bps' flows.json)" "link_bps / 8" link_bps
	expect "the device" "$(powercc show --json model0 | jq -c '.devices[] | [.mode, .link_bps, .counters.flows_created]')" \
		"[\"paced\",$link_bps,2]"

	expect "the totals" "$(jq -c '[.flows[], .devices[] | .totals]' flows.json)" '[null,null,null]'
	expect_between "the device's median RTT" "$(jq '.devices[0].rtt_p50_ns' flows.json)" "rtt_ns * 3 / 4" "rtt_ns * 20"

	# What the RDMA core would show of a real NIC.
	mkdir -p class/infiniband/model0/ports/1
	echo "1: CA" >class/infiniband/model0/node_type
	SYSFS_PATH=. powercc doctor | tee doctor
	grep -q '^model0: paced: .*driver' doctor
}

test_provider_adds_qps_up_to_the_limit() {
	insmod "$POWERCC_KO" max_flows=65536
	plug 65536 senders=0 firmware_us=1000
	expect_failure 1 "No space left" tee $model/qps <<<65537
	expect "the QPs" "$(<$model/qps)" 65536
	expect "the last QP" "$(powercc flows --json model0 --qp 65536 | jq '.flows[0].remote_qpn')" 66536

	echo 65535 >$model/qps
	echo 65536 >$model/qps

	# A QP's removal does not wait for the others' calls.
	echo >$model/results
	echo 0 >$model/qps
	expect_between "the calls meanwhile" "$(result calls $model/results)" 0 10000
}

test_provider_holds_the_module() {
	plug 1
	expect_failure 1 "in use by: model_nic" rmmod powercc
	rmmod model_nic
	rmmod powercc
}

run_tests "$@"
