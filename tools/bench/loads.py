# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Loads that run in the VM with no control, the module and the library, and the table of their figures.

The figures of each load are kept in build/bench/targets/ until it runs again, and a table shows all
that are there. So it can be filled in parts. Those with no control are used again.
"""

import argparse
import json
import re
import shlex
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path
from statistics import median
from typing import NamedTuple

from cases import Link
from manual import Table, as_text, spread
from vm import TOP, Job, run_jobs

NO_CONTROL = "none"
BACK_ENDS = ["module", "library"]
SIDES = [NO_CONTROL, *BACK_ENDS]
_KEPT = TOP / "build/bench/targets"

# What load-run printed. A figure that was not measured is nan.
Figures = dict[str, float]
Figure = Callable[[Figures], float]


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
    sides: tuple[str, ...] = tuple(SIDES)

    def job(self, name: str, side: str) -> Job:
        command = shlex.join([str(TOP / "tools/bench/load-run"), side, self.link.arguments(),
                              self.jitter, self.kind, *self.options.split()])
        return Job(name, f"{command} >/run/out/{name}.json", self.senders, side == "none")


def _slug(case: Load) -> str:
    return re.sub(r"[^\w.]+", "-", case.name)


def _file(kernel: str, case: Load, side: str) -> Path:
    return _KEPT / f"{kernel}-{_slug(case)}-{side}.json"


def _kept(kernel: str, case: Load, side: str) -> list[Figures]:
    file = _file(kernel, case, side)
    runs = json.loads(file.read_text()) if file.exists() else []
    return [defaultdict(lambda: nan, run) for run in runs]


def _values(row: Row, runs: list[Figures]) -> list[float]:
    return [value for value in map(row.figure, runs) if not isnan(value)]


def _cell(row: Row, runs: list[Figures], no_control: list[Figures] | None) -> str:
    """The median and the range. Only a back end, which has @no_control beside it, can miss."""
    values = _values(row, runs)
    if not values:
        return "no result" if runs else ""
    text = spread(values, row.decimals)
    if no_control is None or not row.target:
        return text
    baseline = _values(row, no_control)
    if row.target.compares and not baseline:
        return text + " ?"
    spoilt = len(values) < len(runs) or any(
        run["errors"] > 0 or run["failed_qps"] > 0 and row is not NO_QP_FAILS for run in runs)
    return text + " ✗" * (spoilt or not row.target.met(median(baseline or [nan]), median(values)))


def _rows(kernel: str, case: Load) -> Iterator[list[str]]:
    no_control = _kept(kernel, case, NO_CONTROL)
    for row in case.rows:
        cells = [_cell(row, no_control, None),
                 *(_cell(row, _kept(kernel, case, side), no_control) for side in BACK_ENDS)]
        if any(cells):
            yield [f"{case.name}, {row.unit}", *cells, row.target.text if row.target else ""]


def table(kernel: str, cases: list[Load]) -> Table:
    return [[f"Linux {kernel}", "No control", "Module", "powercc run", "Target"],
            *(row for case in cases for row in _rows(kernel, case))]


def _sides_of(case: Load, sides: list[str]) -> list[str]:
    """The kernel's own QPs never pass through the library."""
    return [side for side in sides if side in case.sides and (case.kind, side) != ("storage", "library")]


def _measure(kernel: str, cases: list[Load], sides: list[str], count: int) -> None:
    out = TOP / "build/bench" / f"{kernel}-targets"
    runs: dict[str, tuple[Load, str, list[Figures]]] = {}
    start = time.monotonic()

    for case in cases:
        for side in _sides_of(case, sides):
            results = _kept(kernel, case, side) if side == NO_CONTROL else []
            for number in range(len(results), count):
                runs[f"{_slug(case)}-{side}-{number + 1}"] = case, side, results

    def record(name: str, locked_up: bool) -> None:
        case, side, results = runs[name]
        results.append(defaultdict(
            lambda: nan, {} if locked_up else json.loads((out / f"{name}.json").read_text())))
        _file(kernel, case, side).write_text(json.dumps(results))
        figures = "; ".join(f"{row.unit} {_cell(row, results[-1:], None)}" for row in case.rows)
        print(f"{kernel:5}{time.monotonic() - start:4.0f} s  {name}: {figures}", file=sys.stderr)

    _KEPT.mkdir(parents=True, exist_ok=True)
    run_jobs(kernel, [case.job(name, side) for name, (case, side, _) in runs.items()], out, record)


def is_whole(kernel: str, cases: list[Load]) -> bool:
    return all(_kept(kernel, case, side) for case in cases for side in _sides_of(case, SIDES))


def add_choices(parser: argparse.ArgumentParser, runs: int) -> None:
    parser.add_argument("--kernels", nargs="+", required=True)
    parser.add_argument("--runs", type=int, default=runs, metavar="N",
                        help=f"of each load, by default {runs}; with 0, only prints the table")
    parser.add_argument("--match", default="", metavar="REGEX", help="picks loads by name")


def run_loads(options: argparse.Namespace, cases: list[Load], sides: list[str]) -> None:
    """Runs those that match on all kernels at once, and prints their tables."""
    cases = [case for case in cases if re.search(options.match, case.name)]
    if not cases:
        sys.exit(f"no load's name matches '{options.match}'")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda kernel: _measure(kernel, cases, sides, options.runs),
                      options.kernels if options.runs else []))
    for kernel in options.kernels:
        print(f"\n{as_text(table(kernel, cases))}")
