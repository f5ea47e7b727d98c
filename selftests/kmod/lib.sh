# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# For the suites that run inside the VM. rxe1 sends and rxe0 receives.

if [[ ! -e /run/job/settings ]]; then
	echo "$0: this runs only inside the VM; use make check" >&2
	exit 1
fi

# shellcheck source=selftests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
# shellcheck source=tools/vm/guest-lib.sh
source "$top/tools/vm/guest-lib.sh"

readonly sysfs=/sys/kernel/powercc tracing=/sys/kernel/tracing

# Pacing is disabled on the receiver, as if it were another host that lacks the module.
load() {
	insmod "$POWERCC_KO" "$@"
	echo 0 >$sysfs/rxe0/enable
}

# For READs by rxe0, whose responses pass the bottleneck.
load_on_reader() {
	insmod "$POWERCC_KO"
	echo 0 >$sysfs/rxe1/enable
}

# usage: reader XFER_ARGUMENT...
reader() {
	xfer -F 10.0.0.2 -T 10.0.1.2 -o read "$@"
}

# rmmod fails while a netlink dump is under way, so it is retried.
unload() {
	wait_until 60 rmmod powercc
}

# Of rxe1, unless $device names another.
counter() {
	cat "$sysfs/${device:-rxe1}/counters/$1"
}

# usage: counts NAME LEAST
counts() {
	local counted

	counted=$(counter "$1") && ((counted >= $2))
}

no_flows_left() {
	local removed created

	removed=$(counter flows_removed) && created=$(counter flows_created) && ((removed == created))
}

# usage: expect_counter NAME LOW [HIGH]
expect_counter() {
	expect_between "$1" "$(counter "$1")" "$2" "${3:-1 << 62}"
}

# usage: bottleneck packets|drops|overlimits
bottleneck() {
	tc -n router -s -json qdisc show dev port0 root | grep -oP "\"$1\":\\K[0-9]+" | sed -n 1p
}

# With no control, these loads lose from half of their packets to nine in ten.
expect_most_to_pass() {
	expect_between "the bottleneck's drops" "$(bottleneck drops)" 0 "$(bottleneck packets) / 3"
}

# usage: run_load module|library LINK KIND ARGUMENT...
# One of the benchmarks' loads, in which no QP may fail. $jitter may hold the arguments of
# "net jitter". Leaves its JSON in the file "figures".
run_load() {
	"$top/tools/bench/load-run" "$1" "$2" "${jitter:-}" "${@:3}" >figures
	expect_figures '(.failed_qps // 0) == 0'
}

# usage: expect_figures JQ_CONDITION
# It may use "mbps".
expect_figures() {
	jq -e "def mbps: .bytes * 8e3 / .time_ns; $1" figures >/dev/null || fail "not $1: $(<figures)"
}

# usage: writer_start HOST [LAUNCHER...]
# Starts a QP that writes until the file "stop" exists, and logs its messages in "writtenHOST".
# They have immediate data, which the library cannot cut, so each is one packet.
writer_start() {
	"${@:2}" xfer -F "10.0.$1.2" -o write -s 1000 -D 64 -t 18 -g "written$1" -u stop 1024 >/dev/null &
	wait_until 60 test -s "written$1"
}

# usage: expect_host_1_to_outweigh_host_2
# Their writers have the weights 8 and 1. With equal weights, they get about the same. The path must
# hold enough packets for a ninth of them to be more than one.
expect_host_1_to_outweigh_host_2() {
	local heavy light

	steady_clock
	sleep 2
	heavy=$(wc -l <written1) light=$(wc -l <written2)
	sleep 2
	heavy=$(($(wc -l <written1) - heavy)) light=$(($(wc -l <written2) - light))
	touch stop
	expect_between "host 2's messages, beside $heavy of host 1," $light 1 "heavy / 2"
}

trace_start() {
	: >$tracing/trace
	echo 1 >$tracing/events/powercc/powercc_rate/enable
}

# One field of every rate update, oldest first.
traced() {
	grep -oP " $1=\\K[0-9]+" $tracing/trace
}

