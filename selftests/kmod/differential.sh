#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Random transfers under random faults. With the module no byte may be wrong, and no QP may fail or
# stall unless it does so in the same run without the module.
#
# A seed fixes the QPs, their messages and the kinds of fault, but not which packets those strike.
# After the glob, two more arguments give the first and the last seed to run in place of the usual.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly first_seed=${2:-1} last_seed=${3:-24}

# usage: pick VARIABLE CHOICE...
# Not in a subshell, which would leave RANDOM as it was.
pick() {
	local choices=("${@:2}")

	printf -v "$1" %s "${choices[RANDOM % ${#choices[@]}]}"
}

# Sets link, netem, full_hosts, host_queue and reloads. Sets lossy if a QP needs retries to live.
draw_faults() {
	local rate delay buffer loss duplicate reorder

	pick rate 20mbit 50mbit 1gbit
	pick delay 200us 2ms 5ms
	pick duplicate '' '' 'duplicate 2%'
	pick reloads false false true
	pick lossy false true true true
	buffer=8mb host_queue=20kb loss='' reorder=''
	pick full_hosts '' '' 0 1 '0 1'
	if $lossy; then
		pick buffer 32kb 64kb 8mb
		pick host_queue 20kb 20kb 8mb
		pick loss '' 'loss 0.5%' 'loss 2%' 'corrupt 1%'
		pick reorder '' '' 'reorder 2%'
	elif [[ $full_hosts ]]; then
		# A QP that sends from there loses nothing. One that is answered from there would.
		full_hosts=1
	fi
	# While the module is away, a full qdisc meets rxe's own faults.
	[[ $reloads == false ]] || full_hosts=''
	link=("$rate" "$delay" "$buffer") netem="delay $delay $loss $duplicate $reorder"
}

