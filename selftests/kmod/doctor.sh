#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What "powercc doctor" finds in live traffic, and the services that QPs are for.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tools/vm/guest-storage.sh
source "$top/tools/vm/guest-storage.sh"

# The status is 1 because rxe0 is disabled. Leaves rxe1's findings in the file "findings".
examine() {
	steady_clock
	expect_failure 1 "" powercc doctor --json --interval 500ms
	jq '.devices[] | select(.name == "rxe1").findings' stdout | tee findings
}

# usage: expect_findings NAME...
expect_findings() {
	examine
	expect "the findings" "$(jq -r '.[].name' findings | xargs)" "$*"
}

# usage: expect_among_findings NAME QPNS
expect_among_findings() {
	expect "the QPs of $1" "$(jq -c ".[] | select(.name == \"$1\").qpns" findings)" "$2"
}

test_doctor_finds_nothing_in_healthy_traffic() {
	net link 10mbit 2ms 64kb
	load
	steady_clock
	expect_findings
	bulk_start -o write 65536
	bulk_start -o read -k 1 4096
	sleep 1.5
	expect_findings
}

test_doctor_finds_a_cap_and_a_low_line_rate() {
	local other

	load line_rate_bps=2M
	bulk_start
	other=$qpn
	bulk_start
	powercc set rxe1 --qp "$qpn" cap=1M
	expect_findings at_cap at_line_rate
	expect_among_findings at_cap "[$qpn]"
	expect_among_findings at_line_rate "[$other]"

	# Findings do not change the exit status.
	powercc set rxe0 enable=1
	powercc doctor --interval 300ms >text
	grep -A 1 -x "    at_cap: held at the QP's cap_bps: qp $qpn xfer\[$bulk_pid\] to 10.0.0.2" text |
		grep '^        what to do: raise the cap'
}

test_doctor_finds_large_reads_that_stay_whole() {
	load
	powercc rule add rxe1 cap=5M
	bulk_start -o read 32768
	bulk_start -o write -r 0 -t 20 32768
	bulk_start -o read -r 0 -t 20 32768
	examine
	expect_among_findings whole_reads "[$qpn]"
	grep 'a timeout and retries' findings
}

test_doctor_finds_traffic_that_is_not_paced() {
	net link 10mbit 2ms 32kb
	xfer -s 1000 -t 12 -u stop 65536 >/dev/null &
	wait_until 60 grep -qv '^0$' /sys/class/infiniband/rxe1/ports/1/hw_counters/sent_pkts
	expect_findings untracked_traffic
	load enable=0
	expect_findings untracked_traffic
	expect "the idle device's findings" "$(jq -c '.devices[2].findings' stdout)" "[]"

	powercc set rxe1 enable=1 observe_only=1
	wait_until 60 counts flows_paired 1
	qpn=$(flows '.[0].qpn')
	expect_findings observed_traffic retransmission
	expect_among_findings retransmission "[$qpn]"

	powercc set rxe1 --qp "$qpn" exempt=1
	powercc set rxe1 observe_only=0
	expect_findings retransmission exempt_loss
}

test_doctor_finds_a_lossy_path() {
	net link 10mbit 2ms 64kb 3%
	load
	bulk_start -t 12 65536
	examine
	expect_among_findings retransmission "[$qpn]"
	grep 'bad link' findings
}

# A published profile yields to the queue for good. adaptive soon takes it for part of the path.
test_doctor_finds_a_standing_queue_and_the_minimum_rate() {
	net link 5mbit 2ms 256kb
	load profile=original line_rate_bps=5M min_rate_bps=1M beta_bps=50k
	bulk_start -t 18 65536
	sleep 0.5
	powercc set rxe2 enable=0
	xfer -F 10.0.2.2 -s 1000 -t 18 -u stop 65536 >/dev/null &
	sleep 2
	powercc flows
	examine
	expect_among_findings standing_queue "[$qpn]"
	expect_among_findings at_min_rate "[$qpn]"
}

