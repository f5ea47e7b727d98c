# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the module costs with no settings, and how it fares with READs and beside rivals."""

import json
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from capture import OVERHEAD_BYTES
from cases import MTU, REFERENCE, TOP, Link, run_vm

Figures = dict[str, float]

_FREE = Link(10_000, 2, 100_000)
_FREE_AND_NEAR = Link(10_000, 0, 100_000)
# Of two flows' fair share of the payload.
_QUARTER_MBPS = REFERENCE.link.mbps * MTU / (MTU + OVERHEAD_BYTES) / 2 / 4


@dataclass(frozen=True)
class Load:
    """The arguments of cost-run."""
    link: Link
    kind: str
    options: str = ""


class Pair(NamedTuple):
    none: Figures
    module: Figures


class Row(NamedTuple):
    name: str
    none: float
    module: float
    target: str = ""
    met: bool = True

    def __str__(self) -> str:
        verdict = self.target and f"{'meets the target' if self.met else 'MISSED'}: {self.target}"
        return f"{self.name:56}{self.none:10.1f}{self.module:10.1f}  {verdict}".rstrip()


class Group(NamedTuple):
    loads: dict[str, Load]
    rows: Callable[[str, Pair, dict[str, Pair]], list[Row]]


def _mbps(figures: Figures) -> float:
    return figures["bytes"] * 8e3 / figures["time_ns"]


def _instructions(figures: Figures) -> float:
    return (figures["time_ns"] - figures["idle_ns"]) / figures["packets"]


def _free_rows(name: str, pair: Pair, _: dict[str, Pair]) -> list[Row]:
    if "latency" in name:
        none, module = (figures["median_ns"] / 1e3 for figures in pair)
        return [Row(f"{name}, us", none, module, "within 5%", module <= 1.05 * none)]
    none, module = map(_mbps, pair)
    return [Row(f"{name}, Mbit/s", none, module, "90% or more", module >= 0.9 * none)]


def _read_rows(name: str, pair: Pair, _: dict[str, Pair]) -> list[Row]:
    none, module = map(_mbps, pair)
    dropped = [100 * figures["drops"] / (figures["drops"] + figures["passed"]) for figures in pair]
    return [Row(f"{name}, Mbit/s", none, module, "85% of the link",
                module >= 0.85 * REFERENCE.link.mbps),
            Row(f"{name}, % dropped", dropped[0], dropped[1], "under 1%", dropped[1] < 1)]


def _scale_rows(name: str, pair: Pair, pairs: dict[str, Pair]) -> list[Row]:
    none, module = map(_instructions, pair)
    growth = module / _instructions(pairs[name.replace("4000", "400")].module)
    return [Row(f"{name}, instructions a packet", none, module, "10% more, and flat within 20%",
                module <= 1.1 * none and abs(growth - 1) <= 0.2)]


def _rival_rows(name: str, pair: Pair, _: dict[str, Pair]) -> list[Row]:
    def row(side: str, none: float, module: float) -> Row:
        return Row(f"{name}: {side}, Mbit/s", none, module, f"{_QUARTER_MBPS:.1f} or more",
                   module >= _QUARTER_MBPS)

    return [row("the QP", _mbps(pair.none), _mbps(pair.module)),
            row("its rival", pair.none["rival_bps"] / 1e6, pair.module["rival_bps"] / 1e6)]


def _other_rows(name: str, pair: Pair, _: dict[str, Pair]) -> list[Row]:
    # Over loopback a datagram passes two hooks, where a host's packet passes one.
    none, module = (figures["datagram_ns"] / 2 for figures in pair)
    return [Row(f"{name}, instructions", none, module, "under 100 more", module - none < 100)]


def _memory_rows(name: str, pair: Pair, _: dict[str, Pair]) -> list[Row]:
    none, module = (figures["qp_bytes"] for figures in pair)
    return [Row(f"{name}, bytes a QP", none, module, "under 1 KB", module < 1024)]


# Timeout 20 is 4 s: thousands of QPs wait that long for one CPU, with or without the module.
GROUPS = {
    "free": Group({
        f"{what}, {link.delay_ms:g} ms of delay": Load(link, "alone", options)
        for link in (_FREE, _FREE_AND_NEAR)
        for what, options in [("throughput", "-d 4 -w 1000 -m 1000"),
                              ("latency", "-s 64 -p -w 200 -m 200")]}, _free_rows),
    "reads": Group({
        "READ incast": Load(REFERENCE.link, "alone", "-r -q 10 -s 16384 -d 4 -w 1000 -m 4000"),
    }, _read_rows),
    "scale": Group({
        f"{qps} QPs, {kb} KB messages":
            Load(_FREE, "alone", f"-q {qps} -s {kb * 1024} -t 20 -w 2000 -m 1000")
        for kb in (1, 8) for qps in (400, 4000)}, _scale_rows),
    "rivals": Group({
        "CUBIC joins a QP": Load(REFERENCE.link, "before_cubic", "-d 4"),
        "a QP joins CUBIC": Load(REFERENCE.link, "after_cubic", "-d 4"),
        "beside an unpaced QP": Load(REFERENCE.link, "beside_qp", "-d 4"),
    }, _rival_rows),
    "other": Group({"a UDP packet, sent or received": Load(_FREE, "udp")}, _other_rows),
    "memory": Group({
        "4000 QPs": Load(_FREE, "memory", "-q 4000 -s 1024 -t 20 -m 1000"),
    }, _memory_rows),
}


def _measure(kernel: str, loads: dict[str, Load]) -> dict[str, Pair]:
    out = TOP / "build/bench" / f"{kernel}-costs"
    commands = {
        f"{number}-{side}": shlex.join([str(TOP / "tools/bench/cost-run"), f"{number}-{side}",
                                        load.link.arguments(), side, load.kind,
                                        *load.options.split()])
        for number, load in enumerate(loads.values()) for side in Pair._fields}

    shutil.rmtree(out, ignore_errors=True)
    if not run_vm(kernel, commands, 2, out, lambda _: None):
        raise SystemExit(f"the run on Linux {kernel} failed; its files are in {out}")
    return {name: Pair(*(json.loads((out / f"{number}-{side}.json").read_text())
                         for side in Pair._fields))
            for number, name in enumerate(loads)}


def costs_table(kernel: str, groups: list[str]) -> str:
    chosen = [GROUPS[name] for name in groups]
    pairs = _measure(kernel, {name: load for group in chosen for name, load in group.loads.items()})
    rows = [row for group in chosen for name in group.loads
            for row in group.rows(name, pairs[name], pairs)]
    return "\n".join([f"{'':56}{'no module':>10}{'module':>10}", *map(str, rows)])
