# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The incasts that the benchmark and the demo run, and the running of them in the VM."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from capture import OVERHEAD_BYTES
from measure import LOCKED_UP, Result, measure
from vm import TOP, Job, run_jobs

NO_MODULE = "none"
LIBRARY = "library"
MTU = 1024


@dataclass(frozen=True)
class Link:
    mbps: int
    delay_ms: float
    buffer_kb: int
    loss_percent: float = 0

    def arguments(self) -> str:
        """For "net link"."""
        return (f"{self.mbps}mbit {self.delay_ms:g}ms {self.buffer_kb}kb"
                + (f" {self.loss_percent:g}%" if self.loss_percent else ""))

    def payload_mbps(self) -> float:
        return self.mbps * MTU / (MTU + OVERHEAD_BYTES)


@dataclass(frozen=True)
class Scenario:
    name: str
    link: Link
    senders: int = 1
    busy: bool = False

    def describe(self) -> str:
        link = self.link
        return (f"{link.mbps} Mbit/s ({link.payload_mbps():.1f} of payload), "
                f"{link.delay_ms:g} ms, {link.buffer_kb} KB of buffer"
                + (f", {self.senders} sending hosts" if self.senders > 1 else "")
                + (", a shell loop on the CPU" if self.busy else ""))


# The guest's CPU is the limit.
FREE = Link(10_000, 2, 100_000)
FREE_AND_NEAR = Link(10_000, 0, 100_000)
REFERENCE = Scenario("reference", Link(50, 2, 64))
SCENARIOS = [
    REFERENCE,
    Scenario("busy", REFERENCE.link, busy=True),
    Scenario("second", Link(100, 5, 128), senders=2),
]

# The published profiles were made for 25 Gbit/s. These are their betas, and their minimum rate,
# as fractions of that.
_BETA_SHARE = {"original": 0.006, "evolved": 0.01}
_MIN_RATE_SHARE = 0.004
# They also expect to be told the network's RTT, which sets their first window.
_RTT_GUESS = 1.1


def module_parameters(profile: str, link: Link) -> list[str]:
    if profile == NO_MODULE:
        return []
    if profile == LIBRARY:
        return [LIBRARY]
    if profile not in _BETA_SHARE:
        # This is the default, so adaptive runs with no settings.
        return [f"profile={profile}"]
    line = link.mbps * 10**6
    return [f"profile={profile}", f"line_rate_bps={line}",
            f"beta_bps={round(line * _BETA_SHARE[profile])}",
            f"min_rate_bps={round(line * _MIN_RATE_SHARE)}",
            f"base_rtt_ns={round(link.delay_ms * 1e6 * _RTT_GUESS)}"]


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    qps: int
    profile: str

    @property
    def name(self) -> str:
        return f"{self.scenario.name}-{self.qps}-{self.profile}"

    def job(self) -> Job:
        scenario = self.scenario
        command = shlex.join([
            str(TOP / "tools/bench/incast"), self.name, str(self.qps), str(scenario.senders),
            scenario.link.arguments(), "busy" if scenario.busy else "quiet",
            *module_parameters(self.profile, scenario.link)])
        return Job(self.name, command, scenario.senders, may_lock_up=self.profile == NO_MODULE)


def run(kernel: str, cases: list[Case], out: Path,
        report: Callable[[Case, Result], None]) -> dict[Case, Result]:
    """Runs the cases in the VM, and reports after each."""
    by_name = {case.name: case for case in cases}
    results: dict[Case, Result] = {}

    def record(name: str, locked_up: bool) -> None:
        case = by_name[name]
        results[case] = LOCKED_UP if locked_up else measure(out / name, case.qps)
        report(case, results[case])

    run_jobs(kernel, [case.job() for case in cases], out, record)
    return results
