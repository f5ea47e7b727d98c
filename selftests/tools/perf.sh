#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The command line of powercc perf. What sends or listens is tested in the VM.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

perf() {
	timeout 20 "$top/build/selftests/powercc" perf "$@"
}

# usage: refuses MESSAGE OPTION...
refuses() {
	expect_failure 2 "$1" perf client "${@:2}" 127.0.0.1
	expect "the output" "$(<stdout)" ""
}

test_perf_help_and_manual_agree() {
	local command

	for command in client server; do
		perf --help | grep "^  $command "
		perf "$command" --help >help
		grep -A 1 '^Example' help | grep -q "powercc perf $command"
		grep -oP '^  \K--[a-z-]+' help >>options
	done
	diff <(sort -u options) <(grep -oP '^``\K--[a-z-]+' "$top/Documentation/perf.rst" | sort -u)
}

test_perf_usage_errors() {
	expect_failure 2 "usage: powercc perf COMMAND" perf
	expect_failure 2 "no command 'serve'" perf serve
	expect_failure 2 "takes one host" perf client
	expect_failure 2 "takes one host" perf client 127.0.0.1 127.0.0.1
	expect_failure 2 "takes only options" perf server --bind 127.0.0.1 extra
	expect_failure 2 "--max-memory: 'lots' is not a size" perf server --bind 127.0.0.1 --max-memory lots
	refuses "see 'powercc perf client --help'" --fast
	refuses "nothing to measure" --qps 0 --small-size 0
	refuses "raise --interval" --json --qps 1000 --duration 1000s --interval 10ms
}

test_perf_values_out_of_range() {
	refuses "--duration: '10' needs a unit" --duration 10
	refuses "--interval: 'often' is not a time" --interval often
	refuses "--size: '17M' is not between 1 and 16M" --size 17M
	refuses "--small-size: '5k' is not between 0 and 4K" --small-size 5k
	refuses "--depth: '0' is not between 1 and 1024" --depth 0
	refuses "--retries: '8' is not between 0 and 7" --retries 8
	refuses "--dscp: '64' is not between 0 and 63" --dscp 64
	refuses "--qp-timeout: '1us' is not between 8.192us and 30s" --qp-timeout 1us
	refuses "--gap: '1' needs a unit" --gap 1
	refuses "--peer-timeout: '1ms' is not between 100ms and 60s" --peer-timeout 1ms
	refuses "--port: '65536' is not between 1 and 65535" --port 65536
	refuses "--nap: '1s' is not between" --nap 1s
}

test_perf_bad_comparisons() {
	refuses "need --compare" --sender host2
	refuses "'-oProxyCommand=x' is not a host" --compare --sender -oProxyCommand=x
	refuses "need 2 ports" --compare --sender host2 --port 65535
	refuses "ends in .svg or .png" --compare --plot picture.gif
	expect_failure 2 "has two runs" perf server --bind 127.0.0.1 --senders 2 --once
}

test_perf_bad_schedules() {
	refuses "'' is not a whole number" --qps @1s
	refuses "'' is not a time" --qps 2@1s-
	refuses "'2' needs a unit" --qps 4@2-6s
	refuses "does not leave after it joins" --qps 4@2s-2s
	refuses "QP 1 does not fit in a run of 10s" --qps 1 --qps 1@10s
	refuses "QP 0 does not fit in a run of 1s" --qps 1@0-2s --duration 1s
	refuses "more than 1024 QPs" --qps 1000 --qps 25@1s
	refuses "too long" --qps "$(printf '%070d' 1)"
}

run_tests "$@"
