#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What the commands and the summary say of programs under "powercc run", and who may ask.
# selftests/verbs/watching.sh has what needs a kernel: stalls, pause frames, users and containers.

# The commands show all programs of the network namespace, so take one of our own where that is allowed.
if [[ ! -v in_own_namespace ]] && unshare --net --map-root-user true 2>/dev/null; then
	in_own_namespace=1 exec unshare --net --map-root-user "$0" "$@"
fi

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# The command under AddressSanitizer finds no library beside it, and only looks at programs.
PATH=$top/build/selftests:$PATH
readonly run=("$top/build/powercc" run --config "$top/Documentation/powercc.conf")
readonly device=mlx5_0
readonly client=(/usr/bin/python3 -BS "$top/selftests/tools/status_client.py")
readonly nic=("$top/tools/nic/run" --no-data --delay 5us --rate 10G --)
readonly stream=$top/build/verbs/plain/stream
# The path has 11 us, and the law adds its target. With no pacing, the queue has milliseconds.
readonly longest_rtt_ns=100000
export SYSFS_PATH=. OSM_CACHE_DIR=none
# A test may give "powercc run" more words.
settings=()

await() {
	timeout 60 sh -c "until $1; do sleep 0.02; done"
}

# usage: start_program [STREAM_OPTION...]
# It stays, and sends another round for each line on the descriptor $lines. Sets pid.
start_program() {
	rm -f lines figures
	mkfifo lines
	"${nic[@]}" "${run[@]}" "${settings[@]}" -- "$stream" -k -q 2 -r 1 -n 40 "$@" <lines >figures &
	pid=$!
	exec {lines}>lines
	await '[ -s figures ]'
}

own_flows() {
	powercc flows --json $device | jq -c ".flows | map(select(.pid == $pid)) | $1"
}

# usage: count DEVICE FILE=VALUE...
# Gives the device's first port these files in hw_counters/.
count() {
	local directory=class/infiniband/$1 file

	mkdir -p "$directory/ports/1/hw_counters"
	echo "1: CA" >"$directory/node_type"
	for file in "${@:2}"; do
		echo "${file#*=}" >"$directory/ports/1/hw_counters/${file%=*}"
	done
}

# usage: count_up DEVICE FILE...
# Each is higher whenever it is read.
count_up() {
	local file

	count "$1"
	for file in "${@:2}"; do
		file=class/infiniband/$1/ports/1/hw_counters/$file
		mkfifo "$file"
		/usr/bin/python3 -S -c 'import itertools, os, sys
for value in itertools.count(100, 7):
    with open(sys.argv[1], "w") as counter:
        os.mkfifo(sys.argv[1] + ".next")
        os.rename(sys.argv[1] + ".next", sys.argv[1])
        print(value, file=counter)' "$file" &
	done
}

test_sanitized_program_runs_and_keeps_its_options() {
	echo 'int main(int count) { return ((char *)__builtin_malloc(1))[count - 1] & 0; }' >plain.c
	echo 'const char *__asan_default_options(void) { return ""; }' | cat plain.c - >own.c
	gcc -fsanitize=address -o plain plain.c
	gcc -fsanitize=address -o own own.c
	export ASAN_OPTIONS=detect_leaks=0:exitcode=42

	"${run[@]}" -- sh -c './own; exit'
	"${run[@]}" -- env ASAN_OPTIONS=detect_leaks=0 ./plain
	echo 'int main(int count) { return ((char *)__builtin_malloc(1))[count]; }' |
		gcc -fsanitize=address -o faulty -x c -
	expect_failure 42 heap-buffer-overflow "${run[@]}" -- ./faulty
}

test_flows_and_metrics_carry_the_job() {
	SLURM_JOB_ID=4711 SLURM_PROCID=3 POD_NAME=$'a "b"\n' start_program

	expect "the labels" "$(own_flows '.[0] | [.slurm_job, .slurm_rank, .pod]')" '["4711","3","a \"b\"\n"]'
	powercc flows $device | grep -F 'slurm_job 4711 slurm_rank 3 pod a\x20"b"\x0a'
	powercc metrics --flows >all.prom
	grep '^powercc_flow_rtt_seconds{' all.prom | grep -F 'slurm_job="4711",slurm_rank="3",pod="a \"b\"\n"'
	grep '^powercc_process_stalls_total{.*slurm_job="4711"' all.prom
}

test_any_provider_is_not_inherited() {
	expect "the variable" "$("${run[@]}" --any-provider -- printenv POWERCC_ANY_PROVIDER)" 1
	expect_failure 1 "" "${run[@]}" --any-provider -- "${run[@]}" -- printenv POWERCC_ANY_PROVIDER
}

