# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark of small messages beside bulk QPs."""

from cases import NO_MODULE
from perf import Report, Run, run_perf
from vm import TOP

_QPS = 10
_SECONDS = 4

# The idle link is first.
_CASES = [(0, NO_MODULE), (_QPS, "adaptive"), (_QPS, NO_MODULE)]


def _row(qps: int, profile: str, report: Report, idle: Report) -> str:
    ratio = report.p99_ms / idle.p99_ms
    return (f"{qps:3}  {profile:9}{report.goodput_mbps:8.1f}{report.median_ms:12.2f}"
            f"{report.p99_ms:9.2f}{report.p999_ms:9.2f}{ratio:12.2f}  {report.problem}").rstrip()


def latency_table(kernel: str) -> str:
    runs = [Run(f"{qps}-{profile}", profile, f"--qps {qps} --duration {_SECONDS}s")
            for qps, profile in _CASES]
    reports = run_perf(kernel, runs, TOP / "build/bench" / f"{kernel}-latency")
    return "\n".join(["QPs  profile    Mbit/s  median, ms      99%    99.9%  99% / idle",
                      *(_row(*case, report, reports[0]) for case, report in zip(_CASES, reports))])
