# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-verbs: "powercc run" in the VM, beside no control and beside the module."""

import argparse
import json
import re
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from math import isnan, nan

from cases import FREE, REFERENCE, Link
from incasts import DROPPED_PERCENT, JAIN
from loads import Figures, Load, Row, at_least, mbps, named, percent_of_no_module, times_no_module
from vm import TOP, run_jobs

SIDES = ["none", "module", "library"]
_FREE_AND_NEAR = Link(10_000, 0, 100_000)
_DEEP = Link(50, 2, 256)


def _incast(reads: bool, qps: int, processes: int = 1, kb: int = 64) -> Load:
    who = f"{processes} processes of {qps}" if processes > 1 else f"{qps} QP{'s' * (qps > 1)}"
    return Load(f"{'READ' if reads else 'WRITE'} {kb} KB, {who}", REFERENCE.link,
                f"{'-r' * reads} -q {qps} -P {processes} -s {kb * 1024} -d 4 -w 1000 -m 2000",
                [Row("Mbit/s", mbps, at_least(44)),
                 Row("% dropped", named("dropped_percent"), DROPPED_PERCENT, 2),
                 Row("Jain", named("jain"), JAIN, 3),
                 Row("packets queued", named("mean_queue"))], kind="incast")


def _free(link: Link) -> list[Load]:
    throughput = [Row("Mbit/s", mbps, percent_of_no_module(90))]
    name = f"free path, {link.delay_ms:g} ms"
    return [Load(f"{name}, waits for events", link, "-d 4 -w 500 -m 500", throughput),
            Load(f"{name}, polls", link, "-p -d 4 -w 500 -m 500", throughput),
            Load(f"{name}, 64 B, polls", link, "-s 64 -p -w 200 -m 200",
                 [Row("us", named("median_ns", 1e3), times_no_module(1.1))]),
            Load(f"{name}, 64 B, waits for events", link, "-s 64 -w 200 -m 200",
                 [Row("us", named("median_ns", 1e3), times_no_module(1.1))])]


LOADS = [
    *(_incast(reads, qps, processes)
      for reads in (False, True) for qps, processes in [(1, 1), (10, 1), (64, 1), (8, 8)]),
    *(_incast(reads, qps, kb=1024) for reads in (False, True) for qps in (1, 10)),
    *_free(FREE),
    *_free(_FREE_AND_NEAR),
    *(Load(f"lone QP, 2 ms + up to 4, {how}", _DEEP, "-c -d 2 -m 2000",
           [Row("Mbit/s", mbps, percent_of_no_module(90))], jitter=f"{how} 2000 4000")
      for how in ("batched", "ordered", "unordered")),
]


def _line(name: str, cells: list[str], verdict: str) -> str:
    return f"{name:56}{''.join(f'{cell:>10}' for cell in cells)}  {verdict}".rstrip()


def _format(load: Load, row: Row, by_side: dict[str, Figures]) -> str:
    values = [row.figure(by_side[side]) for side in SIDES]
    verdict = ""
    if target := row.target:
        verdict = f"{'meets' if target.met(values[0], values[-1]) else 'MISSED'}: {target.text}"
        if target.compares and isnan(values[0]):
            verdict = f"nothing to compare with: {target.text}"
    return _line(f"{load.name}: {row.unit}",
                 ["-" if isnan(value) else f"{value:.{row.decimals}f}" for value in values], verdict)


def table(kernel: str, loads: list[Load], sides: list[str]) -> str:
    out = TOP / "build/bench" / f"{kernel}-verbs"
    runs = {f"{number}-{side}": (load, side) for number, load in enumerate(loads) for side in sides}
    by_side: dict[str, Figures] = defaultdict(lambda: defaultdict(lambda: nan))
    lines = [_line("", SIDES, "target, for the library")]

    def record(name: str, locked_up: bool) -> None:
        load, side = runs[name]
        if not locked_up:
            by_side[side].update(json.loads((out / f"{name}.json").read_text()))
        if side == sides[-1]:
            for row in load.rows:
                lines.append(_format(load, row, by_side))
                print(f"{kernel:5}{lines[-1]}", file=sys.stderr)
            by_side.clear()

    run_jobs(kernel, [load.job(name, side) for name, (load, side) in runs.items()], out, record)
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-verbs BENCH_VERBS=", description=__doc__)
    parser.add_argument("--kernels", nargs="+", required=True)
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=SIDES)
    parser.add_argument("--match", default="", metavar="REGEX", help="picks loads by name")
    options = parser.parse_args()

    loads = [load for load in LOADS if re.search(options.match, load.name)]
    if not loads:
        parser.error(f"no load's name matches '{options.match}'")
    with ThreadPoolExecutor() as pool:
        tables = pool.map(lambda kernel: table(kernel, loads, options.sides), options.kernels)
        for kernel, text in zip(options.kernels, tables):
            print(f"\nLinux {kernel}, with no settings\n{text}")


if __name__ == "__main__":
    main()