test_doctor_finds_a_peer_that_does_not_answer() {
	load line_rate_bps=5M
	bulk_start -t 20 65536
	net link 50mbit 2ms 64kb 100%
	sleep 0.1
	examine
	expect_among_findings no_progress "[$qpn]"
}

test_doctor_finds_a_receiver_that_is_not_ready() {
	load
	bulk_start -l 1024
	examine
	expect_among_findings receiver_not_ready "[]"
}

test_doctor_finds_a_qdisc_that_overflows() {
	tc qdisc add dev host1 root tbf rate 5mbit burst 2kb limit 3kb
	afterwards tc qdisc del dev host1 root
	load line_rate_bps=20M min_rate_bps=20M
	bulk_start -t 12 65536
	examine
	expect_among_findings transmit_errors "[]"
}

# usage: services DEVICE
services() {
	device=$1 flows 'map([.service_port, .ulp]) | unique'
}

test_storage_qps_show_their_service() {
	local monitor protocol

	insmod "$POWERCC_KO"
	storage_start nvme
	storage_start nfs
	afterwards bash -c "source $top/tools/vm/guest-storage.sh; nvme_disconnect; nfs_disconnect"
	# The monitor finds one connection there, and sees the other come.
	storage_connect nfs 1 0
	powercc monitor --json rxe1 >events &
	monitor=$!
	wait_until 60 grep -q poll /proc/$monitor/wchan
	storage_connect nvme 1 0
	dd if=/dev/zero of="$disk" bs=128K count=4 oflag=direct
	bulk_start 1

	expect "the client's QPs" "$(services rxe1)" '[[null,null],[4420,"nvme_rdma"],[20049,"rpcrdma"]]'
	expect "the server's QPs" "$(services rxe0)" '[[4420,"nvmet_rdma"],[20049,"rpcrdma"]]'
	unprivileged powercc flows rxe0 >text
	grep -A 5 'owner \[nvmet_rdma\] service 4420$' text | grep -E '^ +requests read 4 x 128K'
	powercc top --count 1 rxe0 | grep -E '\[nvmet_rdma\] .* read 128K .* 4420 10\.0\.1\.2 '
	powercc metrics --flows | grep -E '^powercc_flow_service_info\{device="rxe1",.*,port="20049",ulp="rpcrdma"\} 1$'

	powercc set rxe1 --service 4420 cap=7M
	expect "the caps" "$(flows 'map([.service_port, .settings.cap_bps]) | unique')" \
		'[[null,null],[4420,7000000],[20049,null]]'
	expect_failure 1 "rxe1: no QP has the service port 4421" powercc set rxe1 --service 4421 cap=7M

	touch stop
	wait "$bulk_pid"
	for protocol in nvme nfs; do
		"${protocol}_disconnect"
	done
	wait_until 60 no_flows_left
	kill $monitor
	wait $monitor
	expect "the services of the removed flows" \
		"$(jq -sc 'map(select(.event == "flow_removed").flow.service_port) | unique' events)" '[null,4420,20049]'
	forgive 'nvme|NFSD|nfsd'
}

# This port is among those that clients get, so only the listener tells which end serves.
test_program_on_rdma_cm_shows_its_service() {
	insmod "$POWERCC_KO" line_rate_bps=2M
	rping -s -P -a 10.0.0.2 -p 60999 &
	wait_until 60 bash -c 'rdma resource show cm_id | grep -q LISTEN'
	rping -c -I 10.0.1.2 -a 10.0.0.2 -p 60999 &
	wait_until 60 counts flows_paired 1
	device=rxe0 wait_until 60 counts flows_paired 1
	expect "the client's QP" "$(services rxe1)" '[[60999,null]]'
	expect "the server's QP" "$(services rxe0)" '[[60999,null]]'

	# The end that goes first takes its memory from under the other's requests.
	jobs -p | xargs kill
	wait
	forgive 'non-flush error status'
}

run_tests "$@"