test_cut_immediate_is_refused_where_nccl_reads_the_length() {
	local cut=("${run[@]}" --cut-immediate -- true) name

	export HOME=$PWD
	for name in NCCL_IB_{RECEIVER_SIDE_MATCHING_SCHEME,RESILIENCY_PORT_FAILOVER,OOO_RQ}; do
		expect_failure 2 "wrong sizes, because of $name=1 in the environment" env "$name=0x1" "${cut[@]}"
		env "$name=0" "${cut[@]}"
		env "$name=1" "${run[@]}" -- true
	done
	NCCL_IB_RECEIVER_SIDE_MATCHING_SCHEME=-2 "${cut[@]}"

	printf '%s\n' '#NCCL_IB_OOO_RQ=0' NCCL_IB_OOO_RQ_SIZE=0 NCCL_IB_OOO_RQ=1 NCCL_IB_OOO_RQ=0 >settings
	expect_failure 2 "NCCL_IB_OOO_RQ=1 in settings" env NCCL_CONF_FILE=settings "${cut[@]}"
	for name in .nccl.conf .rccl.conf; do
		cp settings $name
		expect_failure 2 "in $PWD/$name" "${cut[@]}"
		NCCL_IB_OOO_RQ=0 "${cut[@]}"
		NCCL_CONF_FILE=/dev/null "${cut[@]}"
		rm $name
	done
}

# Each write to a datagram socket stays one message.
test_summary_comes_in_one_write() {
	/usr/bin/python3 -S -c 'import socket, subprocess, sys
ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=theirs, check=True)
sys.stdout.buffer.write(ours.recv(65536))' "${nic[@]}" "${run[@]}" --summary -- "$stream" -r 1 -n 40 >summary
	cat summary
	grep -E "^powercc: [a-z]+\[[0-9]+\]: $device: . QPs? paced: writes 40, " summary
	grep -E "$device: goodput 9\.[5-9][0-9]?Gbit/s for 3[3-5][.0-9]*ms, rtt p50 [1-9][0-9](\.[0-9])?us .*, limited by (rate|window) " summary
}

test_summary_ends_no_program_whose_reader_has_gone() {
	/usr/bin/python3 -S -c 'import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
subprocess.run(sys.argv[1:], stderr=writer, check=True)' "${run[@]}" --summary -- true
}

test_wrapper_says_nothing_paced_only_if_that_is_so() {
	local ending

	# With the second, the shell runs its last command in its own place.
	for ending in true /bin/true; do
		"${nic[@]}" "${run[@]}" --summary -- bash -c "\"\$@\"; $ending" - "$stream" -n 1 2>summary
		grep "$device: .* paced: writes" summary
		expect_no_match "nothing paced" summary
		"${run[@]}" --summary -- bash -c "/bin/true; $ending" 2>summary
		expect "the lines" "$(count_matches "nothing paced" summary) $(wc -l <summary)" "1 1"
	done
}

