# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs of powercc perf in the VM, on the reference link with a deep buffer."""

import json
import shlex
from dataclasses import dataclass, replace
from math import nan
from pathlib import Path

from cases import REFERENCE, Scenario, module_parameters
from vm import TOP, Job, run_jobs

DEEP = Scenario("latency", replace(REFERENCE.link, buffer_kb=1024))

# Soft-RoCE retries for ever with 7, which perftest uses. With fewer, QPs fail without the module.
_RETRIES = "--retries 7"


@dataclass(frozen=True)
class Run:
    name: str
    profile: str
    options: str

    def command(self) -> str:
        return shlex.join([str(TOP / "tools/bench/perf-run"), self.name, DEEP.link.arguments(),
                           f"{_RETRIES} {self.options}",
                           *module_parameters(self.profile, DEEP.link)])


@dataclass(frozen=True)
class Report:
    """What was not measured is nan."""
    goodput_mbps: float
    median_ms: float
    p99_ms: float
    p999_ms: float
    problem: str


def read_report(path: Path) -> Report:
    report = json.loads(path.read_text())
    latency = report["latency"] or {}
    return Report(
        goodput_mbps=report["goodput_bps"] / 1e6,
        median_ms=latency.get("p50_ns", nan) / 1e6,
        p99_ms=latency.get("p99_ns", nan) / 1e6,
        p999_ms=latency.get("p999_ns", nan) / 1e6,
        problem=report["error"] or ("did not finish" if report["interrupted"] else ""))


def run_perf(kernel: str, runs: list[Run], out: Path) -> list[Report]:
    run_jobs(kernel, [Job(run.name, run.command()) for run in runs], out)
    return [read_report(out / f"{run.name}.json") for run in runs]
