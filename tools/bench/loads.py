# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Loads that run with no module and then with no settings, and the table of their figures."""

import json
import shlex
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from math import isnan, nan
from typing import NamedTuple

from cases import Link
from vm import TOP, Job, run_jobs

# What load-run printed. A figure that was not measured is nan.
Figures = dict[str, float]
Figure = Callable[[Figures], float]


class Pair(NamedTuple):
    none: Figures
    module: Figures


class Target(NamedTuple):
    text: str
    # Takes the figure with no module, and that with the module.
    met: Callable[[float, float], bool]
    compares: bool = False


def at_least(bound: float) -> Target:
    return Target(f"{bound:.3g} or more", lambda _, module: module >= bound)


def at_most(bound: float) -> Target:
    return Target(f"at most {bound:g}", lambda _, module: module <= bound)


def under(bound: float) -> Target:
    return Target(f"under {bound:g}", lambda _, module: module < bound)


def percent_of_no_module(percent: int) -> Target:
    return Target(f"{percent}%", lambda none, module: 100 * module >= percent * none, True)


def times_no_module(factor: float) -> Target:
    return Target(f"at most {factor:g} times", lambda none, module: module <= factor * none, True)


def mbps(figures: Figures) -> float:
    return figures["bytes"] * 8e3 / figures["time_ns"]


def named(key: str, divisor: float = 1) -> Figure:
    return lambda figures: figures[key] / divisor


class Row(NamedTuple):
    unit: str
    figure: Figure
    target: Target | None = None
    decimals: int = 1

    def format(self, name: str, pair: Pair) -> str:
        none, module = map(self.figure, pair)
        cells = ["-" if isnan(value) else f"{value:.{self.decimals}f}" for value in (none, module)]
        ratio = verdict = ""
        if target := self.target:
            verdict = f"{'meets' if target.met(none, module) else 'MISSED'}: {target.text}"
            ratio = f"{module / none:.2f}" if target.compares and none > 0 else ""
            if target.compares and isnan(none):
                verdict = f"nothing to compare with: {target.text}"
        return _columns(f"{name}: {self.unit}", cells[0], cells[1], ratio, verdict)


def _columns(name: str, none: str, module: str, ratio: str, verdict: str) -> str:
    return f"{name:60}{none:>10}{module:>10}{ratio:>8}  {verdict}".rstrip()


NO_QP_FAILS = Row("failed QPs", named("failed_qps"),
                  Target("no more than with no module",
                         lambda none, module: module == 0 or module <= none), 0)


@dataclass(frozen=True)
class Load:
    """The arguments of load-run, and what to show of its figures."""
    name: str
    link: Link
    options: str
    rows: list[Row]
    kind: str = "alone"
    jitter: str = ""
    senders: int = 2

    def job(self, name: str, side: str) -> Job:
        command = shlex.join([str(TOP / "tools/bench/load-run"), side, self.link.arguments(),
                              self.jitter, self.kind, *self.options.split()])
        return Job(name, f"{command} >/run/out/{name}.json", self.senders, side == "none")

    def needs_no_module(self) -> bool:
        return any(row is NO_QP_FAILS or row.target and row.target.compares for row in self.rows)

    def format(self, pair: Pair) -> list[str]:
        unexpected = pair.module["failed_qps"] > 0 and NO_QP_FAILS not in self.rows
        return [row.format(self.name, pair) for row in self.rows + [NO_QP_FAILS] * unexpected]


def loads_table(kernel: str, loads: list[Load], always_no_module: bool) -> str:
    out = TOP / "build/bench" / f"{kernel}-loads"
    pairs = [Pair(defaultdict(lambda: nan), defaultdict(lambda: nan)) for _ in loads]
    runs = {f"{number}-{side}": (load, side, pair)
            for number, (load, pair) in enumerate(zip(loads, pairs)) for side in Pair._fields
            if side == "module" or always_no_module or load.needs_no_module()}
    start = time.monotonic()

    def record(name: str, locked_up: bool) -> None:
        load, side, pair = runs[name]
        if locked_up:
            lines = [f"{load.name}: with no module, the guest's kernel locked up or warned"]
        else:
            getattr(pair, side).update(json.loads((out / f"{name}.json").read_text()))
            lines = load.format(pair) if side == "module" else []
        for line in lines:
            print(f"{kernel:5}{time.monotonic() - start:4.0f} s  {line}", file=sys.stderr)

    run_jobs(kernel, [load.job(name, side) for name, (load, side, _) in runs.items()], out, record)
    return "\n".join([_columns("", "no module", "module", "ratio", "target"),
                      *(line for load, pair in zip(loads, pairs) for line in load.format(pair))])