median() {
	sort -n | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

# usage: wire_rate XFER_ARGUMENT...
# In bit/s, for SENDs of whole packets: $mtu bytes of payload take $headers more.
wire_rate() {
	local mtu=${mtu:-1024} headers=${headers:-58} result bytes nanoseconds

	result=$(xfer -m "$mtu" "$@")
	read -r bytes nanoseconds <<<"$result"
	echo $((bytes * (mtu + headers) * 8 * 1000000 / (mtu * nanoseconds / 1000)))
}

# usage: flows JQ_FILTER
# Of the array of the flows of rxe1, or of $device.
flows() {
	powercc flows --json "${device:-rxe1}" | jq -cr ".flows | $1"
}

# usage: bulk_start [XFER_ARGUMENT...]
# Starts one more QP that sends until the file "stop" exists. Sets qpn and bulk_pid.
bulk_start() {
	local paired

	paired=$(counter flows_paired)
	xfer -s 1000 -u stop "${@:-65536}" >/dev/null &
	# shellcheck disable=SC2034
	bulk_pid=$!
	wait_until 60 counts flows_paired $((paired + 1))
	# shellcheck disable=SC2034
	qpn=$(flows 'map(.qpn) | max')
}

# Until the test ends, time is counted in instructions even while nothing runs. Otherwise a delay on
# the machine that runs the VM makes timers late, and QPs time out. Time then passes several times
# faster than real time, also while the guest waits for a file.
steady_clock() {
	[[ ! -v spinner ]] || return 0
	spin &
	spinner=$!
}

# For programs that read many files.
real_clock() {
	kill "$spinner"
	unset spinner
}

unprivileged() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

check_wire() {
	PYTHONPATH=$top/tools/bench python3 -S "$top/selftests/kmod/check_wire.py" "$1"
}

# usage: forge KIND QPN
forge() {
	ip netns exec router python3 -S "$top/selftests/kmod/forge.py" "$@"
}

# usage: afterwards COMMAND...
# Runs it when the test has ended, passed or not, and before those named earlier.
afterwards() {
	echo "${*@Q}" >>/run/afterwards
}

# usage: firewall HOOK STATEMENT...
# For the packets of rxe1.
firewall() {
	afterwards nft flush ruleset
	nft -f - <<-EOF
		flush ruleset
		table inet test {
			chain roce {
				type filter hook $1 priority 0
				oifname host1 udp dport 4791 ${*:2}
			}
		}
	EOF
}

firewall_count() {
	nft list ruleset | grep -oP 'counter packets \K[0-9]+'
}

# usage: router_rule RULE...
# For the RoCE packets that the router forwards.
router_rule() {
	afterwards ip netns exec router nft flush ruleset
	ip netns exec router nft -f - <<-EOF
		table inet test {
			chain roce {
				type filter hook forward priority 0
				udp dport 4791 $*
			}
		}
	EOF
}

renew_device() {
	rdma link delete "rxe$1"
	rdma link add "rxe$1" type rxe netdev "host$1"
}

# usage: incast_start QPS [TIMEOUT]
# Starts perftest's incast, and returns when every QP is being paced.
incast_start() {
	perftest_start 1 perftest ib_write_bw -s 65536 -t 4 -u "${2:-14}" -q "$1" -D 600
	wait_until 60 counts flows_paired "$1"
}

# What the guest's kernel logs after a scheduling delay on the machine that runs the VM.
readonly delay_warnings='hrtimer: interrupt took|clocksource|TSC|tsc: |sched_clock|RT throttling|DL replenish lagged|hogged CPU|NOHZ tick-stop'

# usage: forgive PATTERN
# Empties the kernel's log, and fails if it has a warning or worse that does not match. A count of
# suppressed messages can come a test late, and the first ten of them have been judged already.
forgive() {
	dmesg --read-clear --level emerg,alert,crit,err,warn | expect_no_match -Ev "taint|callbacks suppressed|$delay_warnings${1:+|$1}"
}

after_test() {
	local status=0

	if [[ -d $sysfs ]]; then
		grep -r . $sysfs/rxe1/counters | sed 's|.*/||' | xargs
		rmmod powercc || status=1
	fi
	if [[ -e /run/afterwards ]]; then
		tac /run/afterwards | bash -e || status=1
		rm /run/afterwards
	fi
	net link 50mbit 2ms 64kb
	# The RDMA core asks about a netdev that a test has deleted.
	forgive "ib_query_port failed" || status=1
	return $status
}

# So that they do not wait for a page of their code in mid-transfer.
cat "$top"/build/{powercc,xfer} >/dev/null
dmesg --clear