test_summary_file_has_a_line_for_each_process() {
	local rank ranks=()

	ln -s "$stream" $'a"\\\n'
	for rank in {1..8}; do
		"${nic[@]}" "${run[@]}" --summary-file 'on-%h.json' -- env -C / "$PWD/"$'a"\\\n' -r 1 -n "$rank" 2>>said &
		ranks+=($!)
	done
	for rank in "${ranks[@]}"; do
		wait "$rank"
	done
	expect "standard error" "$(<said)" ""
	expect "the lines" "$(jq -sc "map(select(.device == \"$device\").totals.writes) | sort" "on-$HOSTNAME.json")" \
		"[1,2,3,4,5,6,7,8]"
	expect "the names" "$(jq -r '"\(.host) \(.command)"' on-*.json | sort -u)" "$HOSTNAME a\"\\\\x0a"

	"${run[@]}" --summary-file none.json true
	expect "the line" "$(jq -c '[.device, .qps, .rtt_p50_ns]' none.json)" "[null,0,null]"
	expect_failure 1 "absent/file: No such file" "${run[@]}" --summary-file absent/file -- touch ran
	[[ ! -e ran ]]
	expect_failure 0 "cannot write to /dev/full" "${run[@]}" --summary-file /dev/full -- true
}

test_commands_show_the_programs_qps_without_the_module() {
	local pid lines qpn

	start_program
	qpn=$(own_flows '.[0].qpn')
	expect "the flows" "$(own_flows 'map([.pacer, .remote_address, .dscp, .totals.delivered_bytes])')" \
		'[["library","192.0.2.2",26,20971520],["library","192.0.2.2",26,20971520]]'
	expect_between "the RTT" "$(own_flows '.[0].rtt_p50_ns')" 11000 "$longest_rtt_ns"
	powercc flows | grep "^$device qp $qpn 192.0.2.1 -> 192.0.2.2 qp [0-9]* dscp 26 owner stream\[$pid\] library"
	powercc top --count 2 --interval 10ms $device >table
	expect "the rows" "$(count_matches "stream\[$pid\]" table)" 4

	powercc metrics --flows >metrics.prom
	"$top/build/prometheus/promtool" check metrics <metrics.prom
	grep -F "powercc_process_delivered_bytes_total{device=\"$device\",pid=\"$pid\",command=\"stream\"} 41943040" metrics.prom
	grep "^powercc_flow_rtt_seconds{device=\"$device\",qpn=\"$qpn\"" metrics.prom

	count $device
	powercc doctor --interval 10ms >report
	grep "^$device: paced: only the programs under 'powercc run'" report
	grep "^    stream\[$pid\]: . QPs paced: writes 40" report
}

test_commands_name_uncut_messages() {
	local pid lines

	start_program -o 2
	expect "the flows" "$(own_flows 'map([.uncut_requests, .uncut_bytes])')" '[[20,20971520],[20,20971520]]'
	powercc flows | grep -F "$device: stream[$pid]: 40 uncut messages: 41943040 bytes"
	powercc top --count 1 $device >table
	grep "^$device: programs 1, .* uncut 40," table
	expect "the rows" "$(count_matches "stream\[$pid\] .* uncut 1M " table)" 2
	powercc metrics | grep "^powercc_process_uncut_bytes_total{device=\"$device\",pid=\"$pid\",.*} 41943040$"

	count $device
	expect "the findings" "$(powercc doctor --json --interval 10ms | jq -c '.devices[0].findings | map([.name, .qpns])')" \
		"[[\"uncut_messages\",$(own_flows 'map(.qpn)')]]"
}

test_commands_name_unpaced_qps() {
	local pid lines

	MLX5_SINGLE_THREADED=1 start_program
	powercc flows | grep "^$device: stream\[$pid\]: . QPs not paced: the program has turned"
	powercc top --count 1 | grep "^$device: programs 1, .* QPs not paced . single_threaded$"
	count $device
	expect_failure 1 "" powercc doctor --interval 10ms
	grep "^    unpaced_qps: .*: . single_threaded$" stdout
}

test_set_changes_a_programs_qp() {
	local pid lines qpn

	start_program
	qpn=$(own_flows '.[0].qpn')
	powercc set $device --qp "$qpn" cap=1G
	echo >&"$lines"
	# shellcheck disable=SC2016
	await '[ $(wc -l <figures) = 2 ]'
	expect "the settings" "$(own_flows 'map(.settings)')" '[{"cap_bps":1000000000},{}]'
	expect_between "the rate of both" "$(tail -n 1 figures | jq .mbps)" 1900 2400
}

# A new law has no RTT until its QP sends again, and a QP that joins a law has that law's.
test_qps_share_a_law_only_at_one_weight() {
	local pid lines qpns measured='map([.settings.weight, .base_rtt_ns != null])'

	start_program
	read -ra qpns < <(own_flows '.[].qpn' | xargs)
	powercc set $device --qp "${qpns[0]}" weight=4
	expect "the flows apart" "$(own_flows "$measured")" '[[4,false],[null,true]]'
	echo >&"$lines"
	# shellcheck disable=SC2016
	await '[ $(wc -l <figures) = 2 ]'
	powercc set $device --qp "${qpns[1]}" weight=4
	expect "the flows together" "$(own_flows "$measured")" '[[4,true],[4,true]]'
	expect_failure 0 "weight has no effect under the profile original" \
		powercc set $device --qp "${qpns[1]}" profile=original
}

test_jobs_weight_replaces_that_of_a_rule() {
	local pid lines settings=(--config rules.conf)

	echo 'rule { dscp = 26 weight = 2 }' >rules.conf
	start_program
	expect "the rule's weights" "$(own_flows 'map(.settings.weight)')" '[2,2]'
	settings+=(weight=8)
	start_program
	expect "the job's weights" "$(own_flows 'map(.settings.weight)')" '[8,8]'
}

# The names are those of the kernel's drivers, and for ionic of its firmware.
test_port_counters_have_the_same_names_for_each_driver() {
	count a local_ack_timeout_err=1 packet_seq_err=2 roce_adp_retrans=3 rnr_nak_retry_err=4 rp_cnp_handled=5 np_cnp_sent=6
	count b to_retransmits=1 seq_err_naks_rcvd=2 rnr_naks_rcvd=4 rx_cnp_pkts=5 tx_cnp_pkts=6
	count c RTO=1 'Nak Sequence Error=2' RetransSegs=3 'RNR received=4' cnpHandled=5 cnpSent=6
	count d tx_rdma_ack_timeout=1 req_rx_pkt_seq_err=2 tx_rdma_retx_pkts=3 req_rx_rnr_retry_err=4 rx_rdma_cnp_pkts=5 tx_rdma_cnp_pkts=6
	count e rcvd_seq_err=2 completer_retry_err=3 rcvd_rnr_err=4
	count f 'packet_seq_err=N/A (no PMA)'
	count g
	mkdir -p class/infiniband/g/ports/2/counters
	echo InfiniBand >class/infiniband/g/ports/2/link_layer
	echo 7 >class/infiniband/g/ports/2/counters/port_xmit_wait

	expect_failure 1 "" powercc doctor --interval 10ms
	grep "so far" stdout >lines
	diff lines - <<-'EOF'
		    port 1 so far: timeouts 1, naks 2, retransmissions 3, rnr_naks 4, cnps_received 5, cnps_sent 6
		    port 1 so far: timeouts 1, naks 2, rnr_naks 4, cnps_received 5, cnps_sent 6
		    port 1 so far: timeouts 1, naks 2, retransmissions 3, rnr_naks 4, cnps_received 5, cnps_sent 6
		    port 1 so far: timeouts 1, naks 2, retransmissions 3, rnr_naks 4, cnps_received 5, cnps_sent 6
		    port 1 so far: naks 2, retransmissions 3, rnr_naks 4
		    port 2 so far: xmit_wait 7
	EOF
	powercc metrics >metrics.prom
	"$top/build/prometheus/promtool" check metrics <metrics.prom
	grep -Fx 'powercc_port_xmit_wait_total{device="g",port="2"} 7' metrics.prom
	expect "the ports with timeouts" "$(count_matches '^powercc_port_timeouts_total{' metrics.prom)" 4
}

test_commands_show_what_the_port_counts_beside_a_program() {
	local pid lines

	start_program
	count $device rnr_nak_retry_err=3
	count_up $device local_ack_timeout_err rp_cnp_handled
	powercc flows | grep -x "$device: port 1 so far: timeouts 100, rnr_naks 3, cnps_received 100"
	powercc top --count 2 --interval 10ms $device | tee table
	grep -x "$device: port 1: timeouts 7, rnr_naks 0, cnps_received 7" table
	expect "the RETX column" "$(awk -v owner="[$pid]" 'index($3, owner) { print $5 }' table | xargs)" "- - - -"
	powercc top --json --count 2 --interval 10ms $device >updates
	expect "the intervals" "$(jq -c '.ports[0].interval | [.timeouts, .naks]' updates | xargs)" "[null,null] [7,null]"

	powercc doctor --json --interval 10ms >report
	expect "the findings" "$(jq -r '.devices[0].findings[] | "\(.name) \(.reason / ": " | .[1])"' report | xargs)" \
		"port_retransmits port 1 timeouts 7 port_congested port 1 cnps_received 7"
}

test_alerts_and_dashboard_name_only_metrics_of_programs_and_ports_that_exist() {
	local pid lines

	start_program
	count $device packet_seq_err=0
	powercc metrics | grep -oP '^# TYPE \K\w+' | sort >printed
	grep -ohP '\bpowercc_(process|port)\w+' "$top"/dist/powercc-{alerts.yml,dashboard.json} | sort -u >named
	expect_between "the metrics named" "$(wc -l <named)" 15 100
	expect "those that are not printed" "$(comm -13 printed named | xargs)" ""
}

test_request_needs_a_file_that_the_program_owns() {
	local pid lines

	start_program
	expect "the reply" "$("${client[@]}" ask "$pid" "$pid")" "OK shown"
	expect "the reply to another's file" "$("${client[@]}" ask "$pid" $$)" "EPERM empty"
	expect "the reply to no file" "$("${client[@]}" ask "$pid" none)" "EPERM empty"
}

test_reply_may_be_longer_than_the_sockets_buffer() {
	local pid lines

	start_program -q 600 -n 600 -d 1 -s 64
	expect "the flows" "$(own_flows 'map(.qpn) | unique | length')" 600
}

# If the program waited even a second for each, the command would give up, and so would the last wait.
test_silent_clients_delay_nobody() {
	local pid lines

	start_program
	"${client[@]}" silent "$pid" 100 >connected {lines}>&- &
	await '[ -s connected ]'
	expect "the flows" "$(own_flows length)" 2
	exec {lines}>&-
	timeout 60 tail --pid "$pid" -s 0.02 -f /dev/null
	wait "$pid"
}

# The warning tells them from programs for which the command has waited in vain.
test_stopped_programs_are_left_out_at_once() {
	local pid lines stopped=() count

	for count in {1..8}; do
		start_program -n 2
		kill -STOP "$pid"
		stopped+=("$pid")
	done
	start_program
	expect "the flows" "$(own_flows length 2>warnings)" 2
	for pid in "${stopped[@]}"; do
		grep "the QPs of process $pid are left out: it is stopped" warnings
	done
	powercc metrics >metrics.prom
	grep -Fx "powercc_processes_left_out{reason=\"no_answer\"} $count" metrics.prom
}

run_tests "$@"