# Adds the arguments of an xfer to qps.
draw_qp() {
	local ends both operation mtu timeout retries rnr_retries depth reads memory sizes=() size i

	pick ends '-F 10.0.1.2 -T 10.0.0.2' '-F 10.0.0.2 -T 10.0.1.2'
	pick both '' '' -b
	ends+=" $both"
	[[ $lossy == true || ! $full_hosts ]] || ends='-F 10.0.1.2 -T 10.0.0.2'
	pick operation read read random random mixed write
	pick mtu 256 1024 1024
	pick timeout 12 13 14 14 16
	pick retries 5 6 7
	pick rnr_retries 0 7
	# rxe's responder answers a READ with an RNR NAK if its own qdisc refuses the data.
	[[ $lossy == false || ! $full_hosts ]] || rnr_retries=7
	# Unpaced traffic uses up a short timeout by chance, in either run.
	[[ $reloads == false && ${link[2]} != 8mb && $host_queue != 8mb ]] || retries=7
	if [[ $lossy == false ]]; then
		pick timeout 0 19 22
		pick retries 0 1 7
	fi
	pick depth 1 2 8 32
	pick reads 1 2 5 16 100 128
	# The responder may remember less than the reader's limit, if the program stays within that.
	pick memory "$reads" $((depth < reads ? depth : reads))
	for ((i = 0; i < 5; i++)); do
		pick size $((1 + RANDOM % 100)) $((mtu * (1 + RANDOM % 40) + RANDOM % 3 - 1)) \
			$((1 + RANDOM * 2)) $((1 + RANDOM * mtu / 128))
		sizes+=("$size")
	done
	# rxe's own faults again: a stale ACK amid a READ, and a repeat after a request of no bytes.
	[[ $reloads == false || $operation == write ]] || operation='read'
	[[ $operation != write ]] || sizes+=(0)
	qps+=("$ends -o $operation -m $mtu -t $timeout -r $retries -R $rnr_retries -D $depth -k $reads
		-K $memory -p $((0x1000000 - RANDOM % 2000)) -n 16 -s 1000 ${sizes[*]}")
}

faults_start() {
	local host

	net link "${link[@]}"
	tc -n router -batch - <<-EOF
		qdisc replace dev port1 root handle 9: pfifo
		qdisc replace dev port1 root handle 1: netem limit 100000 $netem
		qdisc add dev port0 parent 1: handle 2: netem limit 100000 ${netem/${link[1]}/100us}
		qdisc add dev port0 parent 2: bfifo limit ${link[2]}
	EOF
	for host in $full_hosts; do
		tc qdisc replace dev "host$host" root tbf rate 15mbit burst 3000 limit "$host_queue"
	done
}

faults_stop() {
	local host

	for host in $full_hosts; do
		tc qdisc del dev "host$host" root
	done
	tc -n router qdisc del dev port1 root
}

reload_until_done() {
	until [[ -e finished ]]; do
		sleep "0.$((RANDOM % 2))$((RANDOM % 10))"
		rmmod powercc
		insmod "$POWERCC_KO"
	done
}

# usage: run_qps none|module
# Leaves each QP's error, if it had one, in the file none.N or module.N.
run_qps() {
	local number pids=() reloader=''

	rm -f finished
	faults_start
	[[ $1 == none ]] || insmod "$POWERCC_KO"
	if [[ $1 == module && $reloads == true ]]; then
		reload_until_done &
		reloader=$!
	fi
	for number in "${!qps[@]}"; do
		# shellcheck disable=SC2086
		xfer ${qps[number]} >/dev/null 2>"$1.$number" &
		pids+=($!)
	done
	for number in "${!pids[@]}"; do
		wait "${pids[number]}" || echo "status $?" >>"$1.$number"
	done
	touch finished
	[[ ! $reloader ]] || wait "$reloader"
	if [[ $1 == module ]]; then
		cut_reads=$((cut_reads + $(counter reads_cut) + $(device=rxe0 counter reads_cut)))
		rmmod powercc
	fi
	faults_stop
}

# Without the module rxe may warn, which must not end the VM's run.
run_without_module() {
	sysctl -q kernel.panic_on_warn=0
	dmesg --console-level 1
	run_qps none
	dmesg --clear
	dmesg --console-level 5
	sysctl -q kernel.panic_on_warn=1
	echo 1 >/sys/kernel/debug/clear_warn_once
}

run_seed() {
	local link netem full_hosts host_queue reloads lossy qps=() count number

	RANDOM=$1
	draw_faults
	pick count 1 2 3
	while ((${#qps[@]} < count)); do
		draw_qp
	done
	echo "seed $1: link ${link[*]}; $netem; full qdiscs: ${full_hosts:-none}; reloads: $reloads"

	rm -f module.* none.*
	run_qps module
	forgive 'non-flush error status|Failed sending'
	for number in "${!qps[@]}"; do
		[[ -s module.$number ]] || continue
		echo "xfer ${qps[number]}: $(<"module.$number")" | xargs
		expect_no_match -E 'differs|bytes, not|immediate data|fetched|out of order' "module.$number"
		# The faults strike other packets each time, so rxe's own failure may need a few runs.
		for _ in 1 2 3; do
			[[ -s none.$number ]] || run_without_module
		done
		[[ -s none.$number ]] || fail "seed $1: that QP lives without the module"
		excused=$((excused + 1))
	done
}

test_random_transfers_fare_no_worse_than_without_the_module() {
	local seed seeds=$((last_seed - first_seed + 1)) cut_reads=0 excused=0

	# Packets that wait for ARP reach a qdisc together, and nobody learns of their loss.
	xfer -s 1000 1
	steady_clock
	for ((seed = first_seed; seed <= last_seed; seed++)); do
		run_seed $seed
	done
	echo "$seeds seeds: $cut_reads READs cut, $excused QPs failed in both runs" >/run/out/differential.log
	expect_between "the READs that were cut" $cut_reads "seeds - 1" "1 << 62"
	expect_between "the QPs that failed in both runs" $excused 0 "1 + seeds / 20"
}

run_tests "$@"
