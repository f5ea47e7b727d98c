# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The incasts that the benchmark and the demo run, and the running of them in the VM."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from capture import OVERHEAD_BYTES
from measure import LOCKED_UP, Result, measure

TOP = Path(__file__).resolve().parents[2]
NO_MODULE = "none"
NO_SETTINGS = "defaults"
MTU = 1024
# Generous: an emulated case takes about a minute.
_CASE_TIMEOUT_S = 600
_LOCKUP = re.compile("soft lockup|RCU Stall")


@dataclass(frozen=True)
class Link:
    mbps: int
    delay_ms: float
    buffer_kb: int

    def arguments(self) -> str:
        """For "net link"."""
        return f"{self.mbps}mbit {self.delay_ms:g}ms {self.buffer_kb}kb"


@dataclass(frozen=True)
class Scenario:
    name: str
    link: Link
    senders: int = 1
    busy: bool = False

    def describe(self) -> str:
        link = self.link
        payload_mbps = link.mbps * MTU / (MTU + OVERHEAD_BYTES)
        return (f"{link.mbps} Mbit/s ({payload_mbps:.1f} of payload), {link.delay_ms:g} ms, "
                f"{link.buffer_kb} KB of buffer"
                + (f", {self.senders} sending hosts" if self.senders > 1 else "")
                + (", a shell loop on the CPU" if self.busy else ""))


REFERENCE = Scenario("reference", Link(50, 2, 64))
SCENARIOS = [
    REFERENCE,
    Scenario("busy", REFERENCE.link, busy=True),
    Scenario("second", Link(100, 5, 128), senders=2),
]

# The published profiles were made for 25 Gbit/s. These are their betas, and their minimum rate,
# as parts of that.
_BETA_SHARE = {"original": 0.006, "evolved": 0.01}
_MIN_RATE_SHARE = 0.004
# They also expect to be told the network's RTT, which sets their first window.
_RTT_GUESS = 1.1


def module_parameters(profile: str, link: Link) -> list[str]:
    if profile == NO_MODULE:
        return []
    if profile == NO_SETTINGS:
        return ["enable=1"]
    line = link.mbps * 10**6
    parameters = [f"profile={profile}", f"line_rate_bps={line}"]
    if profile in _BETA_SHARE:
        parameters += [f"beta_bps={round(line * _BETA_SHARE[profile])}",
                       f"min_rate_bps={round(line * _MIN_RATE_SHARE)}",
                       f"base_rtt_ns={round(link.delay_ms * 1e6 * _RTT_GUESS)}"]
    return parameters


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    qps: int
    profile: str

    @property
    def name(self) -> str:
        return f"{self.scenario.name}-{self.qps}-{self.profile}"

    def command(self) -> str:
        scenario = self.scenario
        return shlex.join([
            str(TOP / "tools/bench/incast"), self.name, str(self.qps), str(scenario.senders),
            scenario.link.arguments(), "busy" if scenario.busy else "quiet",
            *module_parameters(self.profile, scenario.link)])


def run_vm(kernel: str, commands: dict[str, str], senders: int, out: Path,
           done: Callable[[str], None]) -> bool:
    """Runs the commands, each of which ends by printing "done" and its name."""
    by_message = {f"done {name}\n": name for name in commands}
    with subprocess.Popen(
            [TOP / "tools/vm/run", "--kernel", kernel, "--accel", "icount", "--out", out,
             "--senders", str(senders), "--timeout", str(_CASE_TIMEOUT_S * len(commands)),
             "sh", "-ec", "\n".join(commands.values())],
            stdout=subprocess.PIPE, text=True) as vm:
        assert vm.stdout
        for line in vm.stdout:
            if name := by_message.get(line):
                done(name)
            else:
                sys.stderr.write(line)
    return vm.returncode == 0


def _run_cases(kernel: str, cases: list[Case], out: Path, done: Callable[[Case], None]) -> bool:
    by_name = {case.name: case for case in cases}
    return run_vm(kernel, {case.name: case.command() for case in cases},
                  max(case.scenario.senders for case in cases), out,
                  lambda name: done(by_name[name]))


def run(kernel: str, cases: list[Case], out: Path,
        report: Callable[[Case, Result], None]) -> dict[Case, Result]:
    """Runs the cases in the VM, on the instruction clock, and reports after each."""
    shutil.rmtree(out, ignore_errors=True)
    results: dict[Case, Result] = {}

    def record(case: Case, result: Result) -> None:
        results[case] = result
        report(case, result)

    while remaining := cases[len(results):]:
        if _run_cases(kernel, remaining, out,
                      lambda case: record(case, measure(out / case.name, case.qps))):
            break
        # Left to itself, rxe can retransmit so much that the kernel locks up. That is a result.
        failed = cases[min(len(results), len(cases) - 1)]
        console = out / "console.log"
        if (failed in results or failed.profile != NO_MODULE or not console.exists()
                or not _LOCKUP.search(console.read_text(errors="replace"))):
            raise SystemExit(f"the run on Linux {kernel} failed; its files are in {out}")
        console.rename(out / f"{failed.name}.console.log")
        record(failed, LOCKED_UP)
    return results
