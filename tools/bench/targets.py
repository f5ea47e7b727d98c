# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-targets: the module and the library beside no control, in the VM, against the targets.

The figures of each case are kept in build/bench/targets/ until that case runs again, and the table
shows all that are there. So it can be filled in parts, and goes into the manual once it is whole.
Those with no control are used again.
"""

import argparse
import json
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from math import isnan, nan
from pathlib import Path
from statistics import median

from cases import FREE, FREE_AND_NEAR, REFERENCE, Link
from incasts import DROPPED_PERCENT, GOODPUT_MBPS, JAIN
from loads import Figures, Load, Row, Target, mbps, named, percent_of_no_module
from manual import Table, as_text, save, spread
from vm import TOP, run_jobs

NO_CONTROL = "none"
BACK_ENDS = ["module", "library"]
_KEPT = TOP / "build/bench/targets"

_ROOMY = Link(30, 2, 1024)
# They keep 512 KB under way, and their timeout outlasts any queue here.
_FOUR_QPS = "-c -q 4 -s 16384 -d 8 -t 16"


def _goodput(percent: int) -> list[Row]:
    return [Row("Mbit/s", mbps, percent_of_no_module(percent))]


def _as_fast(percent: int) -> Target:
    """For a time."""
    return Target(f"{percent}% as fast", lambda none, paced: 100 * none >= percent * paced, True)


def _incast(name: str, options: str, reused: bool, senders: int) -> Load:
    return Load(f"incast-{name}-{'reused' if reused else 'fresh'}", REFERENCE.link,
                f"{options} -n {senders} -d 4 -u {2 * reused} -w 1000 -m 2000",
                [Row("Mbit/s", mbps, GOODPUT_MBPS),
                 Row("% dropped", named("dropped_percent"), DROPPED_PERCENT, 2),
                 Row("Jain", named("jain"), JAIN, 2),
                 Row("packets queued", named("mean_queue"), decimals=0)], "incast", senders=senders)


CASES = [
    Load("write-beside-read", Link(10, 2, 256), "-e 65536 -q 2 -s 16384 -d 8 -w 300 -m 1000",
         _goodput(85)),
    Load("nvme-mixed", Link(30, 2, 64), "nvme 4000 1:0:mixed:128:4 2:0:mixed:128:4", _goodput(85),
         "storage"),
    Load("longer-route", _ROOMY, f"{_FOUR_QPS} -w 500 -m 700", _goodput(85), "longer_route"),
    # The small messages connect the ranks.
    Load("mpi-free", Link(10_000, 0.05, 16_384),
         "UCX alltoall 4 1 allreduce 8 50 send 8192 50 send 1048576 2 alltoall 65536 6",
         [Row("incast, ms", named("send_1048576_ns", 1e6), _as_fast(85), 0),
          Row("all-to-all, ms", named("alltoall_65536_ns", 1e6), _as_fast(85), 0)], "mpi", senders=3),
    *(Load(f"long-path-start-{operation}", Link(1000, 40, 8192),
           f"-o {operation} -q 32 -s 16384 -d 4 -b 6 -m 4000 job", _goodput(50))
      for operation in ("write", "read")),
    Load("ack-path", _ROOMY, f"{_FOUR_QPS} -w 1000 -m 2000", _goodput(50), "ack_path"),
    Load("beside-cubic", REFERENCE.link, "-c -d 4 -m 2000",
         [*_goodput(50), Row("CUBIC, Mbit/s", named("rival_bps", 1e6))], "after_cubic"),
    *(_incast(name, options, reused, senders)
      for name, options, senders in [("10", "-q 10", 1), ("64", "-q 64", 1), ("hosts", "-q 64", 8),
                                     ("processes", "-q 8 -P 8", 1)]
      for reused in (False, True)),
    *(Load(f"nvme-incast-{direction}", REFERENCE.link,
           f"nvme 2000 {one}:{direction}:128:4 {two}:{direction}:128:4", _goodput(100), "storage")
      for direction, one, two in [("read", "0:1", "0:2"), ("write", "1:0", "2:0")]),
    *(Load(f"jitter-{how}", Link(50, 2, 256), "-c -d 2 -m 2000", _goodput(90),
           jitter=f"{how} 2000 4000") for how in ("batched", "ordered", "unordered")),
    Load("free-0ms", FREE_AND_NEAR, "-c -d 4 -w 200 -m 300", _goodput(92)),
    Load("free-2ms", FREE, "-c -d 4 -w 200 -m 300", _goodput(92)),
    *(Load(f"free-{protocol}-{direction}", FREE, f"{protocol} 500 {ends}:{direction}:128:4",
           _goodput(92), "storage")
      for protocol in ("nvme", "nfs") for direction, ends in [("read", "0:1"), ("write", "1:0")]),
]


def _file(kernel: str, case: Load, side: str) -> Path:
    return _KEPT / f"{kernel}-{case.name}-{side}.json"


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
    spoilt = len(values) < len(runs) or any(run["failed_qps"] > 0 or run["errors"] > 0 for run in runs)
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
    return [side for side in sides if (case.kind, side) != ("storage", "library")]


def measure(kernel: str, cases: list[Load], sides: list[str], count: int) -> None:
    out = TOP / "build/bench" / f"{kernel}-targets"
    runs: dict[str, tuple[Load, str, list[Figures]]] = {}
    start = time.monotonic()

    for case in cases:
        for side in _sides_of(case, sides):
            results = _kept(kernel, case, side) if side == NO_CONTROL else []
            for number in range(len(results), count):
                runs[f"{case.name}-{side}-{number + 1}"] = case, side, results

    def record(name: str, locked_up: bool) -> None:
        case, side, results = runs[name]
        results.append(defaultdict(
            lambda: nan, {} if locked_up else json.loads((out / f"{name}.json").read_text())))
        _file(kernel, case, side).write_text(json.dumps(results))
        figures = "; ".join(f"{row.unit} {_cell(row, results[-1:], None)}" for row in case.rows)
        print(f"{kernel:5}{time.monotonic() - start:4.0f} s  {name}: {figures}", file=sys.stderr)

    _KEPT.mkdir(parents=True, exist_ok=True)
    run_jobs(kernel, [case.job(name, side) for name, (case, side, _) in runs.items()], out, record)


def main() -> None:
    sides = [NO_CONTROL, *BACK_ENDS]
    parser = argparse.ArgumentParser(prog="make bench-targets BENCH_TARGETS=", description=__doc__)
    parser.add_argument("--kernels", nargs="+", required=True)
    parser.add_argument("--sides", nargs="+", choices=sides, default=sides)
    parser.add_argument("--runs", type=int, default=5, metavar="N",
                        help="of each case, by default 5; with 0, only prints the table")
    parser.add_argument("--match", default="", metavar="REGEX",
                        help=f"picks among: {', '.join(case.name for case in CASES)}")
    options = parser.parse_args()

    cases = [case for case in CASES if re.search(options.match, case.name)]
    if not cases:
        parser.error(f"no case's name matches '{options.match}'")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda kernel: measure(kernel, cases, options.sides, options.runs),
                      options.kernels if options.runs else []))
    for kernel in options.kernels:
        print(f"\n{as_text(table(kernel, cases))}")
        if all(_kept(kernel, case, side) for case in CASES for side in _sides_of(case, sides)):
            save(f"vm-{kernel}", table(kernel, CASES))


if __name__ == "__main__":
    main()
